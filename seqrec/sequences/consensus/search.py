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

SIMILARITY = 0.295  # the most that a varied list may have, as mean ROUGE-L F within it
MISSES = 3  # items that fail to improve a sequence before the search gives up adding
SWEEPS = 2  # times that each sequence of a varied list is improved, given the others
NEVER = -1e9
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz", "nnan"})


class Board(NamedTuple):
    """The list so far, in the first k rows of ``items``; barred sequences follow."""

    items: np.ndarray
    size: np.ndarray  # 0 for an empty slot
    places: np.ndarray  # item x row: a bit for each place at which the row has the item
    covered: np.ndarray  # the F that the rest of the list already gets on each reference
    scratch: np.ndarray  # for each reference: its LCS word, its matches, and a list of references
    trusted: np.ndarray  # scratch too: the trust of each reference's matches
    score: np.ndarray  # of each slot
    k: int
    cover: bool
    rounds: int  # of deleting and inserting


def choose(
    pool: Pool, seeds: Packed, barred: Packed, k: int, shortest: int, cover: bool, edit: bool = True
) -> tuple[Packed, np.ndarray, np.ndarray]:
    """Up to k distinct sequences, best first; their scores; and what each reference adds to each.

    With ``cover`` a sequence scores what it adds to the best match of those before it, and the
    list is kept varied; otherwise it scores its own expected F. Without ``edit``, the seeds are
    taken as they are.
    """
    n_refs, rows = len(pool.weight), k + len(barred)
    board = Board(
        items=np.zeros((rows, WIDTH), np.int64),
        size=np.append(np.zeros(k, np.int64), barred.lengths),
        places=np.zeros((len(pool.trust) + 1, rows), np.uint64),  # the last is for other items
        covered=np.zeros(n_refs, np.float32),
        scratch=np.zeros((3, n_refs + 1), np.uint64),
        trusted=np.zeros(n_refs, np.float32),
        score=np.full(k, NEVER),
        k=k,
        cover=cover,
        rounds=3 * edit,
    )
    if len(barred):
        bits = ONE << barred.positions.astype(np.uint64)
        np.bitwise_or.at(board.places, (barred.codes, k + barred.rows), bits)
    f = np.zeros((k + len(seeds) * cover, n_refs), np.float32)
    fill = _cover if cover else _top
    fill(pool, board, seeds.codes.astype(np.int64), seeds.offsets, f, shortest)

    order: list[int] = []
    left, gains = np.flatnonzero(board.size[:k]).tolist(), np.zeros((k, n_refs))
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
def _place(board: Board, slot: int, items: np.ndarray, score: float) -> None:
    for item in board.items[slot, : board.size[slot]]:
        board.places[item, slot] = ZERO
    board.size[slot], board.score[slot] = len(items), score
    for place, item in enumerate(items):
        board.items[slot, place] = item
        board.places[item, slot] |= ONE << np.uint64(place)


@kernel
def _try(pool: Pool, board: Board, items: np.ndarray, room: float, bar: float) -> float:
    """What a sequence is worth; exact only if that passes ``bar``.

    For cover, likeness past ``room`` has a steep price. Otherwise the sequence takes the weakest
    slot if it is better.
    """
    gain = _gain(pool, board, items, board.trusted[:0])
    if board.cover:
        return gain if gain <= bar else gain - max(_likeness(board, items) - room, 0.0)
    weakest = int(board.score.argmin())
    if gain > board.score[weakest] and _likeness(board, items) < -NEVER:
        _place(board, weakest, items, gain)
    return gain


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
        total: Any = np.float32(0)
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
    pool: Pool, board: Board, start: np.ndarray, shortest: int, room: float, patience: int
) -> np.ndarray:
    """Delete and insert items while that pays."""
    home, spare = np.zeros(WIDTH, np.int64), np.zeros(WIDTH, np.int64)
    items = home[: len(start)]
    for place in range(len(start)):
        items[place] = start[place]
    best = _try(pool, board, items, room, NEVER)
    for _ in range(board.rounds):
        before, misses = best, 0
        for place in range(len(items) - 1, -1, -1):
            if len(items) > shortest:
                worth = _try(pool, board, _without(items, place, spare), room, best)
                if worth > best:
                    best, items = worth, _without(items, place, home)
        promise = _promise(pool, board, items)
        while misses < patience and len(items) < WIDTH:
            item, where = int(promise.argmax()), -1
            if promise[item] <= 0:
                break
            promise[item] = 0
            for place in range(len(items) + 1):
                worth = _try(pool, board, _with(items, place, item, spare), room, best)
                if worth > best:
                    best, where = worth, place
            if where < 0:
                misses += 1
            else:
                items = _with(items, where, item, home)
        if best <= before:
            break
    return items


@kernel
def _cover(
    pool: Pool, board: Board, codes: np.ndarray, offsets: np.ndarray, f: np.ndarray, shortest: int
) -> None:
    """Fill the slots greedily from the seeds, then improve each one given the others.

    ``f`` gets the F on every reference: of the k slots, and after them of the seeds.
    """
    k, covered, likeness = board.k, board.covered, 0.0
    gains, allowance, crowded = np.zeros(len(offsets) - 1), SIMILARITY * k * (k - 1) / 2, False
    for seed in range(len(gains)):
        _gain(pool, board, codes[offsets[seed] : offsets[seed + 1]], f[k + seed])
    for step in range((1 + SWEEPS) * k):
        crowded = likeness > allowance if step == k else crowded  # then the weakest give way first
        slot = k - 1 - step % k if crowded else step % k
        items = board.items[slot, : board.size[slot]]
        _place(board, slot, items[:0], NEVER)
        f[slot], covered[:] = 0, 0
        for other in range(k):
            for r in range(len(covered)):
                covered[r] = max(covered[r], f[other, r])
        likeness -= _likeness(board, items) if len(items) else 0.0
        # The early, most useful sequences get more than their share of the allowance.
        room = allowance * min(1.0, (step + 1) / k) ** 0.5 - likeness
        best = _try(pool, board, items, room, NEVER) if len(items) else NEVER / 2
        for seed in range(len(gains)):
            gain, scores = np.float32(0), f[k + seed]
            for r in range(len(covered)):
                gain += pool.weight[r] * max(scores[r] - covered[r], np.float32(0))
            gains[seed] = gain
        for _ in range(len(gains)):
            seed = int(gains.argmax())
            if gains[seed] <= best:
                break
            gains[seed], trial = NEVER, codes[offsets[seed] : offsets[seed + 1]]
            worth = _try(pool, board, trial, room, best)
            if worth > best:
                best, items = worth, trial
        if len(items):
            if step >= k:
                items = _climb(pool, board, items, shortest, room, MISSES)
            likeness += _likeness(board, items)
            _place(board, slot, items, _gain(pool, board, items, f[slot]))


@kernel
def _top(
    pool: Pool, board: Board, codes: np.ndarray, offsets: np.ndarray, f: np.ndarray, shortest: int
) -> None:
    """Try the seeds, then climb from the leader twice; the board keeps the k best that pass by."""
    for seed in range(len(offsets) - 1):
        _try(pool, board, codes[offsets[seed] : offsets[seed + 1]], 0.0, NEVER)
    for misses in (MISSES, max(board.k, MISSES)):
        slot = int(board.score.argmax())
        if board.size[slot]:
            _climb(pool, board, board.items[slot, : board.size[slot]], shortest, 0.0, misses)
    for slot in range(board.k):
        _gain(pool, board, board.items[slot, : board.size[slot]], f[slot])
