"""What a chapter calls to put its results on the page.

A chapter, ``notebooks/NAME.py``, looks like this::

    # %% [markdown]
    # # Do popular trails beat FastText?
    #
    # The question, in a paragraph. Maths is $inline$ or $$displayed$$; other chapters are
    # linked as [the metric](rouge.ipynb), the manual as [logs](../book/logs.md).

    # %% tags=["parameters"]
    dataset = "rome"
    k = 10
    seed = 0

    # %%
    import seqrec
    from seqrec import plots
    from seqrec.book.page import record, say, table

    # %%
    board = seqrec.compare(scores)
    table(board)

    # %%
    plots.dots(board, xlabel="ROUGE-L F", alt="Mean score of each model, with 95% intervals.")

    # %% tags=["remove-cell"]
    say(winner=board.index[0], best=board["mean"].iloc[0], users=len(scores["popular"]))
    record(**board["mean"])

    # %% [markdown]
    # On {glue:text}`users` users, {glue:text}`winner` leads with {glue:text}`best`.
    #
    # ## Exercises
    # **1.** The task, and then its folded solution.

    # %% tags=["hide-cell"]
    table(seqrec.summarize(scores["popular"]))

A key belongs to its chapter, so two chapters may use the same one, but a chapter may set it only
once, and must set it on every data set. A page in ``book/`` reaches it as
``{glue:text}`../notebooks/NAME.ipynb::key:```, with the last colon, and what was shared with the
directive ``{glue} key`` and its option ``:doc: ../notebooks/NAME.ipynb``.

A parameter takes the type of its default. One whose default is a list also takes a single value,
and one whose default is ``None`` takes text, or true or false.
"""

from dataclasses import dataclass
from html import escape
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from myst_nb import glue

RESULT = "result:"  # what the glue key of a headline result starts with


def say(**values: object) -> None:
    """Name values for the prose, which shows them as plain text with ``{glue:text}`name```.

    A float gets three significant digits and a whole number its commas. For anything else, pass
    the text: ``say(share=f"{share:.0%}")``.
    """
    for key, value in values.items():
        glue(key, _text(value), display=False)


def record(**results: float) -> None:
    """Note headline results, unseen on the page: ``--reproduce`` lists any that move."""
    for key, value in results.items():
        glue(RESULT + key, f"{value:.4e}", display=False)


def share(key: str, shown: object) -> None:
    """Show a figure or table here, and let another page show it too, with ``{glue}``."""
    glue(key, shown)


@dataclass(frozen=True, repr=False)
class Shown:
    """Something for the page, with a plain-text twin for terminals and for nbval."""

    html: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f'<div class="seqrec mathjax_ignore tex2jax_ignore">{self.html}</div>'


def note(text: str) -> Shown:
    """A paragraph of plain text, for a sentence that only some data sets call for."""
    return Shown(f"<p>{escape(text)}</p>", text)


def table(
    frame: pd.DataFrame | pd.Series, digits: int | dict[str, int] = 4, index: bool | None = None
) -> Shown:
    """A whole table, rounded, with all of its text escaped. End a cell on it, or ``display`` it.

    Parameters
    ----------
    frame
        What to show. A tuple becomes ``a → b``, a truth value yes or no, a missing value a dash.
    digits
        Decimal places of the floats: one number, or one for each column that should not have 4.
    index
        Whether to show the index. By default, unless it merely numbers the rows.

    Examples
    --------
    >>> table(pd.DataFrame({"trail": [("Forum", "Pantheon")], "score": [2 / 3]}), digits=2)
               trail score
    Forum → Pantheon  0.67
    """
    frame = pd.DataFrame(frame)
    if index is None:
        index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    cells = pd.DataFrame(index=frame.index.map(_label))
    for at, (name, column) in enumerate(frame.items()):
        places = digits.get(str(name), 4) if isinstance(digits, dict) else digits
        cells[at] = [str(v) if str(name).endswith("_id") else _text(v, places) for v in column]
    cells.columns = frame.columns.map(_label)
    if index and cells.columns.nlevels == 1:  # one header row, where pandas would print two
        names = [name or "" for name in cells.index.names]
        cells, index = cells.reset_index(names=names, allow_duplicates=True), False
    with pd.option_context("display.max_colwidth", None):
        return Shown(cells.to_html(index=index, border=0), cells.to_string(index=index))


def _label(key: Any) -> Any:
    return tuple(map(str, key)) if isinstance(key, tuple) else str(key)


def _text(value: Any, places: int | None = None) -> str:
    if isinstance(value, tuple | list):
        return " → ".join(map(str, value))
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        if places is None:
            places = max(0, 2 - int(f"{value:.2e}".partition("e")[2] or 0))
        return f"{value:z,.{places}f}"
    return str(value)
