"""An adapter by which any model of items feeds the decoder, and so recommends sequences."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from seqrec.core import registry
from seqrec.core.errors import SeqrecError
from seqrec.core.interactions import STEP, Interactions
from seqrec.core.model import Model, learned
from seqrec.sequences.decoder import DecodedModel, Rates, References, anchored
from seqrec.sequences.query import NO_END, Queries, Query

ITEMS = 200  # that the scorer ranks for a query
FLAT = 10  # the item of rank r gets a rate of 1 / (r + FLAT), as scorers share no scale of scores
LEADING = 30  # items whose sequences join the pool
HOLDING = 20  # sequences for each of them


@dataclass(eq=False)
class Decoded(DecodedModel):
    """Lists of sequences from any model that ranks items.

    The model of items is fitted on the corpus as a log of one action. Its ranking for a user sets
    how much of the next sequence each item should make up. Real sequences that hold those items say
    what goes together and in which order, and the decoder of :class:`seqrec.Consensus` makes the
    list. A given start or end counts as the user's latest events.

    Parameters
    ----------
    match, variety
        As in :class:`seqrec.Consensus`.
    scorer
        A model of items: its name, ``FILE.py:Class``, or an instance with your own settings. A
        copy is fitted, in which repeats are allowed.
    seed
        For a scorer that is given by name.

    Examples
    --------
    >>> trips = pd.DataFrame({"user_id": range(4), "sequence": [(1, 2, 3)] * 2 + [(4, 5, 6)] * 2})
    >>> Decoded(scorer="ease").fit(trips).recommend([(4, 5)], k=1)["sequence"].item()
    (4, 5, 6)
    """

    name: ClassVar[str] = "decoded"
    scorer: Any = "ease"
    seed: int = 0

    scorer_: Model = learned("scorer")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.scorer, str) and getattr(self.scorer, "family", "") != "actions":
            raise SeqrecError(f"scorer must be a model of items or its name, not {self.scorer!r}")
        if isinstance(self.scorer, str):
            registry.find("actions", self.scorer)

    @classmethod
    def available(cls) -> bool:
        """Always. Saying so keeps the adapter out of a study that does not name it."""
        return True

    def _fit(self) -> None:
        scorer = deepcopy(self.scorer)
        if isinstance(scorer, str):
            scorer = registry.create("actions", scorer, target=STEP, seed=self.seed)
        scorer.repeats = "yes"  # a sequence may well hold what its user has had before
        corpus = self.corpus_
        self.scorer_ = scorer.fit(_as_log(corpus.user, corpus.item, _times(corpus)))

    def _references(self, queries: Queries) -> list[References]:
        ranked = self._ranked_items(queries)
        by_anchor, pools = anchored(queries), []
        for q in range(len(queries)):
            query = self._query(queries, q)
            items = ranked.get(q, np.empty(0, int))
            pool = self._crowd.references(query)
            if not by_anchor[q]:
                pool = References.join([pool, self._holding(query, items[:LEADING])])
            shares = 1 / (np.arange(len(items)) + FLAT)
            rates = Rates(items, shares / shares.sum(), exact=query.room[1] == 1)
            pools.append(pool._replace(rates=rates))
        return pools

    def _ranked_items(self, queries: Queries) -> dict[Any, np.ndarray]:
        """The scorer's best items for each query, among those that are allowed."""
        histories, start = queries.histories, queries.start
        ending = np.flatnonzero(queries.end != NO_END)
        user = np.concatenate([histories.user, start.rows, ending])
        item = np.concatenate([histories.item, start.codes, queries.end[ending]])
        # What is given comes just after the last of the history, or else near the corpus's end.
        now = np.full(len(queries), np.quantile(self.corpus_.start, 0.99))
        now[histories.user] = _times(histories)
        time = np.append(_times(histories), now[user[len(histories.user) :]] + 1)

        n_items = len(self.corpus_.items)
        known = item < n_items
        allow = None if queries.allowed is None else np.flatnonzero(queries.allowed[:n_items])
        n = min(ITEMS, n_items if allow is None else len(allow))
        if not (n and known.any()):
            return {}
        scorer: Any = self.scorer_
        log = _as_log(user[known], item[known], time[known])
        recs = scorer.recommend(log, n, range(len(queries)), allow=allow)
        return {q: items.to_numpy(int) for q, items in recs.groupby("user_id")["item_id"]}

    def _holding(self, query: Query, items: np.ndarray) -> References:
        """The most frequent sequences that hold these items, with a total weight of 1."""
        found = [row for item in items for row in self._popularity.holding(item)[:HOLDING]]
        rows = np.unique(found).astype(int)
        weights = self._crowd.weights[rows]
        return References.conditioned(query, self._crowd.words, rows, weights / weights.sum())


def _times(log: Interactions) -> np.ndarray:
    return np.repeat(log.start, log.sequences.lengths)


def _as_log(user: np.ndarray, item: np.ndarray, seconds: np.ndarray) -> pd.DataFrame:
    """Coded events as the table that a model of items reads."""
    time = (seconds * 1e6).astype("datetime64[us]")
    log = pd.DataFrame({"user_id": user, "item_id": item, "timestamp": time})
    log.attrs["keep"] = ("copies", "order", "times", "bots")  # sequences are cleaned already
    return log
