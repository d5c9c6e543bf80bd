"""Readable names for items."""

from pathlib import Path

import pandas as pd

from seqrec.core.errors import check_choice
from seqrec.data.named import CITIES, stored
from seqrec.data.simulator import demo_places


def places(name: str) -> pd.DataFrame:
    """``name, latitude, longitude`` by item id, for rome, florence, pisa or demo."""
    check_choice("city", name, [*CITIES, "demo"])
    if name == "demo":
        return demo_places()
    table = pd.read_csv(stored(name, "pois-clusters.txt"), quoting=3, dtype={"clus": str})
    table["name"] = table["pois"].str.split(";").str[0].str.replace("_", " ")
    return table.set_index("clus").rename_axis("item_id")[["name", "latitude", "longitude"]]


def item_names(source: str | Path | None) -> pd.Series:
    """Names by item id."""
    if source in (*CITIES, "demo"):
        return places(str(source))["name"]
    return pd.Series([], pd.Index([], name="item_id"), str, name="name")
