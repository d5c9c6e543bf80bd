"""The sequence paper's recommender, fast: the models, and the parts that they are made of."""

from seqrec.sequences.fasttext.factors import FastTextMF
from seqrec.sequences.fasttext.model import MAX_DIM, FastTextSeq

__all__ = ["MAX_DIM", "FastTextMF", "FastTextSeq"]
