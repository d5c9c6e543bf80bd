"""The report on awkward logs. Its cells run in this process, which saves a kernel."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import seqrec
from seqrec.book import chapters
from seqrec.book.report import Request
from seqrec.book.report.verdict import Verdict
from seqrec.cli import parser

LOG = seqrec.simulate(users=40, items=40)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the chapter on a log. Returns its report, its first screen and all that it showed."""
    monkeypatch.chdir(tmp_path)

    def run(log, file="log.csv", **parameters):
        log.to_csv(file, index=False)
        names = {}
        for cell in chapters.source("your_data").cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
            if "parameters" in cell.metadata.tags:
                names.update(parameters, dataset=str(tmp_path / file))
        shown = capsys.readouterr().out
        assert not re.search(r"\bnan\b|configuration", shown, re.IGNORECASE)
        assert str(tmp_path) not in shown
        first = " ".join(" ".join(each.text for each in names["report"].first_screen()).split())
        return names["report"], first, shown

    return run


def test_its_commands_write_the_lists_that_were_tested(run, seqrec_command):
    log = LOG.drop(columns="session_id").rename(columns={"user_id": "the guest"})
    log["action"] = log["action"].replace("buy", "-it's $mine")
    Path("names.csv").write_text("".join(f"{item},<b>${item}$\n" for item in range(41)))
    asked = {"columns": "user_id=the guest", "gap": "3h", "k": 3, "names": "names.csv"}
    report, first, shown = run(log, "my log; v2.csv", target="-it's $mine", **asked)
    assert first.startswith("This is a report on **my log; v2.csv**") and "<b>$" in shown

    events = seqrec.load("my log; v2.csv", asked["columns"])
    for test, model, table in [
        (report.items, seqrec.actions.MODELS[report.items.model]("-it's $mine"), events),
        (report.sessions, seqrec.sequences.create(report.sessions.model), report.sequences),
    ]:
        assert test.command() in first
        _, *words = shlex.split(test.command())
        seqrec_command(*words)
        written = seqrec.data.read_recommendations(words[-1])
        expected = model.fit(table).recommend(table, 3, events["user_id"].unique())
        column = expected.columns[2]
        assert written[column].tolist() == expected[column].tolist()


def test_every_reading_option_becomes_its_flag():
    reading = {"dayfirst": False, "header": False, "quotes": True, "year": 2014, "keep": "bots"}
    reading |= {"time_format": "%y%m%d", "time_unit": "ms", "sheet": "May 1", "encoding": "cp1252"}
    command = Request("-log.csv", reading=reading).command("out.csv")
    options = vars(parser().parse_args(shlex.split(command)[1:]))
    assert reading.items() <= options.items() and Path(options["log"]) == Path("-log.csv")


@pytest.mark.parametrize(("repeats", "said"), [("auto", "Repeats count"), ("no", "leaves out")])
def test_weekly_purchases_are_counted_aloud(run, repeats, said):
    rng = np.random.default_rng(0)
    weeks = pd.date_range("2024-01-01", periods=12, freq="7D")
    rows = [(u, i, day) for u in range(20) for day in weeks for i in (u % 5, rng.integers(5, 40))]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    report, first, _ = run(log, target="buy", repeats=repeats)
    train, truth = seqrec.data.hold_out(report.log, "buy", repeats="yes")
    again = len(truth.merge(train[["user_id", "item_id"]].drop_duplicates()))
    assert re.search(rf"{said}:? {again} of the {len(truth)} hidden", first)


def test_without_times_the_leak_and_a_sample_are_on_the_first_screen(run):
    _, first, _ = run(LOG.drop(columns=["timestamp", "session_id"]), max_events=len(LOG) // 2)
    assert "stay in training" in first and "drawn at random" in first and "is a guess" in first


def test_sessions_without_users_are_continued(run, seqrec_command):
    report, first, _ = run(LOG.drop(columns=["user_id", "action"]))
    assert "To continue a session, use" in first and "--continue" in report.sessions.command()
    seqrec_command(*shlex.split(report.sessions.command())[1:])


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (LOG[:1], "two sequences or more"),
        (LOG.assign(user_id=1), "it has 1 test user"),
        (LOG[:400].assign(user_id=1, action=np.arange(400) % 200), "200 action types"),
    ],
    ids=["one row", "one user", "too many actions"],
)
def test_what_cannot_be_studied_names_its_cause(run, log, cause):
    _, first, _ = run(log)
    assert cause in first and "No model can be tested" in first


def test_an_unknown_target_is_an_error(run):
    with pytest.raises(seqrec.SeqrecError, match="did you mean 'buy'"):
        run(LOG, target="buys")


def test_verdicts_follow_the_paired_interval():
    rng = np.random.default_rng(0)
    base, noise = pd.DataFrame({"hr": rng.random(100)}), rng.normal(0, 0.2, (100, 1))
    sure = Verdict({"old": base, "new": base + 0.01}, "hr")
    unsure = Verdict({"old": base, "new": base + 0.01 + noise - noise.mean()}, "hr")
    nothing = Verdict({"old": base * 0, "new": base * 0}, "hr")
    assert [each.choice("default") for each in (sure, unsure, nothing)] == ["new", "new", "default"]
    assert "is a sure win" in sure.sureness().text and "not a sure win" in unsure.sureness().text
    assert "no model finds" in nothing.sureness().text
    assert unsure.standing("new").text == "it ties with old"
    assert sure.standing("old").text == "it loses to new"
