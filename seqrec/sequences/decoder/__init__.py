"""Minimum Bayes risk decoding: the list that agrees most with what may come next.

A model gives weighted *references*, its distribution over the next sequence. The decoder returns
the list with the highest expected ROUGE-L F against them, among the sequences that obey a query.
The rule comes from speech recognition and translation (Goel and Byrne, "Minimum Bayes-risk
automatic speech recognition", 2000; Kumar and Byrne, "Minimum Bayes-risk decoding for statistical
machine translation", 2004). Here it chooses a whole list, and may edit what it is given.

In the order of the work: ``references`` is what a model hands over, ``pool`` weighs and indexes
it, ``board`` scores a sequence, ``edits`` improves one, ``search`` fills a list, and ``decode``
joins these steps. ``model`` is the base of the models that decode, and ``crowd`` holds their
references for someone with no history.
"""

from seqrec.sequences.decoder.crowd import sample_weights
from seqrec.sequences.decoder.decode import Choice, decode
from seqrec.sequences.decoder.model import DecodedModel, anchored
from seqrec.sequences.decoder.references import WIDTH, Rates, References, fitness, thin_out

__all__ = [
    "WIDTH",
    "Choice",
    "DecodedModel",
    "Rates",
    "References",
    "anchored",
    "decode",
    "fitness",
    "sample_weights",
    "thin_out",
]
