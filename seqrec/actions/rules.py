"""Rules that need no learning. A model has to beat these to be worth its cost."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from seqrec.actions.base import ActionModel
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.topk import Picks, first_free
from seqrec.data.splits import duration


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

    recent_: np.ndarray = learned("recent")

    def __post_init__(self) -> None:
        super().__post_init__()
        duration("window", self.window)

    def _fit(self, activity: Interactions) -> None:
        time = activity.times("the trending rule")
        recent = time >= time.max() - duration("window", self.window).total_seconds()
        self.recent_ = np.bincount(activity.item[recent], minlength=len(activity.items))

    def _rank(self, histories: Interactions, excluded: sparse.csr_matrix, k: int) -> Picks:
        order = self.popular_[np.argsort(-self.recent_[self.popular_], kind="stable")]
        return first_free(order[self.recent_[order] > 0], self.recent_, excluded, k)


@dataclass(eq=False)
class OwnItems(ActionModel):
    """The user's own carted or viewed items first: those with more action types, then by
    popularity."""

    name: ClassVar[str] = "own"

    def _rank(self, histories: Interactions, excluded: sparse.csr_matrix, k: int) -> Picks:
        score = (histories.pairs.counts > 0).sum(axis=1) + self.share_[histories.pairs.item]
        return Picks(histories.pairs.user, histories.pairs.item, score).outside(excluded).best(k)
