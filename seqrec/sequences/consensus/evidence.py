"""What a history and a corpus say about a user's next sequences, and the items in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqrec.core.packed import Packed, offsets_of, ranges
from seqrec.core.sparse import holds, lookup, matrix, normalized, rows_of, scaled
from seqrec.core.topk import largest
from seqrec.sequences.consensus.memory import NEIGHBOURS, WIDTH, Memory, Queries

#: Each signal, and the source that it belongs to.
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
HISTORY = 200  # a user's latest sequences that are read
CANDIDATES = 400  # items weighed for one user


class Evidence(NamedTuple):
    """For a batch of queries: a row for each candidate item, and likely next sequences."""

    query: np.ndarray
    item: np.ndarray
    shares: np.ndarray  # candidate x signal
    features: np.ndarray  # candidate x feature
    own: sparse.csr_array  # query x distinct sequence of the histories
    similar: sparse.csr_array  # query x row of the corpus


class Past:
    """The latest sequences of a batch of queries, one row each."""

    def __init__(self, queries: Queries, memory: Memory) -> None:
        source, self.size = queries.profiles, np.minimum(queries.size, HISTORY)
        self.rows = ranges(queries.stop - self.size, self.size)
        self.query = np.repeat(np.arange(len(queries)), self.size)
        self.last = np.cumsum(self.size) - 1
        self.age = self.last[self.query] - np.arange(len(self.rows))
        self.days = (source.start[queries.stop - 1][self.query] - source.start[self.rows]) / 86_400
        offsets = source.sequences.offsets
        self.lengths = offsets[self.rows + 1] - offsets[self.rows]
        self.last_item = source.sequences.codes[offsets[queries.stop] - 1]
        self.sequences: Packed = source.sequences.take(self.rows, WIDTH)
        self.holds = holds(self.sequences, len(source.items) + 1)
        self.shares = scaled(self.holds, memory.stake(self.lengths))

    def weighing(self, weights: np.ndarray) -> sparse.csr_array:
        """Query x row: these weights, each under its own query."""
        cells = weights.astype(np.float32), np.arange(len(weights)), offsets_of(self.size)
        return sparse.csr_array(cells, shape=(len(self.size), len(weights)))

    def routine(self) -> np.ndarray:
        """For each row, how like the last sequence its predecessor was."""
        unit = normalized(self.holds, 2)
        likeness = unit.multiply(unit[self.last[self.query]]).sum(axis=1)
        return np.roll(likeness**2, 1) * (self.age < self.size[self.query] - 1)

    def tail(self) -> sparse.csr_array:
        """Query x item: how near the end of the history the item stands."""
        query, codes = self.query[self.sequences.rows], self.sequences.codes
        steps = self.sequences.offsets[self.last + 1][query] - 1 - np.arange(len(codes))
        return matrix(
            0.8 ** steps.clip(0, 200), query, codes, (len(self.size), self.holds.shape[1])
        )


def gather(memory: Memory, queries: Queries, own_mix: Sequence[float] = (1, 1, 1)) -> Evidence:
    """The evidence for queries, none of them empty. ``own_mix`` weighs the three own signals."""
    past, twin, new = Past(queries, memory), queries.twin, memory.n_items - 1
    weights = (0.98**past.age, 0.6**past.age, past.routine())
    own = [normalized(past.weighing(each)) for each in weights]
    ever, lately, routine = (each @ past.shares for each in own)
    near, far = memory.walk(ever + lately)
    for each in near, far:
        each.resize(ever.shape)  # the histories may hold new items
    taste = normalized(ever + lately) + normalized(near + far)
    close = memory.similar_sequences(taste, twin)
    before = memory.similar_sequences(past.holds[past.last], twin, followed=True)
    together, after = normalized(close), normalized(memory.following(before, steps=3))
    onward = memory.onward(past.last_item.clip(0, new), twin)
    period = memory.period(queries.profiles.start[queries.stop - 1])
    theirs = [
        together @ memory.shares,
        after @ memory.shares,
        normalized(memory.similar_users(taste, twin)) @ memory.tastes,
        normalized(onward),
        near,
        far,
        largest(memory.trends, CANDIDATES)[period],
    ]
    for each in theirs:
        each.resize(ever.shape)
    signals = [ever, lately, routine, *theirs]
    candidates = largest(sum(signals[1:], ever), CANDIDATES).sorted_indices()
    query, item = rows_of(candidates), candidates.indices
    code, me = item.clip(0, new), twin[query]

    def at(cells: sparse.csr_array) -> np.ndarray:
        return lookup(cells, query, item)

    def mine(cells: sparse.csr_array) -> np.ndarray:
        return lookup(cells, me.clip(0), code) * (me >= 0)

    my_count = mine(memory.user_counts)
    users = memory.n_users[code] - (my_count > 0)
    always = (memory.popularity[code] - mine(memory.user_shares)).clip(0) / len(memory.corpus.users)
    trend = lookup(memory.trends, period[query], code) * (users > 0)
    shares = np.column_stack([*map(at, signals[:-1]), trend, always])

    counts = past.weighing(np.ones(len(past.rows))) @ past.holds
    of_items = [
        at(counts),
        at(past.holds[past.last]),
        at(past.tail()),
        at(past.weighing(1 / (1 + past.days)) @ past.holds),
        users,
        (memory.n_sequences[code] - my_count + 1) / (users + 1),  # how often people return to it
        shares[:, 3:-1] / (always[:, None] + 1e-5),  # how much each signal lifts it
    ]
    of_queries = [
        queries.size,
        own[0] @ np.log(past.lengths),
        past.lengths[past.last],
        np.diff(counts.indptr) / counts.sum(axis=1),  # how seldom the user repeats
        past.days[past.last - past.size + 1],
        close.max(axis=1).toarray(),
        before.sum(axis=1),
        onward.sum(axis=1),
        np.bincount(query, shares[:, 0] * memory.rarity[code]) / ever.sum(axis=1),
    ]
    features = np.column_stack([shares, *of_items, np.column_stack(of_queries)[query]])
    likely = (own[0] * own_mix[0] + own[1] * own_mix[1] + own[2] * own_mix[2]).tocoo()
    word, shape = (
        queries.profiles.lexicon.word[past.rows],
        (len(queries), len(queries.profiles.lexicon.words)),
    )
    return Evidence(
        query,
        item,
        shares,
        features.astype(np.float32),
        own=normalized(largest(matrix(likely.data, likely.row, word[likely.col], shape), 60)),
        similar=normalized(largest(together + after, NEIGHBOURS)),
    )
