"""The role of decision rules."""

from abc import abstractmethod
from typing import ClassVar, Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment
from evidframe.roles.kinds import In_contra
from evidframe.roles.method import Method
from evidframe.roles.rule import Shortcut
from evidframe.roles.validators import between
from evidframe.values.decision import Decision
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
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`
    gives_probabilities: ClassVar[bool] = False
    """Whether the scores are probabilities of the labels."""

    outside_threshold: float = attrs.field(default=0.5, kw_only=True, validator=between(0, 1))

    @property
    def shortcut(self) -> Shortcut | None:
        """The one summary that the rule depends on, if so. A pipeline may then skip fusing."""
        return None

    @abstractmethod
    def formula(self, mass: In_contra) -> Decision:
        """Choose among the labels. No row has all its mass on the empty set."""

    def decide(self, mass: In_contra) -> Decision:
        """Decide for one mass function or for each row of a batch."""
        (mass,) = self._sources([mass])
        if not mass.is_open:
            return self._checked(mass)
        masses = mass.assignment
        inside = masses.total(masses.sets != 0).nonzero
        outside = np.asarray((np.asarray(mass.bel(())) > self.outside_threshold) | ~inside)
        defined = masses.where(inside, Assignment.vacuous(masses.width))
        decision = self._checked(mass.from_assignment(mass.frame, defined))
        return attrs.evolve(decision, chosen=decision.chosen & ~outside[..., None], outside=outside)

    def _checked(self, mass: In_contra) -> Decision:
        decision = self.formula(mass)
        if type(decision) is not Decision:
            raise self._fault(f"{type(decision).__name__} in place of a Decision")
        for array in (decision.scores, decision.chosen):
            self._numbers(array, (*mass.shape, len(decision.options)))
        return decision


@attrs.frozen
class ScoringDecision(DecisionRule[In_contra]):
    """Chooses the label with the largest score, and reports ties.

    Attributes:
        threshold: The decision "cannot be determined" unless the best score reaches this. At 0,
            the default, there is no threshold.
    """

    threshold: float = attrs.field(default=0.0, kw_only=True)

    @threshold.validator
    def _check_threshold(self, setting: "attrs.Attribute[float]", value: float) -> None:
        bounds = (0, 1) if self.gives_probabilities else (-np.inf, np.inf)
        between(*bounds)(self, setting, value)

    @abstractmethod
    def scores(self, mass: In_contra) -> ArrayLike:
        """A score for each label, with shape `(..., n)` in frame order."""

    def formula(self, mass: In_contra) -> Decision:
        scores = self._numbers(self.scores(mass), (*mass.shape, len(mass.frame)))
        return Decision.best(mass.frame.labels, scores, threshold=self.threshold or -np.inf)


class _LargestBetP(ScoringDecision[MassFunction]):
    @property
    def shortcut(self) -> Shortcut:
        return Shortcut.PIGNISTIC

    def scores(self, mass: MassFunction) -> ArrayLike:
        return mass.pignistic()


LARGEST_BETP: DecisionRule[MassFunction] = _LargestBetP()
"""What the framework decides by where it is given no rule."""
