"""The pipeline: its parts, and the checks that they fit together."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any, Literal, Self, TypeAlias, cast, get_args

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment
from evidframe.arrays import BoolArray, read_only
from evidframe.errors import DataError, KindError, require_choice
from evidframe.lazy import lazy
from evidframe.pipeline.result import FusionResult
from evidframe.roles.decision import DecisionRule
from evidframe.roles.kinds import In, Kinds, Mass, Out, Out_co, Shared, listed
from evidframe.roles.learning import LabelledSources
from evidframe.roles.method import Method, Property
from evidframe.roles.part import FusionPart
from evidframe.roles.presence import Presence, with_presence
from evidframe.roles.rows import some_rows
from evidframe.roles.rule import CombinationRule, OnTotalConflict, Shortcut
from evidframe.roles.selection import Selection
from evidframe.roles.step import Step
from evidframe.roles.uniform import Given, as_list, names_of
from evidframe.roles.weighting import Weighting
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import KINDS, holds, widened

UseWeights: TypeAlias = Literal["average", "discount"]


@attrs.frozen(init=False, slots=False, getstate_setstate=True)
class FusionPipeline(CombinationRule[In, Out_co]):
    """Runs the steps, weights the sources, fuses them and decides.

    `run` gives the decision and everything on the way to it. A pipeline is also a rule, whose
    `combine` gives the fused mass, so it goes wherever a rule goes.

    The parts must agree on the kind of mass. mypy checks that, and so does the constructor.

    Attributes:
        rule: Fuses the sources.
        weighting: Says how much each source counts. Without one, they are fused as they are.
        decision: Decides on the fused mass. Without one, a rule that is itself a pipeline
            decides, or else the largest BetP is taken.
        steps: Change the sources first, in this order.
        use_weights: `"average"` puts the weighted average in place of every source.
            `"discount"` discounts each source by its weight over the largest.
        on_total_conflict: `"vacuous"` gives total ignorance where the rule is undefined.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> from evidframe.methods import Dempster
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = RealMass(frame, {"a": 0.8, frame.theta: 0.2})
        >>> m2 = RealMass(frame, {"b": 0.5, frame.theta: 0.5})
        >>> result = FusionPipeline(rule=Dempster()).run([m1, m2])
        >>> result.decision, result.conflict
        (<Decision: a>, 0.4)
    """

    rule: CombinationRule[In, Out_co]
    weighting: Weighting[In] | None = None
    decision: DecisionRule[Out_co] | None = None
    steps: Sequence[Step[In]] = attrs.field(default=(), kw_only=True)
    use_weights: UseWeights = attrs.field(default="average", kw_only=True)
    on_total_conflict: OnTotalConflict = attrs.field(default="raise", kw_only=True)

    def __init__(
        self: FusionPipeline[Shared, Out],
        rule: CombinationRule[Shared, Out],
        weighting: Weighting[Shared] | None = None,
        decision: DecisionRule[Out] | None = None,
        *,
        steps: Sequence[Step[Shared]] = (),
        use_weights: UseWeights = "average",
        on_total_conflict: OnTotalConflict = "raise",
    ) -> None:
        _require(rule, CombinationRule)
        for step in (steps := (steps,) if isinstance(steps, Step) else tuple(steps)):
            _require(step, Step)
        if weighting is not None:
            _require(weighting, Weighting)
        if decision is not None:
            _require(decision, DecisionRule)
        elif isinstance(rule, FusionPipeline):
            decision = rule.decision
        require_choice("use_weights", use_weights, get_args(UseWeights))
        require_choice("on_total_conflict", on_total_conflict, get_args(OnTotalConflict))
        self.__attrs_init__(
            rule,
            weighting,
            decision,
            steps=steps,
            use_weights=use_weights,
            on_total_conflict=on_total_conflict,
        )
        if not self.accepts:
            raise KindError(f"The parts of this pipeline share no kind of mass: {self._needs()}.")

    def run(
        self, sources: Given[In], *, present: Presence | None = None
    ) -> FusionResult[In, Out_co]:
        """Check the sources. The result computes each of its fields on first use.

        Args:
            sources: Mass functions on one frame, in a list or by name. Batches broadcast.
            present: Flags of shape `(sources, *batch)`, or by name. A source is skipped in the
                rows where it is absent, and a row with no source is vacuous.
        """
        if present is None and type(sources) is list:
            return FusionResult(self, tuple(self._sources(sources)), None, self, None)
        parts, masses, flags = self._prepared_for(sources, present)
        absences = None if flags is None else read_only(flags.copy())
        return FusionResult(self, tuple(masses), names_of(sources), parts, absences)

    def fit(self, sources: Given[In], truth: ArrayLike, *, present: Presence | None = None) -> Self:
        """A new pipeline, in which each part that learns has learnt from labelled sources.

        Each part learns from what the parts before it give. Use sources about rows that their
        own models were not trained on, or they will seem more reliable than they are.

        Args:
            sources: A batch for each source, in a list or by name. What is learnt from named
                sources keeps their names.
            truth: The true label of each row.
            present: Which sources each row has, as in `run`.
        """
        _, masses, absences = self._prepared_for(sources, present)
        shape, labels = masses[0].shape, np.asarray(truth, dtype=object)
        if labels.shape != shape or not labels.size:
            raise DataError(
                f"Fitting needs one or more rows and a true label for each, but the sources are "
                f"batches of shape {shape} and the labels have shape {labels.shape}."
            )
        rows = np.arange(math.prod(shape))
        flat = [some_rows(mass, rows) for mass in masses]
        flags = with_presence(masses, absences)[1].reshape(len(masses), -1)
        return self.learn(LabelledSources(flat, flags, labels.ravel(), names_of(sources)))

    def learn(self, data: LabelledSources[In]) -> Self:
        if not self.learns:
            return self
        steps = []
        for step in self.steps:
            steps.append(step.learn(data))
            data = data.with_masses(steps[-1].apply(data.sources, present=data.present))
        weighting = self.weighting and self.weighting.learn(data)
        fitted = self._changed(steps=steps, weighting=weighting)
        if not self.rule.learns:
            return fitted
        weighted = fitted._changed(steps=()).run(data.sources, present=data.present).weighted
        return fitted._changed(rule=self.rule.learn(data.with_masses(weighted)))

    @property
    def learns(self) -> bool:
        return any(part.learns for part in self._parts)

    def formula(self, sources: Sequence[In]) -> Assignment:
        return self.run(sources).fused.assignment

    def formula_where_present(self, sources: Sequence[In], present: BoolArray) -> Assignment:
        return self.run(sources, present=present).fused.assignment

    def shortcut(self, sources: Sequence[In], wanted: Shortcut) -> Assignment:
        return self.run(sources).by_shortcut(wanted).assignment

    @property
    def has_shortcut(self) -> bool:
        return self.rule.has_shortcut

    def selected(self, selection: Selection) -> Self:
        picked = [part.selected(selection) for part in self._parts]
        if all(new is old for new, old in zip(picked, self._parts, strict=True)):
            return self
        count = len(self.steps)
        weighting = self.weighting and picked[count]
        return self._changed(steps=picked[:count], weighting=weighting, rule=picked[-1])

    @lazy
    def accepts(self) -> Kinds:
        """The kinds of mass that every part can work with."""
        return tuple(
            kind
            for kind in KINDS
            if all(kind in part.accepts for part in self._parts)
            and (self.decision is None or self.rule.output_kind(kind) in self.decision.accepts)
        )

    @property
    def properties(self) -> Property:  # type: ignore[override]  # here they depend on the parts
        kept = Property.COMMUTATIVE | Property.VACUOUS_NEUTRAL
        return self.rule.properties & kept if len(self._parts) == 1 else Property(0)

    @property
    def takes_any_frames(self) -> bool:
        return self._parts[0].takes_any_frames

    def output_kind(self, kind: type[MassFunction]) -> type[MassFunction]:
        return self.rule.output_kind(kind)

    def output_frame(self, frame: Frame) -> Frame:
        for step in self.steps:
            frame = step.output_frame(frame)
        return self.rule.output_frame(frame)

    def widen(self, sources: Sequence[MassFunction]) -> list[In]:
        """The sources as the narrowest kind that the pipeline takes, to pass to `run`."""
        kind = self.narrowest({type(source) for source in sources})
        return [widened(source, kind) for source in sources]

    def narrowest(self, found: Collection[type[MassFunction]]) -> type[In]:
        """The narrowest kind that the pipeline takes and that holds the given kinds."""
        for kind in self.accepts:
            if all(holds(kind, narrow) for narrow in found):
                return cast("type[In]", kind)  # `accepts` is what `In` stands for
        raise KindError(f"The sources are {listed(found)}, but {self._needs()}.")

    def _changed(self, **parts: Any) -> Self:  # Any: each takes the place of a part of its kind
        return attrs.evolve(self, **parts)

    @lazy
    def _parts(self) -> list[FusionPart]:
        """The parts that get the sources, in the order in which they run."""
        return [*self.steps, *filter(None, [self.weighting]), self.rule]

    @lazy
    def _is_its_rule(self) -> bool:
        """Whether fusing checked sources takes nothing but the rule's formula."""
        rule = self.rule
        is_alone = len(self._parts) == 1 and self.on_total_conflict == "raise"
        has_own_checks = rule.per_source or rule.limits or rule.takes_any_frames
        return is_alone and not has_own_checks and type(rule).combine is CombinationRule.combine

    def _needs(self) -> str:
        parts = [*self._parts, *filter(None, [self.decision])]
        return "; ".join(f"{type(part).__name__} takes {listed(part.accepts)}" for part in parts)

    def _made_uniform(self, sources: Given[Mass]) -> Sequence[Mass]:
        if refused := set(map(type, as_list(sources, "A pipeline"))).difference(self.accepts):
            for part in self._parts:
                if refused.difference(part.accepts):
                    part._sources(sources)  # its error names the part and the source
            raise KindError(f"The sources are {listed(refused)}, but {self._needs()}.")
        return super()._made_uniform(sources)


def _require(part: object, role: type[Method]) -> None:
    if isinstance(part, role):
        return
    way = ""
    if isinstance(part, type):
        way = f" Call it: {part.__name__}()."
    elif isinstance(part, Step):
        way = " Pass it as steps=[...]."
    elif isinstance(part, DecisionRule | Weighting):
        way = f" Pass it as {part.role}=."
    elif isinstance(part, str):
        way = f" Look it up: registry.{role.role}({part!r})."
    raise KindError(f"The {role.role} of a pipeline is a {role.__name__}, not {part!r}.{way}")
