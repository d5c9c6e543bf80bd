import pandas as pd
import pytest

import seqrec
from seqrec.actions import PopularItems, ask, replay_questions
from seqrec.data import planted

DISTRICT = planted().items["district"]


@pytest.fixture(scope="module")
def model(demo):
    return seqrec.MMF("buy").fit(demo)


def test_chosen_questions_teach_more_than_popular_or_random_ones(demo):
    replay = replay_questions(demo, "buy", rounds=4)
    scores = {
        name: rows.droplevel([0, 1])
        for name, rows in replay.query("questions == 20").groupby("strategy")
    }
    board = seqrec.compare(scores, "ndcg", "posterior")
    assert (board.drop("posterior")["difference_high"] < 0).all()
    start = replay.query("questions == 0").groupby("strategy")["ndcg"].mean()
    assert start.nunique() == 1 and start.max() < board["mean"].min()


def test_first_questions_spread_over_districts_and_later_ones_follow_the_answer(model):
    assert DISTRICT[ask(model, [], n=8)["item_id"]].nunique() >= 4
    liked = DISTRICT.index[DISTRICT == 6][0]
    before, after = (DISTRICT[ask(model, known, 8)["item_id"]] for known in ([], [(liked, "cart")]))
    assert (after == 6).sum() > (before == 6).sum()


def test_nothing_known_is_asked_again(model, demo):
    first = ask(model, demo, users=[0, 1, "new"])
    second = ask(model, demo, n=1000, users=[0, 1, "new"], asked=first)
    known = pd.concat([demo, first])[["user_id", "item_id"]]
    assert second.merge(known).empty and not second.duplicated(["user_id", "item_id"]).any()
    assert (second["user_id"] == "new").sum() == 155
    assert ask(model, [], n=10, asked=range(157))["item_id"].sort_values().tolist() == [
        157,
        158,
        159,
    ]


def test_a_model_without_factors_is_refused(demo):
    with pytest.raises(seqrec.SeqrecError, match="needs a model with factors"):
        ask(PopularItems("buy").fit(demo), [])
