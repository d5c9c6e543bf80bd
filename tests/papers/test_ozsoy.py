"""The fast model, metrics and split, held to the sequence paper's plain code."""

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import compute_ngrams_bytes
from hypothesis import given
from hypothesis import strategies as st

import seqrec
from seqrec.papers import ozsoy

BUCKETS = 20_000  # gensim's two million would take a gigabyte
sequences = st.lists(st.integers(0, 3), min_size=1, max_size=7).map(tuple)


def table(profiles):
    rows = [(user, sequence) for user, profile in profiles.items() for sequence in profile]
    return pd.DataFrame(rows, columns=["user_id", "sequence"])


def plain_cosines(embedding, words):
    spelled = [embedding.alphabet.spell(word) for word in words]
    vectors = np.array([embedding.vectors.get_vector(word, norm=True) for word in spelled])
    return vectors @ vectors.T


@pytest.fixture(scope="module")
def districts():
    """Three districts of six places. A user keeps to one, and its 30 walks."""
    rng = np.random.default_rng(0)
    walks = [
        [tuple((6 * district + rng.permutation(6)[:3]).tolist()) for _ in range(30)]
        for district in range(3)
    ]
    return {user: [walks[user % 3][at] for at in rng.integers(30, size=8)] for user in range(300)}


@given(sequences, st.integers(1, 5))
def test_figure_3_cuts_a_sequence_as_gensim_does(sequence, n):
    alphabet = ozsoy.Alphabet()
    theirs = compute_ngrams_bytes(alphabet.spell(sequence), n, n)
    letters = alphabet.letters | {"(start)": "<", "(end)": ">"}
    ours = ["".join(map(letters.get, run)) for run in ozsoy.figure_3_subsequences(sequence, n)]
    assert ours == [run.decode() for run in theirs]


@pytest.mark.parametrize(
    "settings", [{}, {"sg": True}, {"max_n": 1}, ozsoy.LITERAL_SETTING], ids=str
)
def test_fasttext_learns_the_geometry_of_algorithm_1(districts, settings):
    """The two start from different random numbers, so cosines agree and coordinates do not."""
    plain = ozsoy.algorithm_1_learn_vectors(districts, bucket=BUCKETS, **settings)
    fast = seqrec.FastTextSeq(**settings).fit(table(districts))
    vocabulary = {plain.alphabet.sequences[word] for word in plain.vectors.index_to_key}
    assert set(fast.vocabulary) == vocabulary

    words = [*fast.vocabulary, (0, 1, 2, 3, 4), (6, 7, 12, 13)]  # the last two are unseen

    def distance(model):
        vectors = model.vectors(words)
        return np.abs(vectors @ vectors.T - plain_cosines(plain, words)).mean()

    untrained = seqrec.FastTextSeq(**settings, epochs=0).fit(table(districts))
    assert distance(fast) < distance(untrained) / 4


def test_on_the_same_vectors_fasttext_lists_what_algorithm_2_does(districts):
    fast = seqrec.FastTextSeq(epochs=1).fit(table(districts))
    alphabet, vectors = ozsoy.Alphabet(), KeyedVectors(fast.dim)
    vectors.add_vectors(list(map(alphabet.spell, fast.vocabulary)), fast.vectors(fast.vocabulary))
    histories = {user: districts[user][: 1 + user % 4] for user in range(20)}
    expected = ozsoy.algorithm_2_recommend(ozsoy.Embedding(vectors, alphabet), histories, k=6)
    recs = fast.recommend(table(histories), k=5)
    for user, cosines in expected.items():
        listed = recs[recs["user_id"] == user]
        top = pytest.approx(list(cosines.values())[:5], abs=1e-6)
        assert listed["score"].tolist() == top
        assert [cosines[each] for each in listed["sequence"]] == top  # a tie may fall either way


@pytest.mark.parametrize("dataset", ["rome", "30music-sample"])
def test_on_real_logs_fasttext_scores_as_the_two_algorithms_do(real_data, dataset):
    task = seqrec.split(seqrec.sessionize(seqrec.load(dataset), min_length=2)).task("II")
    embedding = ozsoy.algorithm_1_learn_vectors(ozsoy.profiles(task.corpus))
    plain = table(ozsoy.algorithm_2_recommend(embedding, ozsoy.profiles(task.history)))
    fast = seqrec.FastTextSeq().fit(task.corpus).recommend(task.history)
    for match in "mean", "best":
        ours, theirs = (seqrec.evaluate(recs, task.truth, match).rougeL_f for recs in (fast, plain))
        assert ours.mean() == pytest.approx(theirs.mean(), rel=0.15)


def test_the_equations_give_the_scores_printed_for_figure_4():
    R, s = [(123, 456, 7, 8, 91)], (8, 91, 456, 7, 123, 91)
    assert ozsoy.equation_1_rouge_n_recall(R, s, 2) == 0.5
    assert ozsoy.equation_2_rouge_n_precision(R, s, 2) == 0.4
    assert ozsoy.equation_3_rouge_l_recall(R, s) == 0.6
    assert ozsoy.equation_4_rouge_l_precision(R, s) == 0.5
    assert ozsoy.f_measure(0.4, 0.5) == pytest.approx(0.44, abs=0.005)


def by_the_equations(R, s):
    scores = []
    for n in 1, 2:
        precision = ozsoy.equation_2_rouge_n_precision(R, s, n)
        scores.append((precision, ozsoy.equation_1_rouge_n_recall(R, s, n)))
    scores.append((ozsoy.equation_4_rouge_l_precision(R, s), ozsoy.equation_3_rouge_l_recall(R, s)))
    return [value for pair in scores for value in (*pair, ozsoy.f_measure(*pair))]


@given(sequences, sequences)
def test_for_one_reference_the_equations_rouge_score_and_rouge_agree(r, s):
    expected = pytest.approx(by_the_equations([r], s))
    assert np.ravel(list(ozsoy.SCORER.score(r, s).values())).tolist() == expected
    assert seqrec.rouge([r], [s]).iloc[0].tolist() == expected


@given(st.lists(sequences, min_size=1, max_size=4), sequences)
def test_the_match_paper_is_equations_1_to_4(R, s):
    scores = seqrec.evaluate(table({"ann": [s]}), table({"ann": R}), "paper", check_ids=False)
    assert scores.loc["ann"].tolist() == pytest.approx(by_the_equations(R, s))


@pytest.mark.parametrize("match", ["mean", "best", "paper"])
@given(
    st.dictionaries(st.integers(0, 2), st.lists(sequences, min_size=1, max_size=3), min_size=1),
    st.dictionaries(st.integers(0, 2), st.lists(sequences, max_size=4, unique=True)),
)
def test_evaluate_scores_each_list_as_the_plain_code_does(match, truth, lists):
    scores = seqrec.evaluate(table(lists), table(truth), match, k=3, check_ids=False)
    expected = {u: ozsoy.score_list(R, lists.get(u, []), 3, match) for u, R in truth.items()}
    assert scores["rougeL_f"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["I", "II", "III", "IV", "V"])
@given(st.lists(st.integers(0, 4), min_size=2, max_size=20))
def test_split_is_figure_5_and_table_2(name, users):
    timeline = [(user, (day,)) for day, user in enumerate(users)]
    parts = ozsoy.figure_5_split(timeline)
    history, truth = ozsoy.table_2_configuration(parts, name)

    rows = pd.DataFrame(timeline, columns=["user_id", "sequence"]).assign(start=range(len(users)))
    split = seqrec.split(rows.sample(frac=1, random_state=0))
    if not truth:
        with pytest.raises(seqrec.SeqrecError, match="nothing to predict"):
            split.task(name)
        return
    task = split.task(name)
    assert ozsoy.profiles(task.corpus) == parts["A"]
    assert ozsoy.profiles(task.truth) == truth
    assert ozsoy.profiles(task.history) == {user: past for user, past in history.items() if past}


def test_the_grid_has_the_thirty_settings_of_section_5():
    grid = pd.DataFrame(ozsoy.section_5_grid()).drop_duplicates()
    assert len(grid) == 30
    for _, points in grid.groupby("sg"):
        assert sorted(points.query("dim == 100")["max_n"]) == list(range(1, 11))
        assert sorted(points.query("max_n == 5")["dim"]) == [10, 50, 100, 150, 200, 250]
