"""Recommendations, written for programs and spreadsheets."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns
from seqrec.core.files import replacing
from seqrec.core.ids import locate
from seqrec.core.packed import pack

_SHEET_ROWS, _CELL_LENGTH = 1_048_575, 32_767  #: Excel's limits
_IDS = ["query_id", "user_id", "item_id"]
_TABS = r"(?i)\.tsv(\.(gz|bz2|xz|zst|zip))?$"


def write_recommendations(
    recs: pd.DataFrame, path: str | Path, names: pd.Series | None = None
) -> None:
    """Write a model's recommendations, whole or not at all, with a row an item.

    A list of sequences gets the columns ``user_id, rank, position, item_id, score, source``, after
    any ``query_id`` and before any other columns of ``recs``. ``names``, by item id, add a last
    column ``item_name``.

    The suffix sets the format: ``.xlsx`` stores ids as text cells, so that none turns into a number
    or formula; ``.parquet``; ``.tsv``; anything else is CSV in UTF-8, with exact ids.
    """
    suffix = check_suffix(path)
    rows = _item_rows(recs, names)
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(
                rows.astype(dict.fromkeys(rows.columns.intersection(_IDS), str)), scratch
            )
        elif suffix == ".parquet":
            rows.to_parquet(scratch, index=False)
        else:
            mark = "\t" if re.search(_TABS, Path(path).name) else ","
            # A carriage return in a cell is quoted only if lines end with one.
            text = rows.select_dtypes(["str", object]).astype(str)
            returns = any(cells.str.contains("\r", regex=False).any() for _, cells in text.items())
            rows.to_csv(scratch, sep=mark, index=False, lineterminator="\r\n" if returns else "\n")


def check_suffix(path: str | Path) -> str:
    """The suffix of an output, unless it promises a format that we do not write."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".ods", ".json", ".jsonl"):
        raise SeqrecError(f"cannot write {suffix}: choose .csv, .tsv, .parquet or .xlsx")
    return suffix


def _item_rows(recs: pd.DataFrame, names: pd.Series | None) -> pd.DataFrame:
    """The table as it is written: a row an item, and one plain value a cell."""
    rows = recs.drop(columns="sequence", errors="ignore")
    for name, cells in rows.select_dtypes(object, exclude="str").items():
        cells = cells.map(_plain).infer_objects() if name not in _IDS else cells
        rows[name] = cells.astype(str) if "mixed" in pd.api.types.infer_dtype(cells) else cells
    if "sequence" in recs.columns:
        packed, items = pack(recs["sequence"].tolist())
        rows, at = rows.take(packed.rows), list(recs.columns).index("sequence")
        rows.insert(at, "item_id", items[packed.codes].array)
        rows.insert(at, "position", packed.positions + 1)
    owner = "query_id" if "query_id" in rows.columns else "user_id"
    check_columns("the table of recommendations", rows.columns, [owner, "item_id"])
    if owner == "query_id":
        rows.insert(0, owner, rows.pop(owner))
    if names is not None:
        rows["item_name"] = names.array.take(locate(names.index, rows["item_id"]), allow_fill=True)
    return rows


def _plain(cell: Any) -> Any:
    """A list, such as a sequence that explains another, as JSON."""
    if isinstance(cell, list | tuple):
        return json.dumps([str(part) for part in cell], ensure_ascii=False)
    return cell


def _write_workbook(rows: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell import WriteOnlyCell

    if len(rows) > _SHEET_ROWS:
        raise SeqrecError(f"{len(rows):,} rows do not fit on a sheet: write .csv, or use --users")
    for name, ids in rows.select_dtypes(["str", object]).astype(str).items():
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
