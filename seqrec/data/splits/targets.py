"""The target action of a log: which rows have it, and whether people repeat it."""

import numpy as np
import pandas as pd

from seqrec.core.action_names import check_occurs, is_target
from seqrec.core.errors import SeqrecError, check_choice, check_columns

PAIR = ["user_id", "item_id"]

#: From this share of repeats, barring them costs a list more than allowing them does. Logs of
#: likes, where a repeat is an accident, stay well below it; groceries and music lie far above.
REPEAT_SHARE = 0.05
#: The same action on the same item straight after, and within this time, is a double click.
ONE_OCCASION = np.timedelta64(1, "h")


def check_target(log: pd.DataFrame, target: str) -> None:
    """Refuse a log in which the target action never occurs."""
    check_columns("the log", log.columns, PAIR)
    if log.empty:
        raise SeqrecError("the log has no rows: there is nothing to learn from")
    check_occurs(log, target)


def with_action(log: pd.DataFrame, target: str) -> pd.DataFrame:
    """The log, checked to hold the target. One without an action column is a log of that action."""
    check_target(log, target)
    if "action" in log.columns:
        return log
    return log.assign(action=pd.Categorical([str(target)]).repeat(len(log)))


def repeats_target(log: pd.DataFrame, target: str) -> bool:
    """Whether people do the target action again on one item: the rule behind ``repeats="auto"``.

    They do if at least 5% of the target actions repeat an earlier one. A doubled line of one
    order, or a double click, is no repeat. Without times, every further row is.

    >>> weeks = pd.to_datetime(["2024-05-01", "2024-05-01", "2024-05-08"])
    >>> milk = pd.DataFrame({"user_id": "ann", "item_id": "milk", "timestamp": weeks})
    >>> repeats_target(milk, "buy"), repeats_target(milk[:2], "buy")
    (True, False)
    """
    done = log[is_target(log, target)]
    user, item = (pd.factorize(done[column])[0] for column in PAIR)
    pair = user.astype(np.int64) << 32 | item
    occasions = len(pair)
    if "timestamp" in log.columns:
        time = pd.DatetimeIndex(done["timestamp"]).tz_localize(None).to_numpy()
        # In order of item within one moment, so that the equal lines of an order are neighbours.
        order = np.lexsort((item, time, user))
        doubled = (np.diff(pair[order]) == 0) & (np.diff(time[order]) <= ONE_OCCASION)
        occasions -= int(doubled.sum())
    repeated = occasions - len(pd.unique(pair))
    return repeated > 0 and repeated >= REPEAT_SHARE * occasions


def allows_repeats(repeats: str | bool, log: pd.DataFrame, target: str) -> bool:
    """The setting ``"auto"``, ``"yes"``, ``"no"``, True or False as an answer for this log."""
    if isinstance(repeats, bool):
        return repeats
    check_choice("value of repeats", repeats, ["auto", "yes", "no"])
    return repeats_target(log, target) if repeats == "auto" else repeats == "yes"


def has_times(log: pd.DataFrame) -> bool:
    """Whether the log's events can be ordered in time."""
    return "timestamp" in log.columns and log["timestamp"].min() < log["timestamp"].max()


def duration(what: str, value: str | pd.Timedelta) -> pd.Timedelta:
    """A positive length of time, from text such as ``"3D"``."""
    try:
        if not str(value).replace(".", "").isdigit() and pd.Timedelta(value) > pd.Timedelta(0):
            return pd.Timedelta(value)
    except ValueError:
        pass
    raise SeqrecError(f"{what} must be a length of time such as '12h' or '7D', not {value!r}")


def among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Whether each row's (user, item) pair is among those of ``others``."""
    marked = others[PAIR].drop_duplicates().assign(found=True)
    return rows[PAIR].merge(marked, how="left")["found"].notna().to_numpy()
