"""Reminders of what the user has viewed or carted."""

from dataclasses import dataclass
from typing import ClassVar

from seqrec.actions.base import ActionModel, Excluded
from seqrec.core.interactions import Interactions
from seqrec.core.topk import Picks


@dataclass(eq=False)
class OwnItems(ActionModel):
    """The user's own carted or viewed items first: those with more action types, then by
    popularity."""

    name: ClassVar[str] = "own"

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        pairs = histories.pairs
        action_types = (pairs.counts > 0).sum(axis=1)
        return Picks(pairs.user, pairs.item, action_types + self.share_[pairs.item])
