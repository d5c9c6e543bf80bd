import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqrec import Hybrid, SeqrecError
from seqrec.actions.coding import code_log
from seqrec.core import similarity
from seqrec.core.topk import Picks
from seqrec.data import planted, simulate
from seqrec.study import leaderboard, run_study


def test_mining_recovers_the_planted_chances_and_their_decay(demo):
    patterns = Hybrid("buy").fit(demo).patterns()
    carted = patterns.loc["view, then cart within an hour"]
    assert carted["1 h"] == pytest.approx(0.6, abs=0.06)
    assert carted["2 weeks"] < 0.02
    assert patterns.loc["cart, then skip within a minute", "1 h"] < 0.06


def test_simultaneous_actions_keep_file_order(demo):
    model = Hybrid("buy", factorize=False).fit(demo)
    kept, dropped = (
        model.recommend([(7, "view"), (7, first), (7, last)], k=160).set_index("item_id")["score"][
            7
        ]
        for first, last in [("skip", "cart"), ("cart", "skip")]
    )
    assert kept > 5 * dropped


def test_an_action_informs_the_next_item_on_its_route(demo):
    route = planted().items["next"]
    carts = demo[-1:].merge(route.index.to_frame(index=False), how="cross", suffixes=("_", ""))
    carts = carts.assign(user_id=carts["item_id"], action="cart")
    found = {}
    for across in True, False:
        model = Hybrid("buy", factorize=False, across_items=across).fit(demo)
        recs = model.recommend(carts, k=1, untouched=True)
        found[across] = np.mean(recs["item_id"] == route[recs["user_id"]].to_numpy())
    assert found[True] > 0.8 and found[False] < 0.05


def test_mining_improves_factorization():
    scores = run_study(simulate(4000, 300), ["mmf", "hybrid"], target="buy")
    board = leaderboard(scores, "ndcg", "mmf")
    assert board.loc["hybrid", "difference_low"] > 0


def test_a_log_without_times_is_explained(demo):
    with pytest.raises(SeqrecError, match="hybrid model needs times"):
        Hybrid("buy").fit(demo.drop(columns="timestamp"))


@given(st.integers(0, 99), st.integers(1, 12))
def test_link_kernels_equal_dense_products(seed, n):
    log = code_log(simulate(12, 25, seed), "view")
    everything = np.ones(len(log.pairs), bool)
    graph, touched = (
        similarity.together(log.pairs, everything, everything),
        log.pairs.matrix(everything).toarray(),
    )
    scale = (touched.sum(0) + 5) ** -0.5
    cosine = touched.T @ touched * np.outer(scale, scale) * (1 - np.eye(len(scale)))
    np.testing.assert_allclose(graph.toarray(), cosine, rtol=1e-5)

    values = np.random.default_rng(seed).normal(size=len(log.pairs))
    product = log.pairs.matrix(values).toarray() @ cosine
    user, item = np.nonzero(np.arange(product.size).reshape(product.shape) % 3)
    pulled = similarity.scores_at(log.pairs, values[:, None], graph, Picks(user, item, item))
    np.testing.assert_allclose(pulled[:, 0], product[user, item], atol=1e-5)
    picks = similarity.top_untouched(log.pairs, values, graph, n)
    for user, row in enumerate(product * (1 - touched)):
        best = np.sort(row[row > 0])[-n:]
        np.testing.assert_allclose(np.sort(picks.score[picks.user == user]), best, atol=1e-5)
