"""The transforms that split each mass within its own set."""

import attrs
import numpy as np

from evidframe import (
    ComplexMass,
    OpenComplexMass,
    OpenMass,
    ProbabilityTransform,
    Property,
    RealMass,
    Shortcut,
)
from evidframe.primitives import FloatArray, Numbers, between
from evidframe_methods.citations import CET_PAPER, SMETS_KENNES
from evidframe_methods.measures.elements import (
    given_inside,
    totals_within,
    within_frame,
)


@attrs.frozen
class BetP(ProbabilityTransform[RealMass | OpenMass]):
    r"""Split each mass equally among the elements of its set.

    $$\mathrm{BetP}(x) = \sum_{A \ni x} \frac{m(A)}{|A|\,(1 - m(\emptyset))}$$

    Choose it for betting and expected utility: it commutes with averaging. It is what
    `mass.pignistic()` gives. On a DSm frame the elements are the regions of the Venn diagram, so
    the probabilities of overlapping labels can sum to more than 1.

    Examples:
        >>> from evidframe import Frame
        >>> BetP()(RealMass(Frame.of(["a", "b"]), {"a": 0.5, ("a", "b"): 0.5}))
        array([0.75, 0.25])
    """

    name = "betp"
    citation = SMETS_KENNES
    properties = Property.KEEPS_BAYESIAN | Property.WITHIN_BELIEF_INTERVAL
    shortcut = Shortcut.PIGNISTIC

    def formula(self, mass: RealMass | OpenMass) -> Numbers:
        return within_frame(mass).shares()


@attrs.frozen
class CBet(ProbabilityTransform[ComplexMass | OpenComplexMass]):
    r"""The moduli of the complex pignistic transform, scaled to sum to 1.

    $$p(x) \propto \Big| \sum_{A \ni x} \frac{M(A)}{|A|} \Big|$$

    Choose it to decide on complex masses. Complex numbers have no largest, so the moduli are
    ranked; on real masses they are BetP. `mass.cbet()` gives the complex values themselves.

    Examples:
        >>> from evidframe import Frame
        >>> m = ComplexMass(Frame.of(["a", "b"]), {"a": 0.75j, "b": 1 - 0.75j})
        >>> CBet()(m)
        array([0.375, 0.625])
    """

    name = "cbet"
    citation = f"After {CET_PAPER}"
    properties = Property.KEEPS_BAYESIAN
    shortcut = Shortcut.PIGNISTIC

    def formula(self, mass: ComplexMass | OpenComplexMass) -> FloatArray:
        moduli = np.abs(given_inside(mass.assignment).shares())
        probabilities: FloatArray = moduli / moduli.sum(axis=0)
        return probabilities


@attrs.frozen
class DSmP(ProbabilityTransform[RealMass | OpenMass]):
    r"""Split each mass within its set, in proportion to the masses of the single elements.

    $$\mathrm{DSmP}(x) = \sum_{A \ni x} m(A)\,
    \frac{m(\{x\}) + \varepsilon}{\sum_{y \in A} m(\{y\}) + \varepsilon |A|}$$

    Choose it for sharper probabilities than BetP gives.

    Attributes:
        epsilon: The larger it is, the closer the result is to BetP. At 0, a set in which no
            single element has mass is split equally, which is the limit.

    Examples:
        >>> from evidframe import Frame
        >>> m = RealMass(Frame.of(["a", "b"]), {"a": 0.3, "b": 0.1, ("a", "b"): 0.6})
        >>> DSmP(epsilon=0)(m)
        array([0.75, 0.25])
    """

    name = "dsmp"
    citation = (
        "Dezert and Smarandache (2008), A new probabilistic transformation of belief mass "
        "assignment"
    )
    properties = Property.KEEPS_BAYESIAN | Property.WITHIN_BELIEF_INTERVAL

    epsilon: float = attrs.field(default=0.001, validator=between(0, 1e12))

    def formula(self, mass: RealMass | OpenMass) -> Numbers:
        masses = within_frame(mass)
        claims = masses.on_singletons() + self.epsilon
        totals = totals_within(masses.sets, claims)
        unclaimed = ~totals.nonzero
        per_claim = masses.with_amounts(masses.amounts * ~unclaimed / (totals + unclaimed))
        claimed = (claims * per_claim.contour()).array
        return claimed + masses.keep(unclaimed).shares() if unclaimed.any() else claimed
