"""What a log's columns leave open: no time, user or action may go unread without a word."""

import re
from itertools import chain

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import SAMPLE, MissingColumn, Places, Schema, plain
from seqrec.data.reading.dates import MONTH

_DATE = r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d\b"
_DAY = _DATE + r"|20\d\d[01]\d[0-3]\d$"
_CLOCK = r"\d\d?:\d\d"
#: Cells that are times under any name, and those that are times under a name like ``_TIMELY``.
_SURE_TIME = rf"(?i){_DATE}|\d\d?[- ](?:{MONTH})[a-z]*[- ]\d|(?:{MONTH})[a-z]* \d\d?,? \d"
_LIKELY_TIME = rf"(?i)\d{{8}}|\d\d?[-/]\d|\d\d?\.\d\d?\.|.*\b(?:{MONTH})"
_MONTH_DAY = r"(?:0?[1-9]|1[0-2])-(?:0?[1-9]|[12]\d|3[01])(?:$| \d\d?:)"
_TIMELY = r"(?i)time|date|day|stamp|epoch|start|zeit|datum|fecha|[ _](at|on|ts)$"
#: Any number under such a name is a time.
_DAILY = r"(?i)(^|[ _])(date|day|month|dt|datum)($|[ _:])"
_EPOCH = r"1[0-7]\d{8}(?:\d{3}){0,3}(?:\.\d*)?$"
_CALENDAR = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M"}
_OTHER_DATES = r"birth|^dob$|signup|joined|releasedate|published|expir"  #: of a user or an item
_IDENTIFIER = r"id$|^id|no$|nr$|num|code|key|phone|isbn|ean|sku|hash"
_ACTIONS = (
    r"(?i)(?:page|product|item|add|addto)?[ _-]?(?:view|pv|click|cart|basket|buy|purchase|order|"
    r"transaction|like|fav|favou?rite|wishlist|impression|play|skip)(?:s|e?d)?$"
)
#: Columns that describe an item, an event or a device, and so cannot be the user.
_NO_USER = (
    r"artist|album|track|song|title|episode|genre|categor|brand|price|quantity|rating|played|"
    r"duration|time|date|uts|skip|shuffle|offline|incognito|reason|platform|device|country|"
    r"position|order|^unnamed|^index$|^$"
)


class LogSchema(Schema):
    """A log needs no user column if each session is a user, or all is one person's."""

    @property
    def by_number(self) -> bool:
        owners = self.given.keys() & {"user_id", "session_id"}
        by_name = any(self.given[ours] for ours in owners - self.numbers.keys())
        return super().by_number and bool(owners) and not by_name

    def missing(
        self, columns: list[str], head: pd.DataFrame, source: str, hint: str = ""
    ) -> MissingColumn:
        names = [str(name) for name in head.columns]
        if "user_id" not in [*columns, *self.given] and not self._usual("user_id", names):
            columns = ["user_id", *columns]
        return super().missing(columns, head, source, hint)

    def match(self, head: pd.DataFrame, source: str, text: bool = False) -> Places:
        chosen = super().match(head, source, text)
        if len(chosen) == head.shape[1] and "user_id" in chosen:  # nothing is left open
            return chosen
        cells = as_text(head)
        if "user_id" not in chosen and "user_id" not in self.given:
            self._check_no_user(chosen, cells, source)
        if not any(cells.columns):  # the user has numbered all that is wanted
            return chosen
        unsettled = self.usual.keys() - {*chosen, *self.given}
        if "timestamp" in unsettled:
            chosen["timestamp"] = _other_times(chosen, cells, source)
        if "action" in unsettled:  # left unread, every view would count as the target
            actions = [at for at, column in unread(chosen, cells) if holds_actions(column)]
            chosen["action"] = actions[:1]
        return {ours: chosen[ours] for ours in self.usual if chosen.get(ours)}

    def _choose(self, ours: str, names: list[str], head: pd.DataFrame, source: str) -> list[int]:
        """A date and a time of day may stand in two columns."""
        places = self._usual(ours, names)
        if ours == "timestamp" and places and sum(map(bool, names)) > 1:
            text = as_text(head)
            free = {at: text.iloc[:, at] for at, name in enumerate(names) if name}
            dates = [at for at, cells in free.items() if cells.str.match(_DAY).any()]
            clocks = [at for at, cells in free.items() if cells.str.match(_CLOCK).any()]
            if len(dates) == len(clocks) == 1 and set(places) <= {*dates, *clocks}:
                has_clock = free[dates[0]].str.contains(r"[ T](?!00:00:00)\d\d?:").any()
                if not has_clock or places != dates:
                    return dates + clocks
        return super()._choose(ours, names, head, source)

    def _check_no_user(self, chosen: Places, cells: pd.DataFrame, source: str) -> None:
        """Refuse a log without a user column, unless none of its other columns could be that."""
        others = [
            column
            for _, column in unread(chosen, cells)
            if not re.search(_NO_USER, plain(str(column.name)))
        ]
        is_spotify = "spotify_track_uri" in cells.columns  # whose export is always one listener's
        if "session_id" in chosen:
            session = cells.iloc[:, chosen["session_id"][0]]
            if not any((column.groupby(session).nunique() == 1).all() for column in others):
                return
            meaning = "each session is a user"
        elif "timestamp" in chosen and any(cells.columns) and (not others or is_spotify):
            return
        else:
            meaning = (
                "all the events are one person's (with session_id=NAME, each session is a user)"
            )
        raise self.missing(["user_id"], cells, source, f", or --columns user_id= if {meaning}")


def as_text(head: pd.DataFrame) -> pd.DataFrame:
    """The beginning of each cell in a table's first rows."""
    cells = head.head(SAMPLE).astype(object).fillna("").map(lambda cell: str(cell)[:40].strip())
    return cells.astype(str).rename(columns=str).reset_index(drop=True)


def as_option(name: str, place: int) -> str:
    """A column as ``--columns`` takes it in any shell: its name if that is plain, or its number."""
    return name if re.fullmatch(r"[^\W\d][\w.:-]*", name) else str(place + 1)


def holds_times(cells: pd.Series) -> bool:
    """Whether a column, by its name and first cells, seems to say when events happened."""
    name = str(cells.name)
    return not re.search(_OTHER_DATES, plain(name)) and (
        _mostly(cells, f"{_SURE_TIME}|{_MONTH_DAY}")
        or (_mostly(cells, _EPOCH) and not re.search(_IDENTIFIER, plain(name)))
        or (not name and _mostly(cells, r"[89]\d{8}$"))  # seconds from 1995 to 2001
        or (bool(re.search(_TIMELY, name)) and _mostly(cells, _LIKELY_TIME))
        or (bool(re.search(_DAILY, name)) and _mostly(cells, r"\d{3}"))
    )


def holds_actions(cells: pd.Series) -> bool:
    """Whether a column's first cells are words such as view and buy."""
    return _mostly(cells, _ACTIONS)


def _other_times(chosen: Places, cells: pd.DataFrame, source: str) -> list[int]:
    """Times under an unusual name could be of anything, so the user must say."""
    places = {plain(str(column.name)): at for at, column in unread(chosen, cells)}
    if {"month", "day"} <= places.keys():
        parts = [part for part in _CALENDAR if part in places]
        form = " ".join(_CALENDAR[part] for part in parts)
        year = "" if "year" in places else " --year 2024"
        raise SeqrecError(
            f"{source}: if month and day are the events' times, use --columns "
            f'timestamp={"+".join(parts)} --time-format "{form}"{year}; '
            "if not, --columns timestamp="
        )
    found = [(at, str(column.name)) for at, column in unread(chosen, cells) if holds_times(column)]
    if not found:
        return []
    at, name = found[0]
    if len(found) == 1 and re.search(r"(?i)time.*:float", name):  # RecBole's rows are all events
        return [at]
    raise SeqrecError(
        f"{source}: if the column {name[:40]!r} holds the events' times, use "
        f"--columns timestamp={as_option(name, at)}; if none does, --columns timestamp="
    )


def unread(chosen: Places, cells: pd.DataFrame) -> list[tuple[int, pd.Series]]:
    """The columns that were not chosen, each after its place."""
    taken = set(chain.from_iterable(chosen.values()))
    return [(at, cells.iloc[:, at]) for at in range(cells.shape[1]) if at not in taken]


def _mostly(cells: pd.Series, pattern: str) -> bool:
    filled = cells[cells != ""]
    return bool(2 * filled.str.match(pattern).sum() > len(filled))
