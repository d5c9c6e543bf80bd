"""Choose each model's settings on validation data, carved from the training data."""

import logging
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.study.entrants import changed
from seqrec.study.pieces import Piece, Result, Runner, aims, quietly
from seqrec.study.tasks import Task, Trial
from seqrec.study.trials import sampled, shards

VALIDATION_USERS = 2_000  # settings that so many users cannot tell apart are as good as each other
AS_GIVEN = "as given"

logger = logging.getLogger("seqrec")


class Choice(NamedTuple):
    """A model, and in words how its settings differ from those that it was given."""

    model: Any
    settings: str = AS_GIVEN


def candidates(model: Any) -> list[Choice]:
    """The model as given, and then its ``search``. A setting that is not its default is held."""
    defaults = {each.name: each.default for each in model.setting_fields()}
    found = {AS_GIVEN: model}
    for point in model.search:
        now = {name: getattr(model, name) for name in point}
        free = [name for name in point if now[name] == defaults.get(name, now[name])]
        if new := {name: point[name] for name in free if point[name] != now[name]}:
            text = " ".join(f"{name}={value}" for name, value in new.items())
            found[text] = changed(model, **new)
    return [Choice(each, text) for text, each in found.items()]


def choose(
    task: Task,
    trials: list[Trial],
    models: dict[Any, Any],
    matches: tuple[str, ...],
    runner: Runner,
    sample: int | None,
) -> dict[tuple[Any, Trial, str], Choice]:
    """For each label, trial and match, the candidate with the best validation score.

    Ties go to the model as given, and a candidate that refuses the data drops out.
    """
    task = replace(task, variants=("L",), untouched=False)  # no more than tuning reads
    searches = {label: candidates(model) for label, model in models.items() if model.search}
    sources = dict.fromkeys(task.tuned_on(trial, trials) for trial in trials if searches)
    size = min(sample or VALIDATION_USERS, VALIDATION_USERS)
    pieces, tags = [], []
    for source in sources:
        for shard in _validation(task, source, size, runner.shard_size):
            for label, search in searches.items():
                for number, (model, _) in enumerate(search):
                    for aim in aims(model, matches):
                        pieces.append(Piece(model, shard, aim))
                        tags.append((label, source, number))

    results = dict(runner.run(task, pieces, "tuning"))
    refused = {tag for at, tag in enumerate(tags) if not isinstance(results[at], Result)}
    totals: dict[Any, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for at, (label, source, number) in enumerate(tags):
        if (label, source, number) not in refused:
            # All candidates are scored on the same users, so totals rank them as means would.
            for match, total in results[at].scores.groupby("match")[task.metric].sum().items():
                totals[label, source, match][number] += total

    best = {key: int(pd.Series(each).round(9).idxmax()) for key, each in totals.items()}
    return {
        (label, trial, match): search[best.get((label, task.tuned_on(trial, trials), match), 0)]
        for label, search in searches.items()
        for trial in trials
        for match in matches
    }


def _validation(task: Task, trial: Trial, size: int, shard_size: int) -> list[Trial]:
    try:
        with quietly():
            trials = sampled(task.validation(trial), size, task.seed)
    except SeqrecError:
        logger.warning("The training data is too small to validate on: settings stay as given")
        return []
    return [shard for group in shards(task, trials, shard_size) for shard in group]
