"""Ozsoy (2020), "Beyond Next Item Recommendation: Recommending and Evaluating List of Sequences".

Table 1 gives the words: an item is a character, a sequence is a word, and a user's *profile*,
all of their sequences in order of time, is a sentence.
"""

from collections import Counter
from collections.abc import Hashable
from statistics import fmean, harmonic_mean
from types import SimpleNamespace
from typing import Any, NamedTuple

import pandas as pd
from gensim.models import FastText, KeyedVectors
from rouge_score.rouge_scorer import RougeScorer

Sequence = tuple[Hashable, ...]
Profiles = dict[Hashable, list[Sequence]]

# Section 3: recommending sequences

#: The paper keeps these defaults of gensim, which leave few sequences to recommend.
LITERAL_SETTING: dict[str, Any] = {"min_n": 3, "min_count": 5, "sample": 0.001}
#: Our reading: single items are n-grams too, and no sequence is dropped or skipped.
OUR_SETTING: dict[str, Any] = {"min_n": 1, "min_count": 1, "sample": 0}


def profiles(table: pd.DataFrame) -> Profiles:
    """Each user's sequences, from a table with the columns ``user_id`` and ``sequence``."""
    by_user: Profiles = {}
    for user, sequence in zip(table["user_id"], table["sequence"], strict=True):
        by_user.setdefault(user, []).append(sequence)
    return by_user


class Alphabet:
    """Table 1: a character for each item, so that gensim can read a sequence as a word."""

    FIRST = 0xE000  # past gensim's marks "<" and ">" and the surrogates; a million more follow

    def __init__(self) -> None:
        self.letters: dict[Hashable, str] = {}
        self.sequences: dict[str, Sequence] = {}  # what each word spells

    def spell(self, sequence: Sequence) -> str:
        for item in sequence:
            self.letters.setdefault(item, chr(self.FIRST + len(self.letters)))
        word = "".join(self.letters[item] for item in sequence)
        self.sequences[word] = sequence
        return word


def figure_3_subsequences(sequence: Sequence, n: int) -> list[Sequence]:
    """Figure 3: the n-grams that FastText cuts a sequence into, with a mark at each end.

    >>> figure_3_subsequences(("a", "b"), 2)
    [('(start)', 'a'), ('a', 'b'), ('b', '(end)')]
    """
    marked = ("(start)", *sequence, "(end)") if n > 1 else sequence  # a lone mark says nothing
    return ngrams(marked, n)


def ngrams(sequence: Sequence, n: int) -> list[Sequence]:
    """Every run of n neighbouring items."""
    return [sequence[first : first + n] for first in range(len(sequence) - n + 1)]


class Embedding(NamedTuple):
    """The paper's V: gensim's vectors, and the alphabet that their words are spelled in."""

    vectors: KeyedVectors
    alphabet: Alphabet


def algorithm_1_learn_vectors(corpus: Profiles, **settings: Any) -> Embedding:
    """Algorithm 1: learn a vector for every sequence and sub-sequence."""
    alphabet = Alphabet()
    sentences = []
    for profile in corpus.values():
        sentences.append([alphabet.spell(sequence) for sequence in profile])

    # gensim cuts each word into its n-grams, and trains their vectors.
    best = {"vector_size": 128, "max_n": 9}  # Section 5.2
    repeatable = {"workers": 1, "seed": 0}
    model = FastText(sentences, **(best | OUR_SETTING | repeatable | settings))
    return Embedding(model.wv, alphabet)


def algorithm_2_recommend(
    embedding: Embedding, histories: Profiles, k: int = 10
) -> dict[Hashable, dict[Sequence, float]]:
    """Algorithm 2: each user's k most similar sequences, with their cosines."""
    vectors, alphabet = embedding
    lists = {}
    for user, history in histories.items():
        words = [alphabet.spell(sequence) for sequence in history]
        # gensim averages the words' unit vectors, takes the cosine with
        # every word of the corpus, and leaves out the words it was given.
        nearest = vectors.most_similar(words, topn=k)
        lists[user] = {alphabet.sequences[word]: cosine for word, cosine in nearest}
    return lists


# Section 4: evaluating sequences. R is a user's true sequences, and s a recommended one.
# A denominator is 0 only where its numerator is, and the score is then 0.


def match(r: Sequence, s: Sequence, n: int) -> int:
    """How many n-grams r and s share. Each occurrence is matched once."""
    shared = Counter(ngrams(r, n)) & Counter(ngrams(s, n))
    return shared.total()


def lcs(r: Sequence, s: Sequence) -> int:
    """The length of the longest common subsequence: same order, gaps allowed."""
    longest = [[0] * (len(s) + 1) for _ in range(len(r) + 1)]  # [i][j] is for r[:i], s[:j]
    for i in range(len(r)):
        for j in range(len(s)):
            if r[i] == s[j]:
                longest[i + 1][j + 1] = longest[i][j] + 1
            else:
                longest[i + 1][j + 1] = max(longest[i][j + 1], longest[i + 1][j])
    return longest[-1][-1]


def equation_1_rouge_n_recall(R: list[Sequence], s: Sequence, n: int) -> float:
    """Equation 1: shared n-grams, over the n-grams of the references."""
    return sum(match(r, s, n) for r in R) / max(sum(len(ngrams(r, n)) for r in R), 1)


def equation_2_rouge_n_precision(R: list[Sequence], s: Sequence, n: int) -> float:
    """Equation 2: shared n-grams, over the n-grams of the recommendation."""
    return sum(match(r, s, n) for r in R) / max(len(ngrams(s, n)), 1)


def equation_3_rouge_l_recall(R: list[Sequence], s: Sequence) -> float:
    """Equation 3: items in common order, over the items of the references."""
    return sum(lcs(r, s) for r in R) / max(sum(len(r) for r in R), 1)


def equation_4_rouge_l_precision(R: list[Sequence], s: Sequence) -> float:
    """Equation 4: items in common order, over the items of the recommendation."""
    return sum(lcs(r, s) for r in R) / max(len(s), 1)


def f_measure(precision: float, recall: float) -> float:
    """The harmonic mean, 2PR / (P + R)."""
    return float(harmonic_mean([precision, recall]))


#: Google's ROUGE for one pair: ``SCORER.score(r, s)``. Its default tokenizer would lower-case ids
#: and cut them at each underscore; this one hands the items through.
SCORER = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=SimpleNamespace(tokenize=list))


def score_list(R: list[Sequence], listed: list[Sequence], k: int, how: str = "mean") -> float:
    """ROUGE-L F of a list of k. The paper leaves this step open."""
    slots = [*listed, *[()] * k][:k]  # an empty slot scores 0
    if how == "paper":  # each recommendation against all references at once
        return fmean(
            f_measure(equation_4_rouge_l_precision(R, s), equation_3_rouge_l_recall(R, s))
            for s in slots
        )
    over_slots: Any = {"mean": fmean, "best": max}[how]
    return fmean(over_slots(SCORER.score(r, s)["rougeL"].fmeasure for s in slots) for r in R)


# Section 5: the experiment


def figure_5_split(timeline: list[tuple[Hashable, Sequence]]) -> dict[str, Profiles]:
    """Figure 5: parts A to D of (user, sequence) pairs in order of time."""
    parts: dict[str, Profiles] = {"A": {}, "B": {}, "C": {}, "D": {}}
    half = len(timeline) // 2
    for user, sequence in timeline[:half]:
        parts["A"].setdefault(user, []).append(sequence)

    later: Profiles = {}
    for user, sequence in timeline[half:]:
        later.setdefault(user, []).append(sequence)
    for user, (first, *rest) in later.items():
        parts["B"][user] = [first]
        parts["C"][user] = rest[:-1]
        parts["D"][user] = rest[-1:]
    return parts


def table_2_configuration(parts: dict[str, Profiles], name: str) -> tuple[Profiles, Profiles]:
    """Table 2: the history and the truth of each user who has a truth."""
    known, hidden = {
        "I": ("A", "BCD"),
        "II": ("AB", "CD"),
        "III": ("ABC", "D"),
        "IV": ("B", "CD"),
        "V": ("BC", "D"),
    }[name]
    history, truth = {}, {}
    for user in parts["B"]:  # everyone in the later half
        if later := [s for part in hidden for s in parts[part].get(user, [])]:
            truth[user] = later
            history[user] = [s for part in known for s in parts[part].get(user, [])]
    return history, truth


def section_5_grid() -> list[dict[str, Any]]:
    """Section 5.1.4: the 30 settings that the paper tried. It calls ``dim`` the size."""
    grid = []
    for sg in False, True:  # CBOW, skip-gram
        for max_n in range(1, 11):
            grid.append({"sg": sg, "dim": 100, "max_n": max_n})
        for dim in 10, 50, 150, 200, 250:  # 100 is there already
            grid.append({"sg": sg, "dim": dim, "max_n": 5})
    return grid


#: The paper's printed results by configuration: Table 3 is LearNext-Rome, and Table 4 30Music.
TABLE_COLUMNS = ["rouge1_precision", "rouge1_recall", "rougeL_precision", "rougeL_recall"]
TABLES = {
    3: {
        "I": [0.0122, 0.0181, 0.0122, 0.0179],
        "II": [0.0795, 0.0904, 0.0774, 0.0887],
        "III": [0.0772, 0.0978, 0.0750, 0.0960],
        "IV": [0.0806, 0.0918, 0.0785, 0.0904],
        "V": [0.0767, 0.0979, 0.0744, 0.0962],
    },
    4: {
        "I": [0.00510, 0.00982, 0.00436, 0.00843],
        "II": [0.00714, 0.01179, 0.00611, 0.01010],
    },
}
