"""Every figure of the book, in one style. Each function returns a matplotlib figure."""

from seqrec.plots.general import curves, dots

__all__ = ["curves", "dots"]
