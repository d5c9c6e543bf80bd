"""From features to log-odds: a logistic regression with prior weights, and trees on top."""

from dataclasses import dataclass, replace

import numpy as np

from seqrec.actions.logistic import fit_logistic
from seqrec.core.boosting import Trees, boost

#: The weights before any data. With only a handful of target actions, they are the model.
PRIOR_WEIGHTS = {
    "own actions: evidence": 0.7,
    "recency: age": -0.3,
    "recency: items since": -0.2,
    "popularity: all": 0.1,
    "popularity: target": 0.1,
    "trend: all, 16": 0.1,
    "trend: all, 64": 0.1,
    "factors: score": 0.5,
    "similar items: touched, evidence": 0.3,
    "similar items: touched, target": 0.2,
    "similar items: followed, lately": 0.3,
    "buying again: count": 0.7,
    "buying again: lately, 4": 0.3,
}
PRECISION = 60.0  # of the prior on the weight of a standardized feature
INTERCEPT_PRECISION = 0.5  # weak: a few examples settle the base rate
LEAST_SPREAD = 0.1  # a feature that hardly varies must not be free to take a huge weight
TREES_FROM, TREES_HALF = 200, 1_500  # positive examples at which trees start, and have half the say
HARD_NEGATIVES, LEAST_NEGATIVES = 1.5, 50_000  # for the trees: about so many a positive, or in all


@dataclass(eq=False)
class Ranker:
    """Log-odds for one kind of candidate."""

    typical: np.ndarray  # the mean of each feature
    weights: np.ndarray
    intercept: float
    trees: Trees | None
    trust: float  # the trees' share of the result
    offset: float  # undoes the sampling of negative examples
    thinning: float | None = None  # the trees saw a negative with chance exp(linear + thinning)

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        hit: np.ndarray,
        names: list[str],
        kept: float,
        prior_odds: float,
        seed: int,
    ) -> "Ranker":
        """Learn from all positive rows and the share ``kept`` of the negative ones.

        ``prior_odds`` is the log-odds of a typical row before any data.
        """
        n, offset = max(len(rows), 1), float(np.log(kept))
        typical = rows.sum(axis=0, dtype=float) / n
        design = np.column_stack([rows - typical, np.ones(len(rows))])
        spread = np.sqrt(np.einsum("ij,ij->j", design, design)[:-1] / n)
        prior = np.array([*(PRIOR_WEIGHTS.get(name, 0) for name in names), prior_odds - offset])
        precision = np.append(PRECISION * spread.clip(LEAST_SPREAD) ** 2, INTERCEPT_PRECISION)
        fitted, _ = fit_logistic(design, hit.astype(float), np.ones(len(hit)), precision, prior)

        weights = fitted[:-1]
        intercept = float(fitted[-1] - (weights * typical).sum())
        ranker = cls(typical, weights, intercept, None, 0.0, offset)
        if (examples := int(min(hit.sum(), (~hit).sum()))) >= TREES_FROM:
            # Most negatives are easy, and teach the trees little. So they get each with a chance
            # in proportion to its odds under the regression, which ``odds`` then undoes. This is
            # case-control sampling with a pilot model, much as in Fithian and Hastie's "Local
            # case-control sampling" (2014), but every positive is kept.
            ranker.thinning = float(np.log(max(HARD_NEGATIVES, LEAST_NEGATIVES / examples)))
            rows = ranker._with_linear(rows)
            chance = np.exp(ranker._log_chance_kept(rows[:, -1]))
            shown = hit | (np.random.default_rng([seed, 1]).random(len(hit)) < chance)
            ranker.trees = _grow(rows[shown], hit[shown], examples, seed)
            ranker.trust = examples / (examples + TREES_HALF)
        return ranker

    def odds(self, rows: np.ndarray) -> np.ndarray:
        rows = self._with_linear(rows)
        linear = rows[:, -1].astype(float)
        if self.trees is None:
            return linear + self.offset
        boosted = self.trees.raw(rows) + self._log_chance_kept(linear)
        return linear + self.trust * (boosted - linear) + self.offset

    def _log_chance_kept(self, linear: np.ndarray) -> np.ndarray | float:
        return 0.0 if self.thinning is None else np.minimum(linear.astype(float) + self.thinning, 0)

    def _with_linear(self, rows: np.ndarray) -> np.ndarray:
        """The rows, with the regression's log-odds as one more feature for the trees."""
        linear = np.einsum("ij,j->i", rows, self.weights) + self.intercept
        return np.column_stack([rows, linear.astype(np.float32)])


def _grow(rows: np.ndarray, hit: np.ndarray, examples: int, seed: int) -> Trees | None:
    """More and deeper trees where there are more examples; chosen on validation data."""
    # Many features are constant for one kind of candidate, and would still cost their histograms.
    varying = np.append(np.flatnonzero(np.ptp(rows[:, :-1], axis=0)), rows.shape[1] - 1)
    trees = boost(
        "log_loss",
        rows[:, varying],
        hit,
        max_iter=int(np.clip(np.sqrt(examples), 50, 100)),
        learning_rate=0.08,
        max_depth=6 if examples > 5_000 else 4,
        min_samples_leaf=100,
        l2_regularization=10,
        max_features=0.3,
        random_state=seed,
    )
    return trees and replace(trees, feature=varying[trees.feature].astype(np.uint32))
