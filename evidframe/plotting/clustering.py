"""The plot of a credal partition."""

# Any stands for matplotlib's options of style.

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import FloatArray
from evidframe.errors import DataError
from evidframe.plotting.figures import new_figure, plain
from evidframe.values.masses import OpenMass, RealMass

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARKERS = "osD^v"  # a new one each time the ten colours are used up
_MAX_NAMED = 12


def plot_partition(X: ArrayLike, masses: OpenMass | RealMass) -> Figure:
    """The rows of each cluster, the rows between clusters and the outliers, by `rough_partition`.

    A cluster's shaded area holds the rows that are surely in it, and its dashed line those that
    are possibly in it. More than two features are shown on their first two principal components.

    Args:
        X: The rows, as an array or a data frame of numbers.
        masses: Their credal partition, such as a clusterer's `masses_`.
    """
    from evidframe.sklearn import rough_partition

    rough = rough_partition(masses)
    points, (across, up) = _in_a_plane(X, len(masses), fitted_on=~rough.outliers)
    figure = new_figure(7, 4.4)
    axes = figure.subplots()
    size = float(np.clip(6000 / len(points), 1, 22))
    for at, cluster in enumerate(masses.frame):
        sure, colour = points[rough.lower[:, at]], f"C{at % 10}"
        _outline(axes, sure, facecolor=colour, alpha=0.15)
        _outline(axes, points[rough.upper[:, at]], edgecolor=colour, fill=False, linestyle="--")
        name = f"cluster {plain(cluster)}" if at < _MAX_NAMED else None
        _dots(axes, sure, name, s=size, c=colour, marker=_MARKERS[at // 10 % 5], lw=0)
    if len(between := points[rough.ambiguous]):
        _dots(axes, between, "between clusters", s=size, c="none", edgecolors="0.35", lw=0.7)
    if len(outliers := points[rough.outliers]):
        _dots(axes, outliers, "outliers", s=22, c="black", marker="x")
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    legend = figure.legend(loc="outside right upper", frameon=False)
    for handle in legend.legend_handles:
        handle.set(sizes=[22])  # type: ignore[union-attr]  # each entry is a scatter
    return figure


def _in_a_plane(X: ArrayLike, rows: int, fitted_on: ArrayLike) -> tuple[FloatArray, list[str]]:
    """Two coordinates for each row, and their names. Outliers do not choose the projection."""
    from sklearn.utils import check_array

    table: FloatArray = check_array(X, dtype=np.float64)
    if len(table) != rows:
        raise DataError(f"There are {len(table):,} rows but {rows:,} mass functions.")
    columns = getattr(X, "columns", [f"feature {at}" for at in range(table.shape[1])])
    names = list(map(plain, columns))
    if len(names) <= 2:
        return np.column_stack([table, np.arange(rows)])[:, :2], [*names, "row"][:2]
    inside = table[np.asarray(fitted_on)] if np.count_nonzero(fitted_on) > 1 else table
    mean = inside.mean(axis=0)
    directions = np.linalg.svd(inside - mean, full_matrices=len(inside) < 2)[2][:2]
    return (table - mean) @ directions.T, [f"principal component {at}" for at in (1, 2)]


def _dots(axes: Axes, points: FloatArray, name: str | None, **style: Any) -> None:
    axes.scatter(points[:, 0], points[:, 1], label=name, **style)


def _outline(axes: Axes, points: FloatArray, **style: Any) -> None:
    from scipy.spatial import ConvexHull

    if len(np.unique(points, axis=0)) > 2:
        spans = np.ptp(points, axis=0)
        square = (points - points[0]) / np.where(spans > 0, spans, 1)
        corners = ConvexHull(square, qhull_options="QJ").vertices  # QJ accepts points on a line
        axes.fill(*points[corners].T, **style)
