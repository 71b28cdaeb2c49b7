"""The conjunction of the two layouts that networks give, in a few large operations.

Each kernel first takes a quick way that subtracts. The rows in which that lost too many digits
are then done again without subtraction.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from evidframe._storage.kernels import dense, pairing
from evidframe._storage.kernels.table import Table
from evidframe._storage.tensors import matrices
from evidframe._storage.tensors.array import as_numpy
from evidframe._storage.tensors.wide import WideTensor
from evidframe._storage.wide import WideArray
from evidframe.arrays import BoolArray, IntArray, Sets

_MOST_CANCELLED = 2.0**18  # how many times smaller than its terms a difference may be
_BITS = 53
_MAX_MATRIX_WIDTH = 6


def conjoin_simple(stack: WideTensor, count: int, *, is_unit: bool) -> WideArray:
    """For amounts on single elements and, last, the whole frame; the empty set is put first.

    The `count` sources lie side by side in the columns. The cost is linear in the elements.
    `is_unit` says that each sums to 1, so that what does not survive is the rest of 1.
    """

    def surviving(a: WideTensor, b: WideTensor) -> WideArray:
        (x, x_whole), (y, y_whole) = (side.cut([len(side) - 1, 1]) for side in (a, b))
        return WideArray.concatenate([x * (y + y_whole) + x_whole * y, x_whole * y_whole])

    def exactly(rows: IntArray | slice) -> WideArray:
        some = stack[:, np.arange(stack.shape[1]).reshape(count, -1)[:, rows].ravel()]
        padded = WideArray.concatenate([WideArray(np.zeros((1, some.shape[1]))), some])
        return _in_rounds(WideTensor.on(stack.device, padded), count, pairing.intersect_simple)

    if not (is_unit and stack.is_never_negative()):
        return exactly(slice(None))
    kept = _in_rounds(stack, count, surviving)
    lost = 1 - kept.sum().tensor
    is_doubtful = lost.numpy(force=True) * _MOST_CANCELLED < 1
    joint = WideArray.concatenate([WideTensor(lost[None], span=_BITS), kept])
    return _redone(joint, is_doubtful, exactly)


def conjoin_dense(tables: Sequence[Table], device: torch.device) -> WideArray:
    """For amounts on nearly all subsets: multiply the commonalities, and invert."""
    width, subsets = tables[0].width, np.arange(1 << tables[0].width)
    amounts = [WideTensor.on(device, table.amounts) for table in tables]

    def exactly(rows: IntArray | slice) -> WideArray:
        stack = WideArray.concatenate([table.select(rows).dense() for table in tables], axis=1)
        return _in_rounds(WideTensor.on(device, stack), len(tables), dense.intersect_by_halves)

    def sums(sets: Sets, values: Tensor, *, inverse: bool = False) -> Tensor:
        if width <= _MAX_MATRIX_WIDTH:
            plan = matrices.inversion if inverse else matrices.commonalities
            return matrices.times(plan, sets, width, values)
        if sets is not subsets:
            values = WideTensor(values).scatter(sets, len(subsets)).tensor
        return WideTensor.on(device, dense.superset_sums(as_numpy(values), inverse=inverse)).tensor

    if any(x.has_exponents or not x.is_never_negative() for x in amounts):
        return exactly(slice(None))
    pairs = zip(amounts, tables, strict=True)
    factors = (own.summed_by(functools.partial(sums, table.sets)) for own, table in pairs)
    commonality = next(factors)
    for factor in factors:
        commonality *= factor
        if commonality.has_exponents:
            return exactly(slice(None))
    masses = sums(subsets, commonality.tensor, inverse=True)
    excess = sums(subsets, commonality.tensor.detach()).sub_(masses.detach(), alpha=_MOST_CANCELLED)
    span = commonality.span + math.log2(_MOST_CANCELLED) + width  # of the rows that are kept
    return _redone(WideTensor(masses, span=span), excess.amax(0).numpy(force=True) > 0, exactly)


def _in_rounds(
    stack: WideTensor, count: int, join: Callable[[WideTensor, WideTensor], WideArray]
) -> WideTensor:
    """Join one half of the sources with the other, until one is left."""
    rows = stack.shape[1] // count
    while count > 1:
        half, odd = divmod(count, 2)
        first, second, *rest = stack.cut([half * rows, half * rows, *[rows] * odd], axis=1)
        joined = WideArray.concatenate([join(first, second), *rest], axis=1)
        stack, count = WideTensor.on(stack.device, joined), half + odd
    return stack


def _redone(
    quick: WideArray, is_doubtful: BoolArray, exactly: Callable[[IntArray], WideArray]
) -> WideArray:
    """The quick result, with the doubtful rows computed again."""
    if not np.count_nonzero(is_doubtful):
        return quick
    again = np.flatnonzero(is_doubtful)
    order = np.arange(len(is_doubtful))
    order[again] = len(order) + np.arange(len(again))
    return WideArray.concatenate([quick, exactly(again)], axis=1)[:, order]
