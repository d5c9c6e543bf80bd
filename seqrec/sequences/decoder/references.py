"""What a model hands to the decoder: a distribution over the middle of the next sequence."""

from typing import NamedTuple

import numpy as np

from seqrec.core.packed import Packed
from seqrec.sequences.query import NO_END, Conditioned, Query

WIDTH = 64  # the first items of a reference that are read: one machine word of positions
SOURCES = 3  # kinds of evidence that an explanation can tell apart
# The next three were set on validation data, where the scores hardly depend on them.
RUN = 4.0  # how much more a sequence counts for each last item of the start that it matches
ARRIVAL = 8.0  # and for going on to the end
ASTRAY = 0.05  # what it still counts if it never passes the start's last item


class Rates(NamedTuple):
    """A model's own estimate of how much of the middle each item will make up.

    A value is the item's *share*: the ROUGE F that it is expected to add to a sequence of
    ``typical`` length, which by default is the references' mean length. Only these items are
    offered, and of more than 1,000 usable ones only the first. The scale of the values sets that of
    the scores, and nothing else.

    With ``exact``, one-item references make up what the others lack of an item. That suits a few
    references; beside many, it only draws the list away from what goes together.
    """

    items: np.ndarray
    values: np.ndarray
    typical: float | None = None
    exact: bool = False
    source: int = 0  # of those one-item references


class References(NamedTuple):
    """Weighted middles: what may stand between a query's start and its end.

    ``source`` numbers the kind of evidence behind each, from 0 to 2, for explanations.
    """

    sequences: Packed
    weights: np.ndarray
    source: np.ndarray | None = None
    rates: Rates | None = None

    @classmethod
    def conditioned(
        cls, query: Query, table: Packed, rows: np.ndarray, weights: np.ndarray
    ) -> "References":
        """These rows of a table of whole sequences, given the query.

        Few real sequences obey a query exactly, so none is dropped: each is cut down to what it
        says about the middle, and counts by how well it fits.
        """
        found = query.condition(table, rows)
        lengths = table.offsets[rows + 1] - table.offsets[rows]
        return cls(found.middles, weights * fitness(query, found, lengths))

    @classmethod
    def join(cls, several: list["References"]) -> "References":
        """All of these, with the place of each in the list as its source."""
        sizes = [len(each.weights) for each in several]
        return cls(
            Packed.join([each.sequences for each in several]),
            np.concatenate([each.weights for each in several]),
            np.repeat(np.arange(len(several)), sizes),
        )


def fitness(query: Query, found: Conditioned, lengths: np.ndarray) -> np.ndarray:
    """How well each sequence, of these whole lengths, fits the query; 1 if nothing is asked."""
    if not len(query.start) and query.end == NO_END:
        # A sequence that lost most of its items to the query's rules is about something else.
        return (found.middles.lengths / np.minimum(lengths, query.longest)) ** 2
    fit = np.where(found.arrives, ARRIVAL, 1.0)
    if len(query.start):
        fit *= np.where(found.matched > 0, RUN ** (found.matched.clip(1, 3) - 1), ASTRAY)
    # A long sequence passes many items, and is no likelier for that to be cut at ours.
    return fit / lengths


def rounded(values: np.ndarray) -> np.ndarray:
    """Without the last bits, which depend on the CPU and would decide ties."""
    return values.astype(np.float32).astype(float)


def thin_out(weights: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """At most ``size`` rows that stand for all, weightiest first, and their new weights.

    Heavy rows are kept as they are. The others are a systematic sample: one is taken at each even
    step of their running total, and gets the weight of the step.
    """
    weights = rounded(weights)
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    ordered = weights[order]
    if len(order) <= size:
        return order, ordered
    rest = np.cumsum(ordered[::-1], dtype=float)[::-1]  # the weight from each row on
    steps = rest[:size] / (size - np.arange(size))  # if the sample began at this row
    heavy = np.argmax(ordered[:size] <= steps)
    marks = steps[heavy] * (np.arange(size - heavy)[::-1] + 0.5)
    rows = np.append(np.arange(heavy), np.searchsorted(-rest, -marks, "right") - 1)
    return order[rows], np.maximum(ordered[rows], steps[heavy])
