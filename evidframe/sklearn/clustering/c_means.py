"""Evidential c-means."""

# Any stands for what scikit-learn leaves untyped: tables of any library.

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from evidframe.errors import SettingError
from evidframe.primitives import FloatArray, IntArray, blocks, unpack_sets
from evidframe.sklearn.clustering.base import CredalClusterer, FocalSets, require_number
from evidframe.sklearn.clustering.partitions import hard_partition
from evidframe.values.masses import OpenMass

_FARTHEST = 1e110  # in the units of `_Scale`, so that costs stay finite
_CANCELLED = 1e-6  # a cost below this share of its terms has lost too many digits
_SAMPLE = 1000  # rows that the default of beta is judged on
_TINY = np.finfo(float).tiny


class EvidentialCMeans(CredalClusterer):
    r"""Evidential c-means (ECM): k-means that can say "between these" and "in none of them".

    Each cluster has a centre, and the centre of a set of clusters is the mean of theirs. With
    $d_{iA}$ the Euclidean distance from row $i$ to the centre of $A$, the fit minimises

    $$J = \sum_i \Big( \delta^2 m_i(\emptyset)^\beta
        + \sum_{A \neq \emptyset} |A|^\alpha d_{iA}^2 \, m_i(A)^\beta \Big)$$

    Choose it for rows of numbers in comparable units, and to give masses to new rows. After
    Masson and Denœux (2008), ECM: An evidential version of the fuzzy c-means algorithm.

    Args:
        n_clusters: The number of clusters.
        focal_sets: The sets that may get mass besides ∅ and the single clusters: `"simple"` for
            Θ, `"pairs"` for all pairs and Θ, `"full"` for all sets, or a list such as `[(0, 1)]`.
        alpha: A larger value takes mass away from sets of several clusters.
        beta: A value near 1 gives nearly all of a row's mass to one set. Larger ones spread it.
            By default it is 2, or less for rows that vary in many directions, where 2 would
            merge the centres.
        delta: A row that is farther than this from every centre is an outlier. By default it is
            twice the distance from the median within which 95% of the rows lie.
        init: The centres to start from, a row for each cluster. By default k-means finds them.
        n_init: How many times k-means is run for a start. The fit with the least J is kept.
        max_iter: The most iterations from one start.
        tol: Stop when no centre moves by more than this share of the spread of the rows.
        random_state: A seed for k-means, to make the result repeatable.

    Attributes:
        cluster_centers_: The centres, of shape `(clusters, features)`.
        objective_: The value of J.
        beta_: The value of `beta` that was used.
        delta_: The value of `delta` that was used.

    Examples:
        >>> rows = [[0.0], [0.2], [0.4], [2.7], [5.0], [5.2], [5.4]]
        >>> model = EvidentialCMeans(2, init=[[0.0], [5.0]]).fit(rows)
        >>> model.masses_.mass((0, 1)).round(1)
        array([0., 0., 0., 1., 0., 0., 0.])
        >>> model.predict_mass([[0.1], [100.0]]).mass(()).round(1)
        array([0., 1.])
    """

    cluster_centers_: FloatArray
    objective_: float
    beta_: float
    delta_: float

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        focal_sets: FocalSets = "pairs",
        alpha: float = 1.0,
        beta: float | None = None,
        delta: float | None = None,
        init: ArrayLike | None = None,
        n_init: int = 6,
        max_iter: int = 2000,
        tol: float = 1e-5,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.focal_sets = focal_sets
        self.alpha = alpha
        self.beta = beta
        self.delta = delta
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the centres, and the masses of the rows of `X`. `y` is ignored."""
        table = self._table(X, reset=True)
        require_number("alpha", self.alpha, 0, 20)
        if self.beta is not None:
            require_number("beta", self.beta, 1, 50, above=True)
        if self.delta is not None:
            require_number("delta", self.delta, 0, above=True)
        self._begin(len(table))
        self._scale = scale = _Scale.of(table)
        points = _lifted(scale.applied(table))
        self.beta_ = _safe_beta(points[:-2].T) if self.beta is None else float(self.beta)
        self.delta_ = 2 * scale.radius * scale.unit if self.delta is None else float(self.delta)
        members = unpack_sets(self._sets, self.n_clusters).T
        delta = min(max(self.delta_ / scale.unit, 1 / _FARTHEST), _FARTHEST)
        self._objective = objective = _Objective.of(members, self.alpha, self.beta_, delta)
        fits = (
            objective.descend(points, start, self.max_iter, self.tol * scale.radius)
            for start in self._starts(points)
        )
        best = min(fits, key=lambda fit: fit.value)
        self.cluster_centers_ = scale.undone(best.centres)
        self.objective_ = best.value * scale.unit * scale.unit
        self._finish(self._masses(points), best.iterations, best.has_settled)
        return self

    def predict_mass(self, X: Any) -> OpenMass:
        """The mass function of each new row, as one batch."""
        check_is_fitted(self)
        table = self._table(X, reset=False)
        self._require_room(len(table))
        return self._partition(self._masses(_lifted(self._scale.applied(table))))

    def predict(self, X: Any) -> IntArray:
        """The most plausible cluster of each new row."""
        return hard_partition(self.predict_mass(X))

    def _masses(self, points: FloatArray) -> FloatArray:
        centres = self._scale.applied(self.cluster_centers_)
        return np.hstack([masses for _, masses, _ in self._objective.masses(points, centres)])

    def _starts(self, points: FloatArray) -> Iterator[FloatArray]:
        if self.init is not None:
            yield self._scale.applied(self._given_centres())
            return
        from sklearn.cluster import k_means

        # k-means spends a cluster on a single far row, so every other run leaves those out.
        rows, is_near = points[:-2].T, points[-2] <= (2 * self._scale.radius) ** 2
        pools = rows[is_near] if is_near.sum() >= self.n_clusters else rows, rows
        random, seen = check_random_state(self.random_state), set()
        for run in range(self.n_init):
            centres, _, inertia = k_means(pools[run % 2], self.n_clusters, random_state=random)
            if (key := f"{inertia:.4e}") not in seen:
                seen.add(key)
                yield centres

    def _given_centres(self) -> FloatArray:
        shape = self.n_clusters, self.n_features_in_
        try:
            centres = np.asarray(self.init, dtype=float)
        except (TypeError, ValueError):
            centres = np.empty(0)
        if centres.shape != shape or not np.isfinite(centres).all():
            raise SettingError(
                f"init is None, or a table of finite numbers with {shape[0]} rows (clusters) and "
                f"{shape[1]} columns (features), not {self.init!r:.60}."
            )
        return centres


@attrs.frozen(eq=False)
class _Scale:
    """Moves the median to 0 and the rows to a size near 1, so that the units cannot matter.

    Attributes:
        origin: The median of each feature.
        unit: A power of 2, by which division is exact.
        radius: How many units from the origin 95% of the rows lie within.
    """

    origin: FloatArray
    unit: float
    radius: float

    @classmethod
    def of(cls, table: FloatArray) -> _Scale:
        columns = np.ascontiguousarray(table.T)
        origin = np.partition(columns, len(table) // 2)[:, len(table) // 2]
        offsets = np.abs(columns / 2 - origin[:, None] / 2).max(axis=0)
        unit = float(np.ldexp(0.5, np.frexp(_most(offsets))[1]))
        lengths = np.linalg.norm(cls(origin, unit, 1).applied(columns.T), axis=1)
        return cls(origin, unit, _most(lengths))

    def applied(self, table: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.clip((table - self.origin) / self.unit, -_FARTHEST, _FARTHEST)

    def undone(self, points: FloatArray) -> FloatArray:
        return points * self.unit + self.origin


def _most(sizes: FloatArray) -> float:
    """The size that 95% of those above 0 do not exceed."""
    return float(np.quantile(sizes[sizes > 0], 0.95, method="lower")) if sizes.any() else 1.0


def _safe_beta(rows: FloatArray) -> float:
    """2, or half the way from 1 to the power at which all centres are drawn to the mean.

    In fuzzy c-means that power is 1 / (1 - 2λ), where λ is the largest share that one axis has in
    the squared directions of the rows. After Yu, Cheng and Huang (2004).
    """
    if len(rows) > _SAMPLE:
        rows = rows[np.random.default_rng(0).choice(len(rows), _SAMPLE, replace=False)]
    directions = normalize(rows)
    share = np.linalg.norm(directions, 2) ** 2 / max(np.square(directions).sum(), 1)
    return float(1 + share / (1 - 2 * share)) if 0 < share < 1 / 3 else 2.0


def _lifted(rows: FloatArray) -> FloatArray:
    """A column `(x, |x|², 1)` for each row, so that one matrix product gives all the costs."""
    points = np.ones((rows.shape[1] + 2, len(rows)))
    points[:-2] = rows.T
    points[-2] = np.einsum("fr,fr->r", points[:-2], points[:-2])
    return points


class _Fit(NamedTuple):
    centres: FloatArray
    value: float
    iterations: int
    has_settled: bool


@attrs.frozen(eq=False)
class _Objective:
    """J, and the two steps that lower it. The first set is ∅, and points are `_lifted`.

    Attributes:
        averaging: Turns the centres of the clusters into those of the sets.
        penalties: A column with `|A|**alpha` for each set, and 0 for ∅.
        beta: The power of the masses.
        delta: The distance of ∅ from every point.
    """

    averaging: FloatArray
    penalties: FloatArray
    beta: float
    delta: float

    @classmethod
    def of(cls, members: ArrayLike, alpha: float, beta: float, delta: float) -> _Objective:
        sizes = np.sum(members, axis=1, keepdims=True, dtype=float)
        return cls(members / np.maximum(sizes, 1), sizes**alpha * (sizes > 0), beta, delta)

    def descend(
        self, points: FloatArray, centres: FloatArray, max_iter: int, tolerance: float
    ) -> _Fit:
        """Alternate the two steps until the centres stop moving."""
        iterations, has_settled = 0, False
        while iterations < max_iter and not has_settled:
            move = self._move(points, centres)
            centres, iterations = centres + move, iterations + 1
            has_settled = bool(np.linalg.norm(move, axis=1).max() < tolerance)
        value = sum(part for _, _, part in self.masses(points, centres))
        return _Fit(centres, value, iterations, has_settled)

    def masses(
        self, points: FloatArray, centres: FloatArray
    ) -> Iterator[tuple[FloatArray, FloatArray, float]]:
        """Blocks of points, each with its best masses for these centres and its part of J."""
        middles = self.averaging @ centres
        terms = [-2 * middles, np.ones(len(middles)), (middles * middles).sum(axis=1)]
        to_costs = self.penalties * np.column_stack(terms)
        to_costs[0, -1] = self.delta**2
        doubtful = _CANCELLED * self.penalties.max()
        for block in blocks(points.shape[1], len(middles)):
            part = points[:, block]
            costs = to_costs @ part
            least = costs.min(axis=0)
            # The product above subtracts, which loses digits for a row that is almost on a centre.
            if len(close := np.flatnonzero(least <= doubtful * part[-2])):
                costs[:, close] = self._exact_costs(middles, part[:-2, close].T)
                least[close] = costs[:, close].min(axis=0)
            masses = np.divide(least, costs, out=costs)
            if self.beta != 2:
                masses **= 1 / (self.beta - 1)
            largest = 1 / masses.sum(axis=0)
            masses *= largest
            yield part, masses, float(least @ largest ** (self.beta - 1))

    def _exact_costs(self, middles: FloatArray, rows: FloatArray) -> FloatArray:
        """The costs without cancellation. Sets whose centre is the row share all its mass."""
        costs = self.penalties * cdist(middles, rows, "sqeuclidean")
        costs[0] = self.delta**2
        return np.where(costs.all(axis=0), costs, np.where(costs, np.inf, _TINY))

    def _move(self, points: FloatArray, centres: FloatArray) -> FloatArray:
        """The step to the centres that are best for the masses that these centres give."""
        sums = np.zeros((len(self.averaging), len(points)))
        for part, masses, _ in self.masses(points, centres):
            masses **= self.beta
            sums += masses @ part.T
        pulls = self.averaging.T @ (self.penalties * sums[:, :-2])
        stiffness = self.averaging.T @ (self.penalties * sums[:, -1:] * self.averaging)
        # The ridge leaves a cluster without mass where it is, and does not shift the fixed point.
        ridge = np.diag(1e-13 * stiffness.diagonal() + 1e-200)
        return np.linalg.solve(stiffness + ridge, pulls - stiffness @ centres).astype(float)
