"""The book's commands, on a book of two tiny chapters."""

import errno
import json
import re
import signal
import subprocess
import sys
import time
from html import unescape
from pathlib import Path

import nbformat
import pytest

from seqrec import SeqrecError
from seqrec.book import chapters, render
from seqrec.book.publish import publish, runnable
from seqrec.book.single import render_page

ODD = r"<script>alert(1)</script> $\alpha$ =1+1 --"
OWN_CHAPTER = """# %% [markdown]
# ### My chapter

# %% tags=["parameters"]
rate = 0.5
k = 10
derived = k * 2
dataset = "demo"

# %%
from neighbour import WORD

import seqrec

if dataset != "demo":
    seqrec.load(dataset), seqrec.load(dataset)
print(WORD, k, rate)
"""


def text_of(page):
    return unescape(re.sub("<[^>]*>", "", page))


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(ODD)
    return tmp_path / "log.csv"


@pytest.fixture
def old_book(tmp_path):
    """An earlier build, to which the user has added a file."""
    html = tmp_path / "out" / "html"
    html.mkdir(parents=True)
    for name in "index.html", "stale.png", "notes.txt":
        (html / name).write_text("old")
    (html / ".seqrec-files").write_text("index.html\nstale.png")
    return html.parent


def test_a_report_holds_the_log_as_text_and_nothing_else_changes(
    seqrec_command, tiny_book, log, old_book
):
    sources = contents(tiny_book)
    said = seqrec_command("book", log, "-o", old_book)
    assert said.splitlines()[0].endswith("your_data.html")
    built = contents(old_book)
    page, front = (built[f"html/{n}.html"].decode() for n in ("notebooks/your_data", "book/index"))
    assert text_of(page).count(ODD) == 2 and "<script>alert" not in page
    assert 'href="metric.html"' in page.partition("The winner is")[2].partition("</p>")[0]
    assert "cell_input" not in page and "Show the code" not in page
    assert 'alt="One dot."' in page and 'alt="One dot."' in front
    assert "It scores 0.500." in text_of(front) and "<caption>Shared.</caption>" in front
    index = json.loads(built["html/searchindex.js"].decode().partition("(")[2][:-1])
    assert "winner" in index["terms"] and "foldedword" not in index["terms"]
    assert b"foldedword" in built["html/notebooks/metric.html"]
    assert b"k is 10" in built["html/notebooks/metric.html"]
    assert not [name for name in built if str(log.parent).encode() in built[name]]
    assert built["html/notes.txt"] == b"old" and "html/stale.png" not in built
    assert [path.name for path in old_book.iterdir()] == ["html"]
    assert contents(tiny_book) == sources


def test_reproduce_lists_what_moved(seqrec_command, tiny_book, monkeypatch):
    def show_the_settings(stage):  # the browser's tests see the banner on a real page
        (stage / "_build" / "html").mkdir(parents=True)
        (stage / "_config.yml").rename(stage / "_build" / "html" / "index.html")

    monkeypatch.setattr(render, "_build", show_the_settings)
    said = seqrec_command("book", "--reproduce", "-p", "rate=0.255").splitlines()
    assert said[:2] == ["metric: f: 0.5 -> 0.51", "Results that moved by more than 1%: 1"]
    assert "Re-run with rate=0.255" in Path("_build/html/index.html").read_text("utf-8")


def test_one_chapter_to_a_page_that_stands_alone(seqrec_command, tiny_book, log):
    seqrec_command("run", "your_data", "-p", f"dataset={log}", "-o", "page.html")
    page = Path("page.html").read_text("utf-8")
    body = page.partition("<body>")[2]
    assert f"The winner is {ODD}, by the metric." in text_of(body)
    assert '<img alt="One dot." src="data:image/png' in body and "<details>" not in body
    assert "href=" not in body and str(log.parent) not in body


def test_a_page_folds_code_and_labels_solutions(tiny_book):
    page = render_page(chapters.published("metric"))
    assert re.findall("<summary>(.*?)</summary>", page) == ["Show the code", "Solution"]


def test_a_users_own_chapter_runs_as_a_script_and_again_as_a_notebook(seqrec_command):
    Path("mine").mkdir()
    Path("mine/rouge.py").write_text(OWN_CHAPTER)  # it has the name of one of ours
    Path("mine/neighbour.py").write_text("WORD = 'mine'")
    Path("log.csv").write_text("user_id,item_id\nann,tea\n")
    given = ["-p", "rate=1e-3", "-p", "k=3", "-p", "dataset=log.csv"]
    seqrec_command("run", "mine/rouge.py", *given, "-o", "mine/new.ipynb")
    (note,) = seqrec_command.notes
    assert note.startswith("seqrec: Read log.csv")
    notebook = nbformat.read("mine/new.ipynb", 4)
    assert notebook.metadata.papermill.parameters == {"rate": 0.001, "k": 3, "dataset": "log.csv"}
    assert [output.text for output in notebook.cells[-1].outputs] == ["mine 3 0.001\n"]

    assert "input" in seqrec_command("run", "mine/new.ipynb", "-o", "mine/new.ipynb", fails=True)
    seqrec_command("run", "mine/new.ipynb")
    assert "mine 10 0.5" in Path("_build/new.html").read_text("utf-8")


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b'{"nbformat": 4}', b"\xff"])
def test_a_broken_notebook_is_refused(seqrec_command, content):
    Path("mine.ipynb").write_bytes(content)
    assert "not a notebook" in seqrec_command("run", "mine.ipynb", fails=True)


def test_a_chapter_whose_extra_is_missing_is_left_out(
    seqrec_command, tiny_book, monkeypatch, caplog
):
    monkeypatch.setattr(chapters, "_EXTRAS", {"metric": "no_such_package"})
    assert runnable() == ["your_data"]
    assert "metric needs no_such_package" in caplog.text
    assert ".[metric]" in seqrec_command("run", "metric", fails=True)


def test_a_chapter_leaves_nothing_open(tiny_book, log):
    log.write_text("bad")
    script = """
import gc, pathlib, sys
from seqrec import SeqrecError
from seqrec.book import chapters, execute

chapters.ROOT = pathlib.Path(sys.argv[1])
print(*execute.execute({"metric": {}}))
try:
    execute.execute({"your_data": {"dataset": sys.argv[2]}})
except SeqrecError as error:
    print(error)
gc.collect()
"""
    command = [sys.executable, "-W", "always::ResourceWarning", "-c", script, tiny_book, log]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "metric\nchapter your_data: the log is bad\n"
    assert "ResourceWarning" not in done.stderr


def test_publishing_again_changes_no_byte(tiny_book):
    before = contents(tiny_book / "notebooks")
    publish([])
    assert contents(tiny_book / "notebooks") == before
    assert "seqrec run metric" in (tiny_book / "book" / "run_times.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "metrik"], "did you mean 'metric'"),
        (["run", "absent.py"], "no file absent.py"),
        (["run", "metric", "-p", "rat=1"], "did you mean 'rate'"),
        (["run", "metric", "-p", "k=many"], "whole number"),
        (["run", "metric", "-o", "out.pdf"], ".ipynb or .html"),
        (["run", "metric", "-o", "tiny/notebooks/metric.ipynb"], "committed"),
        (["book", "--reproduce", "-p", "datset=demo"], "did you mean 'dataset'"),
        (["book", "--reproduce", "demo"], "takes no LOG"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(seqrec_command, tiny_book, arguments, cause):
    assert cause in seqrec_command(*arguments, fails=True)
    assert [path.name for path in Path().iterdir()] == ["tiny"]


def test_someone_elses_site_is_left_alone(seqrec_command, tiny_book, old_book):
    (old_book / "html" / ".seqrec-files").unlink()
    assert "not from seqrec" in seqrec_command("book", "-o", old_book, fails=True)


def test_a_failing_chapter_leaves_the_previous_book(seqrec_command, tiny_book, log, old_book):
    log.write_text("bad")
    before = contents(old_book)
    said = seqrec_command("book", log, "-o", old_book, fails=True)
    assert said == "seqrec: chapter your_data: the log is bad\n"
    assert contents(old_book) == before


def test_a_warning_is_an_error(tiny_book, old_book):
    (tiny_book / "book" / "index.md").write_text("# Front\n\n[nowhere](absent.md)\n")
    before = contents(old_book)
    with pytest.raises(SeqrecError, match=r"index\.md.*absent"):
        render.render_book({}, old_book / "html")
    assert contents(old_book) == before


def test_a_full_disk_leaves_the_previous_book(tiny_book, old_book, monkeypatch):
    def half_a_book(stage):
        (stage / "_build" / "html").mkdir(parents=True)
        (stage / "_build" / "html" / "index.html").write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(render, "_build", half_a_book)
    before = contents(old_book)
    with pytest.raises(OSError, match="No space"):
        render.render_book({}, old_book / "html")
    assert contents(old_book) == before


def test_ctrl_c_ends_the_kernels_with_one_line(tiny_book, old_book, tmp_path):
    with (tiny_book / "notebooks" / "metric.py").open("a") as chapter:
        chapter.write("open('started', 'w').close()\nimport time\ntime.sleep(600)\n")
    program = (
        "import pathlib, signal, sys, seqrec.book.chapters, seqrec.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # background jobs ignore it
        "seqrec.book.chapters.ROOT = pathlib.Path('tiny').resolve()\n"
        "sys.exit(seqrec.cli.main(['book', '--reproduce', '-o', 'out']))"
    )
    before = contents(old_book)
    command = [sys.executable, "-c", program]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not (tmp_path / "started").exists():
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=120)[1] == "seqrec: interrupted\n"
    assert process.returncode == 130
    assert contents(old_book) == before
