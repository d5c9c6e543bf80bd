"""Models that recommend lists of sequences."""

from seqrec.sequences.base import SequenceModel
from seqrec.sequences.rules import Popular, Random, Repeat

MODELS: dict[str, type[SequenceModel]] = {model.name: model for model in (Random, Popular, Repeat)}

__all__ = ["MODELS", "Popular", "Random", "Repeat", "SequenceModel"]
