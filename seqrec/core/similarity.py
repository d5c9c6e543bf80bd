"""Item-to-item similarity, as in item-kNN (Deshpande and Karypis, 2004), for both families.

A similarity is a sparse item x item matrix that keeps each item's nearest neighbours.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy import sparse

from seqrec.core.interactions import Interactions
from seqrec.core.packed import offsets_of, places_in_runs
from seqrec.core.pairs import Pairs
from seqrec.core.sparse import matrix
from seqrec.core.threads import in_threads
from seqrec.core.topk import Picks, largest_products

NEIGHBOURS = 40  # kept for each item
LONGEST = 1_000  # a user with more items counts with a sample, so that a bot's cost is bounded
STEPS = 8  # how many of a user's next items count as following an action
SHRINKAGE = 5  # added to each item's count in a cosine, so that rare items do not look alike


def together(
    pairs: Pairs, source: np.ndarray, goal: np.ndarray, leave_one_out: bool = False
) -> sparse.csr_array:
    """The cosine of items that the same users have among the pairs ``source`` and ``goal``.

    With ``leave_one_out``, each count gives up one user, so that a user who has both items does
    not find their own history confirmed.
    """
    stride = -(-np.diff(pairs.bounds) // LONGEST)  # rounded up
    sampled = places_in_runs(pairs.user) % stride[pairs.user] == 0
    left, right = pairs.matrix(source & sampled), pairs.matrix(goal & sampled)
    return _cosines(
        left.T.tocsr(), right, pairs.by_item(source), pairs.by_item(goal), leave_one_out
    )


def in_order(
    group: np.ndarray,
    item: np.ndarray,
    n_items: int,
    by_distance: Sequence[float],
    weight: np.ndarray | None = None,
) -> sparse.csr_array:
    """Item x item: how often the second comes soon after the first, within a user or a sequence.

    Events are in order, with each ``group`` together. Two events d places apart count
    ``by_distance[d - 1]`` times the later one's ``weight``.
    """
    weight = np.ones(len(item)) if weight is None else weight
    counts = sparse.csr_array((n_items, n_items), dtype=np.float32)
    for d, decay in enumerate(by_distance, 1):
        at = np.flatnonzero((group[:-d] == group[d:]) & (item[:-d] != item[d:]))
        counts += matrix(decay * weight[at + d], item[at], item[at + d], counts.shape)
    return counts


def followed(log: Interactions, evidence: np.ndarray) -> sparse.csr_array:
    """The similarity of each item to those that users took up soon after it.

    A pair takes its place in its user's order twice: when first touched, where it counts as its
    ``evidence`` up to a half, and at the target action, where it counts 1.
    """
    pairs, done = log.pairs, np.flatnonzero(log.pairs.done)
    pair = np.append(np.arange(len(pairs)), done)
    time = np.append(pairs.least(log.times("linking items in order")), log.first(0)[done])
    weight = np.append(evidence.clip(0, 0.5), np.ones(len(done)))
    order = np.lexsort((time, pairs.user[pair]))
    user, item = pairs.user[pair[order]], pairs.item[pair[order]]
    by_distance = [1 / d for d in range(1, STEPS + 1)]
    counts = in_order(user, item, len(log.items), by_distance, weight[order])
    return _cosines(_identity(len(log.items)), counts, pairs.by_item(), pairs.by_item())


def top_untouched(pairs: Pairs, values: np.ndarray, similar: sparse.csr_array, n: int) -> Picks:
    """Each user's ``n`` untouched items with the highest item-kNN score, ``values @ similar``."""
    return largest_products(pairs.matrix(values), similar, n, pairs.matrix(np.ones(len(pairs))))


def scores_at(
    pairs: Pairs, values: np.ndarray, similar: sparse.csr_array, wanted: Picks
) -> np.ndarray:
    """The item-kNN scores of some candidates, sorted by user, for each column of ``values``."""
    out = np.zeros((len(wanted.user), values.shape[1]), np.float32)
    # One set of types, so that the kernel compiles once.
    own = pairs.bounds, pairs.item, np.ascontiguousarray(values, np.float32)
    graph = similar.indptr.astype(np.int64), similar.indices.astype(np.uint32)
    weights = similar.data.astype(np.float32, copy=False)
    bounds = offsets_of(np.bincount(wanted.user, minlength=pairs.shape[0]))
    asked = bounds, wanted.item.astype(np.int64)

    def work(users: slice) -> None:
        _scores_at(users.start, users.stop, *own, *graph, weights, *asked, out)

    in_threads(work, pairs.shape[0], grain=256)
    return out


def _cosines(
    left: sparse.csr_array,
    right: sparse.csr_array,
    sources: np.ndarray,
    goals: np.ndarray,
    discount: float = 0,
) -> sparse.csr_array:
    """(left @ right - discount) / sqrt(sources * goals), shrunk, for the nearest other items."""
    # Every CPU rounds a root alike, but not a power, and the last bit breaks ties.
    scale = (1 / np.sqrt(goals + SHRINKAGE)).astype(np.float32)
    itself = _identity(len(goals))
    item, other, value = largest_products(
        left, right, NEIGHBOURS, itself, lambda counts, goal: (counts - discount) * scale[goal]
    )
    return matrix(value / np.sqrt(sources[item] + SHRINKAGE), item, other, itself.shape)


def _identity(n: int) -> sparse.csr_array:
    return sparse.eye_array(n, format="csr", dtype=np.float32)


@njit(cache=True, nogil=True)
def _scores_at(
    first_user: int,
    stop_user: int,
    own_bounds: np.ndarray,
    own_item: np.ndarray,
    own_values: np.ndarray,
    indptr: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    wanted_bounds: np.ndarray,
    wanted_item: np.ndarray,
    out: np.ndarray,
) -> None:
    row_of = np.full(len(indptr), -1)  # an item's row in out; an earlier user's is ignored
    for user in range(first_user, stop_user):
        for row in range(wanted_bounds[user], wanted_bounds[user + 1]):
            row_of[wanted_item[row]] = row
        for pair in range(own_bounds[user], own_bounds[user + 1]):
            for at in range(indptr[own_item[pair]], indptr[own_item[pair] + 1]):
                row = row_of[neighbours[at]]
                if row >= wanted_bounds[user]:
                    for column in range(out.shape[1]):
                        out[row, column] += own_values[pair, column] * weights[at]
