"""Times in any usual spelling, as naive UTC. What is ambiguous is refused, never guessed."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from seqrec.data.reading.dates import UNREADABLE, from_text, naive, with_format
from seqrec.data.reading.options import ReadOptions
from seqrec.data.reading.table import NUMBER, Table, beyond_precision

_ANY_NUMBER = NUMBER.replace(r"\.", "[.,]")
_SHORTENED = r"\d[.,]\d{1,7}[eE]\+(?:09|1\d)"  #: by a spreadsheet, or by a 32-bit float
_MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3, "min": 6e7, "h": 36e8, "D": 864e8}
_YEAR_1, _YEAR_9999 = -6.2135e16, 2.534e17  #: in microseconds since 1970
_EXCEL_1970 = 25_569  #: spreadsheets count days from 1900
_EXCEL_DAYS = 30_000, 60_000  #: the years 1982 to 2064
_EPOCH_SIZES = 1e8, 1e11, 1e14, 1e17  #: March 1973 in s, ms, us and ns
#: Dates as digits alone, by their number: those that are read, and those that must be confirmed.
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_DOUBTFUL = {
    4: ("%m%d", "%d%m"),
    6: ("%y%m%d", "%d%m%y", "%m%d%y", "%Y%m"),
    8: ("%d%m%Y", "%m%d%Y"),
    10: ("%y%m%d%H%M",),
    12: ("%y%m%d%H%M%S",),
}


def read_times(table: Table, options: ReadOptions) -> pd.Series:
    """The table's ``timestamp`` column as ``datetime64[us]``, which reaches the year 9999."""
    cells = table.frame["timestamp"]
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        return naive(cells)
    if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:
        problem = f"as {cells.dtype}, the time {{}} has lost digits; export it as int64 or float64"
        table.refuse(beyond_precision(cells), problem, cells)
    if options.time_format is not None:
        return with_format(table, options.time_format, options.year)
    if cells.dtype.kind in "iuf":
        return _from_numbers(table, table.numbers("timestamp"), options.time_unit)
    text = cells.astype(str)
    if times := _cast(text, "timestamp[us]"):
        return pd.Series(times.to_numpy(), text.index)
    if not (numbers := _cast(text, "double")):
        text = text.str.strip()
        numeric = text.str.fullmatch(_ANY_NUMBER)
        if numeric.mean() <= 0.5:
            table.refuse(numeric, "the time {} is a number among dates; write all alike", text)
            return from_text(table, text, options)
        table.refuse(~numeric, "the time {} is not a number like the others; write all alike", text)
        numbers = pa.chunked_array(text.str.replace(",", ".")).cast("double")
    if re.fullmatch(_SHORTENED, text.iloc[0]) and text.str.fullmatch(_SHORTENED).all():
        raise table.error("timestamp", "the time {} has been rounded; export all its digits")
    return _from_numbers(table, pd.Series(numbers.to_numpy(), text.index), options.time_unit)


def _cast(text: pd.Series, kind: str) -> pa.ChunkedArray | None:
    """Most logs have plain ISO times or plain numbers, which Arrow reads ten times as fast."""
    try:
        pa.chunked_array(text.head(1)).cast(kind)  # a cast goes on past its first failure
        return pa.chunked_array(text).cast(kind)
    except pa.ArrowInvalid:
        return None


def _from_numbers(table: Table, numbers: pd.Series, unit: str | None) -> pd.Series:
    cells = table.frame["timestamp"]
    table.refuse(~np.isfinite(numbers), UNREADABLE, cells)
    if unit is None:
        if (dates := _compact(table, numbers)) is not None:
            return dates
        _refuse_doubtful(table, numbers)
        unit = _epoch_unit(table, numbers)
    if unit == "excel":
        numbers, unit = ((numbers - _EXCEL_1970) * 864e5).round(), "ms"
    ticks = (numbers * _MICROSECONDS[unit]).round()
    problem = f"in {unit}, the time {{}} is outside the years 1 to 9999; correct it or --time-unit"
    table.refuse(~ticks.between(_YEAR_1, _YEAR_9999), problem, cells)
    return ticks.astype("int64").astype("datetime64[us]")


def _compact(table: Table, numbers: pd.Series) -> pd.Series | None:
    """Dates written as digits alone, such as 20240131, if most of the numbers are such."""
    digits = len(f"{numbers.head(1_000).median():.0f}")
    scale = 10 ** (digits - 4)
    if digits not in _COMPACT or numbers.between(1970 * scale, 2100 * scale).mean() <= 0.5:
        return None
    text = numbers.clip(-1e18, 1e18).astype("int64").astype(str)
    dates = pd.to_datetime(text, format=_COMPACT[digits], errors="coerce")
    if dates.isna().mean() >= 0.5 or (digits == 10 and dates.hasnans):  # seconds, from 2032 on
        return None
    problem = "{} is not a date like the others; correct it, or use --time-unit"
    table.refuse(dates.isna() | (text.str.len() != digits), problem, text)
    return naive(dates)


def _refuse_doubtful(table: Table, numbers: pd.Series) -> None:
    """Numbers that may count days, or spell dates, must not pass for seconds."""
    if numbers.between(*_EXCEL_DAYS).mean() > 0.9:
        problem = "the time {} could be a spreadsheet's day or seconds; use --time-unit excel or s"
        raise table.error("timestamp", problem)
    sample = numbers.iloc[:: len(numbers) // 1_000 + 1].drop_duplicates()
    padded = table.frame["timestamp"].head(1_000).astype(str).str.match(r"0\d").any()
    if form := _date_form(sample, padded):
        year = "" if "%y" in form.lower() else " --year 2024"
        raise table.error(
            "timestamp",
            f"the time {{}} could be a date: give its order, as in --time-format {form}{year}, "
            f"or use --time-unit {'s' if sample.median() < _EPOCH_SIZES[1] else 'ms'}",
        )
    by_day = re.search(r"(?i)(date|day)(?!.*time)", table.heading("timestamp"))
    if by_day and sample.median() < _EPOCH_SIZES[0]:
        problem = "the date {} is a small number: say what it counts with --time-unit D, h or s"
        raise table.error("timestamp", problem)


def _date_form(distinct: pd.Series, padded: bool) -> str | None:
    """A form in which nearly all these numbers spell dates. ``padded`` ones begin with a zero."""
    digits = len(f"{distinct.median():.0f}")
    digits += digits % 2  # a number loses its leading zero
    # A few small numbers, or a few seconds before 2033, can all be dates by chance.
    chance = digits in (4, 10) and len(distinct) <= 31 and distinct.max() < 2e9 and not padded
    if digits not in _DOUBTFUL or chance or (distinct % 1 != 0).any():
        return None
    text = distinct.map(f"{{:0{digits}.0f}}".format)
    for form in _DOUBTFUL[digits]:
        dates = pd.to_datetime(text, format=form, errors="coerce")
        if ((dates.dt.strftime(form) == text) & dates.dt.year.between(1900, 2099)).mean() > 0.9:
            return form
    return None


def _epoch_unit(table: Table, numbers: pd.Series) -> str:
    """The unit that puts the times between 1973 and 5138. Smaller numbers are seconds."""
    size = np.searchsorted(_EPOCH_SIZES, numbers, side="right")
    usual = max(int(np.bincount(size).argmax()), 1)
    unit = ("s", "ms", "us", "ns")[usual - 1]
    odd = pd.Series((size != usual) & (size > 0), numbers.index)
    problem = f"the time {{}} is not in {unit} like the others; correct it"
    if numbers.max() * _MICROSECONDS[unit] <= _YEAR_9999:
        problem += f", or use --time-unit {unit}"
    table.refuse(odd, problem, table.frame["timestamp"])
    return unit
