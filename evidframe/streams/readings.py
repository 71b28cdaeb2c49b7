"""The readings of one update, from the forms in which users have them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import as_sets, common_shape, unpack_sets
from evidframe.arrays import BoolArray, FloatArray, Shape
from evidframe.errors import DataError, FrameError, KindError, SettingError, nearest
from evidframe.roles.sources import Sources
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction

Readings: TypeAlias = Mapping[str, MassFunction]
"""A mass function for each source that has something to say."""
Flags: TypeAlias = Mapping[str, ArrayLike]
"""For some of the sources, the rows of the batch in which they are present."""
Generated: TypeAlias = Sources[MassFunction] | Iterable[Sources[MassFunction]]
"""What the `sources` method of a fitted generator or estimator gives."""


def by_name(
    readings: Readings | Generated, present: Flags | None, watch: bool
) -> tuple[Readings, Flags | None]:
    """Readings and their flags in dictionaries. The rows of generated sources are one batch."""
    if isinstance(readings, Mapping):
        return readings, present
    given: list[object] = [readings]
    if isinstance(readings, Iterable) and not isinstance(readings, MassFunction):
        given = list(readings)
    chunks = [chunk for chunk in given if isinstance(chunk, Sources)]
    if not chunks or len(chunks) < len(given):
        raise KindError(
            "A tracker takes readings by the names of their sources, as in {'radar': mass}, or "
            f"the `sources` of a fitted estimator, not a {type(readings).__name__}."
        )
    names, whole = _names(chunks[0], watch), Sources.concatenate(chunks)
    flags = dict(zip(names, whole.present, strict=True))
    return dict(zip(names, whole.masses, strict=True)), {**flags, **(present or {})}


def as_steps(stream: Iterable[Readings] | Generated, watch: bool) -> Iterator[Readings]:
    """A stream as updates: one for each dictionary, and one for each row of generated sources."""
    if isinstance(stream, Mapping):
        raise KindError(
            "`follow` takes a list with the readings of each step, such as "
            "[{'radar': mass} for mass in batch]. Call `update` for a single step."
        )
    for item in [stream] if isinstance(stream, Sources) else stream:
        if not isinstance(item, Sources):
            yield item
            continue
        names, rows = (
            _names(item, watch),
            zip(*(batch.rows() for batch in item.masses), strict=True),
        )
        for masses, flags in zip(rows, item.present.T.tolist(), strict=True):
            yield {name: m for name, m, flag in zip(names, masses, flags, strict=True) if flag}


def _names(sources: Sources[MassFunction], watch: bool) -> list[str]:
    if watch and sources.share_features:
        raise SettingError(
            "Each of these sources reads every column, so a failed sensor would mislead them all "
            "and the tracker could not find it. Use an estimator with one source for each sensor, "
            "such as EvidentialClassifier('xu'), or give the tracker watch=False."
        )
    names = list(sources.names)
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SettingError(f"Each source needs its own name, but {repeated[0]!r} is used twice.")
    return names


def are_like(belief: MassFunction, readings: Readings, known: Container[str]) -> bool:
    """Whether the readings are from known sources, and so like the belief as to need no check."""
    kind, frame, shape = type(belief), belief.frame, belief.shape
    for name, mass in readings.items():
        if not (
            type(mass) is kind and mass.frame is frame and mass.shape == shape and name in known
        ):
            return False
    return True


def checked(
    readings: Readings, present: Flags | None, frame: Frame, shape: Shape
) -> tuple[dict[str, MassFunction], dict[str, BoolArray], Shape]:
    """The readings on the tracker's frame, the flags of the incomplete ones, and the batch."""
    masses = {name: _on_frame(name, mass, frame) for name, mass in readings.items()}
    if not isinstance(present, Mapping | None):
        raise SettingError("`present` is a dictionary of flags by the names of the sources.")
    flags = {name: _as_flags(name, rows, readings) for name, rows in (present or {}).items()}
    shapes = [(name, mass.shape) for name, mass in masses.items()]
    shapes += [(name, rows.shape) for name, rows in flags.items()]
    # The first batch that a tracker meets settles its shape.
    shape = shape or common_shape((), *(given for _, given in shapes))
    for name, given in shapes:
        lengths = zip(reversed(given), reversed(shape), strict=False)
        if len(given) > len(shape) or any(length not in (1, full) for length, full in lengths):
            raise SettingError(
                f"The reading of {name!r} has shape {given}, but the tracker follows a batch of "
                f"shape {shape}."
            )
    return masses, {name: rows for name, rows in flags.items() if not rows.all()}, shape


def true_states(truth: ArrayLike, frame: Frame, shape: Shape) -> FloatArray:
    """The labels of a batch of examples, as the probability of each state: `(states, examples)`."""
    labels = np.asarray(truth, dtype=object)
    if labels.shape != shape or labels.ndim != 1 or not labels.size:
        raise DataError(
            "Learning needs a list of one or more true labels, and from each source a batch with a "
            f"row for each, but the labels have shape {labels.shape} and the readings {shape}."
        )
    sets = as_sets([frame.encode([label]) for label in labels.tolist()], frame.width)
    inside = unpack_sets(sets, frame.width)
    shares: FloatArray = inside / np.maximum(inside.sum(axis=0), 1)
    return shares


def _on_frame(name: object, mass: object, frame: Frame) -> MassFunction:
    if not isinstance(name, str):
        raise SettingError(f"The name of a source is text, but {name!r} is not.")
    if not isinstance(mass, MassFunction):
        raise KindError(
            f"The reading of {name!r} is {mass!r:.60}, not a mass function. Build one with "
            "RealMass(frame, masses), and leave out a source that has no reading."
        )
    try:
        return mass.reordered(frame)
    except FrameError as error:
        raise FrameError(f"The reading of {name!r} does not fit the tracker. {error}") from None


def _as_flags(name: str, given: ArrayLike, readings: Readings) -> BoolArray:
    if name not in readings:
        hint = nearest(str(name), readings)
        raise SettingError(f"`present` names {name!r}, which has no reading.{hint}")
    if (rows := np.asarray(given)).dtype != bool:
        raise SettingError(f"`present` needs True or False for {name!r}, not {rows.dtype}.")
    return rows
