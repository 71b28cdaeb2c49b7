"""The array that a `one_case` gets for small masses, whose products a double could not hold."""

# Any: NumPy's protocols pass on whatever its functions were given.

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from evidframe._storage.tensors.array import TensorArray

if TYPE_CHECKING:
    from evidframe._storage.tensors.wide import WideTensor

_ARITHMETIC: dict[np.ufunc, Callable[..., Any]] = {
    np.absolute: operator.abs,
    np.add: operator.add,
    np.divide: operator.truediv,
    np.multiply: operator.mul,
    np.negative: operator.neg,
    np.sqrt: lambda x: x**0.5,
    np.square: lambda x: x * x,
    np.subtract: operator.sub,
}
_COMPARISONS: dict[np.ufunc, Callable[..., Any]] = {
    np.equal: operator.eq,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.not_equal: operator.ne,
}


class WideTensorArray(TensorArray):
    """A `TensorArray` whose arithmetic and comparisons keep the range of a `WideTensor`.

    It is for tensors what `WideNumber` is for floats. Other functions see the nearest doubles.
    """

    __slots__ = ("wide",)

    def __init__(self, wide: WideTensor) -> None:
        self.wide = wide

    @property
    def tensor(self) -> Tensor:
        return self.wide.tensor

    @tensor.setter
    def tensor(self, tensor: Tensor) -> None:
        self.wide = self.wide.of_tensor(tensor)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.wide.shape

    def item(self) -> TensorArray:
        return WideTensorArray(self.wide.reshape(()))

    def astype(self, dtype: Any, **options: Any) -> Any:
        if np.dtype(dtype) == self.dtype:
            return WideTensorArray(self.wide)
        return self._call("astype", self, dtype, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **options: Any) -> Any:
        if method == "__call__" and not options:
            wide = [self.wide.on(self.wide.device, operand) for operand in given]
            if ufunc in _COMPARISONS:
                return _COMPARISONS[ufunc](*wide)
            if ufunc in _ARITHMETIC and (ufunc is not np.divide or wide[1].nonzero.all()):
                return WideTensorArray(_ARITHMETIC[ufunc](*wide))
            if ufunc is np.power and isinstance(given[1], float | int):
                return WideTensorArray(wide[0] ** given[1])
            if ufunc is np.log and not self.wide.is_complex and not (self.wide < 0).any():
                return self.wide.log()
        return super().__array_ufunc__(ufunc, method, *given, **options)

    def __getitem__(self, index: Any) -> TensorArray:
        return WideTensorArray(self.wide[index])

    def __setitem__(self, index: Any, numbers: Any) -> None:
        doubles = TensorArray(self.tensor.clone())
        doubles[index] = numbers
        self.tensor = doubles.tensor

    def __iter__(self) -> Iterator[TensorArray]:
        return map(self.__getitem__, range(len(self.wide)))

    def __bool__(self) -> bool:
        return bool(self.wide)
