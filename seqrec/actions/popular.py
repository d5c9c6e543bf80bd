"""The same best sellers for everyone."""

from dataclasses import dataclass
from typing import ClassVar

from seqrec.actions.base import ActionModel


@dataclass(eq=False)
class PopularItems(ActionModel):
    """The items on which most users did the target action; the score is their share of users."""

    name: ClassVar[str] = "popular"  # the fill that ends every model's list is all of this one's
