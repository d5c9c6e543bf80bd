"""Sequence mining adds to the action data, and matrix factorization then predicts."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.als import ALS
from seqrec.actions.base import Excluded
from seqrec.actions.effects import MainEffects
from seqrec.actions.hybrid.mining import Patterns
from seqrec.core import similarity
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.topk import Picks
from seqrec.data.splits import duration

RELATED = 20  # untouched items that a user's actions may add to their data
LEAST_RECENCY = 0.001  # what is left of a very old action, so that it can still break a tie
# Chances are small where few users come back, so they are weighed against the log's own high ones:
# a chance at the quantile HIGH is worth two target actions, and none more than five.
HIGH, HIGH_IS_WORTH, MOST_WORTH = 0.99, 2.0, 5.0
CUTOFF = 0.8  # of the targets come before the validation fold's cut-off, as in a hold-out


@dataclass(eq=False)
class Hybrid(ALS):
    """:class:`MMF` on action data to which mined chances of the target have been added.

    Mining gives each touched item a chance, from the last two actions on it, the gap between them
    and the time since; see :meth:`patterns`. It needs a log with times.

    Parameters
    ----------
    target
        The action to predict. The other settings of :class:`ALS` apply too.
    across_items
        Let an action also raise the chance of the items that users took up soon after that item.
        This goes past the paper, whose hybrid keeps each item's actions to itself.
    half_life
        How fast an action's effect on other items fades.
    factorize
        Without it, items are ranked by their mined chances alone.

    Examples
    --------
    >>> from seqrec import load
    >>> chance = Hybrid("buy").fit(load("demo")).patterns()["0"]
    >>> kept = chance["skip, then cart within an hour"]
    >>> bool(kept > 5 * chance["cart, then skip within a minute"])
    True
    """

    name: ClassVar[str] = "hybrid"
    needs_times: ClassVar[bool] = True
    search = (
        {"half_life": "1D"},
        {"factors": 32},
        {"factorize": False},
        {"factorize": False, "half_life": "1D"},
    )
    _: KW_ONLY
    across_items: bool = True
    half_life: str = "7D"
    factorize: bool = True

    patterns_: Patterns = learned("patterns")
    similarity_: sparse.csr_array | None = learned("links")
    unit_: float = learned("unit")  # the chance at the quantile HIGH

    def __post_init__(self) -> None:
        super().__post_init__()
        duration("half_life", self.half_life)

    def patterns(self) -> pd.DataFrame:
        """A row a mined pattern: its ``cases``, and the chance that the target still comes once
        nothing has happened on the item for the time that heads the column."""
        self._check_fitted()
        return self.patterns_.table(self.actions_)

    def _fit(self, log: Interactions) -> None:
        self.patterns_ = Patterns.of(log)
        super()._fit(log)

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        if self.factorize:
            return super()._rank(histories, excluded, k)
        return Picks.of(self._chances(histories))

    def _weights(self, log: Interactions) -> np.ndarray:
        return MainEffects.of(log).weights()

    def _learn_evidence(self, log: Interactions) -> None:
        super()._learn_evidence(log)
        self.similarity_ = None
        if self.across_items:
            followed = similarity.followed(log, self._evidence(log))
            self.similarity_ = followed * self._targets_a_score(log)
        chances = self._chances(log).data
        self.unit_ = float(np.quantile(chances, HIGH)) if len(chances) else 1.0

    def _matrix(self, events: Interactions) -> sparse.csr_matrix:
        added = self._chances(events) / self.unit_ * HIGH_IS_WORTH
        added.data = np.minimum(added.data, MOST_WORTH)
        matrix = (events.pairs.matrix(self._evidence(events)) + added).astype(np.float32)
        matrix.data = np.sign(matrix.data) + self.alpha * matrix.data  # p and c, as in MMF
        return matrix

    def _chances(self, events: Interactions) -> sparse.csr_matrix:
        """The mined chance of the target, on the items where it is not yet done."""
        chances = events.pairs.matrix(self.patterns_.estimate(events) * ~events.pairs.done)
        if self.similarity_ is None:
            return chances
        user, item, targets = self._related(events, self.similarity_, self.patterns_.end)
        at_least_one = -np.expm1(-targets)  # of a Poisson count with that mean
        return chances + sparse.csr_matrix((at_least_one, (user, item)), shape=chances.shape)

    def _related(self, events: Interactions, similar: sparse.csr_array, end: float) -> Picks:
        """The untouched items with the highest item-kNN score from each user's recent evidence."""
        half_life = duration("half_life", self.half_life).total_seconds()
        recency = np.exp2(-events.pair_ages(end) / half_life) + LEAST_RECENCY
        profile = self._evidence(events) * recency
        return similarity.top_untouched(events.pairs, profile, similar, RELATED)

    def _targets_a_score(self, log: Interactions) -> float:
        """The targets that follow one unit of item-kNN score, on a validation fold."""
        cutoff = float(np.quantile(log.first(0)[log.pairs.done], CUTOFF))
        past = log.where(log.times("the hybrid model") < cutoff)
        followed = similarity.followed(past, self._evidence(past))
        user, item, score = self._related(past, followed, cutoff)
        hits = np.append(log.pairs.done, False)[log.pairs.find(user, item)].sum()
        return float((hits + 1) / (score.sum() + 10))  # a tenth, before any data
