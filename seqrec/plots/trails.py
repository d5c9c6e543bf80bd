"""Sequences drawn: on a map, as n-grams, in the embedding and across the split."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from seqrec import data
from seqrec.data.named import CITIES
from seqrec.plots.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    MARKERS,
    ORANGE,
    PALE,
    PALETTE,
    RED,
    Chart,
    chart,
    shorten,
    styled,
)

Trail = Sequence[Any]
_STEPS = 12  # of a longer sequence, only the beginning is drawn
_LINES = ["-", "--", ":", "-."]
_PARTS = dict(zip("ABCD", [GREY, BLUE, ORANGE, RED], strict=True))


def legible_users(sequences: pd.DataFrame, count: int = 1, trails: int = 3) -> list[Any]:
    """The users who draw best: about ``trails`` sequences, each of about four distinct items.

    >>> table = pd.DataFrame({"user_id": ["bot", "ann"], "sequence": [("a",) * 9, tuple("abcd")]})
    >>> legible_users(table)
    ['ann']
    """
    length, distinct = (sequences["sequence"].map(f) for f in (len, lambda each: len(set(each))))
    clutter = ((length - 4).abs() + length - distinct).groupby(sequences["user_id"], sort=False)
    return (clutter.mean() + (clutter.size() - trails).abs()).nsmallest(count).index.tolist()


def named(sequence: Trail, names: pd.Series, limit: int = 20) -> tuple[str, ...]:
    """A sequence's items by name, for a table. A very long one ends in "…".

    >>> named((7, 8, 9), pd.Series({7: "Forum"}), limit=2)
    ('Forum', '8', '…')
    """
    return (*data.names_of(sequence[:limit], names), *["…"] * (len(sequence) > limit))


@styled
def on_map(panels: Mapping[str, Mapping[str, Trail]], dataset: Any, alt: str) -> Chart:
    """Sequences as arrows between numbered places, with a key below.

    Parameters
    ----------
    panels
        For each panel's title, its sequences by their labels.
    dataset
        Where names and coordinates come from. Items without coordinates are set on a circle.
    """
    shown = [item for each in panels.values() for trail in each.values() for item in trail[:_STEPS]]
    items = pd.Index(shown).unique()
    located = isinstance(dataset, str) and dataset in (*CITIES, "demo")
    if located:
        city = data.places(dataset)[["longitude", "latitude"]]
        city = (city - city.loc[items].mean()) * [np.cos(np.radians(city["latitude"].mean())), 1]
        city *= 111.2  # kilometres a degree
    else:
        angle = np.linspace(0, 2 * np.pi, len(items), endpoint=False)
        city = pd.DataFrame({"x": np.sin(angle), "y": np.cos(angle)}, items)
    points = city.loc[items].to_numpy()
    low, high = points.min(axis=0), points.max(axis=0)
    reach = np.maximum(high - low, np.multiply([1, 0.45], max(*(high - low), 0.3))) * 0.65
    wide = reach[0] > 1.3 * reach[1]
    rows, columns = (len(panels), 1) if wide else (1, len(panels))
    tall = rows * (min(5.6 / columns * reach[1] / reach[0], 3.8) + 0.9)
    names = data.names_of(items, data.item_names(dataset))
    key = [f"{number:>2}  {shorten(name, 36)}" for number, name in enumerate(names, 1)]
    half = (len(key) + 1) // 2

    figure, whole = chart(alt, 2, 1, tall + 0.17 * half, height_ratios=[tall, 0.17 * half])
    whole[1].axis("off")
    for x, lines in (0, key[:half]), (0.5, key[half:]):
        whole[1].text(x, 1, "\n".join(lines), va="top", size=9, in_layout=False)
    axes = whole[0].get_subplotspec().subgridspec(rows, columns).subplots(squeeze=False).ravel()
    whole[0].remove()
    for ax, (title, trails) in zip(axes, panels.items(), strict=True):
        ax.scatter(*city.to_numpy().T, s=10, color=PALE)
        paths = {label: items.get_indexer(list(t[:_STEPS])) for label, t in trails.items()}
        _arrows(ax, points, paths, spacing=0.075 * reach[0] * columns)
        ax.dataLim.set_points((low + high) / 2 + np.outer([-1, 1], reach))  # not the whole city
        ax.set(aspect="equal", adjustable="datalim", xmargin=0, ymargin=0)
        ax.set_title(shorten(title, 60 // columns), pad=20 + 14 * (columns > 1) * (len(trails) > 2))
        if located:
            ax.set(xlabel="km east", ylabel="km north")
        else:
            ax.set(xticks=[], yticks=[], xlabel="items on a circle")
    return figure


def _arrows(ax: Any, points: np.ndarray, paths: Mapping[str, np.ndarray], spacing: float) -> None:
    """Draw paths through rows of ``points``, moving a number aside where it would hide another."""
    spots = points.copy()
    for _ in range(50):
        apart = (
            spots[:, None] - spots + 1e-6 * np.subtract.outer(*[range(len(spots))] * 2)[..., None]
        )
        distance = np.linalg.norm(apart, axis=2, keepdims=True)
        spots += (apart / distance.clip(1e-9) * (spacing - distance).clip(0)).sum(axis=1) / 4
    for order, (label, path) in enumerate(paths.items()):
        look = {"color": PALETTE[order % len(PALETTE)], "linestyle": _LINES[order % len(_LINES)]}
        ax.plot([], [], label=label, **look)
        bend = f"arc3,rad={0.1 + 0.1 * order}"
        arrow = {
            "arrowstyle": "-|>",
            "shrinkA": 6,
            "shrinkB": 6,
            "connectionstyle": bend,
            "lw": 1.6,
        }
        for start, stop in pairwise(path):
            ax.annotate("", spots[stop], spots[start], arrowprops=arrow | look)
    disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": INK, "lw": 0.6}
    for at in sorted(set().union(*paths.values())):
        ax.text(*spots[at], at + 1, ha="center", va="center", size=8, bbox=disc, zorder=5)
    columns = 4 // ax.get_gridspec().ncols
    if paths:
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderpad=0, fontsize=9)


@styled
def ngrams(names: Sequence[str], max_n: int = 3) -> Chart:
    """A sequence's items between a start and an end mark, and a bar under each n-gram."""
    marked = ["(start)", *(shorten(name, 26) for name in names[:_STEPS]), "(end)"]
    runs = [
        (first, n)
        for n in range(1, max_n + 1)
        for first in range(len(marked) - n + 1)
        if n > 1 or 0 < first < len(marked) - 1
    ]
    alt = f"A sequence of {len(marked) - 2} items, and its {len(runs)} n-grams as bars under them."
    figure, ax = chart(alt, height=2 + 0.13 * len(runs))
    for row, (first, n) in enumerate(runs):
        ax.barh(row, n - 0.2, 0.7, first - 0.4, color=PALETTE[(n - 1) % len(PALETTE)])
    middles = pd.Series(range(len(runs))).groupby([n for _, n in runs]).mean()
    ax.set_yticks(middles, middles.index)
    ax.set_xticks(range(len(marked)), marked, rotation=30, ha="right", rotation_mode="anchor")
    ax.set(xlabel="the sequence, in order", ylabel="length of the n-gram", ylim=(len(runs), -1))
    ax.grid(axis="x")
    return figure


@styled
def embedding(panels: Mapping[str, np.ndarray], groups: Sequence[str | None], alt: str) -> Chart:
    """Each panel's vectors on their first two principal axes, coloured by group (None is pale)."""
    from sklearn.decomposition import PCA

    figure, axes = chart(alt, 1, len(panels), 3.8, squeeze=False)
    group = pd.Series(groups, dtype=object)
    for ax, (title, vectors) in zip(axes[0], panels.items(), strict=True):
        flat = PCA(min(2, *vectors.shape), svd_solver="full").fit_transform(vectors)[:, [0, -1]]
        ax.scatter(*flat[group.isna()].T, s=4, color=PALE)
        for order, name in enumerate(group.value_counts().index):
            look = {"color": PALETTE[order], "marker": MARKERS[order], "linewidths": 0}
            ax.scatter(*flat[group == name].T, s=9, label=shorten(name), **look)
        ax.set(title=title, xlabel="first principal axis", ylabel="second principal axis")
    handles = axes[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, markerscale=2.5)
    return figure


@styled
def timelines(parts: data.Split, users: int = 10) -> Chart:
    """Sequences in order on both sides of the cut, for users with the commonest patterns."""
    patterns = parts.sequences.groupby("user_id", sort=False)["part"].sum()
    counts = patterns.value_counts()
    kinds = counts.groupby([counts.index.str[0], counts.index.str[-1]], sort=False)
    shown = sorted(kinds.cumcount().nsmallest(users).index, key=lambda p: (-p.count("A"), len(p)))
    alt = (
        "Users' sequences in order: part A left of the middle of the log, and B, C, D right of it."
    )
    figure, ax = chart(alt, height=1 + 0.28 * len(shown))
    for row, pattern in enumerate(shown):
        for at, part in enumerate(pattern, -pattern.count("A")):
            if -_STEPS <= at < _STEPS:
                ax.barh(row, 0.84, 0.8, at + 0.08, color=_PARTS[part], alpha=0.55)
                ax.text(at + 0.5, row, part, ha="center", va="center", size=10)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xticks([0], ["middle of the log"])
    ax.set_yticks(range(len(shown)), [f"{counts[pattern]:,}" for pattern in shown])
    ax.set(xlabel="a user's sequences, in order of time", ylabel="users with this pattern")
    ax.invert_yaxis()
    return figure


@styled
def configurations() -> Chart:
    """Table 2 of the paper: which parts form the history, and which the truth."""
    alt = "For configurations I to V, which of the parts A to D are history and which are truth."
    figure, ax = chart(alt, height=2.5)
    for row, (given, hidden) in enumerate(data.CONFIGURATIONS.values()):
        for column, part in enumerate(_PARTS):
            role = "history" if part in given else "truth" if part in hidden else "unused"
            color = {"history": GREEN, "truth": ORANGE, "unused": PALE}[role]
            ax.barh(row, 0.96, 0.86, column - 0.48, color=color, alpha=0.55)
            ax.text(column, row, role, ha="center", va="center", size=10)
    ax.set_xticks(range(4), ["A: earlier half", "B: first", "C: between", "D: last"])
    ax.set_yticks(range(5), list(data.CONFIGURATIONS))
    ax.set(xlabel="part", ylabel="configuration", ylim=(4.5, -0.5), xlim=(-0.5, 3.5))
    return figure
