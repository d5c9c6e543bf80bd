"""The paper's objective: sum of c (p - x.y)^2, plus regularization times the squared norms.

A *preference matrix* holds p and c as implicit reads them: ``c`` where p = 1 and ``-c`` where
p = 0. A missing cell means p = 0 and c = 1.

Everything here works in *whitened* coordinates, where Y'Y + regularization I, the part of the
normal equations that all users share, is the identity.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.linalg import get_blas_funcs
from scipy.linalg.lapack import dtrtri

from seqrec.core.threads import in_threads, one_blas_thread
from seqrec.core.topk import Picks

BLOCK = 2**20  # numbers held at once


@dataclass(eq=False)
class Factors:
    """Item factors y. A user's factors x are solved from their history when needed."""

    items: np.ndarray
    regularization: float

    @classmethod
    @one_blas_thread()
    def fit(
        cls,
        preferences: sparse.csr_matrix,
        factors: int,
        regularization: float,
        iterations: int,
        seed: int,
        dtype: DTypeLike = np.float32,
    ) -> "Factors":
        """Alternating least squares with implicit's conjugate-gradient solver."""
        als = AlternatingLeastSquares()
        als.cg_steps = 2  # whitened, two steps get as far as implicit's usual three

        def improve(cells: sparse.csr_matrix, x: np.ndarray, y: np.ndarray) -> np.ndarray:
            # Any basis has the same solution, so a rough, safely invertible whitening will do.
            gram = y.T @ y
            root, whitener = _whitening(gram, regularization + 1e-5 * gram.trace(), dtype)
            ridge = regularization**0.5 * np.eye(factors, dtype=dtype)  # rows that regularize
            x, z = _times(x, root, lower=True), _times(np.vstack([y, ridge]), whitener, lower=False)
            als.solver(cells, x, z, 0.0)
            return _times(x, whitener.T, lower=True)

        rng, transposed = np.random.default_rng(seed), preferences.T.tocsr()
        regularization = float(regularization)
        users, items = (
            rng.random((n, factors), np.float32).astype(dtype) / 100 for n in preferences.shape
        )
        for _ in range(iterations):
            users = improve(preferences, users, items)
            items = improve(transposed, items, users)
        return cls(items, regularization)

    @property
    def basis(self) -> np.ndarray:
        """The whitened item factors z."""
        return self._basis

    @one_blas_thread()
    def solve(self, preferences: sparse.csr_matrix) -> np.ndarray:
        """Each user's exact whitened factors.

        They solve (I + Z'DZ) x = Z'b, where Z holds the user's n items, D = c - 1 and b = c p.
        For small n that is x = Z'(I + DZZ')^-1 b: n equations in place of one a factor.
        """
        basis, size, lengths = self.basis, self.items.shape[1], np.diff(preferences.indptr)
        out = np.zeros((len(lengths), size), basis.dtype)
        batches = []  # of users with equally many items
        for n in np.unique(lengths[lengths > 0]):
            alike, step = np.flatnonzero(lengths == n), BLOCK // (n * size) + 1
            batches += [alike[start : start + step] for start in range(0, len(alike), step)]

        def work(part: slice) -> None:
            for users in batches[part]:
                cells = preferences.indptr[users, None] + np.arange(lengths[users[0]])
                z, value = basis[preferences.indices[cells]], preferences.data[cells, None]
                extra, b = np.abs(value) - 1, np.maximum(value, 0)
                if z.shape[1] < size:
                    x = z.mT @ np.linalg.solve(_plus_identity(extra * (z @ z.mT)), b)
                else:
                    x = np.linalg.solve(_plus_identity(z.mT @ (extra * z)), z.mT @ b)
                out[users] = x[..., 0]

        in_threads(work, len(batches), 16)
        return out

    @one_blas_thread()
    def top(self, users: np.ndarray, excluded: sparse.csr_matrix, k: int) -> Picks:
        """The best items outside ``excluded`` for each row of ``solve`` that is not zero."""
        size, depth = len(self.items), max(1, int((len(self.items) / k) ** 0.5 / 2))
        basis, step = np.pad(self.basis, ((0, -size % depth), (0, 0))), max(BLOCK // size, 64)
        served = np.flatnonzero(users.any(axis=1))
        blocks = [served[start : start + step] for start in range(0, len(served), step)]

        def best(rows: np.ndarray) -> Picks:
            scores = users[rows] @ basis.T
            scores[excluded[rows].nonzero()] = scores[:, size:] = -np.inf
            # The k best items lie in the k groups with the highest maxima, which are quick to find.
            groups = scores.reshape(len(rows), depth, -1).max(axis=1)
            item = _largest(groups, k)[..., None] + groups.shape[1] * np.arange(depth)
            item = item.reshape(len(rows), -1)
            item = np.take_along_axis(item, _largest(np.take_along_axis(scores, item, 1), k), 1)
            score = np.take_along_axis(scores, item, 1)
            order = np.lexsort((item, -score))
            item, score = (np.take_along_axis(part, order, 1).ravel() for part in (item, score))
            return Picks(np.repeat(rows, order.shape[1]), item, score).take(score > -np.inf)

        return Picks.join(in_threads(lambda at: Picks.join(map(best, blocks[at])), len(blocks), 2))

    def score(self, users: np.ndarray, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """x.y for some pairs of a row of ``solve`` and an item."""
        parts = np.array_split(np.arange(len(user)), len(user) * users.shape[1] * 8 // BLOCK + 1)
        dots = [np.einsum("ij,ij->i", users[user[at]], self.basis[item[at]]) for at in parts]
        return np.concatenate(dots)

    @cached_property
    @one_blas_thread()
    def _basis(self) -> np.ndarray:
        exact = self.items.astype(float)
        return self.items @ _whitening(exact.T @ exact, self.regularization, self.items.dtype)[1]


def _times(rows: np.ndarray, triangle: np.ndarray, lower: bool) -> np.ndarray:
    """``rows @ triangle``, written over ``rows``, in half the work of a full product."""
    product = get_blas_funcs("trmm", [rows])
    return product(1, triangle, rows.T, lower=lower, trans_a=True, overwrite_b=True).T


def _whitening(gram: np.ndarray, ridge: float, dtype: DTypeLike) -> tuple[np.ndarray, np.ndarray]:
    """L and W, where LL' = gram + ridge I and W is the inverse of L'."""
    root = np.linalg.cholesky(gram + ridge * np.eye(len(gram)))
    return root.astype(dtype), dtrtri(root.T)[0].astype(dtype)


def _largest(values: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's ``k`` largest values, in no order."""
    k = min(k, values.shape[1])
    return np.argpartition(values, -k)[:, -k:]


def _plus_identity(matrices: np.ndarray) -> np.ndarray:
    np.einsum("...ii->...i", matrices)[:] += 1
    return matrices
