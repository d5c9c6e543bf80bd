"""Files that say what to recommend: for which users, from which items, to which queries."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.core.ids import locate
from seqrec.data.cleaning import counted
from seqrec.data.reading import ReadOptions, read_table
from seqrec.data.reading.columns import Schema
from seqrec.data.reading.log_columns import unread
from seqrec.data.reading.schemas import ITEMS, QUERIES, USERS

logger = logging.getLogger("seqrec")


def read_users(path: str | Path, encoding: str | None = None, known: Any = None) -> list[Any]:
    """The distinct ids in a file with one a line, or in the user column of a table.

    If none is among the ``known`` ids, the file has surely been misread, and is refused.
    """
    return _read_ids(path, USERS, encoding, known)


def read_items(path: str | Path, encoding: str | None = None, known: Any = None) -> list[Any]:
    """As :func:`read_users`, for the items to allow or block."""
    return _read_ids(path, ITEMS, encoding, known)


def read_queries(path: str | Path, encoding: str | None = None) -> pd.DataFrame:
    """A table of ``query_id`` and any of ``user_id``, ``start``, ``end`` and ``length``.

    Starts and lengths stay as they are written: ``recommend`` reads them, and answers the other
    queries if one is malformed.
    """
    table = read_table(path, QUERIES, ReadOptions(encoding=encoding))
    if table.frame.empty:
        raise SeqrecError(f"{table.source} has column names but no queries")
    names = table.present("query_id")
    table.refuse(names.astype(str).duplicated(), "the query_id {} is taken; give another", names)
    if others := [at for at, cells in unread(table.places, table.head) if cells.name]:
        logger.warning(
            "%s: ignored %s, as a query has only %s.",
            table.source,
            ", ".join(map(table.heading_at, others)),
            ", ".join(QUERIES.usual),
        )
    ids = table.frame.columns.intersection(["query_id", "user_id", "end"])
    return table.frame.assign(**{name: table.ids(name) for name in ids}).reset_index(drop=True)


def _read_ids(path: str | Path, schema: Schema, encoding: str | None, known: Any) -> list[Any]:
    (column,) = schema.required
    noun = column.removesuffix("_id")
    table = read_table(path, schema, ReadOptions(encoding=encoding))
    if table.frame.empty:
        raise SeqrecError(f"{table.source} names no {noun}")
    table.present(column)
    ids = table.ids(column).drop_duplicates()
    if known is None:
        return ids.tolist()

    known = pd.Index(known).unique()
    unknown = pd.Series(locate(known, ids) < 0, ids.index)
    if unknown.all():
        example = f" (it has {str(known[0])[:40]!r})" if len(known) else ""
        raise SeqrecError(
            f"none of the ids in {table.source}, such as {str(ids.iloc[0])[:40]!r}, is among the "
            f"log's {noun}s{example}: write an id a line, or head their column {column}"
        )
    # Unknown words at the top are a title, if no id below them has a space.
    spaced = ids.astype(str).str.contains(" ", regex=False)
    title = (unknown & spaced).cummin()
    if not spaced[~title].any():
        ids, unknown = ids[~title], unknown[~title]
    if unknown.any():
        logger.warning(
            "%s names %s that the log lacks, such as %.40r.",
            table.source,
            counted(unknown.sum(), noun),
            str(ids[unknown].iloc[0]),
        )
    return ids.tolist()
