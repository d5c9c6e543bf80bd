"""The contract of every model that recommends items from several action types."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.coding import History, code_histories, code_log
from seqrec.core.errors import MAX_K, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import Model, learned
from seqrec.core.topk import Picks, first_free


@dataclass(eq=False)
class ActionModel(Model):
    """Subclasses write ``_fit`` and ``_rank``; this class speaks users' ids and fills lists up."""

    family: ClassVar[str] = "actions"
    needs_times: ClassVar[bool] = False
    target: str
    seed: int = field(default=0, kw_only=True)

    items_: pd.Index = learned("items")
    actions_: list[str] = learned("actions")
    share_: np.ndarray = learned("share")
    popular_: np.ndarray = learned("popular")

    def fit(self, log: pd.DataFrame) -> Self:
        """Learn from a log of ``user_id, item_id, action`` and, optionally, ``timestamp``."""
        activity = code_log(log, self.target)
        self._fit(activity)
        self.items_, self.actions_ = activity.items, activity.actions
        self.share_ = activity.pairs.by_item(activity.pairs.done) / len(activity.users)
        self.popular_ = np.lexsort((-activity.pairs.by_item(), -self.share_))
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
        excluded = histories.pairs.matrix(histories.pairs.done | bool(untouched))
        picks = self._rank(histories, excluded, k)
        fill = first_free(self.popular_, self.share_, excluded, k, picks)
        both = Picks.join([picks, fill])
        rows = np.argsort(both.user, kind="stable")
        both = both.take(rows)
        personal = (rows < len(picks.user)) & self._personal(histories)[both.user]
        items = self.items_[both.item]
        return self._lists(histories.users, both.user, both.score, personal, item_id=items)

    def _fit(self, activity: Interactions) -> None:
        """Learn from the coded log."""

    def _rank(self, histories: Interactions, excluded: sparse.csr_matrix, k: int) -> Picks:
        """At most ``k`` items a user, best first, and none that is stored in ``excluded``."""
        return Picks.join([])

    def _personal(self, histories: Interactions) -> np.ndarray:
        """The users whose picks carry the model's name."""
        return np.diff(histories.pairs.bounds) > 0

    def _histories(self, history: History, users: Iterable[Any] | None = None) -> Interactions:
        self._check_fitted()
        return code_histories(history, self.items_, self.actions_, users)
