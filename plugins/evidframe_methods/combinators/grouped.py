"""Fusion on two levels."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Self, TypeAlias, TypeVar, cast

import attrs
import numpy as np

from evidframe import (
    CombinationRule,
    Frame,
    LabelledSources,
    MassFunction,
    PerSource,
    Selection,
    Shortcut,
    per_source,
)
from evidframe.errors import KindError, SettingError, nearest
from evidframe.primitives import Assignment, BoolArray, In, Kinds, Out_co
from evidframe_methods.combinators.parts import Out, changed, require_rule

_Taken = TypeVar("_Taken", bound=MassFunction)
_Between = TypeVar("_Between", bound=MassFunction)
_Members: TypeAlias = tuple[str | int, ...]
_Rule: TypeAlias = CombinationRule[Any, Any]  # the constructor has checked that the kinds fit


def _members(group: Iterable[str | int]) -> _Members:
    listed = () if isinstance(group, str) or not isinstance(group, Iterable) else tuple(group)
    if not listed or not all(isinstance(x, str | int | np.integer) for x in listed):
        raise SettingError(
            "Each group of Grouped is a list of the names or the positions of its sources, as in "
            f"groups=[[0, 1], [2, 3]], but one is {group!r:.60}."
        )
    members = tuple(x if isinstance(x, str) else int(x) for x in listed)
    return tuple(sorted(members, key=str)) if isinstance(group, Set) else members


def _groups(
    given: Iterable[Iterable[str | int]] | Mapping[str, Iterable[str | int]],
) -> PerSource[_Members]:
    return per_source(given if isinstance(given, Iterable) else [given], _members)


def _within_group(listed: _Members, selection: Selection) -> Selection:
    """The same sources, as they are known to a rule that sees only their group."""
    names = [x if isinstance(x, str) else selection.names[x] for x in listed]
    kept = [names.index(selection.names[at]) for at in selection.kept]
    return Selection(names if isinstance(selection.names[0], str) else range(len(names)), kept)


@attrs.frozen(init=False, slots=False, getstate_setstate=True)
class Grouped(CombinationRule[In, Out_co]):
    r"""Fuse the sources of each group by one rule, and the results of the groups by another.

    $$m = \bigoplus_{g}^{\text{between}} \Big( \bigoplus_{j \in g}^{\text{within}} m_j \Big)$$

    Choose it when some sources share their evidence and others do not, such as two sensors on one
    mast, or for a hierarchy of criteria. A group with no source present is itself absent.

    Attributes:
        groups: The sources of each group, by position or by name. A dictionary also names the
            groups. Every source is in exactly one group.
        within: The rule or pipeline inside the groups. Its settings for each source cover all the
            sources. It may also be a list with a rule for each group, which knows only that group.
        between: The rule or pipeline whose sources are the groups.

    Examples:
        >>> from evidframe import RealMass
        >>> from evidframe.methods import Cautious, Dempster, Normalized
        >>> frame = Frame.of(["a", "b"])
        >>> m = RealMass(frame, {"a": 0.5, frame.theta: 0.5})
        >>> rule = Grouped([["left", "right"], ["radar"]], Normalized(Cautious()), Dempster())
        >>> rule.combine({"left": m, "right": m, "radar": m})
        RealMass on {a, b}
          {a}  0.75
          Θ    0.25
    """

    name = "grouped"
    citation = (
        "After Quost, Masson and Denœux (2011), Classifier fusion in the Dempster-Shafer framework "
        "using optimized t-norm based combination rules"
    )
    per_source = ("groups",)

    groups: PerSource[_Members] = attrs.field(converter=_groups)
    within: CombinationRule[In, Any] | Sequence[CombinationRule[In, Any]]
    between: CombinationRule[Any, Out_co]

    def __init__(
        self: "Grouped[_Taken, Out]",
        groups: Iterable[Iterable[str | int]] | Mapping[str, Iterable[str | int]],
        within: CombinationRule[_Taken, _Between] | Sequence[CombinationRule[_Taken, _Between]],
        between: CombinationRule[_Between, Out],
    ) -> None:
        if isinstance(within, Mapping):
            raise KindError(
                "Give `within` one rule, or a list with a rule for each group in order."
            )
        self.__attrs_init__(groups, tuple(within) if isinstance(within, list) else within, between)
        if len(self._inner) != len(self.groups) or not self.groups:
            raise SettingError(
                f"Grouped needs one or more groups and a rule within each, but it has "
                f"{len(self.groups)} groups and {len(self._inner)} rules."
            )
        for rule in self._inner:
            require_rule(rule, "The setting within of Grouped")
        require_rule(self.between, "The setting between of Grouped")
        if not self.accepts:
            first = self._inner[0]
            gives = first.output_kind(first.accepts[0])
            way = " Wrap it in Normalized to close the world." if gives.is_open else ""
            raise KindError(
                f"{type(self.between).__name__} cannot fuse the groups, since "
                f"{type(first).__name__} gives {gives.__name__} within them.{way}"
            )

    @property
    def _inner(self) -> Sequence[_Rule]:
        within: Any = self.within  # Any: the constructor has made any list a tuple
        return within if isinstance(within, tuple) else [within] * len(self.groups)

    @property
    def _lists(self) -> Sequence[_Members]:
        return list(self.groups.values()) if isinstance(self.groups, Mapping) else self.groups

    @property
    def accepts(self) -> Kinds:
        rules, taken = self._inner, self.between.accepts
        return tuple(
            kind
            for kind in rules[0].accepts
            if all(kind in rule.accepts and rule.output_kind(kind) in taken for rule in rules)
        )

    @property
    def takes_any_frames(self) -> bool:
        return self.between.takes_any_frames or any(r.takes_any_frames for r in self._inner)

    def output_kind(self, kind: type[MassFunction]) -> type[MassFunction]:
        return self.between.output_kind(self._inner[0].output_kind(kind))

    def output_frame(self, frame: Frame) -> Frame:
        leading = max(self._inner, key=lambda rule: rule.takes_any_frames)
        return self.between.output_frame(leading.output_frame(frame))

    def formula(self, sources: Sequence[In]) -> Assignment:
        return self._fuse(sources, None, None)

    def formula_where_present(self, sources: Sequence[In], present: BoolArray) -> Assignment:
        return self._fuse(sources, present, None)

    def shortcut(self, sources: Sequence[In], wanted: Shortcut) -> Assignment:
        return self._fuse(sources, None, wanted)

    def _fuse(
        self, sources: Sequence[In], present: BoolArray | None, wanted: Shortcut | None
    ) -> Assignment:
        bound = self.selected(Selection(range(len(sources))))
        groups = cast("Sequence[Sequence[int]]", bound.groups)  # as `selected` leaves them
        fused = [
            rule.combine(
                [sources[at] for at in group],
                present=None if present is None else present[list(group)],
            )
            for rule, group in zip(bound._inner, groups, strict=True)
        ]
        flags = None if present is None else [present[list(group)].any(axis=0) for group in groups]
        result: MassFunction = bound.between.combine(fused, present=flags, shortcut=wanted)
        return result.reordered(self.output_frame(sources[0].frame)).assignment

    def selected(self, selection: Selection) -> Self:
        """The same fusion with groups by position, and with a rule of its own for each group."""
        # Most calls bring the same sources again, and to select costs more than a small fusion.
        key, kept = (tuple(selection.names), tuple(selection.kept)), vars(self)
        last: tuple[object, Self] = kept.get("_last_selected", (None, self))
        if last[0] != key:
            last = key, self._bound(selection)
            with contextlib.suppress(TypeError):
                hash(self)  # fails if a part holds a list or a dictionary, which could change
                kept["_last_selected"] = last
        return last[1]

    def _bound(self, selection: Selection) -> Self:
        names, everyone = selection.names, self._places(selection.names)
        has_own_rules = isinstance(self.within, tuple)
        new_place = {old: new for new, old in enumerate(selection.kept)}
        groups, rules, kept = [], [], []
        for number, (rule, places) in enumerate(zip(self._inner, everyone, strict=True)):
            if members := [at for at in places if at in new_place]:
                inside = Selection(names, members)
                if has_own_rules:
                    inside = _within_group(self._lists[number], inside)
                groups.append([new_place[at] for at in members])
                rules.append(rule.selected(inside))
                kept.append(number)
        between = self.between.selected(Selection(self._names or range(len(everyone)), kept))
        return changed(self, groups=groups, within=rules, between=between)

    @property
    def _names(self) -> list[str] | None:
        return list(self.groups) if isinstance(self.groups, Mapping) else None

    def _places(self, names: Sequence[str | int]) -> list[list[int]]:
        """The positions of each group's sources. A name that no source has counts as absent."""
        known = {key: at for at, name in enumerate(names) for key in (name, at)}
        places = [[known[x] for x in group if x in known] for group in self._lists]
        unknown = [x for group in self._lists for x in group if x not in known]
        if past := [x for x in unknown if isinstance(x, int)]:
            raise SettingError(
                f"A group lists source {past[0]}, but there are {len(names)} sources."
            )
        counts = Counter(at for group in places for at in group)
        for at, name in enumerate(names):
            if counts[at] != 1:
                hint = nearest(str(name), map(str, unknown))
                if unknown and not isinstance(name, str):
                    hint = " The groups use names, so give the sources as a dictionary."
                raise SettingError(
                    f"Every source belongs in exactly one group, but the source {name!r} is in "
                    f"{counts[at] or 'none'}.{hint}"
                )
        return places

    @property
    def learns(self) -> bool:
        return self.between.learns or any(rule.learns for rule in self._inner)

    def learn(self, data: LabelledSources[In]) -> Self:
        if not self.learns:
            return self
        names = data.names or range(len(data.masses))
        everyone, rules, fused = self._places(names), [], []
        for rule, places in zip(self._inner, everyone, strict=True):
            if not places:
                raise SettingError("Grouped can only learn if every group has a source.")
            own = data.only(places)
            rule = (
                rule if isinstance(self.within, tuple) else rule.selected(Selection(names, places))
            )
            rules.append(rule.learn(own))
            fused.append(
                rules[-1].combine(own.sources, present=own.present, on_total_conflict="vacuous")
            )
        flags = np.array([data.present[places].any(axis=0) for places in everyone])
        between = self.between.learn(
            LabelledSources(fused, flags, data.labels, self._names, data.weights)
        )
        return changed(self, within=rules, between=between)
