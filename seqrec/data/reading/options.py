"""What a file cannot say about itself."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from seqrec.core.errors import SeqrecError, check_choice, check_count

TIME_UNITS = ("s", "ms", "us", "ns", "min", "h", "D", "excel")
#: The repairs that ``keep`` can turn off.
REPAIRS = ("copies", "order", "times", "bots", "repeats", "guests")
Columns = Mapping[str, str | int | None] | str | None


class SharedColumns(dict[str, str]):
    """One ``--columns`` for two files: its user and item apply only to a file that they fit."""


@dataclass(frozen=True)
class ReadOptions:
    """The options of :func:`seqrec.load`, which describes them."""

    columns: Columns = None
    dayfirst: bool | None = None
    encoding: str | None = None
    time_unit: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    quotes: bool | None = None
    time_format: str | None = None
    year: int | None = None
    keep: str | Iterable[str] | None = None

    def __post_init__(self) -> None:
        if self.time_unit is not None:
            check_choice("time unit", self.time_unit, TIME_UNITS)
        if self.year is not None:
            check_count("year", self.year, 1000, 9998)
        for name in "dayfirst", "header", "quotes":
            if getattr(self, name) not in (None, True, False):
                raise SeqrecError(f"{name} must be True or False, not {getattr(self, name)!r}")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise SeqrecError(
                f"unknown encoding {self.encoding!r}: usual ones are utf-8, utf-16 and cp1252"
            ) from None

    @property
    def given(self) -> dict[str, str]:
        """The user's name for each of our columns; an empty name says that there is none."""
        if not isinstance(self.columns, str):
            pairs = dict(self.columns or {}).items()
            return {ours: "" if theirs is None else str(theirs) for ours, theirs in pairs}
        parts = [part.partition("=") for part in self.columns.split(",") if part.strip()]
        if not all(sign for _, sign, _ in parts):
            raise SeqrecError(f"write --columns as user_id=NAME,item_id=NAME, not {self.columns!r}")
        return {ours.strip(): theirs.strip() for ours, _, theirs in parts}

    @property
    def kept(self) -> set[str]:
        """The repairs that are turned off, and ``going`` if empty cells do not stop reading."""
        listed = self.keep.split(",") if isinstance(self.keep, str) else self.keep or ()
        names = {str(name).strip() for name in listed}
        for name in names:
            check_choice("value of --keep", name, [*REPAIRS, "all", "going"])
        return (names - {"all"}).union(REPAIRS) if "all" in names else names
