"""What the user has bought most often: the rule to beat where people restock."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from seqrec.actions.base import ActionModel, Excluded
from seqrec.actions.recency import end_of, recent_counts
from seqrec.core.errors import check_share
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.topk import Picks
from seqrec.data.splits import duration


@dataclass(eq=False)
class BuyAgain(ActionModel):
    """The items on which the user has done the target action most often; ties go by popularity.

    Where ``repeats_`` is false it has nothing to offer, and gives the popular list.

    Parameters
    ----------
    target
        The action to predict.
    half_life
        The age at which a purchase counts half, such as ``"30D"``. By default, and in a log
        without times, all count alike.
    popularity
        From 0 to 1: the user's count is multiplied by everyone's, raised to this power.

    Examples
    --------
    >>> import pandas as pd
    >>> log = pd.DataFrame({"user_id": "ann", "item_id": ["tea", "milk", "milk"]})
    >>> BuyAgain("buy").fit(log).recommend(log, k=2)[["item_id", "score"]].to_numpy().tolist()
    [['milk', 2.0], ['tea', 1.0]]
    """

    name: ClassVar[str] = "buy_again"
    search = tuple(
        {"half_life": half_life, "popularity": popularity}
        for half_life in ("14D", "60D", "240D")
        for popularity in (0.0, 0.3)
    )
    _: KW_ONLY
    half_life: str | None = None
    popularity: float = 0.0

    end_: float = learned("end")
    sales_: np.ndarray = learned("sales")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("popularity", self.popularity)
        if self.half_life is not None:
            duration("half_life", self.half_life)

    def _fit(self, log: Interactions) -> None:
        self.end_ = end_of(log)
        self.sales_ = recent_counts(log, self._weights(log))

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        pairs = histories.pairs
        count = np.bincount(pairs.of_event, self._weights(histories), len(pairs))
        score = count * (1 + self.sales_[pairs.item]) ** self.popularity
        order = np.lexsort((-self.share_[pairs.item], pairs.user))
        return Picks(pairs.user, pairs.item, score).take(order[pairs.done[order]])

    def _weights(self, events: Interactions) -> np.ndarray:
        """What each event counts: nothing, unless it is the target action."""
        bought = (events.action == 0).astype(float)
        if self.half_life is None:
            return bought
        half_life = duration("half_life", self.half_life).total_seconds()
        return bought * np.exp2(-events.ages(self.end_) / half_life)
