"""A base for your own model, in terms of plain tuples."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import signature
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.core.ids import locate
from seqrec.core.interactions import Interactions
from seqrec.core.packed import pack
from seqrec.sequences.base import OPTIONS, SequenceModel
from seqrec.sequences.lists import Lists
from seqrec.sequences.query import NO_END, Queries, Query, obeys

History = list[tuple[Any, ...]]


class PlainQuery(NamedTuple):
    """A query in users' own ids. Lengths count the start and the end."""

    start: tuple[Any, ...]
    end: Any  # None if there is none
    shortest: int
    longest: int
    allows: Callable[[Any], bool]  # whether an item may stand between the start and the end
    accepts: Callable[[tuple[Any, ...]], bool]  # whether a whole sequence obeys every option

    @classmethod
    def of(cls, query: Query, items: pd.Index) -> "PlainQuery":
        def allows(item: Any) -> bool:
            return item in items and bool(query.usable[items.get_loc(item)])

        def accepts(sequence: tuple[Any, ...]) -> bool:
            codes = locate(items, list(sequence)).astype(np.int32)
            return bool((codes >= 0).all() and obeys(query, codes))

        end = None if query.end == NO_END else items[[query.end]].item()
        start = tuple(items[query.start].tolist())
        return cls(start, end, query.shortest, query.longest, allows, accepts)


@dataclass(eq=False)
class CustomModel(SequenceModel):
    """Write ``suggest``, and ``learn`` if you need it; the rest of the contract comes with it.

    The model refuses the options of ``recommend``, unless its ``suggest`` has a third parameter
    named ``query``. That has ``start`` (a tuple), ``end`` (or None), ``shortest`` and ``longest``,
    and two tests: ``allows(item)`` and ``accepts(sequence)``. Suggest whole sequences, start and
    end included; those that it does not accept are dropped. The history may then be empty.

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

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.options = OPTIONS if "query" in signature(cls.suggest).parameters else frozenset()

    def learn(self, histories: list[History]) -> None:
        """Learn from each user's sequences, oldest first."""

    def suggest(self, history: History, k: int) -> Iterable[tuple[tuple[Any, ...], float]]:
        """Up to k (sequence, score) pairs, best first, for a history that is not empty."""
        raise NotImplementedError

    def _fit(self) -> None:
        self.learn(_unpack(self.corpus_))

    def _rank(self, queries: Queries, k: int) -> Lists:
        known, shaped, picks = queries.histories.items, queries.shaped, []
        for user, history in enumerate(_unpack(queries.histories)):
            if history or shaped[user]:
                asked = {"query": PlainQuery.of(queries[user], known)} if self.options else {}
                suggested = islice(self.suggest(history, k, **asked), k)
                picks += [(user, sequence, score) for sequence, score in suggested if len(sequence)]
        users, sequences, scores = zip(*picks, strict=True) if picks else ((), (), ())
        packed, items = pack(sequences, known)
        if len(items) > len(known):
            raise SeqrecError(f"{self.name} suggested {items[-1]!r}, which is in no sequence")
        return Lists(np.array(users, int), packed, np.array(scores, float))


def _unpack(histories: Interactions) -> list[History]:
    sequences = histories.sequences.unpack(histories.items)
    return [sequences[start:stop] for start, stop in pairwise(histories.bounds)]
