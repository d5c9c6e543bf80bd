"""Learn, from the corpus alone, how much of a user's next sequences each item will make up."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seqrec.core.boosting import Trees, boost
from seqrec.core.progress import progress
from seqrec.core.sparse import lookup, matrix
from seqrec.sequences.consensus.evidence import SIGNALS, SOURCES, Evidence, gather
from seqrec.sequences.consensus.memory import Memory, Queries

FOLDS = 6
CUTS = 4  # places at which one user's history is cut
EXAMPLES = 8_000
HORIZON = 8  # sequences after a cut that are its answer
FEWEST_FOR_TREES = 150  # users with a second sequence
FLOOR = 1e-7


@dataclass(eq=False)
class Rates:
    """A mixture of the signals, times a correction by boosted trees where data allows one."""

    mix: np.ndarray
    trees: Trees | None = None

    @property
    def sources(self) -> pd.Series:
        """The weight of each source of evidence; they sum to 1."""
        weights = pd.Series(self.mix).groupby(list(SIGNALS.values())).sum()
        return weights[list(SOURCES)] / weights.sum()

    def without(self, parts: Collection[str]) -> "Rates":
        """Less some sources, or the trees. The trees read every source, so they go with any."""
        kept = np.array([source not in parts for source in SIGNALS.values()])
        return self if kept.all() and "trees" not in parts else Rates(self.mix * kept)

    def predict(self, evidence: Evidence) -> np.ndarray:
        rates = (evidence.shares + FLOOR) @ self.mix
        if self.trees is None:
            return rates
        return rates * np.exp(self.trees.raw(np.column_stack([evidence.features, rates])))

    @classmethod
    def learn(cls, memory: Memory, seed: int) -> "Rates":
        """Poisson regression of held-out users' futures on the evidence from their pasts."""
        rng, prior = np.random.default_rng(seed), np.full(len(SIGNALS), 1 / len(SIGNALS))
        examples = list(_examples(memory, rng))
        if not examples:
            return cls(prior)
        shares, features, truth, weight, fold = map(np.concatenate, zip(*examples, strict=True))
        shares += FLOOR
        mix, hit, exposure = prior, truth > 0, weight @ shares
        found, gains = shares[hit], (weight * truth)[hit]
        for _ in range(100):  # EM, with the prior worth one user
            mix = (mix * (gains / (found @ mix) @ found) + prior) / (exposure + 1)
        returning = np.count_nonzero(np.diff(memory.corpus.bounds) > 1)
        validation = fold == fold[0]
        if returning < FEWEST_FOR_TREES or not (hit[validation].any() and hit[~validation].any()):
            return cls(mix)

        rates = shares @ mix
        x, y, w = np.column_stack([features, rates]), truth / rates, weight * rates
        w /= w.mean()
        trees = boost(
            "poisson",
            x,
            y,
            w,
            validation,
            learning_rate=0.2,
            max_iter=80,
            max_depth=5,
            min_samples_leaf=200,
            l2_regularization=300,
            max_features=0.4,
            n_iter_no_change=8,
            random_state=seed,
        )
        return cls(mix, trees)


def _examples(memory: Memory, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
    """Cut histories short, and ask about them a corpus that lacks their fold of users.

    Leaving out one user at a time would leak: trees can read the user's future from how far an
    item's count falls short of its usual value.
    """
    corpus = memory.corpus
    cuts = rng.permutation(np.flatnonzero(memory.later > 0))
    turn = pd.Series(cuts).groupby(memory.owner[cuts]).cumcount().to_numpy()
    cuts = np.sort(cuts[np.argsort(turn, kind="stable")][: min(EXAMPLES, np.sum(turn < CUTS))])
    asked = rng.permutation(np.unique(memory.owner[cuts]))
    fold_of = rng.integers(FOLDS, size=len(corpus.users))
    fold_of[asked] = np.arange(len(asked)) % FOLDS
    for fold in progress(range(min(FOLDS, len(asked))), "learning the mix"):
        if np.all(fold_of == fold):
            continue
        rows = cuts[fold_of[memory.owner[cuts]] == fold]
        user, n = memory.owner[rows], len(rows)
        queries = Queries(corpus, rows + 1, rows + 1 - corpus.bounds[user], np.full(n, -1))
        evidence = gather(Memory(corpus.select(corpus.users[fold_of != fold])), queries)
        here = matrix(np.ones(n), np.arange(n), rows, (n, len(memory.owner)))
        future = memory.following(here, HORIZON) @ memory.shares
        truth = lookup(future, evidence.query, evidence.item)
        # Most candidates are misses, so a weighted sample of them will do.
        appeal = evidence.shares.sum(axis=1)
        chance = np.where(truth > 0, 1, (0.08 * (1 + appeal / appeal.mean())).clip(0, 1))
        chance = chance.clip(min(1, 10_000 / len(truth)))
        keep = rng.random(len(truth)) < chance
        weight = 1 / (np.bincount(user)[user][evidence.query] * chance)
        columns = evidence.shares, evidence.features, truth, weight, np.full(len(truth), fold)
        yield tuple(column[keep] for column in columns)
