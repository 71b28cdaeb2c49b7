"""The recursion of `weights`, for one mass function with few sets, as dictionaries by bitmask.

At this size a Python loop is faster than NumPy. A function here returns None for what is large,
extreme or invalid, and the caller then uses the arrays.
"""

import math

from evidframe._storage import Assignment
from evidframe.toolbox.lattice import intersections, round_off

_MAX_SETS = 32
_LEAST, _MAX_TOTAL_LOG = 1e-100, 200  # within these, nothing leaves the range of a double
_ROUND_OFF = round_off(range(1, _MAX_SETS + 1)).tolist()


def few_entries(numbers: Assignment, flip: int = 0) -> dict[int, float] | None:
    """The entries of one small assignment; with the whole frame as `flip`, on the complements."""
    if numbers.shape or len(numbers.sets) > _MAX_SETS:
        return None
    entries = {mask ^ flip: value for mask, value in numbers.entries().items()}
    return entries if all(abs(value) > _LEAST for value in entries.values()) else None


def logs_of(mass: Assignment, flip: int) -> Assignment | None:
    """The logarithms of the weights."""
    masses = few_entries(mass, flip)
    if not masses or mass.full not in masses or (lower := _lower_sets(mass, masses)) is None:
        return None
    whole, logs = masses[mass.full], {mass.full: 0.0}
    for mask in lower:
        above, shift, noise = _from_supersets(mask, whole, masses, logs)
        log = math.log1p(masses.get(mask, 0.0) / above) + shift
        logs[mask] = -log if abs(log) >= noise else 0.0
    return Assignment.of(mass.width, {mask ^ flip: log for mask, log in logs.items() if log})


def masses_of(weights: Assignment, flip: int) -> Assignment | None:
    """The masses, up to a factor, from the logarithms of the weights."""
    given = few_entries(weights, flip)
    if given is None or sum(map(abs, given.values())) > _MAX_TOTAL_LOG:
        return None
    if (lower := _lower_sets(weights, given)) is None:
        return None
    masses, logs = {weights.full: 1.0}, {weights.full: 0.0}
    for mask in lower:
        above, shift, noise = _from_supersets(mask, 1.0, masses, logs)
        logs[mask] = given.get(mask, 0.0)
        growth = -logs[mask] - shift
        if growth < -noise:
            return None
        masses[mask] = above * math.expm1(growth) if growth >= noise else 0.0
    return Assignment.of(weights.width, {mask ^ flip: value for mask, value in masses.items()})


def _lower_sets(numbers: Assignment, entries: dict[int, float]) -> list[int] | None:
    closed = intersections(numbers.width, entries, _MAX_SETS)
    return None if closed is None else sorted(closed, reverse=True)[1:]


def _from_supersets(
    mask: int, whole: float, masses: dict[int, float], logs: dict[int, float]
) -> tuple[float, float, float]:
    """$s(A)$, $d(A)$ and a bound on the error of that, from the sets that `logs` has so far."""
    above, total, scale, count = 0.0, 0.0, 1.0, 0
    for other, log in logs.items():
        if other & mask == mask:
            above += masses.get(other, 0.0)
            total += log
            scale += abs(log)
            count += 1
    shift, noise = math.log(above / whole) + total, _ROUND_OFF[count] * scale
    return (above, shift, noise) if abs(shift) > noise else (above, 0.0, 0.0)
