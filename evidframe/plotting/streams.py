"""The plot of a stream."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import FloatArray
from evidframe.errors import SettingError
from evidframe.plotting.figures import new_figure, plain
from evidframe.streams.state import DOUBTED_BELOW, TrackerState
from evidframe.values.mass_function import MassFunction

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_LINES = 8


def plot_stream(
    states: Iterable[TrackerState[MassFunction]],
    *,
    times: ArrayLike | None = None,
    row: int | tuple[int, ...] = (),
) -> Figure:
    """Belief over time, with a band up to plausibility, above each source's reliability.

    It draws the eight labels that are most believed, and the eight sources that are least trusted.

    Args:
        states: What `Tracker.follow` gave, or the results of `Tracker.update`.
        times: Numbers or dates to show in place of the states' own times.
        row: Which row to show, if the tracker follows a batch.
    """
    states = list(states)
    if not states:
        raise SettingError("This plot needs the state after at least one update.")
    clock = np.asarray([state.time for state in states] if times is None else times)
    if clock.shape != (len(states),):
        raise SettingError(f"There are {len(states):,} states but {clock.size:,} times.")
    frame, shape = states[-1].fused.frame, states[-1].fused.shape
    _require_row(row, shape)
    masses = [state.fused[row] if state.fused.shape else state.fused for state in states]
    beliefs = np.array([[mass.bel(label) for mass in masses] for label in frame])
    names = list(dict.fromkeys(name for state in states for name in state.reliabilities))
    trust = np.array([[_reliability(state, name, row) for state in states] for name in names])

    figure = new_figure(8.5, 5.2)
    upper, lower = figure.subplots(2, sharex=True)
    drawn = _lines(upper, clock, beliefs, frame.labels, -beliefs.mean(axis=1), "Belief", "labels")
    for at, colour in drawn.items():
        most = [mass.pl(frame.labels[at]) for mass in masses]
        upper.fill_between(clock, beliefs[at], most, color=colour, alpha=0.15, linewidth=0)
    doubt = np.array([np.nanmean(line) for line in trust])
    _lines(lower, clock, trust, names, doubt, "Reliability", "sources", colours="Dark2")
    lower.axhline(DOUBTED_BELOW, color="0.6", linewidth=0.8, linestyle=":")
    upper.set_ylabel("belief, and up to plausibility")
    lower.set(xlabel="time", ylabel="reliability")
    if clock.dtype.kind in "MO":
        for label in lower.get_xticklabels():  # dates would overlap
            label.set(rotation=30, horizontalalignment="right")
    return figure


def _require_row(row: int | tuple[int, ...], shape: tuple[int, ...]) -> None:
    places = row if isinstance(row, tuple) else (row,)
    if len(places) != len(shape) or not all(
        isinstance(at, int | np.integer) and -length <= at < length
        for at, length in zip(places, shape, strict=True)
    ):
        raise SettingError(
            f"This plot shows one row of the tracker's batch, which has shape {shape}. Choose it "
            f"with `row`, as in row={(0,) * len(shape)}."
        )


def _reliability(state: TrackerState[MassFunction], name: str, row: int | tuple[int, ...]) -> float:
    """NaN, and so a gap, while the tracker does not know the source."""
    values = np.asarray(state.reliabilities.get(name, np.nan))
    return float(values[row] if values.ndim else values)


def _lines(
    axes: Axes,
    clock: ArrayLike,
    values: FloatArray,
    names: Sequence[object],
    ranks: FloatArray,
    title: str,
    what: str,
    colours: str = "tab10",
) -> dict[int, tuple[float, ...]]:
    """Draw the lines of the lowest ranks, and give the colour of each by its position."""
    from matplotlib import colormaps

    shown = sorted(np.argsort(ranks, kind="stable")[:_MAX_LINES].tolist())
    drawn: dict[int, tuple[float, ...]] = {
        at: colormaps[colours](order) for order, at in enumerate(shown)
    }
    marker = "o" if np.size(clock) < 30 else ""
    lines = [axes.plot(clock, values[at], color=drawn[at], marker=marker, ms=3)[0] for at in shown]
    part = f": {len(shown)} of {len(names):,} {what}" if len(shown) < len(names) else ""
    axes.set(title=title + part, ylim=(-0.03, 1.03))
    axes.spines[["top", "right"]].set_visible(False)
    labels = [plain(names[at]) for at in shown]
    axes.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return drawn
