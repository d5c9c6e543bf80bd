from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingRegressor

import seqrec
from seqrec.core.interactions import Interactions
from seqrec.metrics import describe_lists
from seqrec.sequences import MODELS
from seqrec.sequences.consensus.memory import Memory
from seqrec.sequences.decoder import DecodedModel

# The models that do not share its decoder.
BASELINES = [name for name, kind in MODELS.items() if not issubclass(kind, DecodedModel)]


def as_task(rows):
    sequences = pd.DataFrame(rows, columns=["user_id", "start", "sequence"])
    return seqrec.split(sequences.assign(end=sequences.start)).task("II")


def commuters():
    """Check-ins: each user has three routes from home, and now and then strays."""
    rng, rows = np.random.default_rng(0), []
    for user in range(200):
        home, *places = rng.choice(600, 8, replace=False).tolist()
        routes = [(home, *rng.choice(places, 2, replace=False).tolist()) for _ in range(3)]
        for day in range(20):
            stray = (int(rng.integers(600)),) * (rng.random() < 0.3)
            rows.append((user, day + user / 200, routes[rng.choice(3, p=[0.6, 0.3, 0.1])] + stray))
    return as_task(rows)


def town():
    log = seqrec.simulate(users=500, items=30, seed=3)
    return seqrec.split(seqrec.sessionize(log, min_length=2)).task("II")


@pytest.fixture(scope="module", params=[commuters, town])
def fitted(request):
    task = request.param()
    return task, seqrec.Consensus().fit(task.known)


@pytest.mark.parametrize("match", ["mean", "best"])
def test_it_leads_every_baseline(fitted, match):
    task, model = fitted
    models = {name: MODELS[name]().fit(task.known) for name in BASELINES}
    models["consensus"] = copy(model)
    models["consensus"].match = match
    scores = {
        name: seqrec.evaluate(model.recommend(task.history), task.truth, match)
        for name, model in models.items()
    }
    assert seqrec.compare(scores).index[0] == "consensus"


def test_default_lists_are_varied(fitted):
    task, model = fitted
    recs = model.recommend(task.history)
    assert describe_lists(recs, task.truth, task.history, task.known).similarity.max() < 0.3


def test_a_rare_routine_is_not_forgotten():
    routes = [(f"home{n}", f"work{n}", f"gym{n}") for n in range(60)]
    days = [1, 2, *[0] * 45] * 4
    rows = [(u, day, routes[u + 20 * n]) for u in range(20) for day, n in enumerate(days)]
    history = pd.DataFrame(rows, columns=["user_id", "start", "sequence"])
    recs = seqrec.Consensus().fit(history).recommend(history, k=3, users=[0])
    assert set(recs.sequence) == set(routes[::20])


def test_the_mix_finds_routine_and_its_absence():
    assert seqrec.Consensus().fit(commuters().known).mix["own"] > 0.7
    rng = np.random.default_rng(0)
    rows = [(i % 300, i, tuple(rng.zipf(1.3, 3) % 200)) for i in range(3000)]
    model = seqrec.Consensus().fit(as_task(rows).known)
    assert model.mix["own"] < 0.1


def test_a_walk_reaches_what_no_sequence_holds_together():
    pairs = [(0, 1), (1, 2), (2, 3), (4, 5), (5, 6)]
    corpus = Interactions.of(pd.DataFrame({"user_id": range(5), "sequence": pairs}))
    memory = Memory(corpus)
    step = np.zeros((memory.n_items, memory.n_items))
    for a, b in pairs:
        step[a, b] = step[b, a] = 1
    step /= step.sum(axis=1, keepdims=True).clip(1)
    start = np.eye(1, memory.n_items)
    after = [start @ np.linalg.matrix_power(step, n) for n in range(5)]
    near, far = (each.toarray() for each in memory.walk(sparse.csr_array(start)))
    assert near == pytest.approx((after[1] + after[2]) / 2)
    assert far == pytest.approx((after[3] + after[4]) / 2)
    assert far[0, 3] > near[0, 3] == far[0, 4] == 0


def test_only_the_trees_that_helped_on_validation_are_kept(monkeypatch):
    boosters, fit = [], HistGradientBoostingRegressor.fit
    monkeypatch.setattr(
        HistGradientBoostingRegressor, "fit", lambda *a, **kw: boosters.append(fit(*a, **kw))
    )
    trees = seqrec.Consensus().fit(town().known).rates_.trees
    (booster,), kept = boosters, len(trees.roots)
    assert kept < booster.n_iter_
    assert booster.validation_score_[kept] == booster.validation_score_.max()
    rows = np.random.default_rng(0).random((50, booster.n_features_in_), np.float32)
    assert np.exp(trees.raw(rows)) == pytest.approx(list(booster.staged_predict(rows))[kept - 1])


def test_own_sequences_are_left_out_on_request(fitted):
    task, model = fitted
    assert len(model.recommend(task.history).merge(task.history, on=["user_id", "sequence"]))
    recs = model.recommend(task.history, own=False)
    assert recs.merge(task.history, on=["user_id", "sequence"]).empty
    assert (recs.source == "consensus").mean() > 0.99


def test_explanations_describe_the_same_lists(fitted):
    task, model = fitted
    users = [*task.history.user_id.unique()[:20], "nobody"]
    why, recs = model.explain(task.history, users=users), model.recommend(task.history, users=users)
    pd.testing.assert_frame_equal(why[recs.columns], recs)
    np.testing.assert_allclose(why[["own", "similar", "popular"]].sum(axis=1), 1, atol=1e-4)
    assert why.composed.tolist() == [each not in set(task.known.sequence) for each in why.sequence]
    assert why.composed.any()


def test_explanations_take_a_query(fitted):
    task, model = fitted
    first, *_, last = max(task.known.sequence, key=lambda each: len(set(each)))
    asked = {"users": task.history.user_id.unique()[:3], "start": first, "end": last, "length": 5}
    why, recs = model.explain(task.history, **asked), model.recommend(task.history, **asked)
    pd.testing.assert_frame_equal(why[recs.columns], recs)
    np.testing.assert_allclose(why[["own", "similar", "popular"]].sum(axis=1), 1, atol=1e-4)


def test_newcomers_get_the_covering_list_and_are_marked(fitted):
    task, model = fitted
    recs = model.recommend()
    pd.testing.assert_frame_equal(recs, MODELS["cover"]().fit(task.known).recommend())
    assert set(recs.source) == {"popular"}


def test_the_next_item_gets_its_probability_given_more_than_the_last():
    """After a hub, people go on to their own side's park four times in five."""
    rng, parks = np.random.default_rng(0), {"north": "north park", "south": "south park"}
    sides = rng.choice(list(parks), 600)
    went = np.where(rng.random(600) < 0.8, sides, np.where(sides == "north", "south", "north"))
    walks = [(side, "hub", parks[to], "inn", "home") for side, to in zip(sides, went, strict=True)]
    model = seqrec.Consensus().fit(pd.DataFrame({"user_id": range(600), "sequence": walks}))
    for side, park in parks.items():
        recs = model.recommend(k=2, start=(side, "hub"), length=3)
        assert recs.sequence[0] == (side, "hub", park)
        assert recs.score.tolist() == pytest.approx([0.8, 0.2], abs=0.1)


@pytest.mark.xfail(strict=True, reason="past the longest real trip, stops stay near its two ends")
def test_a_trip_that_nobody_made_follows_the_street():
    """People walk two to four stops along one street, either way; nobody walks six."""
    rng, walks = np.random.default_rng(0), []
    for first, size in zip(rng.integers(0, 12, 500), rng.integers(2, 5, 500), strict=True):
        walks.append(tuple(range(first, first + size))[:: rng.choice([-1, 1])])
    model = seqrec.Consensus().fit(pd.DataFrame({"user_id": range(500), "sequence": walks}))
    for trip in (4, 5, 6, 7, 8, 9), (9, 8, 7, 6, 5, 4):
        recs = model.recommend(k=1, start=trip[0], end=trip[-1], length=6, revisits=False)
        assert recs.sequence.item() == trip


def test_a_file_of_format_1_takes_queries():
    model = seqrec.load_model(
        Path(__file__).parents[1] / "store/version-1/sequences-consensus.seqrec"
    )
    start = model.recommend().sequence[0][:1]
    recs = model.recommend(start=start, length=3)
    assert model.rates_.trees is not None
    assert set(recs.source) == {"consensus"}
    assert {(each[:1], len(each)) for each in recs.sequence} == {(start, 3)}


def test_an_older_cpu_continues_the_same(on_an_older_cpu):
    walks = "walks := seqrec.sessionize(seqrec.simulate(users=100))"
    lists = f"seqrec.Consensus().fit({walks}).recommend(walks, resume=True)"
    pd.testing.assert_frame_equal(eval(lists), on_an_older_cpu(lists), rtol=1e-12, atol=0)
