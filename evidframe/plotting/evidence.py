"""Plots of mass functions and of their fusion."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import align
from evidframe.arrays import FloatArray, Numbers
from evidframe.errors import SettingError
from evidframe.pipeline import FusionResult
from evidframe.plotting.figures import figure_of_rows, new_figure, plain
from evidframe.values.display import in_reading_order, reading_key
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_ROWS = 30
_MAX_LINES = 8
_MAX_ARROWS = 10
_MAX_MAPS = 23
_MAX_ANNOTATED = 12
_MAX_ARRIVALS = 100


def plot_masses(masses: MassFunction | Mapping[str, MassFunction]) -> Figure:
    """The masses of one function as bars, or of several named ones as a shaded table.

    Complex masses show their moduli. Of many focal sets it shows the 30 largest.
    """
    named = {"mass": masses} if isinstance(masses, MassFunction) else masses
    frame = _single(next(iter(named.values()))).frame
    aligned = align([_single(mass).reordered(frame) for mass in named.values()])
    values, sets = np.abs(aligned.values), aligned.sets.tolist()
    shown = sorted(_largest(values.max(axis=1), _MAX_ROWS), key=lambda at: reading_key(sets[at]))
    names = [plain(frame.describe(sets[at]), 44) for at in shown]
    title = "Moduli of the masses" if aligned.amounts.is_complex else "Masses"
    title += _of_many(len(shown), len(sets), "focal sets")
    if len(named) > 1:
        return _shaded_table(values[shown], names, list(map(plain, named)), title, "Blues")
    figure, axes = figure_of_rows(names, title)
    axes.bar_label(axes.barh(range(len(shown)), values[shown, 0]), fmt="%.3g", padding=3)
    axes.set_xlim(0, 1.15 * values.max())
    return figure


def plot_intervals(mass: MassFunction) -> Figure:
    """For each label, a bar from its belief to its plausibility, and a dot at its BetP."""
    frame, upper = _single(mass).frame, mass.contour()
    shown = sorted(_largest(upper, _MAX_ROWS))
    lower = np.array([mass.bel(frame.labels[at]) for at in shown])
    title = "Belief intervals" + _of_many(len(shown), len(frame), "labels")
    figure, axes = figure_of_rows([plain(frame.labels[at]) for at in shown], title)
    places = range(len(shown))
    axes.barh(
        places, upper[shown] - lower, 0.5, lower, color="#a6c8e4", label="belief to plausibility"
    )
    if upper.any():
        axes.plot(mass.pignistic()[shown], places, "o", color="C0", label="BetP", clip_on=False)
    axes.set_xlim(0, 1)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def plot_distances(matrix: ArrayLike, names: Sequence[str] | None = None) -> Figure:
    """The matrix of a pairwise measure, such as `JousselmeDistance().matrix(sources)`."""
    distances = np.asarray(matrix, dtype=float)
    if distances.ndim != 2:
        raise SettingError(f"This plot takes one matrix, not an array of shape {distances.shape}.")
    labels = list(map(plain, names or range(1, len(distances) + 1)))
    return _shaded_table(distances, labels, labels, "Distances between the sources", "Oranges")


# Any: of any kinds of mass.
def plot_arrival(result: FusionResult[Any, Any], names: Sequence[str] | None = None) -> Figure:
    """Belief as the sources arrive in their order: a line for belief, a band up to plausibility.

    It draws the eight labels that are ever most believed. A total conflict leaves a gap.
    """
    frame, count = _single(result.sources[0]).frame, len(result.sources)
    arrived = np.unique(np.linspace(1, count, _MAX_ARRIVALS).round().astype(int))
    partial = result.restricted(np.arange(count)[:, None] < arrived)
    gaps = np.where(partial.undefined, np.nan, 1)
    lower = np.array([partial.fused.bel(label) for label in frame]) * gaps
    upper = partial.fused.contour().T * gaps
    shown = sorted(_largest(np.nan_to_num(lower + upper / 1000).max(axis=1), _MAX_LINES))

    figure = new_figure(7.5, 3.6)
    axes = figure.subplots()
    lines = [axes.plot(arrived, lower[at], marker="o", markersize=4)[0] for at in shown]
    for at, line in zip(shown, lines, strict=True):
        axes.fill_between(arrived, lower[at], upper[at], color=line.get_color(), alpha=0.12, lw=0)
    if count <= _MAX_ROWS:
        ticks = list(map(plain, names or arrived))
        axes.set_xticks(arrived, ticks, **_slanted(ticks, 60))
    title = "Belief as the sources arrive" + _of_many(len(shown), len(frame), "labels")
    axes.set(title=title, ylim=(-0.03, 1.03), ylabel="belief, and up to plausibility")
    labels = [plain(frame.labels[at]) for at in shown]
    figure.legend(lines, labels, loc="outside right center", frameon=False)
    return figure


def plot_complex(mass: MassFunction) -> Figure:
    """Each complex mass as a line from the origin of the plane, for the ten largest."""
    masks, amounts = in_reading_order(_single(mass).assignment)
    shown = sorted(_largest(np.abs(amounts.array), _MAX_ARROWS))
    values = amounts.array[shown]
    figure = new_figure(7, 4.2)
    axes = figure.subplots()
    axes.axhline(0, color="0.8", linewidth=1)
    axes.axvline(0, color="0.8", linewidth=1)
    lines = [axes.plot([0, z.real], [0, z.imag], marker="o", markevery=[1])[0] for z in values]
    title = "Complex masses" + _of_many(len(shown), len(masks), "focal sets")
    axes.set(title=title, xlabel="real part", ylabel="imaginary part")
    axes.set_aspect("equal", adjustable="datalim")
    labels = [plain(mass.frame.describe(masks[at])) for at in shown]
    figure.legend(lines, labels, loc="outside right center", frameon=False)
    return figure


def plot_maps(batch: MassFunction) -> Figure:
    """For a batch with two axes, a map of each label's belief, and one of the mass of Θ."""
    if len(batch.shape) != 2:
        raise SettingError(f"A map needs a batch with two axes, not of shape {batch.shape}.")
    frame: Frame = batch.frame
    shown = sorted(_largest(batch.contour().mean(axis=(0, 1)), _MAX_MAPS))
    maps = {f"Bel({plain(frame.labels[at], 20)})": batch.bel(frame.labels[at]) for at in shown}
    maps["ignorance"] = batch.commonality(frame.theta)
    columns = min(len(maps), 4 if len(maps) <= 12 else 6)
    rows = math.ceil(len(maps) / columns)
    figure = new_figure(2.3 * columns + 1, 2.4 * rows)
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes, (title, values) in zip(panels, maps.items(), strict=False):
        image = axes.imshow(np.asarray(values), vmin=0, vmax=1)
        axes.set(title=title, xticks=[], yticks=[])
    for axes in panels[len(maps) :]:
        axes.set_axis_off()
    figure.colorbar(image, ax=panels, shrink=0.8 / rows**0.5)
    return figure


def _single(mass: MassFunction) -> MassFunction:
    if mass.shape:
        raise SettingError(f"This plot takes one mass function; index the batch {mass.shape}.")
    return mass


def _largest(values: Numbers, most: int) -> list[int]:
    places: list[int] = np.argsort(-values, kind="stable")[:most].tolist()
    return places


def _of_many(shown: int, count: int, what: str) -> str:
    return f": {shown} of {count:,} {what}" if shown < count else ""


def _slanted(names: Sequence[str], room: int) -> dict[str, Any]:  # Any: properties of a text
    fits = max(map(len, names)) * len(names) <= room
    return {} if fits else {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}


def _shaded_table(
    values: FloatArray, rows: Sequence[str], columns: Sequence[str], title: str, colours: str
) -> Figure:
    height, width = (min(length, _MAX_ROWS) for length in values.shape)
    cell = 0.62 if width <= _MAX_ANNOTATED else 0.26
    margins = 1.6 + 0.075 * max(map(len, rows)), 1 + 0.05 * max(map(len, columns))
    figure = new_figure(margins[0] + max(cell * width, 3), margins[1] + 0.3 * max(height, 4))
    axes, top = figure.subplots(), max(1, values.max())
    figure.colorbar(axes.imshow(values, colours, vmin=0, vmax=top, aspect="auto"))
    if height == len(rows):
        axes.set_yticks(range(height), rows)
    if width == len(columns):
        axes.set_xticks(range(width), columns, **_slanted(columns, 5 * width))
    if width <= _MAX_ANNOTATED and height == len(rows):
        for row, column in np.argwhere(values):
            value = values[row, column]
            ink = "white" if value > 0.6 * top else "black"
            axes.text(column, row, f"{value:.2g}", ha="center", va="center", color=ink, size=8)
    axes.set_title(title)
    return figure
