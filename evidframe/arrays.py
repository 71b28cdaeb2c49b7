"""Names for the arrays that cross the public API."""

from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

BoolArray: TypeAlias = NDArray[np.bool_]
IntArray: TypeAlias = NDArray[np.int64]
FloatArray: TypeAlias = NDArray[np.float64]
ComplexArray: TypeAlias = NDArray[np.complex128]
Shape: TypeAlias = tuple[int, ...]

# Any, because the dtype is known only at run time.
Numbers: TypeAlias = NDArray[Any]
"""Real or complex doubles."""
Sets: TypeAlias = NDArray[Any]
"""Sets as bitmasks: int64 on frames of up to 62 elements, Python integers on larger ones."""

if TYPE_CHECKING:
    from evidframe.answers import Complex as Complex
    from evidframe.answers import Real as Real
else:
    Real = float | FloatArray
    """A float for one mass function, an array for a batch. mypy lets it serve as either."""
    Complex = complex | ComplexArray
    """A complex number for one mass function, an array for a batch."""

RealOrComplex: TypeAlias = Real | Any
"""`Real` or `Complex`, as the kind of mass decides. Any leaves it to the caller to say which."""

_Scalar = TypeVar("_Scalar", bound=np.generic)


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """A view of the array that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def unwrap(array: Numbers) -> Real:
    """A Python number in place of an array without axes."""
    return array if array.ndim else array.item()  # type: ignore[return-value]  # see `Real`


def first_axis_last(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Turn `(n, ...)`, the layout of formulas, into `(..., n)`, the layout of results."""
    return array.transpose(*range(1, array.ndim), 0)


def last_axis_first(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Turn `(..., n)`, the layout of results, into `(n, ...)`, the layout of formulas."""
    return array.transpose(-1, *range(array.ndim - 1))


def broadcast_batch(array: NDArray[_Scalar], shape: Shape) -> NDArray[_Scalar]:
    """A view of `(n, *batch)` as `(n, *shape)`. NumPy alone would add the axes before `n`."""
    new_axes = (1,) * (len(shape) + 1 - array.ndim)
    lined_up = array.reshape(len(array), *new_axes, *array.shape[1:])
    return np.broadcast_to(lined_up, (len(array), *shape))
