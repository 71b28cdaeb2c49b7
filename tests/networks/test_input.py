"""The ways to state a network, its errors, and its JSON."""

import json
import pickle

import numpy as np
import pytest

from evidframe import Frame, OpenMass, ProductFrame, RealMass
from evidframe.errors import (
    DataError,
    EvidframeError,
    TooLargeError,
    TotalConflictError,
    UndefinedError,
)
from evidframe.io.network_json import network_from, network_json
from evidframe.networks import (
    ClashError,
    Network,
    event,
    evidence,
    fault_tree,
    joint,
    k_out_of_n_gate,
    or_gate,
    relation,
)
from tests.exact import assert_masses
from tests.networks import examples
from tests.networks.examples import NO_YES, equal

BIRDS = {"bird": NO_YES, "flies": NO_YES, "size": [1, 2, 3]}


def birds(*pieces):
    return Network(BIRDS, pieces)


@pytest.mark.parametrize(
    "stated",
    [
        (1, 3),
        {3, 1},
        np.array([1, 3]),
        {(3, 1): 1, 2: 0},
        {(1, 3): np.float32(0.5), (3, 1): 0.5},
        RealMass(Frame.of([3, 2, 1]), {(1, 3): 1}),
    ],
)
def test_evidence_in_any_form_gives_the_same_marginal_and_can_be_saved(stated):
    network = birds().observe("size", stated)
    assert_masses(network.marginal("size"), {(1, 3): 1})
    assert network_from(json.loads(json.dumps(network_json(network)))) == network


def test_a_joint_mass_on_a_product_frame_follows_the_names_of_its_variables():
    frame = ProductFrame({"size": [3, 2, 1], "bird": NO_YES})
    mass = RealMass(frame, {frame.where(size=3, bird="no"): 0.25, frame.where(size=(1, 2)): 0.75})
    marginals = birds(joint(["bird", "size"], mass)).marginals()
    assert_masses(marginals["size"], {(3,): 0.25, (1, 2): 0.75})
    assert_masses(marginals["bird"], {("no",): 0.25, ("no", "yes"): 0.75})


def test_an_unused_variable_is_vacuous_even_beside_a_bayesian_network():
    for network in (birds(), birds(event("bird", 0.5))):
        assert_masses(network.marginal("size"), {(1, 2, 3): 1})
        assert_masses(network.sample(draws=10, seed=0).marginal("size"), {(1, 2, 3): 1})
        assert repr(network.conflict) == repr(network.weight_of_conflict) == "0.0"


MISTAKES = [
    (lambda: birds().marginal("flys"), "'flys' is not a variable.* Did you mean 'flies'"),
    (lambda: birds().observe("brid", "no"), r"'evidence on brid' \(piece 0\).*mean 'bird'"),
    (lambda: birds().observe("bird", "yse"), "evidence on bird.*'yse' is not in.*mean 'yes'"),
    (lambda: birds().observe("size", "1"), "numbers differ from labels that are text"),
    (lambda: birds(evidence("size", 1, given={"bird": "Yes"})), "bird=Yes.*mean 'yes'"),
    (lambda: birds(evidence("size", 1, given={"bird": NO_YES})), "not in the frame"),
    (lambda: evidence("size", 1, given={"size": 2}), "'size' twice"),
    (lambda: evidence("bird", {"yes": 0.8}), "sum to 0.8, not 1. Give the rest"),
    (lambda: evidence("bird", {"yes": 1.5, "no": -0.5}), "is -0.5"),
    (lambda: evidence("bird", {"yes": float("nan")}), "is nan"),
    (lambda: evidence("bird", {(): 0.5, "no": 0.5}), "empty set"),
    (lambda: birds().observe("size", RealMass.vacuous(Frame.of([1, 2]))), "differ: only"),
    (lambda: birds().observe("bird", OpenMass.vacuous(Frame.of(NO_YES))), "one RealMass"),
    (lambda: joint(["bird", "size"], [(("no", 1), 1)]), "list of cells.*not 'no'"),
    (lambda: relation("bird", bool), "list of names"),
    (lambda: equal("bird", "flies", 90), "reliability.*from 0 to 1, not 90"),
    (lambda: birds(equal("bird", "size")), "bird, size.*holds for no combination"),
    (lambda: event("leak", 0.3, 0.2), "lower bound of 0.3, above"),
    (lambda: k_out_of_n_gate("top", ["a", "b"], 3), "from 1 to 2, not 3"),
    (lambda: birds(or_gate("bird", ["size"])), "labels 'no' and 'yes', but size has"),
    (lambda: fault_tree([event("leak", 0.1), or_gate("top", ["laek"])]), "mean 'leak'"),
    (lambda: Network({"x": "ab"}), "variable 'x'.*one string"),
    (lambda: birds({"bird": "yes"}), "Piece 0 is"),
    (lambda: birds(event("bird", 1, name="seen")).influences("bird", among=["sen"]), "mean 'seen'"),
    (lambda: birds().sample(draws=0, seed=0), "draws is a whole number"),
    (lambda: birds().sample(seed=None), "seed is a whole number"),
    (lambda: birds().sample(["bird"], seed=0).marginal("size"), "not among"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(EvidframeError, match=message):
        mistake()


def test_too_many_cells_are_refused_before_any_work():
    names = [f"x{i}" for i in range(60)]
    variables = dict.fromkeys(names, NO_YES)
    with pytest.raises(TooLargeError, match="smaller relations"):
        Network(variables, [relation(names, lambda *labels: pytest.fail("it was called"))])
    links = [equal(one, other, 0.5) for at, one in enumerate(names) for other in names[:at]]
    with pytest.raises(TooLargeError, match="60 variables in one step"):
        Network(variables, links).marginal("x0")


@pytest.mark.parametrize(
    "ask",
    [
        lambda network: network.marginal("x200"),
        lambda network: network.conflict,
        lambda network: network.sample(draws=10, seed=0),
    ],
)
def test_total_conflict_names_just_the_pieces_that_clash(ask):
    clashing = [evidence("x7", "a", name="lab"), equal("x7", "x8"), evidence("x8", ("b", "c"))]
    with pytest.raises(TotalConflictError, match=r"'lab' \(piece 600\)") as caught:
        ask(examples.chain(300).observe("x9", "a").with_pieces(clashing))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (list(error.pieces), error.is_complete) == ([600, 601, 602], True)


def test_a_long_contradiction_is_cut_short():
    links = [equal(f"x{i}", f"x{i + 1}") for i in range(20)]
    network = Network({f"x{i}": NO_YES for i in range(21)}, links)
    with pytest.raises(ClashError, match="and more"):
        network.observe("x0", "no").observe("x20", "yes").marginals()


def test_sampling_without_a_surviving_draw_is_an_error():
    with pytest.raises(UndefinedError, match="None of the 1,000 draws"):
        examples.chain(30).sample(draws=1000, seed=0)


def test_influences_come_largest_first():
    pieces = [event("bird", 0.25, 1), event("flies", 0.5, 1), event("bird", 0.5, 1)]
    found = birds(*pieces).influences("bird")
    assert [influence.position for influence in found] == [2, 0, 1]
    # Moving a mass d between {yes} and Θ is a distance of d / √2.
    assert [x.distance * 2**0.5 for x in found] == pytest.approx([0.375, 0.125, 0])


def varied():
    pair = ProductFrame({"p": [0, 1], "q": ["u"]})
    return Network(
        BIRDS | {"top": NO_YES, "pair": pair},
        [
            equal("flies", "bird", 0.1 + 0.2),
            evidence("size", {1: 1 / 3, (2, 3): 2 / 3}, given={"pair": pair.labels[1]}),
            evidence("pair", pair.labels[1]),
            k_out_of_n_gate("top", ["bird", "flies"], 2, name="all"),
        ],
    )


@pytest.mark.parametrize("network", [varied(), *map(examples.small, examples.SMALL)])
def test_a_saved_network_is_equal_and_gives_the_same_bits(network):
    loaded = network_from(json.loads(json.dumps(network_json(network))))
    assert loaded == network == pickle.loads(pickle.dumps(network))
    assert loaded.marginals() == network.marginals()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"pieces"', '"peices"', "key 'peices' is unknown. Did you mean 'pieces'"),
        ('"given"', '"givn"', "piece 1: The key 'givn' is unknown"),
        ('"mass": 1.0', '"mass": 1.0, "imag": 0', "piece 2, focal set 0: The key 'imag'"),
        ('"mass": 1.0', '"mass": true', "True where a number belongs"),
        (', "k": 2', "", "piece 3: The key 'k' is missing"),
        ('"k": 2', '"k": "2"', "'k' holds '2' where a whole number"),
        ("[[1]]", "[[true]]", "True where a label belongs"),
    ],
)
def test_damaged_json_is_refused(old, new, message):
    text = json.dumps(network_json(varied()))
    with pytest.raises(DataError, match=message):
        network_from(json.loads(text.replace(old, new)))
