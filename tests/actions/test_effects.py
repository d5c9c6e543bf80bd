import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import seqrec
from seqrec.actions import action_effects
from seqrec.data.simulator import DELAYS


def effects_of(log):
    return action_effects(log, "buy").set_index(["kind", "pattern"])


@pytest.mark.parametrize("dropped", [[], ["timestamp"]])
def test_planted_signs_are_found(demo, dropped):
    effects = effects_of(demo.drop(columns=dropped))
    for kind, prefix in ("action", ""), ("combination", "view + "):
        cart, skip, ping = (effects.loc[kind, prefix + a] for a in ("cart", "skip", "ping"))
        assert cart["low"] > 1 and skip["high"] < -1
        assert -0.4 < ping["low"] < 0 < ping["high"] < 0.4


def test_planted_orders_and_delays_are_found(demo):
    orders = effects_of(demo).loc["order"]
    assert orders["low"]["skip, then cart"] > 0 > orders["high"]["cart, then skip"]
    carted = orders.loc["view, then cart"]
    assert carted["gap"].total_seconds() == pytest.approx(DELAYS["cart"], rel=0.15)
    assert carted["delay"].total_seconds() == pytest.approx(DELAYS["buy"], rel=0.15)


def test_effects_equal_a_logistic_regression_over_all_pairs(demo):
    grid = pd.MultiIndex.from_product([demo["user_id"].unique(), demo["item_id"].unique()])
    shown = pd.crosstab([demo["user_id"], demo["item_id"]], demo["action"]).reindex(grid) > 0
    oracle = LogisticRegression(C=16, solver="newton-cholesky", tol=1e-9)
    oracle.fit(shown.drop(columns="buy"), shown["buy"])
    ours = effects_of(demo).loc["action", "effect"][oracle.feature_names_in_]
    np.testing.assert_allclose(ours, oracle.coef_[0], atol=1e-3)


def test_intervals_cover_noise_as_often_as_they_claim():
    logs = (seqrec.simulate(users=60, items=60, seed=seed) for seed in range(40))
    ping = pd.DataFrame([effects_of(log).loc["action", "ping"] for log in logs])
    assert ((ping["low"] < 0) & (ping["high"] > 0)).mean() >= 0.85
    assert ping["effect"].std() > 0.6 * (ping["high"] - ping["low"]).mean() / 3.92


def test_a_consequence_of_the_target_is_no_predictor(demo):
    bought = demo[demo["action"] == "buy"][::3]
    refunds = bought.assign(action="refund", timestamp=bought["timestamp"] + pd.Timedelta("2D"))
    assert effects_of(pd.concat([demo, refunds])).loc[("action", "refund"), "low"] < 0


def test_a_log_of_one_action_is_explained(demo):
    with pytest.raises(seqrec.SeqrecError, match="no action but 'buy'"):
        effects_of(demo[demo["action"] == "buy"])
