"""Sequences on a map and as text: a panel a trail, with its steps numbered and named."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from seqrec import data
from seqrec.plots.style import BLUE, GREY, INK, ORANGE, PALE, Chart, chart, shorten, styled

Trail = Sequence[Any]

_STEPS = 12  # of a longer trail, only the beginning is drawn
_WIDTH = 5.2  # inches: narrower than other figures, so that a phone shrinks the names less
_MAP, _OVERVIEW, _LINE = 2.3, 1.0, 0.19  # inches: the height of a map, an overview, a line of text
_KM_A_DEGREE = 111.2
_TINT = "#F3CF80"  # ORANGE, pale enough to write on
_REAL_PLACE = "the real place of a marker that was moved for room"

# A map runs from -1 to 1 both ways.
_REACH = 0.72  # how far a trail extends, which leaves room for its markers and the scale
_MARKER = 0.1  # its radius
_SPACING = 0.56  # between two markers, so that an arrow fits between them
_CLEARANCE = 0.22  # between an arrow and a marker that it only passes
_BENDS = [0.12, -0.12, 0.35, -0.35, 0.6, -0.6]  # an arrow's curvatures, in order of preference


def legible_users(sequences: pd.DataFrame, count: int = 1, trails: int = 3) -> list[Any]:
    """The users who draw best: about ``trails`` sequences, each of about four distinct items.

    >>> table = pd.DataFrame({"user_id": ["bot", "ann"], "sequence": [("a",) * 9, tuple("abcd")]})
    >>> legible_users(table)
    ['ann']
    """
    length = sequences["sequence"].map(len)
    revisits = length - sequences["sequence"].map(set).map(len)
    clutter = ((length - 4).abs() + revisits).groupby(sequences["user_id"], sort=False)
    return (clutter.mean() + (clutter.size() - trails).abs()).nsmallest(count).index.tolist()


def named(sequence: Trail, names: pd.Series, limit: int = 20) -> tuple[str, ...]:
    """A sequence's items by name, for a table. A very long one ends in "…".

    >>> named((7, 8, 9), pd.Series({7: "Forum"}), limit=2)
    ('Forum', '8', '…')
    """
    ellipsis = ["…"] if len(sequence) > limit else []
    return (*data.names_of(sequence[:limit], names), *ellipsis)


def listed(trails: Mapping[str, Trail], dataset: Any) -> pd.Series:
    """The text twin of :func:`on_map`, for a table.

    >>> listed({"Rank 1": (0, 0)}, "demo").to_dict()
    {'Rank 1': ('Abbey Hall', 'Abbey Hall')}
    """
    names = data.item_names(dataset)
    steps = {label: named(trail, names) for label, trail in trails.items()}
    return pd.Series(steps, name="in order", dtype=object)


@styled
def on_map(
    trails: Mapping[str, Trail], dataset: Any, alt: str, against: str | None = None
) -> Chart:
    """Each trail on a map that is zoomed to it, beside the names of its steps.

    Parameters
    ----------
    trails
        A trail for each panel's title.
    dataset
        Where names and coordinates come from. Items without coordinates are set on a circle.
    against
        The title of a trail to compare the others with. Its places are filled in wherever they
        occur, and each panel gains a small overview of both routes, always at the same scale.
    """
    city, names = _kilometres(dataset), data.item_names(dataset)
    reference = list(trails[against]) if against is not None else []
    route = reference[:_STEPS]
    keys = [_key(trail, names) for trail in trails.values()]
    everywhere = [place for trail in trails.values() for place in trail[:_STEPS]]
    overview = _OVERVIEW if reference and set(everywhere) <= set(city.index) else 0
    heights = [max(_MAP, _LINE * (1 + sum(map(len, key))) + overview) for key in keys]
    titles = 0.4 * len(trails) + (0.5 if reference else 0.3)
    figure, axes = chart(
        alt, len(trails), 2, sum(heights) + titles, squeeze=False, height_ratios=heights
    )
    figure.set_figwidth(_WIDTH)

    for row, (title, trail) in enumerate(trails.items()):
        steps, (left, right) = list(trail[:_STEPS]), axes[row]
        left.set(xlim=(-1, 1), ylim=(-1, 1), aspect="equal", anchor="NW", xticks=[], yticks=[])
        left.spines[:].set(visible=True, color=PALE)
        left.set_title(shorten(title, 48))
        spots = _lay_out(left, steps, city)
        _draw_arrows(left, steps, spots)
        _draw_markers(left, steps, spots, set(reference))
        _write_key(right, keys[row], [step in reference for step in steps])
        if overview and title != against:
            inset = right.inset_axes([0.02, 0, 0.9, overview / heights[row]])
            _draw_overview(inset, city.loc[everywhere], city.loc[route], city.loc[steps])
    _write_legend(figure, against if reference else None)
    return figure


def _write_legend(figure: Chart, against: str | None) -> None:
    ties = [line for ax in figure.axes for line in ax.lines if line.get_label() == _REAL_PLACE]
    entries = ties[:1]
    if against is not None:
        label = f"places and route of “{shorten(against)}”"
        entries += figure.axes[0].plot(
            [], [], "o-", label=label, color=ORANGE, lw=3, ms=11, mfc=_TINT, mec=INK
        )
    if entries:
        figure.legend(handles=entries, loc="outside upper left")


def _kilometres(dataset: Any) -> pd.DataFrame:
    """Each item's position east and north; no rows if the data set has no coordinates."""
    record = data.named_set(dataset)
    if not (record and record.places):
        return pd.DataFrame(columns=["longitude", "latitude"])
    degrees = data.places(dataset)[["longitude", "latitude"]]
    return degrees * [np.cos(np.radians(degrees["latitude"].mean())), 1] * _KM_A_DEGREE


def _lay_out(ax: Any, steps: list, city: pd.DataFrame) -> dict[Any, np.ndarray]:
    """Where each place's marker goes. With coordinates, draw the surroundings and a scale too."""
    places = list(dict.fromkeys(steps))
    if not places or not set(places) <= set(city.index):
        angle = np.linspace(0, 2 * np.pi, len(places), endpoint=False)
        circle = _REACH * np.column_stack([np.sin(angle), np.cos(angle)])
        return dict(zip(places, circle, strict=True))

    low, high = city.loc[places].min(), city.loc[places].max()
    km_a_unit = max((high - low).max(), 0.1) / (2 * _REACH)  # one place still gets 100 m
    zoomed = (city - (low + high) / 2) / km_a_unit
    ax.scatter(*zoomed.to_numpy().T, s=6, color=PALE)

    # The scale is the longest round distance that fits in a third of the map.
    rounded = np.outer(10.0 ** np.arange(-2, 5), [1, 2, 5]).ravel()
    km = rounded[rounded <= km_a_unit * 2 / 3].max()
    ax.plot([-0.95, -0.95 + km / km_a_unit], [-0.95, -0.95], color=GREY, lw=1.5)
    scale = f"{km:,.0f} km" if km >= 1 else f"{1000 * km:.0f} m"
    ax.text(-0.91 + km / km_a_unit, -0.98, scale, color=GREY, size=9, va="bottom")

    # A marker that had to make room is tied to where its place really is.
    real = zoomed.loc[places].to_numpy()
    spots = _spread(real)
    moved = np.linalg.norm(spots - real, axis=1) > _MARKER
    for tie in np.stack([real[moved], spots[moved]], axis=1):
        ax.plot(*tie.T, color=INK, lw=0.8, linestyle=":", marker="o", ms=2.5, label=_REAL_PLACE)
    return dict(zip(places, spots, strict=True))


def _spread(points: np.ndarray) -> np.ndarray:
    """Push points apart until they have room, keeping them on the map."""
    turn = np.arange(len(points))
    spots = points + 1e-6 * np.column_stack([np.cos(turn), np.sin(turn)])  # no two exactly equal
    for _ in range(100):
        apart = spots[:, None] - spots
        distance = np.linalg.norm(apart, axis=2, keepdims=True)
        overlap = (_SPACING - distance).clip(0)
        spots += (apart / distance.clip(1e-9) * overlap).sum(axis=1) / 4
        spots = spots.clip(-_REACH - 0.05, _REACH + 0.05)
    return spots


def _draw_arrows(ax: Any, steps: list, spots: dict[Any, np.ndarray]) -> None:
    """An arrow for each move, bent round the markers in its way. A repeated move has one."""
    visits = Counter(steps)
    for start, stop in dict.fromkeys(pairwise(steps)):
        if start == stop:
            continue
        others = [spot for place, spot in spots.items() if place not in (start, stop)]
        bend = max(_BENDS, key=lambda bend: _clearance(spots[start], spots[stop], bend, others))
        gap_a, gap_b = (6 + 3 * min(visits[place], 3) for place in (start, stop))  # in points
        look = {"arrowstyle": "-|>", "mutation_scale": 14, "lw": 1.8, "color": BLUE}
        arrow = look | {"connectionstyle": f"arc3,rad={bend}", "shrinkA": gap_a, "shrinkB": gap_b}
        ax.annotate("", spots[stop], spots[start], arrowprops=arrow).set_in_layout(False)


def _clearance(start: np.ndarray, stop: np.ndarray, bend: float, others: list) -> float:
    """How near the arrow, a quadratic Bézier curve, comes to other markers; enough is enough."""
    east, north = stop - start
    control = (start + stop) / 2 + bend * np.array([north, -east])
    t = np.linspace(0, 1, 20)[:, None]
    curve = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * stop
    if np.abs(curve).max() > 1:  # off the map
        return 0
    return min([_CLEARANCE, *(np.linalg.norm(curve - spot, axis=1).min() for spot in others)])


def _draw_markers(ax: Any, steps: list, spots: dict[Any, np.ndarray], filled: set) -> None:
    """A marker holds the number of each step that is at its place."""
    for place, spot in spots.items():
        numbers = [str(number) for number, step in enumerate(steps, 1) if step == place]
        if len(numbers) > 4:
            numbers[3:] = ["…"]
        label = f"{','.join(numbers[:2])}\n{','.join(numbers[2:])}".strip()
        face = _TINT if place in filled else "white"
        box = {"boxstyle": "circle,pad=0.2", "facecolor": face, "edgecolor": INK, "lw": 0.8}
        size = 11 if len(numbers) == 1 else 9
        ax.text(*spot, label, ha="center", va="center", size=size, bbox=box, zorder=5)


def _draw_overview(ax: Any, frame: pd.DataFrame, other: pd.DataFrame, own: pd.DataFrame) -> None:
    """Two routes in a frame that holds all the trails of the figure."""
    ax.plot(*other.to_numpy().T, color=ORANGE, lw=4, marker="o", ms=4)
    ax.plot(*own.to_numpy().T, color=BLUE, lw=1.5, marker="o", ms=2.5)
    ax.update_datalim(frame.to_numpy())
    ax.set(aspect="equal", adjustable="datalim", xmargin=0.1, ymargin=0.1, xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=PALE)
    ax.text(1, 1.03, "overview", transform=ax.transAxes, color=GREY, size=9, ha="right")


def _key(trail: Trail, names: pd.Series) -> list[list[str]]:
    """The lines of each step's name."""
    shown = data.names_of(trail[:_STEPS], names)
    lines = [wrap(name, 26, max_lines=2, placeholder="…") or [""] for name in shown]
    return lines + ([[f"and {len(trail) - _STEPS:,} more"]] if len(trail) > _STEPS else [])


def _write_key(ax: Any, key: list[list[str]], filled: list[bool]) -> None:
    ax.axis("off")
    top: dict[str, Any] = {"va": "top", "size": 10.5, "in_layout": False}
    top |= {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points"}
    down = 2.0  # points
    for step, lines in enumerate(key):
        if step < len(filled):
            face = _TINT if filled[step] else "none"
            box = {"boxstyle": "round,pad=0.1", "facecolor": face, "lw": 0}
            ax.annotate(str(step + 1), xytext=(6, -down), ha="right", bbox=box, **top)
        ax.annotate("\n".join(lines), xytext=(12, -down), **top)
        down += 72 * _LINE * len(lines)
