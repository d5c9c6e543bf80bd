"""A list in the making, and what one more sequence would be worth to it.

The kernels are ours because the search scores thousands of trial sequences for one list, each
against the whole pool. They use the bit-parallel longest common subsequence (LCS) of Crochemore,
Iliopoulos, Pinzon and Reid (2001), with one machine word for each reference.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from seqrec.metrics.kernels import ONE, ZERO, count_zeros
from seqrec.sequences.decoder.pool import Pool
from seqrec.sequences.decoder.references import WIDTH
from seqrec.sequences.query import Query, obeys

NEVER = -1e9  # the worth of a sequence that may not be offered
HEAD = 50  # first slots, which are compared with each other; doing so for all would be quadratic
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz", "nnan"})


class Rules(NamedTuple):
    """The bounds of the search, which works on middles in the pool's numbering of items."""

    query: Query  # with no start or end, so its lengths are those of the middle
    before: int  # the start's last item, and
    after: int  # the end; -1 where there is none
    stutters: bool  # whether an item may directly follow itself
    cover: bool  # whether a sequence is worth only what it adds to the others
    edit: bool


class Board(NamedTuple):
    """A row or an entry for each slot of the list, and then one for each reference."""

    items: np.ndarray
    size: np.ndarray  # 0 for an empty slot
    score: np.ndarray
    hashes: np.ndarray
    places: np.ndarray  # item x slot of the head: a bit for each place at which it has the item
    covered: np.ndarray  # the F that the rest of the list already gets on each reference
    scratch: np.ndarray  # each reference's LCS word, its matches, and a list of references
    trusted: np.ndarray  # scratch too: the summed trust of each reference's matches

    @classmethod
    def empty(cls, pool: Pool, rules: Rules, k: int) -> "Board":
        n_refs = len(pool.weight)
        widest = min(rules.query.longest, max(rules.query.shortest, WIDTH))
        return cls(
            items=np.zeros((k, widest), np.int32),
            size=np.zeros(k, np.int64),
            score=np.full(k, NEVER),
            hashes=np.zeros(k, np.uint64),
            places=np.zeros((len(pool.trust), min(k, HEAD)), np.uint64),
            covered=np.zeros(n_refs, np.float32),
            scratch=np.zeros((3, n_refs + 1), np.uint64),
            trusted=np.zeros(n_refs, np.float32),
        )


@kernel
def _advance(row: Any, match: Any) -> Any:
    """One step of the LCS, on the complement of its usual word: the set bits count the LCS."""
    return ~((~row + (~row & match)) | (~row & ~match))


@kernel
def gain(pool: Pool, board: Board, items: np.ndarray, shortest: int, f: np.ndarray) -> float:
    """The expected F that a sequence adds to the list, once it is padded to ``shortest``.

    Its F on each reference that it touches goes to ``f``, unless that is empty.
    """
    row, count, touched = board.scratch[0], board.scratch[1], board.scratch[2]
    trusted, n_touched = board.trusted, ZERO
    for item in items:
        refs = pool.ref[pool.first[item] : pool.first[item + 1]]
        masks, trust = pool.mask[pool.first[item] :], pool.trust[item]
        for at in range(len(refs)):
            r = refs[at]
            touched[n_touched] = r
            n_touched += np.uint64(count[r] == ZERO)
            count[r] += ONE
            trusted[r] += trust
            row[r] = _advance(row[r], masks[at])
    total, size = 0.0, np.float32(max(len(items), shortest))
    for r in touched[:n_touched]:
        # F = 2 LCS / (the two lengths), with the LCS discounted by the mean trust of the matches.
        matched = np.float32(count_zeros(~row[r])) * trusted[r]
        score = (matched + matched) / (np.float32(count[r]) * (pool.length[r] + size))
        total += pool.weight[r] * max(score - board.covered[r], np.float32(0))
        if len(f):
            f[r] = score
        row[r], count[r], trusted[r] = ZERO, ZERO, 0
    return total


@kernel
def likeness(board: Board, items: np.ndarray) -> float:
    """The sum of a sequence's ROUGE-L F with each sequence of the head."""
    total = 0.0
    for slot in range(board.places.shape[1]):
        row = ZERO
        for item in items:
            row = _advance(row, board.places[item, slot])
        total += 2 * count_zeros(~row) / (len(items) + board.size[slot])
    return total


@kernel
def _hash(items: np.ndarray) -> Any:
    value = np.uint64(0xCBF29CE484222325)  # FNV-1a, an item at a time
    for item in items:
        value = (value ^ np.uint64(item)) * np.uint64(0x100000001B3)
    return value


@kernel
def admits(board: Board, rules: Rules, items: np.ndarray) -> bool:
    """Whether a sequence obeys the query, and is not in the list yet."""
    if not rules.stutters:
        previous = rules.before
        for item in items:
            if item == previous:
                return False
            previous = item
        if previous == rules.after:
            return False
    listed, own_hash = False, _hash(items)
    for other in board.hashes:
        listed |= other == own_hash
    return not listed and obeys(rules.query, items)


@kernel
def place(board: Board, slot: int, items: np.ndarray, score: float) -> None:
    """Put a sequence into a slot; one of no items empties it."""
    if slot < HEAD:
        for item in board.items[slot, : board.size[slot]]:
            board.places[item, slot] = ZERO
        for at, item in enumerate(items[:WIDTH]):
            board.places[item, slot] |= ONE << np.uint64(at)
    board.size[slot], board.score[slot], board.hashes[slot] = len(items), score, _hash(items)
    for at, item in enumerate(items):
        board.items[slot, at] = item


@kernel
def worth(
    pool: Pool, board: Board, rules: Rules, items: np.ndarray, room: float, bar: float
) -> float:
    """What the search makes of a trial sequence; exact only if that passes ``bar``.

    In a covering list, likeness past ``room`` is charged in full, which outweighs any gain. In
    the other kind, every trial takes the weakest slot if it is better.
    """
    added = gain(pool, board, items, 0, board.trusted[:0])
    if not rules.cover:
        weakest = int(board.score.argmin())
        if added > board.score[weakest] and admits(board, rules, items):
            place(board, weakest, items, added)
            return added
    if added <= bar:
        return added
    if not admits(board, rules, items):
        return NEVER
    return added - max(likeness(board, items) - room, 0.0) if rules.cover else added
