"""Algorithm 2 with counted n-grams in place of learned vectors.

It earns its place over scikit-learn's TfidfVectorizer, to which the tests hold it, by counting
FastText's own table of n-grams: bounded in size, and with no Python object for an n-gram.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.packed import Packed, offsets_of
from seqrec.core.sparse import normalized, with_values
from seqrec.core.topk import Picks, largest_products
from seqrec.sequences.base import FILTERS, SequenceModel
from seqrec.sequences.fasttext.ngrams import MAX_NGRAMS, NGrams, check_orders
from seqrec.sequences.lists import Lists, among_words
from seqrec.sequences.query import Queries


@dataclass(eq=False)
class TfIdf(SequenceModel):
    """The sequences nearest to a history by the TF-IDF cosine of their item n-grams.

    It has the n-grams, query and candidates of :class:`FastTextSeq` and trains nothing, so the
    difference between the two is what the embedding adds.

    Parameters
    ----------
    min_n, max_n
        The shortest and longest n-gram. A sequence's start and end count as one item each.
    max_ngrams
        How many of the most frequent n-grams are kept.

    Examples
    --------
    >>> import pandas as pd
    >>> corpus = pd.DataFrame({"user_id": [1, 2], "sequence": [("a", "b", "c"), ("x", "y")]})
    >>> history = pd.DataFrame({"user_id": ["new"], "sequence": [("y", "z")]})
    >>> TfIdf().fit(corpus).recommend(history, k=1)["sequence"].tolist()
    [('x', 'y')]
    """

    name: ClassVar[str] = "tfidf"
    options: ClassVar[frozenset[str]] = FILTERS
    search: ClassVar[tuple[dict[str, Any], ...]] = ({"max_n": 1}, {"max_n": 2})

    min_n: int = 1
    max_n: int = 3
    max_ngrams: int = MAX_NGRAMS

    ngrams_: NGrams = learned("ngrams")
    idf_: np.ndarray = learned("idf")
    index_: sparse.csr_array = learned("index")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_orders(self.min_n, self.max_n, self.max_ngrams)

    def _fit(self) -> None:
        words = self.corpus_.lexicon.words
        self.ngrams_ = NGrams.of(self.corpus_, len(words), self.min_n, self.max_n, self.max_ngrams)
        counts = self._counts(words)
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        self.idf_ = (np.log((1 + len(words)) / (1 + holders)) + 1).astype(np.float32)  # smoothed
        self.index_ = self._weigh(counts).T.tocsr()

    def _rank(self, queries: Queries, k: int) -> Lists:
        return among_words(queries, self.corpus_.lexicon, partial(self._nearest, k=k))

    def _nearest(self, histories: Interactions, excluded: sparse.csr_array, k: int) -> Picks:
        count = len(histories.sequences)
        cells = np.ones(count, np.float32), np.arange(count), histories.bounds
        owners = sparse.csr_array(cells, shape=(len(histories.users), count))
        profiles = owners @ self._weigh(self._counts(histories.sequences))
        return largest_products(normalized(profiles, 2), self.index_, k, excluded)

    @property
    def _leaves_out_own(self) -> bool:
        return True

    def _counts(self, sequences: Packed) -> sparse.csr_array:
        parts = []
        for _, _, places, offsets in self.ngrams_.scan(sequences):
            known = places >= 0
            cells = np.ones(known.sum(), np.float32), places[known], offsets_of(known)[offsets]
            parts.append(sparse.csr_array(cells, shape=(len(offsets) - 1, len(self.ngrams_.keys))))
        counts = sparse.vstack(parts, format="csr")
        counts.sum_duplicates()
        return counts

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        return normalized(with_values(counts, counts.data * self.idf_[counts.indices]), 2)
