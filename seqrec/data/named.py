"""The named data sets: one record each, and their download."""

import csv
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd
import pooch

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.data.reading import ReadOptions, read_table
from seqrec.data.reading.schemas import LOG
from seqrec.data.simulator import demo_places, simulate

HOST = "https://raw.githubusercontent.com"
REGISTRY = Path(__file__).with_name("registry.txt")  #: every set's files, with their SHA-256 sums

#: Tmall's dates run from 15 April to 15 August, with no year. Its competition was held in the
#: spring of 2014, so we assume the year before. Only the days of the week depend on that.
TMALL_YEAR = 2013
_TMALL_ACTIONS = {"0": "click", "1": "buy", "2": "favourite", "3": "cart"}


class TripScores(NamedTuple):
    """A published method's mean F1 and pairs-F1."""

    method: str
    f1: float
    pairs_f1: float


@dataclass(frozen=True)
class DataSet:
    """All that is special about a named data set.

    Attributes
    ----------
    title
        Its name in a sentence.
    events
        Gives the log: a file or a table that :func:`seqrec.load` reads without options.
    address
        Its folder on ``HOST``, if it has files of its own to download.
    role
        The models were built on the development sets, and finished before any was scored on a
        confirmation set.
    places
        Gives ``name, latitude, longitude`` by item id.
    target
        The action to predict.
    test
        The name of the published test part.
    paper_table
        The table of the sequence paper whose data are a relative of this set.
    originals
        Words, any of which in a file's name shows that it holds the data of that table.
    trips, trip_scores
        The number of trips of three places or more, and the scores on them of the ``best`` of the
        nine methods of Chen, Ong and Xie (CIKM 2016) and of their ``popular`` and ``random``,
        recomputed from the authors' saved recommendations.
    """

    title: str
    events: Callable[[], Path | pd.DataFrame]
    address: str | None = None
    role: Literal["development", "confirmation", "simulated"] = "development"
    places: Callable[[], pd.DataFrame] | None = None
    target: str | None = None
    test: str | None = None
    paper_table: int | None = None
    originals: tuple[str, ...] = ()
    trips: int | None = None
    trip_scores: Mapping[str, TripScores] = field(default_factory=dict)


def first_sight(sights: pd.Series) -> pd.Series:
    """TripBuilder merges nearby sights into one place, which we call by the first."""
    return sights.str.replace(";.*", "", regex=True).str.replace("_", " ")


def _trail_city(
    name: str, paper_table: int | None = None, originals: tuple[str, ...] = ()
) -> DataSet:
    """Tourists' trails from TripBuilder (Brilhante et al., CIKM 2013)."""

    def places() -> pd.DataFrame:
        path = stored(name, "pois-clusters.txt")
        table = pd.read_csv(path, quoting=csv.QUOTE_NONE, dtype={"clus": str}, index_col="clus")
        table["name"] = first_sight(table["pois"])
        return table.rename_axis("item_id")[["name", "latitude", "longitude"]]

    return DataSet(
        name.title(),
        lambda: stored(name, "trajectories.txt"),
        "SWLab-ICUFF/TripBuilderRDF/9ae4208eb193c359ce8ab1f936cd55d33819688f"
        f"/src/main/resources/TripBuilderRawData/{name}",
        places=places,
        paper_table=paper_table,
        originals=originals,
    )


def _trip_city(
    name: str,
    trips: int,
    best: TripScores,
    popular: tuple[float, float],
    random: tuple[float, float],
) -> DataSet:
    """Flickr trips (Lim et al., IJCAI 2015), as Chen, Ong and Xie (CIKM 2016) prepared them."""
    city = name[:4].title()

    def places() -> pd.DataFrame:
        table = pd.read_csv(stored(name, f"poi-{city}.csv"), dtype={"poiID": str})
        table["name"] = table["poiCat"] + " " + table["poiID"]  # the places have no names
        headings = {"poiID": "item_id", "poiLat": "latitude", "poiLon": "longitude"}
        return table.rename(columns=headings).set_index("item_id")[
            ["name", "latitude", "longitude"]
        ]

    return DataSet(
        name.title(),
        lambda: stored(name, f"traj-{city}.csv"),
        "computationalmedia/tour-cikm16/5f748ed3158c3c63d1f25b50fce1961a04a4091e/data",
        "confirmation",
        places,
        trips=trips,
        trip_scores={
            "best": best,
            "popular": TripScores("popularity", *popular),
            "random": TripScores("random", *random),
        },
    )


def _taobao(**files: str) -> pd.DataFrame:
    """A file of ``user item`` pairs for each action."""
    pairs = partial(read_table, schema=LOG, options=ReadOptions("user_id=1,item_id=2"))
    parts = [
        pairs(stored("taobao", file)).frame.assign(action=action) for action, file in files.items()
    ]
    return pd.concat(parts, ignore_index=True)


def _tmall() -> pd.DataFrame:
    table = pd.read_csv(stored("tmall", "t_alibaba_data.csv"), dtype=str)
    dates = pd.to_datetime(f"{TMALL_YEAR}-" + table["visit_datetime"], format="%Y-%m-%d")
    table = table.assign(type=table["type"].map(_TMALL_ACTIONS), visit_datetime=dates)
    return table.rename(columns={"brand_id": "item_id", "visit_datetime": "date"})


#: Every log that has a name.
NAMED_LOGS = {
    "demo": DataSet("the simulated log", simulate, role="simulated", places=demo_places),
    "rome": _trail_city("rome", paper_table=3, originals=("rome", "learnext")),
    "florence": _trail_city("florence"),
    "pisa": _trail_city("pisa"),
    "30music-sample": DataSet(
        "the music sample",
        lambda: stored("30music-sample", "sessions_sample_10.parquet.snappy"),
        "RecoHut-Datasets/30music/bcafed7890955764edffbf43cff3df44d13e412e",
        paper_table=4,
        originals=("30music", "idomaar"),
    ),
    "deskdrop": DataSet(
        "Deskdrop",
        lambda: stored("deskdrop", "users_interactions.csv.zip"),
        "dingearteom/recommender_system/5f27736d01b55d5064ed58b529486b5c50613555/data",
        target="LIKE",
    ),
    "taobao": DataSet(
        "Taobao",
        partial(_taobao, view="view.txt", cart="cart.txt", buy="train.txt"),
        "geonwooko/CascadingRank/aa6e21b4a10041c37da18f619598e574f25f8250/data/taobao",
        target="buy",
        test="taobao-test",
    ),
    "taobao-test": DataSet("Taobao's test part", partial(_taobao, buy="test.txt"), target="buy"),
    "toronto": _trip_city(
        "toronto", 335, TripScores("PoiRank", 0.754, 0.518), (0.678, 0.384), (0.621, 0.310)
    ),
    "glasgow": _trip_city(
        "glasgow", 112, TripScores("PersTour", 0.801, 0.643), (0.744, 0.505), (0.633, 0.320)
    ),
    "osaka": _trip_city(
        "osaka", 47, TripScores("PoiRank", 0.745, 0.511), (0.663, 0.365), (0.621, 0.304)
    ),
    "tmall": DataSet(
        "Tmall",
        _tmall,
        "yezhang/BuyingBehaviourPredict/e140496f30ef1ead5762468f058e5d3903745c15/data",
        "confirmation",
        target="buy",
    ),
}
#: The sets that ``fetch`` downloads.
DATASETS = {name: record for name, record in NAMED_LOGS.items() if record.address}


def named_set(source: object) -> DataSet | None:
    """The record of a named set, and ``None`` for any other log.

    >>> named_set("taobao").target, named_set("events.csv")
    ('buy', None)
    """
    return NAMED_LOGS.get(source) if isinstance(source, str) else None


def paper_table(source: object) -> int | None:
    """The table of the sequence paper to set a log beside: a named set, or the paper's own file.

    >>> paper_table("rome"), paper_table("data/sessions.idomaar"), paper_table("chrome.csv")
    (3, 4, None)
    """
    if not isinstance(source, str | Path):
        return None
    words = set(re.split(r"[\W_]+", Path(source).name.lower()))
    related = (record for record in NAMED_LOGS.values() if words.intersection(record.originals))
    return next((record.paper_table for record in related), None)


def folder() -> Path:
    """``SEQREC_DATA``, or else the user's cache folder."""
    return Path(os.environ.get("SEQREC_DATA") or pooch.os_cache("seqrec")).expanduser()


def fetch(*names: str) -> list[Path]:
    """Download data sets (by default all) and check their SHA-256 sums. Returns their folders.

    The environment variable ``SEQREC_DATA`` names the folder. A file that is already there and
    intact is left alone, and a download that fails leaves nothing behind.
    """
    for name in names:
        check_choice("data set", name, DATASETS)
    for name in names or DATASETS:
        for file, checksum in _checksums(name).items():
            if _intact(folder() / name / file, checksum):
                continue
            address = f"{HOST}/{DATASETS[name].address}/{file}"
            try:
                (folder() / name).mkdir(parents=True, exist_ok=True)
                pooch.get_logger().setLevel("WARNING")
                pooch.retrieve(
                    address, checksum, file, folder() / name, progressbar=sys.stderr.isatty()
                )
            except ValueError:
                raise SeqrecError(
                    f"{address} came with the wrong checksum and was discarded"
                ) from None
            except OSError as error:
                status = getattr(getattr(error, "response", None), "status_code", None)
                reason = error.strerror or (f"HTTP {status}" if status else type(error).__name__)
                raise SeqrecError(
                    f"could not download {address} to {folder()} ({reason}): "
                    "check the network, and that SEQREC_DATA names a folder that you can write to"
                ) from None
    return [folder() / name for name in names or DATASETS]


def stored(name: str, file: str) -> Path:
    """The checked local copy of one file of a data set. Nothing is downloaded."""
    path = folder() / name / file
    if not _intact(path, _checksums(name)[file]):
        state = "damaged" if path.exists() else "missing"
        raise SeqrecError(
            f"the data set {name} is {state} in {folder()}: run `seqrec fetch {name}` "
            "(SEQREC_DATA names the folder)"
        )
    return path


def _checksums(name: str) -> dict[str, str]:
    entries = (line.replace("/", " ").split() for line in REGISTRY.read_text("ascii").splitlines())
    return {file: checksum for checksum, owner, file in entries if owner == name}


def _intact(path: Path, checksum: str) -> bool:
    return path.is_file() and pooch.file_hash(str(path)) == checksum
