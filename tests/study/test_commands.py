import json
from pathlib import Path

import pandas as pd
import pytest

import seqrec
from seqrec.cli import main

MINE = """
import seqrec

class Mine(seqrec.CustomModel):
    name = "my_rule"

    def suggest(self, history, k):
        return [(history[0], 1.0)]
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds log.csv, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    seqrec.simulate(users=80).to_csv("log.csv", index=False)

    def command(line, status=0):
        assert main(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return command


def test_a_users_model_joins_a_table_with_seeds_pooled(run):
    Path("mine.py").write_text(MINE)
    printed = run("study log.csv --models mine.py:Mine,random -p seed=0,1 -o table.tex").out
    heading, *rows = map(str.split, printed.splitlines())
    assert sorted(row[0] for row in rows) == ["my_rule", "random"]
    assert {"spread", "difference", "p"} <= set(heading)
    assert r"my\_rule & \textbf{0." in Path("table.tex").read_text()


def test_exported_items_score_as_in_the_study(run):
    run("study log.csv --target buy --export task")
    serve = "--target buy --model own --users task/test/users.csv"
    run(f"recommend task/test/train.csv {serve} -o lists.csv")
    run("score lists.csv task/test/truth.csv --history task/test/train.csv --target buy -o a.csv")
    run("study log.csv --target buy --models own -o b.csv")
    theirs, ours = pd.read_csv("a.csv"), pd.read_csv("b.csv")
    pd.testing.assert_frame_equal(theirs, ours.drop(columns="model"))
    inner, outer = (pd.read_csv(f"task/{part}/train.csv") for part in ("validation", "test"))
    hidden = pd.read_csv("task/validation/truth.csv")
    assert len(inner) < len(outer) and len(hidden.merge(outer).drop_duplicates([*hidden])) == len(
        hidden
    )
    assert "is in use" in run("study log.csv --target buy --export task", status=1).err


def test_exported_next_items_score_as_in_the_study(run):
    run("study log.csv --task next --export task")
    run("recommend task/test/train.csv --model markov --queries task/test/queries.csv -o lists.csv")
    found = json.loads(run("score lists.csv task/test/truth.csv --task next --json").out)
    run("study log.csv --task next --models markov -o scores.csv")
    scores = pd.read_csv("scores.csv")
    assert found["users"] == len(scores) and found["mrr"] == pytest.approx(scores["mrr"].mean())
    assert "--task next" in run("score lists.csv log.csv", status=1).err


def test_score_counts_repeats_as_the_history_shows(run):
    Path("past.csv").write_text("user,item,time\nann,milk,2024-01-01\nann,milk,2024-01-08\n")
    Path("truth.csv").write_text("user,item\nann,milk\nann,jam\n")
    Path("lists.csv").write_text("user_id,rank,item_id\nann,1,tea\nann,2,milk\n")
    line = "score lists.csv truth.csv --history past.csv --json"
    found = json.loads(run(line).out)
    assert [found[name] for name in ("recall", "recall_repeat", "recall_new")] == [0.5, 1, 0]
    barred = run(f"{line} --repeats no")
    assert json.loads(barred.out)["recall"] == 0 and "Left out 1 of 2" in barred.err
