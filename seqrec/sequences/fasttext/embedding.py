"""FastText's vectors, trained by gensim's compiled inner loop on item n-grams.

In gensim an n-gram's vector is a random initialization plus the updates that it has received. We
keep the two apart, which changes no result and needs a small fraction of the memory:

* the initialization is computed from the n-gram's key whenever it is needed;
* n-grams that always occur together receive the same updates, so their group shares one row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
from numba import njit
from scipy import sparse

from seqrec.core.errors import SeqrecError
from seqrec.core.interactions import Interactions
from seqrec.core.packed import Packed, offsets_of, places_in_runs
from seqrec.core.progress import progress
from seqrec.sequences.fasttext.nearest import unit
from seqrec.sequences.fasttext.ngrams import NGrams

if TYPE_CHECKING:
    from seqrec.sequences.fasttext.model import FastTextSeq

_BATCH = 10_000  # gensim ignores the words of a batch past this many
_MAX_REPEATS = 32  # of an n-gram in one sequence, before its updates are slowed
_ALPHA, _MIN_ALPHA, _NEGATIVE, _NOISE_POWER = 0.025, 0.0001, 5, 0.75  # gensim's defaults


@dataclass(eq=False)
class Embedding:
    """Unit ``vectors`` of the vocabulary, and the ``updates`` of each group of n-grams."""

    ngrams: NGrams
    seed: int
    vectors: np.ndarray
    updates: np.ndarray

    def compose(self, sequences: Packed) -> np.ndarray:
        """Unit vectors from n-grams alone; zeros for a sequence that has none."""
        vectors = np.zeros((len(sequences), self.vectors.shape[1]), np.float32)
        group = np.append(self.ngrams.group, np.int32(-1))
        for rows, keys, places, offsets in self.ngrams.scan(sequences):
            _add_initial(vectors[rows], keys, offsets, self.seed)
            _add_rows(vectors[rows], self.updates, group[places], offsets)
        return unit(vectors)


def train(corpus: Interactions, settings: "FastTextSeq") -> Embedding:
    """Algorithm 1. The vocabulary is the sequences that occur ``min_count`` times or more."""
    counts = np.bincount(corpus.lexicon.word)
    counts = counts[counts >= settings.min_count]  # a prefix: words are sorted by their count
    size, dim = len(counts), settings.dim
    words = corpus.lexicon.words.take(np.arange(size))
    ngrams = NGrams.of(corpus, size, settings.min_n, settings.max_n, settings.max_ngrams)
    groups = int(ngrams.group.max(initial=-1)) + 1
    if (groups + size) * dim >= 2**32:
        raise SeqrecError("gensim cannot address so many vectors: lower dim or max_ngrams")

    # A word's own row also carries the initialization of its n-grams. Those that the bounded
    # table has no room for share a spare row, after the groups.
    vectors = np.zeros((size, dim), np.float32)
    _add_initial(vectors, words.fingerprints(), np.arange(size + 1), settings.seed)
    parts, group = [], np.append(ngrams.group, np.int32(-1))
    for rows, keys, places, offsets in ngrams.scan(words):
        _add_initial(vectors[rows], keys, offsets, settings.seed)
        spare = np.repeat(groups + np.arange(size, dtype=np.int32)[rows], np.diff(offsets))
        parts.append(Packed(np.where(places < 0, spare, group[places]), offsets))
    members = Packed.join(parts)
    del parts

    updates = np.zeros((groups + size, dim), np.float32)
    if size and settings.epochs:
        rates = _rates(members, ngrams.group, len(updates), words.lengths)
        _descend(corpus, counts, members, vectors, updates, rates, settings)
        _add_rows(vectors, updates, members.codes, members.offsets)
    return Embedding(ngrams, settings.seed, unit(vectors), updates[:groups])


def _rates(members: Packed, group: np.ndarray, rows: int, lengths: np.ndarray) -> np.ndarray:
    """Each row's share of an update: a row that stands for m n-grams is updated m times.

    An n-gram that one sequence repeats very often (a bot, a track on a loop) is slowed further,
    because its step would grow with the repeats until the vectors overflow.
    """
    sharing = np.bincount(group)
    sharing = np.append(sharing, np.zeros(rows - len(sharing)))
    spare = members.codes[members.codes >= rows - len(members)]
    np.add.at(sharing, spare, 1.0)
    long = members.take(np.flatnonzero(lengths > _MAX_REPEATS))
    cells = np.ones(len(long.codes), np.float32), long.codes, long.offsets
    repeats = sparse.csr_array(cells, shape=(len(long), rows))
    repeats.sum_duplicates()
    np.maximum.at(sharing, repeats.indices, repeats.data.astype(float) / _MAX_REPEATS)
    return (1 / np.maximum(sharing, 1)).astype(np.float32)


def _descend(
    corpus: Interactions,
    counts: np.ndarray,
    members: Packed,
    vectors: np.ndarray,
    updates: np.ndarray,
    rates: np.ndarray,
    settings: "FastTextSeq",
) -> None:
    """Run gensim's gradient descent in place, on one thread, as ``FastText.train`` schedules it."""
    from gensim.models.fasttext_inner import train_batch_any

    # word2vec's chance of keeping a frequent word, and its distribution of negative samples.
    ratio = settings.sample * counts.sum() / counts
    keep = np.minimum(np.sqrt(ratio) + ratio, 1)
    noise = np.cumsum(counts**_NOISE_POWER)
    # These two hold just the attributes that gensim's inner loop reads from a FastText model.
    keyed_vectors = SimpleNamespace(
        vector_size=settings.dim,
        key_to_index={word: word for word in range(len(counts))},
        expandos={"sample_int": (keep * (2**32 - 1)).astype(np.uint32)},
        bucket=len(updates),
        buckets_word=[members.codes[a:b] for a, b in pairwise(members.offsets.tolist())],
        vectors_vocab=vectors,
        vectors_ngrams=updates,
        vectors_vocab_lockf=np.ones(1, np.float32),
        vectors_ngrams_lockf=rates,
    )
    model = SimpleNamespace(
        wv=keyed_vectors,
        sg=int(settings.sg),
        window=settings.window,
        sample=settings.sample,
        negative=_NEGATIVE,
        syn1neg=np.zeros_like(vectors),
        cum_table=np.round(noise / noise[-1] * (2**31 - 1)).astype(np.uint32),
        random=np.random.RandomState(settings.seed),
        hs=0,
        cbow_mean=1,
        shrink_windows=True,
        workers=1,
    )
    batches = list(_batches(corpus))
    done = offsets_of(np.array([len(batch) for batch in batches]))
    steps = [
        (batch, (epoch + share) / settings.epochs)
        for epoch in range(settings.epochs)
        for batch, share in zip(batches, done / done[-1], strict=False)
    ]
    work = np.zeros((2, settings.dim), np.float32)
    for batch, share in progress(steps, "training"):
        train_batch_any(model, batch, _ALPHA - (_ALPHA - _MIN_ALPHA) * share, *work)


def _batches(corpus: Interactions) -> Iterator[list[list[int]]]:
    """Sentences, a user each, in batches that gensim reads whole. A longer one is cut up."""
    cuts = np.flatnonzero(places_in_runs(corpus.owner) % _BATCH == 0)
    bounds = np.union1d(corpus.bounds, cuts)
    words, first = corpus.lexicon.word.tolist(), 0
    while first < len(bounds) - 1:
        last = int(np.searchsorted(bounds, bounds[first] + _BATCH, side="right")) - 1
        yield [words[start:stop] for start, stop in pairwise(bounds[first : last + 1].tolist())]
        first = last


@njit(cache=True, nogil=True)
def _add_initial(vectors: np.ndarray, keys: np.ndarray, offsets: np.ndarray, seed: int) -> None:
    """Add each key's initialization to its sequence's row: uniform within 1 / dim, like gensim."""
    dim = vectors.shape[1]
    scale = np.float32(2.0**-31 / dim)
    salt = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    for row in range(len(vectors)):
        vector = vectors[row]
        for key in keys[offsets[row] : offsets[row + 1]]:
            low, high = np.uint32(key ^ salt), np.uint32((key ^ salt) >> np.uint64(32))
            for d in range(dim):
                x = np.uint32(low + np.uint32(d) * np.uint32(0x9E3779B9))  # MurmurHash3's mixer
                x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x85EBCA6B)) ^ high
                x = np.uint32(np.uint32(x ^ (x >> np.uint32(13))) * np.uint32(0xC2B2AE35))
                vector[d] += np.float32(np.int32(x ^ (x >> np.uint32(16)))) * scale


@njit(cache=True, nogil=True)
def _add_rows(
    vectors: np.ndarray, table: np.ndarray, rows: np.ndarray, offsets: np.ndarray
) -> None:
    """Add each sequence's rows of ``table`` to its vector; -1 adds nothing."""
    for sequence in range(len(vectors)):
        vector = vectors[sequence]
        for row in rows[offsets[sequence] : offsets[sequence + 1]]:
            if row >= 0:
                for d in range(len(vector)):
                    vector[d] += table[row, d]
