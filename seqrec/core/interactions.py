"""Who did what to which item, and when, in the integer codes that every model computes on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns
from seqrec.core.ids import encode, locate
from seqrec.core.lexicon import Lexicon
from seqrec.core.packed import Packed, offsets_of, pack, ranges
from seqrec.core.pairs import Pairs

STEP = "step"  # the one action of a table of sequences


@dataclass(eq=False)
class Interactions:
    """Users' sequences of events: both a training corpus and a batch of histories.

    In a log of actions each event is a sequence of one, and a table of sequences is a log of one
    action. So a model of either family can read both.

    Attributes
    ----------
    users, items, actions
        What each code stands for. Action 0 is the target.
    bounds
        User ``u`` owns the sequences ``bounds[u]:bounds[u + 1]``.
    sequences, start
        The item codes of each sequence, and when it began, in seconds.
    action
        The action of each event, or -1 for one that the model has not met.
    timed
        Whether ``start`` means anything.
    """

    users: pd.Index
    items: pd.Index
    actions: list[str]
    bounds: np.ndarray
    sequences: Packed
    start: np.ndarray
    action: np.ndarray
    timed: bool = True

    @classmethod
    def of(
        cls, table: "pd.DataFrame | Interactions", known: pd.Index | None = None
    ) -> "Interactions":
        """Code a table from ``sessionize``, each user's oldest sequence first.

        Items outside ``known`` get the codes after it. Without ``start``, row order is time.
        """
        if isinstance(table, Interactions):
            return table
        if "sequence" not in table.columns and "item_id" in table.columns:
            raise SeqrecError("this is a log of events: pass it through seqrec.sessionize first")
        check_columns("the table of sequences", table.columns, ["user_id", "sequence"])
        packed, items = pack(table["sequence"].tolist(), known)
        owner, users = encode(table["user_id"])
        start = seconds(table["start"]) if "start" in table.columns else np.arange(len(table)) * 1.0
        rows = np.lexsort((start, owner))
        rows = rows[packed.lengths[rows] > 0]
        bounds = offsets_of(np.bincount(owner[rows], minlength=len(users)))
        return cls.of_sequences(users, items, bounds, packed.take(rows), start[rows])

    @classmethod
    def of_sequences(
        cls,
        users: pd.Index,
        items: pd.Index,
        bounds: np.ndarray,
        sequences: Packed,
        start: np.ndarray,
    ) -> "Interactions":
        """From coded sequences that are already in order."""
        action = np.zeros(len(sequences.codes), np.int8)
        return cls(users, items, [STEP], bounds, sequences, start, action)

    @classmethod
    def of_events(
        cls,
        users: pd.Index,
        items: pd.Index,
        actions: list[str],
        user: np.ndarray,
        item: np.ndarray,
        action: np.ndarray,
        time: np.ndarray | None,
    ) -> "Interactions":
        """From coded events. Each user's keep their order; a user or item of -1 drops out."""
        rows = np.flatnonzero((user >= 0) & (item >= 0))
        rows = rows[np.argsort(user[rows], kind="stable")]
        bounds = offsets_of(np.bincount(user[rows], minlength=len(users)))
        events = Packed(item[rows].astype(np.int32), np.arange(len(rows) + 1))
        start = np.zeros(len(rows)) if time is None else time[rows]
        timed = time is not None
        return cls(
            users, items, actions, bounds, events, start, action[rows].astype(np.int8), timed
        )

    # Parts of the whole, in the same item codes

    def take(self, users: np.ndarray) -> "Interactions":
        """The users with these codes, numbered anew from 0; -1 is a user without events."""
        return self._of_users(users, pd.RangeIndex(len(users)))

    def select(self, ids: pd.Index) -> "Interactions":
        """The users with these ids, in this order; an unknown one has no events."""
        return self._of_users(locate(self.users, ids), ids)

    def where(self, keep: np.ndarray) -> "Interactions":
        """The events that ``keep`` marks. Users keep their codes; an emptied sequence goes."""
        lengths = np.diff(offsets_of(keep)[self.sequences.offsets])
        left = lengths > 0
        return replace(
            self,
            bounds=offsets_of(left)[self.bounds],
            sequences=Packed(self.item[keep], offsets_of(lengths[left])),
            start=self.start[left],
            action=self.action[keep],
        )

    def blocks(self, rows_a_user: int, rows: int) -> Iterator[tuple[int, "Interactions"]]:
        """Runs of users, each after its first user's code, that need about ``rows`` rows: one for
        each of their user-item pairs, and ``rows_a_user`` more."""
        block = np.cumsum(np.diff(self.pairs.bounds) + rows_a_user) // rows
        edges = [*np.unique(block, return_index=True)[1], len(block)]
        for first, stop in pairwise(edges):
            yield first, self.take(np.arange(first, stop))

    def _of_users(self, codes: np.ndarray, ids: pd.Index) -> "Interactions":
        counts = np.where(codes < 0, 0, self.bounds[codes + 1] - self.bounds[codes])
        rows = ranges(self.bounds[codes], counts)
        sequences = self.sequences.take(rows)
        return replace(
            self,
            users=ids,
            bounds=offsets_of(counts),
            sequences=sequences,
            start=self.start[rows],
            action=self.action[ranges(self.sequences.offsets[rows], sequences.lengths)],
        )

    # By sequence

    @property
    def owner(self) -> np.ndarray:
        """The user of each sequence."""
        return np.repeat(np.arange(len(self.users), dtype=np.int32), np.diff(self.bounds))

    @property
    def recency(self) -> np.ndarray:
        """The place of each sequence in time, from 1 for the oldest."""
        return np.argsort(np.argsort(self.start, kind="stable")) + 1

    @cached_property
    def fingerprints(self) -> np.ndarray:
        """A hash of each sequence."""
        return self.sequences.fingerprints()

    @cached_property
    def lexicon(self) -> Lexicon:
        """The distinct sequences."""
        return Lexicon.of(self.sequences, self.fingerprints)

    def familiar(self, corpus: "Interactions") -> np.ndarray:
        """Whether each sequence holds an item that ``corpus`` knows."""
        known = self.item < len(corpus.items)
        return np.bincount(self.sequences.rows, known, len(self.sequences)) > 0

    # By event

    @cached_property
    def user(self) -> np.ndarray:
        """The user of each event."""
        events = np.diff(self.sequences.offsets[self.bounds])
        return np.repeat(np.arange(len(self.users)), events)

    @property
    def item(self) -> np.ndarray:
        """The item of each event."""
        return self.sequences.codes

    @cached_property
    def time(self) -> np.ndarray | None:
        """The time of each event, if the log has times."""
        return np.repeat(self.start, self.sequences.lengths) if self.timed else None

    def times(self, purpose: str) -> np.ndarray:
        """The time of each event, for something that cannot do without."""
        if self.time is None:
            raise SeqrecError(
                f"{purpose} needs times, and this log has none: "
                "add a timestamp column, or use the learned or mmf model"
            )
        return self.time

    def ages(self, end: float) -> np.ndarray:
        """Seconds from each event to ``end``, or to its user's last event if that is later.

        A history without times is taken to have just happened.
        """
        if self.time is None:
            return np.zeros(len(self.user))
        now = np.full(len(self.users), end)
        np.maximum.at(now, self.user, self.time)
        return now[self.user] - self.time

    # By user-item pair

    @cached_property
    def pairs(self) -> Pairs:
        """The user-item pairs that have any event."""
        shape = len(self.users), len(self.items)
        return Pairs(shape, self.user, self.item, self.action, len(self.actions))

    def first(self, action: int) -> np.ndarray:
        """When an action first occurs in each pair, or infinity."""
        time = self.times("ordering actions")
        return self.pairs.least(np.where(self.action == action, time, np.inf))

    def pair_ages(self, end: float) -> np.ndarray:
        """The age of each pair's latest event."""
        return self.pairs.least(self.ages(end))


def seconds(times: pd.Series) -> np.ndarray:
    """Dates as seconds since 1970; numbers as they are."""
    if times.dtype.kind == "M":
        return times.dt.as_unit("us").astype("int64").to_numpy() / 1e6
    return times.to_numpy(float)
