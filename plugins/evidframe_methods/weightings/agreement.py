"""Weightings by how well each source agrees with the others."""

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe import (
    ComplexMass,
    MassFunction,
    OpenComplexMass,
    OpenMass,
    PairwiseMeasure,
    RealMass,
    Weighting,
)
from evidframe.primitives import FloatArray, Mass
from evidframe_methods.citations import CET_PAPER
from evidframe_methods.measures import (
    BJSDivergence,
    ComplexCorrelation,
    ComplexDistance,
    Correlation,
    DengEntropy,
    DifBetP,
    JousselmeDistance,
    RBDivergence,
)
from evidframe_methods.measures.correlation import exact_correlation_sums
from evidframe_methods.measures.vectors import for_each

_ROUND_OFF = 1e-13  # of a distance between masses
_BJS_ROUND_OFF = 1e-15  # what a mass of `1 - 0.7 - 0.3` in place of 0 adds to a divergence
_RB_ROUND_OFF = 1e-7  # the root of such a divergence
_FAINT = 1e-280  # below this, a correlation may have underflowed


def from_logs(logs: FloatArray) -> FloatArray:
    """Scores in proportion to `exp(logs)`, with the largest at 1."""
    scores: FloatArray = np.exp(logs - logs.max(axis=0))
    return scores


def _by_closeness(totals: FloatArray, round_off: float = _ROUND_OFF) -> FloatArray:
    """In proportion to 1 over the sum of each source's distances to the others.

    Where all sources are equal up to round-off, the ratios of these sums mean nothing, and the
    weights are equal.
    """
    totals = np.maximum(totals, round_off * len(totals))
    scores: FloatArray = np.reciprocal(totals)
    return scores


def _has_faint_mass(source: MassFunction) -> bool:
    amounts = source.assignment.amounts
    return bool((amounts.nonzero & (abs(amounts.array) < _FAINT**0.5)).any())


def _by_correlation(measure: PairwiseMeasure[Mass], sources: Sequence[Mass]) -> FloatArray:
    """In proportion to the sum of each source's correlations with the others."""
    support = measure.to_others(sources)
    if not (is_faint := support.max(axis=0) < _FAINT).any():
        return support
    if is_faint.shape:
        sources = [source[is_faint] for source in sources]
    if not any(map(_has_faint_mass, sources)):  # the sources truly share nothing
        return support
    support[:, is_faint] = exact_correlation_sums(sources).relative().reshape(len(sources), -1)
    return support


@attrs.frozen
class JousselmeWeighting(Weighting[RealMass | OpenMass]):
    r"""Trust the sources that lie close to the others by the Jousselme distance (method A).

    $$w_i \propto 1 \Big/ \sum_{j \neq i} d(m_i, m_j)$$

    Choose it when most sources are right and a few may be far off. It needs three sources or
    more: two always get equal weights.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> JousselmeWeighting().weights([a, a, b])
        array([0.4, 0.4, 0.2])
    """

    name = "jousselme"
    citation = CET_PAPER

    def formula(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        return _by_closeness(JousselmeDistance().to_others(sources))


@attrs.frozen
class DifBetPWeighting(Weighting[RealMass | OpenMass]):
    r"""Trust the sources that would bet like the others (method B).

    $$w_i \propto 1 \Big/ \sum_{j \neq i} \mathrm{difBetP}(m_i, m_j)$$

    Choose it when sources may differ in how they express doubt, and only their BetP should
    count. It is the cheapest when there are many focal sets.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> DifBetPWeighting().weights([a, a, b])
        array([0.4, 0.4, 0.2])
    """

    name = "difbetp"
    citation = CET_PAPER

    def formula(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        return _by_closeness(DifBetP().to_others(sources))


@attrs.frozen
class BJSWeighting(Weighting[RealMass | OpenMass]):
    r"""Trust the sources that diverge least from the others (method C).

    $$w_i \propto 1 \Big/ \sum_{j \neq i} BJS(m_i, m_j)$$

    Choose it when the sources use the same focal sets. The divergence grows with the square of
    a small gap, so it marks an outlier down harder than a distance does.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> BJSWeighting().weights([a, a, b])
        array([0.4, 0.4, 0.2])
    """

    name = "bjs"
    citation = CET_PAPER

    def formula(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        return _by_closeness(BJSDivergence().to_others(sources), _BJS_ROUND_OFF)


@attrs.frozen
class CorrelationWeighting(Weighting[RealMass | OpenMass]):
    r"""Trust the sources that correlate with the others (method D).

    $$w_i \propto \sum_{j \neq i} r(m_i, m_j)$$

    Choose it to drop a source altogether when it shares nothing with the rest. If no two share
    anything, the weights are equal.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> CorrelationWeighting().weights([a, a, b])
        array([0.5, 0.5, 0. ])
    """

    name = "correlation"
    citation = CET_PAPER

    def formula(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        return _by_correlation(Correlation(), sources)


@attrs.frozen
class DengYongWeighting(Weighting[RealMass | OpenMass]):
    r"""Trust each source by the support that it gets from the others.

    $$w_i \propto \sum_{j \neq i} \left(1 - d(m_i, m_j)\right)$$

    Here d is the Jousselme distance. Choose it as the usual baseline of weighted averaging.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> DengYongWeighting().weights([a, a, b])
        array([0.5, 0.5, 0. ])
    """

    name = "deng_yong"
    citation = "Deng et al. (2004), Combining belief functions based on distance of evidence"

    def formula(self, sources: Sequence[RealMass | OpenMass]) -> FloatArray:
        support = len(sources) - 1 - JousselmeDistance().to_others(sources)
        return np.where(support > _ROUND_OFF * len(sources), support, 0)


@attrs.frozen
class RBWeighting(Weighting[RealMass]):
    r"""Trust the sources that lie close to the others by the reinforced belief divergence.

    $$w_i \propto 1 \Big/ \sum_{j \neq i} RB(m_i, m_j)$$

    Choose it over `bjs` when the focal sets of the sources overlap without being equal.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> RBWeighting().weights([a, a, b])
        array([0.4, 0.4, 0.2])
    """

    name = "rb"
    citation = RBDivergence.citation

    def formula(self, sources: Sequence[RealMass]) -> FloatArray:
        return _by_closeness(RBDivergence().to_others(sources), _RB_ROUND_OFF)


@attrs.frozen
class XiaoBJSWeighting(Weighting[RealMass]):
    r"""Trust the sources that diverge least, and of those the ones with most Deng entropy.

    $$w_i \propto e^{E(m_i)} \Big/ \sum_{j \neq i} BJS(m_i, m_j)$$

    Choose it to damp sources that are both sure and alone. Entropy counts here as a volume of
    information, the opposite of `deng_entropy`, so a vague source can dominate a large frame.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> XiaoBJSWeighting().weights([a, a, b])
        array([0.4, 0.4, 0.2])
    """

    name = "xiao_bjs"
    citation = BJSDivergence.citation

    def formula(self, sources: Sequence[RealMass]) -> FloatArray:
        volumes = from_logs(for_each(DengEntropy().formula, sources))
        return volumes * BJSWeighting().formula(sources)


@attrs.frozen
class ComplexDistanceWeighting(Weighting[ComplexMass | OpenComplexMass]):
    r"""Method A for complex sources, by the complex distance.

    $$w_i \propto 1 \Big/ \sum_{j \neq i} d(M_i, M_j)$$

    Choose it to damp outliers before `cecr` or `gcecr`. The weights are real, and on real masses
    they are those of `jousselme`. The paper itself weights real sources only.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = ComplexMass(frame, {"a": 1}), ComplexMass(frame, {"b": 1})
        >>> ComplexDistanceWeighting().weights([a, a, b])
        array([0.4, 0.4, 0.2])
    """

    name = "complex_distance"
    citation = f"After {CET_PAPER}"

    def formula(self, sources: Sequence[ComplexMass | OpenComplexMass]) -> FloatArray:
        return _by_closeness(ComplexDistance().to_others(sources))


@attrs.frozen
class ComplexCorrelationWeighting(Weighting[ComplexMass | OpenComplexMass]):
    r"""Method D for complex sources, by the complex correlation.

    $$w_i \propto \sum_{j \neq i} r(M_i, M_j)$$

    Choose it over `complex_distance` when some sources have large moduli, which it ignores.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = ComplexMass(frame, {"a": 1}), ComplexMass(frame, {"b": 1})
        >>> ComplexCorrelationWeighting().weights([a, a, b])
        array([0.5, 0.5, 0. ])
    """

    name = "complex_correlation"
    citation = f"After {CET_PAPER}"

    def formula(self, sources: Sequence[ComplexMass | OpenComplexMass]) -> FloatArray:
        return _by_correlation(ComplexCorrelation(), sources)
