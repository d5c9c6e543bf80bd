"""The paper's objective: sum of c (p - x.y)^2, plus regularization times the squared norms.

A *preference matrix* holds p and c as implicit reads them: ``c`` where p = 1 and ``-c`` where
p = 0. A missing cell means p = 0 and c = 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.topk import topk
from scipy import sparse
from threadpoolctl import ThreadpoolController

from seqrec.actions.base import Picks
from seqrec.core.archive import Storable

BLOCK = 2**20  # numbers held at once
one_blas_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@dataclass(eq=False)
class Factors(Storable):
    """Item factors y. A user's factors x are solved from their history when needed."""

    items: np.ndarray
    regularization: float

    @classmethod
    @one_blas_thread  # implicit threads over rows, and BLAS threads beneath it only contend
    def fit(
        cls,
        preferences: sparse.csr_matrix,
        factors: int,
        regularization: float,
        iterations: int,
        seed: int,
    ) -> "Factors":
        als = AlternatingLeastSquares(
            factors, regularization, iterations=iterations, random_state=seed
        )
        als.fit(preferences, show_progress=False)
        return cls(als.item_factors, regularization)

    @cached_property
    def _whitener(self) -> np.ndarray:
        items = self.items.astype(float)
        gram = items.T @ items + self.regularization * np.eye(items.shape[1])
        return np.linalg.inv(np.linalg.cholesky(gram)).T

    @cached_property
    def _whitened(self) -> np.ndarray:
        return (self.items @ self._whitener).astype(np.float32)

    @property
    def basis(self) -> np.ndarray:
        """The item factors z in the coordinates where Y'Y + regularization I is the identity."""
        return self._whitened

    @one_blas_thread
    def solve(self, preferences: sparse.csr_matrix) -> np.ndarray:
        """Each user's exact factors, in the coordinates of ``basis``.

        They solve (I + Z'DZ) x = Z'b, where Z holds the user's n items, D = c - 1 and b = c p.
        For small n that is x = Z'(I + DZZ')^-1 b: n equations in place of one a factor.
        """
        size, lengths = self.items.shape[1], np.diff(preferences.indptr)
        out = np.zeros((len(lengths), size), np.float32)
        for n in np.unique(lengths[lengths > 0]):
            alike = np.flatnonzero(lengths == n)
            for users in np.array_split(alike, min(len(alike), len(alike) * n * size // BLOCK + 1)):
                cells = preferences.indptr[users, None] + np.arange(n)
                z, value = self.basis[preferences.indices[cells]], preferences.data[cells, None]
                extra, b = np.abs(value) - 1, np.maximum(value, 0)
                if n < size:
                    x = z.mT @ np.linalg.solve(_plus_identity(extra * (z @ z.mT)), b)
                else:
                    x = np.linalg.solve(_plus_identity(z.mT @ (extra * z)), z.mT @ b)
                out[users] = x[..., 0]
        return out

    @one_blas_thread
    def top(self, users: np.ndarray, barred: sparse.csr_matrix, k: int) -> Picks:
        """The best items outside ``barred`` for each row of ``solve`` that is not zero."""
        served = np.flatnonzero(users.any(axis=1))
        k = min(k, len(self.items))
        item, score = topk(self.basis, users[served], k, filter_query_items=barred[served])
        picks = Picks(np.repeat(served, k), item.ravel(), score.ravel())
        return picks.take(picks.score > np.finfo(np.float32).min)  # implicit's mark for barred

    def score(self, users: np.ndarray, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """x.y for some pairs of a row of ``solve`` and an item."""
        parts = np.array_split(np.arange(len(user)), len(user) * users.shape[1] * 8 // BLOCK + 1)
        dots = [np.einsum("ij,ij->i", users[user[at]], self.basis[item[at]]) for at in parts]
        return np.concatenate(dots)


def _plus_identity(matrices: np.ndarray) -> np.ndarray:
    np.einsum("...ii->...i", matrices)[:] += 1
    return matrices
