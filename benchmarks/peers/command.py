"""Sets our models beside RecTools', and keeps the figures in results.json and book/peers.md."""

import argparse
import json
from datetime import date
from pathlib import Path
from typing import Any

import seqrec
from benchmarks.peers import contests, page, run
from seqrec.core.files import replacing

ROOT = Path(__file__).parents[2]
RESULTS, PAGE = Path(__file__).with_name("results.json"), ROOT / "book" / "peers.md"
PARTS = [*contests.CONTESTS, "transformer"]
#: The transformer's test on the music sample. It samples for each user, so they are few.
LIST_USERS, LIST_SEEDS = 500, [0, 1, 2]


def hold_contest(name: str, folder: Path, again: list[str]) -> dict[str, Any]:
    """Play whoever has not finished or is to run ``again``, and score everyone."""
    contest, files = contests.CONTESTS[name], folder / name
    if not (files / "rules.json").exists():
        contests.write(contest, files)
    models = [*run.OURS[contest.task], *run.PEERS]
    for model in models:
        if model in again or not run.finished(files, model):
            is_peer = model in run.PEERS
            program = run.peer_program(folder / "environment") if is_peer else run.our_program()
            run.play(program, files, model)
    return run.standings(files, models)


def transformer_lists(folder: Path) -> dict[str, Any]:
    """The test of the transformer's chapter, on a log that takes too long for a chapter."""
    scores = seqrec.run_study(
        seqrec.sessionize(seqrec.load("30music-sample")),
        ["consensus", "transformer"],
        matches=["best"],
        seeds=LIST_SEEDS,
        sample=LIST_USERS,
        cache=folder / "studies",
    )
    board = seqrec.study.leaderboard(scores, "rougeL_f", against="consensus")
    by_seed = scores.groupby(["model", "seed"])["rougeL_f"].mean().round(4)
    columns = ["mean", "low", "high", "difference", "difference_low", "difference_high"]
    rows = board[columns].round(4).to_dict("index")
    models = {model: row | {"seeds": by_seed[model].tolist()} for model, row in rows.items()}
    return {"users": scores["user_id"].nunique(), "models": models}


def main(arguments: list[str], machine: str) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks peers", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (all)")
    parser.add_argument("--folder", type=Path, default=ROOT / "_build" / "peers", help="work here")
    parser.add_argument(
        "--again",
        nargs="*",
        metavar="MODEL",
        choices=[*run.PEERS, *(ours := [name for each in run.OURS.values() for name in each])],
        default=ours,
        help="run these even if they have finished before (default: our own)",
    )
    parser.add_argument("--no-save", action="store_true", help="only print the figures")
    options = parser.parse_args(arguments)
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"unknown part {unknown[0]!r}: choose from {', '.join(PARTS)}")
    for part in options.parts or PARTS:
        try:
            if part == "transformer":
                found = transformer_lists(options.folder)
            else:
                found = hold_contest(part, options.folder.resolve(), options.again)
        except seqrec.SeqrecError as error:
            parser.exit(1, f"{part}: {error}\n")
        result = {part: {"date": str(date.today()), "machine": machine, **found}}
        print(page.part(part, result), end="\n\n", flush=True)
        if not options.no_save:
            save(json.loads(RESULTS.read_text("utf-8")) | result)


def save(results: dict[str, Any]) -> None:
    stored = json.dumps({part: results[part] for part in PARTS if part in results}, indent=1) + "\n"
    shown = page.filled(PAGE.read_text("utf-8"), json.loads(stored))
    for path, text in (RESULTS, stored), (PAGE, shown):
        with replacing(path) as scratch:
            scratch.write_text(text, "utf-8")
