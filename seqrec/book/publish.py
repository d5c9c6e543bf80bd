"""``make publish``: the one command that rewrites the committed notebooks."""

import logging
import platform
import sys
from importlib.metadata import version

import nbformat
import pandas as pd
from joblib import cpu_count

from seqrec.book import chapters
from seqrec.book.execute import execute
from seqrec.core.errors import SeqrecError
from seqrec.core.files import replacing

_PACKAGES = "gensim implicit jupyter-book numba numpy pandas papermill scikit-learn scipy seqrec"


def run_times() -> dict[str, int]:
    """The seconds that each chapter took when it was last published."""
    path = chapters.ROOT / "book" / "run_times.csv"
    return pd.read_csv(path, index_col="chapter")["seconds"].to_dict() if path.exists() else {}


def runnable() -> list[str]:
    """The chapters that this installation can run. Each of the others gets a warning."""
    obstacles = {name: chapters.lacks(name) for name in chapters.names()}
    for obstacle in filter(None, obstacles.values()):
        logging.getLogger("seqrec").warning("left as published, because %s", obstacle)
    return [name for name, obstacle in obstacles.items() if not obstacle]


def longest_first(names: list[str]) -> list[str]:
    """The order in which chapters that run side by side finish soonest."""
    times = run_times()
    return sorted(names, key=lambda name: -times.get(name, 0))


def publish(names: list[str]) -> None:
    """Execute these chapters, or all, and note their run times and the packages' versions."""
    plan = chapters.parameters(longest_first(names or runnable()), {})
    runs = {str(name): run for name, run in execute(plan).items()}
    for name, run in runs.items():
        with replacing(chapters.path(name)) as scratch:
            nbformat.write(run.notebook, scratch)
        print(f"{name}: {run.seconds:.0f} s")
    times = run_times() | {name: round(run.seconds) for name, run in runs.items()}
    rows = [
        (name, f"`seqrec run {name}`", times[name]) for name in chapters.names() if name in times
    ]
    _write("run_times.csv", pd.DataFrame(rows, columns=["chapter", "command", "seconds"]))
    versions = {
        "machine": f"{platform.system()}, {platform.machine()}, {cpu_count()} cores",
        "Python": platform.python_version(),
        **{package: version(package) for package in _PACKAGES.split()},
    }
    _write("versions.csv", pd.DataFrame(versions.items(), columns=["what", "version"]))


def _write(name: str, table: pd.DataFrame) -> None:
    with replacing(chapters.ROOT / "book" / name) as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n")


if __name__ == "__main__":
    try:
        publish(sys.argv[1:])
    except SeqrecError as error:
        sys.exit(f"seqrec: {error}")
