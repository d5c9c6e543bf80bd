"""Many sequences in two flat arrays, the form that the compiled kernels read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_LENGTH, SeqrecError
from seqrec.core.ids import as_text, encode

PAIRS_A_BLOCK = 1_000


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of these consecutive runs starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """``arange(start, start + length)`` for every pair, joined."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def places_in_runs(groups: np.ndarray) -> np.ndarray:
    """The place of each value among its equals, from 0. ``groups`` are codes in ascending order."""
    return np.arange(len(groups)) - offsets_of(np.bincount(groups))[groups]


@dataclass(eq=False)
class Packed:
    """Sequence ``i`` is ``codes[offsets[i]:offsets[i + 1]]`` (int32 codes, int64 offsets)."""

    codes: np.ndarray
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def rows(self) -> np.ndarray:
        """The sequence to which each code belongs."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def positions(self) -> np.ndarray:
        """The place of each code in its sequence, from 0."""
        return ranges(np.zeros(len(self), np.int64), self.lengths)

    def take(self, rows: np.ndarray, longest: int = MAX_LENGTH) -> "Packed":
        """These sequences, each cut to its first ``longest`` items."""
        lengths = np.minimum(self.offsets[rows + 1] - self.offsets[rows], longest)
        return Packed(self.codes[ranges(self.offsets[rows], lengths)], offsets_of(lengths))

    def split(self, n: int) -> tuple["Packed", "Packed"]:
        """The first ``n`` sequences, and the rest."""
        cut = self.offsets[n]
        return (
            Packed(self.codes[:cut], self.offsets[: n + 1]),
            Packed(self.codes[cut:], self.offsets[n:] - cut),
        )

    def fingerprints(self) -> np.ndarray:
        """A 64-bit hash a sequence: the wrapping sum of a hash of each (position, code)."""
        cells = pd.util.hash_array((self.positions + 1) << 32 | self.codes)
        total = np.concatenate([np.zeros(1, np.uint64), np.cumsum(cells)])
        return np.diff(total[self.offsets])

    def unpack(self, items: pd.Index) -> list[tuple[Any, ...]]:
        """The sequences as tuples of the ids in ``items``."""
        codes, used = pd.factorize(self.codes)
        flat = tuple(items[used].to_numpy(dtype=object)[codes].tolist())
        return [flat[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    @staticmethod
    def join(parts: Sequence["Packed"]) -> "Packed":
        lengths = np.concatenate([part.lengths for part in parts])
        return Packed(np.concatenate([part.codes for part in parts]), offsets_of(lengths))


def pack(sequences: Collection[Any], known: pd.Index | None = None) -> tuple[Packed, pd.Index]:
    """Pack sequences of ids. The vocabulary that comes back is ``known`` and then the new ids."""
    packed, ids = _numbered(sequences)
    codes, items = encode(np.fromiter(ids, object, len(ids)), known)
    return Packed(codes.take(packed.codes), packed.offsets), items


def pack_pairs(first: Collection[Any], second: Collection[Any]) -> tuple[Packed, Packed]:
    """Pack two equally long lists of sequences, with codes that agree only within each pair.

    Each block of pairs is numbered afresh, so that the table of ids stays in the CPU's cache
    however large the catalogue is.
    """
    first, second = list(first), list(second)
    blocks = []
    for at in range(0, max(len(first), 1), PAIRS_A_BLOCK):
        ones, others = first[at : at + PAIRS_A_BLOCK], second[at : at + PAIRS_A_BLOCK]
        both, ids = _numbered(ones + others)
        if len(set(map(type, ids))) > 1:  # 7 and "7" are one id
            both.codes = encode(np.fromiter(map(as_text, ids), object, len(ids)))[0][both.codes]
        blocks.append(both.split(len(ones)))
    ones_packed, others_packed = zip(*blocks, strict=True)
    return Packed.join(ones_packed), Packed.join(others_packed)


def _numbered(sequences: Collection[Any]) -> tuple[Packed, dict[Any, int]]:
    """The sequences with each id numbered by its first appearance, and those numbers."""
    for kind in set(map(type, sequences)):
        if issubclass(kind, str | bytes) or not issubclass(kind, Collection):
            raise SeqrecError(f"a sequence must be a tuple or list of items, not a {kind.__name__}")
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    if (longest := lengths.max(initial=0)) > MAX_LENGTH:
        raise SeqrecError(f"a sequence has {longest:,} items; the limit is {MAX_LENGTH:,}")
    offsets = offsets_of(lengths)
    numbers: dict[Any, int] = defaultdict(count().__next__)  # reuses the hash that a str keeps
    flat = map(numbers.__getitem__, chain.from_iterable(sequences))
    return Packed(np.fromiter(flat, np.int32, offsets[-1]), offsets), numbers
