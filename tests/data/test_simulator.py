"""What the simulator says it plants can be counted in its log."""

import pandas as pd
import pytest

from seqrec import SeqrecError, load, sessionize, simulate
from seqrec.data import places, planted, simulator

USERS = 3_000


@pytest.fixture(scope="module")
def log():
    return simulate(USERS)


@pytest.fixture(scope="module")
def firsts(log):
    """When each user first did each action on each item, away from the log's end."""
    table = log.groupby(["user_id", "item_id", "action"])["timestamp"].min().unstack()
    return table[table.min(axis=1) < log["timestamp"].max() - pd.Timedelta("15D")]


def test_the_seed_decides():
    pd.testing.assert_frame_equal(load("demo"), simulate(seed=0))
    assert not simulate(seed=1).equals(simulate(seed=0))


def test_any_size():
    log = simulate(200, 20_000, sessions=12_000, length=11, actions=False)
    counts = log["item_id"].value_counts()
    assert (log["user_id"].nunique(), log["session_id"].nunique()) == (200, 12_000)
    assert len(log) == pytest.approx(132_000, rel=0.03)
    assert len(counts) > 19_000
    assert counts[:200].sum() > 0.2 * len(log) and counts.median() <= 3
    assert len(simulate(1, 2)) > 0
    with pytest.raises(SeqrecError, match="users"):
        simulate(users=0)


def test_routes_tastes_and_newcomers(log):
    items, users = planted(USERS)
    steps = sessionize(log)["sequence"].explode().astype(int)
    following = steps.groupby(level=0).shift(-1)
    on_route = (steps.map(items["next"]) == following)[following.notna()].mean()
    assert on_route == pytest.approx(simulator.FOLLOW * (1 - simulator.STRAY) ** 2, abs=0.03)
    assert (
        log["item_id"].map(items["district"]) == log["user_id"].map(users["home"])
    ).mean() > 0.55
    began = log.groupby("user_id")["timestamp"].min() - pd.Timestamp("2024-03-01")
    assert (began.dt.days + 1 >= users["arrival"]).all()
    assert (users["arrival"] > simulator.DAYS / 2).mean() == pytest.approx(0.2, abs=0.03)


def test_actions_mean_what_they_should(firsts):
    seen = firsts[firsts["view"].notna()]
    did = seen.notna()
    rate = did.groupby(["cart", "skip"])["buy"].mean()
    assert rate[True, False] > 4 * rate[False, False] > 20 * rate[False, True]
    by_ping = did.groupby("ping")["buy"].mean()
    assert by_ping[True] == pytest.approx(by_ping[False], abs=0.01)
    assert did["buy"][seen["skip"] < seen["cart"]].mean() > 0.5
    assert did["buy"][seen["cart"] < seen["skip"]].mean() < 0.1
    wait = (seen["buy"] - seen["cart"]).median().total_seconds()
    assert wait == pytest.approx(simulator.DELAYS["buy"], rel=0.1)


def test_an_unseen_buy_follows_a_cart_on_the_route(firsts):
    carts = firsts[firsts["cart"].notna()].reset_index()
    after = set(
        zip(carts["user_id"], carts["item_id"].map(planted(USERS).items["next"]), strict=True)
    )
    unseen = set(firsts.index[firsts["view"].isna()])
    assert len(unseen) > 50 and unseen <= after


def test_every_demo_place_has_its_own_name():
    assert set(places("demo").index) == set(load("demo")["item_id"])
    assert places("demo")["name"].is_unique


def test_routines_repeat_staples_at_their_interval_and_change_nothing_else():
    log = simulate(routines=True)
    gaps = log[log["action"] == "buy"].groupby(["user_id", "item_id"])["timestamp"].diff().dropna()
    pd.testing.assert_frame_equal(log.drop(gaps.index).reset_index(drop=True), simulate())
    usual = log.loc[gaps.index, "item_id"].map(planted().items["interval"])
    ratio = gaps / pd.Timedelta("1D") / usual
    assert len(ratio) > 1_000 and ratio.notna().all()
    assert ratio.median() == pytest.approx(1, abs=0.03)
