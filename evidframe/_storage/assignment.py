"""The value that rules compute with."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage.bitsets import as_sets, factorize, set_sizes
from evidframe._storage.kernels import pairing, small, summaries
from evidframe._storage.kernels.pairing import PairWeight, SetOperation
from evidframe._storage.kernels.table import Table, append, from_dense, merge, refuse_above_limit
from evidframe._storage.wide import WideArray
from evidframe.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    Numbers,
    Real,
    Sets,
    Shape,
    broadcast_batch,
    read_only,
    unwrap,
)
from evidframe.errors import FrameError, SettingError, TotalConflictError

_new = object.__new__  # saves a look-up on the path of one small fusion


class Assignment:
    """Amounts on the subsets of a frame, single or batched, with no constraint on their sum.

    It is what a mass function holds, and what a rule builds on the way to one. Sets are
    bitmasks. Its arithmetic never underflows, and each operation picks the fastest kernel.

    In every array here the entries come first and the batch axes follow, so `sets`, `sizes` and
    `values` broadcast against each other and against arrays of the batch's shape. An entry whose
    amount is zero is padding and means nothing.

    Attributes:
        width: The number of elements of the frame.
        shape: The shape of the batch; `()` for one assignment.

    Examples:
        >>> left = Assignment.of(2, {0b01: 0.5, 0b11: 0.5})
        >>> right = Assignment.of(2, {0b10: 0.5, 0b11: 0.5})
        >>> left.pair(right, lambda a, b: a & b).entries()
        {0: 0.25, 1: 0.25, 2: 0.25, 3: 0.25}
    """

    __slots__ = ("_is_unit", "_small", "_stored", "shape", "width")
    __array_ufunc__ = None  # makes `array * assignment` call __rmul__

    width: int
    shape: Shape
    _small: small.Small | None
    _stored: Table | None
    _is_unit: bool  # known to sum to 1, so a mass function need not check

    def __new__(
        cls,
        width: int,
        sets: ArrayLike,
        amounts: WideArray | ArrayLike,
        *,
        distinct: bool = False,
    ) -> Assignment:
        """Put amounts on sets. The arrays are not copied, so leave them unchanged.

        Args:
            width: The number of elements of the frame.
            sets: Bitmasks, of shape `(entries,)` or `(entries, *batch)`.
            amounts: Numbers of shape `(entries, *batch)`. Those on the same set add up.
            distinct: Promise that no set has two amounts in one row, to skip the adding.
        """
        sets, amounts = as_sets(sets, width), WideArray.of(amounts)
        entries, shape = amounts.shape[0], amounts.shape[1:]
        flat = (entries, math.prod(shape))
        if sets.size == entries:
            sets = sets.reshape(entries)
        else:
            sets = np.broadcast_to(sets, amounts.shape).reshape(flat)
        table = Table(width, sets, amounts.reshape(flat))
        return cls._of_table(table if distinct else merge(table), shape)

    @classmethod
    def of(cls, width: int, entries: Mapping[int, WideArray | ArrayLike]) -> Assignment:
        """From a mapping of bitmasks to numbers, or to arrays that broadcast to a batch."""
        if (few := small.of(entries)) is not None:
            return cls._of_small(width, few)
        if all(type(value) in (float, complex) for value in entries.values()):
            return cls(width, list(entries), np.array(list(entries.values())), distinct=True)
        amounts = [WideArray.of(value) for value in entries.values()]
        shape = (1, *common_shape(*{amount.shape for amount in amounts}))
        rows = [a.rearranged(lambda array: np.broadcast_to(array, shape)) for a in amounts]
        joined = WideArray.concatenate(rows) if len(rows) > 1 else rows[0].rearranged(np.array)
        return cls(width, list(entries), joined, distinct=True)

    @classmethod
    def from_dense(cls, amounts: WideArray | ArrayLike) -> Assignment:
        """From amounts of shape `(2**width, *batch)`, in the order of the bitmasks."""
        amounts = WideArray.of(amounts)
        shape = amounts.shape[1:]
        return cls._of_table(from_dense(amounts.reshape((len(amounts), math.prod(shape)))), shape)

    @classmethod
    def vacuous(cls, width: int) -> Assignment:
        """An amount of 1 on the whole frame."""
        return cls._of_small(width, {(1 << width) - 1: 1.0})

    @staticmethod
    def _of_small(width: int, few: small.Small, is_unit: bool = False) -> Assignment:
        self = _new(Assignment)
        self.width = width
        self.shape = ()
        self._small = few
        self._stored = None
        self._is_unit = is_unit
        return self

    @staticmethod
    def _of_table(table: Table, shape: Shape, is_unit: bool = False) -> Assignment:
        self = _new(Assignment)
        self.width, self.shape, self._small, self._is_unit = table.width, shape, None, is_unit
        if not shape:
            sets, focal = table.sets.reshape(-1), table.amounts.nonzero.reshape(-1)
            amounts = table.amounts.narrowed()
            if not focal.all():
                sets, amounts = sets[focal], amounts[focal]
            table = Table(table.width, sets, amounts)
            if len(sets) <= small.MAX_ENTRIES and amounts.is_plain:
                values = amounts.array[:, 0].tolist()
                self._small = small.of(dict(zip(sets.tolist(), values, strict=True)))
        self._stored = table
        return self

    @property
    def _table(self) -> Table:
        if self._stored is None:
            self._stored = small.to_table([self._small or {}], self.width)
        return self._stored

    def _table_for(self, shape: Shape) -> Table:
        """The table, with a column for each row of a batch that this one broadcasts to."""
        table = self._table
        if shape == self.shape:
            return table

        def widen(array: Numbers) -> Numbers:
            wide = broadcast_batch(array.reshape(table.entries, *self.shape), shape)
            return wide.reshape(table.entries, math.prod(shape))

        sets = table.sets if table.shared else widen(table.sets)
        return Table(self.width, sets, table.amounts.rearranged(widen))

    @property
    def assignment(self) -> Assignment:
        """Itself, so that the primitives take masses and assignments alike."""
        return self

    _assignment = assignment  # in a mass function this is a slot, which is quicker to read

    @property
    def full(self) -> int:
        """The bitmask of the whole frame."""
        return (1 << self.width) - 1

    @property
    def sets(self) -> Sets:
        """The bitmasks. The batch axes have length 1 where all rows share their sets."""
        table = self._table
        shape = (1,) * len(self.shape) if table.shared else self.shape
        return read_only(table.sets.reshape(table.entries, *shape))

    @property
    def sizes(self) -> IntArray:
        """The number of elements of each set."""
        return set_sizes(self.sets)

    @property
    def amounts(self) -> WideArray:
        """The amounts, of shape `(entries, *batch)`, with their full range."""
        shape = (self._table.entries, *self.shape)
        return self._table.amounts.rearranged(lambda array: read_only(array.reshape(shape)))

    @property
    def values(self) -> Numbers:
        """The amounts as doubles, for formulas in which a mass below 1e-308 cannot matter."""
        return self.amounts.array

    @property
    def is_complex(self) -> bool:
        """Whether the amounts are complex numbers."""
        return self._small is None and self._table.amounts.is_complex

    def entries(self) -> dict[int, Any]:  # Any: floats or complex numbers
        """A single assignment as a dictionary from bitmask to double."""
        if self._small is not None:
            return self._small.copy()
        if self.shape:
            raise SettingError(f"This is a batch of shape {self.shape}; index it to get one row.")
        return dict(zip(self.sets.tolist(), self.values.tolist(), strict=True))

    def by_set(self) -> tuple[list[int], WideArray]:
        """The sets that have an amount in some row, and their amounts `(sets, *batch)`."""
        width, sets, amounts = self._table
        if not self._table.shared:
            sets, places = factorize(sets.ravel(), width)
            refuse_above_limit(len(sets), self._table.columns)
            amounts = amounts.scatter(places.reshape(amounts.shape), len(sets))
        used = np.flatnonzero(amounts.nonzero.any(axis=1))
        return sets[used].tolist(), amounts[used].reshape((len(used), *self.shape))

    def rows(self) -> Iterator[Assignment]:
        """Each row of the flattened batch, as a single assignment."""
        table = self._table
        may_be_small = table.amounts.is_plain and not table.amounts.is_complex
        sets = np.broadcast_to(table.set_matrix, table.amounts.shape)
        for column in range(table.columns):
            if may_be_small:
                masks, values = sets[:, column].tolist(), table.amounts.array[:, column].tolist()
                focal = {mask: value for mask, value in zip(masks, values, strict=True) if value}
                if (few := small.of(focal)) is not None:
                    yield self._of_small(self.width, few, self._is_unit)
                    continue
            yield self._of_table(table.select(slice(column, column + 1)), (), self._is_unit)

    def to_dense(self) -> WideArray:
        """The amounts on all subsets, of shape `(2**width, *batch)`."""
        return self._table.dense().reshape((1 << self.width, *self.shape))

    def total(self, where: BoolArray | None = None) -> WideArray:
        """The sum of the amounts, or of those picked by a condition on `sets`."""
        if where is None:
            return self.amounts.sum()
        if where.size == len(where):
            return self.amounts[where.reshape(-1)].sum()
        return (self.amounts * where).sum()

    def on(self, mask: int) -> Real:
        """The amount on one set."""
        if self._small is not None:
            return self._small.get(mask, 0.0)  # type: ignore[return-value]  # see `Real`
        return unwrap(self.total(self.sets == mask).array)

    def within(self, mask: int) -> Real:
        """The total on the non-empty subsets of a set."""
        if self._small is not None:
            total = 0.0
            for focal, value in self._small.items():
                if focal & mask == focal and focal:
                    total += value
            return total  # type: ignore[return-value]  # see `Real`
        return unwrap(self.total((self.sets | mask == mask) & (self.sets != 0)).array)

    def meeting(self, mask: int) -> Real:
        """The total on the sets that share an element with a set."""
        if self._small is not None:
            total = 0.0
            for focal, value in self._small.items():
                if focal & mask:
                    total += value
            return total  # type: ignore[return-value]  # see `Real`
        return unwrap(self.total(self.sets & mask != 0).array)

    def containing(self, mask: int) -> Real:
        """The total on the supersets of a set."""
        return unwrap(self.total(self.sets & mask == mask).array)

    def contour(self) -> WideArray:
        """For each element, the total on the sets that hold it; shape `(width, *batch)`."""
        return summaries.contour(self._table).reshape((self.width, *self.shape))

    def shares(self) -> Numbers:
        """Split each amount equally within its set; shape `(width, *batch)`."""
        if self._small is not None:
            return np.array(small.shares(self._small, self.width))
        table = self._table._replace(amounts=WideArray(self._table.amounts.array))
        return summaries.shares(table).array.reshape(self.width, *self.shape)

    def pair(
        self, other: Assignment, to: SetOperation, weight: PairWeight | None = None
    ) -> Assignment:
        """Multiply every amount with every amount of `other`, and add up the products by set.

        Args:
            other: The second assignment.
            to: Takes two arrays of bitmasks and gives the set that each product goes to.
            weight: Takes the same arrays and gives a factor for each product.
        """
        other = other.assignment
        shape = self._shape_with(other)
        table = pairing.pair(self._table_for(shape), other._table_for(shape), to, weight)
        return self._of_table(table, shape)

    def map_sets(self, to: Callable[[Sets], Sets], *, width: int | None = None) -> Assignment:
        """Move each amount to another set, on a frame of another `width` if one is given."""
        width = self.width if width is None else width
        sets = as_sets(self.sets, max(width, self.width))
        return Assignment(width, np.broadcast_to(to(sets), sets.shape), self.amounts)

    def with_amounts(self, amounts: WideArray | ArrayLike) -> Assignment:
        """The same sets with other amounts. Padding must stay zero."""
        return Assignment(self.width, self.sets, amounts, distinct=True)

    def keep(self, where: BoolArray) -> Assignment:
        """Only the entries picked by a condition on `sets` or `values`."""
        if where.size != len(where):
            return self.with_amounts(self.amounts * where)
        width, sets, amounts = self._table
        dropped = np.flatnonzero(~where)
        if len(dropped) != 1:
            kept = np.flatnonzero(where) if len(dropped) else slice(None)
            return self._of_table(Table(width, sets[kept], amounts[kept]), self.shape)
        sides = slice(dropped[0]), slice(dropped[0] + 1, None)  # one side alone copies nothing
        runs = [Table(width, sets[side], amounts[side]) for side in sides]
        return self._of_table(append([run for run in runs if run.entries] or runs), self.shape)

    def without_empty(self) -> Assignment:
        """Drop the amount on the empty set."""
        if self._small is None:
            return self.keep(self.sets != 0)
        if 0 not in self._small:
            return self
        few = self._small.copy()
        del few[0]
        return self._of_small(self.width, few)

    def rescaled(self) -> Assignment:
        """Divide by the total.

        Raises:
            TotalConflictError: For the rows whose total is zero.
        """
        if self._small and (few := small.rescale(self._small, keep_empty=True)):
            return self._of_small(self.width, few, True)
        width, sets, amounts = self._table
        total = amounts.sum()
        if not total.nonzero.all():
            raise TotalConflictError(~total.nonzero.reshape(self.shape))
        return self._of_table(Table(width, sets, (amounts / total).narrowed()), self.shape, True)

    def normalized(self) -> Assignment:
        """Drop the empty set and divide by what survives, as Dempster's rule does."""
        if self._small and (few := small.rescale(self._small, keep_empty=False)):
            return self._of_small(self.width, few, True)
        return self.without_empty().rescaled()

    def discounted(self, kept: float | FloatArray) -> Assignment:
        """Scale each row by `kept`, and add `1 - kept` to the whole frame."""
        scaled = self * kept
        if scaled._small is None and (table := scaled._table).shared and table.amounts.is_plain:
            theta = np.flatnonzero(table.sets == self.full)
            if len(theta) == 1:  # of several, some are padding and must stay zero
                # The product is new and still ours, so the batch need not be merged again.
                table.amounts.array[theta[0]] += np.broadcast_to(1 - kept, scaled.shape).ravel()
                return scaled
        return scaled + Assignment.vacuous(self.width) * (1 - kept)

    def where(self, condition: ArrayLike, otherwise: Assignment) -> Assignment:
        """This assignment in the rows where the condition holds, and another in the rest."""
        holds = np.asarray(condition, dtype=bool)
        if holds.all() and holds.shape in ((), self.shape):
            return self
        return self * holds + otherwise * ~holds

    def broadcast_to(self, shape: Shape) -> Assignment:
        """Repeat the assignment to fill a batch."""
        if shape == self.shape:
            return self
        return self._of_table(self._table_for(shape), shape, self._is_unit)

    def take(self, rows: IntArray) -> Assignment:
        """Rows by their place in the flattened batch, in the shape of `rows`."""
        return self._of_table(self._table.select(rows.reshape(-1)), rows.shape, self._is_unit)

    def __getitem__(self, index: Any) -> Assignment:  # Any: whatever NumPy takes as an index
        parts = index if isinstance(index, tuple) else (index,)
        if not all(part is None or part is ... or type(part) in (int, slice) for part in parts):
            return self.take(np.asarray(np.arange(self._table.columns).reshape(self.shape)[index]))
        cells = (slice(None), *parts)
        amounts = self.amounts[cells]
        sets = self._table.sets if self._table.shared else self.sets[cells]
        selected = Assignment(self.width, sets, amounts, distinct=True)
        selected._is_unit = self._is_unit
        return selected

    def __add__(self, other: Assignment) -> Assignment:
        shape = self._shape_with(other)
        if self._small is not None and other._small is not None:
            return self._of_small(self.width, small.add(self._small, other._small))
        table = append([self._table_for(shape), other._table_for(shape)])
        return self._of_table(merge(table), shape)

    def __mul__(self, factor: WideArray | ArrayLike) -> Assignment:
        """Scale each row of the batch."""
        if self._small is not None and isinstance(factor, float):
            few = small.scale(self._small, float(factor))
            if few is not None:
                return self._of_small(self.width, few)
        factor = WideArray.of(factor)
        widened = self.broadcast_to(common_shape(self.shape, factor.shape))
        return widened.with_amounts(widened.amounts * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: WideArray | ArrayLike) -> Assignment:
        return self * (1 / WideArray.of(divisor))

    def __radd__(self, start: int) -> Assignment:  # for `sum`
        return self if start == 0 else NotImplemented

    def _shape_with(self, other: Assignment) -> Shape:
        if other.width != self.width:
            raise FrameError(f"The frames have {self.width} and {other.width} elements.")
        return common_shape(self.shape, other.shape)

    def __reduce__(self) -> tuple[Callable[..., Assignment], tuple[object, ...]]:
        if self._small is not None:
            return Assignment._of_small, (self.width, self._small)
        return Assignment._of_table, (self._table, self.shape)

    def __repr__(self) -> str:
        content = f"shape={self.shape}" if self.shape else self.entries()
        return f"Assignment({self.width}, {content})"


def common_shape(*shapes: Shape) -> Shape:
    """The shape that batches broadcast to."""
    distinct = set(shapes)
    if len(distinct) == 1:
        return shapes[0]
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        listed = " and ".join(map(str, sorted(distinct)))
        raise SettingError(f"Batches of shapes {listed} do not broadcast together.") from None
