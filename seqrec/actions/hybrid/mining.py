"""Sequence mining: the chance of the target from the order of actions and the delays between."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from seqrec.actions.recency import end_of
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
    """The events that precede their pair's target, by pair and then in time.

    A ``pattern`` codes the action, the one before it on the same item, and the gap between them.
    """

    event: np.ndarray
    pattern: np.ndarray
    next: np.ndarray  # seconds until the pair's next event, or infinity

    @classmethod
    def of(cls, events: Interactions) -> "Steps":
        time = np.zeros(len(events.user)) if events.time is None else events.time
        # The sort is stable, so simultaneous events keep the file's order.
        order = np.lexsort((time, events.pairs.of_event))
        order = order[events.action[order] >= 0]
        pair, action, time = events.pairs.of_event[order], events.action[order], time[order]

        follows = np.diff(pair, prepend=-1) == 0
        gap = np.where(follows, np.diff(time, prepend=0), np.inf)
        before = np.where(follows, np.roll(action, 1), 0)  # 0, the target's code, stands for none
        pace = _band(GAPS, np.where(before > 0, gap, 0))
        pattern = np.ravel_multi_index((action, before, pace), _shape(events.actions))
        before_target = pd.Series(action == 0).groupby(pair).cumsum().to_numpy() == 0
        return cls(order[before_target], pattern[before_target], np.roll(gap, -1)[before_target])


@dataclass(eq=False)
class Patterns:
    """For each pattern and wait: the ``cases`` in which nothing else had happened on the item by
    then, and the ``chance`` that the target still came."""

    cases: np.ndarray
    chance: np.ndarray
    end: float

    @classmethod
    def of(cls, log: Interactions) -> "Patterns":
        log.times("the hybrid model")
        steps, end, done = Steps.of(log), end_of(log), log.pairs.done
        wait = _band(WAITS, np.minimum(steps.next, log.ages(end)[steps.event]))
        # Last action x (action before, gap) x wait
        shape = (len(log.actions), np.prod(_shape(log.actions)[1:]), len(WAITS))

        def reaching(weights: np.ndarray | None) -> np.ndarray:
            """Counts of the steps that stayed quiet for each wait or longer."""
            ended = np.bincount(steps.pattern * len(WAITS) + wait, weights, np.prod(shape))
            return ended.reshape(shape)[..., ::-1].cumsum(axis=2)[..., ::-1]

        cases, hits = reaching(None), reaching(done[log.pairs.of_event[steps.event]])
        # Each rate is shrunk towards the one before: overall, by wait, by last action, by pattern.
        chance = np.full(1, (done.sum() + 1) / (len(done) + 2))
        for pooled, prior_cases in ((0, 1), 1), ((1,), SHRINK), ((), SHRINK):
            pooled_hits = hits.sum(axis=pooled, keepdims=True)
            pooled_cases = cases.sum(axis=pooled, keepdims=True)
            chance = (pooled_hits + prior_cases * chance) / (pooled_cases + prior_cases)
        return cls(cases.reshape(-1, len(WAITS)), chance.reshape(-1, len(WAITS)), end)

    def estimate(self, histories: Interactions) -> np.ndarray:
        """The chance of the target in each pair, by how it was left; 1 where it is done."""
        steps, chance = Steps.of(histories), histories.pairs.done.astype(float)
        last = np.isinf(steps.next)
        event = steps.event[last]
        wait = _band(WAITS, histories.ages(self.end)[event])
        chance[histories.pairs.of_event[event]] = self.chance[steps.pattern[last], wait]
        return chance

    def table(self, actions: list[str]) -> pd.DataFrame:
        """The patterns that occurred, commonest first."""
        names = pd.MultiIndex.from_product([actions, ["", *actions[1:]], list(GAPS)])
        labels = [f"{before}, then {last} {gap}" if before else last for last, before, gap in names]
        table = pd.DataFrame(self.chance, pd.Index(labels, name="pattern"), list(WAITS))
        table.insert(0, "cases", self.cases[:, 0])
        return table[table["cases"] > 0].sort_values("cases", ascending=False, kind="stable")


def _band(bands: dict[str, int], seconds: np.ndarray) -> np.ndarray:
    """The number of the last band that begins at or before each length of time."""
    return np.searchsorted(list(bands.values()), seconds, "right") - 1


def _shape(actions: list[str]) -> tuple[int, int, int]:
    return len(actions), len(actions), len(GAPS)
