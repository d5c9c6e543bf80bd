"""Finds models by name. Each file or folder of a family's package is searched, so a new model is
registered by being there."""

import os
import pkgutil
import sys
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.core.model import Model

#: Each family, and its default model.
FAMILIES = {"sequences": "consensus", "actions": "learned"}


@cache
def models(family: str) -> dict[str, Any]:
    """The classes of a family by name, in alphabetical order."""
    check_choice("family", family, FAMILIES)
    package = import_module(f"seqrec.{family}")
    found = {}
    for part in pkgutil.iter_modules(package.__path__):
        for kind in vars(import_module(f"{package.__name__}.{part.name}")).values():
            if _is_model(kind) and kind.family == family and "name" in vars(kind):
                found[kind.name] = kind
    return dict(sorted(found.items()))


def find(family: str, name: str) -> Any:
    """The class that a name, ``FILE.py:Class`` or ``module:Class`` stands for."""
    if ":" not in name and name in models(family):
        return models(family)[name]
    if ":" in name and (kind := own_class(name)).family == family:
        return kind
    if ":" in name or any(name in models(other) for other in FAMILIES):
        remedy = "takes no --target" if family == "actions" else "needs --target ACTION"
        raise SeqrecError(f"the model {name} {remedy}")
    check_choice("model", name, models(family))


def create(family: str, name: str, **offered: Any) -> Any:
    """A model with those of the offered settings that it has.

    >>> create("sequences", "random", seed=3), create("sequences", "repeat", seed=3)
    (Random(seed=3), Repeat())
    """
    kind = find(family, name)
    has = {each.name for each in kind.setting_fields()}
    return kind(**{setting: value for setting, value in offered.items() if setting in has})


def own_class(address: str) -> Any:
    """Import a user's model from ``FILE.py:Class`` or ``module:Class``."""
    place, _, name = address.rpartition(":")
    try:
        module = _from_file(Path(place)) if place.endswith(".py") else _from_module(place)
    except Exception as error:  # the user's own code may raise anything
        raise SeqrecError(f"cannot import {place}: {type(error).__name__}: {error}") from error
    if not _is_model(kind := getattr(module, name, None)):
        own = [key for key, each in vars(module).items() if _is_model(each) and not each.built_in()]
        hint = f"it has {', '.join(own)}" if own else "subclass seqrec.CustomModel"
        raise SeqrecError(f"{place} has no model called {name!r}: {hint}")
    return kind


def _is_model(kind: Any) -> Any:
    return isinstance(kind, type) and issubclass(kind, Model) and hasattr(kind, "family")


def _from_file(path: Path) -> ModuleType:
    """The module is named by its text, so an edited file is run again and shadows no library."""
    path = path.expanduser().resolve()
    source = path.read_bytes()
    name = "_model_" + sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        spec: Any = spec_from_file_location(name, path)
        module = sys.modules[name] = module_from_spec(spec)
        _search_too(path.parent)
        try:
            exec(compile(source, path, "exec"), vars(module))  # cached bytecode could be stale
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _from_module(name: str) -> ModuleType:
    _search_too(Path.cwd())
    return import_module(name)


def _search_too(folder: Path) -> None:
    """Let a user's module import its neighbours, as it could if Python ran it."""
    if os.fspath(folder) not in sys.path:
        sys.path.append(os.fspath(folder))
