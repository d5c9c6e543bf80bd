"""Session-based nearest neighbours.

After Jannach and Ludewig, "When Recurrent Neural Networks meet the Neighborhood for Session-Based
Recommendation" (RecSys 2017). Recent items weigh more, as in V-SKNN of Ludewig and Jannach,
"Evaluation of Session-based Recommendation Algorithms" (UMUAI 2018).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from seqrec.core.errors import check_count, check_share
from seqrec.core.packed import Packed, offsets_of, ranges
from seqrec.core.sparse import holds, lookup, matrix, normalized, scaled
from seqrec.core.topk import Picks, largest, largest_products, postings
from seqrec.sequences.base import OPTIONS, SequenceModel
from seqrec.sequences.lists import Answer, Lists, answer_each, compose, heaviest
from seqrec.sequences.query import NO_END, Queries, Query

DECAY = 0.8  # the weight of a sequence of the history, or an item of the start, against the next
MAX_AGE = 100  # in steps of DECAY; smaller weights would vanish in single precision
SEARCHED_ITEMS = 100  # the heaviest of a history, which bounds the cost of a search
PASSING = 4  # the power of the bonus for passing the start and the end; chosen on validation data
REACH = 10  # how many items after the start a neighbour votes for, at least


@dataclass(eq=False)
class SessionKNN(SequenceModel):
    """Session kNN, for whole sequences.

    The sequences whose item sets are nearest to the user's recent ones (by cosine) vote for their
    items. The list is those neighbours whose items got the most votes on average, less the
    user's own sequences.

    A start and an end join the search. Each neighbour is then cut to what it does between them,
    and counts for more if it passes through them. Where the length is fixed, the items with the
    most votes are put in the order in which the neighbours have them.

    Parameters
    ----------
    neighbours
        How many sequences vote.
    sample
        How many of an item's latest sequences are searched.
    history
        The weight of the user's history in the search, where a start or an end has 1.
    """

    name: ClassVar[str] = "knn"
    options: ClassVar[frozenset[str]] = OPTIONS
    search: ClassVar[tuple[dict[str, Any], ...]] = (
        {"neighbours": 20},
        {"neighbours": 500},
        {"neighbours": 500, "history": 0.0},
    )

    neighbours: int = 100
    sample: int = 1_000
    history: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("neighbours", self.neighbours, high=10_000)
        check_count("sample", self.sample)
        check_share("history", self.history)

    @property
    def _leaves_out_own(self) -> bool:
        return True

    @cached_property
    def _held(self) -> sparse.csr_array:
        """Sequence x item."""
        return holds(self.corpus_.sequences, len(self.corpus_.items))

    @cached_property
    def _index(self) -> sparse.csr_array:
        """Item x sequence, scaled for cosines."""
        return postings(normalized(self._held, 2), self.corpus_.recency, self.sample)

    def _rank(self, queries: Queries, k: int) -> Lists:
        near = largest_products(self._profiles(queries), self._index, max(self.neighbours, k))
        plain, bounds = queries.plain, offsets_of(np.bincount(near.user, minlength=len(queries)))

        def answer(number: int, query: Query) -> Answer:
            mine = slice(bounds[number], bounds[number + 1])
            return self._answer(query, near.item[mine], near.score[mine], k)

        asked = answer_each(queries, ~plain & (np.diff(bounds) > 0), answer)
        if not plain.any():
            return asked
        return Lists.join([asked, self._unasked(near.take(plain[near.user]), len(queries))])

    def _profiles(self, queries: Queries) -> sparse.csr_array:
        """Query x item: what the neighbours are to resemble."""
        histories, known = queries.histories, len(self.corpus_.items)
        owner, shape = histories.owner, (len(queries), len(histories.items))
        rows = np.arange(len(owner))
        recency = DECAY ** (histories.bounds[owner + 1] - 1 - rows).clip(0, MAX_AGE)
        recent = matrix(recency, owner, rows, (len(queries), len(rows)))
        past = largest((recent @ holds(histories.sequences, shape[1]))[:, :known], SEARCHED_ITEMS)
        start, ending = queries.start, np.flatnonzero(queries.end != NO_END)
        if not len(start.codes) + len(ending):
            return past

        age = (start.lengths[start.rows] - 1 - start.positions).clip(0, MAX_AGE)
        weights = np.append(DECAY**age, np.ones(len(ending)))
        cells = np.append(start.rows, ending), np.append(start.codes, queries.end[ending])
        given = largest(matrix(weights, *cells, shape)[:, :known], SEARCHED_ITEMS)
        norms = np.sqrt(past.power(2).sum(axis=1)).clip(1e-30)
        share = np.where(np.diff(given.indptr) > 0, self.history / norms, 1)
        return scaled(past, share) + normalized(given, 2)

    def _unasked(self, near: Picks, n_queries: int) -> Lists:
        """Whole neighbours, by the mean vote for their items."""
        held, (user, row, cosine) = self._held, near
        votes = normalized(matrix(cosine, user, row, (n_queries, held.shape[0]))) @ held
        sizes = held.indptr[row + 1] - held.indptr[row]
        items = held.indices[ranges(held.indptr[row], sizes)]
        ballots = lookup(votes, np.repeat(user, sizes), items)
        score = np.bincount(np.repeat(np.arange(len(row)), sizes), ballots, len(row)) / sizes
        order = np.lexsort((-score.round(6), user))  # so that rounding errors break no tie
        return Lists.of_rows(self.corpus_.sequences, Picks(user, row, score).take(order))

    def _answer(self, query: Query, rows: np.ndarray, cosine: np.ndarray, k: int) -> Answer:
        fewest, most = query.room
        roomy = query.reshaped(query.start, max(most, REACH))
        middles, matched, arrives = roomy.condition(self.corpus_.sequences, rows)
        weights = cosine * (1 + matched + arrives) ** PASSING
        weights /= weights.sum()
        votes = Votes.cast(middles, weights, fading=len(query.start) > 0 and query.end == NO_END)
        if fewest == most:
            best = query.middles(compose(query, votes.ranking, query.shortest, k))
            return heaviest(query, votes.in_order(best), votes.mean(best), k, pooled=False)
        # By votes alone the list would be k variations on one theme, hence the root.
        middles = middles.take(np.arange(len(middles)), most)
        return heaviest(query, middles, weights * np.sqrt(votes.mean(middles)), k)


class Votes(NamedTuple):
    """The neighbours' items in ascending order, their votes, and how far along each tends to be."""

    items: np.ndarray
    votes: np.ndarray
    progress: np.ndarray

    @classmethod
    def cast(cls, middles: Packed, weights: np.ndarray, fading: bool) -> "Votes":
        """Each middle votes for its items; if ``fading``, mostly for those that come first."""
        items, which = np.unique(middles.codes, return_inverse=True)
        rows, positions = middles.rows, middles.positions
        ballots = weights[rows] / (1 + positions) ** 2 if fading else weights[rows]
        votes = np.bincount(which, ballots, len(items))
        progress = (positions + 0.5) / middles.lengths[rows]
        return cls(items, votes, np.bincount(which, ballots * progress, len(items)) / votes)

    @property
    def ranking(self) -> np.ndarray:
        return self.items[np.argsort(-self.votes, kind="stable")]

    def mean(self, middles: Packed) -> np.ndarray:
        """The mean vote for the items of each middle."""
        votes = self.votes[np.searchsorted(self.items, middles.codes)]
        return np.bincount(middles.rows, votes, len(middles)) / middles.lengths.clip(1)

    def in_order(self, middles: Packed) -> Packed:
        """Each middle with its items in the neighbours' order."""
        progress = self.progress[np.searchsorted(self.items, middles.codes)]
        return Packed(middles.codes[np.lexsort((progress, middles.rows))], middles.offsets)
