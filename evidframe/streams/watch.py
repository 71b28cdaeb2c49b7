r"""Judge each source against the others.

A source is in one of four conditions, which changes rarely and cannot be seen. With $l(x)$ the
plausibility that its reading gives to the state $x$, scaled to a mean of 1, the likelihood is:

| Condition | Likelihood | Reliability |
|---|---|---|
| Sound | $l(x)$ | 1 |
| Overconfident | $0.7\,l(x) + 0.3$ | 0.7 |
| Erratic | 1 | 0 |
| Astray | $\sum_y a(y)\,l(y)$, where $a$ is the source's own account of the state | 0 |

For each source, a hidden Markov filter follows the joint probability of its condition and of the
state. It takes the other sources at their latest reliabilities, so the cost is linear in them.

Because the filter is joint, a source that alone reports a new state is explained once by a change
of state, and is not charged again at each step until the others catch up. Because a source that is
astray explains its own steady readings, a stuck one regains trust only slowly while it happens
to be right.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

import attrs
import numpy as np

from evidframe.arrays import BoolArray, FloatArray, Real, Shape, read_only
from evidframe.values.mass_function import MassFunction

CONDITIONS = ("sound", "overconfident", "erratic", "astray")
_SOUND, _OVERCONFIDENT, _ASTRAY = 0, 1, 3
_RELIABILITY = np.array([1, 0.7, 0, 0])
_AT_FIRST = (0.986, 0.01, 0.002, 0.002)
_RATES = np.array(  # the chance of a change of condition in one round, from row to column
    [
        [0, 3e-5, 1e-6, 3e-5],
        [2e-3, 0, 2e-3, 3e-5],
        [1e-2, 0, 0, 1e-2],
        [1e-2, 0, 1e-3, 0],
    ]
)
_CHANGES = (_RATES + np.diag(1 - _RATES.sum(axis=1))).T
_OUTLIERS = 0.01  # the share of a sound source's readings that may say anything
_FAINT_BIAS = 0.1  # in a source's favour if the others say little, lest their slight bias add up
_LEAST_CHANGE = 1e-3  # even where belief never fades, a change of state must be explicable
_MOST_TRUST = 1 - 1e-6  # so that watched sources are never in total conflict
_RECENT = 0.01  # a reading that has faded to less than this is no witness
_TINY = 1e-300

_same = attrs.cmp_using(np.array_equal)


@attrs.frozen
class Watch:
    """What is known of the sources' health. The last axis of each array is the flattened batch.

    Attributes:
        names: The sources, in the order in which they joined.
        shape: The shape of the batch.
        joint: The probabilities of each source's filter, `(conditions, sources, states, rows)`.
        accounts: The probability of each state by each source alone, `(sources, states, rows)`.
        freshness: The share of each source's last reading that has not faded, `(sources, rows)`.
    """

    names: tuple[str, ...]
    shape: Shape
    joint: FloatArray = attrs.field(eq=_same)
    accounts: FloatArray = attrs.field(eq=_same)
    freshness: FloatArray = attrs.field(eq=_same)

    @classmethod
    def empty(cls, states: int, shape: Shape) -> Watch:
        """A watch on no sources."""
        joint = np.empty((len(CONDITIONS), 0, states, math.prod(shape)))
        return cls((), shape, joint, joint[0], joint[0, :, 0])

    def reliabilities(self) -> dict[str, Real]:
        """The expected reliability of each source, with the shape of the batch."""
        flat = np.minimum(_mixed(_RELIABILITY, self.joint.sum(axis=2)), _MOST_TRUST)
        values = read_only(flat.reshape(len(self.names), *self.shape))
        return dict(zip(self.names, values if self.shape else values.tolist(), strict=True))

    def including(self, names: Iterable[str], shape: Shape, start: Mapping[str, float]) -> Watch:
        """With these sources too, on a batch of this shape. `start` has first reliabilities."""
        new = [name for name in names if name not in self.names]
        if not new and shape == self.shape:
            return self
        states = self.accounts.shape[1]
        conditions = np.array([_conditions(start.get(name)) for name in new])
        joint = conditions.T.reshape(len(CONDITIONS), len(new), 1, 1) / states

        def appended(old: FloatArray, fresh: FloatArray | float, axis: int) -> FloatArray:
            lengths = [*old.shape[:-1], math.prod(shape)]
            known = np.broadcast_to(old, lengths)
            lengths[axis] = len(new)
            return np.concatenate([known, np.broadcast_to(fresh, lengths)], axis).copy()

        return Watch(
            (*self.names, *new),
            shape,
            appended(self.joint, joint, 1),
            appended(self.accounts, 1 / states, 0),
            appended(self.freshness, 0.0, 0),
        )

    def without(self, name: str) -> Watch:
        """With one source fewer."""
        kept = [at for at, other in enumerate(self.names) if other != name]
        return Watch(
            tuple(self.names[at] for at in kept),
            self.shape,
            self.joint.take(kept, axis=1),
            self.accounts.take(kept, axis=0),
            self.freshness.take(kept, axis=0),
        )

    def after(
        self,
        readings: Mapping[str, MassFunction],
        flags: Mapping[str, BoolArray],
        kept: float,
        move: FloatArray | None,
    ) -> Watch:
        """The watch after one step.

        Args:
            readings: The readings of some of the sources.
            flags: For readings that only some rows have, which rows those are.
            kept: The share of belief that survives the step.
            move: The transition over the step, if there is a model of it.
        """
        support, present = self._support(readings, flags)
        faded = self.freshness * min(kept, 1 - _LEAST_CHANGE)
        freshness = np.maximum(faded, present)
        is_alone = ~_any_other(freshness > _RECENT)
        is_witnessed = _any_other(present)
        # Conditions change once a round, or a fast source would recover between slow witnesses.
        has_turn = present & (is_witnessed | is_alone | (faded < faded.max(axis=0, initial=0)))

        joint, accounts = _predicted(self.joint, kept, move), _predicted(self.accounts, kept, move)
        changed = _mixed(_CHANGES, joint)
        joint = changed if has_turn.all() else np.where(has_turn[:, None], changed, joint)
        before = joint.sum(axis=2, keepdims=True)

        logs = np.log1p(support * _mixed(_RELIABILITY, before))
        others = logs.sum(axis=0) - logs
        joint *= np.exp(others - others.max(axis=1, keepdims=True))
        strength = logs.max(axis=1) - logs.min(axis=1)
        allowance = _FAINT_BIAS * np.exp(strength - strength.sum(axis=0)) * is_witnessed * freshness
        accounts *= 1 + support
        consistency = accounts.sum(axis=1, keepdims=True)
        joint[_SOUND] *= 1 + support
        joint[_OVERCONFIDENT] *= 1 + support * _RELIABILITY[_OVERCONFIDENT]
        joint[_ASTRAY] *= consistency * (1 - allowance[:, None])

        now = joint.sum(axis=2, keepdims=True)
        scale = 1 / now.sum(axis=0)
        if is_alone.any():  # with nobody to compare it with, a reading tells nothing of its source
            scale = np.where(is_alone[:, None], before / np.maximum(now, _TINY), scale)
        return Watch(self.names, self.shape, joint * scale, accounts / consistency, freshness)

    def _support(
        self, readings: Mapping[str, MassFunction], flags: Mapping[str, BoolArray]
    ) -> tuple[FloatArray, BoolArray]:
        """The likelihoods of the states less 1, which is 0 where absent, and who is present."""
        support = np.ones((*self.accounts.shape[:2], *self.shape))
        present = np.zeros((len(self.names), *self.shape), dtype=bool)
        for at, name in enumerate(self.names):
            if name in readings:
                support[at] = _contour(readings[name], self.shape)
                present[at] = flags.get(name, True)
        support += _TINY  # a reading with all its mass on ∅ says nothing
        support *= support.shape[1] / support.sum(axis=1, keepdims=True)
        support -= 1
        support *= present[:, None] * (1 - _OUTLIERS)
        return support.reshape(self.accounts.shape), present.reshape(self.freshness.shape)


def _any_other(flags: BoolArray) -> BoolArray:
    """For each source, whether any of the others has the flag."""
    found: BoolArray = flags.sum(axis=0) > flags
    return found


def _conditions(reliability: float | None) -> tuple[float, ...]:
    if reliability is None:
        return _AT_FIRST
    return reliability, 0, (1 - reliability) / 2, (1 - reliability) / 2


def _contour(reading: MassFunction, shape: Shape) -> FloatArray:
    """The plausibility of each atom, `(states, *shape)`. Complex masses count by their moduli."""
    masses = reading.assignment.broadcast_to(shape)
    if reading.is_complex:
        masses = masses.with_amounts(abs(masses.amounts))
    return masses.contour().array


def _predicted(probabilities: FloatArray, kept: float, move: FloatArray | None) -> FloatArray:
    """Probabilities over the states, which are the last axis but one, a step later."""
    if move is not None:
        probabilities = move.T @ probabilities
    # A memory is set short so that belief reacts quickly; states last longer than it implies.
    kept = min(math.sqrt(kept), 1 - _LEAST_CHANGE)
    spread = (1 - kept) / probabilities.shape[-2]
    later: FloatArray = kept * probabilities + spread * probabilities.sum(axis=-2, keepdims=True)
    return later


def _mixed(weights: FloatArray, by_condition: FloatArray) -> FloatArray:
    """The product of a vector or a matrix with the first axis of an array."""
    flat = weights @ by_condition.reshape(len(CONDITIONS), -1)
    return flat.reshape(weights.shape[:-1] + by_condition.shape[1:])
