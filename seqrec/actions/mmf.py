"""The multi-action matrix factorization of Gurbanov and Ricci, and its target-only baseline."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.base import ActionModel
from seqrec.actions.effects import MainEffects
from seqrec.actions.factors import Factors
from seqrec.core.errors import SeqrecError, check_choice, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.topk import Picks

MAX_FACTORS = 2_048

CountFunction = Callable[[pd.DataFrame], Any]


@dataclass(eq=False)
class ALS(ActionModel):
    """Matrix factorization of the target action alone (Hu, Koren and Volinsky).

    Parameters
    ----------
    target
        The action to predict.
    factors, regularization, iterations
        The length of a user's or item's vector, the weight of their squared norms, and the rounds
        of alternating least squares. By default, ``regularization`` is the mean confidence of the
        pairs with the target, so that it keeps in step with any scale of confidence.
    alpha
        The confidence that one target action adds to the 1 that every pair has.
    """

    name: ClassVar[str] = "als"
    _: KW_ONLY
    factors: int = 128
    regularization: float | None = None
    iterations: int = 15
    alpha: float = 40.0

    weights_: dict[str, float] = learned("weights")
    interest_: np.ndarray = learned("interest")
    factors_: Factors = learned("factors")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("factors", self.factors, high=MAX_FACTORS)
        check_count("iterations", self.iterations)
        for name in "regularization", "alpha":
            value = getattr(self, name)
            if not (_finite(value) and value > 0) and (name, value) != ("regularization", None):
                raise SeqrecError(f"{name} must be a number above 0, not {value!r}")

    def preferences(self, log: pd.DataFrame) -> pd.DataFrame:
        """The indicator ``p`` and confidence ``c`` that the fitted model gives a log's pairs.

        A pair that is not listed has p = 0 and c = 1.
        """
        activity = self._histories(log)
        cells = self._matrix(activity).tocoo()
        pairs = {"user_id": activity.users[cells.row], "item_id": activity.items[cells.col]}
        return pd.DataFrame(pairs | {"p": (cells.data > 0).astype(int), "c": np.abs(cells.data)})

    def _fit(self, activity: Interactions) -> None:
        self._learn_evidence(activity)
        self.interest_ = activity.pairs.by_item(self._evidence(activity) > 0) / len(activity.users)
        matrix = self._matrix(activity)
        done = activity.pairs.user[activity.pairs.done], activity.pairs.item[activity.pairs.done]
        regularization = self.regularization or max(1.0, float(np.abs(matrix[done]).mean()))
        self.factors_ = Factors.fit(
            matrix, self.factors, regularization, self.iterations, self.seed
        )

    def _learn_evidence(self, activity: Interactions) -> None:
        self.weights_ = dict(zip(activity.actions, self._weights(activity).tolist(), strict=True))

    def _weights(self, activity: Interactions) -> np.ndarray:
        return np.eye(len(activity.actions))[0]

    def _evidence(self, activity: Interactions) -> np.ndarray:
        return weigh(activity, np.array(list(self.weights_.values())))

    def _indicator_and_confidence(self, activity: Interactions) -> tuple[np.ndarray, np.ndarray]:
        evidence = self._evidence(activity)
        return activity.pairs.done | (evidence > 0), 1 + self.alpha * np.abs(evidence)

    def _matrix(self, activity: Interactions) -> sparse.csr_matrix:
        return preference_matrix(activity, *self._indicator_and_confidence(activity))

    def _rank(self, histories: Interactions, excluded: sparse.csr_matrix, k: int) -> Picks:
        return self.factors_.top(self.factors_.solve(self._matrix(histories)), excluded, k)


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

    def save(self, path: str | Path) -> None:
        """Write the fitted model to one file, which :func:`seqrec.load_model` opens."""
        if self.indicator is not None or self.confidence is not None:
            raise SeqrecError(
                "a model with its own indicator or confidence function cannot be saved, because "
                "a model file holds no code: express them with weights=, or fit again where needed"
            )
        super().save(path)

    def _weights(self, activity: Interactions) -> np.ndarray:
        if self.weights is None:
            return MainEffects.of(activity).weights()
        if not isinstance(self.weights, Mapping) or not all(map(_finite, self.weights.values())):
            raise SeqrecError(f"weights must map actions to numbers, not {self.weights!r}")
        weights = super()._weights(activity)
        for action, weight in self.weights.items():
            check_choice("action in weights", str(action), activity.actions)
            weights[activity.actions.index(str(action))] = weight
        return weights

    def _indicator_and_confidence(self, activity: Interactions) -> tuple[np.ndarray, np.ndarray]:
        p, c = super()._indicator_and_confidence(activity)
        if self.indicator is not None:
            p = _call("indicator", self.indicator, activity)
            if not np.isin(p, (0, 1)).all():
                raise SeqrecError("indicator must return 0 or 1: put the strength in confidence")
        if self.confidence is not None:
            c = _call("confidence", self.confidence, activity)
            if not (np.isfinite(c) & (c >= 0)).all():
                raise SeqrecError("confidence must be finite and 0 or more: p = 0 means 'against'")
        return p > 0, c


def weigh(activity: Interactions, weights: np.ndarray) -> np.ndarray:
    """The signed evidence of each cell. Once the target is done, nothing counts against it."""
    strength = activity.pairs.strength()
    others = sum(
        weight * column for weight, column in zip(weights[1:], strength.T[1:], strict=True)
    )
    return weights[0] * strength[:, 0] + np.where(
        activity.pairs.done, np.maximum(others, 0), others
    )


def preference_matrix(activity: Interactions, p: np.ndarray, c: np.ndarray) -> sparse.csr_matrix:
    """A p and c for each cell as implicit reads them. Cells that say nothing are left out."""
    c = np.maximum(c, np.finfo(np.float32).tiny)  # c = 0 must not become a missing cell, with c = 1
    return activity.pairs.matrix(np.where(p, c, -c * (c != 1)))


def _call(name: str, function: CountFunction, activity: Interactions) -> np.ndarray:
    if not callable(function):
        raise SeqrecError(f"{name} must be a function of a DataFrame of action counts")
    if not len(activity.pairs):
        return np.empty(0)
    counts = pd.DataFrame(activity.pairs.counts.astype(np.int64), columns=activity.actions)
    try:
        return np.broadcast_to(np.asarray(function(counts), float), len(counts))
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        raise SeqrecError(
            f"{name} must take a DataFrame with the columns {', '.join(activity.actions)} and "
            f"return a number a row, but: {error!r}"
        ) from error


def _finite(value: Any) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))
