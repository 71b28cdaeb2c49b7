"""Arithmetic that cannot underflow."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage.gradients import Differentiable
from evidframe._storage.wide_number import WideNumber, parts_of, wide_below, wide_number
from evidframe.arrays import BoolArray, FloatArray, IntArray, Numbers, Shape

_ZERO_EXPONENT = -(2**60)  # below any other, so that a zero never sets the scale of a sum
_DOUBLE_EXPONENTS = 1000  # within this, a number is safely a normal double
_HALVINGS = 1000  # each factor can halve a mantissa, and this many leave it in range
CANCELLED = 2e-15  # a complex sum this small against its terms is round-off
_FEW_GROUPS = 64  # up to here, a matrix product adds rows faster than indexing does

_SUBCLASSES: list[type[WideArray]] = []


class WideArray:
    """An array of real or complex numbers with a practically unlimited range.

    It holds plain doubles until the processor reports that a product underflows. From then on
    each number keeps a separate binary exponent, so the usual case pays nothing for the range.

    Arithmetic and comparisons work as on arrays. NumPy's functions take its `array`.

    Examples:
        >>> tiny = WideArray.of(1e-200)
        >>> float((tiny * tiny / tiny).array)
        1e-200
    """

    __slots__ = ("_exponent", "_mantissa")
    __array_ufunc__ = None  # makes `array * wide` call __rmul__

    has_gradients: ClassVar[bool] = False
    """Whether the numbers carry gradients. A zero then has one too, and is more than padding."""

    # A subclass holds the numbers of another array library. It defines the three hooks below, and
    # overrides the properties and the arithmetic. Python gives its reflected operators the lead.

    def __init_subclass__(cls) -> None:
        _SUBCLASSES.append(cls)

    @classmethod
    def _wrapping(cls, numbers: object) -> WideArray | None:
        """The numbers in this subclass, or None if they are not of its library."""
        raise NotImplementedError

    @classmethod
    def _joining(cls, parts: Sequence[WideArray], axis: int) -> WideArray:
        """`concatenate`, when some of the parts are of this subclass."""
        raise NotImplementedError

    def _exponential(self) -> WideArray:
        """`exp`, when the powers are of this subclass."""
        raise NotImplementedError

    def __init__(self, mantissa: Numbers, exponent: IntArray | None = None) -> None:
        """Hold `mantissa * 2**exponent`, without copying plain doubles."""
        if exponent is not None:
            mantissa, shift = _frexp(mantissa)
            exponent = np.where(mantissa == 0, _ZERO_EXPONENT, exponent + shift)
        self._mantissa = mantissa
        self._exponent = exponent

    @classmethod
    def of(cls, numbers: WideArray | ArrayLike) -> WideArray:
        """Wrap any numbers."""
        if isinstance(numbers, WideArray):
            return numbers
        if type(numbers) is float or (type(numbers) is np.ndarray and numbers.dtype == float):
            return WideArray(np.asarray(numbers))
        listed: list[Any] = numbers if isinstance(numbers, list) else [numbers]
        if any(isinstance(number, WideNumber) for number in listed):
            fractions, exponents = zip(*map(parts_of, listed), strict=True)
            wide = WideArray(np.array(fractions), np.array(exponents)).narrowed()
            return wide if isinstance(numbers, list) else wide.reshape(())
        for subclass in _SUBCLASSES:
            if (wrapped := subclass._wrapping(numbers)) is not None:
                return wrapped
        array = np.asarray(numbers)
        return WideArray(array.astype(complex if array.dtype.kind == "c" else float, copy=False))

    @classmethod
    def exp(cls, logs: ArrayLike) -> WideArray:
        """`e` to real or complex powers, however far from zero."""
        if isinstance(logs, Differentiable):
            return cls.of(logs)._exponential()
        logs = np.asarray(logs)
        try:
            with np.errstate(under="raise", over="raise"):
                return cls(np.exp(logs))
        except FloatingPointError:
            exponent = np.floor(np.clip(logs.real, -1e15, 1e15) / math.log(2))
            with np.errstate(under="ignore"):
                return cls(np.exp(logs - exponent * math.log(2)), exponent.astype(np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[WideArray], axis: int = 0) -> WideArray:
        """Join arrays along an existing axis."""
        if len(parts) == 1:
            return parts[0]
        for subclass in _SUBCLASSES:
            if any(isinstance(part, subclass) for part in parts):
                return subclass._joining(parts, axis)
        if all(part._exponent is None for part in parts):
            return cls(np.concatenate([part._mantissa for part in parts], axis))
        mantissas, exponents = zip(*(part.split() for part in parts), strict=True)
        return cls._trusted(np.concatenate(mantissas, axis), np.concatenate(exponents, axis))

    @classmethod
    def product(cls, factors: Iterable[WideArray]) -> WideArray:
        """The product of one or more arrays of one shape, faster than repeated `*`."""
        remaining = iter(factors)
        result = next(remaining)
        for factor in remaining:
            result = result * factor
            if type(result) is WideArray and result._exponent is not None:
                break
        else:
            return result
        mantissa, exponent = result._mantissa, result._exponent
        for count, factor in enumerate(remaining, start=1):
            if type(factor) is not WideArray:
                return math.prod(remaining, start=cls(mantissa, exponent) * factor)
            fraction, shift = factor._fractions()
            mantissa, exponent = mantissa * fraction, exponent + shift
            if count % _HALVINGS == 0:
                mantissa, exponent = cls(mantissa, exponent).split()
        return cls(mantissa, exponent)

    @classmethod
    def _trusted(cls, mantissa: Numbers, exponent: IntArray) -> WideArray:
        wide = cls(mantissa)
        wide._exponent = exponent
        return wide

    @property
    def shape(self) -> Shape:
        """The shape of the array."""
        return self._mantissa.shape

    @property
    def is_complex(self) -> bool:
        """Whether the numbers are complex."""
        return self._mantissa.dtype.kind == "c"

    @property
    def is_plain(self) -> bool:
        """Whether the numbers are held as doubles, so that `array` loses nothing."""
        return self._exponent is None

    @property
    def array(self) -> Numbers:
        """The nearest doubles. Numbers below 5e-324 become zero."""
        return self._mantissa if self._exponent is None else _ldexp(self._mantissa, self._exponent)

    @property
    def nonzero(self) -> BoolArray:
        """Where the numbers are not zero, however small."""
        nonzero: BoolArray = self._mantissa != 0
        return nonzero

    def to_python(self) -> Any:  # Any: a float or a complex number, or a list of them
        """One number or one axis as Python's numbers. Within `one_case` the small ones are wide."""
        plain, bound = self.array.tolist(), wide_below.get()
        if not bound:
            return plain
        if not self.shape:
            return self.reshape((1,)).to_python()[0]
        if min(map(abs, plain), default=1) >= bound:
            return plain
        parts = zip(plain, *(part.tolist() for part in self.split()), strict=True)
        return [x if abs(x) >= bound else wide_number(*exact) for x, *exact in parts]

    def detached(self) -> WideArray:
        """The numbers without gradients, for choices that a slight change in them cannot alter."""
        return self

    def split(self) -> tuple[Numbers, IntArray]:
        """Mantissas and binary exponents, from which the constructor rebuilds the array exactly."""
        if self._exponent is not None:
            return self._mantissa, self._exponent
        mantissa, shift = _frexp(self._mantissa)
        return mantissa, np.where(mantissa == 0, np.int64(_ZERO_EXPONENT), shift)

    def narrowed(self) -> WideArray:
        """The same numbers, as plain doubles if they all fit."""
        if self._exponent is None:
            return self
        fits = (np.abs(self._exponent) < _DOUBLE_EXPONENTS) | (self._mantissa == 0)
        return WideArray(self.array) if fits.all() else self

    def log(self) -> FloatArray:
        """The natural logarithm of each modulus; minus infinity for zero."""
        with np.errstate(divide="ignore"):
            logs: FloatArray = np.log(np.abs(self._mantissa))
        return logs if self._exponent is None else logs + self._exponent * math.log(2)

    def relative(self) -> Numbers:
        """Doubles in the same proportions along the first axis, scaled to be in range."""
        if self._exponent is None:
            return self._mantissa
        return _ldexp(self._mantissa, self._exponent - self._exponent.max(axis=0))

    def rearranged(self, move: Callable[[Numbers], Numbers]) -> WideArray:
        """Apply a function that only moves elements about, such as a transpose."""
        if self._exponent is None:
            return WideArray(move(self._mantissa))
        return WideArray._trusted(move(self._mantissa), move(self._exponent))

    def reshape(self, shape: Shape) -> WideArray:
        """The same numbers in another shape."""
        if self._exponent is None:
            return WideArray(self._mantissa.reshape(shape))
        return WideArray._trusted(self._mantissa.reshape(shape), self._exponent.reshape(shape))

    def broadcast_to(self, shape: Shape) -> WideArray:
        """The numbers repeated to fill a shape, without copying them."""
        return self.rearranged(lambda array: np.broadcast_to(array, shape))

    def sum(self) -> WideArray:
        """The sum along the first axis."""
        if self._exponent is None:
            return WideArray(_add(self._mantissa, lambda terms: terms.sum(axis=0)))
        top = self._exponent.max(axis=0, initial=_ZERO_EXPONENT)
        scaled = WideArray(_ldexp(self._mantissa, self._exponent - top))
        return WideArray(scaled.sum()._mantissa, top)

    def prod(self) -> WideArray:
        """The product along the first axis."""
        runs = (self[start : start + _HALVINGS] for start in range(0, len(self), _HALVINGS))
        return WideArray.product(
            WideArray(mantissa.prod(axis=0), exponent.sum(axis=0, dtype=np.int64))
            for mantissa, exponent in map(WideArray._fractions, runs)
        ).narrowed()

    def _fractions(self) -> tuple[Numbers, IntArray]:
        """Like `split`, with exponents that can be added up: a zero has 0."""
        if self._exponent is None:
            return _frexp(self._mantissa)
        return self._mantissa, np.where(self.nonzero, self._exponent, 0)

    def scatter(self, groups: IntArray, count: int) -> WideArray:
        """Add the rows of a matrix into `count` rows.

        Args:
            groups: The row to add to: one for each row, or one for each element.
            count: How many rows the result has.
        """
        if self._exponent is None:
            return WideArray(_add(self._mantissa, lambda terms: _scatter(terms, groups, count)))
        columns = self.shape[1]
        cells = _cells(groups, columns)
        top = np.full(count * columns, _ZERO_EXPONENT)
        np.maximum.at(top, cells.ravel(), self._exponent.ravel())
        scaled = WideArray(_ldexp(self._mantissa, self._exponent - top[cells]))
        return WideArray(scaled.scatter(groups, count)._mantissa, top.reshape(count, columns))

    def __len__(self) -> int:
        return len(self._mantissa)

    def __getitem__(self, index: Any) -> WideArray:  # Any: whatever NumPy takes as an index
        if type(index) is np.ndarray and index.dtype == np.int64:  # faster than indexing
            return self.rearranged(lambda array: array.take(index, axis=0))
        return self.rearranged(lambda array: array[index])

    def __abs__(self) -> WideArray:
        return WideArray(np.abs(self._mantissa), self._exponent)

    def __add__(self, other: WideArray | ArrayLike) -> WideArray:
        other = WideArray.of(other)
        if self.is_plain and other.is_plain and not (self.is_complex or other.is_complex):
            return WideArray(self._mantissa + other._mantissa)
        shape = (1, *np.broadcast_shapes(self.shape, other.shape))
        return WideArray.concatenate([self.broadcast_to(shape), other.broadcast_to(shape)]).sum()

    def __mul__(self, other: WideArray | ArrayLike) -> WideArray:
        return self._scaled(WideArray.of(other), np.multiply, np.add)

    def __truediv__(self, other: WideArray | ArrayLike) -> WideArray:
        return self._scaled(WideArray.of(other), np.divide, np.subtract)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> WideArray:
        return WideArray(-self._mantissa, self._exponent)

    def __sub__(self, other: WideArray | ArrayLike) -> WideArray:
        return self + -WideArray.of(other)

    def __rsub__(self, other: ArrayLike) -> WideArray:
        return -self + other

    def __rtruediv__(self, other: ArrayLike) -> WideArray:
        return WideArray.of(other) / self

    def __pow__(self, power: float) -> WideArray:
        mantissa, exponent = self._fractions()
        whole, rest = np.divmod(exponent * float(power), 1)
        return WideArray(mantissa**power * 2**rest, whole.astype(np.int64)).narrowed()

    def __lt__(self, other: WideArray | ArrayLike) -> BoolArray:
        return np.less((self - other)._mantissa, 0)

    def __gt__(self, other: WideArray | ArrayLike) -> BoolArray:
        return np.greater((self - other)._mantissa, 0)

    def __le__(self, other: WideArray | ArrayLike) -> BoolArray:
        return ~(self > other)

    def __ge__(self, other: WideArray | ArrayLike) -> BoolArray:
        return ~(self < other)

    # The ignores: as in NumPy, these two compare element by element.
    def __ne__(self, other: WideArray | ArrayLike) -> BoolArray:  # type: ignore[override]
        return (self - other).nonzero

    def __eq__(self, other: WideArray | ArrayLike) -> BoolArray:  # type: ignore[override]
        return ~(self != other)

    def __bool__(self) -> bool:
        return bool(self.nonzero)

    def _scaled(self, other: WideArray, operation: np.ufunc, on_exponents: np.ufunc) -> WideArray:
        if self._exponent is None and other._exponent is None:
            try:
                return WideArray(_in_range(operation, self._mantissa, other._mantissa))
            except FloatingPointError:
                pass
        (left, left_exponent), (right, right_exponent) = self.split(), other.split()
        return WideArray(operation(left, right), on_exponents(left_exponent, right_exponent))

    def __repr__(self) -> str:
        exponent = "" if self._exponent is None else f", {self._exponent!r}"
        return f"WideArray({self._mantissa!r}{exponent})"


@np.errstate(under="raise", over="raise")  # twice as quick as a `with` block
def _in_range(operation: np.ufunc, left: Numbers, right: Numbers) -> Numbers:
    result: Numbers = operation(left, right)
    return result


def _frexp(numbers: Numbers) -> tuple[Numbers, IntArray]:
    if numbers.dtype.kind != "c":
        mantissa, exponent = np.frexp(numbers)
        return mantissa, exponent
    _, exponent = np.frexp(np.abs(numbers))
    return _ldexp(numbers, -exponent), exponent


def _ldexp(mantissa: Numbers, exponent: IntArray) -> Numbers:
    shift = np.clip(exponent, -1100, 1100).astype(np.intc)
    with np.errstate(under="ignore"):
        scaled: Numbers = np.ldexp(mantissa.real, shift)
        if mantissa.dtype.kind == "c":
            scaled = scaled + 1j * np.ldexp(mantissa.imag, shift)
    return scaled


def _add(terms: Numbers, summation: Callable[[Numbers], Numbers]) -> Numbers:
    """Apply a real summation. Complex terms that cancel give zero, not a phantom."""
    if terms.dtype.kind != "c":
        return summation(terms)
    total = summation(terms.real) + 1j * summation(terms.imag)
    return np.where(np.abs(total) <= CANCELLED * summation(np.abs(terms)), 0, total)


def _scatter(terms: FloatArray, groups: IntArray, count: int) -> Numbers:
    columns = terms.shape[1]
    if (
        groups.ndim == 1
        and columns > 1
        and len(groups) <= count
        and (groups[1:] > groups[:-1]).all()
    ):
        totals: Numbers = np.zeros((count, columns))
        totals[groups] = terms
    elif groups.ndim == 1 and columns > 4 and count <= _FEW_GROUPS:
        totals = (groups == np.arange(count)[:, None]).astype(float) @ terms
    else:
        totals = np.zeros(count * columns)
        np.add.at(totals, _cells(groups, columns).ravel(), terms.ravel())
    return totals.reshape(count, columns)


def _cells(groups: IntArray, columns: int) -> IntArray:
    """The place of each term in the flattened result."""
    rows = groups[:, None] if groups.ndim == 1 else groups
    if columns == 1:
        return rows
    cells = rows * columns
    return np.add(cells, np.arange(columns), out=cells if groups.ndim > 1 else None)
