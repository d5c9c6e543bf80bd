from itertools import product

import numpy as np
import pandas as pd
import pytest
from gensim.models import FastText
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import seqrec
from seqrec import FastTextMF, FastTextSeq, SeqrecError, TfIdf
from seqrec.core.interactions import Interactions
from seqrec.core.packed import pack
from seqrec.papers.ozsoy import figure_3_subsequences
from seqrec.sequences.fasttext import embedding, ngrams


def table(*rows):
    return pd.DataFrame(rows, columns=["user_id", "sequence"])


def spelled_ngrams(sequence, min_n, max_n):
    return [run for n in range(min_n, max_n + 1) for run in figure_3_subsequences(sequence, n)]


@pytest.fixture(scope="module")
def letters():
    rng = np.random.default_rng(0)
    words = [tuple(rng.choice(list("abcdefg"), rng.integers(1, 6)).tolist()) for _ in range(60)]
    return table(*[(row // 40, words[rng.integers(60)]) for row in range(12_000)])


@pytest.fixture(scope="module")
def task():
    return seqrec.split(seqrec.sessionize(seqrec.simulate(users=300), min_length=2)).task("II")


@pytest.mark.parametrize(
    "settings",
    [{}, {"sg": True}, {"sample": 0.001}, {"min_n": 3, "min_count": 200}, {"window": 2}],
    ids=str,
)
def test_vectors_equal_stock_gensims_from_the_same_initialization(letters, settings):
    ours = FastTextSeq(dim=16, max_n=4, epochs=2, seed=3, **settings).fit(letters)
    words = ["".join(word) for word in ours.vocabulary]
    unseen = ["gfgfa", "abcabc", "ddd"]
    same = {name: getattr(ours, name) for name in ["min_n", "max_n", "sg", "window", "sample"]}
    stock = FastText(vector_size=16, min_count=1, workers=1, seed=3, sorted_vocab=0, **same)
    counts = letters["sequence"].map("".join).value_counts()
    stock.build_vocab_from_freq(counts[words].to_dict())

    def initial(keys):
        rows = np.zeros((len(keys), 16), np.float32)
        embedding._add_initial(rows, keys, np.arange(len(keys) + 1), 3)
        return rows

    packed = pack([tuple(word) for word in words + unseen], ours.corpus_.items)[0]
    ((_, keys, _, _),) = ours.embedding_.ngrams.scan(packed)
    buckets = [b for w in words + unseen for b in ft_ngram_hashes(w, ours.min_n, 4, 2_000_000)]
    assert len(set(buckets)) == len(set(keys)) == len(set(zip(buckets, keys, strict=True)))
    stock.wv.vectors_ngrams[buckets] = initial(keys)
    stock.wv.vectors_vocab[:] = initial(packed.fingerprints()[: len(words)])
    sentences = letters["sequence"].map("".join).groupby(letters["user_id"]).agg(list).tolist()
    stock.train(sentences, total_examples=len(sentences), epochs=2)

    vectors = ours.vectors([tuple(word) for word in words + unseen])
    np.testing.assert_allclose(vectors, normalize(stock.wv[words + unseen]), atol=5e-3)
    untrained = FastTextSeq(dim=16, max_n=4, epochs=0, seed=3, **settings).fit(letters)
    assert np.abs(untrained.vectors(ours.vocabulary) - vectors[: len(words)]).max() > 0.1


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=7).map(tuple), min_size=1),
    st.integers(1, 3),
    st.integers(0, 3),
)
def test_the_table_holds_each_item_ngram_once(sequences, min_n, more):
    corpus = Interactions.of(table(*enumerate(sequences)))
    found = ngrams.NGrams.of(corpus, len(corpus.lexicon.words), min_n, min_n + more, 10**6)
    expected = {run for each in sequences for run in spelled_ngrams(each, min_n, min_n + more)}
    assert len(found.keys) == len(expected)


def test_a_bounded_table_keeps_the_most_frequent(letters):
    model = FastTextSeq(max_ngrams=7, epochs=1).fit(letters)
    words = model.corpus_.lexicon.words
    ((_, keys, _, _),) = model.embedding_.ngrams.scan(words)
    counts, kept = pd.Series(keys).value_counts(), model.embedding_.ngrams.keys
    assert len(kept) == 7 and len(model.embedding_.updates) <= 7
    assert counts[kept].min() >= counts.drop(kept).max()


def test_scanning_in_pieces_changes_nothing(task, monkeypatch):
    whole = FastTextSeq().fit(task.corpus).recommend(task.history)
    monkeypatch.setattr(ngrams, "_KEYS_AT_ONCE", 500)
    pd.testing.assert_frame_equal(FastTextSeq().fit(task.corpus).recommend(task.history), whole)


def test_ids_that_look_alike_share_nothing():
    ids = ["123", "1234", "<", ">", "\ud7ff", "<123>"]
    model = FastTextSeq(dim=1024, epochs=0).fit(table(*[(i, (id_,)) for i, id_ in enumerate(ids)]))
    vectors = model.vectors([(id_,) for id_ in ids])
    assert np.abs(vectors @ vectors.T - np.eye(len(ids))).max() < 0.15


def test_more_items_than_unicode_has_characters():
    trails = [tuple(range(first, first + 1_000)) for first in range(0, 1_200_000, 1_000)]
    model = FastTextSeq(dim=64, max_n=1, epochs=0).fit(table(*enumerate(trails)))
    assert model.similar(trails[-1][:-1], k=1)["sequence"].tolist() == [trails[-1]]


def test_a_user_with_12000_sequences_is_wholly_trained_on():
    corpus = table(*[("bot", (item,)) for item in range(12_000)])
    model = FastTextSeq(dim=8, epochs=2).fit(corpus)
    assert np.abs(model.embedding_.updates).sum(axis=1).astype(bool).mean() > 0.999


@pytest.mark.parametrize(("sg", "items"), list(product([False, True], [1, 50_000])))
def test_a_session_of_100000_events_leaves_the_vectors_finite(sg, items):
    bot = tuple(np.arange(100_000) % items)
    rows = [("bot", each) for each in [(0, 1), bot, (1, 2), (0, 0, 2)] * 2]
    learned = embedding.train(Interactions.of(table(*rows)), FastTextSeq(dim=8, sg=sg, epochs=5))
    assert np.linalg.norm(learned.vectors, axis=1) == pytest.approx([1] * 4, abs=1e-5)


def test_training_draws_together_what_the_same_users_do():
    rng = np.random.default_rng(0)
    corpus = table(*[(u, (f"{u % 2}-{rng.integers(8)}",)) for u in range(400) for _ in range(8)])
    for sg in False, True:
        near = FastTextSeq(sg=sg).fit(corpus).similar_items("0-0", k=7)
        assert set(near["item_id"]) == {f"0-{i}" for i in range(1, 8)}


def test_the_list_is_the_nearest_to_the_mean_less_own(task):
    for model in FastTextSeq(), FastTextMF():
        recs = model.fit(task.corpus).recommend(task.history, k=5)
        words = model.vocabulary
        for user, own in list(task.history.groupby("user_id")["sequence"])[:15]:
            query = normalize(model.vectors(own.tolist()).mean(axis=0, keepdims=True))[0]
            cosine = pd.Series(model.vectors(words) @ query)[[w not in set(own) for w in words]]
            listed = recs[recs["user_id"] == user]
            np.testing.assert_allclose(listed["score"], cosine.nlargest(5), atol=1e-5)
            assert not set(listed["sequence"]) & set(own)


def test_only_new_items_give_no_vector_and_no_neighbours(letters):
    model = FastTextSeq(epochs=0).fit(letters)
    assert not model.vectors([("x", "y"), ()]).any()
    assert model.similar(("x", "y")).empty
    assert set(model.recommend(table(("new", ("x", "y"))))["source"]) == {"popular"}
    with pytest.raises(SeqrecError, match="not in the corpus"):
        model.similar_items("x")


def test_an_empty_vocabulary_falls_back_on_popular_sequences():
    model = FastTextSeq(min_n=3, min_count=5).fit(table((1, ("a", "b")), (1, ("b", "c"))))
    assert model.vocabulary == []
    assert set(model.recommend(table((2, ("a",))))["source"]) == {"popular"}


def test_the_nearest_other_user_proposes():
    mine = [("me", ("a", "b", "c"))]
    corpus = table(*mine, ("twin", ("a", "b", "c")), ("twin", ("z",)), ("far", ("x", "y")))
    recs = FastTextSeq(neighbours=1, epochs=0).fit(corpus).recommend(table(*mine), k=2)
    assert recs["sequence"].tolist() == [("z",), ("x", "y")]
    assert recs["source"].tolist() == ["fasttext", "popular"]


def test_factors_link_items_that_share_users_but_no_sequence():
    corpus = table(*[(u, (f"{u % 2}-{(u // 2 + i) % 6}",)) for u in range(60) for i in range(3)])
    near = FastTextMF(epochs=0, factors=2, weight=0.9).fit(corpus).similar_items("1-0", k=5)
    assert set(near["item_id"]) == {f"1-{i}" for i in range(1, 6)}


def test_the_seed_alone_decides_the_vectors(task):
    first, again, other = (FastTextSeq(seed=s).fit(task.corpus).embedding_ for s in (0, 0, 1))
    np.testing.assert_array_equal(first.vectors, again.vectors)
    assert not np.allclose(first.vectors, other.vectors)


def test_tfidf_equals_scikit_learns(task):
    recs = TfIdf().fit(task.corpus).recommend(task.history, k=3)
    words = list(dict.fromkeys(task.corpus["sequence"]))
    oracle = TfidfVectorizer(analyzer=lambda each: map(str, spelled_ngrams(each, 1, 3)))
    candidates = oracle.fit_transform(words)
    for user, own in list(task.history.groupby("user_id")["sequence"])[:15]:
        query = normalize(np.asarray(oracle.transform(own).mean(axis=0)))[0]
        cosine = pd.Series(candidates @ query)[[w not in set(own) for w in words]]
        listed = recs[recs["user_id"] == user]
        np.testing.assert_allclose(listed["score"], cosine.nlargest(3), atol=1e-5)


@pytest.mark.parametrize(
    "bad", [{"dim": 0}, {"max_n": 65}, {"min_n": 4, "max_n": 3}, {"sg": "yes"}, {"sample": -1}]
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(SeqrecError, match=list(bad)[-1]):
        FastTextSeq(**bad)
