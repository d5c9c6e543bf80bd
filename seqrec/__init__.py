"""Recommend lists of sequences, and items from several action types.

``__init__.pyi`` lists the public names. Each is imported when it is first used, so
``import seqrec`` costs next to nothing.
"""

import warnings

import lazy_loader

# In a notebook, pooch and implicit ask for a widget to draw bars that we never show there.
warnings.filterwarnings("ignore", "IProgress not found")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
