"""One log, written in each kind of file that ``seqrec.load`` reads."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd


def write_all(log: pd.DataFrame, folder: Path) -> dict[str, Path]:
    """The files by the name of their format. The workbook holds a tenth of the rows."""
    log = log[["user_id", "item_id", "timestamp"]]
    seconds = log.assign(timestamp=log["timestamp"].dt.as_unit("s").astype("int64"))
    days = seconds.groupby(["user_id", seconds["timestamp"] // 86_400])
    events = seconds[["item_id", "timestamp"]].to_numpy()
    sessions = [(int(user), events[rows].tolist()) for (user, _), rows in days.indices.items()]
    recbole = ["user_id:token", "item_id:token", "timestamp:float"]
    behaviour = seconds.assign(category=1, action="pv")
    behaviour = behaviour[["user_id", "item_id", "category", "action", "timestamp"]]

    def lines(write: Callable[..., str]) -> Callable[[Path], int]:
        text = "".join(f"{write(at, *session)}\n" for at, session in enumerate(sessions))
        return lambda path: path.write_text(text)

    writers = {
        ("CSV", "log.csv"): lambda path: log.to_csv(path, index=False),
        ("CSV, gzip", "log.csv.gz"): lambda path: log.to_csv(path, index=False),
        ("TSV", "log.tsv"): lambda path: log.to_csv(path, sep="\t", index=False),
        ("Parquet", "log.parquet"): log.to_parquet,
        ("JSON Lines", "log.jsonl"): lambda p: seconds.to_json(p, orient="records", lines=True),
        ("xlsx, a tenth of the rows", "log.xlsx"): lambda p: log[::10].to_excel(p, index=False),
        ("RecBole", "log.inter"): lambda p: seconds.to_csv(
            p, sep="\t", index=False, header=recbole
        ),
        ("Taobao", "UserBehavior.csv"): lambda p: behaviour.to_csv(p, index=False, header=False),
        ("LearNext, TripBuilder", "trajectories.txt"): lines(_trail),
        ("30Music", "sessions.idomaar"): lines(_idomaar),
        ("OTTO", "otto.jsonl"): lines(_otto),
    }
    for (_, file), write in writers.items():
        write(folder / file)
    return {name: folder / file for name, file in writers}


def _trail(_: int, user: int, events: list[list[int]]) -> str:
    return "\t".join([str(user), *(f"{item};1;{time};{time}" for item, time in events)])


def _idomaar(number: int, user: int, events: list[list[int]]) -> str:
    start = events[0][1]
    tracks = [{"type": "track", "id": item, "playstart": time - start} for item, time in events]
    linked = json.dumps({"subjects": [{"type": "user", "id": user}], "objects": tracks})
    return f'event.session\t{number}\t{start}\t{{"numtracks":{len(events)}}} {linked}'


def _otto(number: int, _: int, events: list[list[int]]) -> str:
    clicks = [{"aid": item, "ts": time * 1000, "type": "clicks"} for item, time in events]
    return json.dumps({"session": number, "events": clicks})
