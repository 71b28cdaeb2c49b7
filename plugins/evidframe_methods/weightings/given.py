"""Weightings that do not look at the masses."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe import MassFunction, PerSource, Weighting, per_source
from evidframe.errors import SettingError
from evidframe.primitives import BoolArray, FloatArray
from evidframe_methods.citations import MURPHY


@attrs.frozen
class MurphyWeighting(Weighting[MassFunction]):
    r"""Equal weights. With Dempster's rule this is Murphy's averaging.

    $$w_i = 1 / t$$

    Choose it as the simplest way to stop one source from vetoing all others.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> MurphyWeighting().weights([RealMass.vacuous(Frame.of(["a", "b"]))] * 4)
        array([0.25, 0.25, 0.25, 0.25])
    """

    name = "murphy"
    citation = MURPHY

    def formula(self, sources: Sequence[MassFunction]) -> FloatArray:
        return np.ones((len(sources), *sources[0].shape))

    def formula_where_present(
        self, sources: Sequence[MassFunction], present: BoolArray
    ) -> FloatArray:
        return self.formula(sources)


def _weight(value: float) -> float:
    if not (isinstance(value, numbers.Real) and 0 <= value < math.inf):
        raise SettingError(
            f"Fixed weights are a finite number of 0 or more for each source, not {value!r:.60}."
        )
    return float(value)


def _checked(given: ArrayLike | Mapping[str, float]) -> PerSource[float]:
    listed: Any = given  # Any: a dictionary, a pandas series or an array
    if not hasattr(listed, "items"):
        listed = np.atleast_1d(np.asarray(given, dtype=object))
    values = per_source(listed, _weight)
    if not any(values.values() if isinstance(values, Mapping) else values):
        raise SettingError(
            f"Fixed weights are a number for each source, not all 0, but these are {given!r:.60}."
        )
    return values


@attrs.frozen
class FixedWeighting(Weighting[MassFunction]):
    r"""Your own weights, on any scale.

    $$w_i = v_i \Big/ \sum_{j \text{ present}} v_j$$

    Choose it when you know how much each source should count. The weight of an absent source
    goes to the others in proportion; if those present all have 0, they count equally.

    Attributes:
        values: A number for each source, in a list or by name.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> sources = [RealMass.vacuous(Frame.of(["a", "b"]))] * 3
        >>> FixedWeighting([3, 4, 1]).weights(sources, present=[True, False, True])
        array([0.75, 0.  , 0.25])
    """

    name = "fixed"
    citation = f"After {MurphyWeighting.citation}"
    per_source = ("values",)

    values: PerSource[float] = attrs.field(converter=_checked)

    def formula(self, sources: Sequence[MassFunction]) -> FloatArray:
        return np.asarray(np.multiply.outer(np.asarray(self.values), np.ones(sources[0].shape)))

    def formula_where_present(
        self, sources: Sequence[MassFunction], present: BoolArray
    ) -> FloatArray:
        return self.formula(sources)
