"""The line that says what was read, and what else the file may hold."""

import re

import numpy as np
import pandas as pd

from seqrec.data.cleaning import counted, stray_times
from seqrec.data.reading import ReadOptions, Table
from seqrec.data.reading.columns import plain
from seqrec.data.reading.log_columns import as_option, as_text, holds_actions, holds_times, unread
from seqrec.data.reading.table import NUMBER

_ORDER = (
    r"timeframe|order$|pos$|position|seq|step|rank|index|offset|elapsed|hitnumber|turn|"
    r"^day$|^week(no)?$"
)
_SESSION = r"sess|basket|playlist|trip|journey|invoice(no|id|$)|order(no|id|number)"
_SAMPLE = 100_000  #: so many rows show whether times are often equal


def account(log: pd.DataFrame, table: Table) -> str:
    """The numbers of events, users and items, the column of each, and the span of time."""
    if "user_id" in table.places:
        users = table.heading("user_id")
    else:
        users = "one for each session" if "session_id" in log.columns else "no column"
    parts = [f"{counted(log['user_id'].nunique(), 'user')} ({users})"]
    for column, noun in ("item_id", "item"), ("action", "action"), ("session_id", "session id"):
        if column in log.columns:
            parts.append(f"{counted(log[column].nunique(), noun)} ({table.heading(column)})")
    if "timestamp" in log.columns:
        stray = stray_times(log)
        times = log["timestamp"][~stray]
        first, last = times.min().date(), times.max().date()
        span = f"on {first}" if first == last else f"from {first} to {last}"
        span += f" ({table.heading('timestamp')})"
        if stray.any():
            span += f" but for {counted(stray.sum(), 'stray time')} (--keep times trusts them)"
        parts.append(span)
    else:
        parts.append("no times")
    if "order" in table.places:
        parts.append(f"in the order of {table.heading('order')}")
    if table.title_rows:
        parts.append(f"below {counted(table.title_rows, 'line')} of title")
    return f"{counted(len(log), 'event')}: {', '.join(parts)}"


def hints(log: pd.DataFrame, table: Table, options: ReadOptions) -> list[str]:
    """A note on each unread column that seems to hold times, actions, sessions or an order."""
    signs = {
        "timestamp": ("the times", holds_times),
        "action": ("the actions", holds_actions),
        "session_id": ("sessions", lambda cells: re.search(_SESSION, plain(str(cells.name)))),
    }
    wanted = [ours for ours in (*signs, "order") if ours not in {*table.places, *options.given}]
    if not wanted or sum(map(len, table.places.values())) == table.head.shape[1]:
        return []
    columns = unread(table.places, as_text(table.head))
    found = [
        (ours, what, at)
        for ours, (what, fits) in signs.items()
        for at in [at for at, cells in columns if ours in wanted and fits(cells)][:1]
    ]
    numeric = [(at, cells) for at, cells in columns if cells.str.fullmatch(NUMBER).all()]
    orders = [at for at, cells in numeric if re.search(_ORDER, plain(str(cells.name)))]
    notes = []
    if "order" in wanted and numeric and _often_tied(log):
        if orders:
            found.append(("order", "the order of events that no time tells apart", orders[0]))
        elif "timestamp" in log.columns:
            notes.append("equal times keep the rows' order (--columns order=NAME gives another)")
    for ours, what, at in found:
        option = as_option(str(table.head.columns[at]), at)
        notes.append(f"{table.heading_at(at)} may hold {what} (--columns {ours}={option} reads it)")
    return notes


def _often_tied(log: pd.DataFrame) -> bool:
    """Whether the rows' order decides a tenth or more of the steps."""
    keys = log.columns.intersection(["user_id", "session_id", "timestamp"])
    return bool(np.mean(log[:_SAMPLE].duplicated(keys)) >= 0.1)
