"""The discount behind the two RB columns of the ODE-BPA paper's Table 4."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import RealMass, Step, registry
from evidframe.primitives import Assignment, BoolArray


@attrs.frozen
class RbDiscount(Step[RealMass]):
    r"""Discount each source by how far it is from the most uncertain mass function.

    $$\alpha = \min(1, RB(m, m^*) / RB(s, m^*)), \qquad m^*(A) \propto 2^{|A|} - 1$$

    Here $m^*$ has the largest Deng entropy, and $s$ is certain of one label. The paper does not
    define its RB variants. This is the reading that fits its printed accuracies best, so it serves
    the reproduction and is not offered as a method.
    """

    name = "rb_discount"

    def formula(self, sources: Sequence[RealMass], present: BoolArray) -> list[Assignment]:
        frame, divergence = sources[0].frame, registry.pairwise("rb")
        weights = np.array([2.0 ** mask.bit_count() - 1 for mask in range(frame.full + 1)])
        most_uncertain = RealMass.from_dense(frame, weights / weights.sum())
        farthest = divergence(RealMass(frame, {frame.labels[0]: 1}), most_uncertain)
        shares = (np.minimum(divergence(m, most_uncertain) / farthest, 1) for m in sources)
        return [m.assignment.discounted(share) for m, share in zip(sources, shares, strict=True)]
