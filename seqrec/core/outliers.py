"""What is credible in a log: its span of time, its longest sequence and its busiest user.

Each limit comes from the bulk of the log, so a few bad rows cannot move it. Each also has a floor,
so that nothing in a small or even log lies beyond it.
"""

import numpy as np

_DAY = 86_400.0
_YEAR = 365 * _DAY
_LONG_WEEKEND = 4 * _DAY  #: an office's log can be silent for so long, and then resume
_SEASON = 120 * _DAY  #: the longest closure that a crowd comes back from: a summer, say
_PAUSE_FACTOR = 3  #: how many times longer than any pause in the bulk a stray's distance is
_SIZE_FACTOR = 10  #: how many times larger than its busiest neighbours an outlier is


def credible_span(seconds: np.ndarray, crowded: bool = True) -> tuple[float, float]:
    """The first and last times that no wrong clock explains.

    Times are stray if they are few, and a pause far longer than any other parts them from the rest.
    One person may well return after months, so unless the log is ``crowded`` with the events of
    many, only a pause of years counts.

    >>> days = np.r_[0:365, 545] * 86_400.0
    >>> [time / 86_400 for time in credible_span(days)]
    [0.0, 364.0]
    """
    times = np.sort(seconds)
    # The largest share of stray times, and the least pause before them and after them. Logs often
    # begin with a trickle, and old events mislead no model, so the start is judged leniently.
    rules = [(0.1, 5 * _YEAR, 5 * _YEAR)]
    if crowded:
        rules.append((0.02, _YEAR, _LONG_WEEKEND))
    while True:  # strays can hide other strays
        count = len(times)
        for share, before, after in rules:
            times = _trim(times, share, before, after)
        if len(times) == count:
            return float(times[0]), float(times[-1])


def reopened_until(seconds: np.ndarray, users: np.ndarray, last: float) -> float:
    """``last``, or a later end if the crowd comes back after it, as to a shop that was closed.

    A wrong clock is one user's, or a few. A crowd is a quarter of a usual day's users, so that one
    morning shows it, and at least three. ``users`` are the events' user codes.
    """
    before = seconds <= last
    day = (seconds[before] // _DAY).astype(np.int64)
    days_of_users = np.unique(day * (users.max() + 1) + users[before]) // (users.max() + 1)
    crowd = max(3, np.median(np.unique(days_of_users, return_counts=True)[1]) / 4)

    order = np.argsort(seconds[~before])
    times, later_users = seconds[~before][order], users[~before][order]
    pauses = np.flatnonzero(np.diff(times) > _LONG_WEEKEND) + 1
    for spell, visitors in zip(np.split(times, pauses), np.split(later_users, pauses), strict=True):
        if len(np.unique(visitors)) >= crowd and spell[0] - last <= _SEASON:
            last = float(spell[-1])
    return last


def longest_credible(lengths: np.ndarray) -> int:
    """The most items in a sequence that a person made. A longer one is a bot's.

    >>> longest_credible(np.array([3, 5, 8] * 100 + [20_000]))
    200
    """
    return _size_limit(lengths, floor=200)  # a day of music, or a tireless tourist's photos


def busiest_credible(events: np.ndarray) -> int:
    """The most events of one user who is no bot, given each user's number of events."""
    # With under 1% of the events, even a bot sways little.
    return _size_limit(events, floor=max(1_000, int(events.sum()) // 100))


def _trim(times: np.ndarray, share: float, before: float, after: float) -> np.ndarray:
    """Sorted times without those, at either end, that lie beyond an incredible pause."""
    if len(times) < 5:  # there is no bulk to compare with
        return times
    few = max(1, int(share * len(times)))
    pauses = np.diff(times)
    usual = _PAUSE_FACTOR * pauses[few:-few].max()
    early = np.flatnonzero(pauses[:few] > max(usual, before))
    late = np.flatnonzero(pauses[-few:] > max(usual, after))
    start = early[-1] + 1 if len(early) else 0
    stop = len(times) - few + late[0] if len(late) else len(times)
    return times[start:stop]


def _size_limit(sizes: np.ndarray, floor: int) -> int:
    """A multiple of the largest size that is left once the top 1%, or top three, are set aside."""
    if len(sizes) < 5:
        return max(floor, int(sizes.max(initial=0)))
    aside = min(max(3, len(sizes) // 100), len(sizes) // 2)
    return max(floor, _SIZE_FACTOR * int(np.partition(sizes, -aside - 1)[-aside - 1]))
