"""Exact top-k search that never holds a queries x candidates matrix.

Both searches return two (queries, k) arrays, best first: candidates (-1 for none) and scores.
Ties go to the earlier candidate, and a query's result does not depend on the other queries.
``barred`` is a queries x candidates matrix whose stored cells are never returned.
"""

from functools import cache, partial

import numpy as np
from numba import njit
from scipy import sparse
from threadpoolctl import ThreadpoolController

from seqrec.core.progress import progress
from seqrec.core.threads import in_threads

_STEP, _QUERIES, _CANDIDATES, _RUN = 8192, 512, 1024, 64
_ROUNDING = 4e-6  # more than single precision loses in a product of unit vectors
_blas = cache(ThreadpoolController)  # finding the libraries takes longer than a small search


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the rows to length 1, in place. A row of zeros stays."""
    norms = np.sqrt(np.square(vectors).sum(axis=1, keepdims=True))
    return np.divide(vectors, norms, out=vectors, where=norms > 0)


def nearest(
    queries: np.ndarray, candidates: np.ndarray, k: int, barred: sparse.csr_array | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The highest cosines between rows of unit vectors. A query of zeros finds nothing."""
    best, scores, indptr, indices = _start(len(queries), k, barred)

    def search(asking: np.ndarray, share: slice) -> None:
        for start in range(share.start, share.stop, _QUERIES):
            rows = asking[start : min(start + _QUERIES, share.stop)]
            block = queries[rows]
            for first in range(0, len(candidates), _CANDIDATES):
                part = candidates[first : first + _CANDIDATES]
                _sift(block @ part.T, block, part, rows, first, best, scores, indptr, indices)

    asking = np.flatnonzero(queries.any(axis=1))
    with _blas().limit(limits=1):  # our threads share out the sifting too
        for step in progress(np.array_split(asking, len(asking) // _STEP + 1), "searching"):
            in_threads(partial(search, step), len(step), _QUERIES // 2)
    return best, scores


def largest_products(
    left: sparse.csr_array, right: sparse.csr_array, k: int, barred: sparse.csr_array | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The largest positive cells in each row of ``left @ right``."""
    best, scores, indptr, indices = _start(left.shape[0], k, barred)
    factors = [(m.indptr, m.indices, m.data) for m in (left.sorted_indices(), right)]
    _multiply(factors[0], factors[1], right.shape[1], best, scores, indptr, indices)
    return best, scores


def _start(count: int, k: int, barred: sparse.csr_array | None) -> tuple[np.ndarray, ...]:
    cells = sparse.csr_array((count, 1)) if barred is None else barred.sorted_indices()
    empty = np.full((count, k), -1), np.full((count, k), -np.inf)
    return *empty, cells.indptr.astype(np.int64), cells.indices.astype(np.int64)


@njit(cache=True, nogil=True)
def _offer(
    candidate: int, score: float, best: np.ndarray, scores: np.ndarray, barred: np.ndarray
) -> None:
    """Insert a candidate into one query's sorted list, if it belongs there."""
    at = np.searchsorted(barred, candidate)
    if at < len(barred) and barred[at] == candidate:
        return
    slot = len(best)
    while slot and (score, -candidate) > (scores[slot - 1], -best[slot - 1]):
        slot -= 1
        if slot + 1 < len(best):
            best[slot + 1], scores[slot + 1] = best[slot], scores[slot]
    if slot < len(best):
        best[slot], scores[slot] = candidate, score


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _sift(
    rough: np.ndarray,
    queries: np.ndarray,
    candidates: np.ndarray,
    rows: np.ndarray,
    first: int,
    best: np.ndarray,
    scores: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Offer the cells of ``rough`` that may enter a list.

    BLAS rounds differently for each shape and thread count, so their scores are computed anew.
    """
    for query, row in enumerate(rows):
        floor = np.float32(scores[row, -1] - _ROUNDING)
        for start in range(0, len(candidates), _RUN):
            run = rough[query, start : start + _RUN]
            promising = False
            for at in range(len(run)):  # no branch, so that it runs on vector instructions
                promising |= run[at] > floor
            for at in range(len(run) if promising else 0):
                if run[at] > floor:
                    score = 0.0
                    for d in range(queries.shape[1]):
                        score += np.float64(queries[query, d]) * candidates[start + at, d]
                    barred = indices[indptr[row] : indptr[row + 1]]
                    _offer(first + start + at, score, best[row], scores[row], barred)
                    floor = np.float32(scores[row, -1] - _ROUNDING)


@njit(cache=True, nogil=True)
def _multiply(
    left: tuple[np.ndarray, ...],
    right: tuple[np.ndarray, ...],
    width: int,
    best: np.ndarray,
    scores: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Multiply two CSR matrices of positive cells a row at a time, and offer the products."""
    total, touched = np.zeros(width), np.empty(width + 1, np.int64)
    for row in range(len(best)):
        size = 0
        for cell in range(left[0][row], left[0][row + 1]):
            inner, weight = left[1][cell], np.float64(left[2][cell])
            for other in range(right[0][inner], right[0][inner + 1]):
                column, product = right[1][other], weight * right[2][other]
                touched[size] = column
                size += total[column] == 0 and product > 0
                total[column] += product
        barred = indices[indptr[row] : indptr[row + 1]]
        for column in touched[:size]:
            if total[column] >= scores[row, -1]:
                _offer(column, total[column], best[row], scores[row], barred)
            total[column] = 0
