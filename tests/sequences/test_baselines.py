from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import seqrec
from seqrec.core.sparse import lookup
from seqrec.core.topk import largest


def table(**users):
    rows = [(user, tuple(each)) for user, sequences in users.items() for each in sequences]
    return pd.DataFrame(rows, columns=["user_id", "sequence"])


def spelled(recs):
    return ["".join(sequence) for sequence in recs.sequence]


def test_popular_and_repeat():
    corpus = table(a=["xy", "pq", "xy"], b=["pq", "xy", "z"])
    assert spelled(seqrec.Popular().fit(corpus).recommend(corpus, users=["b"])) == ["xy", "pq", "z"]
    recs = seqrec.Repeat().fit(corpus).recommend(table(c=["z", "n", "z"]), k=3)
    assert spelled(recs) == ["z", "n", "xy"]
    assert recs.source.tolist() == ["repeat", "repeat", "popular"]


def test_knn_prefers_the_neighbour_that_others_agree_with():
    corpus = table(a=["qz"], b=["qx"], c=["xq"], d=["mn"], me=["q"])
    recs = seqrec.SessionKNN().fit(corpus).recommend(corpus, users=["me"])
    assert set(spelled(recs)[:2]) == {"qx", "xq"}
    assert spelled(recs)[2:] == ["qz", "mn"]
    assert recs.source.tolist() == ["knn"] * 3 + ["popular"]


def test_a_wide_beam_finds_the_likeliest_walks():
    stream = np.random.default_rng(0).integers(5, size=600)
    corpus = table(a=stream.reshape(-1, 3).tolist())
    chain = pd.crosstab(stream[:-1], stream[1:], normalize="index").to_numpy()
    chances = {walk: chain[(2, *walk[:-1]), walk].prod() for walk in permutations(range(5), 3)}
    recs = seqrec.Markov(beam=60).fit(corpus).recommend(table(b=[[0, 2]]), k=5)
    assert recs.score.tolist() == pytest.approx(sorted(chances.values())[::-1][:5], rel=1e-5)
    assert recs.score.tolist() == pytest.approx([chances[each] for each in recs.sequence], rel=1e-5)


@pytest.mark.parametrize("end", [None, 4])
def test_a_wide_beam_finds_the_likeliest_walks_that_obey(end):
    stream = np.random.default_rng(0).integers(7, size=900)
    model = seqrec.Markov(beam=60).fit(table(a=stream.reshape(-1, 3).tolist()))
    chain = pd.crosstab(stream[:-1], stream[1:], normalize="index").to_numpy()
    tail = () if end is None else (end,)
    walks = [(2, *middle, *tail) for middle in permutations({1, 3, 4, 5, 6} - {end}, 3)]
    chances = {walk: chain[walk[:-1], walk[1:]].prod() for walk in walks}
    recs = model.recommend(k=5, start=2, end=end, length=len(walks[0]), block=[0], revisits=False)
    assert recs.score.tolist() == pytest.approx(sorted(chances.values())[::-1][:5], rel=1e-5)
    assert recs.score.tolist() == pytest.approx([chances[each] for each in recs.sequence], rel=1e-5)


def test_a_narrow_beam_steers_for_the_end_and_round_what_is_blocked():
    corpus = table(**{str(n): [walk] for n, walk in enumerate(["sab"] * 9 + ["scde", "sfge"] * 2)})
    model = seqrec.Markov(beam=1).fit(corpus)
    recs = model.recommend(k=1, start="s", end="e", length=4, block=["d"])
    assert recs[["sequence", "source"]].values.tolist() == [[tuple("sfge"), "markov"]]


def test_varied_walks_differ_in_their_first_step():
    corpus = table(**{str(n): [walk] for n, walk in enumerate(["sab", "sac"] * 3 + ["sde"])})
    alike, varied = (
        spelled(seqrec.Markov(varied=each).fit(corpus).recommend(k=2, start="s", length=3))
        for each in (False, True)
    )
    assert (alike, varied) == (["sab", "sac"], ["sab", "sde"])


def test_popular_offers_real_sequences_then_their_parts_then_frequent_items():
    corpus = table(a=["sae", "xsbey", "xsbey", "cc", "cc", "cc"])
    recs = seqrec.Popular().fit(corpus).recommend(k=3, start="s", end="e", length=3)
    assert spelled(recs) == ["sae", "sbe", "sce"]
    assert recs.score.tolist() == [1 / 6, 0, 0]
    for by, first in ("parts", "sbe"), ("items", "sce"):
        model = seqrec.Popular(by).fit(corpus)
        assert spelled(model.recommend(k=1, start="s", end="e", length=3)) == [first]


def test_what_one_bot_repeats_is_not_popular():
    people = {str(user): ["ab", "ab", "cd"] for user in range(10)}
    model = seqrec.Popular().fit(table(bot=["xy"] * 5_000, **people))
    assert spelled(model.recommend()) == ["ab", "cd", "xy"]


def test_repeat_continues_from_the_users_own_sequences():
    model = seqrec.Repeat().fit(table(a=["bq", "bq"]))
    recs = model.recommend([tuple("abxy"), tuple("bz"), tuple("cb")], k=3, resume=True)
    assert spelled(recs) == ["cbz", "cbxy", "cbq"]


def test_endings_come_first_from_the_sequences_most_like_the_start():
    corpus = table(a=["abcx"], b=["qcy"] * 2, c=["baczz"], d=["abw"])
    recs = seqrec.sequences.Endings().fit(corpus).recommend(k=3, start=tuple("abc"))
    assert spelled(recs) == ["abcx", "abczz", "abcy"]
    flat = seqrec.sequences.Endings(sharpness=0).fit(corpus)
    assert spelled(flat.recommend(k=1, start=tuple("abc"))) == ["abcy"]


def test_knn_puts_the_items_with_most_votes_in_their_usual_order():
    corpus = table(a=["spqe"], b=["sqe", "sqe"], c=["sqre"], d=["spe"], f=["xyzw"] * 9)
    recs = seqrec.SessionKNN().fit(corpus).recommend(k=2, start="s", end="e", length=4)
    assert spelled(recs) == ["spqe", "sqre"]
    assert set(recs.source) == {"knn"}


@given(
    st.lists(st.sampled_from([0, 1e-30, 0.5, 1, 1, 3]), min_size=12, max_size=12), st.integers(1, 7)
)
def test_sparse_rows_agree_with_dense(values, n):
    dense = np.array(values, np.float32).reshape(2, 6)
    cells = sparse.csr_array((dense.ravel(), np.tile(np.arange(6), 2), [0, 6, 12]))
    rank = np.argsort(np.argsort(-dense, kind="stable"))
    np.testing.assert_array_equal(largest(cells, n).toarray(), dense * (rank < n))
    assert largest(cells, n).data.all()
    rows, columns = np.array([1, 1, 0, 1]), np.array([0, 5, 2, 2])
    np.testing.assert_array_equal(
        lookup(sparse.csr_array(dense), rows, columns), dense[rows, columns]
    )
