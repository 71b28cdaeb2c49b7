"""A tensor that behaves as a NumPy array, so that a formula written on arrays runs on it."""

# Any: NumPy's protocols pass on whatever its functions were given.

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, cast

import numpy as np
from torch import Tensor, is_grad_enabled

from evidframe._storage.gradients import Differentiable
from evidframe._storage.tensors import functions
from evidframe.arrays import Numbers, Shape
from evidframe.errors import NotDifferentiableError

_OUTPUT = {"out", "where"}


def _operator(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[..., Any]:
    def apply(self: TensorArray, *other: object) -> Any:
        if other and getattr(other[0], "__array_ufunc__", True) is None:
            return NotImplemented  # a wide array or an assignment, which takes over
        operands = (*other, self) if reflected else (self, *other)
        leader = (
            other[0] if other and isinstance(other[0], type(self)) else self
        )  # a subclass leads
        return leader.__array_ufunc__(ufunc, "__call__", *operands)

    return apply


class TensorArray(Differentiable):
    """A tensor of doubles that takes NumPy's operators, methods and common functions.

    Comparisons give NumPy's flags. Whatever would lose the gradient, such as `float` or
    `np.asarray`, raises `NotDifferentiableError`. Without axes it stands in for a Python number.
    """

    __slots__ = ("tensor",)
    __hash__ = None  # type: ignore[assignment]  # as for an array

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    @property
    def shape(self) -> Shape:
        return tuple(self.tensor.shape)

    @property
    def ndim(self) -> int:
        return self.tensor.ndim

    @property
    def size(self) -> int:
        return self.tensor.numel()

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(complex if self.tensor.is_complex() else float)

    @property
    def is_tracked(self) -> bool:
        """Whether PyTorch records what is computed from these numbers."""
        return self.tensor.requires_grad and is_grad_enabled()

    def item(self) -> TensorArray:
        return TensorArray(self.tensor.reshape(()))

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.ndim else self

    def __getattr__(self, name: str) -> Any:
        if name in ("real", "imag", "T"):
            return self._call("transpose" if name == "T" else name, self)
        if name in functions.ON_ONE or name in functions.STEPWISE or name == "dot":
            return functools.partial(self._call, name, self)
        raise AttributeError(f"an array with gradients has no attribute {name!r}")

    def __array_function__(
        self, function: Callable[..., Any], types: object, given: Sequence[Any], options: Any
    ) -> Any:
        if getattr(np, function.__name__, None) is not function:
            _refuse(f"{function.__module__}.{function.__name__}")
        return self._call(function.__name__, *given, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method == "reduce" and name in functions.REDUCTIONS:
            return self._call(functions.REDUCTIONS[name], *given, **{"axis": 0, **options})
        if method == "__call__" and name in functions.STEPWISE:
            return ufunc(*map(_detached, given), **options)
        if method != "__call__" or name not in functions.ELEMENTWISE or {*options} - _OUTPUT:
            _refuse(f"numpy.{name}" + ("" if method == "__call__" else f".{method}"))
        result = TensorArray(functions.ELEMENTWISE[name](*map(self._lift, given)))
        return result._written_to(**options) if options else result

    def _written_to(self, out: tuple[Any] = (0.0,), where: Any = True) -> Any:
        (target,) = out
        result = self if where is True else self._call("where", where, self, target)
        if isinstance(target, TensorArray):
            target.tensor = result.tensor
        elif isinstance(target, np.ndarray):
            # It cannot hold a tensor. `+=` goes on with the result, and other uses must show.
            target[...] = np.nan
        return result

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: object, given: Sequence[Any], options: Any = None
    ) -> Any:
        named = {name: _unwrapped(value) for name, value in (options or {}).items()}
        return _wrapped(function(*map(_unwrapped, given), **named))

    def _call(self, name: str, *given: Any, **options: Any) -> Any:
        if name in functions.ON_ONE:
            rest = map(_unwrapped, given[1:])
            return _wrapped(functions.ON_ONE[name](self._lift(given[0]), *rest, **options))
        if name in functions.ON_SEVERAL:
            return _wrapped(functions.ON_SEVERAL[name](self._lift, *given, **options))
        if name not in functions.STEPWISE:
            _refuse(f"numpy.{name}")
        return getattr(np, name)(*map(_detached, given), **options)

    def _lift(self, numbers: Any) -> Tensor:
        if isinstance(numbers, TensorArray):
            return numbers.tensor
        if isinstance(numbers, Tensor):
            return functions.in_doubles(numbers)
        return functions.from_numpy(numbers, self.tensor.device)

    def __getitem__(self, index: Any) -> TensorArray:
        return TensorArray(functions.indexed(self.tensor, index))

    def __setitem__(self, index: Any, numbers: Any) -> None:
        if functions.is_basic(index):
            self.tensor[index] = self._lift(numbers)
        else:
            places = functions.cells(self.tensor, index)
            self.tensor.put_(places, self._lift(numbers).broadcast_to(places.shape))

    def __len__(self) -> int:
        return len(self.tensor)

    def __iter__(self) -> Iterator[TensorArray]:
        return map(TensorArray, self.tensor.unbind())

    def __bool__(self) -> bool:
        return bool(self.tensor)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise NotDifferentiableError("it copies masses into a NumPy array")

    def __float__(self) -> NoReturn:
        raise NotDifferentiableError("it turns a mass into a Python number")

    __complex__ = __int__ = __float__

    def __format__(self, spec: str) -> str:
        return format(_detached(self)[()], spec)

    def __repr__(self) -> str:
        return f"TensorArray({self.tensor!r})"

    __abs__, __neg__, __pos__ = map(_operator, (np.absolute, np.negative, np.positive))
    __add__, __radd__ = _operator(np.add), _operator(np.add, reflected=True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, reflected=True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, reflected=True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, reflected=True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, reflected=True)
    __matmul__, __rmatmul__ = _operator(np.matmul), _operator(np.matmul, reflected=True)
    __lt__, __le__, __eq__ = map(_operator, (np.less, np.less_equal, np.equal))
    __gt__, __ge__, __ne__ = map(_operator, (np.greater, np.greater_equal, np.not_equal))


def as_numpy(tensor: Tensor) -> Numbers:
    """The tensor under the type that formulas are written for."""
    return cast("Numbers", TensorArray(tensor))


def _detached(value: Any) -> Any:
    value = _unwrapped(value)
    return value.numpy(force=True) if isinstance(value, Tensor) else value


def _unwrapped(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_unwrapped, value))
    return value.tensor if isinstance(value, TensorArray) else value


def _wrapped(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_wrapped, value))
    return TensorArray(value) if isinstance(value, Tensor) else value


def _refuse(function: str) -> NoReturn:
    raise NotDifferentiableError(f"it calls {function}, which has no counterpart on tensors here")
