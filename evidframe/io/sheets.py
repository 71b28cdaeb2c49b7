"""A file of sources as named columns of text, before anything is known of what they mean."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from evidframe.arrays import BoolArray, IntArray, Numbers
from evidframe.errors import DataError, TooLargeError
from evidframe.io.grid import Grid, Row
from evidframe.io.numbers import MISSING, read_mass
from evidframe.io.spelling import respell, tidy
from evidframe.io.table import find_table
from evidframe.lazy import lazy
from evidframe.text_table import first_few

MAX_CELLS = 10_000_000

_CHUNK_CELLS = 5_000
_SAMPLE_WORDS = 100


@attrs.frozen(eq=False, slots=False)
class Column:
    """Cells of text, each different one held once, so that it is also read only once.

    Attributes:
        name: The header, which may be blank.
        words: The different cells, in the order in which they first appear.
        codes: The place of each cell among the words.
    """

    name: str
    words: Sequence[str]
    codes: NDArray[Any]  # Any: integers, as narrow as they can be

    @classmethod
    def of(cls, name: str, words: Iterable[str], codes: IntArray) -> Column:
        """A column from words that may repeat, or that no cell may have."""
        listed, places = list(words), dict[str, int]()
        used, firsts = np.unique(codes, return_index=True)
        moved = np.zeros(len(listed), dtype=np.int32)
        order = used[np.argsort(firsts)]
        moved[order] = [places.setdefault(listed[at], len(places)) for at in order.tolist()]
        return cls(name, list(places), moved[codes])

    @classmethod
    def constant(cls, word: str, length: int) -> Column:
        """One word in every cell."""
        return cls("", [word], np.broadcast_to(np.int32(0), length))

    @classmethod
    def stacked(cls, columns: Sequence[Column]) -> Column:
        """Several columns, one below the other."""
        starts = np.cumsum([0, *(len(column.words) for column in columns)])
        codes = [column.codes + start for column, start in zip(columns, starts, strict=False)]
        words = (word for column in columns for word in column.words)
        return cls.of(columns[0].name, words, np.concatenate(codes))

    def beside(self, other: Column) -> Column:
        """The cells of two columns joined, as in `pump 1 / May`."""
        codes, firsts = distinct_rows([self, other])
        pairs = ((self[row], other[row]) for row in firsts.tolist())
        return Column.of(self.name, (" / ".join(filter(None, pair)) for pair in pairs), codes)

    def __getitem__(self, row: int | np.integer) -> str:
        return self.words[int(self.codes[row])]

    def take(self, rows: IntArray | BoolArray) -> Column:
        """The cells of some rows."""
        return Column.of(self.name, self.words, self.codes[rows])

    @property
    def is_blank(self) -> BoolArray:
        """Which cells are empty."""
        return np.asarray(self.codes == (self.words.index("") if "" in self.words else -1))

    @lazy
    def holds_numbers(self) -> bool:
        """Whether at least half of the filled cells are numbers, or stand for missing ones."""
        counts = np.bincount(self.codes)[:_SAMPLE_WORDS].tolist()
        votes = (
            times if word.lower() in MISSING or read_mass(word) is not None else -times
            for word, times in zip(self.words, counts, strict=False)
            if word
        )
        return sum(votes) >= 0

    @lazy
    def numbers(self) -> Numbers:
        """Each cell as a mass: zero if it is blank, and NaN if it is no number."""
        read = [math.nan if value is None else value for value in map(read_mass, self.words)]
        return np.asarray(np.array(read)[self.codes])

    @property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers, which could as well be names."""
        return any(self.words) and all(word.isdecimal() for word in self.words if word)

    @lazy
    def names(self) -> Column:
        """The cells in one spelling each, with a blank one taken to repeat the cell above."""
        spelt = [word or "" for word in respell([tidy(word) for word in self.words])]
        above = np.maximum.accumulate(np.where(self.is_blank, 0, np.arange(len(self.codes))))
        return Column.of(self.name, spelt, self.codes[above])


def distinct_rows(columns: Sequence[Column]) -> tuple[IntArray, IntArray]:
    """A number for each row, shared by the rows that are equal, and the first row with each."""
    codes = firsts = np.zeros(1, dtype=np.int64)
    for column in columns:
        pairs = codes * len(column.words) + column.codes
        _, firsts, codes = np.unique(pairs, return_index=True, return_inverse=True)
    return codes, firsts


@attrs.frozen(eq=False)
class Sheet:
    """The columns of a file.

    Attributes:
        origin: The file, and the sheet if any, as messages name them.
        unit: What a row is called there, such as "line". Nested JSON has no rows to name.
        lines: The line of each row.
        blocks: The title above each row, if titles divide the table into blocks.
        frame: The hypotheses, if the file lists them.
        notes: Sentences on what was skipped or guessed.
    """

    origin: str
    unit: str
    columns: list[Column]
    lines: IntArray
    blocks: Column | None = None
    frame: list[str] | None = None
    notes: tuple[str, ...] = ()

    def error(self, row: int | np.integer, problem: str) -> DataError:
        """An error that names the file and the line of a row."""
        return DataError(f"{self.place(int(self.lines[row]))}: {problem}")

    def place(self, line: int) -> str:
        """The file and the line, as messages name them."""
        return f"{self.origin}, {self.unit} {line}" if self.unit else self.origin


def table_sheet(grid: Grid) -> Sheet:
    """The table in a text file or a workbook."""
    filled = array("q")

    def noted() -> Iterator[Row]:
        for row in grid.rows:
            if any(row.cells):
                filled.append(row.line)
                yield row

    table = find_table(attrs.evolve(grid, rows=noted()), of_masses=True)
    if table.header is None:
        raise DataError(f"{grid.origin} needs a header that names the sets, and rows of masses.")
    sheet = _sheet(grid.origin, grid.unit, table.header.cells, table.rows)
    notes = list(grid.notes)
    if skipped := np.setdiff1d(filled, [table.header.line, *sheet.lines.tolist()]).tolist():
        notes.append(f"Skipped as titles, headers or footnotes: {grid.lines(skipped)}.")
    if table.has_side_notes:
        notes.append("Skipped: the notes to the right of the table.")
    blocks = None
    if len(table.titles) > 1:
        starts, titles = zip(*table.titles, strict=True)
        blocks = Column.of("", titles, np.searchsorted(starts, sheet.lines) - 1)
    return attrs.evolve(sheet, blocks=blocks, notes=tuple(notes))


def json_sheet(content: object, origin: str) -> Sheet:
    """The sources in `{source: {set: mass}}` or in a list of objects, alone or beside a frame."""
    if isinstance(content, dict) and isinstance(content.get("frame"), list):
        sheet = json_sheet(content.get("sources"), origin)
        others = [key for key in content if key not in ("frame", "sources")]
        notes = (f"Skipped: {first_few(others, 10)}.",) if others else ()
        return attrs.evolve(sheet, frame=list(map(str, content["frame"])), notes=notes)
    unit = "record"
    if isinstance(content, dict) and all(isinstance(row, dict) for row in content.values()):
        content, unit = [{"source": name, "masses": row} for name, row in content.items()], ""
    if not (isinstance(content, list) and content and all(isinstance(r, dict) for r in content)):
        raise DataError(
            f'{origin} holds no sources. Write {{"expert 1": {{"a": 0.6, "a|b": 0.4}}, ...}}.'
        )
    records = [(at, flat) for at, record in enumerate(content, 1) for flat in _flattened(record)]
    header = list(dict.fromkeys(key for _, record in records for key in record))
    rows = (Row(at, [_text(record.get(key)) for key in header]) for at, record in records)
    return _sheet(origin, unit, header, rows)


def _flattened(record: dict[str, object]) -> list[dict[str, object]]:
    """A record that holds an object of masses, as a record for each of its sets."""
    for name, masses in record.items():
        if isinstance(masses, dict):
            rest = {key: value for key, value in record.items() if key != name}
            pairs = masses.items() or [("Θ", None)]
            return [{**rest, "set": key, "mass": value} for key, value in pairs]
    return [record]


def _text(value: object) -> str:
    if isinstance(value, list):
        return "|".join(f'"{label}"' for label in value) or "∅"
    return "" if value is None else str(value).strip()


def _sheet(origin: str, unit: str, header: Sequence[str], rows: Iterator[Row]) -> Sheet:
    # A cell is first coded by the row in which its word first appears.
    lines, codes = array("i"), [array("i") for _ in header]
    firsts = [dict[str, int]() for _ in header]
    while chunk := list(islice(rows, _CHUNK_CELLS // max(len(header), 1) + 20)):
        by_column = zip(*[row.cells for row in chunk], strict=True)
        for cells, coded, first in zip(by_column, codes, firsts, strict=True):
            coded.extend(map(first.setdefault, cells, count(len(lines))))
        lines.extend([row.line for row in chunk])
        if len(lines) * len(header) > MAX_CELLS:
            raise TooLargeError(f"{origin} is over the limit of {MAX_CELLS:,} cells. Split it.")
    if not (lines and header):
        raise DataError(f"{origin} has a header but no rows of data.")
    columns = [
        Column(name, list(first), np.searchsorted(list(first.values()), coded).astype(np.int32))
        for name, coded, first in zip(header, codes, firsts, strict=True)
    ]
    return Sheet(origin, unit, columns, np.array(lines))


def with_percentages(columns: Sequence[Column]) -> list[Column]:
    """Columns under a header with (%), where 30 is 30%. A workbook's own come as fractions."""
    bare = {word for column in columns for word in column.words if re.fullmatch(r"[\d.,]+", word)}
    if not any(abs(read_mass(word) or 0) > 1 for word in bare):
        return list(columns)
    return [
        Column(column.name, [f"{w}%" if w in bare else w for w in column.words], column.codes)
        for column in columns
    ]
