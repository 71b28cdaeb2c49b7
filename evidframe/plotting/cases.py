"""Plots that set several cases side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from evidframe.errors import SettingError
from evidframe.plotting.figures import figure_of_rows, plain
from evidframe.values.mass_function import MassFunction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_ROWS = 30
_MAX_LABELS = 9


def plot_ranking(names: Sequence[str], least: ArrayLike, greatest: ArrayLike) -> Figure:
    """For the 30 best cases, a bar from the least to the greatest expected utility."""
    lower, upper = np.asarray(least, dtype=float), np.asarray(greatest, dtype=float)
    if not lower.shape == upper.shape == (len(names),) or not len(names):
        raise SettingError("This plot needs a least and a greatest utility for each name.")
    shown = np.argsort(-(lower + upper), kind="stable")[:_MAX_ROWS]
    part = f": the best {len(shown)} of {len(names):,}" if len(shown) < len(names) else ""
    figure, axes = figure_of_rows([plain(names[at]) for at in shown], f"Expected utility{part}")
    places, lower, upper = range(len(shown)), lower[shown], upper[shown]
    axes.use_sticky_edges = False
    axes.barh(places, upper - lower, 0.5, lower, color="#a6c8e4", label="least to greatest")
    axes.plot((lower + upper) / 2, places, "o", color="C0", label="middle")
    axes.grid(axis="x", color="0.9")
    axes.set_axisbelow(True)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def plot_cases(names: Sequence[str], batch: MassFunction) -> Figure:
    """For each row of a batch, a bar that is divided by the belief in each hypothesis.

    The grey rest of a bar is the mass on sets, and on hypotheses past the nine most believed.
    """
    if batch.shape != (len(names),) or not 0 < len(names) <= _MAX_ROWS:
        raise SettingError(
            f"This plot takes a batch of up to {_MAX_ROWS} rows and a name for each, but has "
            f"{len(names)} names for the shape {batch.shape}."
        )
    labels = batch.frame.labels
    beliefs = np.array([batch.bel(label) for label in labels])
    shown = sorted(np.argsort(-beliefs.sum(axis=1), kind="stable")[:_MAX_LABELS])
    figure, axes = figure_of_rows(list(map(plain, names)), "Belief in each hypothesis")
    places, left, bars = range(len(names)), np.zeros(len(names)), []
    for colour, at in zip((0, 1, 2, 3, 4, 5, 6, 8, 9), shown, strict=False):  # 7 is grey
        bars.append(axes.barh(places, beliefs[at], 0.7, left, color=f"C{colour}")[0])
        left = left + beliefs[at]
    bars.append(axes.barh(places, np.maximum(1 - left, 0), 0.7, left, color="0.85")[0])
    axes.set_xlim(0, 1)
    legend = [*(plain(labels[at], 16) for at in shown), "the rest"]
    figure.legend(bars, legend, loc="outside lower center", ncols=min(len(bars), 5), frameon=False)
    return figure
