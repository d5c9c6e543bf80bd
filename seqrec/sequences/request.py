"""From the arguments of ``recommend``, in users' own ids, to checked queries in item codes."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.core.ids import NEW_USER, encode, locate
from seqrec.core.interactions import Interactions
from seqrec.core.packed import Packed, offsets_of, pack
from seqrec.sequences.query import NO_END, Queries
from seqrec.sequences.shapes import MAX_ASKED_LENGTH, Causes, Shape, read_ids, read_rows

logger = logging.getLogger("seqrec")

History: TypeAlias = pd.DataFrame | Interactions | Iterable[Sequence[Any]] | None


@dataclass(frozen=True, eq=False)
class Request:
    """Queries, the columns that name each in the output, and the options that they use."""

    queries: Queries
    labels: dict[str, pd.Index]
    options: set[str]
    unmet: Causes

    def met(self) -> "Request":
        """Set aside the queries that cannot be met, and say why."""
        if not self.unmet:
            return self
        if "query_id" not in self.labels and len(self.unmet) == len(self.queries):
            raise SeqrecError(self.unmet[0])
        by_cause: dict[str, list[int]] = {}
        for number, cause in sorted(self.unmet.items()):
            by_cause.setdefault(cause, []).append(number)
        for cause, numbers in by_cause.items():
            logger.warning("no list for %s: %s", self.name(numbers), cause)
        met = np.setdiff1d(np.arange(len(self.queries)), list(self.unmet))
        labels = {key: ids[met] for key, ids in self.labels.items()}
        return Request(self.queries.take(met), labels, self.options, {})

    def name(self, numbers: Sequence[int] | np.ndarray, shown: int = 5) -> str:
        """Some queries, in words: ``query 7``, or ``users 'ann', 'bob'``."""
        key, ids = next(iter(self.labels.items()))
        one, many = ("query", "queries") if key == "query_id" else ("user", "users")
        listed = ", ".join(map(repr, ids[numbers[:shown]].tolist()))
        more = f" and {len(numbers) - shown:,} more" if len(numbers) > shown else ""
        return f"{one if len(numbers) == 1 else many} {listed}{more}"


def read_request(
    items: pd.Index,
    longest: int,
    history: History,
    users: Iterable[Any] | None,
    *,
    start: Any = None,
    resume: bool = False,
    end: Any = None,
    length: Any = None,
    allow: Any = None,
    block: Any = None,
    untouched: bool = False,
    revisits: bool = True,
    own: bool | None = None,
    queries: pd.DataFrame | None = None,
) -> Request:
    """Code what is asked of a model that knows these ``items`` and this ``longest`` sequence."""
    switches = {"resume": resume, "untouched": untouched, "revisits": revisits, "own": own}
    for name, value in switches.items():
        if value not in (False, True) and not (name == "own" and value is None):
            raise SeqrecError(f"{name} must be True or False, not {value!r}")
    own = own is None or bool(own)
    default = Shape().overridden(start, end, length)
    if resume and default.start:
        raise SeqrecError("a start is given, and the last sequence is to be continued: ask for one")

    if queries is None:
        served = None if users is None else encode(pd.Series(read_ids(users)))[1]
        histories = _histories(history, items, served)
        histories = histories if served is None else histories.select(served)
        labels, shapes, malformed = {"user_id": histories.users}, [default], Causes()
    elif users is None:
        labels, shapes, malformed = read_rows(queries, default)
        histories = _histories(history, items, labels["user_id"].dropna())
        by_name = isinstance(history, pd.DataFrame | Interactions)
        histories = _askers(histories, labels["user_id"], by_name)
    else:
        raise SeqrecError("give users or queries, not both: a query names its user in user_id")

    allowed = _allowed_items(histories.items, allow, block)
    rules = bool(untouched), bool(revisits), own
    unshaped = Queries.unshaped(histories, longest, allowed, *rules)
    coded, unmet = _with_shapes(unshaped, shapes, resume, len(items))
    used = {
        "start": any(shape.start for shape in shapes),
        "end": any(shape.end is not None for shape in shapes),
        "length": any(shape.length for shape in shapes),
        "allow": allow is not None,
        "block": block is not None,
        "resume": resume,
        "untouched": untouched,
        "revisits": not revisits,
        "own": not own,
    }
    options = {name for name, is_used in used.items() if is_used}
    return Request(coded, labels, options, _starved(coded, len(items)) | unmet | malformed)


def rows_in_time(table: pd.DataFrame, keep: np.ndarray | pd.Series) -> pd.DataFrame:
    """Some rows of a table. Where row numbers stand for time, each row keeps its own."""
    return (table if "start" in table else table.assign(start=np.arange(len(table))))[keep]


def _histories(history: History, items: pd.Index, served: pd.Index | None) -> Interactions:
    """The coded history. Of a table, only the rows of those who are ``served`` need coding."""
    if served is not None and isinstance(history, pd.DataFrame) and "user_id" in history:
        owner, users = encode(history["user_id"])
        history = rows_in_time(history, np.isin(owner, locate(users, served)))
    if isinstance(history, pd.DataFrame | Interactions):
        return Interactions.of(history, items)
    if isinstance(history, str | bytes) or not isinstance(history, Iterable | None):
        raise SeqrecError("a history is a table of sequences, or one user's list of sequences")
    sequences, items = pack([] if history is None else list(history), items)
    sequences = sequences.take(np.flatnonzero(sequences.lengths))
    bounds, order = np.array([0, len(sequences)]), np.arange(len(sequences), dtype=float)
    return Interactions.of_sequences(pd.Index([NEW_USER]), items, bounds, sequences, order)


def _askers(histories: Interactions, users: pd.Index, by_name: bool) -> Interactions:
    """A history for each query. A plain list of sequences is the history of every query."""
    if not by_name:
        return histories.take(np.zeros(len(users), int))
    named = np.flatnonzero(users.notna())
    codes = np.full(len(users), -1)
    codes[named] = locate(histories.users, users[named].tolist())
    return histories.take(codes)


def _allowed_items(items: pd.Index, allow: Any, block: Any) -> np.ndarray | None:
    """A mask over the items, or None where all are allowed."""
    if allow is None and block is None:
        return None
    allowed = np.full(len(items), allow is None)
    for keyword, ids, verdict in ("allow", allow, True), ("block", block, False):
        if ids is None:
            continue
        codes = locate(items, read_ids(ids))
        allowed[codes[codes >= 0]] = verdict
        if len(codes) and (codes < 0).all():
            logger.warning("the model knows none of the items of %s: are they ids?", keyword)
    return allowed


def _with_shapes(
    queries: Queries, shapes: list[Shape], resume: bool, known: int
) -> tuple[Queries, Causes]:
    """Give queries their starts, ends and lengths: a shape each, or one for all.

    The first ``known`` items of the histories are those that the model was fitted on.
    """
    histories = queries.histories
    shape_of = np.arange(len(queries)) if len(shapes) > 1 else np.zeros(len(queries), int)
    start = _coded([shape.start for shape in shapes], histories.items).take(shape_of)
    end = _coded([() if s.end is None else (s.end,) for s in shapes], histories.items).take(
        shape_of
    )
    causes: Causes = {}
    for part, given in ("end", end), ("start", start):
        for number, place in _unknown(given, queries, known):
            shape = shapes[shape_of[number]]
            item = shape.end if part == "end" else shape.start[place]
            causes[number] = f"unknown {part} {item!r}: give the id of an item of the log"

    if resume:
        resuming = start.lengths == 0
        has_past = np.diff(histories.bounds) > 0
        cause = "there is no sequence to continue: give the user a history, or give a start"
        causes |= dict.fromkeys(np.flatnonzero(resuming & ~has_past).tolist(), cause)
        last = len(start) + histories.bounds[1:] - 1
        rows = np.where(resuming & has_past, last, np.arange(len(start)))
        start = Packed.join([start, histories.sequences]).take(rows)
    too_long = np.flatnonzero(start.lengths > np.maximum(queries.longest, MAX_ASKED_LENGTH))
    cause = "the start is longer than any credible sequence: give a shorter one"
    causes |= dict.fromkeys(too_long.tolist(), cause)

    low, high = np.array([shape.length or (0, 0) for shape in shapes]).reshape(-1, 2)[shape_of].T
    shortest = np.maximum(low, start.lengths + 1)
    longest = np.where(high > 0, high, queries.longest + start.lengths)
    for number in np.flatnonzero(longest < shortest).tolist():
        cause = (
            f"a length of {longest[number]} leaves no room after the start: "
            f"ask for {shortest[number]} or more"
        )
        causes.setdefault(number, cause)
    ends = np.full(len(queries), NO_END)
    ends[end.rows] = end.codes
    shaped = replace(
        queries, start=start, end=ends, shortest=shortest, longest=longest, sized=high > 0
    )
    return shaped, causes


def _starved(queries: Queries, known: int) -> Causes:
    """The queries that leave too few items to choose from."""
    causes: Causes = {}
    if queries.allowed is None and queries.revisits and not queries.untouched:
        return causes
    for number in range(len(queries)):
        query = queries[number]
        needed = min(query.room[0], 1) if query.revisits else query.room[0]
        if (left := np.count_nonzero(query.usable[:known])) < needed:
            causes[number] = (
                f"too few items are left to choose from ({left}, of {needed} needed): "
                f"allow more items{', or ask for a shorter length' if left else ''}"
            )
    return causes


def _coded(sequences: list[tuple[Any, ...]], items: pd.Index) -> Packed:
    """Ids as codes, with -1 for those that are not among the items."""
    ids = [item for sequence in sequences for item in sequence]
    codes = locate(items, ids) if ids else np.empty(0)
    return Packed(codes.astype(np.int32), offsets_of(np.array(list(map(len, sequences)), int)))


def _unknown(given: Packed, queries: Queries, known: int) -> Iterator[tuple[int, int]]:
    """The query and the place of each given item that neither the model nor its user has met."""
    doubtful = np.flatnonzero((given.codes < 0) | (given.codes >= known))
    numbers, places = given.rows[doubtful].tolist(), given.positions[doubtful].tolist()
    for number, place, code in zip(numbers, places, given.codes[doubtful], strict=True):
        if code not in queries[number].past_codes:
            yield number, place
