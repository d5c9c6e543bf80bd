"""ROUGE, ranking and beyond-accuracy metrics, and intervals. Nothing here knows a model."""

from seqrec.metrics.answers import evaluate_continuations, evaluate_next, evaluate_trips
from seqrec.metrics.beyond import describe_lists
from seqrec.metrics.intervals import compare, summarize
from seqrec.metrics.lists import MATCHES, evaluate
from seqrec.metrics.overlap import rouge
from seqrec.metrics.ranking import evaluate_items

__all__ = [
    "MATCHES",
    "compare",
    "describe_lists",
    "evaluate",
    "evaluate_continuations",
    "evaluate_items",
    "evaluate_next",
    "evaluate_trips",
    "rouge",
    "summarize",
]
