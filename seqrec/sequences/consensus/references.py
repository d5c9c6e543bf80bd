"""From evidence and rates to a distribution over next sequences: a weighted pool of real ones."""

from collections.abc import Collection, Sequence

import numpy as np

from seqrec.core.packed import Packed, offsets_of, ranges
from seqrec.core.sparse import row
from seqrec.sequences.consensus import anchor_rates
from seqrec.sequences.consensus.anchors import Neighbours, Transitions, gather_anchored
from seqrec.sequences.consensus.evidence import gather
from seqrec.sequences.consensus.memory import Memory
from seqrec.sequences.consensus.past import Past
from seqrec.sequences.consensus.rates import RateModel
from seqrec.sequences.decoder import WIDTH, Rates, References, fitness
from seqrec.sequences.query import NO_END, Query

SPLIT = 60  # the weightiest references, which stand for their parts too
PARTS = np.array([(0, 2), (2, 4), (0, 1), (3, 4), (1, 3)])  # from and to, in quarters
OWN = 4.0  # what one of the user's sequences counts beside another's that fits a query as well
BEGINNINGS = np.array([(0, 1), (0, 2), (0, 3)])
ROUTE = 0.01  # of the pool's weight: enough to settle an order that real trips leave open
STOPPING = 0.7  # the share of an ending's weight that goes to its beginnings: people stop anywhere


def from_histories(
    memory: Memory,
    learned: RateModel,
    without: Collection[str],
    past: Past,
    asked: Sequence[Query],
    plain: np.ndarray,
) -> list[References]:
    """For queries with no start or end: own, similar and popular sequences, in that order.

    ``plain`` marks those that ask for nothing, and so share the popular ones as they are.
    """
    evidence, kept = gather(memory, past, () if plain.all() else asked), learned.without(without)
    rates, mix = kept.predict(evidence), kept.sources.to_numpy()
    own_weights = learned.mix[:3] @ evidence.own
    own_weights /= np.bincount(past.query, own_weights)[past.query]
    # Where a user's own sequences return exactly, and not just their items, parts matter less.
    share_of_parts = max(0, 1 - memory.repeats / learned.sources["own"]) / 2

    crowd_rows, crowd_weights = memory.crowd
    everyone = References(memory.sequences.take(crowd_rows), mix[2] * crowd_weights)

    pools = []
    for q, query in enumerate(asked):
        own_rows = np.arange(past.bounds[q], past.bounds[q + 1])
        similar_rows, similar_weights = row(evidence.similar, q)
        own = References.conditioned(
            query, past.sequences, own_rows, mix[0] * own_weights[own_rows]
        )
        similar = References.conditioned(
            query, memory.sequences, similar_rows, mix[1] * similar_weights
        )
        crowd = everyone
        if not plain[q]:
            crowd = References.conditioned(query, memory.sequences, crowd_rows, everyone.weights)
        pool = References.join([own, similar, crowd])
        pool = _with_parts(pool, PARTS, share_of_parts, among=len(own_rows) + len(similar_rows))
        span = evidence.candidates.span(q)
        items = evidence.candidates.item[span]
        pools.append(pool._replace(rates=Rates(items, rates[span], memory.typical)))
    return pools


def from_anchors(
    memory: Memory,
    transitions: Transitions,
    weights: np.ndarray,
    past: Past,
    asked: Sequence[Query],
) -> list[References]:
    """For queries with a start or an end: what the user and others did from there, or to there."""
    evidence = gather_anchored(memory, transitions, past, asked)
    rates, progress = anchor_rates.predict(weights, evidence, asked), evidence.progress
    pools = []
    for q, query in enumerate(asked):
        own, others = _middles(evidence.own, q, query), _middles(evidence.others, q, query)
        pool = References.join([own._replace(weights=OWN * own.weights), others])
        if query.end == NO_END and query.room[0] < query.room[1]:
            pool = _with_parts(pool, BEGINNINGS, STOPPING)
        span = evidence.candidates.span(q)
        items = evidence.candidates.item[span]
        if len(query.start) and query.end != NO_END and len(items):
            pool = _with_route(pool, items, rates[span], progress[span])
        pools.append(pool._replace(rates=Rates(items, rates[span], exact=True, source=1)))
    return pools


def _middles(neighbours: Neighbours, q: int, query: Query) -> References:
    span, parts = slice(*neighbours.bounds[q : q + 2]), neighbours.parts[q]
    fit = fitness(query, parts, neighbours.lengths[span])
    return References(parts.middles, fit * neighbours.likeness[span] ** 2)


def _with_route(
    pool: References, items: np.ndarray, rates: np.ndarray, progress: np.ndarray
) -> References:
    """One more reference, of the likeliest items in order from the start to the end.

    It says which comes first of two items that no real trip holds together.
    """
    assert pool.source is not None
    likely = np.argsort(-rates, kind="stable")[:WIDTH]
    route = items[likely[np.argsort(progress[likely], kind="stable")]]
    return References(
        Packed.join([pool.sequences, Packed(route, np.array([0, len(route)]))]),
        np.append(pool.weights, ROUTE * (pool.weights.sum() or 1.0)),
        np.append(pool.source, 1),
    )


def _with_parts(
    pool: References, parts: np.ndarray, share: float, among: int | None = None
) -> References:
    """People often repeat only a part of a sequence, so its parts get a share of its weight."""
    assert pool.source is not None
    heavy = np.argsort(-pool.weights[:among], kind="stable")[:SPLIT]
    rows, (begin, end) = np.repeat(heavy, len(parts)), np.tile(parts, (len(heavy), 1)).T
    whole = pool.sequences.lengths[rows]
    first, stop = whole * begin // 4, -(-whole * end // 4)  # rounded outwards
    codes = pool.sequences.codes[ranges(pool.sequences.offsets[rows] + first, stop - first)]

    weights = np.append(pool.weights, pool.weights[rows] * share / len(parts))
    weights[heavy] *= 1 - share
    sequences = Packed.join([pool.sequences, Packed(codes, offsets_of(stop - first))])
    return References(sequences, weights, np.append(pool.source, pool.source[rows]))
