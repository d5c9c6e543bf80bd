"""What everyone is looking at now: the rule to beat where items age fast."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from seqrec.actions.base import ActionModel, Excluded
from seqrec.actions.recency import end_of, recent_counts
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.topk import Picks
from seqrec.data.splits import duration


@dataclass(eq=False)
class Trending(ActionModel):
    """The items with the most actions of any type in the log's last ``window``.

    One user counts for at most ten actions on an item.
    """

    name: ClassVar[str] = "trending"
    needs_times: ClassVar[bool] = True
    search = tuple({"window": window} for window in ("12h", "1D", "7D", "30D"))
    window: str = "3D"

    recent_: np.ndarray = learned("recent")

    def __post_init__(self) -> None:
        super().__post_init__()
        duration("window", self.window)

    def _fit(self, log: Interactions) -> None:
        time = log.times("the trending rule")
        start = end_of(log) - duration("window", self.window).total_seconds()
        self.recent_ = recent_counts(log, time >= start)

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        order = self.popular_[np.argsort(-self.recent_[self.popular_], kind="stable")]
        return excluded.first_free(order[self.recent_[order] > 0], self.recent_, k)
