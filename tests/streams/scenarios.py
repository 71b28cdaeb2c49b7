"""Simulated sensors that measure a changing state with Gaussian noise, and ways for one to fail."""

import attrs
import numpy as np

from evidframe import Frame, RealMass, Sources, Tracker
from evidframe.toolbox import from_likelihoods

FAULTS = ("stuck", "offset", "noisy")


@attrs.frozen
class Plant:
    """Sensors read the number of the state, plus noise.

    A reading is the posterior of a sound sensor (`probabilities`), that posterior discounted
    (`discounted`), its consonant mass (`consonant`), or a fixed support for the best state
    (`labels`), whatever the sensor's real quality. With an `estimator`, the readings are its
    sources, one for each sensor, after training on sound sensors.
    """

    states: int
    noise: tuple
    dwell: float = 100
    style: str = "probabilities"
    missing: float = attrs.field(default=0.15, repr=False)
    estimator: object = attrs.field(default=None, repr=False)

    @property
    def frame(self):
        return Frame.of(range(self.states))

    def simulate(self, random, steps, runs):
        """The state `(steps, runs)`, and values and flags of shape `(steps, sensors, runs)`."""
        jumps = random.integers(1, self.states, (steps, runs))
        jumps *= random.random((steps, runs)) < 1 / self.dwell
        truth = (jumps.cumsum(axis=0) + random.integers(0, self.states, runs)) % self.states
        noise = random.normal(size=(steps, len(self.noise), runs)) * np.c_[list(self.noise)]
        return truth, truth[:, None] + noise, random.random(noise.shape) >= self.missing

    def broken(self, random, values, fault):
        """What every sensor would read with this fault."""
        runs = values.shape[-1]
        if fault == "stuck":
            return np.broadcast_to(random.integers(0, self.states, runs), values.shape)
        if fault == "offset":
            return values + random.choice([-2, -1, 1, 2], runs)
        return values + 3 * np.c_[np.maximum(self.noise, 1)] * random.normal(size=values.shape)

    def readings(self, frame, values):
        """The mass of each sensor, from values of shape `(sensors, *batch)`."""
        return {
            f"s{at}": self.mass(frame, value, noise)
            for at, (value, noise) in enumerate(zip(values, self.noise, strict=True))
        }

    def mass(self, frame, value, noise):
        logs = -0.5 * (np.subtract.outer(value, np.arange(self.states)) / noise) ** 2
        odds = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -200))
        if self.style == "consonant":
            return from_likelihoods(frame, odds)
        shares = odds / odds.sum(axis=-1, keepdims=True)
        if self.style == "labels":
            shares = 0.6 * (np.arange(self.states) == odds.argmax(axis=-1)[..., None])
        elif self.style == "discounted":
            shares = 0.9 * shares
        return RealMass(frame, dict(enumerate(np.moveaxis(shares, -1, 0))), repair="remainder")

    def examples(self):
        """Labelled values of sound sensors: `(examples, sensors)`, and their states."""
        random = np.random.default_rng(0)
        labels = random.integers(0, self.states, 600)
        return labels[:, None] + random.normal(0, self.noise, (600, len(self.noise))), labels

    def batches(self, frame, rows):
        """The batch of each sensor, from values of shape `(rows, sensors)`."""
        if self.estimator is None:
            return self.readings(frame, rows.T)
        sources = Sources.concatenate(list(self.estimator.fit(*self.examples()).sources(rows)))
        return {f"s{at}": batch for at, batch in enumerate(sources.masses)}

    def stream(self, frame, values):
        """The readings of each step, from values of shape `(steps, sensors, runs)`."""
        if self.estimator is None:
            return (self.readings(frame, step) for step in values)
        batches, runs = self.batches(frame, np.concatenate(values.swapaxes(1, 2))), values.shape[-1]
        return (
            {name: batch[start : start + runs] for name, batch in batches.items()}
            for start in range(0, len(values) * runs, runs)
        )

    def track(self, values, present, *, taught=False, **settings):
        """The decisions `(steps, runs)` and reliabilities `(steps, sensors, runs)` of a tracker."""
        tracker, decisions, trust = Tracker(self.frame, **settings), [], []
        if taught:
            rows, labels = self.examples()
            tracker.learn(self.batches(tracker.frame, rows), labels)
        for readings, flags in zip(self.stream(tracker.frame, values), present, strict=True):
            state = tracker.update(readings, present=dict(zip(readings, flags, strict=True)))
            decisions.append(state.decision.forced_index)
            trust.append(list(state.reliabilities.values()))
        return np.array(decisions), np.array(trust)


def accuracies(plant, seed, *, runs, steps=800, failure=300):
    """Percent right after the failure, by method and then by fault, `None` being no fault.

    In half of the runs the best sensor fails, and in the others any one. All faults are rows of
    one batch.
    """
    random = np.random.default_rng(seed)
    truth, values, present = plant.simulate(random, steps, runs)
    sensors = np.arange(len(plant.noise))
    culprit = np.where(np.arange(runs) % 2, random.choice(sensors, runs), np.argmin(plant.noise))
    failed = (np.arange(steps) >= failure)[:, None, None] & (sensors[:, None] == culprit)
    faulty = [np.where(failed, plant.broken(random, values, fault), values) for fault in FAULTS]
    everything, flags = np.concatenate([values, *faulty], axis=-1), np.tile(present, 4)

    def score(decisions):
        right = decisions[failure:].reshape(steps - failure, -1, runs) == truth[failure:, None]
        return (100 * right.mean(axis=(0, 2))).tolist()

    plain = score(plant.track(everything, flags, watch=False)[0])
    [removed] = score(plant.track(values, present & ~failed, watch=False)[0])
    scores = {
        "plain": plain,
        "watching": score(plant.track(everything, flags)[0]),
        "taught": score(plant.track(everything, flags, taught=True)[0]),
        "removed": [plain[0], *[removed] * len(FAULTS)],
    }
    return {way: dict(zip((None, *FAULTS), row, strict=True)) for way, row in scores.items()}
