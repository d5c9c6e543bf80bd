"""The sequence paper's recommender, made fast. :mod:`seqrec.papers.ozsoy` is the plain version.

It earns its place over stock gensim: it needs no character for an item, so no catalogue is too
large; it has no table of hash buckets, which costs 1 GB and makes unrelated n-grams collide; and
it serves hundreds of users with one matrix product.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.errors import MAX_K, SeqrecError, check_count, check_share
from seqrec.core.ids import locate
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.packed import Packed, pack
from seqrec.core.topk import Picks, largest_products
from seqrec.sequences.base import FILTERS, SequenceModel
from seqrec.sequences.fasttext.embedding import Embedding, train
from seqrec.sequences.fasttext.nearest import nearest, unit
from seqrec.sequences.fasttext.ngrams import MAX_NGRAMS, check_orders
from seqrec.sequences.lists import Lists, among_words
from seqrec.sequences.query import Queries

MAX_DIM = 4_096
#: gensim's defaults, which hold wherever the paper names no value.
_LITERAL = {"min_n": 3, "min_count": 5, "sample": 0.001}


@dataclass(eq=False)
class FastTextSeq(SequenceModel):
    """FastText with sequences for words and items for characters (Algorithms 1 and 2).

    The query is the mean of the unit vectors of a user's sequences. The list is the corpus's
    nearest distinct sequences, less the user's own. It searches among the sequences that obey a
    query, and takes no start or end.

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
        Passes over the corpus; 0 leaves the vectors at their initialization.
    window
        How many of the user's sequences on either side are a sequence's context.
    sample
        gensim's threshold for skipping frequent words. Its default, 0.001, skips most of a small
        vocabulary; ours skips nothing.
    neighbours
        If above 0, that many nearest users propose their sequences instead.
    max_ngrams
        The bound on the n-gram table, which keeps the most frequent. The others still train
        their own sequence, but give an unseen one only their initialization.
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
    options: ClassVar[frozenset[str]] = FILTERS
    #: The other readings of the paper: skip-gram, its literal setting, and neighbouring users.
    search: ClassVar[tuple[dict[str, Any], ...]] = (
        {"sg": True},
        _LITERAL,
        _LITERAL | {"sg": True},
        {"neighbours": 10},
        {"neighbours": 10, "sg": True},
        _LITERAL | {"neighbours": 10},
    )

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
        history, lexicon = self._ask([sequence], k, None).queries.histories, self.corpus_.lexicon
        near = self._nearest_sequences(history, lexicon.counts(history), k)
        found = lexicon.words.take(near.item).unpack(self.corpus_.items)
        return pd.DataFrame({"sequence": pd.Series(found, dtype=object), "similarity": near.score})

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

    def _rank(self, queries: Queries, k: int) -> Lists:
        search = self._proposals if self.neighbours else self._nearest_sequences
        return among_words(queries, self.corpus_.lexicon, partial(search, k=k))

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
        return self._profiles(alone)

    def _profiles(self, histories: Interactions) -> np.ndarray:
        """The direction of the mean of each user's vectors."""
        size, word = len(self._candidates), self.corpus_.lexicon.find(histories)
        unseen = np.flatnonzero((word < 0) | (word >= size))
        cells = np.ones(len(unseen), np.float32), (histories.owner[unseen], np.arange(len(unseen)))
        owners = sparse.csr_array(cells, shape=(len(histories.users), len(unseen)))
        total = self.corpus_.lexicon.counts(histories)[:, :size] @ self._candidates
        return unit(total + owners @ self._compose(histories.sequences.take(unseen)))

    def _nearest_sequences(
        self, histories: Interactions, excluded: sparse.csr_array, k: int
    ) -> Picks:
        words, cosine = nearest(self._profiles(histories), self._candidates, k, excluded)
        user, slot = np.nonzero(words >= 0)
        return Picks(user, words[user, slot], cosine[user, slot])

    @cached_property
    def _members(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The vectors of the corpus's users, and which sequences each of them has."""
        return self._profiles(self.corpus_), self.corpus_.lexicon.counts(self.corpus_).sign()

    def _proposals(self, histories: Interactions, excluded: sparse.csr_array, k: int) -> Picks:
        """Each neighbour votes for their sequences, with the weight (1 + cosine) / 2."""
        members, theirs = self._members
        own = self.corpus_.lexicon.counts(histories).sign()
        near, cosine = nearest(self._profiles(histories), members, self.neighbours + 1)
        useful = near >= 0
        for nth in range(near.shape[1]):  # the user may be in the corpus, with nothing new to say
            offers = theirs[near[:, nth]]
            useful[:, nth] &= (offers * own).sum(axis=1) < offers.sum(axis=1)
        user, slot = np.nonzero(useful & (useful.cumsum(axis=1) <= self.neighbours))
        cells = (1 + cosine[user, slot]).clip(0) / 2, (user, near[user, slot])
        votes = sparse.csr_array(cells, shape=(len(near), len(members)))
        return largest_products(votes, theirs, k, excluded)
