"""The five tasks: what each hides, how it asks a model, and how it scores the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import pandas as pd

from seqrec import metrics
from seqrec.core.ids import encode, locate
from seqrec.core.interactions import Interactions
from seqrec.data import splits
from seqrec.data.reading.options import REPAIRS
from seqrec.metrics.answers import after_start
from seqrec.metrics.overlap import VARIANTS

VALIDATION_PARTS = 3  # a third of the training trips is asked, and the rest is learned from
VALIDATION_CUTS = 4  # enough to even out one odd week


@dataclass(frozen=True, eq=False)
class Trial:
    """One fit's worth of data. ``known`` is all that is not hidden, and ``train`` is fitted on."""

    train: Any
    known: pd.DataFrame
    history: Any
    truth: pd.DataFrame
    queries: pd.DataFrame | None = None
    configuration: str = ""

    def of_users(self, keep: Any) -> "Trial":
        """The trial with only those rows of its truth that the mask ``keep`` marks."""
        queries = None if self.queries is None else self.queries[keep]
        return replace(self, truth=self.truth[keep], queries=queries)


@dataclass(frozen=True)
class Task:
    """A task with its options, which are those of :func:`seqrec.run_study`."""

    name: ClassVar[str]
    family: ClassVar[str] = "sequences"
    needs: ClassVar[frozenset[str]] = frozenset()  #: the options that a model must obey
    keys: ClassVar[tuple[str, ...]] = ()  #: the columns that tell its tables of scores apart
    metric: ClassVar[str] = "rougeL_f"  #: the score that ranks models, and that tuning raises

    k: int = 10
    variants: tuple[str, ...] = VARIANTS
    strict: bool = False
    fit_on: str = "known"
    newcomers: str = "popular"
    seed: int = 0
    target: str = ""
    repeats: str | bool = "auto"
    cuts: int | None = None
    horizon: str = "7D"
    folds: int = 10
    untouched: bool = False

    def trials(self, source: Any, configurations: Sequence[str]) -> list[Trial]:
        """The trials that hide a part of the data."""
        parts = splits.split(source, self.strict)
        tables: dict[int, pd.DataFrame] = {}
        found = []
        for name in configurations:
            task = parts.task(name)
            # The tasks' tables nest, so equal sizes mean equal tables, which then share a fit.
            train = tables.setdefault(len(getattr(task, self.fit_on)), getattr(task, self.fit_on))
            found.append(Trial(train, task.known, task.history, *self._cases(task), name))
        return found

    def validation(self, trial: Trial) -> list[Trial]:
        """Trials of the same kind, carved from what this one knows."""
        return self.trials(trial.known, [trial.configuration])

    def tuned_on(self, trial: Trial, trials: list[Trial]) -> Trial:
        """The trial on whose validation data this one's settings are chosen."""
        return trial

    def coded(self, trials: list[Trial]) -> Iterator[Trial]:
        """The trials in the form that models compute on, so that all share one coding."""
        corpora: dict[int, Interactions] = {}
        for trial in trials:
            if id(trial.train) not in corpora:
                corpora[id(trial.train)] = Interactions.of(trial.train)
            corpus = corpora[id(trial.train)]
            yield replace(trial, train=corpus, history=Interactions.of(trial.history, corpus.items))

    def narrowed(self, shard: Trial) -> Trial:
        """A coded trial with only the histories that its truth calls for."""
        users = encode(shard.truth["user_id"])[1]
        if self.newcomers == "none":
            users = users[users.isin(shard.history.users)]
        return replace(shard, history=shard.history.select(users))

    def answer(self, model: Any, shard: Trial) -> pd.DataFrame:
        """A fitted model's recommendations."""
        raise NotImplementedError

    def score(self, recs: pd.DataFrame, shard: Trial, match: str) -> pd.DataFrame:
        """A row a user, or a trip, with the ids in its index."""
        raise NotImplementedError

    def _cases(self, task: splits.Task) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The truth and the queries."""
        return task.truth[["user_id", "sequence"]], None


class Lists(Task):
    """Given a history, predict later sequences."""

    name = "lists"
    keys = "configuration", "match"

    def answer(self, model: Any, shard: Trial) -> pd.DataFrame:
        return model.recommend(shard.history, self.k)

    def score(self, recs: pd.DataFrame, shard: Trial, match: str) -> pd.DataFrame:
        return metrics.evaluate(recs, shard.truth, match, self.k, self.variants, check_ids=False)


class Continue(Task):
    """Given a history and the first half of a later sequence, predict the rest of it."""

    name = "continue"
    needs = frozenset({"start"})
    keys: ClassVar[tuple[str, ...]] = "configuration", "match"

    def answer(self, model: Any, shard: Trial) -> pd.DataFrame:
        return model.recommend(shard.history, self.k, queries=shard.queries)

    def score(self, recs: pd.DataFrame, shard: Trial, match: str) -> pd.DataFrame:
        rests = after_start(recs, shard.queries)
        return metrics.evaluate_continuations(rests, shard.truth, match, self.k, self.variants)

    def _cases(self, task: splits.Task) -> tuple[pd.DataFrame, Any]:
        asked = splits.continuations(task)
        return after_start(asked.truth, asked.queries), asked.queries


class Next(Continue):
    """Given the same, predict the next item."""

    name = "next"
    needs = frozenset({"start", "length"})
    keys = ("configuration",)
    metric = "mrr"

    def score(self, recs: pd.DataFrame, shard: Trial, match: str) -> pd.DataFrame:
        items = recs.assign(item_id=[sequence[-1] for sequence in recs["sequence"]])
        return metrics.evaluate_next(items, shard.truth, self.k, check_ids=False)

    def _cases(self, task: splits.Task) -> tuple[pd.DataFrame, Any]:
        rests, queries = super()._cases(task)
        truth = rests[["query_id", "user_id"]].assign(
            item_id=[rest[0] for rest in rests["sequence"]]
        )
        return truth, queries.assign(length=queries["start"].map(len) + 1)


class Trip(Task):
    """Given the start, end and length of a held-out sequence, predict it."""

    name = "trip"
    needs = frozenset({"start", "end", "length"})
    metric = "f1"

    def trials(self, source: Any, configurations: Sequence[str]) -> list[Trial]:
        return self._trials(splits.trip_folds(source, self.folds, self.seed))

    def validation(self, trial: Trial) -> list[Trial]:
        return self._trials(splits.trip_folds(trial.known, VALIDATION_PARTS, self.seed)[:1])

    def answer(self, model: Any, shard: Trial) -> pd.DataFrame:
        # Where no known trip comes back to a place, a model is not asked for one that does.
        trips = shard.train.sequences
        visits = trips.rows.astype("int64") << 32 | trips.codes
        revisits = len(pd.unique(visits)) < len(visits) or "revisits" not in model.options
        return model.recommend(None, 1, queries=shard.queries, revisits=revisits)

    def score(self, recs: pd.DataFrame, shard: Trial, match: str) -> pd.DataFrame:
        return metrics.evaluate_trips(recs, shard.truth)

    def _trials(self, folds: list[splits.Questions]) -> list[Trial]:
        return [Trial(f.known, f.known, f.history, f.truth, f.queries) for f in folds]


class Items(Task):
    """Given actions up to a cut-off, predict later target actions. Its source is hold-outs."""

    name = "items"
    family = "actions"
    metric = "ndcg"

    def trials(self, source: Any, configurations: Sequence[str]) -> list[Trial]:
        return [Trial(train, train, train, truth[splits.PAIR]) for train, truth in source]

    def validation(self, trial: Trial) -> list[Trial]:
        cuts = self.cuts and min(self.cuts, VALIDATION_CUTS)
        held = splits.holdouts(
            trial.known, self.target, self.seed, cuts, self.horizon, self.repeats
        )
        return self.trials(held, [])

    def tuned_on(self, trial: Trial, trials: list[Trial]) -> Trial:
        return trials[0]  # what the first cut-off knows, every later one knows too

    def coded(self, trials: list[Trial]) -> Iterator[Trial]:
        return iter(trials)  # an item model codes a log by its own target

    def narrowed(self, shard: Trial) -> Trial:
        history = shard.train[
            locate(encode(shard.truth["user_id"])[1], shard.train["user_id"]) >= 0
        ]
        history.attrs["keep"] = REPAIRS  # the log is clean, and a few users' rows may not look so
        return replace(shard, history=history)

    def answer(self, model: Any, shard: Trial) -> pd.DataFrame:
        users = shard.truth["user_id"].unique()
        asked = [False, True] if self.untouched else [False]
        lists = [model.recommend(shard.history, self.k, users, only) for only in asked]
        if self.untouched:
            lists = [each.assign(untouched=only) for each, only in zip(lists, asked, strict=True)]
        recs = pd.concat(lists, ignore_index=True)
        return recs.assign(hit=splits.among(recs, shard.truth))

    def score(self, recs: pd.DataFrame, shard: Trial, match: str) -> pd.DataFrame:
        def scored(lists: pd.DataFrame) -> pd.DataFrame:
            given = shard.truth, self.k, shard.history, self.target
            return metrics.evaluate_items(lists, *given, check_ids=False)

        if not self.untouched:
            return scored(recs)
        fresh = scored(recs[recs["untouched"]])
        extra = {"hr_untouched": fresh["hr_unseen"], "ndcg_untouched": fresh["ndcg_unseen"]}
        return scored(recs[~recs["untouched"]]).assign(**extra)


TASKS: dict[str, type[Task]] = {kind.name: kind for kind in (Lists, Continue, Next, Trip, Items)}
