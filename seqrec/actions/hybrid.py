"""Sequence mining adds to the action data, and matrix factorization then predicts."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.effects import MainEffects
from seqrec.actions.mining import Patterns
from seqrec.actions.mmf import ALS
from seqrec.core import similarity
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.topk import Picks
from seqrec.data.splits import duration

RELATED = 20  # untouched items that a user's actions may add to their data
LEAST_PULL = 0.001  # what is left of a very old action, so that it can still break a tie
# Chances are small where few users come back, so they are weighed against the log's own high ones:
# a chance at the 99th percentile is worth BOOST target actions, and none more than MOST.
BOOST, MOST = 2.0, 5.0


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
        How fast an action's pull on other items fades.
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
    _: KW_ONLY
    across_items: bool = True
    half_life: str = "7D"
    factorize: bool = True

    patterns_: Patterns = learned("patterns")
    links_: sparse.csr_array | None = learned("links")
    unit_: float = learned("unit")

    def __post_init__(self) -> None:
        super().__post_init__()
        duration("half_life", self.half_life)

    def patterns(self) -> pd.DataFrame:
        """A row a mined pattern: its ``cases``, and the chance that the target still comes once
        nothing has happened on the item for the time that heads the column."""
        self._check_fitted()
        return self.patterns_.table(self.actions_)

    def _fit(self, activity: Interactions) -> None:
        self.patterns_ = Patterns.of(activity)
        super()._fit(activity)

    def _weights(self, activity: Interactions) -> np.ndarray:
        return MainEffects.of(activity).weights()

    def _learn_evidence(self, activity: Interactions) -> None:
        super()._learn_evidence(activity)
        self.links_ = None
        if self.across_items:
            self.links_ = similarity.followed(activity, self._evidence(activity)) * self._rate(
                activity
            )
        chances = self._chances(activity).data
        self.unit_ = float(np.quantile(chances, 0.99)) if len(chances) else 1.0

    def _rate(self, log: Interactions) -> float:
        """Targets for each unit of pull, from a rehearsal on the last fifth of the targets."""
        first = log.first(0)
        cutoff = float(np.quantile(first[log.pairs.done], 0.8))
        past = log.where(log.times("the hybrid model") < cutoff)
        user, item, pull = self._pull(past, similarity.followed(past, self._evidence(past)), cutoff)
        hits = np.append(log.pairs.done, False)[log.pairs.find(user, item)].sum()
        return float((hits + 1) / (pull.sum() + 10))

    def _pull(self, activity: Interactions, graph: sparse.csr_array, end: float) -> Picks:
        half_life = duration("half_life", self.half_life).total_seconds()
        fading = np.exp2(-activity.pair_ages(end) / half_life)
        return similarity.top_untouched(
            activity.pairs, self._evidence(activity) * (fading + LEAST_PULL), graph, RELATED
        )

    def _chances(self, activity: Interactions) -> sparse.csr_matrix:
        """The mined chance of the target, on the items where it is not yet done."""
        chances = activity.pairs.matrix(self.patterns_.estimate(activity) * ~activity.pairs.done)
        if self.links_ is None:
            return chances
        user, item, pull = self._pull(activity, self.links_, self.patterns_.end)
        return chances + sparse.csr_matrix((-np.expm1(-pull), (user, item)), shape=chances.shape)

    def _matrix(self, activity: Interactions) -> sparse.csr_matrix:
        added = self._chances(activity) / self.unit_ * BOOST
        added.data = np.minimum(added.data, MOST)
        matrix = (activity.pairs.matrix(self._evidence(activity)) + added).astype(np.float32)
        matrix.data = np.sign(matrix.data) + self.alpha * matrix.data  # p and c, as in MMF
        return matrix

    def _rank(self, histories: Interactions, excluded: sparse.csr_matrix, k: int) -> Picks:
        if self.factorize:
            return super()._rank(histories, excluded, k)
        chances = self._chances(histories).tocoo()
        return Picks(chances.row, chances.col, chances.data).outside(excluded).best(k)
