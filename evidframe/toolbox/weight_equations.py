r"""The equations between masses and their conjunctive weights, solved in both directions.

Call $-\ln w(A)$ the *evidence* for a set, and let $s(A)$ be the mass of its strict supersets. Then

$$-\ln w(A) = \ln(1 + m(A) / s(A)) + d(A).$$

The first term is the set's *own*. The second is *implied* by the supersets alone, and is zero
unless $A$ is an intersection of them. Keeping the two apart keeps a small mass beside a large one.

Both directions go from the largest sets down, and find $d(A)$ as a difference of logarithms. Where
that is too small to have digits left, they multiply the simple mass functions out instead.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from evidframe._storage import Assignment, WideArray, conjunction
from evidframe.arrays import BoolArray, FloatArray
from evidframe.toolbox.lattice import (
    FAINT,
    NEGLIGIBLE_DEFICIT,
    Lattice,
    chosen,
    in_all_rows,
    significant,
)

Refusal: TypeAlias = Callable[[int, BoolArray], NoReturn]

_TINY = 1e-290
_FEW_FACTORS = 8  # up to here, multiplying out is also the quicker way
_MAX_PRODUCTS = 2**20  # for one row: weights that are not 1, times the sets of the lattice
_PRODUCT_ERROR = 1e-10  # relative; the factors come from differences of logarithms
_OWN_ERROR = 4e-15


class Evidence(NamedTuple):
    """The two terms of the evidence for each set, and a bound on the error of the second."""

    own: WideArray
    implied: WideArray
    error: WideArray

    def total(self) -> WideArray:
        """Their sum, which is zero where they cancel."""
        return significant(self.own + self.implied, self.error * self.implied.nonzero)

    def beyond_first(self) -> WideArray:
        """For each set, how much more evidence than the first source any source has."""
        own, implied, error = (each[:, :1] for each in self)
        error = self.error + error
        implied = significant(self.implied - implied, error)
        error = error * implied.nonzero + (self.own + own) * _OWN_ERROR
        return largest(significant(self.own - own + implied, error))


def largest(numbers: WideArray) -> WideArray:
    """The largest along the second axis, which is kept with length 1."""
    if numbers.is_plain:
        return WideArray(numbers.array.max(axis=1, keepdims=True))
    top = numbers[:, :1]
    for at in range(1, numbers.shape[1]):
        other = numbers[:, at : at + 1]
        top = chosen(other > top, other, top)
    return top


def evidence_in(lattice: Lattice, masses: WideArray) -> Evidence:
    """The evidence for each set, from masses of which some is on the whole frame."""
    whole = masses[:1]
    above = WideArray.concatenate([whole, lattice.above_each(masses)[1:]])
    odds, own = above / whole, _log1p(masses / above * lattice.is_proper)
    log_odds, own_logs = odds.log(), own.array
    total, implied, error = np.zeros((3, *masses.shape))
    for level, at in lattice.lower_levels():
        implied[at], error[at] = _implied(lattice, level, log_odds[at], total)
        total[at] = own_logs[at] + implied[at]
    evidence = Evidence(own, WideArray(implied), WideArray(error))
    is_faint = own.nonzero & (own_logs + np.abs(implied) < FAINT)
    if is_faint.any() and _can_multiply_out(lattice, evidence.total()):
        return _refined(lattice, evidence, odds)
    return evidence


def _implied(
    lattice: Lattice, level: int, log_odds: FloatArray, total: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """$d(A)$ on a level and its error, from $s(A) / m(Θ)$ and the evidence for larger sets."""
    at = lattice.levels[level]
    known = total[: at.start]
    implied = log_odds - lattice.above(WideArray(known), level).array
    error = lattice.round_off[at] * (1 + lattice.above(WideArray(np.abs(known)), level).array)
    return implied * (np.abs(implied) > error), error


def _refined(lattice: Lattice, rough: Evidence, odds: WideArray) -> Evidence:
    """Find each small $d(A)$ again, from the mass that the larger sets' factors put on A."""
    signed = unsigned = Assignment.vacuous(lattice.width).broadcast_to(odds.shape[1:])
    levels = [Evidence(*(each[:1] for each in rough))]
    for _, at in lattice.lower_levels():
        own, implied, error = (each[at] for each in rough)
        share, scale = (_over_whole(lattice, each)[at] / odds[at] for each in (signed, unsigned))
        is_better = scale * _PRODUCT_ERROR < error
        implied = chosen(is_better, -_log1p(share * is_better), implied)
        error = chosen(is_better, scale * _PRODUCT_ERROR, error)
        levels.append(Evidence(own, implied, error))
        gains = _expm1(levels[-1].total())
        signed = conjunction([signed, *lattice.simple_factors(gains, at)])
        unsigned = conjunction([unsigned, *lattice.simple_factors(abs(gains), at)])
    return Evidence(*map(WideArray.concatenate, zip(*levels, strict=True)))


def factors_of(
    lattice: Lattice,
    evidence: WideArray,
    *,
    least: WideArray | None = None,
    refuse: Refusal | None = None,
    matters: BoolArray | bool = True,
) -> list[Assignment]:
    """Assignments whose conjunction has this evidence, and so is its mass function.

    Args:
        lattice: The sets.
        evidence: Of shape `(sets, 1, rows)`.
        least: A lower bound on each set's own term, which the sum in `evidence` may hide.
        refuse: Is called with a set and flags for the rows in which its mass would be negative.
            Leave it out for evidence that is nowhere negative.
        matters: The sets on which the caller needs even a faint mass.
    """
    is_signed = refuse is not None and bool((evidence < 0).any())
    if not is_signed and _factor_count(evidence) <= _FEW_FACTORS:
        return lattice.simple_factors(_expm1(evidence)) or [Assignment.vacuous(lattice.width)]
    masses, is_faint = _solved(lattice, evidence, least, refuse)
    is_faint &= matters & _may_have_faint_product(evidence)
    if not (is_faint.any() and _can_multiply_out(lattice, evidence)):
        return [lattice.assignment(masses)]
    # Weights of 1/2 on the same sets show clearly which sets can have a mass at all.
    is_faint &= _solved(lattice, WideArray(evidence.nonzero * math.log(2)))[0].nonzero
    if (rows := np.asarray(is_faint.any(axis=(0, 1)))).any():
        part, gains = lattice.of_rows(rows), _expm1(evidence[:, :, rows])
        signed = unsigned = in_all_rows(_multiplied_out(part, gains), rows) * masses[:1]
        if is_signed:
            unsigned = in_all_rows(_multiplied_out(part, abs(gains)), rows) * masses[:1]
        above = lattice.above_each(masses)
        floor = above * (0 if least is None else _expm1(least))
        excess = significant(signed - floor, unsigned * (10 * _PRODUCT_ERROR))
        # Products that cancel may correct a mass, but what they leave in place of none is error.
        is_better = (signed * 2 > unsigned) | (masses.nonzero & (unsigned < above * FAINT))
        masses = chosen(is_faint & is_better, floor + excess * (excess > 0), masses)
    return [lattice.assignment(masses)]


def _multiplied_out(lattice: Lattice, gains: WideArray) -> WideArray:
    whole = Assignment.vacuous(lattice.width)
    return _over_whole(lattice, conjunction([whole, *lattice.simple_factors(gains)]))


def _over_whole(lattice: Lattice, product: Assignment) -> WideArray:
    amounts = lattice.spread(product)
    return amounts / amounts[:1]


def _solved(
    lattice: Lattice,
    evidence: WideArray,
    least: WideArray | None = None,
    refuse: Refusal | None = None,
) -> tuple[WideArray, BoolArray]:
    """The masses, and the sets on which a product too faint for this method may be missing."""
    total = evidence.array
    masses = whole = WideArray.exp(-total.sum(axis=0, keepdims=True))
    is_faint = np.zeros(evidence.shape, dtype=bool)
    for level, at in lattice.lower_levels():
        above = lattice.above(masses, level)
        implied, error = _implied(lattice, level, (above / whole).log(), total)
        own = significant(evidence[at] - implied, WideArray(error * (implied != 0)))
        if refuse and (negative := own.array < -NEGLIGIBLE_DEFICIT - 1e3 * error).any():
            refuse(lattice.first(at, negative), np.asarray(negative.any(axis=(0, 1))))
        if least is not None:
            is_hidden = least[at].nonzero & (own < least[at] + error)
            own = chosen(is_hidden, least[at], own)
        is_faint[at] = np.abs(total[at]) + np.abs(implied) < FAINT
        masses = WideArray.concatenate([masses, above * _expm1(own * (own > 0))])
    return masses, is_faint & lattice.is_proper


def _may_have_faint_product(evidence: WideArray) -> BoolArray:
    """The rows in which some factors, multiplied together, can give a faint mass."""
    shares = -np.expm1(-np.abs(evidence.array))
    with np.errstate(under="ignore"):
        return np.asarray(shares.prod(axis=0, where=evidence.nonzero) < FAINT)


def _factor_count(evidence: WideArray) -> int:
    return int(np.count_nonzero(evidence.nonzero.any(axis=(1, 2))))


def _can_multiply_out(lattice: Lattice, evidence: WideArray) -> bool:
    return _factor_count(evidence) * len(lattice.sets) <= _MAX_PRODUCTS


def _log1p(x: WideArray) -> WideArray:
    if x.is_plain:
        return WideArray(np.log1p(x.array))
    logs = x.log()
    is_tiny, is_huge = logs < math.log(_TINY), logs > -math.log(_TINY)
    ordinary = np.log1p((x * ~(is_tiny | is_huge)).array)
    return x * is_tiny + np.where(is_huge, logs, ordinary)


def _expm1(x: WideArray) -> WideArray:
    plain = x.array
    if x.is_plain and plain.max(initial=0) < -math.log(_TINY):
        return WideArray(np.expm1(plain))
    is_tiny, is_huge = np.abs(plain) < _TINY, plain > -math.log(_TINY)
    ordinary: FloatArray = np.expm1(plain * ~(is_tiny | is_huge))
    return chosen(is_tiny, x, chosen(is_huge, WideArray.exp(plain * is_huge), WideArray(ordinary)))
