"""The role of decision rules."""

import math
from abc import abstractmethod
from typing import ClassVar, Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, WideArray
from evidframe.arrays import BoolArray
from evidframe.roles.kinds import In_contra
from evidframe.roles.method import Method
from evidframe.roles.rule import Shortcut
from evidframe.roles.validators import between
from evidframe.values.decision import TIE, Decision, clear_decision
from evidframe.values.mass_function import MassFunction


@attrs.frozen
class DecisionRule(Method, Generic[In_contra]):
    """Turns a mass function into a `Decision`.

    Subclass `ScoringDecision` or `SimpleDecision` for a rule that takes the largest score.

    Attributes:
        outside_threshold: In an open world, the truth is outside the frame where the belief in ∅
            exceeds this.
    """

    role = "decision"
    arity = 1
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`
    gives_probabilities: ClassVar[bool] = False
    """Whether the scores are probabilities of the labels."""

    outside_threshold: float = attrs.field(default=0.5, kw_only=True, validator=between(0, 1))

    @property
    def shortcut(self) -> Shortcut | None:
        """BetP or the contour, if the rule needs nothing else. A pipeline may then skip fusing."""
        return None

    @abstractmethod
    def formula(self, mass: In_contra) -> Decision:
        """Choose among the labels. No row has all its mass on the empty set."""

    def decide(self, mass: In_contra) -> Decision:
        """Decide for one mass function or for each row of a batch."""
        if type(mass) not in self.accepts or self.limits:
            (mass,) = self._sources([mass])
        if not mass.is_open:
            return self._checked(mass)
        masses = mass.assignment
        inside = masses.total(masses.sets != 0).nonzero
        outside = np.asarray(~inside | self._exceeds_outside_threshold(masses))
        defined = masses.where(inside, Assignment.vacuous(masses.width))
        decision = self._checked(mass.from_assignment(mass.frame, defined))
        chosen = decision.chosen & ~outside[..., None]
        return Decision(decision.options, decision.scores, chosen, outside)

    def _exceeds_outside_threshold(self, masses: Assignment) -> BoolArray:
        """Whether the belief in ∅ is above the threshold by more than round-off."""
        moduli = abs(masses.amounts)
        on_empty: WideArray = (moduli * (masses.sets == 0)).sum()
        return on_empty > moduli.sum() * (self.outside_threshold * (1 + TIE))

    def _checked(self, mass: In_contra) -> Decision:
        decision = self.formula(mass)
        if type(self).formula is ScoringDecision.formula:  # it has checked the scores already
            return decision
        if type(decision) is not Decision:
            raise self._fault(f"{type(decision).__name__} in place of a Decision")
        for array in (decision.scores, decision.chosen):
            self._numbers(array, (*mass.shape, len(decision.options)))
        return decision


@attrs.frozen
class ScoringDecision(DecisionRule[In_contra]):
    """Chooses the label with the largest score, and reports ties.

    Attributes:
        threshold: If the best score is below this, the result is "cannot be determined". At 0,
            the default, there is no threshold.
    """

    threshold: float = attrs.field(default=0.0, kw_only=True)

    @threshold.validator
    def _check_threshold(self, setting: "attrs.Attribute[float]", value: float) -> None:
        bounds = (0, 1) if self.gives_probabilities else (-np.inf, np.inf)
        between(*bounds)(self, setting, value)

    @abstractmethod
    def scores(self, mass: In_contra) -> ArrayLike | WideArray:
        """A score for each label, with shape `(..., n)` in frame order.

        Return a `WideArray` if even the best score can be too small for a float.
        """

    def formula(self, mass: In_contra) -> Decision:
        labels, scores = mass.frame.labels, self.scores(mass)
        threshold = self.threshold or -math.inf
        if not mass.shape and (decision := clear_decision(labels, scores, threshold)) is not None:
            return decision
        doubles = scores.array if isinstance(scores, WideArray) else scores
        self._numbers(doubles, (*mass.shape, len(labels)))
        return Decision.best(labels, scores, threshold=threshold)


class _LargestBetP(ScoringDecision[MassFunction]):
    shortcut = Shortcut.PIGNISTIC

    def scores(self, mass: MassFunction) -> ArrayLike:
        return mass.pignistic()


LARGEST_BETP: DecisionRule[MassFunction] = _LargestBetP()
"""What the framework decides by where it is given no rule."""
