from collections import Counter
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from rouge_score.rouge_scorer import RougeScorer

import seqrec
from seqrec.papers import ozsoy

short = st.lists(st.integers(0, 3), max_size=12)
HIGHER_ORDERS = RougeScorer(["rouge3", "rouge9"], tokenizer=SimpleNamespace(tokenize=list))


def assert_as_rouge_score(references, candidates):
    ours = seqrec.rouge(references, candidates, [1, 2, "L", 3, 9]).to_numpy()
    theirs = [
        np.ravel([*ozsoy.SCORER.score(*pair).values(), *HIGHER_ORDERS.score(*pair).values()])
        for pair in zip(references, candidates, strict=True)
    ]
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@given(st.lists(st.tuples(short, short), min_size=1, max_size=5))
def test_n_and_l_equal_rouge_score(pairs):
    assert_as_rouge_score(*zip(*pairs, strict=True))


@pytest.mark.parametrize("items", [1, 2, 5, 200])
def test_lengths_around_the_word_size(items):
    rng = np.random.default_rng(items)
    lengths = [(a, b) for a in (63, 64, 65, 128, 129, 200) for b in (1, 64, 65, 150)]
    assert_as_rouge_score(
        *([rng.integers(items, size=n).tolist() for n in ns] for ns in zip(*lengths, strict=True))
    )


def test_threads_agree_with_single_pairs():
    refs, cands = np.random.default_rng(0).integers(6, size=(2, 30_000, 5)).tolist()
    many = seqrec.rouge(refs, cands).to_numpy()
    np.testing.assert_array_equal(many[::997], seqrec.rouge(refs[::997], cands[::997]))


def skip_bigrams(sequence, gap):
    pairs = combinations(enumerate(sequence), 2)
    return Counter((a, b) for (i, a), (j, b) in pairs if j - i - 1 <= gap)


@given(short, short, st.sampled_from(["S", "S0", "S1", "S4"]))
def test_s_follows_its_definition(reference, candidate, variant):
    ref, cand = (skip_bigrams(each, int(variant[1:] or 99)) for each in (reference, candidate))
    hits = (ref & cand).total()
    got = seqrec.rouge([reference], [candidate], variant).to_numpy()[0, :2]
    assert got == pytest.approx([hits / max(cand.total(), 1), hits / max(ref.total(), 1)])


def test_s_on_lins_example():
    candidates = ["police kill the gunman", "the gunman kill police", "the gunman police killed"]
    got = seqrec.rouge(
        [["police", "killed", "the", "gunman"]] * 3, [c.split() for c in candidates], "S"
    )
    assert got.rougeS_f.tolist() == pytest.approx([3 / 6, 1 / 6, 2 / 6])


@given(short, short)
def test_w_follows_its_definition(x, y):
    c, w = np.zeros((2, len(x) + 1, len(y) + 1))
    for i, j in np.ndindex(len(x), len(y)):
        if x[i] == y[j]:
            c[i + 1, j + 1] = c[i, j] + (w[i, j] + 1) ** 1.2 - w[i, j] ** 1.2
            w[i + 1, j + 1] = w[i, j] + 1
        else:
            c[i + 1, j + 1] = max(c[i, j + 1], c[i + 1, j])
    expected = [(c[-1, -1] / max(len(each), 1) ** 1.2) ** (1 / 1.2) for each in (y, x)]
    assert seqrec.rouge([x], [y], "W").to_numpy()[0, :2] == pytest.approx(expected)


def test_w_prefers_a_run_where_l_cannot_tell():
    got = seqrec.rouge([list("ABCDEFG")] * 2, [list("ABCDHIK"), list("AHBKCID")], ["L", "W"])
    assert got.rougeL_f.tolist() == pytest.approx([4 / 7, 4 / 7])
    assert got.rougeW_f.tolist() == pytest.approx([4 / 7, 4 ** (1 / 1.2) / 7])


@given(short.filter(len), st.lists(st.integers(0, 3), min_size=4, max_size=12))
def test_bleu_equals_nltk(reference, candidate):
    smooth = SmoothingFunction().method2
    expected = sentence_bleu([reference], candidate, smoothing_function=smooth)
    assert seqrec.rouge([reference], [candidate], "bleu").bleu.item() == pytest.approx(expected)


@given(st.permutations(range(6)), st.permutations(range(6)), st.integers(2, 6), st.integers(2, 6))
def test_pairs_follow_chen_ong_and_xie(true, offered, n, m):
    shared = set(combinations(true[:n], 2)) & set(combinations(offered[:m], 2))
    got = seqrec.rouge([true[:n]], [offered[:m]], "pairs").to_numpy()[0, :2]
    assert got == pytest.approx([len(shared) / (m * (m - 1) / 2), len(shared) / (n * (n - 1) / 2)])


def test_a_revisit_costs_pairs_and_earns_none():
    got = seqrec.rouge([list("abc")] * 2, [list("abca"), list("abbc")], "pairs")
    assert got.pairs_f.tolist() == pytest.approx([2 / 3, 2 / 3])


def test_ids_are_never_tokenized():
    got = seqrec.rouge([["poi_1", "A"], ["東京"], ["0108"]], [["poi_3", "a"], ["東京"], [108]])
    assert got.rouge1_f.tolist() == [0, 1, 0]


def test_repeats_are_clipped():
    got = seqrec.rouge([["A"]], [["A", "B", "A"]])
    assert (got.rouge1_precision.item(), got.rouge1_recall.item()) == (1 / 3, 1)


def test_a_bots_session():
    long = list(range(100_000))
    got = seqrec.rouge([long, long], [long[::2], long[:5]])
    assert got.rougeL_recall.tolist() == [0.5, 5e-5]
    assert seqrec.rouge([long], [long[:5]], ["S", "W"]).rougeS_precision.item() == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1]], []), "1 references but 0"),
        ((["a b"], ["a"]), "not a str"),
        (([[1]], [[1]], 65), "from 1 to 64"),
        (([[1]], [[1]], "X"), "unknown variant"),
        (([range(1_000_001)], [[1]]), "limit is 1,000,000"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(seqrec.SeqrecError, match=message):
        seqrec.rouge(*arguments)
