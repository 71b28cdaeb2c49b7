"""Conditioning, discounting, summarising and changes of frame."""

import math
import random
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidframe import (
    DSmFrame,
    Frame,
    OpenMass,
    ProductFrame,
    RealMass,
    Refinement,
    registry,
    toolbox,
)
from evidframe.errors import (
    FrameError,
    InvalidMassError,
    SettingError,
    TooLargeError,
    UndefinedError,
)
from evidframe.methods import Dempster
from evidframe.primitives import KINDS
from tests.exact import (
    assert_masses,
    build,
    conjunctive,
    dempster,
    exact_masses,
    exact_sources,
    subsets,
)
from tests.methods.measure_definitions import spread_masses

ABCD = Frame.of(list("abcd"))
FRAMES = st.sampled_from([ABCD, Frame.of([*range(66), *"abcd"])])
SETS = st.frozensets(st.sampled_from("abcd"), min_size=1)


def moved(exact, to):
    result = defaultdict(Fraction)
    for focal, value in exact.items():
        result[frozenset(to(focal))] += value
    return result


def batch(frame, rows, kind=OpenMass):
    return kind.stack([build(kind, frame, row) for row in rows])


def assert_rows(found, expected, **options):
    for row, exact in zip(found, expected, strict=True):
        assert_masses(row, exact, **options)


@given(FRAMES, exact_sources("abcd"), SETS)
def test_conditioning_and_deconditioning(frame, rows, given_set):
    inside = [moved(row, given_set.intersection) for row in rows]
    conditioned = toolbox.condition(batch(frame, rows), given_set)
    assert_rows(conditioned, inside)
    ballooned = toolbox.decondition(conditioned, given_set)
    assert_rows(ballooned, [moved(row, (frame.theta - given_set).union) for row in inside])
    assert_rows(toolbox.condition(ballooned, given_set), inside)
    normalised = [dempster([row]) for row in inside]
    if all(normalised):
        assert_rows(toolbox.condition(batch(frame, rows, RealMass), given_set), normalised)
    else:
        with pytest.raises(UndefinedError, match=f"rule out .* in rows? {normalised.index(None)}"):
            toolbox.condition(batch(frame, rows, RealMass), given_set)


@given(FRAMES, exact_sources("abcd"), exact_masses("abcd"))
def test_decombination_undoes_a_fusion(frame, rows, other):
    other = defaultdict(Fraction, {focal: value / 2 for focal, value in other.items()})
    other[frame.theta] += Fraction(1, 2)
    for kind, rule in [(RealMass, dempster), (OpenMass, conjunctive)]:
        fused = batch(frame, [rule([row, other]) for row in rows], kind)
        assert_rows(toolbox.decombine(fused, build(kind, frame, other)), rows)


def test_decombination_recovers_masses_from_below_the_range_of_doubles():
    heavy = Dempster().combine([toolbox.simple_support(ABCD, "a", 0.9)] * 500)
    light = RealMass(ABCD, {"b": 0.25, ("a", "b"): 0.5, ABCD.theta: 0.25})
    assert_masses(toolbox.decombine(Dempster().combine([heavy, light]), heavy), light.to_dict())


@pytest.mark.parametrize("size", [1e-15, 1e-200])
@pytest.mark.parametrize("support", [0, 0.5])
def test_decombination_keeps_a_faint_mass_on_an_intersection(size, support):
    masses = {("a", "b"): 0.4, ("b", "c"): 0.4, "b": size, ABCD.theta: 0.2}
    source = toolbox.simple_support(ABCD, "a", support)
    fused = Dempster().combine([RealMass(ABCD, masses), source])
    assert_masses(toolbox.decombine(fused, source), masses)
    assert_rows(toolbox.decombine(fused.broadcast_to((2,)), source), [masses] * 2)


def test_decombination_loses_only_what_the_fused_masses_do_not_record():
    rng = random.Random(0)
    for _ in range(60):
        exact, other = (spread_masses(rng, ABCD.labels, ABCD.theta) for _ in range(2))
        fused = conjunctive([exact, other])
        found = toolbox.decombine(*(build(OpenMass, ABCD, m) for m in (fused, other))).to_dict()
        assert set(found) <= set(exact)
        # Each fused mass is rounded, and could hide a little mass that the source moved down.
        most = {s: v / sum(x for t, x in other.items() if t >= s) for s, v in fused.items()}
        hidden = conjunctive([most, other])
        for focal, value in exact.items():
            if value / most[focal] * fused[focal] > hidden[focal] / 10**6:
                assert found[focal] == pytest.approx(float(value), rel=1e-4, abs=0)


def test_impossible_decombinations_are_refused():
    weak, strong, sure = (toolbox.simple_support(ABCD, "a", s) for s in (0.5, 0.9, 1))
    with pytest.raises(InvalidMassError, match="cannot have been part"):
        toolbox.decombine(weak, strong)
    with pytest.raises(UndefinedError, match="no mass on Θ"):
        toolbox.decombine(sure, sure)


@given(
    FRAMES,
    exact_sources("abcd", is_open=True),
    st.lists(st.sampled_from([Fraction(n, 9) for n in range(10)]), min_size=4, max_size=4),
)
def test_contextual_discounting_matches_its_closed_form(frame, rows, betas):
    beta = dict(zip("abcd", betas, strict=True))

    def share(old, new):
        return math.prod(1 - beta[x] if x in new else beta[x] for x in set("abcd") - old)

    expected = [
        {
            new: sum(v * share(old, new) for old, v in row.items() if old <= new)
            for new in subsets("abcd")
        }
        for row in rows
    ]
    given_betas = {label: float(value) for label, value in beta.items()}
    assert_rows(toolbox.contextual_discount(batch(frame, rows), reliability=given_betas), expected)
    step = registry.step(f"contextual_discount:reliability={given_betas}")
    assert_rows(step.apply([batch(frame, rows)])[0], expected)


def test_one_context_is_plain_discounting_with_a_reliability_for_each_row():
    m, kept = toolbox.random_mass(ABCD, seed=0), np.array([0, 0.3, 1])
    found = toolbox.contextual_discount(m, reliability={ABCD.theta: kept})
    assert found.isclose(m.discount(reliability=kept))


@given(FRAMES, exact_sources("abcd", is_open=True, max_sets=9), st.integers(1, 6))
def test_a_summary_keeps_the_largest_masses(frame, rows, count):
    def summary(row):
        inside = {focal: value for focal, value in row.items() if focal}
        if len(inside) <= count:
            return row
        last = sorted(inside.values())[-count]
        rest = [focal for focal in inside if inside[focal] <= last]
        return moved(row, lambda focal: frozenset().union(*rest) if focal in rest else focal)

    expected = [summary(row) for row in rows]
    assert max(sum(map(bool, row)) for row in expected) <= count
    assert_rows(toolbox.summarize(batch(frame, rows), count), expected)
    step = registry.step("summarize", focal_sets=count)
    assert_rows(step.apply([build(OpenMass, frame, row) for row in rows]), expected)


@pytest.mark.parametrize("parts_of_a", [2, 70])
@settings(max_examples=15)
@given(data=st.data())
def test_refining_and_coarsening(parts_of_a, data):
    parts = {"a": set(range(parts_of_a)), "b": {"x"}, "c": {"y", "z"}}
    refinement = Refinement(parts)
    rows = data.draw(exact_sources("abc", is_open=True))
    fine = toolbox.refine(batch(Frame.of(list("cab")), rows), refinement)
    assert_rows(fine, [moved(row, lambda s: set().union(*map(parts.get, s))) for row in rows])
    assert_rows(toolbox.coarsen(fine, refinement), rows)
    rows = data.draw(exact_sources([0, 1, "x", "y", "z"], is_open=True))
    coarse = toolbox.coarsen(batch(refinement.fine, rows), refinement)
    assert_rows(coarse, [moved(row, lambda s: [x for x in parts if parts[x] & s]) for row in rows])


@pytest.mark.parametrize("depth", [2, 12])
@settings(max_examples=15)
@given(data=st.data())
def test_extension_and_marginalisation(depth, data):
    frame = ProductFrame({"x": [0, 1], "y": list("abc"), "z": range(10, 10 + depth)})
    rows = data.draw(exact_sources("abc", is_open=True))
    extended = toolbox.extend(batch(Frame.of(list("cba")), rows), frame)
    assert_rows(extended, [moved(row, lambda s: [c for c in frame if c["y"] in s]) for row in rows])
    assert_rows(toolbox.marginalize(extended, "y"), rows)

    rows = data.draw(exact_sources(frame.labels))
    joint = batch(frame, rows)
    assert_rows(
        toolbox.marginalize(joint, "z"), [moved(r, lambda s: [c["z"] for c in s]) for r in rows]
    )
    pair = toolbox.marginalize(joint, "y", "x")
    cell = pair.frame.cell
    assert_rows(pair, [moved(r, lambda s: [cell(x=c["x"], y=c["y"]) for c in s]) for r in rows])
    assert toolbox.marginalize(toolbox.extend(pair, frame), "x", "y").isclose(pair)


def test_product_frames_align_by_name():
    one, other = ProductFrame({"x": [0, 1], "y": [0, 1]}), ProductFrame({"y": [1, 0], "x": [0, 1]})
    sources = [RealMass(one, {one.where(x=0): 1}), RealMass(other, {other.where(y=1): 1})]
    assert Dempster().combine(sources).mass(one.cell(x=0, y=1)) == 1


def test_frames_that_differ_combine_only_on_request():
    first = RealMass(Frame.of(list("abc")), {"c": 0.8, tuple("abc"): 0.2})
    second = RealMass(Frame.of(list("abd")), {"d": 0.5, tuple("abd"): 0.5})
    with pytest.raises(FrameError, match=r"'c'.*'d'"):
        Dempster().combine([first, second])
    assert_masses(Dempster().combine([toolbox.embed(m, ABCD) for m in (first, second)]), {"ab": 1})
    fused = Dempster().combine([toolbox.balloon(m, ABCD) for m in (first, second)])
    assert_masses(fused, {"cd": 0.9, "abcd": 0.1})


def test_embedding_in_a_dsm_frame_lets_the_labels_overlap():
    free = DSmFrame(["a", "b", "c"])
    a, b, _ = free.propositions
    m = toolbox.embed(RealMass(Frame.of(["b", "a"]), {"a": 0.25, ("a", "b"): 0.75}), free)
    assert m.to_dict() == {a: 0.25, a | b: 0.75}


PARTS = Refinement({label: [label, label * 2] for label in "abcd"})
PRODUCT = ProductFrame({"x": ABCD, "y": [0, 1]})
NEUTRAL = {
    "condition": lambda m: toolbox.condition(m, ABCD.theta),
    "decondition": lambda m: toolbox.decondition(m, ABCD.theta),
    "contextual_discount": lambda m: toolbox.contextual_discount(
        m, reliability={"a": np.ones(m.shape)}
    ),
    "summarize": lambda m: toolbox.summarize(m, 4),
    "refine": lambda m: toolbox.coarsen(toolbox.refine(m, PARTS), PARTS),
    "extend": lambda m: toolbox.marginalize(toolbox.extend(m, PRODUCT), "x"),
    "balloon": lambda m: toolbox.balloon(m, ABCD),
}


@pytest.mark.parametrize("name", NEUTRAL)
def test_kinds_shapes_and_tiny_masses_are_kept(name):
    for kind in KINDS:
        for shape in [(), (0,), (1,), (2, 3)]:
            m = toolbox.random_mass(ABCD, seed=1, kind=kind, shape=shape)
            found = NEUTRAL[name](m)
            assert (type(found), found.shape) == (kind, shape)
            assert found.isclose(m)
    tiny = toolbox.from_likelihoods(ABCD, [0, -1000, -2000, -3000], log=True)
    assert NEUTRAL[name](tiny).log_mass(ABCD.theta) == pytest.approx(-3000)


def test_a_summary_ranks_masses_below_the_range_of_doubles():
    summary = toolbox.summarize(toolbox.from_likelihoods(ABCD, [0, -1e3, -2e3, -3e3], log=True), 3)
    logs = [summary.log_mass(tuple(focal)) for focal in ("ab", "abc", "abcd")]
    assert logs == pytest.approx([-1000, -np.inf, -2000])


VACUOUS, WIDE = RealMass.vacuous(ABCD), Frame.of(range(30))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (FrameError, "'x' has several", lambda: Refinement({"a": ["x"], "b": ["x", "y"]})),
        (FrameError, "parts of 'a'", lambda: Refinement({"a": []})),
        (FrameError, "differ", lambda: toolbox.coarsen(VACUOUS, PARTS)),
        (
            FrameError,
            "variable=",
            lambda: toolbox.extend(VACUOUS, ProductFrame({"x": ABCD, "y": ABCD})),
        ),
        (FrameError, "No variable", lambda: toolbox.extend(RealMass.vacuous(WIDE), PRODUCT)),
        (FrameError, "not a variable", lambda: toolbox.marginalize(RealMass.vacuous(PRODUCT), "z")),
        (FrameError, "ProductFrame", lambda: toolbox.marginalize(VACUOUS, "x")),
        (FrameError, "'d' is not in", lambda: toolbox.embed(VACUOUS, Frame.of(list("abc")))),
        (FrameError, "each variable", lambda: PRODUCT.cell(x="a")),
        (FrameError, "Name each", lambda: ProductFrame([ABCD, ABCD])),
        (TooLargeError, "27,000 cells", lambda: ProductFrame(dict.fromkeys("xyz", WIDE))),
        (SettingError, "whole number", lambda: toolbox.summarize(VACUOUS, 0)),
        (SettingError, "whole number", lambda: registry.step("summarize:focal_sets=0")),
        (
            SettingError,
            "each context",
            lambda: toolbox.contextual_discount(VACUOUS, reliability=0.9),
        ),
        (
            SettingError,
            "each context",
            lambda: registry.step("contextual_discount:reliability=0.9"),
        ),
        (
            TooLargeError,
            "20 contexts",
            lambda: toolbox.contextual_discount(
                RealMass(WIDE, {0: 1}), reliability=dict.fromkeys(WIDE, 0.9)
            ),
        ),
    ],
)
def test_bad_input_is_refused(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_logits_are_the_logarithms_of_dirichlet_evidence():
    logits = np.random.default_rng(0).normal(size=(2, 3, 4)) * 5
    wanted = toolbox.from_dirichlet(ABCD, np.exp(logits))
    assert toolbox.from_logits(ABCD, logits).isclose(wanted, atol=0)
    assert_masses(toolbox.from_logits(ABCD, {"b": 0}), {"b": 0.2, "abcd": 0.8})
    assert toolbox.from_logits(ABCD, [-np.inf] * 4) == VACUOUS
    with pytest.raises(SettingError, match="one is nan in row 1"):
        toolbox.from_logits(ABCD, [[0, 0, 0, 0], [0, np.nan, 0, 0]])


def test_logits_of_any_size_lose_no_mass():
    m = toolbox.from_logits(Frame.of(["leak", "clog", "wear"]), [801, 800, 0])
    assert [m.mass("leak"), m.mass("clog")] == pytest.approx([0.731059, 0.268941], abs=1e-6)
    assert m.log_mass("wear") == pytest.approx(-801 + math.log(0.731059), abs=1e-5)
    assert m.log_mass(m.frame.theta) - m.log_mass("wear") == pytest.approx(math.log(3))
    assert toolbox.from_logits(ABCD, [1e308, -1e308, 0, 0]).mass("a") == 1
