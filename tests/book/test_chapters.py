"""The real chapters: their form, their committed notebooks, and a run on the simulated log."""

import ast
import re
from pathlib import Path

import pytest

from seqrec.book import chapters
from seqrec.book.execute import execute
from seqrec.book.page import RESULT
from seqrec.book.single import render_page

PAPER = ["analogy", "training", "recommendation", "rouge", "cold_start", "multi_action"]
each_chapter = pytest.mark.parametrize("name", chapters.names())


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def assert_clean(notebook):
    for output in outputs(notebook):
        assert output.output_type != "error" and output.get("name") != "stderr", output
        data = output.get("data", {})
        text = output.get("text", "") + "".join(v for k, v in data.items() if "text/" in k)
        assert not re.search(r"\.\d{9}|\d+ rows x \d+ columns|0x[0-9a-f]{8}|\r", text), text
        assert str(chapters.ROOT) not in text and str(Path.home()) + "/" not in text
    figures = [output for output in outputs(notebook) if "image/png" in output.get("data", {})]
    assert figures
    assert all(figure.metadata.get("image/png", {}).get("alt") for figure in figures)


def test_the_contents_list_every_chapter():
    for pattern in "*.py", "*.ipynb":
        found = {path.stem for path in (chapters.ROOT / "notebooks").glob(pattern)}
        assert found == set(chapters.names())


@each_chapter
def test_one_parameters_cell_of_literals(name):
    cells = chapters.source(name).cells
    (cell,) = [cell for cell in cells if "parameters" in cell.metadata.tags]
    assert len(ast.parse(cell.source).body) == len(chapters.defaults(name)) > 0


@pytest.mark.parametrize("name", PAPER)
def test_two_folded_solutions(name):
    cells = chapters.source(name).cells
    first = next(at for at, cell in enumerate(cells) if "# Exercises" in cell.source)
    assert sum("hide-cell" in c.metadata.tags for c in cells[first:] if c.cell_type == "code") >= 2


@each_chapter
def test_the_notebook_is_its_source_executed_from_top_to_bottom(name):
    source, notebook = chapters.source(name), chapters.published(name)
    written, run = (
        [(cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in each.cells]
        for each in (source, notebook)
    )
    assert run == written, f"run `make publish CHAPTERS={name}`"
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert "NBVAL" not in str(written).upper()  # no cell opts out of the comparison
    assert_clean(notebook)
    keys = [o.get("metadata", {}).get("scrapbook", {}).get("name", "") for o in outputs(notebook)]
    assert any(key.startswith(RESULT) for key in keys), "no headline result is recorded"


@each_chapter
def test_runs_and_renders_on_the_simulated_log(name, tmp_path, monkeypatch):
    given = {"dataset": "demo"} if "dataset" in chapters.defaults(name) else {}
    monkeypatch.setenv("SEQREC_DATA", str(tmp_path))
    notebook = execute(chapters.parameters([name], given))[name].notebook
    assert_clean(notebook)
    page = render_page(notebook).partition("<body>")[2]
    assert "glue:" not in page
    assert not given or "simulated" in page
