"""Hu, Koren and Volinsky, "Collaborative Filtering for Implicit Feedback Datasets" (ICDM 2008)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.base import ActionModel, Excluded
from seqrec.actions.factors import Factors, preference_matrix
from seqrec.core.errors import check_count, check_positive
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.pairs import Pairs
from seqrec.core.topk import Picks

MAX_FACTORS = 2_048  # a fold-in costs their cube, for each user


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
    search: ClassVar[tuple[dict[str, Any], ...]] = (
        {"factors": 32},
        {"alpha": 10.0},
        {"regularization": 300.0},
    )
    _: KW_ONLY
    factors: int = 128
    regularization: float | None = None
    iterations: int = 15
    alpha: float = 40.0

    weights_: dict[str, float] = learned("weights")  # of each action
    interest_: np.ndarray = learned("interest")  # the share of users with evidence for each item
    factors_: Factors = learned("factors")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("factors", self.factors, high=MAX_FACTORS)
        check_count("iterations", self.iterations)
        check_positive("alpha", self.alpha)
        if self.regularization is not None:
            check_positive("regularization", self.regularization)

    def preferences(self, log: pd.DataFrame) -> pd.DataFrame:
        """The indicator ``p`` and confidence ``c`` that the fitted model gives a log's pairs.

        A pair that is not listed has p = 0 and c = 1.
        """
        events = self._histories(log)
        signed = self._matrix(events).tocoo()
        pairs = {"user_id": events.users[signed.row], "item_id": events.items[signed.col]}
        return pd.DataFrame(pairs | {"p": (signed.data > 0).astype(int), "c": np.abs(signed.data)})

    def _fit(self, log: Interactions) -> None:
        self._learn_evidence(log)
        pairs, matrix = log.pairs, self._matrix(log)
        self.interest_ = pairs.by_item(self._evidence(log) > 0) / len(log.users)
        confidence = np.abs(matrix[pairs.user[pairs.done], pairs.item[pairs.done]])
        regularization = self.regularization or max(1.0, float(confidence.mean()))
        self.factors_ = Factors.fit(
            matrix, self.factors, regularization, self.iterations, self.seed
        )

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        return self.factors_.top(self._matrix(histories), excluded, k)

    # The steps from actions to p and c, which MMF and Hybrid each replace in part

    def _learn_evidence(self, log: Interactions) -> None:
        self.weights_ = dict(zip(log.actions, self._weights(log).tolist(), strict=True))

    def _weights(self, log: Interactions) -> np.ndarray:
        """1 for the target, and 0 for every other action."""
        return np.eye(len(log.actions))[0]

    def _evidence(self, events: Interactions) -> np.ndarray:
        return evidence_of(events.pairs, np.array(list(self.weights_.values())))

    def _indicator_and_confidence(self, events: Interactions) -> tuple[np.ndarray, np.ndarray]:
        evidence = self._evidence(events)
        return events.pairs.done | (evidence > 0), 1 + self.alpha * np.abs(evidence)

    def _matrix(self, events: Interactions) -> sparse.csr_matrix:
        return preference_matrix(events.pairs, *self._indicator_and_confidence(events))


def evidence_of(pairs: Pairs, weights: np.ndarray) -> np.ndarray:
    """The signed evidence of each pair. Once the target is done, nothing counts against it."""
    # A sum in a fixed order: a matrix product's last bit differs between CPUs.
    by_action = (pairs.strength() * weights).T
    target, others = by_action[0], sum(by_action[1:], np.zeros(len(pairs)))
    return target + np.where(pairs.done, np.maximum(others, 0), others)
