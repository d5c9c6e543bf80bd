"""What two sequences share, compiled.

These kernels earn their place because a study scores millions of pairs, which rouge-score would
do one at a time in Python; book/speed.md has the measurements.

N-grams and the longest common subsequence are matched 64 reference items at a time: while a
block is at work, bit ``i`` of ``masks[item]`` says that the block has that item in place ``i``.
``masks`` is all zeros between calls. The LCS is that of Crochemore, Iliopoulos, Pinzon and Reid,
"A fast and practical bit-vector algorithm for the longest common subsequence problem",
Information Processing Letters 80 (2001).
"""

from typing import Any

import numpy as np
from numba import njit

NGRAM, LCS, WEIGHTED, SKIP = range(4)
WEIGHT = 1.2  # Lin's f(k) = k ** 1.2 for a run of k matches
ZERO, ONE = np.uint64(0), np.uint64(1)


@njit(cache=True, inline="always")
def _mark(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        masks[np.uint32(codes[np.uint64(i)])] |= ONE << np.uint64(i - start)


@njit(cache=True, inline="always")
def _clear(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        masks[np.uint32(codes[np.uint64(i)])] = ZERO


@njit(cache=True)
def count_zeros(bits: Any) -> int:
    """The zero bits of a uint64. The compiler turns this loop into one instruction."""
    bits, count = ~bits, 0
    while bits:
        bits &= bits - ONE
        count += 1
    return count


@njit(cache=True)
def units(kind: int, order: int, length: Any) -> Any:
    """How many n-grams, items or skip-bigrams a sequence of this length (or these) has."""
    if kind == SKIP:
        reach = np.minimum(order + 1, np.maximum(length - 1, 0))
        return reach * length - reach * (reach + 1) // 2
    return np.maximum(length - (order - 1 if kind == NGRAM else 0), 0)


@njit(cache=True, nogil=True)
def _weighted(ref: np.ndarray, cand: np.ndarray) -> float:
    """Lin's weighted LCS, taken back through the inverse of f, so that it counts in items."""
    total, run = np.zeros((2, len(cand) + 1)), np.zeros((2, len(cand) + 1))
    for i in range(len(ref)):
        old, new = i % 2, 1 - i % 2
        for j in range(len(cand)):
            if ref[i] == cand[j]:
                run[new, j + 1] = run[old, j] + 1
                gain = run[new, j + 1] ** WEIGHT - run[old, j] ** WEIGHT
                total[new, j + 1] = total[old, j] + gain
            else:
                run[new, j + 1] = 0
                total[new, j + 1] = max(total[old, j + 1], total[new, j])
    return total[len(ref) % 2, len(cand)] ** (1 / WEIGHT)


@njit(cache=True, nogil=True)
def _skip_bigrams(ref: np.ndarray, cand: np.ndarray, gap: int, counts: np.ndarray) -> float:
    """Clipped matches of ordered pairs with at most ``gap`` items between, by first item."""
    if len(ref) > len(cand):
        ref, cand = cand, ref
    hits = 0.0
    for at, first in enumerate(ref):
        earlier = 0
        while ref[earlier] != first:
            earlier += 1
        if earlier < at:
            continue
        for side, sequence in enumerate((ref, cand)):
            within_reach = ZERO
            for j, item in enumerate(sequence):
                if j > gap + 1 and sequence[j - gap - 2] == first:
                    within_reach -= ONE
                if side == 0:
                    counts[item] += within_reach
                else:
                    matched = min(counts[item], within_reach)
                    counts[item] -= matched
                    hits += matched
                if item == first:
                    within_reach += ONE
        _clear(counts, ref, 0, len(ref))
    return hits


@njit(cache=True, nogil=True, error_model="numpy")
def score_pairs(
    kind: int,
    order: int,
    refs: np.ndarray,
    ref_offsets: np.ndarray,
    ref_rows: np.ndarray,
    cands: np.ndarray,
    cand_offsets: np.ndarray,
    cand_rows: np.ndarray,
    masks: np.ndarray,
    flags: np.ndarray,
    precision: np.ndarray,
    recall: np.ndarray,
    f: np.ndarray,
) -> None:
    """Score each pair of rows. ``flags`` is scratch space as long as the longest candidate."""
    for pair in range(len(ref_rows)):
        r0, r1 = ref_offsets[ref_rows[pair]], ref_offsets[ref_rows[pair] + 1]
        c0, c1 = cand_offsets[cand_rows[pair]], cand_offsets[cand_rows[pair] + 1]
        hits = 0.0
        if kind == NGRAM:
            # Each n-gram of the candidate takes the first free equal one of the reference, which
            # clips repeats. Blocks overlap by n - 1 items; a flag marks an n-gram as matched.
            found = 0
            for start in range(r0, r1 - order + 1, 65 - order):
                stop, free, later = min(start + 64, r1), ~ZERO, start > r0
                _mark(masks, refs, start, stop)
                for j in range(c1 - c0 - order + 1):
                    done = later and flags[np.uint64(j)]
                    bits = ZERO if done else free
                    for step in range(order):
                        bits &= masks[np.uint32(cands[np.uint64(c0 + j + step)])] >> np.uint64(step)
                    free ^= bits & (ZERO - bits)
                    found += bits != ZERO
                    flags[np.uint64(j)] = done | (bits != ZERO)
                _clear(masks, refs, start, stop)
            hits = found
        elif kind == LCS:
            # The zero bits of a row of the LCS table's differences count the LCS. A flag is the
            # carry of the addition, handed from one block to the next.
            for start in range(r0, r1, 64):
                stop, row, later = min(start + 64, r1), ~ZERO, start > r0
                _mark(masks, refs, start, stop)
                for j in range(c1 - c0):
                    match = masks[np.uint32(cands[np.uint64(c0 + j)])]
                    carry = np.uint64(later and flags[np.uint64(j)])
                    total = row + (row & match)
                    flags[np.uint64(j)] = (total < row) | (total + carry < total)
                    row = (total + carry) | (row & ~match)
                _clear(masks, refs, start, stop)
                hits += count_zeros(row)
        elif kind == WEIGHTED:
            hits = _weighted(refs[r0:r1], cands[c0:c1])
        else:
            hits = _skip_bigrams(refs[r0:r1], cands[c0:c1], order, masks)
        in_ref, in_cand = max(units(kind, order, r1 - r0), 1), max(units(kind, order, c1 - c0), 1)
        precision[pair], recall[pair] = hits / in_cand, hits / in_ref
        f[pair] = 2 * hits / (in_ref + in_cand)
