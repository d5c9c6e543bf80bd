"""Which of a table's columns is which."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.data.reading.options import ReadOptions


class MissingColumn(SeqrecError):
    """The table is not of the kind that was asked for."""

    def __init__(self, message: str, width: int = 0) -> None:
        super().__init__(message)
        self.width = width


def _with_id(stems: str) -> str:
    return " ".join(
        f"{stem}id|id{stem}|{stem}key|{stem}no|{stem}code|{stem}" for stem in stems.split()
    )


# For each column, tiers of names: a later tier counts only if no earlier one is present. In a tier,
# words are rivals, so two of them are an ambiguity; within a word, the earlier spelling wins.
_USER = (
    "userid",
    _with_id("user customer visitor person member client account listener shopper buyer player")
    + " uid custid userpseudoid anonymousid distinctid",
    "username|customername reviewerid|reviewer",
)
_ITEM = (
    "itemid",
    _with_id("item product track song content article place poi venue movie video book")
    + " iid aid asin sku|skuid stockcode",
    _with_id("location page artist business") + " url itemname productname trackname title",
)
_TIME = (
    "timestamp",
    "ts datetime eventtime|eventtimestamp unixtime epoch utctime|utctimestamp timestamputc "
    "timestampms timems playedat viewedat visitedat occurredat checkintime visittime",
    "time date eventdate createdat starttime invoicedate orderdate visitdate when",
)
_SESSION = ("sessionid", "session|usersession sid visitid trajid|trajectoryid trailid sequenceid")
_ACTION = (
    "action",
    "eventtype|eventname|event actiontype behaviortype|behavior behaviourtype|behaviour "
    "interactiontype|interaction activitytype|activity",
    "type",
)
_NAME = ("itemname|productname|trackname|songname|placename|poiname|venuename", "name|title|label")
_DATE = r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})"
_TIMELY = r"(?i)time|date|stamp|epoch|start|[ _](at|on|ts)$"
_CLOCK = r"\s*\d\d?:\d\d"


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """A column name without case, spacing, punctuation or RecBole's ``:type``."""
    name = re.sub(r":(token|float)(_seq)?\s*$", "", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class Schema:
    """The columns of one kind of table, with their usual names and the user's own."""

    usual: dict[str, tuple[str, ...]]
    required: tuple[str, ...]
    exact: bool = False  #: written by a program, so spaces around an id belong to it
    given: dict[str, str] = field(default_factory=dict)

    def using(self, options: ReadOptions) -> "Schema":
        for ours in options.given:
            check_choice("column in --columns", ours, self.usual)
        return replace(self, given=options.given)

    def score(self, names: Sequence[str]) -> tuple[bool, int]:
        """How much a row looks like the header: are the required columns there, and how many."""
        found = [ours for ours in self.usual if self._candidates(ours, names)]
        return set(self.required) <= set(found), len(found)

    @property
    def by_number(self) -> bool:
        """Whether the user has numbered the columns, as for a file without a header."""
        return all(self.given.get(ours, "").isdecimal() for ours in self.required)

    def match(self, head: pd.DataFrame, source: str) -> dict[str, list[int]]:
        """The position of each of our columns. A date and a time of day are two."""
        names = [str(name) for name in head.columns]
        head = head.head(20).astype(object).fillna("").map(lambda cell: str(cell)[:40]).astype(str)
        shown = ", ".join(repr(name.strip()[:40]) for name in names[:30] if name.strip())
        chosen = {}
        for ours, theirs in self.given.items():
            found = [self._find(part, names) for part in self._parts(ours, names)]
            if not all(found):
                raise MissingColumn(f"{source} has no column {theirs!r}; it has {shown}")
            if any(len(places) > 1 for places in found):
                raise SeqrecError(
                    f"{source} has two columns {theirs!r}: use --columns {ours}=NUMBER"
                )
            chosen[ours] = [places[0] for places in found]
        for place in sum(chosen.values(), []):  # noqa: RUF017
            names[place] = ""

        for ours in (ours for ours in self.usual if ours not in chosen):
            places = self._candidates(ours, names)
            if ours == "timestamp":
                places = self._times(places, names, head, source)
            elif len(places) > 1:
                raise _ambiguous(source, ours, places, names)
            chosen[ours] = places
        if missing := [ours for ours in self.required if not chosen[ours]]:
            raise MissingColumn(
                f"{source} has no {' or '.join(missing)} column among {shown}: use --columns "
                f"{','.join(f'{ours}=NAME' for ours in missing)} (or numbers, if it has no header)",
                len(names),
            )
        return {ours: chosen[ours] for ours in self.usual if chosen[ours]}

    def _times(
        self, places: list[int], names: list[str], head: pd.DataFrame, source: str
    ) -> list[int]:
        dates, clocks = (
            [at for at, name in enumerate(names) if name and head.iloc[:, at].str.match(form).any()]
            for form in (_DATE, _CLOCK)
        )
        if places and len(dates) == len(clocks) == 1 and set(places) <= {*dates, *clocks}:
            has_clock = head.iloc[:, dates[0]].str.contains(r"[ T](?!00:00:00)\d\d?:").any()
            if not has_clock or places != dates:
                return dates + clocks
        if len(places) > 1:
            raise _ambiguous(source, "timestamp", places, names)
        dates += [
            at
            for at, name in enumerate(names)
            if re.search(_TIMELY, name) and head.iloc[:, at].str.match(r"\s*1\d{9}").any()
        ]
        if dates and not places:
            raise SeqrecError(
                f"{source}: if the column {names[dates[0]]!r} holds the events' times, use "
                f"--columns timestamp={names[dates[0]].strip()}; if none does, --columns timestamp="
            )
        return places

    def _parts(self, ours: str, names: Sequence[str]) -> list[str]:
        theirs = self.given[ours]
        if ours == "timestamp" and "+" in theirs and theirs not in names:
            return theirs.split("+")
        return [theirs] if theirs else []

    def _candidates(self, ours: str, names: Sequence[str]) -> list[int]:
        keys = [plain(name) for name in names]
        if ours in self.given:
            wanted = {plain(part) or None for part in self._parts(ours, names)}
            return [at for at, key in enumerate(keys) if key in wanted]
        for tier in self.usual[ours]:
            best = {next((s for s in word.split("|") if s in keys), None) for word in tier.split()}
            if places := [at for at, key in enumerate(keys) if key in best]:
                return places
        return []

    @staticmethod
    def _find(theirs: str, names: Sequence[str]) -> list[int]:
        return (
            [at for at, name in enumerate(names) if name == theirs]
            or [at for at in range(len(names)) if str(at + 1) == theirs]
            or [at for at, name in enumerate(names) if plain(name) == (plain(theirs) or None)]
        )


def _ambiguous(source: str, ours: str, places: list[int], names: Sequence[str]) -> SeqrecError:
    rivals = " or ".join(f"{names[at].strip()!r} (column {at + 1})" for at in places)
    return SeqrecError(f"{source}: {ours} could be {rivals}; choose with --columns {ours}=NAME")


_PAIR = ("user_id", "item_id")
LOG = Schema(
    {
        "user_id": _USER,
        "item_id": _ITEM,
        "timestamp": _TIME,
        "session_id": _SESSION,
        "action": _ACTION,
    },
    _PAIR,
)
NAMES = Schema(
    {"item_id": (*_ITEM[:2], "id|clus"), "name": (*_NAME, "description|pois")}, ("item_id", "name")
)
NAMES_IN_LOG = Schema({"user_id": _USER, "item_id": _ITEM, "name": _NAME[:1]}, _PAIR)
USERS = Schema({"user_id": _USER}, ("user_id",))
RECOMMENDATIONS = Schema(
    {
        "user_id": _USER,
        "rank": ("rank|ranking",),
        "position": ("position|pos|step",),
        "item_id": _ITEM,
        "sequence": ("sequence",),
        "score": ("score|prediction|relevance",),
        "source": ("source",),
    },
    ("user_id",),
    exact=True,
)
