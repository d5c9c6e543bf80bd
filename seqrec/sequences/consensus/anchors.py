"""What a corpus and a history say about the middle of a sequence whose start or end is given.

The start's last item and the end are the query's *anchors*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqrec.core.packed import Packed, offsets_of
from seqrec.core.sparse import holds, matrix, normalized, rows_of, with_values
from seqrec.core.topk import largest
from seqrec.sequences.consensus.candidates import Candidates, most_popular, row_sums, summed
from seqrec.sequences.consensus.memory import NEIGHBOURS, Memory
from seqrec.sequences.consensus.past import Past, under_queries
from seqrec.sequences.query import NO_END, Conditioned, Query

#: Each feature of a candidate, and its prior weight in a log-linear model. Most are log(1 + count).
FEATURES = {
    "votes": 0.7,  # the log of the sum of the signals down to "three steps", each scaled to 1
    "endings": 0.1,  # what followed the start's last item, in sequences that resemble the start
    "close endings": 0.5,  # what followed its last two items
    "between": 0.1,  # what stood between the two anchors
    "with all": 0.1,  # what shared a sequence with all the given items
    "own endings": 0.5,  # as "endings", in the user's own history
    "own close endings": 0.3,
    "own similar": 0.3,  # the items of the user's sequences that resemble the start
    "own ever": 0.5,
    "next to start": 0.1,  # steps of a Markov chain, from the anchor and into it
    "into start": 0.0,
    "after start": 0.0,  # the same within a few places
    "before start": 0.0,
    "two from start": 0.1,
    "next to end": 0.0,
    "into end": 0.1,
    "after end": 0.0,
    "before end": 0.0,
    "two from end": 0.1,
    "one step": 0.0,  # a random walk from all the given items
    "two steps": 0.1,
    "three steps": 0.0,
    "users": 0.0,  # popularity
    "inner": 0.0,  # popularity as neither first nor last
    "trend": 0.3,  # the log of its share at the time of the history, over its usual one
    "given": -0.5,  # whether the item is in the start or is the end
    "last": -0.5,  # whether it is the start's last item
    "last but one": 0.0,
    "votes, by room": 0.0,  # a short middle stays close to its anchors,
    "users, by room": 0.0,  # and a long one takes in the famous items
}
CANDIDATES = 100  # more than the rest of nearly any sequence, and a quarter of a plain list's work
SUCCESSORS = 100  # that are kept for each item
WALKERS = 30  # a walk's likeliest items, from which it goes on
FADING = 0.6  # what an item of the start counts beside the one after it
OWN_FADING = 0.93  # and a sequence of the history
PERCENT = 100  # turns a chance into a number that log(1 + x) treats as it does a count
ROOMY = 8  # items of a middle, from which on its length makes no difference


class Transitions:
    """Item x item counts within sequences, in both directions."""

    def __init__(self, memory: Memory) -> None:
        (sequences, weight), n = memory.latest, memory.n_items
        codes, inside = sequences.codes, sequences.positions > 0
        at = np.flatnonzero(inside)
        steps = matrix(weight[at], codes[at - 1], codes[at], (n, n))
        counts = steps, steps.T.tocsr(), memory.ahead, memory.ahead.T.tocsr()
        self.counts = [largest(each, SUCCESSORS) for each in counts]
        self.forward, self.backward = (normalized(largest(each, WALKERS)) for each in counts[:2])
        inner = inside & np.roll(inside, -1)
        self.inner = np.bincount(codes[inner], weight[inner], n)

        # Of sequences that hold as much of what is given, the later ones count a hair more.
        found = memory.sequences_with
        lateness = memory.recency[found.indices] / len(memory.recency)
        self.sequences_with = with_values(found, 1 + lateness / 100)


class Neighbours(NamedTuple):
    """Real sequences under each query; query q has the rows ``bounds[q]:bounds[q + 1]``."""

    parts: list[Conditioned]  # for each query
    bounds: np.ndarray
    likeness: np.ndarray  # to what is given, from 0 to 1
    lengths: np.ndarray  # of the whole sequences

    @classmethod
    def of(cls, asked: Sequence[Query], table: Packed, likeness: sparse.csr_array) -> "Neighbours":
        """The rows of a table that a query x row matrix names, conditioned on their queries."""
        rows = likeness.indices
        rows_of_each = np.split(rows, likeness.indptr[1:-1])
        parts = [
            query.condition(table, its) for query, its in zip(asked, rows_of_each, strict=True)
        ]
        lengths = table.offsets[rows + 1] - table.offsets[rows]
        return cls(parts, likeness.indptr, likeness.data, lengths)

    def endings(self, weights: np.ndarray, n_items: int) -> list[sparse.csr_array]:
        """Query x item: middles after the start's last item, after its last two, and to the end."""
        middles = holds(Packed.join([each.middles for each in self.parts]), n_items)
        matched = np.concatenate([each.matched for each in self.parts])
        arrives = np.concatenate([each.arrives for each in self.parts])
        kinds = weights * (matched > 0), matched > 1, arrives * (0.1 + 0.9 * (matched > 0))
        return [under_queries(each, self.bounds) @ middles for each in kinds]


class AnchoredEvidence(NamedTuple):
    """For a batch of queries: candidate items, and the sequences that pass through the anchors."""

    candidates: Candidates
    features: np.ndarray  # candidate x feature
    own: Neighbours
    others: Neighbours

    @property
    def progress(self) -> np.ndarray:
        """For each candidate, how much more often it stood near the end than near the start."""
        column = dict(zip(FEATURES, self.features.T, strict=True))
        near_start = column["after start"] + column["before start"]
        return column["after end"] + column["before end"] - near_start


def gather_anchored(
    memory: Memory, transitions: Transitions, past: Past, asked: Sequence[Query]
) -> AnchoredEvidence:
    """The evidence for queries that give a start or an end."""
    given, last, last_but_one, end = _given_items(asked, past.n_items)
    known = memory.known(given)
    others, from_others = _ask_others(memory, transitions, past, asked, known)
    own, from_own = _ask_history(past, asked, given)
    signals = [
        *from_others,
        *from_own,
        *_follow_chain(transitions, memory.known(last), transitions.forward),
        *_follow_chain(transitions, memory.known(end), transitions.backward),
        *_walk(memory, known),
    ]

    popular = most_popular(memory.n_users, memory.ranking, asked, CANDIDATES // 2)
    # One is added to each signal's total, so that a single sighting does not count in full.
    scales = 1 / (np.array([row_sums(each) for each in (*signals, popular)]) + 1)
    votes = summed([*signals, popular], scales)
    candidates = Candidates.of(votes, CANDIDATES, asked)

    item = np.minimum(candidates.item, memory.n_items - 1)
    # Logs and powers are taken in double precision: in single, their last bit depends on the CPU.
    log_votes, log_users = np.log(candidates.at(votes), dtype=float), np.log1p(memory.n_users[item])
    room = np.array([query.room[1] for query in asked]).clip(1, ROOMY)
    tightness = np.log(room / ROOMY)[candidates.query]
    features = [
        log_votes,
        *(np.log1p(candidates.at(each), dtype=float) for each in signals),
        log_users,
        np.log1p(transitions.inner[item], dtype=float),
        _trend(memory, past, candidates.query, item),
        candidates.at(given) > 0,
        candidates.at(last),
        candidates.at(last_but_one),
        tightness * log_votes,
        tightness * log_users,
    ]
    return AnchoredEvidence(candidates, np.array(features, np.float32).T, own, others)


def _given_items(asked: Sequence[Query], n_items: int) -> list[sparse.csr_array]:
    """Query x item: all that is given, the start's last item, the one before it, and the end."""
    shape = len(asked), n_items
    starts = [query.start[-ROOMY:] for query in asked]
    start = Packed(np.concatenate(starts), offsets_of(np.array([len(each) for each in starts])))
    ends = np.array([query.end for query in asked])
    ending = np.flatnonzero(ends != NO_END)

    query, item = np.append(start.rows, ending), np.append(start.codes, ends[ending])
    age = start.lengths[start.rows] - 1 - start.positions
    fading = np.append(FADING**age, np.ones(len(ending)))
    age = np.append(age, np.full(len(ending), -1))
    single = [age == 0, age == 1, age == -1]
    return [
        matrix(fading, query, item, shape),
        *(matrix(np.ones(each.sum()), query[each], item[each], shape) for each in single),
    ]


def _ask_others(
    memory: Memory,
    transitions: Transitions,
    past: Past,
    asked: Sequence[Query],
    given: sparse.csr_array,
) -> tuple[Neighbours, list[sparse.csr_array]]:
    """Others' sequences that hold most of what is given, and what they went on to."""
    overlap = normalized(given) @ transitions.sequences_with
    overlap.data *= memory.owner[overlap.indices] != past.self_match[rows_of(overlap)]
    overlap = largest(overlap, NEIGHBOURS)
    others = Neighbours.of(asked, memory.sequences, overlap)
    with_all = with_values(overlap, overlap.data >= 1 - 1e-4) @ memory.holds
    return others, [*others.endings(overlap.data.astype(float) ** 4, memory.n_items), with_all]


def _ask_history(
    past: Past, asked: Sequence[Query], given: sparse.csr_array
) -> tuple[Neighbours, list[sparse.csr_array]]:
    """The user's own sequences, and what they went on to."""
    weights = normalized(given, 2)[past.query].multiply(past.holds)
    cosine = row_sums(weights) / np.sqrt(np.diff(past.holds.indptr))
    own, recent = Neighbours.of(asked, past.sequences, past.weighing(cosine)), OWN_FADING**past.age
    endings, close_endings, _ = own.endings(recent, past.n_items)
    similar = past.weighing(5 * cosine**2) @ past.holds  # a cosine of 0.45 counts as one sighting
    return own, [endings, close_endings, similar, past.weighing(recent) @ past.holds]


def _follow_chain(
    transitions: Transitions, anchor: sparse.csr_array, chain: sparse.csr_array
) -> list[sparse.csr_array]:
    """The counts of what stood around an anchor, and where two steps of a chain lead from it."""
    if not anchor.nnz:
        return [anchor] * 5
    return [*(anchor @ each for each in transitions.counts), PERCENT * anchor @ chain @ chain]


def _walk(memory: Memory, given: sparse.csr_array) -> list[sparse.csr_array]:
    steps = [PERCENT * normalized(given)]
    for _ in range(3):
        steps.append(largest(steps[-1], WALKERS) @ memory.links)
    return steps[1:]


def _trend(memory: Memory, past: Past, query: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Without a history there is no telling when the query is asked, and so no trend."""
    now = memory.trend(memory.period(past.time)[query], item)
    usual = memory.popularity[item] / len(memory.corpus.users)
    few = 5 / (len(memory.owner) * memory.typical)  # the share of five events, against noise
    return np.log((now + few) / (usual + few), dtype=float) * (past.size > 0)[query]
