import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import seqrec
from seqrec import Learned
from seqrec.actions import compare_actions, learned
from seqrec.actions.coding import code_log
from seqrec.actions.lessons import lessons
from seqrec.data import planted


@pytest.fixture(scope="module")
def timed(demo):
    return compare_actions(demo, "buy")


@pytest.fixture(scope="module")
def flat(demo):
    return compare_actions(demo.drop(columns="timestamp"), "buy")


def test_it_leads_every_other_model_with_times_and_without(timed, flat):
    for result in timed, flat:
        assert (result.board("ndcg", "learned").drop("learned")["difference_high"] < 0).all()
        untouched = result.table()["hr_untouched"]
        assert untouched["learned"] > max(untouched["als"], untouched["popular"])


def test_scores_are_calibrated(flat):
    train, truth = flat.holdout
    recs = flat.models["learned"].recommend(train, 20, truth["user_id"])
    recs = recs.merge(truth.assign(hit=1.0), how="left").fillna({"hit": 0})
    bins = recs.groupby(pd.qcut(recs["score"], 4))[["score", "hit"]].mean()
    np.testing.assert_allclose(bins["score"], bins["hit"], rtol=0.25, atol=0.005)


def test_it_explains_the_lists_that_it_gives(timed):
    model, train = timed.models["learned"], timed.holdout.train
    why = model.explain(train, users=range(20))
    assert_frame_equal(why.iloc[:, :4], model.recommend(train, users=range(20)).iloc[:, :4])
    item = train["item_id"].value_counts().index[30]
    why = model.explain([(item, "view"), (item, "cart")], k=30).set_index("item_id")
    assert why.index[0] == item and why.loc[item, "did"] == "cart, view"
    assert why.loc[item, "own actions"] > 1
    assert why.loc[planted().items["next"][item], ["did", "like"]].tolist() == ["", item]
    assert model.explain(train[:0]).empty


def test_a_model_with_trees_survives_saving_and_any_block_size(flat, tmp_path, monkeypatch):
    model, train = flat.models["learned"], flat.holdout.train
    assert model.rankers_[1].trees is not None
    model.save(tmp_path / "model")
    recs = model.recommend(train)
    assert_frame_equal(
        seqrec.load_model(tmp_path / "model").recommend(train), recs, check_exact=True
    )
    monkeypatch.setattr(learned, "BLOCK", 10_000)
    assert_frame_equal(model.recommend(train), recs, atol=1e-4)


def test_it_finds_a_planted_trend():
    rng = np.random.default_rng(0)
    day = np.sort(rng.uniform(0, 100, 6000))
    log = pd.DataFrame(
        {
            "user_id": rng.integers(100, size=6000),
            "item_id": (3 * day - rng.exponential(25, 6000)).astype(int),  # news that ages
            "action": rng.choice(["view", "like"], 6000, p=[0.8, 0.2]),
            "timestamp": pd.Timestamp("2024") + pd.to_timedelta(day, "D"),
        }
    )
    model = Learned("like").fit(log)
    assert model.recommend([])["item_id"].min() > 260
    assert model.explain(log, k=1)["reason"].mode().item() == "trend"


@pytest.mark.parametrize("dropped", [[], ["timestamp"]])
def test_three_targets_are_enough_for_common_sense(demo, dropped):
    log = demo.drop(index=demo.index[demo["action"] == "buy"][3:], columns=dropped)
    recs = Learned("buy").fit(log).recommend([(7, "view"), (7, "cart")])
    assert recs["item_id"][0] == 7


def test_two_action_types_without_times_or_counts(demo):
    log = demo.query("action in ['view', 'buy']").drop(columns=["timestamp", "session_id"])
    table = compare_actions(log.drop_duplicates(), "buy", ["learned"]).table()
    assert table["ndcg"]["learned"] > 0.97 * table["ndcg"]["own"] > table["ndcg"]["als"]


@pytest.mark.parametrize("dropped", [[], ["timestamp"]])
def test_its_own_validation_hides_what_it_asks_for(demo, dropped):
    log = code_log(demo.drop(columns=dropped), "buy")
    for visible, hidden in lessons(log, np.random.default_rng(0)):
        shown = log.where(visible)
        assert log.pairs.done[hidden].all()
        assert not np.isin(log.pairs.keys[hidden], shown.pairs.keys[shown.pairs.done]).any()
        assert dropped or shown.time.max() < log.first(0)[hidden].min()


def test_an_older_cpu_learns_the_same(tmp_path):
    program = (
        "import sys, seqrec; log = seqrec.load('demo')\n"
        "seqrec.Learned('buy').fit(log).recommend(log).to_parquet(sys.argv[1])"
    )
    simd = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    older = {"NPY_DISABLE_CPU_FEATURES": " ".join(simd), "OPENBLAS_CORETYPE": "Nehalem"}
    for name, settings in {"ours": {}, "older": older}.items():
        command = [sys.executable, "-c", program, tmp_path / name]
        subprocess.run(command, env=os.environ | settings, check=True)
    assert_frame_equal(*(pd.read_parquet(tmp_path / n) for n in ("ours", "older")))
