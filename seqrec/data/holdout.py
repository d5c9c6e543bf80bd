"""Hide target actions from a log of actions, to see whether a model finds them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice, check_columns, check_count
from seqrec.core.ids import locate

PAIR = ["user_id", "item_id"]


class Holdout(NamedTuple):
    """What a model may see, and the target actions that it should find (user_id, item_id)."""

    train: pd.DataFrame
    truth: pd.DataFrame


def check_target(log: pd.DataFrame, target: str) -> None:
    """Refuse a log in which the target action never occurs."""
    check_columns("the log", log.columns, [*PAIR, "action"])
    if log.empty:
        raise SeqrecError("the log has no rows: there is nothing to learn from")
    check_choice("target action", str(target), [str(name) for name in log["action"].unique()])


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


def hold_out(log: pd.DataFrame, target: str, seed: int = 0) -> Holdout:
    """Split a log by time where it has times, and else hide one target action a user.

    With times, the last fifth of the target actions is hidden with all else from then on. Without,
    each user's other actions on the hidden item stay in ``train``.

    >>> actions = ["view", "buy", "view"]
    >>> log = pd.DataFrame({"user_id": "ann", "item_id": ["a", "a", "b"], "action": actions})
    >>> train, truth = hold_out(log, "buy")
    >>> train.action.tolist(), truth.item_id.tolist()
    (['view', 'view'], ['a'])
    """
    check_target(log, target)
    done = _targets(log, target)
    if has_times(log):
        return cut_at(log, target, done["timestamp"].quantile(0.8, interpolation="higher"))
    pairs = done[PAIR].drop_duplicates()
    truth = pairs.sample(frac=1, random_state=seed).drop_duplicates("user_id").sort_index()
    hidden = among(log, truth) & (log["action"].astype(str) == str(target)).to_numpy()
    return Holdout(log[~hidden], truth.reset_index(drop=True))


def cut_at(
    log: pd.DataFrame, target: str, cutoff: str | pd.Timestamp, horizon: str | None = None
) -> Holdout:
    """Train on everything before ``cutoff``; the truth is the target actions from then on.

    The truth keeps users and items that occur before the cut-off, and leaves out repeats of a
    target action, which no model may recommend. ``horizon`` (``"7D"``, say) ends it early.
    """
    _check_timed(log, target)
    cutoff = pd.Timestamp(cutoff)
    train, done = log[log["timestamp"] < cutoff], _targets(log, target)
    later = done[done["timestamp"] >= cutoff]
    if horizon is not None:
        later = later[later["timestamp"] < cutoff + duration("horizon", horizon)]
    for column in PAIR:
        later = later[locate(pd.Index(train[column].unique()), later[column]) >= 0]
    later = later[~among(later, done[done["timestamp"] < cutoff])]
    return Holdout(train, later[PAIR].drop_duplicates().reset_index(drop=True))


def rolling_cuts(log: pd.DataFrame, target: str, cuts: int, horizon: str = "7D") -> list[Holdout]:
    """Up to ``cuts`` cut-offs, evenly spread over the last 40% of the target actions.

    Each is followed by ``horizon`` of truth; they are never closer, so no truth is used twice.
    """
    _check_timed(log, target)
    check_count("cuts", cuts)
    times, step = _targets(log, target)["timestamp"], duration("horizon", horizon)
    first = times.quantile(0.6, interpolation="higher")
    span = times.max() - first
    cuts = max(1, min(cuts, span // step))
    return [cut_at(log, target, first + span / cuts * i, horizon) for i in range(cuts)]


def _check_timed(log: pd.DataFrame, target: str) -> None:
    check_target(log, target)
    if not has_times(log):
        raise SeqrecError("a cut-off needs times, and this log has none: use hold_out")


def _targets(log: pd.DataFrame, target: str) -> pd.DataFrame:
    return log[log["action"].astype(str) == str(target)]


def among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Whether each row's (user, item) pair is among those of ``others``."""
    marked = others[PAIR].drop_duplicates().assign(found=True)
    return rows[PAIR].merge(marked, how="left")["found"].notna().to_numpy()
