"""The set of labels that is worth most to answer."""

from typing import Literal

import attrs
import numpy as np

from evidframe import Decision, DecisionRule, MassFunction, Shortcut
from evidframe.errors import SettingError
from evidframe.primitives import best_of, one_of

_CAUTION = {"u65": 0.6, "u80": 1.2}
_EQUAL = 1e-11


@attrs.frozen
class DiscountedUtility(DecisionRule[MassFunction]):
    r"""Choose the set of labels with the best expected u65 or u80 utility under BetP.

    $$\max_Y\ \mathrm{BetP}(Y) \left( \frac{1 + c}{|Y|} - \frac{c}{|Y|^2} \right),
    \qquad c = 0.6 \text{ for u65},\ 1.2 \text{ for u80}$$

    Choose it for set-valued answers that grow only where the evidence is close. The set always
    holds the most probable labels. So that their order cannot matter, equally probable labels go
    in or stay out together, and of two sets that are worth the same the larger is taken. The
    labels must exclude one another.

    Attributes:
        utility: A pair that holds the truth is worth 0.65 or 0.80, and the true label alone 1.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> m = RealMass(Frame.of(["a", "b", "c"]), {"a": 0.7, "b": 0.25, "c": 0.05})
        >>> DiscountedUtility().decide(m), DiscountedUtility("u80").decide(m)
        (<Decision: a>, <Decision: tie between {a, b}>)
    """

    name = "discounted_utility"
    citation = (
        "Zaffalon, Corani and Mauá (2012), Evaluating credal classifiers by utility-discounted "
        "predictive accuracy; Mortier et al. (2021), Efficient set-valued prediction in "
        "multi-class classification"
    )
    gives_probabilities = True

    utility: Literal["u65", "u80"] = attrs.field(default="u65", validator=one_of(*_CAUTION))

    @property
    def shortcut(self) -> Shortcut:
        return Shortcut.PIGNISTIC

    def formula(self, mass: MassFunction) -> Decision:
        frame = mass.frame
        if not frame.exclusive and sum(map(frame.encode, frame)) != frame.full:
            raise SettingError(
                "discounted_utility needs labels that exclude one another. Where they overlap, use "
                "interval_dominance or maximality."
            )
        probabilities = mass.pignistic()
        ranked = -np.sort(-probabilities, axis=-1)
        caution, sizes = _CAUTION[self.utility], np.arange(1, len(frame) + 1)
        worth = ranked.cumsum(axis=-1) * ((1 + caution) / sizes - caution / sizes**2)
        worth[..., :-1] *= ranked[..., 1:] < ranked[..., :-1] * (1 - _EQUAL)
        least = np.where(best_of(worth), ranked, 1).min(axis=-1, keepdims=True)
        return Decision(frame.labels, probabilities, probabilities >= least)
