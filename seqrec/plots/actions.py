"""Figures of action logs and of the models that learn from them."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm
from matplotlib.ticker import LogLocator
from scipy.stats import binomtest

from seqrec import words
from seqrec.data import names_of
from seqrec.plots.style import (
    BLUE,
    DIVERGING,
    GREY,
    INK,
    MARKERS,
    ORANGE,
    PALE,
    Chart,
    chart,
    colors,
    shorten,
    styled,
)

_TIMES = {"1 s": 1, "1 min": 60, "1 h": 3_600, "1 day": 86_400, "1 month": 2_592_000}


@styled
def stories(log: pd.DataFrame, target: str, pairs: int = 10, seed: int = 0) -> Chart:
    """The actions of some (user, item) pairs with several action types, a line a pair."""
    keys = ["user_id", "item_id"]
    kinds = log.groupby(keys, sort=False)["action"].nunique()
    # Pairs with three kinds of action or more come first, in a random order.
    chosen = kinds.sample(frac=1, random_state=seed).clip(upper=3).nlargest(pairs)
    lines = chosen.index.to_frame(index=False).assign(line=range(1, len(chosen) + 1))
    events = log.merge(lines)
    start = events.groupby("line")["timestamp"].transform("min")
    events["seconds"] = (events["timestamp"] - start).dt.total_seconds().clip(lower=1)
    figure, ax = chart("The actions of users on items, against the time since the first of them.")
    spans = events.groupby("line")["seconds"].max()
    ax.hlines(spans.index, 1, spans, color=PALE, zorder=0)
    actions = log["action"].value_counts().index.intersection(events["action"], sort=False)
    marks = []
    for slot, (action, color) in enumerate(colors(actions).items()):
        rows = events[events["action"] == action]
        look = {"marker": MARKERS[slot % len(MARKERS)], "ms": 6, "color": color}
        if str(action) == target:
            look = {"marker": "*", "ms": 12, "color": INK}
        lifted = rows["line"] + 0.5 * (slot / len(actions) - 0.4)  # so that no mark hides another
        marks += ax.plot(rows["seconds"], lifted, linestyle="", **look)
    figure.legend(marks, map(shorten, actions), loc="outside upper center", ncols=3)
    ax.set(ylabel="one user on one item", yticks=[], xlabel="time since the first action")
    _time_axis(ax)
    return figure


@styled
def preferences(tables: Mapping[str, pd.DataFrame], size: int = 30) -> Chart:
    """Each model's p and c for the same users and items; ``tables`` come from ``preferences``."""
    pairs = pd.concat(tables.values())
    items = pairs["item_id"].value_counts().index[:size]
    users = pairs.loc[pairs["item_id"].isin(items), "user_id"].value_counts().index[:size]
    alt = "Grids of users by items: blue where p is 1, red where p is 0 with a raised confidence."
    figure, axes = chart(alt, 1, len(tables), 3.5, sharey=True, squeeze=False)
    # The colour is c - 1, negative where p is 0, on a scale that is logarithmic away from zero.
    norm = SymLogNorm(5, vmin=-150, vmax=150)
    for ax, (name, table) in zip(axes[0], tables.items(), strict=True):
        signed = table.assign(value=(table["c"] - 1) * (2 * table["p"] - 1))
        signed = signed[signed["user_id"].isin(users) & signed["item_id"].isin(items)]
        grid = signed.pivot(index="user_id", columns="item_id", values="value")
        grid = grid.reindex(index=users, columns=items).fillna(0)
        image = ax.imshow(grid.to_numpy(float), cmap=DIVERGING, norm=norm)
        ax.set(title=shorten(name), xlabel="items", xticks=[], yticks=[])
    axes[0, 0].set_ylabel("users")
    bar = figure.colorbar(image, ax=axes, location="bottom", aspect=40)
    ends = ["p = 0\nc = 100", "p = 0\nc = 10", "p = 0\nc = 1", "p = 1\nc = 10", "p = 1\nc = 100"]
    bar.set_ticks([-99, -9, 0, 9, 99], labels=ends)
    bar.minorticks_off()
    return figure


@styled
def delays(orders: pd.DataFrame) -> Chart:
    """The median gap and delay of ordered patterns from ``action_effects``."""
    alt = "For each ordered pattern, the median time between its actions and on to the target."
    figure, ax = chart(alt, height=1.3 + 0.3 * len(orders))
    line = np.arange(len(orders))
    series = (
        ("gap", "first to second action", "o", BLUE),
        ("delay", "second action to target", "s", ORANGE),
    )
    for column, label, marker, color in series:
        seconds = orders[column].dt.total_seconds().clip(lower=1)
        ax.plot(seconds, line, marker, color=color, label=label)
    ax.set_yticks(line, [shorten(name, 36) for name in orders["pattern"]])
    ax.set(xlabel="median time", ylim=(len(orders) - 0.5, -0.5))
    _time_axis(ax)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


@styled
def decay(patterns: pd.DataFrame) -> Chart:
    """How the mined chance of the target falls with waiting; rows of ``Hybrid.patterns``."""
    chances = patterns.drop(columns="cases")
    alt = "For each pattern of actions, the chance of the target against the time since."
    figure, ax = chart(alt, height=4.4)
    for slot, (_, row) in enumerate(chances.iterrows()):
        ax.plot(row.index, 100 * row, marker=MARKERS[slot % len(MARKERS)], ms=5)
    ax.set(xlabel="time without a further action", ylabel="chance of the target (%)", yscale="log")
    ax.grid(axis="y")
    labels = [fill(shorten(name, 60), 34) for name in chances.index]
    figure.legend(ax.lines, labels, loc="outside upper center", ncols=2)
    return figure


@styled
def calibration(lists: Mapping[str, pd.DataFrame], bins: int = 8) -> Chart:
    """Scores against how often such items were hits, from ``Comparison.lists``."""
    alt = "The share of hits against the predicted chance. A calibrated model follows the diagonal."
    figure, ax = chart(alt)
    for marker, (name, rows) in zip(MARKERS, lists.items(), strict=False):
        groups = rows.groupby(pd.qcut(rows["score"].rank(method="first"), min(bins, len(rows))))
        predicted, hits, tries = groups["score"].mean(), groups["hit"].sum(), groups.size()
        observed = (hits / tries).to_numpy()
        # Clopper and Pearson's exact interval, since a group may have very few hits.
        ends = [binomtest(*case).proportion_ci() for case in zip(hits, tries, strict=True)]
        error = np.abs(np.transpose(ends) - observed)
        entry = shorten(words.label(name))
        ax.errorbar(100 * predicted, 100 * observed, 100 * error, fmt=marker, label=entry)
    ax.set(xscale="log", yscale="log", xlabel="predicted chance (%)", ylabel="hits (%)")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    span = ax.get_xlim()
    ax.plot(span, span, color=GREY, linewidth=1, zorder=0)
    ax.legend(*ax.get_legend_handles_labels())
    return figure


@styled
def reasons(explained: pd.DataFrame, names: pd.Series | None = None) -> Chart:
    """What each group of signals adds to each item of one list, from ``Learned.explain``.

    An item stands under its name in ``names``, or else under its id.
    """
    gains = explained.loc[:, "reason":].drop(columns="reason")
    alt = "A grid of recommended items by groups of signals, with the log-odds that each adds."
    figure, ax = chart(alt, height=1.4 + 0.28 * len(gains))
    reach = max(np.abs(gains.to_numpy()).max(), 0.1)
    image = ax.imshow(gains, cmap=DIVERGING, vmin=-reach, vmax=reach, aspect="auto")
    ax.set_xticks(range(gains.shape[1]), gains.columns, rotation=30, ha="right")
    items = explained["item_id"] if names is None else names_of(explained["item_id"], names)
    ranked = [
        shorten(f"{rank}. {item}") for rank, item in zip(explained["rank"], items, strict=True)
    ]
    ax.set_yticks(range(len(gains)), ranked)
    ax.set(xlabel="signals")
    figure.colorbar(image, label="log-odds added")
    return figure


def _time_axis(ax: Axes) -> None:
    ax.set_xscale("log")
    ax.set_xticks(list(_TIMES.values()), list(_TIMES))
    ax.minorticks_off()
    ax.grid(axis="x")
