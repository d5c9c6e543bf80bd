"""From files and DataFrames to tables with known column names, whose rows can be cited."""

from seqrec.data.reading.columns import LOG, NAMES, RECOMMENDATIONS, USERS, MissingColumn
from seqrec.data.reading.files import read_table
from seqrec.data.reading.options import ReadOptions
from seqrec.data.reading.table import Table

__all__ = [
    "LOG",
    "NAMES",
    "RECOMMENDATIONS",
    "USERS",
    "MissingColumn",
    "ReadOptions",
    "Table",
    "read_table",
]
