"""One user's distribution over next sequences: a pool of real ones, weighted to fit the rates."""

from typing import NamedTuple

import numpy as np
from numba import njit

from seqrec.core.packed import Packed, offsets_of, ranges
from seqrec.sequences.consensus.memory import WIDTH

ROUNDS = 2
SPLIT = 60  # the weightiest references, which stand for their parts too
PARTS = np.array([(0, 2), (2, 4), (0, 1), (3, 4), (1, 3)])  # from and to, in quarters


class References(NamedTuple):
    """Sequences cut to ``WIDTH`` items, their whole lengths, and their weights in their source."""

    sequences: Packed
    lengths: np.ndarray
    weights: np.ndarray
    source: np.ndarray

    @classmethod
    def of(cls, table: Packed, rows: np.ndarray, weights: np.ndarray, source: int) -> "References":
        lengths = table.offsets[rows + 1] - table.offsets[rows]
        return cls(table.take(rows, WIDTH), lengths, weights, np.full(len(rows), source))

    @classmethod
    def join(cls, several: list["References"]) -> "References":
        sequences, *columns = zip(*several, strict=True)
        return cls(Packed.join(sequences), *map(np.concatenate, columns))

    def with_parts(self, mix: np.ndarray, share: float) -> "References":
        """People often repeat only a part of a sequence, so its parts get a share of its weight."""
        heavy = np.argsort(-self.weights * mix[self.source], kind="stable")[:SPLIT]
        weights = self.weights.copy()
        weights[heavy] *= 1 - share
        rows, (begin, end) = np.repeat(heavy, len(PARTS)), np.tile(PARTS, (len(heavy), 1)).T
        whole = self.sequences.lengths[rows]
        first = whole * begin // 4
        lengths = -(-whole * end // 4) - first
        codes = self.sequences.codes[ranges(self.sequences.offsets[rows] + first, lengths)]
        parts = Packed(codes, offsets_of(lengths)), lengths, self.weights[rows] * share / len(PARTS)
        return self.join([self._replace(weights=weights), References(*parts, self.source[rows])])


class Pool(NamedTuple):
    """References, indexed by candidate item.

    Item i is in ``ref[first[i]:first[i + 1]]``, at the places that the bits of ``mask`` give. A
    match on it counts ``trust[i]``: less than 1 if the pool still overrates the item.
    """

    first: np.ndarray
    ref: np.ndarray
    mask: np.ndarray
    trust: np.ndarray
    weight: np.ndarray
    length: np.ndarray


def weigh(
    refs: Packed, lengths: np.ndarray, stake: np.ndarray, prior: np.ndarray, rates: np.ndarray
) -> Pool:
    """Move the ``prior`` weights until the pool holds each item about as often as its rate says.

    ``refs`` are coded by position in ``rates``, with -1 for other items. Each round scales a
    reference by the mean, over its items, of the rate wanted to the rate held. A few rounds keep
    what the prior knows about which items go together.
    """
    first, item, ref, mask = _invert(refs.codes, refs.offsets, len(rates))
    weight, sizes = prior, np.bincount(ref, minlength=len(prior)).clip(1)
    for step in range(ROUNDS + 1):
        ratio = rates / np.bincount(item, (weight * stake)[ref], len(rates)).clip(1e-12)
        if step < ROUNDS:
            weight = weight * np.bincount(ref, ratio[item], len(prior)) / sizes
    floats = (each.astype(np.float32) for each in (ratio.clip(0, 1), weight, lengths))
    return Pool(first, ref.astype(np.uint32), mask, *floats)


@njit(cache=True, nogil=True)
def _invert(codes: np.ndarray, offsets: np.ndarray, n_items: int) -> tuple[np.ndarray, ...]:
    """A counting sort of the (item, reference) pairs: one pass counts them, the next fills in."""
    first, latest = np.zeros(n_items + 2, np.int64), np.zeros(n_items, np.int64)
    for r in range(len(offsets) - 1):
        for code in codes[offsets[r] : offsets[r + 1]]:
            if code >= 0 and latest[code] != r + 1:
                latest[code] = r + 1
                first[code + 2] += 1
    for i in range(n_items):
        first[i + 2] += first[i + 1]
    item, ref = np.zeros(first[-1], np.int64), np.zeros(first[-1], np.int64)
    mask = np.zeros(first[-1], np.uint64)
    for r in range(len(offsets) - 1):
        for place, code in enumerate(codes[offsets[r] : offsets[r + 1]]):
            if code >= 0:
                first[code + 1] += latest[code] != -r - 1
                latest[code], at = -r - 1, first[code + 1] - 1
                item[at], ref[at] = code, r
                mask[at] |= np.uint64(1) << np.uint64(place)
    return first[:-1], item, ref, mask
