"""The averaging fusion of subjective logic."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import CombinationRule, Property, RealMass
from evidframe.primitives import Assignment, align


@attrs.frozen
class Averaging(CombinationRule[RealMass, RealMass]):
    r"""The averaging fusion of subjective logic: the mean of the evidence behind the masses.

    $$m(A) \propto \sum_j \frac{m_j(A)}{m_j(\Theta)}$$

    For masses that `from_dirichlet` made, it is the mass of their mean evidence. A source with
    no mass on Θ has infinite evidence, so if there are such sources, the result is their mean.

    Choose it for several views of the same observations, such as the branches of an evidential
    network. Unlike `mean`, it lets the surer source count for more.

    Examples:
        >>> from evidframe import Frame
        >>> from evidframe.toolbox import from_dirichlet
        >>> views = [from_dirichlet(Frame.of(["a", "b"]), e) for e in ([8, 0], [0, 3], [1, 3])]
        >>> Averaging().combine(views)
        RealMass on {a, b}
          {a}  0.4286
          {b}  0.2857
          Θ    0.2857
    """

    name = "averaging"
    citation = "After Jøsang (2016), Subjective Logic"
    properties = Property.COMMUTATIVE | Property.IDEMPOTENT

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        frame, (sets, masses) = sources[0].frame, align(sources)
        doubts = (masses * (sets == frame.full)[:, None]).sum()
        is_sure = ~doubts.nonzero
        weights = np.where(is_sure.any(axis=0), is_sure, 1.0) / (doubts + is_sure)
        evidence = (masses * weights).rearranged(lambda array: array.swapaxes(0, 1)).sum()
        return Assignment(frame.width, sets, evidence, distinct=True).rescaled()
