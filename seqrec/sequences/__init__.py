"""Models that recommend lists of sequences."""

from dataclasses import replace
from typing import Any

from seqrec.core.errors import check_choice
from seqrec.sequences.base import SequenceModel
from seqrec.sequences.consensus import Consensus
from seqrec.sequences.custom import CustomModel
from seqrec.sequences.fasttext import FastTextMF, FastTextSeq
from seqrec.sequences.knn import SessionKNN
from seqrec.sequences.markov import Markov
from seqrec.sequences.rules import Popular, Random, Repeat
from seqrec.sequences.tfidf import TfIdf

MODELS: dict[str, type[SequenceModel]] = {
    model.name: model
    for model in (
        Random,
        Popular,
        Repeat,
        TfIdf,
        SessionKNN,
        Markov,
        FastTextSeq,
        FastTextMF,
        Consensus,
    )
}


def create(name: str, seed: int = 0) -> SequenceModel:
    """The model of this name with its defaults, and this seed if it takes one.

    >>> create("random", seed=3), create("popular", seed=3)
    (Random(seed=3), Popular())
    """
    check_choice("model", name, MODELS)
    model: Any = MODELS[name]()
    return replace(model, seed=seed) if hasattr(model, "seed") else model


__all__ = [
    "MODELS",
    "Consensus",
    "CustomModel",
    "FastTextMF",
    "FastTextSeq",
    "Markov",
    "Popular",
    "Random",
    "Repeat",
    "SequenceModel",
    "SessionKNN",
    "TfIdf",
    "create",
]
