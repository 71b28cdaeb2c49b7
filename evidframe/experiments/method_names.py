"""Read an experiment's methods from texts such as `xu+yager`, and name those given as objects."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from evidframe.errors import KindError, MethodLookupError, SettingError, nearest
from evidframe.experiments.baselines import BASELINES, baseline
from evidframe.lookup.registry import default_rule, registry, way_into_generator
from evidframe.lookup.settings import changed_settings, parse_method, split_methods
from evidframe.pipeline import FusionPipeline
from evidframe.roles.decision import DecisionRule
from evidframe.roles.features import Cells
from evidframe.roles.generator import BPAGenerator
from evidframe.roles.measure import ProbabilityTransform
from evidframe.roles.method import Method
from evidframe.roles.rule import CombinationRule
from evidframe.roles.weighting import Step, Weighting
from evidframe.sklearn import EvidentialClassifier
from evidframe.values.mass_function import MassFunction


@runtime_checkable
class Classifier(Protocol):
    """Anything with scikit-learn's `fit` and `predict`."""

    def fit(self, features: Cells, labels: Cells, /) -> object: ...

    def predict(self, features: Cells, /) -> ArrayLike: ...


AnyPipeline = FusionPipeline[Any, Any]  # Any: an experiment widens the masses to suit each pipeline
_Rule = str | Method | AnyPipeline
Rules = _Rule | Iterable[_Rule] | Mapping[str, _Rule]
"""One way to fuse, or several. A mapping names them."""
Methods = Rules | Classifier | Iterable[_Rule | Classifier] | Mapping[str, _Rule | Classifier]
"""One way to classify, or several. A mapping names them."""

_Parts = dict[str, Any]  # Any: the arguments of a pipeline or an estimator, by keyword
_ROLES: tuple[type[Method], ...] = (BPAGenerator, CombinationRule, Weighting, DecisionRule, Step)
# It has a source for each feature, so it shows what a rule or a weighting does.
_GENERATOR = "ode"


def classifiers(methods: Methods) -> dict[str, Classifier]:
    """Each method as a classifier, under the name that the tables show."""
    return {name: classifier(method) for name, method in _named(methods).items()}


def pipelines(rules: Rules, kind: type[MassFunction]) -> dict[str, AnyPipeline]:
    """Each rule as a pipeline for sources of a kind, under the name that the tables show."""
    found = {}
    for name, rule in _named(rules).items():
        parts = _parts(rule)
        if not parts or "generator" in parts:
            raise KindError(
                f"{name} does not fuse mass functions. Give a rule, a weighting, a step or a "
                "pipeline, as an object or by name."
            )
        found[name] = registry.pipeline(**{"rule": default_rule(kind), **parts})
    return found


def classifier(method: object, pipeline: AnyPipeline | None = None) -> Classifier:
    """A classifier from a text, from a pipeline or one part of it, or from itself.

    A generator that comes with no other part fuses by `pipeline`, if there is one.

    >>> classifier("xu + pignistic:threshold=0.5")
    EvidentialClassifier(decision='pignistic:threshold=0.5', generator='xu')
    """
    if isinstance(method, str) and _is_baseline(method):
        return baseline(*parse_method(method))
    if parts := _parts(method):
        if pipeline is not None and is_generator(method):
            parts |= _parts(pipeline)
        parts.pop("on_total_conflict", None)  # a classifier must answer for every row
        model = EvidentialClassifier(**{"generator": _GENERATOR, **parts})
        model.build_pipeline()  # parts that do not fit together are refused now, not on every fold
        return model
    if not isinstance(method, Classifier) or isinstance(method, type):
        raise KindError(
            f"{method!r} cannot classify. Give a name, a pipeline, or an instance of a generator, "
            "a step, a weighting, a rule, a decision or a class with fit and predict."
            + way_into_generator(getattr(method, "name", "NAME"), [getattr(method, "role", "")])
        )
    return method


def is_generator(method: object) -> bool:
    """Whether the method is a generator with no rule or other part."""
    is_baseline = isinstance(method, str) and _is_baseline(method)
    return not is_baseline and list(_parts(method)) == ["generator"]


def completed(text: str, defaults: Mapping[str, str | None]) -> str:
    """Add to an evidential method's text the default of each role that it leaves open."""
    if _is_baseline(text):
        return text
    named = _parts(text)
    added = (
        part if getattr(_role_named(part), "role", None) == role else f"{role}={part}"
        for role, part in defaults.items()
        if part and role not in named
    )
    return "+".join([text, *added])


def name_of(method: object) -> str:
    """What a table calls a method that was given no name."""
    if isinstance(method, str | BaseEstimator):
        return " ".join(str(method).split()).removesuffix("()")
    if isinstance(method, FusionPipeline):
        parts = [*method.steps, method.weighting, method.rule, method.decision]
        discounts = " (discount)" if method.use_weights == "discount" else ""
        return "+".join(name_of(part) for part in parts if part) + discounts
    if isinstance(method, Method):
        changed = [f"{key}={value!r}" for key, value in changed_settings(method).items()]
        return f"{type(method).__name__}({', '.join(changed)})".removesuffix("()")
    return type(method).__name__


def _named(methods: Methods) -> dict[str, object]:
    if isinstance(methods, Mapping):
        named = [(str(name), method) for name, method in methods.items()]
    else:
        is_one = isinstance(methods, str) or hasattr(methods, "fit")
        given = methods if isinstance(methods, Iterable) and not is_one else [methods]
        named = [(name_of(method), method) for method in given]
    if not named:
        raise SettingError("There is no method to run. Name at least one.")
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise SettingError(
                f"The method {name!r} is given twice. Drop one, or name each in a dictionary."
            )
    return dict(named)


def _parts(method: object) -> _Parts:
    """The parts that a text, a pipeline or a method brings. Other objects bring none."""
    if isinstance(method, FusionPipeline):
        keys = "steps", "weighting", "use_weights", "rule", "decision", "on_total_conflict"
        return {key: part for key in keys if (part := getattr(method, key))}
    if isinstance(method, str):
        found = list(map(_with_role, split_methods(method)))
    else:
        found = [(role, method)] if (role := _role_of(type(method))) else []
    parts: _Parts = {}
    for role, part in found:
        if role is Step:
            parts["steps"] = (*parts.get("steps", ()), part)
        elif role.role in parts:
            raise SettingError(
                f"{method!r} names two methods in the role of {role.role}. Compare them as two "
                "methods, or write the role before one of them, as in weighting=NAME."
            )
        else:
            parts[role.role] = part
    return parts


def _with_role(text: str) -> tuple[type[Method], object]:
    """One part of a text, with the role that is written before it or that its name implies."""
    prefix, _, rest = text.partition("=")
    for written in _ROLES:
        if written.role == prefix:
            return written, rest
    if role := _role_named(text):
        return role, text
    raise MethodLookupError(_unknown(parse_method(text)[0]))


def _role_of(method: type) -> type[Method] | None:
    if issubclass(method, ProbabilityTransform):  # it decides for the label to which it gives most
        return DecisionRule
    return next((role for role in _ROLES if issubclass(method, role)), None)


def _role_named(text: str) -> type[Method] | None:
    """The first role that has a method of this name."""
    name = parse_method(text)[0]
    roles = {_role_of(e.method) for e in registry.entries() if name in (e.name, e.qualified_name)}
    return next((role for role in _ROLES if role in roles), None)


def _is_baseline(text: str) -> bool:
    return parse_method(text)[0] in BASELINES and _role_named(text) is None


def _unknown(name: str) -> str:
    if name in BASELINES:
        return f"{name} is a scikit-learn baseline, and takes no rule, weighting or decision."
    if roles := [entry.role for entry in registry.entries() if entry.name == name]:
        return (
            f"{name} is a {roles[0]}, so it neither fuses nor classifies."
            f"{way_into_generator(name, roles)}"
        )
    known = [entry.name for entry in registry.entries() if _role_of(entry.method)]
    generators = [entry.name for entry in registry.entries(BPAGenerator.role)]
    return (
        f"There is no generator, rule, weighting, decision or baseline named {name!r}."
        f"{nearest(name, [*known, *BASELINES])} The generators are {', '.join(generators)}. The "
        f"baselines are {', '.join(BASELINES)}. `evidframe methods` lists the rest."
        + "".join(f"\n{failure}" for failure in registry.failures())
    )
