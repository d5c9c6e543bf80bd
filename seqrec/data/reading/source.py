"""A file's bytes and lines, whether or not it is compressed."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import pandas as pd
from xopen import xopen

from seqrec.core.errors import SeqrecError
from seqrec.core.progress import progress

ZIP = b"PK\x03\x04"
_UNDECODED = re.compile("[\udc80-\udcff]")
_BATCH = 50_000  #: lines


@dataclass(frozen=True)
class Source:
    """A file that may be opened as often as needed."""

    path: Path
    encoding: str = "utf-8"

    @property
    def name(self) -> str:
        return self.path.name

    def unless_utf8(self, encoding: str | None) -> "Source":
        """This file in another encoding, if it is not UTF-8: a command's files may differ."""
        try:
            if encoding and any("\0" in line for line in self.lines()):
                return replace(self, encoding=encoding)
        except SeqrecError:
            return replace(self, encoding=encoding or self.encoding)
        return self

    @contextmanager
    def bytes(self) -> Iterator[Any]:
        """The content as a stream, unpacked."""
        # Opened by number, the file has no name, so that xopen goes by its content alone.
        with self.path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
            zipped = file.peek(4).startswith(ZIP)
            with self._member(file) if zipped else xopen(file, "rb", threads=0) as stream:
                yield stream

    def lines(self) -> Iterator[str]:
        """The lines of text. One that is not in the encoding is an error with its number."""
        with self.bytes() as raw, io.TextIOWrapper(raw, self.encoding, "surrogateescape") as text:
            for number, line in enumerate(text, 1):
                if (not line.isascii() and _UNDECODED.search(line)) or line[1:4:2] == "\0\0":
                    raise SeqrecError(
                        f"{self.name}, line {number}: this is not {self.encoding} text; name the "
                        "encoding with --encoding (Windows often saves cp1252 or utf-16)"
                    )
                yield line.removeprefix("\ufeff")

    def batches(self) -> Iterator[pd.Series]:
        """The lines that are not blank, trimmed, a batch at a time and indexed by number."""
        lines, first = self.lines(), 1
        for batch in progress(iter(lambda: list(islice(lines, _BATCH)), []), self.name):
            text = pd.Series(batch, range(first, first + len(batch)), str).str.strip()
            first += len(batch)
            yield text[text != ""]

    def _member(self, file: IO[Any]) -> IO[Any]:
        """The one file in a zip archive. A workbook is such an archive too, and stays whole."""
        archive = ZipFile(file)
        names = [
            name for name in archive.namelist() if not re.search(r"/$|__MACOSX|\.DS_Store", name)
        ]
        if "[Content_Types].xml" in names:
            file.seek(0)
            return file
        if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:  # the bit of encryption
            raise SeqrecError(
                f"{self.name} holds several files or has a password: unpack it and name one file "
                "(save an OpenDocument sheet as .xlsx)"
            )
        return archive.open(names[0])
