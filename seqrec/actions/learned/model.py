"""One calibrated ranking of new, touched and bought items: the paper's first open question."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from seqrec.actions.base import ActionModel, Excluded
from seqrec.actions.coding import History
from seqrec.actions.learned.candidates import BATCH, CHARTED, SIMILAR, Batch, Kind, as_rows
from seqrec.actions.learned.ranker import Ranker
from seqrec.actions.learned.signals import Scales, Signals
from seqrec.actions.learned.training import examples
from seqrec.core.errors import MAX_K, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.progress import progress
from seqrec.core.topk import Picks

#: The log-odds of a typical candidate before any data: 0.4%, 3% and 5%.
PRIOR_ODDS = {Kind.UNTOUCHED: -5.5, Kind.TOUCHED: -3.5, Kind.BOUGHT: -3.0}


class Ranked(NamedTuple):
    """The lists of a batch, whose users count from ``first``, with each pick's features."""

    first: int
    batch: Batch
    picks: Picks
    kind: np.ndarray
    rows: np.ndarray


@dataclass(eq=False)
class Learned(ActionModel):
    """Learns from the log itself which signals foretell a user's next target action.

    It is a two-stage ranker. ``fit`` hides target actions: those after a series of cut-offs where
    the log has times, and else one a user. It retrieves candidates for each user, describes them by
    what was left visible (own actions, conversion rates, similar items, popularity and, with times,
    recency and trend), and learns to tell the hidden ones from the rest. Where ``repeats_`` is
    true, it also learns what is bought again: from how often, how long ago, and the item's usual
    interval.

    A ``score`` is the chance that the item is among the user's next targets, given that they have
    one on an item that the log knows. There is nothing to tune.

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
    rankers_: list[Ranker] = learned("rankers")  # by Kind; without repeats, there is no third

    def explain(
        self,
        history: History,
        k: int = 10,
        users: Iterable[Any] | None = None,
        untouched: bool = False,
        *,
        allow: Iterable[Any] | None = None,
        block: Iterable[Any] | None = None,
    ) -> pd.DataFrame:
        """The lists of :meth:`recommend`, with why each item is there.

        Returns
        -------
        DataFrame
            The columns of ``recommend``; ``did``, the user's actions on the item; ``like``,
            the other item of theirs that points to it most; ``reason``, the group of signals that
            helps it most; and a column a group, with the log-odds that it would lose if those
            signals were as for a typical candidate of its kind: untouched, touched or bought.
        """
        check_count("k", k, high=MAX_K)
        histories = self._histories(history, users)
        excluded = self._excluded(histories, untouched, allow, block)
        group_of = pd.Index([name.partition(":")[0] for name in self.features_])
        groups = group_of.unique().drop("user")  # which lifts all of a user's items alike
        typical = np.stack([ranker.typical for ranker in self.rankers_]).astype(np.float32)

        found, like, gains = [], [np.empty(0, int)], [np.empty((0, len(groups)))]
        for first, batch, picks, kind, rows in self._ranked(histories, excluded, k):
            found.append(picks._replace(user=picks.user + first))
            like.append(batch.most_similar(picks))
            without = [np.where(group_of == group, typical[kind], rows) for group in groups]
            lowered = np.stack([self._odds(kind, each) for each in without], axis=1)
            gains.append(self._odds(kind, rows)[:, None] - lowered)
        picks, gain = Picks.join(found), np.concatenate(gains)
        # The charts hold every item, so no list needs filling, and the rows are those of the picks.
        return self._filled_lists(histories, picks, excluded, k).assign(
            did=_actions_done(histories, picks),
            like=np.array([*self.items_, None], object)[np.concatenate(like)],
            reason=groups[gain.argmax(axis=1)],
            **dict(zip(groups, gain.T, strict=True)),
        )

    def _fit(self, log: Interactions) -> None:
        scales = Scales.of(log, self.repeats_)
        self.signals_ = Signals.of(log, scales, self.seed)
        one_user = Batch(self.signals_, log.take(np.arange(1)))
        self.features_ = list(one_user.describe(one_user.candidates(), np.arange(0)))

        found, kept = examples(log, scales, self.features_, self.seed)
        self.rankers_ = []
        for kind in Kind if self.repeats_ else (Kind.UNTOUCHED, Kind.TOUCHED):
            rows, hit = found.rows[found.kind == kind], found.hit[found.kind == kind]
            ranker = Ranker.fit(rows, hit, self.features_, kept[kind], PRIOR_ODDS[kind], self.seed)
            self.rankers_.append(ranker)

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        ranked = self._ranked(histories, excluded, k)
        return Picks.join(each.picks._replace(user=each.picks.user + each.first) for each in ranked)

    def _ranked(self, histories: Interactions, excluded: Excluded, k: int) -> Iterator[Ranked]:
        allowed = ~excluded.items if excluded.items.any() else None
        blocks = histories.blocks(max(k, CHARTED) + max(k, SIMILAR), BATCH)
        for first, block in progress(blocks, "recommending"):
            batch = Batch(self.signals_, block)
            usual_suffice = k <= CHARTED and allowed is None
            more = None if usual_suffice else batch.untouched(k, allowed=allowed)
            found = batch.candidates(more=more)

            # The score of these picks is a row number, to find the candidates that are left.
            numbered = Picks(found.user + first, found.item, np.arange(len(found.user)))
            left = excluded.remove_from(numbered).score
            rows = as_rows(batch.describe(found, left), self.features_)
            user, item, _, kind, _ = found.take(left)

            _, best, odds = Picks(user, np.arange(len(left)), self._odds(kind, rows)).best(k)
            picks = Picks(user[best], item[best], expit(odds))
            yield Ranked(first, batch, picks, kind[best], rows[best])

    def _odds(self, kind: np.ndarray, rows: np.ndarray) -> np.ndarray:
        odds = np.empty(len(rows))
        for number, ranker in enumerate(self.rankers_):
            odds[kind == number] = ranker.odds(rows[kind == number])
        return odds


def _actions_done(histories: Interactions, picks: Picks) -> list[str]:
    """For each pick, the names of the user's actions on the item."""
    names, none = np.array(histories.actions), np.zeros(len(histories.actions))
    counts = np.vstack([histories.pairs.counts, none])  # row -1 is an untouched item's
    rows = histories.pairs.find(picks.user, picks.item)
    return [", ".join(names[done]) for done in counts[rows] > 0]
