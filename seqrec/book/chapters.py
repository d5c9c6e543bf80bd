"""Where the book's sources are, which chapters it has, and which parameters they take."""

import ast
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.util import find_spec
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
INJECTED = "injected-parameters"  #: papermill's tag for the cell that it adds
_EXTRAS = {"transformer": "torch"}  # chapters that need the extra of their name, and its package
#: What a cell's tag means to JupyterLab and to the rendered page.
_TAGGED = {
    "hide-input": {"jupyter": {"source_hidden": True}},
    "remove-input": {"jupyter": {"source_hidden": True}},
    "hide-cell": {
        "jupyter": {"source_hidden": True},
        "mystnb": {"code_prompt_show": "Solution", "code_prompt_hide": "Solution"},
    },
}
Chapter = str | Path  #: the name of one of ours, or the path of a user's own


def names() -> list[str]:
    """The chapters, in the book's order."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    pages = [Path(page["file"]) for part in toc["parts"] for page in part["chapters"]]
    return [page.stem for page in pages if page.parent.name == "notebooks"]


def find(text: str) -> Chapter:
    """The user's ``.py`` or ``.ipynb`` file if there is one, or else our chapter of that name."""
    file = Path(text)
    if file.suffix in (".py", ".ipynb"):
        if file.is_file():
            return file
        if file.stem not in names():
            raise SeqrecError(f"there is no file {text}: give its path, or a chapter's name")
    check_choice("chapter", file.stem, names())
    return file.stem


def lacks(name: str) -> str:
    """Why a chapter cannot run in this installation; empty if it can."""
    package = _EXTRAS.get(name)
    if package is None or find_spec(package):
        return ""
    return f'the chapter {name} needs {package}: install it with pip install ".[{name}]"'


def path(name: str, suffix: str = ".ipynb") -> Path:
    check_choice("chapter", name, names())
    return ROOT / "notebooks" / f"{name}{suffix}"


def source(chapter: Chapter) -> NotebookNode:
    """A chapter as a notebook that has not run, with ids that never change."""
    file = chapter if isinstance(chapter, Path) else path(chapter, ".py")
    try:
        written = jupytext.read(file, fmt="py:percent" if file.suffix == ".py" else "ipynb")
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError):
        raise SeqrecError(f"{file} is not a notebook: save it again from Jupyter") from None
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    language = {"name": "python", "pygments_lexer": "ipython3"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel, "language_info": language})
    # The cell that papermill added to an earlier run would override this run's parameters.
    cells = [cell for cell in written.cells if INJECTED not in cell.metadata.get("tags", [])]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
        for tag in cell.metadata.setdefault("tags", []):
            cell.metadata.update(nbformat.from_dict(_TAGGED.get(tag, {})))
    notebook.cells = cells
    return notebook


def published(name: str) -> NotebookNode:
    """A chapter with its committed results."""
    if not path(name).exists():
        raise SeqrecError(f"{name} has no published results: run `make publish CHAPTERS={name}`")
    return nbformat.read(path(name), as_version=4)


def defaults(chapter: Chapter) -> dict[str, Any]:
    """What the ``parameters`` cell sets. Only literals: a derived value would not follow ``-p``."""
    code = [cell.source for cell in source(chapter).cells if "parameters" in cell.metadata.tags]
    try:
        statements = ast.parse("\n".join(code)).body
    except SyntaxError as error:
        raise SeqrecError(
            f"the parameters cell of {chapter} is not plain Python ({error.msg}): "
            "keep only lines such as k = 10 in it"
        ) from None
    found = {}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(key)], value) | ast.AnnAssign(ast.Name(key), _, value) if (
                value
            ):
                with suppress(ValueError):  # not a literal
                    found[key] = ast.literal_eval(value)
    return found


def parameters(
    chosen: Iterable[Chapter], given: Mapping[str, Any]
) -> dict[Chapter, dict[str, Any]]:
    """For each chapter, those of the given parameters that it declares. One of them must."""
    declared = {chapter: defaults(chapter) for chapter in chosen}
    typed(given, {key: "" for each in declared.values() for key in each})
    return {
        chapter: typed({key: given[key] for key in given if key in each}, each)
        for chapter, each in declared.items()
    }
