"""Top-k: the best few of each user's scores, and the popular ones that fill a short list up."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from seqrec.core.packed import offsets_of, places_in_runs, ranges
from seqrec.core.sparse import lookup, rows_of, with_values
from seqrec.core.threads import in_threads

PRODUCTS = 4_000_000  # multiplications in one block of a sparse product, which bounds its memory


class Picks(NamedTuple):
    """Scored (user, item) pairs, as codes. An item may be any candidate, such as a sequence."""

    user: np.ndarray
    item: np.ndarray
    score: np.ndarray

    @staticmethod
    def of(scores: sparse.csr_array) -> "Picks":
        """The stored cells of a users x items matrix."""
        return Picks(rows_of(scores).astype(np.int64), scores.indices.astype(np.int64), scores.data)

    @staticmethod
    def join(parts: Iterable["Picks"]) -> "Picks":
        none = Picks(np.empty(0, int), np.empty(0, int), np.empty(0))
        return Picks(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Picks":
        return Picks(self.user[rows], self.item[rows], self.score[rows])

    def ranks(self) -> np.ndarray:
        """The place of each row among its user's rows, from 0. Rows must be sorted by user."""
        return places_in_runs(self.user)

    def best(self, k: int) -> "Picks":
        """Each user's ``k`` highest scores, by user and then best first; ties keep their order."""
        ordered = self.take(np.lexsort((-self.score, self.user)))
        return ordered.take(ordered.ranks() < k)

    def outside(self, cells: sparse.csr_array) -> "Picks":
        """The pairs that are not stored in a users x items matrix."""
        return self.take(lookup(cells, self.user, self.item) == 0)


def first_free(
    order: np.ndarray,
    score: np.ndarray,
    excluded: sparse.csr_array,
    k: int,
    have: Picks | None = None,
) -> Picks:
    """The first items of ``order`` that bring what each user has up to ``k``: the popular fill."""
    have = Picks.join([]) if have is None else have
    missing = k - np.bincount(have.user, minlength=excluded.shape[0])
    # Among the first k + excluded items, k are free; those that the user has are among these k.
    tried = np.minimum(k + np.diff(excluded.indptr), len(order)) * (missing > 0)
    item = order[ranges(np.zeros_like(tried), tried)]
    picks = Picks(np.repeat(np.arange(len(tried)), tried), item, score[item])
    listed = sparse.csr_array((np.ones(len(have.user)), have[:2]), shape=excluded.shape)
    picks = picks.outside(excluded).outside(listed)
    return picks.take(picks.ranks() < missing[picks.user])


def largest(cells: sparse.csr_array, n: int, ties: bool = False) -> sparse.csr_array:
    """Keep the ``n`` largest positive values of each row.

    Of values equal to the n-th, the first stored are kept; with ``ties``, all of them.
    """
    values = cells.data.astype(np.float32, copy=False)
    kept, counts = _largest(values, cells.indptr.astype(np.int64), n, ties)
    indptr = offsets_of(counts).astype(cells.indptr.dtype)
    return sparse.csr_array((cells.data[kept], cells.indices[kept], indptr), cells.shape)


def largest_products(
    left: sparse.csr_array,
    right: sparse.csr_array,
    k: int,
    excluded: sparse.csr_array | None = None,
    rescale: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Picks:
    """The ``k`` largest positive cells in each row of ``left @ right``, which is never held whole.

    They come best first, and ties go to the earlier column. The stored cells of ``excluded`` are
    left out, and ``rescale(values, columns)`` is applied before the choice. sparse_dot_topn is
    about a third quicker, but can do neither.
    """
    work = offsets_of(right.indptr[left.indices + 1] - right.indptr[left.indices])[left.indptr[:-1]]
    blocks = list(pairwise([*np.unique(work // PRODUCTS, return_index=True)[1], len(work)]))

    def best_of_block(first: int, stop: int) -> Picks:
        products = left[first:stop] @ right
        if rescale is not None:
            products = with_values(products, rescale(products.data, products.indices))
        if excluded is not None:
            products.data *= lookup(excluded[first:stop], rows_of(products), products.indices) == 0
        picks = Picks.of(largest(products, k, ties=True).sorted_indices()).best(k)
        return picks._replace(user=picks.user + first)

    def best_of(part: slice) -> Picks:
        return Picks.join(best_of_block(*block) for block in blocks[part])

    return Picks.join(in_threads(best_of, len(blocks), grain=1))


def postings(weights: sparse.csr_array, recency: np.ndarray, n: int) -> sparse.csr_array:
    """Item x row: ``weights`` transposed, for each item's ``n`` rows of highest ``recency``."""
    by_item = weights.T.tocsr()
    latest = largest(with_values(by_item, recency[by_item.indices]), n)
    return by_item.multiply(latest > 0).tocsr()


@njit(cache=True, nogil=True)
def _largest(
    values: np.ndarray, indptr: np.ndarray, n: int, all_ties: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the values to keep, and how many there are in each row."""
    bits = values.view(np.int32)  # positive floats order as their bits do
    kept, counts, size = np.empty(len(values), np.int64), np.zeros(len(indptr) - 1, np.int64), 0
    for row in range(len(counts)):
        own = bits[indptr[row] : indptr[row + 1]]
        # Find the n-th largest value one bit at a time, by counting passes that have no branch.
        nth, above = 0, 0
        for bit in range(30 if len(own) > n else -1, -1, -1):
            trial, reach = np.int32(nth | 1 << bit), np.int32(0)
            for i in range(len(own)):
                reach = np.int32(reach + (own[i] >= trial))
            if reach >= n:
                nth = int(trial)
            else:
                above = int(reach)
        room_for_ties = 0 if nth == 0 else len(own) if all_ties else n - above
        for i in range(len(own)):
            if own[i] > nth or (own[i] == nth and room_for_ties > 0):
                room_for_ties -= own[i] == nth
                kept[size] = indptr[row] + i
                size += 1
                counts[row] += 1
    return kept[:size], counts
