"""Hit rate, NDCG, MAP, recall and MRR of ranked items."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from seqrec.core.action_names import check_occurs, is_target
from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_count
from seqrec.core.ids import encode, locate
from seqrec.metrics.alignment import align, no_overlap

METRICS = ("hr", "ndcg", "map", "recall")


def evaluate_items(
    recs: pd.DataFrame,
    truth: pd.DataFrame,
    k: int = 10,
    history: pd.DataFrame | None = None,
    target: str | None = None,
    metrics: Sequence[str] = METRICS,
    check_ids: bool = True,
) -> pd.DataFrame:
    """Score ranked items against the items that users went on to choose.

    Parameters
    ----------
    recs
        ``user_id, item_id`` and ``rank`` from 1 (by default, row order), from any tool. Tied ranks
        take successive places.
    truth
        ``user_id, item_id``. Each of its users is scored; one without a list scores 0.
    k
        How much of each list counts.
    history
        The log that the lists were made from. With it, the same lists are also scored against the
        true items that the user had touched (``hr_seen``, ...) and the rest (``hr_unseen``, ...).
        With ``target`` too, against those on which they had done it (``hr_repeat``, ...) and the
        rest (``hr_new``, ...). These are NaN for a user with no such item.
    target
        The action that counts as truth, where ``truth`` holds several.
    metrics
        Any of ``hr`` (any hit), ``ndcg``, ``map`` (average precision over ``min(k, true items)``),
        ``recall`` and ``mrr`` (one over the rank of the first hit).
    check_ids
        As in :func:`evaluate`.

    Returns
    -------
    DataFrame
        A row a user, indexed by ``user_id``.

    Examples
    --------
    >>> recs = pd.DataFrame({"user_id": "ann", "rank": [1, 2], "item_id": ["hat", "map"]})
    >>> truth = pd.DataFrame({"user_id": "ann", "item_id": ["map", "pen"]})
    >>> evaluate_items(recs, truth).loc["ann"].round(3).to_dict()
    {'hr': 1.0, 'ndcg': 0.387, 'map': 0.25, 'recall': 0.5}
    """
    check_count("k", k, high=MAX_K)
    metrics = [metrics] if isinstance(metrics, str) else metrics
    for metric in metrics:
        check_choice("metric", metric, [*METRICS, "mrr"])
    truth = _true_rows(truth, target)
    lists = align(recs, truth, "item_id", check_ids)
    item, items = encode(truth["item_id"])
    if check_ids and len(recs) and _is_foreign(recs, items) and _is_foreign(history, items):
        raise no_overlap("item", recs["item_id"].iloc[0], items[0])

    def pairs_of(table: pd.DataFrame) -> np.ndarray:
        """Each row's user-item pair as one number, or -1 where the truth lacks either."""
        row, column = _codes(lists.users, table["user_id"]), _codes(items, table["item_id"])
        return np.where((row < 0) | (column < 0), -1, row * len(items) + column)

    true = np.unique(lists.owner.astype(np.int64) * len(items) + item)
    rank = pd.Series(lists.rank).groupby(pairs_of(recs)[lists.rows]).min().reindex(true).to_numpy()
    parts = {"": np.ones(len(true), bool)}
    if history is not None:
        past = pairs_of(history)
        seen = np.isin(true, past)
        parts |= {"_seen": seen, "_unseen": ~seen}
        if target is not None:
            done = np.isin(true, past[is_target(history, target)])
            parts |= {"_new": ~done, "_repeat": done}

    columns: dict[str, np.ndarray] = {}
    for suffix, part in parts.items():
        scores = _scores(true[part] // len(items), rank[part], len(lists.users), k)
        columns |= {metric + suffix: scores[metric] for metric in metrics}
    return pd.DataFrame(columns, lists.users)


def _codes(known: pd.Index, ids: pd.Series) -> np.ndarray:
    codes, distinct = encode(ids)
    return locate(known, distinct)[codes]


def _is_foreign(table: pd.DataFrame | None, items: pd.Index) -> bool:
    return table is None or bool((locate(items, table["item_id"].unique()) < 0).all())


def _true_rows(truth: pd.DataFrame, target: str | None) -> pd.DataFrame:
    if "action" not in truth.columns or truth.empty:
        return truth
    names = [str(name) for name in truth["action"].unique()]
    if target is None and len(names) > 1:
        raise SeqrecError(f"the truth holds several actions ({', '.join(names)}): name the target")
    target = names[0] if target is None else str(target)
    check_occurs(truth, target)
    return truth[is_target(truth, target)]


def _scores(user: np.ndarray, rank: np.ndarray, users: int, k: int) -> dict[str, np.ndarray]:
    """From each true item's user, ascending, and its rank: NaN where the list missed it."""
    wanted = np.bincount(user, minlength=users)
    room = np.minimum(wanted, k)
    order = np.lexsort((rank, user))
    order = order[rank[order] <= k]
    user, rank = user[order], rank[order]
    found = np.arange(len(user)) - np.searchsorted(user, user) + 1  # hits down to this one
    hits, defined = np.bincount(user, minlength=users), np.where(wanted > 0, 1, np.nan)
    ideal = np.cumsum(1 / np.log2(np.arange(k) + 2))[room - 1]
    return {
        "hr": (hits > 0) * defined,
        "ndcg": np.bincount(user, 1 / np.log2(rank + 1), users) / (ideal * defined),
        "map": np.bincount(user, found / rank, users) / (room * defined),
        "recall": hits / (wanted * defined),
        "mrr": np.bincount(user, (found == 1) / rank, users) * defined,
    }
