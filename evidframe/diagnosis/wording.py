"""The facts about a fusion as sentences and tables."""

# Any stands for kinds of mass that are known only at run time.

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import FloatArray
from evidframe.diagnosis.facts import MAX_COMPARED, Facts, in_total_conflict
from evidframe.diagnosis.outcomes import TOO_LARGE
from evidframe.diagnosis.preparation import Pipeline, name_of, weighs_sources
from evidframe.diagnosis.presentation import listed
from evidframe.diagnosis.ranking import expected_utility
from evidframe.io import SourceTable
from evidframe.lookup.settings import changed_settings
from evidframe.pipeline import FusionResult
from evidframe.report import Section
from evidframe.roles.method import Method
from evidframe.text_table import TextTable
from evidframe.values.display import format_number, reading_key
from evidframe.values.frames import Label

DISTANCES = "Distances between the sources"

_HIGH_CONFLICT = 0.5
_MANY_SOURCES = 6  # from which even like-minded ones reach a high conflict
_STANDING_OUT = 1.25  # a source's mean distance, against the next largest
_MAX_SETS = 40
_MAX_COLUMNS = 10
_MAX_LISTED = 6


def findings(facts: Facts) -> Iterator[str]:
    """What a reader should know before trusting the decision."""
    if facts.utilities:
        ends = dict.fromkeys(map(_figure, expected_utility(facts.outcome, facts.utilities)))
        yield f"The expected utility is {' to '.join(ends)}."
    yield from repairs(facts.table)
    if any(outcome.fused is None for outcome in facts.outcomes.values()):
        yield TOO_LARGE
    for name, result in facts.results.items():
        if result is None:
            yield f"The sources are in total conflict, so {name} is undefined."
    defined = {name: result for name, result in facts.results.items() if result is not None}
    if len(defined) > 1:
        agree = all(result.decision == facts.result.decision for result in defined.values())
        verdict = "decide alike" if agree else "decide differently"
        yield f"The rules {verdict}. The decision and the diagnosis are by {next(iter(defined))}."
    # Criteria are expected to differ, so their conflict is no cause for alarm.
    is_assessment = weighs_sources(facts.result.pipeline)
    conflict = 0 if facts.outcome.conflict is None else float(np.abs(facts.outcome.conflict))
    if conflict >= _HIGH_CONFLICT and not is_assessment:
        yield _high_conflict(facts, conflict)
    yield from _vetoes(facts)
    if facts.distances is not None and len(facts.names) > 2:
        totals = facts.distances.sum(axis=1)
        if totals.max() > _STANDING_OUT * np.sort(totals)[-2]:
            yield _outlier(facts, int(totals.argmax()))
    if facts.without_each is not None:
        yield from _dependence(facts, facts.without_each)
    elif len(facts.names) > MAX_COMPARED:
        yield f"With more than {MAX_COMPARED} sources, they are not compared one by one."


def repairs(table: SourceTable) -> Iterator[str]:
    """The largest repairs one by one, and the rest by their number."""
    made, most = table.repairs, _MAX_LISTED // 2 if table.cases else _MAX_LISTED
    largest = sorted(range(len(made)), key=lambda at: -abs(made[at].total - 1))[:most]
    yield from (str(made[at]) for at in sorted(largest))
    if len(made) > most:
        yield f"In all, {len(made):,} sums were repaired. The others were no further from 1."


def _outlier(facts: Facts, at: int) -> str:
    name = facts.names[at]
    given, used = (
        abs(mass.mass(mass.frame.theta)) > 0.5
        for mass in (facts.table.masses[at], facts.result.stages[-1][at])
    )
    if used and given:
        return f"{name} differs most from the others: most of its mass is on Θ."
    if used:
        return f"{name} differs most from the others, because it was discounted so much."
    return f"{name} disagrees most with the others."


def _dependence(facts: Facts, others: FusionResult[Any, Any]) -> Iterator[str]:
    by_outcome: dict[str, list[str]] = {}
    for name, decision, undefined in zip(
        facts.names, others.decision, others.undefined, strict=True
    ):
        if undefined or decision != facts.result.decision:
            by_outcome.setdefault("undefined" if undefined else str(decision), []).append(name)
    for outcome, names in by_outcome.items():
        yield f"Without {listed(names, 'or')}, the decision would be: {outcome}."
    if not by_outcome:
        yield "The decision stays the same when any one source is left out."


def _high_conflict(facts: Facts, conflict: float) -> str:
    if is_complex := facts.result.sources[0].is_complex:
        said = f"The conflict is high: its modulus is {conflict:.3g}."
    else:
        share = "99.9% or more" if conflict > 0.999 else f"{conflict:.1%}"
        share = "all" if in_total_conflict(facts.result) else share
        said = f"The conflict is high: {share} of the combined evidence contradicts itself."
    weighting = "complex_distance" if is_complex else "jousselme"
    if len(facts.names) >= _MANY_SOURCES:
        said += " It grows with the number of sources, even if they broadly agree."
    pipeline, table = facts.result.pipeline, facts.table
    rules = {name_of(result.pipeline.rule) for result in facts.results.values() if result}
    remedies = []
    if table.reliabilities is None and not pipeline.steps:
        remedies.append("give the sources a reliability below 1")
    if not (is_complex or facts.result.sources[0].is_open or any("pcr" in rule for rule in rules)):
        remedies.append("compare with the rule pcr6")
    if pipeline.weighting is None and table.weights is None and len(facts.names) > 2:
        remedies.append(f"favour the sources that agree, with the weighting {weighting}")
    advice = f" Then {listed(remedies, 'or')}." if remedies else ""
    return f"{said} Check that the true answer is in the frame.{advice}"


def _vetoes(facts: Facts) -> Iterator[str]:
    """A zero matters if it is final under this rule, or if the decision goes against it."""
    final: dict[str, list[Label]] = {}
    for label, name in facts.vetoes.items():
        if label in facts.intervals and facts.intervals[label][1] == 0:
            final.setdefault(name, []).append(label)
        elif label in facts.result.decision.labels:
            yield f"{name} gives {label} no support, but the other sources outweigh it."
    for name, labels in final.items():
        yield (
            f"{name} alone rules out {listed(labels, 'and')}, and under this rule no other source "
            "can outweigh that."
        )


def verdict(decision: str, probability: float) -> str:
    """A decision with its probability, if it has one, which is never rounded up to certainty."""
    if math.isnan(probability):
        return decision
    figure = "over 0.999" if 0.999 < probability < 1 else f"{probability:.3g}"
    return f"{decision} (probability {figure}{' each' * decision.startswith('tie between')})"


def sections(facts: Facts) -> Iterator[Section]:
    """The decision with its findings, and then the tables that have something to say."""
    headline = verdict(str(facts.result.decision), float(facts.outcome.probabilities()))
    yield Section(f"Decision: {headline}", notes=tuple(findings(facts)))
    yield Section("Fused masses", _fused(facts), tuple(other_methods(facts.result.pipeline)))
    yield Section("Hypotheses", _hypotheses(facts))
    if len(facts.names) > 1:
        yield Section("Sources", _sources(facts))
    if facts.distances is not None and facts.distances.any():
        yield Section(DISTANCES, _distances(facts.names, facts.distances))


def other_methods(pipeline: Pipeline) -> Iterator[str]:
    """What shaped the result besides the rule, for a reader who has not seen the command."""
    if pipeline.steps:
        yield f"Steps before the fusion: {', '.join(map(_as_typed, pipeline.steps))}."
    if pipeline.weighting is not None:
        # Fixed weights are in the table of sources.
        is_fixed = name_of(pipeline.weighting) == "fixed"
        origin = "the given weights" if is_fixed else _as_typed(pipeline.weighting)
        effect = (
            "replaced by their weighted average"
            if pipeline.use_weights == "average"
            else "discounted by its weight"
        )
        yield (
            f"The sources were weighted by {origin}, and each was {effect}. The conflict was "
            "measured before that."
        )
    if pipeline.decision is not None and _as_typed(pipeline.decision) != "pignistic":
        yield f"The decision is by {_as_typed(pipeline.decision)}."


def _as_typed(method: Method) -> str:
    """A method's name, with the settings that are not at their defaults."""
    changed = ",".join(
        f"{key}={_as_typed(value) if isinstance(value, Method) else value}"
        for key, value in changed_settings(method).items()
    )
    return f"{name_of(method)}:{changed}".removesuffix(":")


def _figure(value: ArrayLike) -> str:
    return format_number(np.asarray(value).item())


def _conflicts(result: FusionResult[Any, Any]) -> list[str]:
    """The conflict of each row, as a figure that does not round up to a total conflict."""
    figures = list(map(_figure, np.ravel(result.conflict)))
    if "1" not in figures:
        return figures
    pairs = zip(figures, in_total_conflict(result).ravel(), strict=True)
    return [">0.9999" if figure == "1" and not is_total else figure for figure, is_total in pairs]


def _fused(facts: Facts) -> TextTable:
    outcomes = list(facts.outcomes.values())
    columns: list[dict[int, Any]] = [
        {} if each.fused is None or each.undefined else each.fused.assignment.entries()
        for each in outcomes
    ]
    largest = {s: max(abs(other.get(s, 0)) for other in columns) for c in columns for s in c}
    shown = sorted(sorted(largest, key=lambda s: -largest[s])[:_MAX_SETS], key=reading_key)
    frame, rest = facts.outcome.frame, largest.keys() - set(shown)

    def totals(sets: Collection[int]) -> list[str]:
        """The mass of these sets under each rule, and a blank for one that is undefined."""
        return [_figure(sum(c.get(s, 0) for s in sets)) if c else "" for c in columns]

    rows = [[frame.describe(focal), *totals([focal])] for focal in shown]
    if rest:
        rows.append([f"{len(rest):,} other sets", *totals(rest)])
    if facts.outcome.conflict is not None:
        rows.append(["conflict", *_conflicts(facts.result) * len(outcomes)])
    if len(outcomes) > 1 or not rows:
        rows.append(["decision", *(each.words()[0] for each in outcomes)])
    return TextTable(["set", *facts.results], rows)


def _hypotheses(facts: Facts) -> TextTable:
    outcome, is_one = facts.outcome, len(facts.results) == 1
    probabilities = {
        "probability" if is_one else f"probability by {name}": each.pignistic
        for name, each in facts.outcomes.items()
        if not (each.undefined or each.pignistic is None or np.isnan(each.pignistic).any())
    }
    columns: dict[str, Iterable[Any]] = {}
    if any(belief != plausibility for belief, plausibility in facts.intervals.values()) or (
        facts.intervals and not probabilities
    ):
        columns["belief"], columns["plausibility"] = zip(*facts.intervals.values(), strict=True)
    columns |= probabilities
    if not columns:
        rows = zip(outcome.decision.options, map(_figure, outcome.decision.scores), strict=True)
        return TextTable(["hypothesis", "score"], rows)
    figures = (map(_figure, column) for column in columns.values())
    return TextTable(["hypothesis", *columns], zip(outcome.frame, *figures, strict=True))


def _sources(facts: Facts) -> TextTable:
    table, count = facts.table, len(facts.names)
    columns: dict[str, Iterable[str]] = {"source": facts.names}
    if table.groups:
        group_of = {name: group for group, names in table.groups.items() for name in names}
        columns["group"] = map(group_of.__getitem__, facts.names)
    if any(reliability < 1 for reliability in table.reliabilities or ()):
        columns["reliability"] = map(_figure, table.reliabilities or ())
    if len(set(weights := list(map(_figure, table.weights or facts.result.weights)))) > 1:
        columns["weight"] = weights
    # Two sources are equally far from each other, and one alone has no conflict.
    if facts.distances is not None and count > 2 and facts.distances.any():
        columns["mean distance"] = map(_figure, facts.distances.sum(axis=1) / (count - 1))
    if (others := facts.without_each) is not None:
        if np.any(others.conflict) and not weighs_sources(facts.result.pipeline):
            columns["conflict without it"] = _conflicts(others)
        columns["decision without it"] = _decisions(others)
    return TextTable(columns, zip(*columns.values(), strict=True))


def _decisions(results: FusionResult[Any, Any]) -> Iterator[str]:
    for decision, is_undefined in zip(results.decision, results.undefined, strict=True):
        score = "" if decision.label is None else f" ({decision.scores.max():.3g})"
        yield "undefined" if is_undefined else f"{decision}{score}"


def _distances(names: Sequence[str], distances: FloatArray) -> TextTable:
    if len(names) <= _MAX_COLUMNS:
        rows = (
            [name, *(f"{d:.3f}" for d in row)] for name, row in zip(names, distances, strict=True)
        )
        return TextTable(["", *names], rows)
    pairs = sorted(itertools.combinations(range(len(names)), 2), key=lambda pair: -distances[pair])
    rows = ([names[i], names[j], f"{distances[i, j]:.3f}"] for i, j in pairs[:_MAX_COLUMNS])
    return TextTable(["farthest pairs", "", "distance"], rows)
