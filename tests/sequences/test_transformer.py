"""The transformer's own promises. Its contract and queries are tested with the other models'."""

import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest

import seqrec
from seqrec.core.interactions import Interactions
from seqrec.sequences import transformer
from seqrec.sequences.query import NO_END, Query
from seqrec.sequences.transformer import FIRST_ITEM, STOP, Transformer

needs_torch = pytest.mark.skipif(not Transformer.available(), reason="needs the extra transformer")
ITEMS = 4


def table(histories):
    rows = [(user, tuple(each)) for user, history in enumerate(histories) for each in history]
    return pd.DataFrame(rows, columns=["user_id", "sequence"])


@pytest.fixture(scope="module", params=[True, False], ids=["copy", "no copy"])
def network(request):
    return transformer.build(FIRST_ITEM + ITEMS, 8, 2, request.param, seed=0).eval()


def chance(network, tokens, given):
    """Of the tokens after the first ``given``, as the training loss has it."""
    surprises = transformer.surprise(network, np.array([tokens])).detach().cpu().numpy()
    return np.exp(-surprises[given - 1 :].sum())


@needs_torch
def test_no_position_sees_the_future(network):
    one, other = np.array([[0, 2, 3, 0, 2, 3, 4]]), np.array([[0, 2, 3, 0, 5, 5, 0]])
    first, second = (transformer.surprise(network, each).tolist() for each in (one, other))
    assert first[:3] == pytest.approx(second[:3]) and first[3] != pytest.approx(second[3])


@needs_torch
@pytest.mark.parametrize(("end", "revisits"), [(NO_END, True), (NO_END, False), (3, True)])
def test_samples_follow_the_trained_distribution_given_the_query(network, end, revisits):
    """Every middle of 2 or 3 items is listed, and scored whole by the loss, with no memory."""
    past, start, usable = np.array([0, 1, 2]), np.array([1]), np.array([True, False, True, True])
    given = 1 + (end != NO_END)
    query = Query(start, end, given + 2, given + 3, usable, revisits, True, past, np.array([0, 3]))
    prompt = [STOP, *past + FIRST_ITEM, STOP, *start + FIRST_ITEM]
    exact = {}
    for size in 2, 3:
        closing = [FIRST_ITEM + end] if end != NO_END else [STOP] * (size < 3)
        for middle in product({0, 2, 3} - {end}, repeat=size):
            if revisits or len(set(middle)) == size:
                tokens = [*prompt, *np.add(middle, FIRST_ITEM), *closing]
                exact[middle] = chance(network, tokens, len(prompt))
    drawn = transformer.sample(network, query, 20_000, seed=0)
    found = dict(zip(drawn.sequences.unpack(pd.RangeIndex(ITEMS)), drawn.weights, strict=True))
    total = sum(exact.values())
    assert found == pytest.approx({key: each / total for key, each in exact.items()}, abs=1e-3)


def test_every_token_is_predicted_once():
    corpus = Interactions.of(table([["ab"], ["c" * 150, "ab" * 70], ["b"]]))
    windows = transformer.windows_of(corpus)
    assert max(map(len, windows)) == transformer.CONTEXT + 1
    predicted = np.bincount(np.concatenate([window[1:] for window in windows]))
    assert predicted.tolist() == [4, 0, 71, 72, 150]  # STOP, UNKNOWN, a, b, c


@needs_torch
def test_it_learns_to_copy_even_items_that_it_never_saw():
    rng = np.random.default_rng(0)
    habits = table([[rng.choice(300, 3, replace=False)] * 3 for _ in range(400)])
    copying, plain = (
        Transformer(dim=16, layers=1, copy=each).fit(habits) for each in (True, False)
    )
    assert min(copying.losses_) < 0.7 * min(plain.losses_)
    habit = (1000, habits.sequence[0][0], 1001)
    assert copying.recommend([habit, habit], k=1, length=3).sequence.item() == habit


@needs_torch
def test_training_stops_early_and_keeps_its_best_epoch(monkeypatch):
    noise = table(np.random.default_rng(0).integers(30, size=(60, 2, 4)))
    assert len(Transformer(dim=16).fit(noise).losses_) < Transformer.epochs
    shorter = Transformer(dim=16, epochs=2).fit(noise)

    def worse_after_two_epochs(network, batch):
        return surprise(network, batch) + (0 if network.training else next(penalties))

    surprise, penalties = transformer.surprise, iter([0, 0, 1, 1, 1])
    monkeypatch.setattr(transformer, "surprise", worse_after_two_epochs)
    model = Transformer(dim=16).fit(noise)
    assert len(model.losses_) == 2 + transformer.PLATEAUS
    assert all(np.array_equal(shorter.weights_[key], each) for key, each in model.weights_.items())


@needs_torch
def test_the_callers_random_numbers_are_left_alone():
    import torch

    before = torch.get_rng_state()
    Transformer(dim=4, epochs=1).fit(table([["ab", "bc"]])).recommend([("a",)], k=1)
    assert torch.equal(torch.get_rng_state(), before)


def test_without_torch_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr(transformer, "find_spec", lambda name: None)
    with pytest.raises(seqrec.SeqrecError, match="--extra transformer"):
        Transformer().fit(table([["ab"]]))


def test_listing_the_models_does_not_import_torch():
    code = "import sys, seqrec; seqrec.sequences.MODELS['transformer'](); print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
