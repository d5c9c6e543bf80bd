"""What a list is like besides its ROUGE: which items it finds, how varied and how novel it is."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd

from seqrec.core.ids import locate
from seqrec.core.packed import Packed, pack
from seqrec.metrics.lists import Slots
from seqrec.metrics.overlap import Pairs


def describe_lists(
    recs: pd.DataFrame, truth: pd.DataFrame, history: pd.DataFrame, corpus: pd.DataFrame
) -> pd.DataFrame:
    """Describe the list of each user of ``truth``. A figure that is undefined for them is NaN.

    Returns
    -------
    DataFrame
        A row a user, indexed by ``user_id``:

        - ``item_precision``, ``item_recall``: the list's set of items against the truth's.
        - ``repeat_*``, ``new_*``: the same among items inside and outside the user's ``history``.
        - ``repeat_share``: the share of the list's items that are in the history.
        - ``own_share``: the share of the list's sequences that are in the history, whole.
        - ``slice_share``: the share that are, or are an unbroken part of one that is.
        - ``novelty``: the mean of -log2 of an item's share of ``corpus`` (add-one), in bits.
        - ``similarity``: the mean ROUGE-L F between two sequences of the list; low is varied.
        - ``length``: the mean length of its sequences.
        - ``coverage``: the share of the corpus's items that reach any list; the same in every row.

    Examples
    --------
    >>> past = pd.DataFrame({"user_id": [1], "sequence": [("a", "b")]})
    >>> truth = pd.DataFrame({"user_id": [1], "sequence": [("b", "c")]})
    >>> describe_lists(past, truth, past, past)[["repeat_recall", "new_recall"]].values.tolist()
    [[1.0, 0.0]]
    """
    both = Slots.of(recs, truth, None)
    n_users, k = both.slots.shape
    past, items = pack(history["sequence"].tolist(), both.items)
    seen, items = pack(corpus["sequence"].tolist(), items)
    filled = both.slots < len(both.cands) - 1
    lists, list_owner = both.cands.take(both.slots[filled]), np.nonzero(filled)[0]

    def mean(user: np.ndarray, values: np.ndarray) -> pd.Series:
        return pd.Series(values, dtype=float).groupby(user).mean()

    shown, true = _pairs(list_owner, lists), _pairs(both.owner, both.refs)
    past_owner = locate(both.users, history["user_id"])
    own = _pairs(past_owner, past)
    columns = {}
    for part, pairs, others in (("precision", shown, true), ("recall", true, shown)):
        hit, old = np.isin(pairs, others), np.isin(pairs, own)
        for name, among in (("item", slice(None)), ("repeat", old), ("new", ~old)):
            columns[f"{name}_{part}"] = mean(pairs[among] >> 32, hit[among])
    columns["repeat_share"] = mean(shown >> 32, np.isin(shown, own))
    whole, sliced = _copied(list_owner, lists, past_owner, past)
    columns["own_share"], columns["slice_share"] = mean(list_owner, whole), mean(list_owner, sliced)

    counts = np.bincount(seen.codes, minlength=len(items))
    bits = -np.log2((counts + 1) / (counts.sum() + 1))
    columns["novelty"] = mean(list_owner[lists.rows], bits[lists.codes])
    first, second = np.triu_indices(k, 1)
    user, pair = np.nonzero(filled[:, second])
    within = Pairs(
        both.cands, both.cands, both.slots[user, first[pair]], both.slots[user, second[pair]]
    )
    columns["similarity"] = mean(user, within.score("L")["rougeL_f"])
    columns["length"] = mean(list_owner, lists.lengths)
    table = pd.DataFrame(columns, index=range(n_users)).set_axis(both.users)
    return table.assign(coverage=np.sum(counts[np.unique(lists.codes)] > 0) / np.sum(counts > 0))


def _copied(
    owner: np.ndarray, lists: Packed, past_owner: np.ndarray, past: Packed
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each listed sequence is one of its user's past ones, and whether a slice of one."""
    # As text, a slice is a substring: " 4 7 " is in "| 1 4 7 | 2 |", and "| 4 7 |" is not.
    pasts: dict[int, list[str]] = defaultdict(list)
    for user, text in zip(past_owner.tolist(), _spelled(past), strict=True):
        pasts[user].append(text)
    joined = {user: f"|{'|'.join(texts)}|" for user, texts in pasts.items()}
    listed = list(zip(_spelled(lists), (joined.get(user, "") for user in owner), strict=True))
    whole = [f"|{text}|" in history for text, history in listed]
    return np.array(whole), np.array([text in history for text, history in listed])


def _spelled(sequences: Packed) -> list[str]:
    codes = list(map(str, sequences.codes.tolist()))
    return [f" {' '.join(codes[start:stop])} " for start, stop in pairwise(sequences.offsets)]


def _pairs(owner: np.ndarray, sequences: Packed) -> np.ndarray:
    """The distinct (user, item) pairs, each as one number."""
    return pd.unique(owner.astype(np.int64)[sequences.rows] << 32 | sequences.codes)
