"""Logistic regression that shrinks towards given weights, with its curvature for intervals."""

import numpy as np
from scipy.special import expit

from seqrec.core.threads import one_blas_thread


@one_blas_thread()
def fit_logistic(
    design: np.ndarray,
    hits: np.ndarray,
    trials: np.ndarray,
    precision: np.ndarray,
    prior: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The most probable weights under a normal prior, and their covariance (Newton's method)."""
    prior = np.zeros(design.shape[1]) if prior is None else prior

    def loss(weights: np.ndarray) -> float:
        odds = design @ weights
        return trials @ np.logaddexp(0, odds) - hits @ odds + precision @ (weights - prior) ** 2 / 2

    weights, best = prior, loss(prior)
    for _ in range(100):
        chance = expit(design @ weights)
        slope = design.T @ (trials * chance - hits) + precision * (weights - prior)
        scaled = design * np.sqrt(trials * chance * (1 - chance))[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(precision))
        step = covariance @ slope
        if slope @ step < 1e-6:
            break
        while (tried := loss(weights - step)) > best:
            step = step / 2
        weights, best = weights - step, tried
    return weights, covariance
