"""What the passing of time does to a belief: the state may change, and old evidence fades."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, as_sets, disjunction, elements
from evidframe.arrays import FloatArray, IntArray, Sets, read_only
from evidframe.errors import SettingError, TooLargeError
from evidframe.roles.kinds import Mass
from evidframe.values.frames import Frame
from evidframe.values.validation import TOLERANCE

# Any, because the keys of a Mapping are invariant.
Transition: TypeAlias = Mapping[Any, Mapping[Any, float]] | ArrayLike
"""For each label, the probability of each label one unit of time later."""

MAX_SUCCESSORS = 2**16
_NEGLIGIBLE = 2.0**-64


def transition_matrix(frame: Frame, given: Transition) -> FloatArray:
    """A row of probabilities for each label. A label that a dictionary leaves out stays."""
    if not frame.exclusive:
        raise SettingError("A transition needs a frame whose labels exclude one another.")
    try:
        matrix = _from_rows(frame, given) if isinstance(given, Mapping) else np.asarray(given)
        matrix = matrix.astype(float, casting="same_kind")
    except (TypeError, AttributeError, ValueError) as error:
        if isinstance(error, LookupError):  # a label that is not in the frame
            raise
        matrix = np.empty(0)
    if matrix.shape != (len(frame), len(frame)):
        raise SettingError(
            f"A transition is a {len(frame)} by {len(frame)} matrix of probabilities, or a "
            f"dictionary such as {{'ok': {{'ok': 0.99, 'worn': 0.01}}}}, not {given!r:.60}."
        )
    for label, row in zip(frame, matrix, strict=True):
        if not (row.min() >= 0 and abs(row.sum() - 1) <= TOLERANCE):
            raise SettingError(
                f"The transition probabilities from {label!r} must not be negative and must sum "
                f"to 1, but they are {row.tolist()!r:.80}."
            )
    return read_only(matrix)


def _from_rows(frame: Frame, rows: Mapping[Any, Mapping[Any, float]]) -> FloatArray:
    def place(label: Any) -> int:
        return frame.encode([label]).bit_length() - 1

    matrix = np.eye(len(frame))
    for origin, row in rows.items():
        matrix[place(origin)] = 0
        matrix[place(origin), list(map(place, row.keys()))] = list(row.values())
    return matrix


def over(matrix: FloatArray, elapsed: float) -> FloatArray:
    """The transition over any span of time. A fraction of a unit moves that share of a step."""
    whole, part = divmod(elapsed, 1)
    step = _stochastic(matrix)
    result = part * step + (1 - part) * np.eye(len(matrix))
    for digit in reversed(f"{int(whole):b}"):  # `matrix_power` would let round-off grow
        result = result @ step if digit == "1" else result
        step = _stochastic(step @ step)
    return result


def _stochastic(matrix: FloatArray) -> FloatArray:
    scaled: FloatArray = matrix / matrix.sum(axis=1, keepdims=True)
    return scaled


def moved(belief: Mass, matrix: FloatArray) -> Mass:
    """The belief after a transition, by Smets's disjunctive rule. Ignorance stays ignorance.

    Each label of a focal set moves independently, and the mass goes to the set of their
    destinations.
    """
    width = belief.frame.width
    masks, amounts = belief.assignment.by_set()
    origins, targets, shares = _routes(matrix.tobytes(), width, tuple(masks))
    flows = amounts[origins] * shares.reshape(-1, *(1,) * len(belief.shape))
    return belief.from_assignment(belief.frame, Assignment(width, targets, flows).rescaled())


@functools.lru_cache(maxsize=16)
def _routes(matrix: bytes, width: int, masks: tuple[int, ...]) -> tuple[IntArray, Sets, FloatArray]:
    """For each way that mass can move: the position of its set, its new set and its share."""
    rows = [
        Assignment.of(width, {1 << at: share for at, share in enumerate(row) if share})
        for row in np.frombuffer(matrix).reshape(width, width).tolist()
    ]
    origins, targets, shares = [], [], []
    for origin, mask in enumerate(masks):
        image = Assignment.of(width, {mask: 1.0})
        if mask != image.full:
            image = functools.reduce(_united, (rows[at] for at in elements(mask)))
        for target, share in image.entries().items():
            origins.append(origin)
            targets.append(target)
            shares.append(share)
    return np.array(origins), as_sets(targets, width), np.array(shares)


def _united(left: Assignment, right: Assignment) -> Assignment:
    if len((union := disjunction([left, right])).sets) > MAX_SUCCESSORS:
        raise TooLargeError(
            f"This transition spreads the mass of one focal set over more than "
            f"{MAX_SUCCESSORS:,} sets. Use readings with smaller focal sets, or a transition "
            "with more zeros."
        )
    return union


def without_faded(belief: Mass) -> Mass:
    """Drop the masses that are too small to change the mass of Θ if they were added to it.

    Whatever reading keeps such a mass alive keeps the mass of Θ alive too, so it can never come
    to matter. Without this, every set that was ever focal would be carried for ever.
    """
    masses = belief.assignment
    ignorance = masses.total(masses.sets == masses.full)
    matters = abs(masses.amounts) > abs(ignorance) * _NEGLIGIBLE
    if matters.all():
        return belief
    used = matters.reshape(len(matters), -1).any(axis=1)
    kept = Assignment(
        masses.width, masses.sets[used], (masses.amounts * matters)[used].narrowed(), distinct=True
    )
    return belief.from_assignment(belief.frame, kept)
