"""Keeps a page of the manual in step with the stored figures that it shows."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from seqrec.core.files import replacing


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def fill(page: str, mark: str, text_of: Callable[[str], str]) -> str:
    """The page with each part's text between ``<!-- MARK: PART -->`` and ``<!-- end -->``."""
    return re.sub(
        rf"(<!-- {mark}: (\S+) -->).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n\n{text_of(found[2])}\n\n{found[3]}",
        page,
        flags=re.DOTALL,
    )


def store(results: dict[str, Any], file: Path, page: Path, filled: Callable[..., str]) -> None:
    """Write the figures, and the page as ``filled`` makes it from what was written."""
    stored = json.dumps(results, indent=1, ensure_ascii=False) + "\n"
    for path, text in (file, stored), (page, filled(page.read_text("utf-8"), json.loads(stored))):
        with replacing(path) as scratch:
            scratch.write_text(text, "utf-8")
