"""A seeded, simulated log of tourists, in which tests know what there is to find.

What is planted:

Tastes
    Places lie in districts. A user has a home district (60% of their sessions) and a second one
    (25%); the other sessions go anywhere. Popularity has a long tail, among and within districts.
Routes
    A district's places form circular routes of five. A step follows the route with probability
    ``FOLLOW``, or jumps within the district. One visit in ten is a stray, anywhere in the city.
Newcomers
    Four users in ten arrive at a random time after the log has begun.
Actions
    Each visit is a ``view``. At a user's first visit to a place, one of the patterns in
    ``PATTERNS`` follows and sets the chance of a ``buy``. So ``cart`` is evidence for, ``skip``
    is evidence against, and of the two the later one counts. ``DELAYS`` holds the median waits.
    A ``ping`` is added at random and means nothing.
Related items
    A standing ``cart`` also leads, with probability ``RELATED``, to a ``buy`` of the next place
    on the route, seen or not. A ``buy`` after a ``cart`` comes days later, in a session of its own.
Routines, with ``routines=True``
    A share ``STAPLES`` of the items is used up, each at its own usual interval. Whoever buys one
    buys it again about that much later, with probability ``LOYALTY`` each time.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_count
from seqrec.core.packed import offsets_of

FOLLOW, STRAY, PING, RELATED = 0.75, 0.1, 0.2, 0.15
ROUTE, DAYS = 5, 120
STAPLES, LOYALTY = 0.5, 0.9
INTERVALS = (3, 7, 14, 28)  # days that a staple lasts: from half a week to a month
#: What follows a view: its share in a district that the user likes, elsewhere, and P(buy).
PATTERNS = {
    (): (0.60, 0.55, 0.08),
    ("cart",): (0.20, 0.06, 0.60),
    ("skip",): (0.12, 0.35, 0.0),
    ("cart", "skip"): (0.04, 0.02, 0.03),
    ("skip", "cart"): (0.04, 0.02, 0.60),
}
#: Median seconds from the action before; a buy without a cart follows the view by ``"view"``.
DELAYS = {"cart": 90, "skip": 20, "ping": 5, "buy": 3 * 86_400, "view": 180}

_DISTRICTS = ["Harbour", "Castle", "Garden", "Market", "River", "Abbey", "Mill", "Hill"]
_SIGHTS = [
    *("Gate", "Square", "Tower", "Museum", "Bridge", "Fountain", "Chapel", "Gallery", "Park"),
    *("Theatre", "Steps", "Library", "Arcade", "Palace", "Baths", "Terrace", "Lane", "Hall"),
    *("Well", "Observatory"),
]


class Planted(NamedTuple):
    """The truth behind a simulated log.

    Attributes
    ----------
    items
        By item id: ``district``; ``next``, the following place on its route; and ``interval``, the
        usual days between purchases under ``routines``, or NaN for what is bought once.
    users
        By user id: the districts ``home`` and ``second``, and the day of ``arrival``.
    """

    items: pd.DataFrame
    users: pd.DataFrame


def planted(users: int = 500, items: int = 160, seed: int = 0) -> Planted:
    """What :func:`simulate` plants when it is given the same arguments.

    Examples
    --------
    >>> planted().items["district"].nunique()
    8
    """
    check_count("users", users)
    check_count("items", items, low=2)
    check_count("seed", seed, low=0)
    rng = np.random.default_rng([seed, 0])
    bounds, slot = _bounds(items), np.arange(items)
    district = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    ids = rng.permutation(items)  # so that an id gives nothing away
    following = ids[_walk(slot, 1, bounds[district], bounds[district + 1])]
    home, second = _tail(rng, np.full((2, users), len(bounds) - 1), 0.5)
    arrival = np.where(rng.random(users) < 0.4, rng.uniform(0, DAYS - 1, users), 0)
    interval = np.where(rng.random(items) < STAPLES, rng.choice(INTERVALS, items), np.nan)
    of_items = {"district": district, "next": following, "interval": interval}
    return Planted(
        pd.DataFrame(of_items, pd.Index(ids, name="item_id")),
        pd.DataFrame({"home": home, "second": second, "arrival": arrival}).rename_axis("user_id"),
    )


def simulate(
    users: int = 500,
    items: int = 160,
    seed: int = 0,
    *,
    sessions: int | None = None,
    length: float = 4.5,
    actions: bool = True,
    routines: bool = False,
) -> pd.DataFrame:
    """Simulate a log with tastes, routes, newcomers and actions. The defaults give ``"demo"``.

    Parameters
    ----------
    users, items
        How many there are. Their ids count from 0.
    seed
        The same seed gives the same log.
    sessions
        The number of outings, at least one a user; by default six a user.
    length
        The mean number of visits in an outing.
    actions
        Whether to add the actions view, cart, buy (the target), skip (evidence against) and ping
        (noise). Without them a row is a visit.
    routines
        Whether users buy some items again and again. It needs ``actions``.

    Examples
    --------
    >>> sorted(simulate(users=50)["action"].unique())
    ['buy', 'cart', 'ping', 'skip', 'view']

    A log the size of 30Music:

    >>> simulate(45_000, 4_500_000, sessions=2_800_000, length=11, actions=False)  # doctest: +SKIP
    """
    truth = planted(users, items, seed)
    sessions = 6 * users if sessions is None else sessions
    check_count("sessions", sessions, low=users)
    if not length >= 1:
        raise SeqrecError(f"length must be 1 or more, not {length!r}")
    if routines and not actions:
        raise SeqrecError("routines are repeated purchases, so they need actions=True")
    rng = np.random.default_rng([seed, 1])
    log = _visits(rng, truth, sessions, length)
    if actions:
        log = _with_actions(rng, truth, log)
    if routines:
        log = _with_routines(rng, truth, log)
    seconds = log["timestamp"].to_numpy().astype("timedelta64[s]")
    return log.assign(timestamp=np.datetime64("2024-03-01", "us") + seconds)


def demo_places() -> pd.DataFrame:
    """Made-up names and coordinates for the demo: a district is a cluster, a route a ring."""
    items = planted().items
    district, sight = items["district"].to_numpy(), items.groupby("district").cumcount().to_numpy()
    rings = [(0.012, district / len(_DISTRICTS)), (0.003, sight // ROUTE / 4), (0.0012, sight / 5)]
    spot = sum(radius * np.exp(2j * np.pi * turn) for radius, turn in rings)
    spot += np.random.default_rng(0).normal(0, 0.0003, (len(items), 2)) @ [1, 1j]
    names = [f"{_DISTRICTS[d]} {_SIGHTS[s]}" for d, s in zip(district, sight, strict=True)]
    columns = {"name": names, "latitude": 40 + np.imag(spot), "longitude": 5 + 1.3 * np.real(spot)}
    return pd.DataFrame(columns, items.index).sort_index()


def _bounds(items: int) -> np.ndarray:
    """District ``d`` holds the slots from ``bounds[d]`` to ``bounds[d + 1]``, popular first."""
    return np.linspace(0, items, max(1, round((items / 2.5) ** 0.5)) + 1).astype(np.int64)


def _tail(rng: np.random.Generator, sizes: np.ndarray, exponent: float) -> np.ndarray:
    """A rank below each size, with a chance that falls as a power of the rank."""
    power = 1 - exponent
    return ((1 + rng.random(sizes.shape) * ((sizes + 1) ** power - 1)) ** (1 / power)).astype(
        int
    ) - 1


def _walk(
    slot: np.ndarray, steps: np.ndarray | int, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """The slot that lies ``steps`` further on a route, in a district from ``low`` to ``high``."""
    first = slot - (slot - low) % ROUTE
    return first + (slot - first + steps) % np.minimum(ROUTE, high - first)


def _visits(rng: np.random.Generator, truth: Planted, sessions: int, length: float) -> pd.DataFrame:
    """A row a visit, outing by outing, with times in seconds."""
    home, second, arrival = (truth.users[name].to_numpy() for name in truth.users)
    bounds = _bounds(len(truth.items))
    zeal = rng.lognormal(0, 0.6, len(home)) * (DAYS - arrival)
    user = np.append(
        truth.users.index, rng.choice(len(home), sessions - len(home), p=zeal / zeal.sum())
    )
    start = rng.uniform(arrival[user], DAYS) * 86_400
    user, start = user[np.argsort(start)], np.sort(start)
    mood, anywhere = rng.random(sessions), _tail(rng, np.full(sessions, len(bounds) - 1), 0.5)
    district = np.select([mood < 0.6, mood < 0.85], [home[user], second[user]], anywhere)

    lengths = 1 + rng.negative_binomial(4, 4 / (3 + length), sessions)
    offsets, session = offsets_of(lengths), np.repeat(np.arange(sessions), lengths)
    leaves = rng.random(len(session)) > FOLLOW
    leaves[offsets[:-1]] = True
    leg, jumps = np.cumsum(leaves) - 1, np.flatnonzero(leaves)
    low, high = bounds[district[session[jumps]]], bounds[district[session[jumps]] + 1]
    entry = low + _tail(rng, high - low, 0.95)
    slot = _walk(entry[leg], np.arange(len(leg)) - jumps[leg], low[leg], high[leg])

    # Strays go to the least visited places first, so that a large catalogue is all used.
    strays = rng.permutation(np.flatnonzero(rng.random(len(slot)) < STRAY))
    visits = np.bincount(np.delete(slot, strays), minlength=bounds[-1])
    slot[strays] = np.resize(np.argsort(visits, kind="stable"), len(strays))

    clock = np.cumsum(rng.integers(900, 2_400, len(slot)))
    clock += (start.astype(int) - clock[offsets[:-1]])[session]
    item = truth.items.index.to_numpy()[slot]
    columns = {"user_id": user[session], "item_id": item, "timestamp": clock, "session_id": session}
    return pd.DataFrame(columns, copy=False)


def _with_actions(rng: np.random.Generator, truth: Planted, visits: pd.DataFrame) -> pd.DataFrame:
    def after(events: pd.DataFrame, action: str, median: int, share: float = 1) -> pd.DataFrame:
        events = events[rng.random(len(events)) < share]
        delay = np.ceil(rng.lognormal(np.log(median), 0.5, len(events))).astype(int)
        return events.assign(action=action, timestamp=events["timestamp"] + delay)

    pair = ["user_id", "item_id"]
    first = visits.drop_duplicates(pair)
    tastes = truth.users[["home", "second"]].to_numpy()[first["user_id"]]
    liked = (truth.items["district"].loc[first["item_id"]].to_numpy() == tastes.T).any(axis=0)
    shares = np.array(list(PATTERNS.values())).T
    drawn = np.where(liked, *(rng.choice(len(PATTERNS), len(first), p=p) for p in shares[:2]))

    events = [visits.assign(action="view"), after(first, "ping", DELAYS["ping"], PING)]
    buys, related, refused = [], [], []
    for number, (pattern, (*_, chance)) in enumerate(PATTERNS.items()):
        last = first[drawn == number]
        for action in pattern:
            last = after(last, action, DELAYS[action])
            events.append(last)
        if "cart" in pattern:
            last = last.assign(session_id=-1)
        buys.append(after(last, "buy", DELAYS["buy" if "cart" in pattern else "view"], chance))
        if pattern[-1:] == ("cart",):
            related.append(after(last, "buy", DELAYS["buy"], RELATED))
        elif pattern:
            refused.append(last)

    extra = pd.concat(related)
    extra["item_id"] = truth.items["next"].loc[extra["item_id"]].to_numpy()
    decided = pd.concat([*buys, *refused])
    extra = extra[~pd.concat([decided, extra]).duplicated(pair).to_numpy()[len(decided) :]]
    return _joined(visits, [*events, *buys, extra])


def _with_routines(rng: np.random.Generator, truth: Planted, log: pd.DataFrame) -> pd.DataFrame:
    """The log with each purchase of a staple repeated, until its buyer tires of it."""
    interval = truth.items["interval"].dropna() * 86_400
    buys = log[(log["action"] == "buy") & log["item_id"].isin(interval.index)]
    events = [log]
    while len(buys):
        buys = buys[rng.random(len(buys)) < LOYALTY]
        wait = interval[buys["item_id"]].to_numpy() * rng.lognormal(0, 0.2, len(buys))
        buys = buys.assign(timestamp=buys["timestamp"] + wait.astype(int), session_id=-1)
        events.append(buys)
    return _joined(log, events)


def _joined(visits: pd.DataFrame, events: list[pd.DataFrame]) -> pd.DataFrame:
    """The events in order, up to the last visit. One whose session is -1 gets its own."""
    log = pd.concat(events).sort_values("timestamp", kind="stable")
    log = log[log["timestamp"] <= visits["timestamp"].max()].reset_index(drop=True)
    alone = log["session_id"] < 0
    log.loc[alone, "session_id"] = visits["session_id"].max() + 1 + np.arange(alone.sum())
    return log
