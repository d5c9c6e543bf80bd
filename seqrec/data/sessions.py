"""From a log of events to each user's sequences."""

import logging
from datetime import timedelta

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_LENGTH, SeqrecError, check_count
from seqrec.core.outliers import longest_credible
from seqrec.core.packed import Packed, offsets_of
from seqrec.data.cleaning import counted, is_coarse, keeps, merge_copies, oldest_first, stray_times
from seqrec.data.logs import tidy
from seqrec.data.reading import ReadOptions, read_table
from seqrec.data.reading.schemas import LOG

_ENOUGH_REPEATS = 6  #: with fewer, one song on repeat could pass for a row a photo

logger = logging.getLogger("seqrec")


def sessionize(
    log: pd.DataFrame,
    gap: str | timedelta = "8h",
    min_length: int = 1,
    merge_repeats: bool | None = None,
) -> pd.DataFrame:
    """Cut a log into sequences of items.

    Events with the same user and ``session_id`` form a sequence. Where there is no session id,
    a pause of more than ``gap`` starts a new one. Events at the same time keep their order. With
    neither times nor session ids, a user's rows, in order, are one sequence.

    Different actions in a row on one item are one step: *view, cart, buy* is a single visit.
    The same action again is a real repeat and is kept: *play, play* is two steps.

    A doubled export counts once, and a bot's sequence, ten times as long as the longest 1% of the
    others and over 200 items, is left out.

    Parameters
    ----------
    log
        As :func:`seqrec.load` returns it.
    gap
        A duration with its unit, such as ``"30min"``, ``"8h"`` or ``"2D"``.
    min_length
        Sequences of fewer items are left out.
    merge_repeats
        Whether the same item several times in a row is one step. By default it is if most steps
        would stay on their item, as in a log with a row a photo. The result's
        ``attrs["merge_repeats"]`` has the answer, to cut later histories in the same way.

    Returns
    -------
    DataFrame
        ``user_id, start, end, sequence``, by start. Without times, row numbers stand for them.
        A time that a wrong clock put far from the rest becomes the nearest credible one.

    Examples
    --------
    >>> times = pd.to_datetime(["2024-05-01 09:00", "2024-05-01 10:00", "2024-05-03 09:00"])
    >>> log = pd.DataFrame({"user_id": "ann", "item_id": ["b", "a", "c"], "timestamp": times})
    >>> sessionize(log)["sequence"].tolist()
    [('b', 'a'), ('c',)]
    """
    check_count("min_length", min_length)
    pause = _duration(gap)
    log, notes = _prepared(log)
    time = log["timestamp"].to_numpy() if "timestamp" in log.columns else np.arange(len(log))
    rows, opens = _sessions(log, time, pause)
    first, last = rows[opens], rows[np.roll(opens, -1)]

    item, items = pd.factorize(log["item_id"])
    item = item.astype(np.int32)[rows]
    stays = ~opens & (np.diff(item, prepend=-1) == 0)  # on the item of the event before
    steps = np.ones(len(rows), bool)
    if "action" in log.columns:
        steps = _steps(stays, pd.factorize(log["action"])[0][rows])
    owner = np.cumsum(opens) - 1
    credible = _credible(log, np.bincount(owner[steps], minlength=len(first)))
    if keeps(log, "repeats"):
        merge_repeats = False
    elif merge_repeats is None:
        merge_repeats = _mostly_repeats(log, time[rows], stays, steps & ~opens & credible[owner])
    if merge_repeats:
        if repeats := (steps & stays).sum():
            merged = counted(repeats, "repeat")
            notes.append(f"merged {merged} of the item before (--keep repeats keeps them)")
        steps = ~stays
    lengths = np.bincount(owner[steps], minlength=len(first))
    credible = _credible(log, lengths)
    if not credible.all():
        long = counted((~credible).sum(), "sequence")
        notes.append(f"left out {long} as long as a bot's (--keep bots keeps them)")

    keep = np.lexsort((first, time[first]))
    keep = keep[(credible & (lengths >= min_length))[keep]]
    users = log["user_id"].iloc[first[keep]].reset_index(drop=True)
    _check_lengths(lengths[keep], users)
    if (stray := stray_times(log)).any():
        time = time.clip(time[~stray].min(), time[~stray].max())
    sequences = Packed(item[steps], offsets_of(lengths)).take(keep).unpack(items)
    table = pd.DataFrame({"user_id": users, "start": time[first[keep]], "end": time[last[keep]]})
    table["sequence"] = pd.Series(sequences, dtype=object)
    table.attrs = {"merge_repeats": bool(merge_repeats)}
    if notes:
        logger.info("Cut the log into %s: %s.", counted(len(table), "sequence"), "; ".join(notes))
    return table


def _prepared(log: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The log, checked and repaired, with a note on each repair."""
    if "sequence" in log.columns and "item_id" not in log.columns:
        raise SeqrecError("this is a table of sequences already, not a log of events")
    options = ReadOptions(keep=log.attrs.get("keep"))
    events, guests = tidy(read_table(log, LOG, options), options)
    events.attrs = log.attrs | events.attrs
    events, merged = merge_copies(events)
    events, turned = oldest_first(events, least=3)  # a table may just be unsorted
    return events, guests + merged + turned


def _sessions(
    log: pd.DataFrame, time: np.ndarray, pause: np.timedelta64
) -> tuple[np.ndarray, np.ndarray]:
    """The log's rows, session by session and in order of time, and which of them open a session."""
    group = pd.factorize(log["user_id"])[0]
    without_id = np.ones(len(log), bool)
    if "session_id" in log.columns:
        session = pd.factorize(log["session_id"])[0] + 1
        without_id = session == 0
        group = group * (session.max(initial=0) + 1) + session
    rows = np.lexsort((time, group))
    opens = np.diff(group[rows], prepend=-1) != 0
    if "timestamp" in log.columns:
        opens[1:] |= without_id[rows[1:]] & (np.diff(time[rows]) > pause)
    return rows, opens


def _steps(stays: np.ndarray, action: np.ndarray) -> np.ndarray:
    """Which events count: a run on one item is as long as its most frequent action's count."""
    run = np.cumsum(~stays)
    shared = np.flatnonzero(np.bincount(run)[run] > 1)
    events = pd.DataFrame({"run": run[shared], "action": action[shared]})
    turns = events.assign(action=events.groupby(["run", "action"], sort=False).cumcount())
    steps = np.ones(len(run), bool)
    steps[shared] = ~turns.duplicated()
    return steps


def _credible(log: pd.DataFrame, lengths: np.ndarray) -> np.ndarray:
    """Which sequences are short enough to be a person's."""
    return (lengths <= longest_credible(lengths)) | keeps(log, "bots")


def _mostly_repeats(
    log: pd.DataFrame, time: np.ndarray, stays: np.ndarray, later: np.ndarray
) -> bool:
    """Whether most of the ``later`` steps of sequences stay on their item, and not in one run."""
    if log.attrs.get("music"):
        return False
    if log.attrs.get("photos"):
        return True
    repeats = stays & later
    if "timestamp" in log.columns and is_coarse(log):  # equal rows are then real
        repeats[1:] &= time[1:] != time[:-1]
    runs = len(np.unique(np.cumsum(~stays)[repeats]))
    return bool(runs > 2 and repeats.sum() >= _ENOUGH_REPEATS and 2 * repeats.sum() > later.sum())


def _check_lengths(lengths: np.ndarray, users: pd.Series) -> None:
    if lengths.max(initial=0) > MAX_LENGTH:
        raise SeqrecError(
            f"user {users.iloc[lengths.argmax()]} has a sequence of {lengths.max():,} items and "
            f"the limit is {MAX_LENGTH:,}: remove that user, or cut the log into shorter sessions"
        )


def _duration(gap: str | timedelta) -> np.timedelta64:
    """A bare number is refused: pandas would take it for nanoseconds."""
    has_unit = isinstance(gap, timedelta | np.timedelta64) or (
        isinstance(gap, str) and any(letter.isalpha() or letter == ":" for letter in gap)
    )
    pause = pd.to_timedelta(gap, errors="coerce") if has_unit else pd.NaT
    if pd.isna(pause) or pause < pd.Timedelta(0):
        raise SeqrecError(f"gap must be a duration with a unit, such as 30min or 8h, not {gap!r}")
    return pause.to_timedelta64()
