"""Fuzzy numbers: supports that are 1 at the mean of a class, however wide the class is."""

import attrs
import numpy as np

from evidframe import SupportModel, TrainingData
from evidframe.primitives import BoolArray, FloatArray, LogSupports
from evidframe_methods.citations import DENG_OPEN_WORLD, FU
from evidframe_methods.supports.gaussian import Gaussians, GaussianSupport

_UNIT = 4  # values are divided by it, so that no difference overflows


@attrs.frozen
class GaussianMembership(GaussianSupport):
    r"""Support by a Gaussian fuzzy number: the normal density, scaled to a peak of 1.

    $$u_c(x) = \exp\left(-\frac{(x - \mu_c)^2}{2 \sigma_c^2}\right)$$

    Choose it over `gaussian` where a wide class should lose nothing for being wide.

    Examples:
        >>> from evidframe.methods import Wang
        >>> fitted = Wang(support=GaussianMembership()).fit([[-1], [1], [-9], [9]], list("aabb"))
        >>> fitted.sources([[0]]).masses[0].pignistic()
        array([[0.5, 0.5]])
    """

    name = "gaussian_membership"
    citation = f"After {FU}"

    def learn(self, data: TrainingData) -> LogSupports:
        return _Bells(Gaussians.fit(data, self.floor))


@attrs.frozen(eq=False)
class _Bells:
    gaussians: Gaussians

    def __call__(self, features: FloatArray) -> FloatArray:
        return -self.gaussians.squared_scores(features)


@attrs.frozen
class TriangularMembership(SupportModel):
    r"""Support by a triangular fuzzy number on each class's minimum, mean and maximum.

    $$u_c(x) = \max\left(0, \min\left(\frac{x - \min_c}{\mu_c - \min_c},
    \frac{\max_c - x}{\max_c - \mu_c}\right)\right), \quad u_c(\mu_c) = 1$$

    Choose it when a value outside the range of a class should rule that class out.

    A flag, or a feature that is constant within a class, has half or more of a class's rows at
    one end of its range, where they would get no support. All the triangles of such a feature are
    widened on each side by half of the feature's range.

    Examples:
        >>> from evidframe.methods import Wang
        >>> fitted = Wang(support=TriangularMembership()).fit([[0], [4], [2], [6]], list("aabb"))
        >>> fitted.sources([[2.5]]).masses[0].pignistic()
        array([[0.75, 0.25]])
    """

    name = "triangular"
    citation = f"After {DENG_OPEN_WORLD}"

    def learn(self, data: TrainingData) -> LogSupports:
        lows, highs = class_ranges(data)
        means = np.clip(Gaussians.fit(data, 1).means, lows, highs)  # a mean can round outside
        is_piled = np.any([*map(_is_piled_at_an_end, data.by_class())], axis=0)
        lows, means, highs = np.array([lows, means, highs]) / _UNIT
        margins = is_piled * (highs.max(axis=0) - lows.min(axis=0)) / 2
        return _Triangles(*np.array([lows - margins, means, highs + margins])[..., None])


def _is_piled_at_an_end(rows: FloatArray) -> BoolArray:
    """In which features the minimum or the maximum repeats, and fills half of the rows."""
    counts = np.maximum(*((rows == end.reduce(rows)).sum(axis=0) for end in (np.fmin, np.fmax)))
    return np.asarray((counts > 1) & (2 * counts >= (~np.isnan(rows)).sum(axis=0)))


@attrs.frozen(eq=False)
class _Triangles:
    """The corners, of shape `(classes, features, 1)`, in the common unit."""

    lows: FloatArray
    means: FloatArray
    highs: FloatArray

    def __call__(self, features: FloatArray) -> FloatArray:
        values = np.ascontiguousarray(features.T) / _UNIT
        with np.errstate(all="ignore"):  # a side without width gives infinity, or NaN at its foot
            rising = (values - self.lows) / (self.means - self.lows)
            heights = np.fmin(rising, (self.highs - values) / (self.highs - self.means))
            np.copyto(heights, 1, where=values == self.means)
            logs: FloatArray = np.log(np.clip(heights, 0, 1, out=heights), out=heights)
        return logs


def class_ranges(data: TrainingData) -> tuple[FloatArray, FloatArray]:
    """Minima and maxima of shape `(classes, features)`; NaN for a feature that is constant.

    A class with no value takes the feature's range.
    """
    groups = data.by_class()
    lows = np.array([np.fmin.reduce(rows) for rows in groups])
    highs = np.array([np.fmax.reduce(rows) for rows in groups])
    lowest, highest = np.fmin.reduce(lows), np.fmax.reduce(highs)
    ranges = np.where(np.isnan(lows), np.array([lowest, highest])[:, None], [lows, highs])
    lows, highs = np.where(highest > lowest, ranges, np.nan)
    return lows, highs
