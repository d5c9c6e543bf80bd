"""The sentences and examples of the report on one log, worked out from its results."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from seqrec.book import claims
from seqrec.book.page import say
from seqrec.core.errors import SeqrecError
from seqrec.data import Task, names_of

MIN_USERS = 5  #: below this, a bootstrap interval means nothing
FEW_USERS = 30


class Part:
    """A part of the report, which a small or flat log may not allow. It is true while it can go on.

    Examples
    --------
    >>> import seqrec
    >>> part = Part("Sequences")
    >>> few = pd.DataFrame(columns=["user_id", "start", "sequence"])
    >>> part.run(seqrec.split, few)  # doctest: +ELLIPSIS
    Sequences cannot be studied on this log: a split needs two sequences or more, and there are 0...
    >>> bool(part)
    False
    """

    def __init__(self, title: str) -> None:
        self.title, self.obstacle = title, ""

    def __bool__(self) -> bool:
        return not self.obstacle

    def stop(self, cause: str) -> None:
        """Say on the page why this part ends here."""
        if self:
            self.obstacle = f"{self.title} cannot be studied on this log: {cause}."
            say("{obstacle}", obstacle=self.obstacle)

    def run(self, step: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """The step's result, or ``None`` if the log does not allow it or an earlier one."""
        try:
            return step(*args, **options) if self else None
        except SeqrecError as error:
            self.stop(str(error))
            return None

    def needs_users(self, held_out: Any) -> None:
        """Stop unless the ``truth`` of a task or hold-out has enough users for an interval."""
        if self and (users := held_out.truth["user_id"].nunique()) < MIN_USERS:
            self.stop(
                f"it has {users} test user{'s' * (users != 1)}, and comparing models takes at "
                f"least {MIN_USERS}; use a log with more users or a longer period"
            )


def verdict(board: pd.DataFrame, users: int, metric: str) -> str:
    """Which model of a :func:`seqrec.compare` table wins, and how surely.

    Examples
    --------
    >>> import seqrec
    >>> weak = pd.DataFrame({"hr": [0.1, 0.3] * 20})
    >>> board = seqrec.compare({"a": weak + 0.1, "b": weak}, "hr")
    >>> print(verdict(board, 40, "hit rate"))  # doctest: +ELLIPSIS
    On 40 test users, a wins: its hit rate is 0.300. It is ahead of the next model, b, by 0.100...
    """
    leader, best, rest = board.index[0], board["mean"].iloc[0], board.iloc[1:]
    opening = f"On {users:,} test users,"
    if best == 0:
        return f"{opening} no model finds any of the hidden items, so there is no winner."
    tied = list(rest.index[rest["difference_high"] >= 0])
    if tied:
        others = " and ".join(filter(None, [", ".join(tied[:-1]), tied[-1]]))
        text = (
            f"{opening} there is no sure winner. The highest {metric} is {best:#.3g}, by {leader}, "
            f"but {others} cannot be told apart from it."
        )
    else:
        gap = -rest.iloc[0]
        text = (
            f"{opening} {leader} wins: its {metric} is {best:#.3g}. It is ahead of the next "
            f"model, {gap.name}, by {gap['difference']:#.3g} (95% interval "
            f"{gap['difference_high']:#.2g} to {gap['difference_low']:#.2g})."
        )
    if "popular" in rest.index and "popular" not in tied and rest.loc["popular", "mean"] > 0:
        text += (
            f" {leader} scores {best / rest.loc['popular', 'mean']:.2f} times what popular does."
        )
    return text + " With so few users, take this as a hint." * (users < FEW_USERS)


def duel(scores: dict[str, pd.DataFrame], metric: str, model: str, baseline: str) -> str:
    """Whether one model beats another, by the paired interval of their difference."""
    if not {model, baseline} <= set(scores):
        return "It cannot tell."
    row = claims.duel(scores[model], scores[baseline], metric)
    outcome = "beats" if row["low"] > 0 else "loses to" if row["high"] < 0 else "ties with"
    return f"{model} {outcome} {baseline} ({row['score']:#.3g} against {row['against']:#.3g})."


def leaderboard(board: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A :func:`seqrec.compare` table with headings that need no manual."""
    standing = (board["difference_high"] < 0).map({True: "behind", False: "tied"})
    standing.iloc[0] = "leads"
    headings = {
        "mean": metric,
        "difference": "gap",
        "difference_low": "from",
        "difference_high": "to",
    }
    return board[list(headings)].rename(columns=headings).assign(standing=standing)


def sequence_examples(task: Task, recs: pd.DataFrame, names: pd.Series, seed: int) -> pd.DataFrame:
    """For three random test users: their last known sequence, top three, and true next one."""
    users = _some_users(task.history if len(task.history) else task.truth, seed)
    parts = {
        "last known": task.history.groupby("user_id").tail(1),
        "recommended": recs[recs["rank"] <= 3],
        "really next": task.truth.groupby("user_id").head(1),
    }
    rows = [
        (user, what, _listed(sequence, names, " → "))
        for user in users
        for what, part in parts.items()
        for sequence in part["sequence"][part["user_id"] == user]
    ]
    return pd.DataFrame(rows, columns=["user_id", "what", "sequence"])


def item_examples(
    truth: pd.DataFrame, recs: pd.DataFrame, names: pd.Series, seed: int
) -> pd.DataFrame:
    """For three random test users: their top five items, and those that they really chose."""
    parts = {"recommended": recs[recs["rank"] <= 5], "really chosen": truth}
    rows = [
        (user, what, _listed(part["item_id"][part["user_id"] == user].tolist(), names, "; "))
        for user in _some_users(truth, seed)
        for what, part in parts.items()
    ]
    return pd.DataFrame(rows, columns=["user_id", "what", "items"])


def _some_users(table: pd.DataFrame, seed: int) -> list[Any]:
    return table["user_id"].drop_duplicates().sample(frac=1, random_state=seed).head(3).tolist()


def _listed(items: Any, names: pd.Series, joint: str, most: int = 6) -> str:
    shown = [name if len(name) <= 60 else name[:59] + "…" for name in names_of(items[:most], names)]
    return joint.join(shown) + f" … ({len(items):,} in all)" * (len(items) > most)
