"""Means with bootstrap intervals over users.

This bootstrap earns its place beside SciPy's: one matrix product resamples every column at once,
in bounded memory, and leaves out the users for whom a metric is undefined.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice, check_columns

RESAMPLES = 2_000  # 50 fall in each tail of a 95% interval
DRAWS_AT_ONCE = 200_000  # few enough to stay in the processor's cache


def summarize(scores: pd.DataFrame, level: float = 0.95, seed: int = 0) -> pd.DataFrame:
    """The mean of each numeric column, with a percentile bootstrap interval over the rows.

    Returns
    -------
    DataFrame
        A row a metric: ``mean``, ``low``, ``high``, and the ``users`` for whom it is defined.

    Examples
    --------
    >>> summarize(pd.DataFrame({"hit": [0, 1] * 50})).round(1).loc["hit"].to_dict()
    {'mean': 0.5, 'low': 0.4, 'high': 0.6, 'users': 100.0}
    """
    if not 0 < level < 1:
        raise SeqrecError(f"level must lie between 0 and 1, not {level}")
    numbers = scores.drop(columns="user_id", errors="ignore").select_dtypes(["number", "bool"])
    if numbers.empty:
        raise SeqrecError("there are no scores to summarize")
    values, n = numbers.to_numpy(float), len(numbers)
    defined = ~np.isnan(values)
    stacked = np.hstack([np.where(defined, values, 0), defined])
    rng, batch, sums = np.random.default_rng(seed), max(1, DRAWS_AT_ONCE // n), []
    for done in range(0, RESAMPLES, batch):
        size = min(batch, RESAMPLES - done)
        draws = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        # How often each resample drew each row, times the rows, is the resample's totals.
        sums.append(np.bincount(draws.ravel(), minlength=size * n).reshape(size, n) @ stacked)
    totals, counts = map(pd.DataFrame, np.hsplit(np.vstack(sums), 2))
    low, high = (totals / counts).quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
    table = {"mean": numbers.mean(), "low": low, "high": high, "users": defined.sum(0)}
    return pd.DataFrame(table).rename_axis("metric")


def compare(
    scores: Mapping[str, pd.DataFrame],
    metric: str = "rougeL_f",
    against: str | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> pd.DataFrame:
    """Rank models, and say how surely each differs from one of them on the same users.

    Parameters
    ----------
    scores
        For each model's name, its table from :func:`evaluate` or :func:`evaluate_items`.
    against
        The model that the others are set against; by default the leader.

    Returns
    -------
    DataFrame
        A row a model, best first: ``mean``, ``low``, ``high``, and its paired ``difference`` with
        ``difference_low`` and ``difference_high``. An interval that holds 0 is a tie.

    Examples
    --------
    >>> weak = pd.DataFrame({"rougeL_f": [0.1, 0.5, 0.8]})
    >>> compare({"weak": weak, "strong": weak + 0.1}).difference_high.round(2).to_dict()
    {'strong': 0.0, 'weak': -0.1}
    """
    for name, each in scores.items():
        check_columns(f"the table of {name}", each.columns, [metric])
    wide = pd.DataFrame({name: each[metric] for name, each in scores.items()}, dtype=float)
    if any(len(each) != len(wide) for each in scores.values()):
        raise SeqrecError("a paired comparison needs every model scored on the same users")
    table = summarize(wide, level, seed).drop(columns="users")
    table = table.sort_values("mean", ascending=False, kind="stable")
    against = table.index[0] if against is None else against
    check_choice("model", against, list(scores))
    gaps = summarize(wide.sub(wide[against], axis=0), level, seed)
    return table.assign(
        difference=gaps["mean"], difference_low=gaps["low"], difference_high=gaps["high"]
    ).rename_axis("model")
