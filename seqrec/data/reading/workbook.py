"""Excel workbooks."""

import warnings
from datetime import date, time
from itertools import islice
from typing import Any

import openpyxl
import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.data.reading.columns import SAMPLE, Schema
from seqrec.data.reading.header import find_header, named_row
from seqrec.data.reading.source import Source
from seqrec.data.reading.table import Table, cite_row


def read_workbook(source: Source, schema: Schema) -> Table:
    """Read the named sheet, or the only one that has the columns."""
    sheet = schema.options.sheet
    with source.bytes() as stream, warnings.catch_warnings(action="ignore"):  # about styles
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except KeyError:
            raise SeqrecError(f"{source.name} is not a workbook: save it as .xlsx or CSV") from None
        pages = {page.title: page for page in book.worksheets}
        heads = {title: list(islice(_rows(page), SAMPLE)) or [[]] for title, page in pages.items()}
        titles = [title for title, head in heads.items() if named_row(head, schema) is not None]
        titles = titles or [title for title, head in heads.items() if any(map(any, head))]
        if sheet is not None:
            numbered = {str(number): title for number, title in enumerate(pages, 1)}
            titles = [str(sheet) if str(sheet) in pages else numbered.get(str(sheet), str(sheet))]
            check_choice("sheet", titles[0], pages)
        if len(titles) > 1:
            rivals = " or ".join(map(repr, titles))
            remedy = "choose with --sheet NAME" if schema.renamable else "keep only one of them"
            raise SeqrecError(f"{source.name}: the table could be {rivals}; {remedy}")
        if not titles:
            raise SeqrecError(f"{source.name} is empty")
        frame = pd.DataFrame(_rows(pages[titles[0]]), dtype=str).fillna("")
    if frame.empty:
        raise SeqrecError(f"{source.name}: the sheet {titles[0]!r} is empty")
    first, named = find_header(frame[:SAMPLE].to_numpy().tolist(), schema, source.name)
    frame.columns = frame.iloc[first].tolist() if named else [""] * frame.shape[1]
    return Table(frame[first + named :], source.name, cite_row).pick(schema)


def _rows(page: Any) -> Any:
    page.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
    return ([_text(cell) for cell in row] for row in page.iter_rows(values_only=True))


def _text(cell: Any) -> str:
    """A cell as typed. Excel keeps 15 digits, so a longer number shows that it is rounded."""
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}" if abs(cell) < 1e15 else f"{cell:.15E}"
    return "" if cell is None else str(cell)
