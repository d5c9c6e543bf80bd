"""The report's chapter on awkward logs. Its cells run in this process, which saves a kernel."""

import re

import pytest

from seqrec import SeqrecError, simulate
from seqrec.book import chapters, page


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the chapter on a log. Returns the values of its prose and all that it displayed."""

    def run(log, **parameters):
        log.to_csv(tmp_path / "log.csv", index=False)
        said, names = {}, {}
        monkeypatch.setattr(page, "glue", lambda key, value, **_: said.update({key: value}))
        cells = chapters.source("your_data").cells
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            exec(cell.source, names)
            if "parameters" in cell.metadata.tags:
                names.update(parameters, dataset=str(tmp_path / "log.csv"))
        prose = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
        assert set(re.findall(r"{glue:text}`(\w+)`", prose)) <= set(said)
        shown = capsys.readouterr().out
        assert not re.search(r"\bnan\b", shown + str(said), re.IGNORECASE)
        assert str(tmp_path) not in shown + str(said)
        return said, shown

    return run


LOG = simulate(users=40)


def test_without_actions_or_sessions_and_with_names(run, tmp_path):
    (tmp_path / "names.csv").write_text("".join(f"{item},<b>${item}$\n" for item in range(160)))
    said, shown = run(LOG.drop(columns=["action", "session_id"]), names=tmp_path / "names.csv")
    assert "ROUGE-L F is" in said["sequence_verdict"]
    assert "does not tell actions apart" in said["action_verdict"]
    assert "<b>$" in shown


def test_without_times(run):
    said, _ = run(LOG.drop(columns=["timestamp", "session_id"]))
    assert "neither times nor session ids" in said["sequence_verdict"]
    assert re.match("The target is buy.*NDCG is", said["action_verdict"])


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (LOG[:1], "two sequences or more"),
        (LOG.assign(user_id=1), "it has 1 test user"),
        (LOG.assign(user_id=LOG["session_id"]), "no user has a second sequence"),
    ],
    ids=["one row", "one user", "flat"],
)
def test_a_small_or_flat_log_is_explained(run, log, cause):
    said, _ = run(log)
    assert cause in said["sequence_verdict"]
    assert "cannot be studied" in said["action_verdict"]


def test_an_unknown_target_is_an_error(run):
    with pytest.raises(SeqrecError, match="did you mean 'buy'"):
        run(LOG, target="buys")
