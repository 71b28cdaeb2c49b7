r"""The equations between masses and their conjunctive weights, solved in both directions.

Call $-\ln w(A)$ the *evidence* for a set, and let $s(A)$ be the mass of its strict supersets. Then

$$-\ln w(A) = \ln(1 + m(A) / s(A)) + d(A).$$

The first term is the set's *own*. The second is *implied* by the supersets alone, and is zero
unless $A$ is an intersection of them. Keeping the two apart keeps a small mass beside a large one.

Both directions find $d(A)$ for all sets at once, as $\ln(s(A) / m(Θ))$ less the evidence for the
strict supersets. In the rows where that difference is too small to have digits left, they multiply
the simple mass functions out instead.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from evidframe._storage import Assignment, WideArray, conjunction
from evidframe.arrays import BoolArray, FloatArray
from evidframe.toolbox.lattice import NEGLIGIBLE_DEFICIT, Lattice
from evidframe.toolbox.reals import (
    Reals,
    absolute,
    chosen,
    doubles,
    expm1,
    joined,
    largest,
    log,
    log1p,
    nonzero,
    significant,
    with_rows,
)

Refusal: TypeAlias = Callable[[int, BoolArray], NoReturn]

FAINT = 1e-6
"""A difference this small, relative to its terms, has lost too many digits."""
_FEW_FACTORS = 8  # up to here, multiplying out is also the quicker way
_MAX_PRODUCTS = 2**20  # for one row: weights that are not 1, times the sets of the lattice
_PRODUCT_ERROR = 1e-10  # relative; the factors come from differences of logarithms
_OWN_ERROR = 4e-15
_LEAST_SHARE = 1e-9  # far above round-off, and far below the product of 20 halves


class Evidence(NamedTuple):
    """The two terms of the evidence for each set, and a bound on the error of the second."""

    own: Reals
    implied: Reals
    error: Reals

    def total(self) -> Reals:
        """Their sum, which is zero where they cancel."""
        return significant(self.own + self.implied, self.error * nonzero(self.implied))

    def beyond_first(self) -> Reals:
        """For each set, how much more evidence than the first source any source has."""
        own, implied, error = self
        error = error[:, 1:] + error[:, :1]
        implied = significant(implied[:, 1:] - implied[:, :1], error)
        first, others = own[:, :1], own[:, 1:]
        error = error * nonzero(implied) + (others + first) * _OWN_ERROR
        excess = others - first + implied
        return largest(excess * (excess > error))


def evidence_in(lattice: Lattice, masses: Reals) -> tuple[Evidence, BoolArray]:
    """The evidence from masses of which some is on the whole frame, and which masses are faint."""
    whole = masses[:1]
    above = joined([whole, lattice.above(masses)[1:]])
    odds, own = above / whole, log1p(masses / above * lattice.is_proper)
    log_odds, own_logs = log(odds), doubles(own)
    totals = log_odds + own_logs
    error = lattice.round_off * (1 + totals)
    implied = significant(log_odds - lattice.inherited(totals), error)
    evidence, is_faint = Evidence(own, implied, error), nonzero(own) & (own_logs < FAINT)
    if np.count_nonzero(is_faint):
        rows = np.asarray((is_faint & (absolute(implied) < FAINT)).any(axis=(0, 1)))
        rough = Evidence(*(each[:, :, rows] for each in evidence))
        if rows.any() and _can_multiply_out(lattice, rough.total()):
            _, better, bound = _refined(lattice.of_rows(rows), rough, odds[:, :, rows])
            evidence = Evidence(
                own, with_rows(implied, rows, better), with_rows(error, rows, bound)
            )
    return evidence, is_faint


def _refined(lattice: Lattice, rough: Evidence, odds: Reals) -> Evidence:
    """Find each small $d(A)$ again, from the mass that the larger sets' factors put on A."""
    signed = unsigned = Assignment.vacuous(lattice.width).broadcast_to(odds.shape[1:])
    levels = [Evidence(*(each[:1] for each in rough))]
    for at in lattice.lower_levels:
        own, implied, error = (each[at] for each in rough)
        share, scale = (_over_whole(lattice, each)[at] / odds[at] for each in (signed, unsigned))
        is_better = scale * _PRODUCT_ERROR < error
        implied = chosen(is_better, -log1p(share * is_better), implied)
        error = chosen(is_better, scale * _PRODUCT_ERROR, error)
        levels.append(Evidence(own, implied, error))
        gains = expm1(levels[-1].total())
        signed = conjunction([signed, *lattice.simple_factors(gains, at)])
        unsigned = conjunction([unsigned, *lattice.simple_factors(absolute(gains), at)])
    return Evidence(*map(joined, zip(*levels, strict=True)))


def factors_of(
    lattice: Lattice,
    evidence: Reals,
    *,
    least: Reals | None = None,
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
    is_signed = refuse is not None and np.count_nonzero(evidence < 0.0)
    if not is_signed and _factor_count(evidence) <= _FEW_FACTORS:
        return lattice.simple_factors(expm1(evidence)) or [Assignment.vacuous(lattice.width)]
    masses, error, is_faint = _solved(lattice, evidence, least, refuse)
    if np.count_nonzero(is_faint) and _can_multiply_out(lattice, evidence):
        is_faint &= matters & _can_have_mass(lattice, evidence)
        if (rows := np.asarray(is_faint.any(axis=(0, 1)))).any():
            floor = np.broadcast_to(0.0, masses.shape) if least is None else least
            rough, known = masses[:, :, rows], (x[:, :, rows] for x in (error, evidence, floor))
            better = _with_faint_products(lattice.of_rows(rows), rough, *known)
            masses = with_rows(masses, rows, chosen(is_faint[:, :, rows], better, rough))
    return [lattice.assignment(masses)]


def _solved(
    lattice: Lattice, evidence: Reals, least: Reals | None, refuse: Refusal | None
) -> tuple[Reals, FloatArray, BoolArray]:
    """The masses over $m(Θ)$, their error over $s(A)$, and where a faint product may be missing."""
    total = doubles(evidence)
    sizes, of_supersets = abs(total), doubles(lattice.above(total))
    odds = absolute(lattice.inherited(expm1(total + of_supersets)))  # s(A) / m(Θ) - 1
    error = lattice.round_off * (1 + doubles(lattice.above(sizes)))
    implied = significant(doubles(log1p(odds)) - of_supersets, error)
    own = evidence - implied
    if refuse and np.count_nonzero(own < -NEGLIGIBLE_DEFICIT):
        negative = doubles(own) < -NEGLIGIBLE_DEFICIT - 1e3 * error
        if negative.any():
            refuse(*lattice.first(negative))
    own = own * (own > error * nonzero(implied))
    if least is not None:
        own = chosen(nonzero(least) & (own < least + error), least, own)
    is_faint = (sizes + absolute(implied) < FAINT) & lattice.is_proper
    return (odds + 1) * expm1(own) + lattice.vacuous, error, is_faint


def _can_have_mass(lattice: Lattice, evidence: Reals) -> BoolArray:
    """The sets that have evidence or are an intersection of such sets, in each row."""
    # Weights of 1/2 on the same sets give a clear mass to just those.
    halves: FloatArray = np.multiply(nonzero(evidence), math.log(2))
    common = expm1(halves + lattice.above(halves))
    return lattice.inherited(common) < common * (1 - _LEAST_SHARE)


def _with_faint_products(
    lattice: Lattice, rough: Reals, error: Reals, evidence: Reals, least: Reals
) -> Reals:
    """The masses again, from the product of the factors wherever that is the more exact."""
    gains, above = expm1(evidence), WideArray.of(lattice.above(rough))
    signed = unsigned = _multiplied_out(lattice, gains)
    if np.count_nonzero(gains < 0.0):
        unsigned = _multiplied_out(lattice, absolute(gains))
    floor = above * expm1(least)
    excess = signed - floor
    # Products that cancel may correct a mass, but what they leave in place of none is error.
    is_doubtful = nonzero(rough) & ((unsigned < above * FAINT) | (rough < above * error))
    is_better = (signed * 2 > unsigned) | is_doubtful
    return chosen(is_better, floor + excess * (excess > unsigned * (10 * _PRODUCT_ERROR)), rough)


def _multiplied_out(lattice: Lattice, gains: Reals) -> Reals:
    whole = Assignment.vacuous(lattice.width)
    return _over_whole(lattice, conjunction([whole, *lattice.simple_factors(gains)]))


def _over_whole(lattice: Lattice, product: Assignment) -> Reals:
    amounts = lattice.spread(product)
    return amounts / amounts[:1]


def _factor_count(evidence: Reals) -> int:
    is_factor = nonzero(evidence)
    if is_factor.size > len(is_factor):
        is_factor = np.asarray(is_factor.any(axis=(1, 2)))
    return int(np.count_nonzero(is_factor))


def _can_multiply_out(lattice: Lattice, evidence: Reals) -> bool:
    return _factor_count(evidence) * len(lattice.sets) <= _MAX_PRODUCTS
