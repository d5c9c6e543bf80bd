"""The contract of every model that recommends items, and the base of a new one."""

import logging
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec.actions.coding import History, allowed_items, code_histories, code_log, training_log
from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import Model, learned
from seqrec.core.topk import Picks, first_free
from seqrec.data.splits import allows_repeats

SCORES_AT_ONCE = 2**22  # of a dense scorer: 32 MB

logger = logging.getLogger("seqrec")


class Excluded(NamedTuple):
    """What lists may not hold: the stored cells of ``pairs`` (users x items), and the ``items``
    that a mask marks for everyone."""

    pairs: sparse.csr_matrix
    items: np.ndarray

    def remove_from(self, picks: Picks) -> Picks:
        return picks.take(~self.items[picks.item]).outside(self.pairs)

    def first_free(
        self, order: np.ndarray, score: np.ndarray, k: int, have: Picks | None = None
    ) -> Picks:
        """The first items of ``order`` that are not excluded, until each user has ``k``."""
        return first_free(order[~self.items[order]], score, self.pairs, k, have)


@dataclass(eq=False)
class ActionModel(Model):
    """What every model that recommends items takes and does. See :class:`ItemScorer` to add one.

    Parameters
    ----------
    target
        The action to predict, such as ``"buy"``.
    repeats
        Whether an item on which the user has already done the target action may be recommended:
        ``"yes"``, ``"no"``, or ``"auto"``, which is yes where the log shows that people do repeat
        it. The answer is ``repeats_``, and a saved model remembers it.
    seed
        The same seed gives the same model.
    """

    family: ClassVar[str] = "actions"
    needs_times: ClassVar[bool] = False
    target: str
    _: KW_ONLY
    repeats: str | bool = "auto"
    seed: int = 0

    repeats_: bool = learned("repeats", False)
    items_: pd.Index = learned("items")
    actions_: list[str] = learned("actions")
    share_: np.ndarray = learned("share")  # of the users, who did the target on each item
    popular_: np.ndarray = learned("popular")  # the items in order of that share

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.repeats, bool):
            check_choice("value of repeats", self.repeats, ["auto", "yes", "no"])

    def fit(self, log: pd.DataFrame) -> Self:
        """Learn from a log of ``user_id, item_id, action`` and, optionally, ``timestamp``.

        A log without ``action`` is a log of the target. Doubled exports, wrong clocks and bots are
        left out by :func:`seqrec.data.clean`.
        """
        log = training_log(log, self.target)
        coded = code_log(log, self.target)
        self.repeats_ = allows_repeats(self.repeats, log, self.target)
        if self.repeats_ and self.repeats == "auto":
            logger.info("Users repeat %r, so lists may too (--repeats no stops it).", self.target)
        self.items_, self.actions_ = coded.items, coded.actions
        self.share_ = coded.pairs.by_item(coded.pairs.done) / len(coded.users)
        self.popular_ = np.lexsort((-coded.pairs.by_item(), -self.share_))
        try:
            self._fit(coded)
        except BaseException:
            # Parts of two fits must not be served as one model.
            for name in [name for name in vars(self) if name.endswith("_")]:
                delattr(self, name)
            raise
        return self

    def recommend(
        self,
        history: History,
        k: int = 10,
        users: Iterable[Any] | None = None,
        untouched: bool = False,
        *,
        allow: Iterable[Any] | None = None,
        block: Iterable[Any] | None = None,
    ) -> pd.DataFrame:
        """Recommend ``k`` items a user, or as many as are left.

        Parameters
        ----------
        history
            A log, whose users need not be those that the model was fitted on; or one new user's
            plain list of ``(item, action)`` pairs. A log of several users that holds none of the
            model's items is refused.
        k
            The length of a list.
        users
            Whom to serve; by default everyone in ``history``.
        untouched
            Leave out every item that the user has acted on. Items on which they have done the
            target action are left out anyway, unless ``repeats_`` is true.
        allow, block
            Recommend only, or none of, these items.

        Returns
        -------
        DataFrame
            ``user_id, rank, item_id, score, source``. Where the model has nothing to go on, the
            list is filled with popular items, whose ``source`` is ``popular``.
        """
        check_count("k", k, high=MAX_K)
        histories = self._histories(history, users)
        excluded = self._excluded(histories, untouched, allow, block)
        ranked = excluded.remove_from(self._rank(histories, excluded, k)).best(k)
        return self._filled_lists(histories, ranked, excluded, k)

    def _fit(self, log: Interactions) -> None:
        """Learn from the coded log."""

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        """Scored pairs, by user, among which are each user's ``k`` best that are not excluded.

        Of equal scores, the earlier pair wins.
        """
        return Picks.join([])

    def _filled_lists(
        self, histories: Interactions, ranked: Picks, excluded: Excluded, k: int
    ) -> pd.DataFrame:
        """The table of each user's ``ranked`` picks, followed by popular items up to ``k``."""
        filling = excluded.first_free(self.popular_, self.share_, k, have=ranked)
        picks = Picks.join([ranked, filling])
        has_history = histories.pairs.by_user() > 0
        personal = np.append(has_history[ranked.user], np.zeros(len(filling.user), bool))
        by_user = np.argsort(picks.user, kind="stable")
        user, item, score = picks.take(by_user)
        if short := np.sum(np.bincount(user, minlength=len(histories.users)) < k):
            message = "%d of %d lists are short: fewer than %d items are left for them."
            logger.warning(message, short, len(histories.users), k)
        items = self.items_[item]
        return self._lists(histories.users, user, score, personal[by_user], item_id=items)

    def _histories(self, history: History, users: Iterable[Any] | None = None) -> Interactions:
        self._check_fitted()
        return code_histories(history, self.items_, self.actions_, users)

    def _excluded(
        self,
        histories: Interactions,
        untouched: bool,
        allow: Iterable[Any] | None,
        block: Iterable[Any] | None,
    ) -> Excluded:
        done_with = histories.pairs.done & (not self.repeats_)
        pairs = histories.pairs.matrix(done_with | bool(untouched))
        return Excluded(pairs, ~allowed_items(self.items_, allow, block))


@dataclass(eq=False)
class ItemScorer(ActionModel):
    """The base of a model that gives every item a score. A subclass writes two methods.

    ``_fit(log)`` keeps what it learns in attributes that end in an underscore, and
    ``_score(histories)`` returns a users x items array. Both are given coded events, of which
    ``.pairs`` has a row for each user-item pair: ``.pairs.counts`` says how often each action
    occurred, ``.pairs.done`` whether the target did, and ``.pairs.matrix(values)`` makes a sparse
    users x items matrix. Items that score 0 or NaN are left to the popular fill.

    Ids, repeats, ``allow`` and ``block``, batches and saving are taken care of. A file in
    ``seqrec/actions`` gets its ``name`` in every command; any other is ``FILE.py:Class``.

    Examples
    --------
    >>> class Together(ItemScorer):
    ...     name = "together"
    ...
    ...     def _fit(self, log):
    ...         bought = log.pairs.matrix(log.pairs.done)
    ...         self.counts_ = (bought.T @ bought).toarray()
    ...
    ...     def _score(self, histories):
    ...         return histories.pairs.matrix(histories.pairs.done) @ self.counts_
    >>> log = pd.DataFrame({"user_id": [1, 1, 2, 3], "item_id": ["tea", "pot", "mug", "mug"]})
    >>> Together("buy").fit(log).recommend([("tea", "buy")])["item_id"].tolist()
    ['pot', 'mug']
    """

    def _score(self, histories: Interactions) -> np.ndarray:
        raise SeqrecError(f"{type(self).__name__} must define _score(self, histories)")

    def _rank(self, histories: Interactions, excluded: Excluded, k: int) -> Picks:
        n_items, k, found = len(self.items_), min(k, len(self.items_)), []
        for first, batch in histories.blocks(n_items, SCORES_AT_ONCE):
            scores, shape = np.array(self._score(batch), float), batch.pairs.shape
            if scores.shape != shape:
                raise SeqrecError(f"_score must return {shape} users x items, not {scores.shape}")
            scores[(scores == 0) | np.isnan(scores) | excluded.items] = -np.inf
            scores[excluded.pairs[first : first + len(scores)].nonzero()] = -np.inf
            # Not argpartition, whose choice among ties depends on the CPU.
            kth = np.partition(scores, -k)[:, [-k]]
            user, item = np.nonzero((scores >= kth) & (scores > -np.inf))
            found.append(Picks(user + first, item, scores[user, item]).best(k))
        return Picks.join(found)
