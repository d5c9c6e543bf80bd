"""What several commands do with their options."""

from collections.abc import Iterable
from dataclasses import fields
from os.path import exists, expanduser, isdir
from pathlib import Path
from typing import Any

from seqrec.core.errors import SeqrecError
from seqrec.core.files import check_writable
from seqrec.data import ReadOptions, named

READING = tuple(option.name for option in fields(ReadOptions))
CUTTING = "gap", "min_length"
#: The options whose flag is not their name.
_FLAGS = {
    "own": "--no-own",
    "revisits": "--no-revisits",
    "resume": "--continue",
    "parameters": "-p",
}


def check_output(output: Path, inputs: Iterable[str]) -> None:
    """Before any work is done, refuse an output that would spoil an input, or cannot be written."""
    folder = output.resolve().parent
    if folder.name == "notebooks" and (folder.parent / "_toc.yml").exists():
        raise SeqrecError(f"{output} is among the book's committed chapters: choose another -o")
    if output.exists() and not output.is_file():
        raise SeqrecError(f"-o must name an ordinary file, and {output} is not one")
    for name in inputs:
        path = str(named.folder() / name) if name in named.DATASETS else expanduser(name)
        if exists(path) and output.exists() and output.samefile(path):
            raise SeqrecError(f"{output} is an input of this command: choose another -o")
        if isdir(path) and folder.is_relative_to(Path(path).resolve()):
            raise SeqrecError(f"{output} is inside {name}, which is an input: choose another -o")
    check_writable(output)


def refuse(options: dict[str, Any], names: Iterable[str], reason: str) -> None:
    """Refuse the first of these options that was given."""
    for name in only(names, options):
        flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
        raise SeqrecError(f"{flag} does not apply, because {reason}")


def only(names: Iterable[str], options: dict[str, Any]) -> dict[str, Any]:
    """Those of these options that were given."""
    return {name: options[name] for name in names if name in options}


def listed(text: str) -> list[str]:
    """``a,b`` or ``["a", "b"]`` as a list."""
    return [part.strip(" '\"") for part in text.strip("[]").split(",")]


def defaults_of(kind: Any) -> dict[str, Any]:
    """A value of each setting's type: its default, or 0 for one that is a number or None."""
    optional: dict[Any, Any] = {int | None: 0, float | None: 0.0}
    return {field.name: optional.get(field.type, field.default) for field in kind.setting_fields()}
