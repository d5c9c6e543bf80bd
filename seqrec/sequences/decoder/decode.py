"""From references and a query to a list."""

from typing import NamedTuple

import numpy as np

from seqrec.core.packed import Packed, offsets_of
from seqrec.sequences.decoder.board import HEAD, Board, Rules
from seqrec.sequences.decoder.pool import Pool, calibrate, renumber
from seqrec.sequences.decoder.references import WIDTH, Rates, References, thin_out
from seqrec.sequences.decoder.search import cover, extend, top
from seqrec.sequences.query import NO_END, Query

VARIETY = 0.295  # just under 0.3, at which two sequences of a list share about one item in three
SEEDS = 100  # references from which the search may start; more change the score by under 0.1%
REFERENCES = 600  # that the search reads; its time grows with their number
ITEMS = 1_000  # of a model's rates that are read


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
    size: int | None = None,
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
    size
        How many references the search reads. More are sampled down to this.
    """
    if references.source is None:
        references = references._replace(source=np.zeros(len(references.weights), int))
    rates = _usable_rates(references, query)
    number = np.full(len(query.usable), -1, np.int32)  # the search numbers its items from 0
    number[rates.items] = np.arange(len(rates.items))
    rules = _rules(query, number, len(rates.items), stutters, match == "best", edit)
    support = np.zeros((k, np.max(references.source, initial=0) + 1))
    if not rules.query.shortest <= min(rules.query.longest, len(rates.items)):
        return Choice(references.sequences.take(np.arange(0)), np.empty(0), support[:0])

    refs, pool = _weigh(references, rates, number, rules, max(size or REFERENCES, 3 * k))
    board = _search(pool, refs, rules, k, variety, support)
    n = np.count_nonzero(board.size)
    middles = _sequences(board)
    middles = Packed(rates.items[middles.codes].astype(np.int32), middles.offsets)
    # Past the head, a sequence that had to be grown may gain a hair more than the one before.
    return Choice(query.around(middles), np.minimum.accumulate(board.score[:n]), support[:n])


def _usable_rates(references: References, query: Query) -> Rates:
    """The items that the search may use. Without a model's rates, those of the references."""
    if references.rates is None:
        items = np.unique(references.sequences.codes)
        rates = Rates(items, np.ones(len(items)))
    else:
        rates = references.rates
    usable = np.flatnonzero(query.usable[rates.items] & (rates.values > 0))
    usable = usable[: None if references.rates is None else ITEMS]
    return rates._replace(items=rates.items[usable], values=rates.values[usable].astype(float))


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


def _weigh(
    references: References, rates: Rates, number: np.ndarray, rules: Rules, size: int
) -> tuple[Packed, Pool]:
    """The references that the search reads, weightiest first, and their index."""
    whole, source = references.sequences, references.source
    assert source is not None
    refs = Packed(*renumber(whole.codes, whole.offsets, number))
    lengths = whole.lengths.clip(rules.query.shortest, rules.query.longest)
    weights = references.weights * (whole.lengths > 0)
    weights = weights / (weights.sum() or 1.0)
    trust = np.ones(len(rates.items))
    if references.rates is not None:
        typical = rates.typical or max(weights @ lengths, rules.query.shortest)
        stake = 2 / (lengths + typical)
        weights, held = calibrate(refs.codes, refs.offsets, weights, stake, rates.values)
        trust = (rates.values / held).clip(0, 1)
        if rates.exact:
            # What the pool still lacks of an item comes from a reference whose others are unknown.
            lacking = np.flatnonzero(rates.values > held)
            refs = Packed.join(
                [refs, Packed(lacking.astype(np.int32), np.arange(len(lacking) + 1))]
            )
            length = min(max(typical, rules.query.shortest), rules.query.longest)
            weights = np.append(weights, (rates.values - held)[lacking] * (length + typical) / 2)
            lengths = np.append(lengths, np.full(len(lacking), length))
            source = np.append(source, np.full(len(lacking), source.max(initial=0)))
    weights = weights * (refs.lengths > 0)
    if not rules.query.own:
        any_length = rules.query._replace(shortest=1, longest=WIDTH, revisits=True)
        weights *= any_length.obeyed_by(refs)
    rows, weights = thin_out(weights, size)
    refs = refs.take(rows)
    return refs, Pool.of(refs, trust, weights, lengths[rows], source[rows])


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
