"""Fuse named sources, and say how far to trust the result."""

# Any stands for kinds of mass that are known only at run time, and for JSON.

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from evidframe import plotting
from evidframe.diagnosis import wording
from evidframe.diagnosis.facts import Facts, lone_deniers
from evidframe.diagnosis.outcomes import Outcomes, labels_json
from evidframe.diagnosis.preparation import Pipelines, Result, run_each
from evidframe.diagnosis.presentation import Presentation
from evidframe.diagnosis.ranking import expected_utility
from evidframe.errors import SettingError, TotalConflictError
from evidframe.io import SourceTable
from evidframe.report import Section
from evidframe.roles.rule import CombinationRule
from evidframe.roles.uniform import as_list, uniform
from evidframe.values.frames import Label
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import KINDS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNDEFINED = {"fused": None, "pignistic": None, "decision": {"outcome": "undefined", "labels": []}}


@attrs.frozen(eq=False, repr=False, slots=False)
class Diagnosis(Facts, Presentation):
    """A fusion with its conflict, its disagreements and what hangs on each source. Print it."""

    @classmethod
    def of(
        cls,
        table: SourceTable,
        results: Mapping[str, Result],
        utilities: Mapping[Label, float] | None,
    ) -> Diagnosis:
        """The diagnosis of some results, of which at least one must be defined."""
        outcomes = {name: Outcomes.of(result) for name, result in results.items()}
        defined = {name: None if outcomes[name].undefined else r for name, r in results.items()}
        if not any(defined.values()):
            raise TotalConflictError
        return cls(table, defined, outcomes, utilities)

    def findings(self) -> list[str]:
        """In plain words, what a reader should know before trusting the decision."""
        return list(wording.findings(self))

    def _sections(self, most: int | None) -> Iterator[Section]:
        return wording.sections(self)

    def plots(self) -> Iterator[tuple[str, Figure]]:
        """The belief intervals, the masses and the sources."""
        result, fused = self.result, self.outcome.fused
        if fused is not None:
            yield "Hypotheses", plotting.plot_intervals(fused)
            plot_fused = plotting.plot_complex if fused.is_complex else plotting.plot_masses
            yield "Fused masses", plot_fused(fused)
        shown = result.stages[-1] if result.pipeline.takes_any_frames else result.sources
        given = plotting.plot_masses(dict(zip(self.names, shown, strict=True)))
        if result.sources != self.table.masses and self.table.reliabilities is not None:
            given.axes[0].set_title(f"{given.axes[0].get_title()}, after discounting")
        yield "Sources", given
        if self.without_each is not None:
            yield "Sources", plotting.plot_arrival(result, self.names)
        if self.distances is not None and len(self.names) > 2:
            yield wording.DISTANCES, plotting.plot_distances(self.distances, self.names)

    def to_dict(self) -> dict[str, Any]:
        """What `evidframe fuse --json` prints."""
        results = {name: result for name, result in self.results.items() if result is not None}
        [document] = documents(self.table, results, self.outcomes, self.utilities)
        return {"reading": list(self.table.reading), **document, "findings": self.findings()}


def documents(
    table: SourceTable,
    results: Mapping[str, Result],
    outcomes: Mapping[str, Outcomes],
    utilities: Mapping[Label, float] | None,
) -> Iterator[dict[str, Any]]:
    """The JSON object of each case, by the first of the results, but for its findings."""
    main, result = next(iter(results.items()))
    count, names, frame = (
        outcomes[main].undefined.size,
        table.names,
        labels_json(outcomes[main].frame),
    )
    repairs: dict[str | None, dict[str, str]] = {}
    for repair in table.repairs:
        repairs.setdefault(repair.case if table.cases else None, {})[repair.source] = repair.method
    labels = list(map(str, result.stages[-1][0].frame))
    weights = result.weights
    if table.weights is not None:
        weights = (result.present.T * np.array(table.weights)).T
        weights = weights / np.where(weights.any(axis=0), weights.sum(axis=0), 1)
    ends = expected_utility(outcomes[main], utilities) if utilities else None
    columns = zip(
        table.cases or [None],
        zip(*(each.documents() for each in outcomes.values()), strict=True),
        outcomes[main].conflicts(),
        np.where(result.present, weights, -1).reshape(-1, count).T.tolist(),
        lone_deniers(result).reshape(count, -1).tolist(),
        strict=True,
    )
    for row, (case, by_rule, conflict, shares, deniers) in enumerate(columns):
        rules = dict(zip(outcomes, by_rule, strict=True))
        document = {
            "frame": frame,
            **(rules[main] or _UNDEFINED),
            "conflict": conflict,
            "weights": {name: w for name, w in zip(names, shares, strict=True) if w >= 0},
            "repairs": repairs.get(case, {}),
            "vetoes": {
                label: names[at] for label, at in zip(labels, deniers, strict=True) if at >= 0
            },
            "findings": None,
        }
        if ends is not None:
            least, greatest = (float(end.flat[row]) for end in ends)
            document["utility"] = rules[main] and {"least": least, "greatest": greatest}
        yield document | ({"rules": rules} if len(rules) > 1 else {})


def diagnose(
    sources: SourceTable | Mapping[str, MassFunction] | Sequence[MassFunction],
    pipeline: Pipelines = None,
    *,
    utilities: Mapping[Label, float] | None = None,
) -> Diagnosis:
    """Fuse single mass functions and diagnose the result.

    Args:
        sources: What `read_sources` gives, or masses by name, or a list of them.
        pipeline: A pipeline or a rule, or several by name to show side by side. The default is
            Dempster's rule, or its form for the kind of the sources. Sources are widened to suit
            it. A table's weights go to the rule if it takes any, and else to a weighting. If the
            table has groups, the rule and the weighting work within them and again between them.
        utilities: What each hypothesis is worth, for the least and greatest expected utility.

    Raises:
        TotalConflictError: No pipeline has a result.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> frame = Frame.of(["a", "b"])
        >>> sure, unsure = RealMass(frame, {"b": 1}), RealMass(frame, {"a": 0.99, "b": 0.01})
        >>> diagnose({"left": unsure, "right": unsure, "rear": sure}).vetoes
        {'a': 'rear'}
    """
    joins_frames = isinstance(pipeline, CombinationRule) and pipeline.takes_any_frames
    table = sources if isinstance(sources, SourceTable) else _as_table(sources, joins_frames)
    if table.cases:
        raise SettingError("The table has cases or times. Use diagnose_cases or follow.")
    return Diagnosis.of(*run_each(table, pipeline, is_ranked=bool(utilities)), utilities)


def _as_table(
    sources: Mapping[str, MassFunction] | Sequence[MassFunction], keep_frames: bool
) -> SourceTable:
    given = as_list(sources.values() if isinstance(sources, Mapping) else sources, "diagnose")
    masses = uniform(given, KINDS, "diagnose", may_mix=True, keep_frames=keep_frames)
    if masses[0].shape:
        raise SettingError("A diagnosis is about one case. Index the batches to pick a row.")
    numbered = (f"source {number}" for number in range(1, len(masses) + 1))
    return SourceTable(
        tuple(map(str, sources) if isinstance(sources, Mapping) else numbered), tuple(masses)
    )
