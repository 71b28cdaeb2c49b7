"""Algebras with a value for each cell: Bayesian probabilities, and many single sets at once."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evidframe._storage import as_sets, unpack_sets
from evidframe.arrays import BoolArray, IntArray
from evidframe.errors import TotalConflictError
from evidframe.networks.factors import Factor, Sizes
from evidframe.networks.join_tree import Scope

_FEW_FLAGS = 2**12
_WHOLE_AXIS = slice(None)


class Table(NamedTuple):
    """Values with an axis for each variable, and a last axis for cases that are solved together."""

    scope: Scope
    values: NDArray[Any]  # Any: doubles or packed bits, by the algebra
    log_kept: float = 0.0


class _Tables(ABC):
    """Combines cell by cell with `_join`, and removes a variable with `_gather`."""

    _join: np.ufunc
    _gather: np.ufunc

    def __init__(self, sizes: Sizes, neutral: NDArray[Any]) -> None:
        self._sizes, self._neutral = sizes, neutral

    @abstractmethod
    def _values(self, factor: Factor, cells: int) -> NDArray[Any]:
        """The values of a factor, of shape `(cells, cases)`."""

    def prepare(self, factors: Sequence[Factor], scope: Scope) -> list[Table]:
        sizes, neutral = self._sizes, self._neutral
        table = np.empty([sizes[x] for x in scope] + [len(neutral)], dtype=neutral.dtype)
        table[...] = neutral
        for factor in factors:
            given = dict(zip(factor.parents, factor.setting, strict=True))
            part = table[tuple([given.get(x, _WHOLE_AXIS) for x in scope])]
            shape = [sizes[x] if x in factor.scope else 1 for x in scope if x not in given]
            self._join(part, self._values(factor, math.prod(shape)).reshape(*shape, -1), part)
        return [Table(scope, table)]

    def fuse(self, parts: list[Table], scope: Scope, target: Scope) -> Table:
        _, values, log_kept = parts[0]
        for part in parts[1:]:
            shape = [self._sizes[x] if x in part.scope else 1 for x in scope]
            values = self._join(values, part.values.reshape(*shape, -1))
            log_kept += part.log_kept
        removed = tuple([axis for axis, x in enumerate(scope) if x not in target])
        return Table(target, self._gather.reduce(values, removed), log_kept)


class Probabilities(_Tables):
    """Sum-product, in logarithms so that nothing underflows.

    It is exact when every variable is Bayesian: the combination then has only single cells as
    focal sets, and the mass of a cell is the product of its plausibilities in all factors.
    """

    _join, _gather = np.add, np.logaddexp

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes, np.zeros(1))

    def _values(self, factor: Factor, cells: int) -> NDArray[Any]:
        if factor.fixes == factor.scope:
            logs = [-math.inf] * cells
            for mask, mass in factor.masses.items():
                logs[mask.bit_length() - 1] = math.log(mass)
            return np.array(logs)
        with np.errstate(divide="ignore"):
            contour = _members(tuple(factor.masses), cells) @ list(factor.masses.values())
            return np.asarray(np.log(contour))

    def fuse(self, parts: list[Table], scope: Scope, target: Scope) -> Table:
        _, logs, log_kept = super().fuse(parts, scope, target)
        if (total := float(np.logaddexp.reduce(logs, None))) == -math.inf:
            raise TotalConflictError
        return Table(target, logs - total, log_kept + total)


class SingleSets(_Tables):
    """Many cases, in each of which every factor is one set. A case is one bit of every cell.

    Args:
        sizes: How many labels each variable has.
        cases: The number of cases.
        choose: Gives some sets for a factor, and for each case the position of its set.
    """

    _join, _gather = np.bitwise_and, np.bitwise_or

    def __init__(
        self,
        sizes: Sizes,
        cases: int,
        choose: Callable[[Factor], tuple[tuple[int, ...], IntArray]],
    ) -> None:
        super().__init__(sizes, np.packbits(np.ones(cases, dtype=bool)))
        self._cases, self._choose = cases, choose

    def _values(self, factor: Factor, cells: int) -> NDArray[Any]:
        masks, chosen = self._choose(factor)
        values = np.zeros((cells, len(self._neutral)), dtype=np.uint8)
        for position, inside in enumerate(_members(masks, cells).T):
            values[inside] |= np.packbits(chosen == position)
        return values

    def flags(self, table: Table) -> BoolArray:
        """Whether each cell is possible in each case, with the cases on the last axis."""
        return np.unpackbits(table.values, axis=-1, count=self._cases).view(bool)


def _members(masks: tuple[int, ...], cells: int) -> BoolArray:
    return (_remembered if len(masks) * cells <= _FEW_FLAGS else _unpacked)(masks, cells)


def _unpacked(masks: tuple[int, ...], cells: int) -> BoolArray:
    return unpack_sets(as_sets(masks, cells), cells)


_remembered = functools.lru_cache(maxsize=256)(_unpacked)
