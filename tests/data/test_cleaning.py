"""A few bad rows change nothing, and a sound log is left alone."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from seqrec import SeqrecError, load, sessionize, simulate
from seqrec.data import cautions, clean


@pytest.fixture(scope="module")
def log():
    return load(simulate(users=80))


@pytest.fixture(scope="module")
def daily(log):
    """Dates alone, so that many rows are equal, and rightly."""
    daily = log.drop(columns="session_id").assign(timestamp=log["timestamp"].dt.floor("D"))
    return daily.loc[daily.index.repeat(1 + daily.index % 3)].reset_index(drop=True)


def joined(*parts):
    return pd.concat(parts, ignore_index=True)


def in_any_order(log):
    return log.sort_values(list(log), ignore_index=True)


def test_sound_logs_come_back_as_they_are(log, daily):
    rng = np.random.default_rng(0)
    dense = pd.DataFrame(rng.integers(0, 4, (5_000, 2)), columns=["user_id", "item_id"])
    for sound in log, daily, dense, log[:1], log[:0]:
        assert clean(sound) is sound
    assert cautions(log, sessionize(log)) == []


@pytest.mark.parametrize("days", [10, 180, 27_000, -20_000])
def test_stray_times_are_not_learnt_from_but_still_served(log, days):
    when = log["timestamp"].max() + pd.Timedelta(days=days)
    stray = log[:3].assign(user_id=log["user_id"][0], timestamp=when)
    spoilt = joined(log, stray)
    assert_frame_equal(clean(spoilt), log)
    served = clean(spoilt, serving=True)
    assert len(served) == len(spoilt)
    assert served["timestamp"].agg(["min", "max"]).equals(log["timestamp"].agg(["min", "max"]))
    assert sessionize(spoilt)["end"].max() == log["timestamp"].max()
    assert "3 events far from the rest" in cautions(spoilt)[0]
    assert len(clean(load(spoilt, keep="times"))) == len(spoilt)


def test_a_shop_that_reopens_keeps_its_last_days(log):
    fresh = log.index >= len(log) - len(log) // 100
    closed = log.assign(timestamp=log["timestamp"] + pd.to_timedelta(30 * fresh, "D"))
    assert clean(closed) is closed
    stray = log[:1].assign(timestamp=closed["timestamp"].max() + pd.Timedelta(days=40))
    assert_frame_equal(clean(joined(closed, stray)), closed)
    alone = closed.assign(user_id=closed["user_id"].mask(fresh, -1))
    assert len(clean(alone)) == (~fresh).sum()


def test_one_person_may_return_after_months():
    times = pd.to_datetime([*range(300), 24 * 300], unit="h")
    history = pd.DataFrame({"user_id": "ann", "item_id": range(301), "timestamp": times})
    assert clean(history, serving=True) is history


@pytest.mark.parametrize("coarse", [False, True])
def test_doubled_and_overlapping_exports_count_once(log, daily, coarse):
    log = daily if coarse else log
    early, late = log["timestamp"].quantile([0.4, 0.6], interpolation="lower")
    by_date = joined(log[log["timestamp"] <= late], log[log["timestamp"] >= early])
    for pasted in joined(log, log), joined(log, log, log), joined(log[:900], log[500:]):
        assert_frame_equal(load(pasted), log)
    for merged in by_date, by_date.sort_values("timestamp"), joined(log, log).sample(frac=1):
        assert_frame_equal(in_any_order(clean(merged)), in_any_order(log))
    assert_frame_equal(sessionize(joined(log, log)), sessionize(log))


def test_a_standing_order_without_times_is_no_doubled_export():
    week = pd.DataFrame({"user_id": np.arange(90) // 3, "item_id": np.arange(90) % 20})
    assert len(load(joined(*[week] * 12))) == 12 * len(week)
    assert len(load(joined(week, week))) == len(week)


def test_keep_reaches_every_later_step(log):
    kept = load(joined(log, log), keep="all")
    assert len(clean(kept[:-1])) == 2 * len(log) - 1
    assert sessionize(kept)["sequence"].map(len).sum() > len(log)
    with pytest.raises(SeqrecError, match="did you mean 'copies'"):
        load(log, keep="copy")


def test_a_bot_is_not_learnt_from(log):
    times = log["timestamp"].median() + pd.to_timedelta(range(5_000), "s")
    bot = pd.DataFrame({"user_id": -1, "item_id": range(5_000), "timestamp": times})
    spoilt = joined(log, bot.assign(session_id=-1, action="view")).astype(log.dtypes)
    assert_frame_equal(clean(spoilt), log)
    assert clean(spoilt, serving=True) is spoilt
    assert_frame_equal(sessionize(spoilt), sessionize(log))
    assert sessionize(load(spoilt, keep="bots"))["sequence"].map(len).max() == 5_000
    assert cautions(spoilt)[0].startswith("User -1 alone")


def test_a_wholesalers_largest_customer_is_no_bot():
    rng = np.random.default_rng(0)
    orders = pd.DataFrame({"user_id": np.repeat(range(101), [6_000] + [20] * 100)})
    orders["item_id"] = rng.integers(500, size=len(orders))
    orders["timestamp"] = pd.to_datetime(7 * rng.integers(40, size=len(orders)), unit="D")
    assert clean(orders) is orders
    burst = orders["timestamp"].mask(orders["user_id"] == 0, orders["timestamp"].min())
    assert len(clean(orders.assign(timestamp=burst))) == 2_000


def visits(items, item="item", users=3):
    times = pd.date_range("2024-01-01 10:00", periods=len(items), freq="min")
    tables = (pd.DataFrame({"user": user, item: list(items), "ts": times}) for user in range(users))
    return joined(*tables)


@pytest.mark.parametrize(
    ("table", "options", "steps"),
    [
        (visits("TTTTM"), {}, "TM"),
        (visits("TTTTM"), {"keep": "repeats"}, "TTTTM"),
        (visits("AAAAB", "song"), {}, "AAAAB"),
        (visits("AAAAB").assign(artist="Band"), {}, "AAAAB"),
        (visits("AAB", users=20), {}, "AAB"),
        (visits("TTMP").assign(photo_id=range(12)), {}, "TMP"),
    ],
)
def test_a_row_a_photo_is_one_visit_and_a_song_twice_is_two(table, options, steps):
    assert set(sessionize(load(table, **options))["sequence"]) == {tuple(steps)}


def test_a_short_history_can_be_cut_as_the_training_log_was():
    cutting = sessionize(visits("TTTTM")).attrs
    assert sessionize(visits("TTM", users=1), **cutting)["sequence"][0] == ("T", "M")
    kept = load(visits("TTM", users=1), keep="repeats")
    assert sessionize(kept, **cutting)["sequence"][0] == ("T", "T", "M")


def test_dates_with_the_newest_first_are_read_upwards(daily):
    by_user = daily.sort_values("user_id", kind="stable", ignore_index=True)
    for table in daily, by_user:
        assert_frame_equal(load(table[::-1]), table)
        assert_frame_equal(sessionize(table[::-1]), sessionize(table))
    assert_frame_equal(load(daily[::-1], keep="order"), daily[::-1].reset_index(drop=True))


def test_the_real_sets_hold_no_doubled_export_or_bot(real_data):
    for name, events in ("deskdrop", 72_312), ("tmall", 182_880):
        assert len(clean(load(name))) == events
