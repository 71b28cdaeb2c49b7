"""Tables of features and their classes, as generators see them."""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from evidframe.arrays import BoolArray, FloatArray, IntArray, read_only
from evidframe.errors import DataError, KindError
from evidframe.roles.folds import stratified_splits
from evidframe.values.frames import Frame, Label

Cells: TypeAlias = NDArray[Any]  # Any: numbers, text or a mixture
_MAX_NUMERALS = 20


@attrs.frozen(eq=False)
class TrainingData:
    """What a generator learns from.

    Attributes:
        features: Shape `(rows, features)`. NaN is a missing value, and all others are finite.
        classes: For each row, the place of its class in the frame. Every class has a row.
        frame: The classes.
        categorical: Which features hold category codes 0, 1, 2, ... in place of quantities.
            A category that training did not show is later given as NaN.
        names: The name of each feature.
        weights: How many rows each row counts for, always above 0. None means one each, and is
            all that a generator gets unless it declares `uses_row_weights`.
    """

    features: FloatArray
    classes: IntArray
    frame: Frame
    categorical: BoolArray
    names: tuple[str, ...]
    weights: FloatArray | None = None

    def varied(self) -> BoolArray:
        """Which features take more than one value."""
        return np.asarray(np.fmax.reduce(self.features) > np.fmin.reduce(self.features))

    def columns(self, picked: BoolArray | IntArray) -> TrainingData:
        """The same rows with only some features."""
        names = tuple(self.names[at] for at in np.arange(len(self.names))[picked])
        features, categorical = self.features[:, picked], self.categorical[picked]
        return attrs.evolve(self, features=features, categorical=categorical, names=names)

    def rows(self, picked: BoolArray | IntArray) -> TrainingData:
        """The same features for only some rows."""
        features, classes = self.features[picked], self.classes[picked]
        weights = None if self.weights is None else self.weights[picked]
        return attrs.evolve(self, features=features, classes=classes, weights=weights)

    def splits(self, count: int) -> Iterator[tuple[TrainingData, TrainingData]]:
        """For each of up to `count` stratified folds, the rows to train on and those held out."""
        for kept, held in stratified_splits(self.classes, count):
            yield self.rows(kept), self.rows(held)

    def class_rows(self) -> list[IntArray]:
        """The positions of the rows of each class, in frame order."""
        ends = np.bincount(self.classes, minlength=len(self.frame)).cumsum()
        return np.split(np.argsort(self.classes, kind="stable"), ends[:-1])

    def by_class(self) -> list[FloatArray]:
        """The rows of each class, in frame order."""
        return [self.features[rows] for rows in self.class_rows()]


@attrs.frozen(eq=False)
class FeatureCoding:
    """Turns a table with text and gaps into numbers, the same way in training and after.

    Attributes:
        names: The name of each column.
        codes: For each categorical column, the code of each category.
        numerals: The columns of text that held only a few repeated numbers, such as "4" and "6".
            They are quantities, but a word there is a new category and not a mistake.
    """

    names: tuple[str, ...]
    codes: Mapping[int, Mapping[object, float]]
    numerals: Collection[int] = ()

    @classmethod
    def learn(
        cls, table: Cells, names: Sequence[str] | None, categorical: Collection[int]
    ) -> FeatureCoding:
        """A column is categorical if it is listed, or holds text that is not a number."""
        codes, numerals, may_be_text = {}, [], table.dtype.kind in "OUST"
        for at, column in enumerate(table.T):
            if at in categorical or (may_be_text and _has_words(column)):
                categories = sorted(_distinct(column), key=_category_order)
                codes[at] = {category: float(code) for code, category in enumerate(categories)}
            elif may_be_text and _has_few_numerals(column):
                numerals.append(at)
        return cls(tuple(names or (f"x{at}" for at in range(table.shape[1]))), codes, numerals)

    def encode(self, table: Cells, first_row: int = 0) -> FloatArray:
        """The table as numbers, with NaN for a missing value or an unknown category."""
        if table.shape[1] != len(self.names):
            raise DataError(f"The rows have {table.shape[1]} features, not {len(self.names)}.")
        if table.dtype.kind in "biuf" and all(self._is_coded(table, at) for at in self.codes):
            features = table.astype(float, copy=False)
        else:
            features = np.empty(table.shape)
            for at, column in enumerate(table.T):
                features[:, at] = self._column(at, column, first_row)
        if np.isinf(features).any():
            row, at = np.argwhere(np.isinf(features))[0]
            raise DataError(
                f"Feature {self.names[at]!r} is infinite in row {first_row + row}. Use NaN for a "
                "missing value."
            )
        return read_only(features)

    def _is_coded(self, table: Cells, at: int) -> bool:
        """Whether a column holds its own codes, which spares a large table a copy."""
        are_own = all(category == code for category, code in self.codes[at].items())
        column = table[:, at]
        return are_own and bool(
            (np.isin(column, range(len(self.codes[at]))) | np.isnan(column)).all()
        )

    def _column(self, at: int, column: Cells, first_row: int) -> ArrayLike:
        if at in self.codes:
            return [self.codes[at].get(cell, np.nan) for cell in column.tolist()]
        if is_date(next((cell for cell in column if not is_missing(cell)), None)):
            raise dates_refused(self.names[at])
        try:
            return column.astype(float)
        except (TypeError, ValueError):
            values = np.full(len(column), np.nan)
        for row, cell in enumerate(column.tolist()):
            try:
                values[row] = np.nan if is_missing(cell) else float(cell)
            except (TypeError, ValueError) as error:
                if at in self.numerals and isinstance(cell, str):
                    continue
                refusal = KindError if isinstance(error, TypeError) else DataError
                raise refusal(
                    f"Feature {self.names[at]!r} holds numbers, but row {first_row + row} has "
                    f"{cell!r:.40}: {error}"
                ) from None
        return values


def unmasked(cells: ArrayLike) -> Cells:
    """A plain array with a missing value for each masked cell. NumPy would read what is hidden."""
    if not (isinstance(cells, np.ma.MaskedArray) and cells.mask.any()):
        return np.asarray(cells)
    return np.where(cells.mask, np.nan if cells.dtype.kind == "f" else np.array(None), cells.data)


def as_table(rows: ArrayLike) -> Cells:
    """Rows of features as an array with two axes."""
    try:
        table = unmasked(rows)
    except ValueError:
        raise DataError("The rows of features differ in length.") from None
    if table.ndim != 2 or not table.shape[1] or table.dtype.kind == "c":
        raise DataError(
            f"Features are a table of rows by columns, of real numbers or text, but this holds "
            f"{table.dtype} of shape {table.shape}."
        )
    # NumPy turns a list that mixes text with NaN or numbers into text throughout.
    is_stringified = table.dtype.kind == "U" and not isinstance(rows, np.ndarray)
    return np.asarray(rows, dtype=object) if is_stringified else table


def frame_of_classes(labels: ArrayLike) -> tuple[Frame, IntArray]:
    """The sorted classes as a frame, and each row's place in it."""
    array = unmasked(labels)
    if array.ndim != 1 or not len(array):
        raise DataError(f"The classes are one label for each row, not of shape {array.shape}.")
    if array.dtype.kind in "Of":
        for row, label in enumerate(array.tolist()):
            if is_missing(label):
                raise DataError(f"Row {row} has no class. Drop the row or fill it in.")
    try:
        classes, places = np.unique(array, return_inverse=True)
    except TypeError:
        raise DataError(
            "The classes mix text and numbers. Make them all one or the other."
        ) from None
    return Frame.of([as_label(value) for value in classes.tolist()]), places


def as_label(value: object) -> Label:
    """A class as the label that a frame has for it: a whole number, or else text."""
    is_whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
    return int(value) if is_whole else str(value)  # type: ignore[call-overload]  # it is whole


def missing_cells(table: Cells) -> BoolArray:
    """Apply `is_missing` to each cell."""
    if table.dtype.kind in "biuf":
        return np.asarray(np.isnan(table))
    return np.asarray(np.vectorize(is_missing, otypes=[bool])(table))


def is_missing(cell: object) -> bool:
    """Whether a cell is NaN, None, pandas' NA or empty text."""
    # NaN is not equal to itself, and pandas' NA answers with NA.
    return cell is None or str(cell == cell) != "True" or (isinstance(cell, str) and not cell)


def is_date(cell: object) -> bool:
    """Whether a cell is a date, a time of day or a duration."""
    kinds = datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64
    return isinstance(cell, kinds) or hasattr(cell, "to_timestamp")  # the last is pandas' Period


def dates_refused(feature: str) -> DataError:
    """The error for a column of dates, which have no one right reading as a feature."""
    return DataError(
        f"Feature {feature!r} holds dates, times or durations. Turn it into the numbers that "
        "matter, such as the month or the days since a start, or leave it out."
    )


def _distinct(column: Cells) -> list[object]:
    return [cell for cell in set(column.tolist()) if not is_missing(cell)]


def _category_order(category: object) -> tuple[float, str]:
    """Numbers by size, so that the codes 0, 1, 2, ... stay as they are, and then text."""
    return (category if isinstance(category, int | float) else np.inf), str(category)


def _has_few_numerals(column: Cells) -> bool:
    cells = column.tolist()
    texts = {cell for cell in cells if isinstance(cell, str) and cell}
    are_few = 0 < len(texts) <= min(_MAX_NUMERALS, len(cells) // 2)
    return are_few and all(isinstance(cell, str) or is_missing(cell) for cell in cells)


def _has_words(column: Cells) -> bool:
    try:
        np.array(list({cell for cell in column.tolist() if isinstance(cell, str) and cell}), float)
    except ValueError:
        return True
    return False
