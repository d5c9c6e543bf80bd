"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import Schema
from seqrec.data.reading.source import Source
from seqrec.data.reading.table import Table

HEAD = 50  #: the header is among this many first lines


def read_delimited(source: Source, schema: Schema, head: list[str]) -> Table:
    """Read the table under the line that looks most like a header, with its separator."""
    rows = {mark: [_cells(line, mark) for line in head] for mark in ",;\t| "}
    found = {mark: find_header(lines, schema) for mark, lines in rows.items()}

    def merit(mark: str) -> tuple[int, ...]:
        names = rows[mark][found[mark][0]]
        steady = len(names) > 1 and len(names) in map(len, rows[mark][found[mark][0] + 1 :])
        complete, count = schema.score(names)
        return (
            complete and (steady or mark != " "),
            steady and mark != " ",
            count,
            steady,
            len(names) > 1 and mark != " ",
            len(names),
        )

    mark = max(rows, key=merit)
    (first, named), lines = found[mark], rows[mark]
    names = lines[first] if named else [""] * len(lines[first])
    below = [cells for cells in lines[first + named :] if any(map(str.strip, cells))]
    if below and not any(map(str.strip, below[0][len(names) :])):  # rows end in a separator
        names = names + [""] * (len(below[0]) - len(names))
    table = _read(source, mark, first + named, names)
    return table.pick(schema, spaced=names[-1].startswith(" "))


def find_header(rows: Sequence[Sequence[str]], schema: Schema) -> tuple[int, bool]:
    """The row where the table starts, and whether that row holds names."""
    scores = [schema.score(row) for row in rows]
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if max(scores)[0]:
        return scores.index(max(scores)), True
    if schema.by_number:
        last = max(int(number) for number in schema.given.values() if number.isdecimal())
        first = next((at for at, row in enumerate(rows) if widths[at] and len(row) >= last), 0)
        return first, Schema(schema.usual, schema.required).score(rows[first])[1] > 1
    return max(range(len(rows)), key=lambda at: (widths[at], scores[at])), True


def _cells(line: str, mark: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()].rstrip("\n")], delimiter=mark), [])


def _read(source: Source, mark: str, skip: int, names: list[str]) -> Table:
    """Parse with pyarrow, which is fast but counts no lines: ``records`` finds one to blame."""
    blank = re.compile(rf'[\s"{re.escape(mark)}\x1a]*')
    keys = [str(at) for at in range(len(names))]

    def records(strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(islice(source.lines(), skip, None), delimiter=mark, strict=strict)
        line = skip + 1
        try:
            for cells in reader:
                if len(cells) == len(names) or not blank.fullmatch(mark.join(cells)):
                    yield line, cells
                line = skip + reader.line_num + 1
        except csv.Error:
            raise SeqrecError(
                f"{source.name}, line {line}: a quotation mark is not closed where the field ends; "
                'close it, or write a literal one as "" inside a quoted field'
            ) from None

    if next(records(), None) is None:
        parsed = pa.table({key: pa.array([], pa.large_string()) for key in keys})
    else:
        try:
            with source.bytes() as stream:
                parsed = pa.csv.read_csv(
                    stream,
                    pa.csv.ReadOptions(
                        skip_rows=skip,
                        column_names=keys,
                        encoding=source.encoding or "utf8",
                        use_threads=False,  # its threads can outlive an error and hang the exit
                    ),
                    pa.csv.ParseOptions(
                        delimiter=mark,
                        newlines_in_values=True,
                        invalid_row_handler=lambda row: (
                            "skip" if blank.fullmatch(row.text) else "error"
                        ),
                    ),
                    pa.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string())),
                )
        except (pa.ArrowInvalid, UnicodeError):
            for line, cells in records():
                if len(cells) != len(names):
                    raise SeqrecError(
                        f"{source.name}, line {line}: expected {len(names)} fields and found "
                        f"{len(cells)}; check its separators and quotation marks, or remove the row"
                    ) from None
            raise
    if any(
        pc.any(pc.match_substring(cells, end)).as_py() for cells in parsed.columns for end in "\r\n"
    ):
        sum(1 for _ in records(strict=True))  # a stray quotation mark swallows the rows after it
    frame = parsed.to_pandas().set_axis(names, axis=1)
    return Table(frame, source.name, lambda row: f"line {next(islice(records(), row, None))[0]}")
