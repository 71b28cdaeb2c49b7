"""Sparse features, such as rare flags and counts, which are better read as categories."""

import attrs
import numpy as np

from evidframe import SupportModel, TrainingData
from evidframe.primitives import BoolArray, FloatArray, LogSupports, Numbers

_USUAL_SHARE = 0.8
_MAX_VALUES = 10


def find_sparse(data: TrainingData) -> BoolArray:
    """Which quantities have 2 to 10 values, one of them in more than 80% of the rows."""
    ordered = np.sort(data.features, axis=0)
    values = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    found: BoolArray = (values > 1) & (values <= _MAX_VALUES) & ~data.categorical
    if found.any():
        found[found] = median_shares(data.columns(found))[1] > _USUAL_SHARE
    return found


def median_shares(data: TrainingData) -> tuple[FloatArray, FloatArray]:
    """The median of each feature, and the share of the rows with a value that have just that."""
    order = np.argsort(data.features, axis=0)
    ordered = np.take_along_axis(data.features, order, axis=0)
    weights = ~np.isnan(ordered) * (1.0 if data.weights is None else data.weights[order])
    totals = weights.cumsum(axis=0)
    medians = ordered[(2 * totals >= totals[-1]).argmax(axis=0), np.arange(len(data.names))]
    return medians, (weights * (ordered == medians)).sum(axis=0) / totals[-1]


@attrs.frozen
class AsCategories(SupportModel):
    """Gives quantities to a model of categories. A new value counts as the nearest known one."""

    categories: SupportModel

    def learn(self, data: TrainingData) -> LogSupports:
        halves = [np.unique(column[~np.isnan(column)]) / 2 for column in data.features.T]
        borders = [values[:-1] + values[1:] for values in halves]
        codes, everywhere = _codes(data.features, borders), np.ones_like(data.categorical)
        coded = attrs.evolve(data, features=codes, categorical=everywhere)
        return _Coded(borders, self.categories.learn(coded))


def _codes(features: FloatArray, borders: list[FloatArray]) -> FloatArray:
    places = np.column_stack([*map(np.searchsorted, borders, features.T)])
    return np.where(np.isnan(features), np.nan, places)


@attrs.frozen(eq=False)
class _Coded:
    borders: list[FloatArray]  # for each feature, the points halfway between its values
    model: LogSupports

    def __call__(self, features: FloatArray) -> Numbers:
        return self.model(_codes(features, self.borders))
