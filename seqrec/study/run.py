"""A study as steps: encode the data once, fit each model once, score shards of users."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_count
from seqrec.core.ids import encode
from seqrec.core.interactions import Interactions
from seqrec.core.progress import progress
from seqrec.data import CONFIGURATIONS, Split, split
from seqrec.metrics import MATCHES, evaluate
from seqrec.metrics.overlap import VARIANTS, as_variants
from seqrec.sequences import SequenceModel
from seqrec.study.cache import Cache, Result
from seqrec.study.tables import KEYS
from seqrec.study.workers import Submit, execute


@dataclass(eq=False)
class Shard:
    """Some users of one configuration: those to serve, and the truth of all of them."""

    configuration: str
    corpus: Interactions
    history: Interactions
    truth: pd.DataFrame


@dataclass(eq=False)
class Piece:
    """One model's lists for one shard, scored under each of ``matches``."""

    label: Any
    shard: Shard
    matches: tuple[str, ...]
    key: str


def run_study(
    sequences: pd.DataFrame,
    models: Mapping[Any, SequenceModel],
    configurations: str | Iterable[str] = ("II",),
    matches: str | Iterable[str] = ("mean",),
    k: int = 10,
    strict: bool = False,
    fit_on: str = "corpus",
    client: Any = None,
    cache: str | Path | None = None,
    *,
    newcomers: str = "popular",
    variants: str | int | Iterable[str | int] = VARIANTS,
    with_lists: bool = False,
    shard_size: int = 10_000,
) -> Any:
    """Split the sequences, then fit and score every model in every configuration.

    A model is fitted once for all the configurations that train on the same data.

    Parameters
    ----------
    sequences
        As :func:`seqrec.sessionize` returns them.
    models
        A label for each model. Copies are fitted, so these stay as they are.
    configurations
        Any of I to V.
    matches
        Any of ``mean``, ``best`` and ``paper``. A model with a ``match`` setting makes a list for
        each (for ``paper``, the list of ``mean``) from one fit.
    k, variants
        As in :func:`seqrec.evaluate`.
    strict
        As in :func:`seqrec.split`.
    fit_on
        ``"corpus"`` fits on part A, as the paper does; ``"known"`` on all that is not hidden.
    client
        A Dask client, or a scheduler's address, over which to spread fits and shards. A worker
        process runs one step at a time, so start several with one thread each.
    cache
        A folder for finished pieces, from which an interrupted study resumes. A piece is reused
        only if its data, parameters and code (ours, and your own model's) are the same.
    newcomers
        What a user with no history gets: ``"popular"`` sequences, or, as when reproducing the
        paper, ``"none"``, which scores 0.
    with_lists
        Return the recommendations too.
    shard_size
        How many users one piece of work serves.

    Returns
    -------
    DataFrame
        ``model, configuration, match, user_id`` and the columns of :func:`seqrec.evaluate`.
        With ``with_lists``, a pair: that table, and one of ``model, configuration, match`` and
        the columns of ``recommend``.

    Examples
    --------
    >>> import seqrec
    >>> sequences = seqrec.sessionize(seqrec.simulate(users=100))
    >>> models = {"popular": seqrec.Popular(), "repeat": seqrec.Repeat()}
    >>> scores = run_study(sequences, models, configurations=["II", "III"])
    >>> scores.groupby(["model", "configuration"]).ngroups
    4
    """
    configurations = _choices("configuration", configurations, CONFIGURATIONS)
    matches = _choices("match", matches, MATCHES)
    check_count("k", k, high=MAX_K)
    check_count("shard_size", shard_size)
    check_choice("fit_on", fit_on, ["corpus", "known"])
    check_choice("newcomers", newcomers, ["popular", "none"])
    if not isinstance(models, Mapping) or {
        isinstance(m, SequenceModel) for m in models.values()
    } != {True}:
        raise SeqrecError("models must map labels to sequence models: {'popular': Popular()}")
    score = partial(_score, k=k, variants=as_variants(variants), with_lists=with_lists)

    store = Cache(cache)
    shards = list(_shards(split(sequences, strict), configurations, fit_on, newcomers, shard_size))
    data_keys = [store.key(*_contents(shard), score.keywords) for shard in shards] if cache else []
    pieces = []
    for label, model in models.items():
        settings = {name: value for name, value in vars(model).items() if not name.endswith("_")}
        model_key = store.key(type(model), settings)
        aims = [(match,) for match in matches] if "match" in settings else [matches]
        for at, shard in enumerate(shards):
            keys = model_key, data_keys[at : at + 1]
            pieces += [Piece(label, shard, aim, store.key(keys, aim)) for aim in aims]
    results = {at: result for at, p in enumerate(pieces) if (result := store.get(p.key))}
    missing = [at for at in range(len(pieces)) if at not in results]

    def plan(submit: Submit) -> Iterator[tuple[int, Any]]:
        sent: dict[int, Any] = {}

        def send(data: Any) -> Any:
            if id(data) not in sent:
                sent[id(data)] = submit(partial(_same, data))
            return sent[id(data)]

        for label, numbers in groupby(missing, lambda at: pieces[at].label):
            by_corpus: dict[Interactions, list[int]] = {}
            for at in numbers:
                by_corpus.setdefault(pieces[at].shard.corpus, []).append(at)
            for corpus, group in by_corpus.items():
                fitted = submit(partial(_fit, models[label]), send(corpus))
                for at in group:
                    data = send(pieces[at].shard.history), send(pieces[at].shard.truth)
                    yield at, submit(partial(score, pieces[at].matches), fitted, *data)
                del fitted  # before the next fit needs the memory

    for at, result in progress(execute(plan, client), "study", len(missing)):
        store.put(pieces[at].key, result)
        results[at] = result
    scores = _stack(pieces, [results[at].scores for at in range(len(pieces))])
    if with_lists:
        return scores, _stack(pieces, [results[at].lists for at in range(len(pieces))])
    return scores


def _choices(what: str, values: str | Iterable[str], known: Any) -> tuple[str, ...]:
    chosen = (values,) if isinstance(values, str) else tuple(dict.fromkeys(values))
    for value in chosen or [None]:
        check_choice(what, value, known)
    return chosen


def _shards(
    parts: Split, configurations: Iterable[str], fit_on: str, newcomers: str, size: int
) -> Iterator[Shard]:
    corpora: dict[int, Interactions] = {}
    for configuration in configurations:
        task = parts.task(configuration)
        table = getattr(task, fit_on)
        if len(table) not in corpora:  # the tasks' tables nest, so equal sizes mean equal tables
            corpora[len(table)] = Interactions.of(table)
        corpus = corpora[len(table)]
        history = Interactions.of(task.history, corpus.items)
        owner, users = encode(task.truth["user_id"])
        for number, truth in task.truth[["user_id", "sequence"]].groupby(owner // size):
            served = users[number * size : (number + 1) * size]
            if newcomers == "none":
                served = served[served.isin(history.users)]
            yield Shard(configuration, corpus, history.select(served), truth)


def _contents(shard: Shard) -> Iterator[Any]:
    for each in shard.corpus, shard.history, Interactions.of(shard.truth):
        yield each.users, each.items, each.bounds, each.sequences, each.start


def _same(data: Any) -> Any:
    return data


def _fit(model: SequenceModel, corpus: Interactions) -> SequenceModel:
    return deepcopy(model).fit(corpus)


def _score(
    matches: tuple[str, ...],
    model: Any,
    history: Interactions,
    truth: pd.DataFrame,
    k: int,
    variants: Any,
    with_lists: bool,
) -> Result:
    if "match" in vars(model):
        model = copy(model)
        model.match = "best" if matches == ("best",) else "mean"
    recs = model.recommend(history, k)
    scores = [
        evaluate(recs, truth, match, k, variants, check_ids=False).reset_index().assign(match=match)
        for match in matches
    ]
    lists = pd.concat([recs.assign(match=match) for match in matches]) if with_lists else None
    return Result(pd.concat(scores), lists)


def _stack(pieces: list[Piece], tables: list[Any]) -> pd.DataFrame:
    labelled = [
        table.assign(model=[piece.label] * len(table), configuration=piece.shard.configuration)
        for piece, table in zip(pieces, tables, strict=True)
    ]
    stacked = pd.concat(labelled, ignore_index=True)
    return stacked[[*KEYS, *stacked.columns.drop(KEYS)]]
