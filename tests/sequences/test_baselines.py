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
