"""The rows of text cells that every format of table is first turned into."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs

from evidframe.errors import DataError


class Row(NamedTuple):
    """The stripped cells of a line, and its number as an editor or a spreadsheet shows it."""

    line: int
    cells: list[str]


@attrs.frozen
class Grid:
    """The rows of a file, to be read once, and what the file says about them.

    Attributes:
        origin: The file, and the sheet if any, as messages name them.
        unit: What a row is called there: "line" or "row".
        separator: What splits the cells of a text file; a space stands for any run of blanks.
        declared: For ARFF, each column's name and whether it holds text.
        notes: Sentences on what was guessed.
    """

    origin: str
    rows: Iterator[Row]
    unit: str = "line"
    separator: str | None = None
    declared: list[tuple[str, bool]] | None = None
    notes: tuple[str, ...] = ()

    def place(self, line: int) -> str:
        """The file and the line, as messages name them."""
        return f"{self.origin}, {self.unit} {line}"

    def lines(self, lines: list[int]) -> str:
        """Some lines, as in "lines 3, 8", for a message."""
        listed = ", ".join(map(str, lines[:10])) + (", ..." if lines[10:] else "")
        return f"{self.unit}{'s' if lines[1:] else ''} {listed}"

    def error(self, line: int, problem: str) -> DataError:
        """An error that names the file and the line."""
        return DataError(f"{self.place(line)}: {problem}")
