"""A reader's words for the names that code gives to models, metrics, tasks and data sets."""

import re

from seqrec.data import NAMED_LOGS

#: As each stands in a sentence. A model's words are singular, so that it "beats" another.
_MODELS = {
    "als": "target-only ALS",
    "buy_again": "the buy-again rule",
    "consensus": "the consensus model",
    "conversion": "the conversion rule",
    "cover": "the covering rule",
    "decoded": "the decoded ranking",
    "ease": "EASE",
    "endings": "the endings rule",
    "fasttext": "FastText",
    "fasttext_mf": "FastText with MF",
    "hybrid": "the hybrid",
    "knn": "session kNN",
    "learned": "the learned ranker",
    "markov": "the Markov chain",
    "mmf": "the multi-action model",
    "own": "the own-items rule",
    "popular": "the popular list",
    "random": "the random list",
    "repeat": "the repeat rule",
    "tfidf": "TF-IDF",
    "transformer": "the transformer",
    "trending": "the trending list",
}
_DATA = {name: record.title for name, record in NAMED_LOGS.items()}
_METRICS = {
    "hr": "hit rate",
    "ndcg": "NDCG",
    "mrr": "MRR",
    "map": "MAP",
    "recall": "recall",
    "f1": "F1",
    "pairs_f1": "pairs-F1",
}
_SUBSETS = {
    "seen": "seen items",
    "unseen": "unseen items",
    "untouched": "untouched items only",
    "new": "new items",
    "repeat": "repeated items",
}
_COLUMNS = {"user_id": "user", "item_id": "item", "query_id": "query", "item_name": "name"}
_WORDS = {
    **_MODELS,
    **_DATA,
    **_METRICS,
    **_COLUMNS,
    **{
        f"{metric}_{subset}": f"{_METRICS[metric]}, {_SUBSETS[subset]}"
        for metric in _METRICS
        for subset in _SUBSETS
    },
}
_ROUGE = re.compile(r"rouge([0-9A-Z]+)_(precision|recall|f)")
_REMARK = re.compile(r" \(| with")  # as in "knn (k=5)" and "hybrid without links"

#: Only under these headings are values our names. Anywhere else they may be a user's own ids.
NAMING_COLUMNS = frozenset({"model", "rival", "data", "dataset", "metric"})


def words(name: object) -> str:
    """A name as it stands in a sentence. A remark after it stays, and so does an unknown name.

    >>> words("popular"), words("hr_seen"), words("rougeL_f"), words("knn (k=5)"), words("my.csv")
    ('the popular list', 'hit rate, seen items', 'ROUGE-L F', 'session kNN (k=5)', 'my.csv')
    """
    head = _REMARK.split(str(name))[0]
    remark = str(name).removeprefix(head)
    if rouge := _ROUGE.fullmatch(head):
        return f"ROUGE-{rouge[1]} {'F' if rouge[2] == 'f' else rouge[2]}{remark}"
    return _WORDS.get(head, head) + remark


def label(name: object) -> str:
    """A name as it stands in a table or on an axis: without its article.

    >>> label("popular"), label("rome"), label("the end")
    ('popular list', 'Rome', 'the end')
    """
    known = words(name) != str(name)
    return words(name).removeprefix("the ") if known else str(name)
