"""The entries of a batch in one flat list, for columns that differ in their sets."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from evidframe._storage.bitsets import MACHINE_WIDTH, as_sets, factorize, slotted
from evidframe._storage.kernels.limits import refuse_above_limit
from evidframe._storage.wide import WideArray
from evidframe.arrays import BoolArray, IntArray, Sets


class Ragged(NamedTuple):
    """Entries in any order.

    Attributes:
        width: The number of elements of the frame.
        columns: The number of columns.
        keys: The set of each entry, with the number of its column in the bits above it.
        amounts: Shape `(entries, owners)`; there is one owner unless sources are aligned.
    """

    width: int
    columns: int
    keys: Sets
    amounts: WideArray

    @staticmethod
    def of(width: int, columns: int, column: IntArray, sets: Sets, amounts: WideArray) -> Ragged:
        """From the column and the set of each entry."""
        kind = _key_type(width, columns)
        return Ragged(
            width, columns, _joined(width, column.astype(kind), sets.astype(kind)), amounts
        )

    @property
    def column(self) -> IntArray:
        return (self.keys >> self.width).astype(np.int64, copy=False)

    @property
    def sets(self) -> Sets:
        sets: Sets = self.keys & ((1 << self.width) - 1)
        return sets

    def merged(self, owners: IntArray | None = None, count: int = 1) -> Ragged:
        """Add up the entries of each column that have the same set and the same owner."""
        width, columns, keys, amounts = self
        bits = width + (columns - 1).bit_length()
        if owners is None:
            keys, amounts = added_up(keys, bits, amounts)
        else:
            keys, places = factorize(keys, bits)
            amounts = amounts.scatter(places * count + owners, len(keys) * count)
        keys = keys.astype(self.keys.dtype, copy=False)
        return Ragged(width, columns, keys, amounts.reshape((len(keys), count)))

    def halves(self) -> tuple[Ragged, Ragged]:
        """The first `columns // 2` columns, and the rest."""
        width, columns, keys, amounts = self
        middle = columns // 2
        is_first = keys < middle << width

        def half(is_in: BoolArray, start: int, count: int) -> Ragged:
            at = np.flatnonzero(is_in)
            moved: Sets = (keys.take(at) - (start << width)).astype(
                _key_type(width, count), copy=False
            )
            return Ragged(width, count, moved, amounts[at])

        return half(is_first, 0, middle), half(~is_first, middle, columns - middle)

    def intersected(self, sets: Sets, amounts: WideArray) -> Ragged:
        """All products with entries of shape `(entries, columns)`, unmerged and with padding."""
        column, kind = self.column, self.keys.dtype
        masks = _joined(self.width, np.arange(self.columns).astype(kind), sets.astype(kind))
        both = masks.take(column, 1, mode="wrap")  # the quickest mode; no index needs it
        both &= self.keys
        factors = amounts.rearranged(lambda array: array.take(column, 1, mode="wrap"))
        products = (factors * self.amounts[:, 0]).reshape((both.size, 1))
        return Ragged(self.width, self.columns, both.ravel(), products)

    def padded(self) -> tuple[Sets, WideArray]:
        """A merged list as sets `(entries, columns)` and amounts `(entries * owners, columns)`."""
        column = self.column
        lengths, count = np.bincount(column, minlength=self.columns), self.amounts.shape[1]
        entries = int(lengths.max(initial=1))
        refuse_above_limit(entries, self.columns, 8 + 8 * count)
        order = np.argsort(column.astype(np.min_scalar_type(self.columns)), kind="stable")
        row = np.empty_like(order)
        row[order] = np.arange(len(order)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        sets = padding(self.width, entries, self.columns)
        sets[row, column] = self.sets
        cells = (row[:, None] * count + np.arange(count)) * self.columns + column[:, None]
        amounts = self.amounts.reshape((-1, 1)).scatter(cells.ravel(), sets.size * count)
        return sets, amounts.reshape((entries * count, self.columns))


def _key_type(width: int, columns: int) -> type:
    """The narrowest type that holds the keys, since memory traffic sets the pace."""
    bits = width + (columns - 1).bit_length()
    return np.uint32 if bits <= 32 and width < 32 else np.int64 if bits <= MACHINE_WIDTH else object


def _joined(width: int, column: Sets, sets: Sets) -> Sets:
    keys: Sets = column << width | sets
    return keys


def added_up(keys: Sets, bits: int, amounts: WideArray) -> tuple[Sets, WideArray]:
    """The distinct keys, and the sums of one column of amounts by key. Zero sums are left out."""
    table, slots = slotted(keys, bits)
    sums = amounts.scatter(slots, len(table))
    used = np.flatnonzero(sums.nonzero)
    return table.take(used), sums[used]


def padding(width: int, entries: int, columns: int) -> Sets:
    """Sets for unused entries: the whole frame, so that formulas can divide by their size."""
    whole = as_sets((1 << width) - 1, width)
    return np.full((entries, columns), whole, dtype=whole.dtype)
