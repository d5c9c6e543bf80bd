"""Fit several action models on one log, and score them on the same held-out targets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from seqrec import data
from seqrec.actions.base import ActionModel
from seqrec.core import registry
from seqrec.core.errors import SeqrecError, check_choice
from seqrec.core.progress import progress
from seqrec.data.holdout import Holdout, among, check_target
from seqrec.data.logs import NAMED_LOGS
from seqrec.metrics import compare, evaluate_items, summarize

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
    models: dict[str, ActionModel]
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
    models: list[str] | Mapping[str, str | ActionModel] | None = None,
    k: int = 10,
    seed: int = 0,
    cuts: int | None = None,
    horizon: str = "7D",
) -> Comparison:
    """Compare action models on any log, beside the rules and target-only ALS.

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

    Examples
    --------
    >>> table = compare_actions("demo", "buy", ["mmf"]).table()
    >>> bool(table.hr["mmf"] > table.hr["als"] > table.hr["popular"])
    True
    """
    log, target = load_actions(source, target)
    holdouts, protocol = _holdouts(source, log, target, seed, cuts, horizon)
    known = registry.models("actions")
    chosen = models if isinstance(models, Mapping) else {name: name for name in models or known}
    fitted: dict[str, ActionModel] = {}
    for label, model in {**{name: name for name in BASELINES}, **chosen}.items():
        if isinstance(model, ActionModel):
            fitted[label] = replace(model, target=target)
            continue
        check_choice("action model", model, known)
        if data.has_times(holdouts[0].train) or not known[model].needs_times:
            fitted[label] = known[model](target, seed=seed)
    scores, lists = {}, {}
    for label, model in progress(fitted.items(), "comparing"):
        scored, listed = zip(*(_trial(model, holdout, k) for holdout in holdouts), strict=True)
        scores[label] = pd.concat(scored).groupby("user_id", sort=False).mean()
        lists[label] = pd.concat(listed, ignore_index=True)
    return Comparison(scores, lists, fitted, holdouts[-1], target, protocol)


def load_actions(
    source: str | Path | pd.DataFrame, target: str | None = None
) -> tuple[pd.DataFrame, str]:
    """A log and its target action: ``target``, or else :func:`seqrec.data.likely_target`."""
    log = data.load(source)
    target = data.likely_target(log) if target is None else target
    if target is None:
        raise SeqrecError("this log does not tell actions apart: it needs an action column")
    check_target(log, target)
    return log, target


def _holdouts(
    source: object, log: pd.DataFrame, target: str, seed: int, cuts: int | None, horizon: str
) -> tuple[list[Holdout], str]:
    if isinstance(source, str) and f"{source}-test" in NAMED_LOGS:
        test = data.load(f"{source}-test")
        if (test["action"] == target).all():
            return [Holdout(log, test[["user_id", "item_id"]])], "the published test set"
    if not data.has_times(log):
        holdouts, protocol = [data.hold_out(log, target, seed)], "one hidden target a user"
    elif cuts is None:
        holdouts, protocol = [data.hold_out(log, target)], "one cut-off in time"
    else:
        holdouts, protocol = (
            data.rolling_cuts(log, target, cuts, horizon),
            "rolling cut-offs in time",
        )
    holdouts = [
        h for h in holdouts if len(h.truth) and (h.train["action"].astype(str) == str(target)).any()
    ]
    if not holdouts:
        raise SeqrecError(
            f"too few users repeat {target!r} to compare models: with {protocol}, there is none "
            "to learn from, or none to find on a known user and item"
        )
    return holdouts, protocol


def _trial(model: ActionModel, holdout: Holdout, k: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    train, truth = holdout
    model.fit(train)
    recs, fresh = (model.recommend(train, k, truth["user_id"], only) for only in (False, True))
    scores, unseen = (evaluate_items(lists, truth, k, train) for lists in (recs, fresh))
    scores = scores.assign(hr_untouched=unseen["hr_unseen"], ndcg_untouched=unseen["ndcg_unseen"])
    return scores, recs.assign(hit=among(recs, truth))
