"""Readable names and coordinates for items."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqrec.core.errors import check_choice
from seqrec.core.ids import locate
from seqrec.data.logs import label
from seqrec.data.named import NAMED_LOGS, first_sight, named_set
from seqrec.data.reading import NAMES, MissingColumn, ReadOptions, read_table
from seqrec.data.reading.columns import NAMES_IN_LOG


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
    given = ReadOptions(**options).given
    options["columns"] = {ours: given[ours] for ours in given if ours in NAMES_IN_LOG.usual}
    try:
        table = read_table(source, NAMES_IN_LOG, ReadOptions(**options))
        names = table.frame.get("name")  # never a bare "name", which in a log may be the user's
        return nothing if names is None else _names(table.ids("item_id"), names)
    except MissingColumn:
        pass
    try:
        return read_names(source, encoding=options.get("encoding"), sheet=options.get("sheet"))
    except MissingColumn:
        return nothing


def read_names(source: str | Path | pd.DataFrame, **options: Any) -> pd.Series:
    """Read a table with an item id and a name or title, in any format that logs may have.

    Two columns need no header. LearNext's ``PoIs-CITY.txt`` and TripBuilder's ``pois-clusters.txt``
    are known. ``options`` are as for :func:`seqrec.load`;
    the columns are ``item_id`` and ``name``.
    """
    try:
        table = read_table(source, NAMES, ReadOptions(**options))
    except MissingColumn as error:
        if options.get("columns"):
            raise
        if error.width != 2:
            raise MissingColumn(f"{label(source)} needs a header with item_id and name") from None
        options["columns"] = "item_id=1,name=2"
        table = read_table(source, NAMES, ReadOptions(**options))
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


def _names(ids: pd.Series, names: pd.Series) -> pd.Series:
    """An item that is listed twice has its first name."""
    table = pd.DataFrame({"item_id": ids, "name": names.astype(str)}).dropna()
    return table.drop_duplicates("item_id").set_index("item_id")["name"]
