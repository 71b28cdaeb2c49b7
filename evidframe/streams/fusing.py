"""How the readings of an update are fused with each other and with the carried belief."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np

from evidframe._storage import Assignment, conjunction
from evidframe.arrays import BoolArray
from evidframe.errors import KindError, SettingError
from evidframe.pipeline import FusionPipeline
from evidframe.roles.kinds import Kind, listed
from evidframe.roles.method import Property
from evidframe.roles.rule import CombinationRule, OnTotalConflict
from evidframe.roles.selection import Selection
from evidframe.roles.step import Step
from evidframe.streams.readings import Readings
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import RealMass, holds, narrowest_kind, widened

AnyRule: TypeAlias = CombinationRule[Any, Any]  # Any: the kinds are checked as readings arrive


@attrs.frozen
class _Conjunction(CombinationRule[Kind, Kind]):
    """Dempster's rule in a closed world, and the conjunctive rule in an open one."""

    properties = Property.VACUOUS_NEUTRAL

    def formula(self, sources: Sequence[Kind]) -> Assignment:
        joint = conjunction(sources)
        return joint if sources[0].is_open else joint.normalized()


_CONJUNCTION: AnyRule = _Conjunction()


@attrs.frozen
class Fuser:
    """A tracker's rules, ready for use.

    Attributes:
        reframe: The first step of the pipeline, if it brings the readings to one frame. It runs
            before the watch, which could not compare them otherwise.
        rule: Fuses the readings, without that step.
        over_time: Fuses the result with the carried belief.
        on_total_conflict: The pipeline's policy, which also holds over time.
        is_dempster: Whether both rules are Dempster's, so that one pass can do the work of both.
    """

    reframe: Step[Any] | None
    rule: AnyRule | None
    over_time: AnyRule | None
    on_total_conflict: OnTotalConflict
    is_dempster: bool = attrs.field(init=False)

    @is_dempster.default
    def _is_dempster(self) -> bool:
        rules = filter(None, [self.rule, self.over_time])  # `vars`, as a subclass may differ
        return all(vars(type(rule)).get("name") == "dempster" for rule in rules)

    @classmethod
    def of(cls, frame: Frame, rule: AnyRule | None, over_time: AnyRule | None) -> Fuser:
        """Check that the rules keep to the frame."""
        _require_rule(rule, "rule", frame)
        _require_rule(over_time, "over_time", frame)
        if not isinstance(rule, FusionPipeline):
            return cls(None, rule, over_time, "raise")
        reframe, policy = None, rule.on_total_conflict
        if rule.steps and rule.takes_any_frames:
            reframe, rule = rule.steps[0], attrs.evolve(rule, steps=rule.steps[1:])
        is_bare = not rule.steps and rule.weighting is None and policy == "raise"
        return cls(reframe, rule.rule if is_bare else rule, over_time, policy)

    def first_belief(self, initial: MassFunction) -> MassFunction:
        """The initial belief, as a kind that holds what the rule gives."""
        if self.rule is None:
            return initial
        return widened(initial, _widest(type(initial), self.rule.output_kind(self.rule.accepts[0])))

    def reframed(self, readings: Readings, known: Collection[str]) -> dict[str, MassFunction]:
        """The readings after the step that brings them to one frame."""
        if self.reframe is None or not readings:
            return dict(readings)
        names = list(dict.fromkeys([*known, *readings]))
        step = self.reframe.selected(Selection(names, list(map(names.index, readings))))
        return dict(zip(readings, step.apply(readings), strict=True))

    def fused(
        self,
        predicted: MassFunction,
        readings: Readings,
        flags: Mapping[str, BoolArray],
        names: Collection[str],
    ) -> Any:  # Any: the kind that the rules give
        """The predicted belief, fused with readings that are vacuous where they are absent.

        The rule gets every source in `names`, so that a setting by position stays with its source.
        """
        kind = type(predicted)
        if not readings:
            return predicted
        if self.is_dempster and (kind is RealMass or self.rule is self.over_time is None):
            sources = [predicted, *_as_one_of((kind,), readings).values()]
            return kind.from_assignment(predicted.frame, _CONJUNCTION.formula(sources))
        rule, present = self.rule or _CONJUNCTION, dict(flags)
        readings = _as_one_of(rule.accepts if self.rule else (kind,), readings)
        if len(readings) < len(names):
            nothing = next(iter(readings.values())).vacuous(predicted.frame)
            present |= {name: np.array(False) for name in names if name not in readings}
            readings = dict.fromkeys(names, nothing) | dict(readings)
        evidence = rule.combine({name: readings[name] for name in names}, present=present or None)
        if type(evidence) is not kind:
            kind = _widest(kind, type(evidence))
            predicted, evidence = widened(predicted, kind), widened(evidence, kind)
        heard = None
        if len(present) == len(names):
            anyone = np.any(np.broadcast_arrays(*present.values()), axis=0)
            heard = np.broadcast_arrays(True, anyone)
        return (self.over_time or _CONJUNCTION).combine(
            [predicted, evidence], present=heard, on_total_conflict=self.on_total_conflict
        )


def _as_one_of(kinds: Sequence[type[MassFunction]], readings: Readings) -> Readings:
    """The readings as the first of these kinds that holds them all."""
    for reading in readings.values():
        if type(reading) is not kinds[0]:
            break
    else:
        return readings
    for kind in kinds:
        if all(holds(kind, type(reading)) for reading in readings.values()):
            return {name: widened(reading, kind) for name, reading in readings.items()}
    name = next(name for name in readings if not holds(kinds[-1], type(readings[name])))
    raise KindError(
        f"The reading of {name!r} is {type(readings[name]).__name__}, but this tracker fuses "
        f"{listed(kinds)}. Give it a rule that takes that kind; `evidframe methods` lists the "
        "kinds of each."
    )


def _widest(*kinds: type[MassFunction]) -> type[MassFunction]:
    return narrowest_kind(
        is_open=any(kind.is_open for kind in kinds),
        is_complex=any(kind.is_complex for kind in kinds),
    )


def _require_rule(rule: object, setting: str, frame: Frame) -> None:
    if not isinstance(rule, CombinationRule | None):
        raise KindError(
            f"The setting {setting} of Tracker is a rule or a pipeline, such as Dempster() or "
            f"registry.rule('pcr6'), not {rule!r:.60}."
        )
    if rule is not None and (result := rule.output_frame(frame)) != frame:
        raise SettingError(
            f"{type(rule).__name__} gives its result on {result!r:.80}, but the tracker's frame is "
            f"{frame!r:.80}. Give the tracker the frame of that result."
        )
