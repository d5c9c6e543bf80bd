"""Every model, metric, reader and command on simulated logs of three sizes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import seqrec
from benchmarks.measure import SEQREC, Cost, Row, command, duration, isolated, timed

#: Users, with six sessions each. The usual size has as many sequences as Rome.
SIZES = {"small": 200, "usual": 2_000, "ten times": 20_000}
Works = dict[str, Callable[[], Any]]


def _log(users: int, actions: bool = False) -> Any:
    return seqrec.simulate(users, max(users // 5, 100), actions=actions)


def _task(users: int) -> Any:
    return seqrec.split(seqrec.sessionize(_log(users))).task("II")


def _row(name: str, costs: list[Cost], memory: bool = True) -> Row:
    shown = [str(cost) if memory else duration(cost.seconds) for cost in costs]
    growth = f"{costs[-1].seconds / costs[-2].seconds:.1f}"
    return {"work": name, **dict(zip(SIZES, shown, strict=True)), "growth": growth}


def _costs(prepare: Callable[[int], Works]) -> dict[str, list[Cost]]:
    """Each work's cost at each size, after a small run that loads its code."""
    costs: dict[str, list[Cost]] = {}
    for users in [SIZES["small"], *SIZES.values()]:
        for name, work in prepare(users).items():
            costs.setdefault(name, []).append(timed(work)._replace(value=None))
    return {name: each[1:] for name, each in costs.items()}


def models() -> Iterator[Row]:
    for family, prepare in ("sequences", _sequence_model), ("actions", _action_model):
        for name in isolated(_model_names, family):
            costs = isolated(_costs, partial(prepare, name))[name]
            yield _row(f"{family}: `{name}`", costs)


def _model_names(family: str) -> list[str]:
    """All but the transformer, whose chapter times it."""
    return [name for name in getattr(seqrec, family).MODELS if name != "transformer"]


def _sequence_model(name: str, users: int) -> Works:
    task = _task(users)
    return {name: lambda: seqrec.sequences.MODELS[name]().fit(task.known).recommend(task.history)}


def _action_model(name: str, users: int) -> Works:
    log = _log(users, actions=True)
    return {name: lambda: seqrec.actions.MODELS[name](target="buy").fit(log).recommend(log)}


def metrics() -> Iterator[Row]:
    for name, costs in isolated(_costs, _metrics).items():
        yield _row(name, costs, memory=False)


def _metrics(users: int) -> Works:
    task, log = _task(users), _log(users, actions=True)
    recs = seqrec.Repeat().fit(task.corpus).recommend(task.history)
    evaluate = partial(seqrec.evaluate, recs, task.truth)
    scores, sequences = evaluate(), seqrec.sessionize(log)
    items = seqrec.actions.MODELS["popular"](target="buy").fit(log).recommend(log)
    describe = seqrec.metrics.describe_lists
    return {
        "`sessionize`": partial(seqrec.sessionize, log),
        "`split`": lambda: seqrec.split(sequences).task("II"),
        **{f"`evaluate`, {match}": partial(evaluate, match) for match in seqrec.metrics.MATCHES},
        **{f"`evaluate`, {v}": partial(evaluate, variants=v) for v in ("W", "S", "bleu", "pairs")},
        "`describe_lists`": partial(describe, recs, task.truth, task.history, task.corpus),
        "`summarize`": partial(seqrec.summarize, scores),
        "`compare`": partial(seqrec.compare, {"one": scores, "other": scores / 2}),
        "`evaluate_items`": partial(seqrec.evaluate_items, items, log, target="buy"),
        "`action_effects`": partial(seqrec.actions.action_effects, log, "buy"),
    }


def readers() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for name, costs in isolated(_costs, partial(_readers, Path(folder))).items():
            yield _row(name, costs, memory=False)


def _readers(folder: Path, users: int) -> Works:
    from benchmarks.formats import write_all

    files = write_all(_log(users), folder)
    return {name: partial(seqrec.load, path) for name, path in files.items()}


def commands() -> Iterator[Row]:
    yield from _commands(
        "recommend visits.csv -o lists.csv",
        "score lists.csv visits.csv",
        "fit visits.csv --model fasttext -o saved.zip",
        "recommend visits.csv --load saved.zip -o lists.csv",
        "recommend shop.csv --target buy -o items.csv",
    )


def chapters() -> Iterator[Row]:
    yield from _commands(
        *(
            f"run {name} -p dataset=visits.csv -o out.ipynb"
            for name in ("analogy", "training", "recommendation", "cold_start")
        ),
        "run your_data -p dataset=shop.csv -o out.ipynb",
    )


def _commands(*lines: str) -> Iterator[Row]:
    costs: dict[str, list[Cost]] = {line: [] for line in lines}
    for users in SIZES.values():
        with TemporaryDirectory() as folder:
            isolated(_write_logs, Path(folder), users)
            for line in lines:
                costs[line].append(command(SEQREC, *line.split(), folder=folder))
    for line in lines:
        yield _row(f"`{line.partition(' -o')[0]}`", costs[line])


def _write_logs(folder: Path, users: int) -> None:
    _log(users).to_csv(folder / "visits.csv", index=False)
    _log(users, actions=True).to_csv(folder / "shop.csv", index=False)
