"""What a history and a corpus say about a user's next sequences, and the items in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqrec.core.sparse import lookup, normalized, scaled
from seqrec.core.topk import largest
from seqrec.sequences.consensus.candidates import Candidates, most_popular, row_sums, summed
from seqrec.sequences.consensus.memory import CANDIDATES, NEIGHBOURS, Memory
from seqrec.sequences.consensus.past import NOBODY, Past
from seqrec.sequences.query import Query

#: Each signal, and the source that it belongs to. Saved weights and trees rely on this order.
SIGNALS = {
    "ever": "own",  # all of the history
    "lately": "own",  # its last few sequences
    "routine": "own",  # what followed when the user did something like their last sequence
    "together": "similar",  # sequences like the history
    "after": "similar",  # what others did after a sequence like the last
    "peers": "similar",  # users like this one
    "onward": "similar",  # what others did just after the last item
    "near": "similar",  # items that stand beside the history's in some sequence
    "far": "similar",  # items a few such steps away
    "trend": "popular",  # everyone, around and after the time of the last sequence
    "always": "popular",  # everyone
}
SOURCES = ("own", "similar", "popular")
EVER, LATELY = 0.98, 0.6  # what a sequence counts beside the next: half-lives of 34 and of 1.4
AFTER = 3  # sequences that count as following a neighbour
RARE = 1e-5  # a share that is added to an item's own, so that the lift of a rare one stays finite


class Evidence(NamedTuple):
    """For a batch of histories: candidate items, and the sequences that may come next."""

    candidates: Candidates
    shares: np.ndarray  # candidate x signal
    features: np.ndarray  # candidate x feature
    own: np.ndarray  # own signal x row of the past: the weight of that sequence
    similar: sparse.csr_array  # query x row of the corpus


class _Others(NamedTuple):
    """What other users did in each history's place."""

    signals: list[sparse.csr_array]  # from "together" to "far"
    sequences: sparse.csr_array  # query x row of the corpus
    strength: list[np.ndarray]  # for each query, how much evidence there was


def gather(memory: Memory, past: Past, asked: Sequence[Query] = ()) -> Evidence:
    """The evidence for histories, none of them empty, among the items that each query may use."""
    own_weights = [
        normalized(past.weighing(each))
        for each in (EVER**past.age, LATELY**past.age, past.routine())
    ]
    past_shares = scaled(past.holds, memory.stake(past.lengths))
    own = [each @ past_shares for each in own_weights]
    others = _ask_others(memory, past, own[0] + own[1])

    period = memory.period(past.time)
    voters = [*own, *others.signals, memory.trending[period]]
    if not all(query.usable.all() for query in asked):  # then the others may have too few to offer
        popular = memory.popularity / len(memory.corpus.users)
        voters.append(most_popular(popular, memory.ranking, asked, CANDIDATES))
    candidates = Candidates.of(summed(voters), CANDIDATES, asked)

    trend, always, of_crowd = _ask_everyone(memory, candidates, past.self_match, period)
    shares = np.column_stack([*map(candidates.at, own + others.signals), trend, always])
    counts = past.weighing(np.ones(len(past.rows))) @ past.holds
    idf = memory.idf[np.minimum(candidates.item, memory.n_items - 1)]
    of_queries = [
        *_describe_histories(past, own_weights[0], counts),
        *others.strength,
        # How rare the user's items are.
        np.bincount(candidates.query, shares[:, 0] * idf, len(past)) / row_sums(own[0]),
    ]
    features = [
        *shares.T,
        *_describe_own_items(past, candidates, counts),
        *of_crowd,
        *(shares[:, 3:-1].T / (always + RARE)),  # how much each of the others' signals lifts it
        *(each[candidates.query] for each in of_queries),
    ]
    own_rows = np.array([each.data for each in own_weights])
    table = np.ascontiguousarray(np.array(features, np.float32).T)
    return Evidence(candidates, shares, table, own_rows, others.sequences)


def _ask_others(memory: Memory, past: Past, own: sparse.csr_array) -> _Others:
    near, far = memory.walk(own)
    halves = np.repeat([[1.0], [0.5], [0.5]], len(past), axis=1)
    taste = memory.terms(summed([normalized(own), near, far], halves))
    close = memory.similar_sequences(taste, past.self_match)
    last = memory.terms(past.holds[past.last])
    before = memory.similar_sequences(last, past.self_match, followed=True)
    together, after = normalized(close), normalized(memory.following(before, AFTER))
    onward = memory.onward(np.minimum(past.last_item, memory.n_items - 1), past.self_match)
    peers = normalized(memory.similar_users(taste, past.self_match))
    signals = [together @ memory.shares, after @ memory.shares, peers @ memory.tastes]
    return _Others(
        signals=[*signals, normalized(onward), near, far],
        sequences=normalized(largest(summed([together, after]), NEIGHBOURS)),
        strength=[row_sums(largest(close, 1)), row_sums(before), row_sums(onward)],
    )


def _ask_everyone(
    memory: Memory, candidates: Candidates, self_match: np.ndarray, period: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Each candidate's share now and always, and two counts; all without the user's own part."""
    item, user = np.minimum(candidates.item, memory.n_items - 1), self_match[candidates.query]

    def own_part(by_user: sparse.csr_array) -> np.ndarray:
        return lookup(by_user, np.maximum(user, 0), item) * (user != NOBODY)

    own_count = own_part(memory.user_counts)
    users = memory.n_users[item] - (own_count > 0)
    always = (memory.popularity[item] - own_part(memory.user_shares)).clip(0)
    trend = memory.trend(period[candidates.query], item) * (users > 0)
    returns = (memory.n_sequences[item] - own_count + 1) / (users + 1)  # sequences for each user
    return trend, always / len(memory.corpus.users), [users, returns]


def _describe_own_items(
    past: Past, candidates: Candidates, counts: sparse.csr_array
) -> list[np.ndarray]:
    """How often the user had each candidate, and how lately: in sequences, events and days."""
    by_days = past.weighing(1 / (1 + past.days)) @ past.holds
    return [candidates.at(each) for each in (counts, past.holds[past.last], past.tail(), by_days)]


def _describe_histories(
    past: Past, weights: sparse.csr_array, counts: sparse.csr_array
) -> list[np.ndarray]:
    return [
        past.stop - past.first,
        weights @ np.log(past.lengths),
        past.lengths[past.last],
        np.diff(counts.indptr) / row_sums(counts),  # how seldom the user repeats an item
        past.days[past.bounds[:-1]],  # how long they have been here
    ]
