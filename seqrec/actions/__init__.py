"""Models that recommend items from several action types; what actions mean; what to ask next.

``MODELS`` maps names to classes, and ``learned`` is the default. One call compares them all on any
log: ``compare_actions(log, target).table()``; see :func:`compare_actions`. :func:`action_effects`
says which actions predict the target, and :func:`ask` which items to ask a user about.
"""

from seqrec.actions.asking import ask, replay_questions
from seqrec.actions.base import ActionModel
from seqrec.actions.comparison import Comparison, compare_actions, load_actions
from seqrec.actions.effects import action_effects
from seqrec.actions.hybrid import Hybrid
from seqrec.actions.learned import Learned
from seqrec.actions.mmf import ALS, MMF
from seqrec.actions.rules import OwnItems, PopularItems, Trending
from seqrec.core import registry

MODELS: dict[str, type[ActionModel]] = registry.models("actions")

__all__ = [
    "ALS",
    "MMF",
    "MODELS",
    "ActionModel",
    "Comparison",
    "Hybrid",
    "Learned",
    "OwnItems",
    "PopularItems",
    "Trending",
    "action_effects",
    "ask",
    "compare_actions",
    "load_actions",
    "replay_questions",
]
