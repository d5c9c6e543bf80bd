"""The multi-action matrix factorization of Gurbanov and Ricci."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from seqrec.actions.als import ALS
from seqrec.actions.effects import MainEffects
from seqrec.core.errors import SeqrecError, check_choice, is_number
from seqrec.core.interactions import Interactions

CountFunction = Callable[[pd.DataFrame], Any]


@dataclass(eq=False)
class MMF(ALS):
    """Matrix factorization whose indicator p and confidence c depend on every action.

    It minimizes the sum over all users and items of ``c * (p - x @ y) ** 2``, plus
    ``regularization`` times the squared norms. A pair's *evidence* is the sum over actions of
    ``weight * log2(1 + count)``. Then p is 1 where the target occurred or the evidence is positive,
    and ``c = 1 + alpha * abs(evidence)``. So negative evidence gives p = 0 with a raised c.

    Parameters
    ----------
    target
        The action to predict. The other settings of :class:`ALS` apply too.
    weights
        A weight an action. The target's is 1 unless given, and that of any other action 0. By
        default they are learned from the log's :func:`action_effects`; see ``weights_``.
    indicator, confidence
        Your own p and c in place of those above. Each takes a DataFrame of counts, with a row a
        (user, item) pair and a column an action, and returns a value a row. Pairs without any
        action have p = 0 and c = 1.

    Examples
    --------
    The paper's example: a page that was opened, but not watched, is evidence against.

    >>> log = pd.DataFrame(
    ...     {"user_id": "ann", "item_id": ["a", "a", "b"], "action": ["open", "watch", "open"]}
    ... )
    >>> model = MMF("watch", weights={"open": -0.5}, alpha=10).fit(log)
    >>> model.preferences(log).sort_values("item_id").to_numpy().tolist()
    [['ann', 'a', 1, 11.0], ['ann', 'b', 0, 6.0]]
    >>> own = MMF("watch", indicator=lambda n: n["watch"] > 0, confidence=lambda n: 1 + n["open"])
    >>> own.fit(log).preferences(log)["c"].tolist()
    [2.0, 2.0]
    """

    name: ClassVar[str] = "mmf"
    _: KW_ONLY
    weights: Mapping[str, float] | None = None
    indicator: CountFunction | None = None
    confidence: CountFunction | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = {} if self.weights is None else self.weights
        if not isinstance(weights, Mapping) or not all(map(is_number, weights.values())):
            raise SeqrecError(f"weights must map actions to numbers, not {self.weights!r}")
        for name, function in ("indicator", self.indicator), ("confidence", self.confidence):
            if not (function is None or callable(function)):
                raise SeqrecError(f"{name} must be a function of a DataFrame of action counts")

    def save(self, path: str | Path) -> None:
        """Write the fitted model to one file, which :func:`seqrec.load_model` opens."""
        if self.indicator is not None or self.confidence is not None:
            raise SeqrecError(
                "a model with its own indicator or confidence function cannot be saved, because "
                "a model file holds no code: express them with weights=, or fit again where needed"
            )
        super().save(path)

    def _weights(self, log: Interactions) -> np.ndarray:
        if self.weights is None:
            return MainEffects.of(log).weights()
        weights = super()._weights(log)
        for action, weight in self.weights.items():
            check_choice("action in weights", str(action), log.actions)
            weights[log.actions.index(str(action))] = weight
        return weights

    def _indicator_and_confidence(self, events: Interactions) -> tuple[np.ndarray, np.ndarray]:
        p, c = super()._indicator_and_confidence(events)
        if self.indicator is not None:
            p = _call("indicator", self.indicator, events)
            if not np.isin(p, (0, 1)).all():
                raise SeqrecError("indicator must return 0 or 1: put the strength in confidence")
        if self.confidence is not None:
            c = _call("confidence", self.confidence, events)
            if not (np.isfinite(c) & (c >= 0)).all():
                raise SeqrecError("confidence must be finite and 0 or more: p = 0 means 'against'")
        return p > 0, c


def _call(name: str, function: CountFunction, events: Interactions) -> np.ndarray:
    if not len(events.pairs):
        return np.empty(0)
    counts = pd.DataFrame(events.pairs.counts.astype(np.int64), columns=events.actions)
    try:
        return np.broadcast_to(np.asarray(function(counts), float), len(counts))
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        raise SeqrecError(
            f"{name} must take a DataFrame with the columns {', '.join(events.actions)} and "
            f"return a number a row, but: {error!r}"
        ) from error
