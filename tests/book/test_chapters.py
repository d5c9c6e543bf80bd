"""The real chapters: their form, their committed notebooks, and a run on the simulated log."""

import ast
import re
from pathlib import Path

import pytest
from myst_parser.config.main import MdParserConfig
from myst_parser.mdit_to_docutils.base import DocutilsRenderer
from myst_parser.parsers.mdit import create_md_parser

from seqrec.book import chapters
from seqrec.book.build import REPORT
from seqrec.book.glue import RESULT, stored
from seqrec.book.single import render_page

PAPER = ["analogy", "training", "recommendation", "rouge", "cold_start", "multi_action"]
HOW_TO_RUN = (
    "*To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run {}`, "
    "or open it in Jupyter.*"
)
EXTENSIONS = {"amsmath", "colon_fence", "deflist", "dollarmath", "substitution"}
MYST = create_md_parser(MdParserConfig(enable_extensions=EXTENSIONS), DocutilsRenderer)
MYST_ONLY = ("myst_", "colon_fence", "dl_", "footnote", "front_matter", "substitution", "amsmath")
each_chapter = pytest.mark.parametrize("name", chapters.names())


def only_for_sphinx(markdown):
    """The parts of a text that MyST gives a meaning and Jupyter does not."""
    blocks = MYST.parse(markdown)
    tokens = [*blocks, *(child for block in blocks for child in block.children or [])]
    return [
        token.type
        for token in tokens
        if token.type.startswith(MYST_ONLY) or token.info.startswith("{") or "label" in token.type
    ]


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def assert_clean(notebook):
    for output in outputs(notebook):
        assert output.output_type != "error" and output.get("name") != "stderr", output
        data = output.get("data", {})
        text = output.get("text", "") + "".join(v for k, v in data.items() if "text/" in k)
        assert not re.search(r"\.\d{9}|\d+ rows x \d+ columns|0x[0-9a-f]{8}|\r", text), text
        assert str(chapters.ROOT) not in text and str(Path.home()) + "/" not in text
        assert not only_for_sphinx(data.get("text/markdown", "")), text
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


@pytest.mark.parametrize(
    "markdown",
    ["It is {glue:text}`best`.", "```{note}\nx\n```", ":::{tip}\nx\n:::", "(top)=", "a\n: b"],
)
def test_myst_is_recognised(markdown):
    assert only_for_sphinx(markdown)


@each_chapter
def test_markdown_cells_hold_only_what_any_jupyter_renders(name):
    texts = [cell.source for cell in chapters.source(name).cells if cell.cell_type == "markdown"]
    assert not [text for text in texts if only_for_sphinx(text)]


@each_chapter
def test_a_chapter_opens_by_saying_how_to_run_it(name):
    texts = [cell.source for cell in chapters.source(name).cells if cell.cell_type == "markdown"]
    text = texts[-1] if name == REPORT else texts[0]  # the report opens with its verdict
    assert HOW_TO_RUN.format(name) in " ".join(text.split())


@pytest.mark.parametrize("name", PAPER)
def test_two_folded_solutions(name):
    cells = chapters.source(name).cells
    first = next(at for at, cell in enumerate(cells) if "# Exercises" in cell.source)
    solutions = [cell.source for cell in cells[first:] if "hide-cell" in cell.metadata.tags]
    assert len(solutions) >= 2
    assert all(code.startswith("# Solution") and "say(" in code for code in solutions)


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
    assert any(key.startswith(RESULT) for key in stored(outputs(notebook))), "nothing is recorded"


@each_chapter
def test_runs_and_renders_on_the_simulated_log(name, run_cell, tmp_path, monkeypatch, caplog):
    if obstacle := chapters.lacks(name):
        pytest.skip(obstacle)
    given = {"dataset": "demo"} if "dataset" in chapters.defaults(name) else {}
    parameters = chapters.parameters([name], given)[name]
    monkeypatch.setenv("SEQREC_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)  # as a downloaded notebook, it has no file of the checkout
    notebook = chapters.source(name)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = run_cell(cell.source)
        if "parameters" in cell.metadata.tags:
            run_cell(f"globals().update({parameters!r})")
    assert_clean(notebook)
    page = render_page(notebook).partition("<body>")[2]
    assert "did not render" not in caplog.text
    assert not given or "simulated" in page
