"""The facts about a fusion as sentences and tables."""

# Any stands for kinds of mass that are known only at run time.

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import FloatArray
from evidframe.diagnosis.facts import MAX_COMPARED, Facts, in_total_conflict, pignistic_of
from evidframe.lookup.settings import changed_settings
from evidframe.pipeline import FusionResult
from evidframe.report import Section
from evidframe.roles.method import Method
from evidframe.text_table import TextTable
from evidframe.values.display import format_number, reading_key
from evidframe.values.frames import Label

_HIGH_CONFLICT = 0.5
_MANY_SOURCES = 6  # from which even like-minded ones reach a high conflict
_STANDING_OUT = 1.25  # a source's mean distance, against the next largest
_MAX_SETS = 40
_MAX_COLUMNS = 10
_MAX_LISTED = 6


def findings(facts: Facts) -> Iterator[str]:
    """What a reader should know before trusting the decision."""
    yield from _repairs(facts)
    for name, result in facts.results.items():
        if result is None:
            yield f"The sources are in total conflict, so {name} is undefined."
    defined = {name: result for name, result in facts.results.items() if result is not None}
    if len(defined) > 1:
        agree = all(result.decision == facts.result.decision for result in defined.values())
        verdict = "decide alike" if agree else "decide differently"
        yield f"The rules {verdict}. The decision and the diagnosis are by {next(iter(defined))}."
    if (conflict := float(np.abs(facts.result.conflict))) >= _HIGH_CONFLICT:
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


def _repairs(facts: Facts) -> Iterator[str]:
    """The largest repairs one by one, and the rest by their number."""
    repairs = facts.table.repairs
    largest = sorted(repairs, key=lambda repair: -abs(repair.total - 1))[:_MAX_LISTED]
    yield from (str(repair) for repair in repairs if repair in largest)
    if len(repairs) > len(largest):
        yield f"In all, {len(repairs):,} sources were repaired. The others were no further from 1."


def _outlier(facts: Facts, at: int) -> str:
    source = facts.result.stages[-1][at]
    if abs(source.mass(source.frame.theta)) > 0.5:
        return f"{facts.names[at]} differs most from the others: most of its mass is on Θ."
    return f"{facts.names[at]} disagrees most with the others."


def _dependence(facts: Facts, others: FusionResult[Any, Any]) -> Iterator[str]:
    by_outcome: dict[str, list[str]] = {}
    for name, decision, undefined in zip(
        facts.names, others.decision, others.undefined, strict=True
    ):
        if undefined or decision != facts.result.decision:
            by_outcome.setdefault("undefined" if undefined else str(decision), []).append(name)
    for outcome, names in by_outcome.items():
        yield f"Without {_listed(names, 'or')}, the decision would be: {outcome}."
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
    is_discounted = max(facts.table.reliabilities or [1]) < 1
    remedies = [
        f"give the sources a {'lower reliability' if is_discounted else 'reliability below 1'}"
    ]
    if not (is_complex or facts.result.sources[0].is_open or "pcr6" in facts.results):
        remedies.append("compare with the rule pcr6")
    if facts.result.pipeline.weighting is None and len(facts.names) > 2:
        remedies.append(f"weight them by agreement with the weighting {weighting}")
    return f"{said} Check that the true answer is in the frame. Then {_listed(remedies, 'or')}."


def _vetoes(facts: Facts) -> Iterator[str]:
    by_source: dict[str, list[Label]] = {}
    for label, name in facts.vetoes.items():
        by_source.setdefault(name, []).append(label)
    for name, labels in by_source.items():
        is_final = all(facts.intervals[label][1] == 0 for label in labels)
        effect = ", and under this rule no other source can outweigh that" if is_final else ""
        yield f"{name} alone rules out {_listed(map(str, labels), 'and')}{effect}."


def _listed(items: Iterable[str], word: str) -> str:
    *first, last = items
    if len(first) >= _MAX_LISTED:
        first, last = first[:_MAX_LISTED], f"{len(first) + 1 - _MAX_LISTED} more"
    return f"{', '.join(first)} {word} {last}" if first else last


def sections(facts: Facts) -> Iterator[Section]:
    """The decision with its findings, and then the tables."""
    yield Section(f"Decision: {facts.result.decision}", notes=tuple(findings(facts)))
    yield Section("Fused masses", _fused(facts), tuple(_other_methods(facts)))
    yield Section("Hypotheses", _hypotheses(facts))
    yield Section("Sources", _sources(facts))
    if facts.distances is not None:
        yield Section("Distances between the sources", _distances(facts.names, facts.distances))


def _other_methods(facts: Facts) -> Iterator[str]:
    """What shaped the result besides the rule, for a reader who has not seen the command."""
    pipeline = facts.result.pipeline
    if pipeline.steps:
        yield f"Steps before the fusion: {', '.join(map(_as_typed, pipeline.steps))}."
    if pipeline.weighting is not None:
        yield (
            f"The sources were weighted by {_as_typed(pipeline.weighting)} "
            f"({pipeline.use_weights}). The conflict is that before the weighting."
        )
    if pipeline.decision is not None and _as_typed(pipeline.decision) != "pignistic":
        yield f"The decision is by {_as_typed(pipeline.decision)}."


def _as_typed(method: Method) -> str:
    """A method's name, with the settings that are not at their defaults."""
    changed = ",".join(
        f"{key}={_as_typed(value) if isinstance(value, Method) else value}"
        for key, value in changed_settings(method).items()
    )
    return f"{getattr(method, 'name', type(method).__name__)}:{changed}".removesuffix(":")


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
    results = list(facts.results.values())
    columns: list[dict[int, Any]] = [r.fused.assignment.entries() if r else {} for r in results]
    largest = {s: max(abs(other.get(s, 0)) for other in columns) for c in columns for s in c}
    shown = sorted(sorted(largest, key=lambda s: -largest[s])[:_MAX_SETS], key=reading_key)
    frame, rest = facts.result.fused.frame, largest.keys() - set(shown)

    def totals(sets: Collection[int]) -> list[str]:
        """The mass of these sets under each rule, and a blank for one that is undefined."""
        return [_figure(sum(c.get(s, 0) for s in sets)) if c else "" for c in columns]

    rows = [[frame.describe(focal), *totals([focal])] for focal in shown]
    if rest:
        rows.append([f"{len(rest):,} other sets", *totals(rest)])
    rows.append(["conflict", *_conflicts(facts.result) * len(results)])
    if len(results) > 1:
        rows.append(["decision", *("undefined" if r is None else str(r.decision) for r in results)])
    return TextTable(["set", *facts.results], rows)


def _hypotheses(facts: Facts) -> TextTable:
    is_one = len(facts.results) == 1
    columns = {
        "BetP" if is_one else f"BetP by {name}": values
        for name, result in facts.results.items()
        if (values := pignistic_of(result)) is not None
    }
    rows = [
        [label, *map(_figure, [*interval, *(values[at] for values in columns.values())])]
        for at, (label, interval) in enumerate(facts.intervals.items())
    ]
    return TextTable(["hypothesis", "belief", "plausibility", *columns], rows)


def _sources(facts: Facts) -> TextTable:
    columns: dict[str, Iterable[str]] = {"source": facts.names}
    if facts.table.reliabilities is not None:
        columns["reliability"] = map(_figure, facts.table.reliabilities)
    columns["weight"] = map(_figure, facts.result.weights)
    if facts.distances is not None:
        columns["mean distance"] = map(
            _figure, facts.distances.sum(axis=1) / (len(facts.names) - 1)
        )
    if (others := facts.without_each) is not None:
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
