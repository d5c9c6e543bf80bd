"""Whether a result has moved: numbers count as the same within 1%, and text only if it is equal."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import zip_longest

from nbformat import NotebookNode

from seqrec.book.glue import RESULT, SPREAD, stored

TOLERANCE = Decimal("0.01")
# Digits inside a word, after a leading zero, or four and more with no comma, are an id or a year.
_NUMBER = re.compile(
    r"(?<![\w.])([-+]?(?:\d+\.\d+|(?:0|[1-9]\d{0,2})(?:,\d{3})*(?:\.\d+)?)(?:e[-+]\d{1,3})?%?)(?!\w)"
)
_IMAGE = re.compile(r"base64,[\w+/=]+")  # pixels differ between machines


def agree(old: str, new: str) -> bool:
    """Whether two outputs say the same. A rounded figure may also tip into its neighbour.

    >>> agree("F 0.0774", "F 0.0779"), agree("F 0.0774", "F 0.0790"), agree("F 0.07", "R 0.07")
    (True, False, False)
    """
    before, after = (_NUMBER.split(" ".join(_IMAGE.sub("", text).split())) for text in (old, new))
    return before[::2] == after[::2] and all(map(_close, before[1::2], after[1::2]))


def _close(old: str, new: str) -> bool:
    a, b = (Decimal(text.replace(",", "").rstrip("%")) for text in (old, new))
    rounded = all("." in text or "%" in text for text in (old, new))
    last_digit = min(Decimal(1).scaleb(int(x.as_tuple().exponent)) for x in (a, b))
    return abs(a - b) <= max(TOLERANCE * abs(a), last_digit if rounded else 0)


def spread(notebook: NotebookNode) -> float | None:
    """How far the results may move, if the chapter says so with ``page.tolerate``."""
    text = _outputs(notebook).get(SPREAD)
    return None if text is None else float(text)


def beyond(allowed: float, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """A line for each headline result among these stored values that moved too far."""
    for key in {**old, **new}:
        if key.startswith(RESULT):
            was, now = (float(values.get(key, "nan")) for values in (old, new))
            if not abs(was - now) <= allowed:
                yield f"{key.removeprefix(RESULT)}: {was:g} -> {now:g}"


def moved(old: NotebookNode, new: NotebookNode) -> Iterator[str]:
    """A line for each headline result, sentence and table row that differs."""
    before, after = _outputs(old), _outputs(new)
    if (allowed := spread(old)) is not None:
        yield from beyond(allowed, before, after)
        return
    for name in {**before, **after}:
        lines = (outputs.get(name, "").splitlines() for outputs in (before, after))
        for was, now in zip_longest(*lines, fillvalue="(nothing)"):
            if not agree(was, now):
                yield f"{name.removeprefix(RESULT)}: {_brief(name, was)} -> {_brief(name, now)}"


def _brief(name: str, line: str) -> str:
    recorded = name.startswith(RESULT) and _NUMBER.fullmatch(line)
    return f"{float(line):g}" if recorded else " ".join(line.split())


def _outputs(notebook: NotebookNode) -> dict[str, str]:
    """The plain text of each stored value by its key, and of all that is shown by its cell."""
    found: dict[str, str] = {}
    for cell in notebook.cells:
        outputs = [each for each in cell.get("outputs", []) if each.get("name") != "stderr"]
        texts = (each.get("text") or each.get("data", {}).get("text/plain") for each in outputs)
        found |= {cell.id: "\n".join(filter(None, texts)), **stored(outputs)}
    return found
