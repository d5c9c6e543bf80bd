import json
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import seqrec
from seqrec.papers import ozsoy

ROOT = Path(__file__).parents[2]


@pytest.fixture
def module(monkeypatch):
    """The benchmarks live in the checkout, outside the installed package."""
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: import_module(f"benchmarks.{name}")


def test_the_page_shows_the_saved_results_of_every_part(module):
    runner = module("__main__")
    page = runner.PAGE.read_text("utf-8")
    assert set(re.findall(r"benchmark: (\S+)", page)) == set(runner.PARTS)
    assert runner.filled(page, json.loads(runner.RESULTS.read_text("utf-8"))) == page


def test_a_miss_is_called_a_miss(module):
    speedup = module("measure").speedup
    assert speedup("work", ours=1, stock=5, target=5)["target"] == "5: met"
    assert "missed" in speedup("work", ours=1, stock=4.9, target=5)["target"]


def test_a_failing_command_gives_no_figure(module):
    with pytest.raises(subprocess.CalledProcessError):
        module("measure").command(sys.executable, "-c", "raise SystemExit(3)")


def test_the_stock_side_does_the_same_work(module):
    stock, log = module("stock"), seqrec.simulate(users=60, actions=False)
    log["session_id"] = log["timestamp"].dt.date.astype(str)
    sequences = seqrec.sessionize(log, min_length=2)
    assert sorted(stock.sessionize(log)["sequence"]) == sorted(sequences["sequence"])
    task = seqrec.split(sequences).task("I")
    recs = seqrec.FastTextSeq().fit(task.corpus).recommend(task.history)
    ours = seqrec.evaluate(recs, task.truth)["rougeL_f"].mean()
    theirs = stock.score(ozsoy.profiles(recs), ozsoy.profiles(task.truth))
    assert theirs == pytest.approx(ours) and ours > 0


def test_every_timed_file_is_read_whole(module, tmp_path):
    log = seqrec.simulate(users=20, actions=False)
    for name, path in module("formats").write_all(log, tmp_path).items():
        expected = log[::10] if "tenth" in name else log
        assert sorted(seqrec.load(path)["item_id"].astype(int)) == sorted(expected["item_id"]), name
