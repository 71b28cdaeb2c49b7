"""Run a pipeline on a table, with the table's weights, reliabilities and groups put to use."""

# Any stands for kinds of mass that are known only at run time.

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import attrs

from evidframe.errors import SettingError
from evidframe.io import SourceTable
from evidframe.lookup.registry import default_rule, registry
from evidframe.lookup.settings import settings_of
from evidframe.pipeline import FusionPipeline, FusionResult
from evidframe.roles.method import Method
from evidframe.roles.rule import CombinationRule

Pipeline: TypeAlias = FusionPipeline[Any, Any]
Rule: TypeAlias = CombinationRule[Any, Any]
Pipelines: TypeAlias = Rule | Mapping[str, Rule] | None
Result: TypeAlias = FusionResult[Any, Any]

_ByName: TypeAlias = dict[str, float] | None
_SKIP_COLUMN = "skip the column with --role COLUMN=note"


def usual_rule(table: SourceTable, *, is_ranked: bool = False) -> str:
    """The name of the rule for a table when the user names none.

    Weights and utilities make an assessment. Dempster's rule would fuse its gaps away, and so
    claim an order that more evidence could still reverse.
    """
    rule = default_rule(type(table.masses[0]))
    return "evidential_reasoning" if is_ranked and table.weights and rule == "dempster" else rule


def run_each(
    table: SourceTable, pipelines: Pipelines, *, is_ranked: bool = False
) -> tuple[SourceTable, dict[str, Result]]:
    """The result of each pipeline by name, and the table with a word on what its columns did."""
    if pipelines is None:
        pipelines = registry.pipeline(usual_rule(table, is_ranked=is_ranked))
    if isinstance(pipelines, CombinationRule):
        pipelines = {name_of(_as_pipeline(pipelines).rule): pipelines}
    notes: list[str] = []
    results = {name: _run(table, _as_pipeline(rule), notes) for name, rule in pipelines.items()}
    return attrs.evolve(table, reading=(*table.reading, *dict.fromkeys(notes))), results


def _as_pipeline(rule: Rule) -> Pipeline:
    return rule if isinstance(rule, FusionPipeline) else registry.pipeline(rule)


def name_of(method: Method) -> str:
    """A method's name in the registry, or else that of its class."""
    return str(getattr(method, "name", None) or type(method).__name__)


def weighs_sources(method: object) -> bool:
    """Whether a rule, or one inside it, takes weights of its own, as evidential reasoning does."""
    settings = settings_of(method) if isinstance(method, Method) else {}
    return "weights" in settings or any(
        weighs_sources(settings.get(s)) for s in ("rule", "between") if settings
    )


def _run(table: SourceTable, pipeline: Pipeline, notes: list[str]) -> Result:
    settings, rule = settings_of(pipeline.rule), name_of(pipeline.rule)
    masses, present = table.discounted(), table.present
    weights = _by_name(table.names, table.weights)
    reliabilities = None
    if table.reliabilities is not None and "reliabilities" in settings:
        if not all(isinstance(value, float) for value in table.reliabilities):
            raise SettingError(
                f"{rule} takes one reliability for each source, but the table's differ between "
                "the cases. Give the same in every case, or choose another rule."
            )
        masses, reliabilities = table.masses, _by_name(table.names, table.reliabilities)
        also = ", and serve as its weights too" if not (weights or settings.get("weights")) else ""
        notes.append(f"The reliabilities go to the rule {rule}{also}.")
    elif table.reliabilities is not None:
        notes.append("Each source is discounted by its reliability.")
    if weights and "weights" in settings:
        notes.append(f"The weights go to the rule {rule}, divided by their sum.")
        if present is not None:  # leaving it out would make a gap look like knowledge
            notes.append("A source that a case lacks keeps its weight, with all its mass on Θ.")
            present = None
    elif weights:
        notes.append("The sources are weighted by the table's weights.")

    if table.groups and "groups" in settings:
        raise SettingError(
            f"Both the table and the rule {rule} have groups. Choose another rule, or "
            f"{_SKIP_COLUMN}."
        )
    if table.groups:
        pipeline = _on_two_levels(pipeline, table, weights, reliabilities, notes)
    else:
        pipeline = _weighted(pipeline, weights, reliabilities)
    sources = dict(zip(table.names, pipeline.widen(masses), strict=True))
    return pipeline.run(sources, present=present)


def _by_name(names: Sequence[str], values: Sequence[float] | None) -> _ByName:
    return None if values is None else dict(zip(names, values, strict=True))


def _weighted(pipeline: Pipeline, weights: _ByName, reliabilities: _ByName) -> Pipeline:
    """Give the weights to the rule if it takes any, and else to a weighting."""
    settings = settings_of(pipeline.rule)
    fed = {"reliabilities": reliabilities} if reliabilities else {}
    if weights and "weights" in settings:
        total = sum(weights.values()) or 1
        fed["weights"] = {name: weight / total for name, weight in weights.items()}
    elif weights and pipeline.weighting is not None:
        raise SettingError(
            f"The table has weights, and the weighting {name_of(pipeline.weighting)} would replace "
            f"them. Leave out the weighting, or {_SKIP_COLUMN}."
        )
    elif weights and any(weights.values()):
        return attrs.evolve(pipeline, weighting=registry.weighting("fixed", values=weights))
    elif reliabilities and settings.get("weights", ()) is None:
        fed["weights"] = reliabilities
    for setting in fed:
        if settings[setting] is not None:
            raise SettingError(
                f"Both the table and the rule {name_of(pipeline.rule)} have {setting}. Leave out "
                f"the setting, or {_SKIP_COLUMN}."
            )
    return attrs.evolve(pipeline, rule=registry.create("rule", pipeline.rule, **fed))


def _on_two_levels(
    pipeline: Pipeline,
    table: SourceTable,
    weights: _ByName,
    reliabilities: _ByName,
    notes: list[str],
) -> Pipeline:
    """The pipeline's rule and weighting within each group, and again between the groups."""
    level = FusionPipeline(pipeline.rule, pipeline.weighting, use_weights=pipeline.use_weights)

    def of(members: Sequence[str], values: _ByName) -> _ByName:
        return values and {name: values[name] for name in members}

    within = [
        _weighted(level, of(members, weights), of(members, reliabilities))
        for members in table.groups.values()
    ]
    group_weights = _by_name(list(table.groups), table.group_weights)
    note = "The sources of each group are fused first, and then the groups"
    if group_weights is None and weights:
        group_weights = {
            g: sum(map(weights.__getitem__, names)) for g, names in table.groups.items()
        }
        note += ", each with the sum of its sources' weights"
    notes.append(f"{note}.")
    between = _weighted(level, group_weights, None)
    rule = registry.rule("grouped", groups=table.groups, within=within, between=between)
    return attrs.evolve(pipeline, rule=rule, weighting=None)
