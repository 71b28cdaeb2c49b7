"""Rules for an open world, in which mass on the empty set means "none of these"."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import (
    CombinationRule,
    Frame,
    Masses,
    OpenComplexMass,
    OpenMass,
    Property,
    TotalConflictError,
)
from evidframe.errors import InvalidMassError, SettingError
from evidframe.primitives import Assignment, In, WideArray, conjunction
from evidframe_methods.citations import CET_PAPER, DENG_OPEN_WORLD


def rescaled_or_outside(amounts: Assignment) -> Assignment:
    """Divide by the total. A row whose total is zero gets all its mass on the empty set."""
    try:
        return amounts.rescaled()
    except TotalConflictError as error:
        return amounts.where(~error.where, _outside(amounts.width)).rescaled()


def _outside(width: int) -> Assignment:
    return Assignment.of(width, {0: 1.0})


def _agreement(sources: Sequence[Assignment]) -> Assignment:
    """The products whose sets meet, and on the empty set the product of the masses there."""
    outside = WideArray.product(source.amount_on(0) for source in sources)
    return conjunction(sources).without_empty() + _outside(sources[0].width) * outside


@attrs.frozen
class GCR(CombinationRule[OpenMass, OpenMass]):
    r"""Deng's generalized combination rule: Dempster's, within the share that is in the frame.

    $$m(\emptyset) = e = \prod_j m_j(\emptyset), \quad m(A) = (1 - e)\, \frac{q(A)}{1 - K}$$

    If nothing survives, $m(\emptyset) = 1$. Choose it to reproduce work in generalized evidence
    theory; otherwise prefer `mgcr`. One source with no mass on the empty set removes it from the
    result, so mark a missing reading with `present=` and not with a vacuous mass.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = OpenMass(frame, {"a": 0.5, (): 0.5})
        >>> m2 = OpenMass(frame, {"a": 0.2, "b": 0.2, (): 0.6})
        >>> GCR().combine([m1, m2])
        OpenMass on {a, b}
          ∅    0.3
          {a}  0.7
    """

    name = "gcr"
    citation = DENG_OPEN_WORLD
    properties = Property.COMMUTATIVE | Property.ASSOCIATIVE

    def formula(self, sources: Sequence[OpenMass]) -> Assignment:
        outside, inside = WideArray.of(1.0), WideArray.of(0.0)
        for source in sources:  # 1 - e as a sum, which stays exact where e rounds to 1
            masses = source.assignment
            inside = inside + outside * masses.without_empty().total()
            outside = outside * masses.amount_on(0)
        within = rescaled_or_outside(conjunction(sources).without_empty())
        return within * inside + _outside(within.width) * outside


@attrs.frozen
class _NormalizedAgreement(CombinationRule[In, In]):
    properties = Property.COMMUTATIVE | Property.ASSOCIATIVE

    def formula(self, sources: Sequence[In]) -> Assignment:
        return rescaled_or_outside(_agreement([source.assignment for source in sources]))


@attrs.frozen
class MGCR(_NormalizedAgreement[OpenMass]):
    r"""The modified generalized combination rule: "none of these" is one more hypothesis.

    $$m(\emptyset) \propto \prod_j m_j(\emptyset), \quad m(A) \propto q(A)$$

    If nothing survives, $m(\emptyset) = 1$. Choose it when the frame may be incomplete: sources
    that agree on that reinforce each other. One source with no mass on the empty set removes it
    from the result, so mark a missing reading with `present=` and not with a vacuous mass.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = OpenMass(frame, {"a": 0.5, (): 0.5})
        >>> m2 = OpenMass(frame, {"a": 0.2, "b": 0.2, (): 0.6})
        >>> MGCR().combine([m1, m2])
        OpenMass on {a, b}
          ∅    0.75
          {a}  0.25
    """

    name = "mgcr"
    citation = "Jiang and Zhan (2017), A modified combination rule in generalized evidence theory"


@attrs.frozen
class GCECR(_NormalizedAgreement[OpenComplexMass]):
    r"""The generalized complex evidence combination rule: `mgcr` in complex arithmetic.

    $$M(\emptyset) \propto \prod_j M_j(\emptyset), \quad
    M(C) \propto \sum_{A_1 \cap \dots \cap A_t = C} M_1(A_1) \cdots M_t(A_t)$$

    Choose it for complex masses in an open world. If what survives sums to zero,
    $M(\emptyset) = 1$. All sources are multiplied before normalising, so that a pair that cancels
    does not stop a longer list; only there does a fold differ.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> m = OpenComplexMass(frame, {"a": 0.5 + 0.5j, "b": 0.5 - 0.5j})
        >>> GCECR().combine([m, m])
        OpenComplexMass on {a, b}
          ∅  1...
        >>> GCECR().combine([m, m, OpenComplexMass(frame, {"a": 0.9, "b": 0.1})]).mass("a").real
        1.125
    """

    name = "gcecr"
    citation = CET_PAPER


def combine_amplitudes(frame: Frame, sources: Sequence[Masses]) -> OpenMass:
    r"""Fuse quantum amplitudes, after Xiao's generalized quantum evidence theory (2023).

    $$m(\emptyset) \propto \Big|\prod_j Q_j(\emptyset)\Big|^2, \quad m(C) \propto
    \Big|\sum_{A_1 \cap \dots \cap A_t = C} Q_1(A_1) \cdots Q_t(A_t)\Big|^2$$

    The definition is reconstructed, and has not been checked against that paper. The result has
    no phases, so give all the sources at once. Zero phases do not give Dempster's rule. If
    nothing survives, $m(\emptyset) = 1$.

    Args:
        frame: The hypotheses.
        sources: For each source, a complex amplitude for each set, whose squared moduli sum to 1.
            Arrays make a batch.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> source = {"a": 0.5**0.5, frame.theta: 0.5**0.5}
        >>> combine_amplitudes(frame, [source, source])
        OpenMass on {a, b}
          {a}  0.9
          Θ    0.1
    """
    if not isinstance(sources, Sequence) or not sources:
        raise SettingError("Give a list of sources, each a dictionary of amplitudes.")
    joint = _agreement([_amplitudes(frame, source, at) for at, source in enumerate(sources)])
    moduli = abs(joint.amounts)
    return OpenMass.from_assignment(frame, rescaled_or_outside(joint.with_amounts(moduli * moduli)))


def _amplitudes(frame: Frame, source: Masses, at: int) -> Assignment:
    try:
        values = {focal: np.asarray(value, dtype=complex) for focal, value in source.items()}
        OpenMass(frame, {focal: np.abs(value) ** 2 for focal, value in values.items()})
    except InvalidMassError as error:
        cause = str(error).partition(" Pass repair")[0]
        raise InvalidMassError(
            f"The squared moduli of source {at} must be a mass function. {cause}"
        ) from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InvalidMassError(f"Source {at} is no dictionary of amplitudes: {error}") from None
    return Assignment.of(frame.width, {frame.encode(focal): q for focal, q in values.items()})
