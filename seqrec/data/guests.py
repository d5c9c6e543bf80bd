"""Visitors without an id, who must not become one very busy user."""

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.data.cleaning import counted

#: What R, pandas, databases and analytics tools write for nobody.
_EMPTY = ["NA", "N/A", "#N/A", "<NA>", "NaN", "null", "None", r"\N", "-", "-1"]
_UNNAMED = ["anonymous", "guest", "unknown", "undefined", "(not set)"]
_CASES = str, str.lower, str.upper, str.title
_SPELLINGS = {case(word) for word in _EMPTY + _UNNAMED for case in _CASES}
#: Ids that a program made: numbers, numbers after a prefix, hashes and addresses.
_MADE = r"[1-9]\d*(?:\.\d+)?|[A-Za-z_-]+\d+|[0-9A-Fa-f-]{16,}|\S+@\S+"
_ZERO = "0"  #: shops use it for guests, and research data for the first user
_MANY = 20  #: so many other ids show what an id looks like
_SAMPLE = 100_000  #: rows; a word that none of so many holds is too rare to matter


def blank_placeholders(log: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Empty the cells where a word such as NA stands for no user or session, and is not an id."""
    notes = []
    for column in log.columns.intersection(["user_id", "session_id"]):
        if words := _placeholders(log, column):
            ids = log[column].convert_dtypes() if log[column].dtype.kind == "i" else log[column]
            log = log.assign(**{column: ids.mask(ids.astype(str).isin(words))})
            notes.append(f"took {words[0]!r} for no {column} (--keep guests reads it as an id)")
    unset = log["item_id"].isin(["(not set)"])  # Google Analytics' word
    if unset.any() and not unset.all():
        log = log[~unset]
        rows = counted(unset.sum(), "row")
        notes.append(f"left out {rows} of the item '(not set)' (--keep guests reads it as an id)")
    return log, notes


def settle_guests(log: pd.DataFrame, source: str) -> tuple[pd.DataFrame, list[str]]:
    """Make each browser, or else session, without a user a user. Other guests are left out."""
    guest = log["user_id"].isna()
    notes = []
    for column, noun in ("guest_id", "visitor's id"), ("session_id", "session"):
        if column in log.columns and (visiting := guest & log[column].notna()).any():
            names = "guest " + log[column][visiting].astype(str)
            log = log.assign(user_id=log["user_id"].astype(str).mask(visiting, names))
            guests = counted(names.nunique(), "guest")
            notes.append(f"counted {guests}, one for each {noun} with no user")
            guest &= ~visiting
    log = log.drop(columns="guest_id", errors="ignore")
    if not guest.any():
        return log, notes
    if guest.all():
        raise SeqrecError(
            f"{source}: user_id is empty in every row; name another column with --columns "
            "user_id=NAME, or use --columns user_id= if all the events are one person's"
        )
    notes.append(
        f"left out {counted(guest.sum(), 'row')} of guests, with no user "
        "(with --columns session_id=NAME, each of their sessions is a user)"
    )
    log = log[~guest].reset_index(drop=True)
    if log["user_id"].dtype == "Int64":  # only the guests needed a type with missing values
        log["user_id"] = log["user_id"].astype("int64")
    return log, notes


def _placeholders(log: pd.DataFrame, column: str) -> list[str]:
    """Words for nobody that stand out: among ids that a program made, or by how busy they are."""
    log = log[:: len(log) // _SAMPLE + 1]
    ids = log[column].astype(str)
    candidates = [*_SPELLINGS, _ZERO]
    if not ids.isin(candidates).any():
        return []
    events = ids.value_counts()
    words, others = events[events.index.isin(candidates)], events[~events.index.isin(candidates)]
    made = others.index.str.fullmatch(_MADE).all()
    busiest = others.max() if len(others) else len(log)
    found = []
    for word, count in words.items():
        if word == _ZERO:
            stands_out = len(others) >= _MANY and count > 10 * busiest
        else:
            visits = log["session_id"][ids == word].nunique() if "session_id" in log.columns else 0
            if word.lower() in _UNNAMED:
                stands_out = (made and len(others) > 0) or visits > 1
            else:
                stands_out = made and (visits > 1 or len(others) >= _MANY or count > busiest)
            stands_out |= count > 2 * busiest
        if stands_out:
            found.append(str(word))
    return found
