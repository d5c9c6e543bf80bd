import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqrec
from seqrec import SeqrecError
from seqrec.data import splits
from seqrec.data.splits import cut_at, hold_out, repeats_target, rolling_cuts


def make_log(*rows, apart="h"):
    log = pd.DataFrame([row.split() for row in rows], columns=["user_id", "item_id", "action"])
    return log.assign(timestamp=pd.date_range("2024-01-01", periods=len(log), freq=apart))


def weekly_milk(weeks=10):
    rows = [row for week in range(weeks) for row in ("u milk buy", f"v x{week} buy")]
    return make_log(*rows, apart="3D")


@pytest.fixture(scope="module")
def demo():
    return seqrec.simulate(users=300)


@pytest.fixture(scope="module")
def trails(demo):
    return seqrec.sessionize(demo)


def test_a_cut_hides_all_that_follows_and_keeps_only_findable_targets():
    log = make_log("u a buy", "v b view", "u b view", "u b buy", "u a buy", "w a buy", "u c buy")
    held = cut_at(log, "buy", log["timestamp"][2])
    train, truth = held
    assert train.equals(log[:2])
    assert (truth.to_numpy().tolist(), held.left_out) == ([["u", "b"]], 1)
    assert cut_at(log, "buy", log["timestamp"][2], "30min").truth.empty


def test_repeats_are_truth_where_people_repeat_and_are_counted_where_barred(caplog):
    log = weekly_milk()
    held = hold_out(log.drop(columns="action"), "buy")
    assert held.repeats and held.truth.to_numpy().tolist() == [["u", "milk"]]
    with pytest.raises(SeqrecError, match="--repeats yes"):
        splits.holdouts(log, "buy", repeats="no")
    log.loc[len(log) - 1, "item_id"] = "milk"
    with caplog.at_level(logging.INFO, "seqrec"):
        assert splits.holdouts(log, "buy", repeats="no")[0].left_out == 1
    assert "Left out 1 of 2" in caplog.text


def test_hidden_repeats_do_not_decide_whether_repeats_count():
    log = make_log("u a buy", "u b buy", "u a buy", "u b buy", apart="D")
    assert repeats_target(log, "buy") and not cut_at(log, "buy", "2024-01-03").repeats


def test_a_double_click_or_a_doubled_order_line_is_no_repeat():
    assert not repeats_target(make_log("u a buy", "u a buy", "u a view", apart="s"), "buy")
    assert repeats_target(make_log("u a buy", "u b buy", "u a buy", apart="s"), "buy")
    order = make_log("u a buy", "u b buy", "u a buy", "v c buy")
    order.loc[:2, "timestamp"] = order["timestamp"][0]
    assert not repeats_target(order, "buy")
    with pytest.raises(SeqrecError, match="auto, yes, no"):
        hold_out(order, "buy", repeats="often")


def test_rolling_cuts_share_no_truth(demo):
    cuts = rolling_cuts(demo, "buy", cuts=50, horizon="7D")
    assert 4 < len(cuts) < 10
    assert not pd.concat([cut.truth for cut in cuts]).duplicated().any()
    with pytest.raises(SeqrecError, match="such as '12h'"):
        rolling_cuts(demo, "buy", 2, horizon=7)


def test_a_wrong_clock_moves_no_cut_off(demo):
    stray = demo[demo["action"] == "buy"][:1].assign(timestamp=pd.Timestamp("2099-01-01"))
    spoilt = pd.concat([demo, stray], ignore_index=True)
    sizes = [[len(cut.train) for cut in rolling_cuts(log, "buy", 4)] for log in (demo, spoilt)]
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize(
    ("repeats", "left"), [("auto", ["view"] * 2), ("yes", ["view", "buy", "view"])]
)
def test_without_times_one_target_a_user_is_hidden(repeats, left):
    log = make_log("u a view", "u a buy", "u a buy", "v a view").drop(columns="timestamp")
    train, truth = hold_out(log, "buy", repeats=repeats)
    assert train["action"].tolist() == left
    assert truth.to_numpy().tolist() == [["u", "a"]]


def test_a_continuation_gives_the_first_half_of_at_most_five_known_items():
    later = ["a", "abc", "abababababab", "zab", "az"]
    table = pd.DataFrame({"user_id": 1, "sequence": map(tuple, ["ab"] * 7 + later)})
    asked = splits.continuations(seqrec.split(table.assign(start=range(12))).task("II"))
    assert asked.queries["start"].map("".join).tolist() == ["a", "ababa", "a"]
    assert asked.truth["sequence"].map("".join).tolist() == ["abc", "abababababab", "az"]


def test_each_trip_is_held_out_once_and_all_the_others_are_known(trails):
    folds = splits.trip_folds(trails)
    trips = trails[trails["sequence"].map(len) >= 3].reset_index()
    truth = pd.concat([fold.truth for fold in folds]).sort_values("query_id")
    assert len(folds) == 10 and truth["sequence"].tolist() == trips["sequence"].tolist()
    for fold in folds:
        assert set(trails.index) - set(fold.known.index) == set(trips["index"][fold.truth.query_id])
        asked = fold.queries[["start", "end", "length"]].to_numpy().tolist()
        assert asked == [[trip[:1], trip[-1], len(trip)] for trip in fold.truth["sequence"]]


event = st.tuples(st.integers(0, 2), st.integers(0, 3), st.booleans(), st.integers(0, 5))


@given(st.lists(event, max_size=30), st.booleans(), st.booleans())
def test_no_fold_shows_what_it_hides(events, timed, repeats):
    user, item, target, day = map(np.array, zip((0, 0, True, 3), *events, strict=True))
    time, pair = day.astype(float) if timed else None, user * 4 + item
    rng = np.random.default_rng(0)
    for visible, hidden in splits.item_folds(user, item, target, time, 6, repeats, rng, step=0.2):
        assert target[hidden].all() and not visible[hidden].any()
        assert len(set(pair[hidden])) == len(hidden)
        assert repeats or not set(pair[hidden]) & set(pair[visible & target])
        assert not timed or day[visible].max() < day[~visible].min()


def test_a_fold_of_users_learns_from_nobody_whom_it_asks():
    owner, rng = np.repeat(np.arange(9), 5), np.random.default_rng(0)
    folds = splits.user_folds(owner, np.arange(45) % 5 < 4, 9, rng, folds=3, per_user=2, limit=99)
    assert not any(others[owner[cuts]].any() for others, cuts in folds)
    assert np.bincount(owner[np.concatenate([cuts for _, cuts in folds])]).tolist() == [2] * 9
