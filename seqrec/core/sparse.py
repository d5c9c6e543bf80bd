"""Row-wise work on sparse matrices that SciPy lacks."""

import numpy as np
from numba import njit
from scipy import sparse

from seqrec.core.packed import Packed


def matrix(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """A float32 matrix from its cells; repeated cells add up."""
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((values.astype(np.float32), cells), shape=shape)


def row(cells: sparse.csr_array, number: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of one row."""
    span = slice(cells.indptr[number], cells.indptr[number + 1])
    return cells.indices[span], cells.data[span]


def rows_of(cells: sparse.csr_array) -> np.ndarray:
    """The row of each stored value."""
    return np.repeat(np.arange(cells.shape[0], dtype=np.int32), np.diff(cells.indptr))


def with_values(cells: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The same cells with other values."""
    return sparse.csr_array((values.astype(np.float32), cells.indices, cells.indptr), cells.shape)


def scaled(cells: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Each row times its factor."""
    return with_values(cells, cells.data * np.repeat(factors, np.diff(cells.indptr)))


def normalized(cells: sparse.csr_array, power: int = 1) -> sparse.csr_array:
    """Rows of non-negative values scaled to sum to 1, or with ``power=2`` to length 1."""
    norms = np.bincount(rows_of(cells), cells.data**power, cells.shape[0]) ** (1 / power)
    return scaled(cells, 1 / norms.clip(1e-30))


def holds(sequences: Packed, n_items: int) -> sparse.csr_array:
    """Sequence x item: 1 where the sequence holds the item."""
    cells = matrix(sequences.codes, sequences.rows, sequences.codes, (len(sequences), n_items))
    return with_values(cells, np.ones(cells.nnz))


def lookup(cells: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``cells[rows, columns]``, in linear time when equal rows stand together."""
    indices = (each.astype(np.int32, copy=False) for each in (cells.indices, rows, columns))
    values, dense = cells.data.astype(np.float32, copy=False), np.zeros(cells.shape[1], np.float32)
    return _lookup(values, dense, cells.indptr.astype(np.int64), *indices)


@njit(cache=True, nogil=True)
def _lookup(
    values: np.ndarray,
    dense: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    # The current row is spread out in ``dense``, and wiped again when another row is asked for.
    found, row = np.empty(len(rows), np.float32), 0
    for i in range(len(rows)):
        if i == 0 or rows[i] != row:
            for at in range(indptr[row], indptr[row + 1]):
                dense[indices[at]] = 0
            row = rows[i]
            for at in range(indptr[row], indptr[row + 1]):
                dense[indices[at]] = values[at]
        found[i] = dense[columns[i]]
    return found
