"""The one error that users are meant to see, and the checks that raise it."""

from collections.abc import Collection
from difflib import get_close_matches
from math import isfinite
from numbers import Integral, Real
from typing import Any

MAX_K = 1_000
MAX_NGRAM = 64
MAX_LENGTH = 1_000_000


class SeqrecError(ValueError):
    """Something is wrong with the input. The message is one line: the cause and the remedy."""


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices, and suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return
    near = get_close_matches(str(value), list(choices), n=1)
    hint = f"did you mean {near[0]!r}? " if near else ""
    raise SeqrecError(f"unknown {what} {value!r}: {hint}(choose from {', '.join(choices)})")


def check_count(what: str, value: object, low: int = 1, high: int | None = None) -> None:
    """Refuse anything but a whole number from ``low`` to ``high``."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(str(value)) < low or (high is not None and int(str(value)) > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high:,}"
        raise SeqrecError(f"{what} must be a whole number {span}, not {value!r}")


def check_share(what: str, value: object) -> None:
    """Refuse anything but a number from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise SeqrecError(f"{what} must be a number from 0 to 1, not {value!r}")


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and isfinite(value)


def check_positive(what: str, value: Any) -> None:
    """Refuse anything but a finite number above 0."""
    if not (is_number(value) and value > 0):
        raise SeqrecError(f"{what} must be a number above 0, not {value!r}")


def check_columns(what: str, columns: Collection[str], needed: Collection[str]) -> None:
    """Refuse a table that lacks a needed column."""
    if missing := [name for name in needed if name not in columns]:
        found = ", ".join(map(str, columns))
        raise SeqrecError(f"{what} lacks the column {' and '.join(missing)} (it has: {found})")
