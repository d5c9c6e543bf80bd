"""Formats with a record a line: JSON Lines (OTTO's too), tourist trails and 30Music sessions."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.source import Source
from seqrec.data.reading.table import Table

_VISIT = r"[^;\t]+;\d+;-?\d+;-?\d+"
TRAIL = rf"[^\t]+(?:\t{_VISIT})+"
SESSION = r"event\.session\t"

# Numbers stay as they were written: a float cannot hold a 19-digit id.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def read_ids(source: Source, skip: int) -> Table:
    """An id a line, after ``skip`` lines. A spreadsheet may have put it in quotation marks."""
    lines = pd.concat(source.batches()).loc[skip + 1 :]
    unquoted = lines.str[1:-1].str.replace('""', '"')
    ids = lines.mask(lines.str.fullmatch(r'"(?:[^"]|"")*"'), unquoted)
    return Table(ids.to_frame(""), source.name)


def read_trails(source: Source) -> pd.DataFrame:
    """LearNext and TripBuilder: ``user TAB place;photos;first;last TAB ...``, a trail a line."""
    table, parts = Table(pd.DataFrame(), source.name), []
    for lines in source.batches():
        table.refuse(~lines.str.fullmatch(TRAIL), "expected user TAB place;photos;first;last ...")
        user, visits = _extract(lines, r"(?P<user>[^\t]+)\t(?P<visits>.*)")
        item, time = _extract(_explode(visits, "\t"), r"(?P<item>[^;]+);\d+;(?P<time>-?\d+)")
        columns = {"user_id": user.loc[item.index], "item_id": item, "timestamp": time}
        parts.append(pd.DataFrame(columns).assign(session_id=item.index.astype(str)))
    return pd.concat(parts)


def read_sessions(source: Source) -> pd.DataFrame:
    """30Music's ``sessions.idomaar``, where ``playstart`` counts from the session's start."""
    table, parts = Table(pd.DataFrame(), source.name), []
    problem = "expected event.session, an id, a time, and JSON with a user and tracks"
    for lines in source.batches():
        session, start, user = _extract(
            lines,
            SESSION + r"(?P<session>[^\t]+)\t(?P<start>-?\d{1,12})\t"
            r'.*?"subjects": ?\[[^\]]*?"id": ?"?(?P<user>\w+)',
        )
        (tracks,) = _extract(lines, r'"objects": ?\[\{(?P<tracks>[^\]]*)\].*\}$')
        table.refuse(user.isna() | tracks.isna(), problem)
        plays = _explode(tracks, "{")
        (item,) = _extract(plays, r'"id": ?"?(?P<item>\w+)')
        (offset,) = _extract(plays, r'"playstart": ?(?P<offset>-?\d{1,12})')
        table.refuse(item.isna() | offset.isna(), "a track lacks its id or playstart")
        time = start.astype("int64").loc[plays.index] + offset.astype("int64[pyarrow]").astype(
            "int64"
        )
        columns = {"user_id": user.loc[plays.index], "item_id": item, "timestamp": time}
        parts.append(pd.DataFrame({**columns, "session_id": session.loc[plays.index]}))
    return pd.concat(parts)


def read_json(source: Source, array: bool) -> Table:
    """An object a line, or an array of them. A list of objects inside becomes a row each."""
    cite = "record {}" if array else "line {}"
    frames = []
    for batch in [_array(source)] if array else source.batches():
        numbers, rows = [], []
        for number, record in batch.items():
            if not isinstance(record := record if array else _parse(record, source, number), dict):
                raise SeqrecError(f"{source.name}, {cite.format(number)}: expected a JSON object")
            events = list(_flatten(record))
            numbers += [number] * len(events)
            rows += events
        frames.append(pd.DataFrame(rows, numbers, dtype=object).astype(str))
    frame = pd.concat(frames).fillna("")
    if {"session", "aid", "ts", "type"} <= set(frame.columns) and "user_id" not in frame.columns:
        frame = frame.rename(columns={"session": "user_id"})  # OTTO's sessions span weeks
    lines = frame.index
    return Table(frame.reset_index(drop=True), source.name, lambda row: cite.format(lines[row]))


def _flatten(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    events: list[dict[str, Any]] = [{}]
    for key in [key for key, value in record.items() if isinstance(value, dict | list)]:
        value = record.pop(key)
        if isinstance(value, dict):
            record |= {f"{key}.{inner}": cell for inner, cell in value.items()}
        elif key == "events" and all(isinstance(event, dict) for event in value):
            events = value
        else:
            record[key] = json.dumps(value)
    return (record | event for event in events)


def _parse(text: str, source: Source, line: int) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        where = f"{source.name}, line {line + error.lineno - 1}"
        raise SeqrecError(f"{where}: {error.msg}; expected one whole JSON object a line") from None
    except RecursionError:
        where = f"{source.name}, line {line}"
        raise SeqrecError(f"{where}: brackets are nested too deeply; flatten the record") from None


def _array(source: Source) -> dict[int, Any]:
    return dict(enumerate(_parse("".join(source.lines()), source, 1), 1))


def _extract(text: pd.Series, pattern: str) -> list[pd.Series]:
    """Each named group as a column; pandas' own ``extract`` loops in Python."""
    groups = pc.extract_regex(pa.array(text), pattern).flatten()
    return [group.to_pandas().set_axis(text.index) for group in groups]


def _explode(text: pd.Series, mark: str) -> pd.Series:
    pieces = pc.split_pattern(pa.array(text), mark)
    owners = text.index[pc.list_parent_indices(pieces).to_numpy()]
    return pc.list_flatten(pieces).to_pandas().set_axis(owners)
