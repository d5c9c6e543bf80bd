"""``seqrec score``."""

import json
from typing import Any

import pandas as pd

import seqrec
from seqrec import data
from seqrec.jobs.options import CUTTING, READING, only, refuse


def score(recs: str, log: str, as_json: bool = False, **options: Any) -> None:
    lists, truth = data.read_recommendations(recs), data.load(log, **only(READING, options))
    if "sequence" in lists.columns:
        refuse(options, ["target"], "the recommendations are sequences")
        truth = data.sessionize(truth, **only(CUTTING, options))
        scores = seqrec.evaluate(lists, truth, **only(["match", "k"], options))
    else:
        refuse(options, ["match"], "the recommendations are single items, with no position")
        k = options.get("k", int(lists["rank"].max()))
        scores = seqrec.evaluate_items(lists, truth, k, target=options.get("target"))
    summary = seqrec.summarize(scores)
    if as_json:
        intervals = summary[["low", "high"]].apply(list, axis=1)
        result = {**_nested(summary["mean"]), "users": len(scores), "intervals": _nested(intervals)}
        print(json.dumps(result))
    else:
        print(summary.reset_index().to_string(index=False, float_format="{:.4f}".format))


def _nested(values: pd.Series) -> dict[str, Any]:
    """``rouge1_f`` becomes ``{"rouge1": {"f": ...}}``."""
    result: dict[str, Any] = {}
    for metric, value in values.items():
        group, _, name = str(metric).rpartition("_")
        (result.setdefault(group, {}) if group else result)[name] = value
    return result
