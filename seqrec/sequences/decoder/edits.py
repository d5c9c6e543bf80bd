"""Local search: improve one sequence by deleting, moving, inserting and replacing items."""

from typing import Any

import numpy as np

from seqrec.metrics.kernels import ONE, ZERO
from seqrec.sequences.decoder.board import NEVER, Board, Rules, kernel, worth
from seqrec.sequences.decoder.pool import Pool

ROUNDS = 2  # of deleting and then inserting; a third gains nothing, as another sweep follows
SHORT = 6  # items; in a longer one, trying an insertion at every place costs more than it gains
TIE = 1e-4  # the weight of an item's plain rate, which decides once the pool is covered


@kernel
def _promise(pool: Pool, board: Board, items: np.ndarray) -> np.ndarray:
    """For each item, roughly what adding it would gain; -1 for those in the sequence."""
    stake, promise = np.zeros(len(pool.weight), np.float32), np.zeros(len(pool.trust))
    for item in items:
        for r in pool.ref[pool.first[item] : pool.first[item + 1]]:
            stake[r] += pool.trust[item]
    for r in range(len(stake)):
        # One more match adds a unit of F, as far as that passes what the list gets already.
        unit = np.float32(2) / (pool.length[r] + np.float32(len(items) + 1))
        more = min(unit, stake[r] * unit + unit - board.covered[r])
        stake[r] = pool.weight[r] * max(more, np.float32(TIE) * unit)
    for item in range(len(promise)):
        total: Any = np.float32(0)
        for r in pool.ref[pool.first[item] : pool.first[item + 1]]:
            total += stake[r]
        promise[item] = total * pool.trust[item]
    for item in items:
        promise[item] = -1
    return promise


@kernel
def _best_place(pool: Pool, board: Board, items: np.ndarray, new: int) -> int:
    """Where to insert an item: the references that hold it vote on which items precede it."""
    masks = board.scratch[0]
    for at in range(pool.first[new], pool.first[new + 1]):
        masks[pool.ref[at]] = pool.mask[at]
    best, votes, most = 0, 0.0, 0.0
    for place, item in enumerate(items):
        for at in range(pool.first[item], pool.first[item + 1]):
            r, theirs = pool.ref[at], pool.mask[at]
            if masks[r]:
                # (x - 1) & ~x has the bits below the lowest one of x.
                precedes = theirs & (masks[r] - ONE) & ~masks[r] != ZERO
                vote = pool.weight[r] / pool.length[r]
                votes += vote if precedes else -vote
        if votes >= most:
            best, most = place + 1, votes
    for at in range(pool.first[new], pool.first[new + 1]):
        masks[pool.ref[at]] = ZERO
    return best


@kernel
def _without(items: np.ndarray, place: int) -> np.ndarray:
    shorter = np.empty(len(items) - 1, np.int32)
    for at in range(len(shorter)):
        shorter[at] = items[at + (at >= place)]
    return shorter


@kernel
def _with(items: np.ndarray, place: int, new: int) -> np.ndarray:
    longer = np.empty(len(items) + 1, np.int32)
    for at in range(len(longer)):
        longer[at] = new if at == place else items[at - (at > place)]
    return longer


@kernel
def grown(pool: Pool, board: Board, items: np.ndarray, shortest: int) -> np.ndarray:
    """A sequence with the most promising items added until it is long enough.

    The pool must have at least ``shortest`` items.
    """
    while len(items) < shortest:
        new = int(_promise(pool, board, items).argmax())
        items = _with(items, _best_place(pool, board, items, new), new)
    return items


@kernel
def _insert(
    pool: Pool, board: Board, rules: Rules, items: np.ndarray, new: int, room: float, best: float
) -> tuple[np.ndarray, float]:
    """The best sequence that takes in a new item, and its worth; or the old, if none passes it."""
    full = len(items) == board.items.shape[1]  # then the new item replaces another
    first, last = 0, len(items)
    if full or (rules.cover and len(items) > SHORT):
        first = last = _best_place(pool, board, items, new)
    found = items
    for place in range(first, last + 1):
        longer = _with(items, place, new)
        for dropped in range(len(longer) if full else 1):
            trial = _without(longer, dropped) if full else longer
            value = worth(pool, board, rules, trial, room, best)
            if value > best:
                best, found = value, trial
    return found, best


@kernel
def climb(
    pool: Pool, board: Board, rules: Rules, items: np.ndarray, room: float, patience: int
) -> np.ndarray:
    """Edit a sequence while that pays, giving up on a round after ``patience`` useless items."""
    # Without cover, the climb starts from the list's leader, which is still on the board.
    best = worth(pool, board, rules, items, room, NEVER) if rules.cover else board.score.max()
    fixed = rules.query.shortest == rules.query.longest
    for round_ in range(ROUNDS):
        before, misses = best, 0
        for place in range(len(items) - 1, -1, -1):
            trial = _without(items, place)
            if len(trial) < rules.query.shortest:  # the item cannot go, so it may move
                trial = _with(trial, _best_place(pool, board, trial, items[place]), items[place])
            value = worth(pool, board, rules, trial, room, best)
            if value >= best:  # a move that ties may open the way for another
                best, items = value, trial
        promise = _promise(pool, board, items)
        while misses < patience and promise.max() > 0:
            new = int(promise.argmax())
            promise[new] = 0
            items, value = _insert(pool, board, rules, items, new, room, best)
            misses += value <= best
            best = value
        # At a fixed length, the first round's ties may pay only in the second.
        if best <= before and (round_ or not fixed):
            break
    return items
