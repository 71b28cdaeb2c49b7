"""The average of the sources."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import CombinationRule, Kind, Property
from evidframe.primitives import Assignment, BoolArray, weighted_sum
from evidframe_methods.citations import MURPHY


@attrs.frozen
class Mean(CombinationRule[Kind, Kind]):
    r"""The average of the masses.

    $$m(A) = \frac1t \sum_j m_j(A)$$

    Choose it for sources that may share their evidence, or to pool opinions. Agreement does not
    add confidence. For a weighted average, give a pipeline a weighting and this rule.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> frame = Frame.of(["a", "b"])
        >>> Mean().combine([RealMass(frame, {"a": 1}), RealMass(frame, {"a": 0.5, "b": 0.5})])
        RealMass on {a, b}
          {a}  0.75
          {b}  0.25
    """

    name = "mean"
    citation = MURPHY
    properties = Property.COMMUTATIVE | Property.IDEMPOTENT

    def formula(self, sources: Sequence[Kind]) -> Assignment:
        return weighted_sum(sources, np.array([1 / len(sources)] * len(sources)))

    def formula_where_present(self, sources: Sequence[Kind], present: BoolArray) -> Assignment:
        counts = present.sum(axis=0)
        mean = weighted_sum(sources, present / np.maximum(counts, 1))
        return mean.where(counts > 0, Assignment.vacuous(mean.width))
