"""What every model of sequences promises."""

import numpy as np
import pandas as pd
import pytest

import seqrec
from seqrec.sequences import MODELS
from seqrec.sequences.decoder import DecodedModel


def table(**users):
    rows = [(user, tuple(each)) for user, sequences in users.items() for each in sequences]
    return pd.DataFrame(rows, columns=["user_id", "sequence"])


@pytest.fixture(scope="module")
def task():
    log = seqrec.simulate(users=200, seed=1)
    return seqrec.split(seqrec.sessionize(log, min_length=2)).task("II")


@pytest.fixture(scope="module", params=MODELS.values(), ids=MODELS)
def model(request, task):
    return request.param().fit(task.known)


def test_lists_are_full_distinct_and_ranked(model, task):
    recs = model.recommend(task.history, k=7)
    assert recs.columns.tolist() == ["user_id", "rank", "sequence", "score", "source"]
    assert recs["rank"].tolist() == list(range(1, 8)) * task.history.user_id.nunique()
    assert not recs.duplicated(["user_id", "sequence"]).any()
    assert set(recs.sequence.explode()) <= set(task.known.sequence.explode())
    assert model.name in set(recs.source) <= {model.name, "popular"}
    assert np.isfinite(recs.score).all()
    assert not (recs.groupby(["user_id", "source"]).score.diff() > 1e-5).any()


def test_a_list_depends_on_the_history_alone(model, task):
    everyone = model.recommend(task.history)
    for user in task.history.user_id.unique()[:5]:
        history = task.history[task.history.user_id == user].assign(user_id="new")
        alone = model.recommend(history[::-1])
        assert alone.sequence.tolist() == everyone.sequence[everyone.user_id == user].tolist()


def test_a_refit_forgets_and_repeats(model, task):
    again = type(model)().fit(table(x=["pq", "qr"]))
    again.recommend(table(x=["pq"]))
    again.fit(task.known)
    pd.testing.assert_frame_equal(again.recommend(task.history), model.recommend(task.history))


def test_a_reload_recommends_the_same(model, task, tmp_path):
    model.save(tmp_path / "model")
    reloaded = seqrec.load_model(tmp_path / "model").recommend(task.history)
    pd.testing.assert_frame_equal(reloaded, model.recommend(task.history), check_exact=True)


def test_nothing_to_go_on_gives_popular_sequences(model, task):
    impersonal = seqrec.sequences.Cover() if isinstance(model, DecodedModel) else seqrec.Popular()
    popular = impersonal.fit(task.known).recommend(task.history[:0], users=["nobody"])
    pd.testing.assert_frame_equal(model.recommend(task.history, users=["nobody"]), popular)
    assert model.recommend(task.history[:0]).empty
    if model.name != "repeat":  # which needs no corpus to repeat a sequence
        unseen = model.recommend(table(nobody=[["never", "seen"]]))
        assert unseen.sequence.tolist() == popular.sequence.tolist()
        assert set(unseen.source) == {"popular"}


def test_new_items_beside_known_ones(model, task):
    history = table(u=[("new", *task.known.sequence[0], "newer")])
    assert len(model.recommend(history)) == 10


@pytest.mark.parametrize("kind", MODELS.values(), ids=MODELS)
class TestOddCorpora:
    @pytest.mark.parametrize("users", [{"a": ["x"]}, {"a": ["xy", "xy"]}, {"a": ["x"], "b": ["y"]}])
    def test_tiny(self, kind, users):
        recs = kind().fit(table(**users)).recommend(table(**users))
        assert not recs.duplicated(["user_id", "sequence"]).any()
        assert set(recs.sequence.explode()) <= {"x", "y"}

    @pytest.mark.parametrize("ids", [["0108", "108", "NA", "東京"], [2**63 - 1, 2**63 - 2, -5, 0]])
    def test_ids_return_as_given(self, kind, ids):
        corpus = table(a=[ids[:2], ids[1:]], b=[ids[2:], ids[::-1]], c=[ids])
        recs = kind().fit(corpus).recommend(corpus)
        items = {item for sequence in recs.sequence for item in sequence}
        assert items == set(ids)
        assert {type(item) for item in items} == {type(ids[0])}

    def test_a_bot_does_not_stall_the_rest(self, kind, task):
        items = task.known.sequence.explode().unique()
        session = tuple(np.random.default_rng(0).choice(items, 100_000))
        bot = task.known[:1].assign(user_id="bot", sequence=[session])
        corpus = pd.concat([task.known, bot])
        recs = kind().fit(corpus).recommend(corpus, k=3, users=["bot", corpus.user_id.iloc[0]])
        assert len(recs) == 6

    def test_refusals(self, kind, task):
        with pytest.raises(seqrec.SeqrecError, match="not fitted"):
            kind().recommend(task.history)
        with pytest.raises(seqrec.SeqrecError, match="no sequence"):
            kind().fit(task.known[:0])
        with pytest.raises(seqrec.SeqrecError, match="sessionize"):
            kind().fit(seqrec.simulate(users=20))
        with pytest.raises(seqrec.SeqrecError, match="from 1 to 1,000"):
            kind().fit(task.known[:5]).recommend(task.history, k=1001)
