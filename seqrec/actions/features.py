"""The learned model's features of items, of users and of their own actions.

A feature's name is ``group: detail``, and explanations speak of the groups. Each is on a scale
that suits a linear model and that stays put as a log grows.

Features are worked out in float64 and then rounded to float32. CPUs differ in the last bit of
logarithms and matrix products, and in float32 that bit is enough to grow other trees.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.interactions import Interactions

SPANS = np.array([4, 16, 64, 256, 1024])  # the log's length in half-lives, from slow to fast

Features = dict[str, np.ndarray]


def of_items(
    log: Interactions, main: list[int], expected: np.ndarray, near: sparse.csr_array
) -> Features:
    """Popularity, and how often a touch leads to the target, for the item and those ``near`` it."""
    present = log.pairs.counts > 0
    touched = present[:, 1:].sum(axis=1) > 0
    groups = {f"action {a}": present[:, a] for a in main}
    counted = groups | {
        "target": log.pairs.done,
        "all": touched,
        "target alone": log.pairs.done & ~touched,
    }
    items = {
        f"popularity: {name}": _relative(log.pairs.by_item(on)) for name, on in counted.items()
    }
    for name, on in groups.items():
        rate = ((on & log.pairs.done).sum() + 1) / (on.sum() + 2)
        items[f"conversion: {name}"] = np.log(
            _lift(log.pairs.by_item, on & log.pairs.done, on * rate)
        )

    # An item is not to blame if its viewers rarely choose anything, so users' lifts are fitted too.
    lift, expected, hit = np.ones(len(log.items)), expected * touched, log.pairs.done & touched
    for _ in range(3):
        keen = _lift(log.pairs.by_user, hit, expected * lift[log.pairs.item])
        lift = _lift(log.pairs.by_item, hit, expected * keen[log.pairs.user])
    mass = near.sum(axis=1, dtype=float)
    items["conversion: lift"] = np.log(lift)
    for name in "conversion: lift", "popularity: target", "popularity: all":
        items[f"{name}, of neighbours"] = near @ items[name] / (mass + 1e-3)
    return items | {"popularity: links": np.log(mass + 0.05)}


def of_trends(log: Interactions, end: float, half_lives: np.ndarray) -> Features:
    """Each item's recent events at several time scales, and its age."""
    ages, size, items = log.ages(end), len(log.items), {}
    for span, half_life in zip(SPANS, half_lives, strict=True):
        weight = np.exp2(-ages / half_life)
        for name, counted in ("all", weight), ("target", weight * (log.action == 0)):
            items[f"trend: {name}, {span}"] = _relative(np.bincount(log.item, counted, size))
    oldest = np.zeros(size)
    np.maximum.at(oldest, log.item, ages)
    return items | {"trend: age": np.log1p(oldest / half_lives[-1])}


def of_users(histories: Interactions, main: list[int]) -> Features:
    present = histories.pairs.counts > 0
    users = {
        f"user: action {a}": np.log1p(histories.pairs.by_user(present[:, a])) for a in (0, *main)
    }
    for a in main:
        hits, tries = (
            histories.pairs.by_user(present[:, a] & histories.pairs.done),
            histories.pairs.by_user(present[:, a]),
        )
        users[f"user: action {a} converts"] = np.log((hits + 0.5) / (tries + 5))
    return users | {
        "user: target alone": np.log1p(histories.pairs.by_user(present[:, 1:].sum(axis=1) == 0))
    }


def of_cells(histories: Interactions, evidence: np.ndarray, promise: np.ndarray) -> Features:
    """What the user did on the item, and its share of the ``promise`` of all their open items."""
    strength = histories.pairs.strength()
    cells = {f"own actions: action {a}": strength[:, a] for a in range(1, strength.shape[1])}
    share = promise / (
        histories.pairs.by_user(promise * ~histories.pairs.done)[histories.pairs.user] + 1e-9
    )
    return cells | {
        "own actions: evidence": np.arcsinh(10 * evidence),
        "own actions: share": np.log(share + 1e-5),
    }


def of_recency(histories: Interactions, end: float, unit: float) -> tuple[Features, Features]:
    """For cells, how long ago and with which action they were left; for users, their pause.

    Ages well below ``unit`` count as alike, because a few cut-offs hardly ever catch one.
    """
    ages, age = histories.ages(end), histories.pair_ages(end)
    by_user = pd.Series(age).groupby(histories.pairs.user)
    pause = by_user.min().reindex(range(len(histories.users)), fill_value=0).to_numpy()
    later = by_user.rank(method="min").to_numpy()
    cells = {
        "recency: age": np.log1p(age / unit),
        "recency: before the last action": np.log1p((age - pause[histories.pairs.user]) / 60),
        "recency: items since": np.log(later),
    }
    last = ages == age[histories.pairs.of_event]
    for a in range(1, len(histories.actions)):
        ended = np.bincount(
            histories.pairs.of_event[last & (histories.action == a)], minlength=len(age)
        )
        cells[f"own actions: ended with {a}"] = ended > 0
    return cells, {"user: pause": np.log1p(pause / unit)}


def _lift(
    total: Callable[[np.ndarray], np.ndarray], hits: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """Targets over expected targets, shrunk towards 1."""
    return (total(hits) + 2) / (total(expected) + 2)


def _relative(counts: np.ndarray) -> np.ndarray:
    return np.log(0.1 + counts / max(counts.mean(), 1e-9))
