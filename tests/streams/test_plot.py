import numpy as np
import pytest

from evidframe import Frame, RealMass, Tracker
from evidframe.errors import SettingError
from evidframe.plotting.figures import rendered
from evidframe.plotting.streams import plot_stream
from evidframe.toolbox import simple_support

FRAME = Frame.of(["a", r"$\b"])
A, B = (simple_support(FRAME, label, 0.75) for label in FRAME)


def test_the_lines_are_the_beliefs_and_the_reliabilities():
    stream = [{"x": A}, {"x": A, "_$late$": B}, {}]
    states = Tracker(FRAME, memory=0.5, watch=False, reliabilities={"x": 0.8}).follow(
        stream, times=[0, 1, 3]
    )
    figure = plot_stream(states)
    upper, lower = figure.axes
    assert upper.lines[0].get_xydata().tolist() == [[s.time, s.fused.bel("a")] for s in states]
    np.testing.assert_equal([x.get_ydata() for x in lower.lines[:2]], [[0.8] * 3, [np.nan, 1, 1]])
    assert [text.get_text() for text in lower.get_legend().texts] == ["x", r"_\$late\$"]
    assert rendered(figure, "png")


def test_of_many_sources_the_doubted_one_is_shown():
    states = Tracker(FRAME).follow([dict.fromkeys("abcdefghijk", A) | {"odd": B}] * 20)
    lower = plot_stream(
        states, times=np.datetime64("2024-05-01") + np.arange(20).astype("m8[D]")
    ).axes[1]
    assert lower.get_title() == "Reliability: 8 of 12 sources"
    assert "odd" in [text.get_text() for text in lower.get_legend().texts]


def test_a_batch_needs_a_row():
    states = Tracker(FRAME, watch=False).follow([{}, {"x": RealMass.stack([A, B])}])
    assert plot_stream(states, row=1).axes[0].lines[1].get_ydata().tolist() == [0, 0.75]
    for row in [(), 2]:
        with pytest.raises(SettingError, match="Choose it with `row`"):
            plot_stream(states, row=row)
