"""One real mass function with few focal sets, as a dictionary from bitmask to mass.

At this size a Python loop is faster than one NumPy call. A function here returns None when its
answer does not fit this form, and the caller then uses the array kernels.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from evidframe._storage.bitsets import as_sets
from evidframe._storage.kernels.table import Table
from evidframe._storage.wide import WideArray

Small: TypeAlias = dict[int, float]

MAX_ENTRIES = 64
_MAX_PRODUCTS = 256
# Between these bounds no product or quotient of two values can leave the range of a double.
_LEAST, _MOST = 1e-150, 1e150


def of(entries: Mapping[int, object]) -> Small | None:
    """The entries that are not zero, if all are positive plain numbers."""
    if len(entries) > MAX_ENTRIES:
        return None
    small = {}
    for mask, value in entries.items():
        if type(value) is not float:
            if not isinstance(value, float | int):
                return None
            value = float(value)
        if _LEAST < value < _MOST:
            small[mask] = value
        elif value:
            return None
    return small


def intersect(left: Small, right: Small) -> Small | None:
    """Give each product to the intersection of its sets."""
    if len(left) * len(right) > _MAX_PRODUCTS:
        return None
    merged: Small = {}
    pairs = right.items()
    for a, x in left.items():
        for b, y in pairs:
            both = a & b
            if both in merged:
                merged[both] += x * y
            else:
                merged[both] = x * y
    for value in merged.values():
        if not _LEAST < value < _MOST:
            return None
    return merged


def scale(small: Small, factor: float) -> Small | None:
    """Multiply every amount."""
    scaled = {}
    for mask, value in small.items():
        scaled[mask] = value = value * factor
        if not _LEAST < value < _MOST:
            return None if factor else {}
    return scaled


def rescale(small: Small, *, keep_empty: bool) -> Small | None:
    """Divide the amounts by their total, with or without that of the empty set."""
    total, scaled = 0.0, {}
    for mask, value in small.items():
        if mask or keep_empty:
            total += value
    for mask, value in small.items():
        if mask or keep_empty:
            scaled[mask] = value / total
    return None if total > 1 and min(scaled.values()) <= _LEAST else scaled


def add(left: Small, right: Small) -> Small:
    """Add the amounts set by set."""
    merged = left.copy()
    for mask, value in right.items():
        merged[mask] = merged.get(mask, 0.0) + value
    return merged


def shares(small: Small, width: int) -> list[float]:
    """What each element gets when every amount is split equally within its set."""
    totals = [0.0] * width
    for mask, value in small.items():
        if mask:
            share = value / mask.bit_count()
            while mask:
                element = mask.bit_length() - 1
                totals[element] += share
                mask ^= 1 << element
    return totals


def to_table(smalls: Sequence[Small], width: int) -> Table:
    """One unmerged column with the entries of all."""
    sets = np.fromiter(itertools.chain.from_iterable(smalls), as_sets((), width).dtype)
    values = itertools.chain.from_iterable(map(dict.values, smalls))
    return Table(width, sets, WideArray(np.fromiter(values, float, len(sets))[:, None]))
