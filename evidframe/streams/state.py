"""What a tracker knows after an update."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Generic

import attrs
import numpy as np

from evidframe.arrays import Real, RealOrComplex, Shape, unwrap
from evidframe.lazy import lazy
from evidframe.roles.conflict import conflict
from evidframe.roles.decision import DecisionRule
from evidframe.roles.kinds import Out_co
from evidframe.streams.watch import Watch
from evidframe.values.decision import Decision
from evidframe.values.mass_function import MassFunction

DOUBTED_BELOW = 0.5


def fixed_reliabilities(
    names: Iterable[str], given: Mapping[str, float], shape: Shape
) -> dict[str, Real]:
    """The reliabilities of sources that are not watched: those given, and otherwise 1."""
    return {name: unwrap(np.broadcast_to(given.get(name, 1.0), shape)) for name in names}


def _by_source(reliabilities: Mapping[str, Real]) -> list[tuple[str, object]]:
    return [(name, np.asarray(value).tolist()) for name, value in reliabilities.items()]


# Not frozen, because building a frozen class would be a large part of a small update.
@attrs.define(slots=False, repr=False, on_setattr=attrs.setters.NO_OP)
class TrackerState(Generic[Out_co]):
    """The belief of a `Tracker` after one update. Later updates leave it as it is.

    Attributes:
        fused: The belief, given all readings so far.
        predicted: The belief that was carried into this update, before its readings.
        readings: The readings of this update, each discounted by its source's reliability.
        reliabilities: For each source seen so far, a number from 0 to 1, or an array with the
            shape of the batch.
        time: The time of the update.
        steps: The number of updates so far.
        watch: The filters behind the reliabilities, or None if the sources are not watched.
        decision_rule: What gives the `decision`.
    """

    fused: Out_co
    predicted: MassFunction
    readings: Mapping[str, MassFunction]
    reliabilities: Mapping[str, Real] = attrs.field(eq=_by_source)
    time: float
    steps: int
    watch: Watch | None
    decision_rule: DecisionRule[Any]  # Any: it takes the kind of `fused`

    @lazy
    def decision(self) -> Decision:
        """The decision of the tracker's pipeline, or else the largest BetP."""
        return self.decision_rule.decide(self.fused)

    @lazy
    def conflict(self) -> RealOrComplex:
        """K between the prediction and the readings. It jumps when the state changes."""
        return conflict([self.predicted, *self.readings.values()])

    @property
    def doubted(self) -> tuple[str, ...]:
        """The watched sources whose reliability is below one half; of a batch, in any row."""
        watched = {} if self.watch is None else self.reliabilities
        return tuple(name for name, r in watched.items() if np.any(r < DOUBTED_BELOW))

    def __repr__(self) -> str:
        shape = self.fused.shape
        verdict = f"a batch of shape {shape}" if shape else self.decision
        doubts = f"; doubts {', '.join(map(repr, self.doubted))}" if self.doubted else ""
        return f"<TrackerState at time {self.time:.15g}: {verdict}{doubts}>"
