"""What a log looks like."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator

from seqrec.plots.style import BLUE, Chart, chart, shorten, styled


@styled
def log_profile(log: pd.DataFrame, sequences: pd.DataFrame | None = None) -> Chart:
    """How events spread over users and items and, where known, over time and sequences."""
    has_times = "timestamp" in log.columns
    has_sequences = sequences is not None and len(sequences) > 0
    rows = 2 if has_times or has_sequences else 1
    alt = "Panels that show how the log's events are spread over its users and items."
    figure, axes = chart(alt, rows, 2, height=2.5 * rows)
    panels = iter(axes.flat)
    _long_tail(next(panels), log, "user", most="active")
    _long_tail(next(panels), log, "item", most="popular")
    if has_times:
        _over_time(next(panels), log["timestamp"])
    if has_sequences:
        _lengths(next(panels), sequences)
    for ax in panels:
        ax.remove()
    return figure


@styled
def top_items(events: pd.Series) -> Chart:
    """A bar for each name in the index, as long as its number of events."""
    alt = "Bar chart of the number of events on each of the most frequent items."
    figure, ax = chart(alt, height=0.8 + 0.26 * len(events))
    ax.bar_label(ax.barh(range(len(events)), events, color=BLUE), fmt="{:,.0f}", padding=3)
    ax.set_yticks(range(len(events)), [shorten(name) for name in events.index])
    ax.set(xlabel="events", ylim=(len(events) - 0.5, -0.5), xlim=(0, 1.15 * events.max()))
    return figure


def _long_tail(ax: Any, log: pd.DataFrame, kind: str, most: str) -> None:
    """The events of each user or item against its rank, on logarithmic axes."""
    events = log[f"{kind}_id"].value_counts().to_numpy()
    # 300 ranks, evenly spaced on that axis, draw the same curve as a million.
    rank = np.unique(np.geomspace(1, len(events), 300).round().astype(int))
    ax.loglog(rank, events[rank - 1], ".-" if len(rank) < 20 else "-")
    ax.set(title=f"Events by {kind}", xlabel=f"{kind}s, most {most} first", ylabel="events")
    # An axis reaches past 10, so that it has two labelled ticks even for a tiny log.
    ax.set(xlim=(0.8, max(12, 1.2 * len(events))), ylim=(0.8, max(12, 1.5 * events[0])))


def _lengths(ax: Any, sequences: pd.DataFrame) -> None:
    """A bar for each length. The last one gathers the longest 1%, or all from 40 items on."""
    lengths = sequences["sequence"].map(len)
    last = int(np.clip(lengths.quantile(0.99), 4, 40))
    bars = lengths.clip(upper=last).value_counts()
    ax.bar(bars.index, bars, color=BLUE)
    ax.set(title="Sequence lengths", xlabel=f"items (last bar: {last}+)", ylabel="sequences")
    ax.set_xlim(0.3, last + 0.7)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def _over_time(ax: Any, times: pd.Series) -> None:
    """A histogram. Times far from the rest, from wrong clocks, are outside its range."""
    days = date2num(times.to_numpy())
    low, high = np.quantile(days, [0.005, 0.995], method="nearest")
    margin = (high - low) / 4 + 1  # beyond the middle 99%: a quarter of their span, and a day
    ax.hist(days[(days >= low - margin) & (days <= high + margin)], 40, color=BLUE)
    ax.set(title="Events over time", xlabel="date (UTC)", ylabel="events")
    locator = AutoDateLocator(minticks=2, maxticks=6)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
