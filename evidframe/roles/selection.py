"""Settings that have a value for each source, and how each value stays with its source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, TypeAlias, TypeGuard, TypeVar, cast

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
    if (named := by_name(given)) is not None:
        return ByName({name: convert(value) for name, value in named.items()})
    return tuple(map(convert, cast("Iterable[_Given]", given)))  # it is no dictionary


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
        if not is_listing(value):
            return value
        if (named := by_name(value)) is not None:
            return tuple(named[self._key(self.names[at], named, what)] for at in self.kept)
        if len(values := list(value)) != len(self.names):
            raise SettingError(
                f"The setting {what} has {len(values)} values, but there are {len(self.names)} "
                "sources."
            )
        return value if self.is_whole else tuple(values[at] for at in self.kept)

    def could_shift(self, value: object) -> bool:
        """Whether a setting looks as if it went by the positions that this selection changes."""
        if self.is_whole or not is_listing(value):
            return False
        return len(list(value)) >= len(self.names) or _are_positions(value, len(self.names))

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


def by_name(value: object) -> Mapping[Any, Any] | None:  # Any: whatever the caller was given
    """A dictionary, or a pandas object whose labels are text as a dictionary. Otherwise None."""
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "items"):
        named = dict(value.items())
        return named if all(isinstance(name, str) for name in named) else None
    return None


def is_listing(value: object) -> TypeGuard[Iterable[object]]:
    """Whether a value holds several, as a list, a dictionary, a set or an array does."""
    if isinstance(value, Sequence | Mapping | Set):
        return not isinstance(value, str | bytes)
    return hasattr(value, "__array__") and bool(getattr(value, "ndim", 0))


def _are_positions(value: object, count: int) -> bool:
    """Whether a value is a position among so many sources, or holds only such positions."""
    if not is_listing(value):
        is_whole_number = isinstance(value, int | np.integer) and not isinstance(value, bool)
        return is_whole_number and value in range(-count, count)
    parts = [list(value), list(value.values())] if isinstance(value, Mapping) else [list(value)]
    return any(items and all(_are_positions(x, count) for x in items) for items in parts)
