"""Labelled examples for the rankers, from validation folds of the training log."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqrec.actions.learned.candidates import BATCH, CHARTED, SIMILAR, Batch, Kind, as_rows
from seqrec.actions.learned.signals import Scales, Signals, similarity_by_touch
from seqrec.core.interactions import Interactions
from seqrec.core.progress import progress
from seqrec.data.splits import Fold, item_folds

# Each fold works out the signals afresh, so a large log gets few: about WORK pairs are read in all.
WORK, FEWEST_FOLDS = 5_000_000, 2
MOST_FOLDS_WITHOUT_TIMES = 6  # users have few targets, so further folds hide the same ones again
# With times: the most cut-offs, and the share of all targets that each hides. A span in which
# people buy again must be longer, or it would only catch those who order every week.
CUTS, CUTS_WITH_REPEATS = (20, 0.04), (8, 0.08)
MOST_HIDDEN = 150_000  # targets over all folds; past it, users are sampled
NEARLY_ALL = 0.95  # of the pairs: if every fold shows so many, the folds share one similarity

# By kind of candidate: the negative examples kept in all, and at most for each hidden target.
NEGATIVES = np.array([80_000, 450_000, 200_000])
NEGATIVES_A_TARGET = np.array([30, 15, 15])
SPARE_TARGETS = 100  # added to the hidden ones, so that a tiny log keeps its negatives
# Retrieval is the costly step, so untouched negatives come from a sample of users who each give
# this share of their candidates, and not from a sliver of everyone's.
UNTOUCHED_KEPT = 0.25


class Examples(NamedTuple):
    """Candidates' features, their kind, and whether each is a hidden target."""

    rows: np.ndarray
    kind: np.ndarray
    hit: np.ndarray


def examples(
    log: Interactions, scales: Scales, names: list[str], seed: int
) -> tuple[Examples, np.ndarray]:
    """Every candidate that is a hidden target and a sample of the others, with the features that
    ``names`` lists; and for each kind, the share of the others that is in the sample."""
    rng = np.random.default_rng(seed)
    folds = _folds(log, scales.repeats, rng)
    kept, by_touch = _shares_kept(log, folds), _shared_similarity(log, folds)
    parts = [Examples(np.empty((0, len(names)), np.float32), np.empty(0, int), np.empty(0, bool))]
    for fold in progress(folds, "learning"):
        visible = log.where(fold.visible)
        signals = Signals.of(visible, scales, seed, by_touch)
        hidden = log.user[fold.hidden], log.item[fold.hidden]
        parts += _of_fold(visible, signals, *hidden, names, kept, rng)
    return Examples(*map(np.concatenate, zip(*parts, strict=True))), kept


def _folds(log: Interactions, repeats: bool, rng: np.random.Generator) -> list[Fold]:
    most, step = CUTS_WITH_REPEATS if repeats else CUTS
    most = MOST_FOLDS_WITHOUT_TIMES if log.time is None else most
    count = min(most, max(FEWEST_FOLDS, WORK // len(log.pairs)))
    folds = item_folds(log.user, log.item, log.action == 0, log.time, count, repeats, rng, step)

    share, sampled = MOST_HIDDEN / max(sum(len(fold.hidden) for fold in folds), 1), []
    for visible, hidden in folds:
        asked = (rng.random(len(log.users)) < share)[log.user[hidden]]
        if asked.any():
            sampled.append(Fold(visible, hidden[asked]))
    return sampled


def _shared_similarity(log: Interactions, folds: list[Fold]) -> sparse.csr_array | None:
    """Hiding a purchase mostly leaves its views, so folds without times hardly differ in what is
    touched. What all of them show can then serve each, and gives nothing away."""
    if log.time is not None or not folds:
        return None
    common = log.where(np.logical_and.reduce([fold.visible for fold in folds])).pairs
    return similarity_by_touch(common) if len(common) >= NEARLY_ALL * len(log.pairs) else None


def _shares_kept(log: Interactions, folds: list[Fold]) -> np.ndarray:
    """For each kind, the share of its negatives that gives about the wanted number."""
    untouched = np.full(len(log.users), min(SIMILAR, len(log.items)))
    touched, bought = log.pairs.by_user(~log.pairs.done), log.pairs.by_user(log.pairs.done)
    of_user, offered = np.stack([untouched, touched, bought], axis=1), np.ones(len(Kind))
    for fold in folds:
        offered += of_user[np.unique(log.user[fold.hidden])].sum(axis=0)
    targets = sum(len(fold.hidden) for fold in folds) + SPARE_TARGETS
    return (np.minimum(NEGATIVES, NEGATIVES_A_TARGET * targets) / offered).clip(max=1)


def _of_fold(
    visible: Interactions,
    signals: Signals,
    user: np.ndarray,
    item: np.ndarray,
    names: list[str],
    kept: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[Examples]:
    """The examples of one fold, whose hidden targets are ``user`` and ``item``."""
    n_users, n_items = visible.pairs.shape
    hidden, asked = user * n_items + item, np.unique(user)

    # Untouched items are retrieved for whoever may give a positive, and for the sample.
    share_of_users = min(1, kept[Kind.UNTOUCHED] / UNTOUCHED_KEPT)
    sampled = rng.random(n_users) < share_of_users
    explored = sampled.copy()
    explored[user[visible.pairs.find(user, item) < 0]] = True
    chance_kept = np.tile(kept, (n_users, 1))  # user x kind
    chance_kept[:, Kind.UNTOUCHED] *= sampled / share_of_users

    for first, histories in visible.take(asked).blocks(CHARTED + SIMILAR, BATCH):
        users, batch = asked[first : first + len(histories.users)], Batch(signals, histories)
        found = batch.candidates(explored[users])
        hit = np.isin(users[found.user] * n_items + found.item, hidden)
        drawn = rng.random(len(hit)) < chance_kept[users[found.user], found.kind]
        rows = np.flatnonzero(hit | drawn)
        yield Examples(as_rows(batch.describe(found, rows), names), found.kind[rows], hit[rows])
