"""Dempster's rule, on real and on complex masses."""

from collections.abc import Sequence

import attrs

from evidframe import CombinationRule, ComplexMass, Property, RealMass, Shortcut
from evidframe.primitives import (
    Assignment,
    In,
    conjunction,
    conjunctive_contour,
    conjunctive_shares,
)
from evidframe_methods.citations import SHAFER


@attrs.frozen
class _NormalizedConjunction(CombinationRule[In, In]):
    properties = Property.COMMUTATIVE | Property.ASSOCIATIVE | Property.VACUOUS_NEUTRAL

    def formula(self, sources: Sequence[In]) -> Assignment:
        return conjunction(sources).normalized()


@attrs.frozen
class Dempster(_NormalizedConjunction[RealMass]):
    r"""Dempster's rule: intersect the focal sets, and normalise what survives.

    $$m(C) \propto \sum_{A_1 \cap \dots \cap A_t = C} m_1(A_1) \cdots m_t(A_t),
    \quad C \neq \emptyset$$

    Choose it for independent, reliable sources. It discards their conflict, so one source that
    is wrongly sure can overrule all others: then discount or weight them, or use `pcr6`.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = RealMass(frame, {"a": 0.6, frame.theta: 0.4})
        >>> m2 = RealMass(frame, {"b": 0.5, frame.theta: 0.5})
        >>> Dempster().combine([m1, m2])
        RealMass on {a, b}
          {a}  0.4286
          {b}  0.2857
          Θ    0.2857
    """

    name = "dempster"
    citation = f"Dempster (1967); {SHAFER}"

    def shortcut(self, sources: Sequence[RealMass], wanted: Shortcut) -> Assignment:
        if wanted is Shortcut.CONTOUR:
            return conjunctive_contour(sources)
        return conjunctive_shares(sources)


@attrs.frozen
class CECR(_NormalizedConjunction[ComplexMass]):
    r"""The complex evidence combination rule: Dempster's rule in complex arithmetic.

    $$M(C) = \frac{1}{1 - K} \sum_{A_1 \cap \dots \cap A_t = C} M_1(A_1) \cdots M_t(A_t)$$

    Choose it for complex masses in a closed world. The moduli of the result may exceed 1. The
    surviving masses can cancel to zero, which is a total conflict; all sources are multiplied
    before normalising, so that a pair that cancels does not stop a longer list.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m = ComplexMass(frame, {"a": 0.5 + 0.4j, "b": 0.5 - 0.4j})
        >>> CECR().combine([m, m])
        ComplexMass on {a, b}
          {a}  0.5+2.222i
          {b}  0.5-2.222i
    """

    name = "cecr"
    citation = "Xiao (2020), Generalization of Dempster-Shafer theory: a complex mass function"
