"""From several signals, each a query x item matrix, to one table of candidate items."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqrec.core.packed import offsets_of
from seqrec.core.sparse import lookup, rows_of
from seqrec.core.topk import largest
from seqrec.sequences.query import Query


class Candidates(NamedTuple):
    """A row for each candidate; query q has the rows ``bounds[q]:bounds[q + 1]``."""

    query: np.ndarray
    item: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, votes: sparse.csr_array, n: int, asked: Sequence[Query] = ()) -> "Candidates":
        """Each query's n items with the most votes, among those that it may use."""
        for q, query in enumerate(asked):
            span = slice(votes.indptr[q], votes.indptr[q + 1])
            votes.data[span] *= query.usable[votes.indices[span]]
        best = largest(votes, n).sorted_indices()
        return cls(rows_of(best), best.indices, best.indptr)

    def span(self, q: int) -> slice:
        return slice(self.bounds[q], self.bounds[q + 1])

    def at(self, signal: sparse.csr_array) -> np.ndarray:
        """Each candidate's value. The corpus's signals end in one empty column for new items."""
        return lookup(signal, self.query, np.minimum(self.item, signal.shape[1] - 1))


def summed(
    signals: Sequence[sparse.csr_array], weights: np.ndarray | None = None
) -> sparse.csr_array:
    """The sum of query x item matrices, each row times its entry of ``weights[signal, query]``.

    It is one product with the stacked signals, which is several times as quick as adding them.
    """
    n_signals, n = len(signals), signals[0].shape[0]
    weights = np.ones((n_signals, n)) if weights is None else weights
    cells = (
        np.concatenate([each.data for each in signals]),
        np.concatenate([each.indices for each in signals]),
        offsets_of(np.concatenate([np.diff(each.indptr) for each in signals])).astype(np.int32),
    )
    stack = sparse.csr_array(cells, shape=(n_signals * n, max(each.shape[1] for each in signals)))
    rows = np.arange(n_signals * n, dtype=np.int32).reshape(n_signals, n).T.ravel()
    bounds = np.arange(n + 1, dtype=np.int32) * n_signals
    picker = weights.T.ravel().astype(np.float32), rows, bounds
    return sparse.csr_array(picker, shape=(n, n_signals * n)) @ stack


def row_sums(signal: sparse.csr_array) -> np.ndarray:
    return np.bincount(rows_of(signal), signal.data, signal.shape[0])


def most_popular(
    popularity: np.ndarray, ranking: np.ndarray, asked: Sequence[Query], n: int
) -> sparse.csr_array:
    """Query x item: the popularity of the first n items of a ranking that the query may use."""
    found = []
    for query in asked:
        usable = ranking[: 4 * n][query.usable[ranking[: 4 * n]]]  # nearly always enough
        found.append((usable if len(usable) >= n else ranking[query.usable[ranking]])[:n])
    items = np.concatenate(found).astype(np.int32)
    bounds = offsets_of(np.array([len(each) for each in found])).astype(np.int32)
    cells = popularity[items].astype(np.float32), items, bounds
    return sparse.csr_array(cells, shape=(len(asked), len(popularity)))
