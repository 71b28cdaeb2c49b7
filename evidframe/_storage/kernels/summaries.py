"""One number for each element of the frame, from a table or from a conjunction of tables."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from evidframe._storage.bitsets import MACHINE_WIDTH, as_sets, set_sizes, unpack_sets
from evidframe._storage.kernels import folding
from evidframe._storage.kernels.ragged import Ragged
from evidframe._storage.kernels.table import CACHE_CELLS, Table, blocks
from evidframe._storage.wide import WideArray
from evidframe.arrays import FloatArray, IntArray, Sets

_BITS_PER_TALLY = 9
_HELD_CELLS = 2**24
_LONG_COLUMN = 200  # from here on, tallying by parts of the bitmask beats unpacking it


def contour(table: Table) -> WideArray:
    """For each element, the total amount on the sets that hold it."""
    width, sets, amounts = table
    if table.shared and width > MACHINE_WIDTH and (set_sizes(sets) == 1).all():
        return amounts.scatter(np.array([mask.bit_length() - 1 for mask in sets], int), width)
    if table.shared and amounts.is_plain and width * table.entries <= 64 * CACHE_CELLS:
        return WideArray(unpack_sets(sets, width) @ amounts.array)
    parts = []
    for block in blocks(table.columns, width * table.entries):
        part = table.select(block)
        if _can_tally(width, part.amounts, table.entries):
            sets = np.broadcast_to(part.set_matrix, part.amounts.shape)
            parts.append(_tally(width, part.columns, np.arange(part.columns), sets, part.amounts))
            continue
        total = WideArray(np.zeros((width, part.columns)))
        for rows in blocks(table.entries, width * part.columns):
            members = unpack_sets(part.set_matrix[rows], width).swapaxes(0, 1)
            total = total + (part.amounts[rows, None] * members).sum()
        parts.append(total)
    return WideArray.concatenate(parts, axis=1)


def _can_tally(width: int, amounts: WideArray, entries: float) -> bool:
    is_real = amounts.is_plain and not amounts.is_complex
    return is_real and width <= MACHINE_WIDTH and entries >= _LONG_COLUMN


def _tally(width: int, columns: int, column: IntArray, sets: Sets, amounts: WideArray) -> WideArray:
    """The contour, by adding up the amounts for each pattern of a few bits at a time."""
    bits, totals = _BITS_PER_TALLY, []
    members, offsets = _pattern_members(), (column << bits).astype(sets.dtype)
    for low in range(0, width, bits):
        patterns = sets >> low
        patterns &= (1 << bits) - 1
        patterns |= offsets
        tallies = np.zeros(columns << bits)
        np.add.at(tallies, patterns.astype(np.int64, copy=False).ravel(), amounts.array.ravel())
        totals.append(members @ tallies.reshape(columns, 1 << bits).T)
    return WideArray(np.concatenate(totals)[:width])


@functools.cache
def _pattern_members() -> FloatArray:
    return unpack_sets(np.arange(1 << _BITS_PER_TALLY), _BITS_PER_TALLY).astype(float)


def shares(table: Table) -> WideArray:
    """What each element gets when every amount is split equally within its set."""
    sizes = np.maximum(set_sizes(table.set_matrix), 1)
    if table.amounts.is_plain:
        return contour(table._replace(amounts=table.amounts / sizes))
    # Shares are read as doubles, so the amounts need only be in range of the largest.
    on_elements = (table.amounts * (table.set_matrix != 0)).relative()
    return contour(table._replace(amounts=WideArray(on_elements / sizes)))


def conjunctive_shares(tables: Sequence[Table]) -> WideArray:
    """The shares of the conjunction, up to a factor for each column."""
    width, columns = tables[0].width, tables[0].columns
    if folding.suits_commonalities(tables, 1):
        slices = blocks(columns, 1 << width)
        parts = [_shares_by_commonality([t.select(block) for t in tables]) for block in slices]
    else:
        parts = [
            shares(run) if isinstance(run, Table) else _ragged_shares(run)
            for block in _held_at_once(tables)
            for run in folding.folded_runs([table.select(block) for table in tables])
        ]
    return WideArray.concatenate(parts, axis=1)


def _held_at_once(tables: Sequence[Table]) -> Iterator[slice]:
    """Blocks of columns whose conjunction fits in memory. Ragged runs see to that themselves."""
    entries = min(folding.most_entries(tables), CACHE_CELLS) if all(t.shared for t in tables) else 0
    return blocks(tables[0].columns, entries, _HELD_CELLS)


def _ragged_shares(products: Ragged) -> WideArray:
    width, columns, keys, amounts = products
    if _can_tally(width, amounts, len(keys) / columns):
        sets = products.sets if keys.dtype != object else as_sets(products.sets, width)
        each = amounts[:, 0] / np.maximum(np.bitwise_count(sets), 1)
        if each.is_plain:
            return _tally(width, columns, products.column, sets, each)
    return shares(Table(width, *products.merged().padded()))


def _shares_by_commonality(tables: Sequence[Table]) -> WideArray:
    """BetP(x) is the sum of `(-1)**(|A| - 1) q(A) / |A|` over the sets A that hold x.

    The signs alternate, but no term is more than `n` times the sum, so little cancels.
    """
    commonality = folding.commonality(tables)[1:].relative()
    return WideArray(np.maximum(_share_matrix(tables[0].width) @ commonality, 0))


@functools.cache
def _share_matrix(width: int) -> FloatArray:
    subsets = np.arange(1, 1 << width)
    sizes = set_sizes(subsets)
    return unpack_sets(subsets, width) * (np.where(sizes % 2, 1.0, -1.0) / sizes)
