"""Between what a model learned and the named arrays of its file.

A file names no class. The type of each part comes from the annotation of the field that holds it,
and the name of a part is declared apart from its attribute, so code can be renamed freely.
"""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, field, fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints


def learned(name: str, default: Any = MISSING) -> Any:
    """Declare an attribute that ``fit`` sets, and that a saved model holds under ``name``.

    It may be a plain value, an array, a dataclass of such (or that or None), or a list of those.
    ``default`` serves the files that were saved before it existed.
    """
    return field(init=False, repr=False, default=default, metadata={"name": name})


def stored_as(name: str, default: Any = MISSING) -> Any:
    """Declare a field of a learned dataclass whose name in the file is not its own."""
    return field(default=default, metadata={"name": name})


def to_parts(holder: Any, declared: Iterable[Field[Any]]) -> dict[str, Any]:
    """These fields of a dataclass as nested dicts of arrays and plain values."""
    types = get_type_hints(type(holder))
    return {_name(each): _plain(getattr(holder, each.name), types[each.name]) for each in declared}


def from_parts(
    kind: Any, declared: Iterable[Field[Any]], parts: Mapping[str, Any]
) -> dict[str, Any]:
    """The values of the fields that :func:`to_parts` took apart, by attribute."""
    types, by_name = get_type_hints(kind), {_name(each): each for each in declared}
    for name, each in by_name.items():
        if name not in parts and each.default is MISSING and each.default_factory is MISSING:
            raise KeyError(name)
    attributes = {by_name[name].name: part for name, part in parts.items()}
    return {name: _typed(part, types[name]) for name, part in attributes.items()}


def _name(declared: Field[Any]) -> str:
    return declared.metadata.get("name", declared.name)


def _plain(value: Any, kind: Any) -> Any:
    if value is None or not (inner := _dataclass_in(kind)):
        return value
    if isinstance(value, list):
        return [_plain(each, inner) for each in value]
    return to_parts(value, fields(inner))


def _typed(part: Any, kind: Any) -> Any:
    if part is None or not (inner := _dataclass_in(kind)):
        return part
    if isinstance(part, list):
        return [_typed(each, inner) for each in part]
    return inner(**from_parts(inner, fields(inner), part))


def _dataclass_in(kind: Any) -> Any:
    """The dataclass X of ``X``, ``X | None`` or ``list[X]``, if there is one."""
    if get_origin(kind) in (list, UnionType):
        return _dataclass_in(get_args(kind)[0])
    is_model = hasattr(kind, "family")  # a model inside another is saved whole, under its name
    return kind if is_dataclass(kind) and not is_model else None
