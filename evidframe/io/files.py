"""Tell a file's format and encoding, and split it into numbered rows of text cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import attrs

from evidframe.errors import DataError, SettingError, TooLargeError
from evidframe.io.arff_files import split_arff
from evidframe.io.grid import Grid, Row
from evidframe.io.numbers import parse
from evidframe.io.output import PathLike
from evidframe.io.workbooks import split_workbook

MAX_BYTES = 500_000_000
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
_ODDS = {"Windows-1252": 1.5}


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
        return split_workbook(content, origin, sheet, merges)
    if sheet is not None:
        raise DataError(f"{origin} is not a workbook, so it has no sheet {sheet!r}.")
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise TooLargeError(f"{origin} is over the limit of {MAX_LINES:,} lines. Split it.")
    encoding, notes = encoding_of(content, encoding)
    lines = decode(content, origin, encoding)
    grid = split_arff(lines, origin) if _ARFF.match(content) else _split_text(lines, origin)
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
