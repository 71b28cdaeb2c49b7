"""Which checks a method must pass."""

from collections.abc import Iterator

import attrs

from evidframe.errors import KindError
from evidframe.lookup.description import in_words
from evidframe.lookup.discovery import check_declaration, is_method_class
from evidframe.lookup.registry import registry
from evidframe.lookup.settings import configured, parse_method
from evidframe.roles.decision import DecisionRule
from evidframe.roles.measure import PairwiseMeasure
from evidframe.roles.method import Method, Property
from evidframe.roles.part import FusionPart
from evidframe.roles.rule import CombinationRule
from evidframe.roles.weighting import Weighting
from evidframe.testing import contract
from evidframe.testing.claims import CLAIMS
from evidframe.testing.findings import CheckReport, ConformanceError, Finding
from evidframe.testing.gradients import gradient_finding
from evidframe.testing.trials import Check, Search, learns_from_sources, limits_of
from evidframe.values.frames import Frame


def check_method(
    method: Method | type[Method] | str,
    *,
    trials: int = 40,
    seed: int = 0,
    frame: Frame | None = None,
    sources: int | None = None,
    gradients: bool = False,
) -> None:
    """Check a method against the contract of its role and against each property that it claims.

    An input that the method refuses with a fitting `EvidframeError`, such as `UndefinedError`,
    does not count as a trial.

    Args:
        method: An object, a class whose settings have defaults, or a registered name.
        trials: How many random inputs each check tries. A method that learns gets a quarter.
        seed: Another seed gives other inputs.
        frame: The frame of all inputs, if the settings name labels. By default the labels are
            two to five of `a` to `e`.
        sources: The number of sources, if there is a setting for each. By default one to four.
        gradients: Whether to check the gradients of a rule, a weighting or a step too, which
            needs PyTorch. One that cannot be differentiated is reported, and does not fail.

    Raises:
        ConformanceError: With a small counterexample for each check that failed.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    method = as_method(method)
    report = conformance_report(
        method, trials=trials, seed=seed, frame=frame, sources=sources, gradients=gradients
    )
    if report.failures:
        raise ConformanceError(f"{method!r} does not conform.\n{CheckReport(report.failures)}")


def conformance_report(
    method: Method | type[Method] | str,
    *,
    trials: int = 40,
    seed: int = 0,
    frame: Frame | None = None,
    sources: int | None = None,
    gradients: bool = False,
) -> CheckReport:
    """The findings of `check_method`, without raising."""
    method = as_method(method)
    search = Search(method, trials, seed, frame, sources)
    if method.starts_from == "table":
        search = attrs.evolve(search, trials=max(trials // 4, min(trials, 5)))
    valid = search.run("valid output", contract.valid_output)
    if not valid.held:  # every other check would only repeat it
        refused = f"It refused every input; try another frame or number of sources. {valid.refusal}"
        return CheckReport(
            (attrs.evolve(valid, counterexample=valid.counterexample or valid.stopped or refused),)
        )
    findings = [
        _finding(attrs.evolve(search, trials=min(most, search.trials)), name, check)
        for name, check, most in _contract(method, search.trials, frame is None)
    ]
    if gradients and isinstance(method, FusionPart):
        findings.append(gradient_finding(search))
    return CheckReport((valid, *findings, *(_claim(search, claim) for claim in method.properties)))


def as_method(method: Method | type[Method] | str, role: str | None = None) -> Method:
    """An object from a class or from a name, which must belong to one role."""
    if isinstance(method, str):
        roles = [role] if role else [e.role for e in registry.named(parse_method(method)[0])]
        if len(roles) > 1:
            ways = " or ".join(f"registry.{role}({method!r})" for role in roles)
            raise KindError(f"Several roles have a method of this name. Pass {ways}.")
        created: Method = registry.create(roles[0], method)
        return created
    if is_method_class(declared := method if isinstance(method, type) else type(method)):
        check_declaration(declared)
    if is_method_class(method):
        method = configured(method, {}, registry.create)
    if not isinstance(method, Method) or role not in (None, method.role):
        raise KindError(f"{method!r:.60} is not a {role or 'method of one of the roles'}.")
    return method


def _contract(method: Method, trials: int, any_frame: bool) -> Iterator[tuple[str, Check, int]]:
    """The name, the check and the most trials that are worth making."""
    yield "plain settings", contract.plain_settings, 1
    yield "inputs untouched", contract.inputs_untouched, max(trials // 2, 2)
    yield "repeatable", contract.repeatable, max(trials // 2, 2)
    yield "pickling", contract.pickling, 2
    if not (limits := limits_of(method)).ordered_labels:
        yield "label order", contract.label_order, trials
    yield "batch equals single", contract.batch_equals_single, trials
    if method.vectorized and method.starts_from == "masses":
        yield "vectorized equals loop", contract.vectorized_equals_loop, trials
    if any_frame and method.starts_from != "table" and limits.labels is None:
        yield "large frame", contract.large_frame, 3
    if learns_from_sources(method):  # the checks below are for the method that fitting returns
        return
    if isinstance(method, CombinationRule | Weighting) and limits.sources is None:
        yield "absent sources", contract.absent_sources, trials
    if isinstance(method, CombinationRule) and method.has_shortcut:
        yield "shortcut equals fusion", contract.shortcut_equals_fusion, trials
    if isinstance(method, PairwiseMeasure):
        yield "matrix equals pairs", contract.matrix_equals_pairs, trials
    if isinstance(method, DecisionRule) and method.shortcut:
        yield "shortcut is enough", contract.shortcut_is_enough, trials
    if isinstance(method, DecisionRule) and method.gives_probabilities:
        yield "scores are probabilities", contract.scores_are_probabilities, trials


def _finding(search: Search, name: str, check: Check) -> Finding:
    if check is contract.large_frame:
        approach = attrs.evolve(search, trials=1).run(name, contract.growing_frame)
        if not approach.held:
            return approach
    return search.run(name, check)


def _claim(search: Search, claim: Property) -> Finding:
    role, check = CLAIMS[claim]
    if not isinstance(search.method, role):
        return Finding(in_words(claim), 0, f"Only a {role.__name__} can claim this.")
    return search.run(in_words(claim), check)
