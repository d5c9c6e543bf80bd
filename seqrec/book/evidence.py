"""Estimates with their intervals, and paired comparisons put into words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seqrec.book.prose import Prose, decimals, phrase
from seqrec.core.errors import check_choice
from seqrec.metrics import compare, summarize

MIN_USERS = 5  #: below this, a bootstrap interval means nothing
_MOST_PLACES = 6  # more would show the noise of a CPU's last bits
Scores = Mapping[str, pd.DataFrame]  #: for each model, a row a user and a column a metric


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. A ``signed`` one is a difference, and is written with + or -.

    >>> phrase("It scores {score}.", score=Estimate(0.3041, 0.29, 0.318))
    It scores 0.304 (95% interval 0.290 to 0.318).
    """

    value: float
    low: float
    high: float
    signed: bool = False

    def texts(self, places: int, kind: str = "f") -> tuple[str, str]:
        """The value and the interval. An end never rounds to zero, which would hide its side."""
        scale = 100 if kind == "%" else 1
        ends = [scale * end for end in (self.low, self.high) if self.signed and end]
        while places < _MOST_PLACES and any(round(end, places) == 0 for end in ends):
            places += 1
        spec = f"{'+' if self.signed else ''}z,.{places}{kind}"
        return f"{self.value:{spec}}", f"{self.low:{spec}} to {self.high:{spec}}"

    def prose(self, spec: str = "") -> Prose:
        """``spec`` may be such as ``.2f`` or ``.0%``."""
        places, kind = (int(spec[1:-1]), spec[-1]) if spec else (decimals(self.value), "f")
        text = "{} (95% interval {})".format(*self.texts(places, kind))
        return Prose(text, text)


@dataclass(frozen=True)
class Duel:
    """What :func:`versus` found: both mean scores, and the paired interval of their difference."""

    model: str
    rival: str
    score: float
    against: float
    low: float
    high: float
    users: int

    @property
    def wins(self) -> bool:
        return self.users >= MIN_USERS and self.low > 0

    @property
    def loses(self) -> bool:
        return self.users >= MIN_USERS and self.high < 0

    @property
    def verb(self) -> str:
        if self.users < MIN_USERS:
            return "cannot be compared with"
        return "beats" if self.wins else "loses to" if self.loses else "ties with"

    @property
    def difference(self) -> Estimate:
        return Estimate(self.score - self.against, self.low, self.high, signed=True)

    @property
    def ratio(self) -> float:
        return self.score / self.against if self.against else np.nan

    @property
    def evidence(self) -> str:
        if self.users < MIN_USERS:
            return "too few test users"
        places = decimals(max(self.score, self.against))
        scores = f"{self.score:.{places}f} against {self.against:.{places}f}"
        return f"{scores}; 95% interval of the difference {self.difference.texts(places)[1]}"

    def prose(self, spec: str = "") -> Prose:
        """A clause. With ``short`` it has no figures, for where they stand close by."""
        clause = "{it.model:name} {it.verb} {it.rival:name}"
        return phrase(clause if spec == "short" else clause + " ({it.evidence})", it=self)


def versus(scores: Scores, model: str, rival: str, metric: str = "rougeL_f") -> Duel:
    """Set one model against another, on the users for whom both have a score.

    >>> weak = pd.DataFrame({"hr": [0.1, 0.3] * 20})
    >>> duel = versus({"knn": weak + 0.1, "popular": weak}, "knn", "popular", "hr")
    >>> phrase("{duel!c:short}, by {duel.difference:.2f}.", duel=duel)
    Session kNN beats the popular list, by +0.10 (95% interval +0.10 to +0.10).
    """
    for name in model, rival:
        check_choice("model", name, list(scores))
    pairs = pd.DataFrame({"model": scores[model][metric], "rival": scores[rival][metric]})
    pairs = pairs.astype(float).dropna()
    low = high = np.nan
    if len(pairs):
        gaps = summarize((pairs["model"] - pairs["rival"]).to_frame("gap"))
        low, high = gaps.loc["gap", ["low", "high"]]
    score, against = pairs.mean()
    return Duel(model, rival, score, against, float(low), float(high), len(pairs))


def strongest(scores: Scores, metric: str = "rougeL_f", without: Iterable[str] = ()) -> str:
    """The model with the highest mean score, leaving out those of ``without``."""
    left_out = set(without)
    means = {name: each[metric].mean() for name, each in scores.items() if name not in left_out}
    return str(pd.Series(means).fillna(-np.inf).idxmax())


def estimates(rows: pd.DataFrame, value: str = "mean") -> pd.Series:
    """Each row's ``value`` and interval as one :class:`Estimate`, ready to be unstacked.

    The interval is in ``VALUE_low`` and ``VALUE_high``, or else in ``low`` and ``high``.
    """
    prefix = f"{value}_" if f"{value}_low" in rows else ""
    triples = rows[[value, f"{prefix}low", f"{prefix}high"]].to_numpy(float).tolist()
    signed = value == "difference"
    found = [None if np.isnan(mid) else Estimate(mid, lo, hi, signed) for mid, lo, hi in triples]
    return pd.Series(found, rows.index, dtype=object, name=value)


def standings(scores: Scores, metric: str = "rougeL_f", against: str | None = None) -> pd.DataFrame:
    """A row a model, best first: its score, and its paired gap to ``against`` or to the leader."""
    board = compare(scores, metric, against)
    anchor = against or board.index[0]
    gaps = estimates(board, "difference").drop(anchor)
    heading = phrase("gap to {anchor:name}", anchor=anchor).text
    return estimates(board).to_frame(metric).join(gaps.rename(heading))
