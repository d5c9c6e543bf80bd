"""From files and DataFrames to tables with known column names, whose rows can be cited."""

from seqrec.data.reading.columns import MissingColumn
from seqrec.data.reading.files import read_table
from seqrec.data.reading.options import ReadOptions
from seqrec.data.reading.table import Table

__all__ = ["MissingColumn", "ReadOptions", "Table", "read_table"]
