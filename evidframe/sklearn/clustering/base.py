"""What the clusterers share: their focal sets, their checks and their results."""

# Any stands for what scikit-learn leaves untyped: tables of any library.

import itertools
import math
import numbers
import warnings
from collections.abc import Collection, Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from evidframe.errors import DataError, SettingError, TooLargeError, require_choice
from evidframe.primitives import Assignment, FloatArray, IntArray, Sets, as_sets
from evidframe.roles.features import unmasked
from evidframe.sklearn.clustering.partitions import hard_partition
from evidframe.sklearn.typed_bases import BaseEstimator, ClusterMixin
from evidframe.values.frames import Frame
from evidframe.values.masses import OpenMass

FocalSets: TypeAlias = Literal["simple", "pairs", "full"] | Collection[Collection[int]]
"""The name of a family of sets of clusters, or a list of sets."""

MAX_SETS = 2**13
MAX_MASSES = 2**27


class CredalClusterer(ClusterMixin, BaseEstimator):
    """A clusterer whose result is a credal partition: a mass function for each row.

    Attributes:
        masses_: The credal partition, as a batch on the labels 0, 1, ...
        labels_: The most plausible cluster of each row. See `hard_partition`.
        n_iter_: The number of iterations that the best start took.
    """

    n_clusters: int
    focal_sets: FocalSets
    n_init: int
    max_iter: int
    tol: float
    n_features_in_: int
    feature_names_in_: NDArray[Any]
    masses_: OpenMass
    labels_: IntArray
    n_iter_: int

    def _table(self, X: Any, *, reset: bool) -> FloatArray:
        cells = unmasked(X) if isinstance(X, np.ma.MaskedArray) else X
        table: FloatArray = validate_data(
            self, cells, reset=reset, dtype=np.float64, ensure_all_finite=False
        )
        if not np.isfinite(table).all():
            row, column = np.argwhere(~np.isfinite(table))[0]
            name = getattr(self, "feature_names_in_", range(table.shape[1]))[column]
            raise DataError(
                f"Column {name!r} is missing (NaN) or infinite in row {row}. "
                f"{type(self).__name__} needs every value, so drop the row or fill it in."
            )
        return table

    def _begin(self, rows: int) -> None:
        """Check the shared settings, and fix the frame and the focal sets."""
        require_number("n_clusters", self.n_clusters, 1, whole=True)
        require_number("n_init", self.n_init, 1, whole=True)
        require_number("max_iter", self.max_iter, 0, whole=True)
        require_number("tol", self.tol, 0)
        if rows < self.n_clusters:
            raise DataError(f"n_samples={rows} is too few rows for {self.n_clusters} clusters.")
        self._frame = Frame.of(range(self.n_clusters))
        self._sets = _bitmasks(self._frame, self.focal_sets)
        self._require_room(rows)

    def _require_room(self, rows: int) -> None:
        if len(self._sets) * rows > MAX_MASSES:
            raise TooLargeError(
                f"{rows:,} rows with {len(self._sets):,} focal sets each are more than the limit "
                f"of {MAX_MASSES:,} masses. Take fewer rows, or focal_sets='simple'."
            )

    def _partition(self, masses: FloatArray) -> OpenMass:
        """The batch with these masses, of shape `(sets, rows)`."""
        assignment = Assignment(self._frame.width, self._sets, masses, distinct=True)
        return OpenMass.from_assignment(self._frame, assignment)

    def _finish(self, masses: FloatArray, iterations: int, has_settled: bool) -> None:
        self.masses_, self.n_iter_ = self._partition(masses), iterations
        self.labels_ = hard_partition(self.masses_)
        if not has_settled and self.tol and self.max_iter:
            advice = f"had not settled after {iterations} iterations. Raise max_iter or tol."
            warnings.warn(f"{type(self).__name__} {advice}", ConvergenceWarning, stacklevel=3)


def _bitmasks(frame: Frame, family: FocalSets) -> Sets:
    """The empty set, the single clusters and then the family's other sets, each listed once."""
    clusters = range(len(frame))
    others: Iterable[int]
    if isinstance(family, str) or not isinstance(family, Iterable):
        require_choice("focal_sets", family, ("simple", "pairs", "full"))
        pairs = itertools.combinations(clusters, 2) if family == "pairs" else ()
        others = itertools.chain(map(frame.encode, pairs), [frame.full])
        others = range(frame.full + 1) if family == "full" else others
    else:
        others = map(frame.encode, family)
    singles = (1 << cluster for cluster in clusters)
    listed = itertools.islice(itertools.chain([0], singles, others), 2 * MAX_SETS + 2)
    if len(sets := list(dict.fromkeys(listed))) > MAX_SETS:
        raise TooLargeError(
            f"These focal sets on {len(frame):,} clusters are more than the limit of {MAX_SETS:,}. "
            "Take fewer clusters or a smaller family of sets, such as focal_sets='simple'."
        )
    return as_sets(sets, frame.width)


def require_number(
    name: str,
    value: object,
    low: float,
    high: float = math.inf,
    *,
    whole: bool = False,
    above: bool = False,
) -> None:
    """Refuse a parameter outside a range. With `above`, the lower end is outside it too."""
    kind = numbers.Integral if whole else numbers.Real
    if not (isinstance(value, kind) and low <= float(value) <= high) or (above and value == low):
        span = f"above {low:g}" if above else f"of at least {low:g}"
        span += f" and at most {high:g}" if high < math.inf else ""
        raise SettingError(f"{name} is a {'whole ' * whole}number {span}, not {value!r:.60}.")
