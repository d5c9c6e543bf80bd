"""Lists of sequences in item codes, and the ways of making one that several models share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice, permutations, product
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.core.interactions import Interactions
from seqrec.core.lexicon import Lexicon
from seqrec.core.packed import Packed, offsets_of
from seqrec.core.progress import progress
from seqrec.core.sparse import scaled
from seqrec.core.topk import Picks
from seqrec.sequences.query import NO_END, Queries, Query, obeys

CELLS_AT_ONCE = 4_000_000  # of a queries x words matrix, which bounds its memory
MAX_TRIES = 20_000  # of compositions; only near-copies of a user's own sequences use them up

Answer = tuple[Packed, np.ndarray]  # one query's sequences, best first, and their scores


class Lists(NamedTuple):
    """Recommended sequences, each query's best first. A query may have fewer than k, or none.

    ``user`` numbers the queries. ``source`` names where each row comes from, if not the model.
    """

    user: np.ndarray
    sequences: Packed
    score: np.ndarray
    source: np.ndarray | None = None

    @classmethod
    def of_rows(cls, table: Packed, picks: Picks) -> "Lists":
        """From picks that are rows of a table of sequences."""
        return cls(picks.user, table.take(picks.item), picks.score)

    @classmethod
    def join(cls, parts: Sequence["Lists"]) -> "Lists":
        """The rows of all the parts, in order and without their ``source``."""
        nothing = cls(np.empty(0, int), packed([]), np.empty(0))
        user, sequences, score, _ = zip(nothing, *parts, strict=True)
        return cls(np.concatenate(user), Packed.join(sequences), np.concatenate(score))


def packed(sequences: Sequence[Sequence[int]]) -> Packed:
    """Pack a few sequences of codes."""
    codes = np.array([code for sequence in sequences for code in sequence], np.int32)
    return Packed(codes, offsets_of(np.array([len(each) for each in sequences], int)))


def answer_each(
    queries: Queries, chosen: np.ndarray, answer: Callable[[int, Query], Answer]
) -> Lists:
    """The lists of the queries in the mask ``chosen``, from ``answer(number, query)``."""
    parts = []
    numbers = np.flatnonzero(chosen).tolist()
    for number in progress(numbers, "answering") if len(numbers) > 1 else numbers:
        sequences, scores = answer(number, queries[number])
        parts.append(Lists(np.full(len(scores), number), sequences, scores))
    return Lists.join(parts)


def excluded_copies(queries: Queries, lexicon: Lexicon) -> sparse.csr_array:
    """Query x word: the user's own sequences, where the list may hold no copy of them."""
    own = scaled(lexicon.counts(queries.histories), ~queries.copies)
    own.eliminate_zeros()
    return own


def among_words(
    queries: Queries, lexicon: Lexicon, search: Callable[[Interactions, sparse.csr_array], Picks]
) -> Lists:
    """The lists of a model that ranks a corpus's distinct sequences.

    ``search(histories, excluded)`` passes over the stored cells of a users x words matrix: here,
    the words that do not obey.
    """
    size = len(queries) if queries.plain.all() else ceil(CELLS_AT_ONCE / len(lexicon.words))
    parts = []
    for first in range(0, len(queries), size):
        batch = queries.take(np.arange(first, min(first + size, len(queries))))
        excluded = excluded_copies(batch, lexicon)
        if not batch.plain.all():
            obeying = [batch[number].obeyed_by(lexicon.words) for number in range(len(batch))]
            excluded = excluded + sparse.csr_array(~np.array(obeying))
        picks = search(batch.histories, excluded)
        parts.append(picks._replace(user=picks.user + first))
    return Lists.of_rows(lexicon.words, Picks.join(parts))


def acceptable(queries: Queries, lists: Lists) -> np.ndarray:
    """The rows that obey their query, and repeat no earlier row of its list."""
    obeying = lists.sequences.lengths <= queries.longest[lists.user]
    asking = np.flatnonzero(~queries.plain[lists.user])
    asking = asking[np.argsort(lists.user[asking], kind="stable")]
    numbers, firsts = np.unique(lists.user[asking], return_index=True)
    for number, rows in zip(numbers, np.split(asking, firsts[1:]), strict=False):
        obeying[rows] = queries[number].obeyed_by(lists.sequences, rows)

    # An excluded copy counts as a repeat: the user's own sequences go ahead of the list.
    keys = lists.sequences.fingerprints() + lists.user.astype(np.uint64)
    if not queries.copies.all():
        owner = queries.histories.owner
        own = queries.histories.fingerprints + owner.astype(np.uint64)
        keys = np.append(own[~queries.copies[owner]], keys)
    repeated = pd.Index(keys).duplicated()[len(keys) - len(obeying) :]
    return np.flatnonzero(obeying & ~repeated)


def heaviest(
    query: Query, middles: Packed, weights: np.ndarray, k: int, pooled: bool = True
) -> Answer:
    """The k answers of most weight that these middles make. A weight of 0 rules a middle out.

    Equal middles pool their weights, or else count as the first of them. Ties go to the earlier.
    """
    _, first, kind = np.unique(middles.fingerprints(), return_index=True, return_inverse=True)
    total = np.bincount(kind, weights, len(first)) if pooled else weights[first]
    order = np.lexsort((first, -total))
    order = order[total[order] > 0]
    sequences = query.around(middles.take(first[order]))
    rows = np.flatnonzero(query.obeyed_by(sequences))[:k]
    return sequences.take(rows), total[order[rows]]


def compose(query: Query, ranking: np.ndarray, usual: int, k: int) -> Packed:
    """Up to k answers whose middles are made of the first usable items of a ranking.

    Lengths nearest to the ``usual`` one come first, and revisits last. Every answer that these
    items can make is reached in the end, so the list is short only if there is no other.
    """
    items = ranking[query.usable[ranking]]
    if not query.own:  # or nearly all of the first compositions could be near-copies
        items = items[np.argsort(np.isin(items, query.past_codes), kind="stable")]
    fewest, most = query.room
    start, end = query.start.tolist(), [] if query.end == NO_END else [query.end]
    wanted = min(max(usual - len(start) - len(end), fewest, 1), most)
    sizes = np.arange(fewest, (most if query.revisits else min(most, len(items))) + 1)
    sizes = sizes[np.argsort(np.abs(sizes - wanted), kind="stable")]
    found: dict[tuple[int, ...], None] = {}  # a set that keeps its order
    # So many items make k different middles, even if those of the history are of no use.
    enough = items[: wanted + k + len(query.past_codes)].tolist()
    for middle in islice(_middles(enough, sizes.tolist(), query.revisits), MAX_TRIES):
        sequence = (*start, *middle, *end)
        if query.own or obeys(query, np.array(sequence, np.int32)):
            found[sequence] = None
        if len(found) == k:
            break
    return packed(list(found))


def _middles(items: list[int], sizes: list[int], revisits: bool) -> Iterator[tuple[int, ...]]:
    """Every choice of items in their own order, then in any order, then with revisits."""
    for arrange in combinations, permutations:
        for size in sizes:
            if size <= len(items):
                yield from arrange(items, size)
    for size in sizes if revisits else ():
        yield from product(items, repeat=size)
