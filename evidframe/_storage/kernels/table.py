"""The array storage of a batch, and the ways to merge and join it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evidframe._storage.bitsets import factorize
from evidframe._storage.kernels.limits import MAX_BYTES, refuse_above_limit
from evidframe._storage.kernels.ragged import Ragged, padding
from evidframe._storage.wide import WideArray
from evidframe.arrays import BoolArray, IntArray, Sets

CACHE_CELLS = 2**16
"""Work on about this many numbers at a time, so that they stay in the processor's cache."""


class Table(NamedTuple):
    """Amounts on sets, with one column for each mass function of a flattened batch.

    `sets` has the shape `(entries,)` when all columns share one list of sets, and otherwise the
    shape of `amounts`. An entry whose amount is zero is padding. In a merged table no column has
    two other entries on the same set.
    """

    width: int
    sets: Sets
    amounts: WideArray

    @property
    def entries(self) -> int:
        return len(self.sets)

    @property
    def columns(self) -> int:
        return self.amounts.shape[1]

    @property
    def shared(self) -> bool:
        return self.sets.ndim == 1

    @property
    def set_matrix(self) -> Sets:
        """The sets in a shape that broadcasts against the amounts."""
        return self.sets[:, None] if self.shared else self.sets

    def select(self, columns: slice | IntArray) -> Table:
        sets = self.sets if self.shared else self.sets[:, columns]
        return Table(self.width, sets, self.amounts[:, columns])

    def keep(self, entries: BoolArray) -> Table:
        """Only some entries."""
        width, sets, amounts = self
        dropped = (~entries).nonzero()[0].tolist()
        if len(dropped) != 1:
            kept = np.flatnonzero(entries) if len(dropped) else slice(None)
            return Table(width, sets[kept], amounts[kept])
        before, after = slice(dropped[0]), slice(dropped[0] + 1, None)
        if dropped[0] == 0:  # one side alone copies nothing
            return Table(width, sets[after], amounts[after])
        runs = [Table(width, sets[side], amounts[side]) for side in (before, after)]
        return append([run for run in runs if run.entries])

    def focal(self) -> Table:
        """A single column without its padding, and as plain doubles if they can hold it."""
        sets, amounts = self.sets.reshape(-1), self.amounts.narrowed()
        if np.count_nonzero(focal := amounts.nonzero.reshape(-1)) < len(sets):
            sets, amounts = sets[focal], amounts[focal]
        return Table(self.width, sets, amounts)

    @property
    def cell_bytes(self) -> int:
        """The memory that one entry of one column takes."""
        return 8 * (1 + self.amounts.is_complex + (not self.amounts.is_plain) + (not self.shared))

    def lengths(self) -> IntArray:
        """How many entries of each column are not padding."""
        return np.asarray(np.count_nonzero(self.amounts.nonzero, axis=0))

    def compacted(self) -> Table:
        """With only as many entries as the longest column needs."""
        is_focal = self.amounts.nonzero
        used, longest = is_focal.any(axis=1), int(self.lengths().max(initial=1))
        if np.count_nonzero(used) == longest:
            table = self.keep(np.asarray(used))
        else:
            table = Table(self.width, *self.ragged().padded())
        return table._replace(sets=table.sets.reshape(-1)) if self.columns == 1 else table

    def ragged(self) -> Ragged:
        """The entries that are not padding."""
        column, row = self.amounts.nonzero.T.nonzero()
        sets = self.sets[row] if self.shared else self.sets[row, column]
        return Ragged.of(self.width, self.columns, column, sets, self.amounts[row, column, None])

    def dense(self) -> WideArray:
        """The amounts on all subsets, in the order of their bitmasks."""
        refuse_above_limit(1 << self.width, self.columns)
        return self.amounts.scatter(self.sets, 1 << self.width)


def from_dense(amounts: WideArray) -> Table:
    """The table of the subsets that have an amount in some column."""
    used = np.asarray(amounts.nonzero.any(axis=1) | amounts.has_gradients)
    width = len(amounts).bit_length() - 1
    return Table(width, used.nonzero()[0], amounts if used.all() else amounts[used])


def blocks(columns: int, cells_per_column: int, cells: int = CACHE_CELLS) -> Iterator[slice]:
    """Slices of the columns that each hold about `cells` numbers."""
    step = max(1, cells // max(1, cells_per_column))
    return (slice(start, start + step) for start in range(0, max(1, columns), step))


def merge(table: Table) -> Table:
    """Add up the entries of each column that are on the same set."""
    return merge_by_owner(table, None, 1)


def merge_by_owner(table: Table, owners: IntArray | None, count: int) -> Table:
    """Merge, keeping the entries of `count` owners apart on one list of sets.

    Row `i * count + j` of the resulting amounts is owner `j`'s amount on set `i`.
    """
    width, sets, amounts = table
    if table.shared:
        distinct, places = factorize(sets, width)
    elif 1 << width <= max(2 * table.entries, 16):
        distinct, places = np.arange(1 << width), sets
    else:
        if owners is not None:
            owners = owners[table.amounts.nonzero.T.nonzero()[1]]
        return Table(width, *table.ragged().merged(owners, count).padded())
    if owners is not None:
        refuse_above_limit(len(distinct), count * table.columns)
        places = places * count + (owners if table.shared else owners[:, None])
    return Table(width, distinct, amounts.scatter(places, len(distinct) * count))


def append(tables: Sequence[Table]) -> Table:
    """One unmerged table with the entries of several that have equally many columns."""
    if len(tables) == 1:
        return tables[0]
    sets = [table.sets for table in tables]
    if 2 in {each.ndim for each in sets}:
        sets = [np.broadcast_to(table.set_matrix, table.amounts.shape) for table in tables]
    amounts = WideArray.concatenate([table.amounts for table in tables])
    return Table(tables[0].width, np.concatenate(sets), amounts)


def join(tables: Sequence[Table]) -> Table:
    """One table with the columns of several, on a shared list of sets if that stays short."""
    if len(tables) == 1:
        return tables[0]
    width, longest = tables[0].width, max(table.entries for table in tables)
    columns = sum(table.columns for table in tables)
    refuse_above_limit(longest, columns, max(table.cell_bytes for table in tables))
    if all(table.shared for table in tables):
        sets, places = factorize(np.concatenate([table.sets for table in tables]), width)
        if worth_sharing(len(sets), longest) and len(sets) * columns * 8 <= MAX_BYTES:
            each = np.split(places, np.cumsum([table.entries for table in tables])[:-1])
            parts = [t.amounts.scatter(p, len(sets)) for t, p in zip(tables, each, strict=True)]
            return Table(width, sets, WideArray.concatenate(parts, axis=1))
    sets, parts, start = padding(width, longest, columns), [], 0
    for table in tables:
        sets[: table.entries, start : start + table.columns] = table.set_matrix
        zeros = WideArray(np.zeros((longest - table.entries, table.columns)))
        parts.append(WideArray.concatenate([table.amounts, zeros]))
        start += table.columns
    return Table(width, sets, WideArray.concatenate(parts, axis=1))


def side_by_side(appended: Table, lengths: Sequence[int]) -> Table:
    """Like `join`, for tables of these lengths that were appended."""
    (width, sets, amounts), count = appended, len(lengths)
    stops = np.cumsum(lengths)
    if appended.columns != 1 or not appended.shared:
        runs = map(slice, (stops - lengths).tolist(), stops.tolist())
        return join([Table(width, sets[run], amounts[run]) for run in runs])
    owners, longest = owners_of(lengths), max(lengths)
    listed, rows = factorize(sets, width)
    if not worth_sharing(len(listed), longest):
        rows = np.arange(len(sets)) - (stops - lengths)[owners]
        listed = padding(width, longest, count)
        listed[rows, owners] = sets
    amounts = amounts.scatter(rows * count + owners, len(listed) * count)
    return Table(width, listed, amounts.reshape((len(listed), count)))


def owners_of(lengths: Sequence[int]) -> IntArray:
    """For entries laid end to end, the number of the list that each came from."""
    return np.repeat(np.arange(len(lengths)), lengths)


def worth_sharing(distinct_sets: int, longest_column: int) -> bool:
    """Whether one list of sets for all columns beats a list for each."""
    return distinct_sets <= max(16, 4 * longest_column)
