"""Claims put to the test: each is a paired comparison, and its verdict is read off the interval."""

import pandas as pd

from seqrec.book.evidence import versus

MARGIN = 0.1  #: "about the same" is within this share of the second score
NEGLIGIBLE = 0.02


class Claims:
    """A ledger of claims about per-user scores, each tested on one or more data sets.

    Examples
    --------
    >>> weak, claims = pd.DataFrame({"rougeL_f": [0.1, 0.3] * 20}), Claims()
    >>> claims.beats("better", "toy", weak + 0.01, weak)
    >>> claims.beats("worse", "toy", weak, weak + 0.01)
    >>> claims.same("alike", "toy", weak + 0.01, weak)
    >>> claims.same("far off", "toy", weak + 0.1, weak)
    >>> claims.beats("no gap", "toy", weak[::-1].set_axis(weak.index), weak)
    >>> claims.beats("a hair", "toy", weak + 0.001, weak)
    >>> claims.verdicts()["toy"].tolist()
    ['holds', 'fails', 'holds', 'fails', 'not shown', 'negligible']
    """

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], dict[str, float | str]] = {}

    def beats(
        self,
        claim: str,
        data: str,
        one: pd.DataFrame,
        other: pd.DataFrame,
        metric: str = "rougeL_f",
    ) -> None:
        """Claim that ``one`` scores more than ``other``."""
        row = duel(one, other, metric)
        low, high = row["low"], row["high"]
        tiny = max(-low, high) < NEGLIGIBLE * row["against"]
        self._note(claim, data, row, negligible=tiny, holds=low > 0, fails=high < 0)

    def same(self, claim: str, data: str, one: pd.DataFrame, other: pd.DataFrame) -> None:
        """Claim that ``one`` scores about what ``other`` does."""
        row = duel(one, other, "rougeL_f")
        low, high, margin = row["low"], row["high"], MARGIN * row["against"]
        self._note(claim, data, row, holds=max(-low, high) < margin, fails=max(low, -high) > margin)

    def no_worse(self, claim: str, data: str, one: pd.DataFrame, other: pd.DataFrame) -> None:
        """Claim that ``one`` scores about what ``other`` does, or more."""
        row = duel(one, other, "rougeL_f")
        margin = MARGIN * row["against"]
        self._note(claim, data, row, holds=row["low"] > -margin, fails=row["high"] < -margin)

    def evidence(self) -> pd.DataFrame:
        """Both scores, the interval of their difference, and the verdict."""
        table = pd.DataFrame.from_dict(self._rows, orient="index").rename_axis(["data", "claim"])
        table = table.rename(columns={"low": "difference_low", "high": "difference_high"})
        table.insert(2, "difference", table["score"] - table["against"])
        return table.loc[table.index.unique("data")]

    def verdicts(self) -> pd.DataFrame:
        """A row a claim, a column a data set."""
        return self.evidence()["verdict"].unstack("data", sort=False).rename_axis(columns=None)

    def _note(self, claim: str, data: str, row: dict[str, float], **verdicts: bool) -> None:
        verdict = next((name for name, applies in verdicts.items() if applies), "not shown")
        self._rows[data, claim] = {**row, "verdict": verdict}


def duel(one: pd.DataFrame, other: pd.DataFrame, metric: str) -> dict[str, float]:
    """Both mean scores, and the paired interval of their difference."""
    found = versus({"one": one, "other": other}, "one", "other", metric)
    return {"score": found.score, "against": found.against, "low": found.low, "high": found.high}
