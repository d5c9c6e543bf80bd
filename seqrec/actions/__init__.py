"""Models that recommend items from several action types; what actions mean; what to ask next.

``MODELS`` maps names to classes, and ``learned`` is the default. One call compares them all on any
log: ``compare_actions(log, target).table()``; see :func:`compare_actions`. :func:`action_effects`
says which actions predict the target, and :func:`ask` which items to ask a user about.
"""

from importlib import import_module
from typing import Any

from seqrec.actions.als import ALS
from seqrec.actions.asking import ask, replay_questions
from seqrec.actions.base import ActionModel, ItemScorer
from seqrec.actions.buy_again import BuyAgain
from seqrec.actions.conversion import Conversion
from seqrec.actions.ease import EASE
from seqrec.actions.effects import action_effects
from seqrec.actions.hybrid import Hybrid
from seqrec.actions.learned import Learned
from seqrec.actions.mmf import MMF
from seqrec.actions.own import OwnItems
from seqrec.actions.popular import PopularItems
from seqrec.actions.trending import Trending
from seqrec.core import registry

MODELS: dict[str, type[ActionModel]] = registry.models("actions")

__all__ = [
    "ALS",
    "EASE",
    "MMF",
    "MODELS",
    "ActionModel",
    "BuyAgain",
    "Conversion",
    "Hybrid",
    "ItemScorer",
    "Learned",
    "OwnItems",
    "PopularItems",
    "Trending",
    "action_effects",
    "ask",
    "replay_questions",
]


def __getattr__(name: str) -> Any:
    """The comparison is a study, which lies above the models, so it is imported only when used."""
    if name in ("Comparison", "compare_actions", "load_actions"):
        return getattr(import_module("seqrec.study"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
