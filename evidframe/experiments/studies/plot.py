"""The plot of a study of rules."""

import itertools
import math
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from evidframe.arrays import FloatArray, Numbers
from evidframe.experiments.statistics import mean_and_deviation
from evidframe.plotting.figures import new_figure, plain
from evidframe.text_table import Math

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Rules often coincide, and journals print in grey, so lines differ in more than colour.
_MARKERS, _DASHES = "os^Dv<>ph*", ("-", "--", "-.", ":")
_MAX_MARKED_POINTS = 25
_DECADES_FOR_LOG_SCALE = 3


def draw(
    axis: str,
    points: Sequence[object],
    rules: Sequence[str],
    quantities: Sequence[str],
    values: Numbers,
) -> "Figure":
    """A panel for each quantity, from values of shape (rules, quantities, points, trials)."""
    columns = 2 if len(quantities) == 4 else min(len(quantities), 3)
    rows, names = math.ceil(len(quantities) / columns), list(map(_label, rules))
    figure = new_figure(max(3.1 * columns, 4.2) + 1.6, max(2.6 * rows, 3.2))
    for at, quantity in enumerate(quantities):
        axes, panel = figure.add_subplot(rows, columns, at + 1), values[:, at]
        is_complex = bool(np.nan_to_num(panel.imag).any())
        title = f"modulus of {_label(quantity)}" if is_complex else _label(quantity)
        reals = np.abs(panel) if is_complex else panel.real
        axes.spines[["top", "right"]].set_visible(False)
        if len(points) == 1:
            _draw_boxes(axes, names, reals[:, 0])
            axes.set_ylabel(title)
        else:
            _draw_lines(axes, points, reals)
            axes.set(xlabel=_label(axis), ylabel=title)
    if len(points) > 1:
        figure.legend(figure.axes[0].lines, names, loc="outside right upper", frameon=False)
    return figure


def _label(name: str) -> str:
    return f"${name.latex}$" if isinstance(name, Math) else plain(name)


def _draw_boxes(axes: "Axes", names: Sequence[str], values: FloatArray) -> None:
    defined = [row[~np.isnan(row)] for row in values]
    axes.boxplot(defined, showmeans=True, showfliers=False)
    axes.set_xticks(range(1, len(names) + 1), names, rotation=30, ha="right")


def _draw_lines(axes: "Axes", points: Sequence[object], values: FloatArray) -> None:
    places = _places(axes, points)
    order = np.argsort(places)
    means, deviations = mean_and_deviation(values[:, order])
    errors = 2 * deviations / np.sqrt(np.maximum((~np.isnan(values[:, order])).sum(axis=-1), 1))
    styles = zip(itertools.cycle(_MARKERS), itertools.cycle(_DASHES))
    for mean, error, (marker, dash) in zip(means, errors, styles, strict=False):
        every = math.ceil(len(points) / _MAX_MARKED_POINTS)
        (line,) = axes.plot(
            places[order], mean, linestyle=dash, marker=marker, markevery=every, fillstyle="none"
        )
        if values.shape[-1] > 1:
            low, high = mean - error, mean + error
            axes.fill_between(places[order], low, high, color=line.get_color(), alpha=0.15, lw=0)


def _places(axes: "Axes", points: Sequence[object]) -> FloatArray:
    """Where the points lie along the horizontal axis, which is set up to suit them."""
    places = np.array([float(point) for point in points if isinstance(point, Real)])
    if len(places) < len(points) or not np.isfinite(places).all():
        axes.set_xticks(range(len(points)), [_label(str(point)) for point in points])
        return np.arange(len(points), dtype=float)
    is_even = np.allclose(np.diff(places), places[1] - places[0])
    if not is_even and 0 < places.min() <= places.max() / 10**_DECADES_FOR_LOG_SCALE:
        axes.set_xscale("log")
    elif all(isinstance(point, int) for point in points):
        axes.locator_params(axis="x", integer=True)
    return places
