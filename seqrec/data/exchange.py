"""Recommendations and lists of users, to and from other programs."""

import ast
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns
from seqrec.core.files import replacing
from seqrec.core.packed import Packed, offsets_of, pack
from seqrec.data.reading import RECOMMENDATIONS, USERS, ReadOptions, Table, read_table

_SHEET_ROWS, _CELL_LENGTH = 1_048_575, 32_767


def write_recommendations(recs: pd.DataFrame, path: str | Path) -> None:
    """Write a model's recommendations, whole or not at all, with a row an item.

    A list of sequences gets the columns ``user_id, rank, position, item_id, score, source``. The
    suffix sets the format: ``.xlsx`` stores ids as text cells, so that none turns into a number or
    formula; ``.parquet``; ``.tsv``; anything else is CSV in UTF-8, with exact ids.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".ods", ".json", ".jsonl"):
        raise SeqrecError(f"cannot write {suffix}: choose .csv, .tsv, .parquet or .xlsx")
    rows = recs
    if "sequence" in recs.columns:
        packed, items = pack(recs["sequence"].tolist())
        rows, at = recs.drop(columns="sequence").take(packed.rows), recs.columns.get_loc("sequence")
        rows.insert(at, "item_id", items[packed.codes].array)
        rows.insert(at, "position", packed.positions + 1)
    check_columns("the table of recommendations", rows.columns, ["user_id", "item_id"])
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(rows.astype({"user_id": str, "item_id": str}), scratch)
        elif suffix == ".parquet":
            rows.to_parquet(scratch, index=False)
        else:
            mark = "\t" if ".tsv" in map(str.lower, scratch.suffixes) else ","
            ids = rows[["user_id", "item_id"]].select_dtypes(exclude="number").astype(str)
            returns = any(ids[name].str.contains("\r").any() for name in ids)  # else left unquoted
            rows.to_csv(scratch, sep=mark, index=False, lineterminator="\r\n" if returns else "\n")


def read_recommendations(source: str | Path | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Read any tool's recommendations, in any format that logs may have.

    Parameters
    ----------
    source
        A user and an item a row. With ``rank`` and ``position`` the rows are steps of sequences,
        and without ``position`` single items. A column ``sequence`` of lists also serves.
        Without ``rank``, a user's rows are ranked by ``score``, or else as they come.
    options
        As for :func:`seqrec.load`.

    Returns
    -------
    DataFrame
        ``user_id``, ``rank`` from 1, ``sequence`` or ``item_id``, and any ``score`` and ``source``.

    Examples
    --------
    >>> steps = pd.DataFrame({"user": "ann", "rank": 1, "position": [2, 1], "item": ["b", "a"]})
    >>> read_recommendations(steps)
      user_id  rank sequence
    0     ann     1   (a, b)
    """
    table = read_table(source, RECOMMENDATIONS, ReadOptions(**options))
    has = table.frame.columns
    if table.frame.empty:
        raise SeqrecError(f"{table.source} has column names but no recommendations")
    if "item_id" not in has and "sequence" not in has:
        raise SeqrecError(
            f"{table.source} has no column item_id or sequence: rename its items' column"
        )
    if "position" in has and "rank" not in has:
        raise SeqrecError(
            f"{table.source} has position but no rank: add rank, which numbers a user's sequences, "
            "or rename position to rank if the rows are single items"
        )
    content = "item_id" if "item_id" in has else "sequence"
    recs = pd.DataFrame({name: table.present(name) for name in ("user_id", content)})
    recs["user_id"] = table.ids("user_id")
    recs[content] = table.ids(content) if content == "item_id" else _sequences(table)
    extras = {"score": table.numbers, "source": table.frame.get}
    recs = recs.assign(**{name: read(name) for name, read in extras.items() if name in has})
    user = pd.factorize(recs["user_id"])[0]
    if "rank" in has:
        rank = _whole(table, "rank")
        rank += rank.min() == 0
    else:
        merit = recs["score"] if "score" in has else pd.Series(0, recs.index)
        rank = merit.groupby(user).rank(method="first", ascending=False, na_option="bottom")
    recs.insert(1, "rank", rank.astype(int))

    keys = pd.DataFrame({"user": user, "rank": rank}, recs.index)
    shared = keys.duplicated()
    keys["position"] = _whole(table, "position") if "position" in has else np.arange(len(keys))
    again = keys.duplicated() if content == "item_id" else shared
    table.refuse(again, "this place in the user's list is taken already; keep one list a user")
    order = keys.sort_values(["user", "rank", "position"]).index
    recs, opens = recs.loc[order], ~keys.loc[order].duplicated(["user", "rank"]).to_numpy()
    if content == "item_id" and "position" in has:
        codes, items = pd.factorize(recs["item_id"])
        steps = Packed(codes, offsets_of(np.bincount(np.cumsum(opens) - 1))).unpack(items)
        recs = recs[opens].rename(columns={"item_id": "sequence"})
        recs["sequence"] = pd.Series(steps, recs.index, object)
    return recs.reset_index(drop=True)


def read_users(path: str | Path, encoding: str | None = None) -> list[Any]:
    """The distinct ids in a file with one a line, or in the user column of a table."""
    table = read_table(path, USERS, ReadOptions(encoding=encoding))
    if table.frame.empty:
        raise SeqrecError(f"{table.source} names no user")
    table.present("user_id")
    return table.ids("user_id").drop_duplicates().tolist()


def _whole(table: Table, column: str) -> pd.Series:
    cells, numbers = table.present(column), table.numbers(column)
    bad = ~numbers.between(0, 2**31) | (numbers % 1 != 0)
    table.refuse(bad, f"{column} must be a whole number from 1, not {{}}", cells)
    return numbers


def _sequences(table: Table) -> pd.Series:
    """Lists as Parquet stores them, or as JSON and Python print them."""

    def items(cell: Any) -> tuple[Any, ...] | None:
        if not isinstance(cell, str):
            return (
                tuple(np.asarray(cell, object).tolist())
                if pd.api.types.is_list_like(cell)
                else None
            )
        try:
            steps = ast.literal_eval(cell.strip())
        except (ValueError, SyntaxError):
            return None
        return tuple(map(str, steps)) if isinstance(steps, list | tuple) else None

    cells = table.frame["sequence"]
    sequences = cells.astype(object).map(items)
    problem = 'write the sequence {} as ["a", "b"], or as rows with position and item_id'
    table.refuse(sequences.isna(), problem, cells)
    return sequences


def _write_workbook(rows: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell import WriteOnlyCell

    if len(rows) > _SHEET_ROWS:
        raise SeqrecError(f"{len(rows):,} rows do not fit on a sheet: write .csv, or use --users")
    for name in "user_id", "item_id":
        ids = rows[name]
        unfit = ids[ids.str.contains(r"[\x00-\x08\x0b-\x1f]") | (ids.str.len() > _CELL_LENGTH)]
        if len(unfit):
            raise SeqrecError(
                f"a workbook cannot hold the {name} {unfit.iloc[0]!r:.60}: write .csv"
            )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("recommendations")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, value)
        text.data_type, text.number_format = "s", "@"
        return text

    sheet.append(list(rows.columns))
    for row in rows.itertuples(index=False):
        sheet.append([cell(value) for value in row])
    book.save(path)
