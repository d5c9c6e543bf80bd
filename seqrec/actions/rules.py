"""Rules that need no learning. A model has to beat these to be worth its cost."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from seqrec.actions.activity import Activity
from seqrec.actions.base import ActionModel, Picks, first_free
from seqrec.data.holdout import duration


@dataclass(eq=False)
class PopularItems(ActionModel):
    """The items on which most users did the target action; the score is their share of users."""

    name: ClassVar[str] = "popular"


@dataclass(eq=False)
class Trending(ActionModel):
    """The items with the most actions of any type in the log's last ``window``."""

    name: ClassVar[str] = "trending"
    needs_times: ClassVar[bool] = True
    window: str = "3D"

    def _fit(self, activity: Activity) -> None:
        time = activity.times("the trending rule")
        recent = time >= time.max() - duration("window", self.window).total_seconds()
        self.recent_ = np.bincount(activity.item[recent], minlength=len(activity.items))

    def _rank(self, histories: Activity, barred: sparse.csr_matrix, k: int) -> Picks:
        order = self.popular_[np.argsort(-self.recent_[self.popular_], kind="stable")]
        return first_free(order[self.recent_[order] > 0], self.recent_, barred, k)


@dataclass(eq=False)
class OwnItems(ActionModel):
    """The user's own carted or viewed items first: those with more action types, then by
    popularity."""

    name: ClassVar[str] = "own"

    def _rank(self, histories: Activity, barred: sparse.csr_matrix, k: int) -> Picks:
        score = (histories.counts > 0).sum(axis=1) + self.share_[histories.cell_item]
        return Picks(histories.cell_user, histories.cell_item, score).outside(barred).best(k)
