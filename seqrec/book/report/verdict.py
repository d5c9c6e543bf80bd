"""What the two tests of the report share: a winner, how sure that is, and examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from seqrec.book.evidence import MIN_USERS, Scores, strongest, versus
from seqrec.book.prose import Prose, count, phrase
from seqrec.core.errors import SeqrecError
from seqrec.data import names_of
from seqrec.metrics import compare

FEW_USERS = 30  # below this, one user more or less can change the winner
EXAMPLES = 3  # users whose lists are shown
SHOWN, LONGEST_NAME = 6, 60  # items in a cell of the examples, and characters of each


@dataclass(frozen=True)
class Verdict:
    """The models' scores on one test. The highest mean is recommended, even on a tie.

    >>> weak = pd.DataFrame({"hr": [0.1, 0.3] * 20})
    >>> Verdict({"own": weak + 0.1, "als": weak}, "hr").sureness()
    That is a sure win: on 40 test users, it beats the next best, target-only ALS
    (hit rate 0.300 against 0.200; 95% interval of the difference +0.100 to +0.100).
    """

    scores: Scores
    metric: str

    @cached_property
    def board(self) -> pd.DataFrame:
        return compare(self.scores, self.metric)

    @property
    def winner(self) -> str:
        return str(self.board.index[0])

    @property
    def users(self) -> int:
        return len(self.scores[self.winner])

    def sureness(self) -> Prose:
        """How sure the win is, by the paired intervals."""
        rest = self.board.iloc[1:]
        tied = list(rest.index[rest["difference_high"] >= 0])
        if self.board["mean"].iloc[0] == 0:
            text = "That is only the default: on {users}, no model finds any of the hidden items."
        elif tied:
            text = """That is not a sure win: on {users} it has the highest {metric:name},
                {duel.score}, but {tied:name} cannot be told apart from it."""
        else:
            text = """That is a sure win: on {users}, it beats the next best, {duel.rival:name}
                ({metric:name} {duel.evidence})."""
        hint = " With so few users, take it as a hint." * (self.users < FEW_USERS)
        duel = versus(self.scores, self.winner, str(rest.index[0]), self.metric)
        users = count(self.users, "test user")
        return phrase(text + hint, users=users, metric=self.metric, tied=tied, duel=duel)

    def choice(self, default: str) -> str:
        """The model to use: the winner, or the default where nothing was found."""
        return self.winner if self.board["mean"].iloc[0] > 0 else default

    def standing(self, model: str) -> Prose:
        """How a model does against the strongest other, as a clause that starts with "it"."""
        rival = strongest(self.scores, self.metric, without=[model])
        duel = versus(self.scores, model, rival, self.metric)
        return phrase("it {duel.verb} {duel.rival:name}", duel=duel)

    def claim(self, model: str, baseline: str) -> Any:
        """A paper's model against its baseline, for the closing table."""
        if {model, baseline} <= set(self.scores):
            return versus(self.scores, model, baseline, self.metric)
        return "This log cannot tell."


def check_users(truth: pd.DataFrame) -> None:
    """Refuse a test with too few users for an interval."""
    if (users := truth["user_id"].nunique()) < MIN_USERS:
        raise SeqrecError(
            f"it has {count(users, 'test user')}, and comparing models takes at least {MIN_USERS}; "
            "use a log with more users or a longer period"
        )


def some_users(table: pd.DataFrame, seed: int) -> list[Any]:
    """A few users at random, so that the examples show misses as well as hits."""
    users = table["user_id"].drop_duplicates()
    return users.sample(min(EXAMPLES, len(users)), random_state=seed).tolist()


def spelled(items: Sequence[Any], names: pd.Series, joint: str) -> str:
    """The first few items by name."""
    shown = [
        name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
        for name in names_of(items[:SHOWN], names)
    ]
    more = f" … ({len(items):,} in all)" if len(items) > SHOWN else ""
    return joint.join(shown) + more if shown else "nothing"


def example_table(rows: list[tuple[Any, str, str]], heading: str) -> pd.DataFrame:
    """(user, what, text) rows, grouped by user."""
    index = pd.MultiIndex.from_tuples([(f"user {user}", what) for user, what, _ in rows])
    return pd.DataFrame({heading: [text for *_, text in rows]}, index)
