"""References, weighted to fit a model's rates and indexed by item for the search."""

from typing import NamedTuple

import numpy as np
from numba import njit

from seqrec.core.packed import Packed
from seqrec.sequences.decoder.references import WIDTH

ROUNDS = 2  # of scaling; more would fit the rates by a few references, and lose what goes together
TINY = 1e-12  # keeps a ratio finite where the pool lacks an item


class Pool(NamedTuple):
    """An inverted index of the references, over items that are numbered from 0.

    Item i is in ``ref[first[i]:first[i + 1]]``, at the places that the bits of ``mask`` give. A
    match on it counts ``trust[i]``: less than 1 if the pool still overrates the item.
    """

    first: np.ndarray
    ref: np.ndarray
    mask: np.ndarray
    trust: np.ndarray
    weight: np.ndarray
    length: np.ndarray
    source: np.ndarray

    @classmethod
    def of(
        cls,
        refs: Packed,
        trust: np.ndarray,
        weight: np.ndarray,
        length: np.ndarray,
        source: np.ndarray,
    ) -> "Pool":
        """Index references that are coded by position in ``trust``."""
        first, ref, mask = _invert(refs.codes, refs.offsets, len(trust))
        trust, weight, length = (each.astype(np.float32) for each in (trust, weight, length))
        return cls(first, ref, mask, trust, weight, length, source.astype(np.int64))


@njit(cache=True, nogil=True)
def calibrate(
    codes: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    stake: np.ndarray,
    rates: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Move the weights until the references hold each item about as often as its rate says.

    This is iterative scaling (Darroch and Ratcliff, 1972), stopped early. Each round multiplies a
    reference by the mean, over its items, of the rate wanted over the rate held. A reference holds
    its weight times its ``stake`` of each item. Returns the weights, and the rates held.
    """
    weights, held = weights.copy(), np.empty(len(rates))
    for round_ in range(ROUNDS + 1):
        held[:] = TINY
        latest = np.full(len(rates), -1)  # so that a reference holds an item only once
        for r in range(len(weights)):
            for item in codes[offsets[r] : offsets[r + 1]]:
                held[item] += weights[r] * stake[r] * (latest[item] != r)
                latest[item] = r
        if round_ < ROUNDS:
            ratio = rates / held
            for r in range(len(weights)):
                total = 0.0
                for item in codes[offsets[r] : offsets[r + 1]]:
                    total += ratio[item]
                weights[r] *= total / max(offsets[r + 1] - offsets[r], 1)
    return weights, held


@njit(cache=True, nogil=True)
def renumber(
    codes: np.ndarray, offsets: np.ndarray, number: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first ``WIDTH`` items of each sequence by their ``number``, less those that have -1."""
    kept, bounds, size = np.empty(len(codes) + 1, np.int32), np.zeros_like(offsets), 0
    for r in range(len(offsets) - 1):
        for item in codes[offsets[r] : min(offsets[r + 1], offsets[r] + WIDTH)]:
            kept[size] = number[item]
            size += number[item] >= 0
        bounds[r + 1] = size
    return kept[:size], bounds


@njit(cache=True, nogil=True)
def _invert(codes: np.ndarray, offsets: np.ndarray, n_items: int) -> tuple[np.ndarray, ...]:
    """A counting sort of the (item, reference) pairs: one pass counts them, the next fills in."""
    first, latest = np.zeros(n_items + 1, np.int64), np.full(n_items, -1)
    for r in range(len(offsets) - 1):
        for item in codes[offsets[r] : offsets[r + 1]]:
            first[item + 1] += latest[item] != r
            latest[item] = r
    for item in range(n_items):
        first[item + 1] += first[item]
    ref, mask = np.zeros(first[-1], np.uint32), np.zeros(first[-1], np.uint64)
    filled, latest = first.copy(), np.full(n_items, -1)
    for r in range(len(offsets) - 1):
        for place, item in enumerate(codes[offsets[r] : offsets[r + 1]]):
            filled[item] += latest[item] != r
            latest[item] = r
            ref[filled[item] - 1] = r
            mask[filled[item] - 1] |= np.uint64(1) << np.uint64(place)
    return first, ref, mask
