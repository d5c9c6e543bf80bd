import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import seqrec
from seqrec import SeqrecError, run_study
from seqrec.actions import OwnItems
from seqrec.data import splits
from seqrec.papers import ozsoy
from seqrec.study import by_model, entrants


@pytest.fixture(scope="module")
def log():
    return seqrec.simulate(users=120)


@pytest.fixture(scope="module")
def sequences(log):
    return seqrec.sessionize(log)


def test_continue_and_next_equal_asking_one_query_at_a_time(sequences):
    options = {"k": 3, "sample": 12, "shard_size": 5}
    rests = by_model(run_study(sequences, ["markov"], task="continue", matches="best", **options))
    nexts = by_model(run_study(sequences, ["markov"], task="next", **options))
    task = seqrec.split(sequences).task("II")
    model, truth = seqrec.Markov().fit(task.known), splits.continuations(task).truth
    assert len(nexts["markov"]) == 12
    for user in nexts["markov"].index:
        history, found = task.history[task.history["user_id"] == user], []
        for sequence in truth["sequence"][truth["user_id"] == user]:
            n = min(len(sequence) // 2, 5)
            whole = model.recommend(history, 3, start=sequence[:n])["sequence"]
            steps = model.recommend(history, 3, start=sequence[:n], length=n + 1)["sequence"]
            best = max(ozsoy.SCORER.score(sequence[n:], s[n:])["rougeL"].fmeasure for s in whole)
            hits = [1 / rank for rank, s in enumerate(steps, 1) if s[n] == sequence[n]]
            found.append([best, sum(hits)])
        ours = [rests["markov"]["rougeL_f"][user], nexts["markov"]["mrr"][user]]
        assert ours == pytest.approx(np.mean(found, axis=0))


def test_a_trip_is_a_row_and_is_planned_without_revisits_where_nobody_makes_any():
    walks = ["abcd", "acbd", "abd", "bcbd", "ad", "cb"] * 2
    table = pd.DataFrame({"user_id": 1, "sequence": map(tuple, walks)})
    simple = table[[len(set(walk)) == len(walk) for walk in walks]]
    scores, lists = run_study(simple, ["markov"], task="trip", with_lists=True)
    assert sorted(scores["query_id"]) == list(range(6)) == sorted(lists["query_id"])
    assert all(len(set(trip)) == len(trip) for trip in lists["sequence"])
    assert len(by_model(scores)["markov"]) == 6
    assert scores.set_index("query_id")["f1"][[0, 1]].tolist() == [1, 1]
    assert scores.set_index("query_id")["pairs_f1"][[0, 1]].min() == pytest.approx(5 / 6)


def test_the_items_task_equals_the_plain_steps(log):
    scores = run_study(log, {"own": OwnItems("view")}, target="buy", k=5, shard_size=20)
    train, truth = splits.hold_out(log, "buy")
    recs = OwnItems("buy").fit(train).recommend(train, 5, truth["user_id"].unique())
    assert_frame_equal(by_model(scores)["own"], seqrec.evaluate_items(recs, truth, 5, train, "buy"))


def test_a_user_whose_only_event_is_hidden_is_still_tested():
    log = pd.DataFrame({"user_id": ["ann", "bob", "bob"], "item_id": ["tea", "tea", "tea"]})
    scores = run_study(log, ["own"], target="buy", repeats="yes", shard_size=1)
    assert scores.set_index("user_id")["hr"].to_dict() == {"ann": 1, "bob": 1}


def test_a_default_that_cannot_do_the_task_is_left_out_and_a_named_one_refused(
    log, caplog, monkeypatch
):
    kinds = {"random": seqrec.Random, "popular": seqrec.Popular}
    flat = log.drop(columns="timestamp")
    with pytest.raises(SeqrecError, match="time"):
        run_study(flat, ["own", "trending"], target="buy")
    with caplog.at_level(logging.INFO, "seqrec"):
        scores = run_study(flat, ["own", "trending"], target="buy", optional=True)
        monkeypatch.setattr(entrants.registry, "models", lambda family: kinds)
        asked = run_study(seqrec.sessionize(log), task="next", sample=5)
    assert set(scores["model"]) == {"own"} and "Left out trending" in caplog.text
    assert set(asked["model"]) == {"popular"} and "next task: random" in caplog.text


@dataclass(eq=False)
class Always(seqrec.CustomModel):
    search = ({"item": "early"}, {"item": "late"})
    item: str = "rare"

    def suggest(self, history, k):
        return [((self.item,), 1.0)]


def test_settings_are_chosen_without_the_test_data():
    """All that is known favours "early", and all that is hidden "late"."""
    weeks = [(user, week) for week in range(8) for user in range(5)]
    table = pd.DataFrame(weeks, columns=["user_id", "start"])
    table["sequence"] = [("early",) if week < 5 else ("late",) for _, week in weeks]
    table.at[0, "sequence"] = "rare", "late"
    models = {"free": Always(), "held": Always("late"), "plain": seqrec.Repeat()}
    scores = run_study(table, models, k=1, tune=True).groupby("model").first()
    assert scores["settings"].to_dict() == {
        "free": "item=early",
        "held": "as given",
        "plain": "as given",
    }
    assert scores["rougeL_f"].to_dict() == {"free": 0, "held": 1, "plain": 0}


def test_seeds_rerun_only_the_models_that_have_one(sequences):
    scores = run_study(sequences, ["random", "repeat"], seeds=[3, 4], sample=30)
    means = scores.groupby(["model", "seed"])["rougeL_f"].mean()
    alone = run_study(sequences, {"random": seqrec.Random(seed=4)}, sample=30)
    assert means["random", 3] != means["random", 4] == alone["rougeL_f"].mean()
    assert means["repeat", 3] == means["repeat", 4]
    assert by_model(scores)["random"]["rougeL_f"].mean() == pytest.approx(means["random"].mean())
