"""Mass functions as JSON values, exactly."""

# Any stands for parsed JSON, which `documents.build` guards.

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evidframe._storage import Assignment, WideArray, as_sets, factorize
from evidframe.arrays import IntArray, Numbers, Sets, Shape
from evidframe.errors import DataError, TooLargeError, require_choice
from evidframe.io.strict_json import by_name, fields, inside, integers, items, reals, shape_in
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
        parts = amounts_json(amounts.narrowed(), type(mass))
        focal.append(entry | {key: v if mass.shape else v[0] for key, v in parts.items()})
    return {"kind": type(mass).__name__, "frame": frame, "shape": list(mass.shape), "focal": focal}


def amounts_json(amounts: WideArray, kind: type[MassFunction]) -> dict[str, list[float]]:
    """Flat lists under `mass`, and under `imag` and `exponent` where they are needed."""
    numbers, exponents = (amounts.array, None) if amounts.is_plain else amounts.split()
    imag = numbers.imag if kind.is_complex else None
    parts: dict[str, Numbers | None] = {"mass": numbers.real, "imag": imag, "exponent": exponents}
    return {key: part.ravel().tolist() for key, part in parts.items() if part is not None}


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
    saved = fields(saved, ["kind", "frame", "shape", "focal"])
    kind, frame, shape = kind_in(saved), frame_from_json(saved["frame"]), shape_in(saved)
    masks, rows, amounts = [], [], []
    for number, entry in enumerate(items(saved, "focal"), 1):
        with inside(f"focal set {number}"):
            entry = fields(entry, ["set", "mass"], ["rows", *optional_amounts(kind)])
            masks.append(set_from_json(frame, entry["set"]))
            rows.append(_rows_of(entry, shape))
            amounts.append(amounts_from(entry, len(rows[-1]) if shape else None))
    if not (count := math.prod(shape)):
        if masks:
            raise DataError(f"A batch of shape {shape} is empty, but focal sets are listed.")
        return kind.vacuous(frame, shape)
    if len(set(masks)) < len(masks):
        twice = Counter(masks).most_common(1)[0][0]
        raise DataError(f"The focal set {frame.describe(twice)} is listed twice.")
    if sum(map(len, amounts)) < count:
        raise DataError(f"There are too few masses for a batch of shape {shape}.")
    sets, table = _gathered(as_sets(masks, frame.width), rows, amounts, count)
    sets = sets if sets.ndim == 1 else sets.reshape(-1, *shape)
    assignment = Assignment(frame.width, sets, table.reshape((-1, *shape)), distinct=True)
    return kind.from_assignment(frame, assignment)


def kind_in(saved: Any) -> type[MassFunction]:
    """The class that the key `kind` names."""
    require_choice("'kind'", saved["kind"], list(_KINDS))
    return _KINDS[saved["kind"]]


def optional_amounts(kind: type[MassFunction]) -> list[str]:
    """The keys that `amounts_json` may write beside `mass`."""
    return ["imag", "exponent"] if kind.is_complex else ["exponent"]


def _rows_of(entry: Any, shape: Shape) -> IntArray:
    """The rows of the flattened batch that have a focal set."""
    count = math.prod(shape)
    if "rows" not in entry:
        if shape and (listed := len(items(entry, "mass"))) != count:
            raise DataError(
                f"The masses do not match the rows: there are {listed:,} masses, and a batch of "
                f"shape {shape} has {count:,} rows."
            )
        return np.arange(count)
    if not shape:
        raise DataError("'rows' belongs to a batch, but the shape is that of one mass function.")
    rows = integers(entry, "rows", len(items(entry, "rows")))
    if not (np.diff(rows, prepend=-1, append=count) > 0).all():
        raise DataError(
            f"The rows do not match a batch of shape {shape}: they should rise, and lie from 0 to "
            f"{count - 1:,}."
        )
    return rows


def amounts_from(saved: Any, count: int | None) -> WideArray:
    """The inverse of `amounts_json`, for lists of `count` numbers, or for None single ones."""
    numbers: Numbers = reals(saved, "mass", count)
    if "imag" in saved:
        numbers = numbers.astype(complex)
        numbers.imag = reals(saved, "imag", count)
    if "exponent" not in saved:
        return WideArray(numbers)
    exponents = integers(saved, "exponent", count)
    if not ((exponents > _MIN_EXPONENT) & (exponents < 1000) | (numbers == 0)).all():
        raise DataError("An exponent is out of range.")
    return WideArray(numbers, np.where(numbers == 0, 0, exponents))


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


def sources_json(sources: Mapping[str, MassFunction]) -> dict[str, Any]:
    """Mass functions by name."""
    return {name: mass_json(mass) for name, mass in sources.items()}


def sources_from(saved: Any) -> dict[str, MassFunction]:
    """The inverse of `sources_json`."""
    sources = {}
    for name, mass in by_name(saved).items():
        with inside(f"the source {name!r}"):
            sources[name] = mass_from(mass)
    return sources
