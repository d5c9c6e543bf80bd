"""Recommendations from any program, to be scored."""

import ast
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.core.packed import Packed, offsets_of
from seqrec.data.reading import ReadOptions, Table, read_table
from seqrec.data.reading.columns import Schema
from seqrec.data.reading.options import Columns, SharedColumns
from seqrec.data.reading.schemas import LOG, RECOMMENDATIONS

# An item as Python or NumPy prints it, perhaps as np.str_('a'). NumPy puts no commas between them.
_BARE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?"""
_ITEM = re.compile(rf"(?:np\.\w+\(({_BARE})\)|({_BARE}))(?:\s*,\s*|\s+|$)")


def read_recommendations(source: str | Path | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Read any tool's recommendations, in any format that logs may have.

    Parameters
    ----------
    source
        A user and an item a row. With ``rank`` and ``position`` the rows are steps of sequences,
        and without ``position`` single items. A column ``sequence`` of lists also serves.
        Without ``rank``, a user's rows are ranked by ``score``, or else as they come.
        With a ``query_id``, each query has a list.
    options
        As for :func:`seqrec.load`. Of ``columns``, entries that only a log has are ignored.

    Returns
    -------
    DataFrame
        ``user_id``, ``rank`` from 1, ``sequence`` or ``item_id``, and any ``query_id``, ``score``
        and ``source``.

    Examples
    --------
    >>> steps = pd.DataFrame({"user": "ann", "rank": 1, "position": [2, 1], "item": ["b", "a"]})
    >>> read_recommendations(steps)
      user_id  rank sequence
    0     ann     1   (a, b)
    """
    options["columns"] = _columns_for(RECOMMENDATIONS, options.get("columns"))
    table = read_table(source, RECOMMENDATIONS, ReadOptions(**options))
    has = table.frame.columns
    _check_layout(table)
    owner = "query_id" if "query_id" in has else "user_id"
    content = "item_id" if "item_id" in has else "sequence"
    table.present(owner)
    table.present(content)
    recs = pd.DataFrame({name: table.ids(name) for name in ("query_id", "user_id") if name in has})
    lists = pd.factorize(recs[owner])[0]
    recs["rank"] = _ranks(table, lists)
    recs[content] = table.ids(content) if content == "item_id" else _sequences(table)
    if "score" in has:
        recs["score"] = table.numbers("score")
    if "source" in has:
        recs["source"] = table.frame["source"]

    keys = pd.DataFrame({"list": lists, "rank": recs["rank"]}, recs.index)
    same_rank = keys.duplicated()
    keys["position"] = _whole(table, "position") if "position" in has else np.arange(len(keys))
    again = keys.duplicated() if content == "item_id" else same_rank
    table.refuse(again, "this place in the user's list is taken already; keep one list a user")
    keys = keys.sort_values(["list", "rank", "position"])
    recs = recs.loc[keys.index]
    if content == "item_id" and "position" in has:
        opens = ~keys.duplicated(["list", "rank"]).to_numpy()
        codes, items = pd.factorize(recs["item_id"])
        steps = Packed(codes, offsets_of(np.bincount(np.cumsum(opens) - 1))).unpack(items)
        recs = recs[opens].rename(columns={"item_id": "sequence"})
        recs["sequence"] = pd.Series(steps, recs.index, object)
    return recs.reset_index(drop=True)


def log_columns(columns: Columns) -> Columns:
    """The part for the log of a ``--columns`` that serves a file of recommendations as well."""
    return _columns_for(LOG, columns)


def listed_items(text: str) -> tuple[str, ...] | None:
    """The ids in a list as JSON, Python or NumPy writes it. ``None`` if it is no such list.

    >>> listed_items('["a", 7]'), listed_items("['1' '2']"), listed_items("[1 ... 9]")
    (('a', '7'), ('1', '2'), None)
    """
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "()"):
        return None
    inner, items, at = text[1:-1].strip(), [], 0
    while at < len(inner):
        if not (found := _ITEM.match(inner, at)):
            return None
        try:
            items.append(_unquoted(found[1] or found[2]))
        except (ValueError, SyntaxError):
            return None
        at = found.end()
    return tuple(items)


def _unquoted(item: str) -> str:
    if "\\" not in item:
        return item[1:-1] if item[0] in "'\"" else item
    text = json.loads(item) if item[0] == '"' else ast.literal_eval(item)
    return str(text.encode().decode())  # which refuses half of a surrogate pair


def _columns_for(schema: Schema, columns: Columns) -> SharedColumns:
    given = ReadOptions(columns).given
    for ours in given:
        check_choice("column in --columns", ours, LOG.usual | RECOMMENDATIONS.usual)
    return SharedColumns({ours: given[ours] for ours in given if ours in schema.usual})


def _check_layout(table: Table) -> None:
    has = table.frame.columns
    if table.frame.empty:
        raise SeqrecError(f"{table.source} has column names but no recommendations")
    if "user_id" not in has and "query_id" not in has:
        missing = ["user_id"] if "item_id" in has or "sequence" in has else ["user_id", "item_id"]
        raise RECOMMENDATIONS.missing(missing, table.head, table.source)
    if "item_id" not in has and "sequence" not in has:
        raise SeqrecError(
            f"{table.source} has no column item_id or sequence: name it with --columns "
            "item_id=NAME or, if each cell holds a list, --columns sequence=NAME"
        )
    if "item_id" in has and table.lists_items():
        option = f"sequence={table.places['item_id'][0] + 1}"
        raise table.error("item_id", f"{{}} is a list, not an item: use --columns {option}")
    if "position" in has and "rank" not in has:
        raise SeqrecError(
            f"{table.source} has position but no rank: add rank, which numbers a user's sequences, "
            f"or use --columns rank={table.places['position'][0] + 1} if the rows are single items"
        )


def _ranks(table: Table, lists: np.ndarray) -> pd.Series:
    """Ranks from 1: as given, or by score, or as the rows come."""
    if "rank" in table.frame.columns:
        ranks = _whole(table, "rank")
        return (ranks + (ranks.min() == 0)).astype(int)
    scored = "score" in table.frame.columns
    merit = table.numbers("score") if scored else pd.Series(0, table.frame.index)
    return (
        merit.groupby(lists).rank(method="first", ascending=False, na_option="bottom").astype(int)
    )


def _whole(table: Table, column: str) -> pd.Series:
    cells, numbers = table.present(column), table.numbers(column)
    bad = ~numbers.between(0, 2**31) | (numbers % 1 != 0)
    table.refuse(bad, f"{column} must be a whole number from 1, not {{}}", cells)
    return numbers


def _sequences(table: Table) -> pd.Series:
    """Lists as Parquet stores them, or as text."""

    def items(cell: Any) -> tuple[Any, ...] | None:
        if isinstance(cell, str):
            return listed_items(cell)
        steps = np.asarray(cell, object)
        flat = steps.ndim == 1 and all(map(pd.api.types.is_scalar, steps))
        return tuple(steps.tolist()) if flat else None

    cells = table.frame["sequence"]
    sequences = cells.astype(object).map(items)
    problem = 'write the sequence {} as ["a", "b"], or as rows with position and item_id'
    table.refuse(sequences.isna(), problem, cells)
    return sequences
