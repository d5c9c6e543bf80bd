import pandas as pd
import pytest

import seqrec
from seqrec import SeqrecError
from seqrec.actions import OwnItems, Trending, compare_actions
from seqrec.data import cut_at, hold_out, rolling_cuts


def test_a_cut_hides_all_that_follows_and_keeps_only_findable_targets(make_log):
    log = make_log("u a buy", "v b view", "u b view", "u b buy", "u a buy", "w a buy", "u c buy")
    train, truth = cut_at(log, "buy", log["timestamp"][2])
    assert train.equals(log[:2])
    assert truth.to_numpy().tolist() == [["u", "b"]]
    assert cut_at(log, "buy", log["timestamp"][2], "30min").truth.empty


def test_rolling_cuts_share_no_truth(demo):
    cuts = rolling_cuts(demo, "buy", cuts=50, horizon="7D")
    assert 4 < len(cuts) < 10
    assert not pd.concat([cut.truth for cut in cuts]).duplicated().any()
    with pytest.raises(SeqrecError, match="such as '12h'"):
        rolling_cuts(demo, "buy", 2, horizon=7)


def test_without_times_one_target_a_user_is_hidden_with_its_repeats(make_log):
    log = make_log("u a view", "u a buy", "u a buy", "v a view").drop(columns="timestamp")
    train, truth = hold_out(log, "buy")
    assert train["action"].tolist() == ["view", "view"]
    assert truth.to_numpy().tolist() == [["u", "a"]]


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
