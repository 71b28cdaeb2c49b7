"""Assemble assignments from numbers, by the quickest route for one mass and for a batch."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from evidframe._storage import Assignment
from evidframe.arrays import FloatArray, Sets

# Any: a float for one mass function and an array for a batch, which formulas treat alike.
Column: TypeAlias = Sequence[Any] | FloatArray
"""A number for each label or set: a short list of floats, or an array of shape `(n, *batch)`."""

FEW_NUMBERS = 64
"""Up to this many numbers, a Python loop is quicker than a NumPy call."""


def on_sets(width: int, sets: Sequence[int] | Sets, amounts: Column) -> Assignment:
    """Amounts on sets that are all different."""
    if type(amounts[0]) is not float:
        return Assignment(width, sets, amounts, distinct=True)
    entries = dict(zip(sets, amounts, strict=True))
    if 0.0 in amounts:
        entries = {mask: amount for mask, amount in entries.items() if amount}
    return Assignment.of(width, entries)


def on_all_subsets(amounts: FloatArray) -> Assignment:
    """Amounts of shape `(2**width, *batch)`, in the order of the bitmasks."""
    if amounts.ndim > 1 or len(amounts) > FEW_NUMBERS:
        return Assignment.from_dense(amounts)
    return on_sets(len(amounts).bit_length() - 1, range(len(amounts)), amounts.tolist())


def total(numbers: Column) -> Any:  # Any: as in `Column`
    """The sum over the labels."""
    return numbers.sum(axis=0) if isinstance(numbers, np.ndarray) else sum(numbers)


def in_any_row(flags: Any) -> bool:  # Any: a bool for one mass, an array for a batch
    """Whether a condition holds somewhere."""
    return flags if type(flags) is bool else bool(np.count_nonzero(flags))


@functools.lru_cache(16)
def single_labels(width: int) -> tuple[int, ...]:
    """The bitmask of each label."""
    return tuple(1 << element for element in range(width))


@functools.lru_cache(256)
def certainty(width: int, mask: int) -> Assignment:
    """An amount of 1 on one set."""
    return Assignment.of(width, {mask: 1.0})
