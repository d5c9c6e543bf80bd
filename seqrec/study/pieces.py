"""Runs pieces of a study: each model is fitted once for all the pieces that share its data."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.core.progress import progress
from seqrec.study.cache import Cache
from seqrec.study.tasks import Task, Trial
from seqrec.study.workers import Submit, execute


@dataclass(frozen=True, eq=False)
class Piece:
    """One model's lists for one shard, scored under each of ``matches``."""

    model: Any
    shard: Trial
    matches: tuple[str, ...]
    with_lists: bool = False
    with_model: bool = False


@dataclass(frozen=True, eq=False)
class Result:
    """A piece's scores and, where they were asked for, its lists and its fitted model."""

    scores: pd.DataFrame
    lists: pd.DataFrame | None = None
    model: Any = None


@dataclass
class Runner:
    """Where pieces run, and where their results are kept."""

    client: Any = None
    cache: Cache = field(default_factory=Cache)
    shard_size: int = 10_000

    def run(self, task: Task, pieces: list[Piece], label: str) -> Iterator[tuple[int, Any]]:
        """Each piece's number with its result, or with the SeqrecError of a model that refuses."""
        keys = [self._key(task, piece) for piece in pieces]
        missing = []
        for at, key in enumerate(keys):
            if stored := self.cache.get(key):
                yield at, Result(**stored)
            else:
                missing.append(at)
        plan = partial(_plan, task, {at: pieces[at] for at in missing})
        for at, result in progress(execute(plan, self.client), label, len(missing)):
            if isinstance(result, Result):
                self.cache.put(keys[at], {"scores": result.scores, "lists": result.lists})
            yield at, result

    def _key(self, task: Task, piece: Piece) -> str | None:
        if piece.with_model:  # fitted models are not kept
            return None
        shard = piece.shard
        tables = shard.train, shard.history, shard.truth, shard.queries
        return self.cache.key(piece.model, task, piece.matches, piece.with_lists, *tables)


def aims(model: Any, matches: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The matches, grouped by the list that serves them: one for all, or one for each."""
    return [(match,) for match in matches] if _aims_at_match(model) else [matches]


@contextmanager
def quietly(up_to: int = logging.INFO) -> Iterator[None]:
    """Hold back messages that would be said again for each fit, shard and setting."""

    def passes(record: logging.LogRecord) -> bool:
        return record.levelno > up_to

    logger = logging.getLogger("seqrec")
    logger.addFilter(passes)
    try:
        yield
    finally:
        logger.removeFilter(passes)


def _plan(task: Task, pieces: dict[int, Piece], submit: Submit) -> Iterator[tuple[int, Any]]:
    sent: dict[int, Any] = {}

    def send(data: Any) -> Any:
        if id(data) not in sent:
            sent[id(data)] = submit(partial(_same, data))
        return sent[id(data)]

    by_fit: dict[tuple[int, int], list[int]] = {}
    for at, piece in pieces.items():
        by_fit.setdefault((id(piece.model), id(piece.shard.train)), []).append(at)
    shards = {piece.shard for piece in pieces.values()}
    bare = {shard: replace(shard, train=None, known=pd.DataFrame()) for shard in shards}
    for numbers in by_fit.values():
        first = pieces[numbers[0]]
        train = send(first.shard.train)
        fitted = submit(partial(_attempt, partial(_fit, first.model)), train)
        for at in numbers:
            piece = pieces[at]
            step = partial(_score, task, piece.matches, piece.with_lists, piece.with_model)
            yield at, submit(partial(_attempt, step), fitted, train, send(bare[piece.shard]))
        del fitted  # before the next fit needs the memory


def _same(data: Any) -> Any:
    return data


def _attempt(step: Callable[..., Any], *earlier: Any) -> Any:
    """A refusal is handed on as a value, so that the other models' pieces still run."""
    if isinstance(earlier[0], SeqrecError):
        return earlier[0]
    try:
        with quietly():
            return step(*earlier)
    except SeqrecError as refusal:
        return refusal


def _fit(model: Any, train: Any) -> Any:
    return deepcopy(model).fit(train)


def _score(
    task: Task,
    matches: tuple[str, ...],
    with_lists: bool,
    with_model: bool,
    model: Any,
    train: Any,
    shard: Trial,
) -> Result:
    shard = replace(shard, train=train)
    if _aims_at_match(model):
        model = copy(model)
        model.match = "best" if matches == ("best",) else "mean"
    with quietly(logging.WARNING):  # a short list shows in its score
        recs = task.answer(model, shard)
    scores = [task.score(recs, shard, match).reset_index().assign(match=match) for match in matches]
    lists = pd.concat([recs.assign(match=match) for match in matches]) if with_lists else None
    return Result(pd.concat(scores), lists, model if with_model else None)


def _aims_at_match(model: Any) -> bool:
    """Only a model that says so: in a user's own, a field called ``match`` may mean anything."""
    return getattr(model, "aims_at_match", False)
