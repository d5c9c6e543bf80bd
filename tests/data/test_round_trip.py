"""Any log, written in any supported form, reads back equal or is refused. Damage is refused."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from contextlib import suppress

import pandas as pd
import pyarrow as pa
from hypothesis import Phase, event, given, settings
from hypothesis import strategies as st

from seqrec import SeqrecError, load, sessionize
from seqrec.data import read_names, read_queries, read_recommendations, read_users

WORDS = ["1", "2", "3", "007", "1e5", "NA", "user", "item", "2024-01-02", "1704189600", "é東"]
ODD = st.text('ab1 ,;|\t:"\n{[', max_size=5).map(lambda text: text.strip() or "a")
IDS = st.sampled_from(WORDS) | ODD
SECONDS = st.integers(200_000_000, 1_900_000_000)
LOGS = st.lists(st.tuples(IDS, IDS, SECONDS, st.sampled_from(["view", "buy"])), min_size=1)
TIMES = {
    "%Y-%m-%d %H:%M:%S": {},
    "%Y-%m-%dT%H:%M:%SZ": {},
    "%Y%m%d%H%M%S": {},
    "%d.%m.%Y %H:%M:%S": {},
    "%m/%d/%Y %I:%M:%S %p": {},
    "%d %b %Y %H:%M:%S": {},
    "%d/%m/%y %H:%M:%S": {"dayfirst": True},
    "%H%M%S on %y%m%d": {"time_format": "%H%M%S on %y%m%d"},
    1: {},
    1_000: {},
}


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("log", content)
    return buffer.getvalue()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


PACKERS = st.sampled_from([bytes, bytes, gzip.compress, bz2.compress, lzma.compress, zstd, zipped])


@st.composite
def saved(draw):
    """A log, the bytes of a file that holds it, and the options that a user would give."""
    log = pd.DataFrame(draw(LOGS), columns=["user_id", "item_id", "timestamp", "action"])
    form = draw(st.sampled_from(list(TIMES)))
    table, options = log.copy(), {"keep": "all", **TIMES[form]}
    log["timestamp"] = pd.to_datetime(log["timestamp"], unit="s").dt.as_unit("us")
    numeric = isinstance(form, int)
    table["timestamp"] = (
        table["timestamp"] * form if numeric else log["timestamp"].dt.strftime(form)
    )
    table = table[draw(st.permutations(list(table)))]

    kind = draw(st.sampled_from(["csv"] * 6 + ["lines", "array", "parquet", "xlsx"]))
    if kind == "csv":
        header = draw(st.sampled_from([True, False, ["Wer", "Was", "Wann", "Wie"]]))
        if header is not True:
            options["columns"] = {name: at for at, name in enumerate(table, 1)}
        text = draw(st.sampled_from(["", "Report\n\n"])) + table.to_csv(
            sep=draw(st.sampled_from(",;\t| ")),
            header=header,
            index=False,
            quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
            lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        )
        options["encoding"] = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
        content = text.encode(options["encoding"])
    elif kind == "parquet":
        content = table.to_parquet()
    elif kind == "xlsx":
        table.to_excel(buffer := io.BytesIO(), index=False)
        return log, buffer.getvalue(), options
    else:
        content = table.to_json(orient="records", lines=kind == "lines").encode()
    return log, draw(PACKERS)(content), options


@settings(max_examples=100, derandomize=True, deadline=None, phases=[Phase.generate])
@given(saved())
def test_a_log_reads_back_equal_or_is_refused(tmp_path_factory, case):
    log, content, options = case
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(content)
    try:
        read = load(path, **options)
    except SeqrecError as error:
        event("refused")
        # Only dates, quotation marks and the columns of a file without names leave things open.
        assert "columns" in options or any(flag in str(error) for flag in ("first", "quotes"))
        return
    pd.testing.assert_frame_equal(read, log)


@settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
@given(saved(), st.integers(0, 500), st.integers(0, 20), st.binary(max_size=4))
def test_damage_raises_nothing_but_our_error(tmp_path_factory, case, at, cut, noise):
    _, content, options = case
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    at %= len(content)
    path.write_bytes(content[:at] + noise + content[at + cut :])
    with suppress(SeqrecError):
        sessionize(load(path, **options))
    for read in read_users, read_names, read_queries, read_recommendations:
        with suppress(SeqrecError):
            read(path)
