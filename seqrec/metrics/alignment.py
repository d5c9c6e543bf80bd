"""Line lists up with the truth, in one way for sequences and for items."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError, check_columns
from seqrec.core.ids import encode


class Alignment(NamedTuple):
    """The lists of the truth's users; anyone else's are dropped.

    ``owner`` is the user of each true row, as a position in ``users``. The rest describe the
    recommendations, by user and then best first: ``rows`` of the table, their ``user``, their
    ``slot`` in the list from 0, and their ``rank`` from 1, which leaves a skipped rank empty.
    """

    users: pd.Index
    owner: np.ndarray
    rows: np.ndarray
    user: np.ndarray
    slot: np.ndarray
    rank: np.ndarray


def align(recs: pd.DataFrame, truth: pd.DataFrame, column: str, check_ids: bool) -> Alignment:
    """Both tables hold ``user_id`` and ``column``. Without ``rank``, the rows are in order.

    Tied ranks take successive places, in the order of the rows, so that a list of ties cannot
    hit everything.
    """
    check_columns("the truth", truth.columns, ["user_id", column])
    check_columns("the table of recommendations", recs.columns, ["user_id", column])
    if truth.empty:
        raise SeqrecError("the truth is empty, so there is nothing to score against")
    owner, users = encode(truth["user_id"])
    user = encode(recs["user_id"], users)[0]
    rows = np.flatnonzero(user < len(users))
    if check_ids and len(recs) and not len(rows):
        raise no_overlap("user", recs["user_id"].iloc[0], users[0])

    stated = np.ones(len(recs))
    if "rank" in recs.columns:
        stated = pd.to_numeric(recs["rank"], errors="coerce").to_numpy(float, na_value=np.nan)
        if not np.isfinite(stated).all():
            raise SeqrecError("every rank must be a number: fill the rank column or leave it out")
    rows = rows[np.lexsort((stated[rows], user[rows]))]
    user = user[rows]
    slot = np.arange(len(rows)) - np.searchsorted(user, user)
    # A row stands at its stated rank, or right after the row before it if that is later.
    skipped = pd.Series(np.ceil(stated[rows]) - 1 - slot).clip(lower=0).groupby(user).cummax()
    return Alignment(
        users.rename("user_id"), owner, rows, user, slot, slot + 1 + skipped.to_numpy()
    )


def no_overlap(what: str, theirs: Any, ours: Any) -> SeqrecError:
    """The error for lists that share no user, or no item, with the truth."""
    return SeqrecError(
        f"no {what} id of the recommendations (such as '{theirs}') is in the truth (such as "
        f"'{ours}'): as the {what} ids of the two do not overlap, check that both come from one "
        "log and spell ids alike"
    )
