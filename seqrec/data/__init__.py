"""Logs in, sequences and splits out; the named data sets; the simulator."""

from seqrec.data.holdout import Holdout, cut_at, has_times, hold_out, rolling_cuts
from seqrec.data.logs import label, load
from seqrec.data.named import DATASETS, fetch
from seqrec.data.names import item_names, places
from seqrec.data.sessions import sessionize
from seqrec.data.simulator import Planted, planted, simulate
from seqrec.data.splits import CONFIGURATIONS, Split, Task, split

__all__ = [
    "CONFIGURATIONS",
    "DATASETS",
    "Holdout",
    "Planted",
    "Split",
    "Task",
    "cut_at",
    "fetch",
    "has_times",
    "hold_out",
    "item_names",
    "label",
    "load",
    "places",
    "planted",
    "rolling_cuts",
    "sessionize",
    "simulate",
    "split",
]
