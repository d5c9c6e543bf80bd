"""A file's bytes and lines, whether or not it is compressed."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa

from seqrec.core.errors import SeqrecError
from seqrec.core.progress import progress

_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, compression="zstd"),
    rb"PK\x03\x04": lambda path: _member(path),
}
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Source:
    """A file that may be opened as often as needed."""

    path: Path
    encoding: str | None = None

    @property
    def name(self) -> str:
        return self.path.name

    def bytes(self) -> Any:
        """The content as a stream, unpacked."""
        with self.path.open("rb") as file:
            start = file.read(8)
        openers = (opener for magic, opener in _OPENERS.items() if re.match(magic, start))
        return next(openers, lambda path: path.open("rb"))(self.path)

    def lines(self) -> Iterator[str]:
        """The lines of text. One that is not in the encoding is an error with its number."""
        encoding = self.encoding or "utf-8"
        with io.TextIOWrapper(self.bytes(), encoding, "surrogateescape") as text:
            for number, line in enumerate(text, 1):
                if (not line.isascii() and _UNDECODED.search(line)) or line[1:4:2] == "\0\0":
                    raise SeqrecError(
                        f"{self.name}, line {number}: this is not {encoding} text; name the "
                        "encoding with --encoding (Windows often saves cp1252 or utf-16)"
                    )
                yield line.removeprefix("\ufeff")

    def batches(self) -> Iterator[pd.Series]:
        """The lines that are not blank, trimmed, a batch at a time and indexed by number."""
        lines, first = self.lines(), 1
        for batch in progress(iter(lambda: list(islice(lines, 50_000)), []), self.name):
            text = pd.Series(batch, range(first, first + len(batch)), str).str.strip()
            first += len(batch)
            yield text[text != ""]


def _member(path: Path) -> Any:
    """The one file in a zip archive. A workbook is such an archive too, and stays whole."""
    with ZipFile(path) as archive:
        names = [
            name for name in archive.namelist() if not re.search(r"/$|__MACOSX|\.DS_Store", name)
        ]
        if "[Content_Types].xml" in names:
            return path.open("rb")
        if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
            raise SeqrecError(
                f"{path.name} holds several files or has a password: unpack it and name one file "
                "(save an OpenDocument sheet as .xlsx)"
            )
        return archive.open(names[0])
