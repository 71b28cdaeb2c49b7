"""Kang's method: masses from the distance to intervals."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import BPAGenerator, Frame, RealMass, SourceModel, Sources, TrainingData
from evidframe.primitives import (
    Assignment,
    BoolArray,
    FloatArray,
    IntArray,
    between,
    pack_sets,
    superset_sums,
)
from evidframe_methods.generators.sources import as_sources
from evidframe_methods.mappings.subsets import count_subsets, over_subsets
from evidframe_methods.supports.membership import class_ranges
from evidframe_methods.supports.sparse import find_sparse, median_shares

_UNIT = 8  # distances are divided by it, so that none overflows
_CHANCE = 0.01


@attrs.frozen(kw_only=True)
class Kang(BPAGenerator[RealMass]):
    r"""Kang's method: each set of classes scores by the distance to the interval that they share.

    A class has the range of its training values. For a set whose ranges meet in $[l, h]$,

    $$m(A) \propto \frac{1}{1 + \alpha D}, \quad
    D^2 = \left(x - \frac{l + h}{2}\right)^2 + \frac{(h - l)^2}{12}$$

    $D^2$ is the mean squared distance to a point of the interval. A categorical feature has the
    shared categories in its place, each at a distance of 0 or 1.

    In a sparse feature, such as a rare flag, a class that shows the usual value takes the whole
    range. It keeps its own only if it shows no other value, in so many rows that the chance of that
    is below 1%.

    Choose it as a baseline. Its masses depend on the unit of each feature, and it takes up to 14
    classes.

    Attributes:
        alpha: How fast the score falls with distance.

    Examples:
        >>> fitted = Kang().fit([[1.0], [3.0], [2.0], [5.0]], list("aabb"))
        >>> fitted.sources([[1.5]]).masses[0][0]
        RealMass on {a, b}
          {a}  0.4583
          {b}  0.1856
          Θ    0.356
    """

    name = "kang"
    citation = "After Kang et al. (2012)"

    alpha: float = attrs.field(default=5.0, validator=between(1e-100, 1e100))

    def focal_sets(self, classes: int) -> int:
        return count_subsets(classes, self)

    def learn(self, data: TrainingData) -> SourceModel[RealMass]:
        lows, highs = _ranges(data)
        models: list[_Intervals | _Categories] = [
            _categories(data.features[:, at], data.classes, len(data.frame))
            if data.categorical[at]
            else _intervals(lows[:, at] / _UNIT, highs[:, at] / _UNIT)
            for at in range(len(data.names))
        ]
        return _KangSources(data.frame, data.names, ~np.isnan(lows[0]), models, self.alpha)


def _ranges(data: TrainingData) -> tuple[FloatArray, FloatArray]:
    """In a sparse feature the narrowest range wins nearly every row, and luck decides which."""
    lows, highs = class_ranges(data)
    sparse = np.flatnonzero(find_sparse(data))
    for at, usual, share in zip(sparse, *median_shares(data.columns(sparse)), strict=True):
        low, high = lows[:, at], highs[:, at]
        is_surely_flat = (low == high) & (share ** np.bincount(data.classes) < _CHANCE)
        widened = (low <= usual) & (usual <= high) & ~is_surely_flat
        low[widened], high[widened] = low.min(), high.max()
    return lows, highs


@attrs.frozen(eq=False)
class _Intervals:
    sets: IntArray
    middles: FloatArray
    spreads: FloatArray

    def distances(self, values: FloatArray) -> FloatArray:
        distances: FloatArray = np.hypot(values / _UNIT - self.middles, self.spreads)
        return distances


def _intervals(lows: FloatArray, highs: FloatArray) -> _Intervals:
    lows, highs = over_subsets(np.maximum, lows), over_subsets(np.minimum, highs)
    met = np.flatnonzero(lows <= highs)
    lows, highs = lows[met, None], highs[met, None]
    return _Intervals(met + 1, (lows + highs) / 2, (highs - lows) / np.sqrt(12))


@attrs.frozen(eq=False)
class _Categories:
    sets: IntArray
    shared: FloatArray  # for each set, how many categories all its classes show
    owners: IntArray  # for each category, the classes that show it

    def distances(self, values: FloatArray) -> FloatArray:
        sets = self.sets[:, None]
        is_shared = self.owners[values.astype(int)] & sets == sets
        distances: FloatArray = np.sqrt(1 - is_shared / self.shared[:, None]) / _UNIT
        return distances


def _categories(codes: FloatArray, classes: IntArray, width: int) -> _Categories:
    seen = ~np.isnan(codes)
    shows: BoolArray = np.zeros((width, int(codes[seen].max(initial=0)) + 1), dtype=bool)
    shows[classes[seen], codes[seen].astype(int)] = True
    owners = pack_sets(shows | ~shows.any(axis=1, keepdims=True))
    shared = superset_sums(np.bincount(owners, minlength=1 << width).astype(float)[:, None])[:, 0]
    sets = 1 + np.flatnonzero(shared[1:])
    return _Categories(sets, shared[sets], owners)


@attrs.frozen(eq=False)
class _KangSources:
    frame: Frame
    names: Sequence[str]
    is_varied: BoolArray
    models: Sequence[_Intervals | _Categories]
    alpha: float

    def sources(self, features: FloatArray) -> Sources[RealMass]:
        present = ~np.isnan(features.T) & self.is_varied[:, None]
        columns = np.where(present, features.T, 0)
        masses = map(self._masses, self.models, columns, self.is_varied)
        return as_sources(self.frame, masses, present, self.names)

    def _masses(
        self, model: _Intervals | _Categories, values: FloatArray, is_varied: bool
    ) -> Assignment:
        if not is_varied:
            return Assignment.vacuous(self.frame.width)
        inverses = model.distances(values) + 1 / (self.alpha * _UNIT)
        scores = inverses.min(axis=0) / inverses
        scores /= scores.sum(axis=0)
        return Assignment(self.frame.width, model.sets, scores, distinct=True)
