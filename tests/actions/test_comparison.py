import pytest

import seqrec
from seqrec import SeqrecError
from seqrec.actions import OwnItems, Trending, compare_actions


def test_the_rules(make_log):
    log = make_log("u a buy", "v a buy", "v b buy", "w c view", "w c cart", "w b view", "w a view")
    assert OwnItems("buy").fit(log).recommend(log, users="w")["item_id"].tolist() == list("cab")
    assert Trending("buy", window="3h").fit(log).recommend([])["item_id"].tolist() == list("cab")


def test_baselines_are_always_there_and_timed_models_only_with_times(demo):
    mine = seqrec.MMF("buy", factors=4)
    result = compare_actions(demo, models={"mine": mine}, cuts=3)
    assert set(result.table().index) == {"popular", "trending", "own", "als", "mine"}
    assert result.scores["mine"].index.is_unique and not hasattr(mine, "items_")
    flat = compare_actions(demo.drop(columns="timestamp"), models=["hybrid"])
    assert set(flat.scores) == {"popular", "own", "als"}


def test_a_log_too_small_or_with_one_action_is_explained(make_log):
    with pytest.raises(SeqrecError, match="too few"):
        compare_actions(make_log("u a view", "u a buy"))
    with pytest.raises(SeqrecError, match="does not tell actions apart"):
        compare_actions(make_log("u a open", "u b open"))
