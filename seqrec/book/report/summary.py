"""Reads a log, runs both tests, and words the report's first screen."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import pandas as pd

from seqrec import data
from seqrec.book.prose import Prose, count, fenced, phrase
from seqrec.book.report.items import ItemTest
from seqrec.book.report.request import Request
from seqrec.book.report.sessions import SessionTest
from seqrec.core.errors import SeqrecError
from seqrec.core.ids import locate
from seqrec.data.splits import check_target

Test = TypeVar("Test")
ONLY_ACTION = "choose"  # what to call the events of a log that has no action column


class Report:
    """Everything that the report shows. A test that the log does not allow is None."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.log = data.load(request.dataset, **request.reading)
        self.target = self._target()
        self.names = self._names()
        self.studied = data.sample_users(self.log, request.max_events, request.seed)
        self.sequences = data.sessionize(self.studied, request.gap, request.min_length)
        self.obstacles: dict[str, str] = {}
        self.items = self._try("Single items", lambda: ItemTest(self.studied, self.target, request))
        self.sessions = self._try("Whole sessions", lambda: SessionTest(self.sequences, request))

    @property
    def several_actions(self) -> bool:
        return "action" in self.log.columns and self.log["action"].nunique() > 1

    def first_screen(self) -> Iterator[Prose]:
        """The log, what to use and how sure that is, the command, and what was left out."""
        yield phrase(
            "This is a report on **{log:name}**: {events} by {users} on {items}.",
            log=data.label(self.request.dataset),
            events=count(len(self.log), "event"),
            users=count(self.log["user_id"].nunique(), "user"),
            items=count(self.log["item_id"].nunique(), "item"),
        )
        items_first = self.several_actions or self.request.target is not None
        both = (self.items, self.sessions) if items_first else (self.sessions, self.items)
        tests = [test for test in both if test]
        if not tests:
            yield phrase("**No model can be tested on it.** The default will still make lists:")
            options = {"gap": self.request.gap, "min_length": self.request.min_length}
            yield fenced(self.request.command("suggested-sessions.csv", **options), "text")
        for test in tests[:1]:
            yield from self._advice(test, "**{test.purpose}, use {test.model:name}.**")
        if remarks := list(self._remarks()):
            yield _bullets(remarks)
        for test in tests[1:]:
            yield from self._advice(test, "{test.purpose} instead, use {test.model:name}.")

    def _advice(self, test: ItemTest | SessionTest, opening: str) -> Iterator[Prose]:
        sure, caveat = test.verdict.sureness(), test.caveat()
        yield phrase(opening + " {sure} {caveat}", test=test, sure=sure, caveat=caveat)
        yield fenced(test.command(), "text")

    def _remarks(self) -> Iterator[Prose]:
        """Guesses, sampling, repairs, and the tests that could not be made."""
        if self.several_actions and self.request.target is None:
            text = "The action to predict is a guess: {it:code}. `--target ACTION` names another."
            yield phrase(text, it=self.target)
        if len(self.studied) < len(self.log):
            yield phrase(
                "The tests use {users} drawn at random, with {events}. `-p max_events={all}` takes "
                "them all, and so does the command.",
                users=count(self.studied["user_id"].nunique(), "user"),
                events=count(len(self.studied), "event"),
                all=str(len(self.log)),
            )
        for sentence in data.cautions(self.log, self.sequences):
            yield phrase("{sentence}", sentence=sentence)
        for part, cause in self.obstacles.items():
            yield phrase("{part} cannot be studied on this log: {cause}.", part=part, cause=cause)

    def about_names(self) -> Prose:
        """Whether the examples can show names."""
        if self.names.empty:
            return phrase("Items go by their ids; `--names FILE` takes a table of their names.")
        nameless = int((locate(self.names.index, self.log["item_id"].unique()) < 0).sum())
        text = "The names lack {items}, which go by their ids." if nameless else ""
        return phrase(text, items=count(nameless, "item"))

    def _target(self) -> str:
        if (given := self.request.target) is not None:
            if "action" in self.log.columns:
                check_target(self.log, given)
            return given
        if "action" not in self.log.columns:
            return ONLY_ACTION
        return data.likely_target(self.log) or str(self.log["action"].iloc[0])

    def _names(self) -> pd.Series:
        asked = self.request
        if asked.names is None:
            return data.item_names(asked.dataset, **asked.reading)
        return data.read_names(asked.names, encoding=asked.reading.get("encoding"))

    def _try(self, part: str, test: Callable[[], Test]) -> Test | None:
        try:
            return test()
        except SeqrecError as error:
            self.obstacles[part] = str(error)
            return None


def _bullets(items: list[Prose]) -> Prose:
    markdown = "\n".join(f"- {item.markdown}" for item in items)
    return Prose(markdown, "\n".join(item.text for item in items))
