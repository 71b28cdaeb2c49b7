"""The transforms that go by the plausibility of each element."""

import attrs
import numpy as np

from evidframe import OpenMass, ProbabilityTransform, Property, RealMass, Shortcut
from evidframe.primitives import FloatArray, Numbers
from evidframe_methods.citations import COBB_SHENOY
from evidframe_methods.measures.elements import normalized_contour, within_frame


@attrs.frozen
class PnPl(ProbabilityTransform[RealMass | OpenMass]):
    r"""The plausibilities of the elements, normalised.

    $$\mathrm{PnPl}(x) = \frac{Pl(\{x\})}{\sum_y Pl(\{y\})}$$

    Choose it to stay consistent with Dempster's rule, which it turns into Bayes' rule. A
    probability can fall below its belief.

    Examples:
        >>> from evidframe import Frame
        >>> PnPl()(RealMass(Frame.of(["a", "b"]), {"a": 0.75, ("a", "b"): 0.25}))
        array([0.8, 0.2])
    """

    name = "pnpl"
    citation = COBB_SHENOY
    properties = Property.KEEPS_BAYESIAN
    shortcut = Shortcut.CONTOUR

    def formula(self, mass: RealMass | OpenMass) -> FloatArray:
        return normalized_contour(within_frame(mass))


@attrs.frozen
class PraPl(ProbabilityTransform[RealMass | OpenMass]):
    r"""Keep the masses of single elements, and share the rest in proportion to plausibility.

    $$\mathrm{PraPl}(x) = m(\{x\}) + \xi\, Pl(\{x\}), \qquad
    \xi = \frac{1 - \sum_y m(\{y\})}{\sum_y Pl(\{y\})}$$

    Choose it to favour the elements that already lead. An element can get mass from sets that
    exclude it, and so exceed its plausibility.

    Examples:
        >>> from evidframe import Frame
        >>> PraPl()(RealMass(Frame.of(["a", "b", "c"]), {"a": 0.9, ("b", "c"): 0.1})).round(4)
        array([0.9818, 0.0091, 0.0091])
    """

    name = "prapl"
    citation = "Martin and Sudano (2006), Yet another paradigm illustrating evidence fusion"
    properties = Property.KEEPS_BAYESIAN

    def formula(self, mass: RealMass | OpenMass) -> Numbers:
        masses = within_frame(mass)
        to_share = masses.total(masses.sizes > 1).array
        shared: FloatArray = to_share * normalized_contour(masses)
        return masses.on_singletons().array + shared


@attrs.frozen
class CuzzP(ProbabilityTransform[RealMass | OpenMass]):
    r"""Go the same fraction of the way from each element's belief to its plausibility.

    $$\mathrm{CuzzP}(x) = m(\{x\}) + \frac{\Delta(x)}{\sum_y \Delta(y)} \sum_{|A| > 1} m(A),
    \qquad \Delta(x) = Pl(\{x\}) - m(\{x\})$$

    Choose it when you read the belief intervals of the elements as all that is known. It keeps
    each element inside its interval, though not each union of elements. A Bayesian mass, for
    which the formula is 0/0, is returned as it is.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> CuzzP()(RealMass(frame, {("a", "b"): 0.5, frame.theta: 0.5}))
        array([0.4, 0.4, 0.2])
    """

    name = "cuzzp"
    citation = (
        "Cuzzolin (2007), Two new Bayesian approximations of belief functions based on convex "
        "geometry"
    )
    properties = Property.KEEPS_BAYESIAN | Property.WITHIN_BELIEF_INTERVAL

    def formula(self, mass: RealMass | OpenMass) -> Numbers:
        masses = within_frame(mass)
        vague = masses.keep(masses.sizes > 1)
        gaps = vague.contour().array
        total = gaps.sum(axis=0)
        shared: FloatArray = gaps * (vague.total().array / np.where(total > 0, total, 1))
        return masses.on_singletons().array + shared
