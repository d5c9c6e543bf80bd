"""Estimate what a user will do next, then choose the list that fits it best."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.errors import check_choice
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.packed import Packed, offsets_of, pack
from seqrec.core.progress import progress
from seqrec.core.sparse import row
from seqrec.core.threads import in_threads
from seqrec.sequences.base import Lists, SequenceModel
from seqrec.sequences.consensus.evidence import HISTORY, SOURCES, gather
from seqrec.sequences.consensus.memory import WIDTH, Memory, Queries
from seqrec.sequences.consensus.pool import References, weigh
from seqrec.sequences.consensus.rates import Rates
from seqrec.sequences.consensus.search import choose

BATCH = 512
SEEDS = 200


class Choice(NamedTuple):
    """One user's list, with the part of each score that each source of evidence gave."""

    sequences: Packed
    score: np.ndarray
    support: np.ndarray


@dataclass(eq=False)
class Consensus(SequenceModel):
    """The k sequences with the highest expected ROUGE-L F. Our addition, and the default.

    It weighs a pool of real sequences (the user's own, those that similar histories led to, and
    popular ones) by a mix that it learns from held-out users of the corpus. It then edits
    sequences item by item to agree with that pool, so it can compose one that nobody has made.

    Parameters
    ----------
    match
        ``"best"`` covers the pool with a varied list, and scores a sequence by what it adds to
        those above it. ``"mean"`` takes the k best on average, which are near-copies.
    own
        Whether a list may hold a sequence from the user's history.
    without
        For ablations, the parts to switch off; it can be changed without a refit. ``"editing"``
        only selects from the pool, ``"trees"`` keeps the plain mixture, and ``"own"`` and
        ``"similar"`` drop that evidence and the trees.
    seed
        Decides the validation folds.

    Examples
    --------
    >>> trips = pd.DataFrame({"user_id": [1, 1, 2], "sequence": [(7, 8), (7, 8), (5, 6)]})
    >>> Consensus().fit(trips).recommend(trips, k=1, users=[1]).sequence.item()
    (7, 8)
    """

    name: ClassVar[str] = "consensus"
    options = frozenset({"own"})
    match: str = "best"
    own: bool = True
    without: tuple[str, ...] = ()
    seed: int = 0

    rates_: Rates = learned("rates")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("match", self.match, ("best", "mean"))
        for part in self.without:
            check_choice("part", part, ("editing", "trees", "own", "similar"))

    @property
    def mix(self) -> pd.Series:
        """The learned weights of ``own``, ``similar`` and ``popular`` evidence."""
        self._check_fitted()
        return self.rates_.sources

    def explain(
        self, history: pd.DataFrame, k: int = 10, users: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """The table of :meth:`recommend`, and why each sequence is in it.

        ``own``, ``similar`` and ``popular`` are the shares of its score that come from the user's
        own sequences, from those that similar histories led to, and from everyone's. ``composed``
        says that neither the corpus nor the history has it, and ``reason`` puts this into words.
        """
        request = self._ask(history, k, users)
        histories = request.queries.histories
        lists, support = self._choose(histories, k)
        table = self._table(request, lists, k, pd.DataFrame(support, columns=list(SOURCES)))
        table = table.fillna({"own": 0, "similar": 0, "popular": 1})
        prints = pack(table["sequence"].tolist(), histories.items)[0].fingerprints()
        made = np.concatenate([self.corpus_.fingerprints, histories.fingerprints])
        table["composed"] = ~np.isin(prints, made)
        why = {
            "own": "is like the user's own sequences",
            "similar": "is like what users with a similar history did",
            "popular": "is like what many users do",
        }
        origin = table["composed"].map(
            {True: "a new sequence that ", False: "a real sequence that "}
        )
        return table.assign(reason=origin + table[list(SOURCES)].idxmax(axis=1).map(why))

    @property
    def _leaves_out_own(self) -> bool:
        return not self.own

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self.corpus_)

    def _fit(self) -> None:
        vars(self).pop("_memory", None)
        self.rates_ = Rates.learn(self._memory, self.seed)

    def _rank(self, queries: Any, k: int) -> Lists:
        return self._choose(queries.histories, k)[0]

    def _choose(self, histories: Interactions, k: int) -> tuple[Lists, np.ndarray]:
        users = np.unique(histories.owner[histories.familiar(self.corpus_)])
        queries = self._memory.queries(histories)[users]
        empty = Choice(histories.sequences.take(users[:0]), np.empty(0), np.empty((0, 3)))
        choices = []
        for start in progress(range(0, len(users), BATCH), "composing"):
            batch = queries[start : start + BATCH]
            parts = in_threads(partial(self._serve, batch, k), len(batch), BATCH // 4)
            choices += [choice for part in parts for choice in part]
        sequences, scores, support = zip(empty, *choices, strict=True)
        user = np.repeat(users, [len(each) for each in scores[1:]])
        return Lists(user, Packed.join(sequences), np.concatenate(scores)), np.vstack(support)

    def _serve(self, batch: Queries, k: int, part: slice) -> list[Choice]:
        memory, queries, past = self._memory, batch[part], batch.profiles.sequences
        evidence = gather(memory, queries, self.rates_.mix[:3].tolist())
        kept, edit = self.rates_.without(self.without), "editing" not in self.without
        rates, mix = kept.predict(evidence), kept.sources.to_numpy()
        bounds = offsets_of(np.bincount(evidence.query, minlength=len(queries)))
        crowd = References.of(self.corpus_.sequences, memory.crowd, memory.crowd_weights, 2)
        local = np.full(len(queries.profiles.items) + 1, -1, np.int32)
        shortest, choices = min(int(memory.lengths.min()), WIDTH), []
        # Where a user's own sequences return exactly, and not just their items, parts matter less.
        partly = max(0, 1 - memory.repeats / self.rates_.sources["own"]) / 2
        for q, stop in enumerate(queries.stop):
            own = References.of(queries.profiles.lexicon.words, *row(evidence.own, q), 0)
            similar = References.of(self.corpus_.sequences, *row(evidence.similar, q), 1)
            refs = References.join([own, similar]).with_parts(mix, partly)
            refs = References.join([refs, crowd])
            own_rows = np.arange(stop - min(queries.size[q], HISTORY) * (not self.own), stop)
            barred = past.take(own_rows, WIDTH)

            mine = slice(bounds[q], bounds[q + 1])
            items = evidence.item[mine]
            local[items] = np.arange(len(items))  # the search numbers the candidates from 0
            sequences, barred = (
                Packed(local[p.codes], p.offsets) for p in (refs.sequences, barred)
            )
            local[items] = -1
            stake, prior = memory.stake(refs.lengths), refs.weights * mix[refs.source]
            pool = weigh(sequences, refs.lengths, stake, prior, rates[mine])
            seeds = _seeds(sequences, pool.weight, max(SEEDS, 2 * k), shortest)
            picks, score, gains = choose(
                pool, seeds, barred, k, shortest, self.match == "best", edit
            )
            support = gains @ np.eye(len(SOURCES))[refs.source] / score.clip(1e-30)[:, None]
            choices.append(Choice(Packed(items[picks.codes], picks.offsets), score, support))
        return choices


def _seeds(refs: Packed, weight: np.ndarray, n: int, shortest: int) -> Packed:
    """The weightiest references, less the items that are no candidates."""
    seeds = refs.take(np.argsort(-weight, kind="stable")[:n])
    sizes = np.bincount(seeds.rows[seeds.codes >= 0], minlength=len(seeds))
    seeds = Packed(seeds.codes[seeds.codes >= 0], offsets_of(sizes))
    return seeds.take(np.flatnonzero(sizes >= shortest))
