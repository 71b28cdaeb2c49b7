"""The cautious and the bold rule."""

import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

from evidframe import Frame, OpenMass, Property, RealMass
from evidframe.errors import UndefinedError
from evidframe.methods import Bold, Cautious
from tests.exact import assert_masses, build, conjunctive, exact_sources
from tests.methods import rule_definitions as by
from tests.methods.measure_definitions import spread_masses

LABELS = ["a", "b", "c"]
FRAME, THETA = Frame.of(LABELS), frozenset(LABELS)
both_rules = pytest.mark.parametrize(
    ("kind", "define", "anchor"), [(Cautious, by.cautious, THETA), (Bold, by.bold, by.EMPTY)]
)


def anchored(sources, anchor):
    exact = [by.mean([source, {anchor: Fraction(1)}]) for source in sources]
    return exact, [build(OpenMass, FRAME, source) for source in exact]


@both_rules
@settings(max_examples=20)
@given(sources=exact_sources(LABELS, is_open=True))
def test_the_least_weights_are_taken(kind, define, anchor, sources):
    exact, masses = anchored(sources, anchor)
    expected = define(exact, THETA)
    assert_masses(kind().combine(masses), expected, rel=1e-9)
    if inside := by.rescaled(expected | {by.EMPTY: 0}):
        assert_masses(kind(normalized=True).combine(masses), inside, rel=1e-9)


@both_rules
@settings(max_examples=20)
@given(sources=exact_sources(LABELS, is_open=True, min_size=3, max_size=3))
def test_repeating_or_grouping_sources_changes_nothing(kind, define, anchor, sources):
    (exact, (a, b, c)), fuse = anchored(sources, anchor), kind().combine
    assert_masses(fuse([a, a]), exact[0], rel=1e-9)
    assert_masses(fuse([fuse([c, b]), fuse([a, b])]), define(exact, THETA), rel=1e-9)


@both_rules
@settings(max_examples=20)
@given(sources=exact_sources(LABELS, is_open=True, min_size=4, max_size=4))
def test_a_batch_with_absent_sources(kind, define, anchor, sources):
    exact, (a, b, c, d) = anchored(sources, anchor)
    no_weights = OpenMass(FRAME, {"a": 1})
    batches = [OpenMass.stack([a, b, a]), OpenMass.stack([c, d, no_weights])]
    fused = kind().combine(batches, present=[[True] * 3, [True, True, False]])
    for result, row in zip(fused, [exact[::2], exact[1::2], exact[:1]], strict=True):
        assert_masses(result, define(row, THETA), rel=1e-9)


@pytest.mark.parametrize("kind", [Cautious, Bold])
def test_a_normalised_rule_does_not_claim_idempotence(kind):
    mass = OpenMass(FRAME, {(): 0.5, THETA: 0.5})
    assert_masses(kind(normalized=True).combine([mass, mass]), {THETA: 1})
    assert Property.IDEMPOTENT in kind.properties & kind().properties & ~kind(True).properties


def test_a_source_without_weights_is_named():
    vacuous, dogmatic = RealMass.vacuous(FRAME), RealMass(FRAME, {"a": 0.6, "b": 0.4})
    with pytest.raises(UndefinedError, match=r"source 1 has none\. Discount"):
        Cautious().combine([vacuous, dogmatic])
    rows = RealMass.stack([dogmatic, vacuous, dogmatic])
    with pytest.raises(UndefinedError, match="source 1 has none in row 2"):
        Cautious().combine([vacuous, rows], present=[[True] * 3, [False, True, True]])
    with pytest.raises(UndefinedError, match=r"mass on ∅ .* source 0"):
        Bold().combine([dogmatic.to_open()] * 2)


def test_tiny_masses_are_kept():
    sources = [RealMass(FRAME, {label: 1, THETA: 1e-200}) for label in "abab"]
    fused = Cautious().combine(sources)
    assert fused.log_mass(THETA) == pytest.approx(2 * np.log(1e-200))
    assert fused.mass("a") == pytest.approx(1e-200, rel=1e-9, abs=0)


def test_a_wide_frame_whose_rows_all_differ():
    frame, rng = Frame.of(range(70)), random.Random(0)
    rows = [[frozenset(rng.sample(range(70), 50)) for _ in range(2)] for _ in range(16)]
    sources = [
        RealMass.stack([RealMass(frame, {focal: 0.5, frame.theta: 0.5}) for focal in column])
        for column in zip(*rows, strict=True)
    ]
    for result, (a, b) in zip(Cautious().combine(sources), rows, strict=True):
        assert_masses(result, dict.fromkeys([a, b, a & b, frame.theta], 0.25))


@pytest.mark.parametrize("size", [1e-15, 1e-200])
@pytest.mark.parametrize("shape", [(), (2,)])
def test_a_faint_mass_on_an_intersection_is_kept(size, shape):
    without = {("a", "b"): 0.4, ("b", "c"): 0.4, THETA: 0.2}
    wanted = without | {"b": size}
    faint, plain = (OpenMass(FRAME, m).broadcast_to(shape) for m in (wanted, without))
    for sources in [faint, faint], [faint, plain], [plain, faint]:
        for row in Cautious().combine(sources).rows():
            assert_masses(row, wanted)
    mirrored = {THETA - set(focal): value for focal, value in wanted.items()}
    assert_masses(Bold().combine([OpenMass(FRAME, mirrored)] * 2), mirrored)


@pytest.mark.parametrize("supports", [(0.5, 1e-20), (1e-9, 1e-9), (1e-200, 1e-100)])
def test_a_faint_product_of_evidence_is_kept_and_counted_once(supports):
    pairs = zip(["ab", "bc"], map(Fraction, supports), strict=True)
    exact = [{frozenset(focal): support, THETA: 1 - support} for focal, support in pairs]
    wanted, sources = conjunctive(exact), [build(OpenMass, FRAME, m) for m in exact]
    fused = build(OpenMass, FRAME, wanted)
    for group in sources, [OpenMass.vacuous(FRAME), fused], [sources[0], fused, sources[1]]:
        assert_masses(Cautious().combine(group), wanted, rel=1e-9)


@both_rules
def test_no_source_loses_a_mass_however_far_the_sizes_spread(kind, define, anchor):
    rng = random.Random(0)
    for _ in range(40):
        exact = [spread_masses(rng, LABELS, anchor) for _ in range(2)]
        sources, wanted = [build(OpenMass, FRAME, m) for m in exact], define(exact, THETA)
        assert_masses(kind().combine(sources[:1] * 2), exact[0])
        found = kind().combine(sources).to_dict()
        assert {*exact[0], *exact[1]} <= set(found) <= {s for s in wanted if wanted[s]}
        assert found == pytest.approx({s: float(wanted[s]) for s in found}, abs=1e-12)
