"""Runs each contestant in a process of its own, and scores its file with `seqrec score`."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

import pandas as pd

import seqrec
from seqrec.core.files import replacing

HERE = Path(__file__).parent
PEERS = ["ease", "item-knn", "sasrec"]
#: Our models for each task, the default first, and the score that decides.
OURS = {"items": ["learned"], "next": ["consensus", "transformer"]}
METRIC = {"items": "ndcg", "next": "mrr"}
#: One thread and no GPU for everyone, so that CPU seconds compare.
ONE_CORE = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
ONE_CORE |= {"CUDA_VISIBLE_DEVICES": ""}
_BYTES = 1 if sys.platform == "darwin" else 1024  # the unit of ru_maxrss


def our_program() -> list[str | Path]:
    return [sys.executable, HERE / "seqrec_side.py"]


def peer_program(environment: Path) -> list[str | Path]:
    """Installs RecTools on first use. It needs pandas 2, so it cannot share seqrec's packages."""
    python, installed = environment / "bin" / "python", environment / "requirements.txt"
    wanted = (HERE / "requirements.txt").read_text("utf-8")
    if not installed.exists() or installed.read_text("utf-8") != wanted:
        venv.create(environment, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *wanted.split()], check=True)
        installed.write_text(wanted, "utf-8")
    return [python, HERE / "rectools_side.py"]


def finished(contest: Path, model: str) -> bool:
    return (contest / model / "cost.json").exists()


def play(program: list[str | Path], contest: Path, model: str) -> None:
    """Have a program write ``lists.csv`` and ``report.json``; ``cost.json`` then marks it done."""
    output = contest / model
    output.mkdir(exist_ok=True)
    for stale in output.iterdir():
        stale.unlink()
    with subprocess.Popen([*program, contest, model, output], env=os.environ | ONE_CORE) as process:
        _, status, usage = os.wait4(process.pid, 0)
    # Lightning exits with 0 when it is told to stop, so the status alone proves nothing.
    if status or not (output / "report.json").exists():
        raise seqrec.SeqrecError(f"{model} did not finish on {contest.name}: see its output above")
    cost = {
        "total_seconds": usage.ru_utime + usage.ru_stime,
        "gigabytes": usage.ru_maxrss * _BYTES / 1e9,
    }
    with replacing(output / "cost.json") as scratch:
        scratch.write_text(json.dumps(cost), "utf-8")


def scores_by_user(contest: Path, model: str, rules: dict[str, Any]) -> pd.DataFrame:
    """A user's cases are averaged, so that the intervals resample users."""
    lists, scores = contest / model / "lists.csv", contest / model / "scores.csv"
    options = ["-k", str(rules["k"]), "-o", scores]
    options += ["--task", "next"] if rules["task"] == "next" else []
    command = [sys.executable, "-m", "seqrec", "score", lists, contest / "truth.csv", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    cases = pd.read_csv(scores, dtype={"user_id": str}, keep_default_na=False)
    user = cases["user_id"].str.partition("/")[2]
    return cases[["hr", METRIC[rules["task"]]]].groupby(user).mean()


def standings(contest: Path, models: list[str]) -> dict[str, Any]:
    """Each model's accuracy and cost, and its paired difference from the first of ``models``."""
    rules = _read(contest / "rules.json")
    scores = {model: scores_by_user(contest, model, rules) for model in models}
    metric = METRIC[rules["task"]]
    board = seqrec.compare(scores, metric, against=models[0])
    board["hr"] = pd.Series({model: each["hr"].mean() for model, each in scores.items()})
    return {
        "rules": rules,
        "metric": metric,
        "default": models[0],
        "users": len(scores[models[0]]),
        "models": {
            model: row
            | _read(contest / model / "report.json")
            | _read(contest / model / "cost.json")
            for model, row in board.round(4).to_dict("index").items()
        },
    }


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8"))
