"""Models that recommend lists of sequences."""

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
]
