"""What watching gains and costs, on simulated plants, and the speed and memory of a tracker.

python -m tests.benchmarks.streams [accuracy] [estimators] [speed] [million]
"""

import functools
import pickle
import sys
import time
import timeit

import attrs
import numpy as np
import pybelief
from sklearn.naive_bayes import GaussianNB

from evidframe import Frame, Tracker, registry
from evidframe.sklearn import ClassifierFusion, EvidentialClassifier
from evidframe.toolbox import random_mass
from tests.streams.scenarios import FAULTS, Plant, accuracies

SEED = 16180  # the watch's constants were chosen on other plants
STYLES = ("probabilities", "discounted", "consonant", "labels")
FIXED_PLANTS = Plant(3, (0.5, 0.5, 0.6, 0.7)), Plant(3, (0.2, 0.8, 0.9, 1.1))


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
    """Raw readings through fitted estimators, on two fixed plants and two random ones for each."""
    return compare(
        attrs.evolve(plant, style=name, estimator=per_sensor(name, len(plant.noise)))
        for at, name in enumerate(["GaussianNB", "xu", "ode", "calibration"])
        for plant in [*FIXED_PLANTS, *plants([SEED, at], 2)]
    )


def per_sensor(name, sensors):
    if name == "GaussianNB":
        return ClassifierFusion([(str(at), GaussianNB(), [at]) for at in range(sensors)])
    return EvidentialClassifier(name)


def compare(cases, runs=60):
    print("Percent right without watching. Then the points above that (no fault) or above removal")
    print("by hand (faults): with watching, and with watching after `learn`.")
    print(f"{'no fault':>17}{'removed':>9}" + "".join(f"{fault:>17}" for fault in FAULTS))
    rows = []
    for at, plant in enumerate(cases):
        scores = accuracies(plant, [SEED, at], runs=runs)
        rows.append(np.array([[*row.values()] for row in scores.values()]))
        plain, *watched, removed = rows[-1]
        cells = list(map("{:7.1f}{:+5.1f}{:+5.1f}".format, plain, *(watched - removed)))
        print(f"{cells[0]}{removed[1]:9.1f}{''.join(cells[1:])}  {plant}", flush=True)
    for way, means in zip(scores, np.mean(rows, axis=0), strict=True):
        print(f"Mean, {way}: {means.round(1)}")
    _, *watched, removed = np.moveaxis(rows, 1, 0)
    worst = (watched - removed).min(axis=1)
    print(f"Worst gaps: {worst[0].round(1)}; after `learn`: {worst[1].round(1)}.")
    print("Targets: -1 with no fault, else -2.")
    return (worst > [-1, -2, -2, -2]).all()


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
