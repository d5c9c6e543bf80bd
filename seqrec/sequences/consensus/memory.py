"""A corpus, indexed so that a history can find what others did in its place.

Every search is bounded, so a query costs about the same in a corpus of any size.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.interactions import Interactions
from seqrec.core.packed import Packed, ranges
from seqrec.core.similarity import in_order
from seqrec.core.sparse import holds, lookup, matrix, normalized, rows_of, scaled, with_values
from seqrec.core.topk import largest, postings
from seqrec.sequences.consensus.past import NOBODY, TAIL
from seqrec.sequences.decoder import WIDTH, sample_weights, thin_out

# These bound the work for one query.
POSTINGS = 600  # an item's latest sequences, or users, that are searched
TERMS = 60  # a history's weightiest items that are searched for
TASTE = 120  # items that describe a user
NEIGHBOURS = 300  # sequences; half as many users
CROWD = 9_000  # items of the distinct sequences that stand for the whole corpus
LINKED = 100_000  # the latest sequences, whose items are linked
LINKS = 50  # of one item
WALKERS = 200  # a walk's likeliest items, from which it goes on
CANDIDATES = 400  # items that are weighed for one user
TRENDING = 20_000  # items that have a trend in one period

BY_DISTANCE = [0.75**d for d in range(1, 6)]  # how strongly items 1 to 5 places apart are linked
ONWARD = 8  # events after an item that count as following it
PERIODS = 16  # of equally many sequences, so that no stray date can stretch one
FIRST = 0.3  # weight of a user's first sequence: we predict returning users, who act differently


class Memory:
    """The index. It has one item more than the corpus, which stands for every new item.

    An item's *share* of a sequence is what matching it adds to ROUGE F (see :meth:`stake`).
    """

    def __init__(self, corpus: Interactions) -> None:
        self.corpus, self.owner, self.n_items = corpus, corpus.owner, len(corpus.items) + 1
        rows, self.lengths = np.arange(len(self.owner)), corpus.sequences.lengths
        self.sequences = corpus.sequences.take(rows, WIDTH)
        self.recency = corpus.recency
        self.typical = float(np.median(self.lengths))
        self.later = corpus.bounds[self.owner + 1] - rows - 1  # the owner's sequences after this
        self.holds = holds(self.sequences, self.n_items)
        self.shares = scaled(self.holds, self.stake(self.lengths))

        by_user = matrix(np.ones(len(rows)), self.owner, rows, (len(corpus.users), len(rows)))
        self.user_counts = by_user @ self.holds
        self.user_shares = normalized(by_user) @ self.shares
        self.n_users = np.bincount(self.user_counts.indices, minlength=self.n_items)
        self.n_sequences = self.user_counts.sum(axis=0)
        self.popularity = self.user_shares.sum(axis=0)
        self.idf = np.log1p(len(corpus.users) / (self.n_users + 1.0))
        self.sequences_with = postings(self._tfidf(self.holds), self.recency, POSTINGS)

        self.sample_weight = sample_weights(corpus) * FIRST ** (rows == corpus.bounds[self.owner])
        self._edges = np.quantile(corpus.start, np.linspace(0, 1, PERIODS + 1))

    def stake(self, lengths: np.ndarray) -> np.ndarray:
        """What one match adds to the F of a typical sequence, for references of these lengths."""
        return 2 / (lengths + self.typical)

    # Everyone

    def period(self, start: np.ndarray) -> np.ndarray:
        """The row of ``trends`` for each time.

        A time before the corpus began, such as a plain list's row number, is taken for the present.
        """
        return np.where(start < self._edges[0], PERIODS - 1, self._edges[1:-1].searchsorted(start))

    @cached_property
    def trends(self) -> sparse.csr_array:
        """Period x item: its share of the sequences around and after that time."""
        # What we predict comes after the history, so later periods fade more slowly than earlier.
        lag = np.arange(PERIODS) - np.arange(PERIODS)[:, None]
        near = np.where(lag >= 0, 0.75**lag, 0.4**-lag) * (lag > -3) * (lag < 8)
        rows, period = np.arange(len(self.owner)), self.period(self.corpus.start)
        in_period = matrix(self.sample_weight, period, rows, (PERIODS, len(rows)))
        blend = near / (near @ in_period.sum(axis=1)).clip(1e-30)[:, None]
        by_period = in_period @ self.shares
        return largest(sparse.csr_array(blend.astype(np.float32)) @ by_period, TRENDING)

    def trend(self, period: np.ndarray, item: np.ndarray) -> np.ndarray:
        """The cells of ``trends`` at these places."""
        order = np.argsort(period.astype(np.int8), kind="stable")  # as a look-up goes row by row
        found = np.empty(len(item), np.float32)
        found[order] = lookup(self.trends, period[order], item[order])
        return found

    @cached_property
    def trending(self) -> sparse.csr_array:
        """The largest of ``trends``."""
        return largest(self.trends, CANDIDATES)

    @cached_property
    def ranking(self) -> np.ndarray:
        """The corpus's items, most popular first."""
        return np.argsort(-self.popularity[:-1], kind="stable")

    @cached_property
    def crowd(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows that stand for the whole corpus, and their weights."""
        word, size = self.corpus.lexicon.word, int(CROWD / self.sequences.lengths.mean())
        words, weights = thin_out(np.bincount(word, self.sample_weight), size)
        return np.unique(word, return_index=True)[1][words], weights / weights.sum()

    @cached_property
    def repeats(self) -> float:
        """The share of next sequences that are exact copies of an earlier one of their user's."""
        again = pd.Index(self.corpus.fingerprints + self.owner.astype(np.uint64)).duplicated()
        return again.sum() / max(np.count_nonzero(self.later), 1)

    # Neighbours

    def self_matches(self, histories: Interactions) -> np.ndarray:
        """Each user's code in the corpus, known by equal sequences at equal times, not by an id."""
        marks, owners = self._marked
        at = marks.get_indexer(_marks(histories))
        n_users = len(self.corpus.users)
        pairs = histories.owner[at >= 0].astype(np.int64) * n_users + owners[at[at >= 0]]
        pairs, votes = np.unique(pairs, return_counts=True)
        user, match = np.divmod(pairs[np.argsort(votes, kind="stable")], n_users)
        found = np.full(len(histories.users), NOBODY)
        found[user] = match  # the last assignment stays, and it has the most votes
        return found

    def terms(self, items: sparse.csr_array) -> sparse.csr_array:
        """Query x item weights as a search: the weightiest of their TF-IDF."""
        return largest(self._tfidf(self.known(items)), TERMS)

    def similar_sequences(
        self, terms: sparse.csr_array, self_match: np.ndarray, followed: bool = False
    ) -> sparse.csr_array:
        """Query x sequence: squared cosines of the nearest, or the nearest that were not last."""
        found = terms @ (self._followed_with if followed else self.sequences_with)
        return _nearest(found, self.owner[found.indices], self_match, NEIGHBOURS)

    def similar_users(self, terms: sparse.csr_array, self_match: np.ndarray) -> sparse.csr_array:
        """Query x user: squared cosines of the nearest."""
        found = terms @ self._users_with
        return _nearest(found, found.indices, self_match, NEIGHBOURS // 2)

    @cached_property
    def tastes(self) -> sparse.csr_array:
        """User x item: the largest of ``user_shares``."""
        return largest(self.user_shares, TASTE)

    def following(self, sequences: sparse.csr_array, steps: int) -> sparse.csr_array:
        """Spread the weight of each sequence over the next ones of its owner."""
        counts = np.minimum(self.later[sequences.indices], steps)
        weights = np.repeat(sequences.data / counts.clip(1), counts)
        rows = np.repeat(rows_of(sequences), counts)
        return matrix(weights, rows, ranges(sequences.indices + 1, counts), sequences.shape)

    def onward(self, item: np.ndarray, self_match: np.ndarray) -> sparse.csr_array:
        """Query x item: what others did just after this item, in that sequence or their next."""
        events, user_of = self._events_of
        places = events[item]
        query, user = rows_of(places), user_of[places.indices]
        left = self.sequences.offsets[self.corpus.bounds[user + 1]] - places.indices - 1
        counts = np.minimum(left, ONWARD) * (user != self_match[query])
        weights = (TAIL ** np.arange(ONWARD))[ranges(np.zeros_like(counts), counts)]
        items = self.sequences.codes[ranges(places.indices + 1, counts)]
        return matrix(weights, np.repeat(query, counts), items, (len(item), self.n_items))

    # Walks

    @cached_property
    def latest(self) -> tuple[Packed, np.ndarray]:
        """The sequences whose items are linked, and a weight for each event of theirs."""
        rows = np.argsort(self.recency)[-LINKED:]
        sequences = self.sequences.take(rows)
        # A user counts as 20 sequences at the most, so that no one lays the links for all.
        weight = (20 / np.diff(self.corpus.bounds)[self.owner[rows]]).clip(0, 1)
        return sequences, weight[sequences.rows]

    @cached_property
    def ahead(self) -> sparse.csr_array:
        """Item x item: how often the second comes soon after the first in a sequence."""
        sequences, weight = self.latest
        return in_order(sequences.rows, sequences.codes, self.n_items, BY_DISTANCE, weight)

    @cached_property
    def links(self) -> sparse.csr_array:
        """Item x item: the chance of each step of a walk."""
        return normalized(largest(self.ahead + self.ahead.T, LINKS))

    def walk(self, items: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Query x item: where a random walk from these items is after 1 or 2 steps, and 3 or 4.

        A step leads to an item that stood close by in some sequence. So a song leads to its album,
        and on to the artist's others, though no one sequence holds them all.
        """

        def step(places: sparse.csr_array) -> sparse.csr_array:
            return largest(places, WALKERS) @ self.links

        start = largest(self.known(items), 2 * WALKERS)
        near = (start + largest(step(start), WALKERS)) @ self.links
        return normalized(near), normalized(step(step(near)))

    def known(self, items: sparse.csr_array) -> sparse.csr_array:
        """Query x item weights in the columns of the index, less those of new items."""
        if items.shape[1] == self.n_items:
            return items
        new = self.n_items - 1
        cells = items.data * (items.indices < new), items.indices.clip(0, new), items.indptr
        return sparse.csr_array(cells, shape=(items.shape[0], self.n_items))

    def _tfidf(self, items: sparse.csr_array) -> sparse.csr_array:
        return normalized(with_values(items, items.data**0.5 * self.idf[items.indices]), 2)

    @cached_property
    def _followed_with(self) -> sparse.csr_array:
        found = self.sequences_with
        return largest(with_values(found, found.data * (self.later[found.indices] > 0)), POSTINGS)

    @cached_property
    def _users_with(self) -> sparse.csr_array:
        last_seen = self.recency[self.corpus.bounds[1:] - 1]
        return postings(self._tfidf(self.tastes), last_seen, POSTINGS)

    @cached_property
    def _events_of(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Item x event, for each item's latest events; and the user of every event."""
        row, codes = self.sequences.rows, self.sequences.codes
        events = matrix(self.recency[row], codes, np.arange(len(row)), (self.n_items, len(row)))
        return largest(events, POSTINGS // 2), self.owner[row]

    @cached_property
    def _marked(self) -> tuple[pd.Index, np.ndarray]:
        marks, first = np.unique(_marks(self.corpus), return_index=True)
        return pd.Index(marks), self.owner[first]


def _nearest(
    found: sparse.csr_array, owner: np.ndarray, self_match: np.ndarray, n: int
) -> sparse.csr_array:
    foreign = owner != np.repeat(self_match, np.diff(found.indptr))
    return largest(with_values(found, found.data**2 * foreign), n)


def _marks(log: Interactions) -> np.ndarray:
    """A hash of each sequence and its time."""
    return log.fingerprints + pd.util.hash_array(log.start)
