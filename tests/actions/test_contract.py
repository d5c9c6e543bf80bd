"""What every action model promises."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_limits

import seqrec
from seqrec import SeqrecError
from seqrec.actions import MODELS, ActionModel
from seqrec.core.topk import Picks
from seqrec.data import cut_at

PAIR = ["user_id", "item_id"]
LOG = seqrec.simulate(users=60, items=60)


@pytest.fixture(scope="module", params=MODELS.values(), ids=MODELS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(kind):
    return kind("buy").fit(LOG)


@pytest.mark.parametrize("untouched", [False, True])
def test_lists_are_full_ranked_distinct_and_free_of_excluded_items(model, untouched):
    recs = model.recommend(LOG, k=5, untouched=untouched)
    assert list(recs) == ["user_id", "rank", "item_id", "score", "source"]
    assert recs["rank"].tolist() == [1, 2, 3, 4, 5] * 60
    assert recs["user_id"].unique().tolist() == LOG["user_id"].unique().tolist()
    assert not recs.duplicated(PAIR).any()
    assert recs.merge(LOG if untouched else LOG[LOG["action"] == "buy"], on=PAIR).empty
    assert np.isfinite(recs["score"]).all()
    assert (recs.groupby(["user_id", "source"])["score"].diff().dropna() <= 0).all()


def test_a_long_list_holds_every_item_that_is_left(model):
    recs = model.recommend(LOG, k=1000)
    assert len(recs) == 60 * 60 - len(LOG[LOG["action"] == "buy"].drop_duplicates(PAIR))


def test_a_new_user_gets_what_a_known_one_would(model):
    own = LOG[LOG["user_id"] == 3]
    known = model.recommend(LOG).query("user_id == 3").reset_index(drop=True)
    stranger = model.recommend(own.assign(user_id="stranger"))
    assert_frame_equal(stranger.drop(columns="user_id"), known.drop(columns="user_id"), atol=1e-5)


def test_a_plain_list_is_a_history(model):
    recs = model.recommend([(1, "view"), (2, "buy")], k=59)
    assert set(recs["item_id"]) == set(range(60)) - {2}
    with pytest.raises(SeqrecError, match="did you mean 'view'"):
        model.recommend([(1, "veiw")])


def test_no_usable_history_gives_popular_items_marked_so(model):
    unknown = LOG[:1].assign(user_id="odd", item_id=-1)
    lists = [
        model.recommend([]),
        model.recommend(unknown),
        model.recommend(LOG[:0], users=["nobody"]),
        model.recommend(LOG, users=["nobody"]),
    ]
    events = LOG["item_id"].value_counts()
    for recs in lists:
        assert recs["source"].tolist() == ["popular"] * 10
        assert recs["item_id"].tolist() == lists[0]["item_id"].tolist()
        assert events[recs["item_id"]].mean() > events.mean()
    assert model.recommend(LOG[:0]).empty


def test_an_unknown_action_still_touches_its_item(model):
    history = LOG[:1].assign(item_id=5, action="share")
    assert 5 not in model.recommend(history, k=60, untouched=True)["item_id"].tolist()


def test_lists_are_not_padded(kind, make_log):
    log = make_log("u a buy", "u b buy", "u c buy", "v d view", "v a buy")
    assert kind("buy").fit(log).recommend(log, users=["u"])["item_id"].tolist() == ["d"]


def test_ids_come_back_as_typed(kind, make_log):
    ids = ["0108", "108", "NA", "1e5", "=1+1", "東京"]
    log = make_log(*(f"{id_} {id_} buy" for id_ in ids))
    recs = kind("buy").fit(log).recommend(log)
    assert set(recs["user_id"]) == set(recs["item_id"]) == set(ids)


@settings(max_examples=8)
@given(
    st.lists(st.tuples(*map(st.sampled_from, ["uvw", "abcd", ["buy", "view", "cart"]]))),
    st.booleans(),
    st.booleans(),
)
def test_any_tiny_log_works(kind, make_log, rows, timed, repeats):
    log = make_log(*map(" ".join, rows), "u a buy")
    log = log if timed else log.drop(columns="timestamp")
    refused = kind.needs_times and not (timed and rows)
    with pytest.raises(SeqrecError, match="needs times") if refused else nullcontext():
        recs = kind("buy", repeats=repeats).fit(log).recommend(log)
        done = len(log[log["action"] == "buy"].drop_duplicates(PAIR)) * (not repeats)
        assert len(recs) == log["user_id"].nunique() * log["item_id"].nunique() - done
        assert np.isfinite(recs["score"].to_numpy(float)).all()


def test_held_out_events_do_not_change_the_fit(kind):
    cutoff = LOG["timestamp"].quantile(0.7)
    changed = LOG.assign(item_id=LOG["item_id"].where(LOG["timestamp"] < cutoff, 0))
    first, second = (kind("buy").fit(cut_at(log, "buy", cutoff).train) for log in (LOG, changed))
    assert_frame_equal(first.recommend(LOG), second.recommend(LOG))


def test_a_refit_forgets_and_recommending_teaches_nothing(kind, model):
    other = seqrec.simulate(users=20, items=30, seed=1)
    with threadpool_limits(2):
        again = kind("buy").fit(other).fit(LOG)
        again.recommend(other)
        assert_frame_equal(again.recommend(LOG), model.recommend(LOG), check_exact=True)


def test_the_order_of_rows_is_no_signal(kind):
    log = LOG.drop_duplicates("timestamp") if kind.needs_times else LOG.drop(columns="timestamp")
    first, second = (kind("buy").fit(rows).recommend(log) for rows in (log, log[::-1]))
    assert_frame_equal(first, second)


def test_a_saved_model_recommends_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = seqrec.load_model(tmp_path / "model")
    assert_frame_equal(loaded.recommend(LOG), model.recommend(LOG), check_exact=True)


def test_bad_input_is_explained(kind, model):
    for log, message in [
        (LOG.replace({"action": {"buy": "bought"}}), "unknown target action 'buy'.*bought"),
        (LOG.drop(columns="item_id"), "lacks the column item_id"),
        (LOG[:0], "no rows"),
        (LOG.assign(item_id=LOG["item_id"].where(LOG.index > 0)), "item_id has empty cells"),
        (LOG.assign(action=["buy", *map(str, LOG.index[1:])]), "the limit is 60"),
        ("demo", "must be a DataFrame"),
    ]:
        with pytest.raises(SeqrecError, match=message):
            kind("buy").fit(log)
    with pytest.raises(SeqrecError, match="k must be"):
        model.recommend(LOG, k=0)
    with pytest.raises(SeqrecError, match="not fitted"):
        kind("buy").recommend(LOG)


def test_tied_scores_hit_by_chance_even_where_the_truth_comes_first():
    @dataclass(eq=False)
    class Flat(ActionModel):
        name = "flat"

        def _rank(self, histories, excluded, k):
            user, item = np.nonzero(excluded.pairs.toarray() == 0)
            return Picks(user, item, np.zeros(len(user))).best(k)

    log = pd.DataFrame({"user_id": range(400), "item_id": range(400), "action": "buy"})
    truth = pd.DataFrame({"user_id": range(400), "item_id": (np.arange(400) + 1) % 40})
    for kind in Flat, MODELS["popular"]:
        recs = kind("buy").fit(log).recommend(log, k=40)
        assert seqrec.evaluate_items(recs, truth, 40, log)["hr"].mean() < 0.25


@settings(max_examples=4)
@given(st.sets(st.integers(0, 70), min_size=1), st.sets(st.integers(1, 70)), st.booleans())
def test_lists_obey_allow_and_block_and_are_as_long_as_they_can_be(model, allow, block, untouched):
    allow = allow | {0}
    recs = model.recommend(LOG, 8, untouched=untouched, allow=map(str, allow), block=block)
    free = model.recommend(LOG, 60, untouched=untouched)
    free = free[free["item_id"].isin(allow - block)]
    assert len(recs.merge(free, on=PAIR)) == len(recs) == len(free.groupby("user_id").head(8))


def test_blocking_an_item_leaves_the_others_in_their_order(model):
    plain = model.recommend(LOG, 6)
    best = plain["item_id"].mode()[0]
    expected = plain[plain["item_id"] != best].groupby("user_id").head(5)
    recs = model.recommend(LOG, 5, block=best)
    np.testing.assert_allclose(recs["score"], expected["score"], rtol=1e-5)
    with pytest.raises(SeqrecError, match="leave no item"):
        model.recommend(LOG, allow=["nothing known"])


def test_a_saved_model_remembers_that_people_buy_again(kind, model, tmp_path):
    log = seqrec.simulate(users=30, items=30, routines=True)
    again = kind("buy").fit(log)
    again.save(tmp_path / "model")
    loaded = seqrec.load_model(tmp_path / "model")
    assert loaded.repeats_ and not model.repeats_
    assert len(loaded.recommend(log, 30)) == 30 * 30
    assert_frame_equal(loaded.recommend(log), again.recommend(log), check_exact=True)
    assert loaded.recommend(log, untouched=True).merge(log, on=PAIR).empty


def test_a_log_without_actions_is_a_log_of_the_target(kind):
    buys = LOG[LOG["action"] == "buy"]
    bare = buys.drop(columns="action")
    assert_frame_equal(kind("buy").fit(bare).recommend(bare), kind("buy").fit(buys).recommend(buys))


def test_actions_match_however_they_are_spelled(model):
    shouted = LOG.assign(action=LOG["action"].str.upper())
    assert_frame_equal(model.recommend(shouted), model.recommend(LOG))
    assert_frame_equal(model.recommend([(2, "Buy")]), model.recommend([(2, "buy")]))


def test_histories_in_other_ids_are_refused(model):
    with pytest.raises(SeqrecError, match="no item of the history"):
        model.recommend(LOG.assign(item_id="sku-" + LOG["item_id"].astype(str)))


@pytest.mark.parametrize("days", [3.5, 180])
def test_one_view_with_a_wrong_clock_moves_few_lists(kind, model, days):
    when = LOG["timestamp"].max() + pd.Timedelta(days, "D")
    stray = LOG[LOG["action"] == "view"][-1:].assign(timestamp=when)
    others = LOG[LOG["user_id"] != stray["user_id"].item()]
    spoilt = kind("buy").fit(pd.concat([LOG, stray]))
    kept = len(spoilt.recommend(others).merge(model.recommend(others), on=PAIR)) / (59 * 10)
    assert kept == 1 if days > 100 else kept > 0.9
