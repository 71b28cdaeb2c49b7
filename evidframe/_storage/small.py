"""The storage for one assignment with few sets: a dictionary from bitmask to amount.

At this size a Python loop is faster than one NumPy call. Where an answer does not fit this form,
the table storage that it inherits from does the work instead.
"""

# ruff: noqa: SIM110  # a loop is twice as fast as `all` on a generator

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage.assignment import Aligned, Assigned, Assignment, Gain
from evidframe._storage.bitsets import MACHINE_WIDTH, as_sets, elements
from evidframe._storage.kernels.pairing import PairWeight, SetOperation
from evidframe._storage.kernels.table import Table
from evidframe._storage.tabular import MANY_SOURCES, TableAssignment
from evidframe._storage.wide import CANCELLED, WideArray
from evidframe._storage.wide_number import as_read
from evidframe.arrays import BoolArray, FloatArray, Numbers, Real, Sets, Shape

Number: TypeAlias = Any  # Any: a float or a complex number, as the class decides
Entries: TypeAlias = dict[int, Number]

MAX_ENTRIES = 64
ROUND_OFF = 1.005e-12
"""Masses whose sum is this close to 1 are kept as they are.

It is not a round number, so that typed decimals fall on the same side of it in any order.
"""
_MAX_PRODUCTS = 512
_MAX_SUMMED = 64
_MAX_FOLDED = 768  # sources times subsets, up to which a loop beats one product of commonalities
_MAX_LISTED_WIDTH = 7
# Between these bounds no product or quotient of two amounts can leave the range of a double.
_LEAST, _MOST = 1e-150, 1e150

_new = object.__new__
_LISTED_SETS = 64
_ELEMENTS = [elements(mask) for mask in range(_LISTED_SETS)]  # an index is quicker than a cache
_elements = functools.lru_cache(maxsize=2**12)(elements)


class SmallAssignment(TableAssignment):
    """Real amounts, none of them zero. The table is made only if an operation needs it."""

    __slots__ = ("_amount_bytes", "_entries", "_least", "_set_bytes")
    _generality = -1
    _number: ClassVar[type] = float
    _sum: ClassVar[staticmethod[[Collection[Number]], Number]] = staticmethod(math.fsum)

    is_complex = False
    _entries: Entries
    _least: float
    """A bound that spares checking the range, or 0 if none is known.

    The amounts are then real and at least this large, and their total is at most its inverse.
    """
    _set_bytes: bytes  # these two are kept if the entries came from real arrays
    _amount_bytes: bytes

    @classmethod
    def _holding(cls, table: Table, shape: Shape) -> Assignment | None:
        if shape or type(table.amounts) is not WideArray:
            return None
        if np.count_nonzero(table.amounts.nonzero) > MAX_ENTRIES:
            return None
        width, sets, amounts = table = table.focal()
        if not amounts.is_plain:
            return None
        kind = SmallComplexAssignment if amounts.is_complex else SmallAssignment
        entries = dict(zip(sets.tolist(), amounts.array[:, 0].tolist(), strict=True))
        if not kind._fit(entries):
            return None
        self = kind._of(width, entries)
        if kind is SmallAssignment and sets.dtype == np.int64:
            self._set_bytes, self._amount_bytes = sets.tobytes(), amounts.array.tobytes()
        return self

    @classmethod
    def _holding_entries(cls, width: int, entries: Mapping[int, object]) -> Assignment | None:
        if len(entries) > MAX_ENTRIES:
            return None
        least = 1 / MAX_ENTRIES
        for value in entries.values():
            if type(value) is not float or not _LEAST < value <= 1.0:
                break
            if value < least:
                least = value
        else:
            return cls._of(width, {**entries}, least)
        if not all(isinstance(value, float | int | complex) for value in entries.values()):
            return None
        is_complex = any(isinstance(value, complex) for value in entries.values())
        kind = SmallComplexAssignment if is_complex else SmallAssignment
        focal = {mask: kind._number(value) for mask, value in entries.items() if value}
        return kind._of(width, focal) if kind._fit(focal) else None

    @classmethod
    def _of(cls, width: int, entries: Entries, least: float = 0.0) -> SmallAssignment:
        self = _new(cls)
        self.width = width
        self.shape = ()
        self.is_unit = False
        self._entries = entries
        self._least = least
        return self

    @staticmethod
    def _fit(entries: Entries, moduli: float = 0.0) -> bool:
        """Whether all amounts are in range. For complex sums, give the moduli of their terms."""
        for value in entries.values():
            if not (_LEAST < value < _MOST or _LEAST < -value < _MOST):
                return False
        return True

    @classmethod
    def _merged(
        cls, width: int, masks: Iterable[int], terms: Collection[Number]
    ) -> Assignment | None:
        """The terms added up by set, if the sums fit."""
        merged: Entries = {}
        for mask, term in zip(masks, terms, strict=True):
            merged[mask] = merged.get(mask, 0.0) + term
        return (
            cls._of(width, merged) if cls._fit(merged, cls.is_complex and _moduli(terms)) else None
        )

    @property
    def _table(self) -> Table:
        if not hasattr(self, "_stored"):
            self._stored = Table(self.width, self.sets, WideArray(self.values[:, None]))
        return self._stored

    @property
    def sets(self) -> Sets:
        return np.array([*self._entries], np.int64 if self.width <= MACHINE_WIDTH else object)

    @property
    def values(self) -> Numbers:
        return np.array([*self._entries.values()], self._number)

    @property
    def amounts(self) -> WideArray:
        return WideArray(self.values)

    def is_plainly_mass(self, is_open: bool, is_complex: bool) -> bool:
        entries = self._entries
        if 0 in entries and not is_open:
            return False
        if self._least:
            fits_kind = not is_complex
        elif self.is_complex:
            fits_kind = is_complex
        else:
            fits_kind = not is_complex and min(entries.values(), default=0) > 0
        return fits_kind and (self.is_unit or abs(self._sum(entries.values()) - 1) <= ROUND_OFF)

    def entries(self) -> Entries:
        return self._entries.copy()

    def by_set(self) -> tuple[list[int], WideArray]:
        return list(self._entries), self.amounts

    def total(self, where: BoolArray | None = None) -> WideArray:
        entries = self._entries if where is None else self._picked(where)
        return WideArray(np.array(self._sum(entries.values())))

    def _picked(self, where: BoolArray) -> Entries:
        pairs = zip(self._entries.items(), where.ravel().tolist(), strict=True)
        return {mask: value for (mask, value), is_picked in pairs if is_picked}

    def amount_on(self, mask: int) -> WideArray:
        return WideArray(np.array(self._entries.get(mask, 0.0), self._number))

    def on(self, mask: int) -> Real:
        return as_read(self._entries.get(mask, 0.0))

    def within(self, mask: int) -> Real:
        total = 0.0
        for focal, value in self._entries.items():
            if focal & mask == focal and focal:
                total += value
        return as_read(total)

    def meeting(self, mask: int) -> Real:
        total = 0.0
        for focal, value in self._entries.items():
            if focal & mask:
                total += value
        return as_read(total)

    def containing(self, mask: int) -> Real:
        total = 0.0
        for focal, value in self._entries.items():
            if focal & mask == mask:
                total += value
        return as_read(total)

    def conflict_with(self, other: Assignment) -> Real:
        if type(other) is not SmallAssignment or other.width != self.width:
            return super().conflict_with(other)
        total, pairs = 0.0, other._entries.items()
        for a, x in self._entries.items():
            for b, y in pairs:
                if not a & b:
                    total += x * y
        return total  # type: ignore[return-value]  # a float is a `Real`

    def sum_by_size(self, factor: Callable[[int], float]) -> Real:
        total = 0.0
        for focal, value in self._entries.items():
            if focal:
                total += value * factor(focal.bit_count())
        return total  # type: ignore[return-value]  # a float is a `Real`

    def entropy(self) -> Real:
        total = 0.0
        for value in self._entries.values():
            total -= value * math.log2(value)
        return total  # type: ignore[return-value]  # a float is a `Real`

    def on_singletons(self) -> WideArray:
        if self.width > MAX_ENTRIES:
            return super().on_singletons()
        amounts = [self._entries.get(1 << element, 0.0) for element in range(self.width)]
        return WideArray(np.array(amounts, self._number))

    def to_dense(self) -> WideArray:
        if self.width > _MAX_LISTED_WIDTH:
            return super().to_dense()
        amounts = [0.0] * (1 << self.width)
        for mask, value in self._entries.items():
            amounts[mask] = value
        return WideArray(np.array(amounts, self._number))

    def contour(self) -> WideArray:
        if self.width > MAX_ENTRIES:
            return super().contour()
        return WideArray(np.array(self._by_element(split=False), self._number))

    def shares(self) -> Numbers:
        if self.width > MAX_ENTRIES:
            return super().shares()
        return np.array(self._by_element(split=True), self._number)

    def _by_element(self, split: bool) -> list[Number]:
        """Each element's total, where a set gives its amount to each member or splits it."""
        totals = [0.0] * self.width
        for mask, value in self._entries.items():
            if mask:
                members = _ELEMENTS[mask] if mask < _LISTED_SETS else _elements(mask)
                share = value / len(members) if split else value
                for element in members:
                    totals[element] += share
        return totals

    def map_sets(self, to: Callable[[Sets], Sets], *, width: int | None = None) -> Assignment:
        width = self.width if width is None else width
        sets = as_sets([*self._entries], max(width, self.width))
        masks = _listed(as_sets(to(sets), width), sets.shape)
        moved = self._merged(width, masks, self._entries.values())
        return super().map_sets(to, width=width) if moved is None else moved

    def negated(self) -> Assignment:
        full = (1 << self.width) - 1
        return self._of(self.width, {full ^ mask: value for mask, value in self._entries.items()})

    def with_amounts(self, amounts: WideArray | ArrayLike) -> Assignment:
        amounts = WideArray.of(amounts)
        if type(amounts) is WideArray and amounts.is_plain and len(amounts.shape) == 1:
            entries = dict(zip(self._entries, amounts.array.tolist(), strict=True))
            if (held := SmallAssignment._holding_entries(self.width, entries)) is not None:
                return held
        return super().with_amounts(amounts)

    def keep(self, where: BoolArray) -> Assignment:
        return self._of(self.width, self._picked(where))

    def without_empty(self) -> Assignment:
        if 0 not in self._entries:
            return self
        entries = self._entries.copy()
        del entries[0]
        return self._of(self.width, entries)

    def with_conflict_on(self, shares: Assignment) -> Assignment:
        if type(shares) is SmallAssignment is type(self) and shares.width == self.width:
            entries = self._entries.copy()
            if lost := entries.pop(0, 0.0):
                for mask, share in shares._entries.items():
                    entries[mask] = entries.get(mask, 0.0) + share * lost
            if self._fit(entries):
                return self._of(self.width, entries)
        return super().with_conflict_on(shares)

    def rescaled(self) -> Assignment:
        return self._rescaled(self._entries.copy()) or super().rescaled()

    def normalized(self) -> Assignment:
        entries = self._entries.copy()
        entries.pop(0, None)
        rescaled = self._rescaled(entries)
        return super().normalized() if rescaled is None else rescaled

    def _rescaled(self, entries: Entries) -> Assignment | None:
        """These entries, which it may overwrite, divided by their total, if the results fit."""
        total = math.fsum(entries.values())
        if total <= 0.0 or (least := (self._least or min(entries.values())) / total) < _LEAST:
            return None
        for mask, value in entries.items():
            entries[mask] = value / total
        rescaled = _new(SmallAssignment)  # `_of`, without the cost of a call
        rescaled.width, rescaled.shape, rescaled.is_unit = self.width, (), True
        rescaled._entries, rescaled._least = entries, least
        return rescaled

    def discounted(self, kept: float | FloatArray | WideArray) -> Assignment:
        if type(kept) is float:
            entries, full = {}, (1 << self.width) - 1
            for mask, value in self._entries.items():
                entries[mask] = value * kept
            if kept != 1.0:
                entries[full] = entries.get(full, self._number()) + (1.0 - kept)
            if self._fit(entries, 1.0 - kept):
                return self._of(self.width, entries)
        return Assignment.discounted(self, kept)

    def __add__(self, other: Assignment) -> Assignment:
        if type(other) is SmallAssignment is type(self) and other.width == self.width:
            entries = self._entries.copy()
            for mask, value in other._entries.items():
                entries[mask] = entries.get(mask, 0.0) + value
            if self._fit(entries):
                return self._of(self.width, entries)
        return super().__add__(other)

    def __mul__(self, factor: WideArray | ArrayLike) -> Assignment:
        number = factor if type(factor) is float else _as_number(factor)
        if number is None:
            return super().__mul__(factor)
        kind = SmallComplexAssignment if type(number) is complex else type(self)
        entries = {mask: value * number for mask, value in self._entries.items()} if number else {}
        return kind._of(self.width, entries) if kind._fit(entries) else super().__mul__(factor)

    def __reduce__(self) -> tuple[Callable[..., Assignment], tuple[object, ...]]:
        return self._of, (self.width, self._entries)

    @classmethod
    def _paired(
        cls, left: Assignment, right: Assignment, to: SetOperation, weight: PairWeight | None
    ) -> Assignment:
        first, second = _dictionaries((left, right))
        shape = len(first), len(second)
        if math.prod(shape) > _MAX_PRODUCTS:
            return super()._paired(left, right, to, weight)
        sets = left.sets[:, None], right.sets[None]
        masks = _listed(as_sets(to(*sets), left.width), shape)
        terms = [x * y for x in first.values() for y in second.values()]
        if weight is not None:
            if (weights := np.asarray(weight(*sets))).dtype.kind not in "biuf":
                return super()._paired(left, right, to, weight)
            factors = _listed(weights, shape)
            masks = list(itertools.compress(masks, factors))
            terms = list(itertools.compress(map(operator.mul, terms, factors), factors))
        paired = cls._merged(left.width, masks, terms)
        return super()._paired(left, right, to, weight) if paired is None else paired

    @classmethod
    def _redistributed(cls, left: Assignment, right: Assignment, gain: Gain) -> Assignment:
        first, second = _dictionaries((left, right))
        if len(first) * len(second) <= _MAX_PRODUCTS:
            merged: Entries = {}
            for a, x in first.items():
                for b, y in second.items():
                    if both := a & b:
                        merged[both] = merged.get(both, 0.0) + x * y
                    else:
                        merged[a] = merged.get(a, 0.0) + gain(x, y)
                        merged[b] = merged.get(b, 0.0) + gain(y, x)
            if cls._fit(
                merged, cls.is_complex and _moduli(first.values()) * _moduli(second.values())
            ):
                return cls._of(left.width, merged)
        return super()._redistributed(left, right, gain)

    @classmethod
    def _conjunction(cls, sources: Sequence[Assigned]) -> Assignment:
        if (
            len(sources) > MANY_SOURCES
            and len(sources) << sources[0].assignment.width > _MAX_FOLDED
        ):
            return super()._conjunction(sources)
        joint: Entries | None = None
        for source in sources:
            small: SmallAssignment = source.assignment  # type: ignore[assignment]  # as dispatched
            entries = small._entries
            if joint is None:
                joint, least = entries, small._least
                continue
            if len(joint) * len(entries) > _MAX_PRODUCTS:
                return super()._conjunction(sources)
            merged: Entries = {}
            pairs = entries.items()
            for a, x in joint.items():
                for b, y in pairs:
                    both = a & b
                    if both in merged:
                        merged[both] += x * y
                    else:
                        merged[both] = x * y
            if (least := least * small._least) < _LEAST:
                moduli = cls.is_complex and _moduli(joint.values()) * _moduli(entries.values())
                if not cls._fit(merged, moduli):
                    return super()._conjunction(sources)
                least = 0.0
            joint = merged
        return cls._of(small.width, joint or {}, least)

    @classmethod
    def _conjunctive_contour(cls, sources: Sequence[Assigned]) -> Assignment:
        smalls = cast("list[SmallAssignment]", [source.assignment for source in sources])
        width = smalls[0].width
        if width > MAX_ENTRIES or cls.is_complex:
            return super()._conjunctive_contour(sources)
        product = dict.fromkeys([1 << element for element in range(width)], 1.0)
        for small in smalls:
            contour = small._by_element(split=False)
            factors = ((mask, contour[mask.bit_length() - 1]) for mask in product)
            product = {mask: product[mask] * factor for mask, factor in factors if factor}
            if not cls._fit(product):
                return super()._conjunctive_contour(sources)
        return cls._of(width, product)

    @classmethod
    def _conjunctive_shares(cls, sources: Sequence[Assigned]) -> Assignment:
        joint = cls._conjunction(sources)
        if type(joint) is SmallAssignment and joint.width <= MAX_ENTRIES:
            shares = joint._by_element(split=True)
            entries = {1 << element: share for element, share in enumerate(shares) if share}
            if cls._fit(entries):
                return cls._of(joint.width, entries)
        return TableAssignment._conjunctive_shares([joint])

    @classmethod
    def _weighted_sum(
        cls, sources: Sequence[Assigned], weights: WideArray | Numbers | None
    ) -> Assignment:
        is_real_list = (
            type(weights) is np.ndarray and weights.ndim == 1 and weights.dtype.kind != "c"
        )
        if len(sources) > _MAX_SUMMED or not (weights is None or is_real_list):
            return super()._weighted_sum(sources, weights)
        factors = [1.0] * len(sources) if weights is None else np.asarray(weights).tolist()
        summed: Entries = {}
        moduli, zero = 0.0, cls._number()
        for entries, factor in zip(_dictionaries(sources), factors, strict=True):
            if factor:
                for mask, value in entries.items():
                    summed[mask] = summed.get(mask, zero) + value * factor
                if cls.is_complex:
                    moduli += abs(factor) * _moduli(entries.values())
        if cls._fit(summed, moduli):
            return cls._of(sources[0].assignment.width, summed)
        return super()._weighted_sum(sources, weights)

    @classmethod
    def _aligned(cls, sources: Sequence[Assigned]) -> Aligned:
        if len(sources) > MANY_SOURCES:
            return super()._aligned(sources)
        each = _dictionaries(sources)
        masks = sorted(set().union(*each))
        values = [entries.get(mask, 0.0) for mask in masks for entries in each]
        amounts: Numbers = np.array(values, cls._number).reshape(len(masks), len(each))
        return Aligned(as_sets(masks, sources[0].assignment.width), WideArray(amounts))

    @classmethod
    def _appended(cls, sources: Sequence[Assigned], shape: Shape) -> tuple[Table, list[int]]:
        if shape:
            return super()._appended(sources, shape)
        smalls = cast("list[SmallAssignment]", [source.assignment for source in sources])
        lengths, width = [len(small._entries) for small in smalls], smalls[0].width
        try:  # bytes join several times faster than dictionaries convert
            sets = np.frombuffer(b"".join([small._set_bytes for small in smalls]), np.int64)
            values = np.frombuffer(b"".join([small._amount_bytes for small in smalls]))
        except AttributeError:
            each, chain = _dictionaries(sources), itertools.chain.from_iterable
            sets = np.fromiter(chain(each), as_sets((), width).dtype, sum(lengths))
            values = np.fromiter(chain(map(dict.values, each)), cls._number, len(sets))
        return Table(width, sets, WideArray(values[:, None])), lengths


def _moduli(terms: Iterable[Number]) -> float:
    return sum(map(abs, terms), 0.0)


def _complex_sum(terms: Collection[Number]) -> Number:
    total = sum(terms, 0j)
    return total if abs(total) > CANCELLED * _moduli(terms) else 0j


class SmallComplexAssignment(SmallAssignment):
    """Complex amounts. A sum that may be only the round-off of cancelling terms does not fit."""

    __slots__ = ()
    _generality = 0
    _number = complex
    _sum = staticmethod(_complex_sum)

    is_complex = True

    @staticmethod
    def _fit(entries: Entries, moduli: float = 0.0) -> bool:
        least = max(CANCELLED * moduli, _LEAST)
        for value in entries.values():
            if not least < abs(value) < _MOST:
                return False
        return True

    def _rescaled(self, entries: Entries) -> Assignment | None:
        total = self._sum(entries.values())
        quotients = {mask: value / total for mask, value in entries.items()} if total else {}
        if not (quotients and self._fit(quotients)):
            return None
        rescaled = self._of(self.width, quotients)
        rescaled.is_unit = True
        return rescaled

    # Sums go through `total`, which knows when complex terms cancel.
    within = Assignment.within
    meeting = Assignment.meeting
    containing = Assignment.containing
    conflict_with = Assignment.conflict_with


def _dictionaries(sources: Sequence[Assigned]) -> list[Entries]:
    """The entries of sources that are all small, as they are when an operation comes here."""
    return [source.assignment._entries for source in sources]  # type: ignore[attr-defined]


def _listed(array: Numbers, shape: Shape) -> list[Number]:
    listed: list[Number] = (
        (array if array.shape == shape else np.broadcast_to(array, shape)).ravel().tolist()
    )
    return listed


def _as_number(factor: WideArray | ArrayLike) -> Number | None:
    """The factor as a Python number, unless it is a batch or too small for a double."""
    wide = factor if type(factor) is WideArray else WideArray.of(factor)
    if type(wide) is WideArray and wide.is_plain and not (array := wide.array).ndim:
        return array.item()
    return None
