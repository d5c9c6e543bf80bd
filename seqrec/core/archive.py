"""The file format of saved models: a zip of one JSON description and plain NumPy arrays.

In the description, a value that JSON cannot hold exactly is ``[tag, ...]``. Opening a file imports
and calls nothing that the file names: a class is looked up among the :class:`Storable` ones that
the program has already defined, and only its attributes are filled in.
"""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.errors import SeqrecError
from seqrec.core.files import replacing

VERSION = 1
_DESCRIPTION = "seqrec.json"
_CLASSES: dict[str, type] = {}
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


class Storable:
    """An object that an archive may hold. Attributes that start with ``_`` are not saved."""

    def __init_subclass__(cls) -> None:
        _CLASSES[_class_name(cls)] = cls


def _class_name(cls: type) -> str:
    """``sequences.Popular``, say, so that a class may move between the files of its package."""
    top, _, rest = cls.__module__.partition(".")
    return f"{rest.partition('.')[0] if top == 'seqrec' else 'custom'}.{cls.__name__}"


def write_archive(root: Storable, path: str | Path) -> None:
    """Save ``root`` and all that it holds, whole or not at all."""
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:
        writer = _Writer(archive)
        description = {"version": VERSION, "root": writer.encode(root), "shared": writer.shared}
        archive.writestr(ZipInfo(_DESCRIPTION), json.dumps(description))


def read_archive(path: str | Path) -> Any:
    """What :func:`write_archive` saved."""
    if not Path(path).is_file():
        raise SeqrecError(f"there is no saved model at {path}: make one with `seqrec fit`")
    with Path(path).open("rb") as file:
        foreign = SeqrecError(f"{path} is not a seqrec model: make one with `seqrec fit`")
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
                return _Reader(archive, description["shared"]).decode(description["root"])
        except SeqrecError:
            raise
        except (BadZipFile, EOFError, OSError, RuntimeError, LookupError, TypeError, ValueError):
            raise SeqrecError(f"{path} is cut short or damaged: copy or fit it again") from None


class _Writer:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.shared: list[Any] = []
        self.seen: dict[int, tuple[int, Any]] = {}  # holding the value keeps its id unique

    def encode(self, value: Any) -> Any:
        if not isinstance(value, Storable | np.ndarray | pd.Index):
            return self.describe(value)
        if id(value) not in self.seen:  # models share their corpus, which is saved once
            self.shared.append(self.describe(value))
            self.seen[id(value)] = len(self.shared) - 1, value
        return ["shared", self.seen[id(value)][0]]

    def describe(self, value: Any) -> Any:
        if isinstance(value, np.number | np.bool_ | np.datetime64):
            return ["scalar", self.describe(np.asarray(value))]
        if value is None or isinstance(value, int | float | str):
            return value
        for kind in list, tuple:
            if type(value) is kind:
                return [kind.__name__, *map(self.encode, value)]
        if isinstance(value, dict):
            return ["dict", *map(self.encode, value.items())]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            name = f"{len(self.archive.filelist)}.npy"
            with self.archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return ["array", name]
        if isinstance(value, sparse.csr_array):
            return [
                "csr",
                *map(self.encode, (value.data, value.indices, value.indptr, value.shape)),
            ]
        if isinstance(value, pd.MultiIndex):
            return ["levels", self.encode(value.to_frame(index=False)), self.encode([*value.names])]
        if isinstance(value, pd.Index):
            return ["index", self.column(value), self.encode(value.name)]
        if isinstance(value, pd.DataFrame):
            columns = [self.column(column) for _, column in value.items()]
            return ["frame", self.encode(value.index), self.encode(value.columns), *columns]
        if isinstance(value, Storable):
            state = {name: part for name, part in vars(value).items() if not name.startswith("_")}
            return ["object", _class_name(type(value)), self.encode(state)]
        for tag, (held, to_text, _) in _AS_TEXT.items():
            if isinstance(value, held):
                return [tag, to_text(value)]
        raise SeqrecError(
            f"cannot save a model that holds a {type(value).__name__}: a saved model carries no "
            "code, only numbers, text, lists, dicts, numeric arrays and DataFrames"
        )

    def column(self, values: pd.Index | pd.Series) -> Any:
        dtype = values.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            parts = np.asarray(values.array.codes), dtype.categories, dtype.ordered
            return ["categories", *map(self.encode, parts)]
        if isinstance(dtype, np.dtype) and not dtype.hasobject:
            return self.encode(values.to_numpy())
        cells = values.to_numpy(object) if dtype == "O" else values.to_numpy(object, na_value=None)
        return ["column", str(dtype), self.encode(cells.tolist())]


class _Reader:
    def __init__(self, archive: ZipFile, shared: list[Any]) -> None:
        self.archive = archive
        self.shared: list[Any] = []
        for value in shared:  # each refers only to those before it
            self.shared.append(self.decode(value))

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        match [self.decode(part) for part in value]:
            case ["shared", at]:
                return self.shared[at]
            case ["list", *parts]:
                return parts
            case ["tuple", *parts]:
                return tuple(parts)
            case ["dict", *pairs]:
                return dict(pairs)
            case ["scalar", array]:
                return array[()]
            case ["array", name]:
                with self.archive.open(name) as member:
                    return np.lib.format.read_array(member, allow_pickle=False)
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
            case ["object", name, state]:
                if name not in _CLASSES:
                    raise SeqrecError(
                        f"the saved model needs the class {name.partition('.')[2]!r}, and a file "
                        "carries no code: define or import the class before seqrec.load_model"
                    )
                restored: Any = object.__new__(_CLASSES[name])
                vars(restored).update(state)
                return restored
            case [tag, text]:
                return _AS_TEXT[tag][2](text)
        raise ValueError(value[:1])
