import re
import shlex
import subprocess
import sys
import zipfile

import pytest
from seqrec.actions.activity import MAX_ACTIONS

import seqrec
from seqrec.actions.als import MAX_FACTORS
from seqrec.book import chapters
from seqrec.cli import parser
from seqrec.core.errors import MAX_K, MAX_LENGTH, MAX_NGRAM
from seqrec.sequences.fasttext import MAX_DIM

PAGES = {path.stem: path.read_text("utf-8") for path in (chapters.ROOT / "book").glob("*.md")}


@pytest.mark.parametrize("page", ["own_model", "saved_models"])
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
        if options["command"] == "run":
            given = dict(text.split("=", 1) for text in options.get("parameters", []))
            chapters.parameters([options["chapter"]], given)


def test_the_manual_names_every_model_function_and_limit():
    for name in *seqrec.sequences.MODELS, *seqrec.actions.MODELS:
        assert f"`{name}`" in PAGES["commands"]
    for name in seqrec.__all__:
        assert f"seqrec.{name}\n" in PAGES["api"]
    for limit in MAX_K, MAX_LENGTH, MAX_NGRAM, MAX_DIM, MAX_FACTORS, MAX_ACTIONS:
        assert f"| {limit:,} |" in PAGES["limits"]


def test_the_readme_repeats_the_published_results():
    readme = (chapters.ROOT / "README.md").read_text("utf-8")
    figures = re.findall(r"\| \**(0\.\d+)", readme)
    said = {}
    for chapter in "consensus", "learned":
        for cell in chapters.published(chapter).cells:
            for output in cell.get("outputs", []):
                if key := output.get("metadata", {}).get("scrapbook", {}).get("name"):
                    said[key] = next(iter(output.data.values())).strip("'").split(" ")[0]
    rows = [("best_fasttext", "best_repeat", "best_consensus"), ("mmf", "rule", "learned")]
    places = "first", "last"
    assert figures == [said[f"{at}_{key}"] for row in rows for at in places for key in row]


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
