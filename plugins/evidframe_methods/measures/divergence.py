"""Divergences between mass functions, after Jensen and Shannon."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import OpenMass, PairwiseMeasure, Property, RealMass
from evidframe.primitives import Assignment, FloatArray, Sets, align, blocks, set_sizes, stack
from evidframe_methods.measures.jaccard import as_words, overlap, refuse_too_many
from evidframe_methods.measures.vectors import VectorMeasure

_TINY = np.finfo(float).tiny
_BELOW_ONE = 1 - 2**-53
_ROUND_OFF = 1e-14


@attrs.frozen
class BJSDivergence(VectorMeasure[RealMass | OpenMass]):
    r"""The belief Jensen-Shannon divergence, in bits.

    $$BJS = \frac12 \sum_A \left[ m_1(A) \log_2 \frac{2\, m_1(A)}{m_1(A) + m_2(A)}
    + m_2(A) \log_2 \frac{2\, m_2(A)}{m_1(A) + m_2(A)} \right]$$

    Choose it when the sources use the same focal sets. It takes different sets to be unrelated,
    however much they overlap; `rb` and `jousselme` do not.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> BJSDivergence()(RealMass(frame, {"a": 1}), RealMass.vacuous(frame))
        1.0
    """

    name = "bjs"
    citation = "Xiao (2019), the belief Jensen-Shannon divergence"
    properties = (
        Property.NON_NEGATIVE | Property.AT_MOST_ONE | Property.SYMMETRIC | Property.ZERO_ON_EQUAL
    )

    def vectors(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        return align(sources).values

    def compare(self, first: FloatArray, second: FloatArray) -> FloatArray:
        # In terms of the relative gap, close masses keep their digits.
        gap = (first - second) / (first + second + _TINY) * _BELOW_ONE
        nats = (first * np.log1p(gap) + second * np.log1p(-gap)).sum(axis=0)
        bits: FloatArray = np.clip(nats / math.log(4), 0, 1)
        return bits

    def matrix_formula(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        if sources[0].shape:
            return super().matrix_formula(sources)
        # Many sources may share few sets. Off a source's own, each mass just counts by half.
        masses = self.vectors(sources)
        focal = masses > 0
        matrix = ~focal.T @ masses / 2
        for i, own in enumerate(focal.T):
            matrix[i, :i] += self.compare(masses[own, i : i + 1], masses[own, :i])
        below = np.tril(np.minimum(matrix, 1), -1)
        symmetric: FloatArray = below + below.T
        return symmetric


@attrs.frozen
class RBDivergence(PairwiseMeasure[RealMass]):
    r"""The reinforced belief divergence, which counts how far the focal sets overlap.

    $$RB = \sqrt{\tfrac12 \left| B(m_1, m_1) + B(m_2, m_2) - 2 B(m_1, m_2) \right|}$$

    $$B(m_1, m_2) = \sum_{A, C} |A \cap C| \left[ \frac{h(m_1(A), m_2(C))}{|C|}
    + \frac{h(m_2(C), m_1(A))}{|A|} \right], \qquad h(p, r) = \frac{p}{2} \log_2 \frac{2p}{p + r}$$

    Choose it over `bjs` for sources whose sets overlap. It can exceed 1, so `1 - RB` is no
    reliability. The root magnifies round-off, and values below about 1e-7 are given as 0.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m1, m2 = RealMass(frame, {"a": 0.9, "c": 0.1}), RealMass(frame, {"b": 0.9, "c": 0.1})
        >>> round(RBDivergence()(m1, m2), 4)
        0.9487
    """

    name = "rb"
    citation = "Xiao (2020), the reinforced belief divergence"
    properties = Property.NON_NEGATIVE | Property.SYMMETRIC | Property.ZERO_ON_EQUAL

    def formula(self, first: RealMass, second: RealMass) -> FloatArray:
        divergence: FloatArray = self._matrix([first, second])[0, 1]
        return divergence

    def matrix_formula(self, sources: Sequence[RealMass]) -> FloatArray:
        return self._matrix(sources)

    def _matrix(self, sources: Sequence[RealMass]) -> FloatArray:
        count, shape = len(sources), sources[0].shape
        sets, masses = _focal(stack(sources), count)
        refuse_too_many(len(sets))
        sums = np.empty((count, *masses.shape[1:]))
        for rows in blocks(masses.shape[2], len(sets) * count**2):
            own = sets if sets.shape[2] == 1 else sets[..., rows]
            sums[..., rows] = _overlap_sums(own, masses[..., rows])
        own = sums.diagonal().T
        terms = own + own[:, None]
        squares = np.abs(terms - (sums + sums.swapaxes(0, 1)))
        squares[squares < _ROUND_OFF * terms] = 0
        return np.sqrt(squares / 2).reshape(count, count, *shape)


def _focal(stacked: Assignment, count: int) -> tuple[Sets, FloatArray]:
    """Sets and masses of shape `(entries, sources, rows)`, without padding if there is much."""
    sets, masses = stacked.sets, stacked.values
    entries, rows = len(sets), math.prod(stacked.shape[1:])
    masses = masses.reshape(entries, count, rows)
    sets = sets.reshape((entries, 1, 1) if sets.size == entries else masses.shape)
    most = np.count_nonzero(masses, axis=0).max(initial=1)
    if 2 * most > entries:
        return sets, masses
    focal = np.argsort(masses == 0, axis=0, kind="stable")[:most]
    return np.take_along_axis(sets, focal, 0), np.take_along_axis(masses, focal, 0)


def _overlap_sums(sets: Sets, masses: FloatArray) -> FloatArray:
    """For every two sources, the sum of `|A ∩ C| / |C| * p log2(1 + r / p)`.

    `h(p, r)` is `p / 2` less half of that last factor, and the terms `p / 2` cancel in RB. What
    is left is 0 unless both masses are focal, so each source needs only its own sets.
    """
    entries, count, rows = masses.shape
    sums = np.zeros((count, count, rows))
    words = as_words(sets)
    others, sizes = words[:, None], np.maximum(set_sizes(sets), 1)[:, None]
    for part in blocks(entries, masses.size * count):
        own = masses[part, None, :, None]
        floored = np.maximum(own, _TINY)
        terms = np.log2(floored + masses[:, None])
        terms -= np.log2(floored)
        terms *= overlap(words[part, None, :, None], others) / sizes
        sums += (own[:, 0] * terms.sum(axis=1)).sum(axis=0)
    return sums
