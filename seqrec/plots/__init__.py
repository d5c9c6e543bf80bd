"""Every figure of the book, in one style. Each function returns a matplotlib figure."""

from seqrec.plots.general import curves, dots
from seqrec.plots.logs import log_profile, split_timelines, top_items

__all__ = ["curves", "dots", "log_profile", "split_timelines", "top_items"]
