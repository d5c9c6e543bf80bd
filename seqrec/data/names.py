"""Readable names and coordinates for items."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec.core.errors import check_choice
from seqrec.core.ids import locate
from seqrec.data.named import NAMED_LOGS, first_sight, named_set
from seqrec.data.reading import MissingColumn, ReadOptions, read_table
from seqrec.data.reading.schemas import NAMES, NAMES_IN_LOG


def places(name: str) -> pd.DataFrame:
    """``name, latitude, longitude`` by item id, for a named city or ``demo``.

    Examples
    --------
    >>> places("demo").loc[0, "name"]
    'Abbey Hall'
    """
    located = {city: record.places for city, record in NAMED_LOGS.items() if record.places}
    check_choice("city", name, located)
    return located[name]()


def item_names(source: str | Path | pd.DataFrame | None, **options: Any) -> pd.Series:
    """Names by item id; empty if none is known.

    Parameters
    ----------
    source
        A data set's name, a table of names (see :func:`read_names`), or a log that has a column
        such as ``product_name``.
    options
        As for :func:`seqrec.load`, if ``source`` is a log.

    Examples
    --------
    >>> item_names(pd.DataFrame({"SKU": ["007"], "Title": ["Tea"]})).to_dict()
    {'007': 'Tea'}
    """
    nothing = pd.Series([], pd.Index([], name="item_id"), str, name="name")
    if source is None:
        return nothing
    if record := named_set(source):
        return record.places()["name"] if record.places else nothing
    reading = ReadOptions(**options)
    given = reading.given
    columns = {ours: given[ours] for ours in given if ours in NAMES_IN_LOG.usual}
    try:
        table = read_table(source, NAMES_IN_LOG, replace(reading, columns=columns))
        if "name" in table.places:
            return _names(table.ids("item_id"), table.frame["name"])
        if "user_id" in table.places or "session_id" in table.places:
            return nothing
    except MissingColumn:
        pass
    try:
        return nothing if given else read_names(source, **options)
    except MissingColumn:
        return nothing


def read_names(source: str | Path | pd.DataFrame, **options: Any) -> pd.Series:
    """Read a table with an item id and a name or title, in any format that logs may have.

    Without a header, the id comes first and the name second. LearNext's ``PoIs-CITY.txt`` and
    TripBuilder's ``pois-clusters.txt`` are known. ``options`` are as for :func:`seqrec.load`; the
    columns are ``item_id`` and ``name``.
    """
    reading = ReadOptions(**options)
    try:
        table = read_table(source, NAMES, reading)
    except MissingColumn as error:
        if reading.given or not _id_then_name(error.head):
            raise
        table = read_table(source, NAMES, replace(reading, columns="item_id=1,name=2"))
    names = table.frame["name"]
    if table.source.startswith("pois-clusters"):
        names = first_sight(names)
    elif table.source.startswith("PoIs-"):
        names = names.str.replace("_", " ")
    return _names(table.ids("item_id"), names)


def names_of(ids: Any, names: pd.Series) -> list[str]:
    """Each id's name, or the id itself as text where it has none.

    Examples
    --------
    >>> names_of([7, 8], pd.Series({"7": "Tea"}))
    ['Tea', '8']
    """
    ids = list(ids)
    found = locate(names.index, ids) if len(names) else [-1] * len(ids)
    return [str(names.iloc[at] if at >= 0 else item) for item, at in zip(ids, found, strict=True)]


def _id_then_name(head: pd.DataFrame) -> bool:
    """Whether a table has just two columns, or no header and words in its second column."""
    if head.shape[1] <= 2:
        return head.shape[1] == 2
    titles = head.iloc[:, 1].astype(str).str.contains(r"[^\W\d]{2}")
    return not any(head.columns) and titles.mean() > 0.5 and head.iloc[:, 0].is_unique


def _names(ids: pd.Series, names: pd.Series) -> pd.Series:
    """An item that is listed twice has its first name."""
    table = pd.DataFrame({"item_id": ids, "name": names.astype(str)}).dropna()
    return table.drop_duplicates("item_id").set_index("item_id")["name"]
