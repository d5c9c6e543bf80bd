"""Exact nearest vectors, without ever holding a queries x candidates matrix.

It is the search of the fast FastText: one matrix product serves hundreds of users, where gensim's
``most_similar`` makes one for each. Ties go to the earlier candidate, and a query's result does
not depend on the other queries.
"""

from functools import partial

import numpy as np
from numba import njit
from scipy import sparse

from seqrec.core.progress import progress
from seqrec.core.threads import in_threads, one_blas_thread

_STEP = 8192  # queries between two moves of the progress bar
_QUERIES, _CANDIDATES = 512, 1024  # a block of products, which fits the CPU's cache
_RUN = 64  # products that are tested at once for a newcomer to the list
_ROUNDING = 4e-6  # more than single precision loses in a product of unit vectors


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the rows to length 1, in place. A row of zeros stays."""
    norms = np.sqrt(np.square(vectors).sum(axis=1, keepdims=True))
    return np.divide(vectors, norms, out=vectors, where=norms > 0)


def nearest(
    queries: np.ndarray, candidates: np.ndarray, k: int, excluded: sparse.csr_array | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The highest cosines between rows of unit vectors. A query of zeros finds nothing.

    Returns two queries x k arrays, best first: candidates (-1 for none) and scores. The stored
    cells of ``excluded``, a queries x candidates matrix, are never returned.
    """
    best, scores = np.full((len(queries), k), -1), np.full((len(queries), k), -np.inf)
    cells = sparse.csr_array((len(queries), 1)) if excluded is None else excluded.sorted_indices()
    indptr, indices = cells.indptr.astype(np.int64), cells.indices.astype(np.int64)

    def search(asking: np.ndarray, share: slice) -> None:
        for start in range(share.start, share.stop, _QUERIES):
            rows = asking[start : min(start + _QUERIES, share.stop)]
            block = queries[rows]
            for first in range(0, len(candidates), _CANDIDATES):
                part = candidates[first : first + _CANDIDATES]
                _sift(block @ part.T, block, part, rows, first, best, scores, indptr, indices)

    asking = np.flatnonzero(queries.any(axis=1))
    with one_blas_thread():  # our threads share out the sifting too
        for step in progress(np.array_split(asking, len(asking) // _STEP + 1), "searching"):
            in_threads(partial(search, step), len(step), _QUERIES // 2)
    return best, scores


@njit(cache=True, nogil=True)
def _offer(
    candidate: int, score: float, best: np.ndarray, scores: np.ndarray, excluded: np.ndarray
) -> None:
    """Insert a candidate into one query's sorted list, if it belongs there."""
    at = np.searchsorted(excluded, candidate)
    if at < len(excluded) and excluded[at] == candidate:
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
                    excluded = indices[indptr[row] : indptr[row + 1]]
                    _offer(first + start + at, score, best[row], scores[row], excluded)
                    floor = np.float32(scores[row, -1] - _ROUNDING)
