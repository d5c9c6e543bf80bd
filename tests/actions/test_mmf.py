import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse

import seqrec
from seqrec import ALS, MMF, SeqrecError
from seqrec.actions.factors import Factors

LOG = seqrec.simulate(users=40, items=30)


def dense_solve(p, c, y, regularization):
    """Each row's minimum of sum c (p - x.y)^2 + regularization |x|^2, from the normal equations."""
    ridge = regularization * np.eye(y.shape[1])
    rows = zip(p, c, strict=True)
    return np.array([np.linalg.solve(y.T * cu @ y + ridge, y.T @ (cu * pu)) for pu, cu in rows])


def counts_of(log, model):
    table = pd.crosstab([log["user_id"], log["item_id"]], log["action"])
    grid = pd.MultiIndex.from_product([range(40), model.items_])
    return {a: table[a].reindex(grid, fill_value=0).to_numpy().reshape(40, -1) for a in table}


def own_functions(n):
    touched = sum(n.values()) > 0
    return n["buy"] + n["cart"] > 0, np.where(
        touched, 8 * n["buy"] + 3 * n["skip"] + n["cart"] / 2, 1
    )


def weighted(n):
    others = 2 * np.log2(1 + n["cart"]) - 0.5 * np.log2(1 + n["view"])
    evidence = np.log2(1 + n["buy"]) + np.where(n["buy"] > 0, others.clip(0), others)
    return evidence > 0, 1 + 40 * abs(evidence)


@pytest.mark.parametrize(
    ("settings", "paper"),
    [
        ({"weights": {"cart": 2, "view": -0.5}}, weighted),
        (
            {
                "indicator": lambda n: n.buy + n.cart > 0,
                "confidence": lambda n: 8 * n.buy + 3 * n.skip + n.cart / 2,  # 0 and below 1 too
            },
            own_functions,
        ),
    ],
)
def test_the_fit_is_a_fixed_point_of_the_papers_objective(settings, paper):
    model = MMF("buy", factors=6, regularization=2, iterations=400, **settings).fit(LOG)
    p, c = paper(counts_of(LOG, model))
    y = model.factors_.items.astype(float)
    x = dense_solve(p, c, y, 2)
    recs = model.recommend(LOG, k=30).query("source == 'mmf'")
    expected = (x @ y.T)[recs["user_id"], model.items_.get_indexer(recs["item_id"])]
    assert len(recs) > 900
    np.testing.assert_allclose(recs["score"], expected, atol=1e-3)
    np.testing.assert_allclose(dense_solve(p.T, c.T, x, 2), y, atol=5e-3)


def test_the_loss_is_as_low_as_implicits_own(demo):
    model = MMF("buy", factors=16, regularization=20).fit(demo)
    table = model.preferences(demo)
    cells = table["user_id"], model.items_.get_indexer(table["item_id"])
    signed = sparse.csr_matrix((table["c"] * (2 * table["p"] - 1), cells))
    stock = AlternatingLeastSquares(16, 20, random_state=0)
    stock.fit(signed, show_progress=False)
    p, c = signed.toarray() > 0, np.where(signed.toarray() == 0, 1, abs(signed.toarray()))

    def loss(y):
        x = dense_solve(p, c, y, 20)
        return (c * (p - x @ y.T) ** 2).sum() + 20 * ((x**2).sum() + (y**2).sum())

    assert loss(model.factors_.items) < 1.01 * loss(stock.item_factors)


@given(st.integers(1, 300), st.integers(1, 40), st.integers(0, 9))
def test_top_equals_a_full_sort(items, k, seed):
    rng = np.random.default_rng(seed)
    factors = Factors(rng.normal(size=(items, 4)).astype("f"), 1.0)
    users, excluded = rng.normal(size=(5, 4)).astype("f"), rng.random((5, items)) < 0.3
    picks = factors.top(users, sparse.csr_matrix(excluded), k)
    for user, scores in enumerate(users @ factors.basis.T):
        expected = [item for item in np.argsort(-scores) if not excluded[user, item]][:k]
        assert picks.item[picks.user == user].tolist() == expected


def test_opened_but_not_watched_is_evidence_against(make_log):
    tastes = ["abd", "ace"] * 20
    rows = [f"u{user} {film} watch" for user, films in enumerate(tastes) for film in films]
    model = MMF("watch", weights={"open": -0.5}).fit(make_log(*rows, "u0 a open"))
    plain, opened = (
        model.recommend([("a", "watch"), *more]).set_index("item_id")["score"]
        for more in ([], [("b", "open")])
    )
    assert plain["d"] == pytest.approx(plain["e"], rel=0.01)
    assert opened["b"] < 0.8 * opened["c"] and opened["d"] < 0.8 * opened["e"]


def test_als_sees_the_target_alone():
    model = ALS("buy").fit(LOG)
    table = model.preferences(LOG)
    assert len(table) == (LOG["action"] == "buy").sum() == table["p"].sum()
    assert model.recommend([(1, "view")])["source"].eq("popular").all()


def test_learned_weights_have_the_planted_signs(demo):
    model = MMF("buy").fit(demo)
    weights = model.weights_
    assert (
        weights["buy"] > weights["cart"] > weights["view"] > weights["ping"] == 0 > weights["skip"]
    )
    skipped = model.preferences(demo[:2].assign(user_id=0, item_id=0, action=["view", "skip"]))
    assert skipped["p"].item() == 0 and skipped["c"].item() > 1


def test_own_functions_are_refused_when_saving(tmp_path):
    with pytest.raises(SeqrecError, match="holds no code"):
        MMF("buy", indicator=lambda n: n.buy > 0).fit(LOG).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": {"crat": 1}}, "did you mean 'cart'"),
        ({"weights": {"cart": np.nan}}, "map actions to numbers"),
        ({"indicator": lambda n: n.view / 2}, "0 or 1"),
        ({"indicator": lambda n: n["bought"]}, "columns buy, cart"),
        ({"confidence": lambda n: -n.view}, "0 or more"),
        ({"regularization": 0}, "above 0"),
        ({"factors": 0}, "factors must be"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(SeqrecError, match=message):
        MMF("buy", **settings).fit(LOG)
