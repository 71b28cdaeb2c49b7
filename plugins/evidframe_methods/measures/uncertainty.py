"""How uncertain one mass function is."""

import math

import attrs
import numpy as np

from evidframe import OpenMass, Property, RealMass, SingleMeasure
from evidframe.primitives import FloatArray, Real
from evidframe_methods.measures.elements import totals_within, within_frame
from evidframe_methods.measures.flattest import flattest_probabilities

_TINY = np.finfo(float).tiny
_KLIR = "Klir and Wierman (1999), Uncertainty-Based Information"


def _surprise(weights: FloatArray, probabilities: FloatArray) -> FloatArray:
    """The sum of `-weight log2(probability)`, with `0 log 0 = 0`."""
    logs = np.log2(np.minimum(np.maximum(probabilities, _TINY), 1))
    total: FloatArray = 0 - (weights * logs).sum(axis=0)
    return total


@attrs.frozen
class Nonspecificity(SingleMeasure[RealMass]):
    r"""The generalised Hartley measure: how large the focal sets are, in bits.

    $$N = \sum_A m(A) \log_2 |A|$$

    Choose it to measure imprecision alone. It is 0 for every Bayesian mass.

    Examples:
        >>> from evidframe import Frame
        >>> Nonspecificity()(RealMass.vacuous(Frame.of(["a", "b", "c", "d"])))
        2.0
    """

    name = "nonspecificity"
    citation = _KLIR
    properties = Property.NON_NEGATIVE

    def formula(self, mass: RealMass) -> Real:
        return mass.assignment.sum_by_size(math.log2)


@attrs.frozen
class Strife(SingleMeasure[RealMass]):
    r"""How much the focal sets contradict one another, in bits.

    $$S = -\sum_A m(A) \log_2 \sum_B m(B) \frac{|A \cap B|}{|A|}$$

    Choose it to measure discord alone. It is Shannon's entropy for a Bayesian mass, and 0 for a
    single focal set. The inner sum is the mean plausibility of the elements of A, so the cost
    is linear in the focal sets.

    Examples:
        >>> from evidframe import Frame
        >>> Strife()(RealMass(Frame.of(["a", "b", "c"]), {"a": 0.5, ("b", "c"): 0.5}))
        1.0
    """

    name = "strife"
    citation = _KLIR
    properties = Property.NON_NEGATIVE

    def formula(self, mass: RealMass) -> FloatArray:
        masses = mass.assignment
        support = totals_within(masses.sets, masses.contour()).array
        return _surprise(masses.values, support / np.maximum(masses.sizes, 1))


@attrs.frozen
class PignisticEntropy(SingleMeasure[RealMass | OpenMass]):
    r"""Shannon's entropy of BetP, in bits.

    $$H = -\sum_x \mathrm{BetP}(x) \log_2 \mathrm{BetP}(x)$$

    Choose it for how hard the decision is. It cannot tell ignorance from even odds.

    Examples:
        >>> from evidframe import Frame
        >>> PignisticEntropy()(RealMass.vacuous(Frame.of(["a", "b"])))
        1.0
    """

    name = "pignistic_entropy"
    citation = "After Jousselme et al. (2006), Measuring ambiguity in the evidence theory"
    properties = Property.NON_NEGATIVE

    def formula(self, mass: RealMass | OpenMass) -> FloatArray:
        probabilities = within_frame(mass).shares()
        return _surprise(probabilities, probabilities)


@attrs.frozen
class PlausibilityEntropy(SingleMeasure[RealMass]):
    r"""The entropy of the normalised plausibilities, times their sum, in bits.

    $$H = -\sum_x Pl(\{x\}) \log_2 \frac{Pl(\{x\})}{\sum_y Pl(\{y\})}$$

    Choose it for a total uncertainty that peaks at ignorance, with $n \log_2 n$.

    Examples:
        >>> from evidframe import Frame
        >>> PlausibilityEntropy()(RealMass.vacuous(Frame.of(["a", "b", "c", "d"])))
        8.0
    """

    name = "plausibility_entropy"
    citation = "After Cui and Deng (2023), Plausibility entropy"
    properties = Property.NON_NEGATIVE

    def formula(self, mass: RealMass) -> FloatArray:
        contour = mass.assignment.contour().array
        return _surprise(contour, contour / contour.sum(axis=0))


@attrs.frozen
class AggregateUncertainty(SingleMeasure[RealMass]):
    r"""The largest Shannon entropy of any probability that the mass function allows, in bits.

    $$AU = \max_{P \geq Bel}\ -\sum_x P(x) \log_2 P(x)$$

    Choose it for a total uncertainty that is subadditive and stays within $\log_2 n$. It is slow
    to respond to evidence. It is found by minimum cuts, in polynomial time on any frame.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> AggregateUncertainty()(RealMass(frame, {"a": 0.5, frame.theta: 0.5}))
        1.5
    """

    name = "aggregate_uncertainty"
    citation = f"After {_KLIR}"
    properties = Property.NON_NEGATIVE

    def formula(self, mass: RealMass) -> FloatArray:
        probabilities = flattest_probabilities(mass.assignment)
        return _surprise(probabilities, probabilities)
