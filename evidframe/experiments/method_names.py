"""Read an experiment's methods from texts such as `xu+yager`, and name those given as objects."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from evidframe.errors import KindError, MethodLookupError, SettingError, nearest
from evidframe.experiments.baselines import BASELINES, baseline
from evidframe.lookup.joined import PIPELINE_ROLES, Parts, parts_in
from evidframe.lookup.registry import default_rule, registry, roles_serving_as
from evidframe.lookup.settings import changed_settings, parse_method
from evidframe.pipeline import FusionPipeline
from evidframe.roles.features import Cells
from evidframe.roles.generator import BPAGenerator
from evidframe.roles.method import Method
from evidframe.roles.step import Step
from evidframe.roles.supports import way_into_generator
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

_ROLES = (BPAGenerator.role, *PIPELINE_ROLES)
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
            + way_into_generator([method if isinstance(method, type) else type(method)])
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
        part if registry.role_of(part, _ROLES) == role else f"{role}={part}"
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


def _parts(method: object) -> Parts:
    """The parts that a text, a pipeline or a method brings. Other objects bring none."""
    if isinstance(method, FusionPipeline):
        keys = "steps", "weighting", "use_weights", "rule", "decision", "on_total_conflict"
        return {key: part for key in keys if (part := getattr(method, key))}
    if isinstance(method, str):
        return parts_in(method, _ROLES, _role_named)
    if isinstance(method, Step):
        return {"steps": (method,)}
    own = method.role if isinstance(method, Method) else None
    return {role: method for role in _ROLES if own in roles_serving_as(role)}


def _role_named(text: str) -> str:
    if role := registry.role_of(text, _ROLES):
        return role
    raise MethodLookupError(_unknown(parse_method(text)[0]))


def _is_baseline(text: str) -> bool:
    return parse_method(text)[0] in BASELINES and registry.role_of(text, _ROLES) is None


def _unknown(name: str) -> str:
    if name in BASELINES:
        return f"{name} is a scikit-learn baseline, and takes no rule, weighting or decision."
    if others := [entry.method for entry in registry.entries() if entry.name == name]:
        return (
            f"{name} is a {others[0].role}, so it neither fuses nor classifies."
            f"{way_into_generator(others)}"
        )
    known = [name for role in _ROLES for name in registry.names_for(role)]
    generators = registry.names_for(BPAGenerator.role)
    return (
        f"There is no generator, rule, weighting, decision or baseline named {name!r}."
        f"{nearest(name, [*known, *BASELINES])} The generators are {', '.join(generators)}. The "
        f"baselines are {', '.join(BASELINES)}. `evidframe methods` lists the rest."
        + "".join(f"\n{failure}" for failure in registry.failures())
    )
