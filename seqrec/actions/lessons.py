"""The learned model's own validation splits: target actions hidden from the log it was given."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqrec.core.interactions import Interactions
from seqrec.core.packed import offsets_of

WORK = 5_000_000  # cells read over all splits, which sets their number
FEWEST, MOST_CUTS, MOST_FOLDS = 2, 20, 6
EXAMPLES = 80_000  # hidden targets over all splits; past it, users are sampled
STEP = 0.04  # the share of all target actions between two cut-offs


class Lesson(NamedTuple):
    """The events that stay visible, and the cells of the whole log whose target is to be found."""

    visible: np.ndarray
    hidden: np.ndarray


def lessons(log: Interactions, rng: np.random.Generator) -> list[Lesson]:
    """Cut-offs in time where the log has times; else folds that each hide one target a user."""
    count = max(FEWEST, WORK // len(log.pairs))
    if log.time is None:
        found = list(_folds(log, min(count, MOST_FOLDS), rng))
    else:
        found = list(_cuts(log, log.time, min(count, MOST_CUTS)))
    share = EXAMPLES / max(sum(len(lesson.hidden) for lesson in found), 1)
    asked = (rng.random(len(log.users)) < share)[log.pairs.user]
    found = [Lesson(visible, hidden[asked[hidden]]) for visible, hidden in found]
    return [lesson for lesson in found if len(lesson.hidden) and lesson.visible.any()]


def _folds(log: Interactions, count: int, rng: np.random.Generator) -> Iterator[Lesson]:
    done = rng.permutation(np.flatnonzero(log.pairs.done))
    done = done[np.argsort(log.pairs.user[done], kind="stable")]
    sizes = np.bincount(log.pairs.user[done])
    starts, sizes = offsets_of(sizes)[:-1][sizes > 0], sizes[sizes > 0]
    for fold in range(min(count, sizes.max())):
        hidden = done[starts + fold % sizes]
        yield Lesson((log.action != 0) | ~np.isin(log.pairs.of_event, hidden), hidden)


def _cuts(log: Interactions, time: np.ndarray, count: int) -> Iterator[Lesson]:
    first, born = log.first(0), np.full(len(log.items), np.inf)
    np.minimum.at(born, log.item, time)
    shares = 1 - STEP * np.arange(1, count + 1)
    # Between two targets: a cut-off right at one would always follow its view by moments.
    cutoffs = np.unique(np.quantile(first[log.pairs.done], shares, method="midpoint"))
    for start, stop in zip(cutoffs, [*cutoffs[1:], np.inf], strict=True):
        hidden = (start <= first) & (first < stop) & (born[log.pairs.item] < start)
        yield Lesson(time < start, np.flatnonzero(hidden))
