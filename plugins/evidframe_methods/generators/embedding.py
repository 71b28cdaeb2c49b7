"""Rows with categories and gaps as points, for generators that measure distances."""

from __future__ import annotations

import attrs
import numpy as np

from evidframe import TrainingData
from evidframe.primitives import BoolArray, FloatArray, IntArray
from evidframe_methods.supports.sparse import find_sparse

_FARTHEST = 1e100  # units; sums of squares stay finite
_MAX_CATEGORIES = 64
_CORNER = np.sqrt(0.5)  # puts two categories at a distance of 1


@attrs.frozen(eq=False)
class Embedding:
    """An axis for each quantity that varies, and for each category.

    A missing value stands at the mean of its feature, with the feature's variance as its
    `blur`. The squared distance between two points plus both blurs is then the expected one.
    The categories beyond a feature's 64 commonest count as one.

    Attributes:
        owners: The feature of each axis.
        categories: The code that each axis stands for; NaN for a quantity.
        centres: What to take from half of a quantity.
        units: What to divide that by. For a category, the inverse of its height.
        means: The mean coordinates of the training rows.
        variances: For each feature, the mean squared distance from them.
    """

    owners: IntArray
    categories: FloatArray
    centres: FloatArray
    units: FloatArray
    means: FloatArray
    variances: FloatArray

    @classmethod
    def learn(cls, data: TrainingData, *, standardize: bool) -> Embedding:
        """Without `standardize`, the axes keep their proportions and share one unit.

        A sparse feature is scaled by its typical step, since its deviation would make it dominate.
        """
        axes: list[tuple[int, float, float, float]] = []
        by_deviation = ~find_sparse(data) if standardize else np.zeros_like(data.categorical)
        for at, column in enumerate(data.features.T):
            values = column[~np.isnan(column)]
            if not len(values) or values.min() == values.max():
                continue
            if data.categorical[at]:
                codes, counts = np.unique(values, return_counts=True)
                codes = codes[commonest(counts, _MAX_CATEGORIES)]
                axes += [(at, code, 0, 1 / _CORNER) for code in codes]
            else:
                axes.append((at, np.nan, *_centre_and_unit(values / 2, by_deviation[at])))
        owners, categories, centres, units = np.array(axes).reshape(-1, 4).T
        if not standardize and (is_quantity := np.isnan(categories)).any():
            shared = np.ldexp(1.0, np.frexp(units[is_quantity].max())[1] - 1)  # exact to divide by
            with np.errstate(over="ignore"):
                height = np.clip(_CORNER / 2 / shared, 1 / _FARTHEST, _FARTHEST)
            units = np.where(is_quantity, shared, 1 / height)
        owners, no_blur = owners.astype(np.int64), np.zeros(len(data.names))
        bare = cls(owners, categories, centres, units, np.full(len(axes), np.nan), no_blur)
        points = bare.points(data.features)
        means = np.nanmean(points, axis=0)
        variances = np.bincount(owners, np.nanvar(points, axis=0), len(data.names)).astype(float)
        return attrs.evolve(bare, means=means, variances=variances)

    def points(self, features: FloatArray) -> FloatArray:
        """Coordinates of shape `(rows, axes)`."""
        values = features[:, self.owners]
        offsets = np.where(
            np.isnan(self.categories), values / 2 - self.centres, values == self.categories
        )
        with np.errstate(over="ignore"):
            points = np.clip(offsets / self.units, -_FARTHEST, _FARTHEST)
        return np.where(np.isnan(values), self.means, points)

    def blur(self, features: FloatArray) -> FloatArray:
        """What the missing values of each row add to its squared distances."""
        return np.isnan(features) @ self.variances

    def is_known(self, features: FloatArray) -> BoolArray:
        """Which rows have a value on some axis."""
        return np.asarray(~np.isnan(features[:, self.owners]).all(axis=1))


def _centre_and_unit(values: FloatArray, standardize: bool) -> tuple[float, float]:
    """The median, and the deviation or else a typical offset that no outlier can sway."""
    centre = np.quantile(values, 0.5, method="lower")
    offsets = values - centre
    sizes = np.abs(offsets)
    if standardize:
        return centre, sizes.max() * (offsets / sizes.max()).std()
    return centre, np.quantile(sizes[sizes > 0], 0.5, method="lower")


def commonest(counts: IntArray, limit: int) -> BoolArray:
    """Pick up to `limit` of the largest counts. A tie is never parted, so order cannot matter."""
    return counts > (np.sort(counts)[-limit - 1] if len(counts) > limit else 0)
