"""Scores as mass functions, with strengths that are trained through Dempster's rule."""

from __future__ import annotations

import attrs
import numpy as np

from evidframe.primitives import FloatArray, Numbers
from evidframe_methods.generators.learned.numerics import log_softmax, minimized

_STEPS = 30
_EVENNESS = 1.5
_MAX_TRAINING_DOUBT = 0.999  # keeps the loss of an outlier from cancelling to nothing


@attrs.frozen(eq=False)
class Voices:
    """How loud each source is.

    Attributes:
        strengths: For each source, the factor on its scores.
        offsets: For each class, what is added to every source's scores.
    """

    strengths: FloatArray
    offsets: FloatArray

    @classmethod
    def learn(
        cls, scores: FloatArray, doubt: FloatArray, targets: Numbers, weights: Numbers
    ) -> Voices:
        """Minimise the log loss of the fused pignistic probability, on held-out scores."""
        classes, count, _ = scores.shape
        doubt = np.minimum(doubt, _MAX_TRAINING_DOUBT)

        def voices(flat: FloatArray) -> Voices:
            return cls(np.exp(flat[:count]) / count, flat[count:] / count)

        def objective(flat: FloatArray) -> tuple[float, FloatArray]:
            trial = voices(flat)
            shares = trial.shares(scores)
            contours = (1 - doubt) * shares + doubt
            # Dempster's rule multiplies contours. BetP splits Θ's mass instead of repeating it.
            fused = contours.prod(axis=1)
            bets = fused - doubt**count * (1 - 1 / classes)
            right, total = (bets * targets).sum(axis=0), bets.sum(axis=0)

            pulls = (fused * weights * (1 / total - targets / right))[:, None]
            pulls = pulls * (1 - doubt / contours)
            pulls -= shares * pulls.sum(axis=0)
            level, offsets = flat[:count].mean(), flat[count:]
            uneven = flat[:count] - level
            penalty = _EVENNESS * uneven @ uneven + level**2 / 2 + offsets @ offsets
            slopes = [
                (pulls * scores).sum(axis=(0, 2)) * trial.strengths
                + (2 * _EVENNESS * uneven + level / count),
                pulls.sum(axis=(1, 2)) / count + 2 * offsets,
            ]
            return (weights * np.log(total / right)).sum() + penalty, np.concatenate(slopes)

        return voices(minimized(objective, count + classes, _STEPS, bound=5))

    def shares(self, scores: FloatArray) -> FloatArray:
        """Each source's probabilities, from scores of shape `(classes, sources, rows)`."""
        return np.exp(log_softmax(scores * self.strengths[:, None] + self.offsets[:, None, None]))
