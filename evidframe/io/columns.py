"""Hold a table of data compactly, and read each column as numbers, words or class labels."""

import contextlib
import math
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import compress, islice

import attrs
import numpy as np

from evidframe.errors import DataError
from evidframe.io.files import read_bytes, split
from evidframe.io.numbers import MISSING, looks_numeric, parse, read_number
from evidframe.io.output import PathLike
from evidframe.io.spelling import fold, respell, tidy
from evidframe.io.table import SUMMARIES, Table, find_table
from evidframe.roles.features import Cells
from evidframe.text_table import first_few

_CHUNK_CELLS = 50_000
_MAX_LEVELS = 12  # of a scale such as 2, 3, 4, "more"


@attrs.frozen(eq=False)
class Columns:
    """The cells of a table by column, in about as much memory as the file takes.

    Attributes:
        names: The columns' names; a column without one is called by its position, from 1.
        unnamed: The columns that the header leaves blank.
        lines: The line of each row.
    """

    table: Table
    names: tuple[str, ...]
    unnamed: frozenset[str]
    lines: "array[int]"
    # Runs of a column's cells, joined by NUL, which no cell holds. They share one buffer, because
    # the memory of many small strings would not go back to the system.
    _buffer: bytearray
    _runs: dict[str, list[slice]]
    _declared_text: frozenset[str]
    _kept: list[bool] | None = None

    @classmethod
    def read(
        cls, path: PathLike, sheet: str | None, known: Collection[str], encoding: str | None
    ) -> "Columns":
        """Read a file, given the names that some of its columns are expected to have."""
        table = find_table(split(read_bytes(path), str(path), sheet, encoding), known=known)
        lines, buffer = array("q"), bytearray()
        runs: list[list[slice]] = [[] for _ in range(table.width)]
        while rows := list(islice(table.rows, max(_CHUNK_CELLS // table.width, 20))):
            lines.extend([row.line for row in rows])
            cells = zip(*[row.cells for row in rows], strict=True)
            for column, run in zip(runs, cells, strict=True):
                start = len(buffer)
                buffer += unicodedata.normalize("NFC", "\0".join(run)).encode()
                column.append(slice(start, len(buffer)))
        if not lines:
            raise DataError(f"{table.grid.origin} has a header but no rows of data.")

        header = table.header.cells if table.header else [""] * table.width
        by_name: dict[str, list[slice]] = {}
        unnamed = set()
        for position, (given, column) in enumerate(zip(header, runs, strict=True), 1):
            name = tidy(given) or str(position)
            if not given and not any(buffer[run].strip(b"\0") for run in column):
                continue
            if not given and table.header:
                name = f"column {position}"
                unnamed.add(name)
            if table.header and name in by_name:
                raise table.grid.error(
                    table.header.line, f"two columns are named {name!r}. Rename one."
                )
            by_name[name] = column
        text = frozenset(name for name, is_text in table.grid.declared or () if is_text)
        columns = cls(table, tuple(by_name), frozenset(unnamed), lines, buffer, by_name, text)
        columns._refuse_totals()
        return columns

    def _refuse_totals(self) -> None:
        """A last row of totals would pass for an example."""
        lasts = ((name, self._cells(runs[-1:])[-1]) for name, runs in self._runs.items())
        name, first = next((pair for pair in lasts if pair[1]), ("", ""))
        if fold(first).rstrip(":") in SUMMARIES and self.cells(name).count(first) == 1:
            raise self.table.grid.error(
                self.lines[-1],
                f"{first!r} looks like a summary of the other rows. Delete it, or move it up if "
                "it is data.",
            )

    def __len__(self) -> int:
        return len(self.lines)

    def where_filled(self, name: str) -> "Columns":
        """The rows that have a value in one column."""
        kept = [word is not None for word in self.words(name)]
        if all(kept):
            return self
        return attrs.evolve(self, lines=array("q", compress(self.lines, kept)), kept=kept)

    def match(self, name: str) -> str | None:
        """The column of that name, in any letter case."""
        if name in self._runs:
            return name
        alike = [found for found in self.names if fold(found) == fold(name)]
        return alike[0] if len(alike) == 1 else None

    def find(self, column: str | int) -> str:
        """The column with that name or, failing that, at that position, from 1."""
        text = str(column)
        if isinstance(column, str) and (found := self.match(column)):
            return found
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return self.names[int(text) - 1]
        if self.table.header is None:
            offer = f"It has no header, so give a position from 1 to {len(self.names)}."
        else:
            offer = f"Its columns are {first_few(self.names, 40)}."
        raise DataError(f"{self.table.grid.origin} has no column {column!r}. {offer}")

    def cells(self, name: str) -> list[str]:
        """A column as it was typed."""
        return self._cells(self._runs[name])

    def first_cells(self, name: str) -> list[str]:
        """The top of a column, which is quicker to get than the whole."""
        return self._cells(self._runs[name][:1])

    def _cells(self, runs: list[slice]) -> list[str]:
        cells = b"\0".join([self._buffer[run] for run in runs]).decode().split("\0")
        return cells if self._kept is None else list(compress(cells, self._kept))

    def values(self, name: str) -> Cells:
        """A column as numbers if that is what it holds, else as words."""
        if name in self._declared_text:
            return self.words(name)
        cells = self.cells(name)
        if (plain := self._plain_numbers(cells)) is not None:
            return plain
        counts = Counter(cells)
        numbers = self._parse(name, cells, counts)
        figures = {cell: value for cell, value in numbers.items() if not math.isnan(value)}
        words = [counts[cell] for cell in counts if cell not in numbers]
        is_scale = (
            len(counts) <= _MAX_LEVELS
            and min(words, default=0) > 2
            and all(value.is_integer() for value in figures.values())
        )
        if is_scale or sum(words) > sum(counts[cell] for cell in figures):
            return self.words(name)
        return self._look_up(name, cells, numbers)

    def numbers(self, name: str) -> Cells:
        """A column that must hold numbers, with NaN where one is missing."""
        cells = self.cells(name)
        if (plain := self._plain_numbers(cells)) is not None:
            return plain
        return self._look_up(name, cells, self._parse(name, cells, dict.fromkeys(cells)))

    def words(self, name: str, known: Iterable[str] = ()) -> Cells:
        """A column as text, with None where it is missing, spelt as the `known` words are."""
        if name in self._declared_text:  # ARFF lists its values, so each spelling is meant
            return np.array([cell or None for cell in self.cells(name)], dtype=object)
        return np.array(respell(self.cells(name), known), dtype=object)

    def labels(self, name: str) -> Cells:
        """A filled column of classes: integers if all are whole numbers, else text."""
        words: list[str] = self.words(name).tolist()
        whole = {word: _whole_number(word) for word in set(words)}
        if None in whole.values():
            if len(whole) > max(20, len(words) / 2) and all(map(looks_numeric, whole)):
                raise DataError(
                    f"{self.table.grid.origin}: column {name!r} holds {len(whole):,} different "
                    "measurements, not classes. Name the class column with --target."
                )
            long = max(map(len, whole)) > 32  # would widen every row
            return np.array(words, dtype=object if long else str)
        return np.array([whole[word] for word in words], dtype=np.int64)

    def _plain_numbers(self, cells: list[str]) -> Cells | None:
        """The quick way, for a column as programs write it."""
        if self.table.mark == ",":
            text = "\0".join(cells)
            if "." in text:
                return None
            cells = text.replace(",", ".").split("\0")
        with contextlib.suppress(ValueError):
            spelt = ["nan" if cell in ("", "?", "NA") else cell for cell in cells]
            values = np.fromiter(map(float, spelt), np.float64, len(cells))
            if not np.isinf(values).any() and "_" not in "".join(cells):
                return values
        return None

    def _parse(self, name: str, cells: list[str], distinct: Collection[str]) -> dict[str, float]:
        """The value of each distinct cell that is a number or stands for a missing one."""
        mark = self.table.mark_of(distinct)
        numbers = {}
        for cell in distinct:
            try:
                value = math.nan if cell.lower() in MISSING else read_number(cell, mark)
            except DataError as doubt:
                raise self._error(name, cells, cell, str(doubt)) from None
            if value is not None and not math.isinf(value):
                numbers[cell] = float(value)
        return numbers

    def _look_up(self, name: str, cells: list[str], numbers: dict[str, float]) -> Cells:
        try:
            return np.array([numbers[cell] for cell in cells], dtype=np.float64)
        except KeyError as error:
            problem = (
                "where a finite number is expected. Correct or empty the cell, "
                "delete the row if it holds units or totals, or leave the column out with --ignore"
            )
            raise self._error(name, cells, error.args[0], problem) from None

    def _error(self, name: str, cells: list[str], cell: str, problem: str) -> DataError:
        line = self.lines[cells.index(cell)]
        return self.table.grid.error(line, f"column {name!r} holds {cell[:60]!r}, {problem}.")


def _whole_number(word: str) -> int | None:
    value = None if re.match(r"[-+]?0\d|.*[^-+\d.eE]", word) else parse(word, ".")
    if value is None or value.adjusted() > 17 or value != value.to_integral_value():
        return None
    return int(value)
