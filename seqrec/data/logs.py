"""One way in for every log."""

from pathlib import Path

import pandas as pd

from seqrec.data.named import CITIES, stored
from seqrec.data.simulator import simulate


def load(source: str | Path | pd.DataFrame, columns: dict[str, str] | None = None) -> pd.DataFrame:
    """Read a log."""
    if isinstance(source, pd.DataFrame):
        log = source
    elif source == "demo":
        return simulate()
    elif source in CITIES:
        lines = pd.Series(
            stored(str(source), "trajectories.txt").read_text().splitlines()
        ).str.split("\t")
        visits = lines.str[1:].explode().str.split(";")
        log = pd.DataFrame(
            {
                "user_id": lines.str[0][visits.index].astype(str),
                "item_id": visits.str[0].astype(str),
                "timestamp": visits.str[2].astype(int),
                "session_id": visits.index,
            }
        )
    elif source == "30music-sample":
        log = pd.read_parquet(stored("30music-sample", "sessions_sample_10.parquet.snappy")).rename(
            columns={"song_id": "item_id", "ts": "timestamp"}
        )
    elif source == "deskdrop":
        log = pd.read_csv(stored("deskdrop", "users_interactions.csv.zip"), dtype=str).astype(
            {"timestamp": int}
        )
        log = log.rename(
            columns={
                "eventType": "action",
                "contentId": "item_id",
                "personId": "user_id",
                "sessionId": "session_id",
            }
        )
    elif source in ("taobao", "taobao-test"):
        files = (
            {"view": "view", "cart": "cart", "train": "buy"}
            if source == "taobao"
            else {"test": "buy"}
        )
        log = pd.concat(
            pd.read_csv(
                stored("taobao", f"{file}.txt"), sep=" ", names=["user_id", "item_id"], dtype=str
            ).assign(action=action)
            for file, action in files.items()
        )
    else:
        log = (
            pd.read_parquet(source)
            if ".parquet" in str(source)
            else pd.read_csv(source, dtype=str, na_filter=False)
        )
    log = log.rename(columns={theirs: ours for ours, theirs in (columns or {}).items()})
    log = log.filter(["user_id", "item_id", "timestamp", "session_id", "action"]).reset_index(
        drop=True
    )
    if "timestamp" in log:
        time = log["timestamp"]
        if time.dtype.kind != "M" and time.astype(str).str.isdigit().all():
            time = time.astype("int64").astype("datetime64[s]")
        log["timestamp"] = (
            pd.to_datetime(time, utc=True, format="ISO8601").dt.tz_localize(None).dt.as_unit("us")
        )
    return log


def label(dataset: str | Path | pd.DataFrame) -> str:
    """What a page calls this log: never a whole path."""
    if isinstance(dataset, pd.DataFrame):
        return "your table"
    return "demo (simulated)" if dataset == "demo" else Path(dataset).name
