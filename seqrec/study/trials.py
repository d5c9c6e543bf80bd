"""From what a user gives to the trials of a study, and from those to shards of work."""

import logging
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqrec import data
from seqrec.actions.coding import training_log
from seqrec.core.errors import SeqrecError
from seqrec.core.ids import encode
from seqrec.data import splits
from seqrec.study.pieces import quietly
from seqrec.study.tasks import Task, Trial

logger = logging.getLogger("seqrec")


def load_actions(
    source: str | Path | pd.DataFrame, target: str | None = None
) -> tuple[pd.DataFrame, str]:
    """A log and its target action: ``target``, or else :func:`seqrec.data.likely_target`."""
    # A table was read, and reported, by whoever made it.
    with quietly() if isinstance(source, pd.DataFrame) else nullcontext():
        log, named = data.load(source), data.named_set(source)
    if target is None:
        target = (named and named.target) or data.likely_target(log)
    if target is None:
        raise SeqrecError("this log does not tell actions apart: name the target action")
    return splits.with_action(log, target), str(target)


def held_out(task: Task, source: Any) -> tuple[Task, list[splits.Holdout]]:
    """The hold-outs of the items task, and that task with its target and repeats settled.

    ``source`` is a log, a name or path, or hold-outs. A named set may have a published test part.
    """
    if isinstance(source, splits.Holdout | list):
        found = source if isinstance(source, list) else [source]
        target = load_actions(found[0].train, task.target or None)[1]
    else:
        log, target = load_actions(source, task.target or None)
        log = training_log(log, target)
        found = _published(source, log, target, task.repeats) or splits.holdouts(
            log, target, task.seed, task.cuts, task.horizon, task.repeats
        )
    _report(found, target)
    return replace(task, target=target, repeats=found[0].repeats), found


def _report(found: list[splits.Holdout], target: str) -> None:
    held = found[0]
    notes = ["repeats count" if held.repeats else "repeats do not count"]
    if not splits.has_times(held.train) and not splits.is_target(held.train, target).all():
        notes.append("without times, a user's other actions on a hidden item stay in training")
    targets = sum(len(each.truth) for each in found)
    message = "Hid %d of the %r actions (%s); %s"
    logger.info(message, targets, target, held.protocol, "; ".join(notes))


def _published(
    source: Any, log: pd.DataFrame, target: str, repeats: str | bool
) -> list[splits.Holdout]:
    named = data.named_set(source)
    if not (named and named.test):
        return []
    test = data.load(named.test)
    if not splits.is_target(test, target).all():
        return []
    allowed = splits.allows_repeats(repeats, log, target)
    return [splits.Holdout(log, test[splits.PAIR], allowed, protocol="the published test set")]


def prepare(task: Task, source: Any, configurations: tuple[str, ...]) -> tuple[Task, list[Trial]]:
    """A task with nothing left to decide, and its trials."""
    if task.family == "actions":
        task, source = held_out(task, source)
    elif isinstance(source, str | Path):
        source = data.sessionize(data.load(source))
    return task, task.trials(source, configurations)


def sampled(trials: list[Trial], size: int | None, seed: int) -> list[Trial]:
    """The trials with at most ``size`` test users a configuration. Models still learn from all."""
    if size is None:
        return trials
    found = []
    for name in dict.fromkeys(trial.configuration for trial in trials):
        group = [trial for trial in trials if trial.configuration == name]
        users = pd.concat([trial.truth["user_id"] for trial in group]).unique()
        chosen = users[np.random.default_rng(seed).permutation(len(users))[:size]]
        if len(chosen) < len(users):
            logger.info("Testing a sample of %d of the %d users", len(chosen), len(users))
        found += [trial.of_users(trial.truth["user_id"].isin(chosen)) for trial in group]
    return [trial for trial in found if len(trial.truth)]


def shards(task: Task, trials: list[Trial], size: int) -> list[list[Trial]]:
    """For each trial, coded parts of ``size`` test users, which share its training data."""
    found = []
    for trial in task.coded(trials):
        number = encode(trial.truth["user_id"])[0] // size
        found.append([task.narrowed(trial.of_users(number == at)) for at in np.unique(number)])
    return found
