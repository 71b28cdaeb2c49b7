import copy
import itertools
import math
import pickle
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidframe import ComplexMass, Frame, FusionPipeline, OpenMass, RealMass, Tracker, registry
from evidframe.errors import (
    FrameError,
    KindError,
    SettingError,
    TotalConflictError,
    UnknownLabelError,
)
from evidframe.methods import (
    CECR,
    PCR6,
    Cautious,
    Conjunctive,
    Dempster,
    Discount,
    Grouped,
    MaxPignistic,
    Normalized,
    Reframe,
)
from evidframe.sklearn import EvidentialClassifier
from evidframe.toolbox import random_mass, simple_support
from tests import exact

FRAME = Frame.of(["a", "b", "c"])
A, B, C = (simple_support(FRAME, label, 0.75) for label in FRAME)
STEPS = st.dictionaries(st.sampled_from("xyz"), exact.exact_masses("abc", max_sets=3))


def discounted(masses, kept):
    scaled = defaultdict(Fraction, {focal: kept * value for focal, value in masses.items()})
    scaled[FRAME.theta] += 1 - kept
    return scaled


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 3), STEPS), min_size=1, max_size=4))
def test_belief_is_discounted_for_the_time_that_passed_and_then_combined(stream):
    trust = {"x": Fraction(1), "y": Fraction(3, 4), "z": Fraction(1, 2)}
    tracker = Tracker(FRAME, memory=0.5, watch=False, reliabilities={"y": 0.75, "z": 0.5})
    belief, time = {FRAME.theta: Fraction(1)}, 1000
    for gap, readings in stream:
        sources = [discounted(belief, Fraction(1, 2) ** gap)]
        sources += [discounted(masses, trust[name]) for name, masses in readings.items()]
        belief, time = exact.dempster(sources), time + gap
        masses = {name: exact.build(RealMass, FRAME, m) for name, m in readings.items()}
        state = tracker.update(masses, time=time)
        exact.assert_masses(state.fused, belief)
        assert state.conflict == pytest.approx(exact.conjunctive(sources).get(frozenset(), 0))
        assert (state.time, state.doubted) == (time, ())
        assert state.reliabilities.items() <= trust.items()


@pytest.mark.parametrize("rule", [None, PCR6(), registry.pipeline("dempster", "jousselme")])
@pytest.mark.parametrize("watch", [True, False])
def test_each_row_of_a_batch_is_followed_as_if_alone(rule, watch):
    random, shape = np.random.default_rng(0), (2, 2)
    options = {"watch": watch, "transition": {"a": {"a": 0.8, "b": 0.2}}}
    together = Tracker(FRAME, rule, **options)
    alone = {row: Tracker(FRAME, rule, **options) for row in np.ndindex(shape)}
    for step in range(8):
        names = "xyz"[: 2 + (step > 2)]
        readings = {
            name: random_mass(FRAME, seed=random, shape=shape).discount(reliability=0.9)
            for name in names
        }
        present = {
            name: random.random(shape) < (0.6 if step not in (0, 3) else 1) for name in names
        }
        state = together.update(readings, present=present)
        for row, tracker in alone.items():
            own = tracker.update({x: readings[x][row] for x in names if present[x][row]})
            assert state.fused[row].isclose(own.fused)
            assert {x: r[row] for x, r in state.reliabilities.items()} == pytest.approx(
                own.reliabilities
            )


def test_the_order_of_sources_and_of_labels_does_not_matter():
    random, turned = np.random.default_rng(1), Frame.of(["c", "a", "b"])
    stream = [{name: random_mass(FRAME, seed=random) for name in "xyz"} for _ in range(20)]
    one = Tracker(FRAME).follow(stream)[-1]
    other = Tracker(turned).follow([dict(reversed(step.items())) for step in stream])[-1]
    assert one.fused.isclose(other.fused)
    assert one.reliabilities == pytest.approx(other.reliabilities)


def test_a_rule_derived_from_dempsters_is_not_mistaken_for_it():
    class First(Dempster):
        def formula(self, sources):
            return sources[0].assignment

    assert Tracker(FRAME, First(), watch=False).update({"x": A, "y": B}).fused.isclose(A)


def test_a_pipeline_fuses_the_readings_and_decides():
    pipeline = FusionPipeline(PCR6(), decision=MaxPignistic(threshold=0.9))
    state = Tracker(FRAME, pipeline, watch=False).follow([{"x": A}, {"x": A, "y": B}])[-1]
    expected = Dempster().combine([A.discount(reliability=0.9), PCR6().combine([A, B])])
    assert state.fused.isclose(expected)
    assert state.decision.outcome == "undetermined"


def test_another_rule_over_time_skips_the_steps_without_readings():
    tracker = Tracker(FRAME, over_time=PCR6(), initial=A, memory=1, watch=False)
    assert tracker.update({}).fused == A
    assert tracker.update({"x": B}, present={"x": False}).fused.isclose(A)
    assert tracker.update({"x": B}).fused.isclose(PCR6().combine([A, B]))


@pytest.mark.parametrize("reliability", [(0.2, 0.8), {"y": 0.8, "unseen": 1, "x": 0.2}])
def test_a_setting_stays_with_its_source_when_another_is_absent(reliability):
    pipeline = FusionPipeline(Dempster(), steps=[Discount(reliability=reliability)])
    tracker = Tracker(FRAME, pipeline, memory=0, watch=False)
    first = tracker.update({"x": A, "y": B})
    assert tracker.update({"y": B}).fused.mass("b") == pytest.approx(0.75 * 0.8)
    assert tracker.update({"y": B, "x": A}).fused.isclose(first.fused)


def test_groups_go_by_the_names_of_sources_that_come_and_go():
    rule = Grouped([["left", "right"], ["radar"]], Normalized(Cautious()), Dempster())
    tracker = Tracker(FRAME, rule, memory=0, watch=False)
    steps = [{"left": A}, {"radar": A, "right": A, "left": A}, {"right": A, "left": A}, {}]
    beliefs = [state.fused.mass("a") for state in tracker.follow(steps)]
    assert beliefs == pytest.approx([0.75, 1 - 0.25**2, 0.75, 0])


def test_sources_on_other_frames_are_reframed_before_they_are_compared():
    rough = simple_support(Frame.of(["early", "c"]), "early", 0.9)
    meanings = {"rough": {"early": ["a", "b"]}, "x": None, "y": None}
    pipeline = FusionPipeline(Dempster(), steps=[Reframe(FRAME, meanings)])
    states = Tracker(FRAME, pipeline).follow(
        [{"rough": rough}] + [{"x": C, "y": C, "rough": rough}] * 30
    )
    assert states[0].fused.mass(("a", "b")) == pytest.approx(0.9, abs=0.02)
    assert (states[-1].decision.label, states[-1].doubted) == ("c", ("rough",))


def test_in_an_open_world_the_empty_set_tells_the_conflict_of_one_step():
    tracker = Tracker(FRAME, Conjunctive(), memory=1, watch=False)
    assert tracker.update({"x": A, "y": B}).fused.mass(()) == pytest.approx(0.75**2)
    assert tracker.update({}).fused.mass("a") == pytest.approx(3 / 7)
    assert tracker.update({"x": OpenMass(FRAME, {(): 1})}).decision.outcome == "outside"
    assert tracker.update({"x": C}).fused.isclose(C.to_open())


def test_complex_masses_are_followed_and_watched():
    says = {x: ComplexMass(FRAME, {x: 0.8 + 0.1j, FRAME.theta: 0.2 - 0.1j}) for x in "ab"}
    state = Tracker(FRAME, CECR()).follow([{"x": says["a"], "y": says["a"], "z": says["b"]}] * 70)
    assert (state[-1].decision.label, state[-1].doubted) == ("a", ("z",))


class TestTransition:
    MATRIX = np.array([[0.7, 0.3, 0], [0, 0.5, 0.5], [0.25, 0, 0.75]])

    @pytest.mark.parametrize("gap", [0, 1, 2, 7, 10**12])
    def test_probabilities_move_as_in_a_markov_chain(self, gap):
        tracker = Tracker(FRAME, memory=1, transition=self.MATRIX, watch=False)
        tracker.update({"x": RealMass(FRAME, {"a": 0.4, "b": 0.6})}, time=5)
        expected = [0.4, 0.6, 0] @ np.linalg.matrix_power(self.MATRIX, min(gap, 500))
        assert tracker.update({}, time=5 + gap).fused.contour() == pytest.approx(expected)

    def test_a_fraction_of_a_unit_moves_that_share(self):
        tracker = Tracker(FRAME, memory=1, transition={"a": {"a": 0.6, "b": 0.4}}, watch=False)
        tracker.update({"x": RealMass(FRAME, {"a": 1})}, time=0)
        assert tracker.update({}, time=0.25).fused.contour() == pytest.approx([0.9, 0.1, 0])

    def test_the_labels_of_a_set_move_independently_and_ignorance_stays(self):
        initial = RealMass(FRAME, {("a", "b"): 0.5, FRAME.theta: 0.5})
        state = Tracker(FRAME, memory=1, transition=self.MATRIX, initial=initial).update({})
        expected = defaultdict(float, {FRAME.theta: 0.5})
        for i, j in itertools.product(range(3), repeat=2):
            expected[frozenset("abc"[i] + "abc"[j])] += self.MATRIX[0, i] * self.MATRIX[1, j] / 2
        exact.assert_masses(state.fused, expected)

    def test_sources_are_judged_by_the_model(self):
        """With one source at each step of a cycle, only the model shows that they agree."""
        cycle = {"a": {"b": 1}, "b": {"c": 1}, "c": {"a": 1}}
        stream = [{"xy"[step % 2]: [A, B, C][step % 3]} for step in range(120)]
        knowing = Tracker(FRAME, transition=cycle).follow(stream)[-1]
        assert min(knowing.reliabilities.values()) > 0.99
        assert Tracker(FRAME).follow(stream)[-1].doubted


class TestLongStreams:
    def test_sets_that_have_faded_are_dropped_and_the_masses_are_still_right(self):
        tracker = Tracker(FRAME, memory=0.5, watch=False)
        tracker.update({"x": RealMass(FRAME, {("a", "b"): 0.5, ("b", "c"): 0.5})})
        sizes = set()
        for step in range(1, 2000):
            state = tracker.update({"x": A})
            sizes |= {len(pickle.dumps(state.fused))} if step > 200 else set()
        # The fixed point of 1 - m = (1 - m / 2) / 4.
        exact.assert_masses(state.fused, {"a": Fraction(6, 7), "abc": Fraction(1, 7)})
        assert max(sizes) < 1.05 * min(sizes)

    def test_with_perfect_memory_nothing_is_dropped(self):
        tracker = Tracker(FRAME, memory=1, watch=False)
        for reading in [A] * 600 + [B] * 600:
            state = tracker.update({"x": reading})
        assert (state.fused.mass("a"), state.fused.mass("b")) == pytest.approx((0.5, 0.5))
        assert state.fused.log_mass(FRAME.theta) == pytest.approx(
            600 * math.log(0.25) - math.log(2)
        )


class TestEstimators:
    @pytest.fixture
    def model(self):
        random = np.random.default_rng(0)
        classes = random.integers(0, 3, 300)
        rows = classes[:, None] + random.normal(0, 0.4, (300, 4))
        return EvidentialClassifier("ode").fit(rows, np.array(list("abc"))[classes])

    ROWS = np.array([[0, 0.1, np.nan, 0], [2, 2.1, 1.9, 2], [np.nan] * 4, [1, 1, 1.2, 0.9]])

    def test_rows_are_steps_or_a_batch(self, model):
        expected = model.predict_mass(self.ROWS)
        states = Tracker(FRAME, memory=0, watch=False).follow(model.sources(self.ROWS))
        assert RealMass.stack([state.fused for state in states]).isclose(expected)
        assert Tracker(FRAME, watch=False).update(model.sources(self.ROWS)).fused.isclose(expected)

    def test_sources_that_each_read_every_column_cannot_be_watched(self):
        classes = np.arange(60) % 3
        rows = classes[:, None] + np.random.default_rng(0).normal(0, 0.4, (60, 4))
        model = EvidentialClassifier().fit(rows, np.array(list("abc"))[classes])
        for call in (Tracker(FRAME).update, Tracker(FRAME).follow):
            with pytest.raises(SettingError, match="one source for each sensor"):
                call(model.sources(rows))
        assert len(Tracker(FRAME, watch=False).follow(model.sources(rows))) == 60

    def test_a_stuck_column_of_raw_readings_is_found(self, model):
        rows = 2 + np.random.default_rng(1).normal(0, 0.4, (60, 4))
        rows[20:, 1] = 0
        states = Tracker(FRAME).follow(model.sources(rows))
        assert states[19].doubted == ()
        assert states[-1].doubted == (list(states[-1].reliabilities)[1],)
        assert {state.decision.label for state in states[35:]} == {"c"}


def test_states_can_be_kept_and_gone_back_to():
    tracker = Tracker(FRAME)
    first = tracker.update({"x": A, "y": B})
    kept = copy.deepcopy(first)
    second = tracker.update({"x": A, "z": C})
    assert first == kept != second
    tracker.state = first
    assert pickle.loads(pickle.dumps(tracker)).update({"x": A, "z": C}) == second


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: t.update([A]), KindError, "by the names of their sources"),
        (lambda t: t.update(A), KindError, "by the names of their sources"),
        (lambda t: t.update({"x": None}), KindError, "'x' is None, not a mass function"),
        (lambda t: t.update({1: A}), SettingError, "name of a source is text"),
        (lambda t: t.update({"x": A.to_open()}), KindError, "'x' is OpenMass"),
        (lambda t: t.update({"x": RealMass.vacuous(Frame.of([1]))}), FrameError, "'x' does not"),
        (lambda t: t.update({"x": A.broadcast_to((3,))}), SettingError, r"'x' has shape \(3,\)"),
        (lambda t: t.update({"x": A.broadcast_to((2, 1))}), SettingError, r"shape \(2, 1\)"),
        (lambda t: t.update({"x": A}, present={"y": True}), SettingError, "'y', which has no"),
        (lambda t: t.update({"x": A}, present={"x": [1, 0]}), SettingError, "True or False"),
        (lambda t: t.update({"x": A}, present=[True]), SettingError, "is a dictionary"),
        (lambda t: t.update({}, time=9), SettingError, "9 comes after 10"),
        (lambda t: t.update({}, time=math.nan), SettingError, "finite number"),
        (lambda t: t.update({}, time=np.timedelta64(20, "s")), SettingError, "finite number"),
        (lambda t: t.follow([{"x": A}, {"y": 1}]), KindError, "at step 1 of the stream"),
        (lambda t: t.follow([{"x": A}], times=[11, 12]), SettingError, "1 steps but 2 times"),
        (lambda t: t.follow({"x": A}), KindError, "Call `update`"),
        (lambda t: t.forget("X"), SettingError, "Did you mean 'x'"),
    ],
)
@pytest.mark.parametrize("watch", [True, False])
def test_a_bad_update_is_refused_and_changes_nothing(call, error, message, watch):
    tracker = Tracker(FRAME, watch=watch)
    tracker.update({"x": A.broadcast_to((2,))}, time=10)
    before = copy.deepcopy(tracker)
    with pytest.raises(error, match=message):
        call(tracker)
    assert tracker == before


def test_a_setting_cannot_be_changed_to_no_effect():
    with pytest.raises(AttributeError):
        Tracker(FRAME).watch = False


def test_total_conflict_follows_the_pipeline_unless_watching_prevents_it():
    sure = {label: RealMass(FRAME, {label: 1}) for label in "ab"}
    with pytest.raises(TotalConflictError):
        Tracker(FRAME, watch=False).update(sure)
    lenient = FusionPipeline(Dempster(), on_total_conflict="vacuous")
    assert Tracker(FRAME, lenient, watch=False).update(sure).fused == RealMass.vacuous(FRAME)
    trusting = Tracker(FRAME, reliabilities={"a": 1, "b": 1}, memory=1)
    assert trusting.update(sure).decision.outcome == "tie"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"memory": 1.5}, SettingError, "memory of Tracker is a number from 0 to 1"),
        ({"memory": math.nan}, SettingError, "from 0 to 1"),
        ({"watch": "no"}, SettingError, "True or False"),
        ({"rule": "dempster"}, KindError, "is a rule or a pipeline"),
        ({"reliabilities": [0.5]}, SettingError, "a number for each name"),
        ({"reliabilities": {"x": 2}}, SettingError, "between 0 and 1"),
        ({"initial": {"a": 1}}, KindError, "is a mass function"),
        ({"transition": np.eye(2)}, SettingError, "3 by 3 matrix"),
        ({"transition": {"a": "b"}}, SettingError, "3 by 3 matrix"),
        ({"transition": {"a": {"b": 0.1}}}, SettingError, "from 'a' must"),
        ({"transition": {"a": {"d": 1}}}, UnknownLabelError, "'d' is not in the frame"),
    ],
)
def test_bad_settings_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        Tracker(FRAME, **options)
