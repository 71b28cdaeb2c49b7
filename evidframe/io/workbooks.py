"""The cells of a workbook as text."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from evidframe.errors import DataError, TooLargeError
from evidframe.io.grid import Grid, Row
from evidframe.io.numbers import looks_numeric, unambiguous

MAX_WORKBOOK_BYTES = 500_000_000  # unpacked

_SAMPLE_ROWS = 100
_NO_VALUE = re.compile(rb'<c (?:(?!t="str")[^>])*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')

_Cell = tuple[int, int]


def split_workbook(content: bytes, origin: str, sheet: str | None, merges: bool) -> Grid:
    """The rows of a sheet, which is the only one with a table unless it is named."""
    from python_calamine import (
        CalamineError,
        CalamineWorkbook,
        MergedCellsNotSupported,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    def rows(name: str, in_full: bool = False) -> Iterator[Row]:
        cells = book.get_sheet_by_name(name, load_merged_cells=merges and in_full)
        if not cells.height or cells.start is None:
            return iter(())
        typed: Iterator[Iterable[object]] = cells.iter_rows(preserve_errors=True)
        texts: Iterator[Row] = (
            Row(at, list(map(_cell_text, row))) for at, row in enumerate(typed, 1)
        )
        margin = cells.start[1]  # the empty columns on the left, which the rows leave out
        if in_full and _lacks_values(content):
            texts = _with_formulas(texts, content, name, margin)
        if in_full and merges:
            with suppress(MergedCellsNotSupported):
                texts = _unmerged(texts, cells.merged_cell_ranges, margin)
        return texts

    try:
        if content.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist)
            if unpacked > MAX_WORKBOOK_BYTES:
                limit = MAX_WORKBOOK_BYTES // 10**6
                raise TooLargeError(f"{origin} unpacks to over {limit} MB. Save it as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [found for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            names = [found.name for found in sheets if found.visible == SheetVisibleEnum.Visible]
            if len(names) > 1:
                names = [name for name in names if _holds_figures(rows(name))] or names
            problem = "has several sheets that could be the table"
        else:
            names = [s.name for s in sheets if s.name.strip().lower() == sheet.strip().lower()]
            problem = f"has no sheet {sheet!r}"
        if len(names) != 1:
            offered = ", ".join(map(repr, names or [found.name for found in sheets]))
            raise DataError(f"{origin} {problem}. Choose one of {offered} with --sheet.")
        return Grid(f"{origin}, sheet {names[0]!r}", rows(names[0], in_full=True), unit="row")
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise DataError(
            f"{origin} cannot be read as a workbook ({error}). Save it again as XLSX or CSV."
        ) from error


def _unmerged(rows: Iterator[Row], ranges: list[tuple[_Cell, _Cell]], margin: int) -> Iterator[Row]:
    """Repeat a cell that is merged down. A number that is merged across is marked as no number."""
    by_top: dict[int, list[tuple[int, int, int]]] = {}
    for (top, left), (bottom, right) in ranges:
        by_top.setdefault(top + 1, []).append((left - margin, right - margin, bottom + 1))
    held: dict[int, tuple[str, int]] = {}
    for line, cells in rows:
        for left, right, last in by_top.get(line, ()):
            if 0 <= left < len(cells):
                is_shared = right > left and looks_numeric(cells[left])
                mark = f" (merged over {right - left + 1} columns)" if is_shared else ""
                held[left] = cells[left] + mark, last
        for at, (text, last) in held.items():
            if line <= last:
                cells[at] = text
        yield Row(line, cells)


def _lacks_values(content: bytes) -> bool:
    """Whether an XLSX file has formulas that were never worked out, as scripts write them."""
    if not content.startswith(b"PK"):
        return False
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = (name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/\w+\.xml", name))
    return any(b"</f>" in xml and _NO_VALUE.search(xml) for xml in map(archive.read, parts))


def _with_formulas(rows: Iterator[Row], content: bytes, sheet: str, margin: int) -> Iterator[Row]:
    """Show a formula without a value as its text, so that it does not pass for a blank."""
    import openpyxl

    typed = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[sheet]
    written = typed.iter_rows(min_row=1, min_col=margin + 1, values_only=True)
    for row, formulas in zip_longest(rows, written):
        if row is not None:
            pairs = zip_longest(row.cells, formulas or (), fillvalue="")
            cells = [
                cell or (f if isinstance(f, str) and f[:1] == "=" else "") for cell, f in pairs
            ]
            yield Row(row.line, cells)


def _holds_figures(rows: Iterator[Row]) -> bool:
    """Whether a sheet looks like a table, rather than like a cover or notes."""
    filled = [list(filter(None, row.cells)) for row in islice(rows, _SAMPLE_ROWS)]
    with_figures = [cells for cells in filled if len(cells) > 1 and any(map(looks_numeric, cells))]
    wide = [cells for cells in filled if len(cells) > 2]
    return len(with_figures) > 1 or len(wide) > 1


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return unambiguous(cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, str | int | datetime.date | datetime.time | datetime.timedelta):
        return str(cell).replace("\0", "").strip()
    return str(getattr(cell, "value", ""))  # an error, such as #DIV/0!
