"""ALS and MMF, held to the multi-action paper's plain code."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqrec
from seqrec.papers import gurbanov_ricci as paper

ACTIONS, USERS, ITEMS = ["buy", "cart", "view"], list(range(30)), list(range(20))
WEIGHTS = [1, 2, -0.5]
REGULARIZATION = 5


@pytest.fixture(scope="module")
def log():
    """Two tastes, so that two factors have one clear optimum. Nobody buys an item twice."""
    rng = np.random.default_rng(0)
    rows = []
    for user in USERS:
        liked = rng.permutation(ITEMS[user % 2 :: 2])
        rows += [(user, item, "buy") for item in liked[:4]]
        rows += [(user, item, "cart") for item in liked[3:6]]
        rows += [(user, item, "view") for item in rng.choice(ITEMS, 6)]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "action"])


@pytest.fixture(scope="module")
def a(log):
    return paper.counts(log, ACTIONS, USERS, ITEMS)


def dense(table, column, missing):
    matrix = np.full((len(USERS), len(ITEMS)), float(missing))
    matrix[table["user_id"], table["item_id"]] = table[column]
    return matrix


def test_the_film_example():
    #             watched and opened, opened, saved, untouched
    a = np.array([[[1, 0, 0, 0]], [[1, 1, 0, 0]], [[0, 0, 1, 0]]])
    assert paper.indicator(a, [1, -0.5, 0.25]).tolist() == [[1, 0, 1, 0]]
    assert paper.confidence(a, [1, -0.5, 0.25]).tolist() == [[41, 21, 11, 1]]


@given(st.integers(-8, 8), st.integers(-8, 8), st.integers(1, 50))
def test_mmf_gives_every_pair_the_plain_p_and_c(log, a, cart, view, alpha):
    weights = [1, cart / 4, view / 4]
    given_weights = dict(zip(ACTIONS, weights, strict=True))
    model = seqrec.MMF("buy", weights=given_weights, alpha=alpha, factors=2, iterations=1).fit(log)
    pairs = model.preferences(log)
    np.testing.assert_array_equal(dense(pairs, "p", 0), paper.indicator(a, weights))
    np.testing.assert_allclose(dense(pairs, "c", 1), paper.confidence(a, weights, alpha), rtol=1e-5)


def test_an_als_step_is_the_minimum_of_the_objective(a):
    p, c = paper.indicator(a, WEIGHTS), paper.confidence(a, WEIGHTS)
    rng = np.random.default_rng(0)
    y = rng.normal(size=(len(ITEMS), 3))
    x = paper.als_step(p, c, y, REGULARIZATION)
    lowest = paper.objective(p, c, x, y, REGULARIZATION)
    for nudge in rng.normal(0, 1e-5, (10, *x.shape)):
        assert paper.objective(p, c, x + nudge, y, REGULARIZATION) > lowest
        assert paper.objective(p, c, x - nudge, y, REGULARIZATION) > lowest


def test_implicit_reaches_the_objective_of_the_dense_solve(a):
    p, c = paper.indicator(a, WEIGHTS), paper.confidence(a, WEIGHTS, alpha=4)
    dense_fit, stock_fit = (
        paper.objective(p, c, *fit(p, c, 2, REGULARIZATION, iterations=100), REGULARIZATION)
        for fit in (paper.als, paper.als_by_implicit)
    )
    assert stock_fit == pytest.approx(dense_fit, rel=1e-4)


def by_weights(weights):
    return lambda a: (paper.indicator(a, weights), paper.confidence(a, weights, alpha=4))


def by_own_functions(a):
    touched = a.sum(axis=0) > 0
    return a[0] + a[1] > 0, np.where(touched, 8 * a[0] + a[1] / 2, 1)  # c is 0 or below 1 too


OWN = {"indicator": lambda n: n.buy + n.cart > 0, "confidence": lambda n: 8 * n.buy + n.cart / 2}


@pytest.mark.parametrize(
    ("kind", "settings", "p_and_c"),
    [
        (seqrec.ALS, {}, by_weights([1, 0, 0])),
        (seqrec.MMF, {"weights": dict(zip(ACTIONS, WEIGHTS, strict=True))}, by_weights(WEIGHTS)),
        (seqrec.MMF, OWN, by_own_functions),
    ],
)
def test_the_models_recommend_what_plain_als_does(log, a, kind, settings, p_and_c):
    """Factors are unique only up to a rotation, but their products are comparable."""
    x, y = paper.als(*p_and_c(a), 2, REGULARIZATION, iterations=100)
    model = kind(
        "buy", factors=2, regularization=REGULARIZATION, iterations=100, alpha=4, **settings
    )
    recs = model.fit(log).recommend(log, k=5)
    assert recs["score"].to_numpy() == pytest.approx(
        (x @ y.T)[recs["user_id"], recs["item_id"]], abs=1e-3
    )
    for user, items in enumerate(paper.recommend(a, x, y, k=5)):
        scores = recs.loc[recs["user_id"] == user, "score"].to_numpy()
        assert scores == pytest.approx(x[user] @ y[items].T, abs=1e-3)
