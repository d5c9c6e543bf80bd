"""Models that recommend lists of sequences."""

from seqrec.sequences.base import SequenceModel
from seqrec.sequences.fasttext import FastTextMF, FastTextSeq
from seqrec.sequences.rules import Popular, Random, Repeat
from seqrec.sequences.tfidf import TfIdf

MODELS: dict[str, type[SequenceModel]] = {
    model.name: model for model in (Random, Popular, Repeat, TfIdf, FastTextSeq, FastTextMF)
}

__all__ = [
    "MODELS",
    "FastTextMF",
    "FastTextSeq",
    "Popular",
    "Random",
    "Repeat",
    "SequenceModel",
    "TfIdf",
]
