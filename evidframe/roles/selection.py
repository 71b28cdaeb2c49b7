"""Settings that have a value for each source, and how each value stays with its source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias, TypeVar

import attrs
import numpy as np

from evidframe.errors import SettingError, nearest

_Given = TypeVar("_Given")
_Value = TypeVar("_Value")


class ByName(Mapping[str, _Value]):
    """A dictionary that cannot change, so that a method that holds it stays hashable."""

    def __init__(self, values: Mapping[str, _Value]) -> None:
        self._values = dict(values)

    def __getitem__(self, name: str) -> _Value:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return repr(self._values)


PerSource: TypeAlias = tuple[_Value, ...] | Mapping[str, _Value]
"""A value for each source: in their order, or by their names."""


def per_source(
    given: Iterable[_Given] | Mapping[str, _Given], convert: Callable[[_Given], _Value]
) -> PerSource[_Value]:
    """Convert each value of a list or a dictionary, and freeze the result to serve as a setting.

    >>> per_source([1, 2], float), per_source({"radar": 1}, float)
    ((1.0, 2.0), {'radar': 1.0})
    """
    if isinstance(given, Mapping):
        return ByName({name: convert(value) for name, value in given.items()})
    return tuple(map(convert, given))


@attrs.frozen
class Selection:
    """Which of the sources a method is about to get.

    Attributes:
        names: The name of every source, or its position if the sources have no names.
        kept: The positions of those that the method gets, in the order in which it gets them.

    Examples:
        >>> Selection(["radar", "camera"], kept=[1]).pick({"camera": 0.5, "radar": 0.9}, "trust")
        (0.5,)
    """

    names: Sequence[str | int]
    kept: Sequence[int] = attrs.Factory(lambda self: range(len(self.names)), takes_self=True)

    @property
    def is_whole(self) -> bool:
        """Whether every source is kept, in its place."""
        return list(self.kept) == list(range(len(self.names)))

    def pick(self, value: object, what: str) -> object:
        """The values of the kept sources as a tuple. One value for all is returned as it is.

        A dictionary may also name sources that are not there.
        """
        if isinstance(value, Mapping):
            return tuple(value[self._key(self.names[at], value, what)] for at in self.kept)
        if (values := _items(value)) is None:
            return value
        if len(values) != len(self.names):
            raise SettingError(
                f"The setting {what} has {len(values)} values, but there are {len(self.names)} "
                "sources."
            )
        return value if self.is_whole else tuple(values[at] for at in self.kept)

    def could_shift(self, value: object) -> bool:
        """Whether a setting looks as if it went by the positions that this selection changes."""
        if self.is_whole or (values := _items(value)) is None:
            return False
        return len(values) >= len(self.names) or _are_positions(values, len(self.names))

    def _key(self, name: str | int, known: Mapping[object, object], what: str) -> str | int:
        if name in known:
            return name
        if isinstance(name, str):
            unused = (str(key) for key in known if key not in self.names)
            raise SettingError(
                f"The setting {what} has no value for the source {name!r}.{nearest(name, unused)}"
            )
        raise SettingError(
            f"The setting {what} goes by the names of the sources, but these have none. Give them "
            f"as a dictionary, as in {{{next(iter(known), 'radar')!r}: mass, ...}}."
        )


def _items(value: object) -> Sequence[object] | None:
    if isinstance(value, tuple | list):
        return value
    if isinstance(value, Mapping | set | frozenset) or (type(value) is np.ndarray and value.ndim):
        return list(value)
    return None


def _are_positions(values: Sequence[object], count: int) -> bool:
    return bool(values) and all(
        type(value) is int and 0 <= value < count
        if (inner := _items(value)) is None
        else _are_positions(inner, count)
        for value in values
    )
