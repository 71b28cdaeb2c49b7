"""k-EVCLUS, which clusters by dissimilarities alone."""

# Any stands for what scikit-learn leaves untyped: tables of any library, and tags.

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from sklearn.metrics.pairwise import paired_distances
from sklearn.utils import check_random_state

from evidframe.errors import DataError, SettingError, TooLargeError, require_choice
from evidframe.primitives import FloatArray, IntArray, blocks
from evidframe.sklearn.clustering.base import (
    MAX_MASSES,
    CredalClusterer,
    FocalSets,
    require_number,
)
from evidframe.values.masses import OpenMass, RealMass

_METRICS = ("euclidean", "manhattan", "cosine", "precomputed")
_AGREEMENT_AT_D0 = 0.05
_PATIENCE = 15  # sweeps


class Evclus(CredalClusterer):
    r"""k-EVCLUS: finds masses that conflict as much as their rows are unlike.

    Each row $i$ is compared with some partners $j$. With $\kappa_{ij}$ the conflict between
    their masses and $d_{ij}$ their dissimilarity, the fit minimises the stress

    $$\frac{\sum (\kappa_{ij} - t_{ij})^2}{\sum t_{ij}^2},
        \qquad t_{ij} = 1 - 0.05^{(d_{ij} / d_0)^2}$$

    Choose it when there are only dissimilarities, which need not be distances. It gives no masses
    to new rows. After Denœux, Sriboonchitta and Kanjanatarakul (2016), Evidential clustering of
    large dissimilarity data.

    Args:
        n_clusters: The number of clusters.
        focal_sets: The sets that may get mass, as for `EvidentialCMeans`.
        metric: `"euclidean"`, `"manhattan"`, `"cosine"` or a function of two rows. With
            `"precomputed"`, `X` is the square table of dissimilarities.
        partners: How many other rows each row is compared with. They are drawn at random, which
            keeps time and memory linear in the rows. A table gives each row's partners by position.
        d0: Rows that are this unlike are almost surely in different clusters. By default it is
            the 0.9 quantile of the dissimilarities between partners.
        init: A batch of masses to start from. By default the starts are random.
        n_init: The number of random starts. The fit with the least stress is kept.
        max_iter: The most sweeps over the rows from one start.
        tol: Stop when the running mean of the relative change in the stress is this small, or
            when the stress has stopped falling. With 0, all `max_iter` sweeps are made.
        random_state: A seed for the partners and the starts, to make the result repeatable.

    Attributes:
        stress_: The stress of `masses_`. It is 0 for a perfect fit.
        d0_: The value of `d0` that was used.

    Examples:
        >>> unlike = [[0, 1, 9, 9], [1, 0, 9, 9], [9, 9, 0, 1], [9, 9, 1, 0]]
        >>> first, *others = Evclus(2, metric="precomputed", random_state=0).fit_predict(unlike)
        >>> [bool(label == first) for label in others]
        [True, False, False]
    """

    stress_: float
    d0_: float

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        focal_sets: FocalSets = "simple",
        metric: str | Callable[[FloatArray, FloatArray], float] = "euclidean",
        partners: int | ArrayLike = 100,
        d0: float | None = None,
        init: OpenMass | RealMass | None = None,
        n_init: int = 3,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.focal_sets = focal_sets
        self.metric = metric
        self.partners = partners
        self.d0 = d0
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the masses of the rows of `X`. `y` is ignored."""
        table = self._table(X, reset=True)
        if not callable(self.metric):
            require_choice("metric", self.metric, _METRICS)
        if self.d0 is not None:
            require_number("d0", self.d0, 0, above=True)
        if len(table) < 2:
            raise DataError("Evclus compares rows, so it needs more than 1 sample.")
        self._begin(len(table))
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        partners = self._partners(len(table), random)
        unlikeness = self._dissimilarities(table, partners)
        self.d0_ = _typical_largest(unlikeness) if self.d0 is None else float(self.d0)
        with np.errstate(over="ignore"):
            targets = -np.expm1(np.log(_AGREEMENT_AT_D0) * np.square(unlikeness / self.d0_))
        stress = _Stress((self._sets[:, None] & self._sets == 0).astype(float), partners, targets)
        starts = self._starts(len(table), random)
        fits = (stress.descend(start, self.max_iter, self.tol) for start in starts)
        best = min(fits, key=lambda fit: fit.stress)
        self.stress_ = best.stress
        self._finish(best.masses.T.copy(), best.sweeps, best.has_settled)
        return self

    def _partners(self, rows: int, random: np.random.Generator) -> IntArray:
        if np.ndim(self.partners) == 0:
            require_number("partners", self.partners, 1, whole=True)
            count = min(np.asarray(self.partners).item(), rows - 1)
            if rows * count > MAX_MASSES:
                raise TooLargeError(
                    f"{rows:,} rows with {count:,} partners each are more than the limit of "
                    f"{MAX_MASSES:,} pairs. Take fewer partners."
                )
            steps = [random.choice(rows - 1, count, replace=False) for _ in range(rows)]
            return np.asarray((np.arange(1, rows + 1)[:, None] + steps) % rows)
        given = np.asarray(self.partners)
        is_table = (
            given.ndim == 2 and len(given) == rows and given.size and given.dtype.kind in "iu"
        )
        if not is_table or ((given < 0) | (given >= rows) | (np.arange(rows) == given.T).T).any():
            raise SettingError(
                f"partners is a number, or a table that lists for each of the {rows} rows the "
                f"positions of other rows, from 0 to {rows - 1}."
            )
        return given.astype(np.int64)

    def _dissimilarities(self, table: FloatArray, partners: IntArray) -> FloatArray:
        if self.metric != "precomputed":
            unit = 1.0
            if self.metric == "euclidean":  # so that no square overflows or underflows
                unit = np.ldexp(0.5, np.frexp(np.abs(table).max())[1])
            rows = table / unit
            columns = [paired_distances(rows, rows[at], metric=self.metric) for at in partners.T]
            values: FloatArray = unit * np.column_stack(columns)
        elif len(table) == table.shape[1]:
            values = np.take_along_axis(table, partners, axis=1)
        else:
            raise DataError(
                f"With metric='precomputed', X is a square table of dissimilarities, but its "
                f"shape is {table.shape}."
            )
        if (flawed := ~np.isfinite(values) | (values < 0)).any():
            row, at = np.argwhere(flawed)[0]
            raise DataError(
                f"The dissimilarity of rows {row} and {partners[row, at]} is {values[row, at]:g}, "
                "but it must be finite and not negative."
            )
        return values

    def _starts(self, rows: int, random: np.random.Generator) -> Iterator[FloatArray]:
        if self.init is not None:
            yield self._given_masses(rows)
            return
        for _ in range(self.n_init):
            weights = random.random((rows, len(self._sets)))
            yield weights / weights.sum(axis=1, keepdims=True)

    def _given_masses(self, rows: int) -> FloatArray:
        start = self.init
        if not isinstance(start, OpenMass | RealMass) or start.shape != (rows,):
            raise SettingError(f"init is None, or a batch with {rows} mass functions.")
        assignment = start.reordered(self._frame).assignment
        masses = np.column_stack([assignment.on(mask) for mask in self._sets.tolist()])
        if not np.allclose(masses.sum(axis=1), 1):
            raise SettingError("init has mass on a set that focal_sets does not allow.")
        return masses

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


def _typical_largest(values: FloatArray) -> float:
    """The 0.9 quantile. If so many values are 0 that it is 0 too, the largest value."""
    return float(np.quantile(values, 0.9) or values.max() or 1)


def _only_wanders(stresses: list[float]) -> bool:
    """Whether the stress has stopped falling. With sampled partners it may never come to rest."""
    earlier, latest = stresses[-2 * _PATIENCE : -_PATIENCE], stresses[-_PATIENCE:]
    return len(stresses) > 2 * _PATIENCE and sum(latest) >= sum(earlier)


class _Fit(NamedTuple):
    masses: FloatArray
    stress: float
    sweeps: int
    has_settled: bool


@attrs.frozen(eq=False)
class _Stress:
    """The stress of masses of shape `(rows, sets)`, and the sweeps that lower it.

    Attributes:
        disjoint: 1 for each two sets that do not meet, and otherwise 0.
        partners: The rows that each row is compared with.
        targets: The conflict that it should have with each of them.
    """

    disjoint: FloatArray
    partners: IntArray
    targets: FloatArray

    def descend(self, masses: FloatArray, max_iter: int, tolerance: float) -> _Fit:
        """Sweep over the masses, in place, until the stress stops changing."""
        scale = float(np.square(self.targets).sum()) or 1.0
        stresses, change, has_settled = [self._squared_error(masses) / scale], 1.0, False
        while len(stresses) <= max_iter and not has_settled:
            stresses.append(self._sweep(masses) / scale)
            change = (change + abs(stresses[-2] - stresses[-1]) / (stresses[-2] + 1e-9)) / 2
            has_settled = tolerance > 0 and (change <= tolerance or _only_wanders(stresses))
        return _Fit(masses, self._squared_error(masses) / scale, len(stresses) - 1, has_settled)

    def _squared_error(self, masses: FloatArray) -> float:
        against, total = masses @ self.disjoint, 0.0
        for rows in blocks(len(masses), self.partners.shape[1] * len(self.disjoint)):
            conflicts = np.einsum("rps,rs->rp", against[self.partners[rows]], masses[rows])
            total += float(np.square(conflicts - self.targets[rows]).sum())
        return total

    def _sweep(self, masses: FloatArray) -> float:
        """Give each row in turn its best masses, and add up the squared errors that are left.

        The masses m sum to 1, so a row's errors are `gaps @ m`. Non-negative least squares with
        one more equation, for that sum, gives the best m divided by 1 plus its squared error.
        """
        against, total = masses @ self.disjoint, 0.0
        system = np.ones((self.partners.shape[1] + 1, len(self.disjoint)))
        gaps, goal = system[:-1], np.append(np.zeros(len(system) - 1), 1)
        for row, targets in enumerate(self.targets[..., None]):
            np.subtract(against.take(self.partners[row], axis=0), targets, out=gaps)
            solution, residual = nnls(system, goal, maxiter=30 * len(self.disjoint))
            share = 1 - residual**2  # the sum of the solution
            masses[row] = solution = solution / share
            against[row] = solution @ self.disjoint
            total += residual**2 / share
        return total
