"""Fill a list from seeds, which are the weightiest references.

Expected best-match F is submodular in the list, so adding the sequence of the highest gain each
time comes close to the best list (Nemhauser, Wolsey and Fisher, 1978).
"""

import heapq

import numpy as np

from seqrec.sequences.decoder.board import (
    NEVER,
    Board,
    Rules,
    admits,
    gain,
    kernel,
    likeness,
    place,
    worth,
)
from seqrec.sequences.decoder.edits import climb, grown
from seqrec.sequences.decoder.pool import Pool

PATIENCE = 3  # items that fail to improve a sequence before the search stops adding
SWEEPS = 2  # times that each sequence is improved, given the others; one scores about 1% less


@kernel
def cover(
    pool: Pool, board: Board, rules: Rules, codes: np.ndarray, offsets: np.ndarray, variety: float
) -> None:
    """Fill the slots greedily, then improve each one given the others.

    The mean ROUGE-L F between two slots stays under ``variety``, where the query lets it.
    """
    k, shortest = len(board.size), rules.query.shortest
    seed_f = np.zeros((len(offsets) - 1, len(pool.weight)), np.float32)
    for seed in range(len(seed_f)):
        gain(pool, board, codes[offsets[seed] : offsets[seed + 1]], shortest, seed_f[seed])
    slot_f = np.zeros((k, len(pool.weight)), np.float32)
    allowance, alike, crowded = variety * k * (k - 1) / 2, 0.0, False
    for step in range((1 + SWEEPS) * k):
        if step == k:
            crowded = alike > allowance  # then the weakest sequences give way first
        slot = k - 1 - step % k if crowded else step % k
        items = _lift(board, slot, slot_f)
        alike -= likeness(board, items) if len(items) else 0.0
        # The early, most useful sequences get more than their share of the allowance.
        room = allowance * min(1.0, (step + 1) / k) ** 0.5 - alike
        items = _best_start(pool, board, rules, items, room, codes, offsets, seed_f)
        if len(items):
            if step >= k and rules.edit:
                items = climb(pool, board, rules, items, room, PATIENCE)
            alike += likeness(board, items)
            place(board, slot, items, gain(pool, board, items, shortest, slot_f[slot]))


@kernel
def _lift(board: Board, slot: int, slot_f: np.ndarray) -> np.ndarray:
    """Take a sequence off the board, and work out what the others cover."""
    items = board.items[slot, : board.size[slot]].copy()
    place(board, slot, items[:0], NEVER)
    covered = board.covered
    slot_f[slot], covered[:] = 0, 0
    for other in range(len(slot_f)):
        for r in range(len(covered)):
            covered[r] = max(covered[r], slot_f[other, r])
    return items


@kernel
def _best_start(
    pool: Pool,
    board: Board,
    rules: Rules,
    items: np.ndarray,
    room: float,
    codes: np.ndarray,
    offsets: np.ndarray,
    seed_f: np.ndarray,
) -> np.ndarray:
    """The seed that is worth most to the list, or ``items`` if none is worth more."""
    best = worth(pool, board, rules, items, room, NEVER) if len(items) else NEVER / 2
    gains, weight, covered = np.empty(len(seed_f)), pool.weight, board.covered
    for seed in range(len(gains)):
        total, f = np.float32(0), seed_f[seed]
        for r in range(len(covered)):
            total += weight[r] * max(f[r] - covered[r], np.float32(0))
        gains[seed] = total
    while gains.max() > best:
        seed = int(gains.argmax())
        gains[seed] = NEVER
        trial = grown(pool, board, codes[offsets[seed] : offsets[seed + 1]], rules.query.shortest)
        value = worth(pool, board, rules, trial, room, best)
        if value > best:
            best, items = value, trial
    return items


@kernel
def top(pool: Pool, board: Board, rules: Rules, codes: np.ndarray, offsets: np.ndarray) -> None:
    """Try the seeds, then climb from the leader twice; the board keeps the best that pass by."""
    for seed in range(len(offsets) - 1):
        trial = grown(pool, board, codes[offsets[seed] : offsets[seed + 1]], rules.query.shortest)
        worth(pool, board, rules, trial, 0.0, -NEVER)
    for patience in (PATIENCE, max(len(board.size), PATIENCE)):
        slot = board.score.argmax()
        if board.size[slot] and rules.edit:
            climb(pool, board, rules, board.items[slot, : board.size[slot]].copy(), 0.0, patience)


@kernel
def extend(
    pool: Pool,
    board: Board,
    rules: Rules,
    codes: np.ndarray,
    offsets: np.ndarray,
    support: np.ndarray,
) -> None:
    """Put these sequences into the free slots, each time the one that adds most.

    ``support`` gets the part of each slot's score that each source gave. A gain can only fall as
    the list grows, so only the leading one is worked out anew (Minoux's lazy greedy, 1978).
    """
    slot, shortest = int(np.count_nonzero(board.size)), rules.query.shortest
    f = np.zeros(len(pool.weight), np.float32)
    heap = [(-np.inf, seed, -1) for seed in range(len(offsets) - 1)]  # -gain, seed, for which slot
    while heap and slot < len(board.size):
        _, seed, valid_for = heapq.heappop(heap)
        items = codes[offsets[seed] : offsets[seed + 1]]
        if valid_for != slot:
            heapq.heappush(heap, (-gain(pool, board, items, shortest, f[:0]), seed, slot))
            continue
        items = grown(pool, board, items, shortest)
        if admits(board, rules, items):
            f[:] = 0
            place(board, slot, items, gain(pool, board, items, shortest, f))
            for r in range(len(f)):
                support[slot, pool.source[r]] += pool.weight[r] * max(f[r] - board.covered[r], 0)
                board.covered[r] = max(board.covered[r], f[r] * rules.cover)
            slot += 1
