"""EASE: Steck, "Embarrassingly Shallow Autoencoders for Sparse Data" (WWW 2019)."""

import logging
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from scipy import linalg, sparse

from seqrec.actions.base import ItemScorer
from seqrec.core.errors import SeqrecError, check_count, check_positive
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.threads import one_blas_thread

MOST_ITEMS = 30_000  # 3.6 GB of weights
ROWS_AT_ONCE = 1_000  # of X'X, which takes more memory sparse than dense


@dataclass(eq=False)
class EASE(ItemScorer):
    """A ridge regression of each item on all the others (Steck, 2019).

    Parameters
    ----------
    target
        The action to predict.
    regularization
        The weight of the squared norm of the item-to-item weights.
    target_only
        Read the target action alone. By default, any action marks an item as the user's.
    max_items
        The bound on the catalogue, up to 30,000. The weights of n items take 4n² bytes (0.9 GB at
        the default) and time in proportion to n³. Past the bound, the items with the fewest users
        are left to the popular fill, with a warning.

    Examples
    --------
    >>> import pandas as pd
    >>> log = pd.DataFrame({"user_id": [1, 1, 2, 3], "item_id": ["tea", "pot", "mug", "mug"]})
    >>> EASE("buy").fit(log).recommend([("tea", "buy")], k=1)["item_id"].item()
    'pot'
    """

    name: ClassVar[str] = "ease"
    search = ({"regularization": 50.0}, {"regularization": 5_000.0}, {"target_only": True})
    _: KW_ONLY
    regularization: float = 500.0
    target_only: bool = False
    max_items: int = 15_000

    modelled_: np.ndarray = learned("modelled")  # the items within the bound
    weights_: np.ndarray = learned("weights")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("regularization", self.regularization)
        check_count("max_items", self.max_items, high=MOST_ITEMS)

    @one_blas_thread()
    def _fit(self, log: Interactions) -> None:
        x = self._matrix(log).tocsc()
        self.modelled_ = np.argsort(-np.diff(x.indptr), kind="stable")[: self.max_items]
        if len(log.items) > self.max_items:
            message = "ease models the %d most used of %d items (-p max_items= changes that)."
            logging.getLogger("seqrec").warning(message, self.max_items, len(log.items))
        x, n = x[:, self.modelled_], len(self.modelled_)

        gram, by_user = np.empty((n, n), np.float32), x.tocsr()
        for first in range(0, n, ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            gram[rows] = (x[:, rows].T @ by_user).toarray()
        gram[np.diag_indices(n)] += self.regularization
        # Equation 8: with P = (X'X + regularization I)^-1, B_ij = -P_ij / P_jj and B_jj = 0.
        try:
            p = linalg.inv(gram.T, overwrite_a=True).T  # in Fortran's order, it needs no copy
        except linalg.LinAlgError:
            raise SeqrecError("ease cannot invert this log: raise its regularization") from None
        p /= -p.diagonal().copy()
        np.fill_diagonal(p, 0)
        self.weights_ = np.ascontiguousarray(p)

    def _score(self, histories: Interactions) -> np.ndarray:
        scores = np.zeros(histories.pairs.shape, np.float32)
        scores[:, self.modelled_] = self._matrix(histories)[:, self.modelled_] @ self.weights_
        return scores

    def _matrix(self, events: Interactions) -> sparse.csr_matrix:
        return events.pairs.matrix(events.pairs.done | (not self.target_only))
