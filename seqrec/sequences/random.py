"""The level of chance."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from seqrec.core.topk import Picks
from seqrec.sequences.base import FILTERS, SequenceModel
from seqrec.sequences.lists import Lists
from seqrec.sequences.query import Queries


@dataclass(eq=False)
class Random(SequenceModel):
    """Distinct sequences of the corpus, drawn uniformly from those that obey."""

    name: ClassVar[str] = "random"
    options: ClassVar[frozenset[str]] = FILTERS

    seed: int = 0

    def _rank(self, queries: Queries, k: int) -> Lists:
        histories, words, plain = queries.histories, self.corpus_.lexicon.words, queries.plain
        every, picks = np.arange(len(words)), []
        for user in np.unique(histories.owner[histories.familiar(self.corpus_)]):
            # Each history seeds its own draw, so a list does not depend on who else is served.
            prints = histories.fingerprints[histories.bounds[user] : histories.bounds[user + 1]]
            rng = np.random.default_rng([self.seed, int(prints.sum())])
            pool = every if plain[user] else every[queries[user].obeyed_by(words)]
            drawn = rng.choice(pool, min(k, len(pool)), replace=False)
            picks.append(Picks(np.full_like(drawn, user), drawn, np.ones(len(drawn)) / len(pool)))
        return Lists.of_rows(words, Picks.join(picks))
