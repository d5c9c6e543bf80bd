"""The two stages for a batch of users: retrieve a few candidates each, and describe them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from seqrec.actions.als import evidence_of
from seqrec.actions.factors import Factors
from seqrec.actions.learned import features, repurchase
from seqrec.actions.learned.features import Features
from seqrec.actions.learned.signals import Signals, preferences
from seqrec.core import similarity
from seqrec.core.interactions import Interactions
from seqrec.core.sparse import with_values
from seqrec.core.topk import Picks, first_free

CHARTED, SIMILAR = 30, 60  # untouched candidates a user, from the charts and from item-kNN
BATCH = 250_000  # candidates described at once, which bounds the memory
OLD_EVIDENCE = 0.1  # in retrieval, what an action counts however long ago, beside 2 for a new one
#: These are also given as the difference from the mean of the user's candidates of the same kind.
CENTRED = [
    "conversion: lift",
    "factors: score",
    "similar items: touched, any",
    "similar items: touched, target",
    "similar items: chosen, any",
    "similar items: chosen, target",
]


class Kind(IntEnum):
    """What the user has done with a candidate. Each kind has a ranker of its own."""

    UNTOUCHED = 0
    TOUCHED = 1
    BOUGHT = 2


class Candidates(NamedTuple):
    """User-item pairs, sorted by user."""

    user: np.ndarray
    item: np.ndarray
    pair: np.ndarray  # its row among the history's pairs, or -1
    kind: np.ndarray
    usual: np.ndarray  # whether training would have retrieved it too

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(*(column[rows] for column in self))


class Batch:
    """Some users' histories, seen through the signals of one moment."""

    def __init__(self, signals: Signals, histories: Interactions) -> None:
        self.signals, self.histories, self.pairs = signals, histories, histories.pairs
        self.evidence = evidence_of(self.pairs, signals.scales.weights)
        self.bought = (
            repurchase.Purchases(histories, signals.end) if signals.scales.repeats else None
        )
        self.profiles = self._profiles()

    def candidates(
        self, explored: np.ndarray | None = None, more: Picks | None = None
    ) -> Candidates:
        """Every user's own items, the usual untouched ones of those ``explored`` (by default all),
        and ``more``."""
        pairs, n_items = self.pairs, self.pairs.shape[1]
        own = Picks(pairs.user, pairs.item, self.evidence)
        own = own if self.signals.scales.repeats else own.take(~pairs.done)
        usual = Picks.join([own, self.untouched(explored=explored)])
        found = usual if more is None else Picks.join([usual, more])

        keys, first = np.unique(found.user * n_items + found.item, return_index=True)
        user, item = np.divmod(keys, n_items)
        pair = pairs.find(user, item)
        kinds = np.append(np.where(pairs.done, Kind.BOUGHT, Kind.TOUCHED), Kind.UNTOUCHED)
        return Candidates(user, item, pair, kinds[pair], first < len(usual.user))

    def untouched(
        self, least: int = 0, explored: np.ndarray | None = None, allowed: np.ndarray | None = None
    ) -> Picks:
        """Allowed untouched items, from the charts and from item-kNN; ``least`` or more of each."""
        pairs, charted, similar = self.pairs, self.signals.charted, self.signals.any_similarity
        if allowed is not None:
            charted = charted[allowed[charted]]
            similar = with_values(similar, similar.data * allowed[similar.indices])
        users = np.arange(pairs.shape[0]) if explored is None else np.flatnonzero(explored)

        touched, no_score = pairs.matrix(np.ones(len(pairs))), np.zeros(pairs.shape[1])
        popular = first_free(charted, no_score, touched[users], max(least, CHARTED))
        recent = sum(self.profiles.get(name, 0) for name in ("lately", "just now", "last baskets"))
        profile = (OLD_EVIDENCE * self.evidence + recent) * np.isin(pairs.user, users)
        near = similarity.top_untouched(pairs, profile, similar, max(least, SIMILAR))
        return Picks.join([popular._replace(user=users[popular.user]), near])

    def describe(self, candidates: Candidates, rows: np.ndarray) -> Features:
        """The features of these ``rows`` of the candidates. The others only count in the means."""
        chosen = candidates.take(rows)
        described = self._looked_up(chosen)
        scores = self._scores(candidates)
        described |= {name: _squash(score[rows]) for name, score in scores.items()}

        mass = np.exp(described["popularity: links"], dtype=float)
        for profile in "any", "target":
            share = scores[f"similar items: touched, {profile}"][rows] / mass
            described[f"similar items: share of {profile}"] = _squash(2.5 * share)

        # Only the usual candidates count, so that neither k nor a blocked item moves a score.
        group = len(Kind) * candidates.user + candidates.kind
        size = np.bincount(group, candidates.usual).clip(1)
        for name in filter(described.__contains__, CENTRED):
            of_item = self.signals.items.get(name)
            values = _squash(scores[name]) if of_item is None else of_item[candidates.item]
            mean = (np.bincount(group, values * candidates.usual) / size).astype(np.float32)
            described[f"{name}, against rivals"] = described[name] - mean[group[rows]]
        return described

    def most_similar(self, picks: Picks) -> np.ndarray:
        """For each pick, the user's item that adds most to its item-kNN score, or -1."""
        evidence = self.pairs.matrix(self.evidence.clip(0))
        incoming, found = self.signals.any_similarity.T.tocsr(), np.full(len(picks.user), -1)
        for first in range(0, len(found), 10_000):  # a row is as long as its user's history
            at = slice(first, first + 10_000)
            votes = evidence[picks.user[at]].multiply(incoming[picks.item[at]]).tocsr()
            found[at] = np.where(np.diff(votes.indptr) > 0, np.ravel(votes.argmax(axis=1)), -1)
        return found

    def _profiles(self) -> Features:
        """Several ways to weigh a user's items in an item-kNN score."""
        scales, done, evidence = self.signals.scales, self.pairs.done, self.evidence
        profiles = {"any": ~done, "target": done, "evidence": evidence * ~done}
        if scales.half_lives is None:
            for a in scales.main[1:]:  # the commonest action is much the same as "any"
                profiles[f"action {a}"] = (self.pairs.counts[:, a] > 0) & ~done
        else:
            age = self.histories.pair_ages(self.signals.end)
            profiles["lately"] = evidence * np.exp2(-age / scales.half_lives[1])
            profiles["just now"] = evidence * ~done * np.exp2(-age / scales.half_lives[2])
        if self.bought is not None:
            profiles |= repurchase.profiles(self.bought)
        return profiles

    def _scores(self, candidates: Candidates) -> Features:
        """Item-kNN scores by each similarity and profile, scaled so that a good one is about 1."""
        wanted = Picks(candidates.user, candidates.item, candidates.kind)
        profiles, scores = np.stack(list(self.profiles.values()), axis=1), {}
        for name, similar in self.signals.similarities.items():
            found = 20 * similarity.scores_at(self.pairs, profiles, similar, wanted)
            for profile, score in zip(self.profiles, found.T, strict=True):
                scores[f"similar items: {name}, {profile}"] = score
        if self.signals.factors is not None:
            scores["factors: score"] = 5 * self._factor_scores(self.signals.factors, candidates)
        return scores

    def _factor_scores(self, factors: Factors, candidates: Candidates) -> np.ndarray:
        users = factors.fold_in(preferences(self.pairs, self.evidence))
        scores = np.empty(len(candidates.user))
        for first in range(0, len(scores), 2_000):  # so that the gathered rows stay in the cache
            at = slice(first, first + 2_000)
            scores[at] = np.vecdot(users[candidates.user[at]], factors.items[candidates.item[at]])
        return scores

    def _looked_up(self, chosen: Candidates) -> Features:
        """The features that belong to a pair of the history, to a user or to an item."""
        signals, scales, pairs = self.signals, self.signals.scales, self.pairs
        lift = np.exp(signals.items["conversion: lift"][pairs.item], dtype=float)
        of_pairs = features.of_pairs(pairs, self.evidence, scales.expected(pairs) * lift)
        of_users = features.of_users(pairs, scales.main)
        if scales.half_lives is not None:
            recency, pause = features.of_recency(self.histories, signals.end, scales.half_lives[-1])
            of_pairs, of_users = of_pairs | recency, of_users | pause
        if self.bought is not None:
            again, habits = repurchase.of_histories(self.bought, signals.items, scales.half_lives)
            of_pairs, of_users = of_pairs | again, of_users | habits
        # The appended 0 is row -1, which an untouched candidate reads.
        of_pairs = {name: np.append(values, 0) for name, values in of_pairs.items()}
        tables = (of_pairs, chosen.pair), (of_users, chosen.user), (signals.items, chosen.item)
        return {
            name: values.astype(np.float32, copy=False)[rows]
            for table, rows in tables
            for name, values in table.items()
        }


def as_rows(described: Features, names: list[str]) -> np.ndarray:
    """Candidate x feature."""
    return np.stack([described[name] for name in names]).T.copy()


def _squash(scores: np.ndarray) -> np.ndarray:
    """Linear near 0 and logarithmic far from it, on either side."""
    return np.arcsinh(scores, dtype=float).astype(np.float32)
