"""The facts about one fusion."""

# Any stands for kinds of mass that are known only at run time.

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from evidframe.arrays import BoolArray, FloatArray, IntArray
from evidframe.diagnosis.outcomes import Outcomes
from evidframe.errors import SettingError, TooLargeError, UndefinedError
from evidframe.io import SourceTable
from evidframe.lazy import lazy
from evidframe.lookup.registry import registry
from evidframe.pipeline import FusionResult
from evidframe.roles.conflict import weight_of_conflict
from evidframe.values.frames import Label

MAX_COMPARED = 200
"""With more sources than this, they are not compared in pairs or left out in turn."""


@attrs.frozen(eq=False, repr=False, slots=False)
class Facts:
    """What there is to know about the fusion of some named sources, each fact on first use.

    Attributes:
        table: The sources as they were given, with their reliabilities and repairs.
        results: The result of each pipeline by name; None where its rule is undefined.
        outcomes: What each pipeline came to.
        utilities: The utility of each hypothesis, if any are given.
    """

    table: SourceTable
    results: Mapping[str, FusionResult[Any, Any] | None]
    outcomes: Mapping[str, Outcomes]
    utilities: Mapping[Label, float] | None = None

    @property
    def names(self) -> Sequence[str]:
        """The name of each source."""
        return self.table.names

    @lazy
    def result(self) -> FusionResult[Any, Any]:
        """The first result that is defined, which the other facts are about."""
        return next(filter(None, self.results.values()))

    @lazy
    def outcome(self) -> Outcomes:
        """What that result came to."""
        return next(outcome for outcome in self.outcomes.values() if not outcome.undefined)

    @lazy
    def intervals(self) -> dict[Label, tuple[float, float]]:
        """The fused belief and plausibility of each label; empty if the mass is too large."""
        if (fused := self.outcome.fused) is None:
            return {}
        return {label: (fused.bel(label), fused.pl(label)) for label in fused.frame}

    @lazy
    def distances(self) -> FloatArray | None:
        """The Jousselme distance between every two sources, or its complex form."""
        sources = self.result.stages[-1]
        measure = registry.pairwise("complex_distance" if sources[0].is_complex else "jousselme")
        with contextlib.suppress(TooLargeError):
            return measure.matrix(sources) if 1 < len(sources) <= MAX_COMPARED else None
        return None

    @lazy
    def without_each(self) -> FusionResult[Any, Any] | None:
        """The result with each source left out in turn, as a batch."""
        if self.outcome.fused is None or not 1 < len(self.names) <= MAX_COMPARED:
            return None
        with contextlib.suppress(
            SettingError, TooLargeError, UndefinedError
        ):  # it may need them all
            if self.result.without_each.fused and self.result.without_each.conflict is not None:
                return self.result.without_each
        return None

    @lazy
    def vetoes(self) -> dict[Label, str]:
        """Each label to which exactly one of several sources gives no support, and its name."""
        pairs = zip(self.result.stages[-1][0].frame, lone_deniers(self.result), strict=True)
        return {label: self.names[source] for label, source in pairs if source >= 0}


def lone_deniers(result: FusionResult[Any, Any]) -> IntArray:
    """For each label, the one source that finds it implausible; -1 if none or several do."""
    sources, present = result.stages[-1], result.present[..., None]
    denies = np.array([source.contour() == 0 for source in sources]) & present
    return np.where(
        (denies.sum(axis=0) == 1) & (present.sum(axis=0) > 1), denies.argmax(axis=0), -1
    )


def in_total_conflict(result: FusionResult[Any, Any]) -> BoolArray:
    """Where the conflict is exactly 1. That of many sources merely rounds to it."""
    return np.asarray(np.isinf(weight_of_conflict(result.stages[-1], present=result.present)))
