"""Dempster's rule on the hard cases, absent sources, decisions and pipelines."""

import functools
import itertools
import math
from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidframe import (
    CombinationRule,
    Frame,
    FusionPipeline,
    OpenMass,
    Outcome,
    RealMass,
    TotalConflictError,
    conflict,
    weight_of_conflict,
)
from evidframe.errors import KindError, SettingError
from evidframe.methods import CECR, Dempster, Discount, JousselmeWeighting, MaxPignistic
from evidframe.primitives import conjunction
from tests.exact import assert_masses, betp, build, conjunctive, dempster, exact_sources

ABCD = Frame.of(list("abcd"))
THETA = ABCD.theta
AB = Frame.of(["a", "b"])
A, B = (RealMass(AB, {label: 0.6, AB.theta: 0.4}) for label in "ab")


def mass(**masses):
    return RealMass(ABCD, {tuple(letters): value for letters, value in masses.items()})


def joint(sources):
    return Dempster().combine(sources)


def folded(sources):
    return functools.reduce(lambda running, source: joint([running, source]), sources)


@attrs.frozen
class Unclaimed(CombinationRule[RealMass, RealMass]):
    """Dempster's rule without its claims, so that absent sources take the general path."""

    def formula(self, sources):
        return conjunction(sources).normalized()


@given(exact_sources("abcd"))
def test_against_brute_force(sources):
    masses, expected = [build(RealMass, ABCD, exact) for exact in sources], dempster(sources)
    assert conflict(masses) == pytest.approx(conjunctive(sources).get(frozenset(), 0))
    if expected is None:
        with pytest.raises(TotalConflictError):
            joint(masses)
    else:
        assert_masses(joint(masses), expected)
        result = FusionPipeline(Dempster()).run(masses)
        assert result.pignistic == pytest.approx(betp(expected, "abcd"))


def test_total_conflict_names_the_rows_or_makes_them_vacuous():
    left, right, other = mass(a=0.1, b=0.2, ab=0.7), mass(c=0.3, d=0.6, cd=0.1), mass(a=1)
    sources = [left, RealMass.stack([other, right, other, right])]
    with pytest.raises(TotalConflictError, match="rows 1, 3") as caught:
        joint(sources)
    assert caught.value.rows == [1, 3]
    assert conflict(sources)[1] == 1
    fused = Dempster().combine(sources, on_total_conflict="vacuous")
    assert list(fused) == [other, RealMass.vacuous(ABCD)] * 2
    assert weight_of_conflict([left, right]) == math.inf


@pytest.mark.parametrize("eps", [1e-2, 1e-5, 1e-9, 1e-200])
def test_near_total_conflict_is_not_total(eps):
    sources = [mass(a=1 - eps, b=eps), mass(c=1 - eps, b=eps)]
    assert joint(sources).to_dict() == {frozenset("b"): 1}
    assert weight_of_conflict(sources) == pytest.approx(-2 * math.log(eps))
    sources = [mass(a=1 - 3 * eps, b=eps, d=2 * eps), mass(c=1 - 2 * eps, b=eps, d=eps)]
    assert_masses(joint(sources), {"b": 1 / 3, "d": 2 / 3})


def test_conflict_is_not_the_sum_of_the_steps():
    sources = [mass(a=0.8, abcd=0.2), mass(b=0.6, abcd=0.4), mass(c=0.5, abcd=0.5)]
    assert conflict(sources) == pytest.approx(7 / 10)
    assert conflict(sources * 2) == pytest.approx(2367 / 2500)


@pytest.mark.parametrize("fuse", [joint, folded])
@pytest.mark.parametrize("shape", [(), (2,), (70,)])
@pytest.mark.parametrize(("i", "j"), [(50, 50), (2499, 2501)])
def test_many_sources_in_blocks(fuse, shape, i, j):
    p, q = Fraction(2, 5) ** i, Fraction(2, 5) ** j
    total = p + q - p * q
    fused = fuse([A.broadcast_to(shape)] * i + [B] * j)
    assert fused.mass("a") == pytest.approx(float((1 - p) * q / total), rel=1e-11)
    assert fused.mass("b") == pytest.approx(float((1 - q) * p / total), rel=1e-11)
    theta = p * q / total
    log_theta = math.log(theta.numerator) - math.log(theta.denominator)
    assert fused.log_mass(AB.theta) == pytest.approx(log_theta)


def test_many_alternating_sources():
    assert weight_of_conflict([A, B] * 2500) == pytest.approx(2290.03368)
    assert repr(joint([A, B] * 2500)).endswith("7.062e-996")
    fused = joint([mass(a=0.5, b=0.3, c=0.2), mass(a=0.2, b=0.3, c=0.5)] * 20)
    total = 2 * 10**20 + 9**20
    assert_masses(fused, {"a": 10**20 / total, "b": 9**20 / total, "c": 10**20 / total})


@pytest.mark.parametrize("rule", [Dempster(), Unclaimed()])
@pytest.mark.parametrize("weighting", [None, JousselmeWeighting()])
@settings(max_examples=15)
@given(
    sources=exact_sources("abcd", min_size=3, max_size=3),
    use=st.sampled_from(["average", "discount"]),
)
def test_an_absent_source_is_skipped(rule, weighting, sources, use):
    masses = [build(RealMass, ABCD, exact) for exact in sources]
    patterns = np.array(list(itertools.product([False, True], repeat=3))).T
    pipeline = FusionPipeline(rule, weighting, use_weights=use, on_total_conflict="vacuous")
    result = pipeline.run(masses, present=patterns)
    pignistic = result.pignistic
    assert result.fused[0] == RealMass.vacuous(ABCD)
    for row in range(1, 8):
        alone = pipeline.run(list(itertools.compress(masses, patterns[:, row])))
        assert result.fused[row].isclose(alone.fused)
        assert pignistic[row] == pytest.approx(alone.fused.pignistic())
        assert result.conflict[row] == pytest.approx(alone.conflict)
        assert result.weights[patterns[:, row], row] == pytest.approx(alone.weights)


@pytest.mark.parametrize("rule", [Dempster(), Unclaimed()])
def test_total_conflict_among_the_present_sources_names_its_row(rule):
    present = [[True, True, False], [False, True, True]]
    with pytest.raises(TotalConflictError, match="in row 1 "):
        rule.combine([mass(a=1), mass(b=1)], present=present)


@pytest.mark.parametrize("present", [[True], [1, 0], [[True] * 3] * 2])
def test_bad_presence_flags_are_refused(present):
    with pytest.raises(SettingError):
        Dempster().combine([A.broadcast_to((2,)), B], present=present)


@pytest.mark.parametrize("labels", ["abcd", "dcba"])
@pytest.mark.parametrize(
    "masses", [{"a": 0.4, "b": 0.4, THETA: 0.2}, {"a": 0.3, "b": 0.1, ("b", "c"): 0.4, "d": 0.2}]
)
def test_ties_are_reported_whatever_the_order(labels, masses):
    decision = MaxPignistic().decide(RealMass(Frame.of(list(labels)), masses))
    assert (decision.outcome, decision.labels, decision.label) == (Outcome.TIE, {"a", "b"}, None)


def test_every_outcome_in_one_batch():
    rows = [{"a": 0.7, "b": 0.3}, {"a": 0.6, "b": 0.4}, {(): 0.6, "a": 0.4}, {(): 1}]
    batch = OpenMass.stack([OpenMass(AB, row) for row in rows])
    decision = MaxPignistic(threshold=0.7).decide(batch)
    assert decision.outcomes.tolist() == ["label", "undetermined", "outside", "outside"]
    assert decision.index.tolist() == [0, -1, -1, -1]
    assert [str(row) for row in decision][:3] == ["a", "cannot be determined", "outside the frame"]
    assert MaxPignistic(outside_threshold=0.7).decide(batch[2]).label == "a"
    with pytest.raises(SettingError, match="from 0 to 1"):
        MaxPignistic(threshold=70)


def test_a_pipeline_shows_every_intermediate():
    a, b = RealMass(AB, {"a": 1}), RealMass(AB, {"b": 1})
    steps = [Discount(reliability=0.5)]
    result = FusionPipeline(Dempster(), JousselmeWeighting(), steps=steps).run([a, a, b])
    assert result.stages[0] == (a, a, b)
    assert_masses(result.stages[1][2], {"b": 0.5, "ab": 0.5})
    assert result.weights == pytest.approx([0.4, 0.4, 0.2])
    average = {frozenset("a"): Fraction(2, 5), frozenset("b"): Fraction(1, 10), AB.theta: 0.5}
    assert_masses(result.average, average)
    assert_masses(result.fused, dempster([average] * 3))
    assert result.conflict == pytest.approx(3 / 8)
    assert result.without_each.decision.outcomes.tolist() == ["tie", "tie", "label"]
    assert result.table().rows[-1] == ("decision", "a")

    discounting = attrs.evolve(result.pipeline, use_weights="discount").run([a, a, b])
    assert_masses(discounting.weighted[2], {"b": 0.25, "ab": 0.75})


def test_a_pipeline_checks_its_parts_and_widens_on_request():
    with pytest.raises(KindError, match=r"registry\.rule"):
        FusionPipeline("dempster")
    with pytest.raises(KindError, match="JousselmeWeighting takes RealMass"):
        FusionPipeline(CECR(), JousselmeWeighting())
    pipeline = FusionPipeline(CECR())
    with pytest.raises(KindError, match="to_complex"):
        pipeline.run([A, B])
    assert pipeline.run(pipeline.widen([A, B])).fused.isclose(joint([A, B]))
    with pytest.raises(KindError, match="list of sources"):
        Dempster().combine(A)


def test_each_source_may_have_flags_of_its_own_shape():
    fused = Dempster().combine([A, B], present=[True, np.array([True, False])])
    assert fused.mass("a") == pytest.approx([3 / 8, 3 / 5])
    with pytest.raises(SettingError, match="do not broadcast"):
        Dempster().combine([A, B], present=[[True] * 2, [True] * 3])


def test_what_a_result_has_yet_to_read_cannot_be_written_to():
    result = FusionPipeline(Dempster(), JousselmeWeighting()).run([A, B], present=[True, True])
    for array in result.weights, result.present:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_decision_is_never_silently_unequal_to_its_label():
    decision = MaxPignistic().decide(RealMass.stack([A, B]))
    for compare in (lambda: decision[0] == "a"), (lambda: np.array(["a", "b"]) == decision):
        with pytest.raises(KindError, match=r"decision\.label"):
            compare()
