"""Features of buying again: how often, how long ago, and whether the item is due.

A *purchase* is the target action, whatever that is called. Rates are shrunk towards a wider one
(the item's, the user's, the log's), since most pairs have been bought once or twice.
"""

import numpy as np

from seqrec.actions.learned.features import SPANS, Features
from seqrec.core.interactions import Interactions

BASKET_GAP = 3_600  # seconds without a purchase that end a basket
BASKET_HALF_LIVES = (1, 4, 16)  # in baskets: the last order, the last few, and the long habit
PRIOR_INTERVALS = 2  # intervals at which an own mean counts as much as the wider one
PRIOR_BASKETS = 3  # baskets at which a pair's own rate counts as much as its expected one
PRIOR_CASES = 5  # the same for the rates of users and items, which have more data
PRIOR_RATE = 0.1  # of buying again, for a user of whom nothing is known

LIFT, INTERVAL = "buying again: item's lift", "buying again: item's interval"


class Purchases:
    """A log's purchases, grouped into each user's baskets. An item counts once in a basket.

    Without times a user has one basket, and only the counts of rows say anything.

    Attributes
    ----------
    basket_user, basket_age
        Of each basket; a user's are together, oldest first.
    pair, basket, age, later
        Of each purchase, by pair and oldest first. ``later`` counts the user's baskets since.
    repeats, chances, log_intervals
        Of each pair: its purchases after the first, the user's baskets after that first one, and
        the sum of the logarithms of the seconds between its purchases.
    """

    def __init__(self, events: Interactions, end: float) -> None:
        self.pairs, ages = events.pairs, events.ages(end)
        bought = np.flatnonzero(events.action == 0)
        bought = bought[np.lexsort((-ages[bought], events.user[bought]))]
        user, age, pair = events.user[bought], ages[bought], self.pairs.of_event[bought]

        opens_basket = (np.diff(user, prepend=-1) != 0) | (-np.diff(age, prepend=0) > BASKET_GAP)
        basket = np.cumsum(opens_basket) - 1
        self.basket_user, self.basket_age = user[opens_basket], age[opens_basket]
        self.baskets = self.over_baskets()
        later = np.cumsum(self.baskets)[user] - 1 - basket

        once = np.unique(pair * len(bought) + basket, return_index=True)[1]
        self.pair, self.basket = pair[once], basket[once]
        self.age, self.later = age[once], later[once]
        self.is_first = np.diff(self.pair, prepend=-1) != 0
        self.is_last = np.diff(self.pair, append=-1) != 0

        self.repeats = self.by_pair(~self.is_first)
        self.chances = self.by_pair(self.later * self.is_first)
        interval = np.where(self.is_first, 1, -np.diff(self.age, prepend=0))
        self.log_intervals = self.by_pair(np.log(interval))

    def by_pair(self, values: np.ndarray) -> np.ndarray:
        """The sum over each pair's purchases."""
        return np.bincount(self.pair, values, len(self.pairs)).astype(float)

    def over_baskets(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum over each user's baskets; without values, their number."""
        return np.bincount(self.basket_user, values, self.pairs.shape[0])

    def user_rates(self) -> np.ndarray:
        """For each user, the chance that a basket holds a given item that they had bought."""
        repeats, chances = self.pairs.by_user(self.repeats), self.pairs.by_user(self.chances)
        return _shrunk(repeats, chances, PRIOR_RATE, PRIOR_CASES)


def of_items(bought: Purchases) -> Features:
    """Whether each item is one that people come back for, and how soon."""
    pairs = bought.pairs
    repeats = pairs.by_item(bought.repeats)
    expected = pairs.by_item(bought.user_rates()[pairs.user] * bought.chances)
    again = pairs.counts[:, 0] > 1
    usual_share = (again.sum() + 1) / (pairs.done.sum() + 2)
    share = _shrunk(pairs.by_item(again), pairs.by_item(pairs.done), usual_share, PRIOR_CASES)
    usual_interval = bought.log_intervals.sum() / max(repeats.sum(), 1)
    intervals = pairs.by_item(bought.log_intervals)
    return {
        LIFT: np.log(_shrunk(repeats, expected, 1, PRIOR_CASES)),
        INTERVAL: _shrunk(intervals, repeats, usual_interval, PRIOR_INTERVALS),
        "buying again: item's repeat buyers": np.log(share),
    }


def of_histories(
    bought: Purchases, items: Features, half_lives: np.ndarray | None
) -> tuple[Features, Features]:
    """The features of pairs, which are 0 unless bought, and those of users."""
    pairs = bought.pairs
    count = pairs.counts[:, 0].astype(float)
    total = pairs.by_user(count)
    own = {
        "count": np.log1p(count),
        "share of purchases": np.log((count + 0.1) / (total[pairs.user] + 1)),
    }
    repeated = total - pairs.by_user(pairs.done)
    users = {"user: repeat share": np.log(_shrunk(repeated, total, PRIOR_RATE, PRIOR_CASES))}
    if half_lives is not None:
        own |= _by_baskets(bought, items) | _by_time(bought, items, half_lives)
        users |= _of_users(bought, half_lives)
    return {f"buying again: {name}": values * pairs.done for name, values in own.items()}, users


def profiles(bought: Purchases) -> Features:
    """Two weights of a user's items for item-kNN, whether or not the user has been away long."""
    pairs = bought.pairs
    count = pairs.counts[:, 0].astype(float)
    return {
        "habit": 10 * count / (pairs.by_user(count)[pairs.user] + 1),
        "last baskets": bought.by_pair(np.exp2(-bought.later / 2)),
    }


def _by_baskets(bought: Purchases, items: Features) -> Features:
    """How many of the user's baskets held the item: all, recent ones, and those since its first."""
    user, item = bought.pairs.user, bought.pairs.item
    held, baskets = bought.repeats + 1, bought.baskets[user]
    expected = bought.user_rates()[user] * np.exp(items[LIFT], dtype=float)[item]
    sizes = np.bincount(bought.basket)
    own = {
        "baskets": np.log1p(held),
        "share of baskets": np.log((held + 0.1) / (baskets + 1)),
        "rate": np.log(_shrunk(bought.repeats, bought.chances, expected, PRIOR_BASKETS)),
        "baskets since": np.log1p(bought.by_pair(bought.later * bought.is_last)),
        # One of two items in an order was wanted more than one of fifty.
        "weight in baskets": np.log(1e-3 + bought.by_pair(1 / sizes[bought.basket])),
    }
    for half_life in BASKET_HALF_LIVES:
        decay = np.exp2(-1 / half_life)
        if_always = (1 - decay**baskets) / (1 - decay)  # a geometric series
        recent = bought.by_pair(decay**bought.later) / (if_always + 1)
        own[f"recent baskets, {half_life}"] = np.log(0.01 + recent)
    return own


def _by_time(bought: Purchases, items: Features, half_lives: np.ndarray) -> Features:
    """How long ago the item was bought, and how that compares with its intervals."""
    unit = half_lives[-1]  # shorter ages count as alike
    since_last = bought.by_pair(bought.age * bought.is_last)
    since_first = bought.by_pair(bought.age * bought.is_first)
    # Intervals are logarithms, so that differences are ratios.
    waited, usual = np.log(since_last + unit), items[INTERVAL].astype(float)[bought.pairs.item]
    interval = _shrunk(bought.log_intervals, bought.repeats, usual, PRIOR_INTERVALS)
    own = {
        "since last": np.log1p(since_last / unit),
        "since first": np.log1p(since_first / unit),
        "interval": interval,
        "overdue": waited - interval,
        "off schedule": np.abs(waited - interval),
        "overdue for the item": waited - usual,
    }
    for span, half_life in zip(SPANS[:3], half_lives, strict=False):
        own[f"lately, {span}"] = np.log(0.02 + bought.by_pair(np.exp2(-bought.age / half_life)))
    return own


def _of_users(bought: Purchases, half_lives: np.ndarray) -> Features:
    """How often and how much each user buys, and how faithfully."""
    baskets, purchases = bought.baskets, bought.pairs.by_user(bought.repeats + bought.pairs.done)
    oldest = np.zeros(len(baskets))
    np.maximum.at(oldest, bought.basket_user, bought.basket_age)
    recent = bought.over_baskets(np.exp2(-bought.basket_age / half_lives[1]))
    return {
        "user: baskets": np.log1p(baskets),
        "user: basket size": np.log((purchases + 1) / (baskets + 1)),
        "user: repeat rate": np.log(bought.user_rates()),
        "user: interval": np.log1p(oldest / baskets.clip(1) / half_lives[-1]),
        "user: recent baskets": np.log(0.02 + recent),
    }


def _shrunk(
    total: np.ndarray, cases: np.ndarray, prior: np.ndarray | float, prior_cases: float
) -> np.ndarray:
    """``total / cases``, as if there were ``prior_cases`` more with the value ``prior``."""
    return (total + prior_cases * prior) / (cases + prior_cases)
