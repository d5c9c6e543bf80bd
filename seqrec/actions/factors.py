"""Weighted matrix factorization, by the implicit library.

It minimizes the multi-action paper's objective: the sum of c (p - x.y)^2, plus regularization times
the squared norms. ``seqrec.papers.gurbanov_ricci`` has the same in plain code.

A *preference matrix* holds p and c as implicit reads them: ``c`` where p = 1 and ``-c`` where
p = 0. A missing pair means p = 0 and c = 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from seqrec.actions.base import Excluded
from seqrec.core.errors import SeqrecError
from seqrec.core.pairs import Pairs
from seqrec.core.threads import one_blas_thread
from seqrec.core.topk import Picks

PADDING = np.finfo(np.float32).min  # the score with which implicit pads a short list
UNSTABLE = "the factors cannot be solved in single precision: raise regularization, or lower alpha"


@dataclass(eq=False)
class Factors:
    """Item factors y. A user's factors x are folded in from their history when needed."""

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
        dtype: type = np.float32,
    ) -> "Factors":
        """Alternating least squares."""
        from implicit.cpu.als import AlternatingLeastSquares  # slow to import
        from implicit.recommender_base import ModelFitError

        als = AlternatingLeastSquares(
            factors, regularization, dtype=dtype, iterations=iterations, random_state=seed
        )
        try:
            als.fit(preferences, show_progress=False)
        except ModelFitError:
            raise SeqrecError(UNSTABLE) from None
        return cls(als.item_factors, float(regularization))

    @one_blas_thread()
    def fold_in(self, preferences: sparse.csr_matrix) -> np.ndarray:
        """Each user's exact factors, given the items'."""
        try:
            return self._als.recalculate_user(np.arange(preferences.shape[0]), preferences)
        except ValueError:  # its Cholesky factorization failed
            raise SeqrecError(UNSTABLE) from None

    @one_blas_thread()
    def top(self, preferences: sparse.csr_matrix, excluded: Excluded, k: int) -> Picks:
        """The ``k`` items with the highest x.y, for each user who shows any preference."""
        als, blocked, found = self._with_items(), np.flatnonzero(excluded.items), []
        als.user_factors = self.fold_in(preferences)
        served = np.flatnonzero(als.user_factors.any(axis=1))
        # implicit's own filter slices a sparse row for each user, which doubles its time. So we ask
        # for enough items to spare the excluded ones: a power of two, for few distinct calls.
        needed = k + np.diff(excluded.pairs.indptr)[served]
        depth = np.minimum(2 ** np.ceil(np.log2(needed)).astype(int), len(self.items))
        for n in np.unique(depth):
            users = served[depth == n]
            item, score = als.recommend(
                users, None, n, filter_already_liked_items=False, filter_items=blocked
            )
            picks = Picks(np.repeat(users, n), item.ravel(), score.ravel())
            found.append(picks.take(picks.score > PADDING).outside(excluded.pairs))
        return Picks.join(found).best(k)

    @cached_property
    def _als(self) -> Any:
        """Kept between calls, because it caches Y'Y."""
        return self._with_items()

    def _with_items(self) -> Any:
        from implicit.cpu.als import AlternatingLeastSquares

        size, kind = self.items.shape[1], self.items.dtype
        als = AlternatingLeastSquares(size, self.regularization, dtype=kind)
        als.item_factors = np.require(self.items, requirements=["C", "W"])
        return als


def preference_matrix(pairs: Pairs, p: np.ndarray, c: np.ndarray) -> sparse.csr_matrix:
    """A p and c for each pair as implicit reads them. Pairs that say nothing are left out."""
    c = np.maximum(c, np.finfo(np.float32).tiny)  # c = 0 must not become a missing pair, with c = 1
    return pairs.matrix(np.where(p, c, -c * (c != 1)))
