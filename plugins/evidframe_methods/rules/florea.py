"""Florea's robust rule."""

from collections.abc import Sequence

import attrs

from evidframe import CombinationRule, Property, RealMass
from evidframe.primitives import Assignment, conjunction, disjunction


@attrs.frozen
class Florea(CombinationRule[RealMass, RealMass]):
    r"""Florea's robust rule: conjunctive for sources that agree, disjunctive as they conflict.

    $$m(A) = \frac{K\, u(A) + (1 - K)\, q(A)}{1 - K + K^2}, \quad A \neq \emptyset$$

    Here $q$ and $u$ are the conjunctive and the disjunctive combination, and $K = q(\emptyset)$.
    These are the rule's symmetric weights. R's ibelief has logarithmic ones, and other results.

    Choose it for a few sources of unknown reliability, where conflict is the only sign that one
    of them is wrong.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m1, m2 = RealMass(frame, {"a": 1}), RealMass(frame, {"a": 0.5, "b": 0.5})
        >>> Florea().combine([m1, m2])
        RealMass on {a, b, c}
          {a}     0.6667
          {a, b}  0.3333
    """

    name = "florea"
    citation = (
        "After Florea, Jousselme, Bossé and Grenier (2009), Robust combination rules for evidence "
        "theory"
    )
    properties = Property.COMMUTATIVE

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        joint = conjunction(sources)
        conflict, agreement = joint.total(joint.sets == 0), joint.total(joint.sets != 0)
        return (disjunction(sources) * conflict + joint * agreement).normalized()
