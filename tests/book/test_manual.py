import re
import shlex
import subprocess
import sys
import zipfile
from inspect import ismodule

import pytest

import seqrec
from seqrec.actions.als import MAX_FACTORS
from seqrec.actions.coding import MAX_ACTIONS
from seqrec.actions.ease import MOST_ITEMS
from seqrec.book import chapters, glue
from seqrec.cli import parser
from seqrec.core.errors import MAX_K, MAX_LENGTH, MAX_NGRAM
from seqrec.sequences.fasttext.model import MAX_DIM

PAGES = {path.stem: path.read_text("utf-8") for path in (chapters.ROOT / "book").glob("*.md")}


@pytest.mark.parametrize("page", ["own_model", "saved_models", "queries", "studies"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
    assert "assert" in "".join(blocks)
    exec("\n".join(blocks), {"__name__": "__main__"})


def test_every_command_in_the_manual_parses():
    lines = re.findall(r"^\$ seqrec (.*)", "\n".join(PAGES.values()).replace("\\\n", ""), re.M)
    assert lines
    for line in lines:
        options = vars(parser().parse_args(shlex.split(line, comments=True)))
        if options.get("chapter") in chapters.names():
            given = dict(text.split("=", 1) for text in options.get("parameters", []))
            chapters.parameters([options["chapter"]], given)


def test_the_manual_names_every_model_function_and_limit():
    for name in *seqrec.sequences.MODELS, *seqrec.actions.MODELS:
        assert f"`{name}`" in PAGES["commands"]
    for name in seqrec.__all__:
        assert ismodule(getattr(seqrec, name)) or f"seqrec.{name}\n" in PAGES["api"]
    for limit in MAX_K, MAX_LENGTH, MAX_NGRAM, MAX_DIM, MAX_FACTORS, MAX_ACTIONS, MOST_ITEMS:
        assert f"| {limit:,} |" in PAGES["limits"]


def test_the_readme_repeats_the_published_results():
    published = []
    for chapter in "contest", "consensus", "learned":
        outputs = [o for cell in chapters.published(chapter).cells for o in cell.get("outputs", [])]
        published += map(figures, glue.stored(outputs)["headline"].splitlines())
    readme = (chapters.ROOT / "README.md").read_text("utf-8")
    rows = [figures(line) for line in readme.splitlines() if line.startswith("|") and figures(line)]
    assert len(rows) >= 8 and all(row in published for row in rows)


def figures(line):
    return re.findall(r"[-+]?0\.\d+", line)


def test_a_wheel_carries_the_chapters(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=chapters.ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    run = [sys.executable, "-m", "seqrec", "run", "analogy", "-p", "dataset=demo", "-o", "a.html"]
    subprocess.run(run, cwd=tmp_path / "site", check=True)  # that folder comes first on the path
    assert "<img" in (tmp_path / "site" / "a.html").read_text("utf-8")
    for pattern in "_*.yml", "book/*.md", "book/*.csv", "notebooks/*.py", "notebooks/*.ipynb":
        for path in chapters.ROOT.glob(pattern):
            assert (tmp_path / "site/seqrec/book/source" / path.relative_to(chapters.ROOT)).exists()
