import numpy as np
import pandas as pd

import seqrec
from seqrec.papers import ozsoy
from seqrec.plots import sequences


def texts(figure):
    figure.draw_without_rendering()
    return [text.get_text() for ax in figure.axes for text in ax.texts]


def test_a_bar_for_each_ngram_that_the_model_uses():
    runs = [run for n in (1, 2, 3) for run in ozsoy.figure_3_subsequences(tuple("abcd"), n)]
    bars = sequences.ngrams("abcd", 3).axes[0].patches
    assert [round(bar.get_width()) for bar in bars] == [len(run) for run in runs]


def test_the_embedding_draws_each_vector_once_a_panel():
    vectors = np.random.default_rng(0).normal(size=(6, 4))
    figure = sequences.embedding({"a": vectors, "b": -vectors}, ["x", None, "y"] * 2, alt="Points.")
    assert [[len(c.get_offsets()) for c in ax.collections] for ax in figure.axes] == [[2] * 3] * 2


def test_the_split_is_drawn_part_by_part():
    days = pd.DataFrame({"user_id": "ann", "start": range(8), "sequence": [("a",)] * 8})
    assert "".join(texts(sequences.timelines(seqrec.split(days)))) == "AAAABCCD"
    assert texts(sequences.configurations())[12:16] == ["unused", "history", "truth", "truth"]
