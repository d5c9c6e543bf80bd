"""Popular answers to any query: what fills up every model's lists."""

from functools import cached_property

import numpy as np
from scipy import sparse

from seqrec.core.interactions import Interactions
from seqrec.core.outliers import busiest_credible
from seqrec.core.packed import Packed
from seqrec.core.sparse import holds, row
from seqrec.core.topk import first_free
from seqrec.sequences.lists import Answer, Lists, answer_each, compose, excluded_copies, heaviest
from seqrec.sequences.query import NO_END, Queries, Query

STAGES = ("sequences", "parts", "items")
POOL = 2_000  # sequences that are cut into parts, so that a query's cost is bounded


class Popularity:
    """The most frequent answers of a corpus, in three stages.

    First come the real *sequences* that obey. Then the *parts* of real sequences that run from
    the start or to the end, and last, sequences composed of the most frequent *items*. The score
    is a sequence's share of the corpus, which is 0 after the first stage.
    """

    def __init__(self, corpus: Interactions) -> None:
        self.corpus, self.words = corpus, corpus.lexicon.words
        self.shares = _shares(corpus)
        self.order = np.argsort(-self.shares, kind="stable")
        lengths = corpus.sequences.lengths
        self.usual_length, self.least_length = int(np.median(lengths)), int(lengths.min())

    def lists(
        self, queries: Queries, chosen: np.ndarray, k: int, first: str = "sequences"
    ) -> Lists:
        """For each query in the mask ``chosen``, enough rows to hold k different answers."""
        wanted = k + np.diff(queries.histories.bounds) * ~queries.copies
        asked = answer_each(
            queries, chosen & ~queries.plain, lambda q, query: self._answer(query, wanted[q], first)
        )
        plain = np.flatnonzero(chosen & queries.plain)
        if not len(plain):
            return asked
        excluded = excluded_copies(queries.take(plain), self.corpus.lexicon)
        picks = first_free(self.order, self.shares, excluded, k)
        unasked = Lists.of_rows(self.words, picks._replace(user=plain[picks.user]))
        return Lists.join([asked, unasked])

    def holding(self, item: int) -> np.ndarray:
        """The rows of ``words`` that hold an item, most frequent first."""
        if item >= len(self.corpus.items):
            return self.order[:0]
        return self.order[row(self._postings, item)[0]]

    @cached_property
    def _postings(self) -> sparse.csr_array:
        return holds(self.words.take(self.order), len(self.corpus.items)).T.tocsr()

    @cached_property
    def _ranking(self) -> np.ndarray:
        """The items, most frequent first."""
        weights = self.shares[self.words.rows]
        return np.argsort(-np.bincount(self.words.codes, weights), kind="stable")

    def _answer(self, query: Query, k: int, first: str) -> Answer:
        stages, found = (self._sequences, self._parts, self._items), []
        for stage in stages[STAGES.index(first) :]:
            found.append(stage(query, k))
            if len(found[-1][1]) == k:
                break
        sequences, scores = zip(*found, strict=True)
        return Packed.join(sequences), np.concatenate(scores)

    def _candidates(self, query: Query) -> np.ndarray:
        """The sequences that hold the start's last item and the end, most frequent first."""
        if not len(query.start):
            return self.order if query.end == NO_END else self.holding(query.end)
        rows = self.holding(query.start[-1])
        return rows if query.end == NO_END else rows[np.isin(rows, self.holding(query.end))]

    def _sequences(self, query: Query, k: int) -> Answer:
        candidates, found = self._candidates(query), self.order[:0]
        first, stop = 0, 8 * k
        while len(found) < k and first < len(candidates):  # in steps that double
            rows = candidates[first:stop]
            found = np.append(found, rows[query.obeyed_by(self.words, rows)])[:k]
            first, stop = stop, 2 * stop
        return self.words.take(found), self.shares[found]

    def _parts(self, query: Query, k: int) -> Answer:
        rows = self._candidates(query)[:POOL]
        parts = query.condition(self.words, rows)
        fits = query.fitted_by(parts)
        if query.shortest == 1:  # offer no scrap that is shorter than any real sequence
            fits &= parts.middles.lengths + parts.arrives >= min(self.least_length, query.longest)
        sequences, _ = heaviest(query, parts.middles, self.shares[rows] * fits, k)
        return sequences, np.zeros(len(sequences))

    def _items(self, query: Query, k: int) -> Answer:
        sequences = compose(query, self._ranking, self.usual_length, k)
        return sequences, np.zeros(len(sequences))


def _shares(corpus: Interactions) -> np.ndarray:
    """Each distinct sequence's share of the corpus. What a bot repeats counts once."""
    word, events = corpus.lexicon.word, np.diff(corpus.sequences.offsets[corpus.bounds])
    by_bot = (events > busiest_credible(events))[corpus.owner]
    counted = np.append(word[~by_bot], np.unique(word[by_bot]))
    return np.bincount(counted) / len(counted)
