"""Baselines that learn nothing."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from seqrec.core.interactions import Interactions
from seqrec.sequences.base import Lists, SequenceModel


@dataclass(eq=False)
class Popular(SequenceModel):
    """The most frequent sequences, for everyone."""

    name: ClassVar[str] = "popular"

    def _rank(self, histories: Interactions, k: int) -> Lists:
        return self._words(np.empty((0, 0), int), np.empty((0, 0)))  # all of the list is filling


@dataclass(eq=False)
class Repeat(SequenceModel):
    """A user's own distinct sequences, newest first, then popular ones."""

    name: ClassVar[str] = "repeat"

    def _rank(self, histories: Interactions, k: int) -> Lists:
        rows = np.arange(len(histories.sequences))[::-1]
        user = histories.owner[rows]
        return Lists(user, histories.sequences.take(rows), 1 / (histories.bounds[user + 1] - rows))


@dataclass(eq=False)
class Random(SequenceModel):
    """Distinct sequences of the corpus, drawn uniformly: the level of chance."""

    name: ClassVar[str] = "random"
    seed: int = 0

    def _rank(self, histories: Interactions, k: int) -> Lists:
        # Each history seeds its own draw, so a list does not depend on who else is served.
        size, total = min(k, len(self.corpus_.lexicon.words)), len(self.corpus_.lexicon.words)
        words = np.full((len(histories.users), size), -1)
        for user in np.unique(histories.owner[histories.familiar(self.corpus_)]):
            prints = histories.fingerprints[histories.bounds[user] : histories.bounds[user + 1]]
            rng = np.random.default_rng([self.seed, int(prints.sum())])
            words[user] = rng.choice(total, size, replace=False)
        return self._words(words, np.full(words.shape, 1 / total))
