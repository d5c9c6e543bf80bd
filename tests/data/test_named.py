"""Downloads, from a server on loopback, and the named sets."""

import hashlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from seqrec import SeqrecError, fetch, load, sessionize
from seqrec.data import item_names, named, places

TRAILS = b"1\t7;1;1704189600;1704189601\t8;1;1704189660;1704189661\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A mirror in which rome is one made-up file. Tests set its ``status`` and ``body``."""

    class Mirror(BaseHTTPRequestHandler):
        status, body, asked = 200, TRAILS, ()

        def do_GET(self):
            Mirror.asked += (self.path,)
            self.send_response(self.status)
            self.send_header("Content-Length", str(len(TRAILS)))
            self.end_headers()
            self.wfile.write(self.body)

        def log_message(self, *_):
            pass

    (tmp_path / "sums").write_text(f"{hashlib.sha256(TRAILS).hexdigest()}  rome/trajectories.txt\n")
    with HTTPServer(("127.0.0.1", 0), Mirror) as mirror:
        threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(named, "HOST", f"http://127.0.0.1:{mirror.server_port}")
        monkeypatch.setattr(named, "REGISTRY", tmp_path / "sums")
        monkeypatch.setenv("SEQREC_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield Mirror
        mirror.shutdown()


def test_a_set_is_fetched_once_and_only_on_request(server, tmp_path, capsys):
    with pytest.raises(SeqrecError, match=r"missing.*seqrec fetch rome"):
        load("rome")
    assert not server.asked
    assert fetch("rome") == fetch("rome") == [tmp_path / "data/rome"]
    assert server.asked == (f"/{named.DATASETS['rome'].address}/trajectories.txt",)
    assert load("rome")["item_id"].tolist() == ["7", "8"]
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_a_progress_bar(server, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    fetch("rome")
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (200, TRAILS[:9], "could not download"),
        (200, TRAILS[::-1], "checksum"),
        (404, TRAILS, "404"),
    ],
)
def test_a_failed_download_leaves_the_old_file(server, tmp_path, status, body, message):
    old = tmp_path / "data/rome/trajectories.txt"
    old.parent.mkdir(parents=True)
    old.write_text("old")
    server.status, server.body = status, body
    with pytest.raises(SeqrecError, match=message):
        fetch("rome")
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]
    with pytest.raises(SeqrecError, match=r"damaged.*seqrec fetch rome"):
        load("rome")
    server.status, server.body = 200, TRAILS
    fetch("rome")
    assert old.read_bytes() == TRAILS


@pytest.mark.parametrize("call", [fetch, load])
def test_a_misspelt_name(server, call):
    with pytest.raises(SeqrecError, match=r"did you mean '?rome"):
        call("roma")


def test_real_sets_have_their_published_counts(real_data):
    assert len(load("30music-sample")) == 343_183
    assert load("deskdrop")["action"].value_counts()["LIKE"] == 5_745
    counts = load("taobao")["action"].value_counts().to_dict()
    assert counts == {"view": 873_954, "cart": 195_476, "buy": 92_180}
    assert len(load("taobao-test")) == 15_449
    for city in "rome", "florence", "pisa", "toronto", "glasgow", "osaka":
        assert set(load(city)["item_id"]) <= set(places(city).index)
    assert item_names("rome")["467"] == 'Chiesa del "Domine quo vadis"'


@pytest.mark.parametrize("city", ["toronto", "glasgow", "osaka"])
def test_the_trips_are_those_of_the_published_protocol(real_data, city):
    log = load(city)
    trips = [trip for trip in sessionize(log)["sequence"] if len(trip) >= 3]
    assert len(trips) == named.named_set(city).trips
    in_order = log.sort_values("timestamp", kind="stable").groupby("session_id")["item_id"]
    assert sorted(trips) == sorted(trip for trip in in_order.agg(tuple) if len(trip) >= 3)


def test_tmall_keeps_its_equal_rows_and_names_its_actions(real_data):
    log = load("tmall")
    counts = {"click": 174_539, "buy": 6_984, "favourite": 1_204, "cart": 153}
    assert log["action"].value_counts().to_dict() == counts
    assert (log["item_id"].nunique(), log["timestamp"].nunique()) == (9_531, 123)
