"""Load the installed plugins, so that a broken one breaks nothing else."""

from __future__ import annotations

import inspect
import itertools
import re
import sys
import traceback
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeGuard

import attrs
import pluggy

from evidframe.errors import PluginError, PluginWarning, nearest
from evidframe.roles.method import Method, Property

if TYPE_CHECKING:
    from importlib import metadata

BUNDLED = "evidframe"
hookimpl = pluggy.HookimplMarker("evidframe")
"""Marks the function `evidframe_methods` of a plugin."""


class _Hooks:
    @pluggy.HookspecMarker("evidframe")
    def evidframe_methods(self) -> Iterable[type[Method]] | None:
        """The classes that a plugin adds."""


@attrs.frozen
class Entry:
    """A registered method.

    Attributes:
        method: Its class.
        distribution: The package that brought it, or `"script"`.
    """

    method: type[Method]
    distribution: str

    @property
    def role(self) -> str:
        """The role of the method."""
        return self.method.role

    @property
    def name(self) -> str:
        """The short name of the method."""
        return self.method.name

    @property
    def qualified_name(self) -> str:
        """A name that stays unique when another plugin takes the short one."""
        return f"{self.distribution}:{self.name}"


@attrs.frozen
class PluginFailure:
    """A plugin, or one method of it, that was left out."""

    distribution: str
    entry_point: str
    reason: str

    def __str__(self) -> str:
        return f"The plugin {self.entry_point!r} of {self.distribution} failed: {self.reason}"


class Installed:
    """The plugins of the entry point group `evidframe`, as far as they have been loaded.

    Attributes:
        entries: Their methods.
        failures: What was left out.
        problems: A sentence for each failure, and for each name that two plugins share.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.failures: list[PluginFailure] = []
        self.problems: list[str] = []
        from importlib import metadata  # a third of the time of `import evidframe`

        points = metadata.entry_points(group="evidframe")
        self._waiting = sorted(points, key=lambda point: _distribution(point) != BUNDLED)
        self._is_loading = False

    def load(self) -> None:
        """Load the plugins that are waiting, the bundled one first, and warn of their problems.

        A plugin may use the registry while it is imported. It then waits for a later call.
        """
        if self._is_loading or not self._waiting:
            return
        self._is_loading, known = True, len(self.problems)
        try:
            for point in self._waiting.copy():
                if not _is_being_imported(point.module):
                    self._load(point)
                    self._waiting = [other for other in self._waiting if other is not point]
        finally:
            self._is_loading = False
        for problem in self.problems[known:]:
            warnings.warn(problem, PluginWarning, stacklevel=2)

    def _load(self, point: metadata.EntryPoint) -> None:
        distribution = _distribution(point)  # it reads a file
        try:
            offered = _offered(point.load())
        except (Exception, SystemExit) as error:
            if distribution == BUNDLED:
                raise
            self._fail(point, error)
            return
        for method in offered:
            try:
                self._add(Entry(checked_method(method), distribution))
            except PluginError as error:
                self._fail(point, error)

    def _add(self, entry: Entry) -> None:
        name, role = entry.name, entry.role
        rivals = [x for x in self.entries if x.method.name == name and x.method.role == role]
        if any(rival.method is entry.method for rival in rivals):
            return
        if own := [rival for rival in rivals if rival.distribution == entry.distribution]:
            classes = f"{entry.method.__name__} and {own[0].method.__name__}"
            raise PluginError(f"{classes} are both the {role} {name!r}.")
        self.entries.append(entry)
        self.problems += [
            f"Both {rival.distribution} and {entry.distribution} have a {role} {name!r}. Write "
            f"{rival.qualified_name!r} or {entry.qualified_name!r}."
            for rival in rivals[:1]
        ]

    def _fail(self, point: metadata.EntryPoint, error: BaseException) -> None:
        cause = "" if isinstance(error, PluginError) else f"{type(error).__name__}: "
        self.failures.append(PluginFailure(_distribution(point), point.name, f"{cause}{error}"))
        self.problems.append(str(self.failures[-1]))


def _distribution(point: metadata.EntryPoint) -> str:
    return point.dist.name if point.dist else point.name


def _is_being_imported(module: str) -> bool:
    """Whether a module, or a package above it, is among the callers of this look-up."""
    names = set(itertools.accumulate(module.split("."), "{}.{}".format))
    return any(
        frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") in names
        for frame, _ in traceback.walk_stack(None)
    )


def _offered(plugin: object) -> list[object]:
    # A manager for each plugin, because one call on a shared manager fails as a whole.
    manager = pluggy.PluginManager("evidframe")
    manager.add_hookspecs(_Hooks)
    manager.register(plugin)
    if not manager.hook.evidframe_methods.get_hookimpls():
        marked = [caller.name for caller in manager.get_hookcallers(plugin) or []]
        found = f", but {' and '.join(marked)}" if marked else ""
        raise PluginError(f"it marks no function evidframe_methods with @hookimpl{found}.")
    (methods,) = manager.hook.evidframe_methods() or [None]
    if not isinstance(methods, Iterable) or isinstance(methods, str):
        raise PluginError(f"evidframe_methods returned {methods!r:.60}, not a list of classes.")
    return list(methods)


def is_method_class(candidate: object) -> TypeGuard[type[Method]]:
    """Whether something is a class of one of the roles."""
    return (
        isinstance(candidate, type) and issubclass(candidate, Method) and hasattr(candidate, "role")
    )


def checked_method(method: object) -> type[Method]:
    """A class that can be registered, or an error that says what it lacks."""
    if isinstance(method, Method):
        raise PluginError(f"Register the class {type(method).__name__}, not an object of it.")
    if not is_method_class(method):
        raise PluginError(f"{method!r:.60} is not a subclass of a role, such as CombinationRule.")
    check_declaration(method)
    name = vars(method).get("name")
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)):
        raise PluginError(
            f'{method.__name__} needs its own name in snake case: name = "my_method".'
        )
    return method


def check_declaration(method: type[Method]) -> None:
    """Refuse a class whose settings, claims or kinds are not what its author meant."""
    settings = {field.name for field in attrs.fields(method)}
    if fixed := sorted(settings & {"name", "citation", "properties", "per_source", "vectorized"}):
        raise PluginError(
            f"An annotation makes {fixed[0]} a setting of {method.__name__}. Write {fixed[0]} = ..."
        )
    if not isinstance(method.properties, Property | property):
        raise PluginError(f"The properties of {method.__name__} are a Property; join them with |.")
    if isinstance(for_each := getattr(method, "per_source", None), str):
        raise PluginError(
            f"The per_source of {method.__name__} is a tuple of names, so it needs a comma: "
            f'per_source = ("{for_each}",).'
        )
    for name in for_each if isinstance(for_each, tuple | list) else ():
        if name not in settings:
            raise PluginError(
                f"The per_source of {method.__name__} lists {name!r}, which is not one of its "
                f"settings.{nearest(name, settings)}"
            )
    if (method._takes or method._gives) and not method.declared_kinds:
        raise PluginError(
            f"{method.__name__} names no kind of mass in its class statement. Write the classes "
            "without quotes, as in SimpleRule[RealMass, RealMass]."
        )
    if inspect.isabstract(method):
        raise PluginError(
            f"{method.__name__} lacks {', '.join(sorted(method.__abstractmethods__))}."
        )
    declared = {key for key, hint in _annotations(method).items() if "ClassVar" not in str(hint)}
    if stray := sorted(declared - settings - set(dir(Method)) - {"name"}):
        raise PluginError(f"{method.__name__} needs @attrs.frozen to have the setting {stray[0]}.")


def _annotations(method: type) -> dict[str, object]:
    """The annotations of a class, which may name types that are imported only for mypy."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(method, format=annotationlib.Format.FORWARDREF)
    return inspect.get_annotations(method)
