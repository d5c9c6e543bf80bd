"""The book's commands, on a book of two tiny chapters."""

import errno
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

from seqrec import SeqrecError
from seqrec.book import render
from seqrec.book.publish import publish

ODD = r"<script>alert(1)</script> $\alpha$ =1+1 --"
ESCAPED = r"&lt;script&gt;alert(1)&lt;/script&gt; $\alpha$ =1+1 --"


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
    seqrec_command("book", log, "-o", old_book)
    built = contents(old_book)
    page = built["html/notebooks/your_data.html"].decode()
    assert page.count(ESCAPED) == 2 and "<script>alert" not in page
    assert 'alt="One dot."' in page and b'alt="One dot."' in built["html/book/index.html"]
    assert b"k is 10" in built["html/notebooks/metric.html"]
    assert not [name for name in built if str(log.parent).encode() in built[name]]
    assert built["html/notes.txt"] == b"old" and "html/stale.png" not in built
    assert [path.name for path in old_book.iterdir()] == ["html"]
    assert contents(tiny_book) == sources


def test_reproduce_lists_what_moved(seqrec_command, tiny_book):
    said = seqrec_command("book", "--reproduce", "-p", "rate=0.255").splitlines()
    assert said[:2] == ["metric: f: 0.5 -> 0.51", "Results that moved by more than 1%: 1"]
    assert "Re-run with rate=0.255" in Path("_build/html/book/index.html").read_text("utf-8")


def test_one_chapter_to_a_page_that_stands_alone(seqrec_command, tiny_book, log):
    seqrec_command("run", "your_data", "-p", f"dataset={log}", "-o", "page.html")
    page = Path("page.html").read_text("utf-8")
    body = page.partition("<body>")[2]
    assert f'The winner is <span class="pasted-text">{ESCAPED}</span>' in body
    assert '<img alt="One dot." src="data:image/png' in body and "<details>" in body
    assert "href=" not in body and str(log.parent) not in body


def test_one_chapter_to_a_notebook(seqrec_command, tiny_book):
    seqrec_command("run", "metric", "-p", "rate=1e-3", "-p", "k=3", "-o", "new.ipynb")
    notebook = nbformat.read("new.ipynb", 4)
    assert notebook.metadata.papermill.parameters == {"rate": 0.001, "k": 3}
    assert notebook.cells[-1].outputs[-1].text == "k is 3\n"


@pytest.mark.parametrize("text", ["good", "bad"])
def test_a_chapter_leaves_nothing_open(tiny_book, log, text):
    log.write_text(text)
    script = """
import gc, pathlib, sys
from seqrec import SeqrecError
from seqrec.book import chapters, execute

chapters.ROOT = pathlib.Path(sys.argv[1])
try:
    execute.execute({"your_data": {"dataset": sys.argv[2]}})
    print("good")
except SeqrecError as error:
    print(error)
gc.collect()
"""
    command = [sys.executable, "-W", "always::ResourceWarning", "-c", script, tiny_book, log]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert text in done.stdout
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
        chapter.write("Path('started').touch()\nimport time\ntime.sleep(600)\n")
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
