"""A base for your own model, in terms of plain tuples."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np

from seqrec.core.errors import SeqrecError
from seqrec.core.interactions import Interactions
from seqrec.core.packed import pack
from seqrec.sequences.base import Lists, SequenceModel

History = list[tuple[Any, ...]]


@dataclass(eq=False)
class CustomModel(SequenceModel):
    """Write ``suggest``, and ``learn`` if you need it; the rest of the contract comes with it.

    Examples
    --------
    >>> import pandas as pd
    >>> class Backwards(CustomModel):
    ...     name = "backwards"
    ...     def suggest(self, history, k):
    ...         return [(history[-1][::-1], 1.0)]
    >>> trips = pd.DataFrame({"user_id": ["ann"], "sequence": [("a", "b")]})
    >>> Backwards().fit(trips).recommend(trips)[["sequence", "source"]].values.tolist()
    [[('b', 'a'), 'backwards'], [('a', 'b'), 'popular']]
    """

    def learn(self, histories: list[History]) -> None:
        """Learn from each user's sequences, oldest first."""

    def suggest(self, history: History, k: int) -> Iterable[tuple[tuple[Any, ...], float]]:
        """Up to k (sequence, score) pairs, best first, for a history that is not empty."""
        raise NotImplementedError

    def _fit(self) -> None:
        self.learn(_unpack(self.corpus_))

    def _rank(self, histories: Interactions, k: int) -> Lists:
        picks = [
            (user, sequence, score)
            for user, history in enumerate(_unpack(histories))
            if history
            for sequence, score in islice(self.suggest(history, k), k)
            if len(sequence)
        ]
        users, sequences, scores = zip(*picks, strict=True) if picks else ((), (), ())
        packed, items = pack(sequences, histories.items)
        if len(items) > len(histories.items):
            raise SeqrecError(f"{self.name} suggested {items[-1]!r}, which is in no sequence")
        return Lists(np.array(users, int), packed, np.array(scores, float))


def _unpack(profiles: Interactions) -> list[History]:
    sequences = profiles.sequences.unpack(profiles.items)
    return [sequences[start:stop] for start, stop in pairwise(profiles.bounds)]
