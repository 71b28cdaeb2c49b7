"""What in a training table should not be learnt, or deserves a second look."""

import difflib
import re
from collections.abc import Iterator, Mapping

import numpy as np

from evidframe.io.columns import Columns
from evidframe.io.numbers import MISSING, looks_numeric
from evidframe.roles.features import Cells
from evidframe.text_table import first_few

_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?id|no\.?|nr\.?|#|row(?:[._ ]?names?)?|index|unnamed: 0)|.*[a-z]I[dD]"
)
_DATE = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?([./-])\d\d?\1\d\d(?:\d\d)?)(?:[ T]\d\d?:.*)?")
_MAX_DATES = 12  # that could still name batches or rounds
_MIN_ROWS = 20  # in fewer, honest values may happen never to repeat, or to count upwards
_NEARLY_ALL = 0.95
_RARE = 0.1  # of the largest class
_MAX_STRAYS = 10


def names_rows(columns: Columns, name: str) -> bool:
    """Whether a column holds ids, a running number or dates, which say nothing of new rows."""
    return _holds_ids(columns, name) or _counts_rows(columns, name) or _holds_dates(columns, name)


def _holds_ids(columns: Columns, name: str) -> bool:
    """Whether a column hardly ever repeats, and is text or is headed as ids are."""
    is_row_names = name == columns.names[0] and name in columns.unnamed  # as pandas and R write
    if not (is_row_names or _ID_NAME.fullmatch(name)):
        first = columns.first_cells(name)
        if len(set(first)) < max(_NEARLY_ALL * len(first), _MIN_ROWS) or any(
            map(looks_numeric, first)
        ):
            return False
    cells = columns.cells(name)
    is_measured = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells[:100])
    return len(set(cells)) >= _NEARLY_ALL * len(cells) and not is_measured


def _counts_rows(columns: Columns, name: str) -> bool:
    """Whether the first column numbers the rows, in any order, or in order with some gaps."""
    if name != columns.names[0] or len(columns) < _MIN_ROWS:
        return False
    if not all(cell.isdecimal() and len(cell) < 16 for cell in columns.cells(name)):
        return False
    numbers = np.array(columns.cells(name), dtype=np.int64)
    if len(np.unique(numbers)) < _NEARLY_ALL * len(numbers):
        return False
    steps = np.diff(numbers)
    is_rising = (steps > 0).mean() >= _NEARLY_ALL and np.median(steps) == 1
    return bool(is_rising or (np.diff(np.sort(numbers)) == 1).mean() >= _NEARLY_ALL)


def _holds_dates(columns: Columns, name: str) -> bool:
    if not all(map(_DATE.fullmatch, set(columns.first_cells(name)) - MISSING)):
        return False
    return sum(bool(_DATE.fullmatch(cell)) for cell in set(columns.cells(name))) > _MAX_DATES


def stray_classes(columns: Columns, labels: Cells) -> Iterator[str]:
    """A sentence on each rare class that has one row, means "missing", or looks mistyped."""
    classes, sizes = np.unique(labels, return_counts=True)
    is_rare = sizes <= _RARE * sizes.max()
    common = list(map(str, classes[~is_rare][:1000]))
    for label, size in zip(classes[is_rare][:1000].tolist(), sizes[is_rare], strict=False):
        close = difflib.get_close_matches(str(label), common, n=1, cutoff=0.66)
        is_numbered = any(character.isdigit() for character in str(label))
        if str(label).lower() in MISSING:
            advice = "If it means that the class is missing, empty the cell."
        elif close and size <= 3 and not is_numbered:
            advice = f"Did you mean {close[0]!r}?"
        elif size == 1 and (sizes == 1).sum() <= _MAX_STRAYS:
            advice = "Check that it is meant."
        else:
            continue
        lines = columns.table.grid.lines(np.asarray(columns.lines)[labels == label].tolist())
        yield f"The class {label!r} is only in {lines}. {advice}"


def useless_features(values: Mapping[str, Cells]) -> Iterator[str]:
    """Sentences on the features that never vary, and on those whose words hardly repeat."""
    constant, scattered = [], []
    for name, column in values.items():
        if column.dtype == object:
            distinct = len(set(column))
            is_constant = distinct == 1
            if 2 * distinct > len(column) >= _MIN_ROWS:
                scattered.append(name)
        else:
            is_constant = bool((column == column[0]).all() or np.isnan(column).all())
        if is_constant:
            constant.append(name)
    if constant:
        yield f"The same in every row, and so of no use: {first_few(constant, 10)}."
    if scattered:
        yield (
            f"Most words occur only once or twice in {first_few(scattered, 10)}, so little can be "
            "learnt from them. Leave out free text with --ignore."
        )
