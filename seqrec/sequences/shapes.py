"""Reading the start, end and length of a query, from keywords or from the cells of a table."""

import json
import logging
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns

logger = logging.getLogger("seqrec")

MAX_ASKED_LENGTH = 1_000  # bounds the work that one query can cause
COLUMNS = ("query_id", "user_id", "start", "end", "length")

Causes = dict[int, str]  # why a query cannot be met, by its number


class Shape(NamedTuple):
    """The start, end and range of lengths that a query asks for, in users' ids."""

    start: tuple[Any, ...] = ()
    end: Any = None
    length: tuple[int, int] | None = None

    def overridden(self, start: Any, end: Any, length: Any) -> "Shape":
        """This shape with each value that is not empty, as a keyword or a cell gives it."""
        return Shape(
            self.start if _is_empty(start) else _read_start(start),
            self.end if _is_empty(end) else _read_id(end),
            self.length if _is_empty(length) else _read_length(length),
        )


def read_rows(
    table: pd.DataFrame, default: Shape
) -> tuple[dict[str, pd.Index], list[Shape], Causes]:
    """The labels and the shape of each row of a table of queries, and which rows are malformed."""
    if not isinstance(table, pd.DataFrame):
        raise SeqrecError(f"queries must be a DataFrame with columns among {', '.join(COLUMNS)}")
    check_columns("the table of queries", table.columns, ["query_id"])
    if not table.columns.is_unique:
        raise SeqrecError("the table of queries has two columns of one name: remove one")
    if unused := [str(name) for name in table.columns if name not in COLUMNS]:
        logger.warning("a query has only %s; ignoring %s", ", ".join(COLUMNS), ", ".join(unused))
    cells = {
        name: table[name].tolist() if name in table else [None] * len(table) for name in COLUMNS
    }
    ids = pd.Index(table["query_id"])
    if any(map(_is_empty, cells["query_id"])):
        raise SeqrecError("a query has no query_id: give each row one of its own")
    if not ids.is_unique:
        twice = ids[ids.duplicated()].tolist()[0]
        raise SeqrecError(f"the query_id {twice!r} is used twice: give each row one of its own")

    shapes, causes = [], {}
    for number, row in enumerate(zip(cells["start"], cells["end"], cells["length"], strict=True)):
        try:
            shapes.append(default.overridden(*row))
        except SeqrecError as error:
            shapes.append(Shape())
            causes[number] = str(error)
    users = [None if _is_empty(user) else _read_id(user) for user in cells["user_id"]]
    askers = pd.Index(users, dtype=object if None in users else None)  # or 7 would become 7.0
    return {"query_id": ids, "user_id": askers}, shapes, causes


def read_ids(value: Any) -> list[Any]:
    """One id or several, as a list."""
    return [_read_id(each) for each in _several(value)]


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _several(value: Any) -> list[Any]:
    return list(value) if _is_several(value) else [value]


def _is_empty(value: Any) -> bool:
    if isinstance(value, Collection):  # text too
        return len(value) == 0
    return value is None or bool(pd.isna(value))


def _read_id(value: Any) -> Any:
    if _is_several(value):
        raise SeqrecError(f"expected one id, not {value!r}")
    # pandas turns a column of whole numbers into floats as soon as one cell is empty.
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= 2**53:
            raise SeqrecError(f"the id {value!r} has lost digits as a float: give ids as text")
        return int(value)
    return value


def _read_start(value: Any) -> tuple[Any, ...]:
    """One id, several, or a JSON list of them. Other text in brackets is an id like any other."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return (value,)
    return tuple(read_ids(value))


def _read_length(value: Any) -> tuple[int, int]:
    """4, (3, 6), or either as text: ``4``, ``3-6``."""
    parts = value.split("-") if isinstance(value, str) else _several(value)
    try:
        numbers = [float(part) for part in parts if not isinstance(part, bool)]
    except (TypeError, ValueError, OverflowError):
        numbers = []
    whole = len(numbers) == len(parts) <= 2 and all(each.is_integer() for each in numbers)
    if not whole or not 1 <= numbers[0] <= numbers[-1] <= MAX_ASKED_LENGTH:
        raise SeqrecError(
            f"length must be a whole number from 1 to {MAX_ASKED_LENGTH:,}, "
            f"or a range of them such as 3-6, not {value!r}"
        )
    return int(numbers[0]), int(numbers[-1])
