import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import seqrec
from seqrec.actions import EASE, ItemScorer

LOG = seqrec.simulate(users=60, items=30)


@pytest.mark.parametrize("target_only", [False, True])
def test_scores_are_ridge_regressions_of_each_item_on_the_others(target_only, monkeypatch):
    monkeypatch.setattr("seqrec.actions.ease.ROWS_AT_ONCE", 7)
    monkeypatch.setattr("seqrec.actions.base.SCORES_AT_ONCE", 500)
    read = LOG[LOG["action"] == "buy"] if target_only else LOG
    x = pd.crosstab(read["user_id"], read["item_id"]).clip(upper=1)
    recs = EASE("buy", regularization=5, target_only=target_only).fit(LOG).recommend(LOG)
    recs = recs[recs["source"] == "ease"]
    assert len(recs) > 400
    for item, rows in recs.groupby("item_id"):
        others = x.drop(columns=item)
        ridge = Ridge(5, fit_intercept=False).fit(others, x[item])
        expected = ridge.predict(others.loc[rows["user_id"]])
        np.testing.assert_allclose(rows["score"], expected, atol=1e-4)


def test_items_past_the_bound_are_left_to_the_popular_fill(caplog):
    recs = EASE("buy", max_items=10).fit(LOG).recommend(LOG, k=30)
    users = LOG.groupby("item_id")["user_id"].nunique()
    modelled = recs.loc[recs["source"] == "ease", "item_id"].unique()
    assert sorted(users[modelled]) == sorted(users.nlargest(10))
    assert recs["item_id"].nunique() == 30 and "10 most used of 30 items" in caplog.text


def test_a_scorer_of_ones_own_is_saved_and_checked(tmp_path):
    class Rarest(ItemScorer):
        name = "rarest"

        def _fit(self, log):
            self.users_ = log.pairs.by_item()

        def _score(self, histories):
            return np.tile(1 / self.users_, (len(histories.users), 1))

    model = Rarest("buy").fit(LOG)
    model.save(tmp_path / "model")
    best = seqrec.load_model(tmp_path / "model").recommend(LOG)["score"].max()
    assert best == 1 / LOG.groupby("item_id")["user_id"].nunique().min()
    model.users_ = model.users_[:5]
    with pytest.raises(seqrec.SeqrecError, match="users x items"):
        model.recommend(LOG)


def test_a_scorers_ties_go_to_the_earlier_items():
    class Indifferent(ItemScorer):
        name = "indifferent"

        def _fit(self, log):
            pass

        def _score(self, histories):
            return np.ones(histories.pairs.shape)

    model = Indifferent("buy", repeats="yes").fit(LOG)
    assert model.recommend(LOG[:1], k=3)["item_id"].tolist() == model.items_[:3].tolist()
