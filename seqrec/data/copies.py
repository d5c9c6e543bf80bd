"""Find the rows that a log holds again because an export was pasted twice, or two overlap.

One row that equals another proves nothing: where times are coarse, people do click twice in a day.
What chance does not make is a whole stretch of the file, or of time, in which every row recurs.
"""

import numpy as np
import pandas as pd

_STRETCH = 20  #: so many rows in a row do not recur by chance
_MOST_EXPORTS = 3  #: without times, rows that recur more often are a habit, such as a weekly order
_MIXER = np.uint64(0x9E3779B97F4A7C15)  #: odd, with well-spread bits (2**64 / golden ratio)


def copies(log: pd.DataFrame, coarse: bool) -> np.ndarray:
    """Which rows are copies. ``coarse`` says that the log has dates alone, or no times."""
    timed = "timestamp" in log.columns
    time = log["timestamp"].to_numpy().view(np.int64) if timed else np.zeros(len(log), np.int64)
    # An occasion is one user at one time. Within it, anything may be done again. Exact times need
    # no session, whose number a second export may have changed.
    who = ["user_id", "session_id"] if coarse else ["user_id"]
    occasion = _hashed(log, who, time.view(np.uint64))
    event = _hashed(log, ["item_id", "action", "order"], occasion)
    ordered = np.sort(event)
    if not (ordered[1:] == ordered[:-1]).any():
        return np.zeros(len(log), bool)

    rows = np.arange(len(log))
    while True:  # three exports may overlap in two ways
        codes = pd.factorize(event[rows])[0]
        in_file = _pasted(codes, occasion[rows], least=3 if coarse else 2)
        in_time = _multiplied(codes, time[rows], coarse)
        found = max(in_file, in_time, key=np.count_nonzero)  # the one that explains more
        if not found.any():
            break
        rows = rows[~found]
    if not timed and len(log) > _MOST_EXPORTS * len(rows):
        return np.zeros(len(log), bool)
    return np.bincount(rows, minlength=len(log)) == 0


def _hashed(log: pd.DataFrame, columns: list[str], hashes: np.ndarray) -> np.ndarray:
    """``hashes`` with each of these columns that the log has mixed in."""
    for column in log.columns.intersection(columns):
        hashes = hashes * _MIXER
        hashes = (hashes ^ hashes >> np.uint64(32)) * _MIXER
        hashes += pd.factorize(log[column])[0].astype(np.uint64)
    return hashes


def _pasted(event: np.ndarray, occasion: np.ndarray, least: int) -> np.ndarray:
    """Blocks that repeat an earlier block row for row, over at least ``least`` occasions."""
    # Codes count up by first appearance, so a row is new where the largest code so far grows.
    new = np.diff(np.maximum.accumulate(event), prepend=-1) > 0
    first_row = np.flatnonzero(new)
    # A short block counts too, if the log repeats little else.
    needed = min(_STRETCH, (~new).sum() // 2 + 1)
    found = np.zeros(len(event), bool)
    for start, stop in _runs(~new, needed):
        rows = np.arange(start, stop)
        shifts, votes = np.unique(rows - first_row[event[rows]], return_counts=True)
        earlier = rows - shifts[votes.argmax()]
        for low, high in _runs((earlier >= 0) & (event[rows] == event[earlier]), needed):
            block = rows[low:high]
            found[block] = len(np.unique(occasion[block])) >= least
    return found


def _multiplied(event: np.ndarray, time: np.ndarray, coarse: bool) -> np.ndarray:
    """The surplus in periods where every row occurs n times over, as in exports merged by time."""
    counts = np.bincount(event)
    when = np.empty(len(counts), np.int64)
    when[event] = time
    by_time = np.argsort(when)
    edges = np.r_[0, np.flatnonzero(np.diff(when[by_time])) + 1, len(counts)]
    divisor = np.gcd.reduceat(counts[by_time], edges[:-1])  # of the counts at each time

    real = counts.copy()
    needed = _STRETCH if coarse else min(_STRETCH, max(3, (counts > 1).sum() // 2 + 1))
    periods = _runs(divisor > 1, 1 if coarse else 3)
    for start, stop in periods[np.diff(edges[periods]).ravel() >= needed]:
        events = by_time[edges[start] : edges[stop]]
        real[events] = np.ceil(counts[events] / divisor[start:stop].min())
    if (real == counts).all():
        return np.zeros(len(event), bool)
    return pd.Series(event).groupby(event).cumcount().to_numpy() >= real[event]


def _runs(mask: np.ndarray, shortest: int) -> np.ndarray:
    """The start and stop of each run of at least ``shortest`` true values."""
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= shortest]
