"""Logs in, sequences and splits out; the named data sets; the simulator."""

from seqrec.data.cleaning import clean
from seqrec.data.exchange import log_columns, read_recommendations
from seqrec.data.logs import label, labelled, load
from seqrec.data.named import DATASETS, NAMED_LOGS, DataSet, fetch, named_set, paper_table
from seqrec.data.names import item_names, names_of, places, read_names
from seqrec.data.profile import cautions, describe_log, likely_target, sample_users
from seqrec.data.reading import ReadOptions
from seqrec.data.requests import read_items, read_queries, read_users
from seqrec.data.sessions import sessionize
from seqrec.data.simulator import Planted, planted, simulate
from seqrec.data.splits import (
    CONFIGURATIONS,
    Holdout,
    Split,
    Task,
    cut_at,
    has_times,
    hold_out,
    rolling_cuts,
    split,
)
from seqrec.data.writing import check_suffix, write_recommendations

__all__ = [
    "CONFIGURATIONS",
    "DATASETS",
    "NAMED_LOGS",
    "DataSet",
    "Holdout",
    "Planted",
    "ReadOptions",
    "Split",
    "Task",
    "cautions",
    "check_suffix",
    "clean",
    "cut_at",
    "describe_log",
    "fetch",
    "has_times",
    "hold_out",
    "item_names",
    "label",
    "labelled",
    "likely_target",
    "load",
    "log_columns",
    "named_set",
    "names_of",
    "paper_table",
    "places",
    "planted",
    "read_items",
    "read_names",
    "read_queries",
    "read_recommendations",
    "read_users",
    "rolling_cuts",
    "sample_users",
    "sessionize",
    "simulate",
    "split",
    "write_recommendations",
]
