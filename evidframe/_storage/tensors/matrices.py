"""Sums over sets as products with matrices, which are kept on each device while they are small."""

import functools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from evidframe._storage.bitsets import set_sizes, unpack_sets
from evidframe._storage.kernels.dense import superset_sums
from evidframe._storage.tensors.functions import from_numpy
from evidframe.arrays import Numbers, Sets

Plan: TypeAlias = Callable[[Sets, int], Numbers]
"""Takes sets and the width of their frame, and gives a matrix with a column for each set."""

_MAX_KEPT_SETS = 2**10


def times(plan: Plan, sets: Sets, width: int, amounts: Tensor) -> Tensor:
    """The plan's matrix times amounts of shape `(sets, rows)`."""
    if sets.dtype == object or len(sets) > _MAX_KEPT_SETS:
        matrix = from_numpy(plan(sets, width), amounts.device)
    else:
        matrix = _kept(plan, sets.tobytes(), width, amounts.device)
    return (matrix.to(amounts.dtype) if amounts.is_complex() else matrix).mm(amounts)


@functools.lru_cache(maxsize=64)
def _kept(plan: Plan, sets: bytes, width: int, device: torch.device) -> Tensor:
    with torch.inference_mode(False):  # or a later call could not train with it
        return from_numpy(plan(np.frombuffer(sets, dtype=np.int64), width), device)


def equal_shares(sets: Sets, width: int) -> Numbers:
    """Splits each amount equally among the elements of its set."""
    return unpack_sets(sets, width) / np.maximum(set_sizes(sets), 1)


def commonalities(sets: Sets, width: int) -> Numbers:
    """Gives each subset the total of its supersets."""
    return superset_sums(np.eye(1 << width)[:, sets])


def inversion(sets: Sets, width: int) -> Numbers:
    """Gives back the amounts whose commonalities these are."""
    return superset_sums(np.eye(1 << width)[:, sets], inverse=True)
