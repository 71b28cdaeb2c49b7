import functools
import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe import ComplexMass, Frame, OpenMass, RealMass, toolbox
from evidframe.errors import (
    InvalidMassError,
    KindError,
    SettingError,
    TooLargeError,
    UndefinedError,
)
from evidframe.methods import Dempster
from evidframe.toolbox import Weights, conjunctive_weights, disjunctive_weights, from_weights
from tests.exact import (
    CASES,
    assert_masses,
    build,
    conjunctive,
    exact_masses,
    exact_sources,
    subsets,
)
from tests.methods.measure_definitions import spread_masses

AB, ABC, ABCD = (Frame.of(list(labels)) for labels in ("ab", "abc", "abcd"))
COUNTS = {
    "belief": lambda focal, query: focal and focal <= query,
    "plausibility": lambda focal, query: focal & query,
    "commonality": lambda focal, query: focal >= query,
    "implicability": lambda focal, query: focal <= query,
}
IBELIEF = json.loads((CASES / "ibelief_cases.json").read_text(encoding="utf-8"))["cases"]


def total(name, exact, query):
    return sum(value for focal, value in exact.items() if COUNTS[name](focal, query))


def round_trip(name, m):
    if name == "weights":
        return from_weights(conjunctive_weights(m), kind=type(m))
    return getattr(toolbox, f"from_{name}")(m.frame, getattr(toolbox, name)(m), kind=type(m))


def half_on(focal, exact):
    return {x: exact.get(x, Fraction(0)) / 2 + Fraction(x == focal, 2) for x in {*exact, focal}}


@pytest.mark.parametrize("case", IBELIEF, ids=lambda case: case["id"])
def test_ibelief(case):
    frame = Frame.of(case["frame"])
    m = OpenMass(frame, {tuple(x["set"]): x["mass"] for x in case["sources"][0]})
    functions = dict(
        zip(["bel", "pl", "q", "b"], (getattr(toolbox, x) for x in COUNTS), strict=True)
    )
    functions["w"] = lambda m: conjunctive_weights(m).to_dense()
    keys = functions.keys() & case["expected"].keys()
    assert keys
    for key in keys:
        found = functions[key](m)
        for entry in case["expected"][key]:
            assert found[frame.encode(entry["set"])] == pytest.approx(entry["value"], 1e-10, 1e-10)


@pytest.mark.parametrize("name", COUNTS)
@given(exact_sources("abcd", is_open=True, max_sets=8))
def test_a_batch_matches_the_definition_and_comes_back(name, rows):
    batch = OpenMass.stack([build(OpenMass, ABCD, row) for row in rows])
    expected = [[float(total(name, row, ABCD.decode(at))) for at in range(16)] for row in rows]
    np.testing.assert_allclose(getattr(toolbox, name)(batch), expected, rtol=1e-14)
    for found, row in zip(round_trip(name, batch), rows, strict=True):
        assert_masses(found, row)


@given(exact_sources("abcd", is_open=True, max_sets=8))
def test_weights_match_the_definition_and_come_back(rows):
    for name, special, weigh in [
        ("commonality", ABCD.theta, conjunctive_weights),
        ("implicability", frozenset(), disjunctive_weights),
    ]:
        exact = [half_on(special, row) for row in rows]
        weights = weigh(OpenMass.stack([build(OpenMass, ABCD, row) for row in exact]))
        for query in set(subsets("abcd")) - {special}:
            related = [x for x in subsets("abcd") if COUNTS[name](x, query)]
            expected = [
                math.prod(total(name, row, x) ** (1 if len(x ^ query) % 2 else -1) for x in related)
                for row in exact
            ]
            assert weights.weight(query) == pytest.approx(np.array(expected, float), rel=1e-13)
            assert (weights.weight(query) == 1).tolist() == [w == 1 for w in expected]
        for found, row in zip(from_weights(weights, kind=OpenMass), exact, strict=True):
            assert_masses(found, row)


@pytest.mark.parametrize("name", [*COUNTS, "weights"])
def test_round_trips_have_no_phantoms(name):
    first = {"a": 0.1, "b": 0.2, "c": 0.5, "abc": 0.2}
    second = {"a": 0.1, "b": 0.2, "cd": 0.3, "abcd": 0.4}
    for frame, masses in [(ABC, first), (ABCD, second)]:
        assert_masses(round_trip(name, RealMass(frame, {(*x,): masses[x] for x in masses})), masses)


@pytest.mark.parametrize("name", [*COUNTS, "weights"])
@pytest.mark.parametrize(("size", "sets"), [(8, 255), (10, 20), (13, 400)])
def test_round_trips_on_larger_frames(name, size, sets):
    m = toolbox.random_mass(Frame.of(range(size)), seed=size, focal_sets=sets, shape=2)
    m = m.discount(reliability=0.99)
    np.testing.assert_allclose(round_trip(name, m).to_dense(), m.to_dense(), rtol=1e-6)


@pytest.mark.parametrize("name", COUNTS)
def test_real_small_masses_come_back(name):
    masses = {"a": 1 - 3e-9, "b": 1e-9, "d": 2e-9}
    assert_masses(round_trip(name, RealMass(ABCD, masses)), masses, rel=1e-6)


def test_a_mass_far_below_round_off_is_kept_where_doubles_hold_it():
    m = RealMass(ABC, {"a": 1.0, "b": 1e-18})
    assert toolbox.plausibility(m)[0b010] == 1e-18
    assert round_trip("belief", m) == round_trip("commonality", m) == m


@pytest.mark.parametrize("tiny", ["a", "b", "ab", "abc"])
@pytest.mark.parametrize("size", [1e-20, 1e-200])
def test_weights_keep_a_tiny_mass_beside_large_ones(tiny, size):
    masses = dict.fromkeys(["a", "b", "ab", "abc"], 1 / 3) | {tiny: size}
    assert_masses(round_trip("weights", RealMass(ABC, {(*x,): masses[x] for x in masses})), masses)


@given(exact_sources("abcd", is_open=True, max_sets=8, min_size=2))
def test_single_masses_and_batches_take_the_same_weights(rows):
    for special, weigh in [(ABCD.theta, conjunctive_weights), (frozenset(), disjunctive_weights)]:
        sources = [build(OpenMass, ABCD, half_on(special, row)) for row in rows]
        single = Weights.minimum([weigh(m) for m in sources])
        batched = Weights.minimum([weigh(m.broadcast_to((2,))) for m in sources])
        np.testing.assert_allclose(single.to_dense(), batched.to_dense()[0], rtol=1e-13)
        expected = from_weights(batched, kind=OpenMass)[0].to_dict()
        assert_masses(from_weights(single, kind=OpenMass), expected, rel=1e-10)


@pytest.mark.parametrize("size", [3, 70])
def test_weights_keep_masses_below_the_range_of_doubles(size):
    frame = Frame.of(range(size))
    sure, other = (toolbox.simple_support(frame, label, 0.9) for label in (0, 1))
    m = Dempster().combine([sure] * 1000 + [other] * 500)
    back = round_trip("weights", m)
    assert len(back.to_dict()) == 3
    for focal, power in [(1, -500), (frame.theta, -1000)]:
        assert back.log_mass(focal) == pytest.approx(power * math.log(10), rel=1e-12)
    faint = toolbox.from_likelihoods(frame, {0: 0, 1: -2000}, log=True).discount(reliability=0.5)
    weights = conjunctive_weights(faint)
    back = from_weights(Weights.minimum([conjunctive_weights(RealMass.vacuous(frame)), weights]))
    assert back.log_mass((0, 1)) == pytest.approx(-2000 - math.log(2), rel=1e-12)


def test_many_sets_keep_a_mass_below_the_range_of_doubles():
    frame = Frame.of(range(9))
    m = toolbox.from_likelihoods(frame, [0] * 8 + [-900], log=True)
    m = Dempster().combine([m, toolbox.random_mass(frame, seed=0, focal_sets=511)])
    found, expected = (x.assignment.to_dense().log()[1:] for x in (round_trip("weights", m), m))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(exact_masses("abc"), st.integers(2, 40))
def test_a_separable_mass_has_only_its_own_weights(exact, copies):
    supports = {focal: float(value) / 2 for focal, value in exact.items() if len(focal) < 3}
    sources = [toolbox.simple_support(ABC, *item) for item in supports.items()] * copies
    found = conjunctive_weights(Dempster().combine([RealMass.vacuous(ABC), *sources])).to_dict()
    found.pop(frozenset(), None)  # this one normalises
    assert found == pytest.approx({x: (1 - s) ** copies for x, s in supports.items()}, rel=1e-9)


@pytest.mark.parametrize("size", [12, 30, 70])
def test_rows_with_their_own_sets_need_no_common_list(size):
    frame = Frame.of(range(size))
    m, other = (
        toolbox.random_mass(frame, seed=seed, focal_sets=3, shape=(3, 100)).discount(
            reliability=0.9
        )
        for seed in (0, 1)
    )
    weights = conjunctive_weights(m)
    stacked = RealMass.stack(list(m[0, :15]))
    for at in [(0, 0), (2, 99)]:
        for focal, weight in conjunctive_weights(m[at]).to_dict().items():
            assert weights.weight(focal)[at] == pytest.approx(weight)
    for found, expected in [
        (from_weights(weights), m),
        (toolbox.decombine(Dempster().combine([m, other]), other), m),
        (round_trip("weights", stacked), stacked),
    ]:
        assert found.isclose(expected, atol=0)


@pytest.mark.parametrize("name", [*COUNTS, "weights"])
def test_round_trips_of_odd_inputs(name):
    thirds = OpenMass(AB, dict.fromkeys(["a", "b", AB.theta], 0.3333333333333))
    assert_masses(round_trip(name, thirds), thirds.to_dict())
    for shape in [(), (0,), (1,), (2, 1)]:
        vacuous = RealMass.vacuous(ABC, shape)
        assert round_trip(name, vacuous) == vacuous


def test_what_is_no_belief_function_is_refused():
    with pytest.raises(InvalidMassError, match=r"Θ would have the mass -0\.2"):
        toolbox.from_belief(AB, {"a": 0.6, "b": 0.6, AB.theta: 1})
    with pytest.raises(InvalidMassError, match="in row 1"):
        toolbox.from_belief(AB, [[0, 0.5, 0.5, 1], [0, 0.5, 0.5 + 1e-10, 1]])
    with pytest.raises(InvalidMassError, match="Θ would have"):
        toolbox.from_plausibility(AB, [0, 0.4, 0.4, 1])
    with pytest.raises(InvalidMassError, match=r"\{a\} would have"):
        toolbox.from_commonality(AB, [1, 0.2, 0.9, 0.3])
    with pytest.raises(InvalidMassError, match=r"sum to 0\.9"):
        toolbox.from_implicability(AB, [0, 0.2, 0.2, 0.9])
    with pytest.raises(InvalidMassError, match="OpenMass"):
        toolbox.from_belief(AB, [0, 0.2, 0.2, 0.9])
    with pytest.raises(InvalidMassError, match="∅ must be 0"):
        toolbox.from_belief(AB, [0.1, 0.2, 0.2, 1])
    with pytest.raises(InvalidMassError, match=r"\{a\} would have a negative"):
        from_weights(Weights.of(AB, {"a": 2}))


def test_single_precision_leaves_no_phantoms():
    m = RealMass(ABC, {"a": 0.1, "b": 0.2, "c": 0.5, ABC.theta: 0.2})
    assert_masses(toolbox.from_belief(ABC, toolbox.belief(m).astype("f4")), m.to_dict(), rel=1e-6)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (
            UndefinedError,
            "mass on Θ",
            lambda: conjunctive_weights(toolbox.bayesian(AB, [0.6, 0.4])),
        ),
        (UndefinedError, "mass on ∅", lambda: disjunctive_weights(RealMass.vacuous(AB))),
        (SettingError, r"lack \{b\}", lambda: toolbox.from_belief(AB, {"a": 1, AB.theta: 1})),
        (SettingError, "last axis", lambda: toolbox.from_belief(AB, [0, 1, 1])),
        (SettingError, "nan", lambda: toolbox.from_belief(AB, [0, np.nan, 0, 1])),
        (SettingError, "positive", lambda: Weights.of(AB, {"a": 0})),
        (SettingError, "no weight to Θ", lambda: Weights.of(AB, {AB.theta: 0.5})),
        (KindError, "ComplexMass", lambda: toolbox.belief(ComplexMass.vacuous(AB))),
        (TooLargeError, r"2\^24", lambda: toolbox.belief(RealMass.vacuous(Frame.of(range(25))))),
        (
            TooLargeError,
            "4,096",
            lambda: conjunctive_weights(
                toolbox.random_mass(Frame.of(range(99)), seed=0, focal_sets=99)
            ),
        ),
    ],
)
def test_bad_input_is_refused(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_weights_give_back_masses_however_far_their_sizes_spread():
    rng = random.Random(0)
    for _ in range(60):
        exact = spread_masses(rng, ABCD.labels, ABCD.theta)
        m = build(RealMass, ABCD, exact)
        assert_masses(round_trip("weights", m), exact, rel=1e-6)
        assert_masses(round_trip("weights", m.broadcast_to((2,)))[1], exact, rel=1e-6)


def test_the_least_weights_keep_a_faint_mass_on_an_intersection():
    plain = {("a", "b"): 0.4, ("b", "c"): 0.4, ABC.theta: 0.2}
    weights = [conjunctive_weights(RealMass(ABC, m)) for m in (plain, plain | {"b": 1e-15})]
    assert_masses(from_weights(Weights.minimum(weights)), plain | {"b": 1e-15})


@pytest.mark.parametrize("size", [3, 20])
def test_weights_close_to_one_keep_their_product(size):
    frame = Frame.of(range(size + 1))
    gap = 2.0**-30 if size == 3 else 2.0**-7
    sets = [frame.theta - {label} for label in range(min(size, 10))]
    m = from_weights(Weights.of(frame, dict.fromkeys(sets, 1 - gap)))
    smallest = frozenset.intersection(*sets)
    assert m.mass(smallest) == pytest.approx(gap ** len(sets), rel=1e-9, abs=0)


@pytest.mark.parametrize("shape", [(), (2,)])
def test_strong_evidence_for_many_sets_overflows_nothing(shape):
    weights = {focal: np.full(shape, 1e-22) for focal in subsets("abcd")[1:-1]}
    exact = [{focal: Fraction(1), ABCD.theta: Fraction(1, 10**22)} for focal in weights]
    wanted = functools.reduce(lambda a, b: conjunctive([a, b]), exact)
    for row in from_weights(Weights.of(ABCD, weights), kind=OpenMass).rows():
        for focal, value in wanted.items():
            log = math.log(value.numerator) - math.log(value.denominator)
            assert row.log_mass(focal) == pytest.approx(log, abs=1e-9)


def test_weights_whose_negative_masses_cancel_are_refused_by_row():
    weights = Weights.of(ABC, {("a", "b"): [0.5, 2], ("a", "c"): [0.5, 2]})
    with pytest.raises(InvalidMassError, match=r"\{a, b\} would have a negative mass in row 1\."):
        from_weights(weights)


@pytest.mark.parametrize(
    ("size", "sets"), [(4, 4), (9, 200), (12, 14), (30, 3)], ids=["few", "all", "many", "by row"]
)
@pytest.mark.parametrize("faint", [1e-15, 1e-200])
def test_one_row_with_a_faint_mass_keeps_it_among_ordinary_rows(size, sets, faint):
    frame = Frame.of(range(size))
    rows = list(toolbox.random_mass(frame, seed=0, focal_sets=sets, non_dogmatic=True, shape=40))
    wanted = {(0, 1): 0.4, (1, 2): 0.4, (1,): faint, frame.theta: 0.2}
    rows[7] = RealMass(frame, wanted)
    m, source = RealMass.stack(rows), toolbox.simple_support(frame, 0, 0.5)
    for found in (
        round_trip("weights", m),
        toolbox.decombine(Dempster().combine([m, source]), source),
    ):
        assert_masses(found[7], wanted)
        for at in 6, 8:
            assert_masses(found[at], rows[at].to_dict(), rel=1e-7)


def test_the_least_weights_of_one_source_are_its_own():
    masses = {("a", "b"): 0.4, ("b", "c"): 0.4, ABC.theta: 0.2}
    assert_masses(toolbox.with_least_weights([RealMass(ABC, masses)]), masses)


def test_a_faint_weight_beside_strong_ones_leaves_no_phantom():
    frame = Frame.of(list("abcde"))
    masses = {"abcd": 0.5, "acd": 3.4e-12, "abce": 0.35, "bcde": 0.04, "be": 0.11, "abcde": 4.1e-9}
    masses = {focal: value / math.fsum(masses.values()) for focal, value in masses.items()}
    m = RealMass(frame, {(*focal,): value for focal, value in masses.items()})
    assert_masses(round_trip("weights", m), masses, rel=1e-9)
