"""Sums over supersets, on just the sets where a commonality can change."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, WideArray, as_sets, blocks, set_sizes
from evidframe.arrays import BoolArray, FloatArray, IntArray, Sets
from evidframe.toolbox.reals import Reals, joined, nonzero

FEW_SETS = 64
"""Up to this many sets, one list for the whole batch is quickest."""
NEGLIGIBLE_DEFICIT = 1e-9
"""A mass this far below zero, relative to the terms that gave it, is taken as zero."""
_EPSILON = float(np.finfo(float).eps)
_BITS_PER_PRODUCT = 4


class Lattice(ABC):
    """The whole frame and every intersection of some sets, each after its supersets.

    Numbers on it have the shape `(sets, sources, rows)`.

    Attributes:
        sets: Bitmasks that broadcast against the numbers.
        is_proper: Which of them are not the whole frame.
        vacuous: The numbers that are 1 on the whole frame and 0 elsewhere.
        round_off: For each set, the relative error of a signed sum over its supersets.
    """

    def __init__(self, width: int, sets: Sets, supersets: ArrayLike) -> None:
        self.width, self.sets, self.round_off = width, sets, round_off(supersets)
        self.is_proper: BoolArray = sets != (1 << width) - 1
        self.vacuous = np.zeros((len(sets), 1, 1))
        self.vacuous[0] = 1

    @functools.cached_property
    def lower_levels(self) -> list[slice]:
        """Slices of the sets after the first. No set has a strict superset in its own level."""
        sizes = set_sizes(self.sets).reshape(len(self.sets), -1)
        edges = np.flatnonzero((sizes[1:] != sizes[:-1]).any(axis=1)) + 1
        return list(itertools.starmap(slice, itertools.pairwise([*edges.tolist(), len(sizes)])))

    @abstractmethod
    def above(self, numbers: Reals) -> Reals:
        """For each set, the sum over its strict supersets."""

    @abstractmethod
    def inherited(self, totals: Reals) -> Reals:
        """`above(numbers)`, from the totals `numbers + above(numbers)`.

        This is a Möbius inversion without each set's own total, which may dwarf the rest.
        """

    @abstractmethod
    def _places(self, sets: Sets) -> IntArray:
        """The place of each set, for sets that broadcast against numbers."""

    def of_rows(self, rows: BoolArray) -> "Lattice":
        """The lattice for the flagged rows alone."""
        return self

    def first(self, where: BoolArray) -> tuple[int, BoolArray]:
        """The first flagged set, and the rows in which it is flagged."""
        sets = np.broadcast_to(self.sets, where.shape)
        mask = int(sets[where][0])
        return mask, np.asarray((where & (sets == mask)).any(axis=(0, 1)))

    def placed(self, sets: Sets, numbers: Reals) -> Reals:
        """Numbers on some of the sets, with zeros on the others."""
        entries, sources, rows = numbers.shape
        places, count, flat = self._places(sets), len(self.sets), (entries, sources * rows)
        shape = (count, sources, rows)
        if places.ndim == 1 and not isinstance(numbers, WideArray):  # one mass has no padding
            placed = np.zeros(shape)
            placed[places] = numbers
            return placed
        if places.size == entries:
            places = places.reshape(entries)
        else:
            places = np.broadcast_to(places, numbers.shape).reshape(flat)
        sums = WideArray.of(numbers).reshape(flat).scatter(places, count).reshape(shape)
        return sums if isinstance(numbers, WideArray) else sums.array

    def spread(self, assignment: Assignment) -> Reals:
        """The inverse of `assignment`, as a wide array."""
        if not assignment.shape:
            assignment = assignment.broadcast_to((1, 1))
        return self.placed(assignment.sets, assignment.amounts)

    def assignment(self, numbers: Reals) -> Assignment:
        """Numbers on the first sets, as a batch of shape `(sources, rows)` or as its one row."""
        if (entries := self._few_entries(numbers, self.sets)) is not None:
            return Assignment.of(self.width, entries)
        used = np.flatnonzero(nonzero(numbers).any(axis=(1, 2)))
        sets, amounts = self.sets, WideArray.of(numbers).narrowed()
        if len(used) < len(sets):
            sets, amounts = sets[used], amounts[used]
        if amounts.shape[1:] == (1, 1):
            amounts = amounts.reshape((len(used),))
        return Assignment(self.width, sets, amounts, distinct=True)

    def simple_factors(self, gains: Reals, at: slice = slice(None)) -> list[Assignment]:
        """For each of some sets that has a gain, an assignment on that set and the whole frame.

        The gain is the ratio of the two amounts. Their moduli sum to 1, so no product overflows.
        """
        width, full, sets = self.width, (1 << self.width) - 1, self.sets[at]
        if (entries := self._few_entries(gains, sets)) is not None:
            shares = [(mask, gain, 1 + abs(gain)) for mask, gain in entries.items()]
            return [Assignment.of(width, {x: gain / s, full: 1 / s}) for x, gain, s in shares]
        factors = []
        for k in np.flatnonzero(nonzero(gains).any(axis=(1, 2))):
            gain = WideArray.of(gains[k : k + 1])
            amounts = (
                WideArray.of(joined([gain, np.ones(gain.shape)])) / (abs(gain) + 1)
            ).narrowed()
            both = np.stack([sets[k], np.full_like(sets[k], full)])
            if gain.shape[1:] == (1, 1):
                both, amounts = both.ravel(), amounts.reshape((2,))
            factors.append(Assignment(width, both, amounts, distinct=True))
        return factors

    @staticmethod
    def _few_entries(numbers: Reals, sets: Sets) -> dict[int, float] | None:
        """The numbers that are not zero by their sets, if they are one short row of doubles."""
        if isinstance(numbers, WideArray) or not numbers.size == len(numbers) <= FEW_SETS:
            return None
        pairs = zip(sets.ravel().tolist(), numbers.ravel().tolist(), strict=False)
        return {mask: number for mask, number in pairs if number}


class _Listed(Lattice):
    """A lattice that lists the supersets of each set."""

    @abstractmethod
    def _above_level(self, numbers: Reals, at: slice) -> Reals:
        """`above` for the sets of one level, from the numbers on the levels before."""

    def above(self, numbers: Reals) -> Reals:
        lower = [self._above_level(numbers[: at.start], at) for at in self.lower_levels]
        return joined([numbers[:1] * 0, *lower])

    def inherited(self, totals: Reals) -> Reals:
        numbers, levels = totals[:1], [totals[:1] * 0]
        for at in self.lower_levels:
            levels.append(self._above_level(numbers, at))
            numbers = joined([numbers, totals[at] - levels[-1]])
        return joined(levels)


class SharedSets(_Listed):
    """One list of sets for all rows, with a level for each size."""

    def __init__(self, width: int, closed: Iterable[int]) -> None:
        sets = as_sets(sorted(closed, key=int.bit_count, reverse=True), width)
        count, self._order = len(sets), sets.argsort()
        self._rising, inside = sets[self._order], np.zeros((count, count))
        for at in blocks(count, count):
            own = sets[at, None]
            inside[at, : at.stop] = own & sets[: at.stop] == own
        super().__init__(width, sets[:, None, None], inside.sum(axis=1)[:, None, None])
        # A triangle of zeros and ones has an inverse of whole numbers, which comes out exactly.
        self._inheriting = np.eye(count) - np.linalg.inv(inside) if count <= FEW_SETS else None
        inside.ravel()[:: count + 1] = 0
        self._inside = inside

    def _places(self, sets: Sets) -> IntArray:
        # Padding may lie on any set, and its zero may go anywhere.
        return self._order.take(self._rising.searchsorted(sets))

    def _above_level(self, numbers: Reals, at: slice) -> Reals:
        return _product(self._inside[at, : at.start], numbers)

    def above(self, numbers: Reals) -> Reals:
        return _product(self._inside, numbers)

    def inherited(self, totals: Reals) -> Reals:
        if self._inheriting is None:
            return super().inherited(totals)
        return _product(self._inheriting, totals)


class SetsOfEachRow(_Listed):
    """Falling bitmasks for each row, one to a level. Spare places repeat the whole frame."""

    def __init__(self, width: int, sets: Sets) -> None:
        sets = sets[:, None]
        self._inside = [sets[:at] & own == own for at, own in enumerate(sets)]
        super().__init__(width, sets, [inside.sum(axis=0) + 1 for inside in self._inside])
        self.lower_levels = [slice(at, at + 1) for at in range(1, len(sets))]

    def _places(self, sets: Sets) -> IntArray:
        return np.stack([(self.sets == masks).argmax(axis=0) for masks in sets])

    def _above_level(self, numbers: Reals, at: slice) -> Reals:
        inside: BoolArray = self._inside[at.start]
        if isinstance(numbers, WideArray):
            return (numbers * inside).sum()[None]
        sums: FloatArray = np.einsum("ijk,ijk->jk", numbers, inside)
        return sums[None]

    def of_rows(self, rows: BoolArray) -> Lattice:
        return SetsOfEachRow(self.width, self.sets[:, 0, rows])


class AllSubsets(Lattice):
    """Every subset of the frame, with a level for each size."""

    def __init__(self, width: int) -> None:
        missing = width - np.bitwise_count(np.arange(1 << width))
        sets = missing.argsort(kind="stable")
        self._order = np.empty_like(sets)
        self._order[sets] = np.arange(1 << width)
        supersets = 1 << missing[sets, None, None].astype(np.int64)
        super().__init__(width, sets[:, None, None], supersets)

    def _places(self, sets: Sets) -> IntArray:
        return self._order.take(sets)

    def above(self, numbers: Reals) -> Reals:
        return self._over_strict_supersets(numbers, sign=1)

    def inherited(self, totals: Reals) -> Reals:
        return -self._over_strict_supersets(totals, sign=-1)

    def _over_strict_supersets(self, numbers: Reals, sign: int) -> Reals:
        """Sums in which each further element of a superset multiplies its term by `sign`."""
        numbers, shape = numbers[self._order], numbers.shape
        step = 1 if isinstance(numbers, WideArray) else _BITS_PER_PRODUCT
        sums = numbers * 0
        for done in range(0, self.width, step):
            bits = min(step, self.width - done)
            split = (1 << done, 1 << bits, (shape[0] >> done + bits) * shape[1] * shape[2])
            terms = (numbers + sums).reshape(split)
            if isinstance(terms, WideArray):
                further = joined([terms[:, 1:] * sign, terms[:, 1:] * 0], axis=1)
            elif split[2] == 1:
                further = terms[..., 0] @ _strict_supersets(bits, sign).T
            else:
                further = _strict_supersets(bits, sign) @ terms
            sums = sums + further.reshape(shape)
        return sums[self.sets.ravel()]


@functools.cache
def _strict_supersets(bits: int, sign: int) -> FloatArray:
    one_bit = np.array([[1.0, sign], [0.0, 1.0]])
    return np.asarray(functools.reduce(np.kron, [one_bit] * bits) - np.eye(1 << bits))


def _product(matrix: FloatArray, numbers: Reals) -> Reals:
    """The matrix times the numbers, along their first axis."""
    sets, sources, rows = numbers.shape
    if not isinstance(numbers, WideArray):
        sums: FloatArray = matrix.dot(numbers.reshape(sets, sources * rows))
        return sums.reshape(len(matrix), sources, rows)
    if numbers.is_plain:
        return WideArray.of(_product(matrix, numbers.array))
    parts = (matrix[at].T[:, :, None, None] for at in blocks(len(matrix), sets * sources * rows))
    return WideArray.concatenate([(numbers[:, None] * part).sum() for part in parts])


def round_off(terms: ArrayLike, epsilon: float = _EPSILON) -> FloatArray:
    """The error of a signed sum of this many terms, relative to the largest."""
    return np.asarray(8 * epsilon * np.sqrt(terms))
