"""The names of actions, which exports spell in more than one way."""

import unicodedata

import numpy as np
import pandas as pd

from seqrec.core.errors import check_choice


def action_key(action: object) -> str:
    """What the spellings of one action share: case, outer spaces and a full stop do not count.

    >>> action_key("Buy.") == action_key("buy")
    True
    """
    return unicodedata.normalize("NFKC", str(action)).casefold().strip(" .")


def is_target(log: pd.DataFrame, target: object) -> np.ndarray:
    """Whether each row is of the target action, as all are where the log has no action column."""
    if "action" not in log.columns:
        return np.ones(len(log), bool)
    code, names = pd.factorize(log["action"], use_na_sentinel=False)
    return np.array([action_key(name) == action_key(target) for name in names], bool)[code]


def check_occurs(log: pd.DataFrame, target: object) -> None:
    """Refuse a target action that the log does not have, and suggest the nearest."""
    if not is_target(log, target).any():
        check_choice("target action", str(target), [str(name) for name in log["action"].unique()])
