"""The parts A to D of the sequence paper, and the five tasks made of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_choice, check_columns

#: Table 2 of the paper: the parts that are known, and the parts to predict.
CONFIGURATIONS = {
    "I": ("A", "BCD"),
    "II": ("AB", "CD"),
    "III": ("ABC", "D"),
    "IV": ("B", "CD"),
    "V": ("BC", "D"),
}


@dataclass(frozen=True, eq=False)
class Task:
    """One configuration of a split. Each table is like :func:`seqrec.sessionize`'s.

    Attributes
    ----------
    corpus
        Part A, from which the paper's embedding is learnt.
    history
        The known sequences of the users in ``truth``. A newcomer has none.
    truth
        The sequences to predict.
    known
        All that a model may see: A, and every user's parts that the configuration allows.
    """

    corpus: pd.DataFrame
    history: pd.DataFrame
    truth: pd.DataFrame
    known: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Split:
    """``sequences`` in order of time, with a column ``part`` that holds A, B, C or D."""

    sequences: pd.DataFrame
    strict: bool = False

    def task(self, configuration: str = "II") -> Task:
        """The tables of configuration I, II, III, IV or V."""
        check_choice("configuration", configuration, CONFIGURATIONS)
        given, hidden = CONFIGURATIONS[configuration]
        table, part = self.sequences.drop(columns="part"), self.sequences["part"]
        truth = table[part.isin(list(hidden))]
        if truth.empty:
            cause = "no user has a second sequence in the later half of the log"
            raise SeqrecError(
                f"configuration {configuration} has nothing to predict: "
                f"{'no sequence starts after the cut-off' if self.strict else cause}; "
                "use a longer log, a shorter --gap or a lower --min-length"
            )
        if self.strict:
            part = part.where(table["end"] < truth["start"].min())
        if not (part == "A").any():
            raise SeqrecError("no early sequence ends before the cut-off: use a longer log")
        history = table[part.isin(list(given)) & table["user_id"].isin(truth["user_id"].unique())]
        tables = table[part == "A"], history, truth, table[part.isin(["A", *given])]
        return Task(*(table.reset_index(drop=True) for table in tables))


def split(sequences: pd.DataFrame, strict: bool = False) -> Split:
    """Divide sequences into the parts A, B, C and D.

    A is the earlier half by start time. In the later half, B is a user's first sequence, D the
    last and C those between; a lone sequence is B. So one user's history may be dated after
    another's truth.

    Parameters
    ----------
    sequences
        As :func:`seqrec.sessionize` returns them.
    strict
        Divide by the calendar alone: B is the third quarter of all sequences, and C and D are the
        last two eighths. Each task then has one cut-off, before which all that is known has ended
        and from which all the truth starts. A sequence under way at the cut-off is in neither.

    Examples
    --------
    >>> days = pd.DataFrame({"user_id": "ann", "start": range(8), "end": range(8)})
    >>> parts = split(days.assign(sequence=[("a", "b")] * 8))
    >>> "".join(parts.sequences["part"]), len(parts.task("II").truth)
    ('AAAABCCD', 3)
    """
    check_sequences(sequences, ["user_id", "start", "sequence", *["end"] * strict])
    table = sequences.sort_values("start", kind="stable", ignore_index=True)
    half = len(table) // 2
    if strict:
        cuts = table["start"].iloc[[half, len(table) * 3 // 4, len(table) * 7 // 8]]
        part = np.array(list("ABCD"))[cuts.searchsorted(table["start"], side="right")]
    else:
        user = table["user_id"].iloc[half:]
        later = np.select([~user.duplicated(), ~user.duplicated(keep="last")], ["B", "D"], "C")
        part = np.concatenate([np.full(half, "A"), later])
    return Split(table.assign(part=part), strict)


def check_sequences(sequences: pd.DataFrame, needed: list[str]) -> None:
    """Refuse a table that cannot be split."""
    if "sequence" not in sequences.columns and "item_id" in sequences.columns:
        raise SeqrecError("this is a log of events: pass it through seqrec.sessionize first")
    check_columns("the table of sequences", sequences.columns, needed)
    if len(sequences) < 2:
        raise SeqrecError(
            f"a split needs two sequences or more, and there are {len(sequences)}: "
            "use a longer log, a shorter --gap or a lower --min-length"
        )
