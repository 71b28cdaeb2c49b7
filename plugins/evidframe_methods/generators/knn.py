"""The evidential k-nearest-neighbour rule."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from evidframe import BPAGenerator, Frame, RealMass, SourceModel, Sources, TrainingData
from evidframe.primitives import (
    Assignment,
    FloatArray,
    IntArray,
    WideArray,
    as_sets,
    between,
    singletons,
)
from evidframe_methods.generators.embedding import Embedding
from evidframe_methods.generators.sources import as_sources

_MAX_PAIRED = 1000  # rows of a class that its mean distance is taken over
_FARTHEST = 1e12  # the most that the logarithm of a mass falls by
_MAX_TREE_AXES = 8  # with more, a tree is slower than matrix products


@attrs.frozen(kw_only=True)
class EvidentialKnn(BPAGenerator[RealMass]):
    r"""Evidential kNN: each neighbour speaks for its class, the more weakly the farther it is.

    $$m_j(\{c_j\}) = \alpha \exp(-d_j^2 / \bar d_{c_j}^2), \quad m_j(\Theta) = 1 - m_j(\{c_j\})$$

    where $\bar d_c$ is the mean distance between the rows of class $c$, or between all rows if
    the class has no two that differ. The neighbours are fused by Dempster's rule into one source.
    Denoeux divides by the mean distance itself. It is squared here, so that the units cancel.

    Choose it for features that act together, and for ignorance far from the training rows.
    Distances are Euclidean. Two categories are 1 apart, and a missing value is as far as a
    training value of its feature is expected to be. Equal training rows are never parted: if
    only some of them fit among the k nearest, each speaks for that share of a neighbour.

    Attributes:
        k: How many neighbours speak; all rows, if there are fewer.
        alpha: The mass that a neighbour gives at distance 0.
        standardize: Divide each quantity by its deviation. Turn it off to measure plain distances
            between features that share a unit.

    Examples:
        >>> fitted = EvidentialKnn(k=1).fit([[0.0], [2.0], [6.0], [8.0]], list("aabb"))
        >>> fitted.sources([[2.0], [3.0], [30.0]]).masses[0].mass(fitted.frame.theta).round(3)
        array([0.05, 0.26, 1.  ])
    """

    name = "knn"
    citation = "After Denoeux (1995), the evidential k-nearest-neighbour rule"

    k: int = attrs.field(default=5, validator=between(1, 1000))
    alpha: float = attrs.field(default=0.95, validator=between(1e-6, 1 - 1e-6))
    standardize: bool = True

    def focal_sets(self, classes: int) -> int:
        return classes + self.k  # the neighbours take as much room as focal sets would

    def learn(self, data: TrainingData) -> SourceModel[RealMass]:
        from scipy.sparse import csr_array
        from sklearn.neighbors import NearestNeighbors

        embedding = Embedding.learn(data, standardize=self.standardize)
        # On an axis of its own, the blur of a training row counts in the search.
        blurs = np.sqrt(embedding.blur(data.features))
        points = np.column_stack([embedding.points(data.features), blurs])
        groups = attrs.evolve(data, features=points).by_class()
        reaches = np.array([_mean_distance(group) for group in groups])
        if not reaches.all():
            reaches = np.where(reaches > 0, reaches, _mean_distance(points) or 1)
        points, copies = np.unique(points, axis=0, return_inverse=True)
        counts = csr_array((np.ones(len(copies)), (copies, data.classes)))
        algorithm = "kd_tree" if points.shape[1] <= _MAX_TREE_AXES + 1 else "brute"
        index = NearestNeighbors(n_neighbors=min(self.k, len(points)), algorithm=algorithm)
        search = index.fit(points).kneighbors
        return _Neighbours(
            data.frame, embedding, search, points, counts, reaches, self.k, self.alpha
        )


def _mean_distance(points: FloatArray) -> float:
    """Over all pairs of rows, or of evenly spaced ones. The last axis is the root of the blur."""
    from scipy.spatial.distance import pdist

    if len(points) < 2:
        return 0.0
    sample = points[:: -(-len(points) // _MAX_PAIRED)]
    squares = pdist(sample[:, :-1], "sqeuclidean")
    if (blurs := sample[:, -1] ** 2).any():
        squares += np.add.outer(blurs, blurs)[np.triu_indices(len(sample), 1)]
    return float(np.sqrt(squares).mean())


@attrs.frozen(eq=False)
class _Neighbours:
    frame: Frame
    embedding: Embedding
    search: Callable[..., IntArray]
    points: FloatArray
    counts: Any  # Any: SciPy's sparse array of the rows of each class at each point
    reaches: FloatArray
    k: int
    alpha: float

    def sources(self, features: FloatArray) -> Sources[RealMass]:
        from scipy.special import exprel

        width, rows = self.frame.width, len(features)
        points = np.column_stack([self.embedding.points(features), np.zeros(rows)])
        blurs = self.embedding.blur(features)
        # A neighbour's weight is -ln(1 - m). Weights add up, in logarithms so that none underflows.
        logs = np.full((width, rows), -np.inf)
        seats = np.full(rows, float(self.k))
        for nearest in self.search(points, return_distance=False).T if rows else ():
            gaps, found = points - self.points[nearest], self.counts[nearest].tocoo()
            distances = np.sqrt(np.einsum("ra,ra->r", gaps, gaps) + blurs)
            sizes = np.bincount(found.row, found.data)
            shares, seats = (seats / sizes).clip(0, 1), seats - sizes
            at, classes = found.row, found.col
            with np.errstate(over="ignore", divide="ignore"):
                squares = np.minimum(np.square(distances[at] / self.reaches[classes]), _FARTHEST)
                log_voices = np.log(found.data * shares[at])
            log_masses = np.log(self.alpha) - squares
            log_weights = log_masses - np.log(exprel(np.log1p(-np.exp(log_masses))))
            logs[classes, at] = np.logaddexp(logs[classes, at], log_weights + log_voices)
        weights = np.exp(logs)
        odds = WideArray.exp(logs + weights) * exprel(-weights)  # exp(weight) - 1
        amounts = WideArray.concatenate([odds, WideArray(np.ones((1, rows)))])
        sets = as_sets([*singletons(width).tolist(), (1 << width) - 1], width)
        fused = Assignment(width, sets, amounts, distinct=width > 1).rescaled()
        return as_sources(self.frame, [fused], self.embedding.is_known(features)[None], ["knn"])
