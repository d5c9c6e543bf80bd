"""The consensus model, in the order of its work.

``memory`` indexes the corpus, ``evidence`` asks it about a history, ``rates`` learns what the
answers are worth, ``pool`` turns that into a distribution over next sequences, and ``search``
finds the list that agrees with it most.
"""

from seqrec.sequences.consensus.model import Consensus

__all__ = ["Consensus"]
