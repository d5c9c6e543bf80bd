"""Sets our models beside RecTools', and keeps the figures in results.json and book/peers.md."""

import argparse
import json
from datetime import date
from pathlib import Path
from typing import Any

import seqrec
from benchmarks.pages import store
from benchmarks.peers import contests, page, run

ROOT = Path(__file__).parents[2]
RESULTS, PAGE = Path(__file__).with_name("results.json"), ROOT / "book" / "peers.md"
PARTS = [*contests.CONTESTS, "transformer"]
LIST_USERS = 300  # the transformer samples sequences for each user, which is slow


def play(name: str, models: list[str], folder: Path, again: list[str]) -> None:
    """Run those of the models that have not finished this contest, or are to run ``again``."""
    files = folder / name
    if not (files / "rules.json").exists():
        contests.write(contests.CONTESTS[name], files)
    for model in models:
        if model in again or not run.finished(files, model):
            is_peer = model in run.PEERS
            program = run.peer_program(folder / "environment") if is_peer else run.our_program()
            run.play(program, files, model)


def hold_contest(name: str, folder: Path, again: list[str]) -> dict[str, Any]:
    models = [*run.OURS[contests.CONTESTS[name].task], *run.PEERS]
    play(name, models, folder, again)
    return run.standings(folder / name, models)


def transformer_lists(folder: Path) -> dict[str, Any]:
    """The test of the transformer's chapter, with the models that the music contest fitted."""
    play("music", run.OURS["next"], folder, again=[])
    sessions = seqrec.sessionize(seqrec.load(contests.CONTESTS["music"].dataset))
    task = seqrec.split(sessions).task("II")
    users = task.history["user_id"].drop_duplicates().sample(LIST_USERS, random_state=0)
    truth, scores = task.truth[task.truth["user_id"].isin(users)], {}
    for name in run.OURS["next"]:
        model = seqrec.load_model(folder / "music" / name / "model")
        lists = model.recommend(task.history, contests.K, users)
        scores[name] = seqrec.evaluate(lists, truth, match="best")
    board = seqrec.compare(scores, "rougeL_f", against="consensus")
    return {"users": len(users), "models": board.round(4).to_dict("index")}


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
                found = transformer_lists(options.folder.resolve())
            else:
                found = hold_contest(part, options.folder.resolve(), options.again)
        except seqrec.SeqrecError as error:
            parser.exit(1, f"{part}: {error}\n")
        result = {part: {"date": str(date.today()), "machine": machine, **found}}
        print(page.part(part, result), end="\n\n", flush=True)
        if not options.no_save:
            save(json.loads(RESULTS.read_text("utf-8")) | result)


def save(results: dict[str, Any]) -> None:
    store({part: results[part] for part in PARTS if part in results}, RESULTS, PAGE, page.filled)
