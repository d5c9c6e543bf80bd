"""An adapter by which any model of items feeds the decoder, and so recommends sequences."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from seqrec.core import registry
from seqrec.core.errors import SeqrecError, check_choice
from seqrec.core.interactions import STEP, Interactions
from seqrec.core.model import learned
from seqrec.sequences.decoder import DecodedModel, Rates, References, anchored
from seqrec.sequences.query import NO_END, Queries, Query

ITEMS = 200  # that the scorer ranks for a query
FLAT = 10  # an item's rate falls as 1 / (rank + FLAT), as the popularity of items does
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
        A model of items: its name, ``FILE.py:Class`` or ``module:Class``.
    settings
        That model's own, such as ``{"regularization": 50}``.
    seed
        That model's seed.

    Examples
    --------
    >>> trips = pd.DataFrame({"user_id": range(4), "sequence": [(1, 2, 3)] * 2 + [(4, 5, 6)] * 2})
    >>> Decoded(scorer="ease").fit(trips).recommend([(4, 5)], k=1)["sequence"].item()
    (4, 5, 6)
    """

    name: ClassVar[str] = "decoded"
    usual = False  # it is an adapter, and as good as the scorer that it is given
    scorer: str = "ease"
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    scorer_: Any = learned("scorer")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.scorer, str) or not isinstance(self.settings, dict):
            raise SeqrecError("scorer must be the name of a model of items, and settings a dict")
        self._new_scorer()

    def _fit(self) -> None:
        corpus = self.corpus_
        self.scorer_ = self._new_scorer().fit(_as_log(corpus.user, corpus.item, _times(corpus)))

    def _new_scorer(self) -> Any:
        if ":" not in self.scorer:
            check_choice("scorer", self.scorer, registry.models("actions"))
        kind = registry.find("actions", self.scorer)
        for name in self.settings:
            check_choice("setting", name, [each.name for each in kind.setting_fields()])
        # A sequence may well hold what its user has had before, so repeats are allowed.
        return kind(**{"seed": self.seed, **self.settings, "target": STEP, "repeats": "yes"})

    def _references(self, queries: Queries) -> list[References]:
        ranked = self._ranked_items(queries)
        by_anchor, pools = anchored(queries), []
        for q in range(len(queries)):
            query = self._query(queries, q)
            pool = self._crowd.references(query)
            if q in ranked:
                rates = ranked[q]._replace(exact=query.room[1] == 1)
                if not by_anchor[q]:
                    pool = References.join([pool, self._holding(query, rates.items[:LEADING])])
                pool = pool._replace(rates=rates)
            pools.append(pool)
        return pools

    def _ranked_items(self, queries: Queries) -> dict[Any, Rates]:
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
        log = _as_log(user[known], item[known], time[known])
        recs = self.scorer_.recommend(log, n, range(len(queries)), allow=allow)
        recs = recs[recs["source"] == self.scorer_.name]  # and not its popular fill
        return {q: _as_rates(rows) for q, rows in recs.groupby("user_id")}

    def _holding(self, query: Query, items: np.ndarray) -> References:
        """The most frequent sequences that hold these items, with a total weight of 1."""
        found = [row for item in items for row in self._popularity.holding(item)[:HOLDING]]
        rows = np.unique(found).astype(int)
        weights = self._crowd.weights[rows]
        return References.conditioned(query, self._crowd.words, rows, weights / weights.sum())


def _as_rates(ranked: pd.DataFrame) -> Rates:
    """Scorers share no scale, so a score counts by its place between the least and the most."""
    scores = ranked["score"].to_numpy(float)
    height = (scores - scores.min()) / (np.ptp(scores) or 1.0) + 0.01  # the last is possible too
    shares = height / (np.arange(len(scores)) + FLAT)
    return Rates(ranked["item_id"].to_numpy(int), shares / shares.sum())


def _times(log: Interactions) -> np.ndarray:
    return np.repeat(log.start, log.sequences.lengths)


def _as_log(user: np.ndarray, item: np.ndarray, seconds: np.ndarray) -> pd.DataFrame:
    """Coded events as the table that a model of items reads."""
    time = (seconds * 1e6).astype("datetime64[us]")
    log = pd.DataFrame({"user_id": user, "item_id": item, "timestamp": time})
    log.attrs["keep"] = ("copies", "order", "times", "bots")  # sequences are cleaned already
    return log
