"""Everyone's recent sequences: the distribution of the next one when nothing is known of a user."""

import numpy as np

from seqrec.core.interactions import Interactions
from seqrec.core.sparse import holds
from seqrec.sequences.decoder.references import Rates, References, thin_out
from seqrec.sequences.filling import Popularity
from seqrec.sequences.query import NO_END, Query

SIZE = 2_000  # distinct sequences that stand for the corpus
HALF_LIFE = 0.5  # as a share of the corpus's sequences, so that no stray date can set it
FEWEST = 1_000  # sequences in a half-life, so that a small log is used nearly whole
LOUDEST = 10  # sequences that one user counts as, at the most


class Crowd:
    """The distinct sequences of a corpus, weighted towards the latest."""

    def __init__(self, popularity: Popularity) -> None:
        corpus, self.popularity, self.words = popularity.corpus, popularity, popularity.words
        n = len(corpus.sequences)
        fading = 0.5 ** ((n - corpus.recency) / max(HALF_LIFE * n, FEWEST))
        weights = np.bincount(corpus.lexicon.word, sample_weights(corpus) * fading)
        self.weights = weights / weights.sum()
        self.sample = thin_out(self.weights, SIZE)

        # The items' rates come from the whole corpus, which takes the noise out of the sample.
        typical = popularity.usual_length
        stakes = self.weights * 2 / (self.words.lengths + typical)
        shares = stakes @ holds(self.words, len(corpus.items))
        ranking = np.argsort(-shares, kind="stable")
        self.rates = Rates(ranking, shares[ranking], typical)

    def references(self, query: Query) -> References:
        """The crowd's middles; with a start or an end, chiefly of those who passed there."""
        rows, weights = self.sample
        anchors = [*query.start[-1:], *[query.end] * (query.end != NO_END)]
        if not anchors:
            return References.conditioned(query, self.words, rows, weights)._replace(
                rates=self.rates
            )
        passing = np.concatenate([self.popularity.holding(item)[:SIZE] for item in anchors])
        # The sample has a small part, for an anchor that few have passed.
        rows, weights = np.append(passing, rows), np.append(self.weights[passing], weights / SIZE)
        return References.conditioned(query, self.words, rows, weights)


def sample_weights(corpus: Interactions) -> np.ndarray:
    """A weight for each sequence, so that a user with n of them counts as the root of n."""
    counts = np.diff(corpus.bounds)[corpus.owner]
    return np.minimum(np.sqrt(counts), LOUDEST) / counts
