"""The settings of methods: as text, by address, and nested in one another."""

from __future__ import annotations

import ast
import functools
import numbers
import re
import sys
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import attrs
import numpy as np

from evidframe.errors import EvidframeError, KindError, SettingError, nearest
from evidframe.lookup.discovery import is_method_class
from evidframe.pipeline import FusionPipeline
from evidframe.roles.kinds import kinds_in, listed
from evidframe.roles.method import Method
from evidframe.roles.rule import CombinationRule

_M = TypeVar("_M", bound=Method)
LookUp: TypeAlias = Callable[[str, str], Method]
"""Builds a method from its role and a text."""

_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*")"""
_WORDS = {"true": True, "false": False, "none": None}
_PLAIN: dict[object, tuple[type, ...]] = {
    float: (numbers.Real,),
    int: (numbers.Integral,),
    bool: (bool, np.bool_),
    str: (str,),
    type(None): (type(None),),
}


def parse_method(text: str) -> tuple[str, dict[str, object]]:
    """Split `name:setting=value,other=value` into the name and the settings.

    A value is a Python literal, or else a word. Words need no quotes within brackets either, since
    a shell would remove them. Dots address the settings of a setting.

    >>> parse_method("sequential:rule=inagaki,rule.k=0.3")
    ('sequential', {'rule': 'inagaki', 'rule.k': 0.3})
    >>> parse_method("discount:reliability={radar: 0.9, left camera: 1}")
    ('discount', {'reliability': {'radar': 0.9, 'left camera': 1}})
    """
    name, *parts = _split(r"\s*[:,]\s*(?=[\w.]+\s*=)", text.strip())
    pairs = (part.partition("=") for part in parts)
    return name, {key.strip(): _value(value.strip()) for key, _, value in pairs}


def split_methods(text: str) -> list[str]:
    """The methods that `+` joins. Parentheses keep it within a setting, as in `high=(a+b)`.

    >>> split_methods("inagaki:k=1e+0 + murphy")
    ['inagaki:k=1e+0', 'murphy']
    """
    return _split(r"\s*\+\s*(?=[^\W\d])", text.strip())


def _split(separator: str, text: str) -> list[str]:
    """Split a text where a pattern matches outside all brackets and quotes."""
    parts, start, depth = [], 0, 0
    for found in re.finditer(
        rf"{_QUOTED}|(?P<opens>[([{{])|(?P<closes>[)\]}}])|({separator})", text
    ):
        depth += bool(found["opens"]) - bool(found["closes"])
        if found[3] and depth <= 0:
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        if method := re.fullmatch(r"\( *([^,]+|[\w+ ]+:.+?) *\)", text):  # and not a tuple
            return method[1]
        if not text.startswith(("(", "[", "{")):
            return _WORDS.get(text.lower(), text)
    item = rf"{_QUOTED}|[^][(){{}},:=\s][^][(){{}},:=]*"
    with_quotes = re.sub(rf"{item}|=", _as_literal, text)
    try:
        return ast.literal_eval(with_quotes)
    except (ValueError, SyntaxError, TypeError):
        raise SettingError(
            f"{text!r} is neither a list nor a dictionary. Write one as [0.9, 0.5] or as "
            "{radar: 0.9, sonar: 0.5}, and in a shell put quotation marks around the whole method."
        ) from None


def _as_literal(item: re.Match[str]) -> str:
    return ":" if item[0] == "=" else repr(_value(item[0].strip()))


def settings_of(method: Method, *, deep: bool = False) -> dict[str, Any]:  # Any: they vary
    """The settings by name. `deep` adds those of nested methods, as `outer.inner`."""
    found = {}
    for field in attrs.fields(type(method)):
        if field.init:
            found[field.name] = value = getattr(method, field.name)
            if deep:
                found |= {f"{field.name}.{key}": x for key, x in settings_within(value).items()}
    return found


def settings_within(value: object) -> dict[str, Any]:
    """The deep settings of a method, or of a list of methods as `0.inner`. Others have none."""
    if isinstance(value, Method):
        return settings_of(value, deep=True)
    methods = enumerate(value) if isinstance(value, tuple | list) else ()
    return {
        f"{at}.{key}": inner
        for at, method in methods
        if isinstance(method, Method)
        for key, inner in settings_within(method).items()
    }


def changed_settings(method: Method) -> dict[str, object]:
    """The settings that are not at their defaults. They compare as text, as one may be an array."""
    fields = attrs.fields_dict(type(method))
    settings = settings_of(method).items()
    return {key: value for key, value in settings if repr(value) != repr(fields[key].default)}


def configured(start: type[_M] | _M, settings: Mapping[str, object], look_up: LookUp) -> _M:
    """A new method from a class, or a changed copy of a method.

    A name serves for a setting that is a method. A nested setting needs no dots if it is the only
    one of its name.
    """
    kind = start if isinstance(start, type) else type(start)
    hints = _hints(kind)
    own = {
        key: _converted(kind, key, hints[key], value, look_up)
        for key, value in settings.items()
        if key in hints
    }
    method = _built(kind, own if isinstance(start, type) else settings_of(start) | own)
    nested: dict[str, dict[str, object]] = {}
    for key, value in settings.items():
        if key not in own:
            outer, _, inner = _address(method, key).partition(".")
            nested.setdefault(outer, {})[inner] = value
    changed = {key: with_settings(getattr(method, key), nested[key], look_up) for key in nested}
    return _built(kind, settings_of(method) | changed) if changed else method


def with_settings(
    value: Method | Sequence[Method], settings: Mapping[str, object], look_up: LookUp
) -> object:
    """A changed copy of a method, or of a list of methods whose settings go by `0.inner`."""
    if isinstance(value, Method):
        return configured(value, settings, look_up)
    nested: dict[str, dict[str, object]] = {str(at): {} for at in range(len(value))}
    for address, setting in settings.items():
        at, _, inner = address.partition(".")
        if at not in nested or not inner:
            raise SettingError(
                f"The setting {address!r} is for one of a list of {len(value)} methods. Give the "
                "position of that method, counted from 0, and then the name of its setting."
            )
        nested[at][inner] = setting
    pairs = zip(value, nested.values(), strict=True)
    return tuple(configured(method, own, look_up) if own else method for method, own in pairs)


def _address(method: Method, key: str) -> str:
    outer = settings_of(method).get(key.partition(".")[0])
    if isinstance(outer, Method) or settings_within(outer):
        return key
    known = settings_of(method, deep=True)
    matches = [address for address in known if address.endswith(f".{key}")]
    if len(matches) == 1:
        return matches[0]
    offer = f"Its settings are {', '.join(matches or known)}." if known else "It has none."
    if type(value := vars(type(method)).get(key)) in (float, int):
        offer += f" To make it one, annotate it: {key}: {type(value).__name__} = {value}."
    raise SettingError(
        f"{type(method).__name__} has no setting {key!r}.{nearest(key, known)} {offer}"
    )


def _built(kind: type[_M], settings: Mapping[str, object]) -> _M:
    required = [f.name for f in attrs.fields(kind) if f.init and f.default is attrs.NOTHING]
    if missing := [name for name in required if name not in settings]:
        example = f"{getattr(kind, 'name', 'name')}:{missing[0]}=..."
        raise SettingError(f"{kind.__name__} needs the setting {missing[0]}, as in {example}")
    try:
        return kind(**settings)
    except EvidframeError:
        raise
    except (TypeError, ValueError) as error:
        raise SettingError(f"{kind.__name__} cannot take these settings: {error}") from error


@functools.cache
def _hints(kind: type[Method]) -> dict[str, object]:
    """The type of each setting. One that is imported only for mypy leaves the others known."""
    hints = {}
    for field in attrs.fields(kind):
        owner = next(x for x in kind.__mro__ if _declares(x, field.name))
        holder = types.SimpleNamespace(__annotations__={"setting": field.type})
        try:
            namespace = getattr(sys.modules.get(owner.__module__), "__dict__", {})
            hints[field.name] = typing.get_type_hints(holder, namespace)["setting"]
        except NameError:
            hints[field.name] = field.type
    return {field.name: hints[field.name] for field in attrs.fields(kind) if field.init}


def _declares(owner: type, name: str) -> bool:
    return any(f.name == name and not f.inherited for f in vars(owner).get("__attrs_attrs__", ()))


def _require_kinds(setting: str, hint: object, method: Method) -> None:
    """Refuse a method that does not take, or does not give, the kinds that an annotation names."""
    variables = getattr(typing.get_origin(hint), "__parameters__", ())
    named = {
        variable: kinds_in(argument)
        for variable, argument in zip(variables, typing.get_args(hint), strict=True)
        if argument is not Any and not _is_open_ended(argument)
    }
    role, name = typing.get_origin(hint) or Method, type(method).__name__
    takes, gives = named.get(role._takes, ()), named.get(role._gives)
    if set(takes) - set(method.accepts):
        raise KindError(
            f"{setting} must take {listed(takes)}; {name} takes {listed(method.accepts)}."
        )
    given = {method.output_kind(kind) for kind in takes}
    if gives and given - set(gives):
        raise KindError(f"{setting} must give {listed(gives)}; {name} gives {listed(given)}.")


def _is_open_ended(argument: object) -> bool:
    return isinstance(argument, TypeVar) or any(map(_is_open_ended, typing.get_args(argument)))


def _converted(kind: type, key: str, hint: object, value: object, look_up: LookUp) -> object:
    """Look up a name where a method is wanted, and refuse a value of the wrong simple type."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    allowed = []
    for option in typing.get_args(hint) if is_union else [hint]:
        origin = typing.get_origin(option) or option
        if is_method_class(origin):
            value = look_up(origin.role, value) if isinstance(value, str) else value
            if origin is FusionPipeline and isinstance(value, CombinationRule):
                value = value if isinstance(value, FusionPipeline) else FusionPipeline(value)
            fits, what = isinstance(value, origin), f"a {origin.__name__}"
            if isinstance(value, Method) and fits:
                _require_kinds(f"The setting {key} of {kind.__name__}", option, value)
        elif origin is typing.Literal:
            choices = typing.get_args(option)
            fits, what = value in choices, " or ".join(map(repr, choices))
        elif option in _PLAIN:
            fits, what = isinstance(value, _PLAIN[option]), getattr(option, "__name__", "")
        else:
            return value
        if fits:
            return value
        allowed.append(what)
    raise SettingError(
        f"The setting {key} of {kind.__name__} is {' or '.join(allowed)}, not {value!r}."
    )
