"""The contract of every model that recommends lists of sequences."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from seqrec.core.errors import MAX_K, SeqrecError, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import Model, learned
from seqrec.core.outliers import longest_credible
from seqrec.core.packed import Packed, places_in_runs
from seqrec.sequences.filling import Popularity
from seqrec.sequences.lists import Lists, acceptable
from seqrec.sequences.query import Queries
from seqrec.sequences.request import History, Request, read_request, rows_in_time

__all__ = ["FILTERS", "OPTIONS", "Lists", "SequenceModel"]

logger = logging.getLogger("seqrec")

#: The options that only rule sequences out, so that any ranking of real sequences can obey them.
FILTERS = frozenset({"length", "allow", "block", "untouched", "revisits", "own"})
OPTIONS = FILTERS | {"start", "resume", "end"}


@dataclass(eq=False)
class SequenceModel(Model):
    """A model that recommends lists of sequences.

    Subclasses write ``_fit`` and ``_rank``. This class speaks users' ids, checks what is asked,
    and fills lists up.
    """

    family: ClassVar[str] = "sequences"
    #: The options of :meth:`recommend` that the model obeys. It refuses the others.
    options: ClassVar[frozenset[str]] = frozenset()
    #: Whether the setting ``match`` names the score to aim at, and may be changed after a fit.
    aims_at_match: ClassVar[bool] = False

    corpus_: Interactions = learned("corpus")
    # The --gap and --min-length of `seqrec fit`, so that histories are later cut in the same way.
    cutting_: dict[str, Any] | None = learned("cutting", default=None)
    # False after `seqrec fit --no-own`, which then holds for every list of the saved model.
    own_: bool | None = learned("own", default=None)

    def fit(self, sequences: pd.DataFrame | Interactions) -> Self:
        """Learn from a table of sequences, as :func:`seqrec.sessionize` makes them.

        A sequence far longer than all the others is taken for a bot's, and left out.
        """
        corpus = Interactions.of(sequences)
        if not len(corpus.sequences):
            raise SeqrecError("there is no sequence to learn from")
        self.corpus_ = _without_bots(corpus, sequences)
        self._forget_caches()
        self._fit()
        return self

    def recommend(
        self,
        history: History = None,
        k: int = 10,
        users: Iterable[Any] | None = None,
        *,
        start: Any = None,
        resume: bool = False,
        end: Any = None,
        length: int | Sequence[int] | str | None = None,
        allow: Collection[Any] | None = None,
        block: Collection[Any] | None = None,
        untouched: bool = False,
        revisits: bool = True,
        own: bool | None = None,
        queries: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Recommend ``k`` distinct sequences a user or query, or as many as exist.

        Every sequence of a list obeys every option. A given start or end is exempt from ``allow``,
        ``block``, ``untouched``, ``revisits`` and ``own``. A model refuses, by name, an option that
        is not among its ``options``.

        Parameters
        ----------
        history
            A table of users' past sequences, or one user's plain list of them, oldest first. The
            users need not be those that the model was fitted on. None stands for one newcomer.
        k
            The length of a list.
        users
            Whom to serve; by default everyone in ``history``.
        start
            An item, or several in order, with which each sequence begins. At least one follows.
        resume
            Take each user's last sequence as the start.
        end
            The item with which each sequence ends.
        length
            How many items a sequence has, start and end included: ``4``, or ``(3, 6)``.
        allow, block
            The only items that a sequence may hold, or those that it may not.
        untouched
            Hold no item of the user's history.
        revisits
            If false, hold no item twice.
        own
            If false, offer no sequence of the user's history, nor a slice or near-copy of one.
            If true, any may be offered. The default is the model's own habit.
        queries
            Many questions at once, a row each: ``query_id``, and any of ``user_id``, ``start``
            (an id, a tuple or a JSON list), ``end`` and ``length``. The keywords apply to every
            row, but a cell that is not empty replaces its keyword. A row that cannot be met gets
            a warning on the logger ``seqrec``, and no list.

        Returns
        -------
        DataFrame
            ``user_id, rank, sequence, score, source``, after ``query_id`` if ``queries`` is given.
            Where the model has nothing to go on, the list is filled with popular sequences that
            obey, whose ``source`` is ``popular`` and whose ``score`` is their share of the corpus.
            A list is short, with a warning, where fewer than ``k`` sequences exist.

        Raises
        ------
        SeqrecError
            If, without ``queries``, what is asked can be met for nobody.

        Examples
        --------
        >>> import seqrec
        >>> walks = [("inn", "park", "pier"), ("inn", "zoo", "pier"), ("park", "zoo")]
        >>> model = seqrec.Markov().fit(pd.DataFrame({"user_id": [1, 2, 3], "sequence": walks}))
        >>> model.recommend(k=1, start="inn", end="pier", length=4)["sequence"].tolist()
        [('inn', 'park', 'zoo', 'pier')]
        >>> model.recommend([("inn",)], k=1, resume=True, block=["park"])["sequence"].tolist()
        [('inn', 'zoo', 'pier')]
        """
        request = self._ask(
            history,
            k,
            users,
            start=start,
            resume=resume,
            end=end,
            length=length,
            allow=allow,
            block=block,
            untouched=untouched,
            revisits=revisits,
            own=own,
            queries=queries,
        )
        lists = self._rank(request.queries, k) if len(request.queries) else Lists.join([])
        return self._table(request, lists, k)

    def _fit(self) -> None:
        """Learn from ``self.corpus_``."""

    def _rank(self, queries: Queries, k: int) -> Lists:
        """Whole sequences that obey, best first; fewer than k will do.

        Item codes from ``len(self.corpus_.items)`` up are new, and a history may be empty.
        """
        raise NotImplementedError

    @property
    def _leaves_out_own(self) -> bool:
        """Whether exact copies of a user's sequences are excluded where ``own`` is not given."""
        return False

    @cached_property
    def _popularity(self) -> Popularity:
        return Popularity(self.corpus_)

    @cached_property
    def _longest(self) -> int:
        return longest_credible(self.corpus_.sequences.lengths)

    def _forget_caches(self) -> None:
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def _ask(
        self, history: History, k: int, users: Iterable[Any] | None, **options: Any
    ) -> Request:
        """Check and code the arguments of :meth:`recommend`."""
        self._check_fitted()
        check_count("k", k, high=MAX_K)
        if options.get("own") is None:
            setting = self._settings().get("own") if self.built_in() else None
            options["own"] = setting if self.own_ is None else self.own_
        request = read_request(self.corpus_.items, self._longest, history, users, **options)
        if refused := sorted(request.options - self.options):
            raise SeqrecError(
                f"the {self.name} model cannot obey the option {' or '.join(refused)}: "
                "use consensus, markov, knn or popular, which take every option"
            )
        request = request.met()
        if options.get("own") is None and self._leaves_out_own:
            queries = replace(request.queries, copies=request.queries.shaped)
            return replace(request, queries=queries)
        return request

    def _table(
        self, request: Request, lists: Lists, k: int, notes: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The table of :meth:`recommend`: each query's first ``k`` answers, popular ones last.

        ``notes`` holds further columns, a row for each sequence of ``lists``.
        """
        queries = request.queries
        both, rows = self._filled(queries, lists, k)
        rows = _first_of_each(both.user, rows, k)
        user, personal = both.user[rows], rows < len(lists.user)
        _report_short(request, user, k)

        spelled = _spelled(both.sequences.take(rows), queries.histories.items)
        ids = request.labels["user_id"]
        table = self._lists(ids, user, both.score[rows], personal, sequence=spelled)
        if lists.source is not None:
            table.loc[personal, "source"] = lists.source[rows[personal]]
        if "query_id" in request.labels:
            table.insert(0, "query_id", request.labels["query_id"][user])
        return table if notes is None else table.join(notes.reindex(rows).set_axis(table.index))

    def _filled(self, queries: Queries, lists: Lists, k: int) -> tuple[Lists, np.ndarray]:
        """The model's rows and then popular ones for its short lists, and which rows may stay."""
        rows = acceptable(queries, lists)
        short = np.bincount(lists.user[rows], minlength=len(queries)) < k
        if not short.any():
            return lists, rows
        both = Lists.join([lists, self._popularity.lists(queries, short, k)])
        return both, acceptable(queries, both)


def _without_bots(corpus: Interactions, source: pd.DataFrame | Interactions) -> Interactions:
    lengths = corpus.sequences.lengths
    longest = longest_credible(lengths)
    if lengths.max() <= longest:
        return corpus
    logger.info("left out %d sequences of more than %d items", (lengths > longest).sum(), longest)
    if isinstance(source, Interactions):  # whose codes the caller relies on
        return corpus.where(np.repeat(lengths <= longest, lengths))
    return Interactions.of(rows_in_time(source, source["sequence"].map(len) <= longest))


def _first_of_each(user: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
    """The first k of these rows for each user, user by user."""
    rows = rows[np.argsort(user[rows], kind="stable")]
    return rows[places_in_runs(user[rows]) < k]


def _spelled(sequences: Packed, items: pd.Index) -> np.ndarray:
    """A column of tuples of ids."""
    return np.fromiter(sequences.unpack(items), object, len(sequences))


def _report_short(request: Request, user: np.ndarray, k: int) -> None:
    total = len(request.queries)
    short = np.flatnonzero(np.bincount(user, minlength=total) < k)
    if len(short):
        verb, whose = "is" if len(short) == 1 else "are", request.name(short)
        message = "%d of %d lists %s short: fewer than %d sequences can be offered to %s"
        logger.warning(message, len(short), total, verb, k, whose)
