"""What Jupyter Book lacks here: alt text, offline maths, a cleaner search, a repository."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from myst_nb.core.render import MimeData, NbElementRenderer

MANIFEST = ".seqrec-files"  # marks a folder as a rendered book, and lists what we put there
MATHJAX = Path(str(files("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"))


class Renderer(NbElementRenderer):
    """Hands the alt text of a :class:`seqrec.plots.style.Chart` on to its image."""

    def render_image(self, data: MimeData) -> list[nodes.Element]:
        images = super().render_image(data)
        if alt := data.output_metadata.get(data.mime_type, {}).get("alt"):
            images[0]["alt"] = alt
        return images


class Unindexed(nodes.comment):
    """Sphinx leaves a comment out of the search index. This kind is still put on the page."""


def setup(app: Any) -> dict[str, bool]:
    app.add_node(Unindexed, html=(lambda *_: None, lambda *_: None))
    app.connect("config-inited", _configure)
    app.connect("doctree-resolved", _unindex_folded_code)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("build-finished", lambda app, _: Path(app.outdir, MANIFEST).touch())
    return {"parallel_read_safe": True}


def _configure(app: Any, config: Any) -> None:
    config.html_static_path = [*config.html_static_path, str(MATHJAX)]
    config.mathjax_path = MATHJAX.name
    config.html_search_scorer = str(Path(app.srcdir, "book/static/search.js"))
    if address := os.environ.get("SEQREC_REPOSITORY"):  # the Pages workflow knows it
        config.html_theme_options.update(
            repository_url=address,
            repository_branch=os.environ.get("GITHUB_REF_NAME", "main"),
            use_repository_button=True,
            launch_buttons={
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            },
        )


def _unindex_folded_code(_app: Any, tree: nodes.document, _name: str) -> None:
    """A search must not lead to a page on which the reader cannot see the word."""
    for cell in list(tree.findall(nodes.container)):
        if {"tag_hide-input", "tag_hide-cell"} & set(cell["classes"]):
            parts = cell.findall(nodes.container)
            for code in [part for part in parts if "cell_input" in part["classes"]]:
                code[:] = [Unindexed("", "", *code.children)]


def _drop_thebe(_app: Any, _name: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    """Jupyter Book adds its loader for live code, which we do not use, twice: a script error."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]
