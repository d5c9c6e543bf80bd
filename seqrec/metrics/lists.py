"""From pairs of sequences to a score for each user's list."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_count
from seqrec.core.packed import Packed, pack
from seqrec.metrics import kernels
from seqrec.metrics.alignment import align, no_overlap
from seqrec.metrics.overlap import VARIANTS, Pairs, as_variants, parse

MATCHES = ("mean", "best", "paper")
PAIRS_AT_ONCE = 1_000_000  # about 40 MB of rows and scores


@dataclass
class Slots:
    """Recommendations and truth in one vocabulary, by truth user.

    ``slots[u]`` are user u's rows of ``cands``, whose last row is empty and fills unused slots.
    """

    users: pd.Index
    items: pd.Index
    refs: Packed
    owner: np.ndarray
    cands: Packed
    slots: np.ndarray

    @classmethod
    def of(
        cls, recs: pd.DataFrame, truth: pd.DataFrame, k: int | None, check_ids: bool = False
    ) -> "Slots":
        lists = align(recs, truth, "sequence", check_ids)
        k = int(lists.slot.max(initial=0)) + 1 if k is None else k
        check_count("k", k, high=MAX_K)
        keep = lists.slot < k
        refs, items = pack(truth["sequence"].tolist())
        cands, items = pack([*recs["sequence"].to_numpy()[lists.rows[keep]].tolist(), ()], items)
        # True items are coded first, so a higher code is an item that the truth lacks.
        if check_ids and len(cands.codes) and cands.codes.min() > refs.codes.max(initial=-1):
            raise no_overlap("item", items[-1], items[0])
        slots = np.full((len(lists.users), k), len(cands) - 1)
        slots[lists.user[keep], lists.slot[keep]] = np.arange(keep.sum())
        return cls(lists.users, items, refs, lists.owner, cands, slots)

    def score(self, variant: str, match: str) -> pd.DataFrame:
        """Each reference meets every slot of its user's list; ``match`` says how they add up."""
        n, k = self.slots.shape
        total = np.zeros(())
        weight = np.ones(len(self.refs))
        if match == "paper":
            weight = kernels.units(*parse(variant), self.refs.lengths).astype(float)
        for rows in np.array_split(np.arange(len(weight)), len(weight) * k // PAIRS_AT_ONCE + 1):
            owner = self.owner[rows]
            pairs = Pairs(self.refs, self.cands, np.repeat(rows, k), self.slots[owner].ravel())
            named = pairs.score(variant)
            scores = [column.reshape(-1, k) for column in named.values()]  # reference x slot
            if match == "mean":
                scores = [each.mean(1) for each in scores]
            elif match == "best":
                best = np.arange(len(rows)), scores[-1].argmax(1)
                scores = [each[best] for each in scores]
            else:  # Equations 1 to 4 sum over the references, slot by slot
                scores = [scores[0], scores[1] * weight[rows, None]]
            total = total + np.column_stack(
                [np.bincount(owner, column, n) for column in np.column_stack(scores).T]
            )
        share = total / np.maximum(np.bincount(self.owner, weight), 1)[:, None]
        if match == "paper":  # only recall is divided by the references' size
            precision, recall = total[:, :k], share[:, k:]
            f = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
            share = np.mean([precision, recall, f], axis=2).T
        return pd.DataFrame(share, index=self.users, columns=list(named))


def evaluate(
    recs: pd.DataFrame,
    truth: pd.DataFrame,
    match: str = "mean",
    k: int | None = None,
    variants: str | int | Iterable[str | int] = VARIANTS,
    check_ids: bool = True,
) -> pd.DataFrame:
    """Score each user's list of sequences against their true sequences.

    Parameters
    ----------
    recs
        ``user_id``, ``sequence`` and, unless the rows are in order, ``rank``; from any tool.
        Tied ranks take successive places.
    truth
        ``user_id`` and ``sequence``. Each of its users counts: one without a list scores 0.
    match
        ``"mean"`` averages over all pairs of a slot and a reference, an empty slot scoring 0.
        ``"best"`` takes, for each reference, the recommendation with the highest F. ``"paper"``
        is Ozsoy's Equations 1 to 4, averaged over the list; its precision can pass 1.
    k
        How many slots a list has; by default as many as the longest list fills.
    variants
        As in :func:`rouge`.
    check_ids
        Refuse recommendations that share no user or no item with the truth, as their ids are
        most likely of another kind.

    Returns
    -------
    DataFrame
        A row a user, indexed by ``user_id``, with the columns of :func:`rouge`.

    Examples
    --------
    >>> truth = pd.DataFrame({"user_id": ["ann"], "sequence": [("a", "b")]})
    >>> recs = pd.DataFrame({"user_id": ["ann", "ann"], "sequence": [("c", "d"), ("a", "b")]})
    >>> [evaluate(recs, truth, match).rougeL_f.item() for match in ("mean", "best")]
    [0.5, 1.0]
    """
    check_choice("match", match, MATCHES)
    variants = as_variants(variants)
    if match == "paper" and {"bleu", "pairs"} & set(variants):
        raise SeqrecError("the paper's equations cover ROUGE alone: use match='mean' or 'best'")
    both = Slots.of(recs, truth, k, check_ids)
    return pd.concat([both.score(variant, match) for variant in variants], axis=1)
