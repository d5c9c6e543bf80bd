"""Who leads, by how much, and how surely."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from seqrec.core.errors import SeqrecError, check_choice, check_columns
from seqrec.metrics import compare
from seqrec.study.tables import by_model, main_metric, selected

_GROUPS = ["configuration", "match"]


def leaderboard(
    scores: pd.DataFrame,
    metric: str | None = None,
    against: Any = None,
    also: Sequence[str] = (),
    **where: Any,
) -> pd.DataFrame:
    """Rank the models of a study, and test each against one of them on the same users.

    Parameters
    ----------
    scores, where
        As in :func:`by_model`. Where several configurations or matches remain, each is ranked by
        itself, and they come first in the index.
    metric, also
        The score that ranks, by default the task's main one; and others, whose means are added.
    against
        The model that the others are set against; by default the leader.

    Returns
    -------
    DataFrame
        A row a model, best first: the columns of :func:`seqrec.compare`, with ``metric``,
        ``users`` and ``p``, from a paired t-test, corrected for all the comparisons of the table
        by Benjamini and Hochberg's method. With seeds, a user's scores are averaged over them, and
        ``spread`` is the standard deviation of the seeds' means. With tuning, ``settings`` is what
        was chosen most often.

    Examples
    --------
    >>> import seqrec
    >>> scores = seqrec.run_study("demo", ["popular", "random"], seeds=[0, 1], sample=100)
    >>> board = leaderboard(scores, against="popular")
    >>> bool(board.spread["popular"] == 0 < board.spread["random"])
    True
    """
    scores, metric = selected(scores, where), metric or main_metric(scores)
    check_columns("the study", scores.columns, [metric, *also])
    if scores[metric].isna().all():
        raise SeqrecError(f"no held-out target is of the kind that {metric} scores")
    groups = [key for key in _GROUPS if key in scores.columns and scores[key].nunique() > 1]
    if groups:
        parts = scores.groupby(groups, sort=False)
        boards = {key: _board(rows, metric, against, also) for key, rows in parts}
        board = pd.concat(boards, names=groups)
    else:
        board = _board(scores, metric, against, also)
    if (tested := board["p"].notna()).any():
        board.loc[tested, "p"] = stats.false_discovery_control(board["p"][tested])
    return board


@dataclass(frozen=True)
class Lead:
    """A model against its strongest rival: both means, and their paired ``difference``.

    ``low`` and ``high`` are its 95% interval, and ``p`` is corrected for the number of rivals.
    """

    model: Any
    rival: Any
    mean: float
    rival_mean: float
    difference: float
    low: float
    high: float
    p: float
    users: int

    @property
    def ratio(self) -> float:
        return self.mean / self.rival_mean if self.rival_mean else np.nan

    @property
    def verdict(self) -> str:
        """``leads``, ``ties`` or ``trails``, by the side of 0 on which the interval lies."""
        if np.isnan(self.p):
            return "ties"
        return "leads" if self.low > 0 else "trails" if self.high < 0 else "ties"


def lead(
    scores: pd.DataFrame,
    model: Any,
    metric: str | None = None,
    rivals: Iterable[Any] | None = None,
    **where: Any,
) -> Lead:
    """The lead of a model over the one of ``rivals`` (by default all others) that scores highest.

    Examples
    --------
    >>> ndcg = [0.5, 0.9, 0.4, 0.7, 0.1, 0.2]
    >>> scores = pd.DataFrame({"model": list("aabbcc"), "user_id": [1, 2] * 3, "ndcg": ndcg})
    >>> found = lead(scores, "a")
    >>> found.rival, round(found.difference, 2)
    ('b', 0.15)
    """
    labels = list(by_model(scores, **where))
    check_choice("model", str(model), list(map(str, labels)))
    field = [label for label in (labels if rivals is None else rivals) if label != model]
    if not set(field) & set(labels):
        raise SeqrecError(f"the study has no rival of {model}: add a model to it")
    board = leaderboard(scores[scores["model"].isin([model, *field])], metric, model, (), **where)
    rival = board.index.drop(model)[0]
    theirs = board.loc[rival]
    return Lead(
        model,
        rival,
        mean=float(board["mean"][model]),
        rival_mean=float(theirs["mean"]),
        difference=-float(theirs["difference"]),
        low=-float(theirs["difference_high"]),
        high=-float(theirs["difference_low"]),
        p=float(theirs["p"]),
        users=int(theirs["users"]),
    )


def _board(scores: pd.DataFrame, metric: str, against: Any, also: Sequence[str]) -> pd.DataFrame:
    """One configuration and match, with p-values that are not yet corrected."""
    tables = by_model(scores)
    defined = {label: table.dropna(subset=metric) for label, table in tables.items()}
    board = compare(defined, metric, against)
    anchor = board.index[0] if against is None else against
    gaps = {label: table[metric] - defined[anchor][metric] for label, table in defined.items()}
    board.insert(0, "metric", metric)
    board.insert(4, "users", len(defined[anchor]))
    board["p"] = [np.nan if label == anchor else _p_value(gaps[label]) for label in board.index]
    if "seed" in scores.columns and scores["seed"].nunique() > 1:
        means = scores.groupby(["model", "seed"], sort=False)[metric].mean()
        board.insert(2, "spread", means.groupby(level="model", sort=False).std())
    for name in also:
        board[name] = [tables[label][name].mean() for label in board.index]
    if "settings" in scores.columns:
        chosen = scores.groupby("model", sort=False)["settings"]
        board["settings"] = chosen.agg(lambda texts: texts.mode()[0])
    return board


def _p_value(gaps: pd.Series) -> float:
    if len(gaps) < 2:
        return np.nan
    if np.ptp(gaps.to_numpy()) < 1e-12:  # with no variance, the t-test has no answer
        return float(abs(gaps.iloc[0]) < 1e-12)
    return float(stats.ttest_1samp(gaps, 0).pvalue)
