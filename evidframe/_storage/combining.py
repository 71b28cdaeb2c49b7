"""Operations on several assignments at once. Each takes mass functions too."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from evidframe._storage.assignment import Assignment, common_shape
from evidframe._storage.bitsets import factorize, singletons
from evidframe._storage.kernels import folding, small, summaries
from evidframe._storage.kernels.table import (
    Table,
    append,
    join,
    merge_by_owner,
    worth_sharing,
)
from evidframe._storage.wide import WideArray
from evidframe.arrays import IntArray, Numbers, Sets, Shape, broadcast_batch
from evidframe.errors import FrameError, SettingError

_MANY_SOURCES = 16
_MAX_ROUNDS_WIDTH = 6  # rounds pair two fused lists, which must stay short
_MAX_ROUNDS_ROWS = 64


class Assigned(Protocol):
    """A mass function or an assignment."""

    @property
    def assignment(self) -> Assignment: ...

    @property
    def _assignment(self) -> Assignment: ...


class Aligned(NamedTuple):
    """Sources on one list of sets.

    Attributes:
        sets: Bitmasks of shape `(entries, *batch)`, with batch axes of length 1 if shared.
        amounts: Shape `(entries, sources, *batch)`.
    """

    sets: Sets
    amounts: WideArray

    @property
    def values(self) -> Numbers:
        """The amounts as doubles."""
        return self.amounts.array


def conjunction(sources: Sequence[Assigned]) -> Assignment:
    """Give each product of one amount from every source to the intersection of their sets.

    The cost is linear in the number of sources.

    Examples:
        >>> a, b = Assignment.of(2, {0b01: 0.5, 0b11: 0.5}), Assignment.of(2, {0b10: 1.0})
        >>> conjunction([a, b]).entries()
        {0: 0.5, 2: 0.5}
    """
    if len(sources) <= _MANY_SOURCES:  # small sources stay dictionaries; inline, as calls cost
        few, width = None, 0
        for source in sources:
            other = source._assignment
            if other._small is None or (width and other.width != width):
                break
            few = other._small if few is None else small.intersect(few, other._small)
            width = other.width
            if few is None:
                break
        else:
            if few is not None:
                return Assignment._of_small(width, few)
    assignments, shape = _gathered(sources)
    rows = math.prod(shape)
    is_narrow = assignments[0].width <= _MAX_ROUNDS_WIDTH and 0 < rows <= _MAX_ROUNDS_ROWS
    if is_narrow and len(sources) > _MANY_SOURCES:
        return Assignment._of_table(
            folding.conjoin_stacked(_stacked(assignments, shape)._table, rows), shape
        )
    tables = [assignment._table_for(shape) for assignment in assignments]
    return Assignment._of_table(folding.conjoin(tables), shape)


def disjunction(sources: Sequence[Assigned]) -> Assignment:
    """Give each product of one amount from every source to the union of their sets."""
    return _negation(conjunction([_negation(source.assignment) for source in sources]))


def _negation(assignment: Assignment) -> Assignment:
    width, full = assignment.width, assignment.full
    if assignment._small is not None:
        return Assignment._of_small(width, {full ^ s: v for s, v in assignment._small.items()})
    return Assignment(width, assignment.sets ^ full, assignment.amounts, distinct=True)


def conjunctive_contour(sources: Sequence[Assigned]) -> Assignment:
    """The contour of the conjunction, as amounts on single elements, without building it.

    The cost is linear in the sources and in the elements.
    """
    assignments, shape = _gathered(sources)
    contour = summaries.conjunctive_contour([a._table_for(shape) for a in assignments])
    return _on_singletons(contour, shape)


def conjunctive_shares(sources: Sequence[Assigned]) -> Assignment:
    """Amounts on single elements, in proportion to the pignistic probabilities of the conjunction.

    On small frames it never builds the conjunction. On large ones it holds a few rows at a time.
    """
    assignments, shape = _gathered(sources)
    if shape:
        shares = summaries.conjunctive_shares([a._table_for(shape) for a in assignments])
    else:
        shares = summaries.shares(conjunction(assignments)._table)
    return _on_singletons(shares, shape)


def _on_singletons(amounts: WideArray, shape: Shape) -> Assignment:
    return Assignment._of_table(Table(len(amounts), singletons(len(amounts)), amounts), shape)


def align(sources: Sequence[Assigned]) -> Aligned:
    """Put the sources on one list of sets, to compare them entry by entry."""
    assignments, shape = _gathered(sources)
    table, lengths = _appended(assignments, shape)
    merged = merge_by_owner(table, _owners(lengths), len(sources))
    sets = merged.sets.reshape(merged.entries, *((1,) * len(shape) if merged.shared else shape))
    return Aligned(sets, merged.amounts.reshape((merged.entries, len(sources), *shape)))


def stack(sources: Sequence[Assigned]) -> Assignment:
    """One batch with the sources along a new first axis."""
    return _stacked(*_gathered(sources))


def _stacked(assignments: Sequence[Assignment], shape: Shape) -> Assignment:
    count = len(assignments)
    if shape:
        table = join([assignment._table_for(shape) for assignment in assignments])
        return Assignment._of_table(table, (count, *shape))
    (width, sets, amounts), lengths = _appended(assignments, shape)
    owners, longest = _owners(lengths), max(lengths)
    listed, rows = factorize(sets, width)
    if not worth_sharing(len(listed), longest):
        rows = np.arange(len(sets)) - (np.cumsum(lengths) - lengths)[owners]
        listed = np.full((longest, count), assignments[0].full, dtype=sets.dtype)
        listed[rows, owners] = sets
    amounts = amounts.scatter(rows * count + owners, len(listed) * count)
    return Assignment._of_table(Table(width, listed, amounts.reshape((-1, count))), (count,))


def concatenate(batches: Sequence[Assigned]) -> Assignment:
    """One flat batch with the rows of several."""
    table = join([batch.assignment._table for batch in batches])
    return Assignment._of_table(table, (table.columns,))


def weighted_sum(sources: Sequence[Assigned], weights: Numbers) -> Assignment:
    """The sum of the sources, each times its weight; `weights` has shape `(sources, *batch)`."""
    assignments, shape = _gathered(sources)
    shape = common_shape(shape, weights.shape[1:])
    table, lengths = _appended(assignments, shape)
    factors = broadcast_batch(weights, shape).reshape(len(weights), table.columns)
    amounts = table.amounts * np.repeat(factors, lengths, axis=0)
    return Assignment._of_table(merge_by_owner(table._replace(amounts=amounts), None, 1), shape)


def _gathered(sources: Sequence[Assigned]) -> tuple[list[Assignment], Shape]:
    assignments = [source._assignment for source in sources]
    if not assignments:
        raise SettingError("There must be at least one source.")
    if len(widths := {assignment.width for assignment in assignments}) > 1:
        raise FrameError(f"The frames differ in size: {sorted(widths)}.")
    return assignments, common_shape(*{assignment.shape for assignment in assignments})


def _appended(assignments: Sequence[Assignment], shape: Shape) -> tuple[Table, list[int]]:
    """All entries in one unmerged table, and how many each assignment gave."""
    tables = [] if shape else [a._stored for a in assignments if a._stored is not None]
    if len(tables) < len(assignments):  # tables that exist join faster than dictionaries convert
        smalls = [a._small for a in assignments if a._small is not None]
        if len(smalls) == len(assignments) and not shape:
            return small.to_table(smalls, assignments[0].width), list(map(len, smalls))
        tables = [assignment._table_for(shape) for assignment in assignments]
    return append(tables), [len(table.sets) for table in tables]


def _owners(lengths: Sequence[int]) -> IntArray:
    """For entries laid end to end, the number of the list that each came from."""
    return np.repeat(np.arange(len(lengths)), lengths)
