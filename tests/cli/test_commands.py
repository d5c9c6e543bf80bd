import json
import subprocess
import sys
from io import BytesIO, TextIOWrapper
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

import seqrec
from seqrec.cli import parser

COMMANDS = ["book", "run", "fetch", "recommend", "fit", "score", "study"]
TRAILS = """user_id,item_id,timestamp
007,a,2024-01-01 09:00
007,b,2024-01-01 10:00
7,=1+1,2024-01-01 09:00
7,NA,2024-01-01 09:10
"""


@pytest.fixture
def log(tmp_path):
    seqrec.simulate(users=60, items=30).to_csv(tmp_path / "log.csv", index=False)
    return "log.csv"


@pytest.fixture
def trails(tmp_path):
    (tmp_path / "trails.csv").write_text(TRAILS)
    return "trails.csv"


def read(path):
    return pd.read_csv(path, dtype=str, na_filter=False)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "seqrec", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in COMMANDS)
    assert "numpy" not in done.stderr and "argparse" in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_option(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parser().parse_args([command, "--help"])
    words = {word.strip("[],:;") for word in capsys.readouterr().out.split()}
    book = Path(__file__).parents[2] / "book"
    manual = "".join(page.read_text("utf-8") for page in book.glob("*.md"))
    options = {word for word in words if word.startswith("--")} - {"--output"}
    assert f"seqrec {command}" in manual
    assert not [option for option in options if option not in manual]


def test_bad_usage_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        parser().parse_args(["recommend", "log.csv", "-k", "ten", "-o", "out.csv"])
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_ids_return_through_score(seqrec_command, trails):
    seqrec_command("recommend", trails, "--model", "repeat", "-k", 1, "-o", "out.csv")
    recs = read("out.csv")
    assert list(recs) == ["user_id", "rank", "position", "item_id", "score", "source"]
    assert recs["user_id"].tolist() == ["007", "007", "7", "7"]
    assert recs["item_id"].tolist() == ["a", "b", "=1+1", "NA"]
    result = json.loads(seqrec_command("score", "out.csv", trails, "--json"))
    for variant in "rouge1", "rouge2", "rougeL":
        assert result[variant] == {"precision": 1, "recall": 1, "f": 1}
    halved = json.loads(seqrec_command("score", "out.csv", trails, "--json", "-k", 2))
    assert halved["rougeL"]["f"] == 0.5
    assert "rougeL_f 1.0000" in seqrec_command("score", "out.csv", trails, "--match", "best")


def test_score_says_when_ids_do_not_overlap(seqrec_command, trails):
    Path("other.csv").write_text("user_id,rank,position,item_id\nbob,1,1,a\n")
    assert "do not overlap" in seqrec_command("score", "other.csv", trails, fails=True)


def test_everyone_is_served_unless_users_are_named(seqrec_command, trails):
    popular = "recommend", trails, "--model", "popular", "-o", "out.csv"
    seqrec_command(*popular, "--gap", "30min", "--min-length", 2)
    assert set(read("out.csv")["user_id"]) == {"007", "7"}
    assert set(read("out.csv")["item_id"]) == {"=1+1", "NA"}
    Path("users.txt").write_text("007\nnew\n")
    seqrec_command(*popular, "--users", "users.txt")
    assert set(read("out.csv")["user_id"]) == {"007", "new"}


def test_reader_options_reach_the_reader(seqrec_command):
    Path("odd.csv").write_bytes(
        "wer;was;wann\nzoë;a;01/02/2024\nzoë;b;02/01/2024\n".encode("cp1252")
    )
    command = "recommend", "odd.csv", "--model", "repeat", "-k", 1, "-o", "out.csv"
    options = "--encoding", "cp1252", "--columns", "user_id=wer,item_id=was,timestamp=wann"
    for order, newest in ("--dayfirst", "a"), ("--monthfirst", "b"):
        seqrec_command(*command, *options, order)
        assert read("out.csv")[["user_id", "item_id"]].to_numpy().tolist() == [["zoë", newest]]


@pytest.mark.parametrize(
    "options",
    [
        ["--model", "fasttext", "-p", "dim=8", "--gap", "5min", "--seed", 3],
        ["--model", "mmf", "--target", "buy", "-p", "regularization=1e-3", "-p", "factors=4"],
    ],
)
def test_a_saved_model_gives_the_same_file(seqrec_command, log, options):
    seqrec_command("recommend", log, *options, "-o", "direct.csv")
    seqrec_command("fit", log, *options, "-o", "model")
    seqrec_command("recommend", log, "--load", "model", "-o", "loaded.csv")
    assert Path("direct.csv").read_bytes() == Path("loaded.csv").read_bytes()
    changed = "recommend", log, "--load", "model", "--seed", 9, "-o", "loaded.csv"
    assert "--seed does not apply" in seqrec_command(*changed, fails=True)


def test_items_by_default_and_untouched(seqrec_command, log):
    touched = set(read(log)[["user_id", "item_id"]].itertuples(index=False))
    for option, overlaps in ([], True), (["--untouched"], False):
        seqrec_command("recommend", log, "--target", "buy", *option, "-o", "out.csv")
        recs = read("out.csv")
        assert list(recs) == ["user_id", "rank", "item_id", "score", "source"]
        assert "learned" in set(recs["source"])
        assert bool(touched & set(recs[["user_id", "item_id"]].itertuples(index=False))) == overlaps
    result = json.loads(seqrec_command("score", "out.csv", log, "--target", "buy", "--json"))
    assert result["hr"] == 0


def test_sequences_by_default_and_without_own(seqrec_command, log):
    own = seqrec.sessionize(seqrec.load(log))
    for option, overlaps in ([], True), (["--no-own"], False):
        seqrec_command("recommend", log, *option, "-o", "out.csv")
        recs = seqrec.data.read_recommendations("out.csv")
        assert "consensus" in set(recs["source"])
        assert bool(len(recs.merge(own, on=["user_id", "sequence"]))) == overlaps


def test_a_study_runs_every_combination_and_resumes(seqrec_command, log, monkeypatch):
    study = "study", log, "--models", "random,popular", "-p", "seed=1,2", "--cache", "cache"
    first = seqrec_command(*study, "--configurations", "II,III", "-o", "scores.csv")
    groups = read("scores.csv").groupby(["model", "configuration"])
    assert {model for model, _ in groups.groups} == {"random", "popular"}
    assert groups.ngroups == 4 and groups["seed"].nunique()["random"].tolist() == [2, 2]
    monkeypatch.setattr("seqrec.sequences.SequenceModel.fit", None)
    assert seqrec_command(*study, "--configurations", "II,III") == first


def test_a_study_goes_to_the_scheduler(seqrec_command, log):
    study = "study", log, "--models", "repeat,popular"
    here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, scheduler_port=0, **here) as cluster:
        remote = seqrec_command(*study, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert remote == seqrec_command(*study)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "fastext"], "did you mean 'fasttext'"),
        (["--model", "fasttext", "-p", "dimm=64"], "did you mean 'dim'"),
        (["--model", "fasttext", "-p", "dim=big"], "whole number"),
        (["--model", "mmf"], "needs --target"),
        (["--model", "fasttext", "--target", "buy"], "takes no --target"),
        (["--model", "repeat", "--no-own"], "--no-own does not apply"),
        (["--model", "fasttext", "--start", "1"], "--start does not apply"),
        (["--model", "markov", "--start", "nowhere"], "nowhere"),
        (["--model", "markov", "--explain"], "gives no reasons"),
        (["--model", "markov", "--repeats", "yes"], "add --target"),
        (["--target", "buy", "--end", "1"], "--end does not apply"),
        (["--model", "mmf", "--target", "buy", "-p", "factors=-1"], "factors must be"),
        (["--model", "mmf", "--target", "bye"], "bye"),
        (["--model", "repeat", "--users", "absent.txt"], "absent.txt"),
        (["--load", "log.csv"], "not a seqrec model"),
        (["--model", "random", "--seed", "-1"], "seed must be"),
        (["-k", "0"], "whole number"),
        (["-o", "./log.csv"], "is an input"),
        (["-o", "."], "ordinary file"),
        (["--model", "repeat", "-o", "log.csv/out.csv"], "log.csv"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(seqrec_command, log, options, cause):
    before = Path(log).read_bytes()
    assert cause in seqrec_command("recommend", log, "-o", "out.csv", *options, fails=True)
    assert [path.name for path in Path().iterdir()] == [log]
    assert Path(log).read_bytes() == before


def test_a_link_to_the_input_is_the_input(seqrec_command, log):
    Path("link").symlink_to(log)
    assert "is an input" in seqrec_command("fit", log, "-o", "link", fails=True)


def test_a_command_says_what_it_read(seqrec_command, trails):
    seqrec_command("fit", trails, "--model", "repeat", "-o", "model")
    (note,) = seqrec_command.notes
    assert all(part in note for part in ("4 events", "2 users", "4 items", "2024-01-01"))


@pytest.mark.parametrize("name", ["part-1.parquet", "new.parquet", "deeper/new.csv"])
def test_a_folder_of_parts_is_not_written_into(seqrec_command, trails, name):
    Path("parts").mkdir()
    read(trails).to_parquet("parts/part-1.parquet")
    assert "input" in seqrec_command("recommend", "parts", "-o", f"parts/{name}", fails=True)
    assert read(trails).equals(pd.read_parquet("parts"))


def test_a_name_outside_the_code_page_is_printed(seqrec_command, trails, monkeypatch):
    console = TextIOWrapper(BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    seqrec_command("recommend", trails, "--model", "repeat", "-o", "列表.csv")
    assert b"Wrote" in console.buffer.getvalue() and Path("列表.csv").exists()


@pytest.mark.parametrize("model", [["--model", "markov"], ["--model", "own", "--target", "buy"]])
def test_a_saved_model_refuses_a_log_of_other_items(seqrec_command, log, trails, model):
    seqrec_command("fit", log, *model, "-o", "model")
    asked = "recommend", trails, "--load", "model", "-o", "out.csv"
    assert "knows no item" in seqrec_command(*asked, fails=True)


@pytest.mark.parametrize("saved", [False, True])
def test_each_option_reaches_the_lists(seqrec_command, log, saved):
    seqrec_command("fit", log, "--model", "markov", "-o", "model")
    model = ["--load", "model"] if saved else ["--model", "markov"]
    Path("closed.txt").write_text("4\n5\n")
    asked = "--start", 1, "--start", 2, "--end", 3, "--length", "4-5", "--no-revisits"
    seqrec_command("recommend", log, *model, *asked, "--block", "closed.txt", "-o", "out.csv")
    trips = seqrec.data.read_recommendations("out.csv")["sequence"]
    assert len(trips) == 10 * read(log)["user_id"].nunique()
    for trip in trips:
        assert (trip[:2], trip[-1]) == (("1", "2"), "3")
        assert len(set(trip) - {"4", "5"}) == len(trip) in (4, 5)


def test_a_file_of_queries_is_answered_but_for_its_bad_rows(seqrec_command, log):
    Path("asked.csv").write_text('query_id,start,length\na,"[1, 2]",3\nlost,nowhere,\nc,3,2\n')
    Path("names.csv").write_text("id,name\n1,Tower\n")
    asked = "--queries", "asked.csv", "--names", "names.csv", "--explain", "-k", 2
    seqrec_command("recommend", log, *asked, "-o", "out.csv")
    recs = read("out.csv")
    assert recs.columns[0] == "query_id" and {"source", "reason"} <= set(recs)
    assert recs["query_id"].tolist() == ["a"] * 6 + ["c"] * 4
    assert recs["item_name"][0] == "Tower"
    assert any("lost" in note and "nowhere" in note for note in seqrec_command.notes)


def test_a_saved_model_keeps_no_own(seqrec_command, log):
    for name in "markov", "tfidf":
        seqrec_command("recommend", log, "--model", name, "--no-own", "-o", "direct.csv")
        seqrec_command("fit", log, "--model", name, "--no-own", "-o", "model")
        seqrec_command("recommend", log, "--load", "model", "-o", "loaded.csv")
        assert Path("direct.csv").read_bytes() == Path("loaded.csv").read_bytes()


def test_a_users_own_model_is_fitted_saved_and_loaded(seqrec_command, log):
    model = "--model", f"{Path(__file__).parents[1] / 'store' / 'own_models.py'}:Onward"
    seqrec_command("fit", log, *model, "-p", "match=loose", "-o", "model")
    command = [sys.executable, "-m", "seqrec", "recommend", log, "--load", "model", "-o", "out.csv"]
    assert (
        "--model FILE.py:Onward" in subprocess.run(command, capture_output=True, text=True).stderr
    )
    subprocess.run([*command, *model], check=True, capture_output=True)
    assert "onward" in set(read("out.csv")["source"])


def test_a_target_is_found_however_the_log_spells_it(seqrec_command, log):
    read(log).replace({"action": {"buy": "Buy"}}).to_csv("june.csv", index=False)
    scores = []
    for events in log, "june.csv":
        asked = "--target", "buy", "--repeats", "yes"
        seqrec_command("recommend", events, *asked, "--model", "buy_again", "-o", "out.csv")
        scores.append(seqrec_command("score", "out.csv", events, *asked, "--history", log))
    assert scores[0] == scores[1]
