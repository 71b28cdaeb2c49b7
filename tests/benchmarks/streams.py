"""What watching gains and costs, on simulated plants, and the speed and memory of a tracker.

python -m tests.benchmarks.streams [accuracy] [estimators] [speed] [million]
"""

import functools
import pickle
import sys
import time
import timeit

import numpy as np
import pybelief
from sklearn.naive_bayes import GaussianNB

from evidframe import Frame, Tracker, registry
from evidframe.sklearn import ClassifierFusion, EvidentialClassifier
from evidframe.toolbox import random_mass
from tests.streams.scenarios import FAULTS, Plant, accuracies

SEED = 31415  # the watch's constants were chosen on other plants
STYLES = ("probabilities", "discounted", "consonant", "labels")


def plants(seed, count=16):
    """Random plants of 4 to 8 sensors. In every second one, one sensor is far better."""
    random = np.random.default_rng(seed)
    for at in range(count):
        noise = random.uniform(0.5, 1.2) * random.lognormal(0, 0.3, random.integers(4, 9))
        if at % 2:
            noise[0] = noise[1:].min() / random.uniform(3, 5)
        states, dwell = int(random.integers(2, 6)), int(random.choice([50, 100, 200]))
        yield Plant(states, tuple(np.sort(noise).round(2).tolist()), dwell, STYLES[at // 2 % 4])


def accuracy():
    return compare(plants(SEED))


def estimators():
    """Raw readings through fitted estimators. A generator's own errors count against it."""
    per_sensor = ClassifierFusion([(str(at), GaussianNB(), [at]) for at in range(4)])
    models = {"GaussianNB": per_sensor}
    models |= {name: EvidentialClassifier(name) for name in ("xu", "ode", "calibration")}
    return compare(
        (
            Plant(3, noise, style=name, estimator=model)
            for name, model in models.items()
            for noise in [(0.5, 0.5, 0.6, 0.7), (0.2, 0.8, 0.9, 1.1)]
        ),
        runs=30,
    )


def compare(cases, runs=60):
    print("Percent right. For each fault: plain, and points above removal by hand with watching.")
    print(f"{'no fault':>12}{'removed':>9}" + "".join(f"{fault:>12}" for fault in FAULTS))
    rows = []
    for at, plant in enumerate(cases):
        scores = accuracies(plant, [SEED, at], runs=runs)
        plain, watching, removed = (np.array([*row.values()]) for row in scores.values())
        rows.append([plain, watching, removed])
        cells = [f"{p:7.1f}{g:+5.1f}" for p, g in zip(plain, watching - removed, strict=True)]
        print(f"{cells[0]}{removed[1]:9.1f}{''.join(cells[1:])}  {plant}", flush=True)
    plain, watching, removed = np.moveaxis(rows, 1, 0)
    for name, values in [("plain", plain), ("watching", watching), ("removed", removed)]:
        print(f"Mean, {name}: {values.mean(axis=0).round(1)}")
    worst = (watching - removed).min(axis=0)
    print(f"Worst gaps: {worst.round(1)}. Targets: -1 with no fault, else -2.")
    return worst[0] > -1 and worst[1:].min() > -2


def seconds(call, number):
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=7)) / number


def random_stream(frame, sources, steps, shape=()):
    random = np.random.default_rng(0)
    return [
        {
            f"s{at}": random_mass(frame, focal_sets=2, seed=random, shape=shape).discount(
                reliability=0.9
            )
            for at in range(sources)
        }
        for _ in range(steps)
    ]


def by_pybelief(stream):
    """Each step starts from the right belief, since pybelief's round-off grows until it fails."""
    for belief, *readings in stream:
        belief = belief.discount(0.1)
        for reading in readings:
            belief = belief.combine_dempster(reading)
    return belief


def by_tracker(frame, stream, **settings):
    tracker = Tracker(frame, **settings)
    for readings in stream:
        state = tracker.update(readings)
    return state.fused


def speed(steps=200):
    print("Microseconds for an update.")
    print("labels sources  pybelief  unwatched  ratio  as a pipeline   watched  extra a source")
    ratios = []
    for labels, sources in [(3, 1), (3, 2), (3, 4), (3, 8), (5, 4), (3, 16)]:
        frame = Frame.of(list("abcde"[:labels]))
        stream = random_stream(frame, sources, steps)
        tracker = Tracker(frame, watch=False)
        before = [tracker.state, *tracker.follow(stream[:-1])]
        theirs = [
            [
                pybelief.MassFunction(frame.labels, mass.assignment.entries())
                for mass in [state.fused, *readings.values()]
            ]
            for state, readings in zip(before, stream, strict=True)
        ]
        peer = functools.partial(by_pybelief, theirs)
        ours = functools.partial(by_tracker, frame, stream)
        answer, fused = peer(), ours(watch=False)
        assert all(abs(answer.plausibility({x}) - fused.pl(x)) < 1e-9 for x in frame)
        plain = functools.partial(ours, watch=False)
        calls = peer, plain, functools.partial(plain, rule=registry.pipeline()), ours
        other, unwatched, piped, watched = (seconds(call, 1) / steps * 1e6 for call in calls)
        ratios.append(other / unwatched)
        print(
            f"{labels:6}{sources:8}{other:10.1f}{unwatched:11.1f}{ratios[-1]:7.2f}{piped:15.1f}"
            f"{watched:10.1f}{(watched - unwatched) / sources:16.1f}"
        )
    print("Nanoseconds for each cell of a grid with 2 labels and 4 sources: unwatched, watched.")
    frame = Frame.of(["free", "occupied"])
    for side in (100, 316):
        ours = functools.partial(by_tracker, frame, random_stream(frame, 4, 3, (side, side)))
        costs = (seconds(functools.partial(ours, watch=w), 1) / 3 / side**2 for w in (False, True))
        print(f"{side} by {side}: " + ", ".join(f"{cost * 1e9:.0f}" for cost in costs))
    return min(ratios) >= 1


def million(updates=1_000_000):
    frame, results = Frame.of(list("abc")), []
    stream = random_stream(frame, 3, 1000)
    for watch in (False, True):
        tracker, sizes, gap = Tracker(frame, watch=watch), [], 0.0
        start = time.process_time()
        for _ in range(updates // len(stream)):
            for readings in stream:
                state = tracker.update(readings)
            sizes.append((len(pickle.dumps(tracker)), sys.getallocatedblocks()))
            gap = max(gap, abs(sum(state.fused.to_dict().values()) - 1))
        (first, blocks), (last, last_blocks) = sizes[1], sizes[-1]
        growth = last_blocks - blocks - 3 * (len(sizes) - 2)  # less the entries of `sizes`
        print(
            f"watch={watch}: {state.steps:,} updates in {time.process_time() - start:.0f} s; the "
            f"pickled tracker went from {first:,} to {last:,} bytes and Python's allocated blocks "
            f"changed by {growth:+,}; the masses summed to 1 within {gap:.1e}."
        )
        results.append(last < 1.1 * first and growth < 1000 and gap < 1e-12)
    return all(results)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, estimators, speed, million)}
    sys.exit(not all([parts[name]() for name in sys.argv[1:] or parts]))  # noqa: C419 - run all
