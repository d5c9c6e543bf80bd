"""A table that remembers where its rows came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Self
from uuid import UUID

import numpy as np
import pandas as pd

from seqrec.core.errors import SeqrecError
from seqrec.data.reading.columns import SAMPLE, Places, Schema

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_PADDING = " \t\r\n\0\xa0\ufeff"


def cite_row(row: int) -> str:
    return f"row {row + 1}"


@dataclass(eq=False)
class Table:
    """The columns of a schema, under our names.

    ``cite`` turns a label of ``frame``'s index into words such as ``line 7``. ``head`` holds the
    first rows of all the source's columns, and ``places`` says which of those are in ``frame``.
    """

    frame: pd.DataFrame
    source: str
    cite: Callable[[int], str] = "line {}".format
    head: pd.DataFrame = field(default_factory=pd.DataFrame)
    places: Places = field(default_factory=dict)
    title_rows: int = 0

    @classmethod
    def of_frame(
        cls,
        frame: pd.DataFrame,
        schema: Schema,
        source: str,
        cite: Callable[[int], str] = cite_row,
        read: Callable[[int], pd.Series] | None = None,
    ) -> Self:
        """The schema's columns of a table whose cells have types.

        If ``frame`` holds only the first rows, ``read`` gives the whole column at a place.
        """
        head, columns = frame.head(SAMPLE), {}
        places = schema.match(head, source)
        for ours, found in places.items():
            cells = _joined([read(at) if read else frame.iloc[:, at] for at in found])
            if cells.dtype == "category":
                cells = cells.astype(object if cells.hasnans else cells.cat.categories.dtype)
            if pd.api.types.is_string_dtype(cells) and (empty := cells == "").any():
                cells = cells.mask(empty.fillna(False))
            columns[ours] = cells
        return cls(pd.DataFrame(columns, copy=False), source, cite, head, places)

    def heading(self, column: str) -> str:
        """What the source calls one of our columns."""
        return " and ".join(map(self.heading_at, self.places[column]))

    def heading_at(self, place: int) -> str:
        name = str(self.head.columns[place]).strip()[:40]
        return repr(name) if name else f"column {place + 1}"

    def refuse(self, bad: pd.Series, problem: str, values: pd.Series | None = None) -> None:
        """Stop at the first bad row, if there is one. Its value fills ``{}`` in ``problem``."""
        if not bad.any():
            return
        first = int(bad.to_numpy(bool).argmax())
        if values is not None:
            problem = problem.replace("{}", repr(str(values.iloc[first])[:60]))
        more = f" ({bad.sum():,} such rows)" if bad.sum() > 1 else ""
        raise SeqrecError(f"{self.source}, {self.cite(bad.index[first])}{more}: {problem}")

    def error(self, column: str, problem: str) -> SeqrecError:
        """The error for a whole column. Its first value fills ``{}`` in ``problem``."""
        cells = self.frame[column]
        problem = problem.replace("{}", repr(str(cells.iloc[0])[:60]))
        return SeqrecError(f"{self.source}, {self.cite(cells.index[0])}: {problem}")

    def pick(self, schema: Schema, spaced: bool = False) -> Self:
        """Keep the schema's columns of a table of text, and the rows that are not blank."""
        self.head = self.frame.head(SAMPLE).copy()
        self.places = chosen = schema.match(self.head, self.source, text=True)
        if not chosen:
            raise schema.missing(["user_id", "item_id"], self.head, self.source)
        header = [str(name).strip() for name in self.frame.columns]  # recurs in joined files
        key = next(iter(chosen.values()))[0]
        suspects = self.frame[self.frame.iloc[:, key].str.strip().isin(["", header[key]])]
        suspects = suspects.map(str.strip)
        filler = suspects.index[(suspects == "").all(axis=1) | (suspects == header).all(axis=1)]
        columns = {}
        for ours, places in chosen.items():
            text = _joined([self.frame.iloc[:, at] for at in places])
            text = text if schema.exact and not spaced else text.str.strip(_PADDING)
            columns[ours] = text.mask(text == "") if (text == "").any() else text
        self.frame = pd.DataFrame(columns, copy=False)
        if len(filler):
            self.frame = self.frame.drop(filler)
        return self

    def present(self, column: str, remedy: str = "") -> pd.Series:
        """A column in which every row has a value."""
        problem = f"{column} is empty; fill it in or remove the row{remedy}"
        self.refuse(self.frame[column].isna(), problem)
        return self.frame[column]

    def ids(self, column: str) -> pd.Series:
        """A column of ids, none of which a spreadsheet or a float has rounded."""
        ids = self.frame[column]
        if ids.dtype == object:
            kinds = ids.map(type)
            nested = kinds.isin([list, dict, np.ndarray])
            self.refuse(nested, f"{column} must be one id, not {{}}; give each event a row", ids)
            if kinds.isin([bytes]).any():  # text in some Parquet files
                ids = ids.str.decode("utf-8", "backslashreplace")
            elif kinds.isin([UUID, Decimal]).any():  # which a saved model could not hold
                ids = ids.astype(str)
            ids = ids.infer_objects()
        rounded = f"{column} {{}} has lost digits; export the ids again, as text"
        if ids.dtype.kind == "f":
            self.refuse(beyond_precision(ids), rounded, ids)
            if (ids.dropna() % 1 == 0).all():
                ids = ids.astype("Int64")
        elif ids.dtype == "str" and (signed := ids.str.contains("E+", regex=False)).any():
            self.refuse(ids[signed].str.fullmatch(r"-?\d[.,]\d+E\+[1-9]\d"), rounded, ids[signed])
        if ids.dtype.kind in "iu" and not ids.hasnans:
            return ids.astype(getattr(ids.dtype, "numpy_dtype", ids.dtype))
        return ids

    def lists_items(self) -> bool:
        """Whether each of the first rows has a list, written out, in the place of one item."""
        cells = self.frame["item_id"].head(SAMPLE).astype(str)
        return bool(cells.str.fullmatch(r"(?s)\[.*\]").all() and cells.str.contains("[, ]").any())

    def numbers(self, column: str) -> pd.Series:
        """A column of numbers, written with a decimal point or comma."""
        cells = self.frame[column]
        if cells.dtype.kind in "iuf":
            return cells.astype(float)
        text = cells.astype(str).str.strip().str.replace(",", ".", regex=False)
        valid = text.str.fullmatch(rf"(?i){NUMBER}|nan|[-+]?inf")
        self.refuse(~valid & text.notna(), f"{column} must be a number, not {{}}", cells)
        return text.astype("float64[pyarrow]").astype(float)


def beyond_precision(floats: pd.Series) -> pd.Series:
    """Which numbers are too large for their type to tell one whole number from the next."""
    digits = np.finfo(f"f{floats.dtype.itemsize}").nmant + 1
    return (floats.abs() >= 2.0**digits).fillna(False)


def _joined(parts: list[pd.Series]) -> pd.Series:
    """One column as it is, or the parts of a time, such as a date and an hour, as one text."""
    if len(parts) == 1:
        return parts[0]
    first, *others = (part.astype(str).str.strip() for part in parts)
    return first.str.replace(r"[ T]00:00:00$", "", regex=True).str.cat(others, " ")
