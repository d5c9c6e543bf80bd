"""The named data sets: where they come from and where they are kept."""

import os
import sys
from pathlib import Path

import pooch

from seqrec.core.errors import SeqrecError, check_choice

_TRIPS = (
    "SWLab-ICUFF/TripBuilderRDF/9ae4208eb193c359ce8ab1f936cd55d33819688f"
    "/src/main/resources/TripBuilderRawData"
)
HOST = "https://raw.githubusercontent.com"
CITIES = ("rome", "florence", "pisa")
#: Each set's folder on ``HOST``.
DATASETS = {
    **{city: f"{_TRIPS}/{city}" for city in CITIES},
    "30music-sample": "RecoHut-Datasets/30music/bcafed7890955764edffbf43cff3df44d13e412e",
    "deskdrop": "dingearteom/recommender_system/5f27736d01b55d5064ed58b529486b5c50613555/data",
    "taobao": "geonwooko/CascadingRank/aa6e21b4a10041c37da18f619598e574f25f8250/data/taobao",
}
REGISTRY = Path(__file__).with_name("registry.txt")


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
            address = f"{HOST}/{DATASETS[name]}/{file}"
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
