"""Where the book's sources are, which chapters it has, and which parameters they take."""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode

from seqrec.core.errors import SeqrecError, check_choice
from seqrec.core.settings import typed

_PACKAGED = Path(__file__).with_name("source")  # a wheel carries its own copy
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2]


def names() -> list[str]:
    """The chapters, in the book's order."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    pages = [Path(page["file"]) for part in toc["parts"] for page in part["chapters"]]
    return [page.stem for page in pages if page.parent.name == "notebooks"]


def path(name: str, suffix: str = ".ipynb") -> Path:
    check_choice("chapter", name, names())
    return ROOT / "notebooks" / f"{name}{suffix}"


def source(name: str) -> NotebookNode:
    """A chapter's ``.py`` file as a notebook that has not run, with ids that never change."""
    notebook = jupytext.read(path(name, ".py"), fmt="py:percent")
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata.setdefault("tags", [])
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    language = {"name": "python", "pygments_lexer": "ipython3"}
    notebook.metadata = nbformat.from_dict({"kernelspec": kernel, "language_info": language})
    return notebook


def published(name: str) -> NotebookNode:
    """A chapter with its committed results."""
    if not path(name).exists():
        raise SeqrecError(f"{name} has no published results: run `make publish CHAPTERS={name}`")
    return nbformat.read(path(name), as_version=4)


def defaults(name: str) -> dict[str, Any]:
    """What the ``parameters`` cell sets. Only literals: a derived value would not follow ``-p``."""
    code = [cell.source for cell in source(name).cells if "parameters" in cell.metadata.tags]
    found = {}
    for line in ast.parse("\n".join(code)).body:
        match line:
            case ast.Assign([ast.Name(key)], value) | ast.AnnAssign(ast.Name(key), _, value) if (
                value
            ):
                found[key] = ast.literal_eval(value)
    return found


def parameters(chosen: list[str], given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """For each chapter, those of the given parameters that it declares. One of them must."""
    declared = {name: defaults(name) for name in chosen}
    typed(given, {key: "" for each in declared.values() for key in each})
    return {
        name: typed({key: given[key] for key in given if key in each}, each)
        for name, each in declared.items()
    }
