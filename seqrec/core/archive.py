"""The file format: a zip of one JSON description and named NumPy arrays.

It stands in for pickle, because opening a file must run nothing that the file names, and because
ids must keep their exact types. In the description, a value that JSON cannot hold exactly is
``[tag, ...]``.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID
from zipfile import ZipFile, ZipInfo

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.errors import SeqrecError
from seqrec.core.files import replacing

VERSION = 2
_DESCRIPTION = "seqrec.json"
_LONGEST_KEY = 40  # a longer key is data, and does not become part of an array's name
# Kinds of ids and settings that survive as text: tag -> (type, to text, from text).
_AS_TEXT: dict[str, tuple[type, Any, Any]] = {
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "timestamp": (pd.Timestamp, str, pd.Timestamp),
    "datetime": (datetime, str, datetime.fromisoformat),
    "date": (date, str, date.fromisoformat),
    "timedelta": (timedelta, lambda span: str(pd.Timedelta(span)), pd.Timedelta),
}


class Record(NamedTuple):
    """A model as its file holds it."""

    family: str
    model: str
    own_class: str | None  # a user's class is found by this name; ours by ``model``
    settings: dict[str, Any]
    learned: dict[str, Any]
    attributes: dict[str, Any]  # whatever else a user's class keeps on itself


def write_archive(content: Record | dict[str, Any], path: str | Path) -> None:
    """Save a model's record, or any named values, whole or not at all."""
    named = content._asdict() if isinstance(content, Record) else content
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:
        described = _Writer(archive).encode(named)
        description = {"version": VERSION, "sha256": _checksum(described), "content": described}
        archive.writestr(ZipInfo(_DESCRIPTION), json.dumps(description))


def read_archive(path: str | Path) -> dict[str, Any]:
    """The named values that :func:`write_archive` saved."""
    with opened(path) as (archive, description):
        return Reader(archive).content(description)


@contextmanager
def opened(path: str | Path) -> Iterator[tuple[ZipFile, dict[str, Any]]]:
    """The zip and its description. Whatever goes wrong inside the block is the file's fault."""
    if not Path(path).is_file():
        raise SeqrecError(f"there is no saved model at {path}: make one with `seqrec fit`")
    foreign = SeqrecError(f"{path} is not a seqrec model: make one with `seqrec fit`")
    with Path(path).open("rb") as file:
        if not b"PK".startswith(file.read(2)):
            raise foreign
        try:
            with ZipFile(file) as archive:
                if _DESCRIPTION not in archive.namelist():
                    raise foreign
                description = json.loads(archive.read(_DESCRIPTION))
                if description["version"] > VERSION:
                    raise SeqrecError(
                        f"{path} is too new: it has format version {description['version']} and "
                        f"this seqrec reads up to {VERSION}; upgrade seqrec"
                    )
                yield archive, description
        except SeqrecError:
            raise
        except MemoryError:
            raise SeqrecError(f"{path} is damaged, or too large for this machine") from None
        except Exception as error:  # zipfile, json and NumPy each fail in several ways
            raise SeqrecError(f"{path} is cut short or damaged: copy or fit it again") from error


def _checksum(described: Any) -> str:
    """The zip's own checksums would not show a description that was edited and zipped again."""
    return sha256(json.dumps(described).encode()).hexdigest()


class _Writer:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.written: dict[int, tuple[str, np.ndarray]] = {}  # holding it keeps an array's id
        self.names: set[str] = set()
        self.trail: list[str] = []  # the keys that lead to the value at hand

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.number | np.bool_ | np.datetime64):
            return ["scalar", self.encode(np.asarray(value))]
        if value is None or isinstance(value, int | float | str):
            return value
        if type(value) in (list, tuple):
            return [type(value).__name__, *map(self.encode, value)]
        if isinstance(value, dict):
            return self.mapping(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return ["array", self.array(value)]
        if isinstance(value, sparse.csr_array):
            parts = value.data, value.indices, value.indptr, value.shape
            return ["csr", *map(self.encode, parts)]
        if isinstance(value, pd.MultiIndex):
            return ["levels", self.encode(value.to_frame(index=False)), self.encode([*value.names])]
        if isinstance(value, pd.Index):
            return ["index", self.column(value), self.encode(value.name)]
        if isinstance(value, pd.DataFrame):
            columns = [self.column(column) for _, column in value.items()]
            return ["frame", self.encode(value.index), self.encode(value.columns), *columns]
        if hasattr(type(value), "_record"):  # a model inside another
            return ["model", self.encode(value._record()._asdict())]
        for tag, (held, to_text, _) in _AS_TEXT.items():
            if isinstance(value, held):
                return [tag, to_text(value)]
        raise SeqrecError(
            f"cannot save a model that holds a {type(value).__name__}: a saved model carries no "
            "code, only numbers, text, lists, dicts, numeric arrays and DataFrames"
        )

    def mapping(self, values: dict[Any, Any]) -> Any:
        """A JSON object if the keys are plain names, which then name the arrays beneath them."""
        if not all(map(_is_name, values)):
            return ["dict", *map(self.encode, values.items())]
        described = {}
        for key, value in values.items():
            self.trail.append(key)
            described[key] = self.encode(value)
            self.trail.pop()
        return described

    def array(self, values: np.ndarray) -> str:
        """Write an array, once, and return its name."""
        if id(values) not in self.written:
            name = stem = "/".join(self.trail)
            if name in self.names:
                name = f"{stem}.{len(self.names)}"
            self.names.add(name)
            with self.archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, values, allow_pickle=False)
            self.written[id(values)] = f"{name}.npy", values
        return self.written[id(values)][0]

    def column(self, values: pd.Index | pd.Series) -> Any:
        dtype = values.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            parts = np.asarray(values.array.codes), dtype.categories, dtype.ordered
            return ["categories", *map(self.encode, parts)]
        if isinstance(dtype, np.dtype) and not dtype.hasobject:
            return self.encode(values.to_numpy())
        cells = values.to_numpy(object) if dtype == "O" else values.to_numpy(object, na_value=None)
        return ["column", str(dtype), self.encode(cells.tolist())]


def _is_name(key: Any) -> bool:
    return type(key) is str and key.isidentifier() and len(key) <= _LONGEST_KEY


class Reader:
    """Decodes a description. ``tags`` says what to make of the parts of any further tag."""

    def __init__(self, archive: ZipFile, **tags: Callable[..., Any]) -> None:
        self.archive, self.tags = archive, tags
        self.arrays: dict[str, np.ndarray] = {}

    def content(self, description: dict[str, Any]) -> dict[str, Any]:
        if description["sha256"] != _checksum(description["content"]):
            raise ValueError("the description has changed")
        return self.decode(description["content"])

    def decode(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.decode(part) for key, part in value.items()}
        if not isinstance(value, list):
            return value
        match [self.decode(part) for part in value]:
            case ["list", *parts]:
                return parts
            case ["tuple", *parts]:
                return tuple(parts)
            case ["dict", *pairs]:
                return dict(pairs)
            case ["scalar", array]:
                return array[()]
            case ["array", name]:
                return self.array(name)
            case ["csr", data, indices, indptr, shape]:
                return sparse.csr_array((data, indices, indptr), shape=shape)
            case ["categories", codes, categories, ordered]:
                return pd.Categorical.from_codes(codes, categories, ordered)
            case ["column", dtype, cells]:
                return pd.Index(cells, dtype=dtype, tupleize_cols=False)
            case ["index", values, name]:
                return pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
            case ["levels", frame, names]:
                return pd.MultiIndex.from_frame(frame, names=names)
            case ["frame", index, names, *columns]:
                series = {at: pd.Series(c, dtype=c.dtype) for at, c in enumerate(columns)}
                frame = pd.DataFrame(series, index=range(len(index)))
                return frame.set_axis(index).set_axis(names, axis=1)
            case [tag, *parts] if tag in self.tags:
                return self.tags[tag](*parts)
            case [tag, text]:
                return _AS_TEXT[tag][2](text)
        raise ValueError(value[:1])

    def array(self, name: str) -> np.ndarray:
        if name not in self.arrays:
            with self.archive.open(name) as member:
                self.arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # reading to the end also makes zipfile test its checksum
                    raise ValueError(name)
        return self.arrays[name]
