"""The work that has a speed target, beside the stock libraries."""

import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any

import seqrec
from benchmarks.measure import (
    SEQREC,
    Cost,
    Row,
    command,
    duration,
    isolated,
    median,
    speedup,
    timed,
    verdict,
)

BEST = [{"sg": False, "dim": 128, "max_n": 9}]
CONFIGURATIONS = ["I", "II", "III", "IV", "V"]


def rouge() -> Iterator[Row]:
    for length, target in (4, 25), (11, 40), (40, 80):
        stock, lists, packed = isolated(_rouge, length)
        yield speedup(f"lists of {length} items", lists, stock, target)
        yield speedup(f"packed, {length} items", packed, stock, 250)
    stock, lists, _ = isolated(_rouge, 11, 1_000_000)
    yield speedup("lists of 11, out of a million ids", lists, stock, 10)


def _rouge(length: int, catalogue: int = 400, pairs: int = 50_000, few: int = 1_000) -> list[float]:
    """Seconds a pair: rouge-score, ours from lists and ours on packed arrays."""
    import numpy as np

    from seqrec.core.packed import pack
    from seqrec.metrics.overlap import rouge_packed
    from seqrec.papers.ozsoy import SCORER

    ids = np.array([f"place_{number}" for number in range(catalogue)], object)
    drawn = np.random.default_rng(0).integers(catalogue, size=(2, pairs, length))
    refs, cands = ids[drawn].tolist()
    packed, items = pack(refs)
    works: dict[Any, int] = {
        lambda: list(map(SCORER.score, refs[:few], cands[:few])): few,
        partial(seqrec.rouge, refs, cands): pairs,
        partial(rouge_packed, packed, pack(cands, items)[0]): pairs,
    }
    return [min(repeat(work, number=1, repeat=5)) / count for work, count in works.items()]


def pipeline() -> Iterator[Row]:
    isolated(_study, "ours", "demo", BEST, ["II"])  # compiles the kernels, if nothing has yet
    yield from _beside_stock("30music-sample", BEST, ["II"], target=5, rounds=3)


def grid(dataset: str = "rome") -> Iterator[Row]:
    yield from _beside_stock(dataset, isolated(_paper_grid), CONFIGURATIONS, target=10, rounds=1)


def _paper_grid() -> list[dict[str, Any]]:
    return import_module("seqrec.papers.ozsoy").section_5_grid()


def _beside_stock(*study: Any, target: int, rounds: int) -> Iterator[Row]:
    runs = [[isolated(_study, who, *study) for who in ("ours", "stock")] for _ in range(rounds)]
    ours, stock = (median(list(costs)) for costs in zip(*runs, strict=True))
    share = ours.gigabytes / stock.gigabytes
    rows = [
        ["time", duration(ours.seconds), duration(stock.seconds)],
        ["peak memory", f"{ours.gigabytes:.2f} GB", f"{stock.gigabytes:.2f} GB"],
        ["ROUGE-L F", f"{ours.value:.4f}", f"{stock.value:.4f}"],
    ]
    gain, gap = stock.seconds / ours.seconds, abs(ours.value / stock.value - 1)
    rows[0] += [f"{gain:.1f} times as fast", verdict(f"{target} times", gain >= target)]
    rows[1] += [f"{share:.0%}", verdict("50%", share <= 0.5)]
    rows[2] += [f"{gap:.0%} apart", verdict("15%", gap <= 0.15)]
    for row in rows:
        yield dict(zip([study[0], "seqrec", "stock", "ratio", "target"], row, strict=True))


def _study(who: str, dataset: str, settings: list[Any], configurations: list[str]) -> Cost:
    log = seqrec.load(dataset)
    if who == "stock":
        return timed(import_module("benchmarks.stock").study, log, settings, configurations)
    for library in "gensim", "seqrec.study":  # imports are outside the clock on both sides
        import_module(library)

    def ours() -> float:
        models = {at: seqrec.FastTextSeq(**point) for at, point in enumerate(settings)}
        sequences = seqrec.sessionize(log, min_length=2)
        scores = seqrec.run_study(
            sequences, models, configurations, fit_on="corpus", newcomers="none"
        )
        return float(scores.groupby(["model", "configuration"])["rougeL_f"].mean().mean())

    return timed(ours)


def mmf() -> Iterator[Row]:
    ours, *stocks = isolated(_mmf)
    works = "fit, and rank for every user", "the same, if implicit also folds each user in"
    for work, stock in zip(works, stocks, strict=True):
        yield {
            "Taobao": work,
            "seqrec": duration(ours),
            "implicit": duration(stock),
            "difference": f"{ours / stock - 1:+.0%}",
            "target": verdict("+25%", ours <= 1.25 * stock),
        }


def _mmf() -> list[float]:
    """Ours starts from the log; implicit is handed the finished matrix."""
    import numpy as np
    import pandas as pd
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    log = seqrec.load("taobao")
    model = seqrec.MMF("buy", weights={"cart": 0.5, "view": 0.2})
    cells = model.fit(log).preferences(log)
    regularization = model.factors_.regularization
    at = tuple(pd.factorize(cells[name])[0] for name in ("user_id", "item_id"))
    matrix = sparse.csr_matrix((np.where(cells["p"], cells["c"], -cells["c"]), at), dtype="f4")

    def stock(fold_in: bool) -> None:
        with threadpool_limits(1, "blas"):  # as implicit advises
            als = AlternatingLeastSquares(
                model.factors, regularization, iterations=model.iterations, random_state=0
            )
            als.fit(matrix, show_progress=False)
            als.recommend(np.arange(matrix.shape[0]), matrix, N=10, recalculate_user=fold_in)

    works = lambda: model.fit(log).recommend(log), partial(stock, False), partial(stock, True)
    runs = [[timed(work).seconds for work in works] for _ in range(7)]
    return np.median(runs, axis=0).tolist()


def startup() -> Iterator[Row]:
    python, first_call = [sys.executable, "-c"], "import seqrec; seqrec.rouge([[1, 2]], [[2]])"
    for work, words, target in [
        ("`seqrec --help`", [SEQREC, "--help"], 0.3),
        ("`import seqrec`", [*python, "import seqrec"], 0.7),
        ("a new process's first `rouge` call", [*python, first_call], 1.5),
    ]:
        seconds = median([command(*words) for _ in range(5)]).seconds
        met = verdict(duration(target), seconds <= target)
        yield {"work": work, "time": duration(seconds), "target": met}


def reproduce() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for work, options, target in ("", [], 90), (" --reproduce", ["--reproduce"], 900):
            cost = command(SEQREC, "book", *options, "-o", Path(folder) / "book")
            met = verdict(duration(target), cost.seconds <= target)
            yield {"work": f"`seqrec book{work}`", "time and memory": str(cost), "target": met}
