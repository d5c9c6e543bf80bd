"""The sequence paper's recommender combined with matrix factorization."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from seqrec.core.errors import check_count, check_share
from seqrec.core.model import learned
from seqrec.core.packed import Packed
from seqrec.sequences.fasttext.model import MAX_DIM, FastTextSeq
from seqrec.sequences.fasttext.nearest import unit


@dataclass(eq=False)
class FastTextMF(FastTextSeq):
    """FastText's vectors joined with item factors: future work in the paper, so our own design.

    Most sequences belong to one user, so the matrix that is factorized is users x items (a
    truncated SVD of log counts). A sequence's factors are the mean of its items'. It also takes
    the parameters of :class:`FastTextSeq`.

    Parameters
    ----------
    factors
        The rank of the factorization.
    weight
        The factors' share in the similarity of two sequences; FastText has the rest.
    """

    name: ClassVar[str] = "fasttext_mf"
    search: ClassVar[tuple[dict[str, Any], ...]] = ({"weight": 0.9}, {"neighbours": 10})

    factors: int = 64
    weight: float = 0.5

    factors_: np.ndarray = learned("factors")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("factors", self.factors, high=MAX_DIM)
        check_share("weight", self.weight)

    def _fit(self) -> None:
        from sklearn.utils.extmath import randomized_svd

        super()._fit()
        corpus = self.corpus_
        by_user = Packed(corpus.sequences.codes, corpus.sequences.offsets[corpus.bounds])
        counts = self._item_counts(by_user).log1p()
        with threadpool_limits(1):  # the last bits depend on the number of threads
            rank = min(self.factors, *counts.shape)
            _, strengths, factors = randomized_svd(counts, rank, random_state=self.seed)
        self.factors_ = np.ascontiguousarray(factors.T * np.sqrt(strengths), np.float32)

    def _item_counts(self, sequences: Packed) -> sparse.csr_array:
        items = len(self.corpus_.items)
        known = sequences.codes < items
        cells = np.ones(known.sum(), np.float32), (sequences.rows[known], sequences.codes[known])
        return sparse.csr_array(cells, shape=(len(sequences), items))

    def _join(self, vectors: np.ndarray, sequences: Packed) -> np.ndarray:
        # Scaled by the roots of their shares, the halves' cosines add up in those shares.
        factors = unit(self._item_counts(sequences) @ self.factors_)
        shares = np.sqrt(np.array([1 - self.weight, self.weight], np.float32))
        return unit(np.hstack([vectors * shares[0], factors * shares[1]]))

    @cached_property
    def _candidates(self) -> np.ndarray:
        vectors = self.embedding_.vectors
        return self._join(vectors, self.corpus_.lexicon.words.take(np.arange(len(vectors))))

    def _compose(self, sequences: Packed) -> np.ndarray:
        return self._join(super()._compose(sequences), sequences)
