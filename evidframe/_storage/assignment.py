"""The value that rules compute with, and the interface behind which each storage stands."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage.bitsets import as_sets, factorize, set_sizes, singletons, unpack_sets
from evidframe._storage.kernels import pairing
from evidframe._storage.kernels.limits import refuse_above_limit
from evidframe._storage.kernels.pairing import PairWeight, SetOperation
from evidframe._storage.kernels.table import (
    Table,
    append,
    from_dense,
    merge,
    merge_by_owner,
    owners_of,
)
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

Gain: TypeAlias = Callable[[Any, Any], Any]  # Any: two numbers, or two wide arrays

_STORAGES: list[type[Assignment]] = []  # the latest first, since it is the most specialised


class Assigned(Protocol):
    """A mass function or an assignment."""

    @property
    def assignment(self) -> Assignment: ...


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


class Assignment:
    """Amounts on the subsets of a frame, single or batched, with no constraint on their sum.

    It is what a mass function holds, and what a rule builds on the way to one. Sets are
    bitmasks. Its arithmetic never underflows, and each result is kept in the storage that is
    quickest for it, so one formula serves one small mass function and a million.

    In every array here the entries come first and the batch axes follow, so `sets`, `sizes` and
    `values` broadcast against each other and against arrays of the batch's shape. An entry whose
    amount is zero is padding and means nothing.

    Attributes:
        width: The number of elements of the frame.
        shape: The shape of the batch; `()` for one assignment.
        is_unit: Whether the amounts are known to sum to 1, so that nobody need check.

    Examples:
        >>> left = Assignment.of(2, {0b01: 0.5, 0b11: 0.5})
        >>> right = Assignment.of(2, {0b10: 0.5, 0b11: 0.5})
        >>> left.pair(right, lambda a, b: a & b).entries()
        {0: 0.25, 1: 0.25, 2: 0.25, 3: 0.25}
    """

    __slots__ = ("is_unit", "shape", "width")
    __array_ufunc__ = None  # makes `array * assignment` call __rmul__

    width: int
    shape: Shape
    is_unit: bool

    # A storage is a subclass that sets `_generality` and defines `_holding` and `_table`.
    # Everything else is derived from those, and a storage overrides what it can do faster.

    _generality: ClassVar[int]
    """Of the storages of an operation's operands, the one with the largest number does the work."""

    def __init_subclass__(cls) -> None:
        if "_holding" in vars(cls):
            _STORAGES.insert(0, cls)

    @classmethod
    def _holding(cls, table: Table, shape: Shape) -> Assignment | None:
        """A merged table in this storage, or None if it belongs in another."""
        raise NotImplementedError

    @property
    def _table(self) -> Table:
        """The entries as a merged table, with a column for each row of the flattened batch."""
        raise NotImplementedError

    @classmethod
    def _holding_entries(cls, width: int, entries: Mapping[int, object]) -> Assignment | None:
        """A mapping in this storage, if it can take one without making a table."""
        return None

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
        return stored(table if distinct else merge(table), shape)

    @classmethod
    def of(cls, width: int, entries: Mapping[int, WideArray | ArrayLike]) -> Assignment:
        """From a mapping of bitmasks to numbers, or to arrays that broadcast to a batch."""
        if (held := of_numbers(width, entries)) is not None:
            return held
        if all(isinstance(value, float | int | complex) for value in entries.values()):
            numbers: list[Any] = list(entries.values())
            return Assignment(width, list(entries), numbers, distinct=True)
        amounts = [WideArray.of(value) for value in entries.values()]
        shape = (1, *common_shape(*{amount.shape for amount in amounts}))
        rows = [amount.broadcast_to(shape) for amount in amounts]
        joined = WideArray.concatenate(rows) if len(rows) > 1 else rows[0][[0]]  # both copy
        return Assignment(width, list(entries), joined, distinct=True)

    @classmethod
    def from_dense(cls, amounts: WideArray | ArrayLike) -> Assignment:
        """From amounts of shape `(2**width, *batch)`, in the order of the bitmasks."""
        amounts = WideArray.of(amounts)
        shape = amounts.shape[1:]
        return stored(from_dense(amounts.reshape((len(amounts), math.prod(shape)))), shape)

    @classmethod
    def vacuous(cls, width: int) -> Assignment:
        """An amount of 1 on the whole frame."""
        return Assignment.of(width, {(1 << width) - 1: 1.0})

    @property
    def assignment(self) -> Assignment:
        """Itself, so that the primitives take masses and assignments alike."""
        return self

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
        return self._table.amounts.reshape((self._table.entries, *self.shape))

    @property
    def values(self) -> Numbers:
        """The amounts as doubles, for formulas in which a mass below 1e-308 cannot matter."""
        return self.amounts.array

    @property
    def is_complex(self) -> bool:
        """Whether the amounts are complex numbers."""
        return self._table.amounts.is_complex

    def is_plainly_mass(self, is_open: bool, is_complex: bool) -> bool:
        """Whether a glance shows a mass function of this kind. False means that it takes more."""
        return False

    def detached(self) -> Assignment:
        """The same amounts without gradients."""
        table = self._table
        return stored(table._replace(amounts=table.amounts.detached()), self.shape, self.is_unit)

    def entries(self) -> dict[int, Any]:  # Any: floats or complex numbers
        """A single assignment as a dictionary from bitmask to double."""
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
        for column in range(table.columns):
            yield stored(table.select(slice(column, column + 1)), (), self.is_unit)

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

    def amount_on(self, mask: int) -> WideArray:
        """The amount on one set, with its full range."""
        return self.total(self.sets == mask)

    def on(self, mask: int) -> Real:
        """The amount on one set, as a double."""
        return _answer(self.amount_on(mask))

    def within(self, mask: int) -> Real:
        """The total on the non-empty subsets of a set."""
        return _answer(self.total((self.sets | mask == mask) & (self.sets != 0)))

    def meeting(self, mask: int) -> Real:
        """The total on the sets that share an element with a set."""
        return _answer(self.total(self.sets & mask != 0))

    def containing(self, mask: int) -> Real:
        """The total on the supersets of a set."""
        return _answer(self.total(self.sets & mask == mask))

    def conflict_with(self, other: Assignment) -> Real:
        """The total of the products with `other` whose two sets have nothing in common."""
        return storage_for((self, other))._conjunction((self, other)).on(0)

    def sum_by_size(self, factor: Callable[[int], float]) -> Real:
        """The sum of each amount times `factor(size)` of its set. The empty set adds nothing."""
        sizes, factors = self.sizes, np.zeros(self.width + 1)
        for size in np.flatnonzero(np.bincount(sizes.ravel())).tolist():
            factors[size] = factor(size) if size else 0
        return unwrap((self.amounts * factors[sizes]).sum().array)

    def entropy(self) -> Real:
        """Shannon's entropy of the amounts in bits. They must be real and not negative."""
        amounts = self.amounts
        return unwrap(0 - (amounts * (amounts + ~amounts.nonzero).log()).sum().array / math.log(2))

    def on_singletons(self) -> WideArray:
        """For each element, the amount on the set of it alone; shape `(width, *batch)`."""
        return self.keep(self.sizes == 1).contour()

    def contour(self) -> WideArray:
        """For each element, the total on the sets that hold it; shape `(width, *batch)`."""
        return (self.amounts[:, None] * unpack_sets(self.sets, self.width).swapaxes(0, 1)).sum()

    def shares(self) -> Numbers:
        """Split each amount equally within its set; shape `(width, *batch)`."""
        return self.with_amounts(self.amounts / np.maximum(self.sizes, 1)).contour().array

    def pair(
        self, other: Assigned, to: SetOperation, weight: PairWeight | None = None
    ) -> Assignment:
        """Multiply every amount with every amount of `other`, and add up the products by set.

        Args:
            other: The second assignment.
            to: Takes two arrays of bitmasks and gives the set that each product goes to.
            weight: Takes the same arrays and gives a factor for each product.
        """
        return storage_for((self, other))._paired(self, other.assignment, to, weight)

    def redistribute(self, other: Assigned, gain: Gain) -> Assignment:
        """Intersect with `other`, and give each conflicting product back to its own two sets.

        Args:
            other: The second assignment.
            gain: `gain(x, y)` is what a set with the amount `x` gets from its conflict with one
                that has the amount `y`. Write it in plain arithmetic, since it is given numbers
                or wide arrays. It is never given a zero.

        Examples:
            >>> left, right = Assignment.of(2, {0b01: 1.0}), Assignment.of(2, {0b10: 1.0})
            >>> left.redistribute(right, lambda x, y: x * y / 2).entries()
            {1: 0.5, 2: 0.5}
        """
        return storage_for((self, other))._redistributed(self, other.assignment, gain)

    def map_sets(self, to: Callable[[Sets], Sets], *, width: int | None = None) -> Assignment:
        """Move each amount to another set, on a frame of another `width` if one is given."""
        width = self.width if width is None else width
        sets = as_sets(self.sets, max(width, self.width))
        return Assignment(width, np.broadcast_to(to(sets), sets.shape), self.amounts)

    def negated(self) -> Assignment:
        """Move each amount to the complement of its set."""
        return Assignment(self.width, self.sets ^ self.full, self.amounts, distinct=True)

    def with_amounts(self, amounts: WideArray | ArrayLike) -> Assignment:
        """The same sets with other amounts. Padding must stay zero."""
        return Assignment(self.width, self.sets, amounts, distinct=True)

    def keep(self, where: BoolArray) -> Assignment:
        """Only the entries picked by a condition on `sets` or `values`."""
        if where.size != len(where):
            return self.with_amounts(self.amounts * where)
        return stored(self._table.keep(where.reshape(-1)), self.shape)

    def without_empty(self) -> Assignment:
        """Drop the amount on the empty set."""
        return self.keep(self.sets != 0)

    def with_conflict_on(self, shares: Assignment) -> Assignment:
        """Share out the amount on the empty set, in proportions that sum to 1."""
        return self.without_empty() + shares * self.amount_on(0)

    def rescaled(self) -> Assignment:
        """Divide by the total.

        Raises:
            TotalConflictError: For the rows whose total is zero.
        """
        return self._divided_by_total(self._table)

    def _divided_by_total(self, table: Table) -> Assignment:
        width, sets, amounts = table
        total = amounts.sum()
        if np.count_nonzero(total.nonzero) < table.columns:
            raise TotalConflictError(~total.nonzero.reshape(self.shape))
        return stored(Table(width, sets, (amounts / total).narrowed()), self.shape, True)

    def normalized(self) -> Assignment:
        """Drop the empty set and divide by what survives, as Dempster's rule does."""
        if (table := self._table).shared:
            return self._divided_by_total(table.keep(table.sets != 0))
        return self.without_empty().rescaled()

    def discounted(self, kept: float | FloatArray | WideArray) -> Assignment:
        """Scale each row by `kept`, and add `1 - kept` to the whole frame."""
        return self * kept + Assignment.vacuous(self.width) * (1 - kept)

    def where(self, condition: ArrayLike, otherwise: Assignment) -> Assignment:
        """This assignment in the rows where the condition holds, and another in the rest."""
        holds = np.asarray(condition, dtype=bool)
        if holds.all() and holds.shape in ((), self.shape):
            return self
        return self * holds + otherwise * ~holds

    def broadcast_to(self, shape: Shape) -> Assignment:
        """Repeat the assignment to fill a batch."""
        return self if shape == self.shape else stored(self._table_for(shape), shape, self.is_unit)

    def _table_for(self, shape: Shape) -> Table:
        """The table, with a column for each row of a batch that this one broadcasts to."""
        table = self._table
        if shape == self.shape:
            return table
        width, sets, amounts = table
        flat, new_axes = (len(sets), math.prod(shape)), (1,) * (len(shape) - len(self.shape))
        amounts = amounts.reshape((len(sets), *new_axes, *self.shape))
        sets = sets if table.shared else broadcast_batch(self.sets, shape).reshape(flat)
        return Table(width, sets, amounts.broadcast_to((len(sets), *shape)).reshape(flat))

    def take(self, rows: IntArray) -> Assignment:
        """Rows by their place in the flattened batch, in the shape of `rows`."""
        return stored(self._table.select(rows.reshape(-1)), rows.shape, self.is_unit)

    def __getitem__(self, index: Any) -> Assignment:  # Any: whatever NumPy takes as an index
        if type(index) is int and len(self.shape) > 1 and 0 <= index < self.shape[0]:
            rows = math.prod(shape := self.shape[1:])  # a run of columns, so nothing is copied
            run = self._table.select(slice(index * rows, (index + 1) * rows))
            return stored(run, shape, self.is_unit)
        parts = index if isinstance(index, tuple) else (index,)
        if not all(part is None or part is ... or type(part) in (int, slice) for part in parts):
            return self.take(np.asarray(np.arange(self._table.columns).reshape(self.shape)[index]))
        cells = (slice(None), *parts)
        amounts = self.amounts[cells]
        sets = self._table.sets if self._table.shared else self.sets[cells]
        selected = Assignment(self.width, sets, amounts, distinct=True)
        selected.is_unit = self.is_unit
        return selected

    def __add__(self, other: Assignment) -> Assignment:
        return storage_for((self, other))._weighted_sum((self, other), None)

    def __mul__(self, factor: WideArray | ArrayLike) -> Assignment:
        """Scale each row of the batch."""
        factor = WideArray.of(factor)
        widened = self.broadcast_to(common_shape(self.shape, factor.shape))
        return widened.with_amounts(widened.amounts * factor)

    def __rmul__(self, factor: WideArray | ArrayLike) -> Assignment:
        return self * factor

    def __truediv__(self, divisor: WideArray | ArrayLike) -> Assignment:
        return self * (1 / WideArray.of(divisor))

    def __radd__(self, start: int) -> Assignment:  # for `sum`
        return self if start == 0 else NotImplemented

    def __reduce__(self) -> tuple[Callable[..., Assignment], tuple[object, ...]]:
        return stored, (self._table, self.shape)

    def __repr__(self) -> str:
        content = f"shape={self.shape}" if self.shape else self.entries()
        return f"Assignment({self.width}, {content})"

    # Operations on several assignments. `storage_for` picks the class that they are called on.

    @classmethod
    def _paired(
        cls, left: Assignment, right: Assignment, to: SetOperation, weight: PairWeight | None
    ) -> Assignment:
        (first, second), shape = tables_of((left, right))
        return stored(pairing.pair(first, second, to, weight), shape)

    @classmethod
    def _redistributed(cls, left: Assignment, right: Assignment, gain: Gain) -> Assignment:
        (first, second), shape = tables_of((left, right))
        gains = stored(pairing.conflict_gains(first, second, gain), shape)
        return cls._conjunction((left, right)).without_empty() + gains

    @classmethod
    def _conjunction(cls, sources: Sequence[Assigned]) -> Assignment:
        tables, shape = tables_of(sources)
        return stored(
            functools.reduce(functools.partial(pairing.pair, to=operator.and_), tables), shape
        )

    @classmethod
    def _conjunctive_contour(cls, sources: Sequence[Assigned]) -> Assignment:
        shape = shape_of(sources)
        contours = (source.assignment.broadcast_to(shape).contour() for source in sources)
        return from_elements(WideArray.product(contours), shape)

    @classmethod
    def _conjunctive_shares(cls, sources: Sequence[Assigned]) -> Assignment:
        joint = cls._conjunction(sources)
        each = joint.with_amounts(joint.amounts / np.maximum(joint.sizes, 1))
        return from_elements(each.contour(), joint.shape)

    @classmethod
    def _weighted_sum(
        cls, sources: Sequence[Assigned], weights: WideArray | Numbers | None
    ) -> Assignment:
        shape = common_shape(shape_of(sources), () if weights is None else weights.shape[1:])
        table, lengths = cls._appended(sources, shape)
        if weights is not None:
            factors = WideArray.of(weights)[owners_of(lengths)]
            new_axes = (1,) * (len(shape) + 1 - len(factors.shape))
            factors = factors.reshape((table.entries, *new_axes, *factors.shape[1:]))
            amounts = table.amounts.reshape((table.entries, *shape)) * factors
            table = table._replace(amounts=amounts.reshape(table.amounts.shape))
        return stored(merge(table), shape)

    @classmethod
    def _aligned(cls, sources: Sequence[Assigned]) -> Aligned:
        shape = shape_of(sources)
        table, lengths = cls._appended(sources, shape)
        merged = merge_by_owner(table, owners_of(lengths), len(sources))
        sets = merged.sets.reshape(merged.entries, *((1,) * len(shape) if merged.shared else shape))
        return Aligned(sets, merged.amounts.reshape((merged.entries, len(sources), *shape)))

    @classmethod
    def _appended(cls, sources: Sequence[Assigned], shape: Shape) -> tuple[Table, list[int]]:
        """All entries in one unmerged table, and how many each source gave."""
        tables = [source.assignment._table_for(shape) for source in sources]
        return append(tables), [len(table.sets) for table in tables]


def _answer(total: WideArray) -> Real:
    answer: Real = unwrap(total.array) if total.shape else total.to_python()
    return answer


def stored(table: Table, shape: Shape, is_unit: bool = False) -> Assignment:
    """A merged table as an assignment, in the storage that suits it."""
    for storage in _STORAGES:
        if (held := storage._holding(table, shape)) is not None:
            held.is_unit = is_unit
            return held
    raise TypeError(f"No storage holds amounts of the type {type(table.amounts).__name__}.")


def of_numbers(width: int, entries: Mapping[int, object]) -> Assignment | None:
    """An assignment, if the values are a few plain numbers that a storage takes as they are."""
    for storage in _STORAGES:
        if (held := storage._holding_entries(width, entries)) is not None:
            return held
    return None


def storage_for(sources: Sequence[Assigned]) -> type[Assignment]:
    """The most general storage among one or more sources, whose frames must have one size."""
    try:
        first = sources[0].assignment
    except IndexError:
        raise SettingError("There must be at least one source.") from None
    storage, width = type(first), first.width
    for source in sources:
        other = source.assignment
        if other.width != width:
            raise FrameError(f"The frames have {width} and {other.width} elements.")
        if type(other) is not storage and other._generality > storage._generality:
            storage = type(other)
    return storage


def shape_of(sources: Sequence[Assigned]) -> Shape:
    """The shape that the sources broadcast to."""
    return common_shape(*{source.assignment.shape for source in sources})


def tables_of(sources: Sequence[Assigned]) -> tuple[list[Table], Shape]:
    """A table for each source, broadcast to one batch, and the shape of that batch."""
    shape = shape_of(sources)
    return [source.assignment._table_for(shape) for source in sources], shape


def from_elements(amounts: WideArray, shape: Shape) -> Assignment:
    """An assignment from one amount for each element and row."""
    width = len(amounts)
    flat = amounts.reshape((width, math.prod(shape)))
    return stored(Table(width, singletons(width), flat), shape)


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
