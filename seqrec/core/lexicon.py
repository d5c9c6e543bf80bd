"""The distinct sequences of a corpus: its *words*, as the sequence paper calls them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.packed import Packed
from seqrec.core.sparse import matrix

if TYPE_CHECKING:
    from seqrec.core.interactions import Interactions


class Lexicon(NamedTuple):
    """``words`` are the distinct sequences, most popular first; ties go to more popular items."""

    words: Packed
    word: np.ndarray  # for each sequence of the corpus, its row in words
    fingerprints: pd.Index  # of the words

    @classmethod
    def of(cls, sequences: Packed, fingerprints: np.ndarray) -> "Lexicon":
        word, distinct = pd.factorize(fingerprints)
        first = np.unique(word, return_index=True)[1]
        item_counts = np.bincount(sequences.codes)[sequences.codes]
        mean_item_count = np.bincount(sequences.rows, item_counts) / sequences.lengths
        order = np.lexsort((-mean_item_count[first], -np.bincount(word)))
        return cls(sequences.take(first[order]), np.argsort(order)[word], pd.Index(distinct[order]))

    def find(self, histories: "Interactions") -> np.ndarray:
        """For each sequence of ``histories`` (in our item codes), its row in ``words`` or -1."""
        return self.fingerprints.get_indexer(histories.fingerprints)

    def counts(self, histories: "Interactions") -> sparse.csr_array:
        """User x word: how often each user of ``histories`` has each of our words."""
        word = self.find(histories)
        known = word >= 0
        shape = len(histories.users), len(self.words)
        return matrix(np.ones(known.sum()), histories.owner[known], word[known], shape)
