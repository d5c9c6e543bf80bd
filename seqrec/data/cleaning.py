"""Keep a few bad rows from moving everyone's lists."""

import logging

import numpy as np
import pandas as pd

from seqrec.core.outliers import busiest_credible, credible_span, reopened_until
from seqrec.data.copies import copies

_CROWD_EVENTS, _CROWD_USERS = 100, 10  #: from here on, a log is more than a few people's histories
_REGULAR_DAYS = 20  #: a burst of scraping is over sooner, and half a year of weekly orders is not
_ORDER_SAMPLE = 100_000  #: so many rows show which way a file runs

logger = logging.getLogger("seqrec")


def clean(log: pd.DataFrame, serving: bool = False) -> pd.DataFrame:
    """A log without doubled exports, wrong clocks and bots. A sound log comes back as it is.

    Item models and hold-outs call this themselves. ``seqrec.load(..., keep=)`` turns it off.

    Parameters
    ----------
    log
        As :func:`seqrec.load` returns it.
    serving
        Whether these are histories to recommend from, and not events to learn from. Then nobody
        loses an event: busy users stay, and a stray time moves to the nearest credible one.

    Examples
    --------
    >>> log = pd.DataFrame({"user_id": range(9), "item_id": "tea"})
    >>> log["timestamp"] = pd.to_datetime(["2024-05-01"] * 8 + ["2099-01-01"])
    >>> len(clean(log)), len(clean(pd.concat([log, log])))
    (8, 8)
    """
    log, notes = merge_copies(log)
    if not serving:
        log, left_out = _without_outliers(log)
        notes += left_out
    elif (stray := stray_times(log)).any():
        credible = log["timestamp"][~stray]
        log = log.assign(timestamp=log["timestamp"].clip(credible.min(), credible.max()))
    if notes:
        logger.info("Cleaned the log: %s.", "; ".join(notes))
    return log


def keeps(log: pd.DataFrame, repair: str) -> bool:
    """Whether this repair was turned off when the log was loaded. The choice travels with it."""
    return repair in log.attrs.get("keep", ())


def is_coarse(log: pd.DataFrame) -> bool:
    """Whether the log has dates alone, or no times, so that equal rows may be real repeats."""
    if not _timed(log):
        return True
    times = log["timestamp"].to_numpy()[:_ORDER_SAMPLE]
    # Midnight in another zone is a whole hour in UTC, which summer time shifts.
    return bool(((times - times[:1]) % np.timedelta64(1, "h") == np.timedelta64(0, "h")).all())


def merge_copies(log: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The log without the rows that a second export repeats, and a note if there were any."""
    if keeps(log, "copies") or len(log) < 2 or ("timestamp" in log.columns and not _timed(log)):
        return log, []
    surplus = copies(log, is_coarse(log))
    if not surplus.any():
        return log, []
    note = f"merged {counted(surplus.sum(), 'row')} of a doubled export (--keep copies keeps them)"
    return log[~surplus].reset_index(drop=True), [note]


def oldest_first(log: pd.DataFrame, least: int = 1) -> tuple[pd.DataFrame, list[str]]:
    """Turn round a log that runs from new to old, if its rows' order must settle ties in time.

    ``least`` is how many steps back from one date to another it takes to show that.
    """
    if keeps(log, "order") or not _timed(log):
        return log, []
    head = log[:_ORDER_SAMPLE]
    user, time = pd.factorize(head["user_id"])[0], head["timestamp"].to_numpy().view(np.int64)
    by_user = np.argsort(user, kind="stable")
    own_steps = np.diff(time[by_user])[np.diff(user[by_user]) == 0]
    own_back, own_on = (own_steps < 0).sum(), (own_steps > 0).sum()
    back, on = (np.diff(time) < 0).sum(), (np.diff(time) > 0).sum()
    if not is_coarse(head):
        least = 5  # exact times are often a little out of order
    # Nine steps in ten must lead back: files that were joined step forward where they meet.
    each_user = own_back >= max(least, 9 * own_on)
    whole_file = back > max(least, 9 * on) and own_back >= own_on
    if not ((each_user or whole_file) and (own_steps == 0).any()):
        return log, []
    note = "read from the last row up, as the newest comes first (--keep order reads down)"
    return log[::-1].reset_index(drop=True), [note]


def stray_times(log: pd.DataFrame) -> np.ndarray:
    """Which events lie so far from the rest in time that a clock must have been wrong."""
    if keeps(log, "times") or not _timed(log) or log.empty:
        return np.zeros(len(log), bool)
    seconds = log["timestamp"].to_numpy().astype("datetime64[s]").astype(float)
    users = log["user_id"].iloc[:: len(log) // _ORDER_SAMPLE + 1].nunique()
    first, last = credible_span(seconds, len(log) >= _CROWD_EVENTS and users >= _CROWD_USERS)
    if last < seconds.max():
        last = reopened_until(seconds, pd.factorize(log["user_id"], use_na_sentinel=False)[0], last)
    return (seconds < first) | (seconds > last)


def bots(log: pd.DataFrame) -> np.ndarray:
    """Which events belong to a user who is far busier than any person in the log.

    In a log of one action, such as orders, one who keeps coming back is a large customer instead.
    """
    if keeps(log, "bots"):
        return np.zeros(len(log), bool)
    user = pd.factorize(log["user_id"], use_na_sentinel=False)[0]
    events = np.bincount(user)
    busy = (events > busiest_credible(events))[user]
    if busy.any() and _timed(log) and ("action" not in log.columns or log["action"].nunique() == 1):
        days = log["timestamp"][busy].dt.floor("D").groupby(user[busy]).transform("nunique")
        busy[busy] = days < _REGULAR_DAYS
    return busy


def counted(number: int, noun: str) -> str:
    """``1 row``, ``1,024 rows``."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _without_outliers(log: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    notes = []
    if (automatic := bots(log)).any():
        users = log["user_id"][automatic].unique()
        notes.append(
            f"left out {counted(len(users), 'user')} as busy as a bot, such as "
            f"{str(users[0])[:40]!r} (--keep bots keeps them)"
        )
        log = log[~automatic].reset_index(drop=True)
    if (stray := stray_times(log)).any():
        events = counted(stray.sum(), "event")
        notes.append(f"left out {events} dated far from the rest (--keep times keeps them)")
        log = log[~stray].reset_index(drop=True)
    return log, notes


def _timed(log: pd.DataFrame) -> bool:
    """Whether the log has times in the form that ``load`` gives them."""
    kind = log["timestamp"].dtype if "timestamp" in log.columns else None
    return isinstance(kind, np.dtype) and kind.kind == "M"
