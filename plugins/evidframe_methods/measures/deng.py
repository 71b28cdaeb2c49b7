"""Deng entropy, its maximum, and information quality: masses against counts of subsets."""

import functools
import math
from typing import Literal

import attrs
import numpy as np

from evidframe import Property, RealMass, SingleMeasure
from evidframe.primitives import Assignment, FloatArray, IntArray, Real, WideArray, one_of


@attrs.frozen
class DengEntropy(SingleMeasure[RealMass]):
    r"""Shannon entropy with each mass spread over the non-empty subsets of its set, in bits.

    $$E = -\sum_A m(A) \log_2 \frac{m(A)}{2^{|A|} - 1}$$

    Choose it for one number that grows with both discord and imprecision. It is undefined where
    the empty set has mass.

    Examples:
        >>> from evidframe import Frame
        >>> round(DengEntropy()(RealMass.vacuous(Frame.of(["a", "b"]))), 4)
        1.585
    """

    name = "deng_entropy"
    citation = "Deng (2016), Deng entropy"
    properties = Property.NON_NEGATIVE

    def formula(self, mass: RealMass) -> Real:
        masses = mass.assignment
        return masses.entropy() + masses.sum_by_size(_log_subset_count)


@attrs.frozen
class MaxDengEntropy(SingleMeasure[RealMass]):
    r"""The largest Deng entropy that any masses on the same sets can have, in bits.

    $$E_{\max} = \log_2 \sum_A \left(2^{|A|} - 1\right)$$

    Choose it to put Deng entropy on a scale from 0 to 1, as ODE-BPA does.

    Attributes:
        over: The sum runs over the `"focal_sets"`, or over all subsets of the `"frame"`, which
            gives $\log_2(3^n - 2^n)$.

    Examples:
        >>> from evidframe import Frame
        >>> m = RealMass(Frame.of(["a", "b", "c", "d"]), {"c": 0.72, ("a", "b", "d"): 0.28})
        >>> round(MaxDengEntropy()(m), 4), round(MaxDengEntropy(over="frame")(m), 4)
        (3.0, 6.0224)
    """

    name = "max_deng_entropy"
    citation = "Deng (2020), Uncertainty measure in evidence theory"
    properties = Property.NON_NEGATIVE

    over: Literal["focal_sets", "frame"] = attrs.field(
        default="focal_sets", validator=one_of("focal_sets", "frame")
    )

    def formula(self, mass: RealMass) -> FloatArray:
        masses = mass.assignment
        if self.over == "frame":
            return np.full(mass.shape, math.log2(3**masses.width - 2**masses.width))
        return (_subsets(masses) * masses.amounts.nonzero).sum().log() / math.log(2)


@attrs.frozen
class InformationQuality(SingleMeasure[RealMass]):
    r"""How certain and how specific a mass function is: 1 when it is sure of one element.

    $$IQ = \sum_A \left( \frac{m(A)}{2^{|A|} - 1} \right)^2$$

    Choose it as the counterpart of Deng entropy that grows with certainty.

    Examples:
        >>> from evidframe import Frame
        >>> InformationQuality()(RealMass(Frame.of(["a", "b"]), {"a": 0.5, "b": 0.5}))
        0.5
    """

    name = "information_quality"
    citation = (
        "Li, Deng and Cheong (2021), Multisource basic probability assignment fusion based on "
        "information quality"
    )
    properties = Property.NON_NEGATIVE | Property.AT_MOST_ONE

    def formula(self, mass: RealMass) -> FloatArray:
        quality: FloatArray = np.minimum(information_quality(mass.assignment).array, 1)
        return quality


def information_quality(masses: Assignment) -> WideArray:
    """The information quality in its full range: a set of 600 elements is too much for a double."""
    per_subset = masses.amounts / _subsets(masses)
    return (per_subset * per_subset).sum()


@functools.cache
def _log_subset_count(size: int) -> float:
    return math.log2(2**size - 1)


def _subsets(masses: Assignment) -> WideArray:
    return WideArray.exp(log_subsets(masses.sizes) * math.log(2))


def log_subsets(sizes: IntArray) -> FloatArray:
    """`log2(2**size - 1)` without overflow; 0 for the empty set, which is only padding here."""
    sizes = np.maximum(sizes, 1)
    logs: FloatArray = sizes + np.log2(1 - np.exp2(-np.minimum(sizes, 60.0)))
    return logs


def deng_terms(masses: FloatArray, log_counts: FloatArray) -> FloatArray:
    """`-m log2(m / count)`, with `0 log 0 = 0`."""
    logs = np.asarray(np.clip(masses, np.finfo(float).tiny, 1))
    terms: FloatArray = np.subtract(log_counts, np.log2(logs, out=logs), out=logs)
    terms *= masses
    return terms
