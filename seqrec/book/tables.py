"""Tables for the page: whole, rounded, escaped, in a reader's words, and narrow for a phone."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby, pairwise
from typing import Any

import pandas as pd

from seqrec.book.evidence import Estimate, estimates
from seqrec.book.prose import NO_MATHS, plain
from seqrec.words import NAMING_COLUMNS, label

DIGITS = 3


@dataclass(frozen=True, repr=False)
class Table:
    """HTML for the page, with a plain twin for terminals and for lists of what moved."""

    html: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f'<div class="seqrec {NO_MATHS}">{self.html}</div>'


@dataclass(frozen=True)
class _Cell:
    text: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text

    def html(self) -> str:
        text = escape(self.text, quote=False)
        if not self.interval:
            return text
        ends = self.interval.replace(" to", "&nbsp;to")  # in a narrow cell, two lines and not three
        return f'{text} <small class="interval">({ends})</small>'


def table(
    frame: pd.DataFrame | pd.Series,
    caption: str = "",
    digits: int | dict[str, int] = DIGITS,
    index: bool | None = None,
) -> Table:
    """A table to end a cell on, or to ``display``.

    Parameters
    ----------
    frame
        What to show. A tuple becomes ``a → b``, a truth value yes or no, a missing value a dash.
        The columns ``low`` and ``high`` join the column before them, and ``X_low`` and ``X_high``
        join ``X``. Where the outer levels of the index repeat, they head groups of rows.
    caption
        Plain text that says what the table shows.
    digits
        Decimal places of the floats: one number, or one for each column that should not have 3.
    index
        Whether to show the index. By default, unless it merely numbers the rows.

    Examples
    --------
    >>> table(pd.DataFrame({"model": ["knn"], "hr": [2 / 3], "low": 0.6, "high": 0.7}), digits=2)
          model            hit rate
    session kNN 0.67 (0.60 to 0.70)
    """
    frame = _with_estimates(pd.DataFrame(frame))
    if index is None:
        index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)] * bool(index)
    columns = [_column(level.name, level, DIGITS, is_label=True) for level in levels]
    headings = [("",) * (frame.columns.nlevels - 1) + (level.name or "",) for level in levels]
    for name, values in frame.items():
        places = digits.get(str(name), DIGITS) if isinstance(digits, dict) else digits
        columns.append(_column(name, values, places))
        headings.append(name if frame.columns.nlevels > 1 else (name,))
    headings = [tuple(map(label, heading)) for heading in headings]
    rows = list(zip(*columns, strict=True))
    outer = len(levels) - 1 if len(levels) > 1 and frame.index.droplevel(-1).has_duplicates else 0
    parts = [
        f"<caption>{escape(caption, quote=False)}</caption>" if caption else "",
        f"<thead>{''.join(_head(headings[outer:]))}</thead>",
        *_body(rows, outer),
    ]
    text = "\n".join(filter(None, [caption, *_lines(headings, rows)]))
    return Table("<table>" + "\n".join(parts) + "</table>", text)


def _with_estimates(frame: pd.DataFrame) -> pd.DataFrame:
    """Each pair of interval columns merged into the column of its estimate."""
    names = list(frame.columns)
    for before, name in pairwise(names):
        if isinstance(name, str) and name.rpartition("_")[2] == "low":
            prefix = name.removesuffix("low")
            value = prefix.removesuffix("_") or before
            if value in frame and f"{prefix}high" in frame:
                frame = frame.copy()
                frame[value] = estimates(frame, value)
                frame = frame.drop(columns=[name, f"{prefix}high"])
    return frame


def _column(name: Any, values: Any, places: int, is_label: bool = False) -> list[_Cell]:
    def cell(value: Any) -> _Cell:
        if isinstance(value, Estimate):
            return _Cell(*value.texts(places))
        if name in NAMING_COLUMNS and isinstance(value, str):
            return _Cell(label(value))
        as_typed = (is_label or str(name).endswith("_id")) and not isinstance(value, tuple)
        return _Cell(str(value) if as_typed else plain(value, places))

    return [cell(value) for value in values]


def _head(headings: list[tuple[str, ...]]) -> Iterator[str]:
    """A row for each level of the headings. An upper heading spans the columns that share it."""
    depth = len(headings[0]) if headings else 0
    for level in range(1, depth + 1):
        paths = [heading[:level] for heading in headings]
        spans = [(path, 1) for path in paths]
        if level < depth:
            spans = [(path, len(list(run))) for path, run in groupby(paths)]
        cells = (
            f"<th{f' colspan={span}' * (span > 1)}>{escape(path[-1], quote=False)}</th>"
            for path, span in spans
        )
        yield f"<tr>{''.join(cells)}</tr>"


def _body(rows: list[tuple[_Cell, ...]], outer: int) -> Iterator[str]:
    """The rows, under a line for each run that agrees in its first ``outer`` cells."""
    for group, members in groupby(rows, key=lambda row: row[:outer]):
        yield "<tbody>"
        if group:
            title = ", ".join(cell.html() for cell in group)
            width = len(rows[0]) - outer
            yield f'<tr class="group"><th colspan={width}><span>{title}</span></th></tr>'
        for row in members:
            yield f"<tr>{''.join(f'<td>{cell.html()}</td>' for cell in row[outer:])}</tr>"
        yield "</tbody>"


def _lines(headings: list[tuple[str, ...]], rows: list[tuple[_Cell, ...]]) -> list[str]:
    grid = [*zip(*headings, strict=True), *(tuple(map(str, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return [" ".join(map(str.rjust, line, widths)) for line in grid]
