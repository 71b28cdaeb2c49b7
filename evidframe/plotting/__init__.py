"""Plots, each a matplotlib figure. They need the extra `plot`."""

from evidframe.plotting.cases import plot_cases, plot_ranking
from evidframe.plotting.classifiers import plot_explanation, plot_rejection
from evidframe.plotting.clustering import plot_partition
from evidframe.plotting.evidence import (
    plot_arrival,
    plot_complex,
    plot_distances,
    plot_intervals,
    plot_maps,
    plot_masses,
)
from evidframe.plotting.networks import plot_network
from evidframe.plotting.streams import plot_stream

__all__ = [
    "plot_arrival",
    "plot_cases",
    "plot_complex",
    "plot_distances",
    "plot_explanation",
    "plot_intervals",
    "plot_maps",
    "plot_masses",
    "plot_network",
    "plot_partition",
    "plot_ranking",
    "plot_rejection",
    "plot_stream",
]
