"""The file format of saved models."""

from pathlib import Path


class Storable:
    """An object that an archive may hold. Attributes that start with ``_`` are not saved."""


def write_archive(root: Storable, path: str | Path) -> None:
    raise NotImplementedError
