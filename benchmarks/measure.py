"""Time and peak memory, each measurement in a process of its own."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

Row = dict[str, str]
SEQREC = str(Path(sys.executable).with_name("seqrec"))
_BYTES = 1 if sys.platform == "darwin" else 1024  # the unit of ru_maxrss


class Cost(NamedTuple):
    """Wall-clock seconds, and the peak resident memory of the whole process so far."""

    seconds: float
    gigabytes: float
    value: Any = None

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.gigabytes:.2f} GB"


def timed(work: Callable[..., Any], *args: Any) -> Cost:
    start = perf_counter()
    value = work(*args)
    seconds = perf_counter() - start
    return Cost(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _BYTES / 1e9, value)


def isolated(work: Callable[..., Any], *args: Any) -> Any:
    """Call ``work`` in a new interpreter, so that it inherits no import, cache or memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *args).result()


def command(*words: object, folder: str | None = None) -> Cost:
    """The cost of a program from start to exit. Its memory is that of its largest process."""
    start = perf_counter()
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    return Cost(perf_counter() - start, usage.ru_maxrss * _BYTES / 1e9)


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def duration(seconds: float) -> str:
    for unit, size, least in ("min", 60, 120), ("s", 1, 0.1), ("ms", 1e-3, 1e-3), ("µs", 1e-6, 0):
        if seconds >= least:
            return f"{seconds / size:.3g} {unit}"
    raise ValueError(seconds)


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def speedup(work: str, ours: float, stock: float, target: float) -> Row:
    return {
        "work": work,
        "seqrec": duration(ours),
        "stock": duration(stock),
        "times as fast": f"{stock / ours:,.1f}",
        "target": verdict(f"{target:g}", stock / ours >= target),
    }
