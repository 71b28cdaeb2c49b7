"""Seeded, stratified folds that every method of an experiment shares."""

import warnings
from collections.abc import Mapping
from numbers import Integral

import attrs
import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import RepeatedStratifiedKFold

from evidframe.arrays import BoolArray
from evidframe.errors import DataError, SettingError
from evidframe.io import Dataset
from evidframe.roles.features import Cells

FOLDS = 5
MAX_FOLDS = 10_000
MAX_REPEATS = 10_000
_DEFAULT_REPEATS = 10
_ROWS_TO_TEST = 2_000


@attrs.frozen(eq=False)
class Fold:
    """One split of a data set. Its seed is the experiment's, then the repeat and the fold."""

    dataset: Dataset
    tested: BoolArray
    seed: tuple[int, ...]

    def train(self) -> tuple[Cells, Cells]:
        """The features and labels to fit on."""
        return self.dataset.features[~self.tested], self.dataset.labels[~self.tested]

    def test(self) -> tuple[Cells, Cells]:
        """The features and labels held out."""
        return self.dataset.features[self.tested], self.dataset.labels[self.tested]


@attrs.frozen
class CrossValidation:
    """Repeated stratified cross-validation, on the folds of `RepeatedStratifiedKFold`."""

    folds: int | Mapping[str, int] = FOLDS
    repeats: int | None = None
    seed: int = 0

    def __attrs_post_init__(self) -> None:
        for folds in self.folds.values() if isinstance(self.folds, Mapping) else [self.folds]:
            _check_whole("folds", folds, 2, MAX_FOLDS)
        if self.repeats is not None:
            _check_whole("repeats", self.repeats, 1, MAX_REPEATS)
        _check_whole("seed", self.seed, 0, 2**32 - 1)

    def assign(self, dataset: Dataset) -> NDArray[np.int16]:
        """The fold in which each row is tested, of shape (repeats, rows)."""
        _, classes, sizes = np.unique(dataset.labels, return_inverse=True, return_counts=True)
        _check_classes(dataset, sizes)
        asked = (
            self.folds.get(dataset.name, FOLDS) if isinstance(self.folds, Mapping) else self.folds
        )
        folds = min(asked, int(sizes.max()))
        # The luck of one partition matters less as the rows grow.
        repeats = self.repeats or min(max(_ROWS_TO_TEST // len(classes), 1), _DEFAULT_REPEATS)
        splitter = RepeatedStratifiedKFold(
            n_splits=folds, n_repeats=repeats, random_state=self.seed
        )
        assigned = np.empty((repeats, len(classes)), dtype=np.int16)
        with warnings.catch_warnings():
            # A class with fewer rows than folds is still spread as evenly as it can be.
            warnings.filterwarnings("ignore", "The least populated class")
            for index, (_, tested) in enumerate(splitter.split(classes, classes)):
                assigned[index // folds, tested] = index % folds
        return assigned


def _check_whole(name: str, value: object, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise SettingError(
            f"{name} must be a whole number from {least} to {most:,}, but is {value!r}."
        )


def _check_classes(dataset: Dataset, sizes: NDArray[np.intp]) -> None:
    column = f"The class column {dataset.target!r} of {dataset.name}"
    advice = "Name the column that holds the classes as the target (--target)."
    if len(sizes) < 2:
        raise DataError(f"{column} has only one value. {advice}")
    if 2 * len(sizes) > sizes.sum() + 1:
        raise DataError(
            f"{column} has {len(sizes):,} different values in {sizes.sum():,} rows, too few rows "
            f"for each to cross-validate. Is it an id or a measurement? {advice}"
        )
