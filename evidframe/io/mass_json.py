"""Mass functions as JSON values, exactly."""

# Any stands for parsed JSON, which `documents.build` guards.

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evidframe._storage import Assignment, WideArray, as_sets, factorize
from evidframe.arrays import IntArray, Sets
from evidframe.errors import DataError, TooLargeError
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import KINDS
from evidframe.values.portable import frame_from_json, frame_to_json, set_from_json, set_to_json

MAX_ENTRIES = 200_000_000
_KINDS = {kind.__name__: kind for kind in KINDS}
_MIN_EXPONENT = -(2**58)


def mass_json(mass: MassFunction) -> dict[str, Any]:
    """A mass function or a batch, with an entry for each focal set."""
    frame, count = frame_to_json(mass.frame), math.prod(mass.shape)
    focal = []
    for mask, rows, amounts in _by_set(mass.assignment):
        entry: dict[str, Any] = {"set": set_to_json(mass.frame, mask)}
        if len(rows) < count:
            entry["rows"] = rows.tolist()
        amounts = amounts.narrowed()
        numbers, exponents = (amounts.array, None) if amounts.is_plain else amounts.split()
        parts = {"mass": numbers.real, "imag": numbers.imag if mass.is_complex else None}
        for key, part in (parts | {"exponent": exponents}).items():
            if part is not None:
                entry[key] = part.tolist() if mass.shape else part.item()
        focal.append(entry)
    return {"kind": type(mass).__name__, "frame": frame, "shape": list(mass.shape), "focal": focal}


def _by_set(assignment: Assignment) -> Iterator[tuple[int, IntArray, WideArray]]:
    """Each focal set, the rows that have it, and its amounts there."""
    flat = (len(assignment.sets), math.prod(assignment.shape))
    amounts = assignment.amounts.reshape(flat)
    sets = np.broadcast_to(assignment.sets, assignment.amounts.shape).reshape(flat)
    rows, entries = amounts.nonzero.T.nonzero()
    masks, which = factorize(sets[entries, rows], assignment.width)
    groups = np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
    listed = zip(masks.tolist(), groups, strict=False)  # an empty batch has one group, of nothing
    for mask, group in sorted(listed, key=lambda pair: (pair[0].bit_count(), pair[0])):
        yield mask, rows[group], amounts[entries[group], rows[group]]


def mass_from(saved: Any) -> MassFunction:
    """The inverse of `mass_json`."""
    kind, frame = _KINDS[saved["kind"]], frame_from_json(saved["frame"])
    shape = tuple(saved["shape"])
    if not all(type(length) is int and length >= 0 for length in shape):
        raise DataError(f"{saved['shape']!r:.60} is not a shape.")
    if not (count := math.prod(shape)):
        return kind.vacuous(frame, shape)
    masks = [set_from_json(frame, entry["set"]) for entry in saved["focal"]]
    if len(set(masks)) < len(masks):
        raise DataError("A focal set is listed twice.")
    amounts = [_amounts_from(entry) for entry in saved["focal"]]
    if sum(map(len, amounts)) < count:
        raise DataError(f"There are too few masses for a batch of shape {shape}.")
    rows = []
    for entry, mask, values in zip(saved["focal"], masks, amounts, strict=True):
        where = _integers(entry["rows"]) if "rows" in entry else np.arange(len(values))
        in_order = (np.diff(where, prepend=-1, append=count) > 0).all()
        if not in_order or len(values) != (len(where) if "rows" in entry else count):
            raise DataError(f"The masses of {frame.describe(mask)} do not match its rows.")
        rows.append(where)
    sets, table = _gathered(as_sets(masks, frame.width), rows, amounts, count)
    sets = sets if sets.ndim == 1 else sets.reshape(-1, *shape)
    assignment = Assignment(frame.width, sets, table.reshape((-1, *shape)), distinct=True)
    return kind.from_assignment(frame, assignment)


def _amounts_from(entry: Any) -> WideArray:
    numbers = np.array(entry["mass"], dtype=float).reshape(-1)
    if "imag" in entry:
        numbers = numbers + 1j * np.array(entry["imag"], dtype=float).reshape(numbers.shape)
    if not np.isfinite(numbers).all():
        raise DataError("A mass is not a finite number.")
    if "exponent" not in entry:
        return WideArray(numbers)
    exponents = _integers(entry["exponent"]).reshape(numbers.shape)
    if not ((exponents > _MIN_EXPONENT) & (exponents < 1000)).all():
        raise DataError("An exponent is out of range.")
    return WideArray(numbers, exponents)


def _integers(saved: Any) -> IntArray:
    return np.asarray(saved).astype(np.int64, casting="safe").reshape(-1)


def _gathered(
    masks: Sets, rows: list[IntArray], amounts: list[WideArray], count: int
) -> tuple[Sets, WideArray]:
    """Sets and amounts with a column for each row; the sets are shared unless mostly unused."""
    columns, values = np.concatenate(rows), WideArray.concatenate(amounts)
    owners = np.repeat(np.arange(len(masks)), list(map(len, rows)))
    per_row = np.bincount(columns, minlength=count)
    is_shared = len(masks) <= 4 * per_row.max()
    height = len(masks) if is_shared else int(per_row.max())
    if height * count > MAX_ENTRIES:
        raise TooLargeError(f"The batch needs over {MAX_ENTRIES:,} numbers. Save it in parts.")
    slots, sets = owners.copy(), masks
    if not is_shared:
        firsts = np.repeat(per_row.cumsum() - per_row, per_row)
        slots[np.argsort(columns, kind="stable")] = np.arange(len(columns)) - firsts
        sets = np.full((height, count), masks[-1], dtype=masks.dtype)
        sets[slots, columns] = masks[owners]
    return sets, values.reshape((-1, 1)).scatter(slots * count + columns, height * count)
