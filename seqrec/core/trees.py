"""Gradient-boosted trees as plain arrays, so that saving them needs no pickle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from seqrec.core.archive import Storable
from seqrec.core.packed import offsets_of
from seqrec.core.threads import in_threads


@dataclass(eq=False)
class Trees(Storable):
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
    for block in range((len(rows) + 63) // 64):
        part = rows[block * 64 : block * 64 + 64]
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
            out[block * 64 + i] = total[i]
    return out
