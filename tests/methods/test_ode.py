"""ODE-BPA against its paper, against a plain version of its formulas, and at each of its traps."""

import itertools
import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe import Frame, RealMass, registry
from evidframe.errors import SettingError
from evidframe.methods import (
    DengEntropy,
    GaussianSupport,
    NestedMapping,
    Ode,
    OdeMapping,
    OtsuMapping,
    Triangular,
)
from evidframe.sklearn import EvidentialClassifier
from tests.exact import assert_masses, betp, dempster, worked_examples

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLE = [0.195, 0.104, 0.936, 0.065]
batches = st.integers(1, 7).flatmap(
    lambda n: st.lists(st.lists(st.integers(1, 9), min_size=n, max_size=n), min_size=1, max_size=4)
)


def masses(supports, mapping=OdeMapping()):  # noqa: B008  # methods are immutable
    return mapping.masses(Frame.of(range(np.shape(supports)[-1])), supports)


def otsu(supports, groups=2):
    """Try every split in exact arithmetic; the first of the best wins."""
    total = sum(map(Fraction, supports))
    shares = [Fraction(support) / total for support in supports]
    n, order = len(shares), sorted(range(len(shares)), key=lambda c: -shares[c])
    cuts = [at for at in range(1, n) if shares[order[at - 1]] > shares[order[at]]]

    def split(chosen):
        sets = (frozenset(order[a:b]) for a, b in itertools.pairwise([0, *chosen, n]))
        return {focal: sum(shares[c] for c in focal) for focal in sets}

    splits = map(split, itertools.combinations(cuts, min(groups - 1, len(cuts))))
    return max(splits, key=lambda found: sum(m**2 / len(focal) for focal, m in found.items()))


def discounted(grouped, ignorance):
    theta = frozenset().union(*grouped)
    kept = {focal: m * (1 - ignorance) for focal, m in grouped.items()}
    return kept | {theta: kept.get(theta, 0) + ignorance}


def ode(supports, groups=2):
    grouped = otsu(supports, groups)
    if len(grouped) == 1:
        return grouped
    entropy = sum(m * (math.log(2 ** len(focal) - 1) - math.log(m)) for focal, m in grouped.items())
    return discounted(grouped, entropy / math.log(sum(2 ** len(focal) - 1 for focal in grouped)))


@pytest.mark.parametrize("case", worked_examples("ode_bpa"))
def test_worked_examples(case):
    mass = OdeMapping().masses(Frame.of(case["frame"]), case["inputs"])
    expected = {frozenset(focal): value for focal, value in case["expected"]["mass"]}
    found = {focal: value for focal, value in mass.to_dict().items() if value > 1e-300}
    assert found == pytest.approx(expected, abs=case["tolerance"])


@pytest.mark.parametrize("case", worked_examples("ode_bpa_steps"))
def test_the_printed_steps(case):
    steps = OdeMapping().steps(case["inputs"])
    for name, printed in case["expected"]["fields"].items():
        found = getattr(steps, name.removeprefix("deng_"))
        assert found == pytest.approx(printed, abs=case["tolerance"])


def test_the_papers_example_without_its_rounding():
    steps, mass = OdeMapping().steps(EXAMPLE), masses(EXAMPLE)
    assert steps.variances == pytest.approx([0.07363, 0.03423, 0.01333], abs=6e-6)
    assert steps.alpha == pytest.approx(0.45283, abs=5e-6)
    found = [mass.mass(2), mass.mass((0, 1, 3)), mass.mass((0, 1, 2, 3))]
    assert found == pytest.approx([0.32604, 0.12679, 0.54717], abs=5e-6)
    entropies = [steps.entropy, *map(DengEntropy(), [mass, masses(EXAMPLE, NestedMapping())])]
    assert entropies == pytest.approx([1.6415, 3.8746, 1.9171], abs=5e-5)


@given(batches, st.integers(2, 4))
def test_any_number_of_groups_follows_the_formulas(batch, groups):
    for mapping, formula in [(OdeMapping(groups), ode), (OtsuMapping(groups), otsu)]:
        for supports, mass in zip(batch, masses(batch, mapping).rows(), strict=True):
            assert_masses(mass, formula(supports, groups), rel=1e-9)
        assert_masses(masses(batch[0], mapping), formula(batch[0], groups), rel=1e-9)


def test_the_classifier_follows_the_formulas_from_rows_to_probabilities():
    y = np.arange(40) % 4
    X = np.random.default_rng(0).normal(size=(40, 3)) + y[:, None]
    found = EvidentialClassifier("ode").fit(X, y).predict_proba(X[:8])
    normals = [[statistics.NormalDist.from_samples(f[y == c]) for c in range(4)] for f in X.T]
    for row, probabilities in zip(X[:8], found, strict=True):
        sources = [ode([n.pdf(x) for n in group]) for x, group in zip(row, normals, strict=True)]
        assert probabilities == pytest.approx(betp(dempster(sources), range(4)), rel=1e-9)


def test_densities_that_underflow_still_pick_the_nearer_class():
    mass = Ode().fit([[0], [1], [2], [3]], list("aabb")).sources([[1e6]]).masses[0][0]
    assert mass.mass("b") == 1
    assert mass.log_mass("a") == pytest.approx(-700)


def test_a_class_without_spread_does_not_swallow_the_other_features():
    X = np.array([[0, 0, 0], [0, 1, 1], [1, 50, 50], [2, 51, 51]])
    assert EvidentialClassifier("ode").fit(X, list("aabb")).predict([[1.5, 0, 0]]) == ["a"]


def test_a_tiny_tail_and_its_ignorance_are_kept():
    tail = 1e-30
    entropy = tail * (math.log2(math.e) - math.log2(tail))  # to first order
    assert_masses(masses([1, tail]), {(0,): 1, (1,): tail, (0, 1): entropy})


def test_small_supports_are_grouped_at_their_own_scale():
    supports = [1, 1e-20, 0.9e-20, 1e-40]
    assert_masses(masses(supports, OtsuMapping(3)), {(0,): 1, (1, 2): 1.9e-20, (3,): 1e-40})


def test_deviations_are_floored_or_borrowed_from_the_feature():
    column, labels = [5, 5, 1, 3, 9, np.nan], ["flat", "flat", "pair", "pair", "single", "unseen"]
    mean, deviation = statistics.mean(column[:5]), statistics.stdev(column[:5])
    for support, floor in [(GaussianSupport(), 0.2), (GaussianSupport(floor=0.3), 0.3)]:
        normals = [(5, floor * deviation), (2, math.sqrt(2)), (9, deviation), (mean, deviation)]
        model = Ode(support=support).fit(np.c_[column], labels).model
        expected = [-((5 - mu) ** 2) / (2 * sd**2) - math.log(sd) for mu, sd in normals]
        assert model.log_supports(np.array([[5.0]])).ravel() == pytest.approx(expected)


def test_thirty_tenths_are_constant_and_a_gap_is_absent():
    X = np.column_stack([np.full(30, 0.1), np.arange(30)])
    sources = Ode().fit(X, np.arange(30) // 10).sources([[0.1, np.nan], [0.2, 3]])
    assert sources.present.tolist() == [[False, False], [False, True]]
    for mass in (sources.masses[0][0], sources.masses[0][1], sources.masses[1][0]):
        assert_masses(mass, {(0, 1, 2): 1})


@pytest.mark.parametrize("scale", [1, 0.1, 1e-3, 7e100])
def test_of_two_best_splits_the_first_is_taken(scale):
    for order in itertools.permutations([3, 2, 1]):
        supports = np.array(order) * scale
        assert OdeMapping().steps(supports).split == 1
        assert masses(supports, OtsuMapping()).mass(order.index(3)) == pytest.approx(0.5)


@pytest.mark.parametrize("mapping", [OdeMapping(), OdeMapping(3), OtsuMapping()])
@pytest.mark.parametrize("supports", [[2], [1, 1], [0, 0, 0], [0.3, 0.1 + 0.2, 0.3], [5] * 4])
def test_equal_supports_are_vacuous(mapping, supports):
    assert_masses(masses(supports, mapping), {tuple(range(len(supports))): 1})


def test_features_that_are_sure_and_disagree_do_not_conflict_totally():
    model = EvidentialClassifier("ode").fit([[0, 0], [0, 0], [1, 1], [1, 1]], list("aabb"))
    fused = model.predict_mass([[0, 1]])[0]
    assert (fused.mass("a"), fused.mass("b")) == pytest.approx((0.5, 0.5))


def test_true_zeros_in_total_conflict_give_a_vacuous_row():
    model = EvidentialClassifier(Triangular()).fit([[0, 0], [2, 2], [4, 4], [6, 6]], list("aabb"))
    (result,) = model.results([[1, 5], [1, 1]])
    assert result.conflict.tolist() == [1, 0]
    assert result.fused[0] == RealMass.vacuous(result.fused.frame)


@pytest.mark.parametrize("n", [63, 1100])
def test_more_classes_than_bits_or_than_a_double_can_count_subsets(n):
    supports = [50 * n, 40 * n] + [1] * (n - 2)
    assert_masses(masses(supports), ode(supports), rel=1e-9)
    assert_masses(masses([supports])[0], ode(supports), rel=1e-9)


def test_many_classes_in_three_groups():
    supports = [900, 500] + [1] * 68
    assert_masses(masses(supports, OdeMapping(3)), ode(supports, 3), rel=1e-9)


@given(st.floats(0.51, 0.999))
def test_two_classes_are_discounted_by_shannon_entropy(p):
    shannon = -p * math.log2(p) - (1 - p) * math.log2(1 - p)
    assert masses([p, 1 - p]).mass((0, 1)) == pytest.approx(shannon)


def plausibility_entropy(first):
    total = first + 3 * (1 - first)
    return -first * np.log2(first / total) - 3 * (1 - first) * np.log2((1 - first) / total)


def test_another_measure_is_a_share_of_its_own_peak_on_the_same_groups():
    peak = plausibility_entropy(np.linspace(1e-9, 1 - 1e-9, 10**5)).max()
    for measure, ignorance in [
        ("plausibility_entropy", plausibility_entropy(0.72) / peak),
        ("nonspecificity", 0.28),
        ("aggregate_uncertainty", -(0.72 * math.log2(0.72) + 0.28 * math.log2(0.28 / 3)) / 2),
    ]:
        mapping = registry.generator(f"ode:measure={measure}").mapping
        assert_masses(masses(EXAMPLE, mapping), discounted(otsu(EXAMPLE), ignorance), rel=1e-7)


def test_a_measure_that_is_always_zero_on_the_groups_discounts_nothing():
    mapping = registry.mapping("ode", measure="nonspecificity")
    assert_masses(masses([3, 1], mapping), {(0,): 0.75, (1,): 0.25})


def test_wrong_settings_are_refused():
    for settings in [{"groups": 1}, {"groups": 2.5}, {"measure": registry.measure("jousselme")}]:
        with pytest.raises(SettingError, match=next(iter(settings))):
            OdeMapping(**settings)
    with pytest.raises(SettingError, match="two groups"):
        OdeMapping(groups=3).steps(EXAMPLE)
