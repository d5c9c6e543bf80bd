"""Claims put to the test: each is a paired comparison, and its verdict is read off the interval."""

from collections.abc import Mapping

import pandas as pd

from seqrec.book.evidence import MIN_USERS, Duel

MARGIN = 0.1  #: "about the same" is within this share of the second score
NEGLIGIBLE = 0.02  #: a gap that is surely within this share is too small to matter


class Claims:
    """A ledger of claims. Each is given a duel for each data set, and gets a verdict there.

    Examples
    --------
    >>> from seqrec.book.evidence import versus
    >>> def gain(gap):
    ...     weak = pd.DataFrame({"rougeL_f": [0.1, 0.3] * 20})
    ...     return {"toy": versus({"one": weak + gap, "other": weak}, "one", "other")}
    >>> claims = Claims()
    >>> for gap in -0.1, -0.01, 0.001, 0.1:
    ...     claims.beats(f"beats {gap}", gain(gap))
    ...     claims.same(f"same {gap}", gain(gap))
    ...     claims.no_worse(f"no worse {gap}", gain(gap))
    >>> print(claims.verdicts().to_numpy().reshape(4, 3))
    [['fails' 'fails' 'fails']
     ['fails' 'holds' 'holds']
     ['negligible' 'holds' 'holds']
     ['holds' 'fails' 'holds']]
    """

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], tuple[Duel, str]] = {}

    def beats(self, claim: str, duels: Mapping[str, Duel]) -> None:
        """Claim that the model scores more than its rival."""
        for data, duel in duels.items():
            tiny = max(-duel.low, duel.high) < NEGLIGIBLE * duel.against
            self._judge(claim, data, duel, negligible=tiny, holds=duel.wins, fails=duel.loses)

    def same(self, claim: str, duels: Mapping[str, Duel]) -> None:
        """Claim that the model scores about what its rival does."""
        for data, duel in duels.items():
            margin = MARGIN * duel.against
            within = -margin < duel.low and duel.high < margin
            beyond = duel.high < -margin or margin < duel.low
            self._judge(claim, data, duel, holds=within, fails=beyond)

    def no_worse(self, claim: str, duels: Mapping[str, Duel]) -> None:
        """Claim that the model scores about what its rival does, or more."""
        for data, duel in duels.items():
            margin = MARGIN * duel.against
            self._judge(claim, data, duel, holds=duel.low > -margin, fails=duel.high < -margin)

    def evidence(self, last: int | None = None) -> pd.DataFrame:
        """For each data set and claim, or the ``last`` few claims: the gap, and the verdict."""
        verdicts, rows = self.verdicts(), []
        for data in verdicts.columns:
            for claim in verdicts.index[-last:] if last else verdicts.index:
                duel, verdict = self._found[claim, data]
                rows.append((data, claim, duel.difference, verdict))
        table = pd.DataFrame(rows, columns=["data", "claim", "gap", "verdict"])
        return table.set_index(["data", "claim"])

    def verdicts(self) -> pd.DataFrame:
        """A row a claim, a column a data set."""
        columns: dict[str, dict[str, str]] = {}
        for (claim, data), (_, verdict) in self._found.items():
            columns.setdefault(data, {})[claim] = verdict
        return pd.DataFrame(columns).rename_axis("claim")

    def _judge(self, claim: str, data: str, duel: Duel, **verdicts: bool) -> None:
        """The verdict is the first that applies."""
        applying = [name for name, applies in verdicts.items() if applies]
        enough = duel.users >= MIN_USERS
        self._found[claim, data] = duel, applying[0] if applying and enough else "not shown"
