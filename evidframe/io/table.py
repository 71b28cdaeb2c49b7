"""Find the table in a file's rows: its header, its columns and its decimal mark."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest

import attrs

from evidframe.errors import DataError
from evidframe.io.grid import Grid, Row
from evidframe.io.numbers import MISSING, looks_like_mass, looks_numeric, parse
from evidframe.io.spelling import fold
from evidframe.text_table import counted

SUMS = ("total", "totals", "grand total", "sum", "σ", "∑")
SUMMARIES = (*SUMS, "mean", "average")

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 100_000
_MARK_CELLS = 2000
_MAX_TITLE_ROWS = 50
_DECORATION = re.compile(r"(?:```\w*|[-=:+ ]{3,})")  # code fences and ruled lines
_NOTE = re.compile(r"# |[*†‡]|(?i:notes?|sources?): ")


@attrs.frozen
class Table:
    """A table found in a file, whose rows can be read once.

    Attributes:
        header: The row of column names, or None if the file has none.
        width: The number of cells in each row.
        mark: The decimal mark that the first rows prove, if any.
        has_side_notes: Whether notes to the right of the table are left out.
        titles: The line of the header and of each repeat of it under a title, with that title.
            The list grows as the rows are read.
    """

    grid: Grid
    header: Row | None
    width: int
    rows: Iterator[Row]
    mark: str | None
    has_side_notes: bool
    titles: list[tuple[int, str]]

    def mark_of(self, column: Iterable[str]) -> str | None:
        """The decimal mark of a column: the one that it proves, or else the table's."""
        return _proved_mark(column) or self.mark


def find_table(grid: Grid, *, known: Collection[str] = (), of_masses: bool = False) -> Table:
    """Tell the header and the data from titles, notes and blank rows.

    Args:
        grid: The rows of a file.
        known: Column names that the caller expects, which give a header away.
        of_masses: The table must have a header, and blank cells may be left off a row's end.
    """
    if grid.declared is not None:
        names = [name for name, _ in grid.declared]
        return Table(grid, Row(0, names), len(names), grid.rows, None, False, [])
    rows = (row for row in grid.rows if any(row.cells))
    sample = list(islice(rows, _MAX_TITLE_ROWS))
    widest = max((len(row.cells) for row in sample), default=1)
    sample += islice(rows, min(_SAMPLE_ROWS, _SAMPLE_CELLS // widest))
    sample = [row for row in sample if not _is_decoration(row.cells)]
    if not sample:
        raise DataError(f"{grid.origin} is empty.")

    opening, end = sample[:_MAX_TITLE_ROWS], _start_of_notes(sample)
    known = {fold(name) for name in known}
    if not of_masses and _opens_with_title(sample, known):
        del sample[0]
    heads = [row.cells[:end] for row in sample]
    at = _find_header(heads, known, of_masses)
    if of_masses and at is not None:
        at = _join_header_rows(heads, at)
    header = None if at is None else Row(sample[at].line, heads[at])
    start = at + 1 if at is not None else _count_titles(heads)
    body = sample[start:]
    if not body:
        raise DataError(f"{grid.origin} has a header but no rows of data.")

    usual = Counter(len(row.cells[:end]) for row in body).most_common(1)[0][0]
    if header and len(header.cells) == usual - 1 and not of_masses:
        header = _with_row_names(header, body)
    width = len(header.cells) if header else usual
    mark = _proved_mark(cell for row in body for cell in row.cells[:end] if cell)
    if grid.separator is None or mark == grid.separator:
        mark = None  # true numbers, or quoted cells, say nothing of the other columns
    pad = of_masses and grid.separator != " "
    above = [row for row in opening if header and row.line < header.line]
    titles = [(0, _title(above) or "block 1")]
    data = _fitted(grid, _data_rows(chain(body, rows), header, end, titles), header, width, pad)
    return Table(grid, header, width, data, mark, end is not None, titles)


def _title(rows: list[Row]) -> str:
    return " ".join(filter(None, rows[-1].cells)) if rows else ""


def _join_header_rows(rows: list[list[str]], at: int) -> int:
    """Of a header in two rows, fill the gaps in the lower one from the upper. Give its position."""
    for lower in (at + 1, at):
        if 0 < lower < len(rows) - 1:
            pairs = list(zip_longest(rows[lower - 1], rows[lower], fillvalue=""))
            has_figures = any(looks_numeric(cell) for pair in pairs for cell in pair)
            fills_gap = any(below and not above for above, below in pairs)
            corner, under_it = next(pair for pair in pairs if any(pair))
            if (
                corner
                and not under_it
                and fills_gap
                and not has_figures
                and _filled(rows[lower - 1]) > 1
            ):
                rows[lower] = [below or above for above, below in pairs]
                return lower
    return at


def _proved_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that the cells prove, or None if they prove neither or both.

    >>> _proved_mark(["1,234", "0,5"]), _proved_mark(["1,234", "7"])
    (',', None)
    """
    proved = set()
    for cell in islice(cells, _MARK_CELLS):
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if parse(cell, mark) is not None]
            if len(marks) == 1:
                proved.add(marks[0])
    return proved.pop() if len(proved) == 1 else None


def _is_decoration(cells: list[str]) -> bool:
    return all(_DECORATION.fullmatch(cell) for cell in cells if cell)


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _distinct(cells: list[str]) -> int:
    return len(set(cells) - {""})


def _is_remark(cells: list[str]) -> bool:
    """Whether a row is one piece of text, as a title or a footnote is."""
    return _filled(cells) == 1 and not any(map(looks_numeric, cells))


def _start_of_notes(sample: list[Row]) -> int | None:
    """The first of the blank columns that part the table from a few notes beside it."""
    used = sorted({at for row in sample for at, cell in enumerate(row.cells) if cell})
    for left, right in pairwise(used[1:]):
        if right > left + 1:
            notes = [row.cells[right:] for row in sample if any(row.cells[right:])]
            figures = any(looks_numeric(cell) for note in notes for cell in note)
            if not figures and 2 * len(notes) <= len(sample):
                return left + 1
    return None


def _opens_with_title(sample: list[Row], known: set[str]) -> bool:
    """Whether the first row stands apart above a whole table, as a title with a comma does."""
    if len(sample) < 3 or not sample[0].line + 1 < sample[1].line == sample[2].line - 1:
        return False
    first, *rest = (row.cells for row in sample)
    is_narrow = len(first) < len(rest[0]) and all(first) and all(rest[0])
    return is_narrow or _find_header(rest, known, required=False) == 0


def _count_titles(rows: list[list[str]]) -> int:
    if max(map(_filled, rows)) == 1:
        return 0
    return next(at for at, cells in enumerate(rows) if not _is_remark(cells))


def _find_header(rows: list[list[str]], known: set[str], required: bool) -> int | None:
    """The position of the row that names the columns."""
    numeric = _numeric_columns(rows[len(rows) // 2 :][-30:])
    if (wordy := _words_above_numbers(rows, numeric)) is not None:
        return wordy
    # No row stands out by its words: the names are numbers, or the data are words, or it has none.
    if required:
        top = rows[:_MAX_TITLE_ROWS]
        best = max(range(len(top)), key=lambda at: _distinct(top[at][1:]))
        is_data = 2 * sum(map(looks_like_mass, top[best])) >= _filled(top[best][1:])
        return None if is_data else best
    if numeric:
        first = _count_titles(rows)
    else:
        usual = Counter(_filled(cells[1:]) for cells in rows).most_common(1)[0][0]
        first = next(at for at, cells in enumerate(rows) if _filled(cells[1:]) >= usual)
    return first if _names_columns(rows[first], rows[first + 1 :], numeric, known) else None


def _words_above_numbers(rows: list[list[str]], numeric: list[int]) -> int | None:
    """The fullest of the first rows that have words in the numeric columns and no data above."""
    top, fullest = rows[:_MAX_TITLE_ROWS], max(map(_filled, rows))

    def is_wordy(cells: list[str]) -> bool:
        reached = (cells[at] for at in numeric if at < len(cells))
        given = [cell for cell in reached if cell.lower() not in MISSING]
        return 2 * sum(map(looks_numeric, given)) < len(given)

    wordy = [at for at, cells in enumerate(top) if is_wordy(cells) and 2 * _filled(cells) > fullest]
    if not wordy:
        return None
    best = max(wordy, key=lambda at: _distinct(top[at]))
    as_full = (cells for cells in top[:best] if _filled(cells) >= _filled(top[best]))
    return best if all(map(is_wordy, as_full)) else None


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    balance: Counter[int] = Counter()
    for cells in rows:
        for at, cell in enumerate(cells):
            if cell.lower() not in MISSING:
                balance[at] += 1 if looks_numeric(cell) else -1
    return [at for at, surplus in balance.items() if surplus > 0]


def _names_columns(
    first: list[str], below: list[list[str]], numeric: list[int], known: set[str]
) -> bool:
    """Whether a first row that could pass for data is the header all the same."""
    names = list(filter(None, first))
    if any(fold(name) in known and not looks_numeric(name) for name in names):
        return True
    if len(names) > 3 and names == [str(number) for number in range(len(names))]:
        return True  # as pandas names columns
    below = [cells for cells in below if cells != first]
    words = {
        at: Counter(cells[at] for cells in below if at < len(cells))
        for at, cell in enumerate(first)
        if cell.lower() not in MISSING and not looks_numeric(cell)
    }
    new = [at for at, seen in words.items() if first[at] not in seen]
    if not numeric:
        return 2 * len(new) > len(words)
    # Rising numbers, such as years or wavelengths, beside a word that its column never holds.
    figures = [parse(name.replace(",", "."), ".") for name in names if looks_numeric(name)]
    rising = sorted({figure for figure in figures if figure is not None and figure >= 0})
    stands_out = any(
        at in numeric or (len(rising) > 1 and 0 < 3 * len(words[at]) <= len(below)) for at in new
    )
    return stands_out and len(new) == len(words) and figures == rising


def _with_row_names(header: Row, body: list[Row]) -> Row:
    """R leaves the column of row names out of the header."""
    names = [row.cells[0] for row in body]
    if len(set(names)) == len(names) and all(row.cells[-1] for row in body):
        counted = names == [str(number) for number in range(1, len(names) + 1)]
        if len(names) > 2 and (counted or not any(map(looks_numeric, names))):
            return Row(header.line, ["", *header.cells])
    return header


def _data_rows(
    rows: Iterator[Row], header: Row | None, end: int | None, titles: list[tuple[int, str]]
) -> Iterator[Row]:
    """Leave out notes, a repeated header with the title above it, and footnotes."""
    names = header.cells if header else None
    held: list[Row] = []
    last = 0
    for row in rows:
        if end is not None:
            row = Row(row.line, row.cells[:end])
        filled = _filled(row.cells)
        if not filled or (filled == 1 and _is_decoration(row.cells)):
            continue
        if row.cells == names:
            if held:
                titles.append((row.line, _title(held)))
            held.clear()
        elif filled == 1 and (names is None or len(names) > 1) and _is_remark(row.cells):
            if not any(map(_NOTE.match, row.cells)):
                held.append(row)
        else:
            yield from held
            held.clear()
            yield row
            last = row.line
    if held and (not last or held[0].line == last + 1):  # a footnote stands apart
        yield from held


def _fitted(
    grid: Grid, rows: Iterator[Row], header: Row | None, width: int, pad: bool
) -> Iterator[Row]:
    """Give each row the table's width, where that can be done in one way only."""
    least = max(at + 1 for at, name in enumerate(header.cells) if name) if header else width
    for row in rows:
        cells = row.cells
        if len(cells) == width:
            yield row
            continue
        if len(cells) > width and grid.separator == "\t" and _filled(cells) == width:
            cells = list(filter(None, cells))  # tabs doubled to line the columns up
        elif len(cells) == width - 1 and not pad and (parted := _part_numbers(cells)):
            cells = parted
        if any(cells[width:]) or (len(cells) < least and not pad):
            model = "the header" if header else "the other rows"
            advice = (
                "Put quotation marks around a cell that holds the separator, such as a number with "
                "a decimal comma."
                if len(cells) > width
                else "Fill in or delete the line."
            )
            found = counted(len(cells), "cell")
            raise grid.error(row.line, f"{found}, against {width} in {model}. {advice}")
        yield Row(row.line, (cells + [""] * width)[:width])


def _part_numbers(cells: list[str]) -> list[str] | None:
    """Mend a row in which a space was typed for the separator between two numbers."""
    pairs = [
        at
        for at, cell in enumerate(cells)
        if [looks_numeric(part) for part in cell.split()] == [True, True]
        and all(parse(cell, mark) is None for mark in ".,")
    ]
    if len(pairs) != 1:
        return None
    return [*cells[: pairs[0]], *cells[pairs[0]].split(), *cells[pairs[0] + 1 :]]
