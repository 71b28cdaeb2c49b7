import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidframe import ComplexMass, Decision, DSmFrame, Frame, OpenMass, Outcome, RealMass, registry
from evidframe.errors import EvidframeError, SettingError
from evidframe.methods import DiscountedUtility, ExpectedUtility, Maximality
from evidframe.primitives import Assignment, WideArray
from evidframe.sklearn import EvidentialClassifier
from tests.exact import build, exact_masses, exact_sources, subsets
from tests.methods.measure_definitions import EMPTY, FRAME, LABELS, WIDE, bel, betp, closed, pl

NAMES = [
    "belief",
    "plausibility",
    "mass",
    "expected_utility",
    "interval_dominance",
    "maximality",
    "discounted_utility",
]
UTILITY_RULES = [
    *(f"expected_utility:criterion={name}" for name in ("pignistic", "lower", "upper")),
    "expected_utility:criterion=hurwicz,pessimism=0.25",
    "interval_dominance",
    "maximality",
]
matrices = st.lists(st.lists(st.integers(-4, 4), min_size=4, max_size=4), min_size=1, max_size=4)
few = settings(max_examples=15)


def argmax(scores):
    return {option for option, score in scores.items() if score == max(scores.values())}


def by_definition(rule, m, payoffs):
    """The chosen actions, from every probability at a corner of the set that the mass allows."""
    corners = [
        {
            a: sum(v * u[x] for x, v in zip(picks, m.values(), strict=True))
            for a, u in payoffs.items()
        }
        for picks in itertools.product(*m)
    ]
    lower = {a: min(corner[a] for corner in corners) for a in payoffs}
    upper = {a: max(corner[a] for corner in corners) for a in payoffs}
    if rule.name == "interval_dominance":
        return {a for a in payoffs if not any(lower[b] > upper[a] for b in payoffs)}
    if rule.name == "maximality":
        return {a for a in payoffs if not any(all(c[b] > c[a] for c in corners) for b in payoffs)}
    if rule.criterion == "pignistic":  # the mean of the corners
        return argmax({a: sum(corner[a] for corner in corners) for a in payoffs})
    share = {"lower": 1, "upper": 0, "hurwicz": Fraction(1, 4)}[rule.criterion]
    return argmax({a: share * lower[a] + (1 - share) * upper[a] for a in payoffs})


@few
@given(exact=exact_masses(LABELS, is_open=True).filter(lambda m: m.get(EMPTY, 0) <= 0.5))
def test_the_largest_belief_mass_or_plausibility_wins(exact):
    beliefs = {x: bel(closed(exact), [x]) for x in LABELS}
    plausibilities = {x: pl(exact, [x]) / sum(pl(exact, [y]) for y in LABELS) for x in LABELS}
    mass = build(OpenMass, FRAME, exact)
    for name, scores in [("belief", beliefs), ("mass", beliefs), ("plausibility", plausibilities)]:
        decision = registry.decision(name, outside_threshold=0.51).decide(mass)
        assert decision.labels == argmax(scores)
        assert decision.scores == pytest.approx(np.array(list(scores.values()), dtype=float))


def test_belief_mass_and_plausibility_differ_on_a_dsm_frame():
    frame = DSmFrame.shafer(["A", "B", "C"]).free
    frame = frame.with_empty(frame.proposition("A") & "C", frame.proposition("B") & "C")
    a, b, c = frame.propositions
    mass = RealMass(frame, {a & b: 0.3, a: 0.1, c: 0.2, b | c: 0.4})
    found = {name: registry.decision(name).decide(mass) for name in NAMES[:3]}
    assert found["belief"].scores == pytest.approx([0.4, 0.3, 0.2])
    assert found["mass"].scores == pytest.approx([0.1, 0, 0.2])
    assert found["plausibility"].scores == pytest.approx(np.array([0.8, 0.8, 0.6]) / 2.2)
    lower = registry.decision("expected_utility:criterion=lower").decide(mass)
    assert lower.scores == pytest.approx([0.4, 0.3, 0.2])
    with pytest.raises(SettingError, match="exclude one another"):
        DiscountedUtility().decide(mass)


def test_a_dsm_frame_without_overlaps_decides_like_a_shafer_frame():
    masses = {"a": 0.4, "b": 0.3, ("b", "c"): 0.3}
    plain, modelled = RealMass(FRAME, masses), RealMass(DSmFrame.shafer(LABELS), masses)
    costly = ExpectedUtility(np.diag([1, 2, 9, 1]), states=LABELS[::-1])
    for rule in [*map(registry.decision, NAMES), costly, ExpectedUtility(costly.utilities)]:
        assert rule.decide(modelled) == rule.decide(plain)


@pytest.mark.parametrize("name", NAMES[:3])
def test_complex_masses_are_decided_by_their_commitment(name):
    mass = ComplexMass(FRAME, {"a": 0.3 + 0.6j, "b": 0.5 - 0.3j, "c": 0.2 - 0.3j})
    moduli = np.sqrt([0.45, 0.34, 0.13, 0])
    assert registry.decision(name).decide(mass).scores == pytest.approx(moduli / moduli.sum())


@pytest.mark.parametrize("name", NAMES)
def test_an_open_world_has_an_outside(name):
    batch = OpenMass(FRAME, {(): np.array([0.2, 0.6, 1]), "b": np.array([0.8, 0.4, 0])})
    decision = registry.decision(name).decide(batch)
    assert decision.outcomes.tolist() == ["label", "outside", "outside"]
    assert decision[0].label == "b"


@pytest.mark.parametrize("name", NAMES)
def test_large_frames_ties_and_empty_batches(name):
    rule, mass = registry.decision(name), RealMass(WIDE, {"a": 0.4, "d": 0.4, ("a", "d"): 0.2})
    assert rule.decide(mass).labels == {"a", "d"}
    assert rule.decide(RealMass.vacuous(WIDE)).labels == set(WIDE)
    assert rule.decide(mass.broadcast_to((0,))).chosen.shape == (0, len(WIDE))


def test_plausibility_classifies_a_thousand_classes_without_fusing():
    rng, classes = np.random.default_rng(0), np.arange(1000)
    centres = rng.normal(size=(1000, 30)) * 10
    rows = np.concatenate([centres - 0.5, centres + 0.5])
    model = EvidentialClassifier("ode", decision="plausibility").fit(rows, np.tile(classes, 2))
    (result,) = model.results(centres[:3])
    assert result.decision.index.tolist() == [0, 1, 2]
    assert "fused" not in vars(result)
    contours = np.prod([source.contour() for source in result.sources], axis=0)
    wanted = contours / contours.sum(axis=1, keepdims=True)
    assert model.predict_proba(centres[:3]) == pytest.approx(wanted)


@pytest.mark.parametrize("name", UTILITY_RULES)
@few
@given(exact=exact_sources(LABELS, max_size=2, max_sets=3), matrix=st.none() | matrices)
def test_utility_rules_follow_the_definition(name, exact, matrix):
    rule = registry.decision(name)
    payoffs = {a: {x: int(x == a) for x in LABELS} for a in LABELS}
    if matrix:
        payoffs = {at: dict(zip(LABELS, row, strict=True)) for at, row in enumerate(matrix)}
        rule = registry.decision(name, utilities=matrix, actions=range(len(matrix)), states=LABELS)
    wanted = [by_definition(rule, m, payoffs) for m in exact]
    sources = [build(RealMass, Frame.of(LABELS[::-1]), m) for m in exact]
    assert [rule.decide(mass).labels for mass in sources] == wanted
    assert [row.labels for row in rule.decide(RealMass.stack(sources))] == wanted


@pytest.mark.parametrize("name", UTILITY_RULES)
@pytest.mark.parametrize("width", [20, 100])
def test_utilities_on_rows_that_have_their_own_sets(name, width):
    rng, frame = np.random.default_rng(1), Frame.of(range(width))
    matrix = rng.integers(-9, 9, (3, width))
    payoffs = {action: row.tolist() for action, row in zip("xyz", matrix, strict=True)}
    shares = {1: Fraction(1, 2), 2: Fraction(3, 10), 4: Fraction(1, 5)}
    exact = [
        {frozenset(rng.permutation(width)[:size].tolist()): v for size, v in shares.items()}
        for _ in range(40)
    ]
    batch = RealMass.stack([build(RealMass, frame, m) for m in exact])
    assert batch.assignment.sets.shape[1] == len(exact)
    rule = registry.decision(name, utilities=matrix, actions=list("xyz"))
    wanted = [by_definition(rule, m, payoffs) for m in exact]
    assert [row.labels for row in rule.decide(batch)] == wanted


@pytest.mark.parametrize("name", UTILITY_RULES)
def test_breaking_even_is_a_tie_whatever_the_round_off(name):
    mass = RealMass(FRAME, {"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.4})
    rule = registry.decision(name, utilities=[[1, 1, -1, 0], [0, 0, 0, 0]], actions=["bet", "pass"])
    assert rule.decide(mass).outcome is Outcome.TIE


@pytest.mark.parametrize("name", UTILITY_RULES)
@pytest.mark.parametrize("ruin", [[-1e18] * 4, [0, 0, 0, -1e18]])
def test_a_prohibitive_cost_does_not_make_the_other_actions_tie(name, ruin):
    mass = RealMass(FRAME, {"a": 0.25, ("b", "c"): 0.75})
    utilities = [[1] * 4, [5] * 4, ruin]
    rule = registry.decision(name, utilities=utilities, actions=["wait", "go", "ruin"])
    assert rule.decide(mass).label == "go"


def test_costs_shift_a_classifier_whatever_their_order():
    costs = {"ill": {"well": 1, "ill": 0}, "well": {"ill": 1000, "well": 0}}
    rows, classes = [[1.0], [3.0], [4.0], [6.0]], ["well", "well", "ill", "ill"]
    for order in (costs, dict(reversed(costs.items()))):
        careful = EvidentialClassifier("ode", decision=ExpectedUtility.from_costs(order)).fit(
            rows, classes
        )
        assert careful.predict([[3.0], [-9.0]]).tolist() == ["ill", "well"]
    assert EvidentialClassifier("ode").fit(rows, classes).predict([[3.0]]).tolist() == ["well"]


def test_costs_score_as_negative_utilities():
    rule = ExpectedUtility.from_costs({"stop": dict.fromkeys(LABELS, 2)}, criterion="upper")
    assert rule.decide(RealMass.vacuous(FRAME)).scores.tolist() == [-2]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ExpectedUtility([[1, 2], [3]]), "a row for each action"),
        (lambda: ExpectedUtility([[1, np.nan]]), "finite"),
        (lambda: ExpectedUtility({"go": {"a": 1}}), "from_costs"),
        (lambda: ExpectedUtility([[1, 2]], actions=["go", "stop"]), "2 actions, but"),
        (lambda: ExpectedUtility([[1, 2], [3, 4]]), "for 2 states"),
        (lambda: ExpectedUtility([[1, 2, 3, 4]]), "actions="),
        (lambda: ExpectedUtility(np.eye(4), states=list("abcx")), "'x' is not in the frame"),
        (lambda: ExpectedUtility(criterion="best"), "is 'pignistic' or 'lower' or"),
        (lambda: ExpectedUtility(pessimism=0.9), "needs criterion='hurwicz'"),
        (lambda: Maximality.from_costs({"go": {"a": 1}, "stop": {"b": 1}}), "no number for 'b'"),
        (lambda: Maximality.from_costs({"go": {"a": 1, "b": 2}}), r"for \{a, b\}, but"),
        (lambda: Maximality.from_costs({"go": [1, 2]}), "Write"),
        (lambda: DiscountedUtility("u70"), "'u65' or 'u80'"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(EvidframeError, match=message):
        make().decide(RealMass.vacuous(FRAME))


@pytest.mark.parametrize(("utility", "pair"), [("u65", Fraction(65, 100)), ("u80", Fraction(4, 5))])
@given(exact=exact_masses(LABELS))
def test_discounted_utility_finds_the_best_of_all_sets(utility, pair, exact):
    def worth(answer):  # the parabola in 1 / size through (0, 0), (1/2, pair) and (1, 1)
        x = Fraction(1, len(answer))
        return sum(p[label] for label in answer) * (4 * pair * x * (1 - x) + x * (2 * x - 1))

    p = dict(zip(LABELS, betp(exact), strict=True))
    answers = subsets(LABELS)[1:]
    if len(set(p.values())) < len(p):  # equally probable labels stay together
        answers = [s for s in answers if all(p[x] > p[y] for x in s for y in set(p) - s)]
    wanted = max(answers, key=lambda answer: (worth(answer), len(answer)))
    assert DiscountedUtility(utility).decide(build(RealMass, FRAME, exact)).labels == wanted


def faint(frame, logs, rest):
    """Masses of `exp(log)`, which may be too small for a float, and all else on one set."""
    entries = {frame.encode(focal): WideArray.exp(np.float64(log)) for focal, log in logs.items()}
    entries[frame.encode(rest)] = 1.0
    kind = OpenMass if () in logs else RealMass
    return kind.from_assignment(frame, Assignment.of(frame.width, entries))


@pytest.mark.parametrize("name", ["belief", "mass", "expected_utility:criterion=lower"])
def test_beliefs_too_small_for_a_float_still_decide(name):
    rule, frame = registry.decision(name), Frame.of(list("abc"))
    for_a, for_b = (RealMass(frame, {label: 0.6, frame.theta: 0.4}) for label in "ab")
    fused = registry.rule("yager").combine([for_a] * 1010 + [for_b] * 990)
    assert rule.decide(fused).label == "a"
    batch = RealMass.stack([fused, for_b, faint(frame, {"b": -900, "c": -900}, frame.theta)])
    assert [row.labels for row in rule.decide(batch)] == [{"a"}, {"b"}, {"b", "c"}]
    free = DSmFrame(["a", "b", "c"])
    assert rule.decide(faint(free, {"a": -1000, "b": -900}, free.theta)).label == "b"


@pytest.mark.parametrize("name", UTILITY_RULES)
@pytest.mark.parametrize("log", [-50, -1000])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_faint_state_decides_between_actions_that_are_otherwise_equal(name, log, sign):
    mass = faint(FRAME, {"b": log, "c": log - 5}, "a")
    utilities = [[0, sign, 0, 0], [0, 0, sign, 0], [-1, 0, 0, 0]]
    rule = registry.decision(name, utilities=utilities, actions=["on b", "on c", "loss"])
    wanted = "on b" if sign > 0 else "on c"
    assert rule.decide(mass).label == wanted
    assert [row.label for row in rule.decide(mass.broadcast_to((2,)))] == [wanted] * 2


def test_a_faint_belief_rules_out_an_impossible_label():
    mass = faint(FRAME, {"a": -1000}, ("a", "b"))
    assert registry.decision("interval_dominance").decide(mass).labels == {"a", "b"}


def test_the_outside_threshold_sees_faint_masses_and_not_round_off():
    strict = registry.decision("pignistic:outside_threshold=0")
    assert strict.decide(faint(FRAME, {(): -1000}, "a")).outcome is Outcome.OUTSIDE
    mass = OpenMass(FRAME, {(): 0.1 + 0.2, "a": 0.7})
    assert registry.decision("pignistic:outside_threshold=0.3").decide(mass).label == "a"


@given(
    scores=st.lists(
        st.sampled_from([0, 1e-13, -1e-13, 0.5, 0.5 + 1e-13, 0.7, 1, -1, -1e9]), min_size=1
    ),
    threshold=st.sampled_from([-np.inf, 0.5, 0.7 + 1e-13, 2]),
)
def test_one_decision_equals_a_row_of_a_batch(scores, threshold):
    options = range(len(scores))
    one = Decision.best(options, scores, threshold=threshold)
    row = Decision.best(options, [scores], threshold=threshold)[0]
    for found in one, pickle.loads(pickle.dumps(one)):
        assert found == row
        for field in "label", "labels", "outcome", "index", "forced_index", "outcomes", "shape":
            assert getattr(found, field) == getattr(row, field)
