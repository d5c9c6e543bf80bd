"""Views of the table that a study returns."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns
from seqrec.metrics import summarize

#: The columns that tell tables of scores apart, and all those that label a study's rows.
KEYS = ["model", "configuration", "match"]
LABELS = [*KEYS, "seed", "settings"]


def main_metric(scores: pd.DataFrame) -> str:
    """The score by which the task of this study ranks models."""
    return next((name for name in ("f1", "mrr", "ndcg") if name in scores.columns), "rougeL_f")


def summarize_study(
    scores: pd.DataFrame,
    metrics: str | Sequence[str] | None = None,
    by: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Means with 95% intervals over users, for each group of a study's rows.

    A user's rows within a group (one a seed, say) are averaged first. By default the metric is
    the task's main one, such as ``rougeL_f``, and a group is a model, configuration and match.

    Returns
    -------
    DataFrame
        The columns ``by``, then ``metric``, ``mean``, ``low``, ``high`` and ``users``.

    Examples
    --------
    >>> scores = pd.DataFrame({"model": "a", "user_id": [1, 2, 2], "rougeL_f": [0.0, 0.0, 1.0]})
    >>> summarize_study(scores, by=["model"])[["model", "mean", "users"]].values.tolist()
    [['a', 0.25, 2]]
    """
    metrics = main_metric(scores) if metrics is None else metrics
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    by = [key for key in KEYS if key in scores.columns] if by is None else list(by)
    check_columns("the study", scores.columns, [*by, _case(scores), *names])
    groups = {
        key: summarize(rows.groupby(_case(scores), sort=False)[names].mean())
        for key, rows in scores.groupby(by, sort=False)
    }
    return pd.concat(groups, names=by).reset_index()


def by_model(scores: pd.DataFrame, **where: Any) -> dict[Any, pd.DataFrame]:
    """Each model's scores by user (or by trip), as :func:`seqrec.compare` takes them.

    ``where`` picks one configuration and match, as in ``by_model(scores, match="best")``. A user's
    scores under several seeds are averaged.
    """
    scores, case = selected(scores, where), _case(scores)
    if scores.duplicated(["model", case, *scores.columns.intersection(["seed"])]).any():
        raise SeqrecError("name one configuration and match of the study, such as match='mean'")
    found = {}
    for label, rows in scores.groupby("model", sort=False):
        table = rows.set_index(case).drop(columns=[*LABELS, "user_id"], errors="ignore")
        if table.index.has_duplicates:
            table = table.groupby(level=0, sort=False).mean(numeric_only=True)
        found[label] = table
    return found


def selected(scores: pd.DataFrame, where: dict[str, Any]) -> pd.DataFrame:
    """The rows that have these values in these columns."""
    check_columns("the study", scores.columns, ["model", _case(scores), *where])
    for column, value in where.items():
        scores = scores[scores[column] == value]
    if scores.empty:
        raise SeqrecError("name one configuration and match of the study, such as match='mean'")
    return scores


def _case(scores: pd.DataFrame) -> str:
    """What a mean is taken over: trips, as in the literature on them, and else users."""
    return "query_id" if "query_id" in scores.columns and "f1" in scores.columns else "user_id"
