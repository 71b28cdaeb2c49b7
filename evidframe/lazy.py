"""Attributes that are computed on first use."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

_T_co = TypeVar("_T_co", covariant=True)


class lazy(Generic[_T_co]):
    """`functools.cached_property` without its lock.

    Before Python 3.12 all objects of a class share that lock, so unrelated results would wait for
    each other. Here two threads may at worst compute the same value twice.
    """

    def __init__(self, compute: Callable[[Any], _T_co]) -> None:  # Any: the class that owns it
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    @overload
    def __get__(self, owner: None, _: type) -> Self: ...
    @overload
    def __get__(self, owner: object, _: type) -> _T_co: ...
    def __get__(self, owner: object, _: type) -> Self | _T_co:
        if owner is None:
            return self
        value = owner.__dict__[self._name] = self._compute(owner)
        return value
