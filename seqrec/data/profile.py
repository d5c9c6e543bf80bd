"""What a log holds, and what in it could mislead a study."""

import numpy as np
import pandas as pd

from seqrec.core.errors import check_count

_TARGETS = "buy purchas transaction order checkout book(ing|ed)?$ like watch play (add.*)?cart"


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
        times = log["timestamp"]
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
    """A sentence for each sign of a bot, a wrong clock, a doubled export or an ill-fitting gap."""
    found = []
    by_user = log["user_id"].value_counts()
    if len(by_user) > 1 and by_user.iloc[0] > max(0.05 * len(log), 50 * by_user.iloc[1:].median()):
        found.append(
            f"User {by_user.index[0]} alone has {by_user.iloc[0] / len(log):.0%} of the events. "
            "If that is a bot, remove it: it sways what counts as popular."
        )
    if "timestamp" in log.columns:
        times = log["timestamp"]
        low, high = times.quantile([0.01, 0.99])
        slack = max(high - low, pd.Timedelta("365D"))
        if stray := ((low - times > slack) | (times - high > slack)).sum():
            found.append(f"{stray:,} events lie years away from the rest, as if a clock was wrong.")
        if low == high:
            found.append("Nearly all events have the same time, so the rows' order stands for it.")
        elif (copies := log.duplicated().mean()) > 0.1:
            found.append(f"{copies:.0%} of the events are exact copies of another; all are kept.")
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
    for word in _TARGETS.split():
        if len(named := shares.index[shares.index.str.match(word, case=False)]):
            return str(named[0])
    return str(shares.index[max(0, (shares >= 0.01).sum() - 1)])
