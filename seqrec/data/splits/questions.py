"""Held-out sequences as queries: finish this one, or get from here to there."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_count
from seqrec.data.splits.parts import Task, check_sequences

LONGEST_START = 5  # a session is continued early, however long it turns out
SHORTEST_TRIP = 3  # a start, an end, and something to find between them

logger = logging.getLogger("seqrec")


@dataclass(frozen=True, eq=False)
class Questions:
    """Queries with their right answers.

    Attributes
    ----------
    known, history
        The sequences that a model may learn from, and those of the users who ask.
    queries
        As ``recommend`` takes them; ``start`` is a tuple.
    truth
        ``query_id, user_id`` and the whole ``sequence``, its start included.
    """

    known: pd.DataFrame
    history: pd.DataFrame
    queries: pd.DataFrame
    truth: pd.DataFrame


def continuations(task: Task) -> Questions:
    """A query for each true sequence of two items or more: its first half, of at most 5 items.

    A sequence whose first half holds an item that is in no known sequence cannot be asked for,
    and is left out.

    >>> from seqrec import split
    >>> days = pd.DataFrame({"user_id": "ann", "start": range(4), "sequence": [tuple("abcde")] * 4})
    >>> continuations(split(days).task("II")).queries.values.tolist()
    [[0, 'ann', ('a', 'b')]]
    """
    later = task.truth[task.truth["sequence"].map(len) >= 2]
    starts = [tuple(each[: min(len(each) // 2, LONGEST_START)]) for each in later["sequence"]]
    items = set(chain.from_iterable(task.known["sequence"]))
    askable = np.array([items.issuperset(start) for start in starts], bool)
    if not askable.any():
        raise SeqrecError(
            "no later sequence has two items or more and begins with known ones, so there is "
            "nothing to continue: use a longer log or a longer --gap"
        )
    if not askable.all():
        message = "Left out %d of %d later sequences, which begin with an item not seen before"
        logger.info(message, np.sum(~askable), len(askable))
    truth = _numbered(later[askable], range(askable.sum()))
    start = pd.Series(starts, dtype=object)[askable].to_numpy()
    return Questions(
        task.known, task.history, truth.drop(columns="sequence").assign(start=start), truth
    )


def trip_folds(sequences: pd.DataFrame, folds: int = 10, seed: int = 0) -> list[Questions]:
    """Hold out each sequence of 3 items or more once, and give its start, end and length.

    This is the protocol of Chen, Ong and Xie, "Learning Points and Routes to Recommend
    Trajectories" (CIKM 2016), with folds where they leave out one trip at a time. A model learns
    from all the other sequences, short ones included, and is not told who asks.

    >>> trips = pd.DataFrame({"user_id": "ann", "sequence": [tuple("abc"), tuple("ac")]})
    >>> [fold.queries.values.tolist() for fold in trip_folds(trips)]
    [[[0, ('a',), 'c', 3]]]
    """
    check_count("folds", folds, low=2)
    check_sequences(sequences, ["user_id", "sequence"])
    rows = np.flatnonzero(sequences["sequence"].map(len) >= SHORTEST_TRIP)
    if not len(rows):
        raise SeqrecError(
            f"no sequence has {SHORTEST_TRIP} items or more, so there is no trip to plan: "
            "use a longer log or a longer --gap"
        )
    fold_of = np.random.default_rng(seed).permutation(len(rows)) % folds
    found = []
    for fold in range(min(folds, len(rows))):
        numbers = np.flatnonzero(fold_of == fold)
        truth = _numbered(sequences.iloc[rows[numbers]], numbers)
        queries = truth[["query_id"]].assign(
            start=[(trip[0],) for trip in truth["sequence"]],
            end=[trip[-1] for trip in truth["sequence"]],
            length=truth["sequence"].map(len),
        )
        known = sequences.iloc[np.delete(np.arange(len(sequences)), rows[numbers])]
        found.append(Questions(known, known.iloc[:0], queries, truth))
    return found


def _numbered(sequences: pd.DataFrame, numbers: Iterable[Any]) -> pd.DataFrame:
    truth = sequences[["user_id", "sequence"]].reset_index(drop=True)
    truth.insert(0, "query_id", numbers)
    return truth
