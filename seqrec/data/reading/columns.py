"""Which of a table's columns is which."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, Self

import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.data.reading.options import ReadOptions, SharedColumns

#: For each of our columns, where it is in the table. A date and a time of day are two places.
Places = dict[str, list[int]]
SAMPLE = 50  #: the first rows, which hold the header and show what each column is like
_PLACES = r"[0-9]{1,3}(\+[0-9]{1,3})*"  #: a longer number, such as a year, is a column's name


class MissingColumn(SeqrecError):
    """The table is not of the kind that was asked for. ``head`` has its first rows."""

    def __init__(self, message: str, head: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.head = pd.DataFrame() if head is None else head


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """A column name without case, spacing, punctuation or RecBole's ``:type``."""
    name = re.sub(r":(token|float)(_seq)?\s*$", "", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class Schema:
    """The columns of one kind of table, with their usual names and the user's own.

    ``usual`` has tiers of names for each column: a later tier counts only if no earlier one is
    present. In a tier, words are rivals, so two of them are an ambiguity. Within a word, ``|``
    parts spellings, of which the first wins, and ``*`` stands for any beginning.
    """

    usual: dict[str, tuple[str, ...]]
    required: tuple[str, ...]
    exact: bool = False  #: written by a program, so spaces around an id belong to it
    renamable: bool = True  #: whether ``--columns`` reaches this kind of table
    options: ReadOptions = field(default_factory=ReadOptions)
    given: dict[str, str] = field(default_factory=dict)  #: the user's name for each of our columns

    def using(self, options: ReadOptions) -> Self:
        for ours in options.given:
            check_choice("column in --columns", ours, self.usual)
        return replace(self, options=options, given=options.given)

    def numbering(self, numbers: dict[str, str]) -> Self:
        """This schema for a known layout without a header. The user's own columns still count."""
        return self.using(replace(self.options, columns=numbers | self.given))

    @cached_property
    def numbers(self) -> dict[str, list[int]]:
        """The places of those of our columns that the user has given by number."""
        return {
            ours: [int(part) - 1 for part in theirs.split("+")]
            for ours, theirs in self.given.items()
            if re.fullmatch(_PLACES, theirs)
        }

    @property
    def numbered(self) -> list[int]:
        return list(chain.from_iterable(self.numbers.values()))

    @property
    def by_number(self) -> bool:
        """Whether the user's numbers leave no need for a header."""
        return self.numbers.keys() >= set(self.required or ["user_id"])

    @property
    def is_list(self) -> bool:
        """Whether this is a list of ids, for which one column of any name will do."""
        return len(self.usual) == 1

    def recognized(self, row: Sequence[str]) -> int:
        """How many of our columns a row names, or 0 if that is too few for a header."""
        found = {ours for ours in self.usual if self._usual(ours, row)}
        numbered = set(self.numbers)
        for ours in self.given.keys() - numbered:
            if any(self._named(part, row) for part in self._parts(ours)):
                found.add(ours)
        known = found if self.by_number else found | numbered
        enough = set(self.required) <= found | numbered and len(known) >= min(2, len(self.usual))
        return len(found) if enough else 0

    def match(self, head: pd.DataFrame, source: str, text: bool = False) -> Places:
        """Find our columns, given the first rows. In ``text``, a number is always a place."""
        names = [str(name) for name in head.columns]
        if self.is_list and len(names) == 1:
            return {self.required[0]: [0]}
        chosen = {
            ours: self._given(ours, names, source, text)
            for ours in self.given
            if self._applies(ours, names)
        }
        for ours in (ours for ours in self.usual if ours not in chosen):
            taken = set(chain.from_iterable(chosen.values()))
            free = ["" if at in taken else name for at, name in enumerate(names)]
            chosen[ours] = self._choose(ours, free, head, source)
        if missing := [ours for ours in self.required if not chosen[ours]]:
            raise self.missing(missing, head, source)
        return {ours: chosen[ours] for ours in self.usual if chosen[ours]}

    def missing(
        self, columns: list[str], head: pd.DataFrame, source: str, hint: str = ""
    ) -> MissingColumn:
        """The error for a table without these columns."""
        names, wanted = [str(name) for name in head.columns], " or ".join(columns)
        if not self.renamable:
            needed = " and ".join(self.required)
            return MissingColumn(f"{source} needs a header with {needed}", head)
        if any(names) or head.empty:
            option = ",".join(f"{ours}=NAME" for ours in columns)
            return MissingColumn(
                f"{source} has no {wanted} column among {_shown(names)}: use --columns {option} "
                f"(or numbers, if it has no header){hint}"
            )
        cells = (f"{at} is {str(cell)[:30]!r}" for at, cell in enumerate(head.iloc[0, :30], 1))
        return MissingColumn(
            f"{source} has no header to show its {wanted}: number its columns, in the form "
            f"--columns user_id=1,item_id=2{hint}; in its first row, {', '.join(cells)}"
        )

    def _choose(self, ours: str, names: list[str], head: pd.DataFrame, source: str) -> list[int]:
        """The one column that has a usual name for ours, if any has."""
        places = self._usual(ours, names)
        if len(places) > 1:
            rivals = " or ".join(f"{names[at].strip()!r} (column {at + 1})" for at in places)
            remedy = f"choose with --columns {ours}=NAME" if self.renamable else f"name one {ours}"
            raise SeqrecError(f"{source}: {ours} could be {rivals}; {remedy}")
        return places

    def _given(self, ours: str, names: list[str], source: str, text: bool) -> list[int]:
        """Where the user has said that a column is."""
        theirs, places = self.given[ours], []
        for part in [theirs] if theirs and theirs in names else self._parts(ours):
            counted = [at for at in range(len(names)) if str(at + 1) == part]
            named = self._named(part, names)
            found = counted if text and ours in self.numbers else named or counted
            if not found:
                count = f"{len(names)}, numbered from 1"
                has = count if part.isdecimal() or not any(names) else _shown(names)
                raise MissingColumn(f"{source} has no column {part!r}; it has {has}")
            if len(found) > 1:
                raise SeqrecError(f"{source} has two columns {part!r}: use --columns {ours}=NUMBER")
            places += found
        return places

    def _applies(self, ours: str, names: list[str]) -> bool:
        """False where the user's entry must be meant for the command's other file."""
        shared = isinstance(self.options.columns, SharedColumns) and ours in ("user_id", "item_id")
        if not shared or len(self._usual(ours, names)) != 1:
            return True
        return not self.given[ours].isdecimal() and bool(self._named(self.given[ours], names))

    def _parts(self, ours: str) -> list[str]:
        theirs = self.given.get(ours, "")
        parts = theirs.split("+") if ours == "timestamp" else [theirs]
        return [part for part in parts if part]

    def _usual(self, ours: str, names: Sequence[str]) -> list[int]:
        ranks = [_rank(name[:100], self.usual[ours]) for name in names]
        best = min(filter(None, ranks), default=None)
        if best is None:
            return []
        rivals = [rank for rank in ranks if rank and rank.tier == best.tier]
        winners = {min(rank for rank in rivals if rank.word == one.word) for one in rivals}
        return [at for at, rank in enumerate(ranks) if rank in winners]

    @staticmethod
    def _named(theirs: str, names: Sequence[str]) -> list[int]:
        """The columns with this very name or, failing that, with one like it."""
        exact = [at for at, name in enumerate(names) if name == theirs]
        return exact or [at for at, name in enumerate(names) if plain(name) == plain(theirs) != ""]


class _Rank(NamedTuple):
    tier: int
    word: int
    spelling: int


@lru_cache(maxsize=4096)
def _rank(name: str, tiers: tuple[str, ...]) -> _Rank | None:
    """Where a column's name stands among the usual ones."""
    key = plain(name)
    if not key[-1:].isalpha():  # as most cells of data, which need no search
        return None
    for tier, words in enumerate(tiers):
        for word, spellings in enumerate(words.split()):
            for at, spelling in enumerate(spellings.split("|")):
                if key == spelling or (spelling[0] == "*" and key.endswith(spelling[1:])):
                    return _Rank(tier, word, at)
    return None


def _shown(names: list[str]) -> str:
    return ", ".join(repr(name.strip()[:40]) for name in names[:30] if name.strip())
