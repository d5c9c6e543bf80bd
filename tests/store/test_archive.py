import json
import pickle
from datetime import date
from decimal import Decimal
from io import BytesIO
from uuid import UUID
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from seqrec import SeqrecError
from seqrec.core.archive import VERSION, read_archive, write_archive


@pytest.fixture(scope="module")
def reload(tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "box"

    def reload(value):
        write_archive({"value": value}, path)
        return read_archive(path)["value"]

    return reload


@pytest.fixture
def saved(tmp_path):
    write_archive({"value": np.arange(500)}, tmp_path / "box")
    return tmp_path / "box"


def rewrite(path, name, change):
    with ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)


plain = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()


@given(st.recursive(plain, lambda v: st.lists(v) | st.tuples(v, v) | st.dictionaries(plain, v)))
def test_python_values_return_exactly(reload, value):
    assert repr(reload(value)) == repr(value)


IDS = [
    pd.Index(["0108", "108", "NA", "", "東京"]),
    pd.Index([-(2**63), 7]),
    pd.Index([2**64 - 1, 7], dtype="uint64"),
    pd.Index([1, 2], dtype="int32", name="item_id"),
    pd.Index([1, None], dtype="Int64"),
    pd.Index([1, "1", 1.5, 2**80, None], dtype=object),
    pd.Index(["a", "b"], dtype=object),
    pd.Index([(1, "a"), (2, "b")], tupleize_cols=False),
    pd.Index([b"\xff", UUID(int=5), Decimal("1.10"), date(2020, 1, 2), pd.Timestamp(5)]),
    pd.CategoricalIndex(["b", "a"], categories=["c", "b", "a"]),
    pd.date_range("2020", periods=2, tz="Europe/Rome", unit="s")[[0, 1]],
    pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["x", None]),
    pd.Index([], dtype=object),
]


@pytest.mark.parametrize("ids", IDS, ids=lambda ids: str(ids.dtype))
def test_ids_keep_their_types(reload, ids):
    back = reload(ids)
    pd.testing.assert_index_equal(back, ids)
    assert list(map(type, back)) == list(map(type, ids))
    frame = pd.DataFrame({"id": pd.Series(ids.to_flat_index()), 5: 0.5}).set_axis(ids)
    pd.testing.assert_frame_equal(reload(frame), frame)


def test_arrays_keep_their_types_and_are_stored_once(reload):
    matrix, inner = sparse.csr_array(np.eye(2, 3, dtype=np.float32)), np.ones((2, 2), "int8")
    back, scalar, first, second = reload([matrix, np.float32(0.1), inner, inner])
    assert back.dtype == np.float32 and (back != matrix).nnz == 0
    assert repr(scalar) == repr(np.float32(0.1))
    assert first is second
    np.testing.assert_array_equal(first, inner, strict=True)


def test_keys_that_are_data_name_no_array(tmp_path):
    arrays = {"../up": np.ones(1), "a b": np.zeros(2), 7: np.arange(3)}
    write_archive({"by_id": arrays}, tmp_path / "box")
    with ZipFile(tmp_path / "box") as archive:
        assert archive.namelist() == ["by_id.npy", "by_id.1.npy", "by_id.2.npy", "seqrec.json"]
    np.testing.assert_equal(read_archive(tmp_path / "box")["by_id"], arrays)


def test_a_failed_save_leaves_the_old_file(saved):
    before = saved.read_bytes()
    with pytest.raises(SeqrecError, match="holds a function"):
        write_archive({"value": [np.ones(3), lambda: 0]}, saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_cut_anywhere_or_changed_is_named(saved):
    whole = saved.read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]
    for content in [flipped, *(whole[:size] for size in range(0, len(whole), 97))]:
        saved.write_bytes(content)
        with pytest.raises(SeqrecError, match="cut short or damaged"):
            read_archive(saved)


def test_a_newer_format_is_named(saved):
    rewrite(saved, "seqrec.json", lambda _: json.dumps({"version": VERSION + 1}))
    with pytest.raises(SeqrecError, match=r"too new.*upgrade"):
        read_archive(saved)


def test_other_files_are_named(saved):
    saved.write_bytes(pickle.dumps([1]))
    with pytest.raises(SeqrecError, match="not a seqrec model"):
        read_archive(saved)
    with pytest.raises(SeqrecError, match="no saved model"):
        read_archive(saved.with_name("absent"))


def test_a_pickled_array_is_refused(saved):
    pickled = BytesIO()
    np.save(pickled, np.array([{}], dtype=object), allow_pickle=True)
    rewrite(saved, "value.npy", lambda _: pickled.getvalue())
    with pytest.raises(SeqrecError, match="damaged"):
        read_archive(saved)


def test_an_edited_description_is_refused(saved):
    rewrite(saved, "seqrec.json", lambda text: text.replace(b'"value":', b'"other":'))
    with pytest.raises(SeqrecError, match="damaged"):
        read_archive(saved)
