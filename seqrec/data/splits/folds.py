"""Validation folds: what a model hides from its own training data, as arrays of codes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.packed import offsets_of


class Fold(NamedTuple):
    """A mask of the events that stay visible, and the positions of the target events to find."""

    visible: np.ndarray
    hidden: np.ndarray


def item_folds(
    user: np.ndarray,
    item: np.ndarray,
    is_target: np.ndarray,
    time: np.ndarray | None,
    count: int,
    repeats: bool,
    rng: np.random.Generator,
    step: float = 0.04,
    horizon: float | None = None,
) -> list[Fold]:
    """Up to ``count`` folds of a log of events. Each hides a user-item pair at most once.

    With times, cut-offs go back from the end by ``step``, and each is followed by ``horizon`` (by
    default ``step``) of truth; both are shares of the targets. Without, each fold hides one target
    a user. Unless ``repeats`` count, only a pair's first target action is one to find.

    >>> user, item, bought = np.zeros(3, int), np.array([0, 1, 1]), np.array([True, False, True])
    >>> folds = item_folds(user, item, bought, None, 5, False, np.random.default_rng(0))
    >>> sorted(fold.hidden.tolist() for fold in folds)
    [[0], [2]]
    """
    pair = user.astype(np.int64) << 32 | item
    targets = np.flatnonzero(is_target)
    if time is not None:
        targets = targets[np.argsort(time[targets], kind="stable")]
    else:  # so that the order of the rows cannot reach the draw
        targets = targets[np.argsort(pair[targets], kind="stable")]
    if not repeats:
        targets = targets[np.unique(pair[targets], return_index=True)[1]]

    folds = []
    if time is None:
        for hidden in _one_a_user(targets, user, count, rng):
            # Where repeats do not count, a pair's other target actions would give it away.
            gone = hidden if repeats else is_target & np.isin(pair, pair[hidden])
            visible = np.ones(len(pair), bool)
            visible[gone] = False
            folds.append(Fold(visible, hidden))
    else:
        first_seen = np.full(item.max() + 1, np.inf)
        np.minimum.at(first_seen, item, time)
        when = time[targets]
        for start, stop in _windows(when, count, step, horizon or step):
            hidden = targets[(start <= when) & (when < stop) & (first_seen[item[targets]] < start)]
            folds.append(Fold(time < start, hidden[np.unique(pair[hidden], return_index=True)[1]]))
    return [fold for fold in folds if len(fold.hidden) and fold.visible.any()]


def _one_a_user(
    events: np.ndarray, user: np.ndarray, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Each user's events take turns, in random order; a user who runs out starts again."""
    events = rng.permutation(events)
    events = events[np.argsort(user[events], kind="stable")]
    sizes = np.unique(user[events], return_counts=True)[1]
    starts = offsets_of(sizes)[:-1]
    for turn in range(min(count, sizes.max(initial=0))):
        yield events[starts + turn % sizes]


def _windows(
    times: np.ndarray, count: int, step: float, horizon: float
) -> Iterator[tuple[float, float]]:
    """Spans of time, earliest first, whose ends are quantiles of ``times``."""
    shares = (1 - step * np.arange(count, 0, -1)).clip(0)
    # Midway between two targets: a cut-off right at one would always follow its view by moments.
    starts = np.quantile(times, shares, method="midpoint")
    ends = (shares + horizon).round(9)  # so that 0.96 + 0.04 is the end of the log
    stops = np.where(ends < 1, np.quantile(times, ends.clip(max=1), method="midpoint"), np.inf)
    # Coarse dates make several cut-offs fall together; the last of them reaches furthest.
    yield from dict(zip(starts, stops, strict=True)).items()


def user_folds(
    owner: np.ndarray,
    cuttable: np.ndarray,
    n_users: int,
    rng: np.random.Generator,
    *,
    folds: int,
    per_user: int,
    limit: int,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds of users whose histories are cut short, to be predicted from everyone else.

    ``owner`` is the user of each sequence, and ``cuttable`` marks the sequences that have a later
    one. A user gets up to ``per_user`` cuts, and all users together up to ``limit``.

    Returns
    -------
    list
        For each fold, a mask of the users to learn from, and the sequences after which to cut.
    """
    cuts = rng.permutation(np.flatnonzero(cuttable))
    turn = pd.Series(cuts).groupby(owner[cuts]).cumcount().to_numpy()
    # Every user gets a first cut before anyone gets a second.
    cuts = np.sort(cuts[np.argsort(turn, kind="stable")][: min(limit, np.sum(turn < per_user))])
    asked = rng.permutation(np.unique(owner[cuts]))
    fold_of = rng.integers(folds, size=n_users)
    fold_of[asked] = np.arange(len(asked)) % folds
    return [
        (fold_of != fold, cuts[fold_of[owner[cuts]] == fold])
        for fold in range(min(folds, len(asked)))
        if np.any(fold_of != fold)
    ]
