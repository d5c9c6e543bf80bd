"""Scores of answers to queries: the rest of a sequence, its next item, or a whole trip.

In each function the tables are keyed by ``query_id``, and ``truth`` has a row a query, which
also names its ``user_id``. A query without an answer scores 0.
"""

from collections.abc import Iterable

import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns
from seqrec.metrics.lists import evaluate
from seqrec.metrics.overlap import VARIANTS
from seqrec.metrics.ranking import evaluate_items


def after_start(table: pd.DataFrame, queries: pd.DataFrame) -> pd.DataFrame:
    """The table with each ``sequence`` cut down to what follows its query's ``start``."""
    given = dict(zip(queries["query_id"], queries["start"].map(len), strict=True))
    rows = zip(table["query_id"], table["sequence"], strict=True)
    rests = [tuple(sequence[given[query] :]) for query, sequence in rows]
    return table.assign(sequence=pd.Series(rests, table.index, object))


def evaluate_continuations(
    recs: pd.DataFrame,
    truth: pd.DataFrame,
    match: str = "mean",
    k: int | None = None,
    variants: Iterable[str] = VARIANTS,
) -> pd.DataFrame:
    """:func:`evaluate` for each query, on sequences without their start; a row a user."""
    scores = evaluate(_by_query(recs), _by_query(truth), match, k, variants, check_ids=False)
    return _mean_by_user(scores, truth)


def evaluate_next(
    recs: pd.DataFrame, truth: pd.DataFrame, k: int = 10, check_ids: bool = True
) -> pd.DataFrame:
    """``hr``, ``mrr`` and ``ndcg`` of ranked ``item_id``; a row a user, over their queries.

    >>> truth = pd.DataFrame({"query_id": [0, 1], "user_id": "ann", "item_id": ["a", "b"]})
    >>> recs = pd.DataFrame({"query_id": 0, "item_id": ["c", "a"]})
    >>> evaluate_next(recs, truth).loc["ann", ["hr", "mrr"]].tolist()
    [0.5, 0.25]
    """
    lists, true = _by_query(recs), _by_query(truth)
    scores = evaluate_items(lists, true, k, metrics=["hr", "mrr", "ndcg"], check_ids=check_ids)
    return _mean_by_user(scores, truth)


def evaluate_trips(recs: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """``f1`` over places and ``pairs_f1`` over their ordered pairs, start and end included.

    These are the scores of Chen, Ong and Xie, "Learning Points and Routes to Recommend
    Trajectories" (CIKM 2016). As there, only the first answer counts, and a row is a trip.

    >>> truth = pd.DataFrame({"query_id": [0], "user_id": "ann", "sequence": [tuple("abcd")]})
    >>> evaluate_trips(truth.assign(sequence=[tuple("acbd")]), truth).round(2).values.tolist()
    [[1.0, 0.83]]
    """
    scores = evaluate(_by_query(recs), _by_query(truth), "mean", 1, ["1", "pairs"], False)
    named = pd.DataFrame({"f1": scores["rouge1_f"], "pairs_f1": scores["pairs_f"]})
    return named.set_axis(pd.MultiIndex.from_frame(_one_each(truth)[["query_id", "user_id"]]))


def _by_query(table: pd.DataFrame) -> pd.DataFrame:
    """The other metrics score a list a user, so each query stands as one."""
    check_columns("a table of queries' answers", table.columns, ["query_id"])
    return table.assign(user_id=table["query_id"])


def _one_each(truth: pd.DataFrame) -> pd.DataFrame:
    if truth["query_id"].duplicated().any():
        raise SeqrecError("the truth has two rows for one query: give each query its own query_id")
    return truth


def _mean_by_user(scores: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """One user's queries are not independent, so intervals are taken over users."""
    return (
        scores.set_axis(pd.Index(_one_each(truth)["user_id"])).groupby(level=0, sort=False).mean()
    )
