"""The storage for batches and for large single masses: a table of NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evidframe._storage.assignment import (
    Assigned,
    Assignment,
    from_elements,
    of_numbers,
    shape_of,
    stored,
    tables_of,
)
from evidframe._storage.kernels import folding, summaries
from evidframe._storage.kernels.table import Table, side_by_side
from evidframe._storage.wide import WideArray
from evidframe.arrays import FloatArray, Numbers, Shape, read_only

MANY_SOURCES = 16
_MAX_ROUNDS_WIDTH = 6  # rounds pair two fused lists, which must stay short
_MAX_ROUNDS_ROWS = 64
_SHORT_ROW = 256


class TableAssignment(Assignment):
    """Amounts as a `WideArray`, on one list of sets for the whole batch or a list for each row."""

    __slots__ = ("_stored",)
    _generality = 2

    _stored: Table

    @classmethod
    def _holding(cls, table: Table, shape: Shape) -> Assignment | None:
        if type(table.amounts) is not WideArray:
            return None
        self = object.__new__(cls)
        self.width, self.shape = table.width, shape
        self._stored = table if shape else table.focal()
        return self

    @property
    def _table(self) -> Table:
        return self._stored

    @property
    def amounts(self) -> WideArray:
        shape = (self._table.entries, *self.shape)
        return self._table.amounts.rearranged(lambda array: read_only(array.reshape(shape)))

    def rows(self) -> Iterator[Assignment]:
        table = self._table
        if not table.amounts.is_plain or table.entries > _SHORT_ROW:
            yield from super().rows()
            return
        sets, values = np.broadcast_to(table.set_matrix, table.amounts.shape), table.amounts.array
        for column in range(table.columns):
            pairs = zip(sets[:, column].tolist(), values[:, column].tolist(), strict=True)
            row = of_numbers(self.width, {mask: value for mask, value in pairs if value})
            yield stored(table.select(slice(column, column + 1)), ()) if row is None else row

    def contour(self) -> WideArray:
        return summaries.contour(self._table).reshape((self.width, *self.shape))

    def shares(self) -> Numbers:
        table = self._table._replace(amounts=WideArray(self._table.amounts.array))
        return summaries.shares(table).array.reshape(self.width, *self.shape)

    def discounted(self, kept: float | FloatArray | WideArray) -> Assignment:
        sets = self._table.sets
        theta = np.flatnonzero(sets == self.full).tolist() if self._table.shared else []
        # Of several entries on the whole frame, some are padding and must stay zero.
        if self.shape and len(theta) == 1 and isinstance(kept, float | np.ndarray):
            scaled = self * kept
            if (amounts := scaled._table.amounts).is_plain:
                # The product is new and still ours, so the batch need not be merged again.
                amounts.array[theta[0]] += np.broadcast_to(1 - kept, scaled.shape).ravel()
                return scaled
        return super().discounted(kept)

    @classmethod
    def _conjunction(cls, sources: Sequence[Assigned]) -> Assignment:
        shape = shape_of(sources)
        rows, width = math.prod(shape), sources[0].assignment.width
        is_narrow = width <= _MAX_ROUNDS_WIDTH and 0 < rows <= _MAX_ROUNDS_ROWS
        if is_narrow and len(sources) > MANY_SOURCES:
            stacked = side_by_side(*cls._appended(sources, shape))
            return stored(folding.conjoin_stacked(stacked, rows), shape)
        return stored(folding.conjoin(tables_of(sources)[0]), shape)

    @classmethod
    def _conjunctive_shares(cls, sources: Sequence[Assigned]) -> Assignment:
        if not shape_of(sources):
            return from_elements(summaries.shares(cls._conjunction(sources)._table), ())
        tables, shape = tables_of(sources)
        return from_elements(summaries.conjunctive_shares(tables), shape)
