"""Correlation coefficients of mass functions."""

import operator
from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import (
    ComplexMass,
    MassFunction,
    OpenComplexMass,
    OpenMass,
    PairwiseMeasure,
    Property,
    RealMass,
)
from evidframe.primitives import (
    Assignment,
    FloatArray,
    In_contra,
    Sets,
    WideArray,
    align,
    last_axis_first,
)
from evidframe_methods.measures.jaccard import as_words, gram, jaccard


@attrs.frozen
class _Cosine(PairwiseMeasure[In_contra]):
    properties = Property.NON_NEGATIVE | Property.AT_MOST_ONE | Property.SYMMETRIC

    def formula(self, first: In_contra, second: In_contra) -> FloatArray:
        cosine: FloatArray = self._matrix([first, second])[0, 1]
        return cosine

    def matrix_formula(self, sources: Sequence[In_contra]) -> FloatArray:
        return self._matrix(sources)

    def _matrix(self, sources: Sequence[In_contra]) -> FloatArray:
        aligned = align(sources)
        products = np.abs(gram(aligned.sets, aligned.values))
        squares = last_axis_first(products.diagonal())
        cosines = (products + products.swapaxes(0, 1)) / np.sqrt(4 * squares * squares[:, None])
        capped: FloatArray = np.minimum(cosines, 1, out=cosines)
        return capped


@attrs.frozen
class Correlation(_Cosine[RealMass | OpenMass]):
    r"""Jiang's correlation coefficient: 1 for equal masses, 0 if no two focal sets meet.

    $$r = \frac{c(m_1, m_2)}{\sqrt{c(m_1, m_1)\, c(m_2, m_2)}}, \qquad
    c(m_1, m_2) = \sum_{A, B} m_1(A)\, m_2(B)\, \frac{|A \cap B|}{|A \cup B|}$$

    Choose it for a similarity. Unlike 1 minus the Jousselme distance, it is 0 for all sources in
    total conflict, however they spread their mass.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> Correlation()(RealMass(frame, {"a": 1}), RealMass.vacuous(frame))
        0.5
    """

    name = "correlation"
    citation = "Jiang (2018), A correlation coefficient for belief functions"


@attrs.frozen
class ComplexCorrelation(_Cosine[ComplexMass | OpenComplexMass]):
    r"""The correlation coefficient for complex masses. Their conflict is 1 minus this.

    $$r = \frac{|c(M_1, M_2)|}{\sqrt{c(M_1, M_1)\, c(M_2, M_2)}}, \qquad
    c(M_1, M_2) = \sum_{A, B} M_1(A)\, \overline{M_2(B)}\, \frac{|A \cap B|}{|A \cup B|}$$

    Choose it for a comparison of complex sources that stays between 0 and 1. On real masses it
    is `correlation`.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m = ComplexMass(frame, {"a": 0.5 + 0.5j, "b": 0.5 - 0.5j})
        >>> round(ComplexCorrelation()(m, ComplexMass(frame, {"a": 1})), 4)
        0.7071
    """

    name = "complex_correlation"
    citation = "After Xiao et al., the complex evidential correlation coefficient"


def exact_correlation_sums(sources: Sequence[MassFunction]) -> WideArray:
    """The sum of each source's correlations with the others, however small. This is slow."""
    units = [m.assignment / _product(m.assignment, m.assignment) ** 0.5 for m in sources]
    sums = [
        sum((_product(own, other) for other in units if other is not own), WideArray.of(0))
        for own in units
    ]
    return WideArray.concatenate([each.reshape((1, *sources[0].shape)) for each in sums])


def _product(first: Assignment, second: Assignment) -> WideArray:
    conjugate = second.with_amounts(second.amounts.rearranged(np.conj))
    return abs(first.pair(conjugate, operator.and_, _jaccard_index).total())


def _jaccard_index(first: Sets, second: Sets) -> FloatArray:
    return jaccard(*as_words(np.stack(np.broadcast_arrays(first, second))))
