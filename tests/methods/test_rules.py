"""The rules on published examples, hard cases, degenerate input and bad settings."""

import json
import math
from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine

from evidframe import ComplexMass, Frame, OpenComplexMass, OpenMass, RealMass, conflict, registry
from evidframe import methods as m
from evidframe.errors import (
    InvalidMassError,
    KindError,
    SettingError,
    TooLargeError,
    TotalConflictError,
    UndefinedError,
)
from evidframe.sklearn import EvidentialClassifier
from tests.exact import CASES, assert_masses, betp, build, exact_sources, tuples, worked_examples
from tests.methods import rule_definitions as by

FRAME, THETA = Frame.of(["a", "b", "c"]), frozenset("abc")
A, B = RealMass(FRAME, {"a": 1}), RealMass(FRAME, {"b": 1})
THREE = [RealMass(FRAME, {x: v, THETA: 1 - v}) for x, v in zip("abc", [0.8, 0.6, 0.5], strict=True)]
WORKED = [
    *("dempster", "conjunctive", "disjunctive", "yager", "dubois_prade", "unified", "inagaki"),
    *("zhang", "mahler", "pcr5", "pcr6", "cwac", "gcr", "mgcr", "cecr", "gcecr"),
]
IBELIEF = [
    *("conjunctive", "dempster", "yager", "disjunctive", "dubois_prade", "pcr6", "cautious"),
    *("bold", "mean"),
]


def listed(pairs):
    return {frozenset(s): complex(*v) if isinstance(v, list) else v for s, v in pairs}


def assert_near(mass, expected, tolerance):
    found = mass.to_dict()
    assert found == pytest.approx(dict.fromkeys(found, 0) | expected, abs=tolerance)


@pytest.mark.parametrize("case", worked_examples(*WORKED))
def test_worked_examples(case):
    params = {{"w": "weights"}.get(key, key): value for key, value in case["params"].items()}
    is_sequential = params.pop("sequential", False)
    rule = registry.rule(case["operation"], **params)
    sources = [listed(source) for source in case["inputs"]]
    kind = rule.accepts[any(by.EMPTY in s for s in sources) and len(rule.accepts) > 1]
    masses = [kind(Frame.of(case["frame"]), source) for source in sources]
    fused = (m.Sequential(rule) if is_sequential else rule).combine(masses)
    assert_near(fused, listed(case["expected"]["mass"]), case["tolerance"])


@pytest.mark.parametrize("name", IBELIEF)
def test_ibelief_cases(name):
    def masses(entries):
        return {frozenset(entry["set"]): entry["mass"] for entry in entries}

    checked = 0
    for case in json.loads((CASES / "ibelief_cases.json").read_text(encoding="utf-8"))["cases"]:
        if expected := (case["expected"] | case.get("expected_bruteforce", {})).get(name):
            kind = OpenMass if case["kind"] == "subnormal" else RealMass
            sources = [kind(Frame.of(case["frame"]), masses(s)) for s in case["sources"]]
            if name == "dempster" and kind is OpenMass:
                sources = [source.normalized() for source in sources]
            fused = registry.rule(name).combine(sources)
            assert fused.to_dict() == pytest.approx(masses(expected), abs=1e-10), case["id"]
            checked += 1
    assert checked >= 6


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("conjunctive", {"": 1}),
        ("disjunctive", {"ab": 1}),
        ("yager", {"abc": 1}),
        ("dubois_prade", {"ab": 1}),
        ("unified", dict.fromkeys("abc", 1 / 3)),
        ("inagaki:k=1000", {"abc": 1}),
        *[
            (name, {"a": 0.5, "b": 0.5})
            for name in ("pcr5", "pcr6", "mean", "evidential_reasoning")
        ],
        *[(name, {"": 1}) for name in ("cwac", "gcr", "mgcr", "gcecr")],
        *[(name, None) for name in ("zhang", "mahler", "evidential_reasoning:reliabilities=1")],
    ],
)
def test_total_conflict(name, expected):
    pipeline = registry.pipeline(name)
    sources = pipeline.widen([A, B])
    if expected is None:
        with pytest.raises(TotalConflictError):
            pipeline.rule.combine(sources)
    else:
        assert_masses(pipeline.rule.combine(sources), expected)


@pytest.mark.parametrize("name", ["zhang", "gcr", "mgcr", "gcecr"])
@pytest.mark.parametrize("epsilon", [1e-2, 1e-9, 1e-200])
def test_nearly_total_conflict_is_not_total(name, epsilon):
    pipeline = registry.pipeline(name)
    sources = [RealMass(FRAME, {x: 1 - epsilon, "b": epsilon}) for x in "ac"]
    assert_masses(pipeline.rule.combine(pipeline.widen(sources)), {"b": 1})


@pytest.mark.parametrize(
    ("rule", "order", "expected"),
    [
        (m.Yager(), 1, "4/25 3/50 1/25 37/50"),
        (m.Sequential(m.Yager()), 1, "4/25 3/50 7/25 1/2"),
        (m.Sequential(m.Yager()), -1, "2/5 3/50 1/25 1/2"),
        (m.PCR6(), -1, "3532/8075 591/2470 36383/209950 630/4199"),
        (m.Sequential(m.PCR6()), 1, "30732/67025 22971/101150 1518549/5534350 1/25"),
        (m.Sequential(m.PCR6()), -1, "253788/434375 17493/76450 10101/68750 1/25"),
    ],
)
def test_a_list_means_the_joint_rule_and_a_fold_is_asked_for(rule, order, expected):
    masses = dict(zip([*"abc", THETA], map(Fraction, expected.split()), strict=True))
    assert_masses(rule.combine(THREE[::order]), masses)


def test_the_empty_set_keeps_its_mass():
    sources = [OpenMass(FRAME, {(): 0.2, "a": 0.8}), RealMass(FRAME, {"a": 0.5, "b": 0.5})]
    for rule in m.Conjunctive(), m.Sequential(m.Conjunctive()):
        assert_masses(rule.combine([*sources, RealMass.vacuous(FRAME)]), {"": 0.6, "a": 0.4})


class TestAThousandSources:
    """500 for a and 500 for b, against closed forms and sums over how many of each are sure."""

    sources = tuple(RealMass(FRAME, {x: 0.6, THETA: 0.4}) for x in "ab" for _ in range(500))
    log_p = 500 * math.log(0.4)

    def test_yager_and_dubois_prade(self):
        for rule in m.Yager(), m.DuboisPrade():
            assert rule.combine(self.sources).log_mass("a") == pytest.approx(self.log_p)
        fused = m.DuboisPrade().combine(self.sources)
        assert fused.log_mass(("a", "b")) == pytest.approx(1000 * math.log(0.6))

    def test_pcr6(self):
        sure = np.arange(1, 501)
        chances = np.array(
            [math.comb(500, k) * 3**k * 2 ** (500 - k) / 5**500 for k in range(1, 501)]
        )
        totals = 400 + 0.2 * (sure + sure[:, None])
        share = chances @ (0.6 * sure / totals) @ chances
        expected = {"a": share, "b": share, THETA: 1 - 2 * share}
        assert_masses(m.PCR6().combine(self.sources), expected)

    def test_rules_that_normalise(self):
        for name in "zhang", "gcr", "mgcr", "gcecr", "evidential_reasoning:reliabilities=1":
            pipeline = registry.pipeline(name)
            fused = pipeline.rule.combine(pipeline.widen(self.sources * 3))
            assert (fused.mass("a"), fused.mass("b")) == pytest.approx((0.5, 0.5))
            assert -math.inf < fused.log_mass(THETA) < -1000

    def test_pcr5_is_refused_with_the_ways_out(self):
        with pytest.raises(TooLargeError, match=r"10\^301 tuples.*pcr6.*Sequential"):
            m.PCR5().combine(self.sources)


def test_pcr6_refuses_an_explosion():
    frame = Frame.of(range(20))
    sources = [RealMass(frame, {frame.theta - {x}: 0.5, frame.theta: 0.5}) for x in frame] * 2
    with pytest.raises(TooLargeError, match="fewer focal sets"):
        m.PCR6().combine(sources)


def test_pcr6_classifies():
    features, labels = load_wine(return_X_y=True)
    model = EvidentialClassifier("ode", "pcr6").fit(features[::2], labels[::2])
    assert model.score(features[1::2], labels[1::2]) > 0.85


@given(exact_sources("abc", max_size=3))
def test_reductions_of_real_rules(exact):
    sources = [build(RealMass, FRAME, source).discount(reliability=0.9) for source in exact]
    uniform = dict.fromkeys("abc", 1 / 3)
    for rule, same in [
        (m.Inagaki(0), m.Yager()),
        (m.Inagaki(1 / (1 - conflict(sources))), m.Dempster()),
        (m.Unified({THETA: 1}), m.Yager()),
        (m.Mahler(uniform), m.Zhang()),
        (m.EvidentialReasoning(reliabilities=1), m.Dempster()),
        (m.Sequential(m.Dempster()), m.Dempster()),
    ]:
        assert_masses(rule.combine(sources), same.combine(sources).to_dict(), rel=1e-9)
    dempster, opened = m.Dempster().combine(sources).to_dict(), [s.to_open() for s in sources]
    assert_masses(m.CECR().combine([s.to_complex() for s in sources]), dempster)
    assert_masses(m.GCR().combine(opened), dempster)
    assert_masses(m.MGCR().combine(opened), dempster)


@given(exact_sources("abc", is_open=True))
def test_gcecr_on_real_masses_is_mgcr(exact):
    sources = [build(OpenMass, FRAME, source).to_complex() for source in exact]
    assert_masses(m.GCECR().combine(sources), by.mgcr(exact))


def complex_sources(is_open):
    """Multiples of 1/8, so that complex floats multiply and add them exactly."""
    eighths = st.builds(lambda x, y: complex(x, y) / 8, st.integers(-4, 8), st.integers(-4, 4))
    sets = st.frozensets(st.sampled_from("abc"), min_size=0 if is_open else 1, max_size=2)
    source = st.dictionaries(sets, eighths, max_size=3)
    return st.lists(source.map(lambda s: s | {THETA: 1 - sum(s.values())}), min_size=1, max_size=4)


def agreement(sources):
    terms = [(by.meet(sets), math.prod(values)) for sets, values in tuples(sources)]
    outside = math.prod(source.get(by.EMPTY, 0) for source in sources)
    return by.added([*(term for term in terms if term[0]), (by.EMPTY, outside)])


@given(complex_sources(is_open=True))
def test_gcecr(sources):
    fused = m.GCECR().combine([OpenComplexMass(FRAME, source) for source in sources])
    assert_masses(fused, by.rescaled(agreement(sources)) or {"": 1})


@given(complex_sources(is_open=False))
def test_gcecr_in_a_closed_world_is_cecr(sources):
    masses = [ComplexMass(FRAME, source) for source in sources]
    if expected := by.rescaled(agreement(sources)):
        assert_masses(m.CECR().combine(masses), expected)
        assert_masses(m.GCECR().combine([mass.to_open() for mass in masses]), expected)


def test_cancellation_in_one_row_of_a_batch():
    phases = np.array([0.5j, 0.4j])
    mass = OpenComplexMass(FRAME, {"a": 0.5 + phases, "b": 0.5 - phases})
    fused = m.GCECR().combine([mass, mass])
    assert_masses(fused[0], {"": 1})
    assert_masses(fused[1], {"a": 0.5 + 20j / 9, "b": 0.5 - 20j / 9})


class TestAmplitudes:
    @pytest.mark.parametrize("case", worked_examples("gqecr"))
    def test_worked_example(self, case):
        fused = m.combine_amplitudes(Frame.of(case["frame"]), [*map(listed, case["inputs"])])
        assert_near(fused, listed(case["expected"]["mass"]), case["tolerance"])

    @given(complex_sources(is_open=True))
    def test_against_the_definition(self, sources):
        unit = [{a: v / math.hypot(*map(abs, s.values())) for a, v in s.items()} for s in sources]
        squares = {focal: abs(value) ** 2 for focal, value in agreement(sources).items()}
        assert_masses(m.combine_amplitudes(FRAME, unit), by.rescaled(squares) or {"": 1})

    def test_a_batch_of_phases_interferes(self):
        first = {"a": 0.6, THETA: 0.8}
        fused = m.combine_amplitudes(FRAME, [first, {"a": [0.6, -0.6], THETA: 0.8}])
        assert fused.mass("a") == pytest.approx([x**2 / (x**2 + 0.64**2) for x in (1.32, 0.36)])

    def test_masses_are_not_amplitudes(self):
        with pytest.raises(InvalidMassError, match=r"squared moduli of source 1 .* 0\.5,"):
            m.combine_amplitudes(FRAME, [{"a": 1j}, {"a": 0.5, "b": 0.5}])


def test_evidential_reasoning_gives_the_closed_form_of_the_original_algorithm():
    weights = np.array([0.5, 0.3, 0.2])
    beliefs = np.array([[0.6, 0.3, 0.0], [0.0, 0.5, 0.5], [0.2, 0.2, 0.3]])
    sources = [
        RealMass(FRAME, dict(zip("abc", b, strict=True)), repair="remainder") for b in beliefs
    ]
    unassigned = 1 - weights * beliefs.sum(axis=1)
    grades = (weights[:, None] * beliefs + unassigned[:, None]).prod(axis=0) - unassigned.prod()
    expected = dict(zip("abc", grades, strict=True)) | {
        THETA: unassigned.prod() - np.prod(1 - weights)
    }
    assert_masses(m.EvidentialReasoning(weights).combine(sources), by.rescaled(expected))


@given(exact_sources("abc"))
def test_zhang_decides_without_building_the_fused_mass(exact):
    pipeline = attrs.evolve(registry.pipeline("zhang"), on_total_conflict="vacuous")
    result = pipeline.run([build(RealMass, FRAME, source).broadcast_to((1,)) for source in exact])
    expected = betp(by.weighted_product(exact, len) or {THETA: 1}, "abc")
    assert result.pignistic[0] == pytest.approx([*map(float, expected)])
    assert "fused" not in vars(result)


def test_inagaki_at_and_past_its_bound():
    sources = [RealMass(FRAME, {x: 0.9, "c": 0.1}) for x in "ab"]
    assert_masses(m.Inagaki(100).combine(sources), {"c": 1})
    assert_masses(m.Inagaki(100).combine([A, A]), {"a": 1})
    with pytest.raises(UndefinedError, match=r"at most 100\."):
        m.Inagaki(101).combine(sources)


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("inagaki:k=-1", SettingError, "k of Inagaki"),
        ("unified:weights={'a': 0.5}", SettingError, "weights of Unified .* sum to 0.5"),
        ("unified:weights={'z': 1}", SettingError, "'z' is not in the frame"),
        ("unified:weights=3", SettingError, "Give one RealMass"),
        ("mahler:prior={'a': 1}", UndefinedError, "Source 1 has mass on {b}"),
        ("evidential_reasoning:weights=[0.5, 0.3, 0.2]", SettingError, "3 values.* 2 sources"),
        ("evidential_reasoning:weights=2", SettingError, "from 0 to 1"),
        ("evidential_reasoning:weights=[0, 1],reliabilities=1", SettingError, "weight 0"),
        ("sequential:rule=cwac", KindError, "gives OpenMass but does not take it"),
    ],
)
def test_bad_settings(name, error, message):
    with pytest.raises(error, match=message):
        registry.rule(name).combine([A, B])


def test_a_mass_setting_is_read_by_label():
    weights = RealMass(Frame.of(["c", "b", "a"]), {"c": 1})
    assert_masses(m.Unified(weights).combine([A, B]), {"c": 1})
    assert hash(m.Unified({"c": 1})) == hash(m.Unified([("c", 1)]))


def test_pcr5_refuses_at_once_a_batch_that_would_take_many_minutes():
    values = np.random.default_rng(0).dirichlet(np.ones(4), 1000).T
    source = RealMass(FRAME, dict(zip(["a", "b", "c", FRAME.theta], values, strict=True)))
    with pytest.raises(TooLargeError, match=r"1,000 rows would take.*pcr6"):
        registry.rule("pcr5").combine([source] * 10)
