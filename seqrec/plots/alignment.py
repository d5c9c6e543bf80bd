"""Two sequences, and what ROUGE finds in common between them."""

from collections.abc import Sequence
from typing import Any

from seqrec.metrics import rouge
from seqrec.plots.style import BLUE, GREY, ORANGE, Chart, chart, shorten, styled


def common_subsequence(reference: Sequence[Any], candidate: Sequence[Any]) -> list[tuple[int, int]]:
    """The pairs of places of one longest common subsequence, traced back through ROUGE-L.

    >>> common_subsequence("abc", "cab")
    [(0, 1), (1, 2)]
    """
    cells = [(i, j) for i in range(len(reference) + 1) for j in range(len(candidate) + 1)]
    prefixes = [list(reference[:i]) for i, _ in cells], [list(candidate[:j]) for _, j in cells]
    recall = rouge(*prefixes, "L")["rougeL_recall"]
    length = {(i, j): round(share * i) for (i, j), share in zip(cells, recall, strict=True)}
    i, j, pairs = len(reference), len(candidate), []
    while length[i, j]:
        if length[i, j] == length[i - 1, j]:
            i -= 1
        elif length[i, j] == length[i, j - 1]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]


@styled
def alignment(reference: Sequence[Any], candidate: Sequence[Any]) -> Chart:
    """Two panels: the shared bigrams of two short sequences, and their common subsequence."""
    alt = "The reference and the candidate, linked where ROUGE-2 and ROUGE-L match them."
    figure, axes = chart(alt, 2, 1, height=4)
    bigrams: dict[int, int] = {}
    for i in range(len(reference) - 1):
        for j in range(len(candidate) - 1):
            if reference[i : i + 2] == candidate[j : j + 2] and j not in bigrams.values():
                bigrams.setdefault(i, j)
    panels = {
        "ROUGE-2: neighbouring pairs in both": (bigrams.items(), 2, ORANGE),
        "ROUGE-L: the most items in the same order": (
            common_subsequence(reference, candidate),
            1,
            BLUE,
        ),
    }
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": GREY}
    for ax, (title, (links, span, color)) in zip(axes, panels.items(), strict=True):
        for i, j in links:
            ends = [i, i + span - 1], [j, j + span - 1]
            ax.plot([sum(end) / 2 for end in ends], [1, 0], color=color)
            for y, end in zip((1, 0), ends, strict=True):
                ax.barh(y, span - 0.1, 0.52, end[0] - 0.45, color=color, alpha=0.35)
        for y, sequence in (1, reference), (0, candidate):
            for x, item in enumerate(sequence):
                ax.text(x, y, shorten(item, 12), ha="center", va="center", size=10, bbox=box)
        width = max(len(reference), len(candidate), 1)
        ax.set_xticks(range(width), range(1, width + 1))
        ax.set_yticks([1, 0], ["reference", "candidate"])
        ax.set(title=title, xlim=(-0.6, width - 0.4), ylim=(-0.4, 1.4))
    axes[-1].set_xlabel("position in the sequence")
    return figure
