"""Pair the entries of two tables, map each pair to a set, and merge."""

import operator
from collections.abc import Callable
from typing import NoReturn, TypeAlias

import numpy as np

from evidframe._storage.bitsets import as_sets, factorize, set_sizes
from evidframe._storage.kernels import dense
from evidframe._storage.kernels.table import (
    CACHE_CELLS,
    Table,
    append,
    blocks,
    from_dense,
    join,
    merge,
    merge_by_owner,
    refuse_above_limit,
)
from evidframe._storage.wide import WideArray
from evidframe.arrays import Numbers, Sets
from evidframe.errors import TooLargeError

SetOperation: TypeAlias = Callable[[Sets, Sets], Sets]
PairWeight: TypeAlias = Callable[[Sets, Sets], Numbers]

MAX_PRODUCTS = 2**25
MAX_DENSE_WIDTH = 22
_MAX_HALVING_WIDTH = 19
TINY_WIDTH = 3  # so few subsets that sharing them all beats a list for each column


def pair(left: Table, right: Table, to: SetOperation, weight: PairWeight | None = None) -> Table:
    """The general kernel: every product is formed."""
    products = left.entries * right.entries
    if products > MAX_PRODUCTS:
        refuse_explosion(products)
    if left.shared and right.shared:
        return _pair_shared(left, right, to, weight)
    parts = []
    for block in blocks(left.columns, products, 4 * CACHE_CELLS):
        a, b = left.select(block), right.select(block)
        sets = a.set_matrix[:, None], b.set_matrix[None]
        amounts = a.amounts[:, None] * b.amounts[None]
        if weight is not None:
            amounts = amounts * weight(*sets)
        shape = (products, a.columns)
        targets = np.broadcast_to(as_sets(to(*sets), left.width), amounts.shape).reshape(shape)
        parts.append(merge(Table(left.width, targets, amounts.reshape(shape))))
    return join(parts)


def _pair_shared(left: Table, right: Table, to: SetOperation, weight: PairWeight | None) -> Table:
    sets = left.sets[:, None], right.sets[None]
    targets = np.broadcast_to(as_sets(to(*sets), left.width), (left.entries, right.entries))
    distinct, places = factorize(targets.ravel(), left.width)
    refuse_above_limit(len(distinct), left.columns)
    factors = None if weight is None else np.asarray(weight(*sets))[..., None]
    parts = []
    for block in blocks(left.columns, len(places)):
        amounts = left.amounts[:, None, block] * right.amounts[None, :, block]
        if factors is not None:
            amounts = amounts * factors
        amounts = amounts.reshape((len(places), amounts.shape[2]))
        parts.append(amounts.scatter(places, len(distinct)))
    return Table(left.width, distinct, WideArray.concatenate(parts, axis=1))


def conflict_gains(
    left: Table, right: Table, gain: Callable[[WideArray, WideArray], WideArray]
) -> Table:
    """An unmerged table of what each entry gains from the other table's sets that it misses."""
    if (products := left.entries * right.entries) > MAX_PRODUCTS:
        refuse_explosion(products)
    parts = []
    for block in blocks(left.columns, products):
        a, b = left.select(block), right.select(block)
        parts.append(WideArray.concatenate([_gains(a, b, gain), _gains(b, a, gain)]))
    return append([left, right])._replace(amounts=WideArray.concatenate(parts, axis=1))


def _gains(
    own: Table, other: Table, gain: Callable[[WideArray, WideArray], WideArray]
) -> WideArray:
    is_x, is_y = own.amounts.nonzero[None], other.amounts.nonzero[:, None]
    conflicts = (own.set_matrix[None] & other.set_matrix[:, None] == 0) & is_x & is_y
    x, y = own.amounts[None] + ~is_x, other.amounts[:, None] + ~is_y  # 1 in place of padding
    gains: WideArray = gain(x, y) * conflicts
    return gains.sum()


def refuse_explosion(products: int, limit: int = MAX_PRODUCTS) -> NoReturn:
    """Raise the error for a fusion with too many focal sets."""
    raise TooLargeError(
        f"This fusion would pair about {products:,} focal sets for one mass function, and the "
        f"limit is {limit:,}. To decide without building the fused mass, use Dempster's "
        "rule with decision='plausibility'. Otherwise summarise the sources to fewer focal sets."
    )


def intersect(left: Table, right: Table) -> Table:
    """Pair by intersection, with the kernel that suits the two tables."""
    width, products = left.width, left.entries * right.entries
    if width <= TINY_WIDTH:
        left, right = (t if t.shared else from_dense(t.dense()) for t in (left, right))
    elif width <= MAX_DENSE_WIDTH and products > (8 * width) << width and left.columns:
        if (table := _intersect_dense(left, right)) is not None:
            return table
    elif products > 8 * width and _is_simple(left) and _is_simple(right):
        return _intersect_simple(left, right)
    return pair(left, right, operator.and_)


def _intersect_dense(left: Table, right: Table) -> Table | None:
    width, parts = left.width, []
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
    a, b = amounts[2 * order], amounts[2 * order + 1]
    kept = a[1:-1] * (b[1:-1] + b[-1]) + a[-1] * b[1:-1]
    lost = a[:1] * b.sum() + a[1:].sum() * b[:1] + _unequal_products(a[1:-1], b[1:-1])
    return Table(width, sets[order], WideArray.concatenate([lost, kept, a[-1:] * b[-1:]]))


def _unequal_products(a: WideArray, b: WideArray) -> WideArray:
    """The sum of `a[i] * b[j]` over `i != j`, by halving, since subtraction would lose it."""
    total = WideArray(np.zeros(a.shape[1]))
    while (half := len(a) // 2) > 0:
        first, second, rest = slice(half), slice(half, 2 * half), slice(2 * half, None)
        total = total + (a[first] * b[second] + a[second] * b[first]).sum()
        a, b = (WideArray.concatenate([x[first] + x[second], x[rest]]) for x in (a, b))
    return total
