"""Hit rate, NDCG, MAP and recall of ranked items."""

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_columns, check_count
from seqrec.core.ids import encode, locate


def evaluate_items(
    recs: pd.DataFrame,
    truth: pd.DataFrame,
    k: int = 10,
    history: pd.DataFrame | None = None,
    target: str | None = None,
) -> pd.DataFrame:
    """Score ranked items against the items that users went on to choose.

    Parameters
    ----------
    recs
        ``user_id, item_id`` and ``rank`` from 1 (by default, row order), from any tool.
    truth
        ``user_id, item_id``. Each of its users is scored; one without a list scores 0.
    k
        How much of each list counts.
    history
        The log that the lists were made from. With it, the same lists are also scored against the
        true items that the user had touched (``hr_seen``, ...) and the rest (``hr_unseen``, ...).
        These are NaN for a user with no such item.
    target
        The action that counts as truth, where ``truth`` holds several.

    Returns
    -------
    DataFrame
        A row a user: ``hr`` (any hit), ``ndcg``, ``map`` (average precision over
        ``min(k, true items)``) and ``recall``.

    Examples
    --------
    >>> recs = pd.DataFrame({"user_id": "ann", "rank": [1, 2], "item_id": ["hat", "map"]})
    >>> truth = pd.DataFrame({"user_id": "ann", "item_id": ["map", "pen"]})
    >>> evaluate_items(recs, truth).loc["ann"].round(3).to_dict()
    {'hr': 1.0, 'ndcg': 0.387, 'map': 0.25, 'recall': 0.5}
    """
    check_count("k", k, high=MAX_K)
    check_columns("the table of recommendations", recs.columns, ["user_id", "item_id"])
    truth = _true_rows(truth, target)
    (user, users), (item, items) = encode(truth["user_id"]), encode(truth["item_id"])

    def keys(table: pd.DataFrame) -> np.ndarray:
        row, column = _codes(users, table["user_id"]), _codes(items, table["item_id"])
        return np.where((row < 0) | (column < 0), -1, row * len(items) + column)

    _check_overlap("user", recs, users)
    if history is None or (locate(items, history["item_id"].unique()) < 0).all():
        _check_overlap("item", recs, items)
    true = np.unique(user.astype(np.int64) * len(items) + item)
    rank = pd.Series(_ranks(recs), dtype=float).groupby(keys(recs)).min().reindex(true).to_numpy()
    parts = {"": np.ones(len(true), bool)}
    if history is not None:
        seen = np.isin(true, keys(history))
        parts |= {"_seen": seen, "_unseen": ~seen}
    columns = {
        name + suffix: values
        for suffix, part in parts.items()
        for name, values in _scores(true[part] // len(items), rank[part], len(users), k).items()
    }
    return pd.DataFrame(columns, users.rename("user_id"))


def _codes(known: pd.Index, ids: pd.Series) -> np.ndarray:
    codes, distinct = encode(ids)
    return locate(known, distinct)[codes]


def _true_rows(truth: pd.DataFrame, target: str | None) -> pd.DataFrame:
    check_columns("the truth", truth.columns, ["user_id", "item_id"])
    if truth.empty:
        raise SeqrecError("the truth has no rows: there is nothing to score against")
    if "action" not in truth.columns:
        return truth
    action = truth["action"].astype(str)
    names = list(action.unique())
    if target is None and len(names) > 1:
        raise SeqrecError(f"the truth holds several actions ({', '.join(names)}): name the target")
    target = names[0] if target is None else str(target)
    check_choice("target action", target, names)
    return truth[action == target]


def _ranks(recs: pd.DataFrame) -> np.ndarray:
    """Ranks from 1. Tied ranks take successive places, so a list of ties cannot hit everything."""
    if "rank" not in recs.columns:
        return recs.groupby("user_id").cumcount().to_numpy() + 1
    rank = pd.to_numeric(recs["rank"], errors="coerce").reset_index(drop=True)
    if rank.isna().any():
        raise SeqrecError("every rank must be a number: fill the rank column or leave it out")
    return np.maximum(rank, rank.groupby(recs["user_id"].to_numpy()).rank("first")).to_numpy()


def _check_overlap(kind: str, recs: pd.DataFrame, true_ids: pd.Index) -> None:
    ids = recs[f"{kind}_id"].unique()
    if len(ids) and (locate(true_ids, ids) < 0).all():
        raise SeqrecError(
            f"no {kind} id of the recommendations (such as '{ids[0]}') is in the truth "
            f"(such as '{true_ids[0]}'): check that both use the same ids"
        )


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
    }
