"""Checks on the arguments of the toolbox."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import common_shape
from evidframe.arrays import FloatArray, last_axis_first
from evidframe.errors import FrameError, KindError, SettingError, in_rows
from evidframe.toolbox.assembly import FEW_NUMBERS, Column
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import OpenMass, RealMass
from evidframe.values.products import shafer_frame

RealKind = TypeVar("RealKind", RealMass, OpenMass)
# Any, because mypy takes no default for an argument of type `type[In]`. `In` itself defaults to it.
REAL: Any = RealMass
# Any, because the keys of a Mapping are invariant.
ByLabel: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]
"""A number for each label: an array of shape `(..., n)` in frame order, or by name."""
FINITE = sys.float_info.max


def require_real(mass: MassFunction, what: str) -> None:
    """Refuse anything but real masses."""
    if not isinstance(mass, (RealMass, OpenMass)):
        raise KindError(f"{what} needs RealMass or OpenMass, not {type(mass).__name__}.")


def as_floats(values: ArrayLike, what: str) -> FloatArray:
    """Doubles, or an error that names what they were meant to be."""
    if type(values) is np.ndarray and values.dtype == float:
        return values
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
                raise SettingError(f"Give the {what} for single labels, not for the set {label!r}.")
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


def column(frame: Frame, values: ByLabel, what: str, high: float, missing: float = 0) -> Column:
    """A checked number from 0 to `high` for each label of a frame whose labels are exclusive."""
    is_few = (width := shafer_frame(frame).width) <= FEW_NUMBERS
    if is_few and type(values) is np.ndarray and values.shape == (width,):
        values = values.tolist()
    if is_few and isinstance(values, list) and len(values) == width and _floats_up_to(high, values):
        return values
    array = in_range(by_label(frame, values, what, missing), what, high)
    return array.tolist() if is_few and array.ndim == 1 else array


def in_frame_order(frame: Frame, names: object) -> list[int] | slice:
    """The index that sorts an axis of a data frame whose names are the labels, if they are."""
    if not isinstance(names, Iterable):
        return slice(None)
    places = {name: place for place, name in enumerate(names)}
    if places.keys() == set(frame):
        return [places[label] for label in frame]
    if any(isinstance(label, str) and label in places for label in frame):
        raise FrameError(
            f"The table has the names {list(places)!r:.200}, but the frame is {frame}. "
            "Rename them to match, or pass an array in the order of the frame."
        )
    return slice(None)


def _floats_up_to(high: float, numbers: Iterable[object]) -> bool:
    for number in numbers:  # noqa: SIM110  # twice as quick as `all` on a generator
        if type(number) is not float or not 0.0 <= number <= high:
            return False
    return True


def in_range(values: FloatArray, what: str, high: float = 1) -> FloatArray:
    """Numbers of shape `(entries, ...)` that lie from 0 to `high`, which may be `FINITE`."""
    if values.size <= FEW_NUMBERS and _floats_up_to(high, values.ravel().tolist()):
        return values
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
