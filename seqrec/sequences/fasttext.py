"""The sequence paper's recommender, alone and combined with matrix factorization."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from seqrec.core.errors import MAX_K, SeqrecError, check_count, check_share
from seqrec.core.ids import locate
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.packed import Packed, pack
from seqrec.core.topk import largest_products
from seqrec.sequences.base import Lists, SequenceModel
from seqrec.sequences.embedding import Embedding, train
from seqrec.sequences.nearest import nearest, unit
from seqrec.sequences.ngrams import MAX_NGRAMS, check_orders

MAX_DIM = 4_096


@dataclass(eq=False)
class FastTextSeq(SequenceModel):
    """FastText with sequences for words and items for characters (Algorithms 1 and 2).

    The query is the mean of the unit vectors of a user's sequences. The list is the corpus's
    nearest distinct sequences, less the user's own.

    Parameters
    ----------
    dim
        The length of a vector.
    min_n, max_n
        The shortest and longest n-gram. A sequence's start and end count as one item each.
    min_count
        A sequence that occurs less often is neither trained on nor a candidate.
    sg
        Skip-gram if true, otherwise CBOW.
    epochs
        Passes over the corpus; 0 leaves the vectors at their random start.
    window
        How many of the user's sequences on either side are a sequence's context.
    sample
        gensim's threshold for skipping frequent words. Its default, 0.001, skips most of a small
        vocabulary; ours skips nothing.
    neighbours
        If above 0, that many nearest users propose their sequences instead.
    max_ngrams
        The bound on the n-gram table, which keeps the most frequent. The others still train
        their own sequence, but give an unseen one only their random start.
    seed
        The same seed gives the same vectors.

    Examples
    --------
    >>> trails = [("a", "b", "c"), ("x", "y"), ("a", "b", "d"), ("y", "z")]
    >>> model = FastTextSeq().fit(pd.DataFrame({"user_id": [1, 2, 1, 2], "sequence": trails}))
    >>> history = pd.DataFrame({"user_id": ["new"], "sequence": [("b", "c")]})
    >>> model.recommend(history, k=1)["sequence"].tolist()
    [('a', 'b', 'c')]
    """

    name: ClassVar[str] = "fasttext"
    dim: int = 128
    min_n: int = 1
    max_n: int = 9
    min_count: int = 1
    sg: bool = False
    epochs: int = 5
    window: int = 5
    sample: float = 0.0
    neighbours: int = 0
    max_ngrams: int = MAX_NGRAMS
    seed: int = 0

    embedding_: Embedding = learned("embedding")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("dim", self.dim, high=MAX_DIM)
        check_orders(self.min_n, self.max_n, self.max_ngrams)
        check_count("min_count", self.min_count)
        check_count("epochs", self.epochs, low=0, high=10_000)
        check_count("window", self.window, high=10_000)
        check_count("neighbours", self.neighbours, low=0, high=MAX_K)
        check_share("sample", self.sample)

    @property
    def vocabulary(self) -> list[tuple[Any, ...]]:
        """The sequences that were trained on and can be recommended, most frequent first."""
        self._check_fitted()
        words = self.corpus_.lexicon.words.take(np.arange(len(self._candidates)))
        return words.unpack(self.corpus_.items)

    def vectors(self, sequences: Collection[Sequence[Any]]) -> np.ndarray:
        """A unit vector for each sequence, seen or not; zeros if all of its items are new."""
        self._check_fitted()
        return self._vectors(pack(sequences, self.corpus_.items)[0])

    def similar(self, sequence: Sequence[Any], k: int = 10) -> pd.DataFrame:
        """The ``k`` nearest other sequences of the vocabulary: ``sequence, similarity``."""
        history = pd.DataFrame({"user_id": [0], "sequence": [sequence]})
        check_count("k", k, high=MAX_K)
        lists = self._nearest_sequences(self._histories(history), k)
        found = lists.sequences.unpack(self.corpus_.items)
        return pd.DataFrame({"sequence": pd.Series(found, dtype=object), "similarity": lists.score})

    def similar_items(self, item: Any, k: int = 10) -> pd.DataFrame:
        """The ``k`` nearest other items, each as a sequence of one: ``item_id, similarity``."""
        self._check_fitted()
        check_count("k", k, high=MAX_K)
        items = self.corpus_.items
        if (code := locate(items, [item])[0]) < 0:
            raise SeqrecError(f"the item {item!r} is not in the corpus")
        every = np.arange(len(items) + 1)
        vectors = self._vectors(Packed(every[:-1].astype(np.int32), every))
        (best,), (scores,) = nearest(vectors[[code]], vectors, k + 1)
        keep = np.flatnonzero((best >= 0) & (best != code))[:k]
        return pd.DataFrame({"item_id": items[best[keep]], "similarity": scores[keep]})

    def _fit(self) -> None:
        self.embedding_ = train(self.corpus_, self)
        for cache in ("_candidates", "_members"):
            vars(self).pop(cache, None)

    def _rank(self, histories: Interactions, k: int) -> Lists:
        return (self._proposals if self.neighbours else self._nearest_sequences)(histories, k)

    @property
    def _leaves_out_own(self) -> bool:
        return True

    @cached_property
    def _candidates(self) -> np.ndarray:
        """The vectors of the vocabulary."""
        return self.embedding_.vectors

    def _compose(self, sequences: Packed) -> np.ndarray:
        """The vectors of sequences outside the vocabulary."""
        return self.embedding_.compose(sequences)

    def _vectors(self, sequences: Packed) -> np.ndarray:
        each = np.arange(len(sequences) + 1)
        alone = Interactions.of_sequences(
            pd.Index(each[:-1]), self.corpus_.items, each, sequences, each[:-1]
        )
        return self._queries(alone)

    def _queries(self, histories: Interactions) -> np.ndarray:
        """The direction of the mean of each user's vectors."""
        size, word = len(self._candidates), self.corpus_.lexicon.find(histories)
        unseen = np.flatnonzero((word < 0) | (word >= size))
        cells = np.ones(len(unseen), np.float32), (histories.owner[unseen], np.arange(len(unseen)))
        owners = sparse.csr_array(cells, shape=(len(histories.users), len(unseen)))
        total = self.corpus_.lexicon.counts(histories)[:, :size] @ self._candidates
        return unit(total + owners @ self._compose(histories.sequences.take(unseen)))

    def _nearest_sequences(self, histories: Interactions, k: int) -> Lists:
        own = self.corpus_.lexicon.counts(histories)
        return self._words(*nearest(self._queries(histories), self._candidates, k, own))

    @cached_property
    def _members(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The vectors of the corpus's users, and which sequences each of them has."""
        return self._queries(self.corpus_), self.corpus_.lexicon.counts(self.corpus_).sign()

    def _proposals(self, histories: Interactions, k: int) -> Lists:
        """Each neighbour votes for their sequences, with the weight (1 + cosine) / 2."""
        members, theirs = self._members
        own = self.corpus_.lexicon.counts(histories).sign()
        near, cosine = nearest(self._queries(histories), members, self.neighbours + 1)
        useful = near >= 0
        for nth in range(near.shape[1]):  # the user may be in the corpus, with nothing new to say
            offers = theirs[near[:, nth]]
            useful[:, nth] &= (offers * own).sum(axis=1) < offers.sum(axis=1)
        user, slot = np.nonzero(useful & (useful.cumsum(axis=1) <= self.neighbours))
        cells = (1 + cosine[user, slot]).clip(0) / 2, (user, near[user, slot])
        votes = sparse.csr_array(cells, shape=(len(near), len(members)))
        return self._picked(largest_products(votes, theirs, k, own))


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
        factors = unit(self._item_counts(sequences) @ self.factors_)
        shares = np.sqrt(np.array([1 - self.weight, self.weight], np.float32))
        return unit(np.hstack([vectors * shares[0], factors * shares[1]]))

    @cached_property
    def _candidates(self) -> np.ndarray:
        vectors = self.embedding_.vectors
        return self._join(vectors, self.corpus_.lexicon.words.take(np.arange(len(vectors))))

    def _compose(self, sequences: Packed) -> np.ndarray:
        return self._join(super()._compose(sequences), sequences)
