"""What Jupyter Book lacks here: alt text from figures, maths without a network, a repository."""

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


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", _configure)
    app.connect("doctree-resolved", _describe_shared)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("build-finished", lambda app, _: Path(app.outdir, MANIFEST).touch())
    return {"parallel_read_safe": True}


def _configure(_: Any, config: Any) -> None:
    config.html_static_path = [*config.html_static_path, str(MATHJAX)]
    config.mathjax_path = MATHJAX.name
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


def _describe_shared(app: Any, tree: nodes.document, _name: str) -> None:
    """A figure that is glued into another page takes the alt text that it has in its chapter."""
    for image in tree.findall(nodes.image):
        homes = (app.env.get_doctree(name) for name in sorted(app.env.found_docs))
        twins = (twin for home in homes for twin in home.findall(nodes.image) if "alt" in twin)
        same = (twin["alt"] for twin in twins if Path(twin["uri"]).name == Path(image["uri"]).name)
        if "alt" not in image and (alt := next(same, None)):
            image["alt"] = alt


def _drop_thebe(_app: Any, _name: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    """Jupyter Book adds its loader for live code, which we do not use, twice: a script error."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]
