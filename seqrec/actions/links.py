"""Which items go with which: sparse products that are never held whole."""

import numpy as np
from numba import njit
from scipy import sparse

from seqrec.actions.activity import Activity
from seqrec.actions.base import Picks
from seqrec.core.packed import offsets_of
from seqrec.core.threads import in_threads

NEIGHBOURS = 40  # links kept an item
LONGEST = 1_000  # a user with more items counts with a sample, so that a bot's cost is bounded
STEPS = 8  # how many of a user's next items an action is linked to


def together(
    activity: Activity, source: np.ndarray, goal: np.ndarray, own: bool = False
) -> sparse.csr_array:
    """Link items that the same users have in the cells ``source`` and ``goal``, by cosine.

    With ``own``, each link gives up one user, so that a user who has both ends of it does not
    find their own history confirmed.
    """
    place = np.arange(len(source)) - activity.bounds[activity.cell_user]
    kept = place % -(-np.diff(activity.bounds) // LONGEST)[activity.cell_user] == 0
    left, right = activity.matrix(source & kept), activity.matrix(goal & kept)
    return _links(left.T.tocsr(), right, activity.by_item(source), activity.by_item(goal), own)


def followed(activity: Activity, evidence: np.ndarray) -> sparse.csr_array:
    """Link each item to those that users took up soon after it, by their ``evidence``.

    A cell takes its place in its user's order twice: when first touched, and at the target.
    """
    time = activity.times("linking items in order")
    start, done = np.full(len(evidence), np.inf), np.flatnonzero(activity.done)
    np.minimum.at(start, activity.cell, time)
    cell = np.append(np.arange(len(start)), done)
    order = np.lexsort((np.append(start, activity.first(0)[done]), activity.cell_user[cell]))
    worth = np.append(evidence.clip(0, 0.5), np.ones(len(done)))[order]
    user, item = activity.cell_user[cell[order]], activity.cell_item[cell[order]]
    size = len(activity.items)
    pairs = sparse.csr_array((size, size), dtype=np.float32)
    for step in range(1, STEPS + 1):
        at = np.flatnonzero(user[step:] == user[:-step])
        pairs += sparse.csr_array(
            (worth[at + step] / step, (item[at], item[at + step])), pairs.shape
        )
    touches = activity.by_item()
    return _links(sparse.eye_array(size, format="csr"), pairs, touches, touches, False)


def reach(histories: Activity, values: np.ndarray, links: sparse.csr_array, n: int) -> Picks:
    """The ``n`` untouched items a user with the highest positive ``values @ links``."""
    touched = histories.matrix(np.ones(len(values)))
    return _top(histories.matrix(values), links, touched, np.ones(links.shape[1]), 0, n)


def pull(
    histories: Activity, values: np.ndarray, links: sparse.csr_array, pairs: Picks
) -> np.ndarray:
    """``values @ links`` at some pairs, sorted by user. ``values`` is (cells, channels)."""
    out = np.zeros((len(pairs.user), values.shape[1]), np.float32)
    bounds = offsets_of(np.bincount(pairs.user, minlength=len(histories.users)))
    cells = histories.bounds, histories.cell_item, np.ascontiguousarray(values, np.float32)
    wanted, graph = (bounds, pairs.item.astype(np.int64)), _parts(links)
    in_threads(
        lambda users: _pull(users.start, users.stop, cells, graph, wanted, out),
        len(bounds) - 1,
        256,
    )
    return out


def _links(
    left: sparse.csr_array,
    right: sparse.csr_array,
    sources: np.ndarray,
    goals: np.ndarray,
    own: bool,
) -> sparse.csr_array:
    itself = sparse.eye_array(len(goals), format="csr")
    # Every CPU rounds a root alike, but not a power, and the last bit breaks ties.
    item, other, value = _top(left, right, itself, 1 / np.sqrt(goals + 5), own, NEIGHBOURS)
    value = (value / np.sqrt(sources[item] + 5)).astype(np.float32)
    return sparse.csr_array((value, (item, other)), shape=itself.shape)


def _top(
    left: sparse.csr_array,
    right: sparse.csr_array,
    barred: sparse.csr_array,
    scale: np.ndarray,
    less: float,
    n: int,
) -> Picks:
    """The ``n`` highest positive values in each row of ``(left @ right - less) * scale``."""
    matrices = _parts(left), _parts(right), _parts(barred)
    found = in_threads(
        lambda rows: Picks(*_top_rows(rows.start, rows.stop, *matrices, scale, float(less), n)),
        left.shape[0],
        256,
    )
    return Picks.join(found)


def _parts(matrix: sparse.csr_array) -> tuple[np.ndarray, ...]:
    """One set of types, so that each kernel compiles once."""
    kinds = zip((matrix.indptr, matrix.indices, matrix.data), "lIf", strict=True)
    return tuple(part.astype(kind) for part, kind in kinds)


@njit(cache=True, nogil=True)
def _top_rows(
    start: int,
    stop: int,
    left: tuple[np.ndarray, ...],
    right: tuple[np.ndarray, ...],
    barred: tuple[np.ndarray, ...],
    scale: np.ndarray,
    less: float,
    n: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    total, met = np.zeros(len(scale)), np.zeros(len(scale), np.bool_)
    columns, values = np.empty(len(scale) + 1, np.uint32), np.empty(len(scale))
    room = (stop - start) * min(n, len(scale))
    rows, picked, scores = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    used = 0
    for row in range(start, stop):
        count = 0
        for i in range(left[0][row], left[0][row + 1]):
            middle, weight = left[1][i], left[2][i]
            for j in range(right[0][middle], right[0][middle + 1]):
                column = right[1][j]
                columns[count] = column
                count += not met[column]
                met[column] = True
                total[column] += weight * right[2][j]
        for i in range(barred[0][row], barred[0][row + 1]):
            total[barred[1][i]] = 0
        kept = 0
        for i in range(count):
            column = columns[i]
            columns[kept], values[kept] = column, (total[column] - less) * scale[column]
            kept += values[kept] > 0
            total[column], met[column] = 0, False
        floor = np.partition(values[:kept], kept - n)[kept - n] if kept > n else 0.0
        ties = n
        for i in range(kept):
            ties -= values[i] > floor
        for i in range(kept):
            ties -= values[i] == floor
            if values[i] > floor or (values[i] == floor and ties >= 0):
                rows[used], picked[used], scores[used] = row, columns[i], values[i]
                used += 1
    return rows[:used], picked[:used], scores[:used]


@njit(cache=True, nogil=True)
def _pull(
    start: int,
    stop: int,
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    links: tuple[np.ndarray, ...],
    wanted: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    place = np.zeros(len(links[0]), np.int64)  # an item's row in out, plus 1
    for user in range(start, stop):
        for row in range(wanted[0][user], wanted[0][user + 1]):
            place[wanted[1][row]] = row + 1
        for cell in range(cells[0][user], cells[0][user + 1]):
            item = cells[1][cell]
            for link in range(links[0][item], links[0][item + 1]):
                row = place[links[1][link]] - 1
                if row >= wanted[0][user]:
                    for channel in range(out.shape[1]):
                        out[row, channel] += cells[2][cell, channel] * links[2][link]
