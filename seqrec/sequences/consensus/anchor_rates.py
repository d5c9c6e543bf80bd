"""Learn how much of a middle each item will make up, given a start or an end.

For each kind of query this is a conditional logit (McFadden, 1974): a softmax over the candidates
of a weighted sum of their features. The weights start from priors, which a small log leaves nearly
as they are. Boosted trees did no better on validation data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from seqrec.core.packed import offsets_of
from seqrec.core.progress import progress
from seqrec.core.sparse import holds
from seqrec.data.splits import user_folds
from seqrec.sequences.consensus.anchors import (
    FEATURES,
    AnchoredEvidence,
    Transitions,
    gather_anchored,
)
from seqrec.sequences.consensus.memory import Memory
from seqrec.sequences.consensus.past import Past, under_queries
from seqrec.sequences.consensus.rates import FOLDS
from seqrec.sequences.decoder import WIDTH
from seqrec.sequences.lists import packed
from seqrec.sequences.query import NO_END, Query

#: The kinds of query: the next item or the rest after a start, and the way to an end from a start
#: or from anywhere.
NEXT, REST, TRIP, APPROACH = range(4)
#: How many real sequences each kind learns from. Thirty weights need no more.
EXAMPLES = {NEXT: 1_500, REST: 700, TRIP: 1_000, APPROACH: 300}
PER_USER = 30  # sequences, so that no one user sets the weights
PRECISION = 10.0  # of the Gaussian prior on each weight: a standard deviation of about 0.3
PRIOR = np.array(list(FEATURES.values()))


class Examples(NamedTuple):
    """Candidates for questions made of real sequences, and the weight of those that were right."""

    features: np.ndarray
    truth: np.ndarray
    sizes: np.ndarray  # how many candidates each question has


def kind_of(query: Query) -> int:
    if query.end != NO_END:
        return TRIP if len(query.start) else APPROACH
    return NEXT if query.room[1] == 1 else REST


def predict(weights: np.ndarray, evidence: AnchoredEvidence, asked: Sequence[Query]) -> np.ndarray:
    """The share of each candidate; those of a query sum to 1."""
    kinds = np.array([kind_of(query) for query in asked])[evidence.candidates.query]
    logits = np.einsum("cf,cf->c", evidence.features, weights[kinds])
    sizes = np.diff(evidence.candidates.bounds)
    return _softmax(logits, sizes[sizes > 0])


def learn(memory: Memory, seed: int) -> np.ndarray:
    """Kind x feature: the weights that best predict held-out users' sequences from their ends."""
    corpus, rng = memory.corpus, np.random.default_rng(seed)
    sizes = {"folds": FOLDS, "per_user": PER_USER, "limit": 2 * FOLDS * max(EXAMPLES.values())}
    folds = user_folds(memory.owner, memory.lengths > 1, len(corpus.users), rng, **sizes)
    found: dict[int, list[Examples]] = {kind: [] for kind in EXAMPLES}
    wanted = dict(EXAMPLES)
    for others, rows in progress(folds, "learning to follow a query"):
        if not any(wanted.values()):
            break
        their_memory = Memory(corpus.take(np.flatnonzero(others)))
        index = their_memory, Transitions(their_memory)
        for kind in EXAMPLES:
            long_enough = rows[memory.lengths[rows] > 1 + (kind == TRIP)]
            chosen = rng.permutation(long_enough)[: wanted[kind]]
            wanted[kind] -= len(chosen)
            if len(chosen):
                found[kind].append(_examples(memory, *index, chosen, kind, rng))
    return np.array([_fit(found[kind]) for kind in EXAMPLES])


def _examples(
    memory: Memory,
    their_memory: Memory,
    transitions: Transitions,
    rows: np.ndarray,
    kind: int,
    rng: np.random.Generator,
) -> Examples:
    """Hide the middles of these sequences, and ask a corpus that lacks their users."""
    codes, offsets = memory.sequences.codes, memory.sequences.offsets
    no_start = codes[:0]
    anything = Query(
        no_start, NO_END, 1, 1, np.ones(memory.n_items, bool), True, True, no_start, offsets[:1]
    )
    asked, middles = zip(
        *(_question(anything, codes[offsets[row] : offsets[row + 1]], kind, rng) for row in rows),
        strict=True,
    )
    past = Past.before(memory.corpus, memory.owner[rows], rows)
    candidates, features, _, _ = gather_anchored(their_memory, transitions, past, asked)
    answers = packed(middles)
    # The items of one sequence are far from independent, so n of them count as the root of n.
    truth = (
        candidates.at(holds(answers, memory.n_items)) / np.sqrt(answers.lengths)[candidates.query]
    )
    answerable = np.bincount(candidates.query, truth, len(rows)) > 0
    keep = answerable[candidates.query]
    return Examples(features[keep], truth[keep], np.diff(candidates.bounds)[answerable])


def _question(
    anything: Query, sequence: np.ndarray, kind: int, rng: np.random.Generator
) -> tuple[Query, np.ndarray]:
    """A query of this kind that the sequence answers, and the middle that it leaves to find."""
    n = len(sequence)
    if kind in (TRIP, APPROACH):
        given = int(kind == TRIP)
        start, end = sequence[:given], int(sequence[-1])
        return anything._replace(start=start, end=end, shortest=n, longest=n), sequence[given:-1]
    given = int(rng.integers(n // 2)) + 1  # people ask while most of a sequence is still to come
    longest = given + (1 if kind == NEXT else WIDTH)
    query = anything._replace(start=sequence[:given], shortest=given + 1, longest=longest)
    return query, sequence[given:longest]


def _fit(parts: list[Examples]) -> np.ndarray:
    """The weights of highest posterior, by Newton's method."""
    if not sum(len(each.sizes) for each in parts):
        return PRIOR
    features, truth, sizes = map(np.concatenate, zip(*parts, strict=True))
    features, firsts = features.astype(float), offsets_of(sizes)[:-1]
    totals = np.add.reduceat(truth, firsts)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chance, away = _softmax(features @ weights, sizes), weights - PRIOR
        value = -truth @ np.log(chance + 1e-300) + PRECISION / 2 * away @ away
        return value, (chance * np.repeat(totals, sizes) - truth) @ features + PRECISION * away

    def curvature(weights: np.ndarray) -> np.ndarray:
        """The covariance of the features under each question's softmax, summed."""
        chance = _softmax(features @ weights, sizes)
        means = under_queries(chance, offsets_of(sizes)) @ features
        spread = features * np.sqrt(chance * np.repeat(totals, sizes))[:, None]
        return spread.T @ spread - (means.T * totals) @ means + PRECISION * np.eye(len(PRIOR))

    return minimize(loss, PRIOR, jac=True, hess=curvature, method="trust-exact", tol=0.1).x


def _softmax(logits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Within each run of these sizes, none of them 0."""
    firsts = offsets_of(sizes)[:-1]
    odds = np.exp(logits - np.repeat(np.maximum.reduceat(logits, firsts), sizes))
    return odds / np.repeat(np.add.reduceat(odds, firsts), sizes)
