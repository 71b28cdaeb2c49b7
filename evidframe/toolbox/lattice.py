"""Sums over supersets, on just the sets where a commonality can change."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import (
    Assignment,
    WideArray,
    as_sets,
    blocks,
    factorize,
    refuse_above_limit,
    set_sizes,
    superset_sums,
)
from evidframe.arrays import BoolArray, FloatArray, Sets, Shape
from evidframe.errors import TooLargeError

MAX_SETS = 4096
MAX_DENSE_WIDTH = 20
NEGLIGIBLE_DEFICIT = 1e-9
"""A mass this far below zero, relative to the terms that gave it, is taken as zero."""
_EPSILON = float(np.finfo(float).eps)
_FEW_SETS = 64  # up to here, one list for the whole batch is quickest


class Lattice(ABC):
    """The whole frame and every intersection of some sets, each after its supersets.

    Numbers on it have the shape `(sets, rows)`.

    Attributes:
        sets: Bitmasks that broadcast against the numbers.
        levels: Slices of the sets. No set has a strict superset in its own level.
        round_off: For each set, the relative error of a signed sum over its supersets.
    """

    width: int
    sets: Sets
    levels: list[slice]
    round_off: FloatArray

    @abstractmethod
    def spread(self, sets: Sets, numbers: WideArray) -> WideArray:
        """Numbers on some of the sets, with zeros on the others."""

    @abstractmethod
    def above(self, numbers: WideArray, level: int) -> WideArray:
        """For each set of a level, the sum over its strict supersets in the levels before."""

    def lower_levels(self) -> Iterator[tuple[int, slice]]:
        """The number and the slice of each level below the whole frame."""
        return itertools.islice(enumerate(self.levels), 1, None)

    def first(self, at: slice, where: BoolArray) -> int:
        """The first flagged set of a level."""
        return int(np.broadcast_to(self.sets[at], where.shape)[where][0])

    def assignment(self, numbers: WideArray, shape: Shape, flip: int = 0) -> Assignment:
        """The inverse of `on_lattice`."""
        used = np.flatnonzero(numbers.nonzero.any(axis=1))
        amounts, sets = numbers[used].reshape((len(used), *shape)), self.sets[used] ^ flip
        sets = sets if sets.shape[1] == 1 else sets.reshape(amounts.shape)
        return Assignment(self.width, sets, amounts.narrowed(), distinct=True)


class _Shared(Lattice):
    """One list of sets for all rows, with a level for each size. `None` means all subsets."""

    def __init__(self, width: int, closed: set[int] | None) -> None:
        self._rising = np.arange(1 << width) if closed is None else as_sets(sorted(closed), width)
        sizes = set_sizes(self._rising)
        order = np.argsort(-sizes, kind="stable")
        sets, sizes, self._places = self._rising[order], sizes[order], np.argsort(order)
        edges = [0, *(np.flatnonzero(sizes[1:] != sizes[:-1]) + 1).tolist(), len(sets)]
        self.width, self.sets = width, sets[:, None]
        self.levels = list(itertools.starmap(slice, itertools.pairwise(edges)))
        self._inside: list[FloatArray] | None = None
        if closed is None:
            supersets = 2.0 ** (width - sizes)
        else:
            self._inside = [
                (self.sets[at] & sets[: at.start] == self.sets[at]).astype(float)
                for at in self.levels
            ]
            supersets = np.concatenate([inside.sum(axis=1) for inside in self._inside]) + 1
        self.round_off = round_off(supersets)[:, None]

    def spread(self, sets: Sets, numbers: WideArray) -> WideArray:
        places = self._places[np.searchsorted(self._rising, sets)]
        return numbers.scatter(places[:, 0] if sets.shape[1] == 1 else places, len(self.sets))

    def above(self, numbers: WideArray, level: int) -> WideArray:
        at = self.levels[level]
        numbers = numbers[: at.start]
        if self._inside is None:
            dense = numbers.scatter(self.sets[: at.start, 0], len(self.sets))
            return _wide_superset_sums(dense)[self.sets[at, 0]]
        inside = self._inside[level]
        if numbers.is_plain:
            return WideArray(inside @ numbers.array)
        parts = blocks(len(inside), at.start * numbers.shape[1])
        return WideArray.concatenate(
            [(numbers[:, None] * inside[part].T[:, :, None]).sum() for part in parts]
        )


class _OfEachRow(Lattice):
    """Falling bitmasks for each row, one to a level. Spare places repeat the whole frame."""

    def __init__(self, width: int, sets: Sets) -> None:
        self.width, self.sets = width, sets
        self.levels = [slice(at, at + 1) for at in range(len(sets))]
        self._inside = [sets[:at] & sets[at] == sets[at] for at in range(len(sets))]
        self.round_off = round_off([inside.sum(axis=0) + 1 for inside in self._inside])

    def spread(self, sets: Sets, numbers: WideArray) -> WideArray:
        places = np.zeros(numbers.shape, dtype=np.int64)
        for entry, masks in enumerate(sets):
            places[entry] = (self.sets == masks).argmax(axis=0)
        return numbers.scatter(places, len(self.sets))

    def above(self, numbers: WideArray, level: int) -> WideArray:
        inside: BoolArray = self._inside[level]
        return (numbers[:level] * inside).sum()[None]


def on_lattice(batches: Sequence[Assignment], flip: int = 0) -> tuple[Lattice, list[WideArray]]:
    """Batches of one shape on one lattice. With the whole frame as `flip`, on the complements."""
    width, rows = batches[0].width, math.prod(batches[0].shape)
    entries = [_entries(batch, rows, flip) for batch in batches]
    lattice = _lattice(width, rows, entries)
    refuse_above_limit(len(lattice.sets), rows)
    return lattice, [lattice.spread(sets, amounts) for sets, amounts in entries]


def _entries(batch: Assignment, rows: int, flip: int) -> tuple[Sets, WideArray]:
    """Sets and amounts with one batch axis. Padding is moved to the whole frame."""
    amounts = batch.amounts.reshape((len(batch.amounts), rows)).narrowed()
    sets, used = batch.sets ^ flip, amounts.nonzero
    if sets.size == len(sets):
        sets, used = sets.reshape(len(sets), 1), np.asarray(used.any(axis=1, keepdims=True))
    return np.where(used, sets.reshape(used.shape), as_sets(batch.full, batch.width)), amounts


def _lattice(width: int, rows: int, entries: list[tuple[Sets, WideArray]]) -> Lattice:
    """The cheapest lattice that holds the entries."""
    listed = np.concatenate([sets.ravel() for sets, _ in entries])
    distinct = factorize(listed, width)[0].tolist()
    if closed := intersections(width, distinct, _FEW_SETS):
        return _Shared(width, closed)
    most = min(MAX_SETS, 8 << width // 2)  # past this, all subsets are quicker
    if rows > 1:
        whole = as_sets((1 << width) - 1, width)
        own = np.concatenate([np.where(amounts.nonzero, sets, whole) for sets, amounts in entries])
        rows_differ = 2 * (own != whole).sum(axis=0).max() <= len(distinct)
        limit = most if width > MAX_DENSE_WIDTH else most // 4
        if rows_differ and (sets := _intersections_by_row(own, whole, limit)) is not None:
            return _OfEachRow(width, sets)
    closed = intersections(width, distinct, most)
    if closed is None and width > MAX_DENSE_WIDTH:
        raise TooLargeError(
            f"The focal sets have more than {MAX_SETS:,} intersections, which is the limit on "
            f"frames of more than {MAX_DENSE_WIDTH} elements. Summarise or coarsen the masses."
        )
    return _Shared(width, closed)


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
