"""Take a batch apart into groups of rows, and put their results together again."""

import math
from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from evidframe._storage import Assignment, concatenate
from evidframe.arrays import BoolArray, IntArray, Shape
from evidframe.errors import TotalConflictError
from evidframe.roles.kinds import Mass

Part: TypeAlias = tuple[IntArray, Callable[[], Assignment]]
"""Some rows of the flattened batch, and the function that computes their result."""


def alike_rows(features: BoolArray | IntArray) -> list[IntArray]:
    """The groups of rows that agree in every one of some features, of shape `(features, rows)`."""
    varying = features[(features != features[:, :1]).any(axis=1)]
    if not len(varying):
        return [np.arange(features.shape[1])] if features.shape[1] else []
    order = np.lexsort(np.packbits(varying, axis=0) if varying.dtype == bool else varying)
    ordered = varying[:, order]
    return np.split(order, np.flatnonzero((ordered[:, 1:] != ordered[:, :-1]).any(axis=0)) + 1)


def some_rows(mass: Mass, rows: IntArray) -> Mass:
    """Rows of the flattened batch."""
    if rows.ndim and mass.shape == rows.shape and (rows[1:] > rows[:-1]).all():
        return mass
    return mass.from_assignment(mass.frame, mass.assignment.take(rows))


def assembled(parts: Iterable[Part], width: int, shape: Shape) -> Assignment:
    """One batch from the results of its parts. A row that is in no part is vacuous.

    Raises:
        TotalConflictError: For the rows of all parts that raised it.
    """
    results, places = [], np.full(math.prod(shape), -1)
    conflicted, count = np.zeros(len(places), dtype=bool), 0
    for rows, compute in parts:
        try:
            results.append(compute().broadcast_to(rows.shape))
        except TotalConflictError as error:
            conflicted[rows] = error.where
        places[rows], count = np.arange(count, count + len(rows)), count + len(rows)
    if conflicted.any():
        raise TotalConflictError(conflicted.reshape(shape))
    if count < len(places) or not results:
        results.append(Assignment.vacuous(width))
        places[places < 0] = count
    elif len(results) == 1 and shape == places.shape and (places[1:] > places[:-1]).all():
        return results[0]
    return concatenate(results).take(places.reshape(shape))
