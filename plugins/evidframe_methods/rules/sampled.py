"""Dempster's rule with sampled probabilities, for fusions that are too large to build."""

from collections.abc import Sequence

import attrs

from evidframe import CombinationRule, RealMass, Shortcut
from evidframe.primitives import (
    Assignment,
    Estimate,
    between,
    first_axis_last,
    last_axis_first,
    sampled_pignistic,
    singletons,
    uniform,
)
from evidframe_methods.rules.dempster import Dempster

__all__ = ["SampledDempster"]

_MAX_EXACT_WIDTH = 10


@attrs.frozen
class SampledDempster(CombinationRule[RealMass, RealMass]):
    r"""Dempster's rule, whose pignistic probabilities are estimated by sampling.

    $$BetP(x) \propto pl(x)\, E\left[\frac{1}{|A_1 \cap \dots \cap A_t|}\right]$$

    Here $pl(x)$ is the product of the sources' plausibilities of $x$, and each $A_j$ is drawn
    among the focal sets of source $j$ that hold $x$. Only the mean is sampled, so conflict wastes
    no draws, and the cost is linear in the sources.

    Choose it when `dempster` is refused for having too many focal sets, and you need
    probabilities. A pipeline's decision and an estimator's `predict_proba` use the sampling on
    frames of more than 10 labels; on smaller ones the exact answer is quicker. The fused mass
    itself is Dempster's, so asking for it can still be refused.

    Attributes:
        draws: The number of draws for each label. Four times as many halve the error.
        seed: Fixes the draws. A row gets the same answer in any batch.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m1 = RealMass(frame, {("a", "b"): 0.6, frame.theta: 0.4})
        >>> m2 = RealMass(frame, {"a": 0.5, frame.theta: 0.5})
        >>> estimate = SampledDempster(draws=10_000).pignistic([m1, m2])
        >>> estimate.value.round(2), estimate.standard_error.round(3)
        (array([0.72, 0.22, 0.07]), array([0.001, 0.001, 0.   ]))
    """

    name = "sampled_dempster"
    citation = (
        "Dempster's rule; for sampling it, see Moral and Wilson (1996), Importance sampling "
        "Monte-Carlo algorithms for the calculation of Dempster-Shafer belief"
    )
    properties = Dempster.properties

    draws: int = attrs.field(default=512, validator=between(2, 10**7))
    seed: int = attrs.field(default=0, validator=between(0))

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        return Dempster().formula(sources)

    def shortcut(self, sources: Sequence[RealMass], wanted: Shortcut) -> Assignment:
        width = sources[0].frame.width
        if wanted is not Shortcut.PIGNISTIC or width <= _MAX_EXACT_WIDTH:
            return Dempster().shortcut(sources, wanted)
        shares = last_axis_first(sampled_pignistic(sources, self.draws, self.seed).value)
        return Assignment(width, singletons(width), shares, distinct=True)

    def pignistic(self, sources: Sequence[RealMass]) -> Estimate:
        """The sampled BetP of the fusion and its standard error, each of shape `(..., n)`.

        Where labels overlap, the errors of their regions are added up, which gives a bound.

        Raises:
            TotalConflictError: Nothing survives; it names the rows of a batch.
        """
        masses = uniform(sources, self.accepts, type(self).__name__, may_mix=False)
        by_atom = sampled_pignistic(masses, self.draws, self.seed)
        by_label = (masses[0].frame.by_label(last_axis_first(array)) for array in by_atom)
        return Estimate(*map(first_axis_last, by_label))
