"""What the parts of a pipeline that see all the sources have in common."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import attrs
import numpy as np

from evidframe.arrays import BoolArray, IntArray
from evidframe.errors import PluginError, SettingError
from evidframe.roles.kinds import Mass
from evidframe.roles.method import Method
from evidframe.roles.presence import Presence, by_count, by_pattern, in_order, with_presence
from evidframe.roles.selection import Selection, is_listing
from evidframe.roles.uniform import Given, names_of


@attrs.frozen
class FusionPart(Method):
    """Base of rules, weightings and steps, whose sources may have names and may be absent."""

    per_source: ClassVar[tuple[str, ...] | None] = None
    """The names of the settings that have a value for each source.

    Users give such a setting as a list, or as a dictionary by the names of the sources. The
    formula finds a tuple in it, with the values of just the sources that it gets. A setting that
    holds another part of a pipeline may be listed too, if that part gets the same sources. It
    says nothing about the settings that a subclass adds.
    """

    @property
    def learns(self) -> bool:
        """Whether `learn` has anything to do. A part that only passes it on may override this."""
        return sum("learn" in vars(owner) for owner in type(self).__mro__) > 1

    def selected(self, selection: Selection) -> Self:
        """This part for some of the sources. Override it if `per_source` cannot say enough."""
        changes = {}
        for name, alias in _candidates(type(self)):
            value = getattr(self, name)
            if alias and isinstance(value, FusionPart):
                picked: object = value.selected(selection)
            elif name in (self.per_source or ()):
                picked = selection.pick(value, f"{name} of {type(self).__name__}")
            elif selection.could_shift(value):
                raise self._undeclared(name)
            else:
                continue
            if picked is not value:
                changes[alias] = picked
        return attrs.evolve(self, **changes) if changes else self

    def _undeclared(self, setting: str) -> SettingError:
        return SettingError(
            f"{type(self).__name__} gets only some of the sources here, so their positions change, "
            f"and its setting {setting} may go by position. If that setting has a value for each "
            f'source, write per_source = ("{setting}",) in the class, and each value will follow '
            "its source. If it does not, write per_source = ()."
        )

    def _prepared_for(
        self, sources: Given[Mass], present: Presence | None
    ) -> tuple[Self, Sequence[Mass], BoolArray | None]:
        """This part with its settings in the sources' order, the sources, and any absences."""
        masses, part, names = self._sources(sources), self, None
        if masses is not sources or self.per_source:
            names = names_of(sources)
            if self.__attrs_attrs__ and (names or self.per_source):
                part = self.selected(Selection(names or range(len(masses))))
        if present is None:
            return part, masses, None
        masses, flags = with_presence(masses, in_order(present, names))
        return part, masses, None if flags.all() else flags

    def _without_absences(
        self, sources: Sequence[Mass], present: BoolArray
    ) -> Iterator[tuple[Self, IntArray, IntArray, list[Mass]]]:
        """The groups of `by_count`, each after the part that suits its sources."""
        flags, everyone = present.reshape(len(sources), -1), range(len(sources))
        for count in set(flags.sum(axis=0).tolist()) - {0} if self.limits else ():
            self._sources(sources[:count])  # refuses a number of sources that it cannot take
        partial = flags[:, flags.any(axis=0) & ~flags.all(axis=0)]
        example = np.flatnonzero(partial[:, 0]).tolist() if partial.size else everyone
        if self.selected(Selection(everyone, example)) is self:
            return ((self, *group) for group in by_count(sources, present))
        return (
            (self.selected(Selection(everyone, which[:, 0].tolist())), rows, which, group)
            for rows, which, group in by_pattern(sources, present)
        )


@functools.cache
def _candidates(part: type) -> list[tuple[str, str]]:
    """What may go by source in a class: what `per_source` lists, and what it does not speak for.

    Each name comes with its name in the constructor, which is empty for a constant of the class.
    """
    settings = {field.name: field.alias or field.name for field in attrs.fields(part)}
    owner = next(parent for parent in part.__mro__ if "per_source" in vars(parent))
    declared = vars(owner)["per_source"]
    if not settings.keys() >= set(declared or ()):
        raise PluginError(
            f"{part.__name__} has per_source = {declared!r}, which must be a tuple of the names "
            f"of its settings, and those are {tuple(settings)}. A setting is an annotated field "
            "of a class that has @attrs.frozen on it."
        )
    inherited = (field.name for field in getattr(owner, "__attrs_attrs__", ()))
    settled = set() if declared is None else {*dir(owner), *inherited} - {*declared}
    constants = {
        name: ""
        for name in dir(part)
        if not (name.startswith("__") or hasattr(FusionPart, name))
        and is_listing(getattr(part, name, None))
    }
    return [pair for pair in (constants | settings).items() if pair[0] not in settled]
