"""The rule that people do again what they have done."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from seqrec.core.packed import Packed
from seqrec.sequences.base import OPTIONS, SequenceModel
from seqrec.sequences.lists import Answer, Lists, answer_each, heaviest
from seqrec.sequences.query import Queries, Query


@dataclass(eq=False)
class Repeat(SequenceModel):
    """A user's own distinct sequences, newest first, then popular ones.

    Given a start, an end or a length, it offers the parts of them that fit.
    """

    name: ClassVar[str] = "repeat"
    options: ClassVar[frozenset[str]] = OPTIONS - {"own"}

    def _rank(self, queries: Queries, k: int) -> Lists:
        histories = queries.histories
        rows = np.flatnonzero(~queries.shaped[histories.owner])[::-1]
        user = histories.owner[rows]
        whole = Lists(user, histories.sequences.take(rows), 1 / (histories.bounds[user + 1] - rows))
        parts = answer_each(queries, queries.shaped, lambda _, query: _own_parts(query, k))
        return Lists.join([whole, parts])


def _own_parts(query: Query, k: int) -> Answer:
    newest_first = np.arange(len(query.past_offsets) - 1)[::-1]
    parts = query.condition(Packed(query.past_codes, query.past_offsets), newest_first)
    recency = 1 / np.arange(1, len(newest_first) + 1)
    return heaviest(query, parts.middles, recency * query.fitted_by(parts), k)
