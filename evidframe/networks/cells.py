"""Sets of cells as bitmasks, carried from one group of variables to another."""

import functools
import math
from collections.abc import Collection

import numpy as np

from evidframe._storage import as_sets, blocks, pack_sets, unpack_sets
from evidframe.arrays import Shape

_FEW_CELLS = 2**10
_FEW_STEPS = 2**11
_FLAGS_AT_A_TIME = 2**24


def reshaped(masks: Collection[int], old: Shape, new: Shape) -> list[int]:
    """Sets on a grid of another shape, in which an axis of length 1 is an absent variable.

    A variable that goes is projected away, and one that comes may have any label.

    >>> [bin(mask) for mask in reshaped([0b10], (2, 1), (2, 3))]
    ['0b111000']
    >>> [bin(mask) for mask in reshaped([0b001001], (2, 3), (1, 3))]
    ['0b1']
    """
    layout = _layout(old, new)
    if layout is None or len(masks) * len(layout) > _FEW_STEPS:
        return _by_arrays(list(masks), old, new)
    images = []
    for mask in masks:  # at this size a loop is faster than NumPy
        image = 0
        for before, after in layout:
            if mask & before:
                image |= after
        images.append(image)
    return images


@functools.lru_cache(maxsize=256)
def _layout(old: Shape, new: Shape) -> list[tuple[int, int]] | None:
    """For each cell of the variables that stay, its cells before and after; None if too many."""
    if max(math.prod(old), math.prod(new)) > _FEW_CELLS:
        return None
    return list(zip(_slices(old, new), _slices(new, old), strict=True))


def _slices(shape: Shape, other: Shape) -> list[int]:
    masks, stride = [1], 1
    for size, other_size in zip(reversed(shape), reversed(other), strict=True):
        shifts = range(0, size * stride, stride)
        if size == other_size:
            masks = [mask << shift for shift in shifts for mask in masks]
        else:
            copies = sum([1 << shift for shift in shifts])
            masks = [mask * copies for mask in masks]
        stride *= size
    return masks


def _by_arrays(masks: list[int], old: Shape, new: Shape) -> list[int]:
    width, images = math.prod(old), []
    removed = tuple(axis for axis, size in enumerate(new) if size < old[axis])
    for block in blocks(len(masks), max(width, math.prod(new)), _FLAGS_AT_A_TIME):
        flags = unpack_sets(as_sets(masks[block], width), width).reshape(*old, -1)
        moved = np.broadcast_to(flags.any(axis=removed, keepdims=True), (*new, flags.shape[-1]))
        images += pack_sets(moved.reshape(-1, flags.shape[-1])).tolist()
    return images
