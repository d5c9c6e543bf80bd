"""Estimate what a user will do next, then choose the list that fits it best."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.core.model import learned
from seqrec.core.packed import pack
from seqrec.sequences.consensus import anchor_rates
from seqrec.sequences.consensus.anchors import Transitions
from seqrec.sequences.consensus.evidence import SOURCES
from seqrec.sequences.consensus.memory import Memory
from seqrec.sequences.consensus.past import Past
from seqrec.sequences.consensus.rates import RateModel
from seqrec.sequences.consensus.references import from_anchors, from_histories
from seqrec.sequences.decoder import DecodedModel, References, anchored
from seqrec.sequences.query import Queries
from seqrec.sequences.request import History

REASONS = {
    "own": "is like the user's own sequences",
    "similar": "is like what users with a similar history did",
    "popular": "is like what many users do",
}
ANCHORED_REASON = "is like what others did from this start or to this end"


@dataclass(eq=False)
class Consensus(DecodedModel):
    """The k sequences with the highest expected ROUGE-L F. Our addition, and the default.

    It weighs a pool of real sequences (the user's own, those that similar histories led to, and
    popular ones) by a mix that it learns from held-out users of the corpus. It then edits
    sequences item by item to agree with that pool, so it can compose one that nobody has made.
    This is minimum Bayes risk decoding.

    It takes every option of ``recommend``. A query conditions the pool and bounds the search. With
    a start and room for one more item, the list is ranked by that item's probability, which is
    its score. A newcomer gets the list that covers everyone's recent sequences, and its ``source``
    is ``popular``.

    Parameters
    ----------
    match
        ``"best"`` covers the pool with a varied list, and scores a sequence by what it adds to
        those above it. ``"mean"`` takes the k best on average, which are near-copies.
    own
        Whether a list may hold a sequence from the user's history, or a slice or near-copy of
        one, unless ``recommend`` is told otherwise.
    without
        For ablations, the parts to switch off; it can be changed without a refit. ``"editing"``
        only selects from the pool. The others act on lists with no start or end: ``"trees"`` keeps
        the plain mixture, and ``"own"`` and ``"similar"`` drop that evidence and the trees.
    seed
        Decides the validation folds.
    variety
        Under ``"best"``, the most that the mean ROUGE-L F between two sequences of a list may be,
        apart from a given start and end. Lower is more varied, and 1 sets no limit. It holds among
        the first 50, and can be changed without a refit.

    Examples
    --------
    >>> trips = pd.DataFrame({"user_id": [1, 1, 2], "sequence": [(7, 8), (7, 8), (5, 6, 9)]})
    >>> model = Consensus().fit(trips)
    >>> model.recommend(trips, k=1, users=[1]).sequence.item()
    (7, 8)
    >>> model.recommend(k=1, start=5, end=9, length=3).sequence.item()
    (5, 6, 9)
    """

    name: ClassVar[str] = "consensus"
    own: bool = True
    without: tuple[str, ...] = ()
    seed: int = 0

    rates_: RateModel = learned("rates")
    anchor_weights_: np.ndarray | None = learned("anchor_weights", default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.without, tuple | list | set | frozenset):
            raise SeqrecError(
                f"without must be a list of parts, such as ['trees'], not {self.without!r}"
            )
        for part in self.without:
            check_choice("part", part, ("editing", "trees", "own", "similar"))

    @property
    def mix(self) -> pd.Series:
        """The learned weights of ``own``, ``similar`` and ``popular`` evidence."""
        self._check_fitted()
        return self.rates_.sources

    def explain(
        self,
        history: History = None,
        k: int = 10,
        users: Iterable[Any] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The table of :meth:`recommend`, with any of its options, and why each sequence is in it.

        ``own``, ``similar`` and ``popular`` are the shares of its score that come from the user's
        own sequences, from those that similar histories or the same start or end led to, and from
        everyone's. ``composed`` says that neither the corpus nor the history has it, and
        ``reason`` puts this into words.
        """
        request = self._ask(history, k, users, **options)
        queries = request.queries
        lists, support = self._decode(queries, k)
        notes = pd.DataFrame(support, columns=list(SOURCES))
        reason = notes.idxmax(axis=1).map(REASONS)
        by_anchor = anchored(queries)[lists.user] & (reason == REASONS["similar"])
        notes["reason"] = reason.mask(by_anchor, ANCHORED_REASON)
        table = self._table(request, lists, k, notes)
        table = table.fillna({"own": 0, "similar": 0, "popular": 1, "reason": REASONS["popular"]})

        offered = pack(table["sequence"].tolist(), queries.histories.items)[0].fingerprints()
        in_corpus = self.corpus_.lexicon.fingerprints.get_indexer(offered) >= 0
        composed = ~in_corpus & ~np.isin(offered, queries.histories.fingerprints)
        origin = np.where(composed, "a new sequence that ", "a real sequence that ")
        reason = table.pop("reason")
        return table.assign(
            composed=composed, reason=pd.Series(origin, dtype=str) + reason.astype(str)
        )

    def _fit(self) -> None:
        self.rates_ = RateModel.learn(self._memory, self.seed)
        self.anchor_weights_ = anchor_rates.learn(self._memory, self.seed)

    def _references(self, queries: Queries) -> list[References]:
        histories, asked = queries.histories, [self._query(queries, q) for q in range(len(queries))]
        first, stop = histories.bounds[:-1], histories.bounds[1:]
        self_match = self._memory.self_matches(histories)
        if not anchored(queries)[0]:
            past = Past(histories, first, stop, self_match)
            return from_histories(
                self._memory, self.rates_, self.without, past, asked, queries.plain
            )
        if self.anchor_weights_ is None:  # a file of format 1 has none, but it has its corpus
            self.anchor_weights_ = anchor_rates.learn(self._memory, self.seed)
        past = Past(histories, first, stop - _resumed(queries), self_match)
        return from_anchors(self._memory, self._transitions, self.anchor_weights_, past, asked)

    @property
    def _edits(self) -> bool:
        return "editing" not in self.without

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self.corpus_)

    @cached_property
    def _transitions(self) -> Transitions:
        return Transitions(self._memory)


def _resumed(queries: Queries) -> np.ndarray:
    """Whether each start is the last sequence of its history, which is then no part of the past."""
    histories = queries.histories
    last = np.append(np.zeros(1, np.uint64), histories.fingerprints)[histories.bounds[1:]]
    return (np.diff(histories.bounds) > 0) & (last == queries.start.fingerprints())
