"""What the learned model knows at one moment, and how it finds and describes candidates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from seqrec.actions import features
from seqrec.actions.effects import MainEffects
from seqrec.actions.factors import Factors
from seqrec.actions.features import Features
from seqrec.actions.mmf import ALS, preference_matrix, weigh
from seqrec.core import similarity
from seqrec.core.interactions import Interactions
from seqrec.core.topk import Picks, first_free

# The factors are one signal among many, so they are few and need not converge.
FACTORS, REGULARIZATION, ITERATIONS = 64, 50.0, 6
MAIN_ACTIONS = 4  # the commonest other actions have features of their own
LEAST_WEIGHT = 0.02  # an action whose effect is not yet clear still shows some interest
LEADING = ["popularity: target", "trend: all, 16", "trend: all, 64", "trend: all, 256"]
CENTRED = [
    "conversion: lift",
    "factors: score",
    "similar items: touched, any",
    "similar items: touched, target",
    "similar items: chosen, any",
    "similar items: chosen, target",
]


@dataclass(eq=False)
class Scales:
    """What is set once for a log, so that a feature means the same at every moment of it."""

    weights: np.ndarray
    effect: np.ndarray
    main: list[int]
    half_lives: np.ndarray | None  # in seconds

    @classmethod
    def of(cls, log: Interactions) -> "Scales":
        effects = MainEffects.of(log)
        weights = effects.weights()
        main = (
            np.argsort(-(log.pairs.counts[:, 1:] > 0).sum(axis=0), kind="stable")[:MAIN_ACTIONS] + 1
        )
        half_lives = None if log.time is None else np.ptp(log.time) / features.SPANS
        weights[weights == 0] = LEAST_WEIGHT
        return cls(weights, effects.effect, main.tolist(), half_lives)

    def expected(self, activity: Interactions) -> np.ndarray:
        """The chance of the target in each cell, from its other actions alone."""
        shown = activity.pairs.counts.T[1:] > 0
        start = np.full(len(activity.pairs), self.effect[0])
        return expit(sum((e * on for e, on in zip(self.effect[1:], shown, strict=True)), start))


@dataclass(eq=False)
class Signals:
    """Statistics of items, the links between them and their factors, from a log up to ``end``."""

    scales: Scales
    end: float
    items: Features
    links: dict[str, sparse.csr_array]
    factors: Factors
    leaders: np.ndarray  # the items that the log knows, popular and trending ones first

    @classmethod
    def of(cls, log: Interactions, scales: Scales, seed: int) -> "Signals":
        evidence = weigh(log, scales.weights)
        touched = np.ones(len(evidence), bool)
        graphs = {
            "touched": similarity.together(log.pairs, touched, touched, leave_one_out=True),
            "touched then chosen": similarity.together(log.pairs, touched, log.pairs.done),
            "chosen": similarity.together(log.pairs, log.pairs.done, log.pairs.done),
        }
        items = features.of_items(log, scales.main, scales.expected(log), graphs["touched"])
        end = 0.0 if log.time is None else float(log.time.max())
        if scales.half_lives is not None:
            graphs["followed"] = similarity.followed(log, evidence)
            items |= features.of_trends(log, end, scales.half_lives)
        items = {name: values.astype(np.float32) for name, values in items.items()}
        settings = FACTORS, REGULARIZATION, ITERATIONS, seed
        factors = Factors.fit(_preferences(log, evidence), *settings, dtype=np.float64)
        charts = np.stack([items[name] for name in LEADING if name in items], axis=1)
        leaders = pd.unique(np.argsort(-charts, axis=0, kind="stable").ravel())
        return cls(scales, end, items, graphs, factors, leaders[log.pairs.by_item()[leaders] > 0])

    def candidates(self, histories: Interactions, n: int) -> tuple[Picks, Features]:
        """Each user's open items, and ``n`` untouched ones from each of factors, links and charts.

        Returns the pairs, sorted by user and with ``score`` true where touched, and their features.
        """
        evidence = weigh(histories, self.scales.weights)
        vectors = self.factors.solve(_preferences(histories, evidence))
        channels = self._channels(histories, evidence)
        touched, size = histories.pairs.matrix(np.ones(len(evidence))), len(histories.items)
        lead = evidence * 0.1 + channels.get("lately", 0) + channels.get("just now", 0)
        found = Picks.join(
            [
                Picks(histories.pairs.user, histories.pairs.item, evidence).take(
                    ~histories.pairs.done
                ),
                self.factors.top(vectors, touched, n),
                similarity.top_untouched(histories.pairs, lead, self._all_links, n),
                first_free(self.leaders, np.zeros(size), touched, n),
            ]
        )
        keys = np.sort((found.user * size + found.item)[np.isin(found.item, self.leaders)])
        user, item = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
        cell = histories.pairs.find(user, item)
        pairs = Picks(user, item, cell >= 0)

        described = self._look_up(histories, evidence, pairs, cell)
        described["factors: score"] = _squash(5 * self.factors.score(vectors, user, item))
        values = np.stack(list(channels.values()), axis=1)
        for graph, matrix in self.links.items():
            for name, pull in zip(
                channels,
                similarity.scores_at(histories.pairs, values, matrix, pairs).T,
                strict=True,
            ):
                described[f"similar items: {graph}, {name}"] = _squash(20 * pull)
                if graph == "touched" and name in ("any", "target"):
                    share = pull / np.exp(described["popularity: links"], dtype=float)
                    described[f"similar items: share of {name}"] = _squash(50 * share)
        rivals = 2 * user + pairs.score  # a user's touched items, or their untouched ones
        for name in CENTRED:
            mean = np.bincount(rivals, described[name]) / np.bincount(rivals).clip(1)
            described[f"{name}, against rivals"] = described[name] - mean.astype(np.float32)[rivals]
        return pairs, described

    def voucher(self, histories: Interactions, picks: Picks) -> np.ndarray:
        """For each pick, the user's item that is most strongly linked to it, or -1."""
        evidence = histories.pairs.matrix(weigh(histories, self.scales.weights).clip(0))
        incoming, found = self._all_links.T.tocsr(), np.full(len(picks.user), -1)
        for start in range(0, len(found), 10_000):
            at = slice(start, start + 10_000)
            votes = evidence[picks.user[at]].multiply(incoming[picks.item[at]]).tocsr()
            found[at] = np.where(np.diff(votes.indptr) > 0, np.ravel(votes.argmax(axis=1)), -1)
        return found

    def _channels(self, histories: Interactions, evidence: np.ndarray) -> Features:
        """Ways to weigh a user's cells when they vouch for other items."""
        still_open = ~histories.pairs.done
        channels = {
            "any": still_open,
            "target": histories.pairs.done,
            "evidence": evidence * still_open,
        }
        if self.scales.half_lives is not None:
            age = histories.pair_ages(self.end)
            channels["lately"] = evidence * np.exp2(-age / self.scales.half_lives[1])
            channels["just now"] = evidence * still_open * np.exp2(-age / self.scales.half_lives[2])
        else:
            for a in self.scales.main[1:]:
                channels[f"action {a}"] = (histories.pairs.counts[:, a] > 0) & still_open
        return channels

    def _look_up(
        self, histories: Interactions, evidence: np.ndarray, pairs: Picks, cell: np.ndarray
    ) -> Features:
        lift = np.exp(self.items["conversion: lift"], dtype=float)[histories.pairs.item]
        cells = features.of_cells(histories, evidence, self.scales.expected(histories) * lift)
        users = features.of_users(histories, self.scales.main)
        if self.scales.half_lives is not None:
            left, paused = features.of_recency(histories, self.end, self.scales.half_lives[-1])
            cells, users = cells | left, users | paused
        tables = (cells, cell), (users, pairs.user), (self.items, pairs.item)
        return {
            name: np.append(values, 0).astype(np.float32)[rows]  # row -1 is an untouched pair
            for table, rows in tables
            for name, values in table.items()
        }

    @cached_property
    def _all_links(self) -> sparse.csr_array:
        return sum(self.links.values())


def _squash(values: np.ndarray) -> np.ndarray:
    return np.arcsinh(values, dtype=float).astype(np.float32)


def _preferences(activity: Interactions, evidence: np.ndarray) -> sparse.csr_matrix:
    return preference_matrix(activity, evidence > 0, 1 + ALS.alpha * np.abs(evidence))
