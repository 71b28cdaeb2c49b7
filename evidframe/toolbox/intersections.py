"""Find the intersections of focal sets, and put masses on the cheapest lattice that holds them."""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from evidframe._storage import Assignment, align, as_sets, factorize, refuse_above_limit
from evidframe.arrays import BoolArray, Sets, Shape
from evidframe.errors import TooLargeError
from evidframe.toolbox.lattice import FEW_SETS, AllSubsets, Lattice, SetsOfEachRow, SharedSets
from evidframe.toolbox.reals import Reals, as_reals

MAX_SETS = 4096
MAX_DENSE_WIDTH = 20


def on_lattice(batches: Sequence[Assignment]) -> tuple[Lattice, Reals]:
    """One lattice for batches of one shape, and their amounts on it."""
    width, shape = batches[0].width, batches[0].shape
    sets, amounts = align(batches)
    rows = math.prod(shape)
    numbers = as_reals(amounts).reshape((len(sets), len(batches), rows))
    lattice = None
    if not shape and len(sets) <= FEW_SETS:
        lattice = _small_lattice(width, tuple(sets.tolist()))
    if lattice is None:
        sets = sets.reshape(len(sets), 1, 1 if sets.size == len(sets) else rows)
        is_focal = np.asarray(amounts.nonzero.any(axis=1)).reshape(len(sets), rows)
        lattice = _lattice(width, sets[:, 0], is_focal)
        refuse_above_limit(len(lattice.sets), len(batches) * rows)
    return lattice, lattice.placed(sets, numbers)


def in_shape(assignment: Assignment, shape: Shape) -> Assignment:
    """An assignment from a lattice, in the shape that its batch had."""
    if assignment.shape == shape:
        return assignment
    if not assignment.shape:
        return assignment.broadcast_to(shape)
    if assignment.shape == (1, *shape):
        return assignment[0]
    return assignment.take(np.arange(math.prod(shape)).reshape(shape))


@functools.lru_cache(256)
def _small_lattice(width: int, sets: tuple[int, ...]) -> Lattice | None:
    closed = _intersections(width, sets, FEW_SETS)
    return None if closed is None else SharedSets(width, closed)


def _lattice(width: int, sets: Sets, is_focal: BoolArray) -> Lattice:
    """The cheapest lattice that holds the focal sets, which have the shape `(entries, rows)`."""
    if sets.shape[1] == 1:
        distinct = sets[is_focal.any(axis=1), 0]
    else:
        distinct = factorize(sets[is_focal], width)[0]
    if len(distinct) <= FEW_SETS and (small := _small_lattice(width, tuple(distinct.tolist()))):
        return small
    most = min(MAX_SETS, 8 << width // 2)  # past this, all subsets are quicker
    if is_focal.shape[1] > 1:
        whole = as_sets((1 << width) - 1, width)
        own = np.where(is_focal, sets, whole)
        rows_differ = 2 * (own != whole).sum(axis=0).max() <= len(distinct)
        limit = most if width > MAX_DENSE_WIDTH else most // 4
        if rows_differ and (by_row := _intersections_by_row(own, whole, limit)) is not None:
            return SetsOfEachRow(width, by_row)
    if len(distinct) <= most and (closed := _intersections(width, distinct.tolist(), most)):
        return SharedSets(width, closed)
    if width > MAX_DENSE_WIDTH:
        raise TooLargeError(
            f"The focal sets have more than {MAX_SETS:,} intersections, which is the limit on "
            f"frames of more than {MAX_DENSE_WIDTH} elements. Reduce the focal sets with "
            "toolbox.summarize, or merge labels with toolbox.coarsen."
        )
    return AllSubsets(width)


def _intersections(width: int, generators: Iterable[int], most: int) -> set[int] | None:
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
