"""The storage for a short stack of single assignments, which it keeps as they came.

The fixed cost of the table kernels is that of some thirty small fusions, so a shorter stack is
quicker row by row. Any other operation makes the table, once.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from evidframe._storage.assignment import Assigned, Assignment, Gain, storage_for
from evidframe._storage.kernels.pairing import PairWeight, SetOperation
from evidframe._storage.kernels.table import Table, side_by_side
from evidframe._storage.tabular import TableAssignment
from evidframe._storage.wide import WideArray
from evidframe.arrays import Numbers, Sets
from evidframe.errors import TotalConflictError

MAX_ROWS = 32


class FewRows(TableAssignment):
    """A flat batch as a list of single assignments."""

    __slots__ = ("_rows",)
    _generality = 1

    _rows: Sequence[Assignment]

    @staticmethod
    def of_rows(rows: Sequence[Assignment]) -> FewRows:
        """From one or more single assignments on one frame."""
        self = object.__new__(FewRows)
        self.width, self.shape, self.is_unit, self._rows = rows[0].width, (len(rows),), False, rows
        return self

    @property
    def _table(self) -> Table:
        if not hasattr(self, "_stored"):
            self._stored = side_by_side(*storage_for(self._rows)._appended(self._rows, ()))
        return self._stored

    def is_plainly_mass(self, is_open: bool, is_complex: bool) -> bool:
        return all(row.is_plainly_mass(is_open, is_complex) for row in self._rows)

    def rows(self) -> Iterator[Assignment]:
        return iter(self._rows)

    def shares(self) -> Numbers:
        return np.array([row.shares() for row in self._rows]).T

    def map_sets(self, to: Callable[[Sets], Sets], *, width: int | None = None) -> Assignment:
        return self.of_rows([row.map_sets(to, width=width) for row in self._rows])

    def negated(self) -> Assignment:
        return self.of_rows([row.negated() for row in self._rows])

    def without_empty(self) -> Assignment:
        return self.of_rows([row.without_empty() for row in self._rows])

    def rescaled(self) -> Assignment:
        with contextlib.suppress(TotalConflictError):  # the table names all the rows at fault
            return self.of_rows([row.rescaled() for row in self._rows])
        return super().rescaled()

    def normalized(self) -> Assignment:
        with contextlib.suppress(TotalConflictError):
            return self.of_rows([row.normalized() for row in self._rows])
        return super().normalized()

    def with_conflict_on(self, shares: Assignment) -> Assignment:
        if shares.shape or not isinstance(shares, TableAssignment):
            return super().with_conflict_on(shares)
        return self.of_rows([row.with_conflict_on(shares) for row in self._rows])

    @classmethod
    def _by_row(
        cls, sources: Sequence[Assigned], operation: Callable[[Sequence[Assignment]], Assignment]
    ) -> Assignment | None:
        """The operation on each row of the sources; None unless all are stacks of one length."""
        stacks = [source.assignment for source in sources]
        if any(stack.shape != stacks[0].shape for stack in stacks):
            return None
        return cls.of_rows([*map(operation, zip(*(each.rows() for each in stacks), strict=True))])

    @classmethod
    def _paired(
        cls, left: Assignment, right: Assignment, to: SetOperation, weight: PairWeight | None
    ) -> Assignment:
        paired = cls._by_row((left, right), lambda row: row[0].pair(row[1], to, weight))
        return paired or super()._paired(left, right, to, weight)

    @classmethod
    def _redistributed(cls, left: Assignment, right: Assignment, gain: Gain) -> Assignment:
        fused = cls._by_row((left, right), lambda row: row[0].redistribute(row[1], gain))
        return fused or super()._redistributed(left, right, gain)

    @classmethod
    def _conjunction(cls, sources: Sequence[Assigned]) -> Assignment:
        joint = cls._by_row(sources, lambda row: storage_for(row)._conjunction(row))
        return joint or super()._conjunction(sources)

    @classmethod
    def _conjunctive_shares(cls, sources: Sequence[Assigned]) -> Assignment:
        shares = cls._by_row(sources, lambda row: storage_for(row)._conjunctive_shares(row))
        return shares or super()._conjunctive_shares(sources)

    @classmethod
    def _weighted_sum(
        cls, sources: Sequence[Assigned], weights: WideArray | Numbers | None
    ) -> Assignment:
        summed = None
        if weights is None or (type(weights) is np.ndarray and weights.ndim == 1):
            summed = cls._by_row(sources, lambda row: storage_for(row)._weighted_sum(row, weights))
        return summed or super()._weighted_sum(sources, weights)
