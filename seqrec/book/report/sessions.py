"""The report's test of models that recommend whole sessions."""

from functools import cached_property
from typing import Any

import pandas as pd

from seqrec.book.prose import Prose, phrase
from seqrec.book.report.request import Request
from seqrec.book.report.verdict import Verdict, check_users, example_table, some_users, spelled
from seqrec.core import registry
from seqrec.core.errors import SeqrecError
from seqrec.data import Task, split
from seqrec.data.splits import continuations
from seqrec.metrics import describe_lists
from seqrec.study import by_model, run_study

TOP = 2  # sequences shown of each example list


class SessionTest:
    """Hides later sessions, and asks each model for them. Raises if the log does not allow it.

    Where too few users come back, nobody has a history to go on. The models are then given the
    first half of a later session, and asked for the rest.
    """

    def __init__(self, sequences: pd.DataFrame, request: Request) -> None:
        self.sequences, self.request = sequences, request
        try:
            self.task, self.continues = self._hide(strict=False), False
        except SeqrecError as cause:
            try:
                self.task, self.continues = self._hide(strict=True), True
                check_users(continuations(self.task).truth)
            except SeqrecError:
                raise cause from None
        self.verdict, self.lists = self._study(strict=self.continues)
        self.model = self.verdict.choice(registry.FAMILIES["sequences"])

    @property
    def purpose(self) -> str:
        return "To continue a session" if self.continues else "To suggest whole sessions"

    @cached_property
    def strict(self) -> Verdict | None:
        """The same test after one cut-off in time, if that is another test and can be made."""
        if self.continues:
            return None
        try:
            self._hide(strict=True)
        except SeqrecError:
            return None
        return self._study(strict=True)[0]

    def caveat(self) -> Prose:
        """What limits the headline."""
        if self.continues:
            return phrase("Too few users come back to test lists made from their earlier sessions.")
        if self.strict is None:
            return phrase("The log is too small for a second test, with one cut-off in time.")
        text = "In a stricter test, with one cut-off in time and newcomers too, {standing}."
        return phrase(text, standing=self.strict.standing(self.model))

    def command(self) -> str:
        asked, kind = self.request, registry.find("sequences", self.model)
        return asked.command(
            "suggested-sessions.csv",
            gap=asked.gap,
            min_length=asked.min_length,
            model=self.model,
            match=asked.match if kind.aims_at_match else None,
            resume=self.continues or None,
        )

    def examples(self, names: pd.Series) -> pd.DataFrame:
        """For a few test users: what was known, the top of two lists, and what really came."""
        task, asked = self.task, self.request
        model = registry.create("sequences", self.model, seed=asked.seed, match=asked.match)
        model.fit(task.known)
        if self.continues:
            questions = continuations(task)
            users = some_users(questions.queries, asked.seed)
            queries = _first_of(questions.queries, users)
            parts = {
                "so far": queries.rename(columns={"start": "sequence"}),
                "suggested": model.recommend(task.history, asked.k, queries=queries),
                "really": _first_of(questions.truth, users),
            }
        else:
            users = some_users(task.history, asked.seed)
            parts = {"last known": _first_of(task.history[::-1], users)}
            parts["suggested"] = model.recommend(task.history, asked.k, users)
            parts["untouched"] = _untouched(model, task.history, asked.k, users)
            parts["really next"] = _first_of(task.truth, users)
        rows = [
            (user, what, spelled(sequence, names, " → "))
            for user in users
            for what, part in parts.items()
            for sequence in part["sequence"][part["user_id"] == user][:TOP]
        ]
        return example_table(rows, "session")

    def own_past(self) -> pd.DataFrame:
        """For each model, best first, how much of its lists the user has already done."""
        task, shares = self.task, {}
        for model in self.verdict.board.index:
            lists = self.lists[self.lists["model"] == model]
            described = describe_lists(lists, task.truth, task.history, task.known)
            shares[model] = described[["slice_share", "repeat_share"]].mean()
        headings = {"slice_share": "own sessions", "repeat_share": "known items"}
        return pd.DataFrame(shares).T.rename(columns=headings).rename_axis("model")

    def _hide(self, strict: bool) -> Task:
        if len(self.sequences) < 2:
            split(self.sequences)  # says why not
        try:
            task = split(self.sequences, strict).task()
        except SeqrecError:
            raise SeqrecError(
                "no user has two sessions in the later half of the log, and too few sessions have "
                "two items; use a longer log, or another --gap"
            ) from None
        check_users(task.truth)
        return task

    def _study(self, strict: bool) -> tuple[Verdict, pd.DataFrame]:
        asked = self.request
        scores, lists = run_study(
            self.sequences,
            matches=asked.match,
            k=asked.k,
            strict=strict,
            client=asked.scheduler,
            cache=asked.cache,
            task="continue" if self.continues else "lists",
            seeds=[asked.seed],
            variants="L",
            with_lists=True,
        )
        return Verdict(by_model(scores), "rougeL_f"), lists


def _first_of(table: pd.DataFrame, users: list[Any]) -> pd.DataFrame:
    return table[table["user_id"].isin(users)].drop_duplicates("user_id")


def _untouched(model: Any, history: pd.DataFrame, k: int, users: list[Any]) -> pd.DataFrame:
    try:
        return model.recommend(history, k, users, untouched=True)
    except SeqrecError:  # these users have met every item
        return history[:0]
