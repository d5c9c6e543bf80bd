"""Hide target actions from a log of actions, to see whether a model finds them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from seqrec.core.action_names import is_target
from seqrec.core.errors import SeqrecError, check_count
from seqrec.core.ids import locate
from seqrec.data.cleaning import clean
from seqrec.data.splits.targets import (
    PAIR,
    allows_repeats,
    among,
    duration,
    has_times,
    with_action,
)

logger = logging.getLogger("seqrec")


@dataclass(frozen=True, eq=False)
class Holdout:
    """What a model may see, and what it should find. It unpacks as ``train, truth``.

    Attributes
    ----------
    train, truth
        A log, and the ``user_id, item_id`` of the hidden target actions.
    repeats, left_out
        Whether a target that the user has done before counts as truth, and else how many did not.
    protocol
        How the truth was hidden, in words.
    """

    train: pd.DataFrame
    truth: pd.DataFrame
    repeats: bool = False
    left_out: int = 0
    protocol: str = "a given test set"

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return iter((self.train, self.truth))

    def __getitem__(self, at: int) -> pd.DataFrame:
        return (self.train, self.truth)[at]


def hold_out(
    log: pd.DataFrame, target: str, seed: int = 0, repeats: str | bool = "auto"
) -> Holdout:
    """Split a log by time where it has times, and else hide one target action a user.

    With times, the last fifth of the target actions is hidden with all else from then on. Without,
    each user's other actions on the hidden item stay in ``train``. ``repeats`` is as in
    :func:`cut_at`.

    >>> actions = ["view", "buy", "view"]
    >>> log = pd.DataFrame({"user_id": "ann", "item_id": ["a", "a", "b"], "action": actions})
    >>> train, truth = hold_out(log, "buy")
    >>> train.action.tolist(), truth.item_id.tolist()
    (['view', 'view'], ['a'])
    """
    log = _prepared(log, target)
    if not has_times(log):
        return _hide_one(log, target, seed, repeats)
    cutoff = log["timestamp"][is_target(log, target)].quantile(0.8, interpolation="higher")
    return _cut(log, target, cutoff, None, repeats)


def cut_at(
    log: pd.DataFrame,
    target: str,
    cutoff: str | pd.Timestamp,
    horizon: str | None = None,
    repeats: str | bool = "auto",
) -> Holdout:
    """Train on everything before ``cutoff``; the truth is the target actions from then on.

    The truth keeps users and items that occur before the cut-off. ``horizon`` (``"7D"``, say) ends
    it early. ``repeats`` says whether a target action that the user has done before counts:
    ``"yes"``, ``"no"``, or ``"auto"``, which is yes where the training part shows that people do
    repeat it. The result's ``left_out`` is the number that did not count.
    """
    return _cut(_timed(log, target), target, pd.Timestamp(cutoff), horizon, repeats)


def rolling_cuts(
    log: pd.DataFrame, target: str, cuts: int, horizon: str = "7D", repeats: str | bool = "auto"
) -> list[Holdout]:
    """Up to ``cuts`` cut-offs, evenly spread over the last 40% of the target actions.

    Each is followed by ``horizon`` of truth; they are never closer, so no truth is used twice.
    ``repeats`` is as in :func:`cut_at`, and is settled at the first cut-off for all.
    """
    log = _timed(log, target)
    check_count("cuts", cuts)
    times = log["timestamp"][is_target(log, target)]
    first = times.quantile(0.6, interpolation="higher")
    span = times.max() - first
    cuts = max(1, min(cuts, span // duration("horizon", horizon)))
    repeats = allows_repeats(repeats, log[log["timestamp"] < first], target)
    found = [_cut(log, target, first + span / cuts * i, horizon, repeats) for i in range(cuts)]
    return [replace(each, protocol="rolling cut-offs in time") for each in found]


def holdouts(
    log: pd.DataFrame,
    target: str,
    seed: int = 0,
    cuts: int | None = None,
    horizon: str = "7D",
    repeats: str | bool = "auto",
) -> list[Holdout]:
    """The hold-outs of a study: those of the above that have something to learn and to find."""
    if cuts is not None and has_times(log):
        found = rolling_cuts(log, target, cuts, horizon, repeats)
    else:
        found = [hold_out(log, target, seed, repeats)]
    usable = [each for each in found if len(each.truth) and is_target(each.train, target).any()]
    left_out = sum(each.left_out for each in found)
    if not usable:
        remedy = "count repeats with --repeats yes" if left_out else "use a longer log"
        raise SeqrecError(
            f"too few users repeat {target!r} to compare models: with {found[0].protocol}, there "
            f"is none to learn from, or none to find on a known user and item; {remedy}"
        )
    report_left_out(left_out, left_out + sum(len(each.truth) for each in found))
    return usable


def report_left_out(repeats: int, targets: int) -> None:
    """Say how many of the true targets were not counted, if any."""
    if repeats:
        message = "Left out %d of %d true targets as repeats (--repeats yes counts them)"
        logger.info(message, repeats, targets)


def _prepared(log: pd.DataFrame, target: str) -> pd.DataFrame:
    return clean(with_action(log, target))


def _timed(log: pd.DataFrame, target: str) -> pd.DataFrame:
    log = _prepared(log, target)
    if not has_times(log):
        raise SeqrecError("a cut-off needs times, and this log has none: use hold_out")
    return log


def _cut(
    log: pd.DataFrame, target: str, cutoff: pd.Timestamp, horizon: str | None, repeats: str | bool
) -> Holdout:
    train = log[log["timestamp"] < cutoff]
    later = log[is_target(log, target) & (log["timestamp"] >= cutoff)]
    if horizon is not None:
        later = later[later["timestamp"] < cutoff + duration("horizon", horizon)]
    for column in PAIR:
        later = later[locate(pd.Index(train[column].unique()), later[column]) >= 0]
    later = later[PAIR].drop_duplicates()
    repeats = allows_repeats(repeats, train, target)
    truth = later if repeats else later[~among(later, train[is_target(train, target)])]
    left_out = len(later) - len(truth)
    return Holdout(train, truth.reset_index(drop=True), repeats, left_out, "one cut-off in time")


def _hide_one(log: pd.DataFrame, target: str, seed: int, repeats: str | bool) -> Holdout:
    """Where repeats count, one row is hidden; else every target action on its item goes with it."""

    def one_a_user(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.sample(frac=1, random_state=seed).drop_duplicates("user_id").sort_index()

    done = is_target(log, target)
    targets = log[PAIR].reset_index(drop=True)[done]
    truth = one_a_user(targets)
    hidden = np.isin(np.arange(len(log)), truth.index)
    repeats = allows_repeats(repeats, log[~hidden], target)
    if not repeats:
        truth = one_a_user(targets.drop_duplicates())
        hidden = done & among(log, truth)
    truth = truth.reset_index(drop=True)
    return Holdout(log[~hidden], truth, repeats, protocol="one hidden target a user")
