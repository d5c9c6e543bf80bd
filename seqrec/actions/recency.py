"""What "now" and "lately" mean in a log, such that no one user can decide either."""

import numpy as np

from seqrec.core.interactions import Interactions

WITNESSES = 3  # users who must have been active at about the time that counts as the log's end
CROWD = 30  # with fewer users than this, the latest one may well be alone
LULL = 2 * 86_400  # seconds that the end may lie past the last witness: a quiet weekend
MOST_EVENTS = 10  # that one user adds to an item's recent count; more are reloads or a bot


def end_of(log: Interactions) -> float:
    """The log's latest time, passing over a user or two whose clocks run days ahead."""
    if log.time is None:
        return 0.0
    latest = np.full(len(log.users), -np.inf)
    np.maximum.at(latest, log.user, log.time)
    latest = np.sort(latest[np.isfinite(latest)])
    if len(latest) >= CROWD:
        latest = latest[latest <= latest[-WITNESSES] + LULL]
    return float(latest[-1])


def recent_counts(log: Interactions, weight: np.ndarray) -> np.ndarray:
    """Each item's sum of its events' ``weight``, with each user's part of it bounded."""
    of_pairs = np.bincount(log.pairs.of_event, weight, len(log.pairs))
    return log.pairs.by_item(np.minimum(of_pairs, MOST_EVENTS))
