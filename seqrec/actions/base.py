"""The contract of every model that recommends items from several action types."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.activity import Activity, History
from seqrec.core.errors import MAX_K, check_count
from seqrec.core.model import Model
from seqrec.core.packed import offsets_of, ranges


class Picks(NamedTuple):
    """Scored (user, item) pairs, as codes."""

    user: np.ndarray
    item: np.ndarray
    score: np.ndarray

    @staticmethod
    def join(parts: Iterable["Picks"]) -> "Picks":
        none = Picks(np.empty(0, int), np.empty(0, int), np.empty(0))
        return Picks(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Picks":
        return Picks(self.user[rows], self.item[rows], self.score[rows])

    def ranks(self) -> np.ndarray:
        """The place of each row among its user's rows, from 0. Rows must be sorted by user."""
        return np.arange(len(self.user)) - offsets_of(np.bincount(self.user))[self.user]

    def best(self, k: int) -> "Picks":
        """Each user's ``k`` highest scores, by user and then best first."""
        ordered = self.take(np.lexsort((-self.score, self.user)))
        return ordered.take(ordered.ranks() < k)

    def outside(self, cells: sparse.csr_matrix) -> "Picks":
        """The pairs that are not stored in a users x items matrix."""
        if not len(self.user):
            return self
        return self.take(np.asarray(cells[self.user, self.item]).ravel() == 0)


@dataclass(eq=False)
class ActionModel(Model):
    """Subclasses write ``_fit`` and ``_rank``; this class speaks users' ids and fills lists up."""

    needs_times: ClassVar[bool] = False
    target: str
    seed: int = field(default=0, kw_only=True)

    def fit(self, log: pd.DataFrame) -> Self:
        """Learn from a log of ``user_id, item_id, action`` and, optionally, ``timestamp``."""
        check_count("seed", self.seed, low=0)
        activity = Activity.of_log(log, self.target)
        self._fit(activity)
        self.items_, self.actions_ = activity.items, activity.actions
        self.share_ = activity.by_item(activity.done) / len(activity.users)
        self.popular_ = np.lexsort((-activity.by_item(), -self.share_))
        return self

    def recommend(
        self,
        history: History,
        k: int = 10,
        users: Iterable[Any] | None = None,
        untouched: bool = False,
    ) -> pd.DataFrame:
        """Recommend ``k`` items a user, or as many as are left.

        Parameters
        ----------
        history
            A log, whose users need not be those that the model was fitted on; or one new user's
            plain list of ``(item, action)`` pairs.
        k
            The length of a list.
        users
            Whom to serve; by default everyone in ``history``.
        untouched
            Leave out every item that the user has acted on. Items on which they have done the
            target action are always left out.

        Returns
        -------
        DataFrame
            ``user_id, rank, item_id, score, source``. Where the model has nothing to go on, the
            list is filled with popular items, whose ``source`` is ``popular``.
        """
        check_count("k", k, high=MAX_K)
        histories = self._histories(history, users)
        barred = histories.matrix(histories.done | bool(untouched))
        picks = self._rank(histories, barred, k)
        fill = first_free(self.popular_, self.share_, barred, k, picks)
        both = Picks.join([picks, fill])
        rows = np.argsort(both.user, kind="stable")
        both = both.take(rows)
        personal = (rows < len(picks.user)) & self._personal(histories)[both.user]
        return pd.DataFrame(
            {
                "user_id": histories.users[both.user],
                "rank": both.ranks() + 1,
                "item_id": self.items_[both.item],
                "score": both.score,
                "source": pd.Index(["popular", self.name])[personal.astype(int)],
            }
        )

    def _fit(self, activity: Activity) -> None:
        """Learn from the coded log."""

    def _rank(self, histories: Activity, barred: sparse.csr_matrix, k: int) -> Picks:
        """At most ``k`` items a user, best first, and none that is stored in ``barred``."""
        return Picks.join([])

    def _personal(self, histories: Activity) -> np.ndarray:
        """The users whose picks carry the model's name."""
        return np.diff(histories.bounds) > 0

    def _histories(self, history: History, users: Iterable[Any] | None = None) -> Activity:
        self._check_fitted()
        return Activity.of_history(history, self.items_, self.actions_, users)


def first_free(
    order: np.ndarray,
    score: np.ndarray,
    barred: sparse.csr_matrix,
    k: int,
    have: Picks | None = None,
) -> Picks:
    """The first items of ``order`` that bring what each user has up to ``k``."""
    have = Picks.join([]) if have is None else have
    short = k - np.bincount(have.user, minlength=barred.shape[0])
    tried = np.minimum(k + np.diff(barred.indptr), len(order)) * (short > 0)
    item = order[ranges(np.zeros_like(tried), tried)]
    picks = Picks(np.repeat(np.arange(len(tried)), tried), item, score[item])
    listed = sparse.csr_matrix((np.ones(len(have.user)), have[:2]), shape=barred.shape)
    picks = picks.outside(barred).outside(listed)
    return picks.take(picks.ranks() < short[picks.user])
