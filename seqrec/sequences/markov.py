"""A first-order Markov chain, decoded by beam search."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.errors import check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.packed import Packed, ranges
from seqrec.core.sparse import matrix, normalized
from seqrec.core.topk import largest
from seqrec.sequences.base import Lists, SequenceModel


@dataclass(eq=False)
class Markov(SequenceModel):
    """The likeliest walks onward from the user's last known item.

    The chain counts which item follows which in each user's whole stream. A walk has the median
    length of the corpus's sequences (at most 64), and visits no item twice.

    Parameters
    ----------
    beam
        How many walks are kept at each step; at least k are.
    """

    name: ClassVar[str] = "markov"
    beam: int = 20

    chain_: sparse.csr_array = learned("chain")
    length_: int = learned("length")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("beam", self.beam, high=1_000)

    def _fit(self) -> None:
        sequences, n = self.corpus_.sequences, len(self.corpus_.items)
        user, codes = self.corpus_.owner[sequences.rows], sequences.codes
        step = np.flatnonzero(user[1:] == user[:-1])
        self.chain_ = normalized(matrix(np.ones(len(step)), codes[step], codes[step + 1], (n, n)))
        self.length_ = min(int(np.median(sequences.lengths)), 64)

    def _rank(self, histories: Interactions, k: int) -> Lists:
        past, width = histories.sequences, max(self.beam, k)
        events = pd.DataFrame({"user": histories.owner[past.rows], "item": past.codes})
        last = events[events["item"] < self.chain_.shape[0]].groupby("user")["item"].last()
        which, starts = pd.factorize(last.to_numpy())
        chain, batch = largest(self.chain_, self.beam), max(1, 20_000 // width)
        parts = [
            self._walks(chain, starts, np.arange(first, min(first + batch, len(starts))), width, k)
            for first in range(0, max(len(starts), 1), batch)
        ]
        origin, walks, chance = map(np.concatenate, zip(*parts, strict=True))
        counts = np.bincount(origin, minlength=len(starts))[which]
        rows = ranges(np.searchsorted(origin, which), counts)
        chosen = Packed(walks[rows].ravel(), np.arange(len(rows) + 1) * self.length_)
        return Lists(np.repeat(last.index.to_numpy(), counts), chosen, chance[rows])

    def _walks(
        self, chain: sparse.csr_array, starts: np.ndarray, origin: np.ndarray, width: int, k: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The k best walks from each ``starts[origin]``: their origins, items and chances."""
        walks, chance = starts[origin, None].astype(np.int32), np.ones(len(origin))
        for step in range(self.length_):
            counts = np.diff(chain.indptr)[walks[:, -1]]
            parent = np.repeat(np.arange(len(walks)), counts)
            edge = ranges(chain.indptr[walks[:, -1]], counts)
            fresh = (walks[parent, 1:] != chain.indices[edge, None]).all(axis=1)
            parent, edge = parent[fresh], edge[fresh]
            onward = chance[parent] * chain.data[edge]
            order = np.lexsort((-onward, origin[parent]))
            ranked = origin[parent[order]]
            place = np.arange(len(order)) - np.searchsorted(ranked, ranked)
            keep = order[place < (k if step == self.length_ - 1 else width)]
            walks = np.column_stack([walks[parent[keep]], chain.indices[edge[keep]]])
            origin, chance = origin[parent[keep]], onward[keep]
        return origin, walks[:, 1:], chance
