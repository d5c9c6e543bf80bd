"""Reminders, ordered by how often others went on to the target: the rule to beat in a shop."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from seqrec.actions.base import ActionModel, Excluded
from seqrec.core.errors import check_positive
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.topk import Picks


@dataclass(eq=False)
class Conversion(ActionModel):
    """The user's own items by their conversion rate.

    An item has a rate for each action but the target: of the users who did that action on it, the
    share who did the target too. Its score is the sum of the rates of the user's own actions on it.

    Parameters
    ----------
    target
        The action to predict.
    smoothing
        The number of users at which an item's own rate counts as much as the action's usual one.
    """

    name: ClassVar[str] = "conversion"
    search = ({"smoothing": 2.0}, {"smoothing": 50.0})
    _: KW_ONLY
    smoothing: float = 10.0

    rates_: np.ndarray = learned("rates")  # item x action

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("smoothing", self.smoothing)

    def _fit(self, log: Interactions) -> None:
        pairs = log.pairs
        self.rates_ = np.zeros((len(log.items), len(log.actions)))
        for action in range(1, len(log.actions)):
            did = pairs.counts[:, action] > 0
            users, converted = pairs.by_item(did), pairs.by_item(did & pairs.done)
            usual = converted.sum() / users.sum()
            self.rates_[:, action] = (converted + self.smoothing * usual) / (users + self.smoothing)

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        pairs = histories.pairs
        score = (self.rates_[pairs.item] * (pairs.counts > 0)).sum(axis=1)
        return Picks(pairs.user, pairs.item, score).take(score > 0)
