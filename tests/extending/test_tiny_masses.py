"""A method that is written for one case loses no mass for being small."""

import functools
import math
import operator
from collections import defaultdict
from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine

from evidframe import (
    ComplexMass,
    Frame,
    Kind,
    RealMass,
    SimpleDecision,
    SimpleMapping,
    SimpleMeasure,
    SimpleRule,
    SimpleWeighting,
    focal_products,
)
from evidframe.methods import CECR, Conjunctive, Dempster, DengEntropy, Sequential, Yager
from evidframe.sklearn import EvidentialClassifier
from tests.extending.programs.one_case import MyDempster, MyEntropy

FRAME = Frame.of(["a", "b", "c"])
A, B = (RealMass(FRAME, {label: 0.6, FRAME.theta: 0.4}) for label in "ab")


@attrs.frozen
class Quick(MyDempster):
    vectorized = True


@attrs.frozen
class ByDictionaries(SimpleRule):
    normalize = True

    def one_case(self, sources):
        fused = {FRAME.theta: 1.0}
        for source in sources:
            before, fused = fused, defaultdict(float)
            for a, x in before.items():
                for b, y in source.to_dict().items():
                    fused[a & b] += np.float64(1) * x * y
        return fused


@attrs.frozen
class ByMassFunctions(SimpleRule):
    def one_case(self, sources):
        return functools.reduce(self.of_two, sources)

    def of_two(self, *pair):
        kept = {focal: m for focal, m in Conjunctive().combine(pair).to_dict().items() if focal}
        total = sum(kept.values())
        return RealMass(FRAME, {focal: m / total for focal, m in kept.items()})


@attrs.frozen
class ByQueries(SimpleRule):
    normalize = True

    def one_case(self, sources):
        theta = math.prod(m.mass(FRAME.theta) for m in sources)
        singles = {x: math.prod(m.pl(x) for m in sources) - theta for x in "ab"}
        return singles | {FRAME.theta: theta}


@pytest.mark.parametrize(
    ("rule", "shape"),
    [
        (Sequential(MyDempster()), ()),
        (Sequential(Quick()), (2,)),
        (ByDictionaries(), ()),
        (ByMassFunctions(), ()),
        (ByQueries(), (2,)),
    ],
)
def test_a_late_majority_wins(rule, shape):
    p, q = Fraction(2, 5) ** 900, Fraction(2, 5) ** 1000
    on_a = (1 - p) * q / (p + q - p * q)
    fused = rule.combine([A.broadcast_to(shape)] * 900 + [B] * 1000)
    assert fused.mass("b") == pytest.approx(1)
    assert fused.mass("a") == pytest.approx(float(on_a), rel=1e-9, abs=0)
    assert fused.log_mass(FRAME.theta) == pytest.approx(1000 * math.log(0.4))


def test_only_the_rows_at_risk_leave_the_arrays():
    doubt = np.array([0.1, 1e-200, 0.2])
    sources = [RealMass(FRAME, {label: 1 - doubt, "c": doubt}) for label in "ab"]
    assert Quick().combine(sources).mass("c") == pytest.approx([1, 1, 1])


def test_complex_masses_too():
    @attrs.frozen
    class AnyKind(SimpleRule[Kind, Kind]):
        normalize = True

        def one_case(self, sources):
            fused = defaultdict(complex)
            for sets, product in focal_products(sources):
                fused[frozenset.intersection(*sets)] += product
            return fused

    sources = [ComplexMass(FRAME, {x: 1, "c": 1e-200j, FRAME.theta: 1e-250}) for x in "ab"]
    found, expected = (rule.combine(sources) for rule in (AnyKind(), CECR()))
    assert found.log_mass("c") == pytest.approx(expected.log_mass("c"))
    assert found.log_mass(FRAME.theta) == pytest.approx(-250 * math.log(10) - math.log(2))


@given(
    st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv]),
    st.sampled_from([operator.lt, operator.le, operator.eq, operator.ne, operator.gt]),
    st.integers(1, 4),
    st.integers(1, 4),
)
def test_arithmetic_on_tiny_masses_equals_that_of_fractions(combine, compare, i, j):
    def formula(x):
        left, right = 3 * x**i, -abs(x**j) / 2
        return [
            combine(left, right) / max(abs(combine(left, right)), x**9),
            compare(left, -6 * right),
        ]

    @attrs.frozen
    class Probe(SimpleMeasure):
        part: int

        def one_case(self, mass):
            return formula(mass.mass("a"))[self.part]

    mass = RealMass(FRAME, {"a": 2.0**-700, "b": 1})
    found = [Probe(part)(mass) for part in (0, 1)]
    assert found == pytest.approx([float(x) for x in formula(Fraction(1, 2**700))])


def test_ordinary_functions_take_a_tiny_mass():
    fused = Dempster().combine([A] * 2000 + [B] * 1999)
    assert MyEntropy()(fused) == pytest.approx(DengEntropy()(fused))
    assert fused.mass(FRAME.theta) == 0  # outside one_case it is the nearest float


def test_an_estimator_whose_sources_are_extreme_runs_as_before():
    rows, classes = load_wine(return_X_y=True)
    far = rows[::20] * np.linspace(1, 4, 13)
    mine, twin = (
        EvidentialClassifier("ode", rule).fit(rows, classes).predict_proba(far)
        for rule in (Sequential(MyDempster()), Dempster())
    )
    np.testing.assert_allclose(mine, twin, rtol=1e-8, atol=1e-300)


def undecided(on_a, on_b):
    """Yager's rule leaves about 0.4**on_b on a and 0.4**on_a on b."""
    return Yager().combine([A] * on_a + [B] * on_b)


@pytest.mark.parametrize("is_vectorized", [False, True])
def test_a_decision_ranks_scores_that_are_too_small_for_floats(is_vectorized):
    class Believed(SimpleDecision):
        vectorized = is_vectorized

        def one_case(self, mass):
            return {label: mass.bel(label) for label in mass.frame}

    batch = RealMass.stack([undecided(990, 1010), undecided(1010, 990), A])
    assert [row.label for row in Believed().decide(batch)] == ["b", "a", "a"]
    assert Believed(threshold=1e-200).decide(batch[0]).label is None


def test_a_weighting_keeps_the_proportions_of_tiny_scores():
    class ByBelief(SimpleWeighting):
        def one_case(self, sources):
            return [mass.bel("a") for mass in sources]

    weights = ByBelief().weights([undecided(1000, 1000), undecided(1000, 1002)])
    assert weights == pytest.approx(np.array([1, 0.16]) / 1.16)


def test_a_mapping_may_multiply_tiny_supports():
    class Squared(SimpleMapping):
        def one_case(self, supports):
            total = sum(x * x for x in supports.values())
            return {label: x * x / total for label, x in supports.items()}

    masses = Squared().formula(np.array([0.0, -600.0]))
    assert RealMass.from_assignment(Frame.of([0, 1]), masses).log_mass(1) == pytest.approx(-1200)


def test_the_parts_of_a_tiny_complex_mass_stay_exact():
    class Probe(SimpleMeasure[ComplexMass]):
        def one_case(self, mass):
            cube = mass.mass("a") ** 3
            return (+cube).conjugate().imag / cube.real

    mass = ComplexMass(FRAME, {"a": (2 + 1j) * 1e-200, "b": 1})
    assert Probe()(mass) == pytest.approx(-11 / 2)
    size = type("Size", (Probe,), {"one_case": lambda _, m: (m.mass("a") ** 2).real / 1e-300})
    assert size()(mass) == pytest.approx(3e-100, rel=1e-9, abs=0)


def test_a_measure_too_small_for_a_float_is_zero():
    class Square(SimpleMeasure):
        def one_case(self, mass):
            return mass.mass("a") ** 2

    assert Square()(RealMass(FRAME, {"a": 1e-200, "b": 1})) == 0
