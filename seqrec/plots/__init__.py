"""Every figure of the book, in one style. Each function returns a matplotlib figure."""

from seqrec.plots.general import curves, dots
from seqrec.plots.logs import log_profile, top_items

__all__ = ["curves", "dots", "log_profile", "top_items"]
