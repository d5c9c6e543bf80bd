"""The covering rule: the strongest simple rival under the ``best`` match."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from seqrec.core.errors import MAX_K, check_count
from seqrec.core.packed import places_in_runs
from seqrec.sequences.decoder import DecodedModel, anchored
from seqrec.sequences.decoder.model import as_lists
from seqrec.sequences.lists import Lists, acceptable
from seqrec.sequences.query import Queries


@dataclass(eq=False)
class Cover(DecodedModel):
    """A user's last few sequences, and then one covering list that is the same for everyone.

    The covering list is the one that :class:`seqrec.Consensus` gives to a newcomer: it is spread
    over everyone's recent sequences. So what a model gains over ``Cover(last=0)`` is what it gains
    by being personal.

    Parameters
    ----------
    match, variety
        As in :class:`seqrec.Consensus`.
    last
        How many of the user's latest distinct sequences lead the list, each with a score of 1.

    Examples
    --------
    >>> import pandas as pd
    >>> trips = pd.DataFrame({"user_id": [1, 2, 3], "sequence": [(7, 8), (7, 8), (5, 6)]})
    >>> Cover(last=1).fit(trips).recommend(trips, k=2, users=[3])["sequence"].tolist()
    [(5, 6), (7, 8)]
    """

    name: ClassVar[str] = "cover"
    search: ClassVar[tuple[dict[str, Any], ...]] = tuple({"last": n} for n in (0, 1, 4, 8))
    last: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("last", self.last, low=0, high=MAX_K)

    def _rank(self, queries: Queries, k: int) -> Lists:
        numbers = np.arange(len(queries))
        covering = as_lists(numbers, self._impersonal(queries, numbers, k))
        lists = Lists.join([self._latest(queries), covering])
        known = (self._familiar(queries) | anchored(queries))[lists.user]
        return lists._replace(source=np.where(known, self.name, "popular").astype(object))

    def _latest(self, queries: Queries) -> Lists:
        """Each user's last sequences among those that answer their query, newest first."""
        histories = queries.histories
        rows = np.flatnonzero(histories.familiar(self.corpus_))
        rows = rows[np.lexsort((-rows, histories.owner[rows]))]
        own = Lists(histories.owner[rows], histories.sequences.take(rows), np.ones(len(rows)))
        rows = acceptable(queries, own)
        rows = rows[places_in_runs(own.user[rows]) < self.last]
        return Lists(own.user[rows], own.sequences.take(rows), own.score[rows])
