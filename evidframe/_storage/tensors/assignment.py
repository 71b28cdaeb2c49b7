"""The storage for amounts with gradients: a tensor, on one list of sets for the whole batch."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np
import torch

from evidframe._storage.assignment import Assigned, Assignment, Gain, stored, tables_of
from evidframe._storage.bitsets import (
    MACHINE_WIDTH,
    as_sets,
    factorize,
    set_sizes,
    singletons,
    unpack_sets,
)
from evidframe._storage.kernels import folding
from evidframe._storage.kernels.limits import refuse_above_limit
from evidframe._storage.kernels.table import Table, merge
from evidframe._storage.tensors import matrices
from evidframe._storage.tensors.conjunction import conjoin_dense, conjoin_simple
from evidframe._storage.tensors.wide import WideTensor
from evidframe._storage.wide import WideArray
from evidframe.arrays import BoolArray, Numbers, Sets, Shape, read_only

_NEXT_TO_ZERO = 2.0**-100


class TensorAssignment(Assignment):
    """Amounts as a `WideTensor`. An amount of zero keeps its entry, since it has a gradient."""

    __slots__ = ("_flat", "_stored")
    _generality = 3

    _stored: Table
    _flat: WideTensor  # the table's amounts, under their own type

    @classmethod
    def _holding(cls, table: Table, shape: Shape) -> Assignment | None:
        width, sets, amounts = table
        if not isinstance(amounts, WideTensor):
            return None
        if not table.shared:
            sets, places = factorize(sets.ravel(), width)
            refuse_above_limit(len(sets), table.columns)
            amounts = amounts.scatter(places.reshape(amounts.shape), len(sets))
        self = object.__new__(cls)
        self.width, self.shape = width, shape
        self._stored, self._flat = Table(width, sets, amounts), amounts
        return self

    @classmethod
    def on_device(cls, device: torch.device, masses: Assignment) -> Assignment:
        """Any assignment in this storage. One that is not yet a tensor is copied to the device."""
        if isinstance(masses, cls):
            return masses
        table = masses._table._replace(amounts=WideTensor.on(device, masses._table.amounts))
        return stored(table, masses.shape, masses.is_unit)

    @classmethod
    def of_unit(cls, width: int, sets: Sets, amounts: WideTensor) -> Assignment:
        """Amounts of shape `(sets, *batch)` that sum to 1, on sets that differ if `width > 1`."""
        entries, *shape = amounts.shape
        table = Table(width, as_sets(sets, width), amounts.reshape((entries, math.prod(shape))))
        return stored(table if width > 1 else merge(table), tuple(shape), True)

    @staticmethod
    def device_of(sources: Sequence[Assigned]) -> torch.device:
        """Where the first of the sources that is a tensor lies."""
        for source in sources:
            if isinstance(masses := source.assignment, TensorAssignment):
                return masses._flat.device
        raise ValueError("No source is a tensor.")

    @classmethod
    def conjoined(cls, width: int, amounts: WideTensor) -> Assignment:
        """The conjunction of masses on `labels_and_theta`, of shape `(sets, sources, *batch)`."""
        entries, count, *shape = amounts.shape
        joint = conjoin_simple(
            amounts.reshape((entries, count * math.prod(shape))), count, is_unit=True
        )
        return Assignment(
            width, _simple_sets(width), joint.reshape((entries + 1, *shape)), distinct=width > 1
        )

    @property
    def _table(self) -> Table:
        return self._stored

    def is_plainly_mass(self, is_open: bool, is_complex: bool) -> bool:
        has_its_sets = is_open or np.count_nonzero(sets := self._stored.sets) == len(sets)
        return self.is_unit and has_its_sets and not is_complex and self._flat.is_never_negative()

    def keep(self, where: BoolArray) -> Assignment:
        if where.size != len(where):
            return super().keep(where)
        width, sets, amounts = self._stored
        return stored(Table(width, sets[where.ravel()], amounts[where.ravel()]), self.shape)

    def shares(self) -> Numbers:
        width, sets, _ = self._stored
        if width > MACHINE_WIDTH:
            return super().shares()
        shares = matrices.times(matrices.equal_shares, sets, width, self._flat.tensor)
        return WideTensor(shares).reshape((width, *self.shape)).array

    def contour(self) -> WideArray:
        (width, sets, _), amounts = self._stored, self._flat
        if width > 1 and np.array_equal(sets, labels_and_theta(width)):
            labels, whole = amounts.cut([width, 1])
            return (labels + whole).reshape((width, *self.shape))
        is_single = set_sizes(sets) == 1  # these are added by position, in linear time
        places = np.array([mask.bit_length() - 1 for mask in sets[is_single].tolist()], dtype=int)
        others = amounts[~is_single]
        if others.has_exponents:
            elements, entries = unpack_sets(sets[~is_single], width).nonzero()
            shared = others[entries].scatter(elements, width)
        else:
            by_members = functools.partial(matrices.times, unpack_sets, sets[~is_single], width)
            shared = others.summed_by(by_members)
        return (amounts[is_single].scatter(places, width) + shared).reshape((width, *self.shape))

    @classmethod
    def _conjunction(cls, sources: Sequence[Assigned]) -> Assignment:
        tables, shape = tables_of(sources)
        width = tables[0].width
        if tables[1:] and width > 1 and tables[0].columns and all(t.shared for t in tables):
            is_unit = all(source.assignment.is_unit for source in sources)
            may_be_simple = tables[0].entries <= width + 1
            if may_be_simple and (simple := _simple_conjunction(tables, is_unit)) is not None:
                return stored(simple, shape)
            if all(table.entries >= (1 << width) - 1 for table in tables):
                joint = conjoin_dense(tables, _device_of(tables))
                return stored(Table(width, np.arange(1 << width), joint), shape)
        return stored(folding.fold(tables), shape)

    @classmethod
    def _redistributed(cls, left: Assignment, right: Assignment, gain: Gain) -> Assignment:
        def gain_with_slopes(own: Table, other: Table) -> Table:
            entries, others = np.nonzero(own.sets[:, None] & other.sets == 0)
            x, y = own.amounts[entries], other.amounts[others]
            if (is_zero := ~(x.nonzero & y.nonzero)).any():
                # A zero gains nothing, but its gradient is the slope right next to it.
                gains = gain(*(side + ~side.nonzero * _NEXT_TO_ZERO for side in (x, y)))
                gains = gains - gains.detached() * is_zero
            else:
                gains = gain(x, y)
            return own._replace(amounts=gains.scatter(entries, own.entries))

        device = cls.device_of((left, right))
        (a, b), shape = tables_of([cls.on_device(device, side) for side in (left, right)])
        refuse_above_limit(a.entries * b.entries, a.columns)
        gained = stored(gain_with_slopes(a, b), shape) + stored(gain_with_slopes(b, a), shape)
        return cls._conjunction((left, right)).without_empty() + gained


@functools.lru_cache(maxsize=16)
def _simple_sets(width: int) -> Sets:
    empty, whole = as_sets([[0], [(1 << width) - 1]], width)
    return read_only(np.concatenate([empty, singletons(width), whole]))


@functools.lru_cache(maxsize=16)
def labels_and_theta(width: int) -> Sets:
    """The sets of one element each, in frame order, and then the whole frame."""
    return _simple_sets(width)[1:]


def _simple_conjunction(tables: Sequence[Table], is_unit: bool) -> Table | None:
    """The conjunction, or None unless the only sets are single elements and the whole frame."""
    width = tables[0].width
    sets, parts = labels_and_theta(width), []
    has = np.zeros((len(tables), len(sets)), dtype=bool)
    for flags, (_, own, amounts) in zip(has, tables, strict=True):
        if own is sets or np.array_equal(own, sets):
            flags[:] = True
        elif len(own) <= len(sets) and np.array_equal(
            sets[(places := sets.searchsorted(own))], own
        ):
            flags[places], amounts = True, amounts.scatter(places, len(sets))
        else:
            return None
        parts.append(amounts)
    stack = WideTensor.on(_device_of(tables), WideArray.concatenate(parts, axis=1))
    joint = Table(width, _simple_sets(width), conjoin_simple(stack, len(tables), is_unit=is_unit))
    if has.all():
        return joint
    # Zeros keep their entries here, so a set that no product reaches must not get one.
    return joint.keep(np.append(True, has.any(axis=0) & (has | has[:, -1:]).all(axis=0)))


def _device_of(tables: Sequence[Table]) -> torch.device:
    return next(t.amounts.device for t in tables if isinstance(t.amounts, WideTensor))
