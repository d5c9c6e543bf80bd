"""One calibrated ranking of touched and untouched items: the paper's first open question."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from seqrec.actions.base import ActionModel
from seqrec.actions.coding import History
from seqrec.actions.features import Features
from seqrec.actions.lessons import lessons
from seqrec.actions.ranker import Ranker
from seqrec.actions.signals import Scales, Signals
from seqrec.core.errors import MAX_K, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.progress import progress
from seqrec.core.topk import Picks

CANDIDATES = 30  # untouched items from each of three sources, or k if that is more
BLOCK = 250_000  # candidates described at once
# For untouched and for touched candidates: negative examples kept, in all and for each hidden
# target, and the log-odds before any data.
NEGATIVES, NEGATIVES_EACH, GUESS = (120_000, 450_000), (30, 15), (-5.5, -3.5)


@dataclass(eq=False)
class Learned(ActionModel):
    """Learns from the log itself which signals foretell a user's next target action.

    ``fit`` hides target actions: those after a series of cut-offs where the log has times, and
    else one a user. It describes each user's candidates by what was left visible (own actions,
    conversion rates, similar items, factor scores, popularity and, with times, recency and trend),
    and learns to tell the hidden ones from the rest. A ``score`` is the chance that the item is
    among the user's next targets, given that they have one on an item that the log knows. There is
    nothing to set but ``seed``.

    A user without history gets popular or trending items, whichever the log favours, with the
    source ``popular``.

    Examples
    --------
    >>> from seqrec import simulate
    >>> model = Learned("buy").fit(simulate(users=100))
    >>> model.recommend([(7, "view"), (7, "cart"), (9, "view"), (9, "skip")], k=1)["item_id"].item()
    7
    """

    name: ClassVar[str] = "learned"

    signals_: Signals = learned("signals")
    features_: list[str] = learned("features")
    rankers_: list[Ranker] = learned("rankers")

    def explain(
        self,
        history: History,
        k: int = 10,
        users: Iterable[Any] | None = None,
        untouched: bool = False,
    ) -> pd.DataFrame:
        """The lists of :meth:`recommend`, with why each item is there.

        Returns
        -------
        DataFrame
            ``user_id, rank, item_id, score``; ``did``, the user's actions on the item; ``like``,
            the other item of theirs that points to it most; ``reason``, the group of signals that
            helps it most; and a column a group, with the log-odds that it would lose if those
            signals were as for a typical candidate of its kind, touched or untouched.
        """
        check_count("k", k, high=MAX_K)
        histories = self._histories(history, users)
        excluded = histories.pairs.matrix(histories.pairs.done | bool(untouched))
        groups = pd.Index([name.partition(":")[0] for name in self.features_])
        shown = groups.unique().drop("user")
        picks, parts = [], [np.empty((0, len(shown)))]
        for best, touched, rows in self._best(histories, excluded, k):
            typical = np.stack([ranker.typical for ranker in self.rankers_])[touched.astype(int)]
            odds = self._odds(touched, rows)
            without = [np.where(groups == name, typical, rows).astype(np.float32) for name in shown]
            parts.append(np.stack([odds - self._odds(touched, each) for each in without], axis=1))
            picks.append(best)
        found, gains = Picks.join(picks), np.concatenate(parts)
        table = {
            "user_id": histories.users[found.user],
            "rank": found.ranks() + 1,
            "item_id": self.items_[found.item],
            "score": found.score,
            "did": _did(histories, found),
            "like": np.array([*self.items_, None], object)[self.signals_.voucher(histories, found)],
            "reason": shown[gains.argmax(axis=1)],
        }
        return pd.DataFrame(table | dict(zip(shown, gains.T, strict=True)))

    def _fit(self, activity: Interactions) -> None:
        scales, rng = Scales.of(activity), np.random.default_rng(self.seed)
        self.signals_ = Signals.of(activity, scales, self.seed)
        self.features_ = list(self.signals_.candidates(activity.take(np.arange(1)), 1)[1])
        rows, hit, touched, kept = _examples(activity, scales, len(self.features_), rng, self.seed)
        self.rankers_ = [
            Ranker.fit(
                rows[touched == kind],
                hit[touched == kind],
                self.features_,
                kept[kind],
                GUESS[kind],
                self.seed,
            )
            for kind in (0, 1)
        ]

    def _rank(self, histories: Interactions, excluded: sparse.csr_matrix, k: int) -> Picks:
        return Picks.join(picks for picks, *_ in self._best(histories, excluded, k))

    def _best(
        self, histories: Interactions, excluded: sparse.csr_matrix, k: int
    ) -> Iterator[tuple[Picks, np.ndarray, np.ndarray]]:
        """For each block of users: their lists, which picks are touched, and their features."""
        n = max(k, CANDIDATES)
        for start, block in progress(histories.blocks(3 * n, BLOCK), "recommending"):
            pairs, described = self.signals_.candidates(block, n)
            numbered = Picks(pairs.user + start, pairs.item, np.arange(len(pairs.user)))
            user, item, at = numbered.outside(excluded)
            touched, rows = pairs.score[at], _rows(described, at)
            _, row, odds = Picks(user, np.arange(len(at)), self._odds(touched, rows)).best(k)
            yield Picks(user[row], item[row], expit(odds)), touched[row], rows[row]

    def _odds(self, touched: np.ndarray, rows: np.ndarray) -> np.ndarray:
        odds = np.empty(len(rows))
        for kind, ranker in enumerate(self.rankers_):
            odds[touched == kind] = ranker.odds(rows[touched == kind])
        return odds


def _examples(
    log: Interactions, scales: Scales, width: int, rng: np.random.Generator, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Candidates' features, whether each is a hidden target and whether it was touched; and the
    share of the other untouched and touched candidates that is kept."""
    splits, size = lessons(log, rng), len(log.items)
    asked = [np.unique(log.pairs.user[lesson.hidden]) for lesson in splits]
    still_open = log.pairs.by_user(~log.pairs.done)
    offered = sum(
        (
            np.array([min(2 * CANDIDATES, size) * len(users), still_open[users].sum()])
            for users in asked
        ),
        np.ones(2),
    )
    targets = sum(len(lesson.hidden) for lesson in splits)
    kept = (np.minimum(NEGATIVES, np.multiply(NEGATIVES_EACH, targets + 100)) / offered).clip(max=1)

    parts = [(np.empty((0, width), np.float32), np.empty(0, bool), np.empty(0, bool))]
    for lesson, users in progress(zip(splits, asked, strict=True), "learning", len(splits)):
        visible = log.where(lesson.visible)
        signals = Signals.of(visible, scales, seed)
        for start, block in visible.take(users).blocks(3 * CANDIDATES, BLOCK):
            pairs, described = signals.candidates(block, CANDIDATES)
            keys = users[pairs.user + start] * size + pairs.item
            hit = np.isin(keys, log.pairs.keys[lesson.hidden])
            at = np.flatnonzero(hit | (rng.random(len(hit)) < kept[pairs.score.astype(int)]))
            parts.append((_rows(described, at), hit[at], pairs.score[at]))
    rows, hit, touched = map(np.concatenate, zip(*parts, strict=True))
    return rows, hit, touched, kept


def _rows(described: Features, at: np.ndarray) -> np.ndarray:
    return np.stack([values[at] for values in described.values()], dtype=np.float32).T.copy()


def _did(histories: Interactions, picks: Picks) -> list[str]:
    counts = np.vstack([histories.pairs.counts, np.zeros(len(histories.actions))])
    names = np.array(histories.actions)
    return [
        ", ".join(names[row]) for row in counts[histories.pairs.find(picks.user, picks.item)] > 0
    ]
