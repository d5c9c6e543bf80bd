"""Which actions predict the target? The paper's second open question."""

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from seqrec.actions.coding import code_log, training_log
from seqrec.actions.logistic import fit_logistic
from seqrec.core.errors import SeqrecError
from seqrec.core.interactions import Interactions

Z = 1.96  # standard errors on either side of a 95% interval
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
    coded = code_log(training_log(log, target), target)
    if len(coded.actions) < 2:
        raise SeqrecError(f"the log has no action but {target!r}, so none can predict it")
    main = MainEffects.of(coded)
    rows = [*_actions(coded, main), *_combinations(coded, main)]
    if coded.time is not None:
        rows += _orders(coded)
    table = pd.DataFrame(rows)
    margin = Z * table.pop("error")
    table = table.assign(low=table["effect"] - margin, high=table["effect"] + margin)
    times = [] if coded.time is None else ["gap", "delay"]
    table = table.reindex(
        columns=["kind", "pattern", "pairs", "rate", "effect", "low", "high", *times]
    )
    return table.assign(**{name: pd.to_timedelta(table[name].round(), "s") for name in times})


class MainEffects(NamedTuple):
    """A logistic regression of the target on the other actions, over all (user, item) pairs.

    Pairs with the same actions share a row of ``design``; the first row is the pairs with none.
    Its column 0, the target's own, serves as the intercept.
    """

    row: np.ndarray  # of each pair
    design: np.ndarray
    trials: np.ndarray
    hits: np.ndarray
    effect: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, log: Interactions) -> "MainEffects":
        bits = np.arange(len(log.actions))
        mask = np.zeros(len(log.pairs), np.int64)  # a bit for each action of the pair
        for action in bits[1:]:
            mask |= _precedes(log, action).astype(np.int64) << action
        row, masks = pd.factorize(np.append(0, mask))
        row, design = row[1:], ((masks[:, None] | 1) >> bits & 1).astype(float)

        def by_user(chosen: np.ndarray) -> sparse.csr_array:
            """User x row of the design: the number of chosen pairs."""
            entries = np.ones(chosen.sum()), (log.pairs.user[chosen], row[chosen])
            return sparse.csr_array(entries, shape=(len(log.users), len(masks)))

        hits, trials = by_user(log.pairs.done), by_user(row > 0)
        rest = len(log.items) - trials.sum(axis=1)  # every other item is a pair with no action
        trials = sparse.hstack([sparse.csr_array(rest[:, None]), trials[:, 1:]], format="csr")
        precision = np.where(bits > 0, PRIOR_SD**-2, 1e-3)  # the intercept is left almost free
        all_trials, all_hits = trials.sum(axis=0), hits.sum(axis=0)
        effect, covariance = fit_logistic(design, all_hits, all_trials, precision)
        # Cluster-robust (sandwich) errors, by user; the model's own are a floor for small logs.
        influence = (hits - trials * expit(design @ effect)) @ design @ covariance
        variance = np.maximum((influence**2).sum(axis=0), np.diag(covariance))
        return cls(row, design, all_trials, all_hits, effect, np.sqrt(variance))

    def weights(self) -> np.ndarray:
        """What each action is worth beside the target's 1; 0 if its interval includes 0.

        An action is worth the chance that it adds or takes. One that also leaves its pairs worse
        off than the average touched pair is evidence against, and worth its effect times the
        chance that it takes from: an effect below -1 then outweighs what led up to it.
        """
        # Each of these is row of the design x action.
        odds, shown = (self.design @ self.effect)[:, None], self.trials[:, None] * self.design
        without = expit(odds - self.effect)
        touched_rate = self.hits[1:].sum() / max(self.trials[1:].sum(), 1)
        against = (self.hits @ self.design < touched_rate * shown.sum(axis=0)) & (self.effect < 0)
        worth = np.where(against, self.effect * without, expit(odds) - without)
        weights = (shown * worth).sum(axis=0) / np.maximum(shown.sum(axis=0), 1)
        weights[np.abs(self.effect) < Z * self.error] = 0
        return np.append(1, weights[1:].clip(-1, 1))


def _precedes(log: Interactions, action: int) -> np.ndarray:
    """The pairs in which an action counts as a possible predictor."""
    present = log.pairs.counts[:, action] > 0
    if log.time is None:
        return present
    # Dropping every late occurrence would make noise look negative: only pairs with a target
    # could lose it.
    early, both = log.first(action) <= log.first(0), present & log.pairs.done
    return present & early if (both & early).sum() < FOLLOWER * both.sum() else present


def _actions(log: Interactions, main: MainEffects) -> list[dict[str, Any]]:
    rows = []
    for action in np.argsort(-main.effect[1:], kind="stable") + 1:
        pairs = main.trials @ main.design[:, action]
        row = {"kind": "action", "pattern": log.actions[action], "pairs": int(pairs)}
        row["rate"] = main.hits @ main.design[:, action] / pairs if pairs else np.nan
        if log.time is not None:
            row["delay"] = _wait(log.first(action), log.first(0))
        rows.append(row | {"effect": main.effect[action], "error": main.error[action]})
    return rows


def _combinations(log: Interactions, main: MainEffects) -> list[dict[str, Any]]:
    common = np.argsort(-main.trials[1:], kind="stable")[:COMBINATIONS] + 1
    by_use = np.argsort(-(main.trials @ main.design)[1:], kind="stable") + 1
    return [
        {
            "kind": "combination",
            "pattern": " + ".join(log.actions[a] for a in by_use if main.design[row, a]),
            **_contrast(log, main.row == row, main.row == common[0]),
        }
        for row in common
    ]


def _orders(log: Interactions) -> list[dict[str, Any]]:
    uses = (log.pairs.counts[:, 1:] > 0).sum(axis=0)
    common = np.argsort(-uses, kind="stable")[:ORDERED] + 1
    first = {action: log.first(action) for action in (0, *common)}
    rows = []
    for a, b in permutations(common, 2):
        reached = (first[a] < first[b]) & (first[b] <= first[0]) & np.isfinite(first[b])
        if reached.any():
            start = (first[a] <= first[0]) & np.isfinite(first[a])
            rows.append(
                {
                    "kind": "order",
                    "pattern": f"{log.actions[a]}, then {log.actions[b]}",
                    "gap": _wait(first[a][reached], first[b][reached]),
                    "delay": _wait(first[b][reached], first[0][reached]),
                    **_contrast(log, reached, start),
                }
            )
    return sorted(rows, key=lambda row: -row["pairs"])


def _wait(start: np.ndarray, stop: np.ndarray) -> float:
    followed = (start <= stop) & np.isfinite(stop)
    return float(np.median(stop[followed] - start[followed])) if followed.any() else np.nan


def _contrast(log: Interactions, group: np.ndarray, reference: np.ndarray) -> dict[str, Any]:
    """The log odds ratio of the target between two sets of pairs, which may overlap."""
    odds, influence, independent = [], [], []
    for side in group, reference:
        hits, pairs = (side & log.pairs.done).sum(), side.sum()
        rate = (hits + 0.5) / (pairs + 1)  # half a case each way keeps the log-odds finite
        information = (pairs + 1) * rate * (1 - rate)
        odds.append(np.log(rate / (1 - rate)))
        influence.append(log.pairs.by_user(side * (log.pairs.done - rate)) / information)
        independent.append(1 / information)
    # With few pairs or no hit, users' spread says little, so the binomial variance is a floor.
    floor = independent[0] * (1 - (group & reference).sum() / reference.sum())
    variance = max(((influence[0] - influence[1]) ** 2).sum(), floor)
    return {
        "pairs": int(group.sum()),
        "rate": log.pairs.done[group].mean(),
        "effect": odds[0] - odds[1],
        "error": np.sqrt(variance),
    }
