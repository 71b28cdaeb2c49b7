"""The forms in which a diagnosis is shown."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evidframe.diagnosis.page import page
from evidframe.io import SourceTable
from evidframe.report import Report, Section
from evidframe.text_table import TextTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ON_PAGE = 500
_MAX_LISTED = 6


class Presentation(ABC):
    """Findings and tables, as text, Markdown, LaTeX, a web page or JSON. Print it."""

    table: SourceTable

    @abstractmethod
    def findings(self) -> list[str]:
        """In plain words, what a reader should know before trusting the result."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:  # Any: JSON
        """What `evidframe fuse --json` prints."""

    @abstractmethod
    def plots(self) -> Iterator[tuple[str, Figure]]:
        """Each plot, the main one first, with the title of the section that it belongs to."""

    @abstractmethod
    def _sections(self, most: int | None) -> Iterator[Section]: ...

    def report(self, most: int | None = None) -> Report:
        """The findings and tables, for `to_latex` or `to_markdown`. `most` limits the cases."""
        return Report([*self._reading(), *self._sections(most)])

    def to_html(self, title: str = "Fusion of evidence") -> str:
        """One self-contained page, with plots if matplotlib is installed."""
        return page(title, self._reading(), list(self._sections(MAX_ON_PAGE)), self.plots())

    def _reading(self) -> list[Section]:
        text = " ".join(self.table.reading)
        return [Section("How the file was read", notes=(text,))] if text else []

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return self.report(MAX_ON_PAGE).to_html()


def listed(items: Sequence[object], word: str) -> str:
    """The first few items, with a word such as "and" before the last."""
    *first, last = map(str, items[: _MAX_LISTED + 1])
    if len(items) > _MAX_LISTED:
        last = f"{len(items) - _MAX_LISTED:,} more"
    return f"{', '.join(first)} {word} {last}" if first else last


def as_rows(columns: Mapping[str, Any]) -> Iterator[Sequence[object]]:  # Any: lists or arrays
    """A header and then the rows of some columns, with None in place of NaN."""
    yield list(columns)
    cells = (
        [None if math.isnan(x) else x for x in column.tolist()]
        if isinstance(column, np.ndarray)
        else column
        for column in columns.values()
    )
    yield from zip(*cells, strict=True)


def text_table(columns: Mapping[str, Any], rows: Sequence[int]) -> TextTable:  # Any: as above
    """Some rows of columns of text or figures, without the columns that are blank or all zero."""
    shown: dict[str, list[str]] = {}
    for name, column in columns.items():
        if isinstance(column, np.ndarray):
            cells = ["" if math.isnan(x) else f"{x:.4g}" for x in column[rows].tolist()]
        else:
            cells = [column[row] for row in rows]
        if not shown or not set(cells) <= {"", "0"}:
            shown[name] = cells
    return TextTable(shown, zip(*shown.values(), strict=True))
