"""The contract of every model that recommends lists of sequences."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_K, SeqrecError, check_count
from seqrec.core.ids import encode
from seqrec.core.interactions import Interactions
from seqrec.core.model import Model, learned
from seqrec.core.packed import Packed, ranges
from seqrec.core.topk import Picks


class Lists(NamedTuple):
    """Recommended sequences, each user's best first. A user may have fewer than k, or none."""

    user: np.ndarray
    sequences: Packed
    score: np.ndarray


@dataclass(eq=False)
class SequenceModel(Model):
    """Subclasses write ``_fit`` and ``_rank``; this class speaks users' ids and fills lists up."""

    family: ClassVar[str] = "sequences"

    corpus_: Interactions = learned("corpus")
    # The --gap and --min-length of `seqrec fit`, so that histories are later cut in the same way.
    cutting_: dict[str, Any] | None = learned("cutting", default=None)

    def fit(self, sequences: pd.DataFrame | Interactions) -> Self:
        """Learn from a table of sequences, as :func:`seqrec.sessionize` makes them."""
        corpus = Interactions.of(sequences)
        if not len(corpus.sequences):
            raise SeqrecError("there is no sequence to learn from")
        self.corpus_ = corpus
        self._fit()
        return self

    def recommend(
        self, history: pd.DataFrame | Interactions, k: int = 10, users: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """Recommend ``k`` distinct sequences a user, or as many as exist.

        Parameters
        ----------
        history
            Users' past sequences. The users need not be those that the model was fitted on.
        k
            The length of a list.
        users
            Whom to serve; by default everyone in ``history``.

        Returns
        -------
        DataFrame
            ``user_id, rank, sequence, score, source``. Where the model has nothing to go on, the
            list is filled with popular sequences, whose ``source`` is ``popular`` and whose
            ``score`` is their share of the corpus.
        """
        check_count("k", k, high=MAX_K)
        profiles = self._histories(history, users)
        return self._table(profiles, self._rank(profiles, k), k)

    def _fit(self) -> None:
        """Learn from ``self.corpus_``."""

    def _rank(self, histories: Interactions, k: int) -> Lists:
        """Item codes from ``len(self.corpus_.items)`` up are new, and a history may be empty."""
        raise NotImplementedError

    @property
    def _leaves_out_own(self) -> bool:
        """Whether a user's own sequences are barred from their list."""
        return False

    def _histories(
        self, history: pd.DataFrame | Interactions, users: Iterable[Any] | None = None
    ) -> Interactions:
        self._check_fitted()
        profiles = Interactions.of(history, self.corpus_.items)
        return profiles if users is None else profiles.select(encode(pd.Series(list(users)))[1])

    def _words(self, words: np.ndarray, scores: np.ndarray) -> Lists:
        """Lists from a (users, k) array of rows of the lexicon, with -1 for no pick."""
        user, slot = np.nonzero(words >= 0)
        return Lists(user, self.corpus_.lexicon.words.take(words[user, slot]), scores[user, slot])

    def _picked(self, picks: Picks) -> Lists:
        """Lists from picks among the corpus's distinct sequences."""
        return Lists(picks.user, self.corpus_.lexicon.words.take(picks.item), picks.score)

    def _table(
        self, histories: Interactions, lists: Lists, k: int, notes: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The first ``k`` distinct sequences of each list, followed by popular ones.

        ``notes`` holds further columns, a row for each sequence of ``lists``.
        """
        n, made = len(histories.users), len(lists.user)
        skip = len(histories.sequences) if self._leaves_out_own else 0
        barred = histories.owner[:skip], histories.fingerprints[:skip]
        picks = lists.user, lists.sequences.fingerprints()
        have = np.bincount(lists.user[_first(barred, picks)[skip:]], minlength=n)
        tried = (k + np.bincount(barred[0], minlength=n)) * (have < k)
        tried = np.minimum(tried, len(self.corpus_.lexicon.words))
        word = ranges(np.zeros_like(tried), tried)
        popular = self.corpus_.lexicon.words.take(np.arange(tried.max(initial=0)))
        fill = np.repeat(np.arange(n), tried), popular.fingerprints()[word]

        user = np.concatenate([lists.user, fill[0]])
        at = np.flatnonzero(_first(barred, picks, fill)[skip:])
        at = at[np.argsort(user[at], kind="stable")]
        rank = np.arange(len(at)) - np.searchsorted(user[at], user[at]) + 1
        at = at[rank <= k]
        row = np.concatenate([np.arange(made), made + word])[at]
        shares = np.bincount(self.corpus_.lexicon.word)[: len(popular)] / len(
            self.corpus_.lexicon.word
        )
        sequences = Packed.join([lists.sequences, popular]).take(row).unpack(histories.items)
        score = np.concatenate([lists.score, shares])[row]
        column = np.fromiter(sequences, object, len(row))
        table = self._lists(histories.users, user[at], score, row < made, sequence=column)
        return table if notes is None else table.join(notes.reindex(row).set_axis(table.index))


def _first(*parts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Whether each (user, fingerprint) of these parts, joined, is the first of its kind."""
    user, prints = map(np.concatenate, zip(*parts, strict=True))
    return ~pd.Index(prints + user.astype(np.uint64)).duplicated()
