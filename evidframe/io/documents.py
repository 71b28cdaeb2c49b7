"""A versioned JSON format for what users keep. Loading builds values, and never runs code."""

# Any stands for parsed JSON; `build` turns whatever is malformed in it into a DataError.

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar, overload

from evidframe.errors import DataError, EvidframeError, KindError
from evidframe.io.files import decode, read_bytes
from evidframe.io.mass_json import mass_from, sources_from, sources_json
from evidframe.io.network_json import network_from, network_json
from evidframe.io.output import PathLike, write_atomically
from evidframe.io.settings_json import method_from, pipeline_from, setting_json
from evidframe.io.strict_json import fields
from evidframe.io.tracker_json import tracker_from, tracker_json
from evidframe.networks import Network
from evidframe.roles.method import Method
from evidframe.streams import Tracker
from evidframe.values.mass_function import MassFunction

VERSION = 1

Saved: TypeAlias = MassFunction | Mapping[str, MassFunction] | Method | Tracker[Any] | Network
"""What a document can hold."""
_T = TypeVar("_T")
_READERS: dict[str, Callable[[Any], object]] = {
    "mass": mass_from,
    "sources": sources_from,
    "pipeline": pipeline_from,
    "method": method_from,
    "tracker": tracker_from,
    "network": network_from,
}


def to_json(value: Saved) -> str:
    """Write a mass function, a batch, named ones, a pipeline, a method, a tracker or a network.

    `from_json` gives back an equal value, bit for bit.

    Raises:
        KindError: The value, or a setting in it, is not data.
        MethodLookupError: A method is not registered.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> m = RealMass(Frame.of(["a", "b"]), {"a": 0.1, ("a", "b"): 0.9})
        >>> from_json(to_json(m)) == m
        True
    """
    if isinstance(value, Mapping) and all(
        isinstance(name, str) and isinstance(mass, MassFunction) for name, mass in value.items()
    ):
        body = {"sources": sources_json(value)}
    elif isinstance(value, Tracker):
        body = {"tracker": tracker_json(value)}
    elif isinstance(value, Network):
        body = {"network": network_json(value)}
    elif isinstance(value, MassFunction | Method):
        body = setting_json(value)
    else:
        raise KindError(
            "A document holds a mass function, a dictionary of them by name, a pipeline, a "
            f"method, a tracker or a network, not {value!r:.60}."
        )
    return _laid_out({"evidframe": VERSION, **body}) + "\n"


def save(value: Saved, path: PathLike) -> None:
    """Write `to_json(value)` to a file, whole or not at all."""
    if isinstance(value, str | os.PathLike):
        raise KindError("save takes the value first and then the path, as in save(mass, 'm.json').")
    write_atomically(path, to_json(value))


@overload
def from_json(text: str) -> Saved: ...
@overload
def from_json(text: str, expect: type[_T]) -> _T: ...
def from_json(text: str, expect: type = object) -> object:
    """Read what `to_json` wrote. With `expect`, the result has that type or is refused.

    Raises:
        DataError: The text is not a valid document, or is of a later version.
    """
    return build(parse(text, "The text"), "The text", expect)


@overload
def load(path: PathLike) -> Saved: ...
@overload
def load(path: PathLike, expect: type[_T]) -> _T: ...
def load(path: PathLike, expect: type = object) -> object:
    """Read a file as `from_json` reads a text."""
    origin = str(path)
    return build(parse("".join(decode(read_bytes(path), origin)), origin), origin, expect)


def parse(text: str, origin: str) -> object:
    """Parse JSON, in which no key may hide another and no number may vanish."""

    def distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(f"the key {key!r} is given twice")
        return found

    def double(digits: str) -> float:
        if not (value := float(digits)) and digits.lower().partition("e")[0].strip("-0."):
            raise ValueError(f"{digits} is too small for a double")
        return value

    try:
        return json.loads(text, object_pairs_hook=distinct, parse_float=double)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{origin} is not valid JSON: {error}.") from None


def is_document(parsed: object) -> bool:
    """Whether parsed JSON claims to be in this format."""
    return isinstance(parsed, dict) and not isinstance(parsed.get("evidframe", {}), dict)


def build(parsed: Any, origin: str, expect: type = object) -> object:
    """The value of a parsed document."""
    if not is_document(parsed):
        raise DataError(f'{origin} was not saved by evidframe: it has no "evidframe" version.')
    body = dict(parsed)
    if type(version := body.pop("evidframe")) is not int or version != VERSION:
        raise DataError(
            f"{origin} has format version {version!r:.60}, but this evidframe reads {VERSION}. "
            "Upgrade evidframe."
        )
    try:
        if len(fields(body, [], list(_READERS))) != 1:
            raise DataError(f"It should hold exactly one of {', '.join(map(repr, _READERS))}.")
        [(key, content)] = body.items()
        value = _READERS[key](content)
    except EvidframeError as error:
        raise DataError(f"{origin} cannot be loaded. {error}") from error
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise DataError(f"{origin} is damaged: {cause}.") from error
    if not isinstance(value, expect):
        raise DataError(f"{origin} holds {type(value).__name__}, not {expect.__name__}.")
    return value


def _laid_out(value: object, indent: str = "") -> str:
    """JSON that is indented down to a focal set or a method, each of which takes one line."""
    inner = indent + "  "
    if isinstance(value, dict) and value and not value.keys() & {"set", "role", "dsm", "product"}:
        parts = [f"{_laid_out(key)}: {_laid_out(item, inner)}" for key, item in value.items()]
        ends = "{}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        parts, ends = [_laid_out(item, inner) for item in value], "[]"
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{ends[1]}"
