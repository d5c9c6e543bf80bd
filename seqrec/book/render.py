"""Renders the whole book with Jupyter Book, in a copy, so that the sources never change."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from copy import deepcopy
from html import escape
from itertools import pairwise
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode
from tqdm import tqdm

from seqrec.book import chapters
from seqrec.book.chapters import INJECTED
from seqrec.book.extension import MANIFEST
from seqrec.core.errors import SeqrecError
from seqrec.core.files import scratch_folder

_JUPYTER_BOOK = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_COMPLAINT = re.compile(r"^.*(?:WARNING|ERROR|CRITICAL|Error)[:)].*\w.*", re.MULTILINE)


def render_book(fresh: Mapping[str, NotebookNode], html: Path, banner: str = "") -> None:
    """Put the book in ``html``, whole or not at all. Chapters not ``fresh`` are as committed."""
    html = html.resolve()
    with scratch_folder(html.parent) as stage:
        _copy_sources(stage, fresh, banner)
        with tqdm(bar_format="rendering the book", disable=None, leave=False):
            _build(stage)
        _replace(html, stage / "_build" / "html")


def check_free(html: Path, names: Iterable[str] = ("index.html",)) -> None:
    """Refuse to put these files where someone else's stand."""
    if html.exists() and not html.is_dir():
        raise SeqrecError(f"{html} is a file, and the book needs a folder: choose another -o")
    if not (html / MANIFEST).exists() and (taken := [n for n in names if (html / n).exists()]):
        raise SeqrecError(f"{html / taken[0]} is not from seqrec: move it, or choose another -o")


def without_paths(notebook: NotebookNode) -> NotebookNode:
    """A copy to hand on: parameters name their files, but not the folders that they were in."""
    notebook = deepcopy(notebook)
    given = notebook.metadata.pop("papermill", {}).get("parameters", {})
    for defaults, cell in pairwise(notebook.cells):
        if cell.get("id") == INJECTED:  # it is folded or removed if the defaults are
            cell.metadata.tags += [tag for tag in defaults.metadata.tags if tag != "parameters"]
            lines = (f"{name} = {base_names(value)!r}" for name, value in given.items())
            cell.source = "\n".join(["# This run's parameters", *lines])
    return notebook


def base_names(value: Any) -> Any:
    """A parameter's value, with each path of an existing file cut to its last part."""
    if isinstance(value, list):
        return [base_names(part) for part in value]
    return Path(value).name if isinstance(value, str) and exists(expanduser(value)) else value


def _copy_sources(stage: Path, fresh: Mapping[str, NotebookNode], banner: str) -> None:
    # copyfile leaves permissions behind: an installed package's files may be read-only.
    shutil.copytree(chapters.ROOT / "book", stage / "book", copy_function=shutil.copyfile)
    shutil.copyfile(chapters.ROOT / "_toc.yml", stage / "_toc.yml")
    config = yaml.safe_load((chapters.ROOT / "_config.yml").read_text("utf-8"))
    config["html"]["announcement"] = escape(banner)
    (stage / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    (stage / "notebooks").mkdir()
    for name in chapters.names():
        notebook = fresh[name] if name in fresh else chapters.published(name)
        nbformat.write(without_paths(notebook), stage / "notebooks" / f"{name}.ipynb")


def _build(stage: Path) -> None:
    command = [*_JUPYTER_BOOK, "build", str(stage), "--warningiserror", "--keep-going", "--quiet"]
    environment = {**os.environ, "PYTHONUTF8": "1"}
    done = subprocess.run(
        command, env=environment, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        said = _COLOUR_CODE.sub("", done.stderr).replace(f"{stage}{os.sep}", "")
        causes = _COMPLAINT.findall(said)
        raise SeqrecError(f"the book did not build: {'; '.join(causes[:5]) or said[-300:]}")


def _replace(html: Path, built: Path) -> None:
    """Swap the folders. What the last build wrote goes, and any other file stays."""
    ours = _files(built)
    check_free(html, ours)
    manifest = html / MANIFEST
    stale = manifest.read_text("utf-8").splitlines() if manifest.exists() else []
    users_own = set(_files(html)) - {*ours, *stale}
    for name in users_own:
        (built / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(html / name, built / name, follow_symlinks=False)
    (built / MANIFEST).write_text("\n".join(ours), "utf-8")
    previous = built.with_name("previous")
    try:
        if html.exists():
            shutil.copymode(html, built)
            html.rename(previous)
        built.rename(html)
    finally:
        if previous.exists() and not html.exists():  # stopped between the two renames
            previous.rename(html)


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)
