"""Write rows of results for a spreadsheet program, in which text stays text."""

import io
from collections.abc import Iterable, Sequence

from evidframe.text_table import csv_lines, escape_terminal

FORMATS = (".csv", ".xlsx")


def content(rows: Iterable[Sequence[object]], suffix: str) -> str | bytes:
    """A header and rows as the content of a file whose name ends in one of the `FORMATS`."""
    return _workbook(rows) if suffix.lower() == ".xlsx" else csv_lines(rows)


def _workbook(rows: Iterable[Sequence[object]]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("results")
    sheet.freeze_panes = "B2"

    def as_text(text: str) -> object:
        cell = openpyxl.cell.WriteOnlyCell(sheet, escape_terminal(text))
        cell.data_type = "s"  # or one that starts with = would be a formula
        return cell

    for row in rows:
        sheet.append([as_text(cell) if isinstance(cell, str) and cell else cell for cell in row])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
