"""The stored figures as the tables and sentences of book/peers.md."""

from typing import Any

from benchmarks.measure import duration
from benchmarks.pages import fill, table
from seqrec.words import words

Result = dict[str, Any]
PEERS = {"ease": "EASE", "item-knn": "item kNN", "sasrec": "SASRec"}
METRICS = {"ndcg": "NDCG@10", "mrr": "MRR@10"}


def filled(page: str, results: dict[str, Result]) -> str:
    """The page with each part between its two comments."""
    return fill(page, "peers", lambda name: part(name, results))


def part(name: str, results: dict[str, Result]) -> str:
    if name == "summary":
        return summary(results)
    if name not in results:
        return f"Not measured yet: run `python -m benchmarks peers {name}`."
    result = results[name]
    text = lists(result) if name == "transformer" else contest(result)
    run = f"`python -m benchmarks peers {name}`"
    return f"{text}\n\n{run} on {result['date']}: {result['machine']}."


def summary(results: dict[str, Result]) -> str:
    """A row a contest: our default model against the peer that scored highest."""
    rows = []
    for result in (each for each in results.values() if "rules" in each):
        models = result["models"]
        rival = max(PEERS, key=lambda name: models[name]["mean"])
        ours, theirs = models[result["default"]], models[rival]
        outcome = f"{verb(theirs)} {PEERS[rival]}: {ours['mean']:.3f} to {theirs['mean']:.3f}"
        time = ours["seconds"] / models["sasrec"]["seconds"]
        label = f"{words(result['rules']['dataset'])}, {METRICS[result['metric']]}"
        rows.append([label, outcome, lead(theirs), f"{time:.0%}"])
    return table(["data", "our default", "its lead", "of SASRec's time"], rows)


def contest(result: Result) -> str:
    models, metric = result["models"], METRICS[result["metric"]]
    accuracy, cost, chosen = [], [], []
    for model, row in models.items():
        name = PEERS.get(model, f"`{model}`")
        behind = "" if model == result["default"] else lead(row)
        accuracy.append([name, estimate(row), f"{row['hr']:.3f}", behind])
        seconds = duration(row["seconds"]), duration(row["total_seconds"])
        cost.append([name, *seconds, f"{row['gigabytes']:.1f} GB"])
        if row["settings"]:
            chosen.append(f"- {name}: {settings(row, result['rules'])}")
    return "\n\n".join(
        [
            f"Over {result['users']:,} users, with 95% intervals:",
            table(["model", metric, "hit rate", f"lead of `{result['default']}`"], accuracy),
            table(["model", "fit and serve", "whole run", "memory"], cost),
            "Chosen on validation data:",
            "\n".join(chosen),
        ]
    )


def lists(result: Result) -> str:
    """The transformer beside ``consensus`` on lists of sequences."""
    rows = [
        [f"`{model}`", estimate(row), "" if model == "consensus" else lead(row)]
        for model, row in result["models"].items()
    ]
    header = ["model", "ROUGE-L F", "lead of `consensus`"]
    return f"Over {result['users']:,} users, with 95% intervals:\n\n{table(header, rows)}"


def settings(row: Result, rules: dict[str, Any]) -> str:
    text = ", ".join(f"`{key}` {value}" for key, value in row["settings"].items() if key != "ndcg")
    if "capped" not in row:
        return f"{text}."
    cap = f"the cap of {rules['sasrec_epochs']} epochs"
    if not row["capped"]:
        return f"{text}. It stopped improving before {cap}."
    weight = row["settings"]["target_weight"]
    curve = [trial["ndcg"] for trial in row["trials"] if trial["target_weight"] == weight]
    last = ", ".join(f"{score:.3f}" for score in curve[-4:])
    return f"{text}. **It reached {cap} and might improve further**: validation NDCG ended {last}."


def verb(rival: Result) -> str:
    if rival["difference_high"] < 0:
        return "leads"
    return "**trails**" if rival["difference_low"] > 0 else "ties with"


def estimate(row: Result) -> str:
    return f"{row['mean']:.3f} ({row['low']:.3f} to {row['high']:.3f})"


def lead(rival: Result) -> str:
    """The rival's difference from our model, turned round."""
    mean, low, high = (-rival[f"difference{end}"] for end in ("", "_high", "_low"))
    return f"{mean:+.3f} ({low:+.3f} to {high:+.3f})"
