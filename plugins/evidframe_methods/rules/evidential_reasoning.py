"""Yang and Xu's evidential reasoning rule."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from evidframe import CombinationRule, PerSource, RealMass, per_source
from evidframe.errors import SettingError
from evidframe.primitives import Assignment, BoolArray, FloatArray, conjunction

_Shares: TypeAlias = float | PerSource[float] | None


def _share(value: object) -> float:
    if not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise SettingError(
            "The weights and reliabilities of EvidentialReasoning are numbers from 0 to 1, one "
            f"for each source or one for all, not {value!r:.60}."
        )
    return float(value)


def _shares(given: float | Iterable[float] | Mapping[str, float] | None) -> _Shares:
    if given is None:
        return None
    return per_source(given, _share) if isinstance(given, Iterable) else _share(given)


@attrs.frozen
class EvidentialReasoning(CombinationRule[RealMass, RealMass]):
    r"""Evidential reasoning, with a weight and a reliability for each source, after Yang and Xu.

    $$\tilde m_j(A) \propto w_j\, m_j(A), \quad \tilde m_j(P) \propto 1 - r_j$$

    These are fused by Dempster's rule, in which the residue $P$ agrees with every set. What is
    left on $P$ is then dropped, and the rest is normalised. So, unlike discounting, unreliability
    adds no mass to Θ. Fully reliable sources give Dempster's rule.

    Choose it for multi-criteria assessment, where how much a source matters is not the same as
    how often it is right.

    Attributes:
        weights: How much each source matters, from 0 to 1: a list, a dictionary by name, or one
            number for all. Without it, the sources that are present have equal weights that sum
            to 1.
        reliabilities: How likely each source is to be right, or one number for all. Without it
            they equal the weights, which is the original evidential reasoning algorithm.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["good", "poor"])
        >>> good, poor = RealMass(frame, {"good": 1}), RealMass(frame, {"poor": 1})
        >>> EvidentialReasoning(weights=(0.6, 0.4), reliabilities=0.8).combine([good, poor])
        RealMass on {good, poor}
          {good}  0.6
          {poor}  0.4
    """

    name = "evidential_reasoning"
    citation = "After Yang and Xu (2013), Evidential reasoning rule for evidence combination"
    per_source = ("weights", "reliabilities")

    weights: _Shares = attrs.field(default=None, converter=_shares)
    reliabilities: _Shares = attrs.field(default=None, converter=_shares)

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        return self._fuse(sources, np.ones(len(sources), dtype=bool))

    def formula_where_present(self, sources: Sequence[RealMass], present: BoolArray) -> Assignment:
        return self._fuse(sources, present)

    def _fuse(self, sources: Sequence[RealMass], present: BoolArray) -> Assignment:
        weights = _by_source(self.weights, present, 1 / np.maximum(present.sum(0), 1))
        doubts = 1 - _by_source(self.reliabilities, present, weights)
        if (weights + doubts == 0).any():
            raise SettingError(
                "A source with weight 0 cannot have reliability 1. Lower the latter."
            )
        # The residue is the whole of a frame with one more element, so it differs from Θ.
        width = sources[0].frame.width
        residue = Assignment.vacuous(width + 1)
        joint = conjunction(
            [
                source.assignment.map_sets(np.asarray, width=width + 1) * weight + residue * doubt
                for source, weight, doubt in zip(sources, weights, doubts, strict=True)
            ]
        )
        fused = joint.map_sets(lambda sets: np.where(sets == residue.full, 0, sets), width=width)
        return fused.where(weights.any(axis=0), Assignment.vacuous(width)).normalized()


def _by_source(given: _Shares, present: BoolArray, default: FloatArray) -> FloatArray:
    """A setting in the shape of `present`, with zero for the absent sources."""
    values = (
        default if given is None else np.asarray(given).reshape((-1, *(1,) * (present.ndim - 1)))
    )
    return np.where(present, values, 0.0)
