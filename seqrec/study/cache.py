"""Finished pieces of a study on disk, named by a digest of their data, settings and source.

Installed code counts by its version, and a user's own by the text of its files and the values of
the variables that it reads. What cannot be pinned down so is computed each time.
"""

import logging
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import pandas as pd

from seqrec.core.archive import read_archive, write_archive
from seqrec.core.errors import SeqrecError
from seqrec.core.interactions import Interactions
from seqrec.core.model import Model

_PACKAGE = Path(__file__).parents[1]
_LAYERS = "core", "data", "metrics", "sequences", "actions", "study"
_INSTALLED = [str(_PACKAGE), sysconfig.get_path("stdlib"), *site.getsitepackages()]

#: Our source as it was at import, which is the code that runs even if a file changes later.
SOURCE = sha256(
    b"".join(
        file.read_text("utf-8").encode()
        for layer in _LAYERS
        for file in sorted((_PACKAGE / layer).rglob("*.py"))
    )
).hexdigest()

logger = logging.getLogger("seqrec")


class Cache:
    """A folder of results, for one study. Without a folder it keeps nothing."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = None if folder is None else Path(folder)
        if self.folder and self.folder.is_file():
            raise SeqrecError(f"the cache must be a folder, and {folder} is a file")
        self._digests: dict[int, tuple[Any, str | None]] = {}  # holding a value keeps its id

    def key(self, *values: Any) -> str | None:
        """A digest of these values and the code behind them, or None if there can be none."""
        if self.folder is None:
            return None
        digests = [self._digest(value) for value in values]
        if None in digests:
            return None
        return sha256(repr([SOURCE, _versions(), digests]).encode()).hexdigest()

    def get(self, key: str | None) -> dict[str, Any] | None:
        if self.folder and key:
            with suppress(SeqrecError):  # a missing or damaged piece is computed again
                return read_archive(self.folder / f"{key}.zip")
        return None

    def put(self, key: str | None, tables: dict[str, Any]) -> None:
        if self.folder and key:
            write_archive(tables, self.folder / f"{key}.zip")

    def _digest(self, value: Any) -> str | None:
        if id(value) not in self._digests:
            digest, found = sha256(), None
            try:
                _Speller(SimpleNamespace(write=digest.update)).dump(value)
                found = digest.hexdigest()
            except Exception as error:  # pickling a user's values may raise anything
                logger.info("Not cached: %s (%s)", getattr(value, "name", "a model"), error)
            self._digests[id(value)] = value, found
        return self._digests[id(value)][1]


@cache
def _versions() -> list[str]:
    return sorted(f"{each.name} {each.version}" for each in distributions())


class _Speller(pickle.Pickler):
    """Spells a value out for hashing. Nothing that it writes is kept or ever unpickled."""

    def __init__(self, sink: Any) -> None:
        super().__init__(sink)
        self.fast = True  # equal values give equal bytes, however they share memory
        self.seen: dict[int, int] = {}

    def persistent_id(self, value: Any) -> Any:
        match value:
            case Model():
                given = {name: each for name, each in vars(value).items() if name[-1] != "_"}
                return [type(value), given]
            case Interactions():
                return [getattr(value, each.name) for each in fields(value)]
            case pd.DataFrame():
                return [value.attrs, [(name, pd.Index(each)) for name, each in value.items()]]
            case pd.Index():
                return [str(value.dtype), repr(value.tolist())]
            case set() | frozenset():
                return sorted(value, key=repr)
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case type() | FunctionType() | ModuleType() if id(value) in self.seen:
                return [self.seen[id(value)]]
            case type() | FunctionType() | ModuleType():
                self.seen[id(value)] = len(self.seen)
                return _function(value) if isinstance(value, FunctionType) else _namespace(value)
        return [value.__wrapped__] if hasattr(value, "__wrapped__") else None


def _function(function: FunctionType) -> list[Any]:
    code = function.__code__
    held = [function.__qualname__, [cell.cell_contents for cell in function.__closure__ or ()]]
    if _is_installed(code.co_filename):
        return [function.__module__, *held]
    path = Path(code.co_filename)
    if not path.is_file() or code.co_name == "<lambda>":  # one line may hold two lambdas
        raise OSError(f"the source of {function.__qualname__} cannot be read")
    source = path.read_bytes()
    if code not in _nested(compile(source, path, "exec", dont_inherit=True)):
        raise OSError(f"{path.name} has changed since it was imported")
    # A function may import its neighbours only once it runs.
    texts = [source, *(each.read_bytes() for each in sorted(path.parent.glob("*.py")))]
    names = {name for each in _nested(code) for name in each.co_names}
    read = {
        name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())
    }
    defaults = function.__defaults__, function.__kwdefaults__
    return [sha256(repr(texts).encode()).digest(), code.co_firstlineno, defaults, read, *held]


def _namespace(value: Any) -> list[Any]:
    """A class or a module: its name if it is installed, and else all that it holds."""
    home = value.__name__ if isinstance(value, ModuleType) else value.__module__
    file = getattr(sys.modules.get(home), "__file__", "")
    if home in sys.builtin_module_names or (home != "__main__" and _is_installed(file)):
        return [home, value.__name__]
    members = {
        name: member
        for name, member in vars(value).items()
        if not (name.startswith(("__", "_abc")) and _is_generated(name, member))
    }
    return [value.__name__, getattr(value, "__bases__", ()), members]


def _is_generated(name: str, member: Any) -> bool:
    """Python's own bookkeeping, and the methods that ``dataclass`` writes."""
    if not isinstance(member, FunctionType):
        return True
    return member.__code__.co_qualname.startswith("__create_fn__") or name == "__repr__"


def _is_installed(file: str | None) -> bool:
    path = Path(file or "")
    return str(path).startswith("<frozen") or any(path.is_relative_to(each) for each in _INSTALLED)


def _nested(code: CodeType) -> Iterator[CodeType]:
    """Compiled code, and that of the functions and classes inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
