r"""Judge each source against the others.

A source is in one of four conditions, which changes rarely and cannot be seen. With $q$ the BetP
of its reading on $n$ labels, the likelihood of the true state $x$ is:

| Condition | Likelihood | Reliability |
|---|---|---|
| Sound | $n\,q(x)$ | 1 |
| Overconfident | $0.6\,n\,q(x) + 0.4$ | 0.6 |
| Erratic | 1 | 0 |
| Astray | $\sum_y a(y)\,n\,q(y)$, where $a$ is the source's own account of the state | 0 |

For each source, a hidden Markov filter follows the joint probability of its condition and of the
state. It takes the other sources at their latest reliabilities, so the cost is linear in them.

Because the filter is joint, a source that alone reports a new state is explained once by a change
of state, and is not charged again at each step until the others catch up. Because a source that is
astray explains its own steady readings, a stuck one gains little trust while it happens to be
right.
"""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from evidframe.arrays import BoolArray, FloatArray, Shape
from evidframe.values.mass_function import MassFunction

CONDITIONS = ("sound", "overconfident", "erratic", "astray")
_RELIABILITY = np.array([1, 0.6, 0, 0])
_AT_FIRST = np.array([0.986, 0.01, 0.002, 0.002])
_RATES = np.array(  # the chance of a change of condition at each reading, from row to column
    [
        [0, 1e-4, 1e-5, 1e-4],
        [2e-3, 0, 1e-5, 1e-4],
        [2e-2, 0, 0, 2e-3],
        [1e-2, 0, 2e-3, 0],
    ]
)
_CHANGES = (_RATES + np.diag(1 - _RATES.sum(axis=1))).T
_OUTLIERS = 0.01  # the share of a sound source's readings that may say anything
_LEAST_CHANGE = 1e-3  # even where belief never fades, a change of state must be explicable
_MOST_TRUST = 1 - 1e-6  # so that watched sources are never in total conflict
_RECENT = 0.01  # a reading that has faded to less than this is no witness

_same = attrs.cmp_using(np.array_equal)


@attrs.frozen
class Watch:
    """What is known of the sources' health. The last axis of each array is the flattened batch.

    Attributes:
        joint: The probabilities of each source's filter, `(conditions, sources, states, rows)`.
        accounts: The probability of each state by each source alone, `(sources, states, rows)`.
        freshness: The share of each source's last reading that has not faded, `(sources, rows)`.
    """

    joint: FloatArray = attrs.field(eq=_same)
    accounts: FloatArray = attrs.field(eq=_same)
    freshness: FloatArray = attrs.field(eq=_same)

    @classmethod
    def empty(cls, states: int) -> Watch:
        """A watch on no sources."""
        accounts = np.empty((0, states, 1))
        return cls(np.empty((len(CONDITIONS), *accounts.shape)), accounts, np.empty((0, 1)))

    @property
    def reliabilities(self) -> FloatArray:
        """The expected reliability of each source, `(sources, rows)`."""
        return np.minimum(_mixed(_RELIABILITY, self.joint.sum(axis=2)), _MOST_TRUST)

    def joined(self, reliabilities: Sequence[float | None], rows: int) -> Watch:
        """With more sources, each at a starting reliability or the usual one, on `rows` rows."""
        states, count = self.accounts.shape[1], len(reliabilities)
        conditions = [
            _AT_FIRST if r is None else (r, 0, (1 - r) / 2, (1 - r) / 2) for r in reliabilities
        ]
        joint = np.array(conditions).T.reshape(len(CONDITIONS), count, 1, 1) / states

        def appended(old: FloatArray, new: FloatArray | float, axis: int) -> FloatArray:
            shape = [*old.shape[:-1], rows]
            known = np.broadcast_to(old, shape)
            shape[axis] = count
            return np.concatenate([known, np.broadcast_to(new, shape)], axis).copy()

        return Watch(
            appended(self.joint, joint, 1),
            appended(self.accounts, 1 / states, 0),
            appended(self.freshness, 0.0, 0),
        )

    def without(self, source: int) -> Watch:
        """With one source fewer."""
        return Watch(
            np.delete(self.joint, source, 1).copy(),
            np.delete(self.accounts, source, 0),
            np.delete(self.freshness, source, 0),
        )

    def after(
        self, likelihoods: FloatArray, present: BoolArray, kept: float, move: FloatArray | None
    ) -> Watch:
        """The watch after one step.

        Args:
            likelihoods: Of each state by each reading, `(sources, states, rows)`; 1 where absent.
            present: Which sources have a reading, `(sources, rows)`.
            kept: The share of belief that survives the step.
            move: The transition over the step, if there is a model of it.
        """
        joint, accounts = (_predicted(p, kept, move) for p in (self.joint, self.accounts))
        changed = _mixed(_CHANGES, joint)
        joint = changed if present.all() else np.where(present[:, None], changed, joint)
        before = joint.sum(axis=2, keepdims=True)
        own = (likelihoods - 1) * (1 - _OUTLIERS)  # each likelihood here is 1 + reliability * own

        logs = np.log1p(own * _mixed(_RELIABILITY, before))
        others = logs.sum(axis=0) - logs
        joint *= np.exp(others - others.max(axis=1, keepdims=True))
        accounts *= 1 + own
        consistency = accounts.sum(axis=1, keepdims=True)
        joint[0] *= 1 + own
        joint[1] *= 1 + own * _RELIABILITY[1]
        joint[3] *= consistency
        now = joint.sum(axis=2, keepdims=True)

        freshness = np.maximum(self.freshness * kept, present)
        is_witness = freshness > _RECENT
        is_alone = is_witness.sum(axis=0) == is_witness
        if is_alone.any():  # with nobody to compare it with, a source's condition stays as it was
            undone = np.divide(before, now, out=np.zeros_like(now), where=now > 0)
            joint *= np.where(is_alone[:, None], undone, 1 / now.sum(axis=0))
        else:
            joint /= now.sum(axis=0)
        return Watch(joint, accounts / consistency, freshness)


def likelihoods_of(reading: MassFunction, shape: Shape) -> FloatArray:
    """BetP of each atom times their number, `(states, *shape)`. Mass on ∅ says nothing."""
    masses = reading.assignment.broadcast_to(shape)
    if not (reading.is_open or reading.is_complex):
        return masses.shares() * masses.width
    shares = np.abs(masses.without_empty().shares())
    total = shares.sum(axis=0)
    scaled: FloatArray = masses.width * shares / np.maximum(total, 1) + np.maximum(1 - total, 0)
    return scaled


def _predicted(probabilities: FloatArray, kept: float, move: FloatArray | None) -> FloatArray:
    """Probabilities over the states, which are the last axis but one, a step later."""
    if move is not None:
        probabilities = move.T @ probabilities
    kept = min(kept, 1 - _LEAST_CHANGE)
    spread = (1 - kept) / probabilities.shape[-2]
    later: FloatArray = kept * probabilities + spread * probabilities.sum(axis=-2, keepdims=True)
    return later


def _mixed(weights: FloatArray, by_condition: FloatArray) -> FloatArray:
    """The product of a vector or a matrix with the first axis of an array."""
    flat = weights @ by_condition.reshape(len(CONDITIONS), -1)
    return flat.reshape(weights.shape[:-1] + by_condition.shape[1:])
