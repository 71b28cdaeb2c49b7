"""The first rule of proportional conflict redistribution."""

from collections.abc import Sequence

import attrs

from evidframe import Masses, Property, RealMass, SimpleRule
from evidframe.methods import Conjunctive


@attrs.frozen
class PCR1(SimpleRule[RealMass, RealMass]):
    r"""Share the conflict K among the focal sets, by their total mass over the t sources.

    $$m(A) = m_\cap(A) + \frac{K}{t} \sum_i m_i(A), \quad A \neq \emptyset$$
    """

    name = "pcr1"
    citation = "Smarandache and Dezert (2004), A simple proportional conflict redistribution rule"
    properties = Property.COMMUTATIVE
    vectorized = True

    def one_case(self, sources: Sequence[RealMass]) -> Masses:
        fused = Conjunctive().combine(sources).to_dict()
        share = fused.pop(frozenset(), 0.0) / len(sources)
        for source in sources:
            for focal, mass in source.to_dict().items():
                fused[focal] = fused.get(focal, 0.0) + share * mass
        return fused
