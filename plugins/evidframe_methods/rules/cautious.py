"""Denœux's rules for sources that are not independent."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, TypeVar

import attrs
import numpy as np

from evidframe import CombinationRule, OpenMass, Property, RealMass
from evidframe.errors import TooLargeError, UndefinedError, in_rows
from evidframe.primitives import Assignment, BoolArray, concatenate
from evidframe.toolbox import with_least_weights

_Real = TypeVar("_Real", bound=RealMass | OpenMass)

_NUMBERS_AT_A_TIME = 2**17  # so that the arrays stay in the processor's cache
_LEAST_ROWS = 64
_USUAL_WIDTH = 6  # wider frames seldom fill their subsets


@attrs.frozen
class _Claims:
    """The properties of a rule, of which normalising leaves only some.

    It is a descriptor because `properties` is read from the class as well as from a rule.
    """

    if_normalized: Property

    def __get__(self, rule: object, owner: type) -> Property:
        if getattr(rule, "normalized", False):
            return self.if_normalized
        return Property.COMMUTATIVE | Property.ASSOCIATIVE | Property.IDEMPOTENT


@attrs.frozen
class _LeastWeights(CombinationRule[_Real, OpenMass]):
    citation = (
        "Denœux (2008), Conjunctive and disjunctive combination of belief functions induced by "
        "nondistinct bodies of evidence"
    )

    _is_disjunctive: ClassVar[bool]

    normalized: bool = False

    @abstractmethod
    def _require_weights(self, sources: Sequence[_Real], present: BoolArray) -> None: ...

    def formula(self, sources: Sequence[_Real]) -> Assignment:
        try:
            fused = self._fused(sources)
        except UndefinedError:
            self._require_weights(sources, np.ones(len(sources), dtype=bool))  # names the source
            raise
        return fused.normalized() if self.normalized else fused

    def formula_where_present(self, sources: Sequence[_Real], present: BoolArray) -> Assignment:
        self._require_weights(sources, present)  # here the sources and rows have their own numbers
        return super().formula_where_present(sources, present)

    def _fused(self, sources: Sequence[RealMass | OpenMass]) -> Assignment:
        shape, subsets = sources[0].shape, 1 << min(sources[0].frame.width, _USUAL_WIDTH)
        count = math.prod(shape)
        step = max(_NUMBERS_AT_A_TIME // (len(sources) * subsets), _LEAST_ROWS)
        if count <= step:
            try:
                return with_least_weights(sources, disjunctive=self._is_disjunctive).assignment
            except TooLargeError:  # the limit counts the focal sets of all rows together
                if count < 2:
                    raise
            step = (count + 1) // 2
        rows = np.arange(count)
        pieces = (np.unravel_index(rows[at : at + step], shape) for at in range(0, count, step))
        parts = [self._fused([source[piece] for source in sources]) for piece in pieces]
        return concatenate(parts).take(rows.reshape(shape))


def _require_mass(
    mask: int, sources: Sequence[RealMass | OpenMass], present: BoolArray, rule: str, way: str
) -> None:
    for at, (source, flags) in enumerate(zip(sources, present, strict=True)):
        masses = source.assignment
        if (lacking := flags & ~masses.total(masses.sets == mask).nonzero).any():
            raise UndefinedError(
                f"The {rule} rule needs some mass on {source.frame.describe(mask)} in every "
                f"source, but source {at} has none{in_rows(lacking)}. {way}"
            )


@attrs.frozen
class Cautious(_LeastWeights[RealMass | OpenMass]):
    r"""The cautious rule: a conjunction that counts shared evidence only once.

    $$w(A) = \min_j w_j(A), \quad A \neq \Theta$$

    Here $w_j$ are the conjunctive weights of source $j$, which exist only if Θ has some mass.

    Choose it for reliable sources that may draw on the same evidence, such as reports that pass
    round a network. Hearing the same source again changes nothing.

    Attributes:
        normalized: Drop the mass of the empty set from the result, which stays an `OpenMass`, and
            rescale the rest. A source fused with itself then comes back normalised.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = RealMass(frame, {"a": 0.6, frame.theta: 0.4})
        >>> m2 = RealMass(frame, {"a": 0.5, frame.theta: 0.5})
        >>> Cautious().combine([m1, m2, m1])
        OpenMass on {a, b}
          {a}  0.6
          Θ    0.4
    """

    name = "cautious"
    properties = _Claims(if_normalized=Property.COMMUTATIVE | Property.ASSOCIATIVE)
    _is_disjunctive = False

    def _require_weights(self, sources: Sequence[RealMass | OpenMass], present: BoolArray) -> None:
        way = "Discount it first, with a reliability just below 1."
        _require_mass(sources[0].frame.full, sources, present, "cautious", way)


@attrs.frozen
class Bold(_LeastWeights[OpenMass]):
    r"""The bold rule: a disjunction that counts shared evidence only once.

    $$v(A) = \min_j v_j(A), \quad A \neq \emptyset$$

    Here $v_j$ are the disjunctive weights of source $j$, which exist only if the empty set has
    some mass.

    Choose it in an open world, for sources that may draw on the same evidence and of which only
    one need be reliable.

    Attributes:
        normalized: Drop the mass of the empty set from the result, which stays an `OpenMass`, and
            rescale the rest. A source fused with itself then comes back normalised.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m1, m2 = OpenMass(frame, {"a": 0.6, (): 0.4}), OpenMass(frame, {"b": 0.5, (): 0.5})
        >>> Bold().combine([m1, m2, m1])
        OpenMass on {a, b}
          ∅    0.2
          {a}  0.3
          {b}  0.2
          Θ    0.3
    """

    name = "bold"
    properties = _Claims(if_normalized=Property.COMMUTATIVE)
    _is_disjunctive = True

    def _require_weights(self, sources: Sequence[OpenMass], present: BoolArray) -> None:
        _require_mass(0, sources, present, "bold", "In a closed world, use the disjunctive rule.")
