"""The gradient of a `one_case` at a mass of exactly zero.

A `one_case` sees only the sets that have mass, so by itself it would give a zero no gradient. Its
values are therefore computed at zero, without gradients, and its slopes right beside zero, where
all rows have the same focal sets and run together. Where the two results differ, the method jumps
as a set becomes focal. It has no slope there, so the zeros of those rows get no gradient.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from evidframe._storage import Assignment, WideArray, align
from evidframe.arrays import FloatArray
from evidframe.errors import TotalConflictError, UndefinedError
from evidframe.roles.kinds import Mass

_NEXT_TO_ZERO = 2.0**-100
_RELATIVE, _ABSOLUTE = 1e-9, 1e-12
_Result = TypeVar("_Result")


def masses_with_slopes(
    compute: Callable[[Sequence[Mass]], Assignment], sources: Sequence[Mass]
) -> Assignment:
    """The masses that `compute` gives, with a gradient for each zero of the sources."""
    at_zero, beside = _at_zero_and_beside(compute, sources)
    if beside is None:
        return at_zero
    slopes = beside.with_amounts(beside.amounts - beside.amounts.detached())
    both = align([at_zero.detached(), beside.detached()]).amounts
    value, limit = both[:, 0], both[:, 1]
    jumps = (abs(value - limit) > abs(value) * _RELATIVE + ~value.nonzero * _ABSOLUTE).any(axis=0)
    smooth = at_zero.detached() + slopes
    return compute(sources).where(jumps, smooth) if jumps.any() else smooth


def numbers_with_slopes(
    compute: Callable[[Sequence[Mass]], FloatArray], sources: Sequence[Mass]
) -> FloatArray:
    """The numbers that `compute` gives, with a gradient for each zero of the sources."""
    at_zero, beside = _at_zero_and_beside(compute, sources)
    if beside is None:
        return at_zero
    value, limit = (WideArray.of(x).detached().array for x in (at_zero, beside))
    jumps = ~np.isclose(limit, value, _RELATIVE, (value == 0) * _ABSOLUTE)
    smooth: FloatArray = value + (beside - limit)
    return np.where(jumps, compute(sources), smooth) if jumps.any() else smooth


def _at_zero_and_beside(
    compute: Callable[[Sequence[Mass]], _Result], sources: Sequence[Mass]
) -> tuple[_Result, _Result | None]:
    """The result, and the one beside zero if some zero needs its gradient from there."""
    if not any(map(_has_zeros_in_tensors, sources)):
        return compute(sources), None
    try:
        at_zero = compute([_holding(source, source.assignment.detached()) for source in sources])
    except TotalConflictError:
        raise
    except Exception:  # it may call PyTorch itself, and any other fault arises again here
        at_zero = compute(sources)
    if not any(map(_needs_gradients, sources)):
        return at_zero, None
    try:
        return at_zero, compute([_beside_zero(x) if _needs_gradients(x) else x for x in sources])
    except UndefinedError:
        return compute(sources), None


def _has_zeros_in_tensors(source: Mass) -> bool:
    amounts = source.assignment.amounts
    return amounts.has_gradients and not amounts.nonzero.all()


def _needs_gradients(source: Mass) -> bool:
    return getattr(source.assignment.values, "is_tracked", False)


def _beside_zero(source: Mass) -> Mass:
    masses = source.assignment
    moved = masses.with_amounts(masses.amounts + ~masses.amounts.nonzero * _NEXT_TO_ZERO)
    moved.is_unit = masses.is_unit
    return _holding(source, moved)


def _holding(source: Mass, masses: Assignment) -> Mass:
    return source.from_assignment(source.frame, masses)
