import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import seqrec
from seqrec.metrics import describe_lists, lists


def table(**users):
    rows = [(user, tuple(each)) for user, sequences in users.items() for each in sequences]
    return pd.DataFrame(rows, columns=["user_id", "sequence"])


def some(min_size):
    sequence = st.lists(st.integers(0, 3), min_size=1, max_size=5)
    return st.lists(sequence, min_size=min_size, max_size=3)


@given(st.tuples(some(1), some(1)), st.tuples(some(0), some(0)), st.sampled_from(lists.MATCHES))
def test_matches_follow_their_definitions(truths, recs, match):
    got = seqrec.evaluate(
        table(b=recs[1], a=recs[0]), table(a=truths[0], b=truths[1]), match, 3, "L", False
    )
    for row, refs, cands in zip(got.to_numpy(), truths, recs, strict=True):
        slots = [*cands, [], [], []][:3]
        grid = np.array([seqrec.rouge([ref] * 3, slots, "L") for ref in refs])
        if match == "mean":
            expected = grid.mean((0, 1))
        elif match == "best":
            expected = np.mean([max(each, key=lambda scores: scores[2]) for each in grid], 0)
        else:
            p = grid[:, :, 0].sum(0)
            r = np.average(grid[:, :, 1], 0, weights=[len(ref) for ref in refs])
            expected = [p.mean(), r.mean(), stats.hmean([p, r]).mean()]
        assert row == pytest.approx(expected)


@pytest.mark.parametrize("match", lists.MATCHES)
def test_batches_change_nothing(monkeypatch, match):
    recs, truth = table(a=["ab", "c"], b=["b"]), table(a=["abc", "b", "ca"], b=["bb", "a"])
    whole = seqrec.evaluate(recs, truth, match)
    monkeypatch.setattr(lists, "PAIRS_AT_ONCE", 4)
    pd.testing.assert_frame_equal(seqrec.evaluate(recs, truth, match), whole)


def test_the_papers_precision_can_pass_one():
    got = seqrec.evaluate(table(a=["ab"]), table(a=["ab", "ab"]), "paper")
    assert got.rougeL_precision.item() == 2


def test_a_user_without_a_list_scores_zero():
    got = seqrec.evaluate(table(a=["ab"], z=["ab"]), table(a=["ab"], b=["ab"]))
    assert got.rougeL_f.to_dict() == {"a": 1, "b": 0}


def test_k_cuts_by_rank():
    recs = table(a=["x", "ab"]).assign(rank=["10", "9"])
    assert seqrec.evaluate(recs, table(a=["ab"]), k=1).rougeL_f.item() == 1


def test_tied_ranks_take_successive_places():
    recs = table(a=["b", "ab"]).assign(rank=1)
    assert seqrec.evaluate(recs, table(a=["ab"]), "best", k=1).rougeL_precision.item() == 1
    assert seqrec.evaluate(recs, table(a=["ab"]), "best", k=1).rougeL_recall.item() == 0.5


def test_a_slice_is_an_unbroken_part_of_one_own_sequence():
    history = table(u=["abc", "de"], v=["xy"])
    got = describe_lists(table(u=["abc", "bc", "ac", "cd", "xy"]), history, history, history)
    assert got.loc["u", ["own_share", "slice_share"]].tolist() == [1 / 5, 2 / 5]


def test_numbers_meet_their_text():
    recs = pd.DataFrame({"user_id": ["7"], "sequence": [("1", "02")]})
    truth = pd.DataFrame({"user_id": [7], "sequence": [(1, 2)]})
    assert seqrec.evaluate(recs, truth).rougeL_f.item() == 0.5


@pytest.mark.parametrize(
    ("recs", "message"),
    [
        (table(z=["ab"]), "user ids .* do not overlap"),
        (table(a=["xy"]), "item ids .* do not overlap"),
        (table(a=["a", "b"]).assign(rank=[1, "top"]), "every rank must be a number"),
        (table(a=["a"]).drop(columns="sequence"), "lacks the column sequence"),
    ],
)
def test_refusals(recs, message):
    with pytest.raises(seqrec.SeqrecError, match=message):
        seqrec.evaluate(recs, table(a=["ab"]))


def test_describe_lists():
    got = describe_lists(
        recs=table(u=["ab", "bcd"]),
        truth=table(u=["ac", "e"], v=["a"]),
        history=table(u=["ab"], other=["c"]),
        corpus=table(x=["aab", "cdef"]),
    )
    assert got.loc["u"].to_dict() == pytest.approx(
        {
            "item_precision": 2 / 4,
            "item_recall": 2 / 3,
            "repeat_precision": 1 / 2,
            "repeat_recall": 1,
            "new_precision": 1 / 2,
            "new_recall": 1 / 2,
            "repeat_share": 1 / 2,
            "own_share": 1 / 2,
            "slice_share": 1 / 2,
            "novelty": (np.log2(8 / 3) + 4 * 2) / 5,
            "similarity": 2 / 5,
            "length": 2.5,
            "coverage": 4 / 6,
        }
    )
    assert got.item_recall["v"] == 0
    assert np.isnan(got.item_precision["v"])


def test_intervals_agree_with_scipy():
    values = np.random.default_rng(0).exponential(size=400)
    got = seqrec.summarize(pd.DataFrame({"x": [*values, np.nan], "user_id": range(401)}))
    interval = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert got.index.tolist() == ["x"]
    assert got.loc["x"].tolist() == pytest.approx([values.mean(), *interval, 400], abs=0.012)


def test_pairing_finds_a_gap_that_separate_intervals_hide():
    rng = np.random.default_rng(0)
    weak = pd.DataFrame({"rougeL_f": rng.random(200)})
    strong = (weak + rng.normal(0.01, 0.01, (200, 1))).sample(frac=1, random_state=0)
    got = seqrec.compare({"weak": weak, "strong": strong}, against="weak")
    assert got.low["strong"] < got.high["weak"]
    assert 0 < got.difference_low["strong"] < got.difference_high["strong"] < 0.02
    with pytest.raises(seqrec.SeqrecError, match="same users"):
        seqrec.compare({"weak": weak, "strong": strong[1:]})
