"""One way in for every log."""

import unicodedata
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.data.named import NAMED_LOGS
from seqrec.data.reading import LOG, ReadOptions, Table, read_table
from seqrec.data.reading.options import Columns
from seqrec.data.reading.times import read_times


def load(
    source: str | Path | pd.DataFrame,
    columns: Columns = None,
    *,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    time_unit: str | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read a log of events. A bad row is an error that names its line; none is dropped.

    Parameters
    ----------
    source
        A DataFrame; a file (CSV, TSV, Parquet, JSON Lines, xlsx or a research format, compressed
        or not); or a name: ``demo`` (simulated), ``rome``, ``florence``, ``pisa``,
        ``30music-sample``, ``deskdrop``, ``taobao`` or ``taobao-test``. All but ``demo`` need
        :func:`seqrec.fetch` first.
    columns
        Your names for our columns, where they are not the usual ones: ``{"user_id": "guest"}`` or
        ``"user_id=guest,item_id=room"``. A number counts columns from 1, an empty name leaves a
        column out, and ``timestamp=day+clock`` joins two.
    dayfirst
        Whether 01/02/2024 is in February. Needed only if no date in the log settles it.
    encoding
        Of a text file that is not UTF-8.
    time_unit
        Of times written as numbers: ``s``, ``ms``, ``us``, ``ns``, ``min``, ``h``, ``D`` or
        ``excel``. By default their size tells.
    sheet
        The name, or number from 1, of a workbook's sheet.

    Returns
    -------
    DataFrame
        ``user_id`` and ``item_id``, then whichever of ``timestamp`` (naive UTC), ``session_id``
        and ``action`` the log has, in its own order of rows. Ids from text are text, as typed; a
        DataFrame's or Parquet file's keep their type.

    Examples
    --------
    >>> load(pd.DataFrame({"Customer ID": ["007"], "SKU": ["1e5"], "ts": [1714550400000]}))
      user_id item_id           timestamp
    0     007     1e5 2024-05-01 08:00:00
    """
    options = ReadOptions(columns, dayfirst, encoding, time_unit, sheet)
    table = read_table(_resolve(source), LOG, options)
    if table.frame.empty:
        raise SeqrecError(f"{table.source} has column names but no events")
    if not isinstance(source, pd.DataFrame) and "action" in table.frame.columns:
        table.frame["action"] = table.ids("action").astype(str)  # as --target gives it
    return tidy(table, options)


def tidy(table: Table, options: ReadOptions) -> pd.DataFrame:
    """Check and convert each column of a log. An optional one that is all empty is left out."""
    log = {}
    for column in table.frame.columns:
        if column in LOG.required:
            table.present(column)
            log[column] = table.ids(column)
        elif table.frame.empty:
            log[column] = table.frame[column].astype(
                "datetime64[us]" if column == "timestamp" else object
            )
        elif table.frame[column].isna().all():
            continue
        elif column == "timestamp":
            log[column] = read_times(table, options)
        elif column == "session_id":
            log[column] = table.ids(column)
        else:
            log[column] = _one_spelling(table.present(column))
    return pd.DataFrame(
        {name: cells.reset_index(drop=True) for name, cells in log.items()}, copy=False
    )


def label(dataset: str | Path | pd.DataFrame) -> str:
    """What a page calls this log: never a whole path.

    Examples
    --------
    >>> label("demo"), label("exports/may.csv")
    ('demo', 'may.csv')
    """
    if isinstance(dataset, pd.DataFrame):
        return "your table"
    return Path(dataset).name


def labelled(datasets: str | list[str]) -> dict[str, str]:
    """One log or several, each under its :func:`label`; equal labels are numbered.

    >>> labelled(["a/may.csv", "b/may.csv"])
    {'may.csv': 'a/may.csv', 'may.csv (2)': 'b/may.csv'}
    """
    found: dict[str, str] = {}
    for number, source in enumerate([datasets] if isinstance(datasets, str) else datasets, 1):
        found[label(source) + f" ({number})" * (label(source) in found)] = source
    return found


def _resolve(source: str | Path | pd.DataFrame) -> str | Path | pd.DataFrame:
    """The file or table behind a name."""
    if not isinstance(source, str | Path | pd.DataFrame):
        raise SeqrecError(f"a log is a name, a path or a DataFrame, not {source!r:.60}")
    if not isinstance(source, str):
        return source
    if source in NAMED_LOGS:
        return NAMED_LOGS[source].events()
    if not source or not Path(source).expanduser().exists():
        near = get_close_matches(source.lower(), NAMED_LOGS, n=1, cutoff=0.7)
        hint = f"did you mean {near[0]}?" if near else f"the sets are {', '.join(NAMED_LOGS)}"
        raise SeqrecError(f"no such file or data set: {source} ({hint})")
    return source


def _one_spelling(actions: pd.Series) -> pd.Series:
    """``View``, ``view`` and ``view.`` are one action, under its most frequent spelling."""
    if actions.dtype != "str":
        return actions
    spellings = actions.value_counts().index
    keys = [unicodedata.normalize("NFKC", name).casefold().strip(" .") for name in spellings]
    usual = pd.Series(spellings, spellings).groupby(np.array(keys)).transform("first")
    return actions if usual.is_unique else actions.map(usual)
