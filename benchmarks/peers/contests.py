"""The contests, written out as the files that every contestant reads, ours included.

A contest is a folder with ``rules.json``, the fold ``validation``, and one fold ``test-N`` for each
cut-off. A case is one list to make: a user at a cut-off, or a session to continue. Its id is a
number, a slash and the user's id. A fold holds:

``train.csv``     the events to fit on, in order of time
``history.csv``   what is known of each case, whose id stands in ``user_id``
``excluded.csv``  the items that a case's list must not hold
``truth.csv``     what the lists should find; for the test folds, one file beside ``rules.json``
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from seqrec import data
from seqrec.data import splits
from seqrec.data.splits import PAIR, Holdout, Task

K = 10
#: Users drawn from a larger fold. 4,000 put a hit rate within 0.015, and spare most of the serving.
TEST_USERS, VALIDATION_USERS = 4_000, 1_000
VALIDATION_SPAN = pd.Timedelta("14D")  # a week of Deskdrop has only about 30 users who like


class Contest(NamedTuple):
    """A data set and a task, with the bounds that keep SASRec's training to minutes of CPU."""

    dataset: str
    task: str
    sasrec_epochs: int
    sasrec_target_weights: tuple[int, ...] = (1,)
    target: str | None = None
    cuts: int = 1
    horizon: str = "7D"
    sasrec_patience: int = 3  # epochs without a better validation score that end its training


CONTESTS = {
    "deskdrop": Contest("deskdrop", "items", 20, (1, 4), "LIKE", cuts=6),
    "taobao": Contest("taobao", "items", 8, (4,), "buy"),
    # Here an epoch is about 25 steps, and 3 of them would not get past learning popularity.
    "tmall": Contest("tmall", "items", 20, (1, 4), "buy", horizon="30D", sasrec_patience=10),
    "music": Contest("30music-sample", "next", 25),
}


class Fold(NamedTuple):
    train: pd.DataFrame
    history: pd.DataFrame
    excluded: pd.DataFrame
    truth: pd.DataFrame


def write(contest: Contest, folder: Path) -> None:
    """Write a contest's files. ``rules.json`` comes last, so it marks the folder as whole."""
    validation, *tests = item_folds(contest) if contest.task == "items" else next_folds(contest)
    folds = {"validation": validation} | {f"test-{n}": fold for n, fold in enumerate(tests, 1)}
    for name, fold in folds.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for part in "train", "history", "excluded":
            getattr(fold, part).to_csv(folder / name / f"{part}.csv", index=False)
    validation.truth.to_csv(folder / "validation" / "truth.csv", index=False)
    pd.concat(fold.truth for fold in tests).to_csv(folder / "truth.csv", index=False)
    rules = contest._asdict() | {"k": K, "repeats": tests[0].excluded.empty}
    (folder / "rules.json").write_text(json.dumps(rules), "utf-8")


def item_folds(contest: Contest) -> Iterator[Fold]:
    """The validation fold, which is carved from the first test fold's training data, then those."""
    log, target = data.load(contest.dataset), str(contest.target)
    if splits.has_times(log):
        tests = splits.rolling_cuts(log, target, contest.cuts, contest.horizon)
        first = tests[0]
        cutoff = first.train["timestamp"].max() - VALIDATION_SPAN
        validation = splits.cut_at(first.train, target, cutoff, repeats=first.repeats)
    else:
        tests = [Holdout(log, data.load(f"{contest.dataset}-test")[PAIR])]
        truth = _sample(splits.hold_out(log, target).truth, VALIDATION_USERS)
        validation = Holdout(log[~(splits.among(log, truth) & (log["action"] == target))], truth)
    for number, holdout in enumerate([validation, *tests]):
        truth = _sample(holdout.truth, TEST_USERS)
        train = holdout.train.filter([*PAIR, "action", "timestamp"])
        history = train[train["user_id"].isin(truth["user_id"])]
        done = history[history["action"] == target][PAIR].drop_duplicates()
        excluded = done[:0] if holdout.repeats else done
        yield Fold(train, *(_as_cases(table, number) for table in (history, excluded, truth)))


def next_folds(contest: Contest) -> Iterator[Fold]:
    """Configuration II. Validation hides the last known session of some users who have several."""
    task = data.split(data.sessionize(data.load(contest.dataset))).task("II")
    returning = task.known[task.known["user_id"].duplicated()]
    hidden = _sample(returning.drop_duplicates("user_id", keep="last"), VALIDATION_USERS)
    rest = task.known.drop(hidden.index)
    yield _next_fold(replace(task, known=rest, history=rest, truth=hidden))
    # A user has about two later sessions, so half as many users give as many cases.
    yield _next_fold(replace(task, truth=_sample(task.truth, TEST_USERS // 2)))


def _next_fold(task: Task) -> Fold:
    """A history holds the user's ``earlier`` sessions, then the start of the ``current`` one."""
    questions = splits.continuations(task)
    asked, whole = questions.queries, questions.truth["sequence"]
    case = asked["query_id"].astype(str) + "/" + asked["user_id"].astype(str)
    earlier = asked[["user_id"]].assign(case=case).merge(task.history).assign(action="earlier")
    now = task.known["end"].max()
    current = pd.DataFrame({"case": case, "sequence": asked["start"], "start": now, "end": now})
    sessions = pd.concat([earlier, current.assign(action="current")])
    history = _events(sessions.assign(user_id=sessions["case"]))
    following = [each[len(start)] for each, start in zip(whole, asked["start"], strict=True)]
    truth = pd.DataFrame({"user_id": case, "item_id": following})
    return Fold(_events(task.known.assign(action="earlier")), history, truth[:0], truth)


def _events(sessions: pd.DataFrame) -> pd.DataFrame:
    """A row an item. A session keeps two times: its first item's, and the others'."""
    events = sessions.assign(session_id=np.arange(len(sessions))).explode("sequence")
    timestamp = events["end"].where(events["session_id"].duplicated(), events["start"])
    events = events.assign(item_id=events["sequence"], timestamp=timestamp)
    return events[[*PAIR, "action", "timestamp", "session_id"]]


def _sample(table: pd.DataFrame, most: int) -> pd.DataFrame:
    users = table["user_id"].drop_duplicates()
    return table[table["user_id"].isin(users.sample(min(most, len(users)), random_state=0))]


def _as_cases(table: pd.DataFrame, number: int) -> pd.DataFrame:
    return table.assign(user_id=f"{number}/" + table["user_id"].astype(str))
