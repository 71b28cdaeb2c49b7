"""Closing the world after a rule that opens it."""

from collections.abc import Sequence
from typing import Self

import attrs

from evidframe import CombinationRule, Frame, LabelledSources, OpenMass, RealMass
from evidframe.errors import KindError
from evidframe.primitives import Assignment, BoolArray, In, Kinds
from evidframe_methods.citations import SHAFER
from evidframe_methods.combinators.parts import require_rule


@attrs.frozen
class Normalized(CombinationRule[In, RealMass]):
    r"""Fuse by another rule, then drop the mass of the empty set and rescale the rest.

    $$m'(A) = m(A) \Big/ \sum_{B \neq \emptyset} m(B), \quad A \neq \emptyset$$

    Choose it to put a rule that gives an `OpenMass`, such as the cautious rule, before parts that
    take only a `RealMass`. A result with all its mass on the empty set is a total conflict.

    Attributes:
        rule: The rule or pipeline that fuses. It must give real masses.

    Examples:
        >>> from evidframe.methods import Cautious
        >>> frame = Frame.of(["a", "b"])
        >>> m1, m2 = (RealMass(frame, {label: 0.5, frame.theta: 0.5}) for label in "ab")
        >>> Normalized(Cautious()).combine([m1, m2, m1])
        RealMass on {a, b}
          {a}  0.3333
          {b}  0.3333
          Θ    0.3333
    """

    name = "normalized"
    citation = SHAFER

    rule: CombinationRule[In, RealMass | OpenMass]

    def __attrs_post_init__(self) -> None:
        require_rule(self.rule, "What Normalized wraps")
        if not self.accepts:
            raise KindError(
                f"Normalized needs a rule that gives real masses, but {type(self.rule).__name__} "
                "gives complex ones."
            )

    @property
    def accepts(self) -> Kinds:
        return tuple(k for k in self.rule.accepts if not self.rule.output_kind(k).is_complex)

    @property
    def takes_any_frames(self) -> bool:
        return self.rule.takes_any_frames

    def output_frame(self, frame: Frame) -> Frame:
        return self.rule.output_frame(frame)

    def formula(self, sources: Sequence[In]) -> Assignment:
        return self.rule.combine(sources).assignment.normalized()

    def formula_where_present(self, sources: Sequence[In], present: BoolArray) -> Assignment:
        return self.rule.combine(sources, present=present).assignment.normalized()

    @property
    def learns(self) -> bool:
        return self.rule.learns

    def learn(self, data: LabelledSources[In]) -> Self:
        return attrs.evolve(self, rule=self.rule.learn(data))
