"""ROUGE and its relatives, for pairs of sequences."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_LENGTH, MAX_NGRAM, SeqrecError, check_count
from seqrec.core.packed import Packed, pack_pairs
from seqrec.core.threads import in_threads
from seqrec.metrics import kernels

VARIANTS = ("1", "2", "L")
PARTS = ("precision", "recall", "f")


@dataclass
class Pairs:
    """Row ``ref_rows[i]`` of ``refs`` against row ``cand_rows[i]`` of ``cands``, for every i."""

    refs: Packed
    cands: Packed
    ref_rows: np.ndarray
    cand_rows: np.ndarray

    def score(self, variant: str) -> dict[str, np.ndarray]:
        """The columns of one variant, the last of them the one that ranks."""
        if variant == "bleu":
            return {"bleu": self._bleu()}
        name = "pairs" if variant == "pairs" else f"rouge{variant}"
        columns = (f"{name}_{part}" for part in PARTS)
        return dict(zip(columns, self._run(*parse(variant)), strict=True))

    def _run(self, kind: int, order: int) -> np.ndarray:
        refs, cands, out = self.refs, self.cands, np.empty((3, len(self.ref_rows)))
        n_items = int(max(refs.codes.max(initial=0), cands.codes.max(initial=0))) + 1

        def work(part: slice) -> None:
            kernels.score_pairs(
                kind,
                order,
                *(refs.codes, refs.offsets, self.ref_rows[part]),
                *(cands.codes, cands.offsets, self.cand_rows[part]),
                *(np.zeros(n_items, np.uint64), np.empty(len(cands.codes), bool)),
                *out[:, part],
            )

        in_threads(work, out.shape[1], grain=10_000)
        return out

    def _bleu(self) -> np.ndarray:
        in_ref, in_cand = self.refs.lengths[self.ref_rows], self.cands.lengths[self.cand_rows]
        product = self._run(kernels.NGRAM, 1)[0]
        for n in (2, 3, 4):
            grams = kernels.units(kernels.NGRAM, n, in_cand)
            product *= (self._run(kernels.NGRAM, n)[0] * grams + 1) / (grams + 1)
        return np.exp(np.minimum(0, 1 - in_ref / np.maximum(in_cand, 1))) * product**0.25


def parse(variant: str) -> tuple[int, int]:
    """The kernel and its order (n, or the widest gap) that a ROUGE variant names."""
    if variant.isdecimal():
        check_count("the n-gram order", int(variant), high=MAX_NGRAM)
        return kernels.NGRAM, int(variant)
    if variant == "pairs":  # all ordered pairs, which ROUGE calls skip-bigrams with any gap
        return kernels.SKIP, MAX_LENGTH
    if skip := re.fullmatch(r"S(\d*)", variant):
        return kernels.SKIP, min(int(skip[1] or MAX_LENGTH), MAX_LENGTH)
    if variant in ("L", "W"):
        return kernels.LCS if variant == "L" else kernels.WEIGHTED, 0
    raise SeqrecError(
        f"unknown variant {variant!r}: choose from 1, 2, ..., L, W, S, S4, bleu, pairs"
    )


def as_variants(variants: str | int | Iterable[str | int]) -> list[str]:
    several = [variants] if isinstance(variants, str | int) else variants
    return [str(variant).removeprefix("rouge") for variant in several]


def rouge_packed(refs: Packed, cands: Packed, variants: Iterable[str] = VARIANTS) -> pd.DataFrame:
    """:func:`rouge` for sequences that are packed already, with one vocabulary."""
    if len(refs) != len(cands):
        raise SeqrecError(f"there are {len(refs)} references but {len(cands)} candidates")
    rows = np.arange(len(refs))
    pairs = Pairs(refs, cands, rows, rows)
    columns = {name: column for each in variants for name, column in pairs.score(each).items()}
    return pd.DataFrame(columns, copy=False)


def rouge(
    references: Collection[Any],
    candidates: Collection[Any],
    variants: str | int | Iterable[str | int] = VARIANTS,
) -> pd.DataFrame:
    """Score each candidate sequence against its reference, item by item.

    Parameters
    ----------
    references, candidates
        Two equally long lists of sequences, whose items may be any ids.
    variants
        A number ``n`` for ROUGE-N; ``"L"``; ``"W"``; ``"S"``, or ``"S4"`` for at most four items
        between the two of a pair; ``"bleu"`` (orders 1 to 4, with one added to the counts past
        order 1); ``"pairs"``.

        ``"W"`` is the formula of Lin's paper (2004) with a weight of 1.2. The script ROUGE-1.5.5
        departs from that formula, so its figures differ. ``"pairs"`` is the pairs-F1 of Chen, Ong
        and Xie (CIKM 2016): the shared ordered pairs, over all n(n - 1)/2 pairs of each sequence.
        A true pair is matched once, however often the candidate repeats it.

    Returns
    -------
    DataFrame
        A row a pair, with ``rouge1_precision``, ``rouge1_recall``, ``rouge1_f`` and so on.

    Examples
    --------
    >>> rouge([["a", "b", "c", "d"]], [["a", "c"]], "L").round(2)
       rougeL_precision  rougeL_recall  rougeL_f
    0               1.0            0.5      0.67
    """
    return rouge_packed(*pack_pairs(references, candidates), as_variants(variants))
