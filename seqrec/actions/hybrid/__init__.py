"""The multi-action paper's hybrid: ``mining`` finds chances, and ``model`` factorizes them."""

from seqrec.actions.hybrid.model import Hybrid

__all__ = ["Hybrid"]
