"""A task as plain files, so that another tool can be tuned and tested on the very same data."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.core.files import replacing
from seqrec.study.run import new_task
from seqrec.study.tasks import Trial
from seqrec.study.trials import prepare, sampled


def export_task(
    source: Any,
    folder: str | Path,
    task: str | None = None,
    target: str | None = None,
    configuration: str = "II",
    sample: int | None = None,
    **options: Any,
) -> None:
    """Write the ``items`` or the ``next`` task to a new folder, for ``seqrec score`` to score.

    ``test/`` holds what :func:`seqrec.run_study` fits and scores on with the same options, and
    ``validation/`` the same, carved from the test's training data. Each has ``train.csv``, which
    holds the histories too, ``truth.csv``, and whom to serve: ``users.csv`` or ``queries.csv``.
    ``task.json`` names the target, and says whether repeats count.
    """
    folder = Path(folder)
    asked = new_task(task, target, **options)
    if asked.name not in ("items", "next"):
        raise SeqrecError("only two tasks can be exported: use --task next, or --target ACTION")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SeqrecError(f"{folder} is in use: export to a new or empty folder")
    settled, (test, *later) = prepare(asked, source, (configuration,))
    if later:
        raise SeqrecError("rolling cut-offs cannot be exported: leave out --cuts")
    parts = {"validation": settled.validation(test)[0], "test": test}
    for part, trial in parts.items():
        for name, table in _tables(sampled([trial], sample, settled.seed)[0]).items():
            with replacing(folder / part / f"{name}.csv") as scratch:
                table.to_csv(scratch, index=False)
    about: dict[str, Any] = {"task": settled.name}
    if settled.name == "items":
        about |= {"target": settled.target, "repeats": settled.repeats}
    (folder / "task.json").write_text(json.dumps(about) + "\n", "utf-8")


def _tables(trial: Trial) -> dict[str, pd.DataFrame]:
    if trial.queries is None:
        users = trial.truth[["user_id"]].drop_duplicates()
        return {"train": trial.known, "users": users, "truth": trial.truth}
    starts = [json.dumps(list(map(str, start))) for start in trial.queries["start"]]
    queries = trial.queries.assign(start=starts)
    return {"train": _as_log(trial.known), "queries": queries, "truth": trial.truth}


def _as_log(sequences: pd.DataFrame) -> pd.DataFrame:
    """A row an item, in order. Its time is its sequence's start, plus a millisecond a step."""
    table = sequences.reset_index(drop=True).rename(columns={"sequence": "item_id"})
    log = table.explode("item_id").rename_axis("session_id").reset_index()
    columns = ["user_id", "session_id", "item_id"]
    if log["start"].dtype.kind != "M":  # the log had no times
        return log[columns]
    steps = pd.to_timedelta(log.groupby("session_id").cumcount(), "ms")
    return log[columns].assign(timestamp=log["start"] + steps)
