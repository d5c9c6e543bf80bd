"""Recommend lists of sequences, and items from several action types.

Each public name is imported when it is first used, so ``import seqrec`` costs next to nothing.
"""

import logging
import warnings
from importlib import import_module
from typing import Any

# In a notebook, pooch and implicit ask for a widget to draw bars that we never show there.
warnings.filterwarnings("ignore", "IProgress not found")
logging.getLogger("seqrec").addHandler(logging.NullHandler())  # the program decides what to show

_HOMES = {
    "core.errors": ["SeqrecError"],
    "data": ["load", "fetch", "simulate", "sessionize", "split"],
    "metrics": ["rouge", "evaluate", "evaluate_items", "summarize", "compare"],
    "sequences": [
        "Consensus",
        "CustomModel",
        "FastTextMF",
        "FastTextSeq",
        "Markov",
        "Popular",
        "Random",
        "Repeat",
        "SessionKNN",
        "TfIdf",
    ],
    "actions": ["ALS", "MMF", "Hybrid", "Learned"],
    "core.loading": ["load_model"],
    "study": ["run_study"],
}
_HOME = {name: module for module, names in _HOMES.items() for name in names}
_MODULES = {"actions", "data", "metrics", "plots", "sequences", "study"}

__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"seqrec.{name}")
    if name in _HOME:
        return getattr(import_module(f"seqrec.{_HOME[name]}"), name)
    raise AttributeError(f"module 'seqrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_MODULES})
