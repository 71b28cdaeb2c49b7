"""The source that compares a row with prototypes: kernel ridge regression."""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import numpy as np

from evidframe.primitives import FloatArray, Numbers
from evidframe_methods.generators.learned.examples import Examples
from evidframe_methods.generators.learned.numerics import squared_distances

_MAX_PROTOTYPES = 2000
_RELEVANCE_FLOOR = 0.1
_REACH = 1.5 / 3**0.5  # the kernel's length, in root mean square distances from the centre
_RIDGES = (0.02, 0.2, 2.0)
_JITTER = 1e-13  # of the trace: more than its round-off


@attrs.frozen(eq=False)
class Kernel:
    """Scores that are smooth in all features at once: sums of Matérn bumps around prototypes."""

    stretch: FloatArray
    prototypes: FloatArray
    coefficients: FloatArray
    base: FloatArray

    @classmethod
    def learn(
        cls, examples: Examples, checked: int, relevance: FloatArray
    ) -> tuple[Kernel, FloatArray]:
        """The model, and its leave-one-out scores for the first `checked` rows."""
        from scipy.linalg import cho_solve, cholesky, solve_triangular
        from scipy.linalg.blas import dsyrk

        weights = relevance + _RELEVANCE_FLOOR
        stretch = np.sqrt(weights / (weights @ examples.points.var(axis=0) or 1)) / _REACH
        points = examples.points * stretch
        prototypes = np.unique(points[:_MAX_PROTOTYPES], axis=0)
        base = examples.class_shares[:, None]

        size = len(prototypes)
        gram, moments = np.zeros((size, size), order="F"), np.zeros((len(base), size))
        for rows, bumps in _bumps(points, prototypes):
            roots = np.sqrt(examples.weights[rows])
            bumps *= roots[:, None]
            gram = dsyrk(1, bumps.T, 1, gram, lower=True, overwrite_c=True)  # adds bumpsᵀ bumps
            moments += (examples[rows].targets - base) * roots @ bumps
        roughness = np.vstack([bumps for _, bumps in _bumps(prototypes, prototypes)])
        gram += _JITTER * gram.trace() * np.eye(size)
        targets, counts = examples[:checked].targets, examples.weights[:checked]

        def fit(ridge: float) -> tuple[FloatArray, FloatArray]:
            """The coefficients, and by how much each row is missed if it is left out."""
            root = cholesky(gram + ridge * roughness, lower=True)
            coefficients = cho_solve((root, True), moments.T).T
            misses = targets - base
            for rows, bumps in _bumps(points[:checked], prototypes):
                leverages = np.square(solve_triangular(root, bumps.T, lower=True)).sum(axis=0)
                leverages *= counts[rows]
                misses[:, rows] = (misses[:, rows] - coefficients @ bumps.T) / (1 - leverages)
            return coefficients, misses

        fits = map(fit, _RIDGES)
        coefficients, misses = min(fits, key=lambda pair: (np.square(pair[1]) * counts).sum())
        return cls(stretch, prototypes, coefficients, base), _as_logits(targets - misses)

    def scores(self, points: Numbers) -> FloatArray:
        blocks = _bumps(points * self.stretch, self.prototypes)
        return _as_logits(self.base + np.hstack([self.coefficients @ b.T for _, b in blocks]))


def _bumps(points: FloatArray, prototypes: FloatArray) -> Iterator[tuple[slice, FloatArray]]:
    """Matérn's kernel of order 3/2: $(1 + d) e^{-d}$."""
    for rows, squares in squared_distances(points, prototypes):
        distances = np.sqrt(squares, out=squares)
        decay = np.exp(-distances)
        distances += 1
        yield rows, np.multiply(distances, decay, out=decay)


def _as_logits(shares: FloatArray) -> FloatArray:
    """Put estimates of class shares on about the scale of log probabilities."""
    return shares * (2 + 1.5 * float(np.log(len(shares))))
