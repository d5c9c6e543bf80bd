"""The default item model: a two-stage ranker that learns from the log's own validation folds.

``signals`` holds what is known of the items at one moment. ``candidates`` retrieves a few items for
each user and describes them by ``features`` and ``repurchase``. ``training`` labels candidates on
validation folds, ``ranker`` turns features into log-odds, and ``model`` puts these together.
"""

from seqrec.actions.learned.model import Learned

__all__ = ["Learned"]
