"""Gurbanov and Ricci, "Exploiting multiple action types in recommender systems", Section 2.

``a[j, u, i]`` counts the actions of type j by user u on item i, and type 0 is the target. The
paper gives the objective, and leaves the functions p and c open: those here are ours. All arrays
are dense, so keep the log small.
"""

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from numpy import ndarray
from scipy.sparse import csr_matrix


def counts(log: pd.DataFrame, actions: list, users: list, items: list) -> ndarray:
    """The paper's a, from a log. The first of ``actions`` is the target."""
    a = np.zeros((len(actions), len(users), len(items)))
    for action, user, item in zip(log["action"], log["user_id"], log["item_id"], strict=True):
        a[actions.index(action), users.index(user), items.index(item)] += 1
    return a


def evidence(a: ndarray, weights: list[float]) -> ndarray:
    """How strongly a user's actions speak for an item (> 0) or against it (< 0)."""
    # An action counts for less each time that it is repeated.
    terms = np.array([w * np.log2(1 + a_j) for w, a_j in zip(weights, a, strict=True)])
    target, others = terms[0], terms[1:].sum(axis=0)
    # Once the target is done, the other actions can add to it but not take away.
    return target + np.where(a[0] > 0, np.maximum(others, 0), others)


def indicator(a: ndarray, weights: list[float]) -> ndarray:
    """p: 1 where the target is done, as in the paper, or the evidence is positive."""
    return ((a[0] > 0) | (evidence(a, weights) > 0)).astype(int)


def confidence(a: ndarray, weights: list[float], alpha: float = 40.0) -> ndarray:
    """c: 1 where nothing is known, and more with evidence either way."""
    return 1 + alpha * np.abs(evidence(a, weights))


def objective(p: ndarray, c: ndarray, x: ndarray, y: ndarray, regularization: float) -> float:
    """The cost function. x has a row of factors a user, and y a row an item."""
    error = np.sum(c * (p - x @ y.T) ** 2)
    size = np.sum(x**2) + np.sum(y**2)
    return float(error + regularization * size)


def als_step(p: ndarray, c: ndarray, y: ndarray, regularization: float) -> ndarray:
    """The x that minimizes the objective while y is held fixed."""
    ridge = regularization * np.eye(y.shape[1])
    x = []
    for p_u, c_u in zip(p, c, strict=True):
        # A zero gradient gives (Y' C_u Y + λI) x_u = Y' C_u p_u,
        # where C_u is diagonal (Hu, Koren and Volinsky, 2008).
        weighted = y.T * c_u
        x.append(np.linalg.solve(weighted @ y + ridge, weighted @ p_u))
    return np.array(x)


def als(
    p: ndarray, c: ndarray, factors: int, regularization: float, iterations: int = 15, seed: int = 0
) -> tuple[ndarray, ndarray]:
    """Alternating least squares: solve for users and for items in turn."""
    y = np.random.default_rng(seed).random((p.shape[1], factors))
    for _ in range(iterations):
        x = als_step(p, c, y, regularization)
        y = als_step(p.T, c.T, x, regularization)
    return x, y


def als_by_implicit(
    p: ndarray, c: ndarray, factors: int, regularization: float, iterations: int = 15, seed: int = 0
) -> tuple[ndarray, ndarray]:
    """The same objective, minimized by the stock library."""
    # implicit reads a stored v as p = (v > 0) and c = |v|, and no entry as p = 0 and c = 1.
    stored = (p == 1) | (c != 1)
    signed = csr_matrix((np.where(p, c, -c)[stored], np.nonzero(stored)), shape=p.shape)
    model = AlternatingLeastSquares(
        factors, regularization, iterations=iterations, random_state=seed
    )
    model.fit(signed, show_progress=False)
    return model.user_factors, model.item_factors


def recommend(a: ndarray, x: ndarray, y: ndarray, k: int = 10) -> list[list[int]]:
    """Each user's k items with the highest x·y, among those without the target."""
    lists = []
    for predicted, done in zip(x @ y.T, a[0] > 0, strict=True):
        ranking = np.argsort(-predicted).tolist()
        lists.append([item for item in ranking if not done[item]][:k])
    return lists
