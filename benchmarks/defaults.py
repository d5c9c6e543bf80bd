"""The default models, which are what users run: whole commands, fits, and single queries."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import seqrec
from benchmarks.measure import SEQREC, Row, command, duration, isolated, timed, verdict

QUERIES = 1_000


def waits() -> Iterator[Row]:
    """From start to exit, as typed at a prompt."""
    isolated(_compile)
    with TemporaryDirectory() as folder:
        Path(folder, "one.txt").write_text(f"{isolated(_a_user, 'rome')}\n")
        for what, line in [
            ("the book, with a report on 21,000 rows", "book"),
            ("ten trails for each of 13,750 users (82,000 rows)", "recommend rome -o a.csv"),
            (
                "ten playlists for each of 14,262 users (343,000 rows)",
                "recommend 30music-sample -o a.csv",
            ),
            (
                "ten items for each of 15,449 users (1.2 million rows)",
                "recommend taobao --target buy -o a.csv",
            ),
            ("a saved model of Rome", "fit rome -o rome.seqrec"),
            (
                "one user's list from it",
                "recommend rome --load rome.seqrec --users one.txt -o a.csv",
            ),
        ]:
            cost = command(SEQREC, *line.split(), folder=folder)
            yield {"you wait for": what, "time and memory": str(cost)}


def _a_user(dataset: str) -> Any:
    return seqrec.load(dataset)["user_id"].iloc[0]


def _compile() -> None:
    """Kernels are compiled on first use, which must not be counted."""
    log = seqrec.load("demo")
    seqrec.Learned("buy").fit(log).recommend(log)
    sequences = seqrec.sessionize(log)
    model = seqrec.Consensus().fit(sequences)
    for options in {}, {"resume": True}, {"length": 4}:
        model.recommend(sequences[:50], **options)


def fits() -> Iterator[Row]:
    isolated(_compile)
    for work, measure, target in [
        ("`consensus`, the music sample", _consensus, 15),
        ("`learned`, Taobao", _learned, 20),
    ]:
        cost = isolated(measure)
        yield {
            "fit, and serve every test user": work,
            "time and memory": str(cost),
            "target": verdict(duration(target), cost.seconds <= target),
        }


def _consensus() -> Any:
    sequences = seqrec.sessionize(seqrec.load("30music-sample"), min_length=2)
    task = seqrec.split(sequences).task("II")
    return timed(lambda: len(seqrec.Consensus().fit(task.known).recommend(task.history)))


def _learned() -> Any:
    log = seqrec.load("taobao")
    return timed(lambda: len(seqrec.Learned("buy").fit(log).recommend(log)))


def queries() -> Iterator[Row]:
    isolated(_compile)
    times = {name: isolated(_queries, name) for name in ("rome", "30music-sample")}
    for work, (_, target) in times["rome"].items():
        rome, music = (each[work][0] for each in times.values())
        yield {
            "asked of a loaded `consensus`": work,
            "Rome": duration(rome),
            "the music sample": duration(music),
            "target": verdict(duration(target), max(rome, music) <= target),
        }


def _queries(dataset: str) -> dict[str, tuple[float, float]]:
    """The seconds that each kind of question takes, and its target."""
    sequences = seqrec.sessionize(seqrec.load(dataset), min_length=2)
    with TemporaryDirectory() as folder:
        seqrec.Consensus().fit(sequences).save(Path(folder, "model"))
        recommend = seqrec.load_model(Path(folder, "model")).recommend
    trips = sequences[sequences["sequence"].map(len).between(3, 8)].sample(QUERIES, random_state=0)
    asked = trips.assign(
        query_id=range(QUERIES),
        start=[trip[0] for trip in trips["sequence"]],
        end=[trip[-1] for trip in trips["sequence"]],
        length=trips["sequence"].map(len),
    )[["query_id", "user_id", "start", "end", "length"]]
    pasts = sequences.groupby("user_id")["sequence"].agg(list)
    few = [(pasts[row.user_id], row) for row in asked[:51].itertuples()]

    def typical(works: list[Any]) -> float:
        return median(timed(work).seconds for work in works)

    plain = [partial(recommend, past) for past, _ in few]
    resumed = [partial(recommend, past, resume=True) for past, _ in few]
    shaped = [partial(recommend, p, start=q.start, end=q.end, length=q.length) for p, q in few]
    longest = [partial(recommend, past, k=1_000) for past, _ in few[:7]]
    return {
        "one user's list": (typical(plain), 0.02),
        "one session, continued": (typical(resumed), 0.02),
        "one trip, with start, end and length": (typical(shaped), 0.02),
        f"{QUERIES:,} such trips at once": (
            timed(partial(recommend, sequences, queries=asked)).seconds,
            10,
        ),
        "one user's list of 1,000": (typical(longest), 1),
    }
