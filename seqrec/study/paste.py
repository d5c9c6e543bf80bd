"""A leaderboard as a table to paste into a paper or a README."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from seqrec.core.errors import check_choice, check_columns
from seqrec.core.files import replacing
from seqrec.words import words

PLACES = 3
_OWN_COLUMNS = {"metric", "spread", "low", "high", "users", "p", "settings"}
_TEX_NAMES = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "|": "bar"}
_TEX_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"\\text{name}{{}}" for sign, name in _TEX_NAMES.items()},
        **{sign: f"{{{sign}}}" for sign in "[*"},  # which would bind to the line break before
        **{"<": "$<$", ">": "$>$", "±": r"$\pm$", "−": "$-$"},
    }
)


class Style(NamedTuple):
    """How a format escapes text, sets it in bold, and lays out rows after so many labels."""

    escape: Callable[[str], str]
    bold: str
    layout: Callable[[list[list[str]], int], list[str]]


def _tex(rows: list[list[str]], labels: int) -> list[str]:
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(rows[0]) - labels)}}}"
    return [begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]


def _markdown(rows: list[list[str]], labels: int) -> list[str]:
    rule = ["---"] * labels + ["---:"] * (len(rows[0]) - labels)
    return [f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]]]


STYLES = {
    ".tex": Style(lambda text: text.translate(_TEX_ESCAPES), r"\textbf{{{}}}", _tex),
    ".md": Style(lambda text: re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", text), "**{}**", _markdown),
}


def write_table(board: pd.DataFrame, path: str | Path) -> None:
    """Write a :func:`leaderboard` as ``.tex`` or ``.md``: escaped, rounded, the best in bold.

    The LaTeX is a plain ``tabular``, which needs no package.
    """
    suffix = Path(path).suffix.lower()
    check_choice("suffix of a table", suffix, STYLES)
    check_columns("the leaderboard", board.columns, ["metric", "mean", "difference", "p"])
    style = STYLES[suffix]

    def escaped(text: object) -> str:
        return style.escape(" ".join(str(text).split()))

    labels = board.index.to_frame().join(board[board.columns.intersection(["settings"])])
    columns = [[escaped(name), *map(escaped, labels[name])] for name in labels]
    for heading, texts, best in _cells(board):
        cells = zip(map(escaped, texts), best, strict=True)
        columns.append([escaped(heading), *(style.bold.format(t) if b else t for t, b in cells)])
    lines = style.layout([list(row) for row in zip(*columns, strict=True)], labels.shape[1])
    with replacing(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", "utf-8")


def _cells(board: pd.DataFrame) -> list[tuple[str, list[str], list[bool]]]:
    """Each column of numbers: its heading, its texts, and which of them are the best."""
    plain = [False] * len(board)
    means = _rounded(board["mean"])
    if "spread" in board.columns:
        means = [f"{a} ± {b}" for a, b in zip(means, _rounded(board["spread"]), strict=True)]
    others = [name for name in board.columns.drop("mean") if name not in _OWN_COLUMNS]
    others = [name for name in others if not name.startswith("difference")]
    smallest = 10**-PLACES
    p = [f"< {smallest}" if each < smallest else _number(each) for each in board["p"]]
    gaps = board["difference"].where(board["p"].notna())
    return [
        (words(board["metric"].iloc[0]), means, _best(board["mean"])),
        (
            "95% interval",
            [f"{_number(a)} to {_number(b)}" for a, b in board[["low", "high"]].values],
            plain,
        ),
        *((words(name), _rounded(board[name]), _best(board[name])) for name in others),
        ("difference", [_number(gap, "+") for gap in gaps], plain),
        ("p", p, plain),
    ]


def _best(values: pd.Series) -> list[bool]:
    """The highest of each configuration and match, with any that look the same once rounded."""
    shown = values.round(PLACES)
    groups = values.index.names[:-1]
    return list(shown == (shown.groupby(level=groups).transform("max") if groups else shown.max()))


def _rounded(values: pd.Series) -> list[str]:
    return [_number(value) for value in values]


def _number(value: float, sign: str = "") -> str:
    return "" if pd.isna(value) else f"{value:{sign}z.{PLACES}f}".replace("-", "−")
