"""Sequence mining: the chance of the target from the order of actions and the delays between."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.interactions import Interactions

GAPS = {"within a minute": 0, "within an hour": 60, "later": 3_600}  # from so many seconds
WAITS = {
    "0": 0,
    "1 min": 60,
    "1 h": 3_600,
    "1 day": 86_400,
    "4 days": 345_600,
    "2 weeks": 1_209_600,
}
SHRINK = 20  # cases at which a pattern's own rate counts as much as that of its last action


class Steps(NamedTuple):
    """The events that precede their cell's target, by cell and then in time.

    A ``pattern`` codes the action, the one before it on the same item, and the gap between them.
    """

    event: np.ndarray
    pattern: np.ndarray
    next: np.ndarray  # seconds until the cell's next event, or infinity

    @classmethod
    def of(cls, activity: Interactions) -> "Steps":
        time = np.zeros(len(activity.user)) if activity.time is None else activity.time
        order = np.lexsort(
            (time, activity.pairs.of_event)
        )  # stable: simultaneous events keep file order
        order = order[activity.action[order] >= 0]
        cell, action, time = activity.pairs.of_event[order], activity.action[order], time[order]
        gap = np.where(np.diff(cell, prepend=-1) == 0, np.diff(time, prepend=0), np.inf)
        before = np.where(np.isfinite(gap), np.roll(action, 1), 0)
        pace = np.searchsorted(list(GAPS.values()), np.where(before > 0, gap, 0), "right") - 1
        pattern = np.ravel_multi_index((action, before, pace), _shape(activity.actions))
        early = pd.Series(action == 0).groupby(cell).cumsum().to_numpy() == 0
        return cls(order[early], pattern[early], np.roll(gap, -1)[early])


@dataclass(eq=False)
class Patterns:
    """For each pattern and wait: the ``cases`` in which nothing else had happened on the item by
    then, and the ``chance`` that the target still came."""

    cases: np.ndarray
    chance: np.ndarray
    end: float

    @classmethod
    def of(cls, log: Interactions) -> "Patterns":
        time, steps = log.times("the hybrid model"), Steps.of(log)
        quiet = np.minimum(steps.next, time.max() - time[steps.event])
        wait = np.searchsorted(list(WAITS.values()), quiet, "right") - 1
        shape = (len(log.actions), np.prod(_shape(log.actions)[1:]), len(WAITS))

        def reaching(weights: np.ndarray | None) -> np.ndarray:
            ended = np.bincount(steps.pattern * len(WAITS) + wait, weights, np.prod(shape))
            return ended.reshape(shape)[..., ::-1].cumsum(axis=2)[..., ::-1]

        cases, hits = reaching(None), reaching(log.pairs.done[log.pairs.of_event[steps.event]])
        chance = np.full(1, (log.pairs.done.sum() + 1) / (len(log.pairs) + 2))
        for pooled in (0, 1), (1,), ():  # by wait; then by last action too; then by whole pattern
            totals = [counts.sum(axis=pooled, keepdims=True) for counts in (hits, cases)]
            strength = SHRINK if pooled != (0, 1) else 1
            chance = (totals[0] + strength * chance) / (totals[1] + strength)
        return cls(cases.reshape(-1, len(WAITS)), chance.reshape(-1, len(WAITS)), float(time.max()))

    def estimate(self, histories: Interactions) -> np.ndarray:
        """The chance of the target in each cell, by how it was left; 1 where it is done."""
        steps, chance = Steps.of(histories), histories.pairs.done.astype(float)
        last = np.isinf(steps.next)
        event = steps.event[last]
        wait = np.searchsorted(list(WAITS.values()), histories.ages(self.end)[event], "right") - 1
        chance[histories.pairs.of_event[event]] = self.chance[steps.pattern[last], wait]
        return chance

    def table(self, actions: list[str]) -> pd.DataFrame:
        """The patterns that occurred, commonest first."""
        names = pd.MultiIndex.from_product([actions, ["", *actions[1:]], list(GAPS)])
        labels = [f"{before}, then {last} {gap}" if before else last for last, before, gap in names]
        table = pd.DataFrame(self.chance, pd.Index(labels, name="pattern"), list(WAITS))
        table.insert(0, "cases", self.cases[:, 0])
        return table[table["cases"] > 0].sort_values("cases", ascending=False, kind="stable")


def _shape(actions: list[str]) -> tuple[int, int, int]:
    return len(actions), len(actions), len(GAPS)
