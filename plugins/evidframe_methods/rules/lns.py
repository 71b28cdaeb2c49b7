"""The LNS rule, for a large number of sources."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe import CombinationRule, OpenMass, Property, RealMass
from evidframe.errors import UndefinedError, in_rows
from evidframe.primitives import Assignment, between
from evidframe.toolbox import Weights, conjunctive_weights, from_weights

_ROUND_OFF = 1e-12  # in the logarithm of a weight


@attrs.frozen
class LNS(CombinationRule[RealMass, OpenMass]):
    r"""The LNS rule: pool the sources that support each set, and trust a pool by its size.

    $$w(A) = 1 - \alpha_A + \alpha_A \prod_j w_j(A), \quad \alpha_A \propto s_A / |A|^\eta$$

    Here $w_j$ are the conjunctive weights of source $j$, $s_A$ counts the sources that support
    $A$, and the $\alpha_A$ sum to 1. The result has the weights $w$, and keeps its conflict on ∅.

    Choose it for hundreds or thousands of sources of which most are right, where Dempster's rule
    would be certain of the slightest majority. Each source must be a simple support function, or
    Dempster's combination of several, with some mass on Θ.

    Attributes:
        eta: Above 0, pools that support small sets are trusted more than those of large sets.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = (RealMass(frame, {label: 0.5, frame.theta: 0.5}) for label in "ab")
        >>> LNS().combine([a] * 600 + [b] * 400)
        OpenMass on {a, b}
          ∅    0.24
          {a}  0.36
          {b}  0.16
          Θ    0.24
    """

    name = "lns"
    citation = (
        "After Zhou, Martin and Pan (2017), Evidence combination for a large number of sources"
    )
    properties = Property.COMMUTATIVE | Property.VACUOUS_NEUTRAL

    eta: float = attrs.field(default=0.0, validator=between(0, 20))

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        frame, stacked = sources[0].frame, RealMass.stack(sources)
        _refuse(
            np.isneginf(stacked.log_mass(frame.theta)),
            "has no mass on Θ",
            "Discount it first, with a reliability just below 1.",
        )
        # The weight of ∅ only undoes the conflict among a source's own supports.
        sets, amounts = conjunctive_weights(stacked).logs.without_empty().by_set()
        logs = amounts.array  # of shape (sets, sources, *batch)
        _refuse(
            (logs > _ROUND_OFF).any(axis=0),
            "is no combination of simple support functions",
            "Choose another rule for many sources, such as mean or pcr6.",
        )
        supporters = np.count_nonzero(logs < -_ROUND_OFF, axis=1)
        votes = (supporters.T / [float(mask.bit_count()) ** self.eta for mask in sets]).T
        trust = votes / np.maximum(votes.sum(axis=0), np.finfo(float).tiny)
        pooled = logs.sum(axis=1)
        with np.errstate(divide="ignore"):  # one pool alone may be too sure for a double
            discounted = np.where(trust < 1, np.log1p(trust * np.expm1(pooled)), pooled)
        weights = Weights(frame, Assignment(frame.width, sets, discounted))
        return from_weights(weights, kind=OpenMass).assignment


def _refuse(where: ArrayLike, flaw: str, advice: str) -> None:
    if (flawed := np.asarray(where)).any():
        at = np.argwhere(flawed)[0, 0]
        raise UndefinedError(
            f"The LNS rule cannot take source {at}, which {flaw}{in_rows(flawed[at])}. {advice}"
        )
