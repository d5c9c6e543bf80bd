"""What is asked of a list of sequences, in item codes, and what it means to obey.

An answer is ``start + middle + end``. The start and the end are given; a model chooses the middle,
and only the middle is bound by ``allow``, ``block``, ``untouched``, ``revisits`` and ``own``.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from seqrec.core.interactions import Interactions
from seqrec.core.packed import Packed, offsets_of, ranges

NO_END = -1
NEAR_COPY = 0.75  # of the items, in order: one stop changed in four still makes the same trip


class Query(NamedTuple):
    """One query, in a form that compiled code can read too.

    Lengths count the start and the end. ``usable`` marks the items that the middle may hold, and
    must not be written to. ``past_codes`` and ``past_offsets`` pack the user's history.
    """

    start: np.ndarray
    end: int
    shortest: int
    longest: int
    usable: np.ndarray
    revisits: bool
    own: bool
    past_codes: np.ndarray
    past_offsets: np.ndarray

    @property
    def room(self) -> tuple[int, int]:
        """The fewest and the most items of a middle. The fewest is 0 only if an end is given."""
        given = len(self.start) + (self.end != NO_END)
        return self.shortest - given, self.longest - given

    def reshaped(self, start: np.ndarray, most: int) -> "Query":
        """This query from another start, with room for a middle of at most so many items."""
        given = len(start) + (self.end != NO_END)
        return self._replace(start=start, shortest=given + self.room[0], longest=given + most)

    def obeyed_by(self, sequences: Packed, rows: np.ndarray | None = None) -> np.ndarray:
        """Whether each of these whole sequences (all, by default) is an answer."""
        rows = np.arange(len(sequences)) if rows is None else rows.astype(np.int64, copy=False)
        return _obeying(self, sequences.codes, sequences.offsets, rows)

    def around(self, middles: Packed) -> Packed:
        """Each middle between the start and the end."""
        head, tail = len(self.start), int(self.end != NO_END)
        offsets = offsets_of(middles.lengths + head + tail)
        codes = np.full(offsets[-1], self.end, np.int32)
        codes[offsets[:-1, None] + np.arange(head)] = self.start
        codes[offsets[middles.rows] + head + middles.positions] = middles.codes
        return Packed(codes, offsets)

    def middles(self, answers: Packed) -> Packed:
        """What each answer has between the start and the end."""
        sizes = answers.lengths - len(self.start) - (self.end != NO_END)
        codes = answers.codes[ranges(answers.offsets[:-1] + len(self.start), sizes)]
        return Packed(codes, offsets_of(sizes))

    def condition(self, pool: Packed, rows: np.ndarray) -> "Conditioned":
        """What each of these real sequences has to say about the middle.

        A sequence is cut after the place where it best matches the last items of the start, and
        before the end. Then it loses the items that are not usable, and those past the room.
        """
        rows = rows.astype(np.int64, copy=False)
        codes, offsets, matched, arrives = _condition(self, pool.codes, pool.offsets, rows)
        return Conditioned(Packed(codes, offsets), matched, arrives)

    def fitted_by(self, parts: "Conditioned") -> np.ndarray:
        """Whether each part really leaves from the start and reaches the end, where given."""
        leaves = (parts.matched > 0) | (len(self.start) == 0)
        return leaves & (parts.arrives | (self.end == NO_END))


class Conditioned(NamedTuple):
    """A row for each sequence of a pool.

    Attributes
    ----------
    middles
        Never too long, but perhaps too short, empty, or a near-copy of the user's own.
    matched
        How many of the start's last items stand right before the middle. At 0 the sequence does
        not go on from the start's last item, and the middle begins where the sequence does.
    arrives
        Whether the sequence goes on to the end.
    """

    middles: Packed
    matched: np.ndarray
    arrives: np.ndarray


@dataclass(frozen=True, eq=False)
class Queries:
    """A batch of queries; ``queries[q]`` is one. User ``q`` of ``histories`` asks query ``q``.

    Attributes
    ----------
    start, end, shortest, longest
        A row a query. Where nothing is asked: no items, ``NO_END``, the least that the start and
        the end leave possible, and the longest credible sequence.
    sized
        Whether each query asked for a length.
    allowed
        A mask over ``histories.items``, or None where every item is allowed.
    untouched, revisits, own
        As in ``recommend``. Without ``own``, slices and near-copies are excluded: see `is_own`.
    copies
        Whether each list may hold an exact copy of one of the user's sequences.
    """

    histories: Interactions
    start: Packed
    end: np.ndarray
    shortest: np.ndarray
    longest: np.ndarray
    sized: np.ndarray
    copies: np.ndarray
    allowed: np.ndarray | None = None
    untouched: bool = False
    revisits: bool = True
    own: bool = True

    @classmethod
    def unshaped(
        cls,
        histories: Interactions,
        longest: int,
        allowed: np.ndarray | None = None,
        untouched: bool = False,
        revisits: bool = True,
        own: bool = True,
    ) -> "Queries":
        """A query for each user, with no start, end or length."""
        n = len(histories.users)
        start = Packed(np.empty(0, np.int32), np.zeros(n + 1, np.int64))
        shape = start, np.full(n, NO_END), np.ones(n, int), np.full(n, longest), np.zeros(n, bool)
        return cls(histories, *shape, np.ones(n, bool), allowed, untouched, revisits, own)

    def __len__(self) -> int:
        return len(self.end)

    def __getitem__(self, q: int) -> Query:
        sequences, bounds = self.histories.sequences, self.histories.bounds
        offsets = sequences.offsets[bounds[q] : bounds[q + 1] + 1]
        past = sequences.codes[offsets[0] : offsets[-1]]
        start, end = self.start.codes[slice(*self.start.offsets[q : q + 2])], int(self.end[q])
        usable = self._allowed if self.revisits and not self.untouched else self._allowed.copy()
        if self.untouched:
            usable[past] = False
        if not self.revisits:
            usable[start if end == NO_END else np.append(start, end)] = False
        lengths = int(self.shortest[q]), int(self.longest[q])
        rules = self.revisits, self.own
        return Query(start, end, *lengths, usable, *rules, past, offsets - offsets[0])

    @property
    def shaped(self) -> np.ndarray:
        """Whether each query gives a start, an end or a length."""
        return (self.start.lengths > 0) | (self.end != NO_END) | self.sized

    @property
    def plain(self) -> np.ndarray:
        """Whether each query asks for nothing but a list."""
        free = self.allowed is None and not self.untouched and self.revisits and self.own
        return ~self.shaped & free

    def take(self, rows: np.ndarray) -> "Queries":
        """These queries alone, in this order."""
        return replace(
            self,
            histories=self.histories.take(rows),
            start=self.start.take(rows),
            end=self.end[rows],
            shortest=self.shortest[rows],
            longest=self.longest[rows],
            sized=self.sized[rows],
            copies=self.copies[rows],
        )

    @cached_property
    def _allowed(self) -> np.ndarray:
        return np.ones(len(self.histories.items), bool) if self.allowed is None else self.allowed


@njit(cache=True, nogil=True)
def obeys(query: Query, sequence: np.ndarray) -> bool:
    """Whether a whole sequence is an answer to the query."""
    head, tail = len(query.start), int(query.end != NO_END)
    if not query.shortest <= len(sequence) <= query.longest:
        return False
    if tail and sequence[-1] != query.end:
        return False
    for at in range(head):
        if sequence[at] != query.start[at]:
            return False
    middle = sequence[head : len(sequence) - tail]
    for at, item in enumerate(middle):
        if not query.usable[item] or (not query.revisits and _holds(middle[:at], item)):
            return False
    chosen = middle if len(middle) else sequence
    return query.own or not is_own(chosen, query.past_codes, query.past_offsets)


@njit(cache=True, nogil=True)
def is_own(sequence: np.ndarray, past_codes: np.ndarray, past_offsets: np.ndarray) -> bool:
    """Whether a sequence is a slice or a near-copy of one of the past sequences.

    It is if its ROUGE-L against that sequence reaches ``NEAR_COPY``: in precision, which catches a
    slice with a few edits, or in F, which also catches a copy with a few items added.
    """
    common = np.empty(len(sequence) + 1, np.int64)  # a row of the table of common subsequences
    for row in range(len(past_offsets) - 1):
        past = past_codes[past_offsets[row] : past_offsets[row + 1]]
        common[:] = 0
        for item in past:
            if not _holds(sequence, item):
                continue
            diagonal = 0
            for at in range(len(sequence)):
                longer = diagonal + 1 if sequence[at] == item else max(common[at], common[at + 1])
                diagonal, common[at + 1] = common[at + 1], longer
            precision, f = common[-1] / len(sequence), 2 * common[-1] / (len(sequence) + len(past))
            if max(precision, f) >= NEAR_COPY:
                return True
    return False


@njit(cache=True, nogil=True)
def _holds(sequence: np.ndarray, item: int) -> bool:
    found = False
    for at in range(len(sequence)):  # no branch, so that it runs on vector instructions
        found |= sequence[at] == item
    return found


@njit(cache=True, nogil=True)
def _obeying(query: Query, codes: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    found = np.empty(len(rows), np.bool_)
    for at, row in enumerate(rows):
        found[at] = obeys(query, codes[offsets[row] : offsets[row + 1]])
    return found


@njit(cache=True, nogil=True)
def _anchor(start: np.ndarray, sequence: np.ndarray) -> tuple[int, int]:
    """Where a sequence goes on from the longest run of the start's last items, and that run."""
    begin, longest = 0, 0
    for at in range(1, len(sequence)):
        run = 0
        while run < min(at, len(start)) and sequence[at - 1 - run] == start[-1 - run]:
            run += 1
        if run > longest:
            begin, longest = at, run
    return begin, longest


@njit(cache=True, nogil=True)
def _condition(
    query: Query, codes: np.ndarray, offsets: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    given = len(query.start) + int(query.end != NO_END)
    fewest, most = query.shortest - given, query.longest - given
    total = 0
    for row in rows:
        total += offsets[row + 1] - offsets[row]
    kept, bounds = np.empty(total, np.int32), np.zeros(len(rows) + 1, np.int64)
    matched, arrives = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.bool_)
    for at, row in enumerate(rows):
        sequence = codes[offsets[row] : offsets[row + 1]]
        begin, matched[at] = _anchor(query.start, sequence)
        middle, size, before_end = kept[bounds[at] :], 0, 0
        for item in sequence[begin:]:
            if item == query.end:
                arrives[at], before_end = True, size
                if size >= fewest:
                    break
            elif query.usable[item] and (query.revisits or not _holds(middle[:size], item)):
                middle[size] = item
                size += 1
        size = before_end if arrives[at] else size
        if size > most and arrives[at] and not matched[at]:  # keep the way into the end
            for place in range(most):
                middle[place] = middle[size - most + place]
        bounds[at + 1] = bounds[at] + min(size, most)
    return kept[: bounds[-1]], bounds, matched, arrives
