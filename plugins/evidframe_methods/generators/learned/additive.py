"""The source that adds up a curve for each feature: logistic regression on ramps."""

from __future__ import annotations

import attrs
import numpy as np

from evidframe.primitives import FloatArray, IntArray, Numbers
from evidframe_methods.generators.learned.examples import Examples
from evidframe_methods.generators.learned.numerics import log_softmax, minimized

_FOLDS = 5
_STEPS = 60
_RAMPS = 6
_MAX_CURVED = 64
_RIDGE = 2.0


@attrs.frozen(eq=False)
class Ramps:
    """Terms that rise from 0 to 1 between neighbouring quantiles of a coordinate."""

    coordinates: IntArray
    starts: FloatArray
    widths: FloatArray

    @classmethod
    def learn(cls, points: Numbers, relevance: FloatArray) -> Ramps:
        knots = np.quantile(points, np.linspace(0, 1, _RAMPS + 1), axis=0, method="nearest")
        widths = np.diff(knots.astype(float), axis=0)
        can_bend = np.flatnonzero(np.count_nonzero(widths, axis=0) > 1)
        curved = can_bend[np.argsort(-relevance[can_bend], kind="stable")[:_MAX_CURVED]]
        steps, places = np.nonzero(widths[:, curved])
        coordinates = curved[places]
        return cls(coordinates, knots[steps, coordinates], widths[steps, coordinates])

    def terms(self, points: Numbers) -> FloatArray:
        """Shape `(terms, rows)`: the coordinates themselves, then the ramps."""
        ramps = ((points[:, self.coordinates] - self.starts) / self.widths).clip(0, 1)
        return np.vstack([points.T, ramps.T])


@attrs.frozen(eq=False)
class Additive:
    """Scores that are a sum of one piecewise linear curve for each feature."""

    ramps: Ramps
    coefficients: FloatArray
    base: FloatArray

    @classmethod
    def learn(cls, examples: Examples, relevance: FloatArray) -> tuple[Additive, FloatArray]:
        """The mean of a model for each fold, and each row's scores by the one that left it out."""
        ramps = Ramps.learn(examples.points, relevance)
        terms = ramps.terms(examples.points)
        centre = terms.mean(axis=1, keepdims=True)
        terms = np.vstack([terms - centre, np.ones(len(examples))]).astype(np.float32)
        log_prior = np.log(examples.class_shares).astype(np.float32)

        folds = np.argsort(np.argsort(examples.classes, kind="stable")) % _FOLDS
        trains = (np.arange(_FOLDS)[:, None] != folds) * examples.weights.astype(np.float32)
        targets = examples.targets[:, None] * trains

        def scores(flat: FloatArray) -> Numbers:
            """Shape `(classes, folds, rows)`: all folds are fitted at once."""
            sums = flat.reshape(-1, len(terms)).astype(np.float32) @ terms
            return np.asarray(sums.reshape(targets.shape) + log_prior[:, None, None])

        def objective(flat: FloatArray) -> tuple[float, FloatArray]:
            log_shares = log_softmax(scores(flat))
            errors = np.exp(log_shares.clip(-40)) * trains - targets  # denormals are slow
            slopes = errors.reshape(-1, len(examples)) @ terms.T
            loss = _RIDGE * flat @ flat / 2 - (log_shares * targets).sum(dtype=float)
            return loss, slopes.ravel() + _RIDGE * flat

        flat = minimized(objective, examples.class_count * _FOLDS * len(terms), _STEPS)
        mean = flat.reshape(-1, _FOLDS, len(terms)).mean(axis=1)
        base = (log_prior + mean[:, -1])[:, None] - mean[:, :-1] @ centre
        return cls(ramps, mean[:, :-1], base), scores(flat)[:, folds, np.arange(len(folds))]

    def scores(self, points: Numbers) -> FloatArray:
        return self.base + self.coefficients @ self.ramps.terms(points)
