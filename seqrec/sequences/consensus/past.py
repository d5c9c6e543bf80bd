"""Users' histories, in the form that the evidence is read from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from seqrec.core.interactions import Interactions
from seqrec.core.packed import offsets_of, ranges
from seqrec.core.sparse import holds, matrix, normalized
from seqrec.sequences.decoder import WIDTH

HISTORY = 200  # a user's latest sequences that are read, which bounds the cost of a heavy user
NOBODY = -1
DAY = 86_400
TAIL = 0.8  # what an event counts beside the one after it, so the last five make up two thirds


@dataclass(eq=False)
class Past:
    """History q is the sequences ``first[q]:stop[q]`` of ``source``.

    ``self_match[q]`` is the same person in the corpus, or ``NOBODY``. They are left out of the
    neighbours, among whom they would be the nearest, and tell nothing new.

    The latest ``HISTORY`` sequences of every history are laid out as the *rows* of one table.
    """

    source: Interactions
    first: np.ndarray
    stop: np.ndarray
    self_match: np.ndarray

    def __post_init__(self) -> None:
        self.size = np.minimum(self.stop - self.first, HISTORY)
        self.bounds = offsets_of(self.size)
        self.last = self.bounds[1:] - 1  # the row of each history's last sequence
        self.query = np.repeat(np.arange(len(self)), self.size)  # of each row
        self.rows = ranges(self.stop - self.size, self.size)  # in the source
        self.age = self.last[self.query] - np.arange(len(self.rows))  # in sequences
        self.sequences = self.source.sequences.take(self.rows, WIDTH)
        self.n_items = len(self.source.items) + 1

    @classmethod
    def before(cls, corpus: Interactions, owner: np.ndarray, stop: np.ndarray) -> "Past":
        """Histories that are cut short, to be shown to a corpus that lacks their owners."""
        return cls(corpus, corpus.bounds[owner], stop, np.full(len(stop), NOBODY))

    def __len__(self) -> int:
        return len(self.stop)

    @cached_property
    def holds(self) -> sparse.csr_array:
        """Row x item: 1 where the sequence holds the item."""
        return holds(self.sequences, self.n_items)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The whole length of each row."""
        offsets = self.source.sequences.offsets
        return offsets[self.rows + 1] - offsets[self.rows]

    @cached_property
    def time(self) -> np.ndarray:
        """When each history's last sequence began; infinity for an empty history."""
        time = np.full(len(self), np.inf)
        time[self.size > 0] = self.source.start[self.stop[self.size > 0] - 1]
        return time

    @cached_property
    def days(self) -> np.ndarray:
        """How long before its history's last sequence each row began."""
        return (self.time[self.query] - self.source.start[self.rows]) / DAY

    @property
    def last_item(self) -> np.ndarray:
        """Of each history, none of which may be empty."""
        return self.source.sequences.codes[self.source.sequences.offsets[self.stop] - 1]

    def weighing(self, weights: np.ndarray) -> sparse.csr_array:
        """Query x row: these weights, each under its own query."""
        return under_queries(weights, self.bounds)

    def routine(self) -> np.ndarray:
        """For each row, how like the last sequence its predecessor was, as a squared cosine."""
        unit = normalized(self.holds, 2)
        cosine = unit.multiply(unit[self.last[self.query]]).sum(axis=1)
        has_predecessor = self.age < self.size[self.query] - 1
        return np.roll(cosine**2, 1) * has_predecessor

    def tail(self) -> sparse.csr_array:
        """Query x item: how near the end of the history the item stands."""
        query, codes = self.query[self.sequences.rows], self.sequences.codes
        steps = self.sequences.offsets[self.last + 1][query] - 1 - np.arange(len(codes))
        near = steps < 100  # by then the weight is under a billionth
        return matrix(TAIL ** steps[near], query[near], codes[near], (len(self), self.n_items))


def under_queries(weights: np.ndarray, bounds: np.ndarray) -> sparse.csr_array:
    """Query x row, where query q has the rows ``bounds[q]:bounds[q + 1]``."""
    columns = np.arange(len(weights), dtype=np.int32)
    cells = weights.astype(np.float32), columns, bounds.astype(np.int32)
    return sparse.csr_array(cells, shape=(len(bounds) - 1, len(weights)))
