"""Split a text file, an ARFF file or a workbook into numbered rows of text cells."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import attrs

from evidframe.errors import DataError, SettingError, TooLargeError
from evidframe.io.numbers import looks_numeric, parse, unambiguous
from evidframe.io.output import PathLike

MAX_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked
MAX_LINES = 10_000_000
MAX_COLUMNS = 50_000

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 30_000
_TITLE = re.compile(r"\A.*\n\n(?=.+\n.)")  # its commas would mislead the detector
_LONG_WORD = re.compile(r'[^,;|"\s]{100,}')  # costs the detector quadratic time
# What spreadsheets and editors save. With fewer candidates, short files are told apart better.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "cp949"),
)
_JSON = re.compile(rb"""//|```json|\[[]{[\d"]|\{(?:\}$|/|(?:"[^"]*"|'[^']*'|\w+):)""")
_ARFF = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s", re.I)
_ARFF_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ARFF_COMMENT = re.compile(rf"({_ARFF_QUOTED})|(?:^|(?<=\s))%.*")
# The parser knows no dates, and would cut the decimals off an "integer".
_ARFF_TYPE = re.compile(rf"(?i)^(\s*@attribute\s+(?:{_ARFF_QUOTED}|\S+))\s+(date|integer)\b")
_ARFF_VALUE = re.compile(rf"{_ARFF_QUOTED}|\S+")
_ARFF_PROBLEMS = {
    "BadNominalValue": "a value is not among those that its attribute declares",
    "BadNumericalValue": "a numeric attribute has a value that is not a number",
    "BadDataFormat": "the row does not have one value for each attribute",
    "BadAttributeType": "the attribute is not numeric, nominal or a string",
    "BadAttributeName": "two attributes have this name",
}
_NO_VALUE = re.compile(rb'<c (?:(?!t="str")[^>])*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_ODDS = {"Windows-1252": 1.5}

_Cell = tuple[int, int]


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


def read_bytes(path: PathLike, limit: int | None = None) -> bytes:
    """The content of a file that is within a size limit."""
    limit = limit or MAX_BYTES
    try:
        with Path(path).open("rb") as stream:
            too_large = Path(path).stat().st_size > limit
            content = b"" if too_large else stream.read(limit + 1)  # a pipe has no size
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror or error}.") from error
    if too_large or len(content) > limit:
        raise TooLargeError(f"{path} is over the limit of {limit // 10**6} MB. Split it.")
    return content


def is_json(content: bytes) -> bool:
    """Whether the content opens as JSON does, and not as a table whose first cell is a set."""
    return _JSON.match(re.sub(rb"[^!-~]", b"", content[:1000])) is not None


def encoding_of(content: bytes, given: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The encoding of a text file, and a sentence that names it if it is only a guess."""
    if given is not None:
        try:
            "".encode(given)
        except LookupError:
            raise SettingError(f"{given!r} is not an encoding. Try utf-8 or cp1252.") from None
        return given, ()
    import chardet

    found = chardet.detect_all(
        content, ignore_threshold=True, max_bytes=len(content) + 1, include_encodings=_ENCODINGS
    )
    # A few accents fit several code pages about equally, and then the commonest is the best bet.
    best = max(found, key=lambda one: one["confidence"] * _ODDS.get(one["encoding"] or "", 1))
    name = best["encoding"] or "utf-8"
    if name.lower().startswith(("utf", "ascii")) or content.isascii():
        return name, ()
    return name, (f"The encoding was guessed to be {name}; --encoding sets another.",)


def decode(content: bytes, origin: str, encoding: str | None = None) -> Iterator[str]:
    """The lines of a text file in any common encoding."""
    encoding = encoding or encoding_of(content)[0]
    try:
        for line in io.TextIOWrapper(io.BytesIO(content), encoding):
            # The first is the padding of fixed-width exports.
            yield line.replace("\0", "").removeprefix("\ufeff")
    except UnicodeError as error:
        raise DataError(
            f"{origin} is neither text in {encoding} nor a workbook. Save it as CSV (UTF-8) or "
            "XLSX."
        ) from error


def split(
    content: bytes,
    origin: str,
    sheet: str | None = None,
    encoding: str | None = None,
    *,
    merges: bool = False,
) -> Grid:
    """Split a file into rows. Its content tells the format, whatever its name.

    With `merges`, a workbook's cell that is merged down is repeated in each of its rows.
    """
    if content.startswith(_WORKBOOK_SIGNATURES):
        return _split_workbook(content, origin, sheet, merges)
    if sheet is not None:
        raise DataError(f"{origin} is not a workbook, so it has no sheet {sheet!r}.")
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise TooLargeError(f"{origin} is over the limit of {MAX_LINES:,} lines. Split it.")
    encoding, notes = encoding_of(content, encoding)
    lines = decode(content, origin, encoding)
    grid = _split_arff(lines, origin) if _ARFF.match(content) else _split_text(lines, origin)
    return attrs.evolve(grid, notes=notes)


def _split_text(lines: Iterator[str], origin: str) -> Grid:
    import clevercsv

    head = list(islice(lines, _SAMPLE_LINES))
    shown = head[: max(5, _SAMPLE_CHARACTERS // max(map(len, head), default=1))]
    untitled = _TITLE.sub("", "".join(shown))
    sample = _LONG_WORD.sub("x", untitled)[: 5 * _SAMPLE_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    if dialect is None:
        raise DataError(
            f"{origin}: the separator between the cells is not clear. Save it as XLSX or TSV."
        )
    separator = dialect.delimiter or " "
    if separator == ",":
        separator = _beside_decimal_commas(untitled, origin) or ","
    text: Iterator[str] = chain(head, lines)
    if separator == " ":
        text = (line.replace("\t", " ").strip() for line in text)
    rows = _rows(text, origin, delimiter=separator)
    return Grid(origin, rows, separator=separator)


def _beside_decimal_commas(sample: str, origin: str) -> str | None:
    """The separator under which every comma lies inside a number, if there is one.

    Without a header, such commas split the lines as evenly as the true separator does.
    """
    filled = [line.strip() for line in sample.split("\n") if line.strip()]
    lines = [line for line in filled if "," in line]
    for separator in ";\t| ":
        rows = (line.split(separator) for line in lines)
        if lines and all(len(row) > 1 and all(map(_keeps_commas, row)) for row in rows):
            if separator == " " and all(line.count(",") == 1 for line in filled):
                raise DataError(
                    f"{origin}: in {lines[0][:60]!r}, the comma could separate two cells or be a "
                    "decimal mark. Add a header, or separate the cells by semicolons."
                )
            return separator
    return None


def _keeps_commas(cell: str) -> bool:
    """Whether a cell has no comma, or is a number with its commas between digits."""
    if "," not in cell:
        return True
    cell = cell.strip()
    return cell == cell.strip(",") and any(parse(cell, mark) is not None for mark in ",.")


def _rows(
    lines: Iterable[str],
    origin: str,
    *,
    delimiter: str,
    quotechar: str = '"',
    escapechar: str | None = None,
    start: int = 1,
) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quotechar=quotechar,
        escapechar=escapechar,
        skipinitialspace=True,
        strict=True,
    )
    line = start
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise TooLargeError(f"{origin}, line {line}: over {MAX_COLUMNS:,} columns.")
            yield Row(line, list(map(str.strip, cells)))
            line = start + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"{origin}, line {line}: the cells cannot be told apart ({error}). "
            "Look for a quotation mark that is not closed."
        ) from error


def _split_arff(lines: Iterator[str], origin: str) -> Grid:
    import arff

    line = 0

    def plain() -> Iterator[str]:
        """The lines without what only Weka reads: dates, late comments, blanks as separators."""
        nonlocal line
        is_data = False
        for line, text in enumerate(lines, 1):  # noqa: B007  # the rows and errors read it
            if not is_data and (found := _ARFF_TYPE.match(text)):
                text = f"{found[1]} {'string' if found[2].lower() == 'date' else 'real'}"
            text = _ARFF_COMMENT.sub(r"\1", text) if "%" in text else text
            if is_data and "," not in text and not text.lstrip().startswith("{"):
                text = ",".join(_ARFF_VALUE.findall(text))
            is_data = is_data or text.strip().lower() == "@data"
            yield text

    @contextmanager
    def parsing() -> Iterator[None]:
        try:
            yield
        except (arff.ArffException, ValueError) as error:
            if isinstance(error, DataError):
                raise
            problem = _ARFF_PROBLEMS.get(type(error).__name__, "it is not valid ARFF")
            raise DataError(f"{origin}, line {line}: {problem}. Correct the line.") from None

    def rows() -> Iterator[Row]:
        with parsing():
            for values in parsed["data"]:
                yield Row(line, ["" if value is None else _cell_text(value) for value in values])

    with parsing():
        parsed = arff.load(plain(), return_type=arff.DENSE_GEN)
    numeric = ("NUMERIC", "REAL", "INTEGER")
    declared = [(name, kind not in numeric) for name, kind in parsed["attributes"]]
    return Grid(origin, rows(), separator=",", declared=declared)


def _split_workbook(content: bytes, origin: str, sheet: str | None, merges: bool) -> Grid:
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
    filled = [list(filter(None, row.cells)) for row in islice(rows, _SAMPLE_LINES)]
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
