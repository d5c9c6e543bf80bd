"""A table of sequences in the form that models compute on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.archive import Storable
from seqrec.core.errors import SeqrecError, check_columns
from seqrec.core.ids import encode, locate
from seqrec.core.packed import Packed, offsets_of, pack, ranges


@dataclass(eq=False)
class Profiles(Storable):
    """Every user's sequences, oldest first: both a training corpus and a batch of histories.

    User ``u`` owns the rows ``bounds[u]:bounds[u + 1]`` of ``sequences`` and ``start`` (seconds).
    """

    users: pd.Index
    items: pd.Index
    bounds: np.ndarray
    sequences: Packed
    start: np.ndarray

    @classmethod
    def of(cls, table: "pd.DataFrame | Profiles", known: pd.Index | None = None) -> "Profiles":
        """Encode a table from ``sessionize``. Without ``start``, row order stands for time."""
        if isinstance(table, Profiles):
            return table
        if "sequence" not in table.columns and "item_id" in table.columns:
            raise SeqrecError("this is a log of events: pass it through seqrec.sessionize first")
        check_columns("the table of sequences", table.columns, ["user_id", "sequence"])
        packed, items = pack(table["sequence"].tolist(), known)
        owner, users = encode(table["user_id"])
        start = table["start"] if "start" in table.columns else pd.Series(range(len(table)))
        if start.dtype.kind == "M":
            start = start.dt.as_unit("us").astype("int64") / 1e6
        seconds = start.to_numpy(float)
        rows = np.lexsort((seconds, owner))
        rows = rows[packed.lengths[rows] > 0]
        bounds = offsets_of(np.bincount(owner[rows], minlength=len(users)))
        return cls(users, items, bounds, packed.take(rows), seconds[rows])

    def select(self, users: pd.Index) -> "Profiles":
        """These users alone, in this order; an unknown one has no sequences."""
        at = locate(self.users, users)
        counts = np.append(np.diff(self.bounds), 0)[at]
        rows = ranges(self.bounds[at], counts)
        sequences = self.sequences.take(rows)
        return Profiles(users, self.items, offsets_of(counts), sequences, self.start[rows])

    @property
    def owner(self) -> np.ndarray:
        """The user of each sequence."""
        return np.repeat(np.arange(len(self.users), dtype=np.int32), np.diff(self.bounds))

    @property
    def recency(self) -> np.ndarray:
        """The place of each sequence in time, from 1 for the oldest."""
        return np.argsort(np.argsort(self.start, kind="stable")) + 1

    @property
    def fingerprints(self) -> np.ndarray:
        return self._fingerprints

    @property
    def word(self) -> np.ndarray:
        """For each sequence, its row in ``words``."""
        return self._lexicon[0]

    @property
    def words(self) -> Packed:
        """The distinct sequences, most popular first; ties go to the more popular items."""
        return self._lexicon[1]

    def familiar(self, corpus: "Profiles") -> np.ndarray:
        """Whether each sequence holds an item that ``corpus`` knows."""
        known = self.sequences.codes < len(corpus.items)
        return np.bincount(self.sequences.rows, known, len(self.sequences)) > 0

    def find(self, other: "Profiles") -> np.ndarray:
        """For each sequence of ``other`` (coded after our items), its row in ``words`` or -1."""
        return self._lexicon[2].get_indexer(other.fingerprints)

    def word_counts(self, other: "Profiles") -> sparse.csr_array:
        """How often each user of ``other`` has each of our ``words``."""
        word = self.find(other)
        cells = other.owner[word >= 0], word[word >= 0]
        shape = len(other.users), len(self.words)
        return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape=shape)

    @cached_property
    def _fingerprints(self) -> np.ndarray:
        return self.sequences.fingerprints()

    @cached_property
    def _lexicon(self) -> tuple[np.ndarray, Packed, pd.Index]:
        word, prints = pd.factorize(self.fingerprints)
        first = np.unique(word, return_index=True)[1]
        codes = self.sequences.codes
        appeal = np.bincount(self.sequences.rows, np.bincount(codes)[codes])
        order = np.lexsort((-(appeal / self.sequences.lengths)[first], -np.bincount(word)))
        return np.argsort(order)[word], self.sequences.take(first[order]), pd.Index(prints[order])
