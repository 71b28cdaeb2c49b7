"""Discounting as a step of a pipeline."""

from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np

from evidframe import MassFunction, PerSource, Step, per_source
from evidframe.errors import SettingError
from evidframe.primitives import Assignment, BoolArray, checked_reliability
from evidframe_methods.citations import SHAFER


def _one(value: float) -> float:
    if np.ndim(checked := checked_reliability(value)):
        raise SettingError(f"A source has one reliability, not {value!r:.60}.")
    return float(checked)


def _reliabilities(
    given: float | Iterable[float] | Mapping[str, float],
) -> float | PerSource[float]:
    is_several = isinstance(given, Mapping) or np.ndim(np.asarray(given, dtype=object)) > 0
    return per_source(given, _one) if is_several else _one(given)  # type: ignore[arg-type]  # as tested


@attrs.frozen
class Discount(Step[MassFunction]):
    r"""Keep a share of each source's masses, and give the rest to Θ.

    $$m'(A) = \alpha\, m(A), \qquad m'(\Theta) = \alpha\, m(\Theta) + 1 - \alpha$$

    Choose it when you know how often each source is right. Any reliability below 1 also rules
    out a total conflict.

    Attributes:
        reliability: One number for all sources, or one for each, in a list or by name. At 1 a
            source is unchanged.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> Discount(reliability=0.9).apply([RealMass(Frame.of(["a", "b"]), {"a": 1})])[0]
        RealMass on {a, b}
          {a}  0.9
          Θ    0.1
    """

    name = "discount"
    citation = SHAFER
    per_source = ("reliability",)

    reliability: float | PerSource[float] = attrs.field(converter=_reliabilities, kw_only=True)

    def formula(self, sources: Sequence[MassFunction], present: BoolArray) -> list[Assignment]:
        shares = np.broadcast_to(np.asarray(self.reliability), len(sources)).tolist()
        return [m.assignment.discounted(share) for m, share in zip(sources, shares, strict=True)]
