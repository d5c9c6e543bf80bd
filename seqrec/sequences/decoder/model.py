"""The base of the models whose lists the decoder makes."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from seqrec.core.errors import check_choice, check_share
from seqrec.core.progress import progress
from seqrec.core.threads import in_threads
from seqrec.sequences.base import OPTIONS, SequenceModel
from seqrec.sequences.decoder.crowd import Crowd
from seqrec.sequences.decoder.decode import VARIETY, Choice, decode
from seqrec.sequences.decoder.references import SOURCES, References
from seqrec.sequences.lists import Lists
from seqrec.sequences.query import NO_END, Queries, Query

BATCH = 256  # queries whose references are held at once


@dataclass(eq=False)
class DecodedModel(SequenceModel):
    """Subclasses write ``_references``; this class decodes them, and serves newcomers."""

    options: ClassVar[frozenset[str]] = OPTIONS
    aims_at_match: ClassVar[bool] = True
    match: str = "best"
    variety: float = field(default=VARIETY, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("match", self.match, ("best", "mean"))
        check_share("variety", self.variety)

    def _references(self, queries: Queries) -> list[References]:
        """The distribution of the middle for each of a batch of queries.

        Either every query gives a start or an end, or none does and each has a known item in its
        history. Several threads may call this at once.
        """
        raise NotImplementedError

    @property
    def _edits(self) -> bool:
        """Whether the decoder may improve on the references."""
        return True

    def _rank(self, queries: Queries, k: int) -> Lists:
        return self._decode(queries, k)[0]

    def _decode(self, queries: Queries, k: int) -> tuple[Lists, np.ndarray]:
        """The lists, and the share of each row's score that each source gave.

        A newcomer's rows are credited to the last source.
        """
        by_anchor = anchored(queries)
        by_history = self._familiar(queries) & ~by_anchor
        newcomers = np.flatnonzero(~by_anchor & ~by_history)
        batches = [
            numbers[first : first + BATCH]
            for numbers in map(np.flatnonzero, (by_history, by_anchor))
            for first in range(0, len(numbers), BATCH)
        ]
        choices = self._impersonal(queries, newcomers, k)
        for numbers in progress(batches, "composing") if len(batches) > 1 else batches:
            serve = partial(self._serve, queries, numbers, k)
            for part in in_threads(serve, len(numbers), BATCH // 4):
                choices += part

        numbers = np.concatenate([newcomers, *batches])
        lists = as_lists(numbers, choices)
        personal = (by_anchor | by_history)[lists.user]
        source = np.where(personal, self.name, "popular").astype(object)
        return lists._replace(source=source), _shares(choices, personal)

    def _serve(self, queries: Queries, numbers: np.ndarray, k: int, part: slice) -> list[Choice]:
        batch = queries.take(numbers[part])
        pools = self._references(batch)
        return [self._choose(pool, self._query(batch, q), k) for q, pool in enumerate(pools)]

    def _impersonal(self, queries: Queries, numbers: np.ndarray, k: int) -> list[Choice]:
        """The crowd's list for each of these queries, made once for all that ask the same."""
        made: dict[Any, Choice] = {}
        choices = []
        history_matters = self._familiar(queries) & (queries.untouched or not queries.own)
        for q in numbers:
            query = self._query(queries, q)
            asker = q if history_matters[q] else None
            key = asker, query.start.tobytes(), query.end, query.shortest, query.longest
            if key not in made:
                made[key] = self._choose(self._crowd.references(query), query, k)
            choices.append(made[key])
        return choices

    def _choose(self, pool: References, query: Query, k: int) -> Choice:
        how = {"edit": self._edits, "stutters": self._stutters}
        return decode(pool, query, k, self.match, self.variety, **how)

    def _query(self, queries: Queries, q: int) -> Query:
        """A query, which unless it says so takes nothing shorter than every real sequence."""
        query = queries[q]
        least = 1 if queries.sized[q] else self._popularity.least_length
        return query._replace(shortest=min(max(query.shortest, least), query.longest))

    def _familiar(self, queries: Queries) -> np.ndarray:
        """Whether each query's history holds an item of the corpus."""
        histories = queries.histories
        return np.bincount(histories.owner, histories.familiar(self.corpus_), len(queries)) > 0

    @cached_property
    def _crowd(self) -> Crowd:
        return Crowd(self._popularity)

    @cached_property
    def _stutters(self) -> bool:
        """Whether an item ever directly follows itself, as a song may and a place may not."""
        sequences = self.corpus_.sequences
        return bool(np.any((np.diff(sequences.codes) == 0) & (np.diff(sequences.rows) == 0)))


def anchored(queries: Queries) -> np.ndarray:
    """Whether each query gives a start or an end."""
    return (queries.start.lengths > 0) | (queries.end != NO_END)


def as_lists(numbers: np.ndarray, choices: list[Choice]) -> Lists:
    """The choices for the queries with these numbers."""
    return Lists.join(
        [
            Lists(np.full(len(choice.score), number), choice.sequences, choice.score)
            for number, choice in zip(numbers, choices, strict=True)
        ]
    )


def _shares(choices: list[Choice], personal: np.ndarray) -> np.ndarray:
    support = np.vstack([np.empty((0, SOURCES)), *(choice.support for choice in choices)])
    support[~personal | (support.sum(axis=1) == 0)] = np.eye(SOURCES)[-1]
    return support / support.sum(axis=1, keepdims=True)
