r"""Judge each source against the others.

A source is in one of four conditions, which changes rarely and cannot be seen. With $l(x)$ the
likelihood of the state $x$ by its reading (see `habits`), the reading has the likelihood:

| Condition | Likelihood |
|---|---|
| Sound | $l(x)$ |
| Sound, while the state changes far more often than the memory implies | $l(x)$ |
| Erratic | 1 |
| Astray | $\sum_y a(y)\,l(y)$, where $a$ is the source's own account of the state |

For each source, a hidden Markov filter follows the joint probability of its condition and of the
state, and its reliability is the probability that it is sound. The filter takes the other sources
at their latest reliabilities, so the cost is linear in them.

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
from evidframe.streams import habits
from evidframe.values.mass_function import MassFunction

CONDITIONS = ("sound", "sound in a restless state", "erratic", "astray")
_SOUND, _RESTLESS, _ASTRAY = slice(2), 1, 3
_TRUST_AT_FIRST = 0.996
_RESTLESS_AT_FIRST = 0.01
_RESTLESS_KEPT = 0.25  # the memory that would suit a restless state
_RATES = np.array(  # the chance of a change of condition in one round, from row to column
    [
        [0, 1e-6, 6e-6, 6e-6],
        [1e-3, 0, 6e-6, 6e-6],
        [1e-2, 0, 0, 5e-3],
        [1e-2, 0, 2e-3, 0],
    ]
)
_CHANGES = (_RATES + np.diag(1 - _RATES.sum(axis=1))).T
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
        counts: How many sound readings each source gave in each state, `(sources, states, rows)`.
        votes: What those readings favoured, `(sources, states, options, rows)`; see `habits`.
    """

    names: tuple[str, ...]
    shape: Shape
    joint: FloatArray = attrs.field(eq=_same)
    accounts: FloatArray = attrs.field(eq=_same)
    freshness: FloatArray = attrs.field(eq=_same)
    counts: FloatArray = attrs.field(eq=_same)
    votes: FloatArray = attrs.field(eq=_same)

    @classmethod
    def empty(cls, states: int, shape: Shape) -> Watch:
        """A watch on no sources."""
        joint = np.empty((len(CONDITIONS), 0, states, math.prod(shape)))
        votes = np.empty((0, states, habits.options(states), math.prod(shape)))
        return cls((), shape, joint, joint[0], joint[0, :, 0], joint[0], votes)

    def reliabilities(self) -> dict[str, Real]:
        """The probability that each source is sound, with the shape of the batch."""
        flat = np.minimum(self.joint[_SOUND].sum(axis=(0, 2)), _MOST_TRUST)
        values = read_only(flat.reshape(len(self.names), *self.shape))
        return dict(zip(self.names, values if self.shape else values.tolist(), strict=True))

    def including(self, names: Iterable[str], shape: Shape, start: Mapping[str, float]) -> Watch:
        """With these sources too, on a batch of this shape. `start` has first reliabilities."""
        new = [name for name in names if name not in self.names]
        if not new and shape == self.shape:
            return self
        states = self.accounts.shape[1]
        conditions = np.array([_conditions(start.get(name, _TRUST_AT_FIRST)) for name in new])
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
            appended(self.counts, 0.0, 0),
            appended(self.votes, 0.0, 0),
        )

    def without(self, name: str) -> Watch:
        """With one source fewer."""
        kept = [at for at, other in enumerate(self.names) if other != name]
        return Watch(
            tuple(self.names[at] for at in kept),
            self.shape,
            self.joint.take(kept, axis=1),
            *(
                array.take(kept, axis=0)
                for array in (self.accounts, self.freshness, self.counts, self.votes)
            ),
        )

    def taught(
        self,
        readings: Mapping[str, MassFunction],
        flags: Mapping[str, BoolArray],
        truth: FloatArray,
    ) -> Watch:
        """With a batch of sound readings on record. `truth` has the shape `(states, examples)`."""
        contours, _ = self._contours(readings, flags, truth.shape[1:])
        counts, votes = habits.Claims.of(contours).record(truth)
        return attrs.evolve(
            self,
            counts=self.counts + counts.sum(axis=-1, keepdims=True),
            votes=self.votes + votes.sum(axis=-1, keepdims=True),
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
        contours, present = self._contours(readings, flags, self.shape)
        claims = habits.Claims.of(contours)
        likelihoods = claims.corrected(self.counts, self.votes)
        faded = self.freshness * min(kept, 1 - _LEAST_CHANGE)
        freshness = np.maximum(faded, present)
        is_alone = ~_any_other(freshness > _RECENT)
        # Conditions change once a round, or a fast source would recover between slow witnesses.
        is_due = faded < faded.max(axis=0, initial=0)
        has_turn = present & (_any_other(present) | is_alone | is_due)

        joint, accounts = _predicted(self.joint, kept, move), _predicted(self.accounts, kept, move)
        joint[_RESTLESS] = _predicted(joint[_RESTLESS], _RESTLESS_KEPT, None)
        changed = (_CHANGES @ joint.reshape(len(CONDITIONS), -1)).reshape(joint.shape)
        joint = changed if has_turn.all() else np.where(has_turn[:, None], changed, joint)
        before = joint.sum(axis=2, keepdims=True)

        logs = np.log1p((likelihoods - 1) * before[_SOUND].sum(axis=0))
        others = logs.sum(axis=0) - logs
        joint *= np.exp(others - others.max(axis=1, keepdims=True))
        accounts *= likelihoods
        consistency = accounts.sum(axis=1, keepdims=True)
        accounts /= consistency
        joint[_SOUND] *= likelihoods
        joint[_ASTRAY] *= consistency

        now = joint.sum(axis=2, keepdims=True)
        joint /= now.sum(axis=0)
        seen = joint[_SOUND].sum(axis=0)
        if is_alone.any():  # with nobody to compare it with, a reading tells nothing of its source
            unjudged = before * now.sum(axis=0) / np.maximum(now, _TINY)
            seen *= ~is_alone[:, None]
            joint *= np.where(is_alone[:, None], unjudged, 1)
        counts, votes = claims.record(seen)
        counts += self.counts
        votes += self.votes
        return Watch(self.names, self.shape, joint, accounts, freshness, counts, votes)

    def _contours(
        self, readings: Mapping[str, MassFunction], flags: Mapping[str, BoolArray], shape: Shape
    ) -> tuple[FloatArray, BoolArray]:
        """The plausibilities of the states, which are 0 where absent, and who is present."""
        (sources, states, _), rows = self.accounts.shape, math.prod(shape)
        contours = np.zeros((sources, states, *shape))
        present = np.zeros((sources, *shape), dtype=bool)
        for at, name in enumerate(self.names):
            if name in readings:
                contours[at] = _contour(readings[name], shape)
                present[at] = flags.get(name, True)
        contours *= present[:, None]
        return contours.reshape(sources, states, rows), present.reshape(sources, rows)


def _any_other(flags: BoolArray) -> BoolArray:
    """For each source, whether any of the others has the flag."""
    found: BoolArray = flags.sum(axis=0) > flags
    return found


def _conditions(reliability: float) -> tuple[float, ...]:
    restless, failed = reliability * _RESTLESS_AT_FIRST, (1 - reliability) / 2
    return reliability - restless, restless, failed, failed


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
