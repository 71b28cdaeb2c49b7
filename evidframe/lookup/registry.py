"""The registry of methods."""

# Any stands for a kind that a name alone does not tell; `kind=` makes it exact.

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, overload

from evidframe.errors import KindError, MethodLookupError, PluginError, nearest
from evidframe.lookup.discovery import BUNDLED, Entry, Installed, PluginFailure, checked_method
from evidframe.lookup.joined import PIPELINE_ROLES, parts_in
from evidframe.lookup.settings import configured, parse_method
from evidframe.lookup.transport import Key, Parcels, packed, unpacked
from evidframe.pipeline import FusionPipeline, UseWeights
from evidframe.roles.decision import DecisionRule
from evidframe.roles.generator import BPAGenerator
from evidframe.roles.kinds import Mass, listed
from evidframe.roles.measure import Measure, PairwiseMeasure, ProbabilityTransform
from evidframe.roles.method import Method
from evidframe.roles.rule import CombinationRule, OnTotalConflict
from evidframe.roles.step import Step
from evidframe.roles.supports import SupportMapping, SupportModel, way_into_generator
from evidframe.roles.weighting import Weighting
from evidframe.values.mass_function import MassFunction

SCRIPT = "script"
_M = TypeVar("_M", bound=Method)
_Out = TypeVar("_Out", bound=MassFunction)


class Registry:
    """Finds methods by role and name. Its one instance is `evidframe.registry`.

    Installed plugins are loaded on the first look-up. A name may carry settings, as in
    `"pignistic:threshold=0.7"`. With `kind=`, a look-up has an exact static type and is checked
    at run time.

    Examples:
        >>> registry.rule("dempster")
        Dempster()
        >>> registry.decision("pignistic", threshold=0.7).threshold
        0.7
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._discovered: Installed | None = None
        self._scripted: dict[Key, Entry] = {}
        self._received: Parcels = {}

    def register(self, method: type[_M]) -> type[_M]:
        """Add a class from a script or a notebook. It also works as a decorator."""
        entry = Entry(checked_method(method), SCRIPT)
        for other in self.entries(entry.role):
            is_rerun = other.distribution == SCRIPT and other.method.__name__ == method.__name__
            if other.name == entry.name and other.method is not method and not is_rerun:
                raise PluginError(
                    f"The {entry.role} name {entry.name!r} is taken by {other.method.__name__} of "
                    f"{other.distribution}. Give {method.__name__} another."
                )
        self._scripted[entry.role, entry.name] = entry
        return method

    @contextlib.contextmanager
    def scoped(self, *methods: type[Method], rediscover: bool = False) -> Iterator[Registry]:
        """Register methods for a `with` block, and undo every registration when it ends.

        `rediscover` loads the installed plugins anew for the block.
        """
        saved = self._discovered, self._scripted.copy(), self._received.copy()
        try:
            if rediscover:
                self._discovered = None
            for method in methods:
                self.register(method)
            yield self
        finally:
            self._discovered, self._scripted, self._received = saved

    def entries(self, role: str | None = None) -> list[Entry]:
        """The registered methods of one role or of all, sorted by role and name."""
        installed = self._installed().entries
        found = installed + [
            entry
            for entry in self._scripted.values()
            if all(entry.method is not other.method for other in installed)
        ]
        wanted = (entry for entry in found if role in (None, entry.role))
        return sorted(wanted, key=lambda entry: (entry.role, entry.name, entry.distribution))

    def failures(self) -> list[PluginFailure]:
        """The plugins that could not be loaded."""
        return list(self._installed().failures)

    def problems(self) -> list[str]:
        """A sentence for each plugin that failed, and for each name that two plugins share."""
        return list(self._installed().problems)

    def entry(self, role: str, name: str) -> Entry:
        """The method of a short name, or of `distribution:name`."""
        known = self.entries(role)
        found = [entry for entry in known if name in (entry.name, entry.qualified_name)]
        found = [entry for entry in found if entry.distribution == BUNDLED] or found
        if len(found) == 1:
            return found[0]
        if found:
            choices = " or ".join(repr(entry.qualified_name) for entry in found)
            raise MethodLookupError(f"Several plugins have a {role} {name!r}. Write {choices}.")
        if parcel := self._received.get((role, name.removeprefix(f"{SCRIPT}:"))):
            return Entry(unpacked(parcel), SCRIPT)
        names = self.names_for(role)
        others = {entry.role: entry.method for entry in self.entries() if entry.name == name}
        hint = f" It is a {' and a '.join(others)}." if others else nearest(name, names)
        if role == CombinationRule.role and others.keys() & {"weighting", "step"}:
            hint += f" To use it with a rule, write dempster+{name}."
        if role == BPAGenerator.role:
            hint += way_into_generator(others.values())
        raise self._unknown(role, name, f"{hint} Choose from {', '.join(names)}.")

    def names_for(self, role: str) -> list[str]:
        """The short names that `create` takes for a role."""
        entries = (entry for own in roles_serving_as(role) for entry in self.entries(own))
        return list(dict.fromkeys(entry.name for entry in entries))

    def role_of(self, text: str, roles: Sequence[str]) -> str | None:
        """The first of some roles in which the method that a text names can serve."""
        name = parse_method(text)[0]
        serving = ((role, own) for role in roles for own in roles_serving_as(role))
        return next((role for role, own in serving if self._has(own, name)), None)

    def named(self, name: str) -> list[Entry]:
        """The method of this name in each role that has one."""
        known = self.entries()
        roles = dict.fromkeys(e.role for e in known if name in (e.name, e.qualified_name))
        if not roles:
            hint = nearest(name, (entry.name for entry in known))
            raise self._unknown("method", name, f"{hint} `evidframe methods` lists them.")
        return [self.entry(role, name) for role in roles]

    def _unknown(self, role: str, name: str, hint: str) -> MethodLookupError:
        if "=" in name or re.search(r":\s*[^a-z\s]", name):
            hint = f" Settings follow a name after a colon, as in NAME:SETTING=VALUE.{hint}"
        failures = "".join(f"\n{failure}" for failure in self.failures())
        return MethodLookupError(f"There is no {role} named {name!r}.{hint}{failures}")

    def name_of(self, method: Method) -> str:
        """The name that finds a method's class again."""
        with contextlib.suppress(MethodLookupError):
            if self.entry(method.role, getattr(method, "name", "")).method is type(method):
                return method.name
        for entry in self.entries(method.role):
            if entry.method is type(method):
                return entry.qualified_name
        raise MethodLookupError(
            f"{type(method).__name__} is not registered; see registry.register."
        )

    def create(self, role: str, method: str | Method, /, **settings: object) -> Any:
        """A method of any role, from a name or as a changed copy of an object.

        A transform serves as a decision too: for the label to which it gives most. Names that `+`
        joins, such as `"dempster+murphy"`, serve as a rule: the pipeline of those parts.
        """
        if role == "rule" and isinstance(method, str) and "+" in method.partition(":")[0]:
            method = self.pipeline(**parts_in(method, PIPELINE_ROLES, self._role_in_pipeline))
        if role == "decision" and isinstance(method, ProbabilityTransform):
            method, settings = "probability", {"transform": method} | settings
        if isinstance(method, str):
            name, in_text = parse_method(method)
            if role == "decision" and not self._has(role, name) and self._has("transform", name):
                name, in_text = "probability", {"transform": name} | in_text
            return configured(self.entry(role, name).method, in_text | settings, self.create)
        if not isinstance(method, Method) or method.role != role:
            way = f" Call it: {method.__name__}()." if isinstance(method, type) else ""
            raise KindError(
                f"A {role} is given by its name or as an object, not as {method!r}.{way}"
            )
        return configured(method, settings, self.create) if settings else method

    @overload
    def rule(
        self, name: str, /, *, kind: type[Mass], output: type[_Out], **settings: object
    ) -> CombinationRule[Mass, _Out]: ...
    @overload
    def rule(
        self, name: str, /, *, kind: type[Mass], **settings: object
    ) -> CombinationRule[Mass, Mass]: ...
    @overload
    def rule(self, name: str, /, **settings: object) -> CombinationRule[Any, Any]: ...
    def rule(self, name: str, /, **settings: Any) -> Any:
        """A combination rule. One that changes the kind needs `output=` beside `kind=`."""
        output, kind = settings.pop("output", None), settings.get("kind")
        rule = self._typed("rule", name, settings)
        if kind and (gives := rule.output_kind(kind)) is not (output or kind):
            raise KindError(
                f"The rule {name!r} gives {gives.__name__}; pass output={gives.__name__}."
            )
        return rule

    @overload
    def generator(
        self, name: str, /, *, kind: type[Mass], **settings: object
    ) -> BPAGenerator[Mass]: ...
    @overload
    def generator(self, name: str, /, **settings: object) -> BPAGenerator[Any]: ...
    def generator(self, name: str, /, **settings: Any) -> Any:
        """A generator of masses from data."""
        return self._typed("generator", name, settings)

    @overload
    def weighting(
        self, name: str, /, *, kind: type[Mass], **settings: object
    ) -> Weighting[Mass]: ...
    @overload
    def weighting(self, name: str, /, **settings: object) -> Weighting[Any]: ...
    def weighting(self, name: str, /, **settings: Any) -> Any:
        """A weighting."""
        return self._typed("weighting", name, settings)

    @overload
    def decision(
        self, name: str, /, *, kind: type[Mass], **settings: object
    ) -> DecisionRule[Mass]: ...
    @overload
    def decision(self, name: str, /, **settings: object) -> DecisionRule[Any]: ...
    def decision(self, name: str, /, **settings: Any) -> Any:
        """A decision rule."""
        return self._typed("decision", name, settings)

    @overload
    def measure(self, name: str, /, *, kind: type[Mass], **settings: object) -> Measure[Mass]: ...
    @overload
    def measure(self, name: str, /, **settings: object) -> Measure[Any]: ...
    def measure(self, name: str, /, **settings: Any) -> Any:
        """A measure of one mass function or of two."""
        return self._typed("measure", name, settings)

    @overload
    def transform(
        self, name: str, /, *, kind: type[Mass], **settings: object
    ) -> ProbabilityTransform[Mass]: ...
    @overload
    def transform(self, name: str, /, **settings: object) -> ProbabilityTransform[Any]: ...
    def transform(self, name: str, /, **settings: Any) -> Any:
        """A probability transform."""
        return self._typed("transform", name, settings)

    @overload
    def step(self, name: str, /, *, kind: type[Mass], **settings: object) -> Step[Mass]: ...
    @overload
    def step(self, name: str, /, **settings: object) -> Step[Any]: ...
    def step(self, name: str, /, **settings: Any) -> Any:
        """A step before fusion."""
        return self._typed("step", name, settings)

    @overload
    def mapping(
        self, name: str, /, *, kind: type[Mass], **settings: object
    ) -> SupportMapping[Mass]: ...
    @overload
    def mapping(self, name: str, /, **settings: object) -> SupportMapping[Any]: ...
    def mapping(self, name: str, /, **settings: Any) -> Any:
        """A mapping from supports to masses."""
        return self._typed("mapping", name, settings)

    def pairwise(self, name: str, /, **settings: object) -> PairwiseMeasure[Any]:
        """A measure of two mass functions, which also has `matrix`."""
        measure = self.measure(name, **settings)
        if not isinstance(measure, PairwiseMeasure):
            raise KindError(f"The measure {name!r} takes one mass function, not two.")
        return measure

    def support(self, name: str, /, **settings: object) -> SupportModel:
        """A support model."""
        model: SupportModel = self.create("support", name, **settings)
        return model

    def pipeline(
        self,
        rule: str | CombinationRule[Any, Any] = "dempster",
        weighting: str | Weighting[Any] | None = None,
        decision: str | DecisionRule[Any] | None = None,
        *,
        steps: Sequence[str | Step[Any]] = (),
        use_weights: UseWeights = "average",
        on_total_conflict: OnTotalConflict = "raise",
    ) -> FusionPipeline[Any, Any]:
        """A pipeline from names or objects. Pass sources through its `widen` to suit any rule.

        A rule that is a pipeline keeps its own decision unless one is given. Other rules decide by
        the largest BetP.
        """
        steps = [steps] if isinstance(steps, str | Step) else steps
        fusion = self.create("rule", rule)
        is_pipeline = isinstance(fusion, FusionPipeline)
        chosen = self.create(
            "decision", decision or (is_pipeline and fusion.decision) or "pignistic"
        )
        if is_pipeline and weighting is None and not steps:  # so that its result shows its weights
            policy = fusion.on_total_conflict if on_total_conflict == "raise" else on_total_conflict
            same: FusionPipeline[Any, Any] = self.create(
                "rule", fusion, decision=chosen, on_total_conflict=policy
            )
            return same
        return FusionPipeline(
            fusion,
            None if weighting is None else self.create("weighting", weighting),
            chosen,
            steps=[self.create("step", step) for step in steps],
            use_weights=use_weights,
            on_total_conflict=on_total_conflict,
        )

    def _role_in_pipeline(self, text: str) -> str:
        if role := self.role_of(text, PIPELINE_ROLES):
            return role
        entry = self.named(parse_method(text)[0])[0]  # its error suggests the nearest name
        raise MethodLookupError(
            f"{entry.name} is a {entry.role}, but a pipeline is made of steps, a weighting, a rule "
            "and a decision."
        )

    def _has(self, role: str, name: str) -> bool:
        names = ((entry.name, entry.qualified_name) for entry in self.entries(role))
        return (role, name) in self._received or any(name in pair for pair in names)

    def _typed(self, role: str, name: str, settings: dict[str, Any]) -> Any:
        kind = settings.pop("kind", None)
        method = self.create(role, name, **settings)
        kinds = method.accepts if method.starts_from == "masses" else (method.gives,)
        if kind is not None and kind not in kinds:
            raise KindError(f"The {role} {name!r} is for {listed(kinds)}, not {listed([kind])}.")
        return method

    def _installed(self) -> Installed:
        with self._lock:
            self._discovered = self._discovered or Installed()
            self._discovered.load()
            return self._discovered

    def __reduce__(self) -> tuple[Callable[..., Registry], tuple[object, ...]]:
        """Carry the scripts' methods to another process, which loads each when it needs it."""
        scripted = {key: entry.method for key, entry in self._scripted.copy().items()}
        return _receive, (self._received | packed(scripted),)


def roles_serving_as(role: str) -> tuple[str, ...]:
    """The roles whose methods may fill a role. A transform decides for its most probable label."""
    return (role, ProbabilityTransform.role) if role == DecisionRule.role else (role,)


def default_rule(kind: type[MassFunction]) -> str:
    """The name of Dempster's rule in its form for a kind of mass."""
    if kind.is_complex:
        return "gcecr" if kind.is_open else "cecr"
    return "gcr" if kind.is_open else "dempster"


def _receive(carried: Parcels) -> Registry:
    registry._received |= carried
    return registry


registry = Registry()
