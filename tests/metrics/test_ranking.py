import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, ndcg_score

from seqrec import SeqrecError, evaluate_items


def pairs(**items):
    rows = [(user, item) for user, listed in items.items() for item in listed]
    return pd.DataFrame(rows, columns=["user_id", "item_id"])


@given(st.permutations(range(12)), st.sets(st.integers(0, 11), min_size=1), st.integers(1, 12))
def test_scores_equal_scikit_learns(ranked, true, k):
    relevant, falling = np.isin(ranked, list(true)), -np.arange(12)
    cut, whole = (evaluate_items(pairs(u=ranked), pairs(u=true), n).loc["u"] for n in (k, 12))
    assert cut["ndcg"] == pytest.approx(ndcg_score([relevant], [falling], k=k))
    assert cut["hr"] == relevant[:k].any()
    assert cut["recall"] == pytest.approx(relevant[:k].sum() / len(true))
    assert whole["map"] == pytest.approx(average_precision_score(relevant, falling))


@given(st.permutations(range(8)), st.sets(st.integers(0, 7), min_size=1), st.integers(1, 8))
def test_mrr_is_one_over_the_first_hit(ranked, true, k):
    first = next((1 / rank for rank, item in enumerate(ranked[:k], 1) if item in true), 0)
    assert evaluate_items(pairs(u=ranked), pairs(u=true), k, metrics="mrr")["mrr"].item() == first


def test_a_skipped_rank_stays_empty_and_ties_after_it_move_down():
    recs = pairs(u="abc").assign(rank=[1, 4, 4])
    found = [evaluate_items(recs, pairs(u=item), metrics="mrr")["mrr"].item() for item in "abc"]
    assert found == [1, 1 / 4, 1 / 5]


def test_new_and_repeated_targets_are_scored_apart():
    history = pairs(ann="ab").assign(action=["buy", "view"])
    scores = evaluate_items(pairs(ann="ac"), pairs(ann="abc", bob="a"), 10, history, "buy")
    assert scores.loc["ann", ["recall_repeat", "recall_new"]].tolist() == [1, 0.5]
    assert np.isnan(scores.loc["bob", "hr_repeat"])


def test_map_divides_by_what_a_list_can_hold():
    assert evaluate_items(pairs(u="ab"), pairs(u="abcd"), k=2)["map"].item() == 1


def test_a_user_without_a_list_scores_zero_and_others_lists_are_ignored():
    scores = evaluate_items(pairs(ann="a", eve="b"), pairs(ann="a", bob="b"))
    assert scores["hr"].to_dict() == {"ann": 1, "bob": 0}
    assert evaluate_items(pairs(), pairs(ann="a"))["hr"].item() == 0


def test_repeats_count_once_and_tied_ranks_take_successive_places():
    assert evaluate_items(pairs(u="aaa"), pairs(u="aab"))["recall"].item() == 0.5
    assert evaluate_items(pairs(u="abc").assign(rank=1), pairs(u="c"), k=2)["hr"].item() == 0
    assert evaluate_items(pairs(u="abc").assign(rank=[3, 2, 1]), pairs(u="c"), 1)["hr"].item() == 1


def test_seen_and_unseen_items_are_scored_apart():
    scores = evaluate_items(pairs(ann="ax"), pairs(ann="ab", bob="b"), history=pairs(ann="a"))
    assert scores.loc["ann", ["recall", "hr_seen", "hr_unseen"]].tolist() == [0.5, 1, 0]
    assert np.isnan(scores.loc["bob", "hr_seen"])


def test_whole_numbers_meet_their_text():
    assert evaluate_items(pairs(u=["7"]), pairs(u=[7]))["hr"].item() == 1


def test_the_target_picks_the_truth():
    truth = pairs(u="ab").assign(action=["view", "buy"])
    assert evaluate_items(pairs(u="a"), truth, history=truth, target="buy")["hr"].item() == 0
    with pytest.raises(SeqrecError, match="name the target"):
        evaluate_items(pairs(u="a"), truth)


@pytest.mark.parametrize(("recs", "kind"), [(pairs(v="a"), "user"), (pairs(u=["item_a"]), "item")])
def test_ids_that_do_not_overlap_are_an_error(recs, kind):
    with pytest.raises(SeqrecError, match=f"no {kind} id"):
        evaluate_items(recs, pairs(u="a"))
