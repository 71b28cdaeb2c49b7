"""Sums over supersets, on just the sets where a commonality can change."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import (
    Assignment,
    WideArray,
    align,
    as_sets,
    blocks,
    factorize,
    refuse_above_limit,
    set_sizes,
    superset_sums,
)
from evidframe.arrays import BoolArray, FloatArray, IntArray, Sets, Shape
from evidframe.errors import TooLargeError

MAX_SETS = 4096
MAX_DENSE_WIDTH = 20
NEGLIGIBLE_DEFICIT = 1e-9
"""A mass this far below zero, relative to the terms that gave it, is taken as zero."""
FAINT = 1e-6
"""A difference this small, relative to its terms, has lost too many digits."""
_EPSILON = float(np.finfo(float).eps)
_FEW_SETS = 64  # up to here, one list for the whole batch is quickest


class Lattice(ABC):
    """The whole frame and every intersection of some sets, each after its supersets.

    Numbers on it have the shape `(sets, sources, rows)`.

    Attributes:
        sets: Bitmasks that broadcast against the numbers.
        is_proper: Which of them are not the whole frame.
        levels: Slices of the sets. No set has a strict superset in its own level.
        round_off: For each set, the relative error of a signed sum over its supersets.
    """

    round_off: FloatArray

    def __init__(self, width: int, sets: Sets, levels: list[slice]) -> None:
        self.width, self.sets, self.levels = width, sets, levels
        self.is_proper: BoolArray = sets != (1 << width) - 1

    @abstractmethod
    def _places(self, sets: Sets) -> IntArray:
        """The place of each set, for sets of shape `(entries, sources or 1, rows or 1)`."""

    @abstractmethod
    def above(self, numbers: WideArray, level: int) -> WideArray:
        """For each set of a level, the sum over its strict supersets in the levels before."""

    def above_each(self, numbers: WideArray) -> WideArray:
        """For every set, the sum over its strict supersets."""
        lower = [self.above(numbers, level) for level, _ in self.lower_levels()]
        return WideArray.concatenate([numbers[:1] * 0, *lower])

    def of_rows(self, rows: BoolArray) -> "Lattice":
        """The lattice for the flagged rows alone."""
        return self

    def lower_levels(self) -> Iterator[tuple[int, slice]]:
        """The number and the slice of each level below the whole frame."""
        return itertools.islice(enumerate(self.levels), 1, None)

    def first(self, at: slice, where: BoolArray) -> int:
        """The first flagged set of a level."""
        return int(np.broadcast_to(self.sets[at], where.shape)[where][0])

    def placed(self, sets: Sets, numbers: WideArray) -> WideArray:
        """Numbers on some of the sets, with zeros on the others."""
        entries, sources, rows = numbers.shape
        places, flat = self._places(sets), (entries, sources * rows)
        if places.shape[1:] == (1, 1):
            places = places.reshape(entries)
        else:
            places = np.broadcast_to(places, numbers.shape).reshape(flat)
        count = len(self.sets)
        return numbers.reshape(flat).scatter(places, count).reshape((count, sources, rows))

    def spread(self, assignment: Assignment) -> WideArray:
        """The inverse of `assignment`."""
        if not assignment.shape:
            assignment = assignment.broadcast_to((1, 1))
        return self.placed(assignment.sets, assignment.amounts)

    def assignment(self, numbers: WideArray) -> Assignment:
        """The numbers as a batch of shape `(sources, rows)`, or as one row if there is one."""
        used = np.flatnonzero(numbers.nonzero.any(axis=(1, 2)))
        sets, amounts = self.sets[used], numbers[used].narrowed()
        if amounts.shape[1:] == (1, 1):
            amounts = amounts.reshape((len(used),))
        return Assignment(self.width, sets, amounts, distinct=True)

    def simple_factors(self, gains: WideArray, at: slice = slice(None)) -> list[Assignment]:
        """For each of some sets that has a gain, an assignment on that set and the whole frame.

        The gain is the ratio of the two amounts. Their moduli sum to 1, so no product overflows.
        """
        width, full, sets = self.width, (1 << self.width) - 1, self.sets[at]
        if gains.shape[1:] == (1, 1) and gains.is_plain:
            pairs = zip(sets.ravel().tolist(), gains.array.ravel().tolist(), strict=True)
            shares = ((mask, gain, 1 + abs(gain)) for mask, gain in pairs if gain)
            return [Assignment.of(width, {x: gain / s, full: 1 / s}) for x, gain, s in shares]
        rests, factors = 1 / (abs(gains) + 1), []
        for k in np.flatnonzero(gains.nonzero.any(axis=(1, 2))):
            rest = rests[k : k + 1]
            amounts = WideArray.concatenate([gains[k : k + 1] * rest, rest]).narrowed()
            both = np.stack([sets[k], np.full_like(sets[k], full)])
            factors.append(Assignment(width, both, amounts, distinct=True))
        return factors


class _Shared(Lattice):
    """One list of sets for all rows, with a level for each size. `None` means all subsets."""

    def __init__(self, width: int, closed: Iterable[int] | None) -> None:
        self._rising = np.arange(1 << width) if closed is None else as_sets(sorted(closed), width)
        sizes = set_sizes(self._rising)
        order = np.argsort(-sizes, kind="stable")
        sets, sizes, self._order = self._rising[order], sizes[order], np.argsort(order)
        edges = [0, *(np.flatnonzero(sizes[1:] != sizes[:-1]) + 1).tolist(), len(sets)]
        levels = list(itertools.starmap(slice, itertools.pairwise(edges)))
        super().__init__(width, sets[:, None, None], levels)
        self._inside: FloatArray | None = None
        if closed is None:
            supersets = 2.0 ** (width - sizes)
        else:
            self._inside = np.zeros((len(sets), len(sets)))
            for at in levels:
                own = sets[at, None]
                self._inside[at, : at.start] = own & sets[: at.start] == own
            supersets = self._inside.sum(axis=1) + 1
        self.round_off = round_off(supersets)[:, None, None]

    def _places(self, sets: Sets) -> IntArray:
        # Padding may lie on any set, and its zero may go anywhere.
        return self._order.take(self._rising.searchsorted(sets))

    def above(self, numbers: WideArray, level: int) -> WideArray:
        at = self.levels[level]
        if self._inside is not None:
            return _product(self._inside[at, : at.start], numbers[: at.start])
        _, sources, rows = numbers.shape
        known = numbers[: at.start].reshape((at.start, sources * rows))
        dense = known.scatter(self.sets[: at.start, 0, 0], len(self.sets))
        sums = _wide_superset_sums(dense)[self.sets[at, 0, 0]]
        return sums.reshape((len(sums), sources, rows))

    def above_each(self, numbers: WideArray) -> WideArray:
        if self._inside is None:
            return super().above_each(numbers)
        return _product(self._inside, numbers)


def _product(flags: FloatArray, numbers: WideArray) -> WideArray:
    """For each row of flags, the sum of the numbers that it picks."""
    sets, sources, rows = numbers.shape
    if numbers.is_plain:
        sums = flags.dot(numbers.array.reshape(sets, sources * rows))
        return WideArray(sums.reshape(len(flags), sources, rows))
    parts = (flags[part].T[:, :, None, None] for part in blocks(len(flags), sets * sources * rows))
    return WideArray.concatenate([(numbers[:, None] * part).sum() for part in parts])


class _OfEachRow(Lattice):
    """Falling bitmasks for each row, one to a level. Spare places repeat the whole frame."""

    def __init__(self, width: int, sets: Sets) -> None:
        super().__init__(width, sets[:, None], [slice(at, at + 1) for at in range(len(sets))])
        self._inside = [self.sets[:at] & own == own for at, own in enumerate(self.sets)]
        self.round_off = round_off([inside.sum(axis=0) + 1 for inside in self._inside])

    def _places(self, sets: Sets) -> IntArray:
        return np.stack([(self.sets == masks).argmax(axis=0) for masks in sets])

    def of_rows(self, rows: BoolArray) -> Lattice:
        return _OfEachRow(self.width, self.sets[:, 0, rows])

    def above(self, numbers: WideArray, level: int) -> WideArray:
        inside: BoolArray = self._inside[level]
        return (numbers[:level] * inside).sum()[None]


def on_lattice(batches: Sequence[Assignment]) -> tuple[Lattice, WideArray]:
    """One lattice for batches of one shape, and their amounts on it."""
    width, rows = batches[0].width, math.prod(batches[0].shape)
    sets, amounts = align(batches)
    amounts = amounts.reshape((len(sets), len(batches), rows)).narrowed()
    sets = sets.reshape(len(sets), 1 if sets.size == len(sets) else rows)
    lattice = _lattice(width, sets, np.asarray(amounts.nonzero.any(axis=1)))
    refuse_above_limit(len(lattice.sets), len(batches) * rows)
    return lattice, lattice.placed(sets[:, None], amounts)


def in_shape(assignment: Assignment, shape: Shape) -> Assignment:
    """An assignment from a lattice, in the shape that its batch had."""
    if assignment.shape == shape:
        return assignment
    rows = np.arange(math.prod(shape)).reshape(shape)
    return assignment.take(rows) if assignment.shape else assignment.broadcast_to(shape)


def in_all_rows(numbers: WideArray, rows: BoolArray) -> WideArray:
    """Numbers that were computed for the flagged rows, with zeros for the other rows."""
    return numbers[:, :, np.maximum(rows.cumsum() - 1, 0)] * rows


def chosen(condition: BoolArray, numbers: WideArray, otherwise: WideArray) -> WideArray:
    """As `numpy.where`."""
    if numbers.is_plain and otherwise.is_plain:
        return WideArray(np.where(condition, numbers.array, otherwise.array))
    return numbers * condition + otherwise * ~condition


def significant(numbers: WideArray, error: WideArray) -> WideArray:
    """The numbers, with zero for those that are no larger than their error."""
    if numbers.is_plain and error.is_plain:
        return WideArray(np.where(np.abs(numbers.array) > error.array, numbers.array, 0))
    return numbers * (abs(numbers) > error)


def _lattice(width: int, sets: Sets, is_focal: BoolArray) -> Lattice:
    """The cheapest lattice that holds the focal sets, which have the shape `(entries, rows)`."""
    if sets.shape[1] == 1:
        distinct = sets[is_focal.any(axis=1), 0].tolist()
    else:
        distinct = factorize(sets[is_focal], width)[0].tolist()
    if closed := intersections(width, distinct, _FEW_SETS):
        return _small_lattice(width, frozenset(closed))
    most = min(MAX_SETS, 8 << width // 2)  # past this, all subsets are quicker
    if is_focal.shape[1] > 1:
        whole = as_sets((1 << width) - 1, width)
        own = np.where(is_focal, sets, whole)
        rows_differ = 2 * (own != whole).sum(axis=0).max() <= len(distinct)
        limit = most if width > MAX_DENSE_WIDTH else most // 4
        if rows_differ and (by_row := _intersections_by_row(own, whole, limit)) is not None:
            return _OfEachRow(width, by_row)
    closed = intersections(width, distinct, most)
    if closed is None and width > MAX_DENSE_WIDTH:
        raise TooLargeError(
            f"The focal sets have more than {MAX_SETS:,} intersections, which is the limit on "
            f"frames of more than {MAX_DENSE_WIDTH} elements. Reduce the focal sets with "
            "toolbox.summarize, or merge labels with toolbox.coarsen."
        )
    return _Shared(width, closed)


_small_lattice = functools.lru_cache(256)(_Shared)


def intersections(width: int, generators: Iterable[int], most: int) -> set[int] | None:
    """The whole frame and all intersections of the sets; None if there are more than `most`."""
    closed = {(1 << width) - 1}
    for generator in generators:
        if generator not in closed:
            closed |= {generator & other for other in closed}
        if len(closed) > most:
            return None
    return closed


def _intersections_by_row(generators: Sets, whole: Sets, most: int) -> Sets | None:
    closed = np.full_like(generators[:1], whole)
    for generator in _without_repeats(generators, whole):
        closed = _without_repeats(np.concatenate([closed, closed & generator]), whole)
        if len(closed) > most:
            return None
        refuse_above_limit(len(closed) ** 2 // 16, closed.shape[1])  # a byte for each pair
    return closed[::-1]


def _without_repeats(sets: Sets, whole: Sets) -> Sets:
    """The distinct sets of each column in rising order, filled up with the whole frame."""
    sets = np.sort(sets, axis=0)
    sets[1:][sets[1:] == sets[:-1]] = whole
    sets.sort(axis=0)
    return sets[: (sets != whole).sum(axis=0).max() + 1]


def round_off(terms: ArrayLike, epsilon: float = _EPSILON) -> FloatArray:
    """The error of a signed sum of this many terms, relative to the largest."""
    return np.asarray(8 * epsilon * np.sqrt(terms))


def _wide_superset_sums(numbers: WideArray) -> WideArray:
    if numbers.is_plain:
        return WideArray(superset_sums(numbers.array))
    shape = numbers.shape
    for bit in range(len(numbers).bit_length() - 1):
        halves = numbers.reshape((len(numbers) >> bit + 1, 2, 1 << bit, shape[1]))
        without, within = halves[:, :1], halves[:, 1:]
        numbers = WideArray.concatenate([without + within, within], axis=1).reshape(shape)
    return numbers
