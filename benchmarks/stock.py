"""The sequence study on pandas, gensim and rouge-score alone: :mod:`seqrec.papers` in a loop."""

from statistics import fmean
from typing import Any

import pandas as pd

import seqrec
from seqrec.papers import ozsoy


def sessionize(log: pd.DataFrame) -> pd.DataFrame:
    sessions = log.sort_values("timestamp", kind="stable").groupby(["user_id", "session_id"])
    table = sessions.agg(
        start=("timestamp", "min"), end=("timestamp", "max"), sequence=("item_id", tuple)
    )
    return table[table["sequence"].map(len) >= 2].reset_index("user_id")


def score(lists: dict[Any, Any], truth: dict[Any, Any], k: int = 10) -> float:
    """The mean ROUGE-L F over users, under the match ``mean``."""
    return fmean(ozsoy.score_list(R, list(lists.get(user, ())), k) for user, R in truth.items())


def study(log: pd.DataFrame, grid: list[dict[str, Any]], configurations: list[str]) -> float:
    """The mean score over all runs. Each setting is fitted once for all the configurations."""
    parts = seqrec.split(sessionize(log))
    tasks = [parts.task(name) for name in configurations]
    corpus = ozsoy.profiles(tasks[0].corpus)
    asked = [(ozsoy.profiles(task.history), ozsoy.profiles(task.truth)) for task in tasks]
    scores = []
    for point in grid:
        embedding = ozsoy.algorithm_1_learn_vectors(
            corpus, vector_size=point["dim"], max_n=point["max_n"], sg=point["sg"], workers=2
        )
        for histories, truth in asked:
            scores.append(score(ozsoy.algorithm_2_recommend(embedding, histories), truth))
        del embedding  # or two tables of buckets would be held at once
    return fmean(scores)
