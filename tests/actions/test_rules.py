import numpy as np
import pandas as pd
import pytest

from seqrec import SeqrecError
from seqrec.actions import BuyAgain, Conversion, Trending


def test_buy_again_goes_by_count_then_by_popularity(make_log):
    log = make_log("u a buy", "u b buy", "u c buy", "u a buy", "u d view", "v c buy", "v e buy")
    recs = BuyAgain("buy", repeats=True).fit(log).recommend(log, k=4, users=["u"])
    assert recs["item_id"].tolist() == ["a", "c", "b", "e"]
    assert recs["source"].tolist() == [*["buy_again"] * 3, "popular"]


def test_buy_again_forgets_at_its_half_life(make_log):
    log = make_log("u a buy", "u a buy", "u b buy")
    recs = BuyAgain("buy", repeats="yes", half_life="1h").fit(log).recommend(log)
    assert recs[["item_id", "score"]].to_numpy().tolist() == [["b", 1], ["a", 0.75]]


def test_conversion_is_the_smoothed_share_of_viewers_who_bought(make_log):
    views = [f"{user} {item} view" for user in "uvwx" for item in "ab"]
    log = make_log(*views, "u a buy", "v a buy", "w a buy", "u b buy", "y b buy", "z b buy")
    recs = Conversion("buy", smoothing=4).fit(log).recommend(log, users=["x"])
    assert recs["item_id"].tolist() == ["a", "b"]
    np.testing.assert_allclose(recs["score"], [(3 + 4 * 0.5) / 8, (1 + 4 * 0.5) / 8])


def test_one_busy_user_cannot_make_an_item_trend(make_log):
    log = make_log(*(f"u{n} news view" for n in range(15)), *["bot spam view"] * 50, "u0 a like")
    assert Trending("like").fit(log).recommend([], k=1)["item_id"].item() == "news"


def test_short_lists_are_counted_aloud(caplog):
    log = pd.DataFrame({"user_id": ["u", "v", "v"], "item_id": ["a", "a", "b"]})
    BuyAgain("buy").fit(log).recommend(log, k=1)
    assert "1 of 2 lists are short" in caplog.text


def test_a_bad_value_of_repeats_is_refused_at_once():
    with pytest.raises(SeqrecError, match="auto, yes, no"):
        BuyAgain("buy", repeats="sometimes")
