"""The one entry to a study, for both families of models and all five tasks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_count
from seqrec.core.model import MAX_SEED
from seqrec.data import CONFIGURATIONS
from seqrec.metrics import MATCHES
from seqrec.metrics.overlap import VARIANTS, as_variants
from seqrec.study.cache import Cache
from seqrec.study.conduct import Study
from seqrec.study.entrants import Models, entrants
from seqrec.study.pieces import Runner
from seqrec.study.tasks import TASKS, Task
from seqrec.study.trials import prepare


def run_study(
    sequences: Any,
    models: Models = None,
    configurations: str | Iterable[str] = ("II",),
    matches: str | Iterable[str] = ("mean",),
    k: int = 10,
    strict: bool = False,
    fit_on: str = "known",
    client: Any = None,
    cache: str | Path | None = None,
    *,
    task: str | None = None,
    target: str | None = None,
    repeats: str | bool = "auto",
    cuts: int | None = None,
    horizon: str = "7D",
    folds: int = 10,
    seeds: int | Iterable[int] | None = None,
    tune: bool = False,
    sample: int | None = None,
    seed: int = 0,
    newcomers: str = "popular",
    variants: str | int | Iterable[str | int] = VARIANTS,
    with_lists: bool = False,
    shard_size: int = 10_000,
    optional: bool = False,
) -> Any:
    """Hide a part of the data, then fit and score every model on it.

    A model is fitted once for all the configurations that train on the same data.

    Parameters
    ----------
    sequences
        As :func:`seqrec.sessionize` returns them, or a name or path for :func:`seqrec.load`. For
        the ``items`` task, a log or a :func:`seqrec.data.hold_out` in place of sequences; a named
        set that has a test part is scored on it.
    models
        A label for each model or name, or a list of names, such as ``knn`` or ``FILE.py:Class``.
        By default every model that can do the task. Copies are fitted, so these stay as they are.
    configurations
        Any of I to V.
    matches
        Any of ``mean``, ``best`` and ``paper``. A model that aims at a match, as ``consensus``
        does, makes a list for each (for ``paper``, the list of ``mean``) from one fit.
    k, variants
        As in :func:`seqrec.evaluate`.
    strict
        As in :func:`seqrec.split`.
    fit_on
        ``"known"`` fits on all that is not hidden; ``"corpus"`` on part A, as the paper does.
    client
        A Dask client, or a scheduler's address, over which to spread fits and shards. A worker
        process runs one step at a time, so start several with one thread each.
    cache
        A folder for finished pieces, from which an interrupted study resumes. A piece is reused
        only if its data, parameters and code (ours, and your own model's) are the same. A class
        whose source cannot be read from a file, such as one in a notebook, is not cached.
    task
        ``lists`` (the default), ``continue``, ``next``, ``trip`` or ``items``.
    target, repeats
        The action to predict, which makes the task ``items``, and whether doing it again on an
        item counts, as in :func:`seqrec.data.cut_at`.
    cuts, horizon
        For ``items`` on a log with times: as in :func:`seqrec.data.rolling_cuts`.
    folds
        For ``trip``: into how many parts the trips are divided, each held out once.
    seeds
        The seeds, or how many, with which to run each model that has one.
    tune
        Try each model's ``search`` of settings on validation data, carved from the training data
        as the test data was from the whole, and test the best. A setting that you changed is held.
    sample, seed
        Test only so many users; and the seed of that draw, and of a split that is random.
    newcomers
        What a user with no history gets in the ``lists`` task: ``"popular"`` is whatever the model
        offers newcomers; ``"none"``, as when reproducing the paper, scores 0.
    with_lists
        Return the recommendations too.
    shard_size
        How many users one piece of work serves.
    optional
        Leave out, with a message, a model that cannot do the task or refuses the data, as is done
        when no models are given.

    Returns
    -------
    DataFrame
        ``model``; ``configuration`` and ``match`` where the task has them; ``seed`` with ``seeds``;
        the chosen ``settings`` with ``tune``; then ``user_id`` and the task's scores. A row is a
        user, or for ``trip`` a trip with its ``query_id``. With ``with_lists``, a pair: that table,
        and one of the same labels and the columns of ``recommend``.

    Examples
    --------
    >>> import seqrec
    >>> log = seqrec.simulate(users=100)
    >>> models = {"popular": seqrec.Popular(), "repeat": seqrec.Repeat()}
    >>> scores = run_study(seqrec.sessionize(log), models, configurations=["II", "III"])
    >>> scores.groupby(["model", "configuration"]).ngroups
    4
    >>> run_study(log, ["popular", "own"], target="buy").columns[:4].tolist()
    ['model', 'user_id', 'hr', 'ndcg']
    """
    configurations = _choices("configuration", configurations, CONFIGURATIONS)
    matches = _choices("match", matches, MATCHES)
    check_count("shard_size", shard_size)
    if sample is not None:
        check_count("sample", sample)
    asked = new_task(
        task,
        target,
        k=k,
        variants=tuple(as_variants(variants)),
        strict=strict,
        fit_on=fit_on,
        newcomers=newcomers,
        seed=seed,
        repeats=repeats,
        cuts=cuts,
        horizon=horizon,
        folds=folds,
    )
    _check_applies(asked, configurations, matches)
    runner = Runner(client, Cache(cache), shard_size)
    settled, trials = prepare(asked, sequences, configurations)
    optional = optional or models is None
    field = entrants(models, settled, optional)
    outcome = Study(
        settled,
        trials,
        field,
        optional=list(field) if optional else (),
        matches=matches,
        seeds=_seeds(seeds),
        tune=bool(tune),
        sample=sample,
        with_lists=with_lists,
        runner=runner,
    ).conduct()
    return (outcome.scores, outcome.lists) if with_lists else outcome.scores


def new_task(name: str | None, target: str | None, **options: Any) -> Task:
    """The task of this name, with its options checked. A target alone means ``items``."""
    if name is None:
        name = "lists" if target is None else "items"
    check_choice("task", name, TASKS)
    if target is not None and name != "items":
        raise SeqrecError(f"the {name} task predicts sequences: give no target, or use items")
    task = TASKS[name](target="" if target is None else str(target), **options)
    check_count("k", task.k, high=MAX_K)
    check_count("seed", task.seed, low=0, high=MAX_SEED)
    check_choice("fit_on", task.fit_on, ["corpus", "known"])
    check_choice("newcomers", task.newcomers, ["popular", "none"])
    return task


def _check_applies(task: Task, configurations: tuple[str, ...], matches: tuple[str, ...]) -> None:
    """Refuse an option that the task would ignore, and so seem to have obeyed."""
    by_parts, by_actions = "configuration" in task.keys, task.family == "actions"
    ignored = {
        "configurations": configurations != ("II",) and not by_parts,
        "strict": task.strict and not by_parts,
        "fit_on": task.fit_on != "known" and not by_parts,
        "match": matches != ("mean",) and "match" not in task.keys,
        "newcomers": task.newcomers != "popular" and task.name != "lists",
        "repeats": task.repeats != "auto" and not by_actions,
        "folds": task.folds != Task.folds and task.name != "trip",
        "cuts": task.cuts is not None and not by_actions,
    }
    for option in filter(ignored.get, ignored):
        raise SeqrecError(f"{option} does not apply to the {task.name} task: leave it out")


def _choices(what: str, values: str | Iterable[str], known: Any) -> tuple[str, ...]:
    chosen = (values,) if isinstance(values, str) else tuple(dict.fromkeys(values))
    for value in chosen or [None]:
        check_choice(what, value, known)
    return chosen


def _seeds(seeds: int | Iterable[int] | None) -> tuple[int, ...]:
    if seeds is None:
        return ()
    if not isinstance(seeds, Iterable):
        check_count("seeds", seeds)
        seeds = range(seeds)
    chosen = tuple(dict.fromkeys(seeds))
    for each in chosen:
        check_count("seed", each, low=0, high=MAX_SEED)
    return chosen
