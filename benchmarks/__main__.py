"""Runs the benchmarks, keeps their figures in results.json and shows them in book/speed.md."""

import argparse
import json
import os
import platform
import re
import sys
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import defaults, growth, scale, targets
from benchmarks.measure import Row
from benchmarks.pages import fill, store, table
from benchmarks.peers import command as peers
from seqrec.core.errors import SeqrecError

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[1] / "book" / "speed.md"

MAIN: dict[str, Callable[[], Iterator[Row]]] = {
    "waits": defaults.waits,
    "queries": defaults.queries,
    "fits": defaults.fits,
    "rouge": targets.rouge,
    "pipeline": targets.pipeline,
    "grid": targets.grid,
    "mmf": targets.mmf,
    "startup": targets.startup,
    "bound": scale.bound,
    "models": growth.models,
    "metrics": growth.metrics,
    "readers": growth.readers,
}
LONG: dict[str, Callable[[], Iterator[Row]]] = {
    "grid-music": partial(targets.grid, "30music-sample"),
    "commands": growth.commands,
    "chapters": growth.chapters,
    "reproduce": targets.reproduce,
    "scale-fasttext": partial(scale.full_size, "fasttext", 20, 12),
    "scale-consensus": partial(scale.full_size, "consensus", 40),
}
PARTS = MAIN | LONG
GROUPS = {"main": [*MAIN], "scale": ["scale-fasttext", "scale-consensus"], "all": [*PARTS]}


def machine() -> str:
    """The hardware, and how busy it was before a part began."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}"
    )


def markdown(part: str, result: dict[str, Any] | None, hidden: str = "") -> str:
    """A part's table, without the column ``hidden``, and where it comes from."""
    run = f"`python -m benchmarks {part}`"
    if result is None:
        return f"Not measured yet: run {run}."
    header = [name for name in result["rows"][0] if name != hidden]
    rows = [[row[name] for name in header] for row in result["rows"]]
    return f"{table(header, rows)}\n\n{run} on {result['date']}: {result['machine']}."


def filled(page: str, results: dict[str, Any]) -> str:
    """The page with each part's table between its two comments. Targets are not for readers."""
    return fill(page, "benchmark", lambda part: markdown(part, results.get(part), "target"))


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["peers"]:
        return peers.main(arguments[1:], machine())
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.epilog = "`python -m benchmarks peers` compares our models with another library's."
    choices = ", ".join([*GROUPS, *PARTS])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{choices} (default: main)")
    parser.add_argument("--no-save", action="store_true", help="only print the figures")
    options = parser.parse_args(arguments)
    parts = [part for name in options.parts or ["main"] for part in GROUPS.get(name, [name])]
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"unknown part {unknown[0]!r}: choose from {choices}")
    for part in parts:
        try:
            result = {"date": str(date.today()), "machine": machine(), "rows": [*PARTS[part]()]}
        except SeqrecError as error:
            parser.exit(1, f"{part}: {error}\n")
        print(markdown(part, result), end="\n\n", flush=True)
        if not options.no_save:
            results = json.loads(RESULTS.read_text("utf-8")) | {part: result}
            store(results, RESULTS, PAGE, filled)


if __name__ == "__main__":
    main()
