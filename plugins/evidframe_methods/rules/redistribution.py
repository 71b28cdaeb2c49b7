"""Rules that share out the total conflict of the conjunction."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import CombinationRule, OpenMass, Property, RealMass
from evidframe.errors import UndefinedError
from evidframe.primitives import Assignment, Real, WideArray, between, conjunction
from evidframe_methods.measures import JousselmeDistance
from evidframe_methods.measures.jousselme import least_squared_closeness
from evidframe_methods.rules.mass_setting import MassSetting, frozen_masses, on_frame
from evidframe_methods.rules.open_world import rescaled_or_outside

_ROUND_OFF = 1e-13
_CANCELLING = 1e-6


@attrs.frozen
class Yager(CombinationRule[RealMass | OpenMass, RealMass]):
    r"""Yager's rule: intersect the focal sets, and count the conflict as ignorance.

    $$m(\Theta) = q(\Theta) + K, \quad m(A) = q(A) \text{ for other } A \neq \emptyset$$

    Here $q$ is the conjunctive rule's result and $K = q(\emptyset)$. Choose it when disagreement
    should lower confidence. With many sources nearly everything conflicts, and the result tends
    to the vacuous mass.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = RealMass(frame, {"a": 0.6, frame.theta: 0.4})
        >>> m2 = RealMass(frame, {"b": 0.5, frame.theta: 0.5})
        >>> Yager().combine([m1, m2])
        RealMass on {a, b}
          {a}  0.3
          {b}  0.2
          Θ    0.5
    """

    name = "yager"
    citation = "Yager (1987), On the Dempster-Shafer framework and new combination rules"
    properties = Property.COMMUTATIVE | Property.VACUOUS_NEUTRAL

    def formula(self, sources: Sequence[RealMass | OpenMass]) -> Assignment:
        joint = conjunction(sources)
        return joint.with_conflict_on(Assignment.vacuous(joint.width))


@attrs.frozen
class Unified(CombinationRule[RealMass, RealMass]):
    r"""The unified rule: share out the conflict in proportions of your own.

    $$m(A) = q(A) + w(A)\, K, \quad A \neq \emptyset$$

    Choose it when you know what a disagreement points to, such as a fault that makes sensors
    contradict each other. All weight on Θ is Yager's rule.

    Attributes:
        weights: The share $w$ of each set, summing to 1: a mass function, or a dictionary as for
            one. Without it, the single hypotheses share equally.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "fault"])
        >>> m1, m2 = RealMass(frame, {"a": 1}), RealMass(frame, {"a": 0.6, "b": 0.4})
        >>> Unified(weights={"fault": 1}).combine([m1, m2])
        RealMass on {a, b, fault}
          {a}      0.6
          {fault}  0.4
    """

    name = "unified"
    citation = (
        "Lefevre, Colot and Vannoorenberghe (2002), Belief function combination and conflict "
        "management"
    )
    properties = Property.COMMUTATIVE | Property.VACUOUS_NEUTRAL
    per_source = ()

    weights: MassSetting = attrs.field(default=None, converter=frozen_masses)

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        shares = on_frame(self.weights, sources[0].frame, "The weights of Unified")
        return conjunction(sources).with_conflict_on(shares)


@attrs.frozen
class Inagaki(CombinationRule[RealMass, RealMass]):
    r"""A dial from Yager's rule to Dempster's and beyond, after Inagaki.

    $$m(A) = (1 + kK)\, q(A), \quad m(\Theta) = (1 + kK)\, q(\Theta) + (1 + kK - k)\, K$$

    Choose it to set how much of the conflict strengthens what the sources agree on, and how much
    becomes ignorance.

    Attributes:
        k: 0 is Yager's rule, and $1/(1 - K)$ is Dempster's. Up to 1 it suits any sources; the
            largest that given sources allow is $1/(1 - K - q(\Theta))$.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = RealMass(frame, {"a": 0.6, frame.theta: 0.4})
        >>> m2 = RealMass(frame, {"b": 0.5, frame.theta: 0.5})
        >>> Inagaki(k=1).combine([m1, m2])
        RealMass on {a, b}
          {a}  0.39
          {b}  0.26
          Θ    0.35
    """

    name = "inagaki"
    citation = (
        "After Inagaki (1991), Interdependence between safety-control policy and multiple-sensor "
        "schemes via Dempster-Shafer theory"
    )
    properties = Property.COMMUTATIVE | Property.VACUOUS_NEUTRAL

    k: float = attrs.field(default=1.0, validator=between(0, 1e300))

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        joint = conjunction(sources)
        is_partial = (joint.sets != 0) & (joint.sets != joint.full)
        if self.k <= 1:  # nothing to subtract, so a tiny share keeps its digits
            ignorance = joint.total(~is_partial) * self.k + (1 - self.k)
        else:
            ignorance = self._remainder(joint, joint.total(is_partial))
        shares = joint.keep(is_partial) * self.k + Assignment.vacuous(joint.width) * ignorance
        return joint.with_conflict_on(shares)

    def _remainder(self, joint: Assignment, partial: WideArray) -> WideArray:
        remainder = 1 - (partial * self.k).array
        if (refused := (remainder < -_ROUND_OFF) & joint.amount_on(0).nonzero).any():
            largest = 1 / np.asarray(partial.array)[refused].max()
            raise UndefinedError(
                f"Inagaki's k is {self.k:g}, but these sources allow at most {largest:.6g}. "
                "Lower it; up to 1 it suits any sources."
            )
        return WideArray.of(np.where(remainder > _ROUND_OFF, remainder, 0))


@attrs.frozen
class CWAC(CombinationRule[RealMass, OpenMass]):
    r"""Combination with adapted conflict: keep as much conflict as the sources truly differ.

    $$m = d\, q + (1 - d)\, m_{\text{Dempster}}$$

    Here $d$ is the Jousselme distance. For more than two sources it is the largest between any
    two, after Lefèvre and Elouedi. Total conflict gives $m(\emptyset) = 1$.

    Choose it to use $m(\emptyset)$ as an alarm. The conjunctive rule raises it even for equal
    sources, and this rule does not.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m1, m2 = RealMass(frame, {"a": 0.9, "c": 0.1}), RealMass(frame, {"b": 0.9, "c": 0.1})
        >>> CWAC().combine([m1, m2])
        OpenMass on {a, b, c}
          ∅    0.891
          {c}  0.109
    """

    name = "cwac"
    citation = (
        "Lefèvre and Elouedi (2013), How to preserve the conflict as an alarm in the combination "
        "of belief functions?"
    )
    properties = Property.COMMUTATIVE

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        if len(sources) == 2:
            distance = JousselmeDistance()(*sources)
        else:
            distance = JousselmeDistance().to_others(sources, "max").max(axis=0, initial=0)
        joint = conjunction(sources)
        dempster = rescaled_or_outside(joint.without_empty())
        return joint * distance + dempster * _closeness(sources, distance)


def _closeness(sources: Sequence[RealMass], distance: Real) -> WideArray | Real:
    """`1 - distance`, which keeps its digits where the distance rounds to 1."""
    if not (is_far := np.asarray(distance > 1 - _CANCELLING)).any():
        return 1 - distance
    rows = np.flatnonzero(is_far)
    exact = least_squared_closeness([source.assignment.take(rows) for source in sources])
    spread = exact.reshape((len(rows), 1)).scatter(rows, is_far.size).reshape(is_far.shape)
    return spread / (1 + distance) + (1 - distance) * ~is_far
