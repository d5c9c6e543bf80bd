"""Progress bars, drawn on a terminal and nowhere else."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Pass ``steps`` through, with a bar once they have taken more than a moment."""
    return tqdm(steps, desc=label, total=total, disable=None, leave=False, delay=0.5)
