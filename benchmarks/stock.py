"""The sequence study as one would write it with pandas, gensim and rouge-score alone."""

from types import SimpleNamespace
from typing import Any

import pandas as pd
from rouge_score.rouge_scorer import RougeScorer

import seqrec
from seqrec.stock import StockFastText

# The default tokenizer would split and lower-case ids; this one hands the items through.
SCORER = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=SimpleNamespace(tokenize=list))


def sessionize(log: pd.DataFrame) -> pd.DataFrame:
    sessions = log.sort_values("timestamp", kind="stable").groupby(["user_id", "session_id"])
    table = sessions.agg(
        start=("timestamp", "min"), end=("timestamp", "max"), sequence=("item_id", tuple)
    )
    return table[table["sequence"].map(len) >= 2].reset_index("user_id")


def score(recs: pd.DataFrame, truth: pd.DataFrame, k: int = 10) -> float:
    """The mean ROUGE-L F over users, under the match ``mean``."""
    lists: dict[Any, list[Any]] = {}
    for user, sequence in zip(recs["user_id"], recs["sequence"], strict=True):
        lists.setdefault(user, []).append(sequence)
    scores = [
        sum(SCORER.score(true, each)["rougeL"].fmeasure for each in lists.get(user, [])) / k
        for user, true in zip(truth["user_id"], truth["sequence"], strict=True)
    ]
    return float(truth.assign(f=scores).groupby("user_id")["f"].mean().mean())


def study(log: pd.DataFrame, grid: list[dict[str, Any]], configurations: list[str]) -> float:
    """The mean score over all runs. Each setting is fitted once for all the configurations."""
    parts = seqrec.split(sessionize(log))
    tasks, scores = [parts.task(name) for name in configurations], []
    for point in grid:
        model = StockFastText(
            vector_size=point["dim"], max_n=point["max_n"], sg=point["sg"], workers=2
        ).fit(tasks[0].corpus)
        scores += [score(model.recommend(task.history), task.truth) for task in tasks]
        del model  # or two tables of buckets would be held at once
    return sum(scores) / len(scores)
