"""Experiments that the sequence paper lacks: inputs with one thing changed and the rest held."""

import numpy as np
import pandas as pd

from seqrec.core.packed import Packed, pack


def shuffled(table: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The same table with the items of each sequence in random order.

    >>> table = pd.DataFrame({"sequence": [(1, 2, 3, 4), (5,)]})
    >>> [sorted(each) for each in shuffled(table).sequence]
    [[1, 2, 3, 4], [5]]
    """
    packed, items = pack(table["sequence"].tolist())
    order = np.lexsort((np.random.default_rng(seed).random(len(packed.codes)), packed.rows))
    sequences = Packed(packed.codes[order], packed.offsets).unpack(items)
    return table.assign(sequence=pd.Series(sequences, table.index, object))


def growing_histories(
    sequences: pd.DataFrame, longest: int
) -> tuple[pd.DataFrame, dict[int, pd.DataFrame], pd.DataFrame]:
    """A corpus, histories of 0 to ``longest`` sequences, and one truth for all of them.

    The users are every second one of those with more than ``longest`` sequences. The truth is their
    last sequence, a history is the latest before it, and the corpus is everyone else.

    >>> table = pd.DataFrame({"user_id": [1, 1, 1, 2], "start": range(4), "sequence": list("abcd")})
    >>> corpus, histories, truth = growing_histories(table, 2)
    >>> [part.sequence.sum() for part in (corpus, histories[1], histories[2], truth)]
    ['d', 'b', 'ab', 'c']
    """
    table = sequences.sort_values("start", kind="stable")
    age = table.groupby("user_id").cumcount(ascending=False)
    tested = table["user_id"].isin(table["user_id"][age == longest][::2])
    histories = {n: table[tested & age.between(1, n)] for n in range(longest + 1)}
    return table[~tested], histories, table[tested & (age == 0)]
