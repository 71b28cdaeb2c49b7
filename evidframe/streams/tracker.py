"""A running belief, fed by named sources."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment
from evidframe.arrays import BoolArray, FloatArray
from evidframe.errors import KindError, SettingError, nearest
from evidframe.pipeline import FusionPipeline
from evidframe.roles.decision import LARGEST_BETP
from evidframe.roles.kinds import Out_co
from evidframe.roles.rule import CombinationRule
from evidframe.roles.validators import between
from evidframe.streams import dynamics
from evidframe.streams.fusing import AnyRule, Fuser
from evidframe.streams.readings import (
    Flags,
    Generated,
    Readings,
    are_like,
    as_steps,
    by_name,
    checked,
    true_states,
)
from evidframe.streams.state import TrackerState, fixed_reliabilities
from evidframe.streams.watch import Watch
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction, checked_reliability
from evidframe.values.masses import RealMass

_STEPS_BETWEEN_SWEEPS = 64


@attrs.define(init=False, repr=False, on_setattr=attrs.setters.frozen)
class Tracker(Generic[Out_co]):
    r"""Follows a stream of readings, and discounts the sources that stop agreeing with the rest.

    An update moves the belief by the transition, if there is one, and discounts it by the memory
    $\mu$ for the time that has passed. It then adds the readings $m_i$, each discounted by its
    source's reliability $r_i$:

    $$m_t = {}^{\mu^{\Delta t}} m_{t-1} \oplus \mathrm{rule}({}^{r_1} m_1, \dots, {}^{r_k} m_k)$$

    Batches of readings make it follow a grid or a fleet, each row on its own.

    Args:
        frame: The states.
        rule: Fuses the readings of one update: a rule or a pipeline, by default Dempster's rule.
            It gets the sources by name, in the order in which the tracker first met them.
        memory: The share of belief that survives one unit of time.
        transition: For each label, the probability of each label one unit of time later, as a
            matrix or as `{"ok": {"ok": 0.99, "worn": 0.01}}`. A label that is left out stays.
        watch: Whether to judge each source against the others, and adjust its reliability.
        reliabilities: Reliabilities to start from, by name. Without watching they stay fixed, and
            a source that is not listed has 1.
        initial: The belief before the first update; by default, total ignorance.
        over_time: Fuses the carried belief with the result of `rule`. By default it is
            Dempster's rule, or the conjunctive rule in an open world.

    Attributes:
        state: The result of the latest update. Assign an earlier one to go back to it. The
            settings can be read as attributes too, but not changed.

    Examples:
        >>> frame = Frame.of(["ok", "worn"])
        >>> ok = RealMass(frame, {"ok": 0.8, frame.theta: 0.2})
        >>> worn = RealMass(frame, {"worn": 0.8, frame.theta: 0.2})
        >>> tracker = Tracker(frame, memory=0.9)
        >>> for _ in range(20):
        ...     state = tracker.update({"heat": worn, "sound": worn, "vibration": ok})
        >>> state
        <TrackerState at time 20: worn; doubts 'vibration'>
    """

    frame: Frame
    rule: CombinationRule[Any, Out_co] | None
    memory: float = attrs.field(validator=between(0, 1))
    transition: FloatArray | None = attrs.field(eq=attrs.cmp_using(np.array_equal))
    watch: bool
    reliabilities: Mapping[str, float]
    over_time: AnyRule | None
    state: TrackerState[Out_co] = attrs.field(on_setattr=attrs.setters.NO_OP)
    _fuser: Fuser = attrs.field(eq=False)

    def __init__(
        self,
        frame: Frame,
        rule: CombinationRule[Any, Out_co] | None = None,
        *,
        memory: float = 0.9,
        transition: dynamics.Transition | None = None,
        watch: bool = True,
        reliabilities: Mapping[str, float] | None = None,
        initial: Out_co | None = None,
        over_time: AnyRule | None = None,
    ) -> None:
        if not isinstance(frame, Frame):
            raise KindError(
                f"A tracker needs a frame, such as Frame.of(['ok', 'worn']), not {frame!r:.60}."
            )
        if not isinstance(watch, bool | np.bool_):
            raise SettingError(f"The setting watch of Tracker is True or False, not {watch!r:.60}.")
        if not isinstance(initial, MassFunction | None):
            raise KindError(f"`initial` is a mass function, not {initial!r:.60}.")
        fuser = Fuser.of(frame, rule, over_time)
        belief: Any = fuser.first_belief((initial or RealMass.vacuous(frame)).reordered(frame))
        health = Watch.empty(frame.width, belief.shape) if watch else None
        decision = rule.decision if isinstance(rule, FusionPipeline) else None
        self.__attrs_init__(
            frame,
            rule,
            memory,
            None if transition is None else dynamics.transition_matrix(frame, transition),
            bool(watch),
            _starting_reliabilities(reliabilities),
            over_time,
            TrackerState(belief, belief, {}, {}, 0, 0, health, decision or LARGEST_BETP),
            fuser,
        )

    def update(
        self,
        readings: Readings | Generated,
        *,
        present: Flags | None = None,
        time: float | None = None,
    ) -> TrackerState[Out_co]:
        """Let time pass, and take in the new readings. After an error the tracker is unchanged.

        Args:
            readings: A mass function or a batch for each source, by name. A source that is left
                out is absent. The `sources` of a fitted estimator count as one batch of rows.
            present: For sources that are absent from some rows of a batch, their flags by name.
            time: When the readings were taken, in the unit that `memory` and `transition` refer
                to. The first time given starts the clock. By default one unit passes.

        Raises:
            TotalConflictError: Unwatched readings rule each other out.
        """
        last = self.state
        shape = last.fused.shape
        flags: Mapping[str, BoolArray] = {}
        if type(readings) is not dict:
            readings, present = by_name(readings, present, self.watch)
        masses, known = dict(readings), last.reliabilities
        is_usual = (
            present is None and not self._fuser.reframe and are_like(last.fused, masses, known)
        )
        if not is_usual:
            masses = self._fuser.reframed(masses, known)
            masses, flags, shape = checked(masses, present, self.frame, shape)

        now, elapsed = (last.time + 1, 1) if time is None else self._clock(time)
        kept = float(self.memory) ** elapsed
        move = None if self.transition is None else dynamics.over(self.transition, elapsed)
        predicted = self._carried(move).discount(reliability=kept)
        if not is_usual:
            predicted = predicted.broadcast_to(shape)

        if (watch := last.watch) is not None:
            watch = watch.including(masses, shape, self.reliabilities)
            watch = watch.after(masses, flags, kept, move)
            reliabilities = watch.reliabilities()
        elif is_usual:
            reliabilities = dict(known)
        else:
            reliabilities = fixed_reliabilities([*known, *masses], self.reliabilities, shape)
        if watch is not None or flags or self.reliabilities:
            masses = {
                name: mass.discount(reliability=reliabilities[name] * flags.get(name, 1))
                for name, mass in masses.items()
            }
        fused = self._fuser.fused(predicted, masses, flags, reliabilities)
        self.state = state = TrackerState(
            fused, predicted, masses, reliabilities, now, last.steps + 1, watch, last.decision_rule
        )
        return state

    def follow(
        self, stream: Iterable[Readings] | Generated, *, times: Iterable[float] | None = None
    ) -> list[TrackerState[Out_co]]:
        """Update for each step of a recorded stream. After an error the tracker is unchanged.

        Args:
            stream: The readings of each step, or the `sources` of a fitted estimator, in which
                each row is a step.
            times: The time of each step.

        Returns:
            The state after each step.
        """
        steps, start = list(as_steps(stream, self.watch)), self.state
        clock = [None] * len(steps) if times is None else list(times)
        if len(clock) != len(steps):
            raise SettingError(f"There are {len(steps):,} steps but {len(clock):,} times.")
        states = []
        try:
            for readings, time in zip(steps, clock, strict=True):
                states.append(self.update(readings, time=time))
        except BaseException as error:
            error.add_note(f"This happened at step {len(states)} of the stream, counted from 0.")
            self.state = start
            raise
        return states

    def learn(
        self, readings: Readings | Generated, truth: ArrayLike, *, present: Flags | None = None
    ) -> None:
        """Show the watch what sound sources say in each state. The belief and the time are kept.

        The watch also learns this from the stream, but only for the states that it has seen.

        Args:
            readings: A batch of examples for each source, by name, or the `sources` of a fitted
                estimator. They count for every row of a batch that the tracker follows.
            truth: The true label of each example.
            present: For sources that are absent from some examples, their flags by name.
        """
        state = self.state
        if state.watch is None:
            raise SettingError("A tracker with watch=False has no use for labelled readings.")
        readings, present = by_name(readings, present, self.watch)
        masses = self._fuser.reframed(readings, state.reliabilities)
        masses, flags, shape = checked(masses, present, self.frame, ())
        watch = state.watch.including(masses, state.watch.shape, self.reliabilities)
        watch = watch.taught(masses, flags, true_states(truth, self.frame, shape))
        self.state = attrs.evolve(state, watch=watch, reliabilities=watch.reliabilities())

    def forget(self, source: str) -> None:
        """Drop what is known of a source that was replaced or has left. The belief is kept."""
        state, names = self.state, list(self.state.reliabilities)
        if source not in names:
            hint = nearest(str(source), names)
            raise SettingError(f"The tracker has met no source named {source!r}.{hint}")
        self.state = attrs.evolve(
            state,
            reliabilities={name: r for name, r in state.reliabilities.items() if name != source},
            watch=state.watch and state.watch.without(source),
        )

    def _clock(self, time: object) -> tuple[float, float]:
        """The time of this update, and how much has passed since the last."""
        is_span = isinstance(time, np.timedelta64)  # NumPy calls it an integer, whatever its unit
        if is_span or not (isinstance(time, numbers.Real) and math.isfinite(now := float(time))):
            raise SettingError(
                f"A time is a finite number, such as the seconds since the start, not {time!r:.60}."
            )
        last = self.state.time if self.state.steps else now
        if now < last:
            raise SettingError(
                f"Time cannot go back, but {now:.15g} comes after {last:.15g}. Sort the readings "
                "by their time."
            )
        return now, now - last

    def _carried(self, move: FloatArray | None) -> MassFunction:
        """The last belief, moved by the transition."""
        belief: MassFunction = self.state.fused
        if belief.is_open:  # mass on ∅ would swallow all later readings, so it lasts one step
            inside = belief.assignment.without_empty()
            inside = inside.where(inside.total().nonzero, Assignment.vacuous(inside.width))
            belief = belief.from_assignment(self.frame, inside.rescaled())
        if self.state.steps % _STEPS_BETWEEN_SWEEPS == _STEPS_BETWEEN_SWEEPS - 1:
            belief = dynamics.without_faded(belief)
        return belief if move is None else dynamics.moved(belief, move)

    def __repr__(self) -> str:
        return f"<Tracker on {self.frame} after {self.state.steps:,} updates>"


def _starting_reliabilities(given: Mapping[str, float] | None) -> dict[str, float]:
    if not isinstance(given, Mapping | None) or not all(
        isinstance(name, str) and np.ndim(value) == 0 for name, value in (given or {}).items()
    ):
        raise SettingError(
            "The reliabilities of a tracker are a number for each name, as in {'radar': 0.8}, not "
            f"{given!r:.60}."
        )
    return {name: float(checked_reliability(value)) for name, value in (given or {}).items()}
