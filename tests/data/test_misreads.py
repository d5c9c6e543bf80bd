"""Logs in the shapes of real exports that are easy to misread. Every value is invented."""

import logging
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from seqrec import SeqrecError, load, sessionize
from seqrec.data import item_names, likely_target, read_names, read_recommendations, read_users

PAIR = "user_id=1,item_id=2"


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "log.csv").write_text(text, "utf-8")
        return tmp_path / "log.csv"

    return file


def rows(log):
    return [" ".join(pair) for pair in zip(log["user_id"], log["item_id"], strict=True)]


def sequences(log):
    return ["".join(sequence) for sequence in sessionize(log)["sequence"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 501\n2 1\n1 2\n", ["1 501", "2 1", "1 2"]),
        ("1\t1\t5\n1\t2\t4\n", ["1 1", "1 2"]),
        ("11::0901::8\n12::A: b::7\n", ["11 0901", "12 A: b"]),
        ("1,7,a;b\n2,8,c;d\n", ["1 7", "2 8"]),
        ("ann,video\nbo,user\n", ["ann video", "bo user"]),
        ("Kunde,Ware\n71,tea\n72,jam\n", ["71 tea", "72 jam"]),
        ("Kunde;Ware\nk1;tea\nk2;jam\n", ["k1 tea", "k2 jam"]),
        ("V1,V2\n71,5\n72,6\n", ["71 5", "72 6"]),
        ("Bericht,\n,\nKunde,Ware\n71,tea\n", ["71 tea"]),
        ("Report\nuser,item\nann,tea\n", ["ann tea"]),
    ],
)
def test_numbered_columns_lose_no_event_and_gain_no_header(file, text, expected):
    assert rows(load(file(text), PAIR)) == expected


#: A log that leaves something open, with the option that its refusal must name, and the outcome.
TIMED = "user,item,time\nu,a,{}\nu,b,{}\n".format
OPEN = [
    (TIMED("6-4", "6-5"), "--year 2024 --monthfirst", "2024-06-05"),
    (TIMED("12-31", "1-2"), "--year 2024 --monthfirst", "2025-01-02"),
    (TIMED("4-Jun", "5-Jun"), "--year 2024", "2024-06-05"),
    (TIMED("Jun 4 10:00:00", "Jun 5 11:00:00"), "--year 2024", "2024-06-05 11:00"),
    (
        TIMED("24/01/31 23:50", "24/02/01 00:05"),
        '--time-format "%y/%m/%d %H:%M"',
        "2024-02-01 00:05",
    ),
    (TIMED("23-12-31", "24-01-01"), '--time-format "%y-%m-%d"', "2024-01-01"),
    (TIMED(240131, 241224), "--time-format %y%m%d", "2024-12-24"),
    (TIMED(31012024, 1022024), "--time-format %d%m%Y", "2024-02-01"),
    (TIMED("0829", "1111"), "--time-format %m%d --year 2024", "2024-11-11"),
    (TIMED(2401311030, 2402011030), "--time-format %y%m%d%H%M", "2024-02-01 10:30"),
    (
        "user,item,month,day\nu,a,6,4\nu,b,6,15\n",
        '--columns timestamp=month+day --time-format "%m %d" --year 2024',
        "2024-06-15",
    ),
    (
        "user,item,day,month,year,hour\nu,a,4,6,2023,7\n",
        '--columns timestamp=year+month+day+hour --time-format "%Y %m %d %H"',
        "2023-06-04 07:00",
    ),
    ("user,item,ts\nu,a,60\nu,,120\n", "--keep going", "1970-01-01 00:01"),
    ("user,item,ts\nu,a,60\nu,b,\n", "--keep going", "1970-01-01 00:01"),
    ("user,item,date\nu,a,1\nu,b,3\n", "--time-unit D", "1970-01-04"),
    ("user,item,rated_on\nu,a,880000000\n", "--columns timestamp=rated_on", "1997-11-20 04:26:40"),
    ("user,item,Zeit der Tat\nu,a,1704189600\n", "--columns timestamp=3", "2024-01-02 10:00"),
    ("guest,item,time\nu,a,2024-01-02\n", "--columns user_id=", "2024-01-02"),
    ('user\titem\tts\nu\t"a\t0\nu\tb"\t60\n', "--no-quotes", "1970-01-01 00:01"),
    ('user,item,ts\nu,"a,0\nu,b,60\n', "--no-quotes", "1970-01-01 00:01"),
]


def keywords(flags):
    """The keywords of ``load`` for these options of the command line."""
    words, options = iter(shlex.split(flags)), {}
    switches = {"--monthfirst": "dayfirst", "--no-quotes": "quotes"}
    for flag in words:
        if flag in switches:
            options[switches[flag]] = False
        else:
            options[flag[2:].replace("-", "_")] = (int if flag == "--year" else str)(next(words))
    return options


@pytest.mark.parametrize(("text", "advice", "last"), OPEN, ids=range(len(OPEN)))
def test_what_is_open_is_refused_with_an_option_that_works(file, text, advice, last):
    with pytest.raises(SeqrecError, match=re.escape(advice)):
        load(file(text))
    assert load(file(text), **keywords(advice))["timestamp"].iloc[-1] == pd.Timestamp(last)


@pytest.mark.parametrize("first", ["Kunde,Ware,Zahl", "0,1,2"])
def test_a_first_row_that_may_be_either(file, first):
    path = file(f"{first}\nann,tea,x\nann,jam,y\nbo,tea,z\n")
    with pytest.raises(SeqrecError, match="--header or --no-header"):
        load(path, PAIR)
    assert [len(load(path, PAIR, header=header)) for header in (True, False)] == [3, 4]


def test_a_file_without_a_header_is_told_to_number_its_columns(file, caplog):
    path = file("2020-02-01 00:00:00 UTC,view,7001,301\n2020-02-01 00:00:05 UTC,cart,7001,301\n")
    with pytest.raises(SeqrecError, match=r"number its columns.* 3 is '7001'"):
        load(path)
    load(path, "user_id=4,item_id=3")
    assert "--columns timestamp=1" in caplog.text
    assert "--columns action=2" in caplog.text
    load(file("196\t242\t3\t881250949\n"), PAIR)
    assert "--columns timestamp=4" in caplog.text


def test_columns_that_must_not_go_unread(file):
    recbole = "user_id:token\titem_id:token\trating_time:float\n1\t2\t880000000\n"
    assert load(file(recbole))["timestamp"][0].year == 1997
    assert load(file("user,item,kind\nu,a,view\nu,a,buy\n"))["action"].tolist() == ["view", "buy"]
    analytics = "event_timestamp,user_pseudo_id,ga_session_id,item_id\n1,u,7,a\n2,u,8,b\n"
    assert sequences(load(file(analytics))) == ["a", "b"]


VISITS = """session_id;user_id;item_id;timeframe;eventdate
1;{0};c;900;2016-03-01
1;{0};a;10;2016-03-01
1;{0};b;50;2016-03-01
2;{0};d;20;2016-03-02
3;55;e;30;2016-03-03
"""


@pytest.mark.parametrize("nobody", ["", "NA", "NULL", r"\N", "(not set)"])
def test_anonymous_sessions_share_no_user(file, nobody, caplog):
    log = load(file(VISITS.format(nobody)))
    assert log["user_id"].unique().tolist() == ["guest 1", "guest 2", "55"]
    assert "counted 2 guests" in caplog.text
    assert "--columns order=timeframe" in caplog.text
    assert sequences(load(file(VISITS.format(nobody)), "order=timeframe")) == ["abc", "d", "e"]


@pytest.mark.parametrize(
    ("nobody", "other"), [("null", "u17"), ("anonymous", "ann"), ("-1", "17"), ("NULL", "a@b.org")]
)
def test_guests_among_ids_that_are_no_numbers(file, nobody, other):
    text = f"session,user,item\n1,{nobody},a\n2,{nobody},b\n3,{other},a\n4,{other},b\n"
    assert load(file(text))["user_id"].tolist() == ["guest 1", "guest 2", other, other]


def test_guests_among_whole_numbers(tmp_path):
    table = pd.DataFrame({"session": [1, 2, 3], "user": [-1, -1, 5], "item": "a"})
    table.to_parquet(tmp_path / "log.parquet")
    assert load(tmp_path)["user_id"].tolist() == ["guest 1", "guest 2", "5"]


def test_analytics_know_guests_by_their_browser(file):
    header = "user_id,user_pseudo_id,ga_session_id,item_id\n"
    log = load(file(header + ",1.10,7,a\n,2.20,7,b\n,1.10,8,c\nann,3.3,9,d\nann,3.3,9,(not set)\n"))
    assert rows(log) == ["guest 1.10 a", "guest 2.20 b", "guest 1.10 c", "ann d"]
    assert list(log) == ["user_id", "item_id", "session_id"]


@pytest.mark.parametrize(
    "text",
    [
        "TRANSACTION_DT,CUSTOMER_ID,PRODUCT_ID\n1/31/2024,u,a\n",
        "user_id,parent_asin,timestamp\nu,a,1706659200000\n",
        "Name,Email,Created at,Lineitem sku\n#1,u,2024-01-30 19:00:00 -0500,a\n",
        "user,item,date,time\nu,a,20240131,00:00:00\n",
        "ts,ip_addr,spotify_track_uri\n2024-01-31T00:00:00Z,0,a\n",
    ],
)
def test_usual_exports_need_no_option(file, text):
    log = load(file(text))
    assert log.loc[0, ["item_id", "timestamp"]].tolist() == ["a", pd.Timestamp("2024-01-31")]


def test_a_date_of_the_user_or_item_is_ignored(file):
    log = load(file("user,item,signup_date,release_date\nu,a,2020-01-01,1999-05-05\n"))
    assert list(log) == ["user_id", "item_id"]


def test_names_and_users_under_other_headers(file):
    assert read_names(file("anime_id,name,genre\n1,Tea,x\n")).to_dict() == {"1": "Tea"}
    assert item_names(file("session_id,page,name\n1,home,Ann\n")).empty
    assert read_users(file("id|name\n1|Ann\n")) == ["1"]


def test_a_list_is_not_taken_for_one_item(file):
    path = file("user_id,item_id\nu,['a' 'b']\n")
    with pytest.raises(SeqrecError, match="give each event a row"):
        load(path)
    with pytest.raises(SeqrecError, match="--columns sequence=2"):
        read_recommendations(path)
    assert read_recommendations(path, columns="sequence=2")["sequence"][0] == ("a", "b")


def test_a_user_may_be_called_na(file):
    assert set(load(file(VISITS.format("NA")), keep="guests")["user_id"]) == {"NA", "55"}
    text = "".join(f"{user},a,{session}\n" for user in ("NA", "0108", "1e5") for session in "12")
    assert set(load(file("user,item,session\n" + text))["user_id"]) == {"NA", "0108", "1e5"}


def test_guests_without_a_session_are_left_out_aloud(file, caplog):
    path = file("InvoiceNo,StockCode,Description,CustomerID\n1,A1,MUG,501\n2,A2,CUP,\n")
    assert rows(load(path)) == ["501 A1"]
    assert "left out 1 row of guests" in caplog.text
    assert rows(load(path, "session_id=InvoiceNo")) == ["501 A1", "guest 2 A2"]
    assert item_names(path).to_dict() == {"A1": "MUG", "A2": "CUP"}


def test_logs_without_a_user_column(file):
    assert rows(load(file("SessionId\tItemId\tPrice\n1\ta\t5\n2\tb\t5\n"))) == ["1 a", "2 b"]
    assert rows(load(file("1,a\n2,b\n"), "session_id=1,item_id=2")) == ["1 a", "2 b"]
    listener = '[{"endTime": "2021-02-01 10:03", "artistName": "Band", "trackName": "a"}]'
    assert rows(load(file(listener))) == ["user a"]
    with pytest.raises(SeqrecError, match="--columns user_id=NAME"):
        load(file("session,Kunde,item\n1,ann,a\n1,ann,b\n2,ann,c\n"))


def test_parts_are_read_by_number_and_keep_their_ids(tmp_path):
    for part in range(12):
        pd.DataFrame({"user": ["u"], "item": [part]}).to_parquet(tmp_path / f"part.{part}.parquet")
    assert load(tmp_path)["item_id"].tolist() == list(range(12))
    pd.DataFrame({"user": ["u"], "item": ["007"]}).to_parquet(tmp_path / "part.12.parquet")
    with pytest.raises(SeqrecError, match=r"the parts of .* differ"):
        load(tmp_path)


@pytest.mark.parametrize("users", [["007", "7", "a b"], [7, 8]])
def test_a_folder_for_each_user(tmp_path, users):
    pd.DataFrame({"user_id": users, "item": "a"}).to_parquet(tmp_path, partition_cols=["user_id"])
    assert sorted(load(tmp_path)["user_id"]) == users


def test_parts_as_hive_names_them(tmp_path):
    pd.DataFrame({"user": ["u"], "item": ["a"]}).to_parquet(tmp_path / "000000_0")
    assert rows(load(tmp_path)) == ["u a"]
    (tmp_path / "notes.txt").write_text("for May")
    with pytest.raises(SeqrecError, match="name one file"):
        load(tmp_path)


def test_times_that_a_small_float_has_rounded():
    with pytest.raises(SeqrecError, match=r"float32.*lost digits"):
        load(pd.DataFrame({"user": 1, "item": 2, "ts": np.float32([1_700_000_001])}))


def test_extreme_fields(file):
    assert len(load(file("user,item,note\nu,a," + "x" * 2_000_000 + '\nu,b,"c\nd"\n'))) == 2
    with pytest.raises(SeqrecError, match="nested too deeply"):
        load(file('{"user":1,"item":' + "[" * 20_000 + "]" * 20_000 + "}"))


def test_one_line_says_what_was_read(file, caplog):
    caplog.set_level(logging.INFO, "seqrec")
    load(file("Customer,SKU,date\n" + "u,a,2024-01-01\nu,b,2024-01-05\nv,a,2024-01-09\n" * 2))
    assert caplog.messages == [
        "Read log.csv, 3 events: 2 users ('Customer'), 2 items ('SKU'), from 2024-01-01 to "
        "2024-01-09 ('date'); merged 3 rows of a doubled export (--keep copies keeps them)."
    ]


@pytest.mark.parametrize(
    ("actions", "target"),
    [
        ("buy_now_click order_cancelled purchase", "purchase"),
        ("buy_now_click orderCancelled orderPlaced add_to_cart", "orderPlaced"),
        ("view_item begin_checkout add_to_cart remove_from_cart", "add_to_cart"),
        ("seen seen seen shared shared unshared", "shared"),
    ],
)
def test_the_target_is_the_goal_itself(actions, target):
    assert likely_target(pd.DataFrame({"action": actions.split()})) == target
