r"""What a reading tells of the state, given what its source usually says in each state.

A reading *claims* the likelihood $c(x)$, the plausibility of the state $x$ scaled to a mean of 1,
and it *votes* for the state $k$ that it finds most plausible. Claims may be too sure, too vague or
biased, so the watch corrects them by the source's record. With $n$ states,

$$l(x) = c(x) \, \frac{w + n V(x, k)}{w + N(x)}$$

where $N(x)$ counts the source's sound readings in the state $x$, and $V(x, k)$ is the sum of
$1 / c(x)$ over those that voted for $k$. Without a record, $l$ is the claim. With a long one, the
chance of each vote is the observed one, and the claim only tells apart the readings of one vote.
For a source whose claims are right, the factor is the same in all states.

The last axis of each array is the flattened batch.
"""

from __future__ import annotations

import attrs
import numpy as np

from evidframe.arrays import BoolArray, FloatArray

MAX_LEARNT_STATES = 16  # with more, a record would take too long to fill, and too much memory
_CLAIM_WEIGHT = 25  # w: as many readings in a state count as much as the source's own claims
_FACTORS = (0.4, 2.5)  # bounds, so that a slow drift into wrong claims never becomes a habit
_HEDGE = 2 / 3  # the share that is taken off the plausibility that all states have in common
_OUTLIERS = 0.005  # the share of a sound source's readings that may say anything
_TIE = 1e-9
_TINY = 1e-300


def options(states: int) -> int:
    """How many kinds of vote are recorded in a frame with this many states."""
    return states if states <= MAX_LEARNT_STATES else 0


@attrs.frozen(eq=False)
class Claims:
    """The readings of one update, as the watch sees them.

    Attributes:
        likelihoods: What each reading claims, `(sources, states, rows)`.
        ballots: Its vote, shared among tied states, `(sources, options, rows)`.
        has_vote: Whether it favours any state, `(sources, 1, rows)`.
    """

    likelihoods: FloatArray
    ballots: FloatArray
    has_vote: BoolArray

    @classmethod
    def of(cls, contours: FloatArray) -> Claims:
        """From the plausibility of each state by each source, `(sources, states, rows)`."""
        states = contours.shape[1]
        least, most = contours.min(axis=1, keepdims=True), contours.max(axis=1, keepdims=True)
        bolder = contours + (_TINY - _HEDGE * least)  # all plausibilities may be 0
        scale = states * (1 - _OUTLIERS) / bolder.sum(axis=1, keepdims=True)
        most *= 1 - _TIE
        is_best = contours >= most
        ballots = (is_best / is_best.sum(axis=1, keepdims=True))[:, : options(states)]
        return cls(bolder * scale + _OUTLIERS, ballots, (least < most) & bool(options(states)))

    def corrected(self, counts: FloatArray, votes: FloatArray) -> FloatArray:
        """The likelihood of each state, by the claims and the record."""
        alike = (votes * self.ballots[:, None]).sum(axis=2)
        factors = (_CLAIM_WEIGHT + counts.shape[1] * alike) / (_CLAIM_WEIGHT + counts)
        return self.likelihoods * np.where(self.has_vote, factors.clip(*_FACTORS), 1)

    def record(self, seen: FloatArray) -> tuple[FloatArray, FloatArray]:
        """What these readings add to N and V, given the chance of each state and a sound source."""
        seen = seen * self.has_vote
        return seen, (seen / self.likelihoods)[:, :, None] * self.ballots[:, None]
