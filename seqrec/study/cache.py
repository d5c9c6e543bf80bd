"""Finished pieces of a study on disk, named by a digest of their data, parameters and code."""

import pickle
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import pandas as pd

from seqrec.core.archive import read_archive, write_archive
from seqrec.core.errors import SeqrecError

_PACKAGE = Path(__file__).parents[1]
_LAYERS = "core", "data", "metrics", "sequences", "study"
_LIBRARIES = "gensim", "numba", "numpy", "pandas", "scikit-learn", "scipy"
_INSTALLED = [str(_PACKAGE), *map(sysconfig.get_path, ["stdlib", "purelib", "platlib"])]

#: Our source as it was at import, which is the code that runs even if a file changes later.
SOURCE = sha256(
    b"".join(
        file.read_text("utf-8").encode()
        for layer in _LAYERS
        for file in sorted((_PACKAGE / layer).rglob("*.py"))
    )
).hexdigest()


@dataclass(eq=False)
class Result:
    """One piece's scores and, if they were asked for, its recommendations."""

    scores: pd.DataFrame
    lists: pd.DataFrame | None


class Cache:
    """A folder of results. Without a folder it keeps nothing and computes no digest."""

    def __init__(self, folder: str | Path | None) -> None:
        self.folder = None if folder is None else Path(folder)
        if self.folder and self.folder.is_file():
            raise SeqrecError(f"the cache must be a folder, and {folder} is a file")

    def key(self, *values: Any) -> str:
        """A digest of these values and of all the code behind them."""
        if self.folder is None:
            return ""
        digest = sha256()
        try:
            _Digester(SimpleNamespace(write=digest.update)).dump((self._code, values))
        except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
            raise SeqrecError(f"a model cannot be cached ({error}): run without cache") from None
        return digest.hexdigest()

    def get(self, key: str) -> Result | None:
        if self.folder:
            with suppress(SeqrecError):  # a missing or damaged piece is computed again
                return Result(**read_archive(self.folder / f"{key}.zip"))
        return None

    def put(self, key: str, result: Result) -> None:
        if self.folder:
            write_archive(vars(result), self.folder / f"{key}.zip")

    @cached_property
    def _code(self) -> list[str]:
        return [SOURCE, *map(version, _LIBRARIES)]


class _Digester(pickle.Pickler):
    """Spells out values for hashing, with a user's classes and functions by their content.

    Nothing that it writes is kept or ever unpickled.
    """

    def __init__(self, sink: Any) -> None:
        super().__init__(sink)
        self.fast = True  # equal values give equal bytes, however they share memory
        self.seen: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        match value:
            case pd.Index():
                return [str(value.dtype), repr(value.tolist())]
            case set() | frozenset():
                return sorted(value, key=repr)
            case CodeType():
                return [value.co_code, value.co_names, value.co_consts]
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case staticmethod() | classmethod():
                return [value.__func__]
            case type() | FunctionType() | ModuleType():
                return [value.__name__, self._content(value)]
        return None

    def _content(self, value: Any) -> Any:
        module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
        name, file = getattr(module, "__name__", ""), getattr(module, "__file__", None)
        if name in sys.builtin_module_names or (
            file and name != "__main__" and any(Path(file).is_relative_to(p) for p in _INSTALLED)
        ):
            return [name, str(getattr(sys.modules[name.partition(".")[0]], "__version__", ""))]
        if id(value) in self.seen:
            return None
        self.seen.add(id(value))
        if isinstance(value, FunctionType):
            used = sorted(_names(value.__code__) & value.__globals__.keys())
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = value.__defaults__, value.__kwdefaults__
            return [value.__code__, defaults, cells, [value.__globals__[each] for each in used]]
        members = {
            key: member
            for key, member in vars(value).items()
            if isinstance(member, FunctionType) or not key.startswith(("__", "_abc"))
        }
        return [getattr(value, "__bases__", ()), members]


def _names(code: CodeType) -> set[str]:
    """The names that a function and those inside it refer to."""
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
