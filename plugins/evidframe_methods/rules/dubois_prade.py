"""Dubois and Prade's rule."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import CombinationRule, Property, RealMass
from evidframe.primitives import Assignment, Sets, conjunction


def intersection_else_union(sources: Sequence[Assignment]) -> Assignment:
    """Give each product to the intersection of its sets or, if that is empty, to their union."""
    if len(sources) == 2:
        return sources[0].pair(sources[1], lambda a, b: _either(a & b, a | b))
    # A set next to its complement: one conjunction then finds both intersection and union.
    width, full = sources[0].width, sources[0].full
    doubled = [s.map_sets(lambda a: a | (a ^ full) << width, width=2 * width) for s in sources]
    joint = conjunction(doubled)
    return joint.map_sets(lambda both: _either(both & full, (both >> width) ^ full), width=width)


def _either(first: Sets, second: Sets) -> Sets:
    return np.where(first != 0, first, second)


@attrs.frozen
class DuboisPrade(CombinationRule[RealMass, RealMass]):
    r"""Dubois and Prade's rule: intersect the sets that agree, and unite those that conflict.

    $$m(C) = q(C) + \sum_{\substack{A_1 \cap \dots \cap A_t = \emptyset \\
    A_1 \cup \dots \cup A_t = C}} m_1(A_1) \cdots m_t(A_t)$$

    Choose it when a conflict means that one of the sources is right. It stays more specific than
    Yager's rule. The cost is linear in the number of sources.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m1, m2 = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 0.4, frame.theta: 0.6})
        >>> DuboisPrade().combine([m1, m2])
        RealMass on {a, b, c}
          {a}     0.6
          {a, b}  0.4
    """

    name = "dubois_prade"
    citation = (
        "Dubois and Prade (1988), Representation and combination of uncertainty with belief "
        "functions and possibility measures"
    )
    properties = Property.COMMUTATIVE

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        return intersection_else_union([source.assignment for source in sources])
