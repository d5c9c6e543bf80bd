"""A reader's words for the names that code gives to models, metrics, tasks and data sets."""

import re

#: As each stands in a sentence. A model's words are singular, so that it "beats" another.
_MODELS = {
    "als": "target-only ALS",
    "buy_again": "the buy-again rule",
    "consensus": "the consensus model",
    "conversion": "the conversion rule",
    "cover": "the covering list",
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
_DATA = {
    "30music-sample": "the music sample",
    "demo": "the simulated log",
    **{name: name.title() for name in ("rome", "florence", "pisa", "toronto", "glasgow", "osaka")},
    **{name: name.title() for name in ("deskdrop", "taobao", "tmall")},
}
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
_ROUGE = re.compile(r"rouge([0-9A-Z]+)_([prf])")
_ROUGE_PARTS = {"p": "precision", "r": "recall", "f": "F"}

#: Only under these headings are values our names. Anywhere else they may be a user's own ids.
NAMING_COLUMNS = frozenset({"model", "rival", "data", "dataset", "metric"})


def words(name: object) -> str:
    """A name as it stands in a sentence. A remark in brackets stays, and so does an unknown name.

    >>> words("popular"), words("hr_seen"), words("rougeL_f"), words("knn (k=5)"), words("my.csv")
    ('the popular list', 'hit rate, seen items', 'ROUGE-L F', 'session kNN (k=5)', 'my.csv')
    """
    head, bracket, remark = str(name).partition(" (")
    if rouge := _ROUGE.fullmatch(head):
        return f"ROUGE-{rouge[1]} {_ROUGE_PARTS[rouge[2]]}{bracket}{remark}"
    return _WORDS.get(head, head) + bracket + remark


def label(name: object) -> str:
    """A name as it stands in a table or on an axis: without its article.

    >>> label("popular"), label("rome"), label("the end")
    ('popular list', 'Rome', 'the end')
    """
    known = words(name) != str(name)
    return words(name).removeprefix("the ") if known else str(name)
