"""Folding a rule over the sources."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self, TypeVar, overload

import attrs

from evidframe import (
    CombinationRule,
    ComplexMass,
    Frame,
    Kind,
    LabelledSources,
    MassFunction,
    OpenComplexMass,
    OpenMass,
    RealMass,
    Selection,
)
from evidframe.errors import FrameError, KindError, SettingError
from evidframe.primitives import Assignment, In, Kinds, Out_co
from evidframe_methods.citations import DSMT
from evidframe_methods.combinators.parts import require_rule

_Real = TypeVar("_Real", RealMass, OpenMass)
_Complex = TypeVar("_Complex", ComplexMass, OpenComplexMass)
_IN_PAIRS = "The rule in Sequential gets only the result so far and the next source, so it"
_WAY = "Put that part in a pipeline around Sequential, or give the rule all the sources at once."


@attrs.frozen(init=False)
class Sequential(CombinationRule[In, Out_co]):
    r"""Fuse the first two sources, then the result with the third, and so on.

    $$m = (\dots((m_1 \oplus m_2) \oplus m_3) \dots) \oplus m_t$$

    Choose it to reproduce a system that fuses readings as they arrive. Unless the rule is
    associative, the result depends on the order, and later sources count for more.

    Attributes:
        rule: The rule of each step. It must take the kind of mass that it gives.

    Examples:
        >>> from evidframe.methods import Yager
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> Sequential(Yager()).combine([a, b, b])
        RealMass on {a, b}
          {b}  1
        >>> Yager().combine([a, b, b])
        RealMass on {a, b}
          Θ  1
    """

    name = "sequential"
    citation = DSMT
    per_source = ()  # the rule within always gets two: the result so far and the next source

    rule: CombinationRule[Any, Out_co]  # Any: what the fold takes, and also what it gives

    @overload
    def __init__(
        self: Sequential[RealMass | OpenMass, _Real],
        rule: CombinationRule[RealMass | OpenMass, _Real],
    ) -> None: ...
    @overload
    def __init__(
        self: Sequential[ComplexMass | OpenComplexMass, _Complex],
        rule: CombinationRule[ComplexMass | OpenComplexMass, _Complex],
    ) -> None: ...
    @overload
    def __init__(self: Sequential[Kind, Kind], rule: CombinationRule[Kind, Kind]) -> None: ...
    def __init__(self, rule: CombinationRule[Any, Any]) -> None:
        require_rule(rule, "What Sequential folds")
        self.__attrs_init__(rule)
        try:
            rule.selected(Selection(range(2)))
        except SettingError as error:
            raise SettingError(
                f"{_IN_PAIRS} cannot have a setting for each source. {_WAY}"
            ) from error
        if not self.accepts:
            gives = self.rule.output_kind(self.rule.accepts[0]).__name__
            raise KindError(
                f"Sequential cannot fold {type(self.rule).__name__}, which gives {gives} but does "
                "not take it. Give that rule all the sources at once."
            )

    @property
    def accepts(self) -> Kinds:
        taken = self.rule.accepts
        return tuple(kind for kind in taken if self.rule.output_kind(kind) in taken)

    def output_kind(self, kind: type[MassFunction]) -> type[MassFunction]:
        return self.rule.output_kind(kind)

    def output_frame(self, frame: Frame) -> Frame:
        return self.rule.output_frame(frame)

    @property
    def learns(self) -> bool:
        return self.rule.learns

    def learn(self, data: LabelledSources[In]) -> Self:
        if self.learns:
            raise SettingError(f"{_IN_PAIRS} cannot learn about the sources. {_WAY}")
        return self

    def formula(self, sources: Sequence[In]) -> Assignment:
        running = self.rule.combine(sources[:2])
        if sources[2:] and running.frame.theta != sources[0].frame.theta:
            raise FrameError(
                f"Sequential cannot fold {type(self.rule).__name__} here: it turns masses on "
                f"{sources[0].frame} into masses on {running.frame}. Give that rule all the "
                "sources at once."
            )
        for source in sources[2:]:
            running = self.rule.combine([running, source])
        return running.assignment
