"""Ways to read and compare credal partitions, which have a mass function for each row."""

from typing import Literal, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from evidframe.errors import DataError, KindError, require_choice
from evidframe.primitives import (
    BoolArray,
    FloatArray,
    IntArray,
    as_sets,
    best_of,
    unpack_sets,
)
from evidframe.roles.features import frame_of_classes
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import OpenMass, RealMass

Partition: TypeAlias = OpenMass | RealMass
"""A batch with one axis, whose labels are the clusters."""


def hard_partition(masses: Partition) -> IntArray:
    """The most plausible cluster of each row, by its position in the frame.

    In a tie it is the first of them. A row with all its mass on ∅ gets -1.
    """
    plausibilities = _checked(masses).contour()
    return np.where(plausibilities.any(axis=1), best_of(plausibilities).argmax(axis=1), -1)


def fuzzy_partition(
    masses: Partition, by: Literal["plausibility", "pignistic"] = "plausibility"
) -> FloatArray:
    """Each row's degree of membership in each cluster, of shape `(rows, clusters)`.

    The degrees of a row sum to 1. They are equal for a row with all its mass on ∅.

    Args:
        masses: The credal partition.
        by: Whether to rescale the clusters' plausibilities, or take the pignistic probabilities.
    """
    require_choice("by", by, ("plausibility", "pignistic"))
    assignment = _checked(masses).assignment
    degrees = masses.contour() if by == "plausibility" else assignment.shares().T
    degrees = np.where(degrees.any(axis=1, keepdims=True), degrees, 1.0)
    return np.asarray(degrees / degrees.sum(axis=1, keepdims=True))


@attrs.frozen(eq=False)
class RoughPartition:
    """Which rows are surely, and which are possibly, in each cluster.

    Attributes:
        upper: The upper approximations, of shape `(rows, clusters)`: true where the cluster is
            one of those that the row may be in.
    """

    upper: BoolArray

    @property
    def lower(self) -> BoolArray:
        """The lower approximations: true where the cluster is the only one for the row."""
        return np.asarray(self.upper & (self.upper.sum(axis=1, keepdims=True) == 1))

    @property
    def ambiguous(self) -> BoolArray:
        """Which rows may be in several clusters."""
        return np.asarray(self.upper.sum(axis=1) > 1)

    @property
    def outliers(self) -> BoolArray:
        """Which rows are in no cluster."""
        return np.asarray(~self.upper.any(axis=1))


def rough_partition(
    masses: Partition, by: Literal["mass", "interval_dominance"] = "mass"
) -> RoughPartition:
    """Give each row a set of clusters: one, several, or none for an outlier.

    Args:
        masses: The credal partition.
        by: With `"mass"`, a row gets its focal set of greatest mass, or the union of those that
            tie. With `"interval_dominance"`, it gets every cluster whose plausibility reaches
            the largest belief in a cluster. That is more cautious, and finds no outliers.

    Examples:
        >>> from evidframe import Frame
        >>> by_set = {0: [0.8, 0.3, 0.1], (0, 1): [0.2, 0.7, 0.1], (): [0.0, 0.0, 0.8]}
        >>> rough = rough_partition(OpenMass(Frame.of([0, 1]), by_set))
        >>> rough.upper.tolist()
        [[True, False], [True, True], [False, False]]
        >>> rough.lower[:, 0].tolist(), rough.outliers.tolist()
        ([True, False, False], [False, False, True])
    """
    require_choice("by", by, ("mass", "interval_dominance"))
    assignment = _checked(masses).assignment
    sets, values = assignment.sets, assignment.values
    if by == "mass":
        chosen = np.bitwise_or.reduce(np.where(best_of(values.T).T, sets, 0), axis=0)
        return RoughPartition(unpack_sets(chosen, assignment.width).T)
    belief = (values * (assignment.sizes == 1)).max(axis=0)
    rivals = np.stack(np.broadcast_arrays(masses.contour(), belief[:, None]), axis=-1)
    return RoughPartition(best_of(rivals)[..., 0])


def partition_nonspecificity(masses: Partition) -> float:
    r"""How vague a credal partition into $c$ clusters is, from 0 to 1.

    $$\operatorname{mean}_i \Big( m_i(\emptyset)
        + \sum_{A \neq \emptyset} m_i(A) \frac{\log |A|}{\log c} \Big)$$

    To choose the number of clusters, fit each number with `focal_sets="pairs"` and take the one
    for which this is least. With `"simple"` it keeps falling as clusters are added.
    """
    assignment = _checked(masses).assignment
    logs = np.log(np.maximum(assignment.sizes, 1)) / np.log(max(assignment.width, 2))
    return float((assignment.values * np.where(assignment.sets == 0, 1, logs)).sum(axis=0).mean())


def credal_rand_index(first: Partition | ArrayLike, second: Partition | ArrayLike) -> float:
    """How consistent two partitions of the same rows are, from 0 to 1.

    For two rows, a partition gives masses to "in the same cluster", "in different clusters",
    "cannot tell", and ∅ if either row is an outlier. The index is 1 minus the conflict between
    the two partitions' masses, averaged over all pairs of rows. The time is linear in the rows.

    For hard partitions it is the Rand index. A vague partition contradicts nothing and scores
    high, so read the index together with `partition_nonspecificity`. This is the consistency
    form, after Denœux, Li and Sriboonchitta (2018), Evaluating and comparing soft partitions.

    Args:
        first: A credal partition, or a label for each row.
        second: The same for the other partition, which may have another number of clusters.

    Examples:
        >>> credal_rand_index([0, 0, 1, 1], ["a", "a", "a", "b"])
        0.5
    """
    one, two = _Pairs.of(first), _Pairs.of(second)
    rows, others = one.masses.shape[1], two.masses.shape[1]
    if rows != others or rows < 2:
        raise DataError(
            f"The partitions must be of the same rows, at least two, but they have {rows:,} and "
            f"{others:,} rows."
        )
    # Two rows are consistent if neither partition has an outlier among them, less the cases in
    # which one partition joins them and the other separates them.
    inside = one.masses.sum(axis=0) * two.masses.sum(axis=0)
    consistent = inside.sum() ** 2 - inside @ inside - one.split_by(two) - two.split_by(one)
    return float(np.clip(consistent / (rows * (rows - 1)), 0, 1))


@attrs.frozen(eq=False)
class _Pairs:
    """What a partition says about pairs of rows.

    Attributes:
        members: The clusters in each focal set other than ∅, of shape `(sets, clusters)`.
        masses: The masses of those sets, of shape `(sets, rows)`.
    """

    members: sparse.csr_array  # sparse, since a hard partition may have thousands of clusters
    masses: sparse.csr_array

    @classmethod
    def of(cls, partition: Partition | ArrayLike) -> "_Pairs":
        if isinstance(partition, MassFunction):
            width = _checked(partition).frame.width
            sets, amounts = partition.assignment.without_empty().by_set()
            members = unpack_sets(as_sets(sets, width), width).T
            return cls(sparse.csr_array(members), sparse.csr_array(amounts.array))
        frame, places = frame_of_classes(partition)
        cells = np.ones(len(places)), (places, np.arange(len(places)))
        return cls(sparse.eye_array(len(frame), dtype=bool, format="csr"), sparse.csr_array(cells))

    def split_by(self, other: "_Pairs") -> float:
        """The sum, over ordered pairs of rows, of "same" here times "different" in the other."""
        alone = self.masses[np.flatnonzero(self.members.sum(axis=1) == 1)]
        with_itself = (alone * alone).sum(axis=0) @ other._disjoint(other.masses)
        return float(other._disjoint(other.masses @ alone.T).sum() - with_itself)

    def _disjoint(self, amounts: sparse.csr_array) -> FloatArray:
        """For each column, the sum of the products of its amounts on sets that do not meet."""
        meeting = self.members @ self.members.T
        return np.asarray(amounts.sum(axis=0) ** 2 - (amounts * (meeting @ amounts)).sum(axis=0))


def _checked(masses: object) -> Partition:
    if not isinstance(masses, OpenMass | RealMass):
        raise KindError(
            f"A credal partition is a batch of OpenMass or RealMass, such as a clusterer's "
            f"masses_, not {type(masses).__name__}."
        )
    if len(masses.shape) != 1 or not len(masses) or not masses.frame.exclusive:
        raise DataError(
            f"A credal partition has one mass function for each row, on clusters that exclude one "
            f"another, but this has shape {masses.shape} on {masses.frame!r}."
        )
    return masses
