"""A first-order Markov chain, decoded by beam search."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from seqrec.core.errors import check_count
from seqrec.core.model import learned
from seqrec.core.packed import Packed, places_in_runs, ranges
from seqrec.core.sparse import matrix, normalized
from seqrec.core.topk import largest
from seqrec.sequences.base import OPTIONS, SequenceModel
from seqrec.sequences.lists import Answer, Lists, answer_each, heaviest
from seqrec.sequences.query import NO_END, Queries, Query

MAX_STEPS = 64  # of a walk whose length was not asked for
WALKS_AT_ONCE = 20_000  # bounds the memory of a batch
HORIZON = 8  # further from the end than this, a chain has all but forgotten where it is


@dataclass(eq=False)
class Markov(SequenceModel):
    """The likeliest walks onward from the start, or else from the user's last known item.

    The chain counts which item follows which in each user's whole stream. A walk chooses no item
    twice. Under a query it steps on usable items alone, and is drawn towards the end by the chance
    of arriving there in the steps that are left.

    Parameters
    ----------
    beam
        How many walks are kept at each step; at least k are.
    steps
        How many items a walk chooses, as far as the query lets it. With 0, the median length of
        the corpus's sequences (at most 64).
    varied
        Offer only the best walk for each first step. The likeliest walks are much alike.
    """

    name: ClassVar[str] = "markov"
    options: ClassVar[frozenset[str]] = OPTIONS
    search: ClassVar[tuple[dict[str, Any], ...]] = (
        {"varied": True},
        {"varied": True, "steps": 1},
        {"varied": True, "steps": 2},
    )

    beam: int = 20
    steps: int = 0
    varied: bool = False

    chain_: sparse.csr_array = learned("chain")
    length_: int = learned("length")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("beam", self.beam, high=1_000)
        check_count("steps", self.steps, low=0, high=MAX_STEPS)

    def _fit(self) -> None:
        user, item, n = self.corpus_.user, self.corpus_.item, len(self.corpus_.items)
        step = np.flatnonzero(user[1:] == user[:-1])
        self.chain_ = normalized(matrix(np.ones(len(step)), item[step], item[step + 1], (n, n)))
        self.length_ = min(int(np.median(self.corpus_.sequences.lengths)), MAX_STEPS)

    def _rank(self, queries: Queries, k: int) -> Lists:
        origin = self._origins(queries)
        plain, known = queries.plain, origin >= 0
        asked = answer_each(
            queries, known & ~plain, lambda q, query: self._answer(query, origin[q], k)
        )
        users = np.flatnonzero(known & plain)
        return Lists.join([asked, self._unasked(users, origin[users], k)]) if len(users) else asked

    def _origins(self, queries: Queries) -> np.ndarray:
        """Each query's last known item: of its start, or else of its history, or else -1."""
        origin, histories, start = np.full(len(queries), -1), queries.histories, queries.start
        for user, item in (histories.user, histories.item), (start.rows, start.codes):
            known = np.flatnonzero(item < self.chain_.shape[0])
            last = known[np.diff(user[known], append=-1) != 0]
            origin[user[last]] = item[last]
        return origin

    @cached_property
    def _pruned(self) -> sparse.csr_array:
        """Each item's likeliest successors, which are all that a free walk needs."""
        return largest(self.chain_, self.beam)

    def _unasked(self, users: np.ndarray, origin: np.ndarray, k: int) -> Lists:
        """Plain lists, searched once for all the users who stand on the same item."""
        origins = np.unique(origin)
        batches = ceil(len(origins) * max(self.beam, k) / WALKS_AT_ONCE)
        free = [None] * (self.steps or self.length_)
        parts = [
            self._search(self._pruned, part, free, k) for part in np.array_split(origins, batches)
        ]
        walks = np.concatenate([part.walks for part in parts])
        chance = np.concatenate([part.chance for part in parts])
        first = np.searchsorted(walks[:, 0], origin)
        stop = np.searchsorted(walks[:, 0], origin, side="right")
        rows = ranges(first, stop - first)
        return Lists(np.repeat(users, stop - first), _chosen(walks[rows]), chance[rows])

    def _answer(self, query: Query, origin: int, k: int) -> Answer:
        fewest, most = query.room
        steps = min(max(self.steps or self.length_, fewest), most)
        usable = query.usable[: self.chain_.shape[0]].copy()
        wanted = k if query.own else 10 * k  # the user's own sequences are among the likeliest
        if query.end == NO_END:
            beam = self._search(self.chain_, np.array([origin]), [usable] * steps, wanted)
            return heaviest(query, _chosen(beam.walks), beam.chance, k)

        # Walks of every size up to ``steps`` compete, by their chance of then stepping on the end.
        given = np.append(query.start, query.end)
        usable[given[given < len(usable)]] = False
        arrival = self.chain_ @ (np.arange(len(usable)) == query.end).astype(np.float32)
        ahead = self._ahead(arrival, usable, steps)
        middles, chances = [], []
        for size in range(fewest, steps + 1):
            beam = self._search(self.chain_, np.array([origin]), ahead[:size][::-1], wanted)
            middles.append(_chosen(beam.walks))
            chances.append(beam.chance * arrival[beam.walks[:, -1]])
        return heaviest(query, Packed.join(middles), np.concatenate(chances), k)

    def _ahead(self, arrival: np.ndarray, usable: np.ndarray, steps: int) -> list[np.ndarray]:
        """Entry n: each usable item's chance of reaching the end by way of n more usable ones."""
        ahead = [arrival * usable]
        while len(ahead) < steps:
            ahead.append((self.chain_ @ ahead[-1]) * usable if len(ahead) < HORIZON else ahead[-1])
        return ahead

    def _search(
        self, chain: sparse.csr_array, origins: np.ndarray, worth: list[Any], k: int
    ) -> "Beam":
        """The k best walks from each origin, origin by origin.

        ``worth`` has an entry a step: a weight for each item, or None where all count alike.
        """
        walks = origins[:, None].astype(np.int32)
        beam = Beam(np.arange(len(walks)), walks, np.ones(len(walks)))
        # Places in a group: under way, and after the last step.
        under_way, at_last = (ceil(self.beam / k), 1) if self.varied else (max(self.beam, k), k)
        for step, item_worth in enumerate(worth, 1):
            if self.varied and step == 1:  # each of the k first steps founds a group of its own
                beam = beam.onward(chain, item_worth, k)
                beam = beam._replace(group=np.arange(len(beam.group)))
            else:
                beam = beam.onward(chain, item_worth, under_way if step < len(worth) else at_last)
        order = np.lexsort((-beam.chance, beam.walks[:, 0]))
        return Beam(*(column[order] for column in beam))


class Beam(NamedTuple):
    """Walks under way, a row each, from their origin on. Those of a ``group`` compete."""

    group: np.ndarray
    walks: np.ndarray
    chance: np.ndarray

    def onward(self, chain: sparse.csr_array, worth: np.ndarray | None, width: int) -> "Beam":
        """One more step: each group's best, by their chance times the ``worth`` of their item."""
        here = self.walks[:, -1]
        counts = chain.indptr[here + 1] - chain.indptr[here]
        parent, edge = np.repeat(np.arange(len(here)), counts), ranges(chain.indptr[here], counts)
        item, chance = chain.indices[edge], self.chance[parent] * chain.data[edge]
        promise = chance if worth is None else chance * worth[item]
        fresh = (self.walks[parent, 1:] != item[:, None]).all(axis=1)
        order = np.flatnonzero(fresh & (promise > 0))
        order = order[np.lexsort((-promise[order], self.group[parent[order]]))]
        kept = order[places_in_runs(self.group[parent[order]]) < width]
        walks = np.column_stack([self.walks[parent[kept]], item[kept]])
        return Beam(self.group[parent[kept]], walks, chance[kept])


def _chosen(walks: np.ndarray) -> Packed:
    """The items that walks have chosen: all but their origins."""
    size = walks.shape[1] - 1
    return Packed(walks[:, 1:].ravel().astype(np.int32), np.arange(len(walks) + 1) * size)
