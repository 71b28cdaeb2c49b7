"""A radial basis function network that predicts sets of classes."""

import warnings

import attrs
import numpy as np

from evidframe import BPAGenerator, Frame, RealMass, SourceModel, Sources, TrainingData
from evidframe.errors import TooLargeError
from evidframe.primitives import (
    Assignment,
    FloatArray,
    IntArray,
    Sets,
    between,
    blocks,
    normalized_supports,
    pack_sets,
    singletons,
)
from evidframe_methods.generators.embedding import Embedding, commonest
from evidframe_methods.generators.sources import as_sources

_RIDGE = 1e-3
MAX_CLASSES = 128
_MAX_AMBIGUOUS = 32  # sets of several classes; enough for all those of five classes


@attrs.frozen(kw_only=True)
class RbfNetwork(BPAGenerator[RealMass]):
    r"""After Li, Han, Dezert and Yang: an RBF network, trained on sets of classes.

    A row is labelled with its class and with those that a Gaussian classifier finds nearly as
    likely. Logistic regression on units at k-means centres $v_j$ then gives each label a mass:

    $$m(A) \propto \exp\left(b_A + \sum_j w_{Aj} \, e^{-\|z - v_j\|^2 / 2 \sigma^2}\right)$$

    with $z$ the standardised row and $\sigma$ the median distance between the centres. The
    outline is theirs and the details are this library's. Only the 32 commonest sets of several
    classes become labels, and a missing value takes the mean of its feature.

    Choose it for one source from whole rows, with mass on the classes that overlap. It takes up to
    128 classes, and does not grow ignorant far from the training rows.

    Attributes:
        ambiguity: The share of the largest posterior at which a class joins a row's label.
        centres: The most centres for each label.
        inverse_penalty: scikit-learn's `C`; smaller gives smoother masses.

    Examples:
        >>> fitted = RbfNetwork().fit([[0], [1], [4], [5], [4], [5], [8], [9]], list("aaaabbbb"))
        >>> fitted.sources([[0], [4.5]]).masses[0].mass(("a", "b")).round(1)
        array([0., 1.])
    """

    name = "rbf"
    citation = "After Li, Han, Dezert and Yang (2024)"

    ambiguity: float = attrs.field(default=0.5, validator=between(1e-100, 1))
    centres: int = attrs.field(default=5, validator=between(1, 100))
    inverse_penalty: float = attrs.field(default=100.0, validator=between(1e-6, 1e6))

    def focal_sets(self, classes: int) -> int:
        if classes > MAX_CLASSES:
            raise TooLargeError(
                f"The weights of RbfNetwork grow with the square of the classes. It takes up to "
                f"{MAX_CLASSES}, not {classes}. Merge some, or choose the generator 'knn'."
            )
        return classes

    def learn(self, data: TrainingData) -> SourceModel[RealMass]:
        from scipy.spatial.distance import pdist

        data = data.rows(np.lexsort([data.classes, *data.features.T]))  # k-means goes by the order
        embedding = Embedding.learn(data, standardize=True)
        points = embedding.points(data.features)
        sets, labels = np.unique(self._labels(points, data), return_inverse=True)
        centres = np.vstack([self._centres(points[labels == at]) for at in range(len(sets))])
        distances = pdist(centres)
        width = np.median(distances[distances > 0]) if distances.any() else 1.0
        units = _Units(centres, float(width))
        weights, biases = self._regression(units(points), labels)
        return _Network(data.frame, embedding, units, weights, biases, sets)

    def _labels(self, points: FloatArray, data: TrainingData) -> Sets:
        groups = attrs.evolve(data, features=points).by_class()
        logs = np.array([_log_density(points, group) for group in groups])
        own = singletons(len(groups))[data.classes]
        labels = own | pack_sets(logs >= logs.max(axis=0) + np.log(self.ambiguity))
        sets, counts = np.unique(labels[labels != own], return_counts=True)
        return np.where(np.isin(labels, sets[commonest(counts, _MAX_AMBIGUOUS)]), labels, own)

    def _centres(self, points: FloatArray) -> FloatArray:
        from sklearn.cluster import KMeans

        points = points.round(6)  # k-means cannot tell closer points apart
        if len(distinct := np.unique(points, axis=0)) <= self.centres:
            return distinct
        centres: FloatArray = KMeans(self.centres, random_state=0).fit(points).cluster_centers_
        return centres

    def _regression(self, units: FloatArray, labels: IntArray) -> tuple[FloatArray, FloatArray]:
        """Weights `(labels, units)` and biases `(labels, 1)`."""
        from sklearn.linear_model import LogisticRegression

        if not labels.any():
            return np.zeros((1, units.shape[1])), np.zeros((1, 1))
        # For two labels scikit-learn fits only the difference, which doubles the penalty.
        is_binary = labels.max() == 1
        # Weighting every row weakens the penalty, whatever name a version has for that setting.
        row_weights = np.full(len(labels), self.inverse_penalty * (2.0 if is_binary else 1.0))
        model = LogisticRegression(solver="newton-cg", tol=1e-6)
        means = units.mean(axis=0)  # centred units converge much sooner
        with warnings.catch_warnings(action="ignore"):  # its line search warns at round-off
            model.fit(units - means, labels, sample_weight=row_weights)
        weights = np.vstack([model.coef_[:1] * 0, model.coef_]) if is_binary else model.coef_
        biases = np.append(0, model.intercept_) if is_binary else model.intercept_
        return weights, (biases - weights @ means)[:, None]


def _log_density(points: FloatArray, sample: FloatArray) -> FloatArray:
    """Under a Gaussian with the sample's covariance and a ridge, up to a shared constant."""
    mean = sample.mean(axis=0)
    _, lengths, axes = np.linalg.svd(sample - mean, full_matrices=False)  # suits wide tables too
    ratios = lengths**2 / max(len(sample) - 1, 1) / _RIDGE
    offsets = points - mean
    squares = np.square(offsets).sum(axis=1) - np.square(offsets @ axes.T) @ (ratios / (1 + ratios))
    logs: FloatArray = -(squares / _RIDGE + np.log1p(ratios).sum()) / 2
    return logs


@attrs.frozen(eq=False)
class _Units:
    centres: FloatArray
    width: float

    def __call__(self, points: FloatArray) -> FloatArray:
        from scipy.spatial.distance import cdist

        return np.exp(cdist(points, self.centres, "sqeuclidean") / (-2 * self.width**2))


@attrs.frozen(eq=False)
class _Network:
    frame: Frame
    embedding: Embedding
    units: _Units
    weights: FloatArray
    biases: FloatArray
    sets: Sets

    def sources(self, features: FloatArray) -> Sources[RealMass]:
        points = self.embedding.points(features)
        chunks = blocks(len(features), self.weights.shape[1])
        logs = np.hstack([self.weights @ self.units(points[rows]).T for rows in chunks])
        masses = normalized_supports(logs + self.biases)
        batch = Assignment(self.frame.width, self.sets, masses, distinct=True)
        return as_sources(self.frame, [batch], self.embedding.is_known(features)[None], ["rbf"])
