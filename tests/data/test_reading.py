"""A log gives the same table however it was saved, or an error that names the cause."""

import bz2
import gzip
import json
import lzma
import zipfile
from decimal import Decimal
from uuid import UUID

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqrec import SeqrecError, load
from seqrec.data import item_names

CLEAN = """user_id,item_id,timestamp,action
ann,0108,2024-01-02 10:00:00,view
ann,108,2024-01-13 11:00:00,buy
bo,Città,2024-02-03 15:30:00,view
"""
TIMES = ["2024-01-02 10:00", "2024-01-13 11:00", "2024-02-03 15:30"]
EXPECTED = pd.DataFrame(
    {
        "user_id": ["ann", "ann", "bo"],
        "item_id": ["0108", "108", "Città"],
        "timestamp": pd.to_datetime(TIMES).as_unit("us"),
        "action": ["view", "buy", "view"],
    }
)
HEADER, *ROWS = CLEAN.splitlines()
IDS = ["0108", "108", "NA", "null", "1e5", "100000", "nan", "東京", "Кремль", "=1+1"]
IDS += ["9223372036854775806", "9223372036854775807", "18446744073709551615"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / name, **options)

    return read


def timed(*times):
    return "user,item,time\n" + "".join(f'u,i,"{time}"\n' for time in times)


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "title": 'Events, by "user"\nExported: 2024-03-01\n\n' + CLEAN,
    "all at once": ("\ufeffReport;;;\n;;;\n" + CLEAN.replace(",", ";")).replace("\n", "\r\n\r\n"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", ", "),
    "usual names": "\n".join(["Customer ID,productId, Event Time ,EVENT-TYPE", *ROWS]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": "\n".join([HEADER, *[row + "," for row in ROWS]]),
    "joined files": "\n".join([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "note over two lines": "\n".join([HEADER + ",note", *[row + ',"a\nb"' for row in ROWS]]),
    "date and time apart": CLEAN.replace("timestamp", "date,time").replace(" ", ","),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "json lines": EXPECTED.to_json(orient="records", lines=True, date_format="iso"),
    "json array": EXPECTED.to_json(orient="records", indent=1, date_format="iso"),
    "parquet": EXPECTED.to_parquet(),
    "parquet, indexed": EXPECTED.set_index("user_id").to_parquet(),
    "parquet, categories": EXPECTED.astype({"item_id": "category"}).to_parquet(),
    "parquet, gzip": gzip.compress(EXPECTED.to_parquet()),
}


@pytest.mark.parametrize("habit", SAVED)
def test_saving_habits_change_nothing(read, tmp_path, habit):
    pd.testing.assert_frame_equal(read(SAVED[habit]), EXPECTED)
    assert item_names(tmp_path / "log.csv").empty


def test_zip_from_a_mac_and_parquet_in_parts(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("log.csv", CLEAN)
        archive.writestr("__MACOSX/._log.csv", "x")
    pd.testing.assert_frame_equal(load(tmp_path / "log.zip"), EXPECTED)
    (tmp_path / "parts").mkdir()
    EXPECTED[:2].to_parquet(tmp_path / "parts/0.parquet", index=False)
    EXPECTED[2:].to_parquet(tmp_path / "parts/1.parquet", index=False)
    pd.testing.assert_frame_equal(load(tmp_path / "parts"), EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_not_guessed(read, encoding):
    with pytest.raises(SeqrecError, match=r"line \d.*--encoding"):
        read(CLEAN.encode(encoding))
    pd.testing.assert_frame_equal(read(CLEAN.encode(encoding), encoding=encoding), EXPECTED)


def test_a_late_byte_of_another_encoding_is_found(read):
    with pytest.raises(SeqrecError, match=r"line 5002.*--encoding"):
        read(("user,item\n" + "a,b\n" * 5000 + "a,é\n").encode("cp1252"))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    rows = [["Report"], [], list(EXPECTED), *EXPECTED.replace("108", 108).to_numpy().tolist()]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], may=rows)
    pd.testing.assert_frame_equal(load(path), EXPECTED)
    assert item_names(path).empty
    workbook(path, may=rows[:4], june=rows)
    with pytest.raises(SeqrecError, match=r"'may' or 'june'.*--sheet"):
        load(path)
    pd.testing.assert_frame_equal(load(path, sheet="june"), EXPECTED)
    with pytest.raises(SeqrecError, match="did you mean 'june'"):
        load(path, sheet="jun")
    with pytest.raises(SeqrecError, match="row 7: item_id is empty"):
        load(workbook(path, may=[*rows, ["cy"]]))
    with pytest.raises(SeqrecError, match=r"row 2: item_id .* lost digits"):
        load(workbook(path, may=[["user", "item"], [1, 9223372036854775806]]))


def test_ids_come_back_as_typed(read):
    text = "user_id,item_id,session_id\n" + "".join(f"{id},{id},{id}\n" for id in IDS) + "a,b,\n"
    lines = "".join(json.dumps({"user": id, "item": id}) + "\n" for id in IDS)
    assert read(text)["session_id"].tolist()[:-1] == IDS
    assert read(text)["item_id"].tolist()[:-1] == read(lines)["user_id"].tolist() == IDS
    bare = '{"user":9223372036854775807,"item":1e5,"session":null}\n{"user":"x","item":1.0}'
    assert read(bare).to_numpy().tolist() == [["9223372036854775807", "1e5"], ["x", "1.0"]]


def test_long_numbers_beside_a_null_keep_their_digits(tmp_path):
    long = [2**63 - 2, 2**63 - 1, None]
    pq.write_table(pa.table({"user": [1] * 3, "item": [1] * 3, "session": long}), tmp_path / "a")
    assert load(tmp_path / "a")["session_id"].tolist()[:2] == long[:2]
    with pytest.raises(SeqrecError, match="lost digits"):
        load(pd.DataFrame({"user": 1, "item": 1, "session": long}))


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=5))
def test_what_pandas_writes_comes_back(tmp_path_factory, texts):
    frame = pd.DataFrame({"user_id": "u", "item_id": [f"<{text}>" for text in texts]})
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame.to_csv(path, index=False, lineterminator="\r\n")
    pd.testing.assert_frame_equal(load(path), frame)


SECONDS = [1704189600, 1705143600, 1706974200]
SPELT = {
    "offsets": ["2024-01-02T12:00:00+02:00", "2024-01-13T11:00:00Z", "2024-02-03T10:30:00-0500"],
    "offset, then none": ["2024-01-02T12:00+02:00", "2024-01-13 11:00", "2024-02-03 15:30:00.000"],
    "utc": [time + ":00 UTC" for time in TIMES],
    "slashes": [time.replace("-", "/") for time in TIMES],
    "day first": ["02.01.2024 10:00", "13.01.2024 11:00", "03.02.2024 15:30"],
    "month first": ["1/2/24 10:00 AM", "1/13/24 11:00 AM", "2/3/24 3:30 PM"],
    "months": ["2 Jan 2024 10:00", "January 13, 2024 11:00", "03-Feb-24 15:30"],
    "browsers": [
        "Tue Jan 02 2024 11:00:00 GMT+0100 (Central European Time)",
        "13/Jan/2024:11:00:00 +0000",
        "Sat, 03 Feb 2024 15:30:00 GMT",
    ],
    "digits": [20240102100000, 20240113110000, 20240203153000],
    "decimal comma": [f"{second},0" for second in SECONDS],
    **{f"epoch e{n}": [second * 10**n for second in SECONDS] for n in (0, 3, 6, 9)},
}


@pytest.mark.parametrize("form", SPELT)
def test_times(read, form):
    pd.testing.assert_series_equal(read(timed(*SPELT[form]))["timestamp"], EXPECTED["timestamp"])


@pytest.mark.parametrize(
    ("time", "message", "option", "meant"),
    [
        ("01/02/2024", "--dayfirst or --monthfirst", {"dayfirst": True}, "2024-02-01"),
        ("01/02/2024", "--dayfirst or --monthfirst", {"dayfirst": False}, "2024-01-02"),
        ("24-01-15", "--dayfirst", {"dayfirst": True}, "2015-01-24"),
        ("45293.5", "--time-unit excel", {"time_unit": "excel"}, "2024-01-02 12:00"),
    ],
)
def test_an_ambiguous_time_names_its_option(read, time, message, option, meant):
    with pytest.raises(SeqrecError, match=f"line 2.*{message}"):
        read(timed(time))
    assert read(timed(time), **option)["timestamp"][0] == pd.Timestamp(meant)


def test_a_wrong_clock_does_not_overflow(read):
    assert read(timed(*SECONDS, 79870676400))["timestamp"][3].year == 4501
    assert read(timed("4501-01-01"))["timestamp"][0].year == 4501


def test_a_dataframe_keeps_its_types_and_is_not_changed():
    times = pd.to_datetime(["2024-01-02 11:00"] * 2).tz_localize("Europe/Rome")
    frame = pd.DataFrame({"User": [7, 8], "Item": [1.0, 2.0], "When": times}, index=[5, 5])
    before, log = frame.copy(), load(frame)
    assert log.dtypes.astype(str).tolist() == ["int64", "int64", "datetime64[us]"]
    assert log["timestamp"].tolist() == [pd.Timestamp(TIMES[0])] * 2
    pd.testing.assert_frame_equal(frame, before)


def test_ids_of_unusual_types_become_text():
    log = load(pd.DataFrame({"user": [UUID(int=1)], "item": [b"0108"], "session": [Decimal(7)]}))
    assert log.iloc[0].tolist() == [str(UUID(int=1)), "0108", "7"]


def test_columns_are_named_numbered_or_left_out(read):
    text = "\n".join(["Gast,Zimmer,Zeit,Was", *ROWS])
    names = {"user_id": "gast", "item_id": "Zimmer", "timestamp": "Zeit", "action": "Was"}
    pd.testing.assert_frame_equal(read("Bericht\n" + text, columns=names), EXPECTED)
    numbers = "user_id=1,item_id=2,timestamp=3,action=4"
    pd.testing.assert_frame_equal(read("\n".join(ROWS), columns=numbers), EXPECTED)
    pd.testing.assert_frame_equal(read(CLEAN, columns=numbers), EXPECTED)
    assert list(read(CLEAN, columns="action=,timestamp=")) == ["user_id", "item_id"]
    assert read("user_id,visitor,item\na,b,c\n")["user_id"][0] == "a"
    assert read("user_id,visitor,item\na,b,c\n", columns="user_id=visitor")["user_id"][0] == "b"


def test_spellings_of_an_action_are_one(read):
    log = read("user,item,event\na,b,View\na,b,view\na,b, view\na,b,buy\n")
    assert log["action"].tolist() == ["view", "view", "view", "buy"]


BAD = [
    ("customer,visitor,item\na,b,c\n", r"'customer'.* or 'visitor'.*--columns user_id=NAME"),
    ("user,user,item\na,b,c\n", r"column 1\) or 'user' \(column 2"),
    ("guest,item\na,b\n", "no user_id column among 'guest', 'item'.*--columns user_id=NAME"),
    ("user,item,Zeit\na,b,2024-01-02\n", "--columns timestamp=Zeit"),
    ("user,item,loggedTime\na,b,1704189600\n", "--columns timestamp=loggedTime"),
    ("Title\n\nuser,item\na,b\n\n \n,\na,\n", "line 8: item_id is empty"),
    ('user,item,note\na,b,"x\ny"\na,,z\na,,z\n', r"line 4 \(2 such rows\): item_id is empty"),
    ("user,item\na,b\n\na,b,c\n", "line 4: expected 2 fields and found 3"),
    ("user,item\na,b\nTotal\n", "line 3: expected 2 fields and found 1"),
    ('user,item\na,b\na,"12 inch\na,c\na,d\n', "line 3: a quotation mark"),
    ('user,item,note\na,b,"x\na,c,y\na,d,"z\n', "line 2: a quotation mark"),
    ("user,item\na,1.23457E+18\n", "line 2: item_id '1.23457E.18' has lost digits"),
    *[
        (timed(*TIMES, bad), "line 5")
        for bad in ["now", "10:00", "May", "2024-02-30", "2024-13-01 10:00", "1704189600", ""]
    ],
    (timed("13/01/2024", "14/01/2024", "01/15/2024"), "line 4"),
    (timed(*SECONDS, SECONDS[0] * 1000), "line 5.* is not in s like the others"),
    (timed(*SECONDS, "NaN"), "line 5"),
    (timed("1.70419E+12", "1.70514E+12"), "rounded"),
    ('{"user":1,"item":2}\n\n{"user":1,"item"\n', "line 3"),
    ('{"user":1,"item":2}\n\n{"user":1}\n', "line 3: item_id is empty"),
    ('{"user":1,"item":2}\n[1,2]\n', "line 2: expected a JSON object"),
    ("1\t7;1;5;5\n2\t7;1;5\n", "line 2"),
    ("user,item\n", "no events"),
    (" \n", "is empty"),
    (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    (EXPECTED.to_parquet()[:-20], "cut short"),
    (b"PK\x03\x04 and no more", "cut short"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as .xlsx"),
]


@pytest.mark.parametrize(("content", "message"), BAD, ids=range(len(BAD)))
def test_bad_input_gets_one_line_with_the_cause(read, content, message):
    with pytest.raises(SeqrecError, match=message) as caught:
        read(content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "userid=x"}, "did you mean 'user_id'"),
        ({"columns": "user_id"}, "user_id=NAME"),
        ({"columns": "user_id=guest"}, "no column 'guest'"),
        ({"encoding": "ansii"}, "unknown encoding"),
        ({"time_unit": "sec"}, "unknown time unit"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(SeqrecError, match=message):
        read(CLEAN, **options)


def test_the_first_row_of_a_headerless_file_is_never_skipped(read):
    with pytest.raises(SeqrecError, match="line 1: item_id is empty"):
        read("a,\na,b\n", columns="user_id=1,item_id=2")


TRACK = '{{"type":"track","id":{},"playstart":{},"playtime":58,"playratio":null,"action":"play"}}'
FORMATS = {
    "learnext": ("1@N08\tF7;1;1704189600;1704189601\tF8;5;1704189660;1704189999\n", "1@N08", "F8"),
    "30music": (
        'event.session\t7\t1704189600\t{"numtracks":2,"playtime":368} {"subjects":[{"type":"user",'
        f'"id":5}}],"objects":[{TRACK.format(11, 0)},{TRACK.format(12, 60)}]}}\n',
        "5",
        "12",
    ),
    "retailrocket": (
        "timestamp,visitorid,event,itemid,transactionid\n"
        "1704189600000,5,view,11,\n1704189660000,5,transaction,12,40\n",
        "5",
        "12",
    ),
    "rees46": (
        "event_time,event_type,product_id,category_id,category_code,brand,price,user_id,"
        "user_session\n2024-01-02 10:00:00 UTC,view,11,2,,,1.5,5,a-b\n"
        "2024-01-02 10:01:00 UTC,cart,12,2,x,y,1,5,\n",
        "5",
        "12",
    ),
    "userbehavior": ("5,11,900,pv,1704189600\n5,12,900,buy,1704189660\n", "5", "12"),
    "recbole": (
        "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
        "5\t11\t3\t1704189600.0\n5\t12\t4\t1704189660.0\n",
        "5",
        "12",
    ),
    "otto": (
        '{"session":5,"events":[{"aid":11,"ts":1704189600000,"type":"clicks"},'
        '{"aid":12,"ts":1704189660000,"type":"carts"}]}\n',
        "5",
        "12",
    ),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_research_formats(read, tmp_path, name, save):
    text, user, item = FORMATS[name]
    log = read(save(text))
    assert len(log) == 2
    assert item_names(tmp_path / "log.csv").empty
    assert log.iloc[1, :3].tolist() == [user, item, pd.Timestamp("2024-01-02 10:01")]
    assert ("action" in log) == (name in {"retailrocket", "rees46", "userbehavior", "otto"})
    assert ("session_id" in log) == (name in {"learnext", "30music", "rees46"})


def test_a_30music_line_that_is_cut_short(read):
    line = FORMATS["30music"][0]
    with pytest.raises(SeqrecError, match="line 2"):
        read(line + line[:-30])
