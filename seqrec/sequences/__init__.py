"""Models that recommend lists of sequences."""

from seqrec.core import registry
from seqrec.sequences.base import SequenceModel
from seqrec.sequences.consensus import Consensus
from seqrec.sequences.cover import Cover
from seqrec.sequences.custom import CustomModel
from seqrec.sequences.decoded import Decoded
from seqrec.sequences.endings import Endings
from seqrec.sequences.fasttext import FastTextMF, FastTextSeq
from seqrec.sequences.knn import SessionKNN
from seqrec.sequences.markov import Markov
from seqrec.sequences.popular import Popular
from seqrec.sequences.random import Random
from seqrec.sequences.repeat import Repeat
from seqrec.sequences.tfidf import TfIdf
from seqrec.sequences.transformer import Transformer

MODELS: dict[str, type[SequenceModel]] = registry.models("sequences")


def create(name: str, seed: int = 0) -> SequenceModel:
    """The model of this name with its defaults, and this seed if it takes one.

    >>> create("random", seed=3), create("popular", seed=3)
    (Random(seed=3), Popular(by='sequences'))
    """
    return registry.create("sequences", name, seed=seed)


__all__ = [
    "MODELS",
    "Consensus",
    "Cover",
    "CustomModel",
    "Decoded",
    "Endings",
    "FastTextMF",
    "FastTextSeq",
    "Markov",
    "Popular",
    "Random",
    "Repeat",
    "SequenceModel",
    "SessionKNN",
    "TfIdf",
    "Transformer",
    "create",
]
