"""Our side: ``python seqrec_side.py CONTEST MODEL OUTPUT``, from the same files as the peers.

A model runs with its default settings, and never opens the validation fold.
"""

import json
import sys
from pathlib import Path
from time import process_time
from typing import Any

import pandas as pd

import seqrec
from seqrec.core import registry


def cases_of(fold: Path) -> tuple[pd.DataFrame, pd.Series]:
    """The cases' histories, and the user of each case."""
    history = pd.read_csv(fold / "history.csv", dtype=str, keep_default_na=False)
    case = history["user_id"].drop_duplicates()
    return history, case.str.partition("/")[2].set_axis(case)


def item_lists(name: str, fold: Path, rules: dict[str, Any]) -> pd.DataFrame:
    log, user = seqrec.load(fold / "train.csv"), cases_of(fold)[1]
    model = registry.create("actions", name, target=rules["target"], repeats=rules["repeats"])
    lists = model.fit(log).recommend(log, rules["k"], user)
    return lists.assign(user_id=lists["user_id"].map(pd.Series(user.index, user)))


def next_lists(name: str, fold: Path, rules: dict[str, Any]) -> pd.DataFrame:
    """The next item is the last of a sequence that is one longer than its start."""
    sessions = seqrec.sessionize(seqrec.load(fold / "train.csv"))
    history, user = cases_of(fold)
    start = history[history["action"] == "current"].groupby("user_id")["item_id"].agg(tuple)
    queries = pd.DataFrame({"user_id": user, "start": start, "length": start.map(len) + 1})
    model = registry.create("sequences", name).fit(sessions)
    model.save(fold.parent / name / "model")  # for the test of the transformer's lists
    lists = model.recommend(sessions, rules["k"], queries=queries.reset_index(names="query_id"))
    return lists.assign(user_id=lists["query_id"], item_id=lists["sequence"].str[-1])


def main(contest: Path, name: str, output: Path) -> None:
    rules = json.loads((contest / "rules.json").read_text("utf-8"))
    make = item_lists if rules["task"] == "items" else next_lists
    start = process_time()
    lists = pd.concat(make(name, fold, rules) for fold in sorted(contest.glob("test-*")))
    report = {"settings": {}, "trials": [], "seconds": process_time() - start}
    lists[["user_id", "rank", "item_id"]].to_csv(output / "lists.csv", index=False)
    (output / "report.json").write_text(json.dumps(report), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
