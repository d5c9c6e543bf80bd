"""From logs and histories in users' own ids to coded interactions."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from seqrec import data
from seqrec.core.action_names import action_key
from seqrec.core.errors import SeqrecError, check_choice, check_columns
from seqrec.core.ids import NEW_USER, encode, locate
from seqrec.core.interactions import Interactions, seconds
from seqrec.data.splits import PAIR, check_target, has_times, with_action

MAX_ACTIONS = 60  # a set of actions is one 64-bit mask

History: TypeAlias = pd.DataFrame | Sequence[tuple[Any, str]]

logger = logging.getLogger("seqrec")


def training_log(log: pd.DataFrame, target: str) -> pd.DataFrame:
    """The log, checked and cleaned, with an action column."""
    log = _checked(log)
    check_target(log, target)
    if "action" in log.columns and (kinds := log["action"].nunique()) > MAX_ACTIONS:
        raise SeqrecError(
            f"the log has {kinds:,} action types and the limit is {MAX_ACTIONS}: "
            "group them, or check that the action column is the right one"
        )
    return with_action(data.clean(log), target)


def code_log(log: pd.DataFrame, target: str) -> Interactions:
    """Code a :func:`training_log`. Codes follow a hash of the ids, so neither the order of the
    rows nor that of the ids can reach a model, not even through a tie."""
    (user, users), (item, items) = _hashed(log["user_id"]), _hashed(log["item_id"])
    action, names = encode(log["action"])
    others = {str(name) for name in names if action_key(name) != action_key(target)}
    actions = [str(target), *sorted(others)]
    action = _action_codes(names, actions)[action]
    time = seconds(log["timestamp"]) if has_times(log) else None
    return Interactions.of_events(users, items, actions, user, item, action, time)


def code_histories(
    history: History, items: pd.Index, actions: list[str], users: Iterable[Any] | None
) -> Interactions:
    """Code histories after a fitted model's items and actions. Unknown items drop out."""
    if isinstance(history, pd.DataFrame):
        log = data.clean(_checked(history), serving=True)
    else:
        log, users = _checked(_plain_list(history, actions)), [NEW_USER]
    if "action" not in log.columns:
        log = log.assign(action=actions[0])

    user, served = encode(log["user_id"])
    item, item_ids = encode(log["item_id"])
    item = locate(items, item_ids)[item]
    if len(log) and (item < 0).all():
        cause = f"no item of the history (such as '{item_ids[0]}') is known to the model"
        if len(served) > 1:  # one user may well be new, with new items; several mean other ids
            raise SeqrecError(f"{cause} (such as '{items[0]}'): use the same ids, or fit again")
        logger.warning("%s, so the list is the popular one.", cause.replace("no", "No", 1))
    if users is not None:
        wanted = encode(pd.Series(_ids(users)))[1]
        user, served = locate(wanted, served)[user], wanted

    action, names = encode(log["action"])
    codes = _action_codes(names, actions)
    if (codes < 0).any():
        message = "The model knows no action %r, which only marks an item as touched. It knows: %s."
        logger.warning(message, str(names[codes < 0][0]), ", ".join(actions))
    time = seconds(log["timestamp"]) if "timestamp" in log.columns and len(log) else None
    return Interactions.of_events(served, items, actions, user, item, codes[action], time)


def allowed_items(
    items: pd.Index, allow: Iterable[Any] | None, block: Iterable[Any] | None
) -> np.ndarray:
    """The mask of the items that are in ``allow``, if it is given, and not in ``block``."""
    allowed = np.full(len(items), allow is None)
    for option, given in ("allow", allow), ("block", block):
        ids = [] if given is None else _ids(given)
        codes = locate(items, ids)
        allowed[codes[codes >= 0]] = option == "allow"
        if ids and (codes < 0).all():
            message = "No item of %s (such as '%s') is known to the model (such as '%s')."
            logger.warning(message, option, ids[0], items[0])
    if not allowed.any():
        raise SeqrecError(
            "allow and block leave no item that the model knows: "
            f"allow more, in the log's own ids (such as '{items[0]}')"
        )
    return allowed


def _ids(given: Any) -> list[Any]:
    """One id, or several, as a list."""
    if isinstance(given, pd.DataFrame):
        raise SeqrecError("ids must be a list or one column, not a whole table")
    return list(given) if pd.api.types.is_list_like(given) else [given]


def _action_codes(names: Iterable[Any], actions: list[str]) -> np.ndarray:
    """The code of each name, or -1. Where no action is spelled just so, ``Buy`` is ``buy``."""
    exact = {action: code for code, action in enumerate(actions)}
    loose = {action_key(action): code for action, code in reversed(exact.items())}
    codes = [exact.get(str(name), loose.get(action_key(name), -1)) for name in names]
    return np.array(codes, int)


def _checked(log: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(log, pd.DataFrame):
        raise SeqrecError(f"a log must be a DataFrame, not a {type(log).__name__}: see seqrec.load")
    check_columns("the log", log.columns, PAIR)
    if "timestamp" in log.columns and len(log):
        kind = log["timestamp"].dtype
        if not (isinstance(kind, np.dtype) and kind.kind == "M"):  # text, numbers or a time zone
            log = data.load(log)
    for column in log.columns.intersection([*PAIR, "action", "timestamp"]):
        if log[column].hasnans:
            raise SeqrecError(f"the column {column} has empty cells: fill them or drop those rows")
    return log


def _plain_list(history: Sequence[tuple[Any, str]], actions: list[str]) -> pd.DataFrame:
    pairs = list(history)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise SeqrecError("a history is a log, or one user's list of (item, action) pairs")
    log = pd.DataFrame(pairs, columns=["item_id", "action"]).assign(user_id=NEW_USER)
    for misspelt in log["action"][_action_codes(log["action"], actions) < 0]:
        check_choice("action", str(misspelt), actions)
    return log


def _hashed(ids: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, found = encode(ids)
    order = np.argsort(pd.util.hash_array(found.astype(str).to_numpy(object), categorize=False))
    return np.argsort(order)[codes], found[order]
