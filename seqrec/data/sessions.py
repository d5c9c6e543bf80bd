"""From a log of events to each user's sequences."""

from datetime import timedelta

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_LENGTH, SeqrecError, check_count
from seqrec.core.packed import Packed, offsets_of
from seqrec.data.logs import tidy
from seqrec.data.reading import LOG, ReadOptions, read_table


def sessionize(log: pd.DataFrame, gap: str | timedelta = "8h", min_length: int = 1) -> pd.DataFrame:
    """Cut a log into sequences of items.

    Events with the same user and ``session_id`` form a sequence. Where there is no session id,
    a pause of more than ``gap`` starts a new one. Events at the same time keep their order.

    Different actions in a row on one item are one step: *view, cart, buy* is a single visit.
    The same action again is a real repeat and is kept: *play, play* is two steps.

    Parameters
    ----------
    log
        As :func:`seqrec.load` returns it. It needs ``timestamp``, ``session_id`` or both.
    gap
        A duration with its unit, such as ``"30min"``, ``"8h"`` or ``"2D"``.
    min_length
        Sequences of fewer items are left out.

    Returns
    -------
    DataFrame
        ``user_id, start, end, sequence``, by start. Without times, row numbers stand for them.

    Examples
    --------
    >>> times = pd.to_datetime(["2024-05-01 09:00", "2024-05-01 10:00", "2024-05-03 09:00"])
    >>> log = pd.DataFrame({"user_id": "ann", "item_id": ["b", "a", "c"], "timestamp": times})
    >>> sessionize(log)["sequence"].tolist()
    [('b', 'a'), ('c',)]
    """
    check_count("min_length", min_length)
    pause = _duration(gap)
    log = _checked(log)
    timed = "timestamp" in log.columns
    time = log["timestamp"].to_numpy() if timed else np.arange(len(log))
    group = pd.factorize(log["user_id"])[0]
    loose = np.ones(len(log), bool)
    if "session_id" in log.columns:
        session = pd.factorize(log["session_id"])[0] + 1
        loose = session == 0
        group = group * (session.max(initial=0) + 1) + session

    rows = np.lexsort((time, group))
    opens = np.diff(group[rows], prepend=-1) != 0
    if timed:
        opens[1:] |= loose[rows[1:]] & (np.diff(time[rows]) > pause)
    first, last = rows[opens], rows[np.roll(opens, -1)]

    item, items = pd.factorize(log["item_id"])
    item, owner = item.astype(np.int32)[rows], np.cumsum(opens) - 1
    if "action" in log.columns:
        steps = _steps(opens, item, pd.factorize(log["action"])[0][rows])
        item, owner = item[steps], owner[steps]
    lengths = np.bincount(owner, minlength=len(first))
    if lengths.max(initial=0) > MAX_LENGTH:
        user = log["user_id"].iloc[first[lengths.argmax()]]
        raise SeqrecError(
            f"user {user} has a sequence of {lengths.max():,} items and the limit is "
            f"{MAX_LENGTH:,}: remove that user, or cut the log into shorter sessions"
        )

    keep = np.lexsort((first, time[first]))
    keep = keep[lengths[keep] >= min_length]
    sequences = Packed(item, offsets_of(lengths)).take(keep).unpack(items)
    return pd.DataFrame(
        {
            "user_id": log["user_id"].iloc[first[keep]].reset_index(drop=True),
            "start": time[first[keep]],
            "end": time[last[keep]],
            "sequence": pd.Series(sequences, dtype=object),
        }
    )


def _steps(opens: np.ndarray, item: np.ndarray, action: np.ndarray) -> np.ndarray:
    """Which events count: a run on one item is as long as its most frequent action's count."""
    run = np.cumsum(opens | (np.diff(item, prepend=-1) != 0))
    shared = np.flatnonzero(np.bincount(run)[run] > 1)
    events = pd.DataFrame({"run": run[shared], "action": action[shared]})
    events["action"] = events.groupby(["run", "action"], sort=False).cumcount()
    steps = np.ones(len(item), bool)
    steps[shared] = ~events.duplicated()
    return steps


def _checked(log: pd.DataFrame) -> pd.DataFrame:
    if "sequence" in log.columns and "item_id" not in log.columns:
        raise SeqrecError("this is a table of sequences already, not a log of events")
    log = tidy(read_table(log, LOG, ReadOptions()), ReadOptions())
    if "timestamp" not in log.columns and "session_id" not in log.columns:
        raise SeqrecError(
            "the log has neither times nor session ids, so it holds no sequences: name the time "
            "column with --columns timestamp=NAME, or recommend single items with --target ACTION"
        )
    return log


def _duration(gap: str | timedelta) -> np.timedelta64:
    """A bare number is refused: pandas would take it for nanoseconds."""
    has_unit = isinstance(gap, timedelta | np.timedelta64) or (
        isinstance(gap, str) and any(letter.isalpha() or letter == ":" for letter in gap)
    )
    pause = pd.to_timedelta(gap, errors="coerce") if has_unit else pd.NaT
    if pd.isna(pause) or pause < pd.Timedelta(0):
        raise SeqrecError(f"gap must be a duration with a unit, such as 30min or 8h, not {gap!r}")
    return pause.to_timedelta64()
