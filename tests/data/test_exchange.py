"""Recommendations, users and names, to and from files."""

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqrec import SeqrecError, load
from seqrec.data import (
    item_names,
    log_columns,
    read_items,
    read_names,
    read_queries,
    read_recommendations,
    read_users,
    write_recommendations,
)

IDS = ["0108", "108", "NA", "null", "1e5", "=1+1", "#N/A", "<script>", 'a,"b"', "東京", "9" * 19]
ITEMS = pd.DataFrame({"user_id": IDS, "rank": 1, "item_id": IDS, "score": 0.5, "source": "als"})
LISTS = ITEMS.rename(columns={"item_id": "sequence"}).assign(sequence=[(id, "x", id) for id in IDS])


@pytest.fixture
def file(tmp_path):
    def file(text, name="file.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return file


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "tsv", "XLSX", "parquet"])
@pytest.mark.parametrize("recs", [ITEMS, LISTS], ids=["items", "sequences"])
def test_round_trip(tmp_path, suffix, recs):
    write_recommendations(recs, tmp_path / f"recs.{suffix}")
    pd.testing.assert_frame_equal(read_recommendations(tmp_path / f"recs.{suffix}"), recs)


@given(st.lists(st.text(' \t\r\n",;|a0é', min_size=1), min_size=1, max_size=4))
def test_a_csv_holds_any_id_exactly(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "exact.csv"
    recs = LISTS[:1].assign(user_id=ids[0], sequence=[tuple(ids)])
    write_recommendations(recs, path)
    pd.testing.assert_frame_equal(read_recommendations(path), recs)


def test_the_csv_layout(tmp_path):
    write_recommendations(LISTS[:1], tmp_path / "recs.csv")
    lines = (tmp_path / "recs.csv").read_text().splitlines()
    assert lines[:2] == ["user_id,rank,position,item_id,score,source", "0108,1,1,0108,0.5,als"]


def test_workbook_ids_are_text_cells(tmp_path):
    write_recommendations(ITEMS.assign(user_id=2**63 - 1), tmp_path / "recs.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "recs.xlsx").active
    assert {cell.data_type for cell in sheet["A"] + sheet["C"]} == {"s"}
    assert (sheet["A2"].value, sheet["B2"].value) == (str(2**63 - 1), 1)


def test_a_failed_write_leaves_the_old_file(file):
    path = file("old", "recs.xlsx")
    with pytest.raises(SeqrecError, match="cannot hold the item_id"):
        write_recommendations(ITEMS.assign(item_id="a\x07"), path)
    assert [other.read_text() for other in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "text",
    [
        "User;Rank;Position;Item\nu;1;0;c\nu;0;1;b\nu;0;0;a\n",
        "user, rank, position, item\nu, 1, 1, a\nu, 1, 2, b\nu, 2, 1, c\n",
        "user,sequence,score\nu,\"('c',)\",0.1\nu,\"('a', 'b')\",0.9\n",
        '{"user":"u","sequence":["a","b"]}\n{"user":"u","sequence":["c"]}\n',
    ],
)
def test_other_tools_layouts(file, text):
    recs = read_recommendations(file(text))
    assert recs.iloc[:, :3].to_numpy().tolist() == [["u", 1, ("a", "b")], ["u", 2, ("c",)]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,rank,position,item\nu,1,1,a\nu,1,1,b\n", "line 3: this place"),
        ("user,rank,item\nu,1.5,a\n", "line 2: rank must be a whole number"),
        ("user,position,item\nu,1,a\n", "position but no rank"),
        ("user,sequence\nu,a b\n", "line 2: write the sequence"),
        ("user,rank\nu,1\n", "no column item_id or sequence"),
    ],
)
def test_unclear_recommendations(file, text, message):
    with pytest.raises(SeqrecError, match=message):
        read_recommendations(file(text))


def test_items_with_tied_ranks_stay_items(file):
    recs = read_recommendations(file("user,rank,item\nu,2,c\nu,1,b\nu,1,a\n"))
    assert recs["item_id"].tolist() == ["b", "a", "c"]


def test_users(file):
    assert read_users(file('\ufeff007\r\n\r\nNA\nDoe, J\n"a,b"\n007')) == [
        "007",
        "NA",
        "Doe, J",
        "a,b",
    ]
    assert read_users(file("user_id\n007\nDoe J\n")) == ["007", "Doe J"]
    assert read_users(file("age;Customer ID\n30;007\n")) == ["007"]
    assert read_users(file("ann\nuser\nbo\n")) == ["ann", "user", "bo"]
    with pytest.raises(SeqrecError, match="empty"):
        read_users(file("\n"))


def test_tables_of_names(file):
    assert item_names(file("SKU;Title\n007;$\\alpha$\n7;\n")).to_dict() == {"007": "$\\alpha$"}
    assert read_names(file("007,Tea\n7,Jam\n")).to_dict() == {"007": "Tea", "7": "Jam"}
    pois = file(
        "F7 | Florence | Ponte Vecchio | Arno, Firenze | 43.76 | 11.25\n", "PoIs-FLORENCE.txt"
    )
    assert item_names(pois).to_dict() == {"F7": "Ponte Vecchio"}
    with pytest.raises(SeqrecError, match="item_id and name"):
        read_names(file("a,b,c\n1,2,3\n"))


def test_names_in_a_log_are_the_items_never_the_users(file):
    assert item_names(file("user,name,item,item name\nu,Ann,7,Tea\n")).to_dict() == {"7": "Tea"}
    assert item_names(file("user,name,item\nu,Ann,7\n")).empty
    assert item_names(file("guest,name,item\nu,Ann,7\n"), columns="user_id=guest").empty
    assert item_names(file("1,7\n"), columns="user_id=1,item_id=2").empty
    assert item_names("deskdrop").empty


def test_tables_of_names_as_they_are_published(file):
    assert read_names(file("movie_id,movie_title,year\n1,Heat,1995\n")).to_dict() == {"1": "Heat"}
    assert read_names(file("1::Heat: a film::Crime\n")).to_dict() == {"1": "Heat: a film"}
    assert item_names(file("user,item,title\nu,7,Tea\n")).to_dict() == {"7": "Tea"}


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n1,Ann\n2,Bob\n",
        "Users to write to\n\nid;name\n1;Ann\n2;Bob\n",
        "Users to write to\nuser_id\n1\n2\n",
        "Users to write to\n\n1\n2\n",
    ],
)
def test_a_list_of_users_with_names_or_a_title(file, text):
    assert read_users(file(text), known=[1, 3]) == ["1", "2"]


def test_a_list_of_ids_of_which_none_is_known(file):
    with pytest.raises(SeqrecError, match=r"such as '1,Ann'.* head their column user_id"):
        read_users(file("1,Ann\n2,Bob\n"), known=["1", "2"])
    assert read_items(file("title,sku\nTea,007\n"), known=["007"]) == ["007"]


@pytest.mark.parametrize("saved", ["utf-8", "utf-16"])
def test_an_encoding_reaches_each_file_that_needs_it(tmp_path, saved):
    (tmp_path / "a").write_text("user,item\nZoë,é\n", saved)
    assert read_users(tmp_path / "a", "utf-16") == ["Zoë"]
    assert read_recommendations(tmp_path / "a", encoding="utf-16")["item_id"][0] == "é"


@pytest.mark.parametrize("cell", ["['1' '2']", "[1 2]", "(1, 2)", "[np.str_('1'), np.int64(2)]"])
def test_lists_as_numpy_prints_them(file, cell):
    assert read_recommendations(file(f'user,sequence\nu,"{cell}"\n'))["sequence"][0] == ("1", "2")


@pytest.mark.parametrize("cell", ["['1' ... '9']", "[['1'], ['2']]", "['1''2']", "[None]"])
def test_what_is_no_list_of_ids(file, cell):
    with pytest.raises(SeqrecError, match="write the sequence"):
        read_recommendations(file(f'user,sequence\nu,"{cell}"\n'))


@pytest.mark.parametrize("columns", ["user_id=guest,item_id=room,action=", "user_id=1,item_id=3"])
@pytest.mark.parametrize("header", ["guest,rank,room", "user_id,rank,item_id"])
def test_one_columns_option_serves_the_lists_and_the_truth(file, columns, header):
    path = file(f"{header}\n7,1,8\n")
    assert read_recommendations(path, columns=columns).iloc[0].tolist() == ["7", 1, "8"]
    assert load(path, log_columns(columns + ",rank=2")).iloc[0].tolist() == ["7", "8"]


def test_the_truths_numbers_do_not_reach_lists_with_a_header(file):
    recs = read_recommendations(file("user,rank,item\nu,1,a\n"), columns="user_id=1,item_id=2")
    assert recs["item_id"].tolist() == ["a"]


def test_only_the_last_suffix_counts(tmp_path):
    write_recommendations(ITEMS, tmp_path / "from.tsv.lists.csv")
    assert "\t" not in (tmp_path / "from.tsv.lists.csv").read_text("utf-8")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_answers_to_queries_with_reasons_and_names(tmp_path, suffix):
    path = tmp_path / f"recs.{suffix}"
    recs = LISTS[:2].assign(because=[("a", 1), None], query_id=["q1", "q2"])
    recs["user_id"] = pd.Series([7, None], dtype=object)
    write_recommendations(recs, path, pd.Series({"x": "=1+1"}))
    rows = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[suffix](path)
    assert " ".join(rows) == "query_id user_id rank position item_id score source because item_name"
    assert rows.iloc[1, -2:].tolist() == ['["a", "1"]', "=1+1"]
    back = read_recommendations(path)
    assert back[["query_id", "sequence"]].equals(recs[["query_id", "sequence"]])
    assert str(back["user_id"][0]) == "7"


def test_queries(file, caplog):
    text = 'Query ID;start;end;length;lenght\n1;"[""a"", 7]";007;3-6;\n2;;;;4\n'
    queries = read_queries(file(text))
    assert queries.iloc[0].tolist() == ["1", '["a", 7]', "007", "3-6"]
    assert queries.iloc[1, 1:].isna().all()
    assert "ignored 'lenght'" in caplog.text
    with pytest.raises(SeqrecError, match="line 3: the query_id '1' is taken"):
        read_queries(file("query_id,end\n1,a\n1,b\n"))
    with pytest.raises(SeqrecError, match="needs a header with query_id"):
        read_queries(file("start,end\na,b\n"))
