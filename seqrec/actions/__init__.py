"""Models that recommend items from several action types."""

from seqrec.actions.base import ActionModel
from seqrec.actions.effects import action_effects
from seqrec.actions.learned import Learned
from seqrec.actions.mmf import ALS, MMF
from seqrec.actions.rules import OwnItems, PopularItems, Trending

MODELS: dict[str, type[ActionModel]] = {
    model.name: model for model in (PopularItems, Trending, OwnItems, ALS, MMF, Learned)
}

__all__ = [
    "ALS",
    "MMF",
    "Learned",
    "MODELS",
    "ActionModel",
    "OwnItems",
    "PopularItems",
    "Trending",
    "action_effects",
]
