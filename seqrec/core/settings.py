"""``-p NAME=VALUE`` on the command line: text takes the type of the default that it replaces."""

from ast import literal_eval
from collections.abc import Iterable, Mapping
from math import isfinite
from os.path import isfile
from typing import Any

from seqrec.core.errors import SeqrecError, check_choice

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def pairs(texts: Iterable[str]) -> dict[str, str]:
    """``NAME=VALUE`` texts as a mapping."""
    found = {}
    for text in texts:
        name, sign, value = text.partition("=")
        if not sign:
            raise SeqrecError(f"expected NAME=VALUE, not {text!r}")
        found[name.strip()] = value
    return found


def typed(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Each text as its default's type. A name that has no default is refused.

    >>> defaults = {"rate": 0.1, "user": "", "dims": [4]}
    >>> typed({"rate": "1e-3", "user": "007", "dims": "8,16"}, defaults)
    {'rate': 0.001, 'user': '007', 'dims': [8, 16]}
    """
    for name in given:
        if not defaults:
            raise SeqrecError(f"unknown parameter {name!r}: there are none to set")
        check_choice("parameter", name, defaults)
    return {name: _convert(name, value, defaults[name]) for name, value in given.items()}


def _convert(name: str, text: Any, default: Any) -> Any:
    if not isinstance(text, str) or isinstance(default, str):
        return text
    if isinstance(default, list | tuple):
        parts = [text] if isfile(text) else text.strip("[]()").split(",")
        example = default[0] if default else ""
        values = [_convert(name, p.strip().strip("'\""), example) for p in parts if p.strip()]
        if default and not values:
            raise SeqrecError(f"{name} needs at least one value, such as {example}")
        return values
    kind = bool if default is None and text.lower() in ("true", "false") else type(default)
    if kind not in _KINDS and kind is not dict and not text.startswith(("{", "[")):
        return text
    try:
        if kind is bool:
            return _TRUTHS[text.lower()]
        value = kind(text) if kind in _KINDS else literal_eval(text)
        if (kind is dict and type(value) is not dict) or (kind is float and not isfinite(value)):
            raise ValueError
    except (KeyError, TypeError, ValueError, SyntaxError):
        wanted = _KINDS.get(kind, """a Python literal such as {"view": 0.5}""")
        raise SeqrecError(f"{name} must be {wanted}, not {text!r}") from None
    return value
