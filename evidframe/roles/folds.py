"""Stratified folds for what a model learns about itself from its own training rows."""

from __future__ import annotations

import numpy as np

from evidframe.arrays import IntArray


def stratified_splits(
    classes: IntArray, count: int, rng: np.random.Generator | None = None
) -> list[tuple[IntArray, IntArray]]:
    """The rows to train on and the rows to hold out, for up to `count` folds.

    The rows of each class are dealt out in turn, after a shuffle if `rng` is given. Unlike
    scikit-learn's splitters, it takes classes of any size, and never holds out a class's only row.
    """
    sizes = np.bincount(classes)
    order = np.lexsort([classes] if rng is None else [rng.random(len(classes)), classes])
    ranks = np.argsort(order) - (sizes.cumsum() - sizes)[classes]
    folds = np.where(sizes[classes] > 1, ranks % count, -1)
    held_out = (folds == fold for fold in range(folds.max() + 1))
    return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in held_out]
