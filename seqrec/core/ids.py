"""Between users' own ids and integer codes."""

import re
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

NEW_USER = "new user"  # the id of a user whose history is a plain list
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,19}")  # as Python writes a number of up to 64 bits


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, str) and _WHOLE.fullmatch(value) else value


def as_text(value: Any) -> Any:
    """A whole number as its text; any other id as it is."""
    return str(value) if isinstance(value, Integral) else value


_AS_KIND = {"integer": _as_number, "string": as_text}


def locate(known: pd.Index, ids: Any) -> np.ndarray:
    """The position of each id in the unique index ``known``, or -1.

    A CSV can only say ``"7"`` where a Parquet file says ``7``, so whole numbers and text
    meet as text. ``"007"`` stays apart from both.
    """
    ids = pd.Index(ids, tupleize_cols=False)
    if known.inferred_type != ids.inferred_type and known.inferred_type in _AS_KIND:
        # The few ids change their kind, and not the catalogue, which may be large.
        ids = pd.Index(list(map(_AS_KIND[known.inferred_type], ids)), tupleize_cols=False)
    return known.get_indexer(ids)


def encode(ids: Any, known: pd.Index | None = None) -> tuple[np.ndarray, pd.Index]:
    """Code ids by first appearance, after the ``known`` ones. Returns codes and vocabulary."""
    codes, uniques = pd.factorize(ids, use_na_sentinel=False)
    found = pd.Index(np.asarray(uniques), tupleize_cols=False).infer_objects()
    if known is None:
        return codes.astype(np.int32), found
    position = locate(known, found)
    new = position < 0
    position[new] = len(known) + np.arange(new.sum())
    return position.astype(np.int32)[codes], known.append(found[new]) if new.any() else known
