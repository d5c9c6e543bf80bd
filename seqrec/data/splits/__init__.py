"""Every way in which we hide data from a model: for tests, and for its own validation."""

from seqrec.core.action_names import is_target
from seqrec.data.splits.folds import Fold, item_folds, user_folds
from seqrec.data.splits.holdout import (
    Holdout,
    cut_at,
    hold_out,
    holdouts,
    report_left_out,
    rolling_cuts,
)
from seqrec.data.splits.parts import CONFIGURATIONS, Split, Task, split
from seqrec.data.splits.questions import Questions, continuations, trip_folds
from seqrec.data.splits.targets import (
    PAIR,
    allows_repeats,
    among,
    check_target,
    duration,
    has_times,
    repeats_target,
    with_action,
)

__all__ = [
    "CONFIGURATIONS",
    "PAIR",
    "Fold",
    "Holdout",
    "Questions",
    "Split",
    "Task",
    "allows_repeats",
    "among",
    "check_target",
    "continuations",
    "cut_at",
    "duration",
    "has_times",
    "hold_out",
    "holdouts",
    "is_target",
    "item_folds",
    "repeats_target",
    "report_left_out",
    "rolling_cuts",
    "split",
    "trip_folds",
    "user_folds",
    "with_action",
]
