"""What a log holds, and what in it could mislead a study."""

import logging
import re

import numpy as np
import pandas as pd

from seqrec.core.action_names import action_key
from seqrec.core.errors import check_count
from seqrec.data.cleaning import bots, counted, stray_times

#: Words for goals, the surest first.
_GOALS = (
    "purchased?|purchases|buy|buys|bought",
    "transactions?|orders?|ordered|paid|sale|conversion",
    "checkout|payment|book|booking|booked|subscribed?",
    "likes?|liked",
    "watch|watched",
    "play|plays|played",
    "(add(ed)?(to)?)?(cart|basket)s?",
)
_UNDOING = "cancel|refund|return|remov|delet|fail|abandon|declin|error|^un|^dis"
_ON_THE_WAY = r"click|view|start|begin|init|page|button|intent|attempt|\bnow\b"

logger = logging.getLogger("seqrec")


def describe_log(log: pd.DataFrame, sequences: pd.DataFrame | None = None) -> pd.Series:
    """A log's main figures, as text for a table.

    Examples
    --------
    >>> describe_log(pd.DataFrame({"user_id": [1, 1], "item_id": [7, 8]}))["items"]
    '2'
    """
    by_user, by_item = log["user_id"].value_counts(), log["item_id"].value_counts()
    top = -(-len(by_item) // 10)
    facts = {"events": f"{len(log):,}", "users": f"{len(by_user):,}", "items": f"{len(by_item):,}"}
    if "timestamp" in log.columns:
        times = log["timestamp"][~stray_times(log)]
        facts["first and last event (UTC)"] = f"{times.min().date()} to {times.max().date()}"
    facts["events of the median user"] = f"{by_user.median():,.0f}"
    facts["events on the top tenth of items"] = f"{by_item.iloc[:top].sum() / len(log):.0%}"
    if sequences is not None and len(sequences):
        lengths = sequences["sequence"].map(len)
        facts["sequences"] = f"{len(sequences):,}"
        facts["items in a sequence"] = f"median {lengths.median():,.0f}, at most {lengths.max():,}"
        repeats = sequences.duplicated(["user_id", "sequence"]).mean()
        facts["sequences that repeat one of the user's own"] = f"{repeats:.0%}"
    return pd.Series(facts, name="value").rename_axis("figure")


def cautions(log: pd.DataFrame, sequences: pd.DataFrame | None = None) -> list[str]:
    """A sentence for each repair of the log, and each sign of an ill-fitting gap or order."""
    found = [f"On reading: {note}." for note in log.attrs.get("notes", ())]
    if (automatic := bots(log)).any():
        events = log["user_id"][automatic].value_counts()
        found.append(
            f"User {events.index[0]} alone has {events.iloc[0] / len(log):.0%} of the events, like "
            f"a bot. Item models do not learn from {counted(len(events), 'such user')} "
            "(--keep bots changes that)."
        )
    if "timestamp" in log.columns:
        if stray := stray_times(log).sum():
            found.append(
                f"A wrong clock seems to have dated {counted(stray, 'event')} far from the rest. "
                "Item models do not learn from such events (--keep times changes that)."
            )
        if log["timestamp"].quantile([0.01, 0.99]).nunique() == 1:
            found.append("Nearly all events have the same time, so the rows' order stands for it.")
    elif sequences is not None:
        found.append("The log has no times, so the order of its rows stands for time.")
    if sequences is not None and (single := (sequences["sequence"].map(len) == 1).mean()) > 0.5:
        found.append(
            f"{single:.0%} of the sequences hold one item, so order plays a small part. "
            "Try --min-length 2 or, without session ids, a longer --gap."
        )
    return found


def sample_users(log: pd.DataFrame, max_events: int, seed: int = 0) -> pd.DataFrame:
    """All the events of random users, as many as it takes to reach ``max_events``."""
    check_count("max_events", max_events)
    if len(log) <= max_events:
        return log
    user = pd.factorize(log["user_id"])[0]
    events = np.bincount(user)
    order = np.random.default_rng(seed).permutation(len(events))
    chosen = order[: np.searchsorted(events[order].cumsum(), max_events) + 1]
    return log[np.isin(user, chosen)].reset_index(drop=True)


def likely_target(log: pd.DataFrame) -> str | None:
    """The action that sounds most like a goal, else the rarest with 1% of the events or more.

    ``None`` for a log with fewer than two actions.

    Examples
    --------
    >>> likely_target(pd.DataFrame({"action": ["view", "Purchase", "Purchase", "cart"]}))
    'Purchase'
    """
    if "action" not in log.columns or log["action"].nunique() < 2:
        return None
    shares = log["action"].astype(str).value_counts(normalize=True)
    guess = _goal(shares)
    logger.info("Guessed that the target action is %r (--target names another).", guess)
    return guess


def _goal(shares: pd.Series) -> str:
    """``order_cancelled`` undoes a goal, and ``buy_now_click`` only leads to one."""
    words = {name: _words(name) for name in shares.index}
    done = [name for name in words if not re.search(_UNDOING, words[name])] or list(words)
    for goal in _GOALS:
        exact = [name for name in done if re.fullmatch(goal, words[name].replace(" ", ""))]
        partly = [
            name
            for name in done
            if re.search(rf"\b({goal})\b", words[name]) and not re.search(_ON_THE_WAY, words[name])
        ]
        if exact or partly:
            return str((exact or partly)[0])
    return str(([name for name in done if shares[name] >= 0.01] or done[:1])[-1])


def _words(action: str) -> str:
    """``addToCart`` and ``add_to_cart`` are both ``add to cart``."""
    return re.sub(r"[\W_]+", " ", action_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", action)))
