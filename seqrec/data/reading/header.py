"""Where a table starts in a text file or sheet, and whether its first row holds names."""

import re
from collections.abc import Sequence

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import Schema, plain

Row = Sequence[str]
_WORD, _CODE, _VALUE = range(3)  #: a cell without digits, with some, and a number or date
_NUMBER_OR_DATE = re.compile(r"^[-+]?\d+\b|\d:\d\d|\b(19|20)\d\d$")


def find_header(rows: Sequence[Row], schema: Schema, source: str) -> tuple[int, bool]:
    """The first row of the table, below any title, and whether it is a header."""
    said = schema.options.header
    if said is not False and (at := named_row(rows, schema)) is not None:
        return at, True
    start = _start(rows, schema)
    if said is not None:
        return start, said
    if schema.by_number:
        below = [row for row in rows[start + 1 :] if _filled(row) and len(row) >= len(rows[start])]
        return start, _is_header(rows[start], below, schema.numbered, source)
    if schema.is_list and _filled(rows[start]) == 1:
        return start, False
    return start, not _has_value(rows[start])  # either way, only to word the refusal


def named_row(rows: Sequence[Row], schema: Schema) -> int | None:
    """The row that names the most of the schema's columns, if any names enough."""
    scores = [schema.recognized(row) for row in rows]
    for at, row in enumerate(rows):
        if (schema.by_number or schema.is_list) and _has_value(row):
            scores[at] = 0
        elif schema.by_number and at and _filled(rows[at - 1]) >= _filled(row):
            scores[at] = 0  # the table has begun already
        elif schema.is_list and _filled(row) == 1 and any(map(_filled, rows[:at])):
            scores[at] *= plain("".join(row)).endswith("id")  # else it is an id such as "user"
    best = max(range(len(rows)), key=lambda at: (scores[at], _filled(rows[at]) > 1), default=None)
    return best if best is not None and scores[best] else None


def _start(rows: Sequence[Row], schema: Schema) -> int:
    """The first row that is as wide as the table."""
    widths = [_filled(row) for row in rows]
    if not schema.by_number:
        return widths.index(max(widths))
    # A title that a spreadsheet padded to the table's width differs from a row with empty cells
    # only by the blank line below it.
    first_full = next((at for at, width in enumerate(widths) if width > 1), 0)
    below_title = max((at + 1 for at in range(first_full) if not widths[at]), default=0)
    wide = (at for at in range(below_title, len(rows)) if len(rows[at]) > max(schema.numbered))
    return next((at for at in wide if widths[at]), first_full)


def _is_header(first: Row, below: list[Row], used: list[int], source: str) -> bool:
    """Judge a first row with no name that we know: it is an event, unless it is unlike the rest."""
    columns = [[cell.strip() for cell in column] for column in zip(first, *below, strict=False)]
    read = [columns[at] for at in used if 0 <= at < len(columns)]
    question = SeqrecError(
        f"{source}: does the row {', '.join(first)[:60]!r} hold the columns' names? "
        "Say so with --header or --no-header"
    )
    if len(first) > 2 and list(first) == [str(at) for at in range(len(first))]:
        raise question  # pandas heads unnamed columns so
    if not below or _has_value(first) or any(top in rest or not top for top, *rest in read):
        return False
    if any(map(_stands_out, read)):
        return True
    # It is open if only an unread column differs, or if only this row shares no cell with another.
    repetitive = len(below) > 2 and all(
        any(column.count(column[row]) > 1 for column in read) for row in range(1, len(below) + 1)
    )
    if repetitive or any(map(_stands_out, columns)):
        raise question
    return False


def _stands_out(column: list[str]) -> bool:
    """Whether the top cell is more of a word than every cell below it."""
    top, *rest = column
    return bool(top) and _kind(top) < min((_kind(cell) for cell in rest if cell), default=_WORD)


def _kind(cell: str) -> int:
    if _NUMBER_OR_DATE.search(cell.strip()):
        return _VALUE
    return _CODE if re.search(r"\d", cell) else _WORD


def _has_value(row: Row) -> bool:
    return any(_kind(cell) == _VALUE for cell in row)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
