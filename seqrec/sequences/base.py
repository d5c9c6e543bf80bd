"""The contract of every model that recommends lists of sequences."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_K, SeqrecError, check_count
from seqrec.core.ids import encode
from seqrec.core.model import Model
from seqrec.core.packed import Packed, ranges
from seqrec.sequences.profiles import Profiles


class Lists(NamedTuple):
    """Recommended sequences, each user's best first. A user may have fewer than k, or none."""

    user: np.ndarray
    sequences: Packed
    score: np.ndarray


@dataclass(eq=False)
class SequenceModel(Model):
    """Subclasses write ``_fit`` and ``_rank``; this class speaks users' ids and fills lists up."""

    def fit(self, sequences: pd.DataFrame | Profiles) -> Self:
        """Learn from a table of sequences, as :func:`seqrec.sessionize` makes them."""
        corpus = Profiles.of(sequences)
        if not len(corpus.sequences):
            raise SeqrecError("there is no sequence to learn from")
        self.corpus_ = corpus
        self._fit()
        return self

    def recommend(
        self, history: pd.DataFrame | Profiles, k: int = 10, users: Iterable[Any] | None = None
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

    def _rank(self, histories: Profiles, k: int) -> Lists:
        """Item codes from ``len(self.corpus_.items)`` up are new, and a history may be empty."""
        raise NotImplementedError

    @property
    def _leaves_out_own(self) -> bool:
        """Whether a user's own sequences are barred from their list."""
        return False

    def _histories(
        self, history: pd.DataFrame | Profiles, users: Iterable[Any] | None = None
    ) -> Profiles:
        self._check_fitted()
        profiles = Profiles.of(history, self.corpus_.items)
        return profiles if users is None else profiles.select(encode(pd.Series(list(users)))[1])

    def _words(self, words: np.ndarray, scores: np.ndarray) -> Lists:
        """Lists from a (users, k) array of rows of ``corpus_.words``, with -1 for no pick."""
        user, slot = np.nonzero(words >= 0)
        return Lists(user, self.corpus_.words.take(words[user, slot]), scores[user, slot])

    def _table(
        self, histories: Profiles, lists: Lists, k: int, notes: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The first ``k`` distinct sequences of each list, followed by popular ones.

        ``notes`` holds further columns, a row for each sequence of ``lists``.
        """
        picks = pd.DataFrame({"user": lists.user, "print": lists.sequences.fingerprints()})
        picks = picks.assign(row=picks.index, score=lists.score.astype(float), source=self.name)
        own = pd.DataFrame({"user": histories.owner, "print": histories.fingerprints, "row": -1})
        barred = own if self._leaves_out_own else own[:0]
        picks = pd.concat([barred, picks]).drop_duplicates(["user", "print"])

        have = np.bincount(picks["user"][picks["row"] >= 0], minlength=len(histories.users))
        needed = np.where(have < k, k + np.bincount(barred["user"], minlength=len(have)), 0)
        needed = np.minimum(needed, len(self.corpus_.words))
        word = ranges(np.zeros_like(needed), needed)
        popular = self.corpus_.words.take(np.arange(needed.max(initial=0)))
        fill = {
            "user": np.repeat(np.arange(len(needed)), needed),
            "print": popular.fingerprints()[word],
            "row": len(lists.user) + word,
            "score": np.bincount(self.corpus_.word)[word] / len(self.corpus_.word),
            "source": "popular",
        }
        picks = pd.concat([picks, pd.DataFrame(fill)]).drop_duplicates(["user", "print"])
        picks = picks[picks["row"] >= 0].sort_values("user", kind="stable")
        picks["rank"] = picks.groupby("user").cumcount() + 1
        picks = picks[picks["rank"] <= k].reset_index(drop=True)

        chosen = Packed.join([lists.sequences, popular]).take(picks["row"].to_numpy())
        picks["user_id"] = histories.users[picks["user"]]
        picks["sequence"] = pd.Series(chosen.unpack(histories.items), dtype=object)
        table = picks[["user_id", "rank", "sequence", "score", "source"]]
        return (
            table
            if notes is None
            else table.join(notes.reindex(picks["row"]).set_axis(table.index))
        )
