"""ODE-BPA's mapping: Otsu's split of the classes, discounted by its Deng entropy."""

import functools
import math

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe import RealMass, SingleMeasure, SupportMapping
from evidframe.errors import SettingError
from evidframe.primitives import (
    Assignment,
    FloatArray,
    IntArray,
    Numbers,
    Sets,
    between,
    logs_of_supports,
    normalized_supports,
    pack_sets,
)
from evidframe_methods.citations import ODE_BPA
from evidframe_methods.mappings.otsu import MAX_GROUPS, OtsuMapping
from evidframe_methods.mappings.ranking import EQUAL, descending, running_sums
from evidframe_methods.mappings.uncertainty import relative_uncertainty
from evidframe_methods.measures.deng import DengEntropy, deng_terms, log_subsets


@attrs.frozen(eq=False)
class OdeSteps:
    """The steps of ODE-BPA. Axes over classes or groups come first, and the batch follows.

    Attributes:
        ranked: The normalised supports, largest first.
        variances: Otsu's variance for a split after 1, 2, ..., n - 1 classes.
        split: How many classes the first group has; all of them if the supports are equal.
        first_group: Its bitmask. The second group has the other classes.
        group_masses: The supports of the two, before discounting.
        entropy: The Deng entropy of those two masses.
        max_entropy: The largest that two such groups can have.
        ignorance: The ratio of the two, which is the mass of Θ.
    """

    ranked: FloatArray
    variances: FloatArray
    split: IntArray
    first_group: Sets
    group_masses: FloatArray
    entropy: FloatArray
    max_entropy: FloatArray
    ignorance: FloatArray

    @property
    def alpha(self) -> FloatArray:
        """The share that the groups keep."""
        return 1 - self.ignorance


@attrs.frozen
class OdeMapping(SupportMapping[RealMass]):
    r"""Split the classes in two by Otsu's method, and discount by the Deng entropy of the split.

    With supports $s_1 \geq \dots \geq s_n$ and $S_i = s_1 + \dots + s_i$, the first group $F_1$
    holds the $i$ best classes for the largest $(S_i - i/n)^2 / (i (n - i))$. Then

    $$m(F_1) = \alpha S_i, \quad m(F_2) = \alpha (1 - S_i), \quad
    m(\Theta) = 1 - \alpha = H / H_{\max}$$

    Choose it for at most three focal sets, and for ignorance where a feature cannot tell the
    classes apart. Equal supports are never parted, and all equal give the vacuous mass.

    Attributes:
        groups: How many groups to make. More than two is multi-threshold Otsu.
        measure: The uncertainty $H$. $H_{\max}$ is its largest value on groups of the same sizes,
            found by a local search.

    Examples:
        >>> steps = OdeMapping().steps([0.195, 0.104, 0.936, 0.065])
        >>> int(steps.split), float(steps.alpha.round(5))
        (1, 0.45283)
    """

    name = "ode"
    citation = ODE_BPA

    groups: int = attrs.field(default=2, validator=between(2, MAX_GROUPS))
    measure: SingleMeasure[RealMass] = attrs.field(default=DengEntropy())

    @measure.validator
    def _check_measure(self, _: object, measure: object) -> None:
        if not (isinstance(measure, SingleMeasure) and RealMass in measure.accepts):
            raise SettingError(
                f"The measure of ODE-BPA takes one real mass function, as DengEntropy() does, but "
                f"this is {measure!r}."
            )

    @property
    def _is_as_published(self) -> bool:
        return self.groups == 2 and type(self.measure) is DengEntropy

    def steps(self, supports: ArrayLike) -> OdeSteps:
        """Every intermediate value for supports of shape `(..., n)`, with n of 2 or more."""
        if not self._is_as_published:
            raise SettingError(
                "steps is for two groups and Deng entropy. OtsuMapping gives any number of groups "
                "before the discount."
            )
        return _steps(normalized_supports(logs_of_supports(supports)))

    def formula(self, log_supports: Numbers) -> Assignment:
        width, shape = len(log_supports), log_supports.shape[1:]
        if width == 1:
            return Assignment.vacuous(width)
        if not self._is_as_published:
            grouped = OtsuMapping(self.groups).formula(log_supports)
            ignorance = relative_uncertainty(self.measure, grouped)
            return grouped * (1 - ignorance) + Assignment.vacuous(width) * ignorance
        steps = _steps(normalized_supports(log_supports))
        sets, masses = np.empty((3, *shape), steps.first_group.dtype), np.empty((3, *shape))
        sets[0, ...], sets[2] = steps.first_group, (1 << width) - 1
        np.bitwise_xor(sets[:1], sets[2:], out=sets[1:2])
        np.multiply(steps.group_masses, steps.alpha, out=masses[:2])
        masses[2] = steps.ignorance
        assignment = Assignment(width, sets, masses, distinct=True)
        assignment.is_unit = True  # by construction, which spares adding up every row again
        return assignment


@attrs.frozen(eq=False)
class _Splits:
    """What depends only on the number of classes, worked out once.

    Attributes:
        tail_sizes: The size of the second group, for a split after 1, 2, ..., n - 1 classes.
        even_tails: Its mass if all supports were equal.
        scales: One over the product of the sizes of the two groups.
        log_counts: By the size of the first group, the logarithm of the number of subsets of the
            first, of the second and of both. With no split, the first group is the whole frame.
    """

    tail_sizes: Numbers
    even_tails: FloatArray
    scales: FloatArray
    log_counts: FloatArray


@functools.lru_cache(maxsize=64)
def _splits(n: int, batch_axes: int) -> _Splits:
    sizes = np.arange(n - 1, 0, -1.0).reshape(-1, *(1,) * batch_axes)
    firsts = log_subsets(np.arange(n + 1))
    seconds = firsts[::-1]
    totals = np.append(np.logaddexp2(firsts, seconds)[:-1], firsts[-1])
    narrow = sizes.astype(np.min_scalar_type(n))
    return _Splits(
        narrow, sizes / n, 1 / (sizes * (n - sizes)), np.array([firsts, seconds, totals])
    )


def _steps(supports: FloatArray) -> OdeSteps:
    n, ranked = len(supports), descending(supports)
    splits = _splits(n, supports.ndim - 1)
    tails = ranked[1:].copy()  # summed from the end, since 1 - S would lose a small tail
    running_sums(tails[::-1])
    variances = tails - splits.even_tails
    variances *= variances
    variances *= splits.scales

    is_best = ranked[1:] < ranked[:-1] * EQUAL
    candidates = variances if is_best.all() else variances * is_best
    is_best &= candidates >= np.maximum.reduce(candidates) * EQUAL

    # These fall along the splits, so the largest is at the first best one; 0 if there is none.
    masses = np.empty((2, *supports.shape[1:]))
    tail = np.maximum.reduce(np.multiply(tails, is_best, out=tails), out=masses[1, ...])
    least = np.maximum.reduce(np.multiply(ranked[:-1], is_best, out=tails))
    split = (n - np.maximum.reduce(splits.tail_sizes * is_best)).astype(int)
    head = np.subtract(1, tail, out=masses[0, ...])

    log_counts = splits.log_counts.take(split, axis=1, mode="clip")
    entropy = np.log1p(-tail)  # the logarithm of `head` itself would lose a small tail
    entropy *= -1 / math.log(2)
    entropy += log_counts[0]
    entropy *= head
    entropy += deng_terms(tail, log_counts[1])
    ignorance = (entropy / log_counts[2]).clip(0, 1)
    first = pack_sets(supports >= least)
    return OdeSteps(ranked, variances, split, first, masses, entropy, log_counts[2], ignorance)
