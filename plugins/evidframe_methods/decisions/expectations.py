"""What actions can be expected to bring, when each has a utility in each state."""

from __future__ import annotations

import math

import attrs
import numpy as np

from evidframe.primitives import (
    Assignment,
    BoolArray,
    FloatArray,
    Sets,
    WideArray,
    blocks,
    factorize,
    unpack_sets,
)

ROUND_OFF = 1e-13  # of each utility, since gains and losses can cancel to nothing
_TIE = 1e-11  # of an expectation, as for any score


@attrs.frozen
class Expectations:
    """Expected utilities of shape `(actions, *batch)`, however small the masses are.

    Attributes:
        masses: Masses with none on the empty set.
        matrix: A row for each action. None means 1 for naming the true label, and otherwise 0.
    """

    masses: Assignment
    matrix: FloatArray | None

    @property
    def margin(self) -> float:
        """A gap between two expectations that is surely more than round-off."""
        return 2 * _TIE * (1 if self.matrix is None else float(np.abs(self.matrix).max()))

    def nudged(self, sign: int) -> Expectations:
        """With every utility moved up or down by its own round-off."""
        if self.matrix is None:
            return self
        return Expectations(self.masses, self.matrix + sign * ROUND_OFF * np.abs(self.matrix))

    def pignistic(self) -> WideArray:
        """Each mass counts as split equally among the states of its set."""
        masses = self.masses
        if self.matrix is None:
            return WideArray(masses.shares())
        if masses.amounts.is_plain:
            return _weighted(WideArray(masses.shares()), self.matrix)
        each = masses.with_amounts(masses.amounts / np.maximum(masses.sizes, 1))
        return _weighted(each.contour(), self.matrix)

    def lower(self) -> WideArray:
        """Each mass counts as the worst state of its set."""
        masses, matrix = self.masses, self.matrix
        if matrix is None:
            return masses.on_singletons()
        sets, amounts = masses.sets, masses.amounts
        if sets.size == len(sets):
            return _weighted(amounts, _worst(matrix, sets.ravel()))
        distinct, places = factorize(sets.ravel(), masses.width)
        worst = _worst(matrix, distinct)
        total = WideArray(np.zeros((len(matrix), *masses.shape)))
        for entry, place in enumerate(places.reshape(amounts.shape)):
            total = total + amounts[entry] * worst.take(place, axis=1)
        return total

    def upper(self) -> WideArray:
        """Each mass counts as the best state of its set."""
        if self.matrix is None:
            return self.masses.contour()
        return 0 - Expectations(self.masses, -self.matrix).lower()


def reaches_best(hoped: WideArray, assured: WideArray) -> BoolArray:
    """Which actions can hope for the most that any is assured of, up to round-off."""
    if assured.is_plain:
        best = WideArray(assured.array.max(axis=0))
    else:
        best = assured[0]
        for action in range(1, len(assured)):
            is_better = assured[action] > best
            best = assured[action] * is_better + best * ~is_better
    return hoped >= best - abs(best) * _TIE


def _worst(matrix: FloatArray, sets: Sets) -> FloatArray:
    """The least utility of each action within each set, with shape `(actions, sets)`."""
    members = unpack_sets(sets, matrix.shape[1]).T[:, None]
    highest = matrix.max()  # not infinity, because ∅ may be there as padding
    parts = blocks(len(sets), matrix.size)
    return np.concatenate([np.where(members[p], matrix, highest).min(-1) for p in parts]).T


def _weighted(amounts: WideArray, matrix: FloatArray) -> WideArray:
    """The product of a matrix with amounts of shape `(columns, *batch)`."""
    shape = amounts.shape[1:]
    if amounts.is_plain:
        flat = amounts.array.reshape(len(amounts), math.prod(shape))
        return WideArray((matrix @ flat).reshape(len(matrix), *shape))
    rows = ((amounts * row.reshape(-1, *(1,) * len(shape))).sum() for row in matrix)
    return WideArray.concatenate([row.reshape((1, *shape)) for row in rows])
