"""What can be asked of a list, checked against a plain reading of the manual."""

import logging
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqrec
from seqrec import SeqrecError
from seqrec.papers.ozsoy import lcs
from seqrec.sequences import MODELS
from seqrec.sequences.base import OPTIONS

ITEMS = "abcde"
LONGEST = 5  # of the sequences that the oracle tries


def table(**users):
    rows = [(user, tuple(each)) for user, sequences in users.items() for each in sequences]
    return pd.DataFrame(rows, columns=["user_id", "sequence"])


def spelled(recs):
    return ["".join(sequence) for sequence in recs["sequence"]]


CORPUS = table(
    ann=["abc", "abd", "ca", "abc"],
    bob=["bcd", "dab", "aab"],
    eve=["cdab", "bd", "abcd", "ce"],
    joe=["ba", "bcb", "abc"],
)


@cache
def fitted(name, variant=None):
    kind = MODELS[name]
    return kind(**{} if variant is None else kind.search[variant]).fit(CORPUS)


def is_own(part, history):
    shared = [(lcs(part, past), len(past)) for past in history]
    return any(n >= 0.75 * len(part) or 2 * n >= 0.75 * (len(part) + size) for n, size in shared)


def obeys(sequence, history, asked):
    start = tuple(history[-1] if asked.get("resume") else asked.get("start", ()))
    end = (asked["end"],) if "end" in asked else ()
    low, high = asked.get("length", (1, 200))
    chosen = sequence[len(start) : len(sequence) - len(end)]
    return (
        sequence == start + chosen + end
        and len(sequence) > len(start)
        and low <= len(sequence) <= high
        and set(chosen) <= set(asked.get("allow", chosen)) - set(asked.get("block", ()))
        and not (asked.get("untouched") and set(chosen) & set().union(*history))
        and (asked.get("revisits", True) or all(sequence.count(item) == 1 for item in chosen))
        and (asked.get("own", True) or not is_own(chosen or sequence, history))
    )


def answers(history, asked):
    """Every answer with a short middle."""
    start = tuple(history[-1] if asked.get("resume") else asked.get("start", ()))
    end = (asked["end"],) if "end" in asked else ()
    middles = (each for size in range(LONGEST) for each in product(ITEMS, repeat=size))
    return (whole for each in middles if obeys(whole := start + each + end, history, asked))


item = st.sampled_from(ITEMS)
histories = st.lists(st.lists(item, min_size=1, max_size=4).map(tuple), max_size=3)
VALUES = {
    "start": st.lists(item, min_size=1, max_size=3).map(tuple),
    "resume": st.just(True),
    "end": item,
    "length": st.lists(st.integers(1, 6), min_size=2, max_size=2).map(sorted).map(tuple),
    "allow": st.sets(item, min_size=1),
    "block": st.sets(item, max_size=3),
    "untouched": st.just(True),
    "revisits": st.just(False),
    "own": st.just(False),
}
RIVALS = ["popular", "markov", "knn", "endings"]
VARIANTS = [(name, None) for name in MODELS]
VARIANTS += [(name, n) for name in RIVALS for n in range(len(MODELS[name].search))]


@pytest.mark.parametrize(("name", "variant"), VARIANTS)
@settings(max_examples=60)
@given(data=st.data(), history=histories, k=st.sampled_from([1, 4, 30]))
def test_every_row_obeys_and_lists_are_full(name, variant, data, history, k):
    model = fitted(name, variant)
    names = data.draw(st.sets(st.sampled_from(sorted(model.options)), min_size=1, max_size=5))
    names -= {"resume"} if "start" in names or not history else set()
    asked = {option: data.draw(VALUES[option]) for option in sorted(names)}
    if "own" in model.options:
        asked.setdefault("own", True)
    try:
        listed = model.recommend(history, k, **asked)["sequence"].tolist()
    except SeqrecError:
        listed = []
    assert len(set(listed)) == len(listed) <= k
    assert all(obeys(sequence, history, asked) for sequence in listed)
    if len(listed) < k and names:
        assert set(answers(history, asked)) <= set(listed)


EXAMPLES = {
    "start": "a",
    "resume": True,
    "end": "c",
    "length": 3,
    "allow": ["a", "b"],
    "block": ["a"],
    "untouched": True,
    "revisits": False,
    "own": False,
}


@pytest.mark.parametrize("name", MODELS)
def test_an_option_is_taken_or_refused_by_name(name):
    model = fitted(name)
    assert model.options == OPTIONS or name not in [*RIVALS, "consensus"]
    for option, value in EXAMPLES.items():
        if option in model.options:
            assert len(model.recommend([("a", "b")], 3, **{option: value})) == 3
        else:
            with pytest.raises(SeqrecError, match=f"{name} model cannot obey the option {option}"):
                model.recommend([("a", "b")], **{option: value})


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_of_queries_is_each_alone_and_survives_saving(name, tmp_path):
    model = fitted(name)
    rows = [{"user_id": "ann"}, {"user_id": "bob", "length": 2}, {"user_id": "ann", "length": 4}]
    if "start" in model.options:
        rows += [{"user_id": "eve", "start": "b"}, {"start": ("a", "b"), "end": "d"}]
    model.save(tmp_path / "model")
    queries = pd.DataFrame(rows).rename_axis("query_id").reset_index()
    together = seqrec.load_model(tmp_path / "model").recommend(CORPUS, 4, queries=queries)
    assert together.columns[:3].tolist() == ["query_id", "user_id", "rank"]
    for number, row in enumerate(rows):
        alone = model.recommend(CORPUS, 4, [row.pop("user_id", "nobody")], **row)
        mine = together[together["query_id"] == number]
        assert spelled(mine) == spelled(alone)
        assert mine["source"].tolist() == alone["source"].tolist()


@pytest.mark.parametrize("name", ["fasttext", "tfidf", "knn"])
def test_own_sequences_are_left_out_by_habit_unless_asked_for(name):
    history = [tuple("abcd")]
    habit, anything, new = (
        spelled(fitted(name).recommend(history, 11, own=own)) for own in (None, True, False)
    )
    assert "abcd" in anything and "abcd" not in habit
    assert {"abc", "bcd", "abd"} <= set(habit)
    assert not {"abcd", "abc", "bcd", "abd"} & set(new)


def test_a_saved_model_remembers_to_leave_out_own_sequences(tmp_path):
    model = seqrec.Popular().fit(CORPUS)
    model.own_ = False
    model.save(tmp_path / "model")
    model = seqrec.load_model(tmp_path / "model")
    assert "abc" not in spelled(model.recommend([tuple("abcd")]))
    assert "abc" in spelled(model.recommend([tuple("abcd")], own=True))


@pytest.mark.parametrize("name", ["fasttext", "tfidf"])
def test_a_search_goes_past_the_sequences_that_are_ruled_out(name):
    everything = fitted(name).recommend([("a", "b", "e")], 11)
    ranked = spelled(everything[everything["source"] == name])
    recs = fitted(name).recommend([("a", "b", "e")], 2, block=["a"])
    assert spelled(recs) == [each for each in ranked if "a" not in each][:2]
    assert set(recs["source"]) == {name}


def test_a_plain_list_is_one_users_history():
    history = CORPUS[CORPUS["user_id"] == "eve"]
    model, plain = fitted("knn"), [list(each) for each in history["sequence"]]
    assert spelled(model.recommend(plain)) == spelled(model.recommend(history))
    assert spelled(model.recommend([])) == spelled(fitted("popular").recommend())
    asked = model.recommend(plain, 1, resume=True, queries=pd.DataFrame({"query_id": [1, 2]}))
    assert [each[:2] for each in spelled(asked)] == ["ce", "ce"]


@pytest.mark.parametrize("name", [*RIVALS, "consensus"])
def test_a_session_with_an_item_that_is_new_can_be_continued(name):
    recs = fitted(name).recommend([("a", "new"), ("b", "newer")], 3, resume=True, end="new")
    assert [(*each[:2], each[-1]) for each in recs["sequence"]] == [("b", "newer", "new")] * 3


def test_ids_as_text_or_floats_meet_whole_numbers():
    corpus = pd.DataFrame({"user_id": [1, 2], "sequence": [(7, 8, 9), (7, 5, 9)]})
    model = seqrec.Popular().fit(corpus)
    recs = model.recommend(k=1, start=["7"], end="9", length="3", block=["8", 4])
    assert recs["sequence"].tolist() == [(7, 5, 9)]
    cells = {
        "user_id": [2, None],
        "start": ['["7", 8]', "7"],
        "end": [None, 9],
        "length": [3, None],
    }
    queries = pd.DataFrame({"query_id": ["x", "y"], **cells})
    recs = model.recommend(corpus, 1, queries=queries, untouched=True)
    assert recs[["user_id", "sequence"]].values.tolist() == [[2, (7, 8, 8)], [None, (7, 8, 9)]]
    with pytest.raises(SeqrecError, match="unknown start '007'"):
        model.recommend(start="007")


def test_an_id_may_look_like_the_beginning_of_a_list():
    model = seqrec.Popular().fit(table(ann=[["[live] intro", "b"]]))
    assert model.recommend(k=1, start="[live] intro")["sequence"].item() == ("[live] intro", "b")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"start": ("a", "z")}, "unknown start 'z'"),
        ({"end": "z"}, "unknown end 'z'"),
        ({"end": ("a", "b")}, "expected one id"),
        ({"start": ("a", "b"), "length": 2}, "ask for 3 or more"),
        ({"start": "a", "resume": True}, "ask for one"),
        ({"resume": True}, "no sequence to continue"),
        ({"length": 3, "allow": ["a", "b"], "revisits": False}, r"too few items .*2, of 3"),
        ({"allow": []}, "too few items"),
        ({"revisits": "no"}, "True or False"),
        ({"history": "abc"}, "list of sequences"),
        ({"history": ["a", "b"]}, "tuple or list"),
        ({"queries": pd.DataFrame({"start": ["a"]})}, "lacks the column query_id"),
        ({"queries": pd.DataFrame(columns=["query_id", "end", "end"])}, "two columns"),
        ({"queries": pd.DataFrame({"query_id": [1, 1]})}, "used twice"),
        ({"queries": pd.DataFrame({"query_id": [1, None]})}, "no query_id"),
        ({"queries": pd.DataFrame({"query_id": [1]}), "users": ["ann"]}, "not both"),
        *[
            ({"length": bad}, "range of them")
            for bad in (0, 2.5, "6-3", "x", (1, 2, 3), True, 1001)
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_met_is_refused(asked, message):
    with pytest.raises(SeqrecError, match=message):
        fitted("markov").recommend(**asked)


def test_the_other_rows_of_a_table_are_still_answered(caplog):
    rows = [
        ("good", "a", "", "2-3"),
        ("stranger", "z", "", ""),
        ("cramped", '["a", "b"]', "", "2"),
        ("garbled", "a", "", "many"),
        ("direct", "a", "c", "2"),
    ]
    queries = pd.DataFrame(rows, columns=["query_id", "start", "end", "length"])
    with caplog.at_level(logging.WARNING, "seqrec"):
        recs = fitted("markov").recommend(k=3, queries=queries, length=5)
    assert recs["query_id"].tolist() == ["good"] * 3 + ["direct"]
    expected = ["'stranger': unknown start 'z'", "'cramped': a length of 2", "'garbled': length"]
    expected.append("1 of 2 lists is short")
    assert all(part in line for part, line in zip(expected, caplog.messages, strict=True))
    assert fitted("markov").recommend(queries=queries[:0]).empty
    assert fitted("markov").recommend(queries=queries[1:2]).empty


def test_a_user_with_nothing_to_continue_does_not_stop_the_others(caplog):
    with caplog.at_level(logging.WARNING, "seqrec"):
        recs = fitted("knn").recommend(CORPUS, 2, ["nobody", "ann"], resume=True)
    assert recs["user_id"].tolist() == ["ann", "ann"]
    assert "user 'nobody': there is no sequence to continue" in caplog.text


def test_a_custom_model_takes_queries_if_it_asks_for_them():
    @dataclass(eq=False)
    class Deaf(seqrec.CustomModel):
        own: bool = False  # a setting of its own, which is not the option

        def suggest(self, history, k):
            return [(history[-1], 1.0)]

    class Stepping(seqrec.CustomModel):
        def suggest(self, history, k, query):
            steps = [(*query.start, each, query.end) for each in "edcba" if query.allows(each)]
            return [(each, 1.0) for each in steps if query.accepts(each)]

    assert spelled(Deaf().fit(CORPUS).recommend([("b", "a")], 1)) == ["ba"]
    with pytest.raises(SeqrecError, match="cannot obey the option block"):
        Deaf().fit(CORPUS).recommend(CORPUS, block=["a"])
    recs = Stepping().fit(CORPUS).recommend([("d",)], 2, start="a", end="b", block="e", own=False)
    assert spelled(recs) == ["acb", "abb"]


@pytest.mark.parametrize("name", MODELS)
def test_a_bots_session_is_given_to_nobody_and_moves_no_list(name):
    session = np.random.default_rng(0).choice([*ITEMS[::-1], "spam"], 20_000).tolist()
    spoilt = pd.concat([table(bot=[session]), CORPUS], ignore_index=True)
    recs = MODELS[name]().fit(spoilt).recommend(spoilt)
    assert recs["sequence"].map(len).max() < 100
    assert (recs["user_id"] == "bot").sum() == 10
    others = recs[recs["user_id"] != "bot"].reset_index(drop=True)
    pd.testing.assert_frame_equal(others, fitted(name).recommend(CORPUS))
