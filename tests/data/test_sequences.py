"""Sessions and splits, against plain loops and the paper's definitions."""

from collections import defaultdict

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqrec import SeqrecError, load, sessionize, simulate, split
from seqrec.data import CONFIGURATIONS, sessions


def sequences(min_length=1, **columns):
    log = pd.DataFrame({"user_id": "u", **columns})
    return sessionize(log, min_length=min_length)["sequence"].tolist()


@pytest.fixture(scope="module")
def trails():
    return sessionize(simulate(users=60))


def test_one_timestamp_keeps_file_order():
    assert sequences(item_id=[9, 3, 5], timestamp=0) == [(9, 3, 5)]


def test_a_session_id_under_two_users_is_two_sessions():
    assert sequences(user_id=list("aba"), item_id=[1, 2, 3], session_id=7) == [(1, 3), (2,)]


def test_without_times_or_sessions_a_users_rows_are_a_sequence():
    assert sequences(user_id=list("aba"), item_id=[3, 2, 1]) == [(3, 1), (2,)]


def test_a_pause_must_exceed_the_gap():
    assert sequences(item_id=[1, 2, 3], timestamp=[0, 28_800, 57_601]) == [(1, 2), (3,)]


def test_session_ids_outrank_the_gap_and_events_without_one_fall_back_on_it():
    times, ids = [0, 10**6, 5, 6, 10**7], ["s", "s", None, None, None]
    assert sequences(item_id=[1, 2, 3, 4, 5], timestamp=times, session_id=ids) == [
        (1, 2),
        (3, 4),
        (5,),
    ]


@pytest.mark.parametrize(
    ("items", "actions", "steps"),
    [("AAAB", "vcbv", "AB"), ("AAB", "vvv", "AAB"), ("ABA", "vvb", "ABA"), ("AAAA", "vcvc", "AA")],
)
def test_actions_on_one_item_are_a_step_and_repeats_stay(items, actions, steps):
    assert sequences(item_id=list(items), action=list(actions), timestamp=0) == [tuple(steps)]


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(0, 30))), st.integers(1, 3)
)
def test_equals_a_plain_loop(events, min_length):
    runs, last = defaultdict(list), {}
    for user, item, hour in sorted(events, key=lambda event: event[2]):
        if user not in last or hour - last[user] > 2:
            runs[user].append([])
        runs[user][-1].append(item)
        last[user] = hour
    log = pd.DataFrame(events, columns=["user_id", "item_id", "timestamp"], dtype=int)
    log["timestamp"] = pd.to_datetime(log["timestamp"], unit="h")
    table = sessionize(log, "2h", min_length)
    expected = [(user, tuple(run)) for user in runs for run in runs[user] if len(run) >= min_length]
    assert sorted(zip(table["user_id"], table["sequence"], strict=True)) == sorted(expected)
    assert table["start"].is_monotonic_increasing


def test_bots_are_kept_whole_up_to_the_limit(monkeypatch):
    assert sequences(item_id=range(100_000), timestamp=0) == [tuple(range(100_000))]
    assert len(sequences(item_id=1, session_id=range(12_000))) == 12_000
    monkeypatch.setattr(sessions, "MAX_LENGTH", 5)
    with pytest.raises(SeqrecError, match="user u has a sequence of 6 items"):
        sequences(item_id=range(6), timestamp=0)


@pytest.mark.parametrize("gap", [30, "30", "soon", "-1h", None])
def test_a_gap_needs_a_unit(gap):
    with pytest.raises(SeqrecError, match="duration with a unit"):
        sessionize(pd.DataFrame({"user_id": [1], "item_id": 1, "timestamp": 0}), gap)


def test_what_cannot_be_studied_is_explained():
    table = sessionize(pd.DataFrame({"user_id": range(6), "item_id": 1, "timestamp": 0}))
    with pytest.raises(SeqrecError, match="no user has a second sequence"):
        split(table).task("II")
    with pytest.raises(SeqrecError, match="two sequences or more"):
        split(table[:1])
    with pytest.raises(SeqrecError, match="before the cut-off"):
        split(table, strict=True).task("II")


def test_parts_follow_the_paper(trails):
    table = split(trails.sample(frac=1, random_state=0)).sequences
    assert (table["part"] == "A").sum() == len(table) // 2
    early, later = table[table["part"] == "A"], table[table["part"] != "A"]
    assert early["start"].max() <= later["start"].min()
    for parts in later.groupby("user_id")["part"].agg("".join):
        assert parts in ("B", "B" + "C" * (len(parts) - 2) + "D")


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_tasks(trails, name):
    parts = split(trails)
    task, part = parts.task(name), parts.sequences.set_index(["user_id", "start"])["part"]

    def used(table):
        return "".join(sorted(set(part[list(zip(table["user_id"], table["start"], strict=True))])))

    assert (used(task.history), used(task.truth)) == CONFIGURATIONS[name]
    assert used(task.corpus) == "A"
    assert not set(used(task.known)) & set(used(task.truth))
    assert set(task.history["user_id"]) <= set(task.truth["user_id"])
    strict = split(trails, strict=True).task(name)
    for known in strict.corpus, strict.history, strict.known:
        assert known["end"].max() < strict.truth["start"].min()


def test_the_papers_split_lets_history_follow_anothers_truth(trails):
    task = split(trails).task("II")
    assert task.history["start"].max() > task.truth["start"].min()


@pytest.mark.parametrize("strict", [False, True])
def test_a_changed_held_out_item_changes_nothing_known(trails, strict):
    changed = trails.copy()
    changed.at[len(trails) - 1, "sequence"] = ("other",)
    before, after = (split(table, strict).task("II") for table in (trails, changed))
    assert not before.truth.equals(after.truth)
    pd.testing.assert_frame_equal(before.known, after.known)


def test_rome_has_its_published_counts(real_data):
    log = load("rome")
    assert (len(log), log["user_id"].nunique(), log["item_id"].nunique()) == (82_188, 13_750, 406)
    assert len(sessionize(log)) == 35_522
    parts = split(sessionize(log, min_length=2))
    assert [parts.task(name).truth["user_id"].nunique() for name in ("I", "II")] == [3_220, 1_358]
