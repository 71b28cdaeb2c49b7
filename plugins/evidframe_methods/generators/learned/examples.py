"""The training rows, in the order that the parts of the generator rely on."""

from __future__ import annotations

import attrs
import numpy as np

from evidframe.primitives import IntArray, Numbers


@attrs.frozen(eq=False)
class Examples:
    """Encoded rows, shuffled so that the first few are always a stratified sample.

    Attributes:
        points: Shape `(rows, coordinates)`.
        classes: The number of each row's class.
        weights: How much each row counts in a loss. Their mean is 1.
        places: For each class of the frame, its number here.
    """

    points: Numbers
    classes: IntArray
    weights: Numbers
    places: IntArray

    @classmethod
    def shuffled(
        cls,
        points: Numbers,
        classes: IntArray,
        rng: np.random.Generator,
        weights: Numbers | None = None,
    ) -> Examples:
        weights = np.ones(len(classes)) if weights is None else weights / weights.mean()
        # Rows and classes are first sorted by content, so that neither the order of the rows nor
        # the names of the classes make a difference.
        order = np.lexsort([weights, *points.T, classes])
        groups = np.split(order, np.bincount(classes).cumsum()[:-1])
        ranked = sorted(range(len(groups)), key=lambda at: points[groups[at]].tobytes())
        order = np.concatenate([rng.permutation(groups[at]) for at in ranked])
        progress = np.concatenate([np.arange(len(groups[at])) / len(groups[at]) for at in ranked])
        order, places = order[np.argsort(progress, kind="stable")], np.argsort(ranked)
        return cls(points[order], places[classes[order]], weights[order], places)

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: slice) -> Examples:
        return Examples(self.points[rows], self.classes[rows], self.weights[rows], self.places)

    @property
    def class_count(self) -> int:
        return len(self.places)

    @property
    def class_shares(self) -> Numbers:
        """Each class's share of the weight."""
        return np.bincount(self.classes, self.weights) / float(self.weights.sum())

    @property
    def targets(self) -> Numbers:
        """Shape `(classes, rows)`, with 1 for each row's class."""
        return np.equal.outer(np.arange(self.class_count), self.classes).astype(np.float32)
