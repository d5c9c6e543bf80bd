"""A log of actions in the form that models compute on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from seqrec import data
from seqrec.core.errors import SeqrecError, check_choice, check_columns
from seqrec.core.ids import encode, locate
from seqrec.core.packed import offsets_of
from seqrec.data.holdout import check_target, has_times

MAX_ACTIONS = 60  # a set of actions is one 64-bit mask
NEW_USER = "new user"

History: TypeAlias = pd.DataFrame | Sequence[tuple[Any, str]]


@dataclass(eq=False)
class Activity:
    """Coded events in file order, and their *cells*: the (user, item) pairs with any event.

    Action 0 is the target, and -1 an action that the model has not met. ``time`` is in seconds,
    or None. Cells are sorted by user and item.
    """

    users: pd.Index
    items: pd.Index
    actions: list[str]
    user: np.ndarray
    item: np.ndarray
    action: np.ndarray
    time: np.ndarray | None

    @classmethod
    def of_log(cls, log: pd.DataFrame, target: str) -> "Activity":
        """Code a training log. Codes follow a hash of the ids, so neither the order of the rows
        nor that of the ids can reach a model, not even through a tie."""
        log = _checked(log)
        check_target(log, target)
        action, found = encode(log["action"])
        if len(found) > MAX_ACTIONS:
            raise SeqrecError(
                f"the log has {len(found):,} action types and the limit is {MAX_ACTIONS}: "
                "group them, or check that the action column is the right one"
            )
        actions = [str(target), *sorted(set(found.astype(str)) - {str(target)})]
        (user, users), (item, items) = _shuffled(log["user_id"]), _shuffled(log["item_id"])
        action = pd.Index(actions).get_indexer(found.astype(str))[action]
        time = _seconds(log) if has_times(log) else None
        return cls(users, items, actions, user, item, action, time)

    @classmethod
    def of_history(
        cls, history: History, items: pd.Index, actions: list[str], users: Iterable[Any] | None
    ) -> "Activity":
        """Code histories after a fitted model's items and actions. Unknown items drop out."""
        if isinstance(users, str):
            users = [users]
        if not isinstance(history, pd.DataFrame):
            history, users = _plain_list(history, actions), [NEW_USER]
        log = _checked(history)
        user, served = encode(log["user_id"])
        if users is not None:
            wanted = encode(pd.Series(list(users)))[1]
            user, served = locate(wanted, served)[user], wanted
        (item, item_ids), (action, names) = encode(log["item_id"]), encode(log["action"])
        item = locate(items, item_ids)[item]
        action = pd.Index(actions).get_indexer(names.astype(str))[action]
        time = _seconds(log) if "timestamp" in log.columns and len(log) else None
        coded = cls(served, items, actions, user, item, action, time)
        return coded.where((user >= 0) & (item >= 0))

    def where(self, keep: np.ndarray) -> "Activity":
        """These events alone, with the same codes."""
        time = None if self.time is None else self.time[keep]
        events = {name: getattr(self, name)[keep] for name in ("user", "item", "action")}
        return replace(self, time=time, **events)

    def select(self, users: np.ndarray) -> "Activity":
        """These users alone, numbered from 0."""
        code = np.full(len(self.users), -1)
        code[users] = np.arange(len(users))
        user = code[self.user]
        return replace(self, users=self.users[users], user=user).where(user >= 0)

    def blocks(self, rows_a_user: int, rows: int) -> Iterator[tuple[int, "Activity"]]:
        """Runs of users, each after its first user's code, that need about ``rows`` rows."""
        block = np.cumsum(np.diff(self.bounds) + rows_a_user) // rows
        edges = [*np.unique(block, return_index=True)[1], len(block)]
        for start, stop in pairwise(edges):
            yield start, self.select(np.arange(start, stop))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    @property
    def keys(self) -> np.ndarray:
        """``user * len(items) + item`` of each cell, ascending."""
        return self._cells[0]

    @property
    def cell(self) -> np.ndarray:
        """The cell of each event."""
        return self._cells[1]

    @cached_property
    def cell_user(self) -> np.ndarray:
        return self.keys // len(self.items)

    @cached_property
    def cell_item(self) -> np.ndarray:
        return self.keys - self.cell_user * len(self.items)

    @cached_property
    def bounds(self) -> np.ndarray:
        """User ``u`` owns the cells ``bounds[u]:bounds[u + 1]``."""
        return offsets_of(np.bincount(self.cell_user, minlength=len(self.users)))

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each action occurs in each cell: the paper's a, as (cells, actions)."""
        shape = len(self.actions) + 1, len(self.keys)
        flat = np.bincount((self.action + 1) * shape[1] + self.cell, minlength=np.prod(shape))
        return flat.reshape(shape)[1:].astype(np.float32).T

    def strength(self) -> np.ndarray:
        """``counts`` with diminishing returns; in float64, so that CPUs agree."""
        return np.log2(1 + self.counts, dtype=float)

    @property
    def done(self) -> np.ndarray:
        """Whether each cell holds the target action."""
        return self.counts[:, 0] > 0

    def matrix(self, values: np.ndarray) -> sparse.csr_matrix:
        """A value a cell as a users x items matrix, without the zeros."""
        parts = values.astype(np.float32), self.cell_item, self.bounds
        matrix = sparse.csr_matrix(parts, shape=self.shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    def by_item(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum over each item's cells."""
        return np.bincount(self.cell_item, values, len(self.items))

    def by_user(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum over each user's cells."""
        return np.bincount(self.cell_user, values, len(self.users))

    def times(self, purpose: str) -> np.ndarray:
        """The time of each event, for something that cannot do without."""
        if self.time is None:
            raise SeqrecError(
                f"{purpose} needs times, and this log has none: "
                "add a timestamp column, or use the learned or mmf model"
            )
        return self.time

    def first(self, action: int) -> np.ndarray:
        """When an action first occurs in each cell, or infinity."""
        first, chosen = np.full(len(self.keys), np.inf), self.action == action
        np.minimum.at(first, self.cell[chosen], self.times("ordering actions")[chosen])
        return first

    def ages(self, end: float) -> np.ndarray:
        """Seconds from each event to ``end``, or to its user's last event if that is later.

        A history without times is taken to have just happened.
        """
        if self.time is None:
            return np.zeros(len(self.user))
        now = np.full(len(self.users), end)
        np.maximum.at(now, self.user, self.time)
        return now[self.user] - self.time

    def cell_ages(self, end: float) -> np.ndarray:
        """The least of :meth:`ages` in each cell."""
        age = np.full(len(self.keys), np.inf)
        np.minimum.at(age, self.cell, self.ages(end))
        return age

    def find(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """The cell of each (user, item) pair, or -1."""
        keys = user * len(self.items) + item
        cell = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, -1)[cell] == keys, cell, -1)

    @cached_property
    def _cells(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self.user.astype(np.int64) * len(self.items) + self.item
        return np.unique(keys, return_inverse=True)


def _checked(log: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(log, pd.DataFrame):
        raise SeqrecError(f"a log must be a DataFrame, not a {type(log).__name__}: see seqrec.load")
    check_columns("the log", log.columns, ["user_id", "item_id", "action"])
    if "timestamp" in log.columns and len(log) and log["timestamp"].dtype.kind != "M":
        log = data.load(log)
    for column in log.columns.intersection(["user_id", "item_id", "action", "timestamp"]):
        if log[column].hasnans:
            raise SeqrecError(f"the column {column} has empty cells: fill them or drop those rows")
    return log


def _plain_list(history: Sequence[tuple[Any, str]], actions: list[str]) -> pd.DataFrame:
    pairs = list(history)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise SeqrecError("a history is a log, or one user's list of (item, action) pairs")
    for _, action in pairs:
        check_choice("action", str(action), actions)
    return pd.DataFrame(pairs, columns=["item_id", "action"]).assign(user_id=NEW_USER)


def _shuffled(ids: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, found = encode(ids)
    order = np.argsort(pd.util.hash_array(found.astype(str).to_numpy(object), categorize=False))
    return np.argsort(order)[codes], found[order]


def _seconds(log: pd.DataFrame) -> np.ndarray:
    return log["timestamp"].dt.as_unit("us").astype("int64").to_numpy() / 1e6
