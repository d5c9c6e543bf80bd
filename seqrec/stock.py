"""The sequence paper's method on unmodified gensim: the yardstick for results and for speed."""

from typing import Any, Self

import pandas as pd
from gensim.models import FastText

from seqrec.core.errors import SeqrecError

_FIRST = 0xE000  # past "<", ">" and the surrogates
_ROOM = 0x110000 - _FIRST


class StockFastText:
    """gensim's ``FastText`` with a character an item, and a ``most_similar`` call a user.

    The settings are gensim's own. Those that the book changes have the book's values here.
    """

    def __init__(self, **settings: Any) -> None:
        book = {"vector_size": 128, "min_n": 1, "max_n": 9, "min_count": 1, "workers": 1, "seed": 0}
        self.settings = book | settings
        self.letters: dict[Any, str] = {}

    def fit(self, sequences: pd.DataFrame) -> Self:
        self.spelled = {self.spell(sequence): sequence for sequence in sequences["sequence"]}
        self.gensim = FastText(list(self.sentences(sequences).values()), **self.settings)
        return self

    def recommend(self, history: pd.DataFrame, k: int = 10) -> pd.DataFrame:
        rows = [
            (user, rank, self.spelled[word], score)
            for user, words in self.sentences(history).items()
            for rank, (word, score) in enumerate(self.gensim.wv.most_similar(words, topn=k), 1)
        ]
        return pd.DataFrame(rows, columns=["user_id", "rank", "sequence", "score"])

    def sentences(self, sequences: pd.DataFrame) -> dict[Any, list[str]]:
        """Each user's sequences as words, in the table's order."""
        sentences: dict[Any, list[str]] = {}
        for user, sequence in zip(sequences["user_id"], sequences["sequence"], strict=True):
            sentences.setdefault(user, []).append(self.spell(sequence))
        return sentences

    def spell(self, sequence: tuple[Any, ...]) -> str:
        for item in sequence:
            if item not in self.letters:
                if len(self.letters) == _ROOM:
                    raise SeqrecError(f"stock gensim can spell {_ROOM:,} items: use FastTextSeq")
                self.letters[item] = chr(_FIRST + len(self.letters))
        return "".join(self.letters[item] for item in sequence)
