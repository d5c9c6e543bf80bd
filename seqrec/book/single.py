"""Renders one chapter as one HTML file that needs no other file and no network."""

import logging
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from docutils import nodes
from docutils.core import publish_parts
from docutils.writers.html5_polyglot import HTMLTranslator, Writer
from myst_nb.docutils_ import Parser
from nbformat import NotebookNode

from seqrec.book import chapters
from seqrec.book.extension import MATHJAX
from seqrec.book.render import without_paths


def render_page(notebook: NotebookNode) -> str:
    """The chapter's prose, code and outputs, with its figures, styles and maths inside."""
    writer, problems = Writer(), StringIO()
    writer.translator_class = _Translator
    with TemporaryDirectory() as images:
        settings = {
            "_disable_config": True,
            "warning_stream": problems,
            "myst_enable_extensions": ["amsmath", "colon_fence", "deflist", "dollarmath"],
            "myst_dmath_double_inline": True,
            "myst_suppress_warnings": ["myst.header"],  # a notebook may skip a level of heading
            "myst_all_links_external": True,
            "nb_execution_mode": "off",
            "nb_output_stderr": "remove",
            "nb_render_markdown_format": "myst",
            "nb_render_plugin": "seqrec",
            "nb_output_folder": images,
            "nb_append_css": False,
            "nb_metadata_to_fm": False,
            "image_loading": "embed",
            "syntax_highlight": "none",
            "math_output": f"MathJax {MATHJAX.name}",
            "stylesheet_path": [str(_static(name)) for name in ("book.css", "page.css")],
        }
        source = nbformat.writes(without_paths(notebook))
        parts = publish_parts(source, parser=Parser(), writer=writer, settings_overrides=settings)
    for problem in problems.getvalue().splitlines():  # no reason to lose a long run
        logging.getLogger("seqrec").warning("part of the page did not render: %s", problem)
    return str(parts["whole"])


class _Translator(HTMLTranslator):
    """Folds hidden cells, and keeps links and scripts from pointing outside the file."""

    head: list[str]
    math_header: list[str]

    def depart_document(self, node: Any) -> None:
        if self.math_header:
            only_formulas = "{options: {enableMenu: false, ignoreHtmlClass: 'mathjax_ignore'}}"
            script = MATHJAX.read_text("utf-8")
            self.math_header = [f"<script>MathJax = {only_formulas};{script}</script>"]
        self.head.append(f"<script>{_static('book.js').read_text('utf-8')}</script>")
        super().depart_document(node)

    def visit_container(self, node: Any) -> None:
        if _folded(node):
            summary = "Solution" if "tag_hide-cell" in node["classes"] else "Show the code"
            self.body.append(f"<details><summary>{summary}</summary>")
        super().visit_container(node)

    def depart_container(self, node: Any) -> None:
        super().depart_container(node)
        if _folded(node):
            self.body.append("</details>")

    def visit_reference(self, node: Any) -> None:
        if Path(node.get("refuri", "").partition("#")[0]).suffix in {".ipynb", ".md"}:
            raise nodes.SkipDeparture  # another page of the book: its text alone
        super().visit_reference(node)


def _static(name: str) -> Path:
    return chapters.ROOT / "book" / "static" / name


def _folded(node: Any) -> bool:
    hidden_input = "cell_input" in node["classes"] and "tag_hide-input" in node.parent["classes"]
    return hidden_input or "tag_hide-cell" in node["classes"]
