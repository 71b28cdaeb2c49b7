"""What running a pipeline gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import weighted_sum
from evidframe.arrays import BoolArray, FloatArray, RealOrComplex, read_only
from evidframe.errors import TotalConflictError
from evidframe.lazy import lazy
from evidframe.roles.conflict import conflict
from evidframe.roles.decision import LARGEST_BETP
from evidframe.roles.kinds import In, Out_co
from evidframe.roles.presence import with_presence
from evidframe.roles.rule import Shortcut
from evidframe.roles.uniform import Names
from evidframe.text_table import TextTable
from evidframe.values.decision import Decision
from evidframe.values.display import format_number

if TYPE_CHECKING:
    from evidframe.pipeline.pipeline import FusionPipeline

_ALWAYS_CHEAP_WIDTH = 8  # one fusion on so few labels costs less than asking for a shortcut


@attrs.frozen(eq=False, repr=False, slots=False)
class FusionResult(Generic[In, Out_co]):
    """Everything that a pipeline computes, each on first use.

    No field depends on which others were read before it.

    Attributes:
        pipeline: The pipeline that was run.
        sources: The sources, with one shape.
        names: The name of each source, or None if they came in a list.
    """

    pipeline: FusionPipeline[In, Out_co]
    sources: tuple[In, ...]
    names: Names
    _parts: FusionPipeline[In, Out_co]  # with its settings by name in the order of the sources
    _absences: BoolArray | None

    @lazy
    def present(self) -> BoolArray:
        """Which sources each row has, with shape `(sources, *batch)`."""
        return with_presence(self.sources, self._absences)[1]

    @lazy
    def stages(self) -> tuple[Sequence[In], ...]:
        """The sources as they came, and then after each step."""
        stages: list[Sequence[In]] = [self.sources]
        for step in self._parts.steps:
            stages.append(tuple(step.apply(stages[-1], present=self._absences)))
        return tuple(stages)

    @lazy
    def weights(self) -> FloatArray:
        """Shape `(sources, *batch)`, summing to 1; equal if the pipeline has no weighting."""
        if self._parts.weighting is None:
            weights = self.present / np.maximum(self.present.sum(axis=0), 1)
        else:
            weights = self._parts.weighting.weights(self.stages[-1], present=self._absences)
        # The fields that are yet to be computed depend on them.
        return read_only(weights) if isinstance(weights, np.ndarray) else weights

    @lazy
    def average(self) -> In:
        """The average of the sources by their weights."""
        first, total = self.stages[-1][0], weighted_sum(self.stages[-1], self.weights)
        may_lack_sources = self._absences is not None
        return first.from_assignment(
            first.frame, total, repair="remainder" if may_lack_sources else None
        )

    @lazy
    def weighted(self) -> Sequence[In]:
        """What the rule fuses: the sources after the steps and the weighting."""
        sources = self.stages[-1]
        if self._parts.weighting is None:
            return sources
        if self._parts.use_weights == "average":
            return (self.average,) * len(sources)
        top = self.weights.max(axis=0)
        shares = self.weights / np.where(top > 0, top, 1)
        return tuple(m.discount(reliability=r) for m, r in zip(sources, shares, strict=True))

    @lazy
    def fused(self) -> Out_co:
        """The fused mass function."""
        parts = self._parts
        if parts._is_its_rule and self._absences is None:  # `run` has checked the sources already
            return parts.rule._result(self.sources, parts.rule.formula(self.sources))
        policy = parts.on_total_conflict
        return parts.rule.combine(self.weighted, present=self._absences, on_total_conflict=policy)

    @lazy
    def conflict(self) -> RealOrComplex:
        """K between the sources, after the steps and before any weighting."""
        return conflict(self.stages[-1], present=self._absences)

    @lazy
    def pignistic(self) -> FloatArray:
        """BetP of the fused mass, with shape `(..., n)`, by the rule's shortcut if it has one."""
        return self.by_shortcut(Shortcut.PIGNISTIC).pignistic()

    @lazy
    def decision(self) -> Decision:
        """The decision."""
        rule = self._parts.decision or LARGEST_BETP
        return rule.decide(self.by_shortcut(rule.shortcut))

    def by_shortcut(self, wanted: Shortcut | None) -> Out_co:
        """A mass function with the wanted numbers of `fused`, which the rule may not have built."""
        first = self.sources[0]
        if not first.shape and first.assignment.width <= _ALWAYS_CHEAP_WIDTH:
            return self.fused
        if wanted is None or not (rule := self._parts.rule).has_shortcut:
            return self.fused
        if wanted not in self._shortcuts:
            self._shortcuts[wanted] = rule.combine(
                self.weighted,
                present=self._absences,
                on_total_conflict=self._parts.on_total_conflict,
                shortcut=wanted,
            )
        return self._shortcuts[wanted]

    @lazy
    def _shortcuts(self) -> dict[Shortcut, Out_co]:
        return {}

    @lazy
    def undefined(self) -> BoolArray:
        """Where the rule meets a total conflict, with the shape of the batch."""
        found, present = np.zeros(self.sources[0].shape, dtype=bool), self._absences
        while True:  # a rule that fuses in stages reports only the first stage that fails
            try:
                fused = self._parts.rule.combine(self.weighted, present=present)
            except TotalConflictError as error:
                if not (error.where & ~found).any():
                    return found
                found |= error.where
                present = self.present & ~found
            else:
                if self._parts.on_total_conflict == "vacuous" or not found.any():
                    vars(self)["fused"] = fused  # `fused` would take the very same steps
                return found

    def restricted(self, kept: ArrayLike) -> FusionResult[In, Out_co]:
        """The result for several selections of the sources, along a new first axis of the batch.

        Args:
            kept: Flags of shape `(sources, selections)`. A selection that is `undefined` gives
                the vacuous mass.
        """
        flags = np.expand_dims(np.asarray(kept), tuple(range(2, self.present.ndim + 1)))
        pipeline = attrs.evolve(self.pipeline, on_total_conflict="vacuous")
        sources = dict(zip(self.names, self.sources, strict=True)) if self.names else self.sources
        return pipeline.run(sources, present=flags & self.present[:, None])

    @lazy
    def without_each(self) -> FusionResult[In, Out_co]:
        """The result with each source left out in turn, as `restricted` gives it."""
        return self.restricted(~np.eye(len(self.sources), dtype=bool))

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
