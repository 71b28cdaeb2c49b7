"""PCR5+, PCR6+, Florea's rule, LNS, averaging and the weighted product, against definitions."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe import Frame, RealMass, TotalConflictError, registry
from evidframe.errors import SettingError, TooLargeError, UndefinedError
from evidframe.methods import LNS, Averaging, Dempster, Florea, Sequential, WeightedProduct, Zhang
from evidframe.toolbox import from_dirichlet
from tests.exact import assert_masses, build, conjunctive, exact_sources, subsets, tuples

LABELS = ["a", "b", "c", "d"]
FRAME, THETA = Frame.of(LABELS), frozenset(LABELS)


def built(sources):
    return [build(RealMass, FRAME, source) for source in sources]


def support(focal, mass):
    return RealMass(FRAME, {focal: mass, THETA: 1 - mass})


def rescaled(amounts):
    return {focal: value / sum(amounts.values()) for focal, value in amounts.items()}


def is_kept(focal, sets):
    """The keeping index is 1 if a set at least as large fails to contain one that is no larger."""
    return any(len(focal) <= len(a) >= len(b) and not b <= a for a in sets for b in sets)


def pcr_plus(sources, pool):
    fused = defaultdict(Fraction)
    for sets, masses in tuples(sources):
        if common := frozenset.intersection(*sets):
            shares = {common: 1}
        else:
            chosen = list(zip(sets, masses, strict=True))
            kept = [focal for focal in sets if is_kept(focal, sets)]
            shares = rescaled({a: pool(mass for b, mass in chosen if b == a) for a in kept})
        for focal, share in shares.items():
            fused[focal] += share * math.prod(masses)
    return fused


def florea(sources):
    joint, fused = conjunctive(sources), defaultdict(Fraction)
    k = joint.get(frozenset(), 0)
    for sets, masses in tuples(sources):
        fused[frozenset.union(*sets)] += k * math.prod(masses)
        fused[frozenset.intersection(*sets)] += (1 - k) * math.prod(masses)
    return {focal: value / (1 - k + k * k) for focal, value in fused.items() if focal}


def averaging(sources):
    """Sources without mass on Θ are the limit of ones with very little."""
    amounts = defaultdict(Fraction)
    for source in sources:
        for focal, mass in source.items():
            amounts[focal] += mass / source.get(THETA, Fraction(1, 10**40))
    return {focal: value for focal, value in rescaled(amounts).items() if value > 1e-20}


DEFINITIONS = {
    "pcr5_plus": lambda sources: pcr_plus(sources, math.prod),
    "pcr6_plus": lambda sources: pcr_plus(sources, sum),
    "florea": florea,
    "averaging": averaging,
}


@pytest.mark.parametrize("name", DEFINITIONS)
@given(exact_sources(LABELS, max_sets=4))
def test_a_rule_meets_its_definition(name, sources):
    assert_masses(registry.rule(name).combine(built(sources)), DEFINITIONS[name](sources))


@pytest.mark.parametrize("name", ["pcr5_plus", "pcr6_plus"])
def test_the_pcr_rules_match_evidencelib(name):
    theirs = pytest.importorskip("evidencelib").Frame.dst(LABELS)
    random, sets = np.random.default_rng(0), subsets(LABELS)[1:]
    for count in [2, 3, 4, 5] * 5:
        picks = [[sets[at] for at in random.choice(15, 3, replace=False)] for _ in range(count)]
        sources = [dict(zip(pick, random.dirichlet([1] * 3), strict=True)) for pick in picks]
        first, *rest = (theirs.mass({"|".join(s): m for s, m in x.items()}) for x in sources)
        peer = getattr(first, name)(*rest)
        expected = {focal: peer["|".join(focal)] for focal in sets}
        assert_masses(registry.rule(name).combine(built(sources)), expected, rel=1e-9)


def test_a_vacuous_source_takes_no_share_of_a_conflict():
    sources = [support("a", 0.7), support("b", 0.5), RealMass.vacuous(FRAME)]
    fused = registry.rule("pcr6_plus").combine(sources)
    assert_masses(fused, {"a": 133 / 240, "b": 71 / 240, THETA: 3 / 20})


@pytest.mark.parametrize("name", ["pcr5_plus", "pcr6_plus", "weighted_product"])
def test_too_many_choices_of_sets_are_refused(name):
    with pytest.raises(TooLargeError, match="Sequential"):
        registry.rule(name).combine([support("a", 0.5)] * 40)


def test_averaging_gives_the_mass_of_the_mean_evidence():
    evidence = np.random.default_rng(0).exponential(5, size=(3, 10, 4))
    fused = Averaging().combine([from_dirichlet(FRAME, view) for view in evidence])
    assert fused.isclose(from_dirichlet(FRAME, evidence.mean(axis=0)))


def test_masses_too_small_for_a_double_count():
    sure_of_a, sure_of_b = (Dempster().combine([support(x, 0.5)] * 2000) for x in "ab")
    fused = Averaging().combine([sure_of_a, sure_of_b.discount(reliability=0.5)])
    assert fused.log_mass("b") == pytest.approx(-2000 * math.log(2))
    faint = RealMass(FRAME, {"b": 1e-200, THETA: 1})
    fused = Florea().combine([RealMass(FRAME, {"a": 1}), faint])
    assert fused.log_mass(("a", "b")) == pytest.approx(2 * math.log(1e-200))


def lns(supports, eta):
    pools = defaultdict(list)
    for focal, mass in supports:
        pools[focal].append(1 - mass)
    trust = rescaled({a: len(pool) * Fraction(4, len(a)) ** eta for a, pool in pools.items()})
    masses = {focal: trust[focal] * (1 - math.prod(pool)) for focal, pool in pools.items()}
    return conjunctive([{focal: mass, THETA: 1 - mass} for focal, mass in masses.items()])


SUPPORTS = st.tuples(
    st.sampled_from(subsets(LABELS)[1:-1]), st.integers(1, 19).map(lambda n: Fraction(n, 20))
)


@given(st.lists(SUPPORTS, min_size=1, max_size=7), st.integers(0, 2))
def test_lns_pools_discounts_and_combines(supports, eta):
    sources = [support(focal, float(mass)) for focal, mass in supports]
    assert_masses(LNS(eta).combine(sources), lns(supports, eta), rel=1e-9)


def test_lns_takes_a_source_apart_into_its_simple_supports():
    parts = [support(("a", "b"), 0.3), support(("b", "c"), 0.6), support("d", 0.2)]
    other = support("d", 0.5)
    assert LNS().combine([Dempster().combine(parts), other]).isclose(LNS().combine([*parts, other]))


def test_lns_of_thousands_that_agree_keeps_the_rest_of_the_mass():
    fused = LNS().combine([support("a", 0.5)] * 2000)
    assert fused.log_mass(THETA) == pytest.approx(-2000 * math.log(2))


def test_lns_names_the_source_that_it_cannot_take():
    overlapping = RealMass(FRAME, {("a", "b"): 0.4, ("b", "c"): 0.4, THETA: 0.2})
    with pytest.raises(UndefinedError, match="source 1, which is no combination"):
        LNS().combine([support("a", 0.5), overlapping])
    with pytest.raises(UndefinedError, match=r"source 1, which has no mass on Θ.*Discount"):
        LNS().combine([support("a", 0.5), support("a", 1)])


def centre(*sets):
    return len(frozenset.intersection(*sets)) / math.prod(map(len, sets))


@given(exact_sources(LABELS, max_sets=3))
def test_the_weighted_product_holds_dempsters_and_zhangs_rules(sources):
    for weight, rule in [(lambda *sets: 3, Dempster()), (centre, Zhang())]:
        found, expected = (
            each.combine(built(sources), on_total_conflict="vacuous")
            for each in (WeightedProduct(weight), rule)
        )
        assert found.isclose(expected)


@pytest.mark.parametrize(("weight", "on_b"), [("jaccard", 1 / 5), ("dice", 3 / 10)])
def test_the_named_weights(weight, on_b):
    pair = RealMass(FRAME, {("a", "b"): 1})
    sources = [pair, RealMass(FRAME, {("a", "b"): 0.5, ("b", "c", "d"): 0.5}), pair]
    fused = registry.rule(f"weighted_product:weight={weight}").combine(sources)
    assert_masses(fused, {"b": on_b, "ab": 1 - on_b})


def test_wrong_weights_are_explained():
    sources, of_two = [support("a", 0.5)] * 3, WeightedProduct(lambda a, b: 1)
    with pytest.raises(SettingError, match=r"take 3 sets.*Sequential"):
        of_two.combine(sources)
    assert Sequential(of_two).combine(sources).mass("a") == 0.875
    with pytest.raises(SettingError, match=r"it is -1.0 for \{'a'\} and \{'a'\}"):
        WeightedProduct(lambda a, b: -1).combine(sources[:2])
    with pytest.raises(SettingError, match="'jaccard' or 'dice', not 'zhang'"):
        WeightedProduct("zhang")
    with pytest.raises(TotalConflictError):
        WeightedProduct(lambda a, b: 0).combine(sources[:2])
