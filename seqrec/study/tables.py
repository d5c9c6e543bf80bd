"""What goes into a study, and views of what comes out."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns
from seqrec.metrics import summarize

KEYS = ["model", "configuration", "match"]


def paper_grid() -> list[dict[str, Any]]:
    """The 30 settings of ``FastTextSeq`` that the sequence paper tried.

    CBOW and skip-gram, each with ``max_n`` 1 to 10 at 100 dimensions and with 10 to 250
    dimensions at ``max_n`` 5.

    >>> len(paper_grid()), paper_grid()[0]
    (30, {'sg': False, 'dim': 100, 'max_n': 1})
    """
    points = [(100, n) for n in range(1, 11)] + [(dim, 5) for dim in (10, 50, 150, 200, 250)]
    return [{"sg": sg, "dim": dim, "max_n": n} for dim, n in points for sg in (False, True)]


def summarize_study(
    scores: pd.DataFrame, metrics: str | Sequence[str] = "rougeL_f", by: Sequence[str] = KEYS
) -> pd.DataFrame:
    """Means with 95% intervals over users, for each group of a study's rows.

    A user's rows within a group (one a seed, say) are averaged first.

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
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    check_columns("the study", scores.columns, [*by, "user_id", *names])
    groups = {
        key: summarize(rows.groupby("user_id", sort=False)[names].mean())
        for key, rows in scores.groupby(list(by), sort=False)
    }
    return pd.concat(groups, names=list(by)).reset_index()


def by_model(scores: pd.DataFrame, **where: Any) -> dict[Any, pd.DataFrame]:
    """Each model's scores by user, as :func:`seqrec.compare` takes them.

    ``where`` picks one configuration and match, as in ``by_model(scores, match="best")``.
    """
    check_columns("the study", scores.columns, ["model", "user_id", *where])
    for column, value in where.items():
        scores = scores[scores[column] == value]
    if scores.empty or scores.duplicated(["model", "user_id"]).any():
        raise SeqrecError("name one configuration and match of the study, such as match='mean'")
    return {
        label: rows.drop(columns=KEYS, errors="ignore").set_index("user_id")
        for label, rows in scores.groupby("model", sort=False)
    }
