"""The weights of training rows, which scikit-learn calls `sample_weight`."""

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import FloatArray, IntArray
from evidframe.errors import DataError, SettingError, TooLargeError

_MAX_WEIGHT = 1e15
_MAX_REPEATED_CELLS = 2**26


def checked_weights(sample_weight: ArrayLike, rows: int) -> FloatArray:
    """A number of rows for each row. If those above 0 average less than 1, they are scaled to 1."""
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape != (rows,):
        raise DataError(
            f"sample_weight needs one number for each of the {rows} rows, but has shape "
            f"{weights.shape}."
        )
    if len(wrong := np.flatnonzero(~((weights >= 0) & (weights <= _MAX_WEIGHT)))):
        raise DataError(
            f"A weight is a number from 0 to {_MAX_WEIGHT:g}, but sample_weight is "
            f"{weights[wrong[0]]} in row {wrong[0]}."
        )
    if not weights.any():
        raise DataError("Every weight in sample_weight is zero, so there is nothing to learn from.")
    return np.asarray(weights / min(weights[weights > 0].mean(), 1))


def repeated_rows(weights: FloatArray, columns: int, generator: str) -> IntArray:
    """Each row as often as its weight says, for a generator that does not read weights."""
    way_out = "Choose a generator that uses weights, such as 'learned' or 'ode'."
    if (weights % 1).any():
        raise SettingError(
            f"The generator {generator} can only repeat rows, so its sample_weight must be whole "
            f"numbers. {way_out}"
        )
    if weights.sum() > max(len(weights), _MAX_REPEATED_CELLS / columns):
        raise TooLargeError(
            f"The generator {generator} can only repeat rows, and sample_weight asks for "
            f"{weights.sum():,.0f} of them. {way_out}"
        )
    return np.repeat(np.arange(len(weights)), weights.astype(np.int64))
