"""Session-based nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from seqrec.core.errors import check_count
from seqrec.core.interactions import Interactions
from seqrec.core.packed import ranges
from seqrec.core.sparse import holds, lookup, matrix, normalized
from seqrec.core.topk import largest, largest_products, postings
from seqrec.sequences.base import Lists, SequenceModel


@dataclass(eq=False)
class SessionKNN(SequenceModel):
    """Session kNN, for whole sequences.

    The sequences whose item sets are nearest to the user's recent ones (by cosine) vote for their
    items. The list is those neighbours whose items got the most votes on average, less the
    user's own sequences.

    Parameters
    ----------
    neighbours
        How many sequences vote.
    sample
        How many of an item's latest sequences are searched.
    """

    name: ClassVar[str] = "knn"
    neighbours: int = 100
    sample: int = 1_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("neighbours", self.neighbours, high=10_000)
        check_count("sample", self.sample)

    @property
    def _leaves_out_own(self) -> bool:
        return True

    def _fit(self) -> None:
        vars(self).pop("_index", None)

    @cached_property
    def _index(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        held = holds(self.corpus_.sequences, len(self.corpus_.items))
        return held, postings(normalized(held, 2), self.corpus_.recency, self.sample)

    def _rank(self, histories: Interactions, k: int) -> Lists:
        (held, index), owner = self._index, histories.owner
        rows = np.arange(len(owner))
        age = (histories.bounds[owner + 1] - 1 - rows).clip(0, 100)
        recent = matrix(0.8**age, owner, rows, (len(histories.users), len(rows)))
        queries = (recent @ holds(histories.sequences, len(histories.items)))[:, : held.shape[1]]
        user, row, cosine = largest_products(largest(queries, 100), index, max(self.neighbours, k))
        votes = normalized(matrix(cosine, user, row, (len(histories.users), held.shape[0]))) @ held
        sizes = np.diff(held.indptr)[row]
        items = held.indices[ranges(held.indptr[row], sizes)]
        ballots = lookup(votes, np.repeat(user, sizes), items)
        score = np.bincount(np.repeat(np.arange(len(row)), sizes), ballots, len(row)) / sizes
        order = np.lexsort((-score.round(6), user))
        return Lists(user[order], self.corpus_.sequences.take(row[order]), score[order])
