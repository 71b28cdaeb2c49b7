"""The Jousselme distance, for real and for complex masses."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import ComplexMass, OpenComplexMass, OpenMass, PairwiseMeasure, Property, RealMass
from evidframe.primitives import Assignment, FloatArray, Sets, WideArray, align, set_sizes, stack
from evidframe_methods.measures.jaccard import squared_distance, squared_distances


@attrs.frozen
class JousselmeDistance(PairwiseMeasure[RealMass | OpenMass]):
    r"""The distance between two mass functions, counting how far their focal sets overlap.

    $$d = \sqrt{\tfrac12 \sum_{A, B} \delta(A)\, \delta(B)\, \frac{|A \cap B|}{|A \cup B|}},
    \quad \delta = m_1 - m_2$$

    Choose it as the general measure of disagreement. Unlike the conflict K it is a metric, and
    is 0 between equal sources. Dense masses cost $n 2^n$, not $4^n$.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> JousselmeDistance()(RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1}))
        1.0
    """

    name = "jousselme"
    citation = "Jousselme, Grenier and Bossé (2001), A new distance between two bodies of evidence"
    properties = (
        Property.NON_NEGATIVE
        | Property.AT_MOST_ONE
        | Property.SYMMETRIC
        | Property.ZERO_ON_EQUAL
        | Property.TRIANGLE_INEQUALITY
    )

    def formula(self, first: RealMass | OpenMass, second: RealMass | OpenMass) -> FloatArray:
        return _root(squared_distance(align([first, second])))

    def matrix_formula(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        return _root(squared_distances(align(sources)))


def least_squared_closeness(sources: Sequence[Assignment]) -> WideArray:
    r"""For each row, $1 - d^2$ of the two sources that lie furthest apart, however small it is.

    With $s(m) = \sum_{A, B} m(A)\, m(B)\, (1 - J(A, B))$, it is
    $(s(m_1) + s(m_2)) / 2 + \sum_{A, B} m_1(A)\, m_2(B)\, J(A, B)$, in which nothing cancels.
    """
    every = stack(sources)
    halves = every.pair(every, _nowhere, lambda a, b: (1 - _index(a, b)) / 2).total()
    least = []
    for at, source in enumerate(sources[:-1]):
        products = every[at + 1 :].pair(source, _nowhere, _index).total()
        least.append(_least(products + halves[at + 1 :] + halves[at]))
    return _least(WideArray.concatenate(least))[0]


def _index(first: Sets, second: Sets) -> FloatArray:
    return set_sizes(first & second) / np.maximum(set_sizes(first | second), 1)


def _nowhere(first: Sets, second: Sets) -> Sets:
    return first & 0


def _least(numbers: WideArray) -> WideArray:
    """The least of each column, in one row."""
    return numbers[numbers.log().argmin(axis=0)[None], np.arange(numbers.shape[1])]


def _root(squares: FloatArray) -> FloatArray:
    distances: FloatArray = np.sqrt(np.minimum(squares / 2, 1))
    return distances


@attrs.frozen
class ComplexDistance(PairwiseMeasure[ComplexMass | OpenComplexMass]):
    r"""The Jousselme distance for complex masses.

    $$d = \sqrt{\frac{\sum_{A, B} \delta(A)\, \overline{\delta(B)}\, |A \cap B| / |A \cup B|}
    {\sum_A |M_1(A)| + \sum_A |M_2(A)|}}, \quad \delta = M_1 - M_2$$

    Choose it to compare complex sources, phases included. On real masses it is `jousselme`.
    Where moduli exceed 1, it can too.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = ComplexMass(frame, {"a": 0.5 + 0.5j, "b": 0.5 - 0.5j})
        >>> m2 = ComplexMass(frame, {"a": 0.5 - 0.5j, "b": 0.5 + 0.5j})
        >>> round(ComplexDistance()(m1, m2), 4)
        0.8409
    """

    name = "complex_distance"
    citation = "After Xiao (2021), the complex evidential distance"
    properties = Property.NON_NEGATIVE | Property.SYMMETRIC | Property.ZERO_ON_EQUAL

    def formula(
        self, first: ComplexMass | OpenComplexMass, second: ComplexMass | OpenComplexMass
    ) -> FloatArray:
        pair = align([first, second])
        distance: FloatArray = np.sqrt(squared_distance(pair) / np.abs(pair.values).sum((0, 1)))
        return distance

    def matrix_formula(self, sources: Sequence[ComplexMass | OpenComplexMass]) -> FloatArray:
        aligned = align(sources)
        moduli = np.abs(aligned.values).sum(axis=0)
        distances: FloatArray = np.sqrt(squared_distances(aligned) / (moduli + moduli[:, None]))
        return distances
