"""Learn, from the corpus alone, how much of a user's next sequences each item will make up."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from seqrec.core.boosting import Trees, boost
from seqrec.core.progress import progress
from seqrec.core.sparse import lookup, matrix
from seqrec.core.threads import in_threads
from seqrec.data.splits import user_folds
from seqrec.sequences.consensus.evidence import SIGNALS, SOURCES, Evidence, gather
from seqrec.sequences.consensus.memory import Memory
from seqrec.sequences.consensus.past import Past

FOLDS = 6  # so that each fold is asked of a corpus nearly as large as the real one
CUTS = 4  # places at which one user's history is cut
EXAMPLES = 8_000  # cuts in all, which bounds the time of a fit
FEWEST_CUTS = 128  # that are worth a thread
HORIZON = 8  # sequences after a cut that are its answer
MISSES = 0.08  # the least chance that a candidate which was wrong is learned from
FEWEST_ROWS = 10_000  # of a fold; below this nothing is sampled away
FEWEST_FOR_TREES = 150  # users with a second sequence; with fewer, trees learn only noise
FLOOR = 1e-7  # added to every share, so that no candidate is impossible
SOURCE_OF = np.array([SOURCES.index(source) for source in SIGNALS.values()])


class Examples(NamedTuple):
    """Candidates for histories that were cut short, with the share that each turned out to have."""

    shares: np.ndarray
    features: np.ndarray
    truth: np.ndarray
    weight: np.ndarray
    fold: np.ndarray


@dataclass(eq=False)
class RateModel:
    """A mixture of the signals, times a correction by boosted trees where data allows one."""

    mix: np.ndarray
    trees: Trees | None = None

    @property
    def sources(self) -> pd.Series:
        """The weight of each source of evidence; they sum to 1."""
        return pd.Series(np.bincount(SOURCE_OF, self.mix) / self.mix.sum(), list(SOURCES))

    def without(self, parts: Collection[str]) -> "RateModel":
        """Less some sources, or the trees. The trees read every source, so they go with any."""
        kept = np.array([source not in parts for source in SIGNALS.values()])
        return self if kept.all() and "trees" not in parts else RateModel(self.mix * kept)

    def predict(self, evidence: Evidence) -> np.ndarray:
        """The expected share of each candidate."""
        rates = (evidence.shares + FLOOR) @ self.mix
        if self.trees is None:
            return rates
        features = np.column_stack([evidence.features, rates.astype(np.float32)])
        return rates * np.exp(self.trees.raw(features))

    @classmethod
    def learn(cls, memory: Memory, seed: int) -> "RateModel":
        """Poisson regression of held-out users' futures on the evidence from their pasts."""
        prior = np.full(len(SIGNALS), 1 / len(SIGNALS))
        folds = list(_examples(memory, np.random.default_rng(seed)))
        if not folds:
            return cls(prior)
        examples = Examples(*map(np.concatenate, zip(*folds, strict=True)))
        mix = _fit_mixture(examples, prior)
        returning = np.count_nonzero(np.diff(memory.corpus.bounds) > 1)
        return cls(mix, _fit_trees(examples, mix, seed) if returning >= FEWEST_FOR_TREES else None)


def _fit_mixture(examples: Examples, prior: np.ndarray) -> np.ndarray:
    """Expectation-maximization, with prior weights that are worth one user."""
    shares, hit = examples.shares + FLOOR, examples.truth > 0
    exposure = examples.weight @ shares
    found, outcome = shares[hit], (examples.weight * examples.truth)[hit]
    mix = prior
    for _ in range(100):
        credit = mix * (outcome / (found @ mix) @ found)  # each hit, split among the signals
        mix = (credit + prior) / (exposure + 1)
    return mix


def _fit_trees(examples: Examples, mix: np.ndarray, seed: int) -> Trees | None:
    """Trees for the log of the truth over the mixture; the first fold decides how many."""
    hit, validation = examples.truth > 0, examples.fold == 0
    if not (hit[validation].any() and hit[~validation].any()):
        return None
    rates = (examples.shares + FLOOR) @ mix
    exposure = examples.weight * rates
    return boost(
        "poisson",
        np.column_stack([examples.features, rates]),
        examples.truth / rates,
        exposure / exposure.mean(),
        validation,
        learning_rate=0.2,
        max_iter=60,
        max_depth=5,
        min_samples_leaf=150,
        l2_regularization=200,
        max_features=0.4,
        n_iter_no_change=8,
        random_state=seed,
    )


def _examples(memory: Memory, rng: np.random.Generator) -> Iterator[Examples]:
    """Cut histories short, and ask about them a corpus that lacks their fold of users.

    Leaving out one user at a time would leak: trees can read the user's future from how far an
    item's count falls short of its usual value.
    """
    corpus, sizes = memory.corpus, {"folds": FOLDS, "per_user": CUTS, "limit": EXAMPLES}
    folds = user_folds(memory.owner, memory.later > 0, len(corpus.users), rng, **sizes)
    for fold, (others, rows) in enumerate(progress(folds, "learning the mix")):
        their_memory = Memory(corpus.take(np.flatnonzero(others)))
        parts = in_threads(partial(_outcomes, memory, their_memory, rows), len(rows), FEWEST_CUTS)
        shares, features, truth, user = map(np.concatenate, zip(*parts, strict=True))

        # Most candidates are misses, so a sample of them will do, weighted by its inverse chance.
        appeal = shares.sum(axis=1)
        chance = np.where(truth > 0, 1, MISSES * (1 + appeal / appeal.mean()))
        chance = chance.clip(min(1, FEWEST_ROWS / len(truth)), 1)
        keep = rng.random(len(truth)) < chance
        weight = 1 / (np.bincount(memory.owner[rows])[user] * chance)  # each user counts once
        columns = shares, features, truth, weight, np.full(len(truth), fold)
        yield Examples(*(column[keep] for column in columns))


def _outcomes(
    memory: Memory, their_memory: Memory, cuts: np.ndarray, part: slice
) -> tuple[np.ndarray, ...]:
    """The shares, features, true share and user of each candidate, for a part of the cuts."""
    rows = cuts[part]
    user, n = memory.owner[rows], len(rows)
    evidence = gather(their_memory, Past.before(memory.corpus, user, rows + 1))
    query, item, _ = evidence.candidates
    last_known = matrix(np.ones(n), np.arange(n), rows, (n, len(memory.owner)))
    truth = lookup(memory.following(last_known, HORIZON) @ memory.shares, query, item)
    return evidence.shares, evidence.features, truth, user[query]
