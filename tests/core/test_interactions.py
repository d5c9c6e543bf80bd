import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqrec import SeqrecError
from seqrec.core import boosting
from seqrec.core.ids import locate
from seqrec.core.interactions import Interactions
from seqrec.core.similarity import in_order

rows = st.tuples(st.integers(0, 3), st.lists(st.sampled_from("abcd"), max_size=4).map(tuple))
tables = st.lists(rows, min_size=1).map(lambda r: pd.DataFrame(r, columns=["user_id", "sequence"]))


def events(coded):
    return list(zip(coded.users[coded.user], coded.items[coded.item], coded.time, strict=True))


@given(tables, st.randoms())
def test_parts_hold_the_events_that_were_asked_for(table, random):
    coded = Interactions.of(table)
    keep = np.array([random.random() < 0.5 for _ in coded.item], bool)
    assert events(coded.where(keep)) == [
        e for e, kept in zip(events(coded), keep, strict=True) if kept
    ]
    chosen = coded.select(pd.Index([2, 9, 0]))
    assert events(chosen) == [e for user in (2, 0) for e in events(coded) if e[0] == user]


@given(tables)
def test_a_table_of_sequences_is_a_log_of_one_action(table):
    coded = Interactions.of(table)
    pairs = coded.pairs
    keys = zip(coded.users[pairs.user], coded.items[pairs.item], strict=True)
    expected = table.explode("sequence").dropna().value_counts().to_dict()
    assert dict(zip(keys, pairs.counts[:, 0], strict=True)) == expected


def test_items_are_linked_within_a_group_by_their_distance():
    group, item = np.array([0, 0, 0, 1, 1]), np.array([0, 1, 2, 2, 2])
    assert in_order(group, item, 3, [1, 0.5]).toarray().tolist() == [
        [0, 1, 0.5],
        [0, 0, 1],
        [0, 0, 0],
    ]


def test_whole_numbers_and_their_text_are_one_id():
    numbers = pd.Index([7, 2**63 - 1, 2**63 - 2])
    assert locate(numbers, ["7", "007", 7, str(2**63 - 2), "x"]).tolist() == [0, -1, 0, 2, -1]
    assert locate(pd.Index(["007", "7"]), [7, "007", 8]).tolist() == [1, 0, -1]


def test_trees_that_disagree_with_the_library_are_refused(monkeypatch):
    rows = np.random.default_rng(0).random((300, 2), np.float32)
    truth = rows[:, 0] > 0.5
    assert (
        (boosting.boost("log_loss", rows, truth, max_iter=5).raw(rows) > 0) == truth
    ).mean() > 0.9
    monkeypatch.setattr(boosting.Trees, "raw", lambda self, rows: np.zeros(len(rows)))
    with pytest.raises(SeqrecError, match="version of scikit-learn"):
        boosting.boost("log_loss", rows, truth, max_iter=5)
