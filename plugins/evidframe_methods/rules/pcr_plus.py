"""PCR5+ and PCR6+, in which a set that took no part in a conflict gets no share of it."""

import functools
import itertools
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence

import attrs

from evidframe import FocalSet, Masses, Property, RealMass, SimpleRule, focal_products
from evidframe.primitives import Assignment
from evidframe_methods.rules.pcr import PCR6


@functools.lru_cache(maxsize=2**12)
def _involved(sets: frozenset[FocalSet]) -> list[FocalSet]:
    """Drop the largest of some conflicting sets for as long as it contains all the others."""
    kept = sorted(sets, key=len)
    while all(focal <= kept[-1] for focal in kept):
        kept.pop()
    return kept


@attrs.frozen
class _ImprovedPCR(SimpleRule[RealMass, RealMass]):
    citation = (
        "After Dezert, Dezert and Smarandache (2021), Improvement of proportional conflict "
        "redistribution rules of combination of basic belief assignments"
    )
    properties = Property.COMMUTATIVE | Property.VACUOUS_NEUTRAL
    vectorized = True

    @abstractmethod
    def _joint_claim(self, first: float, second: float) -> float:
        """The claim of a set on which two sources have these masses."""

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        return PCR6().formula(sources) if len(sources) <= 2 else super().formula(sources)

    def one_case(self, sources: Sequence[RealMass]) -> Masses:
        fused: dict[FocalSet, float] = defaultdict(float)
        choices = itertools.product(*(source.to_dict().values() for source in sources))
        for (sets, product), masses in zip(focal_products(sources), choices, strict=True):
            if common := frozenset.intersection(*sets):
                fused[common] += product
                continue
            claims: dict[FocalSet, float] = {}
            for focal, mass in zip(sets, masses, strict=True):
                claims[focal] = self._joint_claim(claims[focal], mass) if focal in claims else mass
            involved = _involved(frozenset(claims))
            total = sum([claims[focal] for focal in involved])
            rate = product / (total + (total == 0))
            for focal in involved:
                fused[focal] += rate * claims[focal]
        return fused


@attrs.frozen
class PCR6Plus(_ImprovedPCR):
    r"""PCR6+: PCR6 in which an ignorant source takes no share of the conflict between others.

    $$m(A) = q(A) + \sum_{A_1 \cap \dots \cap A_t = \emptyset} m_1(A_1) \cdots m_t(A_t)\,
    \frac{\kappa(A) \sum_{j : A_j = A} m_j(A_j)}{\sum_j \kappa(A_j)\, m_j(A_j)}$$

    Among the sets of one product, the largest is dropped ($\kappa = 0$) for as long as it contains
    all that remain. The others have $\kappa = 1$. So Θ never gains from a conflict.

    Choose it over `pcr6` for a few sources of which some know little. For two sources the rules
    are equal. For more, it lists every choice of one focal set from each source.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> PCR6Plus().combine([a, b, RealMass.vacuous(frame)])
        RealMass on {a, b}
          {a}  0.5
          {b}  0.5
    """

    name = "pcr6_plus"

    def _joint_claim(self, first: float, second: float) -> float:
        return first + second


@attrs.frozen
class PCR5Plus(_ImprovedPCR):
    r"""PCR5+: as PCR6+, but a set that several sources chose claims the product of their masses.

    $$m(A) = q(A) + \sum_{A_1 \cap \dots \cap A_t = \emptyset} m_1(A_1) \cdots m_t(A_t)\,
    \frac{\kappa(A)\, p(A)}{\sum_{B \in \{A_1, \dots, A_t\}} \kappa(B)\, p(B)},
    \quad p(A) = \prod_{j : A_j = A} m_j(A_j)$$

    Here $\kappa$ is that of `pcr6_plus`. Choose it only to reproduce published work, because
    agreement between sources lowers a set's claim.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> PCR5Plus().combine([a, a, a, b, RealMass.vacuous(frame)])
        RealMass on {a, b}
          {a}  0.5
          {b}  0.5
    """

    name = "pcr5_plus"

    def _joint_claim(self, first: float, second: float) -> float:
        return first * second
