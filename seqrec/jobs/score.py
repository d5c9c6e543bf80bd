"""``seqrec score``."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec import data, metrics
from seqrec.core.errors import SeqrecError, check_choice
from seqrec.core.files import replacing
from seqrec.data import splits
from seqrec.jobs.options import CUTTING, READING, check_output, only, refuse

SCORE_FILES = ".csv", ".parquet"


def score(
    recs: str, log: str, as_json: bool = False, output: Path | None = None, **options: Any
) -> None:
    if output:
        check_output(output, [recs, log, *only(["history"], options).values()])
        check_choice("suffix of -o", output.suffix, SCORE_FILES)
    lists = data.read_recommendations(recs, **only(["encoding"], options))
    task = options.get("task", "lists" if "sequence" in lists.columns else "items")
    if task != "next" and ("sequence" in lists.columns) != (task == "lists"):
        raise SeqrecError(f"{recs} does not hold answers to the {task} task: leave out --task")
    if task != "next" and "query_id" in lists.columns and _asks_twice(lists):
        raise SeqrecError(f"{recs} has several lists for one user: score queries with --task next")
    scores = {"lists": _lists, "items": _items, "next": _next}[task](lists, log, options)

    if output:
        write_scores(scores.reset_index(), output)
    summary = metrics.summarize(scores.dropna(axis="columns", how="all"))
    if as_json:
        intervals = summary[["low", "high"]].apply(list, axis=1)
        result = {**_nested(summary["mean"]), "users": len(scores), "intervals": _nested(intervals)}
        print(json.dumps(result))
    else:
        print(summary.reset_index().to_string(index=False, float_format="{:.4f}".format))


def write_scores(scores: pd.DataFrame, output: Path) -> None:
    """Write every user's scores, for programs to read."""
    with replacing(output) as scratch:
        (scores.to_csv if output.suffix == ".csv" else scores.to_parquet)(scratch, index=False)


def _lists(lists: pd.DataFrame, log: str, options: dict[str, Any]) -> pd.DataFrame:
    refuse(options, ["target", "repeats", "history"], "the recommendations are sequences")
    truth = data.sessionize(data.load(log, **only(READING, options)), **only(CUTTING, options))
    return metrics.evaluate(lists, truth, **only(["match", "k"], options))


def _items(lists: pd.DataFrame, log: str, options: dict[str, Any]) -> pd.DataFrame:
    refuse(options, ["match"], "the recommendations are single items, with no position")
    truth, target = data.load(log, **only(READING, options)), options.get("target")
    k = options.get("k", int(lists["rank"].max()))
    if "history" not in options:
        if options.get("repeats") == "no":
            raise SeqrecError("--repeats no needs --history LOG, which shows what is a repeat")
        return metrics.evaluate_items(lists, truth, k, target=target)

    history = data.load(options["history"], **only(READING, options))
    target = target or _only_action(truth, history)
    splits.check_target(truth, target)
    truth = truth[splits.is_target(truth, target)].drop_duplicates(splits.PAIR)
    if not splits.allows_repeats(options.get("repeats", "auto"), history, target):
        done = history[splits.is_target(history, target)]
        again = splits.among(*(table[splits.PAIR].astype(str) for table in (truth, done)))
        if again.all():
            raise SeqrecError("every true action repeats an earlier one: use --repeats yes")
        splits.report_left_out(int(again.sum()), len(truth))
        truth = truth[~again]
    return metrics.evaluate_items(lists, truth, k, history, target)


def _next(lists: pd.DataFrame, log: str, options: dict[str, Any]) -> pd.DataFrame:
    """The truth is a row a query. Without ``query_id``, each user has asked one."""
    refuse(options, ["match", "target", "repeats", "history"], "the task is the next item")
    truth = data.read_recommendations(log, **only(READING, options))
    if "sequence" in lists.columns:  # as `seqrec recommend --queries` answers
        lists = lists.assign(item_id=[sequence[-1] for sequence in lists["sequence"]])
    if "query_id" not in truth.columns:
        lists, truth = (table.assign(query_id=table["user_id"]) for table in (lists, truth))
    return metrics.evaluate_next(lists, truth, options.get("k", int(lists["rank"].max())))


def _asks_twice(lists: pd.DataFrame) -> bool:
    return bool(lists.drop_duplicates("query_id")["user_id"].duplicated().any())


def _only_action(truth: pd.DataFrame, history: pd.DataFrame) -> str:
    """The target, where the logs leave no choice."""
    log = truth if "action" in truth.columns else history
    names = list(map(str, log["action"].unique())) if "action" in log.columns else ["target"]
    if len(names) > 1:
        raise SeqrecError(f"the log holds several actions ({', '.join(names)}): name the --target")
    return names[0]


def _nested(values: pd.Series) -> dict[str, Any]:
    """``rouge1_f`` becomes ``{"rouge1": {"f": ...}}``; other names stay as they are."""
    result: dict[str, Any] = {}
    for metric, value in values.items():
        group, _, name = str(metric).partition("_")
        if group.startswith("rouge"):
            result.setdefault(group, {})[name] = value
        else:
            result[str(metric)] = value
    return result
