"""Read tables for training classifiers, and the new rows to classify."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np

from evidframe.errors import DataError, nearest
from evidframe.io.columns import Columns
from evidframe.io.output import PathLike
from evidframe.io.screening import names_rows, stray_classes, useless_features
from evidframe.io.spelling import respell
from evidframe.roles.features import Cells
from evidframe.text_table import counted, first_few

_CLASS_NAMES = ("class", "classes", "label", "target")

_Categories = dict[str, tuple[str, ...]]


@attrs.frozen(eq=False)
class Dataset:
    """Rows of features, each with its class.

    Attributes:
        name: The file's name without its extension.
        features: A row for each example. It is float64, with NaN for a missing value, if every
            column holds numbers. Otherwise it holds objects: floats in the numeric columns, and
            strings or None in the others.
        labels: Each row's class: integers if all are whole numbers, else strings.
        feature_names: The name of each column of `features`.
        target: The name of the class column.
        columns: Every column of the file, in order.
        categories: The words of each text feature, sorted.
        notes: Sentences on what to check: a guessed encoding, stray classes, useless features.
    """

    name: str
    features: Cells = attrs.field(repr=lambda features: f"<array {features.shape}>")
    labels: Cells = attrs.field(repr=lambda labels: f"<array {labels.shape}>")
    feature_names: tuple[str, ...]
    target: str
    columns: tuple[str, ...] = attrs.field(default=(), repr=False)
    categories: _Categories = attrs.field(factory=dict, repr=False)
    notes: tuple[str, ...] = attrs.field(default=(), repr=False)

    @property
    def ignored(self) -> tuple[str, ...]:
        """The columns that were left out, on request or because they hold ids or dates."""
        used = {*self.feature_names, self.target}
        return tuple(column for column in self.columns if column not in used)


@attrs.frozen(eq=False)
class NewRows:
    """Rows to classify, with the features of a training set.

    Attributes:
        features: Laid out as the training set's, and coded if those are.
        lines: The line of each row in its file.
        others: The columns that are not features, such as ids, as they were typed.
        unseen: The words of each feature that the training set does not have.
        notes: A sentence that names the encoding, if it was guessed.
    """

    features: Cells = attrs.field(repr=lambda features: f"<array {features.shape}>")
    lines: Sequence[int] = attrs.field(repr=False)
    others: dict[str, Cells] = attrs.field(repr=lambda others: repr(list(others)))
    unseen: dict[str, list[str]]
    notes: tuple[str, ...] = ()


def read_dataset(
    path: PathLike,
    *,
    target: str | int | None = None,
    sheet: str | Sequence[str] | None = None,
    ignore: Iterable[str | int] = (),
    keep: Iterable[str | int] = (),
    coded: bool = False,
    encoding: str | None = None,
) -> Dataset:
    """Read a labelled table from a text file, an ARFF file or a workbook.

    A column is given by its name, in any letter case, or by its position, counted from 1.
    Columns of ids, running numbers or dates are left out, and listed in `Dataset.ignored`. Rows
    without a class are skipped, with a warning.

    Args:
        path: The file.
        target: The class column. The default is the last that is not ignored.
        sheet: The sheet of a workbook that has several tables, or several sheets to join.
        ignore: Columns that are neither features nor the class.
        keep: Columns that are features although they look like ids or dates.
        coded: Give each word as its place in `Dataset.categories`. The features are then float64
            throughout, which takes a quarter of the memory of objects.
        encoding: The encoding of a text file. By default it is detected.

    Raises:
        DataError: The file cannot be read as it stands; the message names the line and the cause.
        TooLargeError: The file is past a limit.
    """
    ignore, keep = ([c] if isinstance(c, str | int) else list(c) for c in (ignore, keep))
    sheets = [sheet] if isinstance(sheet, str) else sheet or []
    known = [column for column in (target, *ignore, *keep) if isinstance(column, str)]
    columns = Columns.read(path, sheets[0] if sheets else None, known, encoding)

    ignored, wanted = ({columns.find(column) for column in given} for given in (ignore, keep))
    kept = [
        name
        for name in columns.names
        if name not in ignored and (name in wanted or not names_rows(columns, name))
    ]
    is_chosen = target is not None
    target = columns.find(target) if target is not None else _default_target(columns, kept)
    names = tuple(name for name in kept if name != target)
    if not names:
        raise _no_features(
            columns, [n for n in columns.names if n not in {*ignored, *kept, target}]
        )
    columns = _labelled(columns, target, is_chosen)
    labels = columns.labels(target)
    values = {name: columns.values(name) for name in names}
    categories = _categories(values)
    notes = (*columns.table.grid.notes, *stray_classes(columns, labels), *useless_features(values))
    dataset = Dataset(
        Path(path).stem, np.empty(0), labels, names, target, columns.names, categories, notes
    )
    for other in sheets[1:]:
        columns = Columns.read(path, other, dataset.columns, encoding)
        columns = _labelled(columns, columns.find(target), is_chosen)
        more = dict(_features(columns, _matching(columns, dataset), categories))
        values = {name: np.concatenate([values[name], more[name]]) for name in names}
        labels = _joined_labels(labels, columns.labels(columns.find(target)))
        categories = _categories(values)
    del columns  # as large as the file
    if coded:
        values = {name: _coded(column, categories.get(name)) for name, column in values.items()}
    features = np.stack(list(values.values()), axis=1)
    return attrs.evolve(dataset, features=features, labels=labels, categories=categories)


def read_new_rows(
    path: PathLike, *, like: Dataset, sheet: str | None = None, encoding: str | None = None
) -> NewRows:
    """Read rows to classify, matching their columns to a training set's by name.

    A file without a header must have the training file's columns in order, with or without the
    class, or its features alone.

    Raises:
        DataError: A feature is missing, or a cell does not fit its training column.
    """
    columns = Columns.read(path, sheet, like.columns or like.feature_names, encoding)
    matches = _matching(columns, like)
    is_coded = like.features.dtype != object
    features = np.empty((len(columns), len(matches)), dtype=float if is_coded else object)
    unseen = {}
    # One column at a time, as the training set is in memory too.
    for at, (name, values) in enumerate(_features(columns, matches, like.categories)):
        words = like.categories.get(name)
        if words is not None and (new := set(values) - {None, *words}):
            unseen[name] = sorted(new)
        features[:, at] = _coded(values, words) if is_coded else values
    others = {
        name: np.array(columns.cells(name), dtype=np.dtypes.StringDType())
        for name in columns.names
        if name not in matches.values()
    }
    return NewRows(features, columns.lines, others, unseen, columns.table.grid.notes)


def _no_features(columns: Columns, left_out: list[str]) -> DataError:
    advice = "Its cells may be separated by commas, semicolons, tabs, vertical bars or spaces."
    if left_out:
        advice = (
            f"It has only {first_few(left_out, 5)}, which would say nothing of new rows: ids, "
            "running numbers, dates and free text are left out unless you name them with --keep."
        )
    origin = columns.table.grid.origin
    return DataError(f"{origin} needs a class column and at least one feature. {advice}")


def _labelled(columns: Columns, target: str, is_chosen: bool) -> Columns:
    """The rows that have a class. If few have, the last column is more likely one of notes."""
    filled, grid = columns.where_filled(target), columns.table.grid
    if filled is columns:
        return columns
    if not len(filled) or (2 * len(filled) < len(columns) and not is_chosen):
        raise DataError(
            f"{grid.origin}: column {target!r} has a value in only {len(filled):,} of "
            f"{counted(len(columns), 'row')}. Name the class column with --target."
        )
    lines = np.setdiff1d(columns.lines, filled.lines).tolist()
    warnings.warn(
        f"{grid.origin}: skipped {counted(len(lines), 'row')} with no class under {target!r} "
        f"({grid.lines(lines)}).",
        stacklevel=3,
    )
    return filled


def _default_target(columns: Columns, kept: list[str]) -> str:
    """The last column, unless another is named as classes are."""
    named = [name for name in kept if name.casefold() in _CLASS_NAMES]
    if named and named[-1] != kept[-1]:
        raise DataError(
            f"{columns.table.grid.origin}: the class could be column {named[-1]!r} or the last, "
            f"{kept[-1]!r}. Name it with --target."
        )
    return kept[-1] if kept else ""


def _features(
    columns: Columns, matches: dict[str, str], categories: _Categories
) -> Iterator[tuple[str, Cells]]:
    """Read each column as its training column was read."""
    for name, match in matches.items():
        words = categories.get(name)
        yield name, columns.numbers(match) if words is None else columns.words(match, words)


def _categories(values: dict[str, Cells]) -> _Categories:
    return {
        name: tuple(sorted(set(column) - {None}))
        for name, column in values.items()
        if column.dtype == object
    }


def _matching(columns: Columns, like: Dataset) -> dict[str, str]:
    """The column that holds each feature of the training set."""
    origin = columns.table.grid.origin
    if columns.table.header is None:
        unlabelled = tuple(name for name in like.columns if name != like.target)
        for layout in (like.feature_names, unlabelled, like.columns):
            if len(layout) == len(columns.names):
                return {name: columns.names[layout.index(name)] for name in like.feature_names}
        raise DataError(
            f"{origin} has no header and {len(columns.names)} columns, but the training table has "
            f"{len(like.feature_names)} features. Add a header with the training table's names."
        )
    matches = {name: columns.match(name) for name in like.feature_names}
    if missing := [name for name, match in matches.items() if match is None]:
        spare = set(columns.names) - set(matches.values())
        noun = "columns" if len(missing) > 1 else "column"
        advice = "Add what is missing, or leave it out with --ignore."
        if not missing[0].isascii() and not all(map(str.isascii, spare)):
            advice += (
                " If the names look garbled, set --encoding, or save the files as CSV (UTF-8)."
            )
        raise DataError(
            f"{origin} lacks the training {noun} {first_few(missing, 10)}."
            f"{nearest(missing[0], spare)} {advice}"
        )
    return {name: match for name, match in matches.items() if match}


def _joined_labels(first: Cells, second: Cells) -> Cells:
    if first.dtype.kind == second.dtype.kind == "i":
        return np.concatenate([first, second])
    return np.array(respell([str(label) for label in (*first, *second)]))


def _coded(column: Cells, words: Sequence[str] | None) -> Cells:
    """A text column as places among its words, with NaN for any other. Numbers stay as they are."""
    if words is None:
        return column
    codes = {word: float(code) for code, word in enumerate(words)}
    return np.array([codes.get(word, np.nan) for word in column])
