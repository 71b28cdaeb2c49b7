import json

import numpy as np
import pytest

from evidframe import ComplexMass, DSmFrame, Frame, RealMass, Tracker, registry
from evidframe.errors import DataError
from evidframe.io import from_json, load, save, to_json
from evidframe.toolbox import random_mass

FIVE = Frame.of(list("abcde"))
DRIFT = {"a": {"a": 0.9, "b": 0.1}, "c": {"c": 0.7, "a": 0.2, "e": 0.1}}
CASES = {
    "watched": (FIVE, (), {}),
    "unwatched": (FIVE, (), {"watch": False, "reliabilities": {"x": 0.7, "later": 0.2}}),
    "grid": (FIVE, (2, 3), {"transition": DRIFT}),
    "one row": (FIVE, (1,), {}),
    "rows with their own sets": (Frame.of(range(12)), (40,), {"memory": 0.01}),
    "wide frame": (Frame.of(range(70)), (), {"memory": 0}),
    "overlapping labels": (DSmFrame(["a", "b"]), (), {}),
    "pipeline": (FIVE, (), {"rule": registry.pipeline("pcr6", "jousselme"), "transition": DRIFT}),
    "over time": (FIVE, (3,), {"over_time": registry.rule("yager")}),
    "open": (FIVE, (), {"rule": registry.rule("conjunctive")}),
    "complex": (FIVE, (), {"initial": ComplexMass(FIVE, {"a": 0.5j, FIVE.theta: 1 - 0.5j})}),
}


@pytest.mark.parametrize(("frame", "shape", "options"), CASES.values(), ids=CASES)
def test_a_loaded_tracker_goes_on_bit_for_bit(frame, shape, options):
    random, tracker, time = np.random.default_rng(0), Tracker(frame, **options), 0
    copies = []
    for step in range(6):
        copies.append(from_json(to_json(tracker), Tracker))
        assert copies[-1] == tracker
        names = ["y", "x", "later"][step % 2 : 2 + (step > 2)]
        readings = {
            name: random_mass(frame, focal_sets=2, seed=random, shape=shape).discount(
                reliability=0.9
            )
            for name in names
        }
        time += random.random()
        state = tracker.update(readings, time=time)
        assert all(other.update(readings, time=time) == state for other in copies)


def test_masses_below_a_double_survive(tmp_path):
    tracker, reading = (
        Tracker(FIVE, memory=1, watch=False),
        RealMass(FIVE, {"a": 1 - 1e-9, FIVE.theta: 1e-9}),
    )
    tracker.follow([{"x": reading}] * 70)
    save(tracker, tmp_path / "tracker.json")
    state = load(tmp_path / "tracker.json", Tracker).update({"x": reading})
    assert state == tracker.update({"x": reading})
    assert state.fused.log_mass(FIVE.theta) == pytest.approx(71 * np.log(1e-9))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("watch", False, "'health' is unknown"),
        ("memory", 2, "from 0 to 1"),
        ("state.steps", -1, "negative"),
        ("state.sources", ["x"], "'joint' should have 20 numbers"),
        ("state.sources", ["x", "x"], "distinct names"),
        ("state.health.freshness", [1, 2], "between 0 and 1"),
        ("state.health.accounts", [0.1] * 10, "sum to 1"),
        ("state.health.counts", [-1] * 10, "not be negative"),
        ("state.fused.mass", [0.5, 0.4], "sum to 0.9"),
        ("state.fused.entries", [[0], [-1]], "every one of 'sets'"),
        ("state.fused.sets", [["a"], ["a"]], "listed twice"),
        ("state.predicted.frame", list("abcdef"), "does not fit the tracker"),
    ],
)
def test_an_inconsistent_tracker_is_refused(path, value, message):
    tracker = Tracker(FIVE)
    tracker.update(dict.fromkeys("xy", RealMass(FIVE, {"a": 1})))
    document = json.loads(to_json(tracker))
    *parents, key = path.split(".")
    place = document["tracker"]
    for parent in parents:
        place = place[parent]
    place[key] = value
    with pytest.raises(DataError, match=message):
        from_json(json.dumps(document))
