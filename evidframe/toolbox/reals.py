"""Functions of real numbers that are held as doubles where that is safe, and otherwise as wide.

The two forms share their operators, so a formula is written once. Doubles are much quicker.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from evidframe._storage import WideArray
from evidframe.arrays import BoolArray, FloatArray

Reals: TypeAlias = FloatArray | WideArray

_LEAST = 1e-100  # a product or quotient of three such numbers is still a double
_MOST_LOG = -math.log(_LEAST)


def as_reals(numbers: WideArray) -> Reals:
    """The numbers as doubles, unless one is so small that a product could underflow."""
    if not (numbers := numbers.narrowed()).is_plain:
        return numbers
    plain = numbers.array
    return plain if np.count_nonzero(abs(plain) > _LEAST) == np.count_nonzero(plain) else numbers


def doubles(numbers: Reals) -> FloatArray:
    """The nearest doubles."""
    return numbers.array if isinstance(numbers, WideArray) else numbers


def nonzero(numbers: Reals) -> BoolArray:
    """Where the numbers are not zero, however small."""
    return numbers.nonzero if isinstance(numbers, WideArray) else numbers.astype(bool)


def absolute(numbers: Reals) -> Reals:
    """As `abs`, whose result mypy cannot infer for a union."""
    return numbers.__abs__()


def with_rows(numbers: Reals, rows: BoolArray, new: Reals) -> Reals:
    """The numbers, with new ones in the flagged places of their last axis."""
    new = as_reals(WideArray.of(new))
    if isinstance(numbers, WideArray) or isinstance(new, WideArray):
        places = np.where(rows, len(rows) + rows.cumsum() - 1, np.arange(len(rows)))
        return joined([numbers, new], axis=-1)[..., places]
    numbers = numbers.copy()
    numbers[..., rows] = new
    return numbers


def joined(parts: Sequence[Reals], axis: int = 0) -> Reals:
    """As `numpy.concatenate`."""
    plain = [part for part in parts if not isinstance(part, WideArray)]
    if len(plain) == len(parts):
        return np.concatenate(plain, axis)
    return WideArray.concatenate([WideArray.of(part) for part in parts], axis)


def chosen(condition: BoolArray, numbers: Reals, otherwise: Reals) -> Reals:
    """As `numpy.where`, for finite numbers."""
    return numbers * condition + otherwise * ~condition


def significant(numbers: Reals, error: Reals) -> Reals:
    """The numbers, with zero for those that are no larger than their error."""
    return numbers * (absolute(numbers) > error)


def largest(numbers: Reals) -> Reals:
    """The largest along the second axis, which is kept with length 1."""
    top: Reals = numbers[:, :1]
    if not isinstance(numbers, WideArray):
        return np.maximum.reduce(numbers, axis=1, keepdims=True) if numbers.shape[1] > 1 else top
    if numbers.is_plain:
        return WideArray.of(largest(numbers.array))
    for at in range(1, numbers.shape[1]):
        other = numbers[:, at : at + 1]
        top = chosen(other > top, other, top)
    return top


def log(x: Reals) -> FloatArray:
    """The natural logarithm of positive numbers."""
    return x.log() if isinstance(x, WideArray) else np.log(x)


def log1p(x: Reals) -> Reals:
    """`ln(1 + x)`, which keeps an `x` of any size."""
    if not isinstance(x, WideArray):
        return np.log1p(x)
    logs = x.log()
    is_tiny, is_huge = logs < -_MOST_LOG, logs > _MOST_LOG
    ordinary = np.log1p((x * ~(is_tiny | is_huge)).array)
    return (x * is_tiny + np.where(is_huge, logs, ordinary)).narrowed()


def expm1(x: Reals) -> Reals:
    """`e**x - 1`, which keeps an `x` of any size."""
    plain = doubles(x)
    is_huge = plain > _MOST_LOG
    if not isinstance(x, WideArray) and not np.count_nonzero(is_huge):
        return np.expm1(plain)
    is_tiny = abs(plain) < _LEAST
    ordinary = np.expm1(plain * ~(is_tiny | is_huge))
    return (WideArray.exp(plain * is_huge) * is_huge + x * is_tiny + ordinary).narrowed()
