"""Which actions predict the target? The paper's second open question."""

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from seqrec.actions.coding import code_log
from seqrec.actions.logistic import fit_logistic
from seqrec.core.errors import SeqrecError
from seqrec.core.interactions import Interactions

Z = 1.96
PRIOR_SD = 4  # of a log odds ratio: keeps the effect of a perfect predictor finite
FOLLOWER = 0.25  # an action that precedes the target more rarely than this is its consequence
COMBINATIONS, ORDERED = 20, 8  # the table lists the commonest combinations and actions' orders


def action_effects(log: pd.DataFrame, target: str) -> pd.DataFrame:
    """Estimate how each action, combination of actions and order of actions bears on the target.

    Returns
    -------
    DataFrame
        A row a ``pattern``, with the (user, item) ``pairs`` that show it, the ``rate`` of the
        target among them, and its ``effect``: a log odds ratio, with a 95% interval from ``low``
        to ``high`` that treats users as the independent units. ``kind`` says what is compared:

        - ``action``: pairs with and without it, all other actions held equal;
        - ``combination``: pairs with just these actions, and those with the commonest combination;
        - ``order`` (with times): pairs that reach "a, then b" before any target, and all that
          reach "a".

        With times, ``gap`` is the median time from a to b, and ``delay`` that to the target.
        An action that nearly always comes after the target, as a refund does, counts only where
        it came first. These are associations, not causes.

    Examples
    --------
    >>> from seqrec import load
    >>> effects = action_effects(load("demo"), "buy").query("kind == 'action'")
    >>> effects.loc[effects.high < 0, "pattern"].tolist()
    ['skip']
    """
    activity = code_log(log, target)
    if len(activity.actions) < 2:
        raise SeqrecError(f"the log has no action but {target!r}, so none can predict it")
    main = MainEffects.of(activity)
    rows = [*_actions(activity, main), *_combinations(activity, main)]
    if activity.time is not None:
        rows += _orders(activity)
    table = pd.DataFrame(rows)
    margin = Z * table.pop("error")
    table = table.assign(low=table["effect"] - margin, high=table["effect"] + margin)
    times = [] if activity.time is None else ["gap", "delay"]
    table = table.reindex(
        columns=["kind", "pattern", "pairs", "rate", "effect", "low", "high", *times]
    )
    return table.assign(**{name: pd.to_timedelta(table[name].round(), "s") for name in times})


class MainEffects(NamedTuple):
    """A logistic regression of the target on the other actions, over all (user, item) pairs.

    Pairs with the same actions share a row of ``design``; the first row is the pairs with none.
    Its column 0, the target's own, serves as the intercept.
    """

    row: np.ndarray  # of each cell
    design: np.ndarray
    trials: np.ndarray
    hits: np.ndarray
    effect: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, activity: Interactions) -> "MainEffects":
        bits = np.arange(len(activity.actions))
        mask = sum(
            (_precedes(activity, a).astype(np.int64) << a for a in bits[1:]),
            activity.pairs.keys * 0,
        )
        row, masks = pd.factorize(np.append(0, mask))
        row, design = row[1:], ((masks[:, None] | 1) >> bits & 1).astype(float)

        def by_user(cells: np.ndarray) -> sparse.csr_array:
            entries = np.ones(cells.sum()), (activity.pairs.user[cells], row[cells])
            return sparse.csr_array(entries, shape=(len(activity.users), len(masks)))

        hits, trials = by_user(activity.pairs.done), by_user(row > 0)
        rest = len(activity.items) - trials.sum(axis=1)
        trials = sparse.hstack([sparse.csr_array(rest[:, None]), trials[:, 1:]], format="csr")
        precision = np.where(bits > 0, PRIOR_SD**-2, 1e-3)
        totals = trials.sum(axis=0), hits.sum(axis=0)
        effect, covariance = fit_logistic(design, totals[1], totals[0], precision)
        influence = (hits - trials * expit(design @ effect)) @ design @ covariance
        variance = np.maximum((influence**2).sum(axis=0), np.diag(covariance))
        return cls(row, design, *totals, effect, np.sqrt(variance))

    def weights(self) -> np.ndarray:
        """What each action is worth beside the target's 1; 0 if its interval includes 0.

        An action is worth the chance that it adds or takes. One that also leaves its pairs worse
        off than the average touched pair is evidence against, and worth its effect times the
        chance that it takes from: an effect below -1 then outweighs what led up to it.
        """
        odds, shown = (self.design @ self.effect)[:, None], self.trials[:, None] * self.design
        without = expit(odds - self.effect)
        worse = self.hits @ self.design * self.trials[1:].sum() < self.hits[1:].sum() * shown.sum(0)
        worth = np.where(worse & (self.effect < 0), self.effect * without, expit(odds) - without)
        weights = (shown * worth).sum(axis=0) / np.maximum(shown.sum(axis=0), 1)
        weights[np.abs(self.effect) < Z * self.error] = 0
        return np.append(1, weights[1:].clip(-1, 1))


def _precedes(activity: Interactions, action: int) -> np.ndarray:
    """The cells in which an action counts as a possible predictor."""
    present = activity.pairs.counts[:, action] > 0
    if activity.time is None:
        return present
    # Dropping every late occurrence would make noise look negative: only pairs with a target
    # could lose it.
    early, both = activity.first(action) <= activity.first(0), present & activity.pairs.done
    return present & early if (both & early).sum() < FOLLOWER * both.sum() else present


def _actions(activity: Interactions, main: MainEffects) -> list[dict[str, Any]]:
    rows = []
    for action in np.argsort(-main.effect[1:], kind="stable") + 1:
        pairs = main.trials @ main.design[:, action]
        row = {"kind": "action", "pattern": activity.actions[action], "pairs": int(pairs)}
        row["rate"] = main.hits @ main.design[:, action] / pairs if pairs else np.nan
        if activity.time is not None:
            row["delay"] = _wait(activity.first(action), activity.first(0))
        rows.append(row | {"effect": main.effect[action], "error": main.error[action]})
    return rows


def _combinations(activity: Interactions, main: MainEffects) -> list[dict[str, Any]]:
    common = np.argsort(-main.trials[1:], kind="stable")[:COMBINATIONS] + 1
    by_use = np.argsort(-(main.trials @ main.design)[1:], kind="stable") + 1
    return [
        {
            "kind": "combination",
            "pattern": " + ".join(activity.actions[a] for a in by_use if main.design[row, a]),
            **_contrast(activity, main.row == row, main.row == common[0]),
        }
        for row in common
    ]


def _orders(activity: Interactions) -> list[dict[str, Any]]:
    common = (
        np.argsort(-(activity.pairs.counts[:, 1:] > 0).sum(axis=0), kind="stable")[:ORDERED] + 1
    )
    first = {action: activity.first(action) for action in (0, *common)}
    rows = []
    for a, b in permutations(common, 2):
        reached = (first[a] < first[b]) & (first[b] <= first[0]) & np.isfinite(first[b])
        if reached.any():
            start = (first[a] <= first[0]) & np.isfinite(first[a])
            rows.append(
                {
                    "kind": "order",
                    "pattern": f"{activity.actions[a]}, then {activity.actions[b]}",
                    "gap": _wait(first[a][reached], first[b][reached]),
                    "delay": _wait(first[b][reached], first[0][reached]),
                    **_contrast(activity, reached, start),
                }
            )
    return sorted(rows, key=lambda row: -row["pairs"])


def _wait(start: np.ndarray, stop: np.ndarray) -> float:
    followed = (start <= stop) & np.isfinite(stop)
    return float(np.median(stop[followed] - start[followed])) if followed.any() else np.nan


def _contrast(activity: Interactions, group: np.ndarray, reference: np.ndarray) -> dict[str, Any]:
    """The log odds ratio of the target between two sets of cells, which may overlap."""
    odds, influence, independent = [], [], []
    for cells in group, reference:
        hits, pairs = (cells & activity.pairs.done).sum(), cells.sum()
        rate = (hits + 0.5) / (pairs + 1)
        information = (pairs + 1) * rate * (1 - rate)
        odds.append(np.log(rate / (1 - rate)))
        influence.append(activity.pairs.by_user(cells * (activity.pairs.done - rate)) / information)
        independent.append(1 / information)
    # With few pairs or no hit, users' spread says little, so the binomial variance is a floor.
    floor = independent[0] * (1 - (group & reference).sum() / reference.sum())
    variance = max(((influence[0] - influence[1]) ** 2).sum(), floor)
    return {
        "pairs": int(group.sum()),
        "rate": activity.pairs.done[group].mean(),
        "effect": odds[0] - odds[1],
        "error": np.sqrt(variance),
    }
