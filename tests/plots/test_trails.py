from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqrec import data
from seqrec.plots import trails

CITY = data.places("demo")


def arrows(ax):
    return [(text.xyann, text.xy) for text in ax.texts if getattr(text, "arrowprops", None)]


def markers(ax):
    """The marker of each step number."""
    boxed = [text for text in ax.texts if text.get_bbox_patch()]
    return {int(n): text for text in boxed for n in text.get_text().replace(",", " ").split()}


def written(ax):
    return [text.get_text().replace("\n", " ") for text in ax.texts]


def test_an_arrow_points_the_way_that_the_user_went_and_the_scale_is_true():
    south, north = CITY["latitude"].idxmin(), CITY["latitude"].idxmax()
    on_map, key = trails.on_map({"walk": (south, north)}, "demo", alt="A walk.").axes
    ((start, stop),) = arrows(on_map)
    number, unit = written(on_map)[0].split()
    km_a_unit = float(number) / {"km": 1, "m": 1000}[unit] / np.ptp(on_map.lines[0].get_xdata())
    assert (stop[1] - start[1]) * km_a_unit == pytest.approx(np.ptp(CITY["latitude"]) * 111.2)
    assert written(key) == ["1", CITY["name"][south], "2", CITY["name"][north]]


@settings(max_examples=10)
@given(st.permutations(CITY.index[:8].tolist()))
def test_every_move_is_an_arrow_between_numbers_that_stand_apart(places):
    walk = [places[at] for at in (0, 1, 2, 3, 2, 3, 4)]
    on_map = trails.on_map({"walk": walk}, "demo", alt="A walk.").axes[0]
    spot = {step: text.get_position() for step, text in markers(on_map).items()}
    assert sorted(spot) == [1, 2, 3, 4, 5, 6, 7] and spot[3] == spot[5] and spot[4] == spot[6]
    drawn = {(tuple(start), tuple(stop)) for start, stop in arrows(on_map)}
    assert drawn == {(spot[step], spot[step + 1]) for step in range(1, 7)}
    assert min(np.hypot(*np.subtract(*pair)) for pair in combinations({*spot.values()}, 2)) > 0.45


def test_a_marker_that_made_room_is_tied_to_its_real_place():
    south, north = CITY["latitude"].idxmin(), CITY["latitude"].idxmax()
    position = CITY[["longitude", "latitude"]]
    neighbour = (position - position.loc[south]).abs().sum(axis=1).nsmallest(2).index[1]
    figure = trails.on_map({"walk": (south, neighbour, north)}, "demo", alt="A walk.")
    on_map = figure.axes[0]
    real = dict(zip(CITY.index, on_map.collections[0].get_offsets().tolist(), strict=True))
    ties = [line.get_xydata().tolist() for line in on_map.lines[1:]]
    assert [real[neighbour], list(markers(on_map)[2].get_position())] in ties
    assert "real place" in figure.legends[0].texts[0].get_text()


def test_places_shared_with_the_truth_are_filled_and_overviews_share_a_frame():
    shown = {"truth": (0, 1), "one": (2, 1), "two": (3, 4, 5)}
    figure = trails.on_map(shown, "demo", alt="Walks.", against="truth")
    figure.draw_without_rendering()
    faces = {
        n: text.get_bbox_patch().get_facecolor() for n, text in markers(figure.axes[2]).items()
    }
    assert faces[1] == (1, 1, 1, 1) != faces[2]
    one, two = (figure.axes[at].child_axes[0].viewLim.bounds for at in (3, 5))
    assert one == pytest.approx(two, rel=0.01)


def test_without_coordinates_odd_names_stay_text_and_long_trails_are_cut():
    log = pd.DataFrame({"user_id": 1, "item_id": ["$\\alpha$", "<script>"]})
    shown = {"bot": ("$\\alpha$", "<script>") * 50_000, "nothing": ()}
    figure = trails.on_map(shown, log, alt="A loop.", against="bot")
    figure.draw_without_rendering()
    assert {"$\\alpha$", "<script>", "and 99,988 more"} <= set(written(figure.axes[1]))
    assert [len(arrows(ax)) for ax in figure.axes[::2]] == [2, 0]
    assert trails.listed(shown, log)["bot"][-2:] == ("<script>", "…")
