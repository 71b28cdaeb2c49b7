import numpy as np
import pytest

from evidframe import Frame, RealMass, Tracker
from evidframe.errors import DataError, SettingError, UnknownLabelError
from evidframe.io import from_json, to_json
from evidframe.sklearn import EvidentialClassifier
from evidframe.toolbox import simple_support
from tests.streams.scenarios import FAULTS, Plant, accuracies

FRAME = Frame.of(["a", "b", "c"])
A, B, C = (simple_support(FRAME, label, 0.75) for label in FRAME)
UNEQUAL = Plant(3, (0.2, 1.0, 1.1, 1.3))


def test_watching_is_about_as_good_as_removing_the_failed_sensor():
    scores = accuracies(UNEQUAL, seed=11, runs=40, steps=600, failure=100)
    assert scores["watching"][None] > scores["plain"][None] - 1
    for fault in FAULTS:
        assert scores["watching"][fault] > scores["removed"][fault] - 2
    assert min(scores["plain"].values()) < scores["removed"]["stuck"] - 4


@pytest.mark.parametrize(
    "plant",
    [
        Plant(3, (0.2, 0.8, 0.9, 1.1), estimator=EvidentialClassifier("calibration")),
        Plant(3, (0.2, 0.8, 0.9, 1.1), dwell=2),
    ],
    ids=["they hardly ever favour the middle state", "the state changes too fast for them"],
)
def test_noisy_sensors_do_not_outvote_the_good_one(plant):
    truth, values, present = plant.simulate(np.random.default_rng(13), 500, 30)
    plain, watched = (plant.track(values, present, watch=watch)[0] for watch in (False, True))
    assert np.mean(watched == truth) > np.mean(plain == truth) - 0.01


@pytest.mark.parametrize("support", [0.1, 0.5, 0.99])
def test_a_failure_is_found_however_sure_the_sources_are(support):
    a, b = (simple_support(FRAME, label, support) for label in "ab")
    tracker, sound = Tracker(FRAME), dict.fromkeys("wxyz", a)
    tracker.follow([sound] * 100)
    assert {state.doubted for state in tracker.follow([sound | {"z": b}] * 100)[20:]} == {("z",)}


def test_a_slow_drift_does_not_become_a_habit():
    tracker = Tracker(FRAME)
    for share in np.linspace(0, 1, 1500):
        drifting = RealMass(FRAME, {"a": 1 - share, "b": share})
        state = tracker.update({"x": A, "y": A, "z": drifting})
    assert state.doubted == ("z",)


class TestLearning:
    FAINT = tuple(simple_support(FRAME, label, 0.1) for label in FRAME)
    EXAMPLES = dict.fromkeys("wxyz", RealMass.stack(FAINT * 50))
    TRUTH = tuple("abc" * 50)

    def test_examples_expose_a_faint_source_that_is_wrong_from_the_start(self):
        stream = [dict.fromkeys("wxy", self.FAINT[0]) | {"z": self.FAINT[1]}] * 30
        tracker = Tracker(FRAME)
        tracker.learn(self.EXAMPLES, self.TRUTH)
        assert (tracker.state.steps, tracker.state.fused) == (0, RealMass.vacuous(FRAME))
        resumed = from_json(to_json(tracker))
        assert tracker.follow(stream)[-1].doubted == ("z",)
        assert resumed.follow(stream)[-1] == tracker.state

    def test_examples_count_for_each_row_and_absent_ones_do_not_count(self):
        batch, alone = Tracker(FRAME), Tracker(FRAME)
        batch.learn(self.EXAMPLES, self.TRUTH, present=dict.fromkeys("wxyz", np.arange(150) < 30))
        alone.learn({name: rows[:30] for name, rows in self.EXAMPLES.items()}, self.TRUTH[:30])
        step = dict.fromkeys("wxy", A) | {"z": B}
        rows = batch.update({name: mass.broadcast_to((2,)) for name, mass in step.items()})
        assert rows.reliabilities["z"] == pytest.approx(alone.update(step).reliabilities["z"])

    @pytest.mark.parametrize(
        ("watch", "truth", "error", "message"),
        [
            (False, TRUTH, SettingError, "watch=False"),
            (True, TRUTH[1:], DataError, r"shape \(149,\) and the readings \(150,\)"),
            (True, ["d"] * 150, UnknownLabelError, "'d' is not in the frame"),
        ],
    )
    def test_bad_examples_are_refused_and_change_nothing(self, watch, truth, error, message):
        tracker = Tracker(FRAME, watch=watch)
        with pytest.raises(error, match=message):
            tracker.learn(self.EXAMPLES, truth)
        assert tracker == Tracker(FRAME, watch=watch)


def test_a_wide_frame_is_watched_by_the_claims_alone():
    wide = Frame.of(range(40))
    right, wrong = (simple_support(wide, label, 0.75) for label in (3, 30))
    assert Tracker(wide).follow([{"x": right, "y": right, "z": wrong}] * 20)[-1].doubted == ("z",)


def test_the_first_to_see_a_change_is_not_blamed():
    sharp, dull = (lambda x, s=s: simple_support(FRAME, x, s) for s in (0.99, 0.05))
    tracker = Tracker(FRAME)
    tracker.follow([{"fast": sharp("a"), "x": dull("a"), "y": dull("a"), "z": dull("a")}] * 100)
    states = tracker.follow(
        [{"fast": sharp("b"), "x": dull("b"), "y": dull("b"), "z": dull("b")}] * 100
    )
    assert states[0].decision.label == "b"
    assert min(state.reliabilities["fast"] for state in states) > 0.95


def test_nor_is_it_blamed_while_the_others_lag_a_little():
    tracker = Tracker(FRAME)
    tracker.follow([dict.fromkeys(["fast", "x", "y", "z"], A)] * 100)
    lagging = [{"fast": B, "x": A, "y": A, "z": A}] * 3
    states = tracker.follow(lagging + [dict.fromkeys(["fast", "x", "y", "z"], B)] * 5)
    assert not any(state.doubted for state in states)


def test_sound_sensors_are_not_doubted_as_the_state_changes():
    _, values, present = UNEQUAL.simulate(np.random.default_rng(12), 400, 50)
    _, trust = UNEQUAL.track(values, present)
    assert (trust < 0.5).mean(axis=(0, 2)).max() < 0.002


@pytest.mark.parametrize("says", [[B], [B, C, C, A, B]], ids=["stuck", "erratic"])
def test_a_failed_source_is_doubted_and_trusted_again_after_its_repair(says):
    tracker, sound = Tracker(FRAME), dict.fromkeys("wxyz", A)
    assert tracker.follow([sound] * 50)[-1].doubted == ()
    failing = tracker.follow([sound | {"z": says[at % len(says)]} for at in range(100)])
    assert {state.doubted for state in failing[30:]} == {("z",)}
    repaired = tracker.follow([sound] * 100)
    assert repaired[40].doubted == ()
    assert repaired[-1].reliabilities["z"] > 0.95


def test_two_of_six_may_fail():
    readings = dict.fromkeys("uvwx", A) | {"y": B, "z": C}
    assert Tracker(FRAME).follow([readings] * 30)[-1].doubted == ("y", "z")


def test_sources_that_report_in_turn_are_compared():
    stream = [{name: B if name == "z" else A} for name in "wxyz" * 30]
    state = Tracker(FRAME).follow(stream, times=np.arange(120) / 4)[-1]
    assert (state.decision.label, state.doubted) == ("a", ("z",))


def test_a_fast_source_is_judged_by_slow_ones():
    stream = [{"fast": B} | (dict.fromkeys("xyz", A) if at % 50 == 0 else {}) for at in range(1500)]
    state = Tracker(FRAME).follow(stream, times=np.arange(1500) / 50)[-1]
    assert (state.decision.label, state.doubted) == ("a", ("fast",))


def test_the_slight_bias_of_sources_that_say_little_does_not_add_up():
    faint = dict.fromkeys("xyz", simple_support(FRAME, "a", 0.03))
    assert Tracker(FRAME).follow([faint | {"good": B}] * 500)[-1].reliabilities["good"] > 0.95


def test_a_source_that_is_left_alone_is_not_judged():
    tracker = Tracker(FRAME)
    tracker.follow([{"x": A, "y": A}] * 5 + [{"x": A}] * 50)
    states = tracker.follow([{"x": reading} for reading in [A, B, C] * 40])
    assert min(state.reliabilities["x"] for state in states) > 0.95


def test_an_absent_source_keeps_its_reputation_until_it_is_forgotten():
    tracker = Tracker(FRAME)
    tracker.follow([{"x": A, "y": A, "z": B}] * 30)
    assert tracker.follow([{"x": A, "y": A}] * 1000)[-1].reliabilities["z"] < 0.01
    tracker.forget("z")
    assert list(tracker.state.reliabilities) == ["x", "y"]
    assert tracker.update({"x": A, "y": A, "z": A}).reliabilities["z"] > 0.99


def test_starting_reliabilities_break_a_tie_and_are_then_revised():
    tracker = Tracker(FRAME, reliabilities={"x": 0.99, "y": 0.3})
    assert tracker.update({"y": RealMass.vacuous(FRAME)}).reliabilities["y"] == pytest.approx(
        0.3, abs=0.02
    )
    state = tracker.follow([{"x": A, "y": B}] * 20)[-1]
    assert (state.decision.label, state.doubted) == ("a", ("y",))
    assert tracker.follow([{"x": A, "y": A}] * 150)[-1].reliabilities["y"] > 0.9


def test_thousands_of_sure_sources_overflow_nothing():
    sure = {label: RealMass(FRAME, {label: 1}) for label in "ab"}
    readings = {str(at): sure["a" if at else "b"] for at in range(1500)}
    state = Tracker(FRAME, memory=1).follow([readings] * 3)[-1]
    assert (state.decision.label, state.doubted) == ("a", ("0",))
