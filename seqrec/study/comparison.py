"""A study of the items task beside fixed baselines, as tables by model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec.core import registry
from seqrec.core.errors import SeqrecError, check_choice
from seqrec.data.splits import Holdout, has_times
from seqrec.metrics import compare, summarize
from seqrec.study.conduct import Study
from seqrec.study.entrants import entrants, usual_models
from seqrec.study.run import new_task
from seqrec.study.tables import LABELS, by_model
from seqrec.study.trials import held_out

BASELINES = ["popular", "trending", "own", "als"]


@dataclass(frozen=True)
class Comparison:
    """What :func:`compare_actions` found.

    Attributes
    ----------
    scores
        For each model, a row a user, averaged over the cut-offs: the columns of
        :func:`seqrec.evaluate_items`, and ``hr_untouched`` and ``ndcg_untouched`` for the unseen
        targets when only untouched items are asked for.
    lists
        For each model, its lists at every cut-off, with a column that marks each ``hit``.
    models, holdout
        The fitted models, and the data that they were fitted and scored on, at the last cut-off.
    target, protocol
        The target action, and in words how it was held out.
    """

    scores: dict[str, pd.DataFrame]
    lists: dict[str, pd.DataFrame]
    models: dict[str, Any]
    holdout: Holdout
    target: str
    protocol: str

    def scores_on(self, metric: str) -> dict[str, pd.DataFrame]:
        """``scores`` of the users for whom a metric is defined; empty if there is none."""
        check_choice("metric", metric, list(self.scores["popular"]))
        defined = {name: each.dropna(subset=metric) for name, each in self.scores.items()}
        return {name: each for name, each in defined.items() if len(each)}

    def board(self, metric: str = "hr", against: str | None = None) -> pd.DataFrame:
        """:func:`seqrec.compare` on one metric."""
        if not (scores := self.scores_on(metric)):
            raise SeqrecError(f"no held-out target is of the kind that {metric} scores")
        return compare(scores, metric, against)

    def table(self) -> pd.DataFrame:
        """A row a model, best first: the hit rate with its 95% interval, NDCG, and the hit rate on
        seen targets, on unseen ones, and on unseen ones in a list of untouched items."""
        hits = summarize(pd.DataFrame({name: each["hr"] for name, each in self.scores.items()}))
        means = pd.DataFrame({name: each.mean() for name, each in self.scores.items()}).T
        table = hits[["mean", "low", "high"]].rename(columns={"mean": "hr"})
        table = table.join(means[["ndcg", "hr_seen", "hr_unseen", "hr_untouched"]])
        return table.sort_values("hr", ascending=False, kind="stable").rename_axis("model")


def compare_actions(
    source: str | Path | pd.DataFrame,
    target: str | None = None,
    models: list[str] | Mapping[str, Any] | None = None,
    k: int = 10,
    seed: int = 0,
    cuts: int | None = None,
    horizon: str = "7D",
    repeats: str | bool = "auto",
    tune: bool = False,
) -> Comparison:
    """Compare action models on any log, beside the rules and target-only ALS.

    This is a view of :func:`seqrec.run_study`, which also offers seeds, a cache and Dask.

    Parameters
    ----------
    source
        A log, or a name or path for :func:`seqrec.load`. A named set that has a test part is
        scored on it; any other log is split by :func:`seqrec.data.hold_out`.
    target
        The action to predict; by default the one that sounds most like a goal.
    models
        Names from ``MODELS`` (by default all), or labels with a name or a model each. Models are
        copied, and the baselines are always added. A model given by name is left out if it needs
        times and the log has none.
    cuts, horizon
        With times, use this many rolling cut-offs in place of one, each with ``horizon`` of truth.
    repeats, tune
        As in :func:`seqrec.run_study`. Where repeats count, ``buy_again`` is a baseline too.

    Examples
    --------
    >>> table = compare_actions("demo", "buy", ["mmf"]).table()
    >>> bool(table.hr["mmf"] > table.hr["als"] > table.hr["popular"])
    True
    """
    options = {"k": k, "seed": seed, "cuts": cuts, "horizon": horizon, "repeats": repeats}
    task, holdouts = held_out(new_task("items", target, untouched=True, **options), source)
    baselines = [*BASELINES, *["buy_again"] * holdouts[0].repeats]
    names = [] if isinstance(models, Mapping) else models or usual_models("actions")
    given = {name: name for name in [*baselines, *names]}
    chosen = {}
    for label, model in (given | dict(models) if isinstance(models, Mapping) else given).items():
        if not isinstance(model, str):
            chosen[label] = model
        elif has_times(holdouts[0].train) or not registry.find("actions", model).needs_times:
            chosen[label] = registry.create("actions", model, target=task.target, seed=seed)
    study = Study(
        task,
        task.trials(holdouts, []),
        entrants(chosen, task),
        optional=() if models else set(names) - set(baselines),
        tune=tune,
        with_lists=True,
        with_models=True,
    )
    scores, rows, fitted = study.conduct()
    lists = {
        label: own.drop(columns=[*LABELS, "untouched"], errors="ignore").reset_index(drop=True)
        for label, own in rows[~rows["untouched"]].groupby("model", sort=False)
    }
    last = holdouts[-1]
    return Comparison(by_model(scores), lists, fitted, last, task.target, last.protocol)
