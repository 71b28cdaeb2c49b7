"""Methods, pipelines and the values of their settings as JSON values."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from evidframe.errors import DataError, KindError
from evidframe.io.mass_json import mass_from, mass_json
from evidframe.io.strict_json import by_name, fields, inside
from evidframe.lookup.registry import registry
from evidframe.lookup.settings import settings_of
from evidframe.pipeline import FusionPipeline
from evidframe.roles.method import Method
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.portable import Json, frame_from_json, frame_to_json


def setting_json(value: object) -> Json:
    """A value as JSON. An object's one key says what it stands for."""
    match value:
        case np.generic():
            return setting_json(value.item())
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | int() | float() | str():
            return value
        case complex():
            return {"complex": setting_json([value.real, value.imag])}
        case tuple() | list():
            return list(map(setting_json, value))
        case set() | frozenset():
            return {"set": sorted(map(setting_json, value), key=repr)}
        case np.ndarray():
            return {"array": setting_json(value.tolist())}
        case Mapping():
            return {"mapping": setting_json(list(value.items()))}
        case Frame():
            return {"frame": frame_to_json(value)}
        case MassFunction():
            return {"mass": mass_json(value)}
        case FusionPipeline():
            return {"pipeline": _each_json(settings_of(value))}
        case Method():
            name, settings = registry.name_of(value), _each_json(settings_of(value))
            return {"method": {"role": value.role, "name": name, "settings": settings}}
    raise KindError(f"{value!r:.60} cannot be saved: a setting must be data or a method, not code.")


def setting_from(saved: Json) -> Any:  # Any: whatever was saved
    """The inverse of `setting_json`."""
    if isinstance(saved, list):
        return tuple(map(setting_from, saved))
    if isinstance(saved, float) and not math.isfinite(saved):
        raise DataError(f'{saved} is not a JSON number. Write it as {{"float": "{saved}"}}.')
    if not isinstance(saved, dict):
        return saved
    if len(fields(saved, [], list(_READERS))) != 1:
        raise DataError(f"{saved!r:.60} should have one key, which says what it stands for.")
    [(key, content)] = saved.items()
    return _READERS[key](content)


def pipeline_from(saved: Json) -> FusionPipeline[Any, Any]:
    """The pipeline with these parts."""
    parts = [field.alias for field in attrs.fields(FusionPipeline) if field.init]
    return FusionPipeline(**_each_from(fields(saved, parts[:1], parts[1:])))


def method_from(saved: Json) -> Method:
    """The registered method with this role, this name and these settings."""
    role, name, settings = map(fields(saved, _METHOD).get, _METHOD)
    if not (isinstance(role, str) and isinstance(name, str)):
        raise DataError(f"A method's role and name are text, not {[role, name]!r:.60}.")
    if "=" in name:  # the registry would read settings there, which could contradict the others
        raise DataError(f"The settings in the name {name!r:.60} belong under 'settings'.")
    method: Method = registry.create(role, name, **_each_from(settings))
    return method


def _each_json(settings: Mapping[str, object]) -> dict[str, Json]:
    return {name: setting_json(value) for name, value in settings.items()}


def _each_from(saved: Json) -> dict[str, Any]:
    settings = {}
    for name, value in by_name(saved).items():
        with inside(repr(name)):
            settings[name] = setting_from(value)
    return settings


def _float_from(saved: Json) -> float:
    if saved not in ("inf", "-inf", "nan"):
        raise DataError(f"'float' holds 'inf', '-inf' or 'nan', not {saved!r:.60}.")
    return float(saved)


def _complex_from(saved: Json) -> complex:
    parts = _listed(saved)
    if len(parts) != 2 or not set(map(type, parts)) <= {int, float}:
        raise DataError(f"'complex' holds a real and an imaginary part, not {saved!r:.60}.")
    return complex(*parts)


def _set_from(saved: Json) -> frozenset[object]:
    if len(members := frozenset(_listed(saved))) < len(saved):
        raise DataError(f"The set {saved!r:.60} lists one of its members twice.")
    return members


def _mapping_from(saved: Json) -> dict[object, object]:
    pairs = [pair for pair in _listed(saved) if isinstance(pair, tuple) and len(pair) == 2]
    if len(mapping := dict(pairs)) < len(saved):
        raise DataError(f"{saved!r:.60} is not a list of distinct keys, each with its value.")
    return mapping


def _array_from(saved: Json) -> object:
    cells = np.array(setting_from(saved), dtype=object)
    kinds = {isinstance(cell, str) for cell in cells.flat}
    if len(kinds) > 1:  # NumPy would turn the numbers into text
        return cells
    return np.array(cells.tolist())


def _listed(saved: Json) -> tuple[Any, ...]:
    if not isinstance(saved, list):
        raise DataError(f"There should be a list, not {saved!r:.60}.")
    return tuple(map(setting_from, saved))


_METHOD = ("role", "name", "settings")
_READERS: dict[str, Callable[[Json], object]] = {
    "float": _float_from,
    "complex": _complex_from,
    "set": _set_from,
    "array": _array_from,
    "mapping": _mapping_from,
    "frame": frame_from_json,
    "mass": mass_from,
    "pipeline": pipeline_from,
    "method": method_from,
}
