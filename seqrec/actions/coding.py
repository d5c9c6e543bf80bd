"""From logs and histories in users' own ids to coded interactions."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from seqrec import data
from seqrec.core.errors import SeqrecError, check_choice, check_columns
from seqrec.core.ids import NEW_USER, encode, locate
from seqrec.core.interactions import Interactions, seconds
from seqrec.data.splits import check_target, has_times

MAX_ACTIONS = 60  # a set of actions is one 64-bit mask

History: TypeAlias = pd.DataFrame | Sequence[tuple[Any, str]]


def code_log(log: pd.DataFrame, target: str) -> Interactions:
    """Code a training log. Codes follow a hash of the ids, so neither the order of the rows nor
    that of the ids can reach a model, not even through a tie."""
    log = _checked(log)
    check_target(log, target)
    action, found = encode(log["action"])
    if len(found) > MAX_ACTIONS:
        raise SeqrecError(
            f"the log has {len(found):,} action types and the limit is {MAX_ACTIONS}: "
            "group them, or check that the action column is the right one"
        )
    actions = [str(target), *sorted(set(found.astype(str)) - {str(target)})]
    (user, users), (item, items) = _shuffled(log["user_id"]), _shuffled(log["item_id"])
    action = pd.Index(actions).get_indexer(found.astype(str))[action]
    time = seconds(log["timestamp"]) if has_times(log) else None
    return Interactions.of_events(users, items, actions, user, item, action, time)


def code_histories(
    history: History, items: pd.Index, actions: list[str], users: Iterable[Any] | None
) -> Interactions:
    """Code histories after a fitted model's items and actions. Unknown items drop out."""
    if isinstance(users, str):
        users = [users]
    if not isinstance(history, pd.DataFrame):
        history, users = _plain_list(history, actions), [NEW_USER]
    log = _checked(history)
    user, served = encode(log["user_id"])
    if users is not None:
        wanted = encode(pd.Series(list(users)))[1]
        user, served = locate(wanted, served)[user], wanted
    (item, item_ids), (action, names) = encode(log["item_id"]), encode(log["action"])
    item = locate(items, item_ids)[item]
    action = pd.Index(actions).get_indexer(names.astype(str))[action]
    time = seconds(log["timestamp"]) if "timestamp" in log.columns and len(log) else None
    return Interactions.of_events(served, items, actions, user, item, action, time)


def _checked(log: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(log, pd.DataFrame):
        raise SeqrecError(f"a log must be a DataFrame, not a {type(log).__name__}: see seqrec.load")
    check_columns("the log", log.columns, ["user_id", "item_id", "action"])
    if "timestamp" in log.columns and len(log) and log["timestamp"].dtype.kind != "M":
        log = data.load(log)
    for column in log.columns.intersection(["user_id", "item_id", "action", "timestamp"]):
        if log[column].hasnans:
            raise SeqrecError(f"the column {column} has empty cells: fill them or drop those rows")
    return log


def _plain_list(history: Sequence[tuple[Any, str]], actions: list[str]) -> pd.DataFrame:
    pairs = list(history)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise SeqrecError("a history is a log, or one user's list of (item, action) pairs")
    for _, action in pairs:
        check_choice("action", str(action), actions)
    return pd.DataFrame(pairs, columns=["item_id", "action"]).assign(user_id=NEW_USER)


def _shuffled(ids: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, found = encode(ids)
    order = np.argsort(pd.util.hash_array(found.astype(str).to_numpy(object), categorize=False))
    return np.argsort(order)[codes], found[order]
