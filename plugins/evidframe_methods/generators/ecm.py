"""Masses from clusters that are found without looking at the classes."""

import warnings
from collections.abc import Callable

import attrs
import numpy as np
from attrs.validators import optional

from evidframe import BPAGenerator, Frame, OpenMass, RealMass, SourceModel, Sources, TrainingData
from evidframe.errors import TooLargeError
from evidframe.primitives import FloatArray, IntArray, Sets, between, pack_sets, unpack_sets
from evidframe_methods.generators.embedding import Embedding
from evidframe_methods.generators.sources import as_sources

_MAX_CLASSES = 32


@attrs.frozen(kw_only=True)
class Ecm(BPAGenerator[RealMass]):
    r"""Evidential c-means: an unsupervised generator, in which the classes only name the clusters.

    It finds as many clusters as there are classes, and then pairs clusters with classes so that
    they overlap the most. With $d_A$ the distance from a row to the centre of the set $A$,

    $$m(A) \propto (|A|^\alpha d_A^2)^{-1 / (\beta - 1)}$$

    for single classes, pairs and Θ. The mass of being an outlier goes to Θ.

    Choose it when the classes form round, separate groups and their labels are unreliable. It
    gives one source from whole rows, for up to 32 classes, and treats categories and missing
    values as `knn` does. For rows without classes, use `evidframe.sklearn.EvidentialCMeans`.

    Attributes:
        alpha: A larger value takes mass away from sets of several classes.
        beta: A value near 1 gives nearly all the mass to one set. Larger ones spread it.
            By default it is 2, or less where the rows vary in many directions.
        standardize: Divide each quantity by its standard deviation. Set it if their units differ.

    Examples:
        >>> fitted = Ecm().fit([[0.0], [1.0], [8.0], [9.0]], list("aabb"))
        >>> masses = fitted.sources([[0.5], [4.5], [8.5], [500.0]]).masses[0]
        >>> masses.mass("a").round(1), masses.mass(("a", "b")).round(1)
        (array([1., 0., 0., 0.]), array([0., 1., 0., 1.]))
    """

    name = "ecm"
    citation = (
        "After Masson and Denoeux (2008), ECM: An evidential version of the fuzzy c-means algorithm"
    )

    alpha: float = attrs.field(default=1.0, validator=between(0, 20))
    beta: float | None = attrs.field(default=None, validator=optional(between(1.001, 50)))
    standardize: bool = False

    def focal_sets(self, classes: int) -> int:
        if classes > _MAX_CLASSES:
            raise TooLargeError(
                f"Ecm gives a mass to every pair of classes. It takes up to {_MAX_CLASSES} "
                f"classes, not {classes}. Merge some, or choose the generator 'knn'."
            )
        return classes * (classes + 1) // 2 + 1

    def learn(self, data: TrainingData) -> SourceModel[RealMass]:
        from scipy.optimize import linear_sum_assignment

        from evidframe.sklearn import EvidentialCMeans, fuzzy_partition

        embedding = Embedding.learn(data, standardize=self.standardize)
        # The last axis is where a new row's missing values add to its distance from every centre.
        points = np.column_stack([embedding.points(data.features), np.zeros(len(data.classes))])
        order = np.lexsort(points.T)  # so that the order of the rows cannot change the starts
        points, classes = points[order], data.classes[order]
        model = EvidentialCMeans(len(data.frame), alpha=self.alpha, beta=self.beta, random_state=0)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Number of distinct clusters")  # they then coincide
            memberships = fuzzy_partition(model.fit(points).masses_)
        # Classes take their turn as they occur in the rows, so that their names cannot break a tie.
        turns = np.argsort(np.unique(classes, return_index=True)[1])
        overlaps = [memberships[classes == place].sum(axis=0) for place in turns]
        clusters = linear_sum_assignment(overlaps, maximize=True)[1][np.argsort(turns)]
        return _NamedClusters(data.frame, embedding, model.predict_mass, clusters)


@attrs.frozen(eq=False)
class _NamedClusters:
    frame: Frame
    embedding: Embedding
    predict_mass: Callable[[FloatArray], OpenMass]
    clusters: IntArray  # the cluster of each class

    def sources(self, features: FloatArray) -> Sources[RealMass]:
        blurs = np.sqrt(self.embedding.blur(features))
        points = np.column_stack([self.embedding.points(features), blurs])
        found = self.predict_mass(points) if len(points) else OpenMass.vacuous(self.frame)
        masses = found.assignment.map_sets(self._as_classes)
        return as_sources(self.frame, [masses], self.embedding.is_known(features)[None], ["ecm"])

    def _as_classes(self, sets: Sets) -> Sets:
        classes = pack_sets(unpack_sets(sets, self.frame.width)[self.clusters])
        return np.where(classes, classes, self.frame.full)
