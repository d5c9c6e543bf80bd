"""Two figures that suit any table of means with intervals."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from seqrec import words
from seqrec.plots.style import MARKERS, Chart, chart, colors, shorten, styled


@styled
def dots(
    table: pd.DataFrame,
    *,
    xlabel: str,
    alt: str,
    label: str | None = None,
    panel: str | None = None,
    hue: str | None = None,
    value: str = "mean",
    interval: tuple[str, str] | None = ("low", "high"),
    reference: float | None = None,
) -> Chart:
    """Means with intervals, a line a label, in the table's order.

    Parameters
    ----------
    table
        A row a dot, as :func:`seqrec.compare` and :func:`seqrec.summarize` give them.
    xlabel, alt
        What the values are, and what the figure shows.
    label
        The column that names each line; by default the last level of the index.
    panel, hue
        Columns (or index levels) that spread the rows over panels, and over dots on one line.
    value, interval
        The columns of the means and of their intervals' ends.
    reference
        Where to draw a vertical line. Without one, the axis includes zero.
    """
    names = table.index.get_level_values(-1) if label is None else _flat(table)[label]
    table = _flat(table).assign(_name=list(names))
    lines = pd.Index(table["_name"].unique())
    ticks = [fill(shorten(_worded(names.name, name), 52), 28) for name in lines]  # two rows each
    groups = list(table[hue].unique()) if hue else [None]
    color = colors(groups if hue else lines)
    inches_a_line = 0.17 + 0.11 * len(groups)
    figure, panels = _panels(table, panel, alt, 0.75 + len(lines) * inches_a_line, sharey=True)
    for ax, rows in panels:
        for row in rows.to_dict("records"):
            slot = groups.index(row[hue]) if hue else 0
            # The dots of a line fan out over 70% of its height.
            offset = 0.7 * (slot - (len(groups) - 1) / 2) / len(groups)
            y = lines.get_loc(row["_name"]) + offset
            shade = color[row[hue or "_name"]]
            if interval:
                ax.plot([row[end] for end in interval], [y, y], color=shade)
            legend_entry = _worded(hue, groups[slot]) if hue else None
            ax.plot(row[value], y, MARKERS[slot % len(MARKERS)], color=shade, gid=legend_entry)
        ax.axvline(reference or 0, color="0.5", linewidth=0.8, zorder=0)
        ax.set_yticks(range(len(lines)), ticks)
        ax.set_ylim(len(lines) - 0.5, -0.5)
        ax.xaxis.set_major_locator(MaxNLocator(4 if panel else 7, steps=[1, 2, 5, 10]))
        ax.grid(axis="x")
    _finish(figure, xlabel)
    return figure


@styled
def curves(
    table: pd.DataFrame,
    *,
    x: str,
    xlabel: str,
    ylabel: str,
    alt: str,
    hue: str | None = None,
    panel: str | None = None,
    value: str = "mean",
    interval: tuple[str, str] | None = ("low", "high"),
    log_x: bool = False,
) -> Chart:
    """Means against ``x`` with their intervals as bands, a curve for each value of ``hue``.

    The other parameters are those of :func:`dots`. Each panel has its own vertical scale.
    """
    table = _flat(table).assign(_name=lambda rows: rows[hue] if hue else "")
    color = colors(table["_name"].unique())
    figure, panels = _panels(table, panel, alt, 2.9 if panel else 3.4)
    for ax, rows in panels:
        for name, curve in rows.groupby("_name", sort=False):
            marker = MARKERS[list(color).index(name) % len(MARKERS)]
            key = _worded(hue, name) if hue else None
            ax.plot(curve[x], curve[value], marker=marker, ms=4, color=color[name], gid=key)
            if interval:
                ends = (curve[end] for end in interval)
                ax.fill_between(curve[x], *ends, color=color[name], alpha=0.18, linewidth=0)
        if log_x:
            ax.set_xscale("log")
            ax.set_xticks(rows[x].unique())
            ax.minorticks_off()
        elif rows[x].dtype.kind in "iu":
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel(words.label(ylabel))
        ax.grid(axis="y")
    _finish(figure, xlabel)
    return figure


def _worded(column: str | None, value: object) -> str:
    """A reader's words for a model, metric or data set. Any other value may be a user's id."""
    return words.label(value) if column in words.NAMING_COLUMNS else str(value)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its named index levels as columns."""
    return table.reset_index([n for n in table.index.names if n and n not in table.columns])


def _panels(
    table: pd.DataFrame, panel: str | None, alt: str, height: float, **options: Any
) -> tuple[Chart, Iterator[tuple[Any, pd.DataFrame]]]:
    """Each group's rows beside its axes, at most two abreast so that a phone can show them."""
    groups = dict(list(table.groupby(panel, sort=False))) if panel else {"": table}
    rows, columns = (len(groups) + 1) // 2, min(len(groups), 2)
    figure, axes = chart(alt, rows, columns, 0.4 + rows * height, **options)
    axes = np.ravel(axes)
    for ax, title in zip(axes, groups, strict=False):
        ax.set_title(shorten(_worded(panel, title)))
    for ax in axes[len(groups) :]:
        ax.remove()
    return figure, zip(axes, groups.values(), strict=False)


def _finish(figure: Chart, xlabel: str) -> None:
    """Label the lowest axes, and list the lines that have a name above the figure."""
    for ax in figure.axes[-2:]:
        ax.set_xlabel(fill(words.label(xlabel), 60 if len(figure.axes) == 1 else 28))
    named = {line.get_gid(): line for ax in figure.axes for line in ax.lines if line.get_gid()}
    if named:
        labels = [shorten(name, 40) for name in named]
        # About 72 characters fit across the figure, and an entry's marker takes the room of 7.
        columns = max(1, min(4, 72 // (max(map(len, labels)) + 7)))
        figure.legend(named.values(), labels, loc="outside upper center", ncols=columns)
