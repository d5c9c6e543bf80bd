"""Search for the list with the highest expected ROUGE-L F against a pool.

A sequence here is an array of candidate items, no longer than a machine word, so each reference
needs one word of the bit-parallel LCS of :mod:`seqrec.metrics.kernels`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from seqrec.core.packed import Packed
from seqrec.metrics.kernels import ONE, ZERO, count_zeros
from seqrec.sequences.consensus.memory import WIDTH
from seqrec.sequences.consensus.pool import Pool

SIMILARITY = 0.28  # the most that a varied list may have, as mean ROUGE-L F within it
SWEEPS = 1
MISSES = 3  # items that fail to improve a sequence before the search gives up adding
NEVER = -1e9
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz", "nnan"})


class Board(NamedTuple):
    """The list so far, in the first k rows of ``items``; barred sequences follow."""

    items: np.ndarray
    size: np.ndarray  # 0 for an empty slot
    places: np.ndarray  # item x row: a bit for each place at which the row has the item
    covered: np.ndarray  # the F that the rest of the list already gets on each reference
    scratch: np.ndarray  # for each reference: its LCS word, its matches, and a list of references
    trusted: np.ndarray
    k: int


def choose(
    pool: Pool, seeds: Packed, barred: Packed, k: int, shortest: int, cover: bool
) -> tuple[Packed, np.ndarray, np.ndarray]:
    """Up to k distinct sequences, best first; their scores; and what each reference adds to each.

    With ``cover`` a sequence scores what it adds to the best match of those before it, and the
    list is kept varied. Without, it scores its own expected F.
    """
    n_refs, rows = len(pool.weight), k + len(barred)
    board = Board(
        items=np.zeros((rows, WIDTH), np.int64),
        size=np.append(np.zeros(k, np.int64), barred.lengths),
        places=np.zeros((len(pool.trust) + 1, rows), np.uint64),  # the last is for other items
        covered=np.zeros(n_refs, np.float32),
        scratch=np.zeros((3, n_refs + 1), np.uint64),
        trusted=np.zeros(n_refs, np.float32),
        k=k,
    )
    if len(barred):
        bits = ONE << barred.positions.astype(np.uint64)
        np.bitwise_or.at(board.places, (barred.codes, k + barred.rows), bits)
    f = np.zeros((k + len(seeds), n_refs), np.float32)
    _fill(pool, board, seeds.codes.astype(np.int64), seeds.offsets, f, shortest, cover)

    left, order, gains = list(np.flatnonzero(board.size[:k])), [], np.zeros((k, n_refs))
    covered = np.zeros(n_refs, np.float32)
    while left:
        added = np.maximum(f[left] - covered, 0) * pool.weight
        best = added.sum(axis=1).argmax()
        gains[len(order)] = added[best]
        order.append(left.pop(best))
        covered = np.maximum(covered, f[order[-1]] * cover)
    sizes, gains = board.size[order], gains[: len(order)]
    codes = board.items[order][np.arange(WIDTH) < sizes[:, None]]
    return Packed(codes, np.append(0, sizes.cumsum())), gains.sum(axis=1), gains


@kernel
def _advance(row: Any, match: Any) -> Any:
    """One step of the LCS, on the complement of its usual word: the set bits count the LCS."""
    return ~((~row + (~row & match)) | (~row & ~match))


@kernel
def _gain(pool: Pool, board: Board, items: np.ndarray, f: np.ndarray) -> float:
    """What a sequence adds to the list. Its F on each reference goes to ``f``, unless empty."""
    row, count, touched, trusted = (
        board.scratch[0],
        board.scratch[1],
        board.scratch[2],
        board.trusted,
    )
    n, gain = ZERO, 0.0
    for item in items:
        refs = pool.ref[pool.first[item] : pool.first[item + 1]]
        masks, trust = pool.mask[pool.first[item] :], pool.trust[item]
        for at in range(len(refs)):
            r = refs[at]
            touched[n] = r
            n += np.uint64(count[r] == ZERO)
            count[r] += ONE
            trusted[r] += trust
            row[r] = _advance(row[r], masks[at])
    for r in touched[:n]:
        matched = np.float32(count_zeros(~row[r])) * trusted[r]
        score = (matched + matched) / (
            np.float32(count[r]) * (pool.length[r] + np.float32(len(items)))
        )
        gain += pool.weight[r] * max(score - board.covered[r], np.float32(0))
        if len(f):
            f[r] = score
        row[r], count[r], trusted[r] = ZERO, ZERO, 0
    return gain


@kernel
def _likeness(board: Board, items: np.ndarray) -> float:
    """The sum of ROUGE-L F with the list's sequences; huge if it is one of them, or is barred."""
    total = 0.0
    for other in range(len(board.size)):
        if other < board.k or board.size[other] == len(items):
            row = ZERO
            for item in items:
                row = _advance(row, board.places[item, other])
            common = count_zeros(~row)
            if common == len(items) == board.size[other]:
                return -NEVER
            total += 2 * common / (len(items) + board.size[other]) * (other < board.k)
    return total


@kernel
def _worth(gain: float, board: Board, items: np.ndarray, room: float, bar: float) -> float:
    """The gain, less a steep price for likeness past ``room``; exact only if it passes ``bar``."""
    return gain if gain <= bar else gain - max(_likeness(board, items) - room, 0.0)


@kernel
def _promise(pool: Pool, board: Board, items: np.ndarray) -> np.ndarray:
    """For each item outside the sequence, roughly what adding it would gain."""
    worth, promise = np.zeros(len(pool.weight), np.float32), np.zeros(len(pool.trust))
    for item in items:
        for r in pool.ref[pool.first[item] : pool.first[item + 1]]:
            worth[r] += pool.trust[item]
    for r in range(len(worth)):
        unit = np.float32(2) / (pool.length[r] + np.float32(len(items) + 1))
        more = min(unit, worth[r] * unit + unit - board.covered[r])
        worth[r] = pool.weight[r] * max(more, np.float32(0))
    for item in range(len(promise)):
        total = np.float32(0)
        for r in pool.ref[pool.first[item] : pool.first[item + 1]]:
            total += worth[r]
        promise[item] = total * pool.trust[item]
    for item in items:
        promise[item] = 0
    return promise


@kernel
def _without(items: np.ndarray, place: int, out: np.ndarray) -> np.ndarray:
    for j in range(len(items) - 1):
        out[j] = items[j + (j >= place)]
    return out[: len(items) - 1]


@kernel
def _with(items: np.ndarray, place: int, item: int, out: np.ndarray) -> np.ndarray:
    for j in range(len(items), -1, -1):
        out[j] = item if j == place else items[j - (j > place)]
    return out[: len(items) + 1]


@kernel
def _climb(
    pool: Pool, board: Board, start: np.ndarray, home: np.ndarray, shortest: int, room: float
) -> tuple[np.ndarray, float]:
    """Delete and insert items while that pays. Returns the result, kept in ``home``, and worth."""
    spare, unkept = np.zeros(WIDTH, np.int64), np.zeros(0, np.float32)
    items = home[: len(start)]
    for place in range(len(start)):
        items[place] = start[place]
    best = _worth(_gain(pool, board, items, unkept), board, items, room, 2 * NEVER)
    for _ in range(3):
        before, misses = best, 0
        for place in range(len(items) - 1, -1, -1):
            if len(items) > shortest:
                trial = _without(items, place, spare)
                worth = _worth(_gain(pool, board, trial, unkept), board, trial, room, best)
                if worth > best:
                    best, items = worth, _without(items, place, home)
        promise = _promise(pool, board, items)
        while misses < MISSES and len(items) < WIDTH:
            item = promise.argmax()
            if promise[item] <= 0:
                break
            promise[item], where = 0, -1
            for place in range(len(items) + 1):
                trial = _with(items, place, item, spare)
                worth = _worth(_gain(pool, board, trial, unkept), board, trial, room, best)
                if worth > best:
                    best, where = worth, place
            if where < 0:
                misses += 1
            else:
                items = _with(items, where, item, home)
        if best <= before:
            break
    return items, best


@kernel
def _fill(
    pool: Pool,
    board: Board,
    codes: np.ndarray,
    offsets: np.ndarray,
    f: np.ndarray,
    shortest: int,
    cover: bool,
) -> None:
    """Fill the slots greedily from the seeds; with ``cover``, then improve each given the rest.

    ``f`` gets the F on every reference of the k slots, and after them of the seeds.
    """
    k, covered, likeness = board.k, board.covered, 0.0
    gains, home = np.zeros(len(offsets) - 1), np.zeros(WIDTH, np.int64)
    for seed in range(len(gains)):
        _gain(pool, board, codes[offsets[seed] : offsets[seed + 1]], f[k + seed])
    for step in range(k * (1 + SWEEPS * cover)):
        slot = step % k
        start = board.items[slot, : board.size[slot]]
        board.size[slot], board.places[:, slot], f[slot], covered[:] = 0, ZERO, 0, 0
        for other in range(k * cover):
            for r in range(len(covered)):
                covered[r] = max(covered[r], f[other, r])
        best, room = NEVER / 2, -NEVER / 4
        if len(start):
            likeness -= _likeness(board, start)
        if cover:  # the early, most useful sequences get more than their share of the allowance
            room = SIMILARITY * k * (k - 1) / 2 * min(1.0, (step + 1) / k) ** 1.5 - likeness
        if len(start):
            best = _worth(_gain(pool, board, start, f[slot, :0]), board, start, room, best)
        for seed in range(len(gains)):
            gain, scores = np.float32(0), f[k + seed]
            for r in range(len(covered)):
                gain += pool.weight[r] * max(scores[r] - covered[r], np.float32(0))
            gains[seed] = gain
        for _ in range(len(gains)):
            seed = gains.argmax()
            if gains[seed] <= best:
                break
            items = codes[offsets[seed] : offsets[seed + 1]]
            worth, gains[seed] = _worth(gains[seed], board, items, room, best), NEVER
            if worth > best:
                best, start = worth, items
        if not cover and slot:  # the next best is most often one step from an earlier choice
            parent = board.items[(slot - 1) // 2, : board.size[(slot - 1) // 2]]
            items, worth = _climb(pool, board, parent, home, shortest, room)
            if worth > best:
                start = items
        elif len(start) and (step >= k or not cover):
            start = _climb(pool, board, start, home, shortest, room)[0]
        if not len(start):
            return
        likeness += _likeness(board, start)
        _gain(pool, board, start, f[slot])
        board.size[slot] = len(start)
        for place, item in enumerate(start):
            board.items[slot, place] = item
            board.places[item, slot] |= ONE << np.uint64(place)
