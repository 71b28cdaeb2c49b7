import numpy as np
import pytest

from evidframe import ComplexMass, Frame, RealMass, plotting, registry
from evidframe.errors import SettingError
from evidframe.sklearn import EvidentialClassifier, rejection_curve

FRAME = Frame.of(["a", "b"])
MASS = RealMass(FRAME, {"a": 0.5, "b": 0.25, FRAME.theta: 0.25})


def widths(figure):
    return [bar.get_width() for bar in figure.axes[0].patches]


def test_bars_and_intervals_show_the_numbers():
    assert widths(plotting.plot_masses(MASS)) == [0.5, 0.25, 0.25]
    bars = plotting.plot_intervals(MASS).axes[0].patches
    assert [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in bars] == [
        (0.5, 0.75),
        (0.25, 0.5),
    ]
    line = (
        plotting.plot_complex(ComplexMass(FRAME, {"a": 0.5 + 2j, "b": 0.5 - 2j})).axes[0].lines[-1]
    )
    assert line.get_xydata()[-1].tolist() == [0.5, -2]


def test_arrival_follows_the_prefixes_and_stops_at_a_total_conflict():
    sources = [MASS, RealMass(FRAME, {"a": 1}), RealMass(FRAME, {"b": 1})]
    line = plotting.plot_arrival(registry.pipeline().run(sources)).axes[0].lines[0]
    assert line.get_ydata() == pytest.approx([0.5, 1, np.nan], nan_ok=True)


def test_maps_need_a_grid_and_the_others_one_mass():
    grid = RealMass(FRAME, {"a": np.eye(2)}, repair="remainder")
    images = [axes.images[0].get_array().tolist() for axes in plotting.plot_maps(grid).axes[:3]]
    assert images == [[[1, 0], [0, 1]], [[0, 0], [0, 0]], [[0, 1], [1, 0]]]
    for plot, mass in [(plotting.plot_maps, MASS), (plotting.plot_masses, grid)]:
        with pytest.raises(SettingError):
            plot(mass)


def test_plots_of_a_classifier():
    model = EvidentialClassifier("ode").fit([[0, 0], [1, 3], [4, 1], [5, 4]], list("aabb"))
    explanation = model.explain([[2, 4]])
    figure = plotting.plot_explanation(explanation)
    assert widths(figure) == pytest.approx(explanation.effects)
    assert figure._repr_png_().startswith(b"\x89PNG")
    curve = plotting.plot_rejection(rejection_curve(list("ab"), list("aa"), [0.9, 0.6]))
    assert curve.axes[0].lines[0].get_xydata().tolist() == [[0, 50], [50, 100]]
