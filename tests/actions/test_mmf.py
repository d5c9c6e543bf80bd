import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import seqrec
from seqrec import ALS, MMF, SeqrecError
from seqrec.actions.base import Excluded
from seqrec.actions.factors import Factors
from seqrec.papers import gurbanov_ricci

LOG = seqrec.simulate(users=40, items=30)


@given(st.integers(1, 60), st.integers(1, 40), st.integers(0, 9))
def test_top_equals_a_full_sort_of_the_papers_fold_in(items, k, seed):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=(items, 4)).astype("f")
    p, c = rng.random((5, items)) < 0.5, rng.uniform(0.5, 9, (5, items))
    p[:, 0] = True
    pairs, blocked = rng.random((5, items)) < 0.3, rng.random(items) < 0.2
    preferences = sparse.csr_matrix(np.where(p, c, -c), dtype="f")
    picks = Factors(y, 2.0).top(preferences, Excluded(sparse.csr_matrix(pairs), blocked), k)
    for user, scores in enumerate(gurbanov_ricci.als_step(p, c, y, 2.0) @ y.T):
        expected = np.sort(scores[~pairs[user] & ~blocked])[::-1][:k]
        np.testing.assert_allclose(picks.score[picks.user == user], expected, atol=1e-4)
        np.testing.assert_allclose(scores[picks.item[picks.user == user]], expected, atol=1e-4)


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
