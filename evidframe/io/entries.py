"""Every layout as one list of entries: what one source says of one set in one case."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import numpy as np

from evidframe.arrays import BoolArray, IntArray, Numbers
from evidframe.errors import DataError
from evidframe.io.column_roles import NAMING, Role, choices
from evidframe.io.layouts import Layout, sums_by
from evidframe.io.numbers import NOT_A_MASS
from evidframe.io.sheets import Column, Sheet, distinct_rows
from evidframe.io.spelling import fold
from evidframe.io.table import SUMMARIES
from evidframe.lazy import lazy
from evidframe.text_table import first_few

Parts: TypeAlias = Literal["cases", "sources"]
"""Whether several files, or titled blocks in one, are cases or hold sources of the same case."""


@attrs.frozen(eq=False, slots=False)
class Entries:
    """The numbers of some files in reading order, each with what it is about.

    Attributes:
        sheets: The files by their origin, which is what `file` holds.
        case: The case or the time; blank where the file has neither. Likewise `group`.
        key: The set, or whatever else heads the number, such as "weight".
    """

    sheets: dict[str, Sheet]
    file: Column
    case: Column
    group: Column
    source: Column
    key: Column
    line: IntArray
    value: Numbers
    is_blank: BoolArray

    @lazy
    def records(self) -> tuple[IntArray, IntArray]:
        """A number for each entry's source in its case, and the first entry with each number."""
        return distinct_rows([self.case, self.source])

    def totals(self, counted: BoolArray | bool = True) -> Numbers:
        """The sum of each record's entries, or of those that are flagged."""
        return sums_by(self.records[0], np.where(counted, self.value, 0))

    def under(self, *keys: str) -> BoolArray:
        """Which entries have one of some keys."""
        return np.asarray(np.isin(self.key.words, keys)[self.key.codes])

    def without(self, keys: Sequence[str]) -> Entries:
        """The entries under the other keys. Every source must keep one in each of its cases."""
        if not keys:
            return self
        kept = ~self.under(*keys)
        if not (left := np.bincount(self.records[0], kept)).all():
            at = self.records[1][left.argmin()]
            raise self.error(at, f"{self.who(at)} has no masses. Give it some, or delete it.")
        # The names keep their numbers, so that they match those of all the entries.
        names = self.file, self.case, self.group, self.source
        file, case, group, source = (attrs.evolve(c, codes=c.codes[kept]) for c in names)
        key, figures = self.key.take(kept), (self.line[kept], self.value[kept], self.is_blank[kept])
        return Entries(self.sheets, file, case, group, source, key, *figures)

    def who(self, at: int | np.integer) -> str:
        """An entry's source and case, for a message."""
        return f"{self.source[at]!r}" + (f" in {self.case[at]!r}" if self.case[at] else "")

    def error(self, at: int | np.integer, problem: str) -> DataError:
        """An error that names the file and the line of an entry."""
        return DataError(f"{self.sheets[self.file[at]].place(int(self.line[at]))}: {problem}")

    def key_error(self, key: str, problem: str) -> DataError:
        """An error about a key, which names its line if it is a cell and not a header."""
        at = self.under(key).argmax()
        if any(column.name == key for column in self.sheets[self.file[at]].columns):
            return DataError(f"{self.file[at]}: {problem}")
        return self.error(at, problem)


def entries_of(layout: Layout, parts: Parts | None) -> Entries:
    """The entries of one file."""
    sheet, count = layout.sheet, len(layout.sheet.lines)
    case = _names(layout, Role.CASE, Role.TIME)
    if sheet.blocks is not None and parts != "sources" and not case.words[0]:
        if parts is None:
            raise _ask_parts(f"{sheet.origin} has blocks titled", sheet.blocks.words, "block")
        case = sheet.blocks
    group, source = _names(layout, Role.GROUP), _names(layout, Role.SOURCE)
    sets = layout.having(Role.SET)
    if not (source.words[0] or layout.sources_in_columns):
        numbers = ranks_within(case.codes)
        if sets or not numbers.any():  # the file is one source
            source = Column.constant(Path(sheet.origin.split(", sheet '")[0]).stem, count)
        else:
            source = Column("", [f"source {at + 1}" for at in range(numbers.max() + 1)], numbers)
    if len(distinct_rows([group, source])[1]) > len(source.words) and not group.is_blank.any():
        source = group.beside(source)  # the same experts judge every group

    figures = [c for c in layout.columns if layout.roles.get(c) not in (*NAMING, Role.NOTE)]
    for column in figures:
        _refuse_words(layout, column, source)
    for column in sets:
        if column.is_blank.any():
            raise sheet.error(
                column.is_blank.argmax(), "the row has no set. Fill it in or delete it."
            )

    def by_cell(columns: Sequence[Column]) -> Column:
        """One column for each column of figures, read across and then down."""
        order = np.arange(count * len(figures)).reshape(len(figures), count).T.ravel()
        return Column.stacked(columns).take(order)

    def by_row(column: Column) -> Column:
        return Column(column.name, column.words, column.codes.repeat(len(figures)))

    headers = {column: Column.constant(layout.called(column), count) for column in figures}
    masses = layout.having(Role.MASS)
    if layout.sources_in_columns:
        source = by_cell([source.beside(headers[c if c in masses else masses[0]]) for c in figures])
    else:
        source = by_row(source)
    return Entries(
        {sheet.origin: sheet},
        Column.constant(sheet.origin, count * len(figures)),
        by_row(case),
        by_row(group),
        source,
        by_cell([sets[0] if column in masses else headers[column] for column in figures]),
        sheet.lines.repeat(len(figures)),
        np.stack([column.numbers for column in figures], axis=1).ravel(),
        np.stack([column.is_blank for column in figures], axis=1).ravel(),
    )


def joined(files: dict[str, Entries], parts: Parts | None) -> Entries:
    """The entries of several files, which are given by their names."""
    if len(files) == 1:
        return next(iter(files.values()))
    with_cases = [name for name, entries in files.items() if entries.case.words[0]]
    if parts != "cases" and 0 < len(with_cases) < len(files):
        raise DataError(f"{with_cases[0]} has cases, so every file needs a column that names them.")
    are_single = all(len(entries.source.words) == 1 for entries in files.values())
    if parts is None and not (with_cases or are_single):
        raise _ask_parts("There are several sources in the files", list(files), "file")
    records = [
        pair
        for entries in files.values()
        for pair in ((entries.case[at], entries.source[at]) for at in entries.records[1])
    ]
    clash = len(set(records)) < len(records)

    def told_apart(name: str, entries: Entries) -> Entries:
        file = Column.constant(name, len(entries.line))
        if parts == "cases":
            return attrs.evolve(entries, case=file.beside(entries.case))
        if are_single and clash:
            return attrs.evolve(entries, source=file)
        if clash and parts is None:
            raise _ask_parts("The same sources and cases are in the files", list(files), "file")
        return attrs.evolve(entries, source=file.beside(entries.source)) if clash else entries

    each = [told_apart(name, entries) for name, entries in files.items()]
    return Entries(
        {origin: sheet for entries in each for origin, sheet in entries.sheets.items()},
        Column.stacked([entries.file for entries in each]),
        Column.stacked([entries.case for entries in each]),
        Column.stacked([entries.group for entries in each]),
        Column.stacked([entries.source for entries in each]),
        Column.stacked([entries.key for entries in each]),
        np.concatenate([entries.line for entries in each]),
        np.concatenate([entries.value for entries in each]),
        np.concatenate([entries.is_blank for entries in each]),
    )


def ranks_within(codes: IntArray) -> IntArray:
    """For each code, how many equal ones come before it."""
    order = np.argsort(codes, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return ranks


def _ask_parts(opening: str, names: Sequence[str], part: str) -> DataError:
    return DataError(
        f"{opening} {first_few(names, 4)}. Add --parts cases to fuse each {part} apart, or "
        "--parts sources to fuse them all together."
    )


def _names(layout: Layout, *roles: Role) -> Column:
    """What the columns with some roles call each row; blank if there are no such columns."""
    named = []
    for column in layout.having(*roles):
        role, blank, names = layout.roles[column], column.is_blank, column.names
        # A merged cell holds its text in its first row only, so that no text comes twice in a row.
        is_merged = not ((np.diff(column.codes) == 0) & ~blank[1:]).any()
        fills = bool(layout.having(Role.SET)) if role is Role.SOURCE else is_merged
        if role is Role.GROUP and not fills:
            names = Column.of(
                names.name, [*names.words, ""], np.where(blank, len(names.words), names.codes)
            )
        elif role is not Role.GROUP and (nameless := names.is_blank if fills else blank).any():
            raise layout.sheet.error(
                nameless.argmax(),
                f"the row has no name under {layout.called(column)!r}. Name it, or delete it if "
                "it is no data.",
            )
        for name in names.words if role is Role.SOURCE else ():
            if fold(name) in (*SUMMARIES, "fused", "combined"):
                raise layout.sheet.error(
                    (names.codes == names.words.index(name)).argmax(),
                    f"{name!r} looks like a summary of the other sources. Delete it, or rename it "
                    "if it is a source.",
                )
        named.append(names)
    none = Column.constant("", len(layout.sheet.lines))
    return functools.reduce(Column.beside, named) if named else none


def _refuse_words(layout: Layout, column: Column, source: Column) -> None:
    if not (flawed := np.isnan(column.numbers)).any():
        return
    row, name = flawed.argmax(), layout.called(column)
    cell, who = column[row][:60], repr(source[row]) if source[row] else "the row"
    if cell.startswith("="):
        advice = "A formula needs its value: open the file in a spreadsheet program and save it."
    elif "(merged " in cell:
        advice = "Unmerge it. A mass on several hypotheses needs a column headed like a|b."
    else:
        advice = f"{NOT_A_MASS} {choices(name, Role.NOTE)}"
    raise layout.sheet.error(
        row, f"{who} has {cell!r} under {name!r}, which is not a mass. {advice}"
    )
