"""The sequence paper's ideas drawn: n-grams, the embedding, the split and its configurations."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from seqrec import data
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

_STEPS = 12  # of a longer sequence or profile, only so much is drawn
_PARTS = dict(zip("ABCD", [GREY, BLUE, ORANGE, RED], strict=True))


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
def timelines(parts: data.Split, title: str = "", users: int = 10) -> Chart:
    """Sequences in order on both sides of the cut, for users with the commonest patterns."""
    patterns = parts.sequences.groupby("user_id", sort=False)["part"].sum()
    counts = patterns.value_counts()
    kinds = counts.groupby([counts.index.str[0], counts.index.str[-1]], sort=False)
    shown = sorted(kinds.cumcount().nsmallest(users).index, key=lambda p: (-p.count("A"), len(p)))
    alt = (
        "Users' sequences in order: part A left of the middle of the log, and B, C, D right of it."
    )
    figure, ax = chart(alt, height=1.3 + 0.28 * len(shown))
    for row, pattern in enumerate(shown):
        for at, part in enumerate(pattern, -pattern.count("A")):
            if -_STEPS <= at < _STEPS:
                ax.barh(row, 0.84, 0.8, at + 0.08, color=_PARTS[part], alpha=0.55)
                ax.text(at + 0.5, row, part, ha="center", va="center", size=10)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xticks([0], ["middle of the log"])
    ax.set_yticks(range(len(shown)), [f"{counts[pattern]:,}" for pattern in shown])
    ax.set(xlabel="a user's sequences, in order of time", ylabel="users with this pattern")
    ax.set_title(shorten(title, 52))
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
