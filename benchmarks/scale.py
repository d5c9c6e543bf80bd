"""A simulated log of 30Music's size, and what bounding the n-gram table costs."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import seqrec
from benchmarks.measure import Row, duration, isolated, timed, verdict


def _simulate(share: float) -> Any:
    users, items, sessions = (round(size * share) for size in (45_000, 4_500_000, 2_800_000))
    return seqrec.simulate(users, items, sessions=sessions, length=11, actions=False)


def full_size(name: str, minutes: int, gigabytes: int | None = None) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "plays.parquet"
        size = isolated(_write, path)
        cost = isolated(timed, _configuration_two, path, name)
    target = f"{minutes} min" + (f", {gigabytes} GB" if gigabytes else "")
    met = cost.seconds <= 60 * minutes and cost.gigabytes <= (gigabytes or cost.gigabytes)
    yield {
        "model": f"`{name}`",
        "simulated log": size,
        "time": duration(cost.seconds),
        "peak memory": f"{cost.gigabytes:.1f} GB",
        "ROUGE-L F": f"{cost.value:.4f}",
        "target": verdict(target, met),
    }


def _write(path: Path) -> str:
    log = _simulate(1)
    log.to_parquet(path)
    users, items = log[["user_id", "item_id"]].nunique()
    return f"{len(log):,} plays, {users:,} users, {items:,} tracks"


def _configuration_two(path: Path, name: str) -> float:
    sequences = seqrec.sessionize(seqrec.load(path))
    scores = seqrec.run_study(sequences, {name: seqrec.sequences.MODELS[name]()}, fit_on="corpus")
    return float(scores["rougeL_f"].mean())


def bound() -> Iterator[Row]:
    for dataset in "rome", "30music-sample", "simulated":
        yield from isolated(_bound, dataset)


def _bound(dataset: str) -> list[Row]:
    """Scores with the whole table and with shares of it, paired by user."""
    from seqrec.sequences.fasttext.ngrams import MAX_NGRAMS

    log = _simulate(0.04) if dataset == "simulated" else seqrec.load(dataset)
    task = seqrec.split(seqrec.sessionize(log, min_length=2)).task("II")
    scores, limit, total = {}, 100 * MAX_NGRAMS, 0
    for share in 1, 0.05, 0.01:
        model = seqrec.FastTextSeq(max_ngrams=round(total * share) or limit).fit(task.corpus)
        total = total or len(model.embedding_.ngrams.keys)
        scores[f"{share:.0%}"] = seqrec.evaluate(model.recommend(task.history), task.truth)
    board = seqrec.compare(scores, against="100%").loc[list(scores)]
    change = board.filter(like="difference") / board.loc["100%", "mean"]
    return [
        {
            "data": dataset,
            "n-grams kept": f"{kept} of {total:,}",
            "ROUGE-L F": f"{board.loc[kept, 'mean']:.4f}",
            "change, with 95% interval": "{:+z.1%} ({:+z.1%} to {:+z.1%})".format(
                *change.loc[kept]
            ),
        }
        for kept in scores
    ]
