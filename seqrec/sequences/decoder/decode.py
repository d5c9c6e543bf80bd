"""From references and a query to a list."""

from typing import NamedTuple

import numpy as np

from seqrec.core.packed import Packed, offsets_of
from seqrec.sequences.decoder.board import HEAD, Board, Rules
from seqrec.sequences.decoder.pool import Pool, calibrate, renumber
from seqrec.sequences.decoder.references import SOURCES, WIDTH, Rates, References, rounded, thin_out
from seqrec.sequences.decoder.search import cover, extend, top
from seqrec.sequences.query import NO_END, Query

VARIETY = 0.295  # just under 0.3, at which two sequences of a list share about one item in three
SEEDS = 100  # references from which the search may start; twice as many gain nothing
BUDGET = 7_000  # items of the references that the search reads, which its time grows with
FEWEST = 600  # references that it reads however long they are; with fewer it overfits them
ITEMS = 1_000  # of a model's rates that are read: enough for the longest list of single items


class Choice(NamedTuple):
    """A list of whole sequences, best first, with the part of each score that each source gave."""

    sequences: Packed
    score: np.ndarray
    support: np.ndarray


def decode(
    references: References,
    query: Query,
    k: int,
    match: str = "best",
    variety: float = VARIETY,
    *,
    edit: bool = True,
    stutters: bool = True,
) -> Choice:
    """Up to k distinct sequences that obey the query, with the highest expected ROUGE-L F.

    Parameters
    ----------
    references
        The distribution of the middle. F is measured on middles, as start and end are given.
    match
        With ``"best"``, a sequence scores what it adds to the best match of those before it.
        With ``"mean"``, it scores its own expected F.
    variety
        The most that the mean F between two of the first 50 middles may be, under ``"best"``.
    edit
        Whether to improve on the references, or only to choose among them.
    stutters
        Whether an item may directly follow itself.
    """
    rates = _usable_rates(references, query)
    number = np.full(len(query.usable), -1, np.int32)  # the search numbers its items from 0
    number[rates.items] = np.arange(len(rates.items))
    rules = _rules(query, number, len(rates.items), stutters, match == "best", edit)
    of_middles, support = rules.query, np.zeros((k, SOURCES))
    if not of_middles.shortest <= min(of_middles.longest, len(rates.items)):
        return Choice(references.sequences.take(np.arange(0)), np.empty(0), support[:0])

    refs, trust = _renumbered(references, number, of_middles), np.ones(len(rates.items))
    if references.rates is not None:
        refs, trust = _calibrated(refs, rates, of_middles)
    refs = _readable(refs, of_middles, fewest=max(FEWEST, 3 * k))
    pool = Pool.of(refs.sequences, trust, refs.weights, refs.lengths, refs.source)
    board = _search(pool, refs.sequences, rules, k, variety, support)

    chosen = _sequences(board)
    middles = Packed(rates.items[chosen.codes].astype(np.int32), chosen.offsets)
    # Past the head, a sequence that had to be grown may gain a hair more than the one before.
    scores = np.minimum.accumulate(board.score[: len(middles)])
    return Choice(query.around(middles), scores, support[: len(middles)])


def _usable_rates(references: References, query: Query) -> Rates:
    """The items that the search may use. Without a model's rates, those of the references."""
    if references.rates is None:
        items = np.unique(references.sequences.codes)
        rates = Rates(items, np.ones(len(items)))
    else:
        rates = references.rates
    usable = np.flatnonzero(query.usable[rates.items] & (rates.values > 0))
    usable = usable[: None if references.rates is None else ITEMS]
    return rates._replace(items=rates.items[usable], values=rounded(rates.values[usable]))


def _rules(
    query: Query, number: np.ndarray, n_items: int, stutters: bool, covering: bool, edit: bool
) -> Rules:
    fewest, most = query.room
    of_middles = query._replace(
        start=query.start[:0],
        end=NO_END,
        shortest=max(fewest, 1),
        longest=most,
        usable=np.ones(n_items, bool),
        past_codes=number[query.past_codes[: 0 if query.own else None]],
    )
    before = int(number[query.start[-1]]) if len(query.start) else -1
    after = int(number[query.end]) if query.end != NO_END else -1
    return Rules(of_middles, before, after, stutters, covering, edit and most > 1)


class _Weighed(NamedTuple):
    """References in the search's numbering of items, with their whole lengths."""

    sequences: Packed
    weights: np.ndarray
    lengths: np.ndarray
    source: np.ndarray


def _renumbered(references: References, number: np.ndarray, of_middles: Query) -> _Weighed:
    whole = references.sequences
    lengths = whole.lengths
    weights = references.weights * (lengths > 0)
    return _Weighed(
        sequences=Packed(*renumber(whole.codes, whole.offsets, number)),
        weights=weights / (weights.sum(dtype=float) or 1.0),
        lengths=lengths.clip(of_middles.shortest, of_middles.longest),
        source=np.zeros(len(whole), int) if references.source is None else references.source,
    )


def _calibrated(refs: _Weighed, rates: Rates, of_middles: Query) -> tuple[_Weighed, np.ndarray]:
    """The references weighted to fit the rates, and the trust in items that they overrate."""
    typical = rates.typical or max(refs.weights @ refs.lengths, of_middles.shortest)
    codes, offsets, stake = (
        refs.sequences.codes,
        refs.sequences.offsets,
        2 / (refs.lengths + typical),
    )
    weights, held = calibrate(codes, offsets, refs.weights, stake, rates.values)
    trust = (rates.values / held).clip(0, 1)
    if not rates.exact:
        return refs._replace(weights=weights), trust

    # What is still lacking of an item comes from a typical reference whose other items are unknown.
    lacking = np.flatnonzero(rates.values > held).astype(np.int32)
    n, length = len(lacking), np.clip(typical, of_middles.shortest, of_middles.longest)
    completed = _Weighed(
        sequences=Packed.join([refs.sequences, Packed(lacking, np.arange(n + 1))]),
        weights=np.append(weights, (rates.values - held)[lacking] * (length + typical) / 2),
        lengths=np.append(refs.lengths, np.full(n, length)),
        source=np.append(refs.source, np.full(n, rates.source)),
    )
    return completed, trust


def _readable(refs: _Weighed, of_middles: Query, fewest: int) -> _Weighed:
    """As many references as the search can afford, weightiest first, and none that is ruled out."""
    weights = refs.weights * (refs.sequences.lengths > 0)
    if not of_middles.own:
        any_length = of_middles._replace(shortest=1, longest=WIDTH, revisits=True)
        weights *= any_length.obeyed_by(refs.sequences)
    affordable = BUDGET * len(weights) // max(refs.lengths.clip(0, WIDTH).sum(), 1)
    rows, weights = thin_out(weights, max(int(affordable), fewest))
    return _Weighed(refs.sequences.take(rows), weights, refs.lengths[rows], refs.source[rows])


def _search(
    pool: Pool, refs: Packed, rules: Rules, k: int, variety: float, support: np.ndarray
) -> Board:
    """Choose the head of the list as a whole, put it in order, and add to it greedily."""
    board = Board.empty(pool, rules, k)
    if not len(refs):
        return board
    widest = board.items.shape[1]
    if widest > 1:  # single items do not overlap, so for them the greedy order is the best one
        head = Board.empty(pool, rules, min(k, HEAD) if rules.cover else k)
        seeds = refs.take(np.arange(min(max(SEEDS, 2 * len(head.size)), len(refs))), widest)
        if rules.cover:
            cover(pool, head, rules, seeds.codes, seeds.offsets, variety)
        else:
            top(pool, head, rules, seeds.codes, seeds.offsets)
        chosen = _sequences(head)
        extend(pool, board, rules, chosen.codes, chosen.offsets, support)
    if not board.size.all():
        seeds = refs.take(np.arange(len(refs)), widest)
        extend(pool, board, rules, seeds.codes, seeds.offsets, support)
    return board


def _sequences(board: Board) -> Packed:
    filled = np.arange(board.items.shape[1]) < board.size[:, None]
    return Packed(board.items[filled], offsets_of(board.size[board.size > 0]))
