"""A tracker and its state as a JSON value, so that it resumes bit for bit."""

import math
from typing import Any

import attrs
import numpy as np

from evidframe._storage import Assignment, as_sets, factorize
from evidframe.arrays import FloatArray, Shape
from evidframe.errors import DataError
from evidframe.io.mass_json import (
    amounts_from,
    amounts_json,
    kind_in,
    mass_from,
    mass_json,
    optional_amounts,
    sources_from,
    sources_json,
)
from evidframe.io.settings_json import setting_from, setting_json
from evidframe.io.strict_json import fields, inside, integers, items, reals, shape_in
from evidframe.streams import Tracker, TrackerState, habits
from evidframe.streams.readings import checked
from evidframe.streams.state import fixed_reliabilities
from evidframe.streams.watch import CONDITIONS, Watch
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.portable import (
    Json,
    frame_from_json,
    frame_to_json,
    set_from_json,
    set_to_json,
)
from evidframe.values.validation import TOLERANCE

_SETTINGS = ("rule", "memory", "transition", "watch", "reliabilities", "over_time")
_STATE = ("time", "steps", "sources", "fused", "predicted", "readings")
_HEALTH = ("joint", "accounts", "freshness", "counts", "votes")


def tracker_json(tracker: Tracker[Any]) -> Json:
    """The frame, the settings and the latest state."""
    state = tracker.state
    saved = {
        "time": state.time,
        "steps": state.steps,
        "sources": list(state.reliabilities),
        "fused": _belief_json(state.fused),
        "predicted": mass_json(state.predicted),
        "readings": sources_json(state.readings),
    }
    if state.watch is not None:
        saved["health"] = {key: getattr(state.watch, key).ravel().tolist() for key in _HEALTH}
    settings = {name: setting_json(getattr(tracker, name)) for name in _SETTINGS}
    return {"frame": frame_to_json(tracker.frame), **settings, "state": saved}


def tracker_from(saved: Json) -> Tracker[Any]:
    """The inverse of `tracker_json`."""
    saved, settings = fields(saved, ["frame", *_SETTINGS, "state"]), {}
    for name in _SETTINGS:
        with inside(repr(name)):
            settings[name] = setting_from(saved[name])
    tracker: Tracker[Any] = Tracker(frame_from_json(saved["frame"]), **settings)
    with inside("the state"):
        tracker.state = _state_from(saved["state"], tracker)
    return tracker


def _state_from(saved: Json, tracker: Tracker[Any]) -> TrackerState[Any]:
    saved = fields(saved, [*_STATE, "health"] if tracker.watch else _STATE)
    names, frame = items(saved, "sources"), tracker.frame
    if len({name for name in names if isinstance(name, str)}) < len(names):
        raise DataError(f"'sources' should list distinct names, not {names!r:.60}.")
    if (steps := integers(saved, "steps", None).item()) < 0:
        raise DataError(f"The number of steps is {steps}, which is negative.")
    with inside("'fused'"):
        fused = _belief_from(saved["fused"], frame)
    with inside("'predicted'"):
        predicted = mass_from(saved["predicted"])
    readings = sources_from(saved["readings"])
    for others in ({"predicted": predicted}, readings):
        if checked(others, None, frame, fused.shape)[2] != fused.shape:
            raise DataError("The belief is one mass function, but what it came from is a batch.")
    watch = None
    reliabilities = fixed_reliabilities(names, tracker.reliabilities, fused.shape)
    if tracker.watch:
        with inside("'health'"):
            watch = _watch_from(saved["health"], tuple(names), frame.width, fused.shape)
        reliabilities = watch.reliabilities()
    return attrs.evolve(
        tracker.state,
        fused=fused,
        predicted=predicted.reordered(frame),
        readings={name: reading.reordered(frame) for name, reading in readings.items()},
        reliabilities=reliabilities,
        time=reals(saved, "time", None).item(),
        steps=steps,
        watch=watch,
    )


def _watch_from(saved: Json, names: tuple[str, ...], states: int, shape: Shape) -> Watch:
    saved, sources, rows = fields(saved, _HEALTH), len(names), math.prod(shape)

    def amounts(key: str, lengths: Shape) -> FloatArray:
        if ((array := reals(saved, key, math.prod(lengths))) < 0).any():
            raise DataError(f"The values of {key!r} should not be negative.")
        return array.reshape(lengths)

    def shares(key: str, lengths: Shape, summed: tuple[int, ...] = ()) -> FloatArray:
        if ((array := amounts(key, lengths)) > 1 + TOLERANCE).any():
            raise DataError(f"The values of {key!r} should lie between 0 and 1.")
        if summed and (np.abs(array.sum(axis=summed) - 1) > TOLERANCE).any():
            raise DataError(f"The probabilities of each source in {key!r} should sum to 1.")
        return array

    return Watch(
        names,
        shape,
        shares("joint", (len(CONDITIONS), sources, states, rows), (0, 2)),
        shares("accounts", (sources, states, rows), (1,)),
        shares("freshness", (sources, rows)),
        amounts("counts", (sources, states, rows)),
        amounts("votes", (sources, states, habits.options(states), rows)),
    )


def _belief_json(belief: MassFunction) -> Json:
    """The entries as they are stored, because their order settles the round-off of later sums."""
    masses = belief.assignment
    masks, places = factorize(masses.sets.ravel(), masses.width)
    return {
        "kind": type(belief).__name__,
        "shape": list(belief.shape),
        "sets": [set_to_json(belief.frame, mask) for mask in masks.tolist()],
        "entries": places.reshape(len(masses.sets), -1).tolist(),
        **amounts_json(masses.amounts, type(belief)),
    }


def _belief_from(saved: Json, frame: Frame) -> MassFunction:
    required = ["kind", "shape", "sets", "entries", "mass"]
    kind = kind_in(fields(saved, required, ["imag", "exponent"]))
    fields(saved, required, optional_amounts(kind))
    shape, entries = shape_in(saved), items(saved, "entries")
    masks = as_sets([set_from_json(frame, focal) for focal in items(saved, "sets")], frame.width)
    amounts = amounts_from(saved, len(entries) * math.prod(shape)).reshape((len(entries), *shape))
    is_shared = all(isinstance(entry, list) and len(entry) == 1 for entry in entries)
    count = 1 if is_shared else math.prod(shape)
    places = np.array([integers({"entries": e}, "entries", count) for e in entries], dtype=int)
    if set(places.ravel().tolist()) != set(range(len(masks))):
        raise DataError("'entries' should refer to every one of 'sets', and to nothing else.")
    sets = masks[places].reshape(len(entries), *((1,) * len(shape) if is_shared else shape))
    stored = Assignment(frame.width, sets, amounts, distinct=True)
    if Assignment(frame.width, sets, amounts).amounts.nonzero.sum() != amounts.nonzero.sum():
        raise DataError("A focal set is listed twice.")
    return kind.from_assignment(frame, stored)
