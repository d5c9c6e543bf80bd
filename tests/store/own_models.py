"""Users' own classes, of which more-of-version-1 holds files."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

import seqrec


@dataclass(eq=False)
class Onward(seqrec.CustomModel):
    """It has a setting called ``match``, attributes of any name, and a model inside it."""

    name = "onward"
    match: str = "exact"

    def learn(self, histories):
        sequences = [sequence for history in histories for sequence in history]
        self.by_start_ = {}
        for sequence, count in Counter(sequences).most_common():
            self.by_start_.setdefault(sequence[0], []).append((sequence, count))
        self.seen = pd.DataFrame({"user_id": 0, "sequence": sequences})
        self.inner_ = seqrec.Markov(beam=3).fit(self.seen)

    def suggest(self, history, k):
        return self.by_start_.get(history[-1][-1], [])[:k]
