"""What a report was asked for, and the command that makes lists in just the same way."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import list2cmdline
from typing import Any

from seqrec.core.errors import MAX_K, check_choice, check_count
from seqrec.data import NAMED_LOGS

#: The flags of the options that are true or false.
_SWITCHES = {
    "dayfirst": ("--dayfirst", "--monthfirst"),
    "header": ("--header", "--no-header"),
    "quotes": ("--quotes", "--no-quotes"),
    "resume": ("--continue", ""),
}
_DEFAULTS = {"gap": "8h", "min_length": 1, "k": 10, "seed": 0, "match": "best"}  # of the command


@dataclass(frozen=True)
class Request:
    """The parameters of the report's chapter. ``reading`` holds the options of ``load``."""

    dataset: str
    names: str | None = None
    target: str | None = None
    repeats: str = "auto"
    k: int = 10
    match: str = "best"
    gap: str = "8h"
    min_length: int = 1
    max_events: int = 1_500_000
    seed: int = 0
    scheduler: str | None = None
    cache: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_count("k", self.k, high=MAX_K)
        check_count("seed", self.seed, low=0)
        check_choice("match", self.match, ["best", "mean"])
        check_choice("repeats", self.repeats, ["auto", "yes", "no"])

    def command(self, output: str, **tested: Any) -> str:
        """``seqrec recommend`` on the whole log, with these options and those of the report."""
        names = self.names and _path(self.names)
        options = {**self.reading, **tested, "k": self.k, "seed": self.seed, "names": names}
        words = ["seqrec", "recommend", _path(self.dataset)]
        for name, value in options.items():
            if value is not None and value != _DEFAULTS.get(name):
                words += _option(name, value)
        quoted = list2cmdline if os.name == "nt" else shlex.join
        return quoted([*words, "-o", output])


def _option(name: str, value: Any) -> list[str]:
    if name in _SWITCHES:
        return [_SWITCHES[name][not value]]
    if isinstance(value, dict):  # columns, as Python gives them
        value = ",".join(f"{ours}={theirs or ''}" for ours, theirs in value.items())
    flag, text = "-k" if name == "k" else "--" + name.replace("_", "-"), str(value)
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _path(given: str) -> str:
    """A file as the report's own folder reaches it, so that a shared page shows no more of it."""
    if given in NAMED_LOGS:
        return given
    path = Path(given).expanduser()
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return os.curdir + os.sep + text if text.startswith("-") or text in NAMED_LOGS else text
