"""A normal distribution for each class and feature."""

from __future__ import annotations

import attrs
import numpy as np

from evidframe import SupportModel, TrainingData
from evidframe.primitives import BoolArray, FloatArray, LogSupports, Numbers, between
from evidframe_methods.citations import XU

_DOUBLE = np.finfo(float)
_ROUND_OFF = 1e-9  # a class with less than this share of the feature's deviation has no spread
_FLAT_SHARE = 0.2  # the share that such a class is given
_FARTHEST = 1e150  # deviations from the mean; the square of more would overflow


@attrs.frozen(eq=False)
class Gaussians:
    """Means and deviations of shape `(classes, features)`; NaN for a feature that is constant."""

    means: FloatArray
    deviations: FloatArray

    @classmethod
    def fit(cls, data: TrainingData, floor: float) -> Gaussians:
        """Estimate them, with the feature's help where a class has too few distinct values."""
        highest, lowest = np.fmax.reduce(data.features), np.fmin.reduce(data.features)
        # A power of two, so that scaling is exact and no square overflows or underflows.
        unit = np.ldexp(1.0, np.frexp(np.fmax(highest, -lowest))[1] - 1)
        scaled = data.features / unit
        mean, deviation = _moments(scaled, data.weights)
        means, deviations = np.stack(
            [
                _moments(scaled[rows], None if data.weights is None else data.weights[rows])
                for rows in data.class_rows()
            ],
            axis=1,
        )
        means = np.where(np.isnan(means), mean, means)
        is_flat = deviations <= _ROUND_OFF * deviation
        least = np.where(is_flat, max(floor, _FLAT_SHARE), floor) * deviation
        deviations = np.where(np.isnan(deviations), deviation, np.fmax(deviations, least))
        scale = np.where(highest > lowest, unit, np.nan)
        with np.errstate(over="ignore"):
            return cls(means * scale, np.clip(deviations * scale, _DOUBLE.tiny, _DOUBLE.max))

    def squared_scores(self, features: FloatArray) -> FloatArray:
        """`(x - mean)**2 / (2 deviation**2)`, with shape `(classes, features, rows)`."""
        halves = np.multiply(features.T, 0.5, order="C")  # so that no difference overflows
        with np.errstate(over="ignore"):
            reach = _FARTHEST * self.deviations.min(axis=0)[:, None]
        scores: FloatArray = np.clip(halves, -reach, reach, out=halves) - self.means[..., None] / 2
        scores *= np.sqrt(2) / self.deviations[..., None]
        return np.square(scores, out=scores)

    def __call__(self, features: FloatArray) -> FloatArray:
        """Log densities, up to a constant, with shape `(classes, features, rows)`."""
        scores = self.squared_scores(features)
        return np.subtract(-np.log(self.deviations)[..., None], scores, out=scores)


def _moments(rows: FloatArray, weights: FloatArray | None) -> FloatArray:
    """The mean and the sample deviation of each column, or NaN for too few values."""
    seen = ~np.isnan(rows)

    def total(values: Numbers | BoolArray) -> FloatArray:
        sums: FloatArray = values.sum(axis=0) if weights is None else weights @ values
        return sums

    counts = total(seen)
    means = total(np.where(seen, rows, 0)) / np.where(counts > 0, counts, np.nan)
    squares = total(np.square(np.where(seen, rows - means, 0)))
    sizes = np.maximum(counts, seen.sum(axis=0))  # light rows still show a spread
    freedom = np.where(sizes > 1, counts - counts / np.maximum(sizes, 1), np.nan)
    return np.array([means, np.sqrt(squares / freedom)])


@attrs.frozen
class GaussianSupport(SupportModel):
    r"""Support by the density of a normal distribution for each class.

    $$s_c(x) = \frac{1}{\sigma_c} \exp\left(-\frac{(x - \mu_c)^2}{2 \sigma_c^2}\right)$$

    Choose it for quantities with one peak in each class; it needs few rows. A class whose
    values are all equal takes a fifth of the feature's overall deviation. A class with fewer than
    two values takes all of it, and with none the feature's mean too. A constant feature is an
    absent source.

    Attributes:
        floor: The least deviation of a class, as a share of the feature's.

    Examples:
        >>> from evidframe.methods import Ode
        >>> fitted = Ode(support=GaussianSupport()).fit([[0], [2], [4], [6]], list("aabb"))
        >>> fitted.sources([[3]]).masses[0].pignistic()
        array([[0.5, 0.5]])
    """

    name = "gaussian"
    citation = XU

    floor: float = attrs.field(default=1e-9, validator=between(1e-100, 1))

    @property
    def uses_row_weights(self) -> bool:
        return True

    def learn(self, data: TrainingData) -> LogSupports:
        return Gaussians.fit(data, self.floor)
