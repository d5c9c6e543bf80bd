"""The n-grams of item sequences, and a bounded table of those in a corpus.

An n-gram is known by a 64-bit key made from its item codes, so it needs no characters and no
buckets, whatever the size of the catalogue.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numba import njit

from seqrec.core.errors import MAX_NGRAM, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.packed import Packed

MAX_NGRAMS = 5_000_000  # bounds the memory of the table, and of its vectors
_KEYS_AT_ONCE = 2_000_000  # bounds the memory of a scan
# A study fits many models on one corpus, and they share its tables for as long as it lives.
_TABLES: "WeakKeyDictionary[Interactions, dict[tuple[int, ...], NGrams]]" = WeakKeyDictionary()


def check_orders(min_n: int, max_n: int, max_ngrams: int) -> None:
    check_count("min_n", min_n, high=MAX_NGRAM)
    check_count("max_n", max_n, low=min_n, high=MAX_NGRAM)
    check_count("max_ngrams", max_ngrams)


@dataclass(eq=False)
class NGrams:
    """The most frequent n-grams of a corpus's distinct sequences.

    N-grams that occur in the same sequences, equally often, have the same ``group``.
    """

    min_n: int
    max_n: int
    items: int
    keys: pd.Index
    group: np.ndarray

    @classmethod
    def of(cls, corpus: Interactions, words: int, min_n: int, max_n: int, limit: int) -> "NGrams":
        """The table of the first ``words`` of the lexicon, made once a corpus and setting."""
        tables, setting = _TABLES.setdefault(corpus, {}), (words, min_n, max_n, limit)
        if setting not in tables:
            sequences = corpus.lexicon.words.take(np.arange(words))
            tables[setting] = cls._count(sequences, len(corpus.items), min_n, max_n, limit)
        return tables[setting]

    @classmethod
    def _count(cls, words: Packed, items: int, min_n: int, max_n: int, limit: int) -> "NGrams":
        """Count one length at a time, pruning as we go. Ties go to the shorter n-gram."""
        marks = pd.util.hash_array(np.arange(len(words)))
        kept = np.empty((3, 0), np.uint64)  # key, count, and a hash of where it occurs
        for n in range(min_n, max_n + 1):
            keys, offsets = _keys(words.codes, words.offsets, items, n, n)
            at, distinct = pd.factorize(keys)
            places = np.zeros_like(distinct)
            np.add.at(places, at, np.repeat(marks, np.diff(offsets)))
            kept = np.hstack([kept, [distinct, np.bincount(at).astype(np.uint64), places]])
            if kept.shape[1] > limit:
                kept = kept[:, np.argsort(~kept[1], kind="stable")[:limit]]
        group = pd.factorize(kept[2])[0].astype(np.int32)
        return cls(min_n, max_n, items, pd.Index(kept[0], copy=True), group)

    def scan(self, sequences: Packed) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
        """Yield runs of sequences as (rows, n-gram keys, places in the table or -1, offsets)."""
        load = (sequences.offsets[:-1] + np.arange(len(sequences))) * self.max_n // _KEYS_AT_ONCE
        cuts = np.flatnonzero(np.diff(load)) + 1
        for start, stop in pairwise([0, *cuts, len(sequences)]):
            bounds = sequences.offsets[start : stop + 1]
            keys, offsets = _keys(sequences.codes, bounds, self.items, self.min_n, self.max_n)
            yield slice(start, stop), keys, self.keys.get_indexer(keys), offsets


@njit(cache=True, nogil=True)
def _keys(
    codes: np.ndarray, bounds: np.ndarray, items: int, min_n: int, max_n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each sequence's n-grams, as FastText cuts a word: between a start mark and an end mark.

    A mark alone is no n-gram. Nor is a run that holds a new item (a code from ``items`` up).
    """
    count = len(bounds) - 1
    keys = np.empty((bounds[-1] - bounds[0] + count) * (max_n - min_n + 1), np.uint64)
    offsets = np.zeros(count + 1, np.int64)
    size = 0
    for row in range(count):
        before, after = bounds[row] - 1, bounds[row + 1]
        for first in range(before, after if after > before + 1 else before):
            key = np.uint64(0)
            for last in range(first, min(first + max_n, after + 1)):
                code = -2 if last == before else -1 if last == after else codes[last]
                if code >= items:
                    break
                key += np.uint64(code + 3) * np.uint64(0x9E3779B97F4A7C15)  # SplitMix64
                key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                key ^= key >> np.uint64(31)
                if last - first + 1 >= min_n and last != before:
                    keys[size] = key
                    size += 1
        offsets[row + 1] = size
    return keys[:size], offsets
