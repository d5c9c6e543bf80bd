"""The learned model's features of items, of users and of user-item pairs.

A feature's name is ``group: detail``, and explanations speak of the groups. A saved model asks for
its features by name, so a name must keep its meaning. Each feature is on a scale that suits a
linear model and that stays put as a log grows; the small constants inside logarithms are floors.

Features are worked out in float64 and then rounded to float32. CPUs differ in the last bit of
logarithms and matrix products, and in float32 that bit is enough to grow other trees.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.recency import recent_counts
from seqrec.core.interactions import Interactions
from seqrec.core.pairs import Pairs

SPANS = np.array([4, 16, 64, 256, 1024])  # the log's length in half-lives, from slow to fast
LIFT_ROUNDS = 3  # of fitting users' and items' lifts in turn, after which they hardly move

Features = dict[str, np.ndarray]


def of_items(
    pairs: Pairs, main: list[int], expected: np.ndarray, similar: sparse.csr_array
) -> Features:
    """Popularity, and how often a touch leads to the target, for the item and its neighbours.

    ``main`` lists the commonest other actions, and ``expected`` is each pair's chance of the target
    from its other actions alone.
    """
    done, present = pairs.done, pairs.counts > 0
    touched = present[:, 1:].sum(axis=1) > 0
    by_action = {f"action {a}": present[:, a] for a in main}
    counted = by_action | {"target": done, "all": touched, "target alone": done & ~touched}
    items = {f"popularity: {name}": _relative(pairs.by_item(on)) for name, on in counted.items()}
    for name, on in by_action.items():
        rate = ((on & done).sum() + 1) / (on.sum() + 2)
        lift = _lift(pairs.by_item(on & done), pairs.by_item(on * rate))
        items[f"conversion: {name}"] = np.log(lift)
    items["conversion: lift"] = np.log(_item_lifts(pairs, done & touched, expected * touched))

    mass = similar.sum(axis=1, dtype=float)
    for name in "conversion: lift", "popularity: target", "popularity: all":
        items[f"{name}, of neighbours"] = similar @ items[name] / (mass + 1e-3)
    return items | {"popularity: links": np.log(mass + 0.05)}


def of_trends(log: Interactions, end: float, half_lives: np.ndarray) -> Features:
    """Each item's recent events at several time scales, and its age."""
    ages, items = log.ages(end), {}
    for span, half_life in zip(SPANS, half_lives, strict=True):
        weight = np.exp2(-ages / half_life)
        items[f"trend: all, {span}"] = _relative(recent_counts(log, weight))
        items[f"trend: target, {span}"] = _relative(recent_counts(log, weight * (log.action == 0)))
    oldest = np.zeros(len(log.items))
    np.maximum.at(oldest, log.item, ages)
    return items | {"trend: age": np.log1p(oldest / half_lives[-1])}


def of_users(pairs: Pairs, main: list[int]) -> Features:
    """How much each user does, and how often it leads to the target."""
    present = pairs.counts > 0
    users = {f"user: action {a}": np.log1p(pairs.by_user(present[:, a])) for a in (0, *main)}
    for a in main:
        converted, tried = pairs.by_user(present[:, a] & pairs.done), pairs.by_user(present[:, a])
        users[f"user: action {a} converts"] = np.log((converted + 0.5) / (tried + 5))
    target_alone = present[:, 1:].sum(axis=1) == 0
    return users | {"user: target alone": np.log1p(pairs.by_user(target_alone))}


def of_pairs(pairs: Pairs, evidence: np.ndarray, chance: np.ndarray) -> Features:
    """What the user did on the item, and its ``chance`` as a share of all their open items'."""
    strength = pairs.strength()
    own = {f"own actions: action {a}": strength[:, a] for a in range(1, strength.shape[1])}
    of_open_items = pairs.by_user(chance * ~pairs.done)
    share = chance / (of_open_items[pairs.user] + 1e-9)
    return own | {
        "own actions: evidence": np.arcsinh(10 * evidence),
        "own actions: share": np.log(share + 1e-5),
    }


def of_recency(histories: Interactions, end: float, unit: float) -> tuple[Features, Features]:
    """For pairs, how long ago and with which action they were left; for users, their pause.

    Ages well below ``unit`` count as alike, because a few cut-offs hardly ever catch one.
    """
    pairs, event_age, age = histories.pairs, histories.ages(end), histories.pair_ages(end)
    by_user = pd.Series(age).groupby(pairs.user)
    pause = by_user.min().reindex(range(len(histories.users)), fill_value=0).to_numpy()
    own = {
        "recency: age": np.log1p(age / unit),
        "recency: before the last action": np.log1p((age - pause[pairs.user]) / 60),
        "recency: items since": np.log(by_user.rank(method="min").to_numpy()),
    }
    is_latest = event_age == age[pairs.of_event]
    for a in range(1, len(histories.actions)):
        ended = pairs.of_event[is_latest & (histories.action == a)]
        own[f"own actions: ended with {a}"] = np.bincount(ended, minlength=len(pairs)) > 0
    return own, {"user: pause": np.log1p(pause / unit)}


def _item_lifts(pairs: Pairs, converted: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Targets over expected targets. An item is not to blame if its viewers rarely choose
    anything, so the users' lifts are fitted too."""
    of_item = np.ones(pairs.shape[1])
    for _ in range(LIFT_ROUNDS):
        of_user = _lift(pairs.by_user(converted), pairs.by_user(expected * of_item[pairs.item]))
        of_item = _lift(pairs.by_item(converted), pairs.by_item(expected * of_user[pairs.user]))
    return of_item


def _lift(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Their ratio, shrunk towards 1 by two imagined cases."""
    return (observed + 2) / (expected + 2)


def _relative(counts: np.ndarray) -> np.ndarray:
    """The logarithm of a count over the mean count."""
    return np.log(0.1 + counts / max(counts.mean(), 1e-9))
