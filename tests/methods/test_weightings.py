import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidframe import ComplexMass, Frame, OpenMass, RealMass, registry
from evidframe.errors import KindError, SettingError
from evidframe.methods import FixedWeighting
from tests.exact import build, exact_sources, worked_examples
from tests.methods import measure_definitions as definitions
from tests.methods.measure_definitions import FRAME, LABELS, WIDE, case_masses, expected

LETTERS = dict(
    zip(
        "ABCDEF",
        ["jousselme", "difbetp", "bjs", "correlation", "deng_entropy", "information_quality"],
        strict=True,
    )
)


def closeness(distance):
    return lambda m, others: 1 / (sum(distance(m, other) for other in others) or 1)


def support(similarity):
    return lambda m, others: sum(similarity(m, other) for other in others)


SCORES = {
    "jousselme": closeness(definitions.jousselme),
    "difbetp": closeness(definitions.difbetp),
    "bjs": closeness(definitions.bjs),
    "rb": closeness(definitions.rb),
    "complex_distance": closeness(definitions.jousselme),
    "correlation": support(definitions.correlation),
    "complex_correlation": support(definitions.correlation),
    "deng_yong": support(lambda m, other: 1 - definitions.jousselme(m, other)),
    "deng_entropy": lambda m, _: math.exp(-definitions.deng_entropy(m)),
    "information_quality": lambda m, _: definitions.information_quality(m),
    "murphy": lambda m, _: 1,
    "xiao_bjs": lambda m, others: math.exp(definitions.deng_entropy(m)) * SCORES["bjs"](m, others),
}


def by_definition(name, exact):
    scores = [SCORES[name](m, exact[:at] + exact[at + 1 :]) for at, m in enumerate(exact)]
    scores = np.array(scores if any(scores) else [1] * len(scores), dtype=float)
    return scores / scores.sum()


def sources_for(weighting, exact, frame=FRAME):
    return [build(weighting.accepts[0], frame, m) for m in exact]


@pytest.mark.parametrize("case", worked_examples("weights", "weighted_fusion"))
def test_worked_examples(case):
    method = case["params"]["method"]
    result = registry.pipeline("dempster", LETTERS.get(method, method)).run(case_masses(case))
    found = result.weights.tolist() if case["operation"] == "weights" else result.fused.to_dict()
    assert found == expected(case)


@pytest.mark.parametrize("name", SCORES)
@settings(max_examples=8)
@given(exact=exact_sources(LABELS, min_size=3), frame=st.sampled_from([FRAME, WIDE]))
def test_weights_follow_the_definition_and_skip_absent_sources(name, exact, frame):
    weighting = registry.weighting(name)
    sources = sources_for(weighting, exact, frame)
    assert weighting.weights(sources) == pytest.approx(by_definition(name, exact), abs=1e-12)

    # The second row has the sources in reverse, and lacks the first of those.
    batches = [x.stack([x, y]) for x, y in zip(sources, sources[::-1], strict=True)]
    present = np.ones((len(exact), 2), dtype=bool)
    present[0, 1] = False
    wanted = np.c_[by_definition(name, exact), [0, *by_definition(name, exact[-2::-1])]]
    assert weighting.weights(batches, present=present) == pytest.approx(wanted, abs=1e-12)


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("count", [1, 2, 3])
def test_identical_or_disjoint_sources_count_equally(name, count):
    weighting, same = registry.weighting(name), {"a": 0.1, ("a", "b"): 0.2, ("b", "c", "d"): 0.7}
    for exact in ([same] * count, [{label: 1} for label in LABELS[:count]]):
        assert weighting.weights(sources_for(weighting, exact)) == pytest.approx(1 / count)


def test_round_off_between_equal_bets_decides_no_weight():
    exact = [
        {"a": 0.3, "b": 0.1, ("b", "c"): 0.4, "d": 0.2},
        {"a": 0.3, "b": 0.3, "c": 0.2, "d": 0.2},
        {("a", "b"): 0.6, ("c", "d"): 0.4},
    ]
    weighting = registry.weighting("difbetp")
    assert weighting.weights(sources_for(weighting, exact)) == pytest.approx(1 / 3)


def test_a_faint_correlation_still_counts():
    exact = [{"a": 1, "b": 1e-30}, {"b": 1}, {"c": 1}]
    weighting = registry.weighting("correlation")
    assert weighting.weights(sources_for(weighting, exact)) == pytest.approx([0.5, 0.5, 0])


@pytest.mark.parametrize(
    ("name", "ratio"),
    [("deng_entropy", math.e), ("information_quality", 4), ("xiao_bjs", 1 / math.e)],
)
def test_huge_sets_keep_the_ratio_of_their_weights(name, ratio):
    frame = Frame.of(range(2000))
    sources = [RealMass(frame, {tuple(range(1999)): 1}), RealMass.vacuous(frame)]
    smaller, whole = registry.weighting(name).weights(sources)
    assert smaller / whole == pytest.approx(ratio)


@pytest.mark.parametrize("name", ["complex_distance", "complex_correlation"])
def test_weighting_outvotes_a_complex_veto(name):
    exact = [{"a": 0.8 + 0.1j, "b": 0.2 - 0.1j}, {"a": 0.9 - 0.2j, "b": 0.1 + 0.2j}, {"b": 1}]
    sources = [ComplexMass(FRAME, m) for m in exact]
    result = registry.pipeline("cecr", name, "cbet").run(sources)
    assert result.weights == pytest.approx(by_definition(name, [m.to_dict() for m in sources]))
    assert result.decision.label == "a"
    assert registry.pipeline("cecr", None, "cbet").run(sources).decision.label == "b"


def test_a_real_weighting_is_refused_before_a_complex_rule():
    with pytest.raises(KindError, match="JousselmeWeighting takes RealMass or OpenMass"):
        registry.pipeline("cecr", "jousselme")


def test_fixed_weights_stay_with_their_sources():
    sources = [OpenMass(FRAME, {label: 1}) for label in "abc"]
    present = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]], dtype=bool)
    weights = registry.weighting("fixed:values=[4,3,1]").weights(sources, present=present)
    wanted = [[4 / 8, 3 / 8, 1 / 8], [0, 3 / 4, 1 / 4], [0, 0, 1], [0, 0, 0]]
    assert pytest.approx(np.array(wanted)) == weights.T
    assert FixedWeighting(np.array([4, 3, 1])) == FixedWeighting((4.0, 3.0, 1.0))


@pytest.mark.parametrize("values", [[], [0, 0], [1, -1], [1, math.nan], [[1, 2]], "12", [1j, 1]])
def test_bad_fixed_weights_are_refused(values):
    with pytest.raises(SettingError, match="for each source"):
        FixedWeighting(values)


def test_fixed_weights_must_match_the_sources():
    with pytest.raises(SettingError, match="2 values, but there are 3 sources"):
        FixedWeighting([1, 2]).weights([RealMass.vacuous(FRAME)] * 3)


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize(
    ("typed", "computed"),
    [
        ({"a": 0.7, FRAME.theta: 0.3}, {"a": 0.7, FRAME.theta: 1 - 0.7}),
        ({"a": 0.7, "b": 0.3}, {"a": 0.7, "b": 0.3, FRAME.theta: 1 - 0.7 - 0.3}),
        ({"a": 0.999999, "b": 1e-6}, {"a": 0.999999, "b": 1 - 0.999999}),
    ],
)
def test_sources_that_differ_by_round_off_count_equally(name, typed, computed):
    weighting = registry.weighting(name)
    sources = sources_for(weighting, [typed, typed, computed])
    assert weighting.weights(sources) == pytest.approx(1 / 3, rel=1e-9)
    batches = [source.broadcast_to((2,)) for source in sources]
    assert weighting.weights(batches) == pytest.approx(1 / 3, rel=1e-9)


@pytest.mark.parametrize("name", ["jousselme", "bjs", "xiao_bjs"])
def test_round_off_discounts_no_source(name):
    sources = [RealMass(FRAME, {"a": 0.7, FRAME.theta: rest}) for rest in (0.3, 0.3, 1 - 0.7)]
    fused = registry.pipeline("dempster", name, use_weights="discount").run(sources).fused
    assert fused.mass("a") == pytest.approx(0.973)


def test_round_off_gives_no_support_between_disjoint_sources():
    exact = [{"a": 1}, {"b": 1}, {"c": 1 - 1e-15}]
    weighting = registry.weighting("deng_yong")
    assert weighting.weights(sources_for(weighting, exact)) == pytest.approx(1 / 3)


@pytest.mark.parametrize("name", ["correlation", "complex_correlation"])
@pytest.mark.parametrize("frame", [FRAME, WIDE])
def test_correlations_too_small_for_a_float_still_count(name, frame):
    weighting = registry.weighting(name)
    exact = [{"a": 1, "d": 1e-200}, {"b": 1, "d": 1e-200}, {"c": 1, "d": 2e-200}]
    sources, wanted = sources_for(weighting, exact, frame), [3 / 10, 3 / 10, 4 / 10]
    assert weighting.weights(sources) == pytest.approx(wanted)
    batches = [source.stack([sources[0], source]) for source in sources]
    assert pytest.approx(np.array([[1 / 3] * 3, wanted])) == weighting.weights(batches).T


@pytest.mark.parametrize(("count", "shape"), [(3000, ()), (40, (5000,))])
def test_weights_need_no_room_for_all_pairs(count, shape):
    on_a = np.random.default_rng(0).random((count, *shape))
    sources = [RealMass(FRAME, {"a": a, "b": 1 - a}) for a in on_a]
    tracemalloc.start()
    weights = registry.weighting("jousselme").weights(sources)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * count * on_a.size
    scores = 1 / sum(np.abs(on_a - a) for a in on_a)  # on two labels, the distance is the gap
    np.testing.assert_allclose(weights, scores / scores.sum(axis=0), rtol=1e-9)
