"""Gradient boosting: scikit-learn grows the trees, and they are kept as plain arrays.

Walking the arrays ourselves lets a model be saved without pickle, and costs a single query far less
than the library's ``predict``, which makes a threaded call for each tree.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from seqrec.core.errors import SeqrecError
from seqrec.core.packed import offsets_of
from seqrec.core.threads import in_threads

BINS = 63  # of a feature: a quarter of the library's default, which is quicker and no worse
CHECKED_ROWS = 256
BLOCK = 64  # rows that descend a tree together


def boost(
    loss: str,
    rows: np.ndarray,
    truth: np.ndarray,
    weight: np.ndarray | None = None,
    validation: np.ndarray | None = None,
    **settings: Any,
) -> "Trees | None":
    """Grow trees for ``log_loss`` (their sum is log-odds) or ``poisson`` (it is a log-mean).

    ``settings`` are those of scikit-learn's ``HistGradientBoosting*``. The rows that ``validation``
    marks are held out, and decide how many trees to keep; the result is None if none helps.
    """
    from sklearn import ensemble  # slow to import, and a loaded model never needs it

    kind = ensemble.HistGradientBoostingRegressor
    if loss == "log_loss":
        kind = ensemble.HistGradientBoostingClassifier
    booster = kind(loss=loss, max_bins=BINS, early_stopping=validation is not None, **settings)
    if validation is None:
        useful = booster.fit(rows, truth, weight).n_iter_
    else:
        weight = np.ones(len(rows)) if weight is None else weight
        booster.fit(
            rows[~validation],
            truth[~validation],
            weight[~validation],
            X_val=rows[validation],
            y_val=truth[validation],
            sample_weight_val=weight[validation],
        )
        # Early stopping keeps the trees grown past its best score, which overfit a small log.
        useful = int(booster.validation_score_.argmax())
    _check_conversion(booster, rows[:: len(rows) // CHECKED_ROWS + 1].astype(np.float32))
    return Trees.of(booster, useful) if useful else None


def _check_conversion(booster: Any, rows: np.ndarray) -> None:
    """``Trees.of`` reads private attributes, so the library's own prediction must confirm it."""
    poisson = booster.loss == "poisson"
    theirs = np.log(booster.predict(rows)) if poisson else booster.decision_function(rows)
    try:
        agree = np.allclose(Trees.of(booster).raw(rows), theirs, atol=1e-6)
    except (AttributeError, TypeError, ValueError):
        agree = False
    if not agree:
        raise SeqrecError(
            "this version of scikit-learn lays its trees out in a way that seqrec does not know: "
            "upgrade seqrec, or install the version in its uv.lock"
        )


@dataclass(eq=False)
class Trees:
    """A fitted scikit-learn ``HistGradientBoosting*`` with one output and numeric features."""

    baseline: float
    roots: np.ndarray
    depths: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray  # (nodes, 2); a leaf is its own child
    value: np.ndarray

    @classmethod
    def of(cls, booster: Any, first: int | None = None) -> "Trees":
        """All of the booster's trees, or the ``first`` few."""
        trees = [tree.nodes for (tree,) in booster._predictors[:first]]
        sizes = np.array([len(tree) for tree in trees])
        roots, nodes = offsets_of(sizes)[:-1], np.concatenate(trees)
        children = np.stack([nodes["left"], nodes["right"]], 1) + np.repeat(roots, sizes)[:, None]
        leaves = np.flatnonzero(nodes["is_leaf"])
        children[leaves] = leaves[:, None]
        return cls(
            baseline=float(booster._baseline_prediction.item()),
            roots=roots,
            depths=np.array([tree["depth"].max() for tree in trees], np.int64),
            feature=nodes["feature_idx"].astype(np.uint32),
            threshold=nodes["num_threshold"].copy(),
            children=children.astype(np.uint32),
            value=nodes["value"].copy(),
        )

    def raw(self, features: np.ndarray) -> np.ndarray:
        """The sum of the trees (log-odds, or a log-mean) for rows of finite float32 features."""
        arrays = self.roots, self.depths, self.feature, self.threshold, self.children, self.value
        rows = np.ascontiguousarray(features, np.float32)
        sums = in_threads(lambda part: _walk(rows[part], *arrays), len(rows), grain=4096)
        return self.baseline + np.concatenate(sums)


@njit(cache=True, nogil=True)
def _walk(
    rows: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    value: np.ndarray,
) -> np.ndarray:
    # A block of rows descends each tree in step, so no branch depends on the data.
    out = np.empty(len(rows))
    for block in range((len(rows) + BLOCK - 1) // BLOCK):
        part = rows[block * BLOCK : (block + 1) * BLOCK]
        node = np.empty(len(part), np.uint32)
        total = np.zeros(len(part))
        for tree in range(len(roots)):
            node[:] = roots[tree]
            for _ in range(depths[tree]):
                for i in range(len(part)):
                    at = node[i]
                    node[i] = children[at, np.uint32(part[i, feature[at]] > threshold[at])]
            for i in range(len(part)):
                total[i] += value[node[i]]
        for i in range(len(part)):
            out[block * BLOCK + i] = total[i]
    return out
