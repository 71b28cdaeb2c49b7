"""Checks on the arguments of the toolbox."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import common_shape
from evidframe.arrays import FloatArray, last_axis_first
from evidframe.errors import FrameError, KindError, SettingError, in_rows
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import OpenMass, RealMass

RealKind = TypeVar("RealKind", RealMass, OpenMass)
# Any, because mypy takes no default for an argument of type `type[In]`. `In` itself defaults to it.
REAL: Any = RealMass
# Any, because the keys of a Mapping are invariant.
ByLabel: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]
"""A number for each label: an array of shape `(..., n)` in frame order, or by name."""


def require_real(mass: MassFunction, what: str) -> None:
    """Refuse anything but real masses."""
    if not isinstance(mass, (RealMass, OpenMass)):
        raise KindError(f"{what} needs RealMass or OpenMass, not {type(mass).__name__}.")


def as_floats(values: ArrayLike, what: str) -> FloatArray:
    """Doubles, or an error that names what they were meant to be."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO" and not np.ma.is_masked(values):
            return array.astype(float, copy=False)
    except (TypeError, ValueError):
        pass
    raise SettingError(f"The {what} must be real numbers, not {values!r:.60}.")


def by_label(frame: Frame, values: ByLabel, what: str, missing: float = 0) -> FloatArray:
    """One number for each label, with shape `(n, ...)`. A dictionary may leave labels out."""
    if isinstance(values, Mapping):
        given = {label: as_floats(value, what) for label, value in values.items()}
        for label in given:
            if label not in frame:
                frame.encode(label)  # names the nearest label
                raise SettingError(f"The {what} are given by label, but {label!r} is a set.")
        shape = common_shape((), *(value.shape for value in given.values()))
        return np.stack([np.broadcast_to(given.get(x, float(missing)), shape) for x in frame])
    array = as_floats(values, what)
    if array.shape[-1:] != (len(frame),):
        raise SettingError(
            f"The {what} need a last axis of {len(frame)}, one for each label of {frame}, but "
            f"their shape is {array.shape}."
        )
    names = getattr(values, "columns", getattr(values, "index", None))
    return np.array(last_axis_first(array)[in_frame_order(frame, names)], order="C")


def in_frame_order(frame: Frame, names: object) -> list[int] | slice:
    """The index that sorts an axis of a data frame whose names are the labels, if they are."""
    if not isinstance(names, Iterable):
        return slice(None)
    places = {name: place for place, name in enumerate(names)}
    if places.keys() == set(frame):
        return [places[label] for label in frame]
    if any(isinstance(label, str) and label in places for label in frame):
        raise FrameError(f"The table is labelled {list(places)!r:.200}, but the frame is {frame}.")
    return slice(None)


def in_range(values: FloatArray, what: str, high: float = 1) -> FloatArray:
    """Numbers of shape `(entries, ...)` that are finite and lie from 0 to `high`."""
    high = min(high, np.finfo(float).max)
    if not (values.min(initial=0) >= 0 and values.max(initial=0) <= high):
        flawed = ~((values >= 0) & (values <= high))
        wanted = "lie between 0 and 1" if high < 2 else "be finite and not negative"
        raise SettingError(
            f"The {what} must {wanted}, but one is {values[flawed][0]:g}"
            f"{in_rows(flawed.any(axis=0))}."
        )
    return values


def whole_number(value: int, name: str) -> int:
    """A count of at least 1."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise SettingError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)
