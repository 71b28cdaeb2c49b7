"""Steps, a weighting, a rule and a decision, composed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Generic, Literal, TypeAlias, cast, get_args

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import weighted_sum
from evidframe.arrays import BoolArray, FloatArray, RealOrComplex, read_only
from evidframe.errors import KindError, TotalConflictError, require_choice
from evidframe.roles.conflict import conflict
from evidframe.roles.decision import LARGEST_BETP, DecisionRule
from evidframe.roles.kinds import In, Kinds, Out_co, listed
from evidframe.roles.method import Method
from evidframe.roles.presence import with_presence
from evidframe.roles.rule import CombinationRule, OnTotalConflict, Shortcut
from evidframe.roles.sources import as_list
from evidframe.roles.weighting import Step, Weighting
from evidframe.text_table import TextTable
from evidframe.values.decision import Decision
from evidframe.values.display import format_number
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import KINDS, holds, widened

UseWeights: TypeAlias = Literal["average", "discount"]


@attrs.frozen
class FusionPipeline(Generic[In, Out_co]):
    """Runs the steps, weights the sources, fuses them and decides.

    The parts must agree on the kind of mass. mypy checks that, and so does the constructor.

    Attributes:
        rule: Fuses the sources.
        weighting: Says how much each source counts. Without one, they are fused as they are.
        decision: Decides on the fused mass. Without one, the largest BetP is taken.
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

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(self.steps))
        _require(self.rule, CombinationRule)
        for step in self.steps:
            _require(step, Step)
        if self.weighting is not None:
            _require(self.weighting, Weighting)
        if self.decision is not None:
            _require(self.decision, DecisionRule)
        require_choice("use_weights", self.use_weights, get_args(UseWeights))
        require_choice("on_total_conflict", self.on_total_conflict, get_args(OnTotalConflict))
        if not self.accepts:
            raise KindError(f"The parts of this pipeline share no kind of mass: {self._needs()}.")

    @property
    def _before_decision(self) -> list[Method]:
        return [*self.steps, *filter(None, [self.weighting]), self.rule]

    @cached_property
    def accepts(self) -> Kinds:
        """The kinds of mass that every part can work with."""
        return tuple(
            kind
            for kind in KINDS
            if all(kind in part.accepts for part in self._before_decision)
            and (self.decision is None or self.rule.output_kind(kind) in self.decision.accepts)
        )

    def _needs(self) -> str:
        parts = [*self._before_decision, *filter(None, [self.decision])]
        return "; ".join(f"{type(part).__name__} takes {listed(part.accepts)}" for part in parts)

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

    def run(
        self, sources: Sequence[In], *, present: ArrayLike | None = None
    ) -> FusionResult[In, Out_co]:
        """Check the sources. The result computes each of its fields on first use.

        Args:
            sources: Mass functions on one frame. Batches broadcast.
            present: Flags of shape `(sources, *batch)`. A source is skipped in the rows where it
                is absent, and a row with no source is vacuous.
        """
        sources = as_list(sources, "A pipeline")
        if refused := {type(source) for source in sources}.difference(self.accepts):
            for part in self._before_decision:
                part._sources(sources)  # names the part that cannot take them
            raise KindError(f"The sources are {listed(refused)}, but {self._needs()}.")
        checked, flags = with_presence(self.rule._sources(sources), present)
        kept = flags if present is None else read_only(flags.copy())
        return FusionResult(self, tuple(checked), kept)


def _require(part: object, role: type[Method]) -> None:
    if isinstance(part, role):
        return
    way = ""
    if isinstance(part, type):
        way = f" Call it: {part.__name__}()."
    elif isinstance(part, str):
        way = f" Look it up: registry.{role.role}({part!r})."
    raise KindError(f"The {role.role} of a pipeline is a {role.__name__}, not {part!r}.{way}")


@attrs.frozen(eq=False, repr=False, slots=False)
class FusionResult(Generic[In, Out_co]):
    """Everything that a pipeline computes, each on first use.

    Attributes:
        pipeline: The pipeline that was run.
        sources: The sources, on one frame and with one shape.
        present: Which sources each row has, with shape `(sources, *batch)`.
    """

    pipeline: FusionPipeline[In, Out_co]
    sources: tuple[In, ...]
    present: BoolArray

    @cached_property
    def stages(self) -> tuple[Sequence[In], ...]:
        """The sources as they came, and then after each step."""
        stages: list[Sequence[In]] = [self.sources]
        for step in self.pipeline.steps:
            stages.append(tuple(step.apply(stages[-1], present=self._absences)))
        return tuple(stages)

    @cached_property
    def weights(self) -> FloatArray:
        """Shape `(sources, *batch)`, summing to 1; equal if the pipeline has no weighting."""
        if self.pipeline.weighting is None:
            weights = self.present / np.maximum(self.present.sum(axis=0), 1)
        else:
            weights = self.pipeline.weighting.weights(self.stages[-1], present=self._absences)
        return read_only(weights)  # the fields that are yet to be computed depend on them

    @cached_property
    def average(self) -> In:
        """The average of the sources by their weights."""
        first = self.stages[-1][0]
        total = weighted_sum(self.stages[-1], self.weights)
        return first.from_assignment(first.frame, total, repair="remainder")  # a row may have none

    @cached_property
    def weighted(self) -> Sequence[In]:
        """What the rule fuses: the sources after the steps and the weighting."""
        sources = self.stages[-1]
        if self.pipeline.weighting is None:
            return sources
        if self.pipeline.use_weights == "average":
            return (self.average,) * len(sources)
        top = self.weights.max(axis=0)
        shares = self.weights / np.where(top > 0, top, 1)
        return tuple(m.discount(reliability=r) for m, r in zip(sources, shares, strict=True))

    @cached_property
    def fused(self) -> Out_co:
        """The fused mass function."""
        policy = self.pipeline.on_total_conflict
        rule = self.pipeline.rule
        return rule.combine(self.weighted, present=self._absences, on_total_conflict=policy)

    @cached_property
    def conflict(self) -> RealOrComplex:
        """K between the sources, after the steps and before any weighting."""
        return conflict(self.stages[-1], present=self._absences)

    @cached_property
    def pignistic(self) -> FloatArray:
        """BetP of the fused mass, with shape `(..., n)`, by the rule's shortcut if it has one."""
        return self._fused_for(Shortcut.PIGNISTIC).pignistic()

    @cached_property
    def decision(self) -> Decision:
        """The decision."""
        rule = self.pipeline.decision or LARGEST_BETP
        return rule.decide(self._fused_for(rule.shortcut))

    @cached_property
    def undefined(self) -> BoolArray:
        """Where the rule meets a total conflict, with the shape of the batch."""
        try:  # the attempt serves as `fused` too, whatever the policy
            vars(self)["fused"] = self.pipeline.rule.combine(self.weighted, present=self._absences)
        except TotalConflictError as error:
            return np.broadcast_to(error.where, self.present.shape[1:])
        return np.zeros(self.present.shape[1:], dtype=bool)

    def restricted(self, kept: ArrayLike) -> FusionResult[In, Out_co]:
        """The result for several selections of the sources, along a new first axis of the batch.

        Args:
            kept: Flags of shape `(sources, selections)`. A selection that is `undefined` gives
                the vacuous mass.
        """
        flags = np.expand_dims(np.asarray(kept), tuple(range(2, self.present.ndim + 1)))
        pipeline = attrs.evolve(self.pipeline, on_total_conflict="vacuous")
        return pipeline.run(self.sources, present=flags & self.present[:, None])

    @cached_property
    def without_each(self) -> FusionResult[In, Out_co]:
        """The result with each source left out in turn, as `restricted` gives it."""
        return self.restricted(~np.eye(len(self.sources), dtype=bool))

    @cached_property
    def _absences(self) -> BoolArray | None:
        return None if self.present.all() else self.present

    @cached_property
    def _stand_ins(self) -> dict[Shortcut, Out_co | None]:
        return {}

    def _fused_for(self, summary: Shortcut | None) -> Out_co:
        if summary is None or "fused" in vars(self):
            return self.fused
        if summary not in self._stand_ins:
            self._stand_ins[summary] = self.pipeline.rule.summarize(
                self.weighted,
                summary,
                present=self._absences,
                on_total_conflict=self.pipeline.on_total_conflict,
            )
        return self._stand_ins[summary] or self.fused

    def table(self, digits: int = 4) -> TextTable:
        """The fused masses, the conflict and the decision, to export as LaTeX or other text."""
        masses = self.fused.table(digits)
        first_rows = range(len(masses.header) - 1)
        places = [np.unravel_index(row, self.fused.shape) for row in first_rows]
        conflicts = [format_number(np.asarray(self.conflict)[at].item(), digits) for at in places]
        decisions = [str(self.decision[at]) for at in places]
        rows = [*masses.rows, ("conflict", *conflicts), ("decision", *decisions)]
        return TextTable(masses.header, rows)

    def to_latex(self, digits: int = 4) -> str:
        """The table as a LaTeX `tabular`."""
        return self.table(digits).to_latex()

    def _repr_html_(self) -> str:
        return self.table().to_html()

    def __repr__(self) -> str:
        return f"<FusionResult of {len(self.sources)} sources by {self.pipeline.rule!r}>"
