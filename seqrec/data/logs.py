"""One way in for every log."""

import logging
import re
from collections.abc import Iterable
from difflib import get_close_matches
from os.path import exists, expanduser
from pathlib import Path

import numpy as np
import pandas as pd

from seqrec.core.action_names import action_key
from seqrec.core.errors import SeqrecError
from seqrec.data.account import account, hints
from seqrec.data.cleaning import counted, keeps, merge_copies, oldest_first
from seqrec.data.guests import blank_placeholders, settle_guests
from seqrec.data.named import NAMED_LOGS
from seqrec.data.reading import ReadOptions, Table, read_table
from seqrec.data.reading.columns import plain
from seqrec.data.reading.log_columns import unread
from seqrec.data.reading.options import Columns
from seqrec.data.reading.schemas import LOG
from seqrec.data.reading.times import read_times

ONLY_USER = "user"  #: the id in a log that is all one person's

logger = logging.getLogger("seqrec")


def load(
    source: str | Path | pd.DataFrame,
    columns: Columns = None,
    *,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    time_unit: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    quotes: bool | None = None,
    time_format: str | None = None,
    year: int | None = None,
    keep: str | Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read a log of events. A bad row is an error that names its line.

    One line on the logger ``seqrec`` says what was read, and which rows were merged or left out:
    those of a doubled export, and of guests who have neither a user nor a session.

    Parameters
    ----------
    source
        A DataFrame; a file (CSV, TSV, Parquet, JSON Lines, xlsx or a research format, compressed
        or not); or a name: ``demo`` (simulated), ``rome``, ``florence``, ``pisa``,
        ``30music-sample``, ``deskdrop``, ``taobao``, ``taobao-test``, ``toronto``, ``glasgow``,
        ``osaka`` or ``tmall``. All but ``demo`` need :func:`seqrec.fetch` first.
    columns
        Your names for our columns, where they are not the usual ones: ``{"user_id": "guest"}`` or
        ``"user_id=guest,item_id=room"``. A number counts columns from 1, an empty name leaves a
        column out, and ``timestamp=day+clock`` joins two. ``order=step`` sorts the events that no
        time tells apart.
    dayfirst
        Whether 01/02/2024 is in February. Needed only if no date in the log settles it.
    encoding
        Of a text file that is not UTF-8.
    time_unit
        Of times written as numbers: ``s``, ``ms``, ``us``, ``ns``, ``min``, ``h``, ``D`` or
        ``excel``. By default their size tells.
    sheet
        The name, or number from 1, of a workbook's sheet.
    header
        Whether the first row holds names. Needed only if numbered columns leave that open.
    quotes
        False if quotation marks are ordinary characters, True if quoted fields span lines.
    time_format
        Of times in an unusual form, as for ``strptime``: ``"%y%m%d"``.
    year
        Of the first event, if the dates have none.
    keep
        Repairs to turn off, here and in all that is later done with this log: any of ``copies``,
        ``order``, ``times``, ``bots``, ``repeats`` and ``guests``, or ``all``. With ``going``,
        a row without its item, time or action is left out, and is no error.

    Returns
    -------
    DataFrame
        ``user_id`` and ``item_id``, then whichever of ``timestamp`` (naive UTC), ``session_id``
        and ``action`` the log has. Rows keep their order, unless it would run time backwards
        among equal dates. Ids from text are text, as typed; a DataFrame's or Parquet file's keep
        their type.

    Examples
    --------
    >>> load(pd.DataFrame({"Customer ID": ["007"], "SKU": ["1e5"], "ts": [1714550400000]}))
      user_id item_id           timestamp
    0     007     1e5 2024-05-01 08:00:00
    """
    is_frame = isinstance(source, pd.DataFrame)
    if isinstance(source, pd.DataFrame) and keep is None:
        keep = source.attrs.get("keep")
    options = ReadOptions(
        columns, dayfirst, encoding, time_unit, sheet, header, quotes, time_format, year, keep
    )
    table = read_table(_resolve(source), LOG, options)
    if table.frame.empty:
        raise SeqrecError(f"{table.source} has column names but no events")
    if table.lists_items():
        raise table.error("item_id", "item_id must be one id, not {}; give each event a row")
    blanked: list[str] = []
    if not is_frame and "action" in table.frame.columns:
        table.frame["action"] = table.ids("action").astype(str)  # as --target gives it
    if not is_frame and "guests" not in options.kept:
        table.frame, blanked = blank_placeholders(table.frame)
    log, gaps = tidy(table, options)
    log, merged = merge_copies(log)
    log, turned = (_in_order(log), []) if "order" in log.columns else oldest_first(log)

    notes = blanked + gaps + merged + turned + hints(log, table, options)
    if notes:
        log.attrs["notes"] = notes
    if logger.isEnabledFor(level := logging.WARNING if notes else logging.INFO):
        line = "; ".join([account(log, table), *notes])
        logger.log(level, "Read %s, %s.", label(source), line)
    return log


def tidy(table: Table, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    """Check and convert each column of a log. Returns it with notes on rows that lack a value."""
    notes = _drop_incomplete(table, "going" in options.kept)
    columns = {}
    for name, cells in table.frame.items():
        if name in ("user_id", "item_id"):
            columns[name] = table.ids(str(name))
        elif name == "guest_id":
            if "user_id" in columns and columns["user_id"].hasnans:
                columns[name] = table.ids("guest_id")
        elif cells.empty:
            columns[name] = cells.astype("datetime64[us]" if name == "timestamp" else object)
        elif cells.isna().all():
            continue
        elif name == "timestamp":
            columns[name] = read_times(table, options)
        elif name == "session_id":
            columns[name] = table.ids("session_id")
        elif name == "order":
            table.present("order")
            columns[name] = table.numbers("order")
        else:
            columns[name] = _one_spelling(cells)
    log = pd.DataFrame(columns, copy=False).reset_index(drop=True)
    if "user_id" not in log.columns:
        log.insert(0, "user_id", log.get("session_id", ONLY_USER))
    if options.kept:
        log.attrs["keep"] = sorted(options.kept)
    if _is_music(table):
        log.attrs["music"] = True
    elif _has_photos(table):
        log.attrs["photos"] = True
    log, guests = settle_guests(log, table.source)
    return log, notes + guests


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
    if not exists(expanduser(source)):
        near = get_close_matches(source.lower(), NAMED_LOGS, n=1, cutoff=0.7)
        hint = f"did you mean {near[0]}?" if near else f"the sets are {', '.join(NAMED_LOGS)}"
        raise SeqrecError(f"no such file or data set: {source} ({hint})")
    return source


def _drop_incomplete(table: Table, allowed: bool) -> list[str]:
    """Leave out the rows that lack an item, time or action. Unless allowed, they are an error."""
    notes = []
    for column in table.frame.columns.intersection(["item_id", "timestamp", "action"]):
        empty = table.frame[column].isna()
        if empty.all():  # an optional column is then ignored
            if column == "item_id":
                table.present(column)
        elif not allowed:
            ignore = "" if column == "item_id" else f", and --columns {column}= ignores the column"
            table.present(column, f" (--keep going leaves such rows out{ignore})")
        elif empty.any():
            table.frame = table.frame[~empty]
            notes.append(f"left out {counted(empty.sum(), 'row')} with no {column}")
    return notes


def _in_order(log: pd.DataFrame) -> pd.DataFrame:
    """Sort by the column ``order`` among the rows of one user, session and time."""
    keys = log.columns.intersection(["user_id", "session_id", "timestamp"]).tolist()
    group = log.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    rows = np.empty(len(log), np.int64)
    rows[np.argsort(group, kind="stable")] = np.lexsort((log["order"], group))
    log = log.drop(columns="order").take(rows).reset_index(drop=True)
    if not keeps(log, "order"):  # or it might later be read from the last row up
        log.attrs["keep"] = [*log.attrs.get("keep", ()), "order"]
    return log


def _is_music(table: Table) -> bool:
    """Whether the items are played, so that even many repeats in a row are real."""
    actions = table.frame["action"].head(1_000).unique() if "action" in table.places else []
    played = any(re.match("play|listen|stream", action_key(action)) for action in actions)
    headings = " ".join(map(str, table.head.columns))
    return played or bool(re.search("(?i)song|track(?!ing|er)|artist|played", headings))


def _has_photos(table: Table) -> bool:
    """Whether each row is a photo of its item, so that no repeat in a row is real."""
    names = [plain(str(cells.name)) for _, cells in unread(table.places, table.head)]
    return "photoid" in names


def _one_spelling(actions: pd.Series) -> pd.Series:
    """``View``, ``view`` and ``view.`` are one action, under its most frequent spelling."""
    if actions.dtype != "str":
        return actions
    spellings = actions.value_counts().index
    usual = pd.Series(spellings, spellings).groupby(action_key).transform("first")
    return actions if usual.is_unique else actions.map(usual)
