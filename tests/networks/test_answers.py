"""Marginals and conflict against reference values, and against Dempster's rule in fractions."""

import itertools
import math
import random
from collections import defaultdict
from fractions import Fraction

import pytest

from evidframe.errors import TooLargeError
from evidframe.networks import (
    ClashError,
    Network,
    and_gate,
    cells,
    event,
    evidence,
    fault_tree,
    focal_sets,
    joint,
    k_out_of_n_gate,
    or_gate,
)
from evidframe.networks.focal_sets import FocalSets
from tests.exact import assert_masses
from tests.networks import examples
from tests.networks.examples import NO_YES, equal

LARGE = {
    "chain of 100": lambda: examples.chain(100),
    "tree of 100": lambda: examples.tree(100),
    "chain of 10000": lambda: examples.chain(10_000),
    "tree of 10000": lambda: examples.tree(10_000),
    "grid 4 by 4": lambda: examples.grid(4),
    "grid 5 by 5": lambda: examples.grid(5),
    "Bayesian chain of 30 with 12 labels": lambda: examples.bayesian_chain(30),
}


@pytest.mark.parametrize("name", examples.SMALL)
def test_a_small_reference_network(name):
    expected, network = examples.case(name)["expected"], examples.small(name)
    assert network.conflict == pytest.approx(expected["conflict"], rel=1e-12, abs=0)
    marginals = network.marginals()
    for variable, focal in expected["marginals"].items():
        exact = {frozenset(entry["set"]): Fraction(entry["exact"]) for entry in focal}
        assert_masses(marginals[variable], exact)
        assert_masses(examples.small(name).marginal(variable), exact)


@pytest.mark.parametrize("case", examples.case("large")["cases"], ids=lambda case: case["name"])
def test_a_large_reference_network(case):
    network, expected = LARGE[case["name"]](), case["expected"]
    masses = {frozenset(entry["set"]): entry["mass"] for entry in expected["marginal_of_x0"]}
    assert_masses(network.marginal("x0"), masses, rel=1e-10)
    assert -network.weight_of_conflict == pytest.approx(expected["log_surviving_mass"], rel=1e-10)


def random_network(seed):
    """Variables, and (scope, given, focal) triples. Some variables are Bayesian, or all."""
    rng = random.Random(seed)
    names = rng.sample("uvwxyz", rng.randint(2, 5))
    variables = {name: list(range(rng.choice([1, 2, 2, 2, 3, 3]))) for name in names}
    rng.shuffle(names)

    def product(scope):
        return list(itertools.product(*(variables[name] for name in scope)))

    def masses(sets):
        counts = [rng.randint(1, 9) for _ in sets]
        return [(s, Fraction(n, sum(counts))) for s, n in zip(sets, counts, strict=True)]

    def any_masses(scope):
        every = product(scope)
        count = rng.randint(1, 3)
        return masses([rng.sample(every, rng.randint(1, len(every))) for _ in range(count)])

    stated = []
    for at, name in enumerate(names[: rng.choice([0, 0, 2, 5])]):
        parents = rng.sample(names[:at], min(at, rng.randint(0, 2)))
        for setting in product(parents):
            row = masses([[cell] for cell in product([name])])
            stated.append(([name], dict(zip(parents, setting, strict=True)), row))
    for _ in range(rng.randint(1, 4)):
        scope = rng.sample(names, rng.randint(1, min(3, len(names))))
        cut = rng.randint(1, len(scope))
        scope, parents = scope[:cut], scope[cut:]
        for setting in rng.choices(product(parents), k=rng.choice([1, 2, 7]) if parents else 1):
            stated.append((scope, dict(zip(parents, setting, strict=True)), any_masses(scope)))
    return variables, stated


def on_the_product(variables, stated):
    """The unnormalised marginals, from Dempster's rule on sets of whole configurations."""
    worlds = [dict(zip(variables, x, strict=True)) for x in itertools.product(*variables.values())]
    combined = {frozenset(range(len(worlds))): Fraction(1)}
    for scope, given, focal in stated:
        step = defaultdict(Fraction)
        for listed, mass in focal:
            allowed = frozenset(
                at
                for at, world in enumerate(worlds)
                if not given.items() <= world.items() or tuple(map(world.get, scope)) in listed
            )
            for before, weight in combined.items():
                step[before & allowed] += weight * mass
        combined = {focal: mass for focal, mass in step.items() if focal}
    kept = sum(combined.values())
    marginals = {name: defaultdict(Fraction) for name in variables}
    for (focal, mass), name in itertools.product(combined.items(), variables):
        marginals[name][frozenset(worlds[at][name] for at in focal)] += mass / kept
    return kept, marginals


def pieces_of(stated):
    return [joint(scope, focal, given=given) for scope, given, focal in stated]


def assert_right(network, variables, stated):
    kept, marginals = on_the_product(variables, stated)
    if not kept:
        with pytest.raises(ClashError) as caught:
            network.marginals()
        clash = [stated[at] for at in caught.value.pieces]
        assert not on_the_product(variables, clash)[0]
        for fewer in itertools.combinations(clash, len(clash) - 1):
            assert on_the_product(variables, fewer)[0]
        return
    for name, marginal in network.marginals().items():
        assert_masses(marginal, marginals[name], rel=1e-11)
    assert network.conflict == pytest.approx(float(1 - kept), abs=1e-13)


@pytest.mark.parametrize("first_seed", range(0, 800, 200))
def test_random_networks_equal_dempsters_rule_before_and_after_one_more_piece(
    first_seed, monkeypatch
):
    if first_seed >= 400:  # treat small conditionals as large ones are treated
        monkeypatch.setattr(focal_sets, "_FEW_JOINT_SETS", 0)
        monkeypatch.setattr(focal_sets, "_FEW_ROWS", 0)
    if first_seed % 400:
        monkeypatch.setattr(cells, "_FEW_STEPS", 0)
    for seed in range(first_seed, first_seed + 200):
        variables, stated = random_network(seed)
        before = Network(variables, pieces_of(stated[:-1]))
        assert_right(before, variables, stated[:-1])
        assert_right(before.with_pieces(pieces_of(stated[-1:])), variables, stated)
        assert_right(before, variables, stated[:-1])


def test_an_influence_is_the_answer_without_the_piece():
    checked = 0
    for seed in range(100):
        variables, stated = random_network(seed)
        kept, _ = on_the_product(variables, stated)
        if kept and len(stated) < 10:
            name = next(iter(variables))
            for found in Network(variables, pieces_of(stated)).influences(name):
                others = stated[: found.position] + stated[found.position + 1 :]
                more, marginals = on_the_product(variables, others)
                assert_masses(found.without, marginals[name], rel=1e-11)
                assert found.weight_of_conflict == pytest.approx(math.log(more / kept), abs=1e-12)
                checked += 1
    assert checked > 50


@pytest.mark.parametrize("width", [0, 0.125])
@pytest.mark.parametrize(("n", "k"), [(1, 1), (2, 1), (2, 2), (5, 2), (5, 4), (40, 1), (30, 12)])
def test_a_gate_gives_the_binomial_tail_at_each_end_of_the_interval(n, k, width):
    inputs = [f"e{i}" for i in range(n)]
    variables = {name: NO_YES[:: (-1) ** at] for at, name in enumerate([*inputs, "top"])}
    events = [event(name, 0.25, 0.25 + width) for name in inputs]
    network = Network(variables, [*events, k_out_of_n_gate("top", inputs, k)])
    tails = [
        sum(math.comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k, n + 1))
        for p in (0.25, 0.25 + width)
    ]
    top = network.marginal("top")
    assert [top.bel("yes"), top.pl("yes")] == pytest.approx(tails, rel=1e-12)
    assert network.conflict == 0


def test_a_repeated_event_counts_once():
    events = [event("a", 0.1, 0.2), event("b", 0.05, 0.15), event("c", 0.01, 0.03)]
    gates = [or_gate("g1", ["a", "c"]), or_gate("g2", ["b", "c"]), and_gate("top", ["g1", "g2"])]
    top = fault_tree(events + gates).marginal("top")
    assert (top.bel("yes"), top.pl("yes")) == pytest.approx((0.01495, 0.0591), rel=1e-12)


def test_a_diagnosis_with_a_prior_takes_many_faults_and_imprecise_rows():
    chance = [(fault + 1) / 100 for fault in range(60)]
    pieces = [evidence("fault", dict.fromkeys(range(60), 1 / 60))]
    for (fault, p), symptom in itertools.product(enumerate(chance), ["seen", "unseen"]):
        row = {"yes": p / 2, "no": 1 - p, ("no", "yes"): p / 2}
        pieces.append(evidence(symptom, row, given={"fault": fault}))
    network = Network({"fault": range(60), "seen": NO_YES, "unseen": NO_YES}, pieces)
    posterior = {frozenset([fault]): p / sum(chance) for fault, p in enumerate(chance)}
    assert_masses(network.observe("seen", "yes").marginal("fault"), posterior)


@pytest.mark.parametrize("rows", [False, True])
@pytest.mark.parametrize("doubt", ["no", ("no", "yes")])
def test_a_mass_below_the_range_of_doubles_still_decides(doubt, rows, monkeypatch):
    monkeypatch.setattr(focal_sets, "_FEW_JOINT_SETS", 0)
    link = [evidence("y", x, given={"x": x}) for x in NO_YES] if rows else [equal("x", "y")]
    pieces = [evidence("x", {"yes": 1, doubt: 1e-100})] * 5 + link
    network = Network({"x": NO_YES, "y": NO_YES, "z": NO_YES}, [*pieces, equal("y", "z")])
    assert network.marginal("z").log_mass(doubt) == pytest.approx(-500 * math.log(10))
    refuted = network.observe("z", "no")
    assert [marginal.mass("no") for marginal in refuted.marginals().values()] == [1, 1, 1]
    assert refuted.weight_of_conflict == pytest.approx(500 * math.log(10))


def test_a_tiny_conflict_is_not_rounded_away():
    pieces = [evidence("x", {label: 1e-20, ("no", "yes"): 1}) for label in NO_YES]
    assert Network({"x": NO_YES}, pieces).conflict == pytest.approx(1e-40, rel=1e-12, abs=0)


@pytest.fixture
def combinations(monkeypatch):
    """Counts the valuations that are combined, as a measure of work that needs no clock."""
    counts, fuse = [], FocalSets.fuse

    def counting(self, parts, scope, target):
        counts.append(len(parts))
        return fuse(self, parts, scope, target)

    monkeypatch.setattr(FocalSets, "fuse", counting)
    return counts


@pytest.mark.parametrize("parent", [lambda i: i - 1, lambda i: (i - 1) // 2, lambda i: 0])
def test_all_marginals_take_work_linear_in_the_size(parent, combinations):
    examples.linked(50, parent).marginals()
    small = sum(combinations)
    examples.linked(500, parent).marginals()
    assert sum(combinations) - small < 12 * small


def test_an_observation_repeats_only_the_messages_on_its_way(combinations):
    network = examples.tree(255)
    network.marginal("x0")
    combinations.clear()
    answer = network.observe("x200", "b").marginal("x0")
    assert len(combinations) < 12
    assert answer.isclose(examples.tree(255).observe("x200", "b").marginal("x0"))
    assert not answer.isclose(network.marginal("x0"))


def test_what_explodes_is_refused_and_can_be_sampled():
    network = examples.grid(8)
    with pytest.raises(TooLargeError, match=r"pairs of focal sets.*network\.sample"):
        network.marginal("x0")
    assert 0 < network.sample(["x0"], draws=1000, seed=0).kept < 1000


@pytest.mark.parametrize("name", examples.SMALL)
def test_estimates_lie_within_their_standard_errors(name):
    expected, estimate = examples.case(name)["expected"], examples.small(name).sample(seed=1)
    assert abs(estimate.conflict - expected["conflict"]) < 4 * estimate.conflict_error < 0.007
    for variable, focal in expected["marginals"].items():
        for entry in focal:
            mass = estimate.marginal(variable).mass(entry["set"])
            assert abs(mass - entry["mass"]) < 4 * estimate.standard_error(mass) < 0.02


def test_the_standard_error_matches_the_spread_over_seeds():
    network = examples.small("penguin")
    estimates = [network.sample("flies", draws=1000, seed=seed) for seed in range(100)]
    masses = [estimate.marginal("flies").mass("no") for estimate in estimates]
    spread = math.sqrt(sum((mass - 2071 / 3071) ** 2 for mass in masses) / 100)
    assert estimates[0].standard_error(masses[0]) == pytest.approx(spread, rel=0.25)
    assert network.sample("flies", draws=1000, seed=0) == estimates[0]


def test_a_diagnosis_of_twelve_faults_without_a_prior_follows_the_theorem():
    chances = {"s": [(f + 1) / 16 for f in range(12)], "t": [(14 - f) / 16 for f in range(12)]}
    pieces = [
        evidence(symptom, {"yes": p, "no": 1 - p}, given={"fault": fault})
        for symptom, column in chances.items()
        for fault, p in enumerate(column)
    ]
    network = Network({"fault": range(12), "s": NO_YES, "t": NO_YES}, pieces)
    fault = network.observe("s", "yes").observe("t", "yes").marginal("fault")
    both = [s * t for s, t in zip(*chances.values(), strict=True)]
    kept = 1 - math.prod(1 - p for p in both)
    for chosen in ({3}, {0, 11}, set(range(12))):
        expected = math.prod(p if f in chosen else 1 - p for f, p in enumerate(both)) / kept
        assert fault.mass(chosen) == pytest.approx(expected, rel=1e-9, abs=0)
