import numpy as np
import pandas as pd
import pytest

import seqrec
from seqrec import data
from seqrec.plots import trails


def texts(figure):
    figure.draw_without_rendering()
    return [text.get_text() for ax in figure.axes for text in ax.texts]


def arrows(ax):
    return [(text.xyann, text.xy) for text in ax.texts if getattr(text, "arrowprops", None)]


def test_an_arrow_points_the_way_that_the_user_went():
    city = data.places("demo")
    south, north = city["latitude"].idxmin(), city["latitude"].idxmax()
    figure = trails.on_map({"walk": {"one": (south, north)}}, "demo", alt="A walk.")
    ((start, stop),) = arrows(figure.axes[-1])
    kilometres = (city["latitude"].max() - city["latitude"].min()) * 111.2
    assert stop[1] - start[1] == pytest.approx(kilometres)
    assert f" 1  {city['name'][south]}" in texts(figure)


def test_without_coordinates_odd_names_stay_text_and_long_trails_are_cut():
    log = pd.DataFrame({"user_id": 1, "item_id": ["$\\alpha$", "<script>"]})
    panels = {"bot": {"loop": ("$\\alpha$", "<script>") * 50_000}, "nothing": {}}
    figure = trails.on_map(panels, log, alt="A loop.")
    assert {" 1  $\\alpha$", " 2  <script>"} <= set(texts(figure))
    assert [len(arrows(ax)) for ax in figure.axes[1:]] == [11, 0]


def test_a_bar_for_each_ngram_that_the_model_uses():
    corpus = pd.DataFrame({"user_id": [1], "sequence": [tuple("abcd")]})
    model = seqrec.FastTextSeq(max_n=3, epochs=0).fit(corpus)
    assert len(trails.ngrams("abcd", 3).axes[0].patches) == len(model.embedding_.ngrams.keys)


def test_the_embedding_draws_each_vector_once_a_panel():
    vectors = np.random.default_rng(0).normal(size=(6, 4))
    figure = trails.embedding({"a": vectors, "b": -vectors}, ["x", None, "y"] * 2, alt="Points.")
    assert [[len(c.get_offsets()) for c in ax.collections] for ax in figure.axes] == [[2] * 3] * 2


def test_the_split_is_drawn_part_by_part():
    days = pd.DataFrame({"user_id": "ann", "start": range(8), "sequence": [("a",)] * 8})
    assert "".join(texts(trails.timelines(seqrec.split(days)))) == "AAAABCCD"
    assert texts(trails.configurations())[12:16] == ["unused", "history", "truth", "truth"]
