"""Events summed up by user and item, which is all that a factor model sees of a log."""

from functools import cached_property

import numpy as np
from scipy import sparse

from seqrec.core.packed import offsets_of


class Pairs:
    """The user-item pairs that have any event, sorted by user and then item.

    Attributes
    ----------
    user, item
        Of each pair.
    keys
        ``user * items + item`` of each pair, ascending.
    of_event
        The pair of each event.
    bounds
        User ``u`` owns the pairs ``bounds[u]:bounds[u + 1]``.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        user: np.ndarray,
        item: np.ndarray,
        action: np.ndarray,
        n_actions: int,
    ) -> None:
        self.shape, self._action, self._n_actions = shape, action, n_actions
        self.keys, self.of_event = np.unique(self._key(user, item), return_inverse=True)
        self.user, self.item = np.divmod(self.keys, shape[1])
        self.bounds = offsets_of(np.bincount(self.user, minlength=shape[0]))

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def counts(self) -> np.ndarray:
        """Pair x action: how often each action occurs. The multi-action paper calls it a."""
        row = self._action.astype(np.int64) + 1  # row 0 gathers the unknown actions
        shape = self._n_actions + 1, len(self)
        flat = np.bincount(row * len(self) + self.of_event, minlength=np.prod(shape))
        return flat.reshape(shape)[1:].astype(np.float32).T

    @property
    def done(self) -> np.ndarray:
        """Whether each pair holds the target action."""
        return self.counts[:, 0] > 0

    def strength(self) -> np.ndarray:
        """``counts`` with diminishing returns; in float64, so that CPUs agree."""
        return np.log2(1 + self.counts, dtype=float)

    def matrix(self, values: np.ndarray) -> sparse.csr_matrix:
        """A value a pair as a users x items matrix, without the zeros."""
        parts = values.astype(np.float32), self.item, self.bounds
        matrix = sparse.csr_matrix(parts, shape=self.shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    def by_user(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum over each user's pairs; without values, their number."""
        return np.bincount(self.user, values, self.shape[0])

    def by_item(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum over each item's pairs; without values, their number."""
        return np.bincount(self.item, values, self.shape[1])

    def least(self, of_events: np.ndarray) -> np.ndarray:
        """The smallest value among each pair's events."""
        least = np.full(len(self), np.inf)
        np.minimum.at(least, self.of_event, of_events)
        return least

    def find(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """The row of each of these pairs, or -1."""
        keys = self._key(user, item)
        row = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, -1)[row] == keys, row, -1)

    def _key(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        return user.astype(np.int64) * self.shape[1] + item
