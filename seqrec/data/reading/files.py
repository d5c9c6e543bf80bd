"""Tell what a file is from its content, and hand it to its reader."""

import re
from itertools import islice
from pathlib import Path

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import SAMPLE, Schema
from seqrec.data.reading.delimited import first_rows, read_delimited
from seqrec.data.reading.header import named_row
from seqrec.data.reading.options import ReadOptions
from seqrec.data.reading.parquet import read_parquet, read_parts
from seqrec.data.reading.records import (
    SESSION,
    TRAIL,
    read_ids,
    read_json,
    read_sessions,
    read_trails,
)
from seqrec.data.reading.source import ZIP, Source
from seqrec.data.reading.table import Table

_JSON = r'\{\s*("|$)|\[\s*(\{\s*("|$)|\[\[|\]?$)'
_USER_BEHAVIOR = r"(?m)^(\d+[,;\t]){3}(pv|buy|cart|fav)[,;\t]-?\d+"  # Taobao's, which has no header
_LEARNEXT_PLACE = r"([^|]*\|){4}[-\d. ]+\|[-\d. ]+"


def read_table(source: str | Path | pd.DataFrame, schema: Schema, options: ReadOptions) -> Table:
    """The schema's columns, under our names. An empty cell is missing; text stays text."""
    schema = schema.using(options)
    if isinstance(source, pd.DataFrame):
        named = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(named) if named else source
        return Table.of_frame(frame.reset_index(drop=True), schema, "the table")
    path = Path(source).expanduser()
    if not (path.is_file() or path.is_dir()):
        state = "is a pipe or a device: save it to a file" if path.exists() else "does not exist"
        raise SeqrecError(f"{source} {state}")
    try:
        return read_parts(path, schema) if path.is_dir() else _read_file(Source(path), schema)
    except (SeqrecError, MemoryError):
        raise
    except Exception as error:  # each decompressor and parser has its own errors for damage
        reason = " ".join(str(getattr(error, "strerror", None) or error).split())[:200]
        remedy = "is it cut short or damaged?"
        if isinstance(error, UnicodeError | PermissionError):
            remedy = "check --encoding" if isinstance(error, UnicodeError) else "check its mode"
        raise SeqrecError(f"cannot read {path.name} ({reason}): {remedy}") from error


def _read_file(source: Source, schema: Schema) -> Table:
    with source.bytes() as stream:
        start = stream.read(512)
    if start.startswith(b"PAR1"):
        return read_parquet(source, schema)
    if start.startswith(ZIP):
        from seqrec.data.reading.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(source, schema)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise SeqrecError(f"{source.name} is an old or locked workbook: save it as .xlsx or CSV")
    if start[257:262] == b"ustar":
        raise SeqrecError(f"{source.name} is a tar archive: unpack it and name one file")
    return _read_text(source.unless_utf8(schema.options.encoding), schema)


def _read_text(source: Source, schema: Schema) -> Table:
    head = list(islice(source.lines(), SAMPLE))
    lines = [line.strip() for line in head if line.strip()]
    if not lines:
        raise SeqrecError(f"{source.name} is empty")
    # Below a stray first line too, so that the error is about that line.
    if re.match(_JSON, lines[0]) or any(re.match(r'\{\s*"[^"]*"\s*:', line) for line in lines[:2]):
        return read_json(source, array=lines[0].startswith("[")).pick(schema)
    for pattern, reader in (TRAIL, read_trails), (SESSION, read_sessions):
        if any(re.match(pattern, line) for line in lines):
            return Table.of_frame(reader(source), schema, source.name, "line {}".format)

    rows = [max((first_rows([line], mark).rows[0] for mark in ",;\t|"), key=len) for line in head]
    header = named_row(rows, schema)
    if schema.is_list and (header is None or len(rows[header]) == 1):
        return read_ids(source, skip=0 if header is None else header + 1).pick(schema)
    if header is None:
        bare = re.sub('[" ]', "", "".join(head))
        if "action" in schema.usual and re.search(_USER_BEHAVIOR, bare):
            numbers = {"user_id": "1", "item_id": "2", "action": "4", "timestamp": "5"}
            schema = schema.numbering(numbers)
        elif "name" in schema.required and re.fullmatch(_LEARNEXT_PLACE, lines[0]):
            schema = schema.numbering({"item_id": "1", "name": "3"})
    return read_delimited(source, schema, head)
