"""``seqrec study``."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec import data
from seqrec.core import registry
from seqrec.core.errors import check_choice
from seqrec.core.settings import pairs, typed
from seqrec.jobs.options import CUTTING, READING, check_output, defaults_of, listed, only, refuse
from seqrec.jobs.score import SCORE_FILES, write_scores
from seqrec.study import export_task, leaderboard, run_study, write_table
from seqrec.study.entrants import labelled, usual_models
from seqrec.study.paste import STYLES
from seqrec.study.run import new_task
from seqrec.study.tables import main_metric
from seqrec.study.tasks import Task

SPLITTING = "task", "target", "repeats", "cuts", "horizon", "folds", "strict", "sample", "seed"
RUNNING = "k", "fit_on", "cache", "tune"
#: The scores that a leaderboard shows beside the one that ranks it, where the task has them.
SHOWN = "f1", "pairs_f1", "hr", "mrr", "ndcg", "map", "recall"


def study(log: str, output: Path | None = None, **options: Any) -> None:
    task = new_task(options.get("task"), options.get("target"))
    if task.family == "actions":
        refuse(options, CUTTING, "the items task reads single events")
    if "cuts" not in options:
        refuse(options, ["horizon"], "only --cuts has one")
    if "export" in options:
        _export(log, task, options | ({"output": output} if output else {}))
        return
    if output:
        check_output(output, [log])
        check_choice("suffix of -o", output.suffix, [*SCORE_FILES, *STYLES])

    names = listed(options["models"]) if "models" in options else usual_models(task.family)
    models, seeds = _grid(task, names, pairs(options.get("parameters", ())))
    if "against" in options:
        check_choice("model", options["against"], models)
    scores = run_study(
        _source(log, task, options),
        models,
        configurations=listed(options.get("configurations", "II")),
        matches=listed(options.get("match", "mean")),
        client=options.get("scheduler"),
        seeds=seeds,
        optional="models" not in options,
        **only([*SPLITTING, *RUNNING], options),
    )
    if output and output.suffix in SCORE_FILES:
        write_scores(scores, output)
    board = _board(scores, options)
    if output and output.suffix in STYLES:
        write_table(board, output)
    print(_printed(board, scores, task))


def _source(log: str, task: Task, options: dict[str, Any]) -> Any:
    reading = only(READING, options)
    if task.family == "actions":
        return data.load(log, **reading) if reading else log  # a name may lead to a test part
    return data.sessionize(data.load(log, **reading), **only(CUTTING, options))


def _export(log: str, task: Task, options: dict[str, Any]) -> None:
    unused = [*RUNNING, "models", "parameters", "match", "metric", "against", "scheduler", "output"]
    refuse(options, unused, "--export runs no model")
    configuration = options.get("configurations", "II")
    source = _source(log, task, options)
    export_task(source, options["export"], configuration=configuration, **only(SPLITTING, options))
    print(f"Wrote the validation and test parts to {options['export']}")


def _grid(
    task: Task, names: list[str], given: dict[str, str]
) -> tuple[dict[str, Any], list[int] | None]:
    """Each model with every combination of the values that it has settings for; and the seeds."""
    kinds = {
        label: registry.find(task.family, name)
        for label, name in labelled(names, task.family).items()
    }
    typed(given, {setting: "" for kind in kinds.values() for setting in defaults_of(kind)})
    seeds = typed(only(["seed"], given), {"seed": [0]}).get("seed")
    models = {}
    for name, kind in kinds.items():
        defaults = defaults_of(kind)
        target = {"target": task.target} if task.family == "actions" else {}
        axes = only([setting for setting in defaults if setting != "seed"], given)
        for values in product(*map(listed, axes.values())):
            point = dict(zip(axes, values, strict=True))
            label = " ".join([name, *map("=".join, point.items())])
            models[label] = kind(**target | typed(point, defaults))
    return models, seeds


def _board(scores: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    metric = options.get("metric", main_metric(scores))
    shown = list(SHOWN)
    if "ndcg_repeat" in scores.columns and scores["ndcg_repeat"].notna().any():
        shown += ["ndcg_new", "ndcg_repeat"]
    also = [name for name in shown if name in scores.columns and name != metric]
    return leaderboard(scores, metric, options.get("against"), also)


def _printed(board: pd.DataFrame, scores: pd.DataFrame, task: Task) -> str:
    table = board.reset_index()
    table = table.assign(**{key: scores[key].iloc[0] for key in task.keys if key not in table})
    first = ["model", *task.keys]
    table = table[[*first, *table.columns.drop(first)]]
    if task.name == "trip":
        table = table.rename(columns={"users": "trips"})
    return table.to_string(index=False, float_format="{:.4f}".format, na_rep="-")
