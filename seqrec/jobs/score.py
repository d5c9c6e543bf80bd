"""``seqrec score``."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec import data, metrics
from seqrec.core.errors import SeqrecError, check_choice, check_columns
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
    lists = data.read_recommendations(recs, **only(["columns", "encoding"], options))
    task = options.get("task", "lists" if "sequence" in lists.columns else "items")
    if task != "next" and ("sequence" in lists.columns) != (task == "lists"):
        raise SeqrecError(f"{recs} does not hold answers to the {task} task: leave out --task")
    if task != "next" and "query_id" in lists.columns and not _is_by_user(lists):
        raise SeqrecError(f"{recs} answers queries, not users: score them with --task next")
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
    truth = data.sessionize(_load(log, options), **only(CUTTING, options))
    return metrics.evaluate(lists, truth, **only(["match", "k"], options))


def _items(lists: pd.DataFrame, log: str, options: dict[str, Any]) -> pd.DataFrame:
    refuse(options, ["match"], "the recommendations are single items, with no position")
    truth, target = _load(log, options), options.get("target")
    k = options.get("k", int(lists["rank"].max()))
    if "history" not in options:
        if options.get("repeats") == "no":
            raise SeqrecError("--repeats no needs --history LOG, which shows what is a repeat")
        return metrics.evaluate_items(lists, truth, k, target=target)

    history = _load(options["history"], options)
    target = target or _only_action(truth, history)
    splits.check_target(truth, target)
    truth = truth[splits.is_target(truth, target)].drop_duplicates(splits.PAIR)
    scores = metrics.evaluate_items(lists, truth, k, history, target)  # which checks the ids too
    if splits.allows_repeats(options.get("repeats", "auto"), history, target):
        return scores
    done = history[splits.is_target(history, target)]
    again = splits.among(*(table[splits.PAIR].astype(str) for table in (truth, done)))
    if again.all():
        raise SeqrecError("every true action repeats an earlier one: use --repeats yes")
    splits.report_left_out(int(again.sum()), len(truth))
    return metrics.evaluate_items(lists, truth[~again], k, history, target, check_ids=False)


def _next(lists: pd.DataFrame, log: str, options: dict[str, Any]) -> pd.DataFrame:
    """The truth is a row a query. Without ``query_id``, each user has asked one."""
    refuse(options, ["match", "target", "repeats", "history"], "the task is the next item")
    truth = data.read_recommendations(log, **only(["columns", "encoding"], options))
    if "sequence" in lists.columns:  # as `seqrec recommend --queries` answers
        lists = lists.assign(item_id=[sequence[-1] for sequence in lists["sequence"]])
    if "query_id" not in truth.columns:
        check_columns("the table of recommendations", lists.columns, ["user_id"])
        lists, truth = (table.assign(query_id=table["user_id"]) for table in (lists, truth))
    elif "user_id" not in truth.columns:
        truth = truth.assign(user_id=truth["query_id"])
    check_columns("the truth", truth.columns, ["item_id"])
    return metrics.evaluate_next(lists, truth, options.get("k", int(lists["rank"].max())))


def _load(log: str, options: dict[str, Any]) -> pd.DataFrame:
    """One ``--columns`` serves the lists and the logs, each taking the entries that fit it."""
    reading = only(READING, options)
    reading["columns"] = data.log_columns(options.get("columns"))
    return data.load(log, **reading)


def _is_by_user(lists: pd.DataFrame) -> bool:
    """Whether each query has a user of its own."""
    return "user_id" in lists.columns and lists.drop_duplicates("query_id")["user_id"].is_unique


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
