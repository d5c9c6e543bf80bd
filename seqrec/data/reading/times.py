"""Times in any usual spelling, as naive UTC. What is ambiguous is refused, never guessed."""

import numpy as np
import pandas as pd

from seqrec.data.reading.options import ReadOptions
from seqrec.data.reading.table import NUMBER, Table

_MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3, "min": 6e7, "h": 36e8, "D": 864e8}
_EXCEL_1970 = 25_569
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b,?"
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_UNREADABLE = "{} is not a time; write it as 2024-01-31 14:30:00, or remove the row"


def read_times(table: Table, options: ReadOptions) -> pd.Series:
    """The table's ``timestamp`` column as ``datetime64[us]``, which reaches the year 9999."""
    cells = table.present("timestamp")
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        return _naive(cells)
    if cells.dtype.kind in "iuf":
        return _from_numbers(table, table.numbers("timestamp"), options.time_unit)
    text = cells.astype(str).str.strip()
    numeric = text.str.fullmatch(NUMBER.replace(r"\.", "[.,]"))
    if numeric.mean() <= 0.5:
        table.refuse(numeric, "the time {} is a number among dates; write all alike", text)
        return _from_text(table, text, options.dayfirst)
    table.refuse(~numeric, "the time {} is not a number like the others; write all alike", text)
    rounded = text.str.contains(r"^\d[.,]\d{1,5}E\+\d\d$")
    table.refuse(
        rounded & rounded.all(), "a spreadsheet has rounded the time {}; export again", text
    )
    return _from_numbers(table, table.numbers("timestamp"), options.time_unit)


def _from_numbers(table: Table, numbers: pd.Series, unit: str | None) -> pd.Series:
    cells = table.frame["timestamp"]
    table.refuse(~np.isfinite(numbers), _UNREADABLE, cells)
    if unit is None:
        if (dates := _compact(table, numbers)) is not None:
            return dates
        unit = _epoch_unit(table, numbers)
    if unit == "excel":
        numbers, unit = ((numbers - _EXCEL_1970) * 864e5).round(), "ms"
    ticks = (numbers * _MICROSECONDS[unit]).round()
    problem = f"in {unit}, the time {{}} is outside the years 1 to 9999; correct it or --time-unit"
    table.refuse(~ticks.between(-6.2135e16, 2.534e17), problem, cells)
    return ticks.astype("int64").astype("datetime64[us]")


def _compact(table: Table, numbers: pd.Series) -> pd.Series | None:
    """Dates written as digits alone, such as 20240131, if all the numbers are such."""
    digits = len(f"{numbers.min():.0f}")
    scale = 10 ** (digits - 4)
    if digits not in _COMPACT or not numbers.between(1970 * scale, 2100 * scale).all():
        return None
    text = numbers.astype("int64").astype(str)
    dates = pd.to_datetime(text, format=_COMPACT[digits], errors="coerce")
    if dates.isna().mean() >= 0.5 or (digits == 10 and dates.hasnans):
        return None
    table.refuse(
        dates.isna(), "{} is not a date like the others; correct it, or use --time-unit", text
    )
    return _naive(dates)


def _epoch_unit(table: Table, numbers: pd.Series) -> str:
    """The unit that puts the times between 1973 and 5138. Smaller numbers are seconds."""
    cells = table.frame["timestamp"]
    if numbers.between(30_000, 60_000).all():
        problem = "the time {} could be a spreadsheet's day or seconds; use --time-unit excel or s"
        table.refuse(cells.notna(), problem, cells)
    size = np.searchsorted([1e8, 1e11, 1e14, 1e17], numbers, side="right")
    usual = max(int(np.bincount(size).argmax()), 1)
    unit = ("s", "ms", "us", "ns")[usual - 1]
    problem = (
        f"the time {{}} is not in {unit} like the others; correct it, or use --time-unit {unit}"
    )
    table.refuse(pd.Series((size != usual) & (size > 0), numbers.index), problem, cells)
    return unit


def _from_text(table: Table, cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    codes, _ = pd.factorize(cells)
    first = ~pd.Series(codes).duplicated().to_numpy()
    text = cells[first].str.replace(r" ?(?:UTC|GMT)$| \([A-Za-z ]+\)$", "", regex=True)
    if text.str.contains("UTC|GMT").any():  # GMT+1 is ahead, though dateutil reads it as behind
        text = text.str.replace(r"(?:UTC|GMT)([-+])", r"\1", regex=True)
    if (year_last := text.str.contains(_YEAR_LAST.replace("(", "(?:"))).any():
        text[year_last] = _year_first(table, text[year_last], dayfirst)
    # Without a year, a month and a day, the parsers would fill in today's.
    iso = text.str.match(r"\d{4}[-/.]\d\d?[-/.]\d|\d{8}T")
    times = _parse(text.where(iso), "ISO8601")
    spelt = text.str.contains(
        r"(?i)\d.*\b[a-z]{3}.*\d\d|^[a-z]{3}.* \d\d?\b.*\d{4}|\d[a-z]{3}\d{4}"
    )
    spelt &= text.str.contains(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
    spelt &= text.str.contains(r"\d{4}|-[A-Za-z]{3}-\d\d")
    for form in "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "%d/%b/%Y:%H:%M:%S %z", "mixed":
        if (left := times.isna() & (iso | spelt)).any():
            times[left] = _parse(text[left], form)
    times = pd.Series(times.to_numpy()[codes], cells.index)
    table.refuse(times.isna(), _UNREADABLE, cells)
    return times


def _year_first(table: Table, text: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Rewrite 31/01/2024 or 1/31/24 as 2024-01-31."""
    if dayfirst is None:
        above_12 = r"(?:1[3-9]|2\d|3[01])[-/.]"
        day, month = text.str.match(above_12), text.str.match(r"\d\d?[-/.] ?" + above_12)
        unclear = ~text.str.match(r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?[/.]")  # 24-01-31
        problem = "is the day or the month first in {}? Use --dayfirst or --monthfirst"
        table.refuse(unclear | (not day.any() and not month.any()), problem, text)
        dayfirst = bool(day.sum() >= month.sum())
    text = text.str.replace(_YEAR_LAST, r"\3-\2-\1" if dayfirst else r"\3-\1-\2", regex=True)
    text = text.str.replace(r"^([0-6]\d-)", r"20\1", regex=True)
    return text.str.replace(r"^(\d\d-)", r"19\1", regex=True)


def _parse(text: pd.Series, form: str) -> pd.Series:
    if form == "mixed":  # it would swap a month above 12 with the day
        text = text.mask(text.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)"))
    return _naive(pd.to_datetime(text, format=form, utc=True, errors="coerce"))


def _naive(times: pd.Series) -> pd.Series:
    return (times.dt.tz_convert(None) if times.dt.tz else times).astype("datetime64[us]")
