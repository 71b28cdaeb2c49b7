import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidframe import ComplexMass, Frame, OpenMass, PairwiseMeasure, RealMass, conflict, registry
from evidframe.errors import KindError, SettingError, TooLargeError, UndefinedError
from evidframe.methods import LiuConflict, MaxDengEntropy
from evidframe.primitives import Assignment, WideArray, widened
from tests.exact import build, exact_masses, exact_sources, subsets, worked_examples
from tests.methods import measure_definitions as definitions
from tests.methods.measure_definitions import (
    EMPTY,
    FRAME,
    LABELS,
    WIDE,
    case_masses,
    expected,
    ibelief_cases,
)

PAIRWISE = ["jousselme", "correlation", "conflict", "difbetp", "liu_conflict", "bjs", "rb"]
SINGLE = [
    "aggregate_uncertainty",
    "deng_entropy",
    "information_quality",
    "max_deng_entropy",
    "nonspecificity",
    "pignistic_entropy",
    "plausibility_entropy",
    "strife",
]
COMPLEX = {
    "complex_distance": definitions.jousselme,
    "complex_correlation": definitions.correlation,
}
few = settings(max_examples=10)


def close(values, tolerance=1e-12):
    return pytest.approx(np.array(values, dtype=float), rel=0, abs=tolerance)


def by_definition(define, sources):
    return close([[define(first, second) for second in sources] for first in sources])


def random_exact(rng, labels, count, most):
    sets = {frozenset(rng.choice(labels, rng.integers(1, most + 1)).tolist()) for _ in range(count)}
    counts = {focal: int(rng.integers(1, 1000)) for focal in sorted(sets, key=sorted)}
    return {focal: Fraction(count, sum(counts.values())) for focal, count in counts.items()}


@pytest.mark.parametrize(
    "case",
    worked_examples(
        *["jousselme", "difbetp", "correlation", "bjs", "rb", "daniel_conflict", *COMPLEX],
        *["deng_entropy", "information_quality", "plausibility_entropy"],
    ),
)
def test_worked_examples(case):
    assert registry.measure(case["operation"])(*case_masses(case)) == expected(case)


@pytest.mark.parametrize("case", worked_examples("conflict"))
def test_worked_conflicts(case):
    assert conflict(case_masses(case)) == expected(case)


@pytest.mark.parametrize("case", worked_examples("gbel", "gpl"))
def test_worked_beliefs_and_plausibilities(case):
    (mass,) = case_masses(case)
    query = getattr(mass, case["operation"].removeprefix("g"))
    assert [query(subset) for subset in case["params"]["query"]] == expected(case)


@pytest.mark.parametrize("case", worked_examples("commitment", "discount"))
def test_worked_commitment_and_discounting(case):
    (mass,) = case_masses(case)
    assert getattr(mass, case["operation"])(**case["params"]).to_dict() == expected(case)


@pytest.mark.parametrize(("sources", "value", "case"), list(ibelief_cases("jousselme")))
def test_ibelief_distances(sources, value, case):
    assert registry.measure("jousselme")(*sources[:2]) == close(value, 1e-10)


@pytest.mark.parametrize(("sources", "value", "case"), list(ibelief_cases("discount")))
def test_ibelief_discounting_beliefs_and_conflict(sources, value, case):
    first, wanted = sources[0], case["expected"]
    discounted = first.discount(reliability=case["reliability"]).to_dict()
    assert discounted == pytest.approx({frozenset(e["set"]): e["mass"] for e in value})
    for query in ("bel", "pl"):
        for entry in wanted.get(query, []):
            if entry["set"]:  # ibelief has 0 for ∅
                assert getattr(first, query)(entry["set"]) == close(entry["value"], 1e-10)
    lost = sum(entry["mass"] for entry in wanted["conjunctive"] if not entry["set"])
    assert conflict(sources) == close(lost, 1e-10)


@pytest.mark.parametrize("name", [*PAIRWISE, "daniel_conflict"])
@few
@given(data=st.data())
def test_pairs_matrices_and_batches_follow_the_definition(name, data):
    measure, define = registry.pairwise(name), getattr(definitions, name)
    kind = data.draw(st.sampled_from(measure.accepts))
    masses = exact_masses(LABELS, is_open=kind.is_open).filter(lambda m: set(m) != {EMPTY})
    exact = data.draw(st.lists(masses, min_size=2, max_size=4))
    wanted = by_definition(define, exact)
    # On the wide frame the batch keeps its sets by row. Daniel's 1/n differs there.
    for frame in [FRAME] if name == "daniel_conflict" else [FRAME, WIDE]:
        sources = [build(kind, frame, m) for m in exact]
        batch = kind.stack(sources)
        assert np.array([[measure(x, y) for y in sources] for x in sources]) == wanted
        assert measure.matrix(sources) == wanted
        assert measure(batch[:, None], batch) == wanted
        assert measure.matrix([batch[:, None], batch])[0, 1] == wanted


@pytest.mark.parametrize("name", COMPLEX)
@few
@given(exact=exact_sources(LABELS, min_size=2, is_open=True), turn=st.floats(0, 3))
def test_complex_measures_follow_the_definition(name, exact, turn):
    measure = registry.pairwise(name)
    real = [build(OpenMass, FRAME, m).to_complex() for m in exact]
    assert measure.matrix(real) == by_definition(COMPLEX[name], exact)

    turned = [{s: float(v) * np.exp(1j * turn * len(s) / 4) for s, v in m.items()} for m in exact]
    turned = [{s: v / sum(m.values()) for s, v in m.items()} for m in turned]
    sources = [type(real[0])(FRAME, m) for m in turned]
    wanted = by_definition(COMPLEX[name], turned)
    assert measure.matrix(sources) == wanted
    assert np.array([[measure(x, y) for y in sources] for x in sources]) == wanted


@pytest.mark.parametrize("name", SINGLE)
@few
@given(exact=exact_sources(LABELS, max_sets=8))
def test_single_measures_follow_the_definition(name, exact):
    measure, wanted = registry.measure(name), close(list(map(getattr(definitions, name), exact)))
    for frame in (FRAME, WIDE):
        sources = [build(RealMass, frame, m) for m in exact]
        assert np.array([measure(mass) for mass in sources]) == wanted
        assert measure(RealMass.stack(sources)) == wanted


@pytest.mark.parametrize("width", [20, 100])
@pytest.mark.parametrize("name", [*SINGLE, *PAIRWISE, "daniel_conflict"])
def test_batches_whose_rows_have_their_own_sets(name, width):
    rng, frame, measure = np.random.default_rng(0), Frame.of(range(width)), registry.measure(name)
    rows = [build(RealMass, frame, random_exact(rng, width, 4, 6)) for _ in range(40)]
    arguments = [rows, rows[::-1]][: measure.arity]
    batches = [RealMass.stack(masses) for masses in arguments]
    assert batches[0].assignment.sets.shape[1] == len(rows)
    wanted = close(list(map(measure, *arguments)))
    assert measure(*batches) == wanted
    assert measure(*(batch[:0] for batch in batches)).shape == (0,)
    if measure.arity == 2:
        assert measure.matrix(batches)[1, 0] == wanted


@pytest.mark.parametrize("name", ["jousselme", "correlation", "conflict"])
def test_dense_masses_follow_the_definition(name):
    rng, labels = np.random.default_rng(1), range(7)
    arrays = rng.dirichlet(np.ones(2**7), 2)
    exact = [dict(zip(subsets(labels), array.tolist(), strict=True)) for array in arrays]
    sources = [OpenMass(Frame.of(labels), m) for m in exact]
    wanted = getattr(definitions, name)(*exact)
    assert registry.pairwise(name)(*sources) == close(wanted)
    assert registry.pairwise(name).matrix(sources)[0, 1] == close(wanted)


@pytest.mark.parametrize("name", ["jousselme", "conflict", "bjs", "rb", "complex_correlation"])
def test_the_matrix_of_many_sources_with_few_sets_each(name):
    rng, frame, measure = np.random.default_rng(5), Frame.of(range(130)), registry.pairwise(name)
    sources = [build(measure.accepts[0], frame, random_exact(rng, 130, 5, 30)) for _ in range(250)]
    sources.append(sources[7])
    matrix = measure.matrix(sources)
    pairs = [(7, 250), (250, 7), *rng.integers(250, size=(10, 2))]
    assert np.array([matrix[i, j] for i, j in pairs]) == close(
        [measure(sources[i], sources[j]) for i, j in pairs]
    )


def test_jousselme_of_more_sets_than_could_be_paired():
    """Against Θ, the uniform mass on all subsets has a closed form."""
    n = 17
    frame, count = Frame.of(range(n)), 2**n - 1
    uniform = RealMass.from_dense(frame, np.r_[0, np.full(count, 1 / count)])
    own = (4**n - 1) / 3 / count**2  # of the pairs on a given union, a third share an element
    shared = 2 ** (n - 1) / count
    distance = registry.measure("jousselme")(uniform, RealMass.vacuous(frame))
    assert distance == close(math.sqrt((own + 1 - 2 * shared) / 2))


def test_dense_sources_that_share_nothing_do_not_correlate():
    frame = Frame.of(range(9))
    dense = np.r_[0, np.random.default_rng(2).dirichlet(np.ones(255)), np.zeros(256)]
    assert (
        registry.measure("correlation")(RealMass.from_dense(frame, dense), RealMass(frame, {8: 1}))
        == 0
    )


def test_too_many_sets_to_pair_are_refused():
    dense = np.r_[0, np.full(2**17 - 1, 1 / (2**17 - 1))]
    mass = RealMass.from_dense(Frame.of(range(17)), dense)
    with pytest.raises(TooLargeError, match="difbetp"):
        registry.measure("rb")(mass, mass)


def test_close_masses_keep_their_digits():
    far, first = RealMass(FRAME, {"d": 1}), RealMass(FRAME, {"a": 0.5, "b": 0.5})
    gap = 2.0**-30
    second = RealMass(FRAME, {"a": 0.5 + gap, "b": 0.5 - gap})
    for name, wanted in [("jousselme", gap), ("bjs", gap**2 / math.log(4))]:
        matrix = registry.pairwise(name).matrix([far, first, second])
        assert matrix[1, 2] == pytest.approx(wanted, rel=1e-6, abs=0)


@pytest.mark.parametrize("name", ["jousselme", "difbetp", "bjs", "rb", "daniel_conflict"])
def test_equal_masses_written_in_another_order_are_exactly_zero_apart(name):
    exact = random_exact(np.random.default_rng(3), LABELS, 12, 4)
    sources = [build(RealMass, FRAME, m) for m in (exact, dict(reversed(exact.items())))]
    assert not registry.pairwise(name).matrix(sources).any()


def test_aggregate_uncertainty_on_many_levels():
    rng, measure = np.random.default_rng(4), registry.measure("aggregate_uncertainty")
    exact = [random_exact(rng, 8, 12, 3) for _ in range(10)]
    batch = RealMass.stack([build(RealMass, Frame.of(range(8)), m) for m in exact])
    assert measure(batch) == close(list(map(definitions.aggregate_uncertainty, exact)))

    # Nested sets with falling masses: each mass goes to the one element that its set adds.
    falling = 0.8 ** np.arange(200) / (0.8 ** np.arange(200)).sum()
    nested = {tuple(range(size + 1)): mass for size, mass in enumerate(falling)}
    assert measure(RealMass(Frame.of(range(200)), nested)) == close(definitions.shannon(falling))


def test_the_maximum_of_deng_entropy_over_the_frame():
    wanted = definitions.max_deng_entropy(subsets(LABELS)[1:])
    assert MaxDengEntropy("frame")(RealMass(FRAME, {"a": 1})) == close(wanted)
    with pytest.raises(SettingError, match="focal_sets"):
        MaxDengEntropy("all")


def test_two_thousand_labels_overflow_nothing():
    vacuous = RealMass.vacuous(Frame.of(range(2000)))
    values = {name: registry.measure(name)(vacuous) for name in SINGLE}
    bits = math.log2(2000)
    wanted = [bits, 2000, 0, 2000, bits, bits, 2000 * bits, 0]
    assert values == pytest.approx(dict(zip(SINGLE, wanted, strict=True)))


def test_liu_gives_both_dimensions():
    first, second = RealMass(FRAME, {"a": 0.9, "c": 0.1}), RealMass(FRAME, {"b": 0.9, "c": 0.1})
    assert LiuConflict().components(first, second) == pytest.approx((0.99, 0.9))


def test_daniel_takes_a_rounded_even_share_as_even():
    frame = Frame.of(["a", "b", "c"])
    even = RealMass(frame, {"a": 0.3, "b": 0.1, ("b", "c"): 0.2, "c": 0.1, frame.theta: 0.3})
    assert registry.measure("daniel_conflict").matrix([even, RealMass(frame, {"a": 1})]).max() == 0


def test_what_is_undefined_is_refused():
    outside, inside = OpenMass(FRAME, {(): 1}), OpenMass(FRAME, {"a": 1})
    for name in ("difbetp", "daniel_conflict", "liu_conflict"):
        with pytest.raises(UndefinedError, match="∅"):
            registry.measure(name)(outside, inside)
    for name in ("deng_entropy", "information_quality"):
        with pytest.raises(KindError):
            registry.measure(name)(outside)
    with pytest.raises(KindError):
        registry.measure("jousselme")(*[ComplexMass(FRAME, {"a": 1})] * 2)


@pytest.mark.parametrize(("count", "shape"), [(3, ()), (11, ()), (4, (7,)), (9, (2, 3))])
def test_blocks_cover_the_matrix_once(count, shape, monkeypatch):
    class Lead(PairwiseMeasure):
        def formula(self, first, second):
            return first.mass("a") - 2 * second.mass("a")

    monkeypatch.setattr("evidframe.roles.measure._SOURCES_AT_A_TIME", 4)
    monkeypatch.setattr("evidframe.roles.measure._NUMBERS_AT_A_TIME", 100)
    on_a = np.random.default_rng(0).random((count, *shape))
    sources = [RealMass(FRAME, {"a": a, "b": 1 - a}) for a in on_a]
    wanted = on_a[:, None] - 2 * on_a
    others = np.array([np.delete(row, at, axis=0) for at, row in enumerate(wanted)])
    assert Lead().matrix(sources) == close(wanted)
    assert Lead().to_others(sources) == close(others.sum(axis=1))
    assert Lead().to_others(sources, "max") == close(others.max(axis=1))


def test_a_matrix_too_large_for_memory_is_refused():
    with pytest.raises(TooLargeError, match="to_others"):
        registry.pairwise("jousselme").matrix([RealMass.vacuous(FRAME, (10**5,))] * 100)


@pytest.mark.parametrize("role", ["measure", "transform", "weighting"])
def test_masses_too_small_for_a_float_act_like_any_faint_ones(role):
    def sources(power, kind):
        for rest, faint in [("abcd", "a b ab"), ("a", "b cd abcd"), ("bc", "a d abcd")]:
            entries = {
                FRAME.encode(set(focal)): WideArray.of(1e-30) ** power * (at + 1)
                for at, focal in enumerate(faint.split())
            }
            masses = Assignment.of(4, entries | {FRAME.encode(set(rest)): 1.0})
            yield widened(RealMass.from_assignment(FRAME, masses), kind)

    def results(method, power):
        masses = list(sources(power, method.accepts[0]))
        if role == "weighting":
            return method.weights(masses)
        if isinstance(method, PairwiseMeasure):
            return method.matrix(masses)
        return np.array([method(mass) for mass in masses])

    for entry in registry.entries():
        if entry.role == role and entry.name != "fixed":
            method = registry.create(role, entry.name)
            assert results(method, 20) == close(results(method, 1)), entry.name
