"""The consensus model, in the order of its work.

``memory`` indexes the corpus, and ``past`` reads a user's history. ``evidence`` says what the two
tell of the next sequences, and ``rates`` learns what that is worth. ``anchors`` and
``anchor_rates`` do the same where a query gives a start or an end. ``references`` turns either into
a distribution over next sequences, from which :mod:`seqrec.sequences.decoder` makes the list.
"""

from seqrec.sequences.consensus.model import Consensus

__all__ = ["Consensus"]
