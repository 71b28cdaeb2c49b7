"""The picture of a network."""

import itertools

import pytest

from evidframe.errors import TooLargeError
from evidframe.networks import Network, event, fault_tree, k_out_of_n_gate, relation
from evidframe.plotting.networks import plot_network
from tests.networks import examples


def boxes(figure):
    figure.draw_without_rendering()
    return [text for text in figure.axes[0].texts if text.get_text()]


@pytest.mark.parametrize("name", examples.SMALL)
def test_every_variable_is_shown_and_no_boxes_overlap(name):
    network = examples.small(name)
    shown = boxes(plot_network(network, network.marginals()))
    assert set(network.variables) <= {box.get_text().split("\n")[0] for box in shown}
    outlines = [box.get_bbox_patch().get_window_extent() for box in shown]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(outlines, 2))


def test_the_top_event_is_on_top_with_its_interval():
    events = [event(name, 0, 0.5) for name in "abc"]
    tree = fault_tree([*events, k_out_of_n_gate("top", ["a", "b", "c"], 2)])
    shown = sorted(boxes(plot_network(tree, tree.marginals())), key=lambda x: x.get_position()[1])
    assert [box.get_text() for box in shown[:2]] == ["top\nno [0.5, 1]\nyes [0, 0.5]", "2 of 3"]


def test_names_stay_text():
    rule = relation([r"$\x$", "y"], lambda *labels: True, name=r"$\y$")
    shown = boxes(plot_network(Network({r"$\x$": [0], "y": [0]}, [rule])))
    assert {box.get_text() for box in shown} == {r"\$\x\$", r"\$\y\$", "y"}


def test_a_network_too_large_to_read_is_refused():
    with pytest.raises(TooLargeError, match="199 variables and links"):
        plot_network(examples.chain(100))
