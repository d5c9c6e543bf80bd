"""What the learned model knows of the items at one moment of a log."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from seqrec.actions.als import ALS, evidence_of
from seqrec.actions.effects import MainEffects
from seqrec.actions.factors import Factors, preference_matrix
from seqrec.actions.learned import features, repurchase
from seqrec.actions.learned.features import Features
from seqrec.actions.recency import end_of
from seqrec.core import similarity
from seqrec.core.interactions import Interactions
from seqrec.core.pairs import Pairs
from seqrec.core.parts import stored_as

MAIN_ACTIONS = 4  # the commonest other actions have features of their own
LEAST_WEIGHT = 0.02  # an action whose effect is not yet clear still shows some interest
# Matrix factorization makes up for the thin item-kNN counts of a small log. On a large one it took
# a third of the time and added nothing on validation data, so there it is left out.
MOST_PAIRS_TO_FACTORIZE = 200_000
FACTORS, REGULARIZATION, ITERATIONS = 64, 50.0, 4  # one signal among many need not converge
#: The features by which items are charted. The charts take turns to name a candidate.
CHARTS = ["popularity: target", "trend: all, 16", "trend: all, 64", "trend: all, 256"]


@dataclass(eq=False)
class Scales:
    """What is set once for a log, so that a feature means the same at every moment of it."""

    weights: np.ndarray  # of each action, as evidence
    effect: np.ndarray  # of each action on the target's log-odds; the first is the intercept
    main: list[int]  # the commonest other actions
    half_lives: np.ndarray | None  # in seconds
    repeats: bool = False
    factorize: bool = True

    @classmethod
    def of(cls, log: Interactions, repeats: bool) -> "Scales":
        effects = MainEffects.of(log)
        weights = effects.weights()
        weights[weights == 0] = LEAST_WEIGHT
        uses = (log.pairs.counts[:, 1:] > 0).sum(axis=0)
        main = np.argsort(-uses, kind="stable")[:MAIN_ACTIONS] + 1
        half_lives = None if log.time is None else np.ptp(log.time) / features.SPANS
        factorize = len(log.pairs) <= MOST_PAIRS_TO_FACTORIZE
        return cls(weights, effects.effect, main.tolist(), half_lives, repeats, factorize)

    def expected(self, pairs: Pairs) -> np.ndarray:
        """The chance of the target in each pair, from its other actions alone."""
        odds = np.full(len(pairs), self.effect[0])
        for action in range(1, len(self.effect)):
            odds += self.effect[action] * (pairs.counts[:, action] > 0)
        return expit(odds)


@dataclass(eq=False)
class Signals:
    """Items' features, item-kNN similarities and factors, from a log up to ``end``."""

    scales: Scales
    end: float
    items: Features
    similarities: dict[str, sparse.csr_array] = stored_as("links")
    charted: np.ndarray = stored_as("leaders")  # all known items, popular and trending ones first
    factors: Factors | None = None

    @classmethod
    def of(
        cls, log: Interactions, scales: Scales, seed: int, by_touch: sparse.csr_array | None = None
    ) -> "Signals":
        """``by_touch`` may hold a :func:`similarity_by_touch` that is already worked out."""
        pairs, end = log.pairs, end_of(log)
        similarities = {"touched": similarity_by_touch(pairs) if by_touch is None else by_touch}
        if len(log.actions) > 1:  # with one action, whatever is touched is chosen
            touched = np.ones(len(pairs), bool)
            similarities["touched then chosen"] = similarity.together(pairs, touched, pairs.done)
            similarities["chosen"] = similarity.together(pairs, pairs.done, pairs.done)

        expected, evidence = scales.expected(pairs), evidence_of(pairs, scales.weights)
        items = features.of_items(pairs, scales.main, expected, similarities["touched"])
        if scales.half_lives is not None:
            similarities["followed"] = similarity.followed(log, evidence)
            items |= features.of_trends(log, end, scales.half_lives)
        if scales.repeats:
            items |= repurchase.of_items(repurchase.Purchases(log, end))
        items = {name: values.astype(np.float32) for name, values in items.items()}

        charts = np.stack([items[name] for name in CHARTS if name in items], axis=1)
        charted = pd.unique(np.argsort(-charts, axis=0, kind="stable").ravel())
        signals = cls(scales, end, items, similarities, charted[pairs.by_item()[charted] > 0])
        if scales.factorize:
            # In float64, so that CPUs agree on the score once it is rounded to float32.
            settings = FACTORS, REGULARIZATION, ITERATIONS, seed, np.float64
            signals.factors = Factors.fit(preferences(pairs, evidence), *settings)
        return signals

    @cached_property
    def any_similarity(self) -> sparse.csr_array:
        """The sum of the similarities."""
        return sum(self.similarities.values())


def preferences(pairs: Pairs, evidence: np.ndarray) -> sparse.csr_matrix:
    """The indicator and confidence of :class:`seqrec.MMF` at its default settings."""
    return preference_matrix(pairs, evidence > 0, 1 + ALS.alpha * np.abs(evidence))


def similarity_by_touch(pairs: Pairs) -> sparse.csr_array:
    """The cosine of items that the same users touched: the costliest of the signals."""
    every = np.ones(len(pairs), bool)
    return similarity.together(pairs, every, every, leave_one_out=True)
