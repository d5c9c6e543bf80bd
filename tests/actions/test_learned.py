import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import seqrec
from seqrec import Learned
from seqrec.actions import compare_actions
from seqrec.actions.coding import code_log
from seqrec.actions.learned import repurchase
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
    assert_frame_equal(why.iloc[:, :5], model.recommend(train, users=range(20)))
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
    monkeypatch.setattr("seqrec.actions.learned.model.BATCH", 10_000)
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
def test_three_targets_are_enough_for_the_prior_weights(demo, dropped):
    log = demo.drop(index=demo.index[demo["action"] == "buy"][3:], columns=dropped)
    recs = Learned("buy").fit(log).recommend([(7, "view"), (7, "cart")])
    assert recs["item_id"][0] == 7


def test_two_action_types_without_times_or_counts(demo):
    log = demo.query("action in ['view', 'buy']").drop(columns=["timestamp", "session_id"])
    table = compare_actions(log.drop_duplicates(), "buy", ["learned"]).table()
    assert table["ndcg"]["learned"] > 0.97 * table["ndcg"]["own"] > table["ndcg"]["als"]


@pytest.fixture(scope="module")
def routines():
    return compare_actions(seqrec.simulate(routines=True), "buy", ["learned"], cuts=1)


def test_it_beats_buying_again_what_was_bought_most_and_finds_new_items_too(routines):
    ndcg = routines.board("ndcg", "learned")
    assert ndcg["mean"]["learned"] > 1.2 * ndcg["mean"]["buy_again"]
    assert routines.scores["learned"]["hr_new"].mean() > 0.2


def test_repeats_and_new_items_share_one_calibrated_scale(routines):
    train, lists = routines.holdout.train, routines.lists["learned"]
    bought = seqrec.data.splits.among(lists, train[train["action"] == "buy"])
    means = lists.groupby(bought)[["score", "hit"]].mean()
    np.testing.assert_allclose(means["score"], means["hit"], rtol=0.35)


def test_a_staple_is_offered_when_it_is_due(routines):
    model, now = routines.models["learned"], routines.holdout.train["timestamp"].max()
    interval = planted().items["interval"]
    monthly = routines.holdout.train.query("action == 'buy'")["item_id"]
    monthly = monthly[monthly.map(interval) == 28].mode()[0]
    scores = {}
    for days_ago in 1, 25:
        times = now - pd.to_timedelta([days_ago + 28, days_ago], "D")
        history = pd.DataFrame({"user_id": "ann", "item_id": monthly, "timestamp": times})
        scores[days_ago] = model.explain(history, allow=[monthly]).iloc[0]
    assert scores[25]["score"] > 2 * scores[1]["score"]
    assert scores[25]["reason"] == "buying again"


def test_baskets_count_an_item_once_and_know_its_intervals():
    days = pd.Timestamp("2024") + pd.to_timedelta([0, 0, 0, 7, 9, 21], "D")
    items = ["milk", "milk", "tea", "milk", "jam", "milk"]
    log = pd.DataFrame({"user_id": "ann", "item_id": items, "action": "buy", "timestamp": days})
    coded = code_log(log, "buy")
    bought = repurchase.Purchases(coded, coded.time.max())
    found = pd.DataFrame({"repeats": bought.repeats, "chances": bought.chances}, coded.items)
    assert bought.baskets.tolist() == [4]
    assert found.loc[["milk", "tea", "jam"]].to_numpy().tolist() == [[2, 3], [0, 3], [0, 1]]
    assert np.exp(bought.log_intervals.max()) == pytest.approx(7 * 14 * 86_400**2)


def test_an_older_cpu_learns_the_same(demo, on_an_older_cpu):
    theirs = on_an_older_cpu("seqrec.Learned('buy').fit(log := seqrec.load('demo')).recommend(log)")
    assert_frame_equal(Learned("buy").fit(demo).recommend(demo), theirs)
