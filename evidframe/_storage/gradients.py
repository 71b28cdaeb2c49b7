"""What code needs to know about numbers with gradients, without importing their library."""

import numpy as np

from evidframe.arrays import Numbers
from evidframe.errors import NotDifferentiableError


class Differentiable:
    """Base of the arrays that carry gradients. NumPy's functions take them, but not `asarray`."""

    __slots__ = ()


def as_array(numbers: object) -> Numbers:
    """Like `np.asarray`, but numbers with gradients keep them, also in a list.

    >>> as_array([1.0, 2.0])
    array([1., 2.])
    """
    try:
        return np.asarray(numbers)
    except NotDifferentiableError:
        if isinstance(numbers, list | tuple):
            return np.stack([as_array(part) for part in numbers])
        return numbers  # type: ignore[return-value]  # it behaves as an array


def filled(array: Numbers, cells: object, numbers: Numbers) -> Numbers:
    """The array after `array[cells] = numbers`, which is a new one if only they have gradients."""
    if isinstance(numbers, Differentiable):
        array = np.asarray(array, like=numbers)
    array[cells] = numbers  # type: ignore[call-overload]  # whatever NumPy takes as an index
    return array
