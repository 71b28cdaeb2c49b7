"""Pair the entries of two tables, map each pair to a set, and merge."""

import functools
import operator
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from evidframe._storage.bitsets import MACHINE_WIDTH, as_sets, factorize, set_sizes
from evidframe._storage.kernels import dense
from evidframe._storage.kernels.limits import (
    MAX_PRODUCTS,
    refuse_above_limit,
    refuse_explosion,
    refuse_long_wait,
)
from evidframe._storage.kernels.ragged import added_up
from evidframe._storage.kernels.table import (
    CACHE_CELLS,
    Table,
    append,
    blocks,
    from_dense,
    join,
    merge,
    merge_by_owner,
)
from evidframe._storage.wide import WideArray
from evidframe.arrays import IntArray, Numbers, Sets

SetOperation: TypeAlias = Callable[[Sets, Sets], Sets]
PairWeight: TypeAlias = Callable[[Sets, Sets], Numbers]
_Kernel: TypeAlias = Callable[[Table, Table], Table]

MAX_DENSE_WIDTH = 22
_MAX_HALVING_WIDTH = 19
TINY_WIDTH = 3  # so few subsets that sharing them all beats a list for each column
_FEW_PRODUCTS = 64  # for each column; so few cost less than looking for padding

# Costs count products on shared sets, for which the merging is planned once for all columns.
SECONDS_PER_COST = 2e-9
_COST_OF_MERGING = 5
_COST_OF_WIDE_SETS = 32  # Python integers against machine ones


def pair(left: Table, right: Table, to: SetOperation, weight: PairWeight | None = None) -> Table:
    """The general kernel: every product is formed."""
    return _by_need(functools.partial(_pair, to=to, weight=weight), left, right)


def conflict_gains(
    left: Table, right: Table, gain: Callable[[WideArray, WideArray], WideArray]
) -> Table:
    """What each set gains from the sets of the other table that it does not meet."""

    def kernel(left: Table, right: Table) -> Table:
        parts = []
        for block in blocks(left.columns, left.entries * right.entries):
            a, b = left.select(block), right.select(block)
            parts.append(WideArray.concatenate([_gains(a, b, gain), _gains(b, a, gain)]))
        return merge(append([left, right])._replace(amounts=WideArray.concatenate(parts, axis=1)))

    return _by_need(kernel, left, right)


def _by_need(kernel: _Kernel, left: Table, right: Table) -> Table:
    """Run a kernel that forms every product, on groups of columns that have little padding."""
    if is_mostly_padding(left, right):
        left, right = left.compacted(), right.compacted()
        products, columns = left.entries * right.entries, left.columns
        is_uneven = products * columns > max(CACHE_CELLS, 2 * _products_needed(left, right).sum())
        if is_uneven or products > MAX_PRODUCTS:
            halves = slice(columns // 2), slice(columns // 2, None)
            pairs = [(left.select(h).compacted(), right.select(h).compacted()) for h in halves]
            return join([_by_need(kernel, *tables) for tables in pairs])
    if (products := left.entries * right.entries) > MAX_PRODUCTS:
        refuse_explosion(products)
    refuse_long_wait(cost_of_pairing(left, right) * SECONDS_PER_COST, left.columns)
    return kernel(left, right)


def _products_needed(left: Table, right: Table) -> IntArray:
    """For each column, how many products have no padding as a factor."""
    return left.lengths() * right.lengths()


def cost_of_merging(width: int) -> int:
    """The cost of a product whose set is looked up for it alone."""
    return _COST_OF_MERGING * (1 if width <= MACHINE_WIDTH else _COST_OF_WIDE_SETS)


def cost_of_pairing(left: Table, right: Table) -> int:
    """The cost of forming every product, padding included."""
    products, merging = left.entries * right.entries, cost_of_merging(left.width)
    if left.shared and right.shared:
        return products * (left.columns + merging)
    return products * left.columns * merging


def is_mostly_padding(left: Table, right: Table, *, any_counts: bool = False) -> bool:
    """Whether forming only the products that the columns need is cheaper than forming all.

    Padding must not be what gets a batch refused, so near a limit any padding counts.
    """
    products, columns = left.entries * right.entries, left.columns
    if columns < 2 or products <= _FEW_PRODUCTS or not _drops_zeros(left, right):
        return False
    needed = int(_products_needed(left, right).sum())
    if any_counts or products > MAX_PRODUCTS:
        return needed < products * columns
    return needed * cost_of_merging(left.width) < cost_of_pairing(left, right)


def is_cheaper_apart(left: Table, right: Table) -> bool:
    """Whether intersecting what each column needs is cheaper than `intersect`."""
    merging, is_dense = cost_of_merging(left.width), _suits_dense(left, right)
    if not (is_dense or _suits_simple(left, right)):
        return not (left.shared and right.shared) or is_mostly_padding(left, right)
    together, apart = cost_of_intersecting(left, right), _products_needed(left, right) * merging
    if is_dense:  # a long column can be transformed by itself, though at twice the cost
        apart = np.minimum(apart, 2 * together // left.columns)
    return bool(apart.sum() < together)


def _drops_zeros(*tables: Table) -> bool:
    """Whether a zero is only padding. In another library's arrays it may carry a gradient."""
    return not any(table.amounts.has_gradients for table in tables)


def _pair(left: Table, right: Table, to: SetOperation, weight: PairWeight | None) -> Table:
    if left.shared and right.shared:
        return _pair_shared(left, right, to, weight)
    parts, products = [], left.entries * right.entries
    for block in blocks(left.columns, products):
        a, b = left.select(block), right.select(block)
        sets = a.set_matrix[:, None], b.set_matrix[None]
        amounts = a.amounts[:, None] * b.amounts[None]
        if weight is not None:
            amounts = amounts * weight(*sets)
        shape = (products, a.columns)
        targets = np.broadcast_to(as_sets(to(*sets), left.width), amounts.shape).reshape(shape)
        parts.append(merge(Table(left.width, targets, amounts.reshape(shape))))
        refuse_above_limit(parts[-1].entries, left.columns, parts[-1].cell_bytes)
    return join(parts)


def _pair_shared(left: Table, right: Table, to: SetOperation, weight: PairWeight | None) -> Table:
    sets = left.sets[:, None], right.sets[None]
    targets = np.broadcast_to(as_sets(to(*sets), left.width), (left.entries, right.entries)).ravel()
    factors = None if weight is None else np.asarray(weight(*sets))[..., None]

    def products(block: slice) -> WideArray:
        amounts = left.amounts[:, None, block] * right.amounts[None, :, block]
        amounts = amounts if factors is None else amounts * factors
        return amounts.reshape((len(targets), amounts.shape[2]))

    if left.columns == 1 and _drops_zeros(left, right):
        distinct, sums = added_up(targets, left.width, products(slice(1)))
        return Table(left.width, as_sets(distinct, left.width), sums)
    distinct, places = factorize(targets, left.width)
    refuse_above_limit(len(distinct), left.columns, max(left.cell_bytes, right.cell_bytes))
    parts = [products(b).scatter(places, len(distinct)) for b in blocks(left.columns, len(places))]
    return Table(left.width, distinct, WideArray.concatenate(parts, axis=1))


def _gains(
    own: Table, other: Table, gain: Callable[[WideArray, WideArray], WideArray]
) -> WideArray:
    is_x, is_y = own.amounts.nonzero[None], other.amounts.nonzero[:, None]
    conflicts = (own.set_matrix[None] & other.set_matrix[:, None] == 0) & is_x & is_y
    x, y = own.amounts[None] + ~is_x, other.amounts[:, None] + ~is_y  # 1 in place of padding
    gains: WideArray = gain(x, y) * conflicts
    return gains.sum()


def intersect(left: Table, right: Table) -> Table:
    """Pair by intersection, with the kernel that suits the two tables."""
    if left.width <= TINY_WIDTH:
        left, right = (t if t.shared else from_dense(t.dense()) for t in (left, right))
    elif _suits_dense(left, right):
        if (table := _intersect_dense(left, right)) is not None:
            return table
    elif _suits_simple(left, right):
        return _intersect_simple(left, right)
    return pair(left, right, operator.and_)


def cost_of_intersecting(left: Table, right: Table) -> int:
    """The cost of `intersect`, padding included."""
    if _suits_dense(left, right):
        return (left.width << left.width) * left.columns
    if _suits_simple(left, right):
        return 8 * left.width * left.columns
    return cost_of_pairing(left, right)


def _suits_dense(left: Table, right: Table) -> bool:
    width, products = left.width, left.entries * right.entries
    is_cheaper = width <= MAX_DENSE_WIDTH and products > (8 * width) << width
    return is_cheaper and left.columns > 0 and _drops_zeros(left, right)


def _suits_simple(left: Table, right: Table) -> bool:
    return left.entries * right.entries > 8 * left.width and _is_simple(left) and _is_simple(right)


def _intersect_dense(left: Table, right: Table) -> Table | None:
    width, parts = left.width, []
    refuse_above_limit(1 << width, left.columns)
    for block in blocks(left.columns, 1 << width):
        a, b = left.select(block).dense(), right.select(block).dense()
        amounts = dense.intersect_by_commonality(a, b)
        if amounts is None:
            products = left.entries * right.entries
            pairing_is_cheaper = products <= min(3**width, MAX_PRODUCTS)
            if pairing_is_cheaper or width > _MAX_HALVING_WIDTH:
                return None
            amounts = dense.intersect_by_halves(a, b)
        parts.append(amounts)
    return from_dense(WideArray.concatenate(parts, axis=1))


def _is_simple(table: Table) -> bool:
    """Whether the only sets are single elements, the whole frame and the empty set."""
    if not table.shared or table.entries > table.width + 2:
        return False
    sizes = set_sizes(table.sets)
    return bool(((sizes <= 1) | (sizes == table.width)).all())


def _intersect_simple(left: Table, right: Table) -> Table:
    """Linear in the elements: a set survives only against itself or the whole frame."""
    width, columns = left.width, left.columns
    ends = Table(width, as_sets([0, (1 << width) - 1], width), WideArray(np.zeros((2, columns))))
    owners = np.repeat([0, 0, 1], [2, left.entries, right.entries])
    _, sets, amounts = merge_by_owner(append([ends, left, right]), owners, 2)
    order = np.argsort(set_sizes(sets), kind="stable")  # the empty set first, the frame last
    return Table(width, sets[order], intersect_simple(amounts[2 * order], amounts[2 * order + 1]))


def intersect_simple(a: WideArray, b: WideArray) -> WideArray:
    """Intersect amounts that lie on the empty set, some single elements, and the whole frame."""
    kept = a[1:-1] * (b[1:-1] + b[-1]) + a[-1] * b[1:-1]
    lost = a[:1] * b.sum() + a[1:].sum() * b[:1] + _unequal_products(a[1:-1], b[1:-1])
    return WideArray.concatenate([lost, kept, a[-1:] * b[-1:]])


def _unequal_products(a: WideArray, b: WideArray) -> WideArray:
    """The sum of `a[i] * b[j]` over `i != j`, by halving, since subtraction would lose it."""
    total = WideArray(np.zeros(a.shape[1]))
    while (half := len(a) // 2) > 0:
        first, second, rest = slice(half), slice(half, 2 * half), slice(2 * half, None)
        total = total + (a[first] * b[second] + a[second] * b[first]).sum()
        a, b = (WideArray.concatenate([x[first] + x[second], x[rest]]) for x in (a, b))
    return total
