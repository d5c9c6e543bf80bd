"""The exchange of files with a peer. A stand-in plays the peer, so RecTools is not needed."""

import json
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import seqrec

ROOT = Path(__file__).parents[2]

# It knows only the files, and lists each case's latest items that are not excluded.
STAND_IN = """
import csv, sys
from pathlib import Path

contest, _, output = map(Path, sys.argv[1:])
rows = [("user_id", "rank", "item_id")]
for fold in contest.glob("test-*"):
    history, excluded = (
        [(row["user_id"], row["item_id"]) for row in csv.DictReader((fold / name).open())]
        for name in ("history.csv", "excluded.csv")
    )
    lists = {}
    for case, item in dict.fromkeys(reversed(history)):
        if (case, item) not in excluded:
            lists.setdefault(case, []).append(item)
    rows += [(case, *each) for case, items in lists.items() for each in enumerate(items[:10], 1)]
with (output / "lists.csv").open("w", newline="") as file:
    csv.writer(file).writerows(rows)
(output / "report.json").write_text('{"settings": {}, "trials": [], "seconds": 1}')
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="benchmarks need os.wait4")


@pytest.fixture
def module(monkeypatch):
    """The benchmarks live in the checkout, outside the installed package."""
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: import_module(f"benchmarks.peers.{name}")


@pytest.fixture(params=["items", "next"])
def contest(request, module, tmp_path):
    log = tmp_path / "log.csv"
    seqrec.simulate(users=120, seed=2).to_csv(log, index=False)
    contests = module("contests")
    rules = contests.Contest(str(log), request.param, 1, target="buy", cuts=2, horizon="14D")
    contests.write(rules, tmp_path / "contest")
    return tmp_path / "contest"


def read(path):
    return pd.read_csv(path, dtype={"user_id": str, "item_id": str})


def test_both_sides_are_scored_from_their_files(contest, module):
    run, rules = module("run"), json.loads((contest / "rules.json").read_text())
    ours = {"items": "own", "next": "markov"}[rules["task"]]
    run.play([sys.executable, "-c", STAND_IN], contest, "peer")
    run.play(run.our_program(), contest, ours)
    found = run.standings(contest, [ours, "peer"])["models"]

    truth = read(contest / "truth.csv")
    for model in ours, "peer":
        lists = read(contest / model / "lists.csv")
        assert set(lists.user_id) <= set(truth.user_id)
        cases = truth.user_id.drop_duplicates()
        hit = cases.isin(lists.merge(truth).user_id).groupby(cases.str.partition("/")[2]).mean()
        assert found[model]["hr"] == pytest.approx(hit.mean(), abs=1e-4) and hit.mean() > 0
        for fold in contest.glob("test-*"):
            assert lists.merge(read(fold / "excluded.csv")).empty
    gap = found["peer"]["mean"] - found[ours]["mean"]
    assert found["peer"]["difference"] == pytest.approx(gap, abs=2e-4)
    assert found["peer"]["gigabytes"] > 0


def test_validation_is_carved_from_the_training_data(contest):
    train, held = read(contest / "test-1/train.csv"), read(contest / "validation/truth.csv")
    held["user_id"] = held.user_id.str.partition("/")[2]
    assert len(held.merge(train[["user_id", "item_id"]].drop_duplicates())) == len(held) > 0
    assert len(read(contest / "validation/train.csv")) <= len(train) - len(held)
    assert not list(contest.glob("test-*/truth.csv"))


@pytest.mark.parametrize("program", ["raise SystemExit(3)", "pass"])
def test_a_peer_that_stops_early_has_not_finished(module, tmp_path, program):
    run = module("run")
    (tmp_path / "peer").mkdir()
    for stale in "report.json", "cost.json":
        (tmp_path / "peer" / stale).write_text("{}")
    with pytest.raises(seqrec.SeqrecError, match="did not finish"):
        run.play([sys.executable, "-c", program], tmp_path, "peer")
    assert not run.finished(tmp_path, "peer")


@pytest.mark.parametrize(
    ("low", "high", "verb", "lead"),
    [
        (-0.3, -0.1, "leads", "+0.200 (+0.100 to +0.300)"),
        (-0.3, 0.1, "ties with", "+0.100 (-0.100 to +0.300)"),
        (0.1, 0.3, "**trails**", "-0.200 (-0.300 to -0.100)"),
    ],
)
def test_a_peer_that_wins_is_said_to_win(module, low, high, verb, lead):
    peer = {"difference": (low + high) / 2, "difference_low": low, "difference_high": high}
    assert (module("page").verb(peer), module("page").lead(peer)) == (verb, lead)


def test_the_page_shows_the_stored_figures(module):
    command = module("command")
    page = command.PAGE.read_text("utf-8")
    assert all(f"<!-- peers: {part} -->" in page for part in command.PARTS)
    assert module("page").filled(page, json.loads(command.RESULTS.read_text("utf-8"))) == page
