import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from seqrec.core.topk import largest_products
from seqrec.sequences.fasttext.nearest import nearest, unit


def assert_top(found, dense, k):
    """The lists are those of a stable sort of all the scores, where -inf is no candidate."""
    order = np.argsort(-dense, axis=1, kind="stable")[:, :k]
    scores = np.take_along_axis(dense, order, axis=1)
    np.testing.assert_array_equal(found[0][:, : order.shape[1]], np.where(scores > -9, order, -1))
    np.testing.assert_allclose(found[1][:, : order.shape[1]], scores, atol=1e-9)
    assert (found[0][:, order.shape[1] :] == -1).all()


@given(st.integers(0, 99), st.sampled_from([1, 63, 65, 2_500]), st.integers(1, 12))
def test_nearest_equals_a_full_sort(seed, size, k):
    rng = np.random.default_rng(seed)
    queries, candidates = (unit(rng.normal(size=(n, 5)).astype(np.float32)) for n in (9, size))
    queries[0] = 0
    barred = rng.random((9, size)) < 0.3
    dense = np.where(barred, -np.inf, queries.astype(float) @ candidates.T.astype(float))
    dense[0] = -np.inf
    assert_top(nearest(queries, candidates, k, sparse.csr_array(barred)), dense, k)


@given(st.integers(0, 99), st.integers(1, 12))
def test_largest_products_equal_a_full_sort_with_ties(seed, k):
    rng = np.random.default_rng(seed)
    left, right = (rng.poisson(0.4, shape).astype(np.float32) for shape in [(9, 6), (6, 30)])
    barred = rng.random((9, 30)) < 0.3
    dense = np.where(barred | (left @ right == 0), -np.inf, left @ right)
    left, right, barred = map(sparse.csr_array, (left, right, barred))
    picks = largest_products(left, right, k, barred)
    found = np.full((9, k), -1), np.full((9, k), -np.inf)
    found[0][picks.user, picks.ranks()], found[1][picks.user, picks.ranks()] = picks[1:]
    assert_top(found, dense, k)


def test_nearly_equal_vectors_rank_alike_alone_and_in_a_batch():
    vectors = unit((1 + 1e-4 * np.random.default_rng(0).normal(size=(700, 128))).astype("f4"))
    together = nearest(vectors, vectors, 10)
    for row in 0, 511, 699:
        alone = nearest(vectors[[row]], vectors, 10)
        np.testing.assert_array_equal(alone[0][0], together[0][row])
        np.testing.assert_array_equal(alone[1][0], together[1][row])
