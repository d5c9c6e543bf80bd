"""Parquet, as one file or as a folder of parts. Only the wanted columns are read."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import SAMPLE, Schema
from seqrec.data.reading.source import Source
from seqrec.data.reading.table import Table

_PLAIN_NUMBER = r"0|-?[1-9][0-9]{0,17}|__HIVE_DEFAULT_PARTITION__"  #: or Hive's word for none


def read_parquet(source: Source, schema: Schema) -> Table:
    with source.bytes() as stream:
        file = pa.dataset.ParquetFileFormat().make_fragment(pa.BufferReader(stream.read()))
    return _read(file, schema, source.name)


def read_parts(folder: Path, schema: Schema) -> Table:
    """Parts as Spark and Dask write them, in the order of their numbers."""
    folder = folder.resolve()
    try:
        found = pa.dataset.dataset(folder)
        stored = [part.physical_schema for part in found.get_fragments()]
    except pa.ArrowInvalid:
        stored = []
    if not stored:
        raise SeqrecError(
            f"{folder.name} is a folder with no Parquet files, or others too: name one file in it"
        )
    files = sorted(found.files, key=_natural)
    keys = _partition_keys([Path(file).relative_to(folder) for file in files])
    # By default the first part's types are forced on the rest, which would turn "007" into 7.
    try:
        columns = pa.unify_schemas(stored, promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise SeqrecError(
            f"the parts of {folder.name} differ ({error}): write them again with the same types"
        ) from None
    keys = pa.schema([key for key in keys if key.name not in columns.names])
    parts = pa.dataset.dataset(
        files,
        pa.schema([*columns, *keys]),
        partitioning=pa.dataset.partitioning(keys, flavor="hive"),
        partition_base_dir=folder.as_posix(),
    )
    return _read(parts, schema, folder.name)


def _natural(path: str) -> list[str]:
    """A key that sorts part 2 before part 10."""
    return [piece.zfill(30) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", path)]


def _partition_keys(files: list[Path]) -> list[pa.Field]:
    """The columns in folder names such as ``user_id=7``: text, unless numbers lose nothing."""
    numeric: dict[str, bool] = {}
    for key, sign, value in (name.partition("=") for file in files for name in file.parent.parts):
        if sign:
            numeric[key] = numeric.get(key, True) and bool(re.fullmatch(_PLAIN_NUMBER, value))
    return [pa.field(key, pa.int64() if whole else pa.string()) for key, whole in numeric.items()]


def _read(parquet: pa.dataset.Dataset | pa.dataset.Fragment, schema: Schema, name: str) -> Table:
    head = parquet.head(SAMPLE, batch_size=SAMPLE).to_pandas(ignore_metadata=True)
    return Table.of_frame(head, schema, name, read=lambda at: _series(parquet, head.columns[at]))


def _series(parquet: pa.dataset.Dataset | pa.dataset.Fragment, name: str) -> pd.Series:
    column = parquet.to_table(columns=[name]).column(0)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string())
    if pa.types.is_integer(column.type) and column.null_count:  # a float would round long ids
        return column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    return column.to_pandas()
