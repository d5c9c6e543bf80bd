"""The steps of a study: choose settings, run each model and seed on each shard, stack the rows."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.study.entrants import changed
from seqrec.study.pieces import Piece, Result, Runner, aims
from seqrec.study.tables import LABELS
from seqrec.study.tasks import Task, Trial
from seqrec.study.trials import sampled, shards
from seqrec.study.tuning import Choice, choose

logger = logging.getLogger("seqrec")


class Outcome(NamedTuple):
    """Tidy tables of scores and lists, and each label's model as fitted on the last trial."""

    scores: pd.DataFrame
    lists: pd.DataFrame
    models: dict[Any, Any]


@dataclass
class Study:
    """Models x trials x seeds. A model in ``optional`` is left out if it refuses the data."""

    task: Task
    trials: list[Trial]
    models: dict[Any, Any]
    optional: Collection[Any] = ()
    matches: tuple[str, ...] = ("mean",)
    seeds: tuple[int, ...] = ()
    tune: bool = False
    sample: int | None = None
    with_lists: bool = False
    with_models: bool = False
    runner: Runner = field(default_factory=Runner)

    def conduct(self) -> Outcome:
        rows = list(self._pieces())
        results = self._results(rows)
        done = [(labels, results[piece]) for labels, piece in rows if piece in results]
        scores = self._stack([(labels, result.scores) for labels, result in done])
        if self.task.family == "actions" and len(self.trials) > 1:  # a user may meet several cuts
            keys = [*scores.columns.intersection(LABELS), "user_id"]
            scores = scores.groupby(keys, sort=False, as_index=False).mean()
        lists = pd.DataFrame()
        if self.with_lists:
            lists = self._stack([(labels, result.lists) for labels, result in done])
        fitted = {labels["model"]: result.model for labels, result in done if result.model}
        return Outcome(scores, lists, fitted)

    def _pieces(self) -> Iterator[tuple[dict[str, Any], Piece]]:
        """Each piece after the labels of its rows. A model without a seed runs once for all."""
        trials = sampled(self.trials, self.sample, self.task.seed)
        parts = dict(zip(trials, shards(self.task, trials, self.runner.shard_size), strict=True))
        chosen = {}
        if self.tune:
            chosen = choose(self.task, trials, self.models, self.matches, self.runner, self.sample)
        seeded: dict[tuple[int, int | None], Any] = {}
        pieces: dict[Any, Piece] = {}
        for label, given in self.models.items():
            for seed, trial in ((seed, trial) for seed in self.seeds or [None] for trial in trials):
                choices = [chosen.get((label, trial, m), Choice(given)) for m in self.matches]
                for (model, settings), matches in _grouped(choices, self.matches):
                    if seed is not None and hasattr(model, "seed"):
                        model = seeded.setdefault((id(model), seed), changed(model, seed=seed))
                    labels = {"model": label, "configuration": trial.configuration}
                    labels |= {"seed": seed, "settings": settings}
                    keep = self.with_models and trial is trials[-1]
                    for shard in parts[trial]:
                        piece = Piece(model, shard, matches, self.with_lists, keep)
                        yield labels, pieces.setdefault((label, id(model), shard, matches), piece)

    def _results(self, rows: list[tuple[dict[str, Any], Piece]]) -> dict[Piece, Result]:
        """The results of the models that refused none of their pieces."""
        label_of = {piece: labels["model"] for labels, piece in rows}
        pieces, results, refusals = list(label_of), {}, {}
        for at, result in self.runner.run(self.task, pieces, "study"):
            label = label_of[pieces[at]]
            if isinstance(result, Result):
                results[pieces[at]] = result
            elif label in self.optional:
                refusals[label] = result
            else:
                raise result
        if len(refusals) == len(self.models):
            raise SeqrecError(*next(iter(refusals.values())).args)
        for label, refusal in refusals.items():
            logger.info("Left out %s: %s", label, refusal)
        return {piece: each for piece, each in results.items() if label_of[piece] not in refusals}

    def _stack(self, tables: list[tuple[dict[str, Any], Any]]) -> pd.DataFrame:
        """One table, with the labels that apply to this study as its first columns."""
        labelled = [
            table.assign(**{name: [value] * len(table) for name, value in labels.items()})
            for labels, table in tables
        ]
        stacked = pd.concat(labelled, ignore_index=True)
        first = ["model", *self.task.keys, *["seed"] * bool(self.seeds), *["settings"] * self.tune]
        return stacked[[*first, *stacked.columns.drop(LABELS)]]


def _grouped(
    choices: list[Choice], matches: tuple[str, ...]
) -> Iterator[tuple[Choice, tuple[str, ...]]]:
    """Each distinct choice with the matches that one list of it serves."""
    texts = [choice.settings for choice in choices]
    for text in dict.fromkeys(texts):
        choice = choices[texts.index(text)]
        served = tuple(match for match, each in zip(matches, texts, strict=True) if each == text)
        for aim in aims(choice.model, served):
            yield choice, aim
