"""Tell what a file is from its content, and hand it to its reader."""

import lzma
import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from json import JSONDecodeError
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import Schema
from seqrec.data.reading.delimited import HEAD, read_delimited
from seqrec.data.reading.options import ReadOptions
from seqrec.data.reading.records import (
    SESSION,
    TRAIL,
    read_ids,
    read_json,
    read_sessions,
    read_trails,
)
from seqrec.data.reading.source import Source
from seqrec.data.reading.table import Table, joined

_DAMAGE = (
    OSError,
    EOFError,
    UnicodeError,
    SyntaxError,
    JSONDecodeError,
    BadZipFile,
    lzma.LZMAError,
    zlib.error,
    pa.ArrowException,
)
_USER_BEHAVIOR = r"(?m)^(\d+[,;\t]){3}(pv|buy|cart|fav)[,;\t]-?\d+"  # Taobao's, which has no header
_LEARNEXT_PLACE = r"([^|]*\|){4}[-\d. ]+\|[-\d. ]+"


def read_table(source: str | Path | pd.DataFrame, schema: Schema, options: ReadOptions) -> Table:
    """The schema's columns, under our names. An empty cell is missing; text stays text."""
    schema = schema.using(options)
    if isinstance(source, pd.DataFrame):
        named = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(named) if named else source
        frame = frame.reset_index(drop=True)
        return _typed(frame, schema.match(frame, "the table"), "the table")
    path = Path(source).expanduser()
    if not (path.is_file() or path.is_dir()):
        state = "is a pipe or a device: save it to a file" if path.exists() else "does not exist"
        raise SeqrecError(f"{source} {state}")
    try:
        if path.is_dir():
            return _read_folder(path, schema)
        return _read_file(Source(path, options.encoding), schema, options)
    except _DAMAGE as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split())[:200]
        remedy = (
            "check --encoding" if isinstance(error, UnicodeError) else "is it cut short or damaged?"
        )
        remedy = "check its permissions" if isinstance(error, PermissionError) else remedy
        raise SeqrecError(f"cannot read {path.name} ({reason}): {remedy}") from None


def _read_file(source: Source, schema: Schema, options: ReadOptions) -> Table:
    with source.bytes() as stream:
        start = stream.read(512)
    if start.startswith(b"PAR1"):
        with source.bytes() as stream:
            parquet = pa.dataset.ParquetFileFormat().make_fragment(pa.BufferReader(stream.read()))
        return _read_parquet(parquet, schema, source.name)
    if start.startswith(b"PK\x03\x04"):
        from seqrec.data.reading.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(source, schema, options.sheet)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise SeqrecError(f"{source.name} is an old or locked workbook: save it as .xlsx or CSV")
    if start[257:262] == b"ustar":
        raise SeqrecError(f"{source.name} is a tar archive: unpack it and name one file")

    head = list(islice(source.lines(), HEAD))
    lines = [line.strip() for line in head if line.strip()]
    if not lines:
        raise SeqrecError(f"{source.name} is empty")
    if any(re.match(r'\{\s*("|$)|\[\s*(\{|\]|$)', line) for line in lines[:2]):
        return read_json(source, array=lines[0].startswith("[")).pick(schema)
    for pattern, reader in (TRAIL, read_trails), (SESSION, read_sessions):
        if any(re.match(pattern, line) for line in lines):
            frame = reader(source)
            return _typed(frame, schema.match(frame, source.name), source.name, "line {}".format)
    if "action" in schema.usual and re.search(_USER_BEHAVIOR, re.sub('[" ]', "", "".join(head))):
        numbers = {"user_id": "1", "item_id": "2", "action": "4", "timestamp": "5"}
        if not any(schema.score(re.split("[,;\t]", line))[1] for line in lines):
            schema = replace(schema, given=numbers | schema.given)
    if "name" in schema.usual and re.fullmatch(_LEARNEXT_PLACE, lines[0]):
        schema = replace(schema, given={"item_id": "1", "name": "3"})
    if len(schema.usual) == 1 and not schema.score(re.split("[,;\t]", lines[0]))[0]:
        return read_ids(source).pick(schema)
    return read_delimited(source, schema, head)


def _read_folder(path: Path, schema: Schema) -> Table:
    """Parquet in parts, as Spark and Dask write it."""
    if not any(path.glob("*.parquet")) and not any(path.glob("*=*")):
        raise SeqrecError(f"{path} is a folder with no Parquet files: name one file in it")
    return _read_parquet(pa.dataset.dataset(path, partitioning="hive"), schema, path.name)


def _read_parquet(
    parquet: pa.dataset.Dataset | pa.dataset.Fragment, schema: Schema, name: str
) -> Table:
    head = parquet.head(20, batch_size=20).to_pandas(ignore_metadata=True)
    chosen = schema.match(head, name)
    used = sorted({at for places in chosen.values() for at in places})
    table = parquet.to_table(columns=list(head.columns[used]))
    frame = pd.DataFrame(dict(zip(used, map(_series, table.columns), strict=True)), copy=False)
    return _typed(frame, {ours: [used.index(at) for at in chosen[ours]] for ours in chosen}, name)


def _series(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string())
    if pa.types.is_integer(column.type) and column.null_count:  # a float would round long ids
        return column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    return column.to_pandas()


def _typed(
    frame: pd.DataFrame,
    chosen: dict[str, list[int]],
    name: str,
    cite: Callable[[int], str] = lambda row: f"row {row + 1}",
) -> Table:
    columns = {}
    for ours, places in chosen.items():
        cells = joined([frame.iloc[:, at] for at in places])
        if cells.dtype == "category":
            cells = cells.astype(object if cells.hasnans else cells.cat.categories.dtype)
        if pd.api.types.is_string_dtype(cells) and (empty := cells == "").any():
            cells = cells.mask(empty.fillna(False))
        columns[ours] = cells
    return Table(pd.DataFrame(columns, copy=False), name, cite)
