"""Times that are written out, such as ``31.01.2024 14:30``."""

import re
from collections.abc import Callable
from datetime import datetime

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.options import ReadOptions
from seqrec.data.reading.table import Table

UNREADABLE = "{} is not a time; write it as 2024-01-31 14:30:00, or remove the row"
MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b,?"
_SHORT_DATE = r"\d\d([-/.])\d\d?\1\d\d( \d\d?:\d\d)?(:\d\d)?"
#: Dates without a year, each with a group for the time of day: 6-4 and 4.6., then 4-Jun and Jun 4.
_DAY_AND_NUMBER = r"^(\d\d?)[-/.](\d\d?)\.?( \d\d?:.*)?$"
_DAY_AND_NAME = rf"(?i)^(\d\d?[- ](?:{MONTH})[a-z]*|(?:{MONTH})[a-z]* +\d\d?)( \d\d?:\d\d[:\d]*)?$"


def from_text(table: Table, cells: pd.Series, options: ReadOptions) -> pd.Series:
    """Read times in any of the usual forms. Each distinct one is parsed once."""
    codes, _ = pd.factorize(cells)
    text = cells[~pd.Series(codes).duplicated().to_numpy()]
    by_number = re.match(_DAY_AND_NUMBER, text.iloc[0])
    if by_number or re.match(_DAY_AND_NAME, text.iloc[0]):
        order = " --monthfirst (or --dayfirst)" if by_number else ""
        times = _in_year(
            table,
            lambda year: _parse_any(table, _add_year(text, year), options.dayfirst),
            options.year,
            order,
        )
    else:
        times = _parse_any(table, text, options.dayfirst)
    times = pd.Series(times.to_numpy()[codes], cells.index)
    table.refuse(times.isna(), f"{UNREADABLE} (--time-format reads other forms)", cells)
    return times


def with_format(table: Table, form: str, year: int | None) -> pd.Series:
    """Read times in the form that the user gave."""
    cells = table.frame["timestamp"]
    text = cells.astype(str).str.strip()
    try:
        example = datetime(2024, 12, 31, 23, 59, 59).strftime(form)
        if example.isdecimal():  # stored as a number, it may have gained .0 and lost a first 0
            text = text.str.removesuffix(".0").str.zfill(len(example))
        _parse(text.head(1), form)
    except (ValueError, re.error):
        raise SeqrecError(f"--time-format {form} is not a format such as %d/%m/%y") from None
    if re.search("%[yYG]", form):
        times = _parse(text, form)
    else:
        times = _in_year(table, lambda year: _parse(f"{year} " + text, f"%Y {form}"), year)
    table.refuse(times.isna(), f"the time {{}} does not fit --time-format {form}", cells)
    return times


def naive(times: pd.Series) -> pd.Series:
    """Times in UTC, without a zone."""
    return (times.dt.tz_convert(None) if times.dt.tz else times).astype("datetime64[us]")


def _in_year(
    table: Table, parse: Callable[[int], pd.Series], year: int | None, order: str = ""
) -> pd.Series:
    """Dates that begin in ``year``. A log of one winter runs on into the next."""
    if year is None:
        raise table.error(
            "timestamp",
            f"the date {{}} has no year: give it, as in --year 2024{order}, or go without times "
            "with --columns timestamp=",
        )
    this, following = parse(year), parse(year + 1)
    month = this.fillna(following).dt.month
    absent = set(range(1, 13)) - set(month)
    if not absent or absent & {1, 12}:
        return this
    return this.where(month > max(absent), following)


def _add_year(text: pd.Series, year: int) -> pd.Series:
    text = text.str.replace(_DAY_AND_NUMBER, rf"\1/\2/{year}\3", regex=True)
    return text.str.replace(_DAY_AND_NAME, rf"\1 {year}\2", regex=True)


def _parse_any(table: Table, text: pd.Series, dayfirst: bool | None) -> pd.Series:
    text = text.str.replace(r" ?(?:UTC|GMT)$| \([A-Za-z ]+\)$", "", regex=True)
    if text.str.contains("UTC|GMT").any():  # GMT+1 is ahead, though dateutil reads it as behind
        text = text.str.replace(r"(?:UTC|GMT)([-+])", r"\1", regex=True)
    if (year_last := text.str.match(_YEAR_LAST)).any():
        text[year_last] = _as_iso(table, text[year_last], dayfirst)
    # Without a year, a month and a day, the parsers would fill in today's.
    iso = text.str.match(r"\d{4}[-/.]\d\d?[-/.]\d|\d{8}[T ]")
    times = _parse(text.where(iso), "ISO8601")
    if not times.hasnans:
        return times
    spelt = text.str.contains(
        r"(?i)\d.*\b[a-z]{3}.*\d\d|^[a-z]{3}.* \d\d?\b.*\d{4}|\d[a-z]{3}\d{4}"
    )
    spelt &= text.str.contains(f"(?i){MONTH}") & text.str.contains(r"\d{4}|-[A-Za-z]{3}-\d\d")
    spelt &= text.str.len() < 100
    for form in "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "%d/%b/%Y:%H:%M:%S %z", "mixed":
        if (left := times.isna() & (iso | spelt)).any():
            times[left] = _parse(text[left], form)
    return times


def _as_iso(table: Table, text: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Rewrite 31/01/2024 or 1/31/24 as 2024-01-31."""
    if dayfirst is None:
        dayfirst = _day_is_first(table, text)
    text = text.str.replace(_YEAR_LAST, r"\3-\2-\1" if dayfirst else r"\3-\1-\2", regex=True)
    text = text.str.replace(r"^([0-6]\d-)", r"20\1", regex=True)
    return text.str.replace(r"^(\d\d-)", r"19\1", regex=True)


def _day_is_first(table: Table, text: pd.Series) -> bool:
    """What the dates themselves show. If they leave it open, they are refused."""
    dates = text.str.replace(_YEAR_LAST + "(?s:.*)", r"\1/\2/\3", regex=True).drop_duplicates()
    parts = dates.str.split("/", expand=True).astype(int)
    first, second, last = (parts[at] for at in range(3))
    days_first, days_second = (first > 12).sum(), (second > 12).sum()
    problem = "is the day or the month first in {}? Use --dayfirst or --monthfirst"
    # 24/01/31 may begin with its year, unless the last part varies less than the first, as years
    # do. Hardly anyone puts a short year first with full stops, and many do with dashes.
    example = text.iloc[0]
    as_days = last.nunique() < first.nunique() + (example[2:3] == ".") and example[2:3] != "-"
    year_may_lead = last.between(1, 31).all() and not days_second and not as_days
    if year_may_lead and (found := re.match(_SHORT_DATE, example)):
        mark, minutes, seconds = found.groups()
        form = f"%y{mark}%m{mark}%d" + (" %H:%M" if minutes else "") + (":%S" if seconds else "")
        problem += f'; if the year is first, use --time-format "{form}"'
    elif days_first or days_second:
        return bool(days_first >= days_second)
    raise table.error("timestamp", problem)


def _parse(text: pd.Series, form: str) -> pd.Series:
    if form == "mixed":  # it would swap a month above 12 with the day
        text = text.mask(text.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)"))
    return naive(pd.to_datetime(text, format=form, utc=True, errors="coerce"))
