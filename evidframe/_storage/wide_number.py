"""Python numbers that cannot underflow, for formulas that are written for one case."""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np

from evidframe.arrays import Real

Number: TypeAlias = Any  # Any: a float or a complex number, wide or not
_Parts: TypeAlias = tuple[Number, int]

_LEAST_EXPONENT, _MOST_EXPONENT = -1021, 1023
wide_below: ContextVar[float] = ContextVar("wide_below", default=0.0)
"""Masses that are smaller than this are read as wide numbers."""


@contextlib.contextmanager
def without_underflow(factors: int) -> Iterator[None]:
    """In the block, masses come as numbers of which this many can be multiplied without loss."""
    token = wide_below.set(max(wide_below.get(), 1e-300 ** (1 / factors)))
    try:
        yield
    finally:
        wide_below.reset(token)


def as_read(number: Number) -> Real:
    """A mass as a query gives it: wide if it is small and the caller wants no underflow."""
    read: Real = number if abs(number) >= wide_below.get() else wide_number(number, 0)
    return read


def parts_of(number: Number) -> _Parts:
    """A fraction of modulus below 1, and a binary exponent."""
    if isinstance(number, WideNumber):
        return number.parts
    if isinstance(number, complex):
        exponent = math.frexp(abs(number))[1]
        return _shifted(number, -exponent), exponent
    return math.frexp(number)


def _shifted(number: Number, exponent: int) -> Number:
    if isinstance(number, complex):
        return complex(math.ldexp(number.real, exponent), math.ldexp(number.imag, exponent))
    return math.ldexp(number, exponent)


def wide_number(number: Number, exponent: int) -> Number:
    """`number * 2**exponent`."""
    if not number or not math.isfinite(abs(number)):
        return number
    fraction, shift = parts_of(number)
    exponent += shift
    kind = WideComplex if isinstance(fraction, complex) else WideFloat
    wide = kind(_shifted(fraction, min(max(exponent, _LEAST_EXPONENT), _MOST_EXPONENT)))
    wide.parts = fraction, exponent
    return wide


def _add(left: _Parts, right: _Parts) -> Number:
    (x, e), (y, f) = left, right
    top = e if not y else f if not x else max(e, f)
    return wide_number(_shifted(x, min(e - top, 0)) + _shifted(y, min(f - top, 0)), top)


def _subtract(left: _Parts, right: _Parts) -> Number:
    return _add(left, (-right[0], right[1]))


def _multiply(left: _Parts, right: _Parts) -> Number:
    return wide_number(left[0] * right[0], left[1] + right[1])


def _divide(left: _Parts, right: _Parts) -> Number:
    return wide_number(left[0] / right[0], left[1] - right[1])


def _operator(
    on_parts: Callable[[_Parts, _Parts], Number], *, reflected: bool = False
) -> Callable[[WideNumber, Number], Number]:
    def method(self: WideNumber, other: Number) -> Number:
        if isinstance(other, np.ndarray):
            each = [method(self, number) for number in other.ravel().tolist()]
            return np.array(each).reshape(other.shape) if other.ndim else each[0]
        if not isinstance(other, float | int | complex | np.number):
            return NotImplemented
        mine, theirs = self.parts, parts_of(other)
        return on_parts(theirs, mine) if reflected else on_parts(mine, theirs)

    return method


def _comparison(compare: Callable[[Number, int], bool]) -> Callable[[WideNumber, Number], Number]:
    return _operator(lambda left, right: compare(parts_of(_subtract(left, right))[0], 0))


class WideNumber:
    """A number whose arithmetic and comparisons keep a separate binary exponent.

    It is also a `float` or a `complex`, so functions such as `math.log` take it. They see the
    nearest double that is neither zero nor infinite.
    """

    __slots__ = ()
    __array_priority__ = 1  # makes `np.float64(2) * wide` call __rmul__
    parts: _Parts

    __add__ = __radd__ = _operator(_add)
    __mul__ = __rmul__ = _operator(_multiply)
    __sub__, __rsub__ = _operator(_subtract), _operator(_subtract, reflected=True)
    __truediv__, __rtruediv__ = _operator(_divide), _operator(_divide, reflected=True)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)

    def __hash__(self) -> int:
        return hash(_shifted(self.parts[0], min(self.parts[1], _MOST_EXPONENT)))

    def __neg__(self) -> Number:
        return wide_number(-self.parts[0], self.parts[1])

    def __pos__(self) -> Number:
        return self

    def conjugate(self) -> Number:
        """The complex conjugate."""
        return wide_number(self.parts[0].conjugate(), self.parts[1])

    @property
    def real(self) -> Number:
        """The real part."""
        return wide_number(self.parts[0].real, self.parts[1])

    @property
    def imag(self) -> Number:
        """The imaginary part."""
        return wide_number(self.parts[0].imag, self.parts[1])

    def __abs__(self) -> Number:
        return wide_number(abs(self.parts[0]), self.parts[1])

    def __pow__(self, power: Number, modulus: None = None) -> Number:
        whole, rest = divmod(self.parts[1] * power, 1)
        return wide_number(self.parts[0] ** power * 2.0**rest, int(whole))


class WideFloat(WideNumber, float):
    """A real `WideNumber`."""


class WideComplex(WideNumber, complex):
    """A complex `WideNumber`."""
