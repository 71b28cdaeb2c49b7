"""The entries of a batch in one flat list, for columns that differ in their sets."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from evidframe._storage.bitsets import MACHINE_WIDTH, as_sets, factorize
from evidframe._storage.wide import WideArray
from evidframe.arrays import IntArray, Numbers, Sets


class Ragged(NamedTuple):
    """Entries without padding. They are in the order of their columns.

    Attributes:
        width: The number of elements of the frame.
        columns: The number of columns.
        column: The column of each entry.
        sets: The set of each entry.
        amounts: Shape `(entries, owners)`; there is one owner unless sources are aligned.
    """

    width: int
    columns: int
    column: IntArray
    sets: Sets
    amounts: WideArray

    def merged(self, owners: IntArray | None = None, count: int = 1) -> Ragged:
        """Add up the entries of each column that have the same set and the same owner."""
        codes, code_bits, legend = self.sets, self.width, None
        column_bits = (self.columns - 1).bit_length()
        if code_bits + column_bits > MACHINE_WIDTH:
            legend, codes = factorize(codes, code_bits)
            code_bits = len(legend).bit_length()
        keys, places = factorize(self.column << code_bits | codes, code_bits + column_bits)
        if owners is not None:
            places = places * count + owners
        amounts = self.amounts.scatter(places, len(keys) * count).reshape((len(keys), count))
        codes = keys & ((1 << code_bits) - 1)
        sets = codes if legend is None else legend[codes]
        return Ragged(self.width, self.columns, keys >> code_bits, sets, amounts)

    def starts(self) -> IntArray:
        """Where each column starts, and where the last one ends."""
        return np.searchsorted(self.column, np.arange(self.columns + 1))

    def select(self, start: int, stop: int) -> Ragged:
        """A run of the columns."""
        run = slice(*np.searchsorted(self.column, [start, stop]))
        column = self.column[run] - start
        return Ragged(self.width, stop - start, column, self.sets[run], self.amounts[run])

    def intersected(self, sets: Sets, amounts: WideArray) -> Ragged:
        """All products with entries of shape `(entries, columns)`, unmerged."""
        lengths, count = np.diff(self.starts()), len(sets)

        def spread(array: Numbers) -> Numbers:
            return np.repeat(array.T, lengths, axis=0).reshape(-1, 1)

        both = spread(np.broadcast_to(sets, amounts.shape))[:, 0]
        both &= np.repeat(self.sets, count)
        products = amounts.rearranged(spread) * self.amounts.rearranged(
            lambda array: np.repeat(array, count, axis=0)
        )
        column = np.repeat(np.arange(self.columns), lengths * count)
        joint = Ragged(self.width, self.columns, column, both, products)
        return joint if amounts.nonzero.all() else joint.keep(np.flatnonzero(products.nonzero))

    def keep(self, entries: IntArray) -> Ragged:
        """Only some entries."""
        picked = self.column[entries], self.sets[entries], self.amounts[entries]
        return Ragged(self.width, self.columns, *picked)

    def padded(self) -> tuple[Sets, WideArray]:
        """A merged list as sets `(entries, columns)` and amounts `(entries * owners, columns)`."""
        row = np.arange(len(self.column)) - self.starts()[self.column]
        entries, count = int(row.max(initial=0)) + 1, self.amounts.shape[1]
        sets = padding(self.width, entries, self.columns)
        sets[row, self.column] = self.sets
        cells = (row[:, None] * count + np.arange(count)) * self.columns + self.column[:, None]
        amounts = self.amounts.reshape((-1, 1)).scatter(cells.ravel(), sets.size * count)
        return sets, amounts.reshape((entries * count, self.columns))


def padding(width: int, entries: int, columns: int) -> Sets:
    """Sets for unused entries: the whole frame, so that formulas can divide by their size."""
    whole = as_sets((1 << width) - 1, width)
    return np.full((entries, columns), whole, dtype=whole.dtype)
