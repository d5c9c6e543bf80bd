"""The rule that ignores who is asking."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from seqrec.core.errors import check_choice
from seqrec.sequences.base import OPTIONS, SequenceModel
from seqrec.sequences.filling import STAGES
from seqrec.sequences.lists import Lists
from seqrec.sequences.query import Queries


@dataclass(eq=False)
class Popular(SequenceModel):
    """The most frequent sequences that obey the query, for everyone.

    Parameters
    ----------
    by
        What is counted first, where something is asked: whole ``"sequences"``, their ``"parts"``
        from the start to the end, or single ``"items"``. Each falls back on the next.
    """

    name: ClassVar[str] = "popular"
    options: ClassVar[frozenset[str]] = OPTIONS
    search: ClassVar[tuple[dict[str, Any], ...]] = ({"by": "parts"}, {"by": "items"})

    by: str = "sequences"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("by", self.by, STAGES)

    def _rank(self, queries: Queries, k: int) -> Lists:
        return self._popularity.lists(queries, np.ones(len(queries), bool), k, self.by)
