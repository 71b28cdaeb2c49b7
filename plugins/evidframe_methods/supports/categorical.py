"""Support by how often each class shows a category."""

import attrs
import numpy as np

from evidframe import SupportModel, TrainingData
from evidframe.primitives import FloatArray, LogSupports, between


@attrs.frozen
class CategoricalSupport(SupportModel):
    r"""Support by the smoothed frequency of a value within each class.

    $$s_c(v) = \frac{N_{cv} + \alpha}{N_c + \alpha V}$$

    with $V$ distinct values in training. Generators use it for text columns by default. Choose it
    as their `support` when all features are codes. A value that training did not show, or a
    feature with only one, is an absent source.

    Attributes:
        smoothing: The count $\alpha$ that each class starts with for each value.

    Examples:
        >>> from evidframe.methods import Ode
        >>> fitted = Ode().fit([["red"], ["red"], ["blue"], ["blue"]], list("aabb"))
        >>> fitted.sources([["red"], ["green"]]).present
        array([[ True, False]])
    """

    name = "categorical"
    citation = "Laplace's rule of succession"

    smoothing: float = attrs.field(default=1.0, validator=between(1e-100, 1e100))

    @property
    def uses_row_weights(self) -> bool:
        return True

    def learn(self, data: TrainingData) -> LogSupports:
        tables, weights = [], np.ones(len(data.classes)) if data.weights is None else data.weights
        for column in data.features.T:
            seen = ~np.isnan(column)
            values, places = np.unique(column[seen], return_inverse=True)
            counts = np.full((len(data.frame), len(values)), float(self.smoothing))
            np.add.at(counts, (data.classes[seen], places), weights[seen])
            logs = np.log(counts / self._wholes(counts)[:, None])
            unknown = np.full((len(logs), 1), np.nan)
            kept = len(values) if len(values) > 1 else 0
            tables.append((np.append(values[:kept], np.inf), np.hstack([logs[:, :kept], unknown])))
        return _Frequencies(tables)

    def _wholes(self, counts: FloatArray) -> FloatArray:
        totals: FloatArray = counts.sum(axis=1)
        return totals


@attrs.frozen
class CategoricalMembership(CategoricalSupport):
    r"""Support by the frequency of a value, as a share of that of the class's commonest value.

    $$u_c(v) = \frac{N_{cv} + \alpha}{\max_w N_{cw} + \alpha}$$

    Choose it beside fuzzy numbers: like them it peaks at 1, however many categories there are.

    Examples:
        >>> from evidframe.methods import Wang
        >>> generator = Wang(categories=CategoricalMembership())
        >>> fitted = generator.fit([["red"], ["red"], ["red"], ["blue"]], list("aabb"))
        >>> fitted.sources([["red"]]).masses[0].pignistic()
        array([[0.5, 0.5]])
    """

    name = "categorical_membership"

    def _wholes(self, counts: FloatArray) -> FloatArray:
        peaks: FloatArray = counts.max(axis=1, initial=0)
        return peaks


@attrs.frozen(eq=False)
class _Frequencies:
    """For each feature, its sorted values and their log supports; last, infinity and NaN."""

    tables: list[tuple[FloatArray, FloatArray]]

    def __call__(self, features: FloatArray) -> FloatArray:
        supports = []
        for column, (values, logs) in zip(features.T, self.tables, strict=True):
            places = np.searchsorted(values[:-1], column)
            supports.append(logs[:, np.where(values[places] == column, places, -1)])
        return np.stack(supports, axis=1)
