"""A credal partition as a plot."""

import io

import numpy as np
import pandas as pd
import pytest

from evidframe import Frame, OpenMass
from evidframe.errors import DataError
from evidframe.plotting.clustering import plot_partition

pytestmark = pytest.mark.filterwarnings("error")

FRAME = Frame.of(["$a^", "b"])
SETS = ["$a^"] * 3 + ["b"] * 3 + [FRAME.theta, ()]
MASSES = OpenMass.stack([OpenMass(FRAME, {focal: 1.0}) for focal in SETS])
ROWS = np.array([[0, 0], [1, 0], [0, 1], [5, 5], [6, 6], [7, 7], [3, 2], [20, 0]])


def test_each_row_is_drawn_as_what_it_is():
    figure = plot_partition(pd.DataFrame(ROWS, columns=["$x_", "y"]), MASSES)
    figure.savefig(io.BytesIO())  # a dollar sign taken for mathematics would fail here
    (axes,) = figure.axes
    assert {dots.get_label(): dots.get_offsets().tolist() for dots in axes.collections} == {
        r"cluster \$a^": ROWS[:3].tolist(),
        "cluster b": ROWS[3:6].tolist(),
        "between clusters": [[3, 2]],
        "outliers": [[20, 0]],
    }
    lower, upper = ({*map(tuple, patch.get_xy())} for patch in axes.patches[:2])
    assert lower == {(0, 0), (1, 0), (0, 1)}
    assert upper == lower | {(3, 2)}


@pytest.mark.parametrize(
    ("rows", "name"), [(ROWS[:, :1], "row"), (np.tile(ROWS, 2), "principal component 2")]
)
def test_any_number_of_features_is_drawn_in_a_plane(rows, name):
    (axes,) = plot_partition(rows, MASSES).axes
    assert axes.get_ylabel() == name
    assert sum(len(dots.get_offsets()) for dots in axes.collections) == len(ROWS)


def test_rows_and_masses_must_match():
    with pytest.raises(DataError, match="3 rows but 8 mass functions"):
        plot_partition(ROWS[:3], MASSES)
