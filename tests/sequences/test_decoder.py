from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqrec
from seqrec.sequences import Cover, Decoded
from seqrec.sequences.decoder import Rates, References, decode, thin_out
from seqrec.sequences.lists import packed
from seqrec.sequences.query import NO_END, Query

ITEMS = pd.RangeIndex(8)
POOLS = st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=6), min_size=1, max_size=6)


def query(start=(), end=NO_END, shortest=1, longest=20, block=(), revisits=True, past=None):
    history = packed(past or [])
    usable = ~ITEMS.isin([*block, *(() if revisits else (*start, end))])
    rules = usable, revisits, past is None, history.codes, history.offsets
    return Query(np.array(start, np.int32), end, shortest, longest, *rules)


def evenly(references):
    return References(packed(references), np.ones(len(references)))


@given(POOLS, st.sampled_from(["best", "mean"]))
def test_scores_are_expected_rouge(references, match):
    choice = decode(evenly(references), query(), 3, match)
    recs = pd.DataFrame({"user_id": 0, "sequence": choice.sequences.unpack(ITEMS)})
    truth = pd.DataFrame({"user_id": 0, "sequence": references})
    expected = seqrec.evaluate(recs, truth, match).rougeL_f.item()
    total = choice.score.sum() if match == "best" else choice.score.mean()
    assert total == pytest.approx(expected, rel=1e-4)
    assert choice.support.sum(axis=1) == pytest.approx(choice.score, abs=1e-5)
    assert recs.sequence.is_unique


@given(POOLS, st.integers(3, 6), st.integers(0, 2), st.booleans(), st.booleans(), st.booleans())
def test_the_search_itself_stays_within_the_query(references, least, more, revisits, own, mean):
    past = None if own else references[:1]
    asked = query([5], 6, least, least + more, [0], revisits, past)
    found = decode(evenly(references), asked, 5, "mean" if mean else "best").sequences
    assert asked.obeyed_by(found).all()


def test_it_composes_the_optimum_that_nobody_walked():
    references = [(0, 1, 2, 4), (0, 1, 3, 5), (0, 2, 3, 6), (1, 2, 3, 7)]
    choice = decode(evenly(references), query(), 1, "mean")
    every = [walk for n in range(1, 6) for walk in permutations(range(8), n)]
    f = sum(seqrec.rouge([r] * len(every), every, "L").rougeL_f for r in references) / 4
    assert choice.sequences.unpack(ITEMS) == [every[f.argmax()]] == [(0, 1, 2, 3)]
    assert choice.score[0] == pytest.approx(f.max())


def test_short_references_are_grown_in_the_order_that_they_agree_on():
    choice = decode(evenly([(2, 3), (1, 2), (0, 1), (0, 3)]), query([5], 6, 6, 6), 1)
    assert choice.sequences.unpack(ITEMS) == [(5, 0, 1, 2, 3, 6)]


def test_with_room_for_one_item_the_scores_are_the_rates():
    rates = Rates(np.arange(4), np.array([0.1, 0.4, 0.2, 0.3]), exact=True)
    choice = decode(evenly([(0,), (0,), (2,)])._replace(rates=rates), query([5], NO_END, 2, 2), 4)
    assert choice.sequences.unpack(ITEMS) == [(5, 1), (5, 3), (5, 2), (5, 0)]
    assert choice.score == pytest.approx([0.4, 0.3, 0.2, 0.1], rel=1e-5)


@given(st.lists(st.floats(0.001, 100), min_size=1, max_size=60), st.integers(1, 20))
def test_thinning_keeps_the_total_and_the_heavy_rows(weights, size):
    weights = np.array(weights)
    rows, kept = thin_out(weights, size)
    assert len(rows) == min(size, len(weights))
    assert kept.sum() == pytest.approx(weights.sum())
    assert set(np.flatnonzero(weights > 1.001 * weights.sum() / size)) <= set(rows)


@pytest.fixture(scope="module")
def task():
    log = seqrec.simulate(users=300, items=40, seed=3)
    return seqrec.split(seqrec.sessionize(log, min_length=2)).task("II")


def test_variety_is_a_setting(task):
    def similarity(variety):
        recs = Cover(variety=variety).fit(task.known).recommend()
        pairs = [*zip(*permutations(recs.sequence, 2), strict=True)]
        return seqrec.rouge(*pairs, "L").rougeL_f.mean()

    unlimited = similarity(1.0)
    assert similarity(unlimited / 2) <= unlimited / 2 > 0


def test_the_covering_rule_is_the_last_few_and_then_one_list(task):
    everyone = Cover().fit(task.known).recommend()
    assert set(everyone.source) == {"popular"}
    history = everyone.sequence[[7, 8, 9, 9]].tolist()
    own_first = Cover(last=2).fit(task.known).recommend(history)
    assert own_first.sequence.tolist() == everyone.sequence[[9, 8, *range(8)]].tolist()
    impersonal = Cover(last=0).fit(task.known).recommend(task.history)
    assert set(impersonal.groupby("user_id").sequence.agg(tuple)) == {tuple(everyone.sequence)}


def test_newcomers_do_better_than_with_the_popular_list(task):
    users = task.truth.user_id.unique()

    def score(model):
        recs = model.fit(task.known).recommend(users=users)
        return seqrec.evaluate(recs, task.truth, "best").rougeL_f.mean()

    assert score(Cover()) > 1.05 * score(seqrec.Popular())


def test_a_long_list_is_full_and_in_order(task):
    recs = Cover().fit(task.known).recommend(k=300)
    assert len(recs) == recs.sequence.nunique() == 300
    assert recs.score[:100].is_monotonic_decreasing


def test_any_item_scorer_feeds_the_decoder(tmp_path):
    albums = [tuple(range(first, first + 4)) for first in range(0, 40, 4)]
    corpus = pd.DataFrame({"user_id": range(60), "sequence": albums * 6})
    for scorer, settings in ("ease", {"regularization": 5.0}), ("als", {"factors": 12}):
        Decoded(scorer=scorer, settings=settings).fit(corpus).save(tmp_path / "model")
        model = seqrec.load_model(tmp_path / "model")
        assert model.recommend([(20, 21)], k=1).sequence.item() == (20, 21, 22, 23)
    with pytest.raises(seqrec.SeqrecError, match="did you mean 'ease'"):
        Decoded(scorer="eaze")


def test_the_last_bit_of_equal_weights_does_not_choose_the_sample():
    weights = np.full(100, 0.01)
    other_cpu = np.nextafter(weights, np.random.default_rng(0).integers(2, size=100))
    assert thin_out(other_cpu, 7)[0].tolist() == thin_out(weights, 7)[0].tolist()
