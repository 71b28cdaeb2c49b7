"""NumPy's functions, under their names and with their arguments, on tensors of doubles.

Where a derivative is infinite, as that of a root at 0, it counts as 0. Otherwise it would turn
into NaN even in the cells that a formula goes on to discard.
"""

# Any: these take whatever the NumPy function of the same name takes.

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

_Axes: TypeAlias = int | tuple[int, ...] | None


def in_doubles(tensor: Tensor) -> Tensor:
    """The tensor in double precision."""
    dtype = torch.complex128 if tensor.is_complex() else torch.float64
    return tensor.to(dtype, memory_format=torch.contiguous_format)


def from_numpy(numbers: ArrayLike, device: torch.device) -> Tensor:
    """A copy of NumPy's numbers, as doubles on a device."""
    array = np.asarray(numbers)
    doubles = array.astype(complex if array.dtype.kind == "c" else float, "C", "same_kind")
    return torch.from_numpy(doubles).to(device)


def as_index(places: ArrayLike, device: torch.device) -> Tensor:
    """NumPy's whole numbers as an index on a device."""
    return torch.from_numpy(np.array(places, dtype=np.int64, order="C")).to(device)


def indexed(tensor: Tensor, index: Any) -> Tensor:
    """`tensor[index]` by NumPy's rules, which are not quite those of PyTorch."""
    if is_basic(index):
        return tensor[index]
    if type(index) is not np.ndarray or index.ndim != 1 or not len(index):
        return tensor.take(cells(tensor, index))
    rows = np.arange(tensor.shape[0])[index]
    if index.dtype == bool and len(rows) and rows[-1] - rows[0] < len(rows):  # one run, so no copy
        return tensor if len(rows) == len(index) else tensor[rows.item(0) : rows.item(-1) + 1]
    return tensor.index_select(0, as_index(rows, tensor.device))


def is_basic(index: object) -> bool:
    """Whether an index has only positions, forward slices and new axes."""
    return all(
        part is None or part is ... or type(part) is int or _is_forward(part)
        for part in (index if type(index) is tuple else (index,))
    )


def _is_forward(part: object) -> bool:
    return type(part) is slice and (part.step or 1) > 0


def cells(tensor: Tensor, index: Any) -> Tensor:
    """The places in the flattened tensor that a NumPy index picks."""
    return as_index(np.arange(tensor.numel()).reshape(tensor.shape)[index], tensor.device)


def _flat_at_zero(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """The function's values, with no gradient where `x` is zero."""
    if not (is_zero := x == 0).any():
        return function(x)
    return torch.where(is_zero, function(x).detach(), function(x.masked_fill(is_zero, 1)))


def _divide(x: Tensor, y: Tensor) -> Tensor:
    return _flat_at_zero(lambda divisor: x / divisor, y)


def _power(x: Tensor, power: Tensor) -> Tensor:
    return x**power if (power.real >= 1).all() else _flat_at_zero(lambda base: base**power, x)


def _promoting(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """For the products that refuse a mixture of real and complex tensors."""

    def promoted(*operands: Tensor) -> Tensor:
        is_complex = any(x.is_complex() for x in operands)
        return function(*(x.to(torch.complex128) if is_complex else x for x in operands))

    return promoted


ELEMENTWISE: dict[str, Callable[..., Tensor]] = {
    "absolute": torch.abs,
    "add": torch.add,
    "conjugate": torch.conj,
    "cos": torch.cos,
    "divide": _divide,
    "exp": torch.exp,
    "exp2": torch.exp2,
    "expm1": torch.expm1,
    "log": functools.partial(_flat_at_zero, torch.log),
    "log10": functools.partial(_flat_at_zero, torch.log10),
    "log1p": torch.log1p,
    "log2": functools.partial(_flat_at_zero, torch.log2),
    "logaddexp": torch.logaddexp,
    "matmul": _promoting(torch.matmul),
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "multiply": torch.mul,
    "negative": torch.neg,
    "positive": torch.positive,
    "power": _power,
    "reciprocal": functools.partial(_flat_at_zero, torch.reciprocal),
    "sin": torch.sin,
    "sqrt": functools.partial(_flat_at_zero, torch.sqrt),
    "square": torch.square,
    "subtract": torch.sub,
    "tanh": torch.tanh,
}
"""The universal functions. Every operand is a tensor."""

REDUCTIONS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
"""The function that each `reduce` stands for."""

STEPWISE = frozenset(
    {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "isclose", "allclose"}
    | {
        "array_equal",
        "isfinite",
        "isinf",
        "isnan",
        "isneginf",
        "iscomplexobj",
        "sign",
        "floor",
        "ceil",
    }
    | {
        "all",
        "any",
        "argmax",
        "argmin",
        "argpartition",
        "argsort",
        "count_nonzero",
        "flatnonzero",
        "nonzero",
    }
    | {"shape", "ndim", "size", "ones_like", "zeros_like"}
)
"""Functions whose derivative is zero wherever they have one, so NumPy itself may compute them."""


def _reduction(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduce(x: Tensor, axis: _Axes = None, *, keepdims: bool = False) -> Tensor:
        return function(x, tuple(range(x.ndim)) if axis is None else axis, keepdims)

    return reduce


def _extreme(function: Callable[..., Tensor], bound: Callable[..., Tensor]) -> Callable[..., Any]:
    def extreme(x: Tensor, axis: _Axes = None, *, initial: Any = None, **options: bool) -> Any:
        if initial is not None and axis is None and not x.numel():
            return initial
        found = _reduction(function)(x, axis, **options)
        return found if initial is None else bound(found, initial)

    return extreme


def _prod(x: Tensor, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    return x.prod() if axis is None else x.prod(axis, keepdims)


def _lengths(given: Sequence[Any]) -> tuple[int, ...]:
    """Lengths or axes, which NumPy takes in a tuple or one by one."""
    return tuple(given[0] if len(given) == 1 and isinstance(given[0], Sequence) else given)


def _transpose(x: Tensor, *axes: Any) -> Tensor:
    return x.permute(_lengths(axes) or tuple(reversed(range(x.ndim))))


def _astype(x: Tensor, dtype: Any, *, casting: str = "", copy: bool = True) -> Tensor:
    kinds = {np.dtype(float): torch.float64, np.dtype(complex): torch.complex128}
    if np.dtype(dtype) not in kinds:
        raise TypeError(f"numbers of the type {np.dtype(dtype)} have no gradient")
    return x.to(kinds[np.dtype(dtype)], copy=copy)


def _take(x: Tensor, places: Any, axis: int | None = None) -> Tensor:
    if axis is None:
        return indexed(x.reshape(-1), places)
    return indexed(x, (*(slice(None),) * (axis % x.ndim), places))


def _take_along_axis(x: Tensor, places: Any, axis: int = -1) -> Tensor:
    return x.take_along_dim(as_index(places, x.device), axis)


def _clip(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    return x.clamp(*(b if isinstance(b, Tensor) else from_numpy(b, x.device) for b in (low, high)))


ON_ONE: dict[str, Callable[..., Any]] = {
    "angle": torch.angle,
    "asarray": lambda x: x,
    "astype": _astype,
    "broadcast_to": lambda x, shape: x.broadcast_to(_lengths([shape])),
    "clip": _clip,
    "conj": torch.conj,
    "copy": lambda x: x.clone(memory_format=torch.contiguous_format),
    "cumprod": lambda x, axis=None: x.ravel().cumprod(0) if axis is None else x.cumprod(axis),
    "cumsum": lambda x, axis=None: x.ravel().cumsum(0) if axis is None else x.cumsum(axis),
    "diagonal": lambda x, offset=0, axis1=0, axis2=1: x.diagonal(offset, axis1, axis2),
    "expand_dims": lambda x, axis: x.unsqueeze(axis),
    "imag": lambda x: x.imag if x.is_complex() else torch.zeros_like(x),
    "max": _extreme(torch.amax, torch.clamp_min),
    "mean": _reduction(torch.mean),
    "min": _extreme(torch.amin, torch.clamp_max),
    "moveaxis": torch.moveaxis,
    "prod": _prod,
    "ravel": torch.ravel,
    "real": torch.real,
    "reshape": lambda x, *shape: x.reshape(_lengths(shape)),
    "sort": lambda x, axis=-1: x.sort(axis).values,
    "sum": _reduction(torch.sum),
    "swapaxes": torch.swapaxes,
    "take": _take,
    "take_along_axis": _take_along_axis,
    "transpose": _transpose,
}
"""Functions of one array and some options. They are the array's methods too."""

_Lift: TypeAlias = Callable[[Any], Tensor]


def _concatenate(lift: _Lift, parts: Sequence[Any], axis: int = 0) -> Tensor:
    return torch.cat([*map(lift, parts)], axis)


def _stack(lift: _Lift, parts: Sequence[Any], axis: int = 0) -> Tensor:
    return torch.stack([*map(lift, parts)], axis)


def _tensordot(lift: _Lift, x: Any, y: Any, axes: Any = 2) -> Tensor:
    return _promoting(functools.partial(torch.tensordot, dims=axes))(lift(x), lift(y))


def _dot(lift: _Lift, x: Any, y: Any) -> Tensor:
    x, y = lift(x), lift(y)
    return _tensordot(lift, x, y, ([-1], [max(y.ndim - 2, 0)]) if x.ndim and y.ndim else 0)


def _einsum(lift: _Lift, subscripts: str, *arrays: Any) -> Tensor:
    return _promoting(functools.partial(torch.einsum, subscripts))(*map(lift, arrays))


def _where(lift: _Lift, condition: Any, x: Any, y: Any) -> Tensor:
    return torch.where(lift(condition) != 0, lift(x), lift(y))


ON_SEVERAL: dict[str, Callable[..., Tensor]] = {
    "concatenate": _concatenate,
    "dot": _dot,
    "einsum": _einsum,
    "stack": _stack,
    "tensordot": _tensordot,
    "where": _where,
}
"""Functions of several arrays. They first take the function that makes a tensor of each."""
