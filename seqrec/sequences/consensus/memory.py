"""A corpus, indexed so that a history can find what others did in its place.

Every search is bounded, so a query costs the same in a corpus of any size.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.interactions import Interactions
from seqrec.core.packed import Packed, ranges
from seqrec.core.similarity import in_order
from seqrec.core.sparse import holds, matrix, normalized, rows_of, scaled, with_values
from seqrec.core.topk import largest, postings

WIDTH = 64  # the first items of a sequence that are read: one machine word of positions
POSTINGS = 600  # an item's latest sequences, or users, that are searched
QUERY = 60  # a history's weightiest items that are searched for
NEIGHBOURS = 300
CROWD = 1_000  # distinct sequences that stand for the whole corpus
PERIODS = 16
LINKED = 100_000  # the latest sequences, whose items are linked
REACH = 5  # places apart at which two items of a sequence are still linked
LINKS = 50  # of one item
WALKERS = 200  # a walk's likeliest items, from which it goes on


@dataclass
class Queries:
    """Histories: query q is the ``size[q]`` rows of ``profiles`` that end before ``stop[q]``.

    ``twin[q]`` is the same person in the corpus, or -1. A query does not hear from its twin, who
    would be its nearest neighbour and tell it nothing new.
    """

    profiles: Interactions
    stop: np.ndarray
    size: np.ndarray
    twin: np.ndarray

    def __len__(self) -> int:
        return len(self.stop)

    def __getitem__(self, part: slice | np.ndarray) -> "Queries":
        return Queries(self.profiles, self.stop[part], self.size[part], self.twin[part])


class Memory:
    """The index. It has one item more than the corpus, which stands for every new item.

    An item's *share* of a sequence is what matching it adds to ROUGE F (see :meth:`stake`).
    """

    def __init__(self, corpus: Interactions) -> None:
        self.corpus, self.owner, self.n_items = corpus, corpus.owner, len(corpus.items) + 1
        rows, self.lengths = np.arange(len(self.owner)), corpus.sequences.lengths
        self.sequences = corpus.sequences.take(rows, WIDTH)
        self.typical = float(np.median(self.lengths))
        self.later = corpus.bounds[self.owner + 1] - rows - 1  # the owner's sequences after this
        again = pd.Index(corpus.fingerprints + self.owner.astype(np.uint64)).duplicated()
        self.repeats = again.sum() / max(np.count_nonzero(self.later), 1)  # of next sequences
        held = holds(self.sequences, self.n_items)
        self.shares = scaled(held, self.stake(self.lengths))

        by_user = matrix(np.ones(len(rows)), self.owner, rows, (len(corpus.users), len(rows)))
        self.user_counts, self.user_shares = by_user @ held, normalized(by_user) @ self.shares
        self.n_users = np.bincount(self.user_counts.indices, minlength=self.n_items)
        self.n_sequences = self.user_counts.sum(axis=0)
        self.popularity = self.user_shares.sum(axis=0)
        self.rarity = np.log1p(len(corpus.users) / (self.n_users + 1.0))
        self.tastes = largest(self.user_shares, 2 * QUERY)

        recency = corpus.recency
        self._sequences_with = postings(self._tfidf(held), recency, POSTINGS)
        last_seen = recency[corpus.bounds[1:] - 1]
        self._users_with = postings(self._tfidf(self.tastes), last_seen, POSTINGS)
        self._row_of, events = self.sequences.rows, np.arange(len(self.sequences.codes))
        shape = self.n_items, len(events)
        places = matrix(recency[self._row_of], self.sequences.codes, events, shape)
        self._places = largest(places, POSTINGS // 2)
        self._links = _links(self.sequences.take(np.argsort(recency)[-LINKED:]), self.n_items)

        voice = np.diff(corpus.bounds)[self.owner] ** -0.5  # so that no heavy user drowns the rest
        voice[corpus.bounds[:-1][np.diff(corpus.bounds) > 0]] *= 0.3  # a next sequence is no first
        self._edges = np.quantile(corpus.start, np.linspace(0, 1, PERIODS + 1)[1:-1])
        lag = np.arange(PERIODS) - np.arange(PERIODS)[:, None]
        near = np.where(lag >= 0, 0.75**lag, 0.4**-lag) * (lag > -3) * (lag < 8)
        periods = matrix(voice, self.period(corpus.start), rows, (PERIODS, len(rows)))
        self.trends = largest(normalized(sparse.csr_array(near) @ periods) @ self.shares, 20_000)
        self.crowd, self.crowd_weights = _sample(corpus.lexicon.word, voice)

    def stake(self, lengths: np.ndarray) -> np.ndarray:
        """What one match adds to the F of a typical sequence, for references of these lengths."""
        return 2 / (lengths + self.typical)

    def period(self, start: np.ndarray) -> np.ndarray:
        """The row of ``trends`` that holds what was popular around and after each time."""
        return np.searchsorted(self._edges, start)

    def queries(self, histories: Interactions) -> Queries:
        """Whole histories. A twin is known by equal sequences at equal times, never by an id."""
        votes = _marks(histories).merge(_marks(self.corpus).drop_duplicates("mark"), on="mark")
        votes = votes[["user_x", "user_y"]].value_counts().reset_index().drop_duplicates("user_x")
        twin = np.full(len(histories.users), -1)
        twin[votes["user_x"]] = votes["user_y"]
        return Queries(histories, histories.bounds[1:], np.diff(histories.bounds), twin)

    def similar_sequences(
        self, items: sparse.csr_array, twin: np.ndarray, followed: bool = False
    ) -> sparse.csr_array:
        """Query x sequence: squared cosines of the nearest, or the nearest that were not last."""
        found = self._search(items) @ self._sequences_with
        if followed:
            found.data *= self.later[found.indices] > 0
        return _nearest(found, self.owner[found.indices], twin, NEIGHBOURS)

    def similar_users(self, items: sparse.csr_array, twin: np.ndarray) -> sparse.csr_array:
        """Query x user: squared cosines of the nearest."""
        found = self._search(items) @ self._users_with
        return _nearest(found, found.indices, twin, NEIGHBOURS // 2)

    def following(self, sequences: sparse.csr_array, steps: int) -> sparse.csr_array:
        """Spread the weight of each sequence over the next ones of its owner."""
        counts = np.minimum(self.later[sequences.indices], steps)
        weights = np.repeat(sequences.data / counts.clip(1), counts)
        rows = np.repeat(rows_of(sequences), counts)
        return matrix(weights, rows, ranges(sequences.indices + 1, counts), sequences.shape)

    def onward(self, item: np.ndarray, twin: np.ndarray, steps: int = 8) -> sparse.csr_array:
        """Query x item: what others did just after this item, in that sequence or their next."""
        places = self._places[item]
        query, user = rows_of(places), self.owner[self._row_of[places.indices]]
        room = self.sequences.offsets[self.corpus.bounds[user + 1]] - places.indices - 1
        counts = np.minimum(room, steps) * (user != twin[query])
        weights = (0.8 ** np.arange(steps))[ranges(np.zeros_like(counts), counts)]
        items = self.sequences.codes[ranges(places.indices + 1, counts)]
        return matrix(weights, np.repeat(query, counts), items, (len(item), self.n_items))

    def walk(self, items: sparse.csr_array) -> list[sparse.csr_array]:
        """Query x item: where a random walk from these items is after 1 or 2 steps, and 3 or 4.

        A step leads to an item that stood close by in some sequence. So a song leads to its album,
        and on to the artist's others, though no one sequence holds them all.
        """
        steps = [self._known(items)]
        for _ in range(4):
            steps.append(largest(steps[-1], WALKERS) @ self._links)
        return [normalized(steps[1] + steps[2]), normalized(steps[3] + steps[4])]

    def _tfidf(self, items: sparse.csr_array) -> sparse.csr_array:
        return normalized(with_values(items, items.data**0.5 * self.rarity[items.indices]), 2)

    def _search(self, items: sparse.csr_array) -> sparse.csr_array:
        return largest(self._tfidf(self._known(items)), QUERY)

    def _known(self, items: sparse.csr_array) -> sparse.csr_array:
        known = items.copy()
        known.resize((items.shape[0], self.n_items - 1))
        known.resize((items.shape[0], self.n_items))
        return known


def _links(sequences: Packed, n_items: int) -> sparse.csr_array:
    """Item x item: the chance of each step of a walk."""
    by_distance = [0.75**d for d in range(1, REACH + 1)]
    links = in_order(sequences.rows, sequences.codes, n_items, by_distance)
    return normalized(largest(links + links.T, LINKS))


def _nearest(
    found: sparse.csr_array, owner: np.ndarray, twin: np.ndarray, n: int
) -> sparse.csr_array:
    foreign = owner != np.repeat(twin, np.diff(found.indptr))
    return largest(with_values(found, found.data**2 * foreign), n)


def _marks(profiles: Interactions) -> pd.DataFrame:
    mark = profiles.fingerprints + pd.util.hash_array(profiles.start)
    return pd.DataFrame({"user": profiles.owner, "mark": mark})


def _sample(word: np.ndarray, voice: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and weights of a priority sample: frequent sequences are certain, and none is biased."""
    weight = np.bincount(word, voice)
    priority = weight / np.random.default_rng(0).random(len(weight))
    order = np.argsort(-priority)
    weight = weight[order[:CROWD]].clip(priority[order[CROWD:]].max(initial=0))
    return np.unique(word, return_index=True)[1][order[:CROWD]], weight / weight.sum()
