"""What several commands do with their options."""

from collections.abc import Iterable
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

from seqrec.core.errors import SeqrecError
from seqrec.data import named

READING = "columns", "dayfirst", "encoding", "time_unit", "sheet"
CUTTING = "gap", "min_length"


def check_output(output: Path, inputs: Iterable[str]) -> None:
    """Before any work is done, refuse to write over what must stay."""
    folder = output.resolve().parent
    if folder.name == "notebooks" and (folder.parent / "_toc.yml").exists():
        raise SeqrecError(f"{output} is among the book's committed chapters: choose another -o")
    if not output.exists():
        return
    if not output.is_file():
        raise SeqrecError(f"-o must name an ordinary file, and {output} is not one")
    for name in inputs:
        path = expanduser(name)
        in_set = name in named.DATASETS and folder == (named.folder() / name).resolve()
        if in_set or (exists(path) and output.samefile(path)):
            raise SeqrecError(f"{output} is an input of this command: choose another -o")


def refuse(options: dict[str, Any], names: Iterable[str], reason: str) -> None:
    for name in only(names, options):
        flag = {"own": "--no-own", "parameters": "-p"}.get(name, "--" + name.replace("_", "-"))
        raise SeqrecError(f"{flag} does not apply, because {reason}")


def only(names: Iterable[str], options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def listed(text: str) -> list[str]:
    return [part.strip(" '\"") for part in text.strip("[]").split(",")]


def defaults_of(kind: Any) -> dict[str, Any]:
    """A value of each setting's type: its default, or 0 for one that is a number or None."""
    optional: dict[Any, Any] = {int | None: 0, float | None: 0.0}
    return {field.name: optional.get(field.type, field.default) for field in kind.setting_fields()}
