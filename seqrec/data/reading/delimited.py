"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import Schema
from seqrec.data.reading.header import find_header, named_row
from seqrec.data.reading.source import Source
from seqrec.data.reading.table import Table

#: Where two fit equally, the earlier wins: a file with semicolons may have decimal commas.
SEPARATORS = ("\t", "::", ";", ",", "|", " ")
_UNIT = "\x1f"  #: ASCII's own separator stands in for MovieLens' "::", as parsers take one letter
_LONGEST_ROW = 1 << 24  #: bytes

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))


def read_delimited(source: Source, schema: Schema, head: list[str]) -> Table:
    """Read the table in a text file, given its first lines."""
    quotes = schema.options.quotes
    split = {mark: first_rows(head, mark, quotes) for mark in SEPARATORS}
    mark = max(SEPARATORS, key=lambda mark: _fit(split[mark].rows, mark, schema))
    rows, starts = split[mark]
    first, named = find_header(rows, schema, source.name)
    names = rows[first] if named else [""] * len(rows[first])
    below = [cells for cells in rows[first + named :] if any(map(str.strip, cells))]
    if below and not any(map(str.strip, below[0][len(names) :])):  # rows end in a separator
        names = names + [""] * (len(below[0]) - len(names))

    body = _Body(source, mark, _quoted(mark, quotes), starts[first + named], len(names))
    parsed = body.parse()
    if any(_has_line_end(cells) for cells in parsed.columns):
        body.check_quotes(trusted=bool(quotes) or schema.exact)
    table = Table(parsed.to_pandas().set_axis(names, axis=1), source.name, body.cite)
    table.title_rows = sum(any(map(str.strip, cells)) for cells in rows[:first])
    return table.pick(schema, spaced=names[-1].startswith(" "))


class Head(NamedTuple):
    """A file's first rows, and the line from 0 on which each starts and the next would."""

    rows: list[list[str]]
    starts: list[int]


def first_rows(lines: list[str], mark: str, quotes: bool | None = None) -> Head:
    """Split a file's first lines. A quotation that is never closed ends with its line."""
    lines = [line[:_LONGEST_ROW] for line in lines]
    rows, starts = [], [0]
    while (at := starts[-1]) < len(lines):
        cells, used = lines[at].rstrip("\n").split(mark), 1
        if '"' in lines[at] and _quoted(mark, quotes):
            reader = csv.reader(lines[at:], delimiter=mark, strict=True)
            try:
                cells, used = next(reader), reader.line_num
            except csv.Error:
                cells = next(csv.reader([lines[at].rstrip("\n")], delimiter=mark))
        rows.append(cells)
        starts.append(at + used)
    return Head(rows, starts)


def _quoted(mark: str, quotes: bool | None) -> bool:
    return quotes is not False and mark != "::"


def _fit(rows: list[list[str]], mark: str, schema: Schema) -> tuple[int, ...]:
    """How well a separator fits: by the names that it reveals, then by rows of equal width."""
    rows = [row for row in rows if any(map(str.strip, row))]
    needed = max([1, *schema.numbered]) + 1
    widths = Counter(len(row) for row in rows if len(row) >= needed)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    steady = 2 * count > len(rows)
    at = named_row(rows, schema)
    names = 0 if at is None else schema.recognized(rows[at])
    if mark == " " and at is not None:  # spaces also part a title's words, and follow commas
        followed = widths[len(rows[at])] > 1 or at == len(rows) - 1
        names *= followed and not re.search("[,;\t|]", "".join(rows[at]))
    return names, steady, width > 0 and mark != " ", steady and mark == "\t", width


def _has_line_end(cells: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(cells, end)).as_py() for end in "\r\n")


@dataclass(frozen=True)
class _Body:
    """The lines below the header. pyarrow parses them fast, and ``csv`` finds a line to blame."""

    source: Source
    mark: str
    quoted: bool
    skip: int
    width: int

    def parse(self) -> pa.Table:
        keys = [str(at) for at in range(self.width)]
        if next(self._records(), None) is None:
            return pa.table({key: pa.array([], pa.large_string()) for key in keys})
        reading = pa.csv.ReadOptions(
            skip_rows=self.skip,
            column_names=keys,
            encoding="utf8" if self.mark == "::" else self.source.encoding,
            block_size=_LONGEST_ROW,
            use_threads=False,  # its threads can outlive an error and hang the exit
        )
        parsing = pa.csv.ParseOptions(
            delimiter=self._letter,
            quote_char='"' if self.quoted else False,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "skip" if self._is_blank(row.text) else "error",
        )
        as_text = pa.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string()))
        try:
            with self._bytes() as stream:
                return pa.csv.read_csv(stream, reading, parsing, as_text)
        except (pa.ArrowInvalid, UnicodeError):
            self._check_widths()
            raise

    def cite(self, row: int) -> str:
        return f"line {next(islice(self._records(), row, None), (self.skip + row + 1,))[0]}"

    def check_quotes(self, trusted: bool) -> None:
        """A stray quotation mark swallows the rows after it, up to the next one."""
        for line, cells in self._records(strict=True):
            if not trusted and any(self._holds_rows(cells, at) for at in range(len(cells))):
                raise SeqrecError(
                    f"{self.source.name}, line {line}: a quotation mark opens a field that seems "
                    "to swallow the next rows; use --no-quotes if such marks are ordinary "
                    "characters here, or --quotes if the field does run on"
                )

    def _holds_rows(self, cells: list[str], at: int) -> bool:
        """Whether the further lines of a field are each like a row of the table."""
        if "\n" not in cells[at]:
            return False
        text = self._letter.join(cells[at:])
        lines = [line.split(self._letter) for line in text.split("\n")[1:] if line]
        alike = [
            len(line) == self.width and (self.mark == "\t" or _shape(line[0]) == _shape(cells[0]))
            for line in lines
        ]
        return 2 * sum(alike) > len(alike)

    def _check_widths(self) -> None:
        for line, cells in self._records():
            if len(cells) != self.width:
                runs_on = any("\n" in cell for cell in cells)
                remedy = "check its separators and quotation marks, or remove the row"
                if runs_on:
                    remedy = "a quotation mark is not closed; close it, or use --no-quotes"
                raise SeqrecError(
                    f"{self.source.name}, line {line}: expected {self.width} fields and found "
                    f"{len(cells)}; {remedy}"
                ) from None

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row that pyarrow keeps, after the number of its first line."""
        reader = csv.reader(
            islice(self._lines(), self.skip, None),
            delimiter=self._letter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=strict,
        )
        line = self.skip + 1
        try:
            for cells in reader:
                if len(cells) == self.width or not self._is_blank("".join(cells)):
                    yield line, cells
                line = self.skip + reader.line_num + 1
        except csv.Error as error:
            problem = (
                "a quotation mark is not closed where the field ends; close it, or use "
                "--no-quotes if such marks are ordinary characters here"
            )
            if "field limit" in str(error):
                problem = f"a field has over {_LONGEST_ROW:,} characters; shorten it, or {problem}"
            raise SeqrecError(f"{self.source.name}, line {line}: {problem}") from None

    @property
    def _letter(self) -> str:
        return _UNIT if self.mark == "::" else self.mark

    def _lines(self) -> Iterator[str]:
        return (line.replace(self.mark, self._letter) for line in self.source.lines())

    def _bytes(self) -> Any:
        if self.mark == "::":
            return io.BytesIO(b"".join(line.encode() for line in self._lines()))
        return self.source.bytes()

    def _is_blank(self, text: str) -> bool:
        return not text.strip(f' \t\r\n\xa0"\x1a{self._letter}')


def _shape(cell: str) -> tuple[bool, bool]:
    """Whether a cell has digits, and spaces: enough to tell an id or a time from prose."""
    return bool(re.search(r"\d", cell)), " " in cell
