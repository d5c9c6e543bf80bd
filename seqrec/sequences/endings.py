"""A rule for continuing a sequence: end it as similar sequences ended."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from seqrec.core.errors import check_count
from seqrec.sequences.base import OPTIONS, SequenceModel
from seqrec.sequences.lists import Answer, Lists, answer_each, heaviest
from seqrec.sequences.query import NO_END, Queries, Query


@dataclass(eq=False)
class Endings(SequenceModel):
    """The endings that followed the start's last item in similar sequences.

    Each real sequence that goes on from that item votes for what it does next. Its vote is the
    greater the more of the start's items it holds, and the more of them it has in the same order
    just before. Without a start, the user's last sequence stands in for one, and the endings are
    offered alone.

    Parameters
    ----------
    steps
        An ending is cut after this many items, as far as the query lets it.
    sharpness
        The power of the similarity in a vote. With 0, every sequence counts alike.
    sample
        How many of an item's most frequent sequences are searched.

    Examples
    --------
    >>> import pandas as pd
    >>> plays = pd.DataFrame({"user_id": [1, 2], "sequence": [tuple("abcd"), tuple("xbyz")]})
    >>> Endings().fit(plays).recommend(k=1, start=("x", "b"))["sequence"].item()
    ('x', 'b', 'y', 'z')
    """

    name: ClassVar[str] = "endings"
    options: ClassVar[frozenset[str]] = OPTIONS
    search: ClassVar[tuple[dict[str, Any], ...]] = ({"steps": 2}, {"steps": 4}, {"sharpness": 4})

    steps: int = 10
    sharpness: int = 2
    sample: int = 1_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("steps", self.steps)
        check_count("sharpness", self.sharpness, low=0, high=10)
        check_count("sample", self.sample)

    def _rank(self, queries: Queries, k: int) -> Lists:
        has_context = (queries.start.lengths > 0) | (np.diff(queries.histories.bounds) > 0)
        return answer_each(queries, has_context, lambda _, query: self._answer(query, k))

    def _answer(self, query: Query, k: int) -> Answer:
        context = query.start if len(query.start) else query.past_codes[query.past_offsets[-2] :]
        popularity = self._popularity
        rows = popularity.holding(context[-1])[: self.sample]
        fewest, most = query.room
        steps = most if query.end != NO_END else min(max(self.steps, fewest), most)
        endings = query.reshaped(context, steps).condition(popularity.words, rows)

        sequences = popularity.words.take(rows)
        in_context = np.isin(sequences.codes, context)
        shared = np.bincount(sequences.rows, in_context, len(rows)).clip(max=len(context))
        similarity = (shared + endings.matched) / (2 * len(context))
        votes = popularity.shares[rows] * similarity**self.sharpness
        votes *= (endings.matched > 0) & query.fitted_by(endings)
        return heaviest(query, endings.middles, votes / max(votes.sum(), 1e-30), k)
