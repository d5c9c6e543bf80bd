"""The book's commands: execute some chapters, then render them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from seqrec.book import chapters
from seqrec.book.compare import moved
from seqrec.book.execute import execute
from seqrec.book.publish import longest_first, runnable
from seqrec.book.render import base_names, check_free, render_book
from seqrec.book.single import render_page
from seqrec.core.errors import SeqrecError
from seqrec.core.files import replacing

REPORT = "your_data"
Given = Mapping[str, Any]


def report(given: Given, html: Path) -> None:
    """Run the report on one log, and render it among the other chapters' committed results."""
    render_book(_execute([REPORT], given, html), html)


def reproduce(given: Given, html: Path) -> list[str]:
    """Run every chapter that can run, and render all. Returns a line for each moved result."""
    committed = {name: chapters.published(name) for name in runnable()}
    fresh = _execute(longest_first(list(committed)), given, html)
    changed = (name for name in given if name not in ("scheduler", "cache"))
    changes = ", ".join(f"{name}={base_names(given[name])}" for name in changed)
    render_book(fresh, html, f"Re-run with {changes}." if changes else "")
    return [f"{name}: {line}" for name in committed for line in moved(committed[name], fresh[name])]


def run_chapter(chapter: chapters.Chapter, given: Given, output: Path) -> None:
    """Run one chapter to a notebook or a page, as the suffix of ``output`` says."""
    if output.suffix not in (".ipynb", ".html"):
        raise SeqrecError(f"-o must end in .ipynb or .html, unlike {output}")
    if isinstance(chapter, str) and (obstacle := chapters.lacks(chapter)):
        raise SeqrecError(obstacle)
    notebook = execute(chapters.parameters([chapter], given))[chapter].notebook
    text = render_page(notebook) if output.suffix == ".html" else nbformat.writes(notebook)
    with replacing(output) as scratch:
        scratch.write_text(text, "utf-8")


def _execute(names: list[str], given: Given, html: Path) -> dict[str, NotebookNode]:
    check_free(html)
    runs = execute(chapters.parameters(names, given))
    return {str(name): run.notebook for name, run in runs.items()}
