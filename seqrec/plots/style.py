"""The one look of every figure: colours, type, and alt text that travels into the page.

A figure is a function that wears :func:`styled`, starts from :func:`chart` and returns the
:class:`Chart`. A notebook cell that ends on it shows it; pyplot is never involved::

    @styled
    def lengths(sequences: pd.DataFrame) -> Chart:
        figure, ax = chart("Histogram of the number of items in a sequence.")
        ax.hist(sequences["sequence"].map(len), color=BLUE)
        ax.set(xlabel="items", ylabel="sequences")
        return figure

No text is parsed as TeX, so users' names are safe; write symbols as Unicode (α, ×).
"""

import warnings
from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from cycler import cycler
from matplotlib import font_manager, rc_context, ticker
from matplotlib.figure import Figure

# Okabe and Ito's colours, and three of Tol's, stay apart under the common colour blindnesses.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, INDIGO, WINE, OLIVE = "#CC79A7", "#56B4E9", "#332288", "#882255", "#999933"
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"
PALETTE = [BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, WINE, OLIVE, GREY, INK]
MARKERS = "osD^vPX<>*h"
SEQUENTIAL, DIVERGING = "viridis", "RdBu"
WIDTH = 6.4  # inches: 11-point type is still legible when a phone shrinks the figure

MODEL_COLORS = {
    **dict.fromkeys(["fasttext", "mmf"], BLUE),  # the papers' models
    **dict.fromkeys(["consensus", "learned"], RED),  # our defaults
    **dict.fromkeys(["fasttext_mf", "als"], SKY),
    **dict.fromkeys(["knn", "hybrid"], GREEN),
    **dict.fromkeys(["markov", "trending"], PINK),
    **dict.fromkeys(["repeat", "own"], INDIGO),
    **dict.fromkeys(["cover", "conversion"], WINE),
    **dict.fromkeys(["tfidf", "endings", "ease", "buy_again"], OLIVE),
    "popular": ORANGE,
    "random": GREY,
    "paper": INK,
}

# DejaVu Sans comes with matplotlib but has no Chinese, Japanese or Korean.
_CJK = {"Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS"}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "font.family": ["DejaVu Sans", *sorted(_CJK & set(font_manager.get_font_names()))],
    "font.size": 11,
    "figure.facecolor": "white",  # opaque, so that a dark page cannot swallow the labels
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.labelsize": 11,
    "axes.facecolor": "white",
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": PALE,
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
    "legend.frameon": False,
    "legend.fontsize": 10,
    "lines.linewidth": 2,
    "image.cmap": SEQUENTIAL,
}

styled = rc_context(_STYLE)
"""A decorator: the function draws in the book's style, and leaves matplotlib's own as it was."""


class Chart(Figure):
    """A matplotlib figure that shows itself in a notebook, described by ``alt``."""

    alt = ""

    @styled
    def draw(self, renderer: Any) -> None:
        for ax in self.axes:
            for axis in ax.xaxis, ax.yaxis:
                if isinstance(axis.get_major_formatter(), ticker.LogFormatter):  # it writes TeX
                    axis.set_major_formatter("{x:,.10g}")
                    axis.set_minor_formatter(ticker.NullFormatter())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            super().draw(renderer)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        png = BytesIO()
        # 160 dots an inch, shown at 100, stay sharp on a phone. No version, so that bytes repeat.
        self.savefig(png, format="png", dpi=160, metadata={"Software": None})
        data = {"image/png": b64encode(png.getvalue()).decode(), "text/plain": self.alt}
        return data, {"image/png": {"alt": self.alt, "width": round(self.get_figwidth() * 100)}}


@styled
def chart(
    alt: str, rows: int = 1, columns: int = 1, height: float = 3.6, **options: Any
) -> tuple[Chart, Any]:
    """A figure and its axes, like ``pyplot.subplots``. ``alt`` says what it shows."""
    figure = Chart(figsize=(WIDTH, height), layout="constrained")
    figure.alt = alt
    return figure, figure.subplots(rows, columns, **options)


def colors(labels: Iterable[Any]) -> dict[Any, str]:
    """A colour a label: a model's own where the label starts with its name, else a free one.

    >>> colors(["popular", "fasttext (untrained)", "other"])
    {'popular': '#E69F00', 'fasttext (untrained)': '#0072B2', 'other': '#009E73'}
    """
    first_words = {label: str(label).split(" ")[0].strip(",:") for label in labels}
    own = {label: MODEL_COLORS.get(word) for label, word in first_words.items()}
    free = [color for color in PALETTE if color not in own.values()] or PALETTE
    others = [label for label, color in own.items() if color is None]
    return {label: own[label] or free[others.index(label) % len(free)] for label in own}


def shorten(text: object, width: int = 32) -> str:
    """A user's id or name on one line that fits beside an axis."""
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"
