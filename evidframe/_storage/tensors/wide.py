"""Arithmetic on tensors that cannot underflow, forwards or backwards."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from evidframe._storage.tensors import functions
from evidframe._storage.tensors.array import TensorArray, as_numpy
from evidframe._storage.tensors.wide_array import WideTensorArray
from evidframe._storage.wide import CANCELLED, WideArray
from evidframe._storage.wide_number import wide_below
from evidframe.arrays import BoolArray, FloatArray, IntArray, Numbers, Shape

_Operand: TypeAlias = WideArray | ArrayLike | Tensor

_MAX_SPAN = 500  # a gradient spans as much as its number, and both must fit in a double
_MAX_SHIFT = 900
_SINGLE_RANGE = torch.float32, torch.bfloat16
_TINY_SINGLE, _HUGE_SINGLE = 2.0**-64, 2.0**124  # a few of the latter can still be added up
_BITS = 53
_BELOW_ALL = -(2**62)
_MANY_BLOCKS = range(8, 4096)


class WideTensor(WideArray):
    """A `WideArray` whose numbers are a tensor of doubles, with their gradients.

    PyTorch does not report an underflow. So each array carries a bound on how many powers of two
    its numbers lie from 1, which is measured only when a product might leave the range. If it
    would, each number keeps a separate exponent from then on. Exponents are constants, so the
    gradients are scaled just as the numbers are.
    """

    __slots__ = ("_blocks", "_fraction", "_least", "_power", "_span")
    has_gradients = True

    def __init__(self, fraction: Tensor, power: Tensor | None = None, span: float = math.inf):
        """Hold `fraction * 2**power`, where `|log2(fraction)| <= span` unless it is zero."""
        self._fraction, self._power, self._span = fraction, power, span
        self._least = -math.inf  # no fraction is smaller, and if it is finite then so are they
        self._blocks: Sequence[WideTensor] = ()

    @classmethod
    def of_tensor(cls, tensor: Tensor) -> WideTensor:
        """Wrap a tensor of any precision."""
        wide = cls(functions.in_doubles(tensor))
        if tensor.dtype in _SINGLE_RANGE and wide._fraction.requires_grad:
            wide._measured()
            # Beside a tiny number the slope may be too large for the tensor. As infinity, it would
            # turn into NaN in the softmax that made the number. Half precision is left alone,
            # since its gradient scaler needs to see an overflow.
            if wide._least < _TINY_SINGLE:
                wide._fraction.register_hook(_within_single_range)  # type: ignore[no-untyped-call]
        return wide

    @classmethod
    def on(cls, device: torch.device, numbers: _Operand) -> WideTensor:
        """Any numbers. Those that are not yet a tensor are copied to the device."""
        if isinstance(numbers, WideTensor):
            return numbers
        if (wrapped := cls._wrapping(numbers)) is not None:
            return wrapped
        constant = WideArray.of(numbers)
        if constant.is_plain:
            array = constant.array
            if isinstance(array, TensorArray):  # put there by the constructor, and not by `of`
                return cls(array.tensor)
            return cls(functions.from_numpy(array, device))
        fraction, power = constant.split()
        power = np.where(constant.nonzero, power, 0)
        return cls(functions.from_numpy(fraction, device), functions.from_numpy(power, device), 1)

    @classmethod
    def _wrapping(cls, numbers: object) -> WideTensor | None:
        if isinstance(numbers, WideTensorArray):
            return numbers.wide
        if isinstance(numbers, TensorArray):
            numbers = numbers.tensor
        return cls.of_tensor(numbers) if isinstance(numbers, Tensor) else None

    @classmethod
    def _joining(cls, parts: Sequence[WideArray], axis: int) -> WideTensor:
        device = next(part.device for part in parts if isinstance(part, WideTensor))
        wide = [cls.on(device, part) for part in parts]
        fraction, span = torch.cat([x._fraction for x in wide], axis), max(x._span for x in wide)
        is_narrow = all(x._power is None for x in wide)
        power = None if is_narrow else torch.cat([x._powers() for x in wide], axis)
        joined = cls(fraction, power, span)
        joined._least = min(x._least for x in wide)
        return joined

    def _exponential(self) -> WideTensor:
        logs = self.tensor
        if not logs.numel() or (size := logs.detach().real.abs().max().item()) < _MAX_SPAN / 2:
            return WideTensor(logs.exp(), None, size / math.log(2) if logs.numel() else 0)
        power = (logs.detach().real / math.log(2)).nan_to_num(neginf=0).clamp(-1e15, 1e15).floor()
        return WideTensor((logs - power * math.log(2)).exp(), power)

    @property
    def device(self) -> torch.device:
        """Where the numbers are."""
        return self._fraction.device

    @property
    def tensor(self) -> Tensor:
        """The nearest doubles."""
        if self._power is None:
            return self._fraction
        fraction, power = self._normalized()
        half = (power / 2).floor()
        return _shifted(_shifted(fraction, half), power - half)

    @property
    def shape(self) -> Shape:
        return tuple(self._fraction.shape)

    @property
    def is_complex(self) -> bool:
        return self._fraction.is_complex()

    @property
    def is_plain(self) -> bool:
        return False  # the paths for plain doubles work on NumPy's memory

    @property
    def span(self) -> float:
        """A bound on how many powers of two the fractions that are not zero lie from 1."""
        return self._span

    @property
    def has_exponents(self) -> bool:
        """Whether some numbers may be beyond the range of a double."""
        return self._power is not None

    @property
    def array(self) -> Numbers:
        if (bound := wide_below.get()) and (self.has_exponents or 2 ** -self._measured() < bound):
            return cast("Numbers", WideTensorArray(self))
        return as_numpy(self.tensor)

    @property
    def nonzero(self) -> BoolArray:
        return (self._fraction != 0).numpy(force=True)

    def is_never_negative(self) -> bool:
        """Whether every number is real, finite, and 0 or more."""
        if self._least < 0:
            self._measured()
        return self._least >= 0

    def is_between(self, low: float, high: float) -> bool:
        """Whether a glance shows real numbers between two bounds, which are positive."""
        if self.has_exponents or self.is_complex or not self._fraction.numel():
            return False
        least, most = self._fraction.detach().aminmax()
        if is_within := low <= least.item() and most.item() <= high:
            self._least, self._span = low, max(-math.log2(low), math.log2(high))
        return is_within

    def detached(self) -> WideArray:
        fraction = self._fraction.numpy(force=True).copy()
        if self._power is None:
            return WideArray(fraction)
        return WideArray(fraction, self._power.long().numpy(force=True)).narrowed()

    def to_python(self) -> Any:  # Any: arrays without axes, which stand in for numbers
        return self.array.tolist()

    def split(self) -> tuple[Numbers, IntArray]:
        if self._power is None:
            return as_numpy(self._fraction), np.zeros(self.shape, dtype=np.int64)
        return as_numpy(self._fraction), self._power.long().numpy(force=True)

    def narrowed(self) -> WideTensor:
        if self._power is None:
            return self
        span = _largest(self._power) + self._measured()
        return WideTensor(self.tensor, None, span) if span < _MAX_SPAN else self

    def log(self) -> FloatArray:
        fraction = self._fraction
        logs = functions.ELEMENTWISE["log"](fraction.abs())
        return as_numpy(logs if self._power is None else logs + self._power * math.log(2))

    def relative(self) -> Numbers:
        return self.array if self._power is None else as_numpy(self._on_one_scale()[0])

    def rearranged(self, move: Callable[[Numbers], Numbers]) -> WideTensor:
        return self._moved(lambda x: WideTensor.on(x.device, move(as_numpy(x)))._fraction)

    def reshape(self, shape: Shape) -> WideTensor:
        return self if shape == self._fraction.shape else self._moved(lambda x: x.reshape(shape))

    def broadcast_to(self, shape: Shape) -> WideTensor:
        return self if shape == self._fraction.shape else self._moved(lambda x: x.expand(shape))

    def cut(self, lengths: list[int], axis: int = 0) -> list[WideTensor]:
        """Consecutive slices, whose gradients cost less together than apart."""
        fractions = self._fraction.split_with_sizes(lengths, axis)
        powers = (
            [None] * len(lengths)
            if self._power is None
            else self._power.split_with_sizes(lengths, axis)
        )
        return [WideTensor(*pair, self._span) for pair in zip(fractions, powers, strict=True)]

    def __getitem__(self, index: Any) -> WideTensor:  # Any: whatever NumPy takes as an index
        if (block := self._block(index)) is not None:
            return block[(*index[:-1], ...)]
        return self._moved(lambda x: functions.indexed(x, index))

    def _block(self, index: Any) -> WideTensor | None:
        """The columns that an index ends in, if they are one of many that `blocks` goes through.

        The gradient of a slice is as large as the whole, so slicing block after block would take
        quadratic time. They are cut all at once instead, and kept for the next call.
        """
        is_tracked = self._fraction.requires_grad and torch.is_grad_enabled()
        if not is_tracked or self._fraction.ndim != 2:
            return None
        parts = [part for part in index if part is not None] if type(index) is tuple else []
        if [*map(type, parts)] != [slice, slice] or index[-1] is None:
            return None
        columns = self.shape[1]
        picked = range(*parts[1].indices(columns))
        start, size = picked.start, len(picked)
        is_inner_block = size and picked.step == 1 and picked.stop < columns and not start % size
        if not is_inner_block or columns // size not in _MANY_BLOCKS:
            return None
        if not self._blocks or self._blocks[0].shape[1] != size:
            self._blocks = self.cut([min(size, columns - at) for at in range(0, columns, size)], 1)
        return self._blocks[start // size]

    def __len__(self) -> int:
        return self._fraction.shape[0]

    def sum(self) -> WideTensor:
        terms, power = (self._fraction, None) if self._power is None else self._on_one_scale()
        return self._added(terms, power, lambda x: x.sum(0))

    def with_last(self, number: int) -> WideTensor:
        """With one more entry along the first axis, which holds a positive whole number."""
        last = self._fraction.new_full((1, *self.shape[1:]), number)
        joined = self._joining([self, WideTensor(last, span=math.log2(number))], 0)
        joined._least = min(self._least, number)
        return joined

    def over(self, total: WideTensor) -> WideTensor:
        """The numbers over their own sum, which is not zero. What is known of their signs stays."""
        shares = self / total
        shares._least = 0 if self._least >= 0 else -math.inf
        return shares

    def prod(self) -> WideTensor:
        factors = self
        while half := len(factors) // 2:
            first, second, rest = factors.cut([half, half, len(factors) % 2])
            factors = self._joining([first * second, rest], 0)
        return factors[0]

    def scatter(self, groups: IntArray, count: int) -> WideTensor:
        places, shape = functions.as_index(groups, self.device), (count, self.shape[1])
        cells = (places[:, None] if groups.ndim == 1 else places).expand(self.shape)

        def add(terms: Tensor) -> Tensor:
            zeros = terms.new_zeros(shape)
            if groups.ndim == 1:
                return zeros.index_add_(0, places, terms)
            return zeros.scatter_add_(0, cells, terms)

        if self._power is None:
            return self._added(self._fraction, None, add)
        fraction, power = self._normalized()
        ranks = _ranks(fraction, power)
        best = ranks.new_zeros(shape).scatter_reduce_(0, cells, ranks, "amax", include_self=False)
        top = _power_of_rank(best)
        return self._added(_shifted(fraction, power - top.gather(0, cells)), top, add)

    def summed_by(self, add: Callable[[Tensor], Tensor]) -> WideTensor:
        """Apply a function that adds up entries along the first axis. There are no exponents."""
        return self._added(self._fraction, None, add)

    def __abs__(self) -> WideTensor:
        if self.is_complex:
            return WideTensor(self._fraction.abs(), self._power, self._span)
        # The sign of 0 counts as positive, so that a mass of zero keeps its gradient.
        fraction = torch.where(self._fraction < 0, -self._fraction, self._fraction)
        return WideTensor(fraction, self._power, self._span)

    def __neg__(self) -> WideTensor:
        return WideTensor(-self._fraction, self._power, self._span + _BITS)  # a sum may now cancel

    def __add__(self, other: _Operand) -> WideTensor:
        other = WideTensor.on(self.device, other)
        if self._power is None is other._power and not (self.is_complex or other.is_complex):
            span = max(self._span, other._span) + 1
            return WideTensor(self._fraction + other._fraction, None, span)
        shape = (1, *np.broadcast_shapes(self.shape, other.shape))
        return self._joining([self.broadcast_to(shape), other.broadcast_to(shape)], 0).sum()

    def __mul__(self, other: _Operand) -> WideTensor:
        return self._times(other, operator.mul, operator.add)

    def __truediv__(self, other: _Operand) -> WideTensor:
        return self._times(other, operator.truediv, operator.sub)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rtruediv__(self, other: _Operand) -> WideTensor:
        return WideTensor.on(self.device, other) / self

    def __rsub__(self, other: _Operand) -> WideTensor:
        return -self + other

    def __pow__(self, power: float) -> WideTensor:
        fraction, own = self._normalized()
        whole, raised = (own * power).floor(), np.power(as_numpy(fraction), power)
        rest = WideTensor((own * power - whole).exp2(), whole, 1)
        return (rest * raised).narrowed()

    def __lt__(self, other: _Operand) -> BoolArray:
        return ((self + -WideTensor.on(self.device, other))._fraction < 0).numpy(force=True)

    def __gt__(self, other: _Operand) -> BoolArray:
        return WideTensor.on(self.device, other) < self

    def __repr__(self) -> str:
        power = "" if self._power is None else f", {self._power!r}"
        return f"WideTensor({self._fraction!r}{power})"

    def __reduce__(self) -> tuple[type[WideTensor], tuple[object, ...]]:
        return WideTensor, (self._fraction, self._power, self._span)

    def _times(
        self,
        other: _Operand,
        operation: Callable[[Tensor, Tensor], Tensor],
        on_powers: Callable[[Tensor, Tensor], Tensor],
    ) -> WideTensor:
        other = WideTensor.on(self.device, other)
        if self._power is None is other._power:
            span = self._span + other._span
            if span <= _MAX_SPAN or (span := self._measured() + other._measured()) <= _MAX_SPAN:
                return WideTensor(operation(self._fraction, other._fraction), None, span)
        (left, left_power), (right, right_power) = self._normalized(), other._normalized()
        return WideTensor(operation(left, right), on_powers(left_power, right_power))

    def _moved(self, move: Callable[[Tensor], Tensor]) -> WideTensor:
        power = None if self._power is None else move(self._power)
        return WideTensor(move(self._fraction), power, self._span)

    def _measured(self) -> float:
        """The span as it really is. The same look shows the least number."""
        numbers, is_complex = self._fraction.detach(), self.is_complex
        if not numbers.numel():
            self._least = -math.inf if is_complex else 0
            return 0
        numbers = numbers.abs() if is_complex else numbers
        least, most = map(Tensor.item, numbers.aminmax())
        self._least = least if most < math.inf and not is_complex else -math.inf
        if not least > 0:
            moduli = numbers.abs().masked_fill_(numbers == 0, 1)
            least, most = map(Tensor.item, moduli.aminmax())
        self._span = max(-math.log2(least), math.log2(most))
        return self._span

    def _powers(self) -> Tensor:
        return torch.zeros_like(self._fraction.real) if self._power is None else self._power

    def _normalized(self) -> tuple[Tensor, Tensor]:
        """Fractions near 1, and their exponents. A zero keeps its own, for its gradient's sake."""
        shift = self._fraction.detach().abs().frexp().exponent.clamp_min(-_MAX_SHIFT).double()
        power = shift if self._power is None else self._power + shift
        return self._fraction * (-shift).exp2(), power

    def _on_one_scale(self) -> tuple[Tensor, Tensor | None]:
        """The numbers over the largest power of two along the first axis, and that exponent."""
        if not len(self):
            return self._fraction, None
        fraction, power = self._normalized()
        top = _power_of_rank(_ranks(fraction, power).amax(0))
        return _shifted(fraction, power - top), top

    def _added(
        self, terms: Tensor, power: Tensor | None, add: Callable[[Tensor], Tensor]
    ) -> WideTensor:
        total = add(terms)
        if total.is_complex():  # terms that cancel give zero, not a phantom
            phantom = total.detach()
            total = total - phantom * (phantom.abs() <= CANCELLED * add(terms.detach().abs()))
        elif power is None:
            return WideTensor(total, None, self._span + len(self).bit_length())
        return WideTensor(total, power)


def _within_single_range(gradient: Tensor | None) -> Tensor | None:
    return None if gradient is None else gradient.clamp(-_HUGE_SINGLE, _HUGE_SINGLE)


def _ranks(fraction: Tensor, power: Tensor) -> Tensor:
    """The exponents as whole numbers, with those of zeros below all others but still in order."""
    return power.long() + (fraction == 0) * _BELOW_ALL


def _power_of_rank(ranks: Tensor) -> Tensor:
    return (ranks - (ranks < _BELOW_ALL // 2) * _BELOW_ALL).double()


def _shifted(fraction: Tensor, shift: Tensor) -> Tensor:
    """`fraction * 2**shift`. Only a zero meets the cap, which keeps its gradient finite."""
    return fraction * shift.clamp_max(_MAX_SHIFT).exp2()


def _largest(numbers: Tensor) -> float:
    return numbers.abs().max().item() if numbers.numel() else 0
