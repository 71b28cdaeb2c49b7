"""Decisions among actions whose utility depends on the truth."""

import functools
import math
from collections.abc import Iterable, Mapping
from typing import Literal, Self, TypeAlias, get_args

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe import Decision, DecisionRule, Frame, Label, OpenMass, RealMass, Shortcut
from evidframe.errors import SettingError
from evidframe.primitives import (
    BoolArray,
    FloatArray,
    IntArray,
    WideArray,
    as_sets,
    between,
    first_axis_last,
    one_of,
    unpack_sets,
)
from evidframe_methods.decisions.expectations import ROUND_OFF, Expectations, reaches_best
from evidframe_methods.measures.elements import within_frame

Criterion: TypeAlias = Literal["pignistic", "lower", "upper", "hurwicz"]
Payoffs: TypeAlias = Mapping[Label, Mapping[Label, float]]

_REVIEW = "After Denœux (2019), Decision-making with belief functions: a review"


def _matrix(value: ArrayLike | None) -> tuple[tuple[float, ...], ...] | None:
    if value is None:
        return None
    try:
        matrix = np.asarray(value).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or not matrix.size or not (np.abs(matrix) < 1e300).all():
        raise SettingError(
            "Utilities must be finite numbers, with a row for each action and a column for each "
            f"state, not {value!r:.60}. For a dictionary, use from_utilities or from_costs."
        )
    return tuple(map(tuple, matrix.tolist()))


def _names(value: Iterable[Label] | None) -> tuple[Label, ...] | None:
    return None if value is None else Frame.of(value).labels


@attrs.frozen
class _UtilityRule(DecisionRule[RealMass | OpenMass]):
    """A rule that knows what each action is worth in each state.

    Attributes:
        utilities: A row for each action and a column for each state. By default, naming the true
            label is worth 1 and any other 0.
        actions: The names of the rows; by default those of the columns.
        states: The names of the columns; by default the labels, in frame order. Where labels
            overlap, the states are the atoms of the frame.
    """

    utilities: tuple[tuple[float, ...], ...] | None = attrs.field(default=None, converter=_matrix)
    actions: tuple[Label, ...] | None = attrs.field(default=None, converter=_names, kw_only=True)
    states: tuple[Label, ...] | None = attrs.field(default=None, converter=_names, kw_only=True)

    def __attrs_post_init__(self) -> None:
        rows, columns = np.shape(self.utilities) if self.utilities else (0, 0)
        for what, names, count in ("actions", self.actions, rows), ("states", self.states, columns):
            if names is not None and len(names) != count:
                raise SettingError(f"There are {len(names)} {what}, but utilities for {count}.")

    @classmethod
    def from_utilities(cls, utilities: Payoffs, **settings: object) -> Self:
        """From `{action: {state: utility}}`, with any other settings."""
        if not isinstance(utilities, Mapping) or not all(
            isinstance(row, Mapping) for row in utilities.values()
        ):
            raise SettingError(
                "Write the costs or utilities as a dictionary of dictionaries, "
                f"{{action: {{state: number}}}}, not as {utilities!r:.60}."
            )
        states = list({state: None for row in utilities.values() for state in row})
        for action, row in utilities.items():
            if missing := [state for state in states if state not in row]:
                raise SettingError(f"The action {action!r} has no number for {missing[0]!r}.")
        matrix = [[row[state] for state in states] for row in utilities.values()]
        # The converters take these, and the validators check the settings.
        return cls(matrix, actions=utilities, states=states, **settings)  # type: ignore[arg-type]

    @classmethod
    def from_costs(cls, costs: Payoffs, **settings: object) -> Self:
        """From `{action: {state: cost}}`. The scores are then minus the expected costs."""
        rule = cls.from_utilities(costs, **settings)
        return attrs.evolve(rule, utilities=0 - np.array(rule.utilities))

    def _prospects(self, mass: RealMass | OpenMass) -> tuple[tuple[Label, ...], Expectations]:
        """The actions, and what each can be expected to bring."""
        actions, matrix = _remembered_payoffs(self, mass.frame)
        return actions, Expectations(within_frame(mass), matrix)

    def _payoffs(self, frame: Frame) -> tuple[tuple[Label, ...], FloatArray | None]:
        """The actions, and their utilities with a column for each atom of the frame."""
        if self.utilities is None:
            if frame.exclusive:
                return frame.labels, None
            labels = as_sets([frame.encode(label) for label in frame], frame.width)
            return frame.labels, unpack_sets(labels, frame.width).T.astype(float)

        matrix = np.array(self.utilities)
        states = self.states or (frame.labels if _are_atoms(frame, frame.labels) else frame.atoms)
        if matrix.shape[1] != frame.width or not _are_atoms(frame, states):
            given = Frame.of(self.states) if self.states else f"{matrix.shape[1]} states"
            raise SettingError(
                f"The utilities are for {given}, but the states are {Frame.of(frame.atoms)}."
            )
        if self.actions is None and len(matrix) != len(states):
            raise SettingError(
                f"The utilities have {len(matrix)} rows, but there are {len(states)} labels, so "
                "the rows must be other actions. Give their names with actions=."
            )
        actions = self.actions or states
        matrix = matrix[:, _frame_order(frame, states)]
        if set(actions) == set(frame.labels):  # in frame order, as a classifier reads them
            rows = {action: row for row, action in enumerate(actions)}
            matrix, actions = matrix[[rows[label] for label in frame]], frame.labels
        return actions, matrix


_remembered_payoffs = functools.lru_cache(maxsize=16)(_UtilityRule._payoffs)


def _are_atoms(frame: Frame, names: Iterable[Label]) -> bool:
    """Whether the names stand for the atoms of the frame, each once."""
    return sorted(map(frame.encode, names)) == [1 << atom for atom in range(frame.width)]


def _frame_order(frame: Frame, names: Iterable[Label]) -> IntArray:
    return np.argsort([frame.encode(name).bit_length() for name in names])


def _decision(actions: tuple[Label, ...], scores: WideArray, chosen: BoolArray) -> Decision:
    return Decision(actions, first_axis_last(scores.array), first_axis_last(chosen))


def _by_intervals(actions: tuple[Label, ...], expected: Expectations) -> Decision:
    kept = reaches_best(expected.nudged(1).upper(), expected.nudged(-1).lower())
    return _decision(actions, expected.pignistic(), kept)


@attrs.frozen
class ExpectedUtility(_UtilityRule):
    r"""Choose the action with the largest expected utility.

    $$\underline{E}(a) = \sum_A m(A) \min_{x \in A} u(a, x), \qquad
    \overline{E}(a) = \sum_A m(A) \max_{x \in A} u(a, x), \qquad
    E_p(a) = \sum_x \mathrm{BetP}(x)\, u(a, x)$$

    Choose it when mistakes differ in cost, or when the actions are not the labels. Build it from
    a matrix, or from dictionaries with `from_utilities` or `from_costs`. In an open world the
    expectations suppose that the truth is in the frame.

    Attributes:
        criterion: `"pignistic"`, `"lower"` for the worst case, `"upper"` for the best, or
            `"hurwicz"` for a mix of the last two.
        pessimism: The share of the lower expectation in Hurwicz's mix.

    Examples:
        >>> m = RealMass(Frame.of(["fine", "worn"]), {"fine": 0.7, ("fine", "worn"): 0.3})
        >>> costs = {"run": {"fine": 0, "worn": 10}, "stop": {"fine": 2, "worn": 2}}
        >>> ExpectedUtility.from_costs(costs).decide(m)
        <Decision: run>
        >>> ExpectedUtility.from_costs(costs, criterion="lower").decide(m)
        <Decision: stop>
    """

    name = "expected_utility"
    citation = _REVIEW

    criterion: Criterion = attrs.field(
        default="pignistic", kw_only=True, validator=one_of(*get_args(Criterion))
    )
    pessimism: float = attrs.field(default=0.5, kw_only=True, validator=between(0, 1))

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.criterion != "hurwicz" and self.pessimism != 0.5:
            raise SettingError(f"pessimism needs criterion='hurwicz', not {self.criterion!r}.")

    @property
    def shortcut(self) -> Shortcut | None:
        return Shortcut.PIGNISTIC if self.criterion == "pignistic" else None

    def formula(self, mass: RealMass | OpenMass) -> Decision:
        actions, expected = self._prospects(mass)
        scores = self._scores(expected)
        chosen = scores.array >= scores.array.max(axis=0) - expected.margin
        if np.count_nonzero(chosen) > math.prod(mass.shape):  # some row is close, so look closer
            chosen = reaches_best(*(self._scores(expected.nudged(sign)) for sign in (1, -1)))
        return _decision(actions, scores, chosen)

    def _scores(self, expected: Expectations) -> WideArray:
        match self.criterion:
            case "pignistic":
                return expected.pignistic()
            case "lower":
                return expected.lower()
            case "upper":
                return expected.upper()
            case "hurwicz":
                return self.pessimism * expected.lower() + (1 - self.pessimism) * expected.upper()


@attrs.frozen
class IntervalDominance(_UtilityRule):
    r"""Keep every action whose best case reaches the worst case of all others.

    $$\{a : \overline{E}(a) \geq \max_b \underline{E}(b)\}$$

    Choose it to rule out only what the evidence clearly rules out. Several actions are reported
    as a tie, and the scores are their pignistic expected utilities. With no utilities it keeps
    the labels whose plausibility reaches the largest belief.

    Examples:
        >>> m = RealMass(Frame.of(["a", "b", "c"]), {"a": 0.3, "c": 0.2, ("a", "b"): 0.5})
        >>> IntervalDominance().decide(m)
        <Decision: tie between {a, b}>
    """

    name = "interval_dominance"
    citation = _REVIEW

    def formula(self, mass: RealMass | OpenMass) -> Decision:
        actions, expected = self._prospects(mass)
        return _by_intervals(actions, expected)


@attrs.frozen
class Maximality(_UtilityRule):
    r"""Keep every action that no other beats under all probabilities that the mass allows.

    $$\{a : \underline{E}(u_b - u_a) \leq 0 \text{ for all } b\}$$

    Choose it for a shorter list than `interval_dominance` gives, at a cost quadratic in the
    actions. The two agree on exclusive labels with no utilities. The scores are the same.

    Examples:
        >>> ignorance = RealMass.vacuous(Frame.of(["dry", "wet"]))
        >>> payoffs = {"walk": {"dry": 5, "wet": 1}, "run": {"dry": 4, "wet": 0}}
        >>> Maximality.from_utilities(payoffs).decide(ignorance)
        <Decision: walk>
        >>> IntervalDominance.from_utilities(payoffs).decide(ignorance)
        <Decision: tie between {walk, run}>
    """

    name = "maximality"
    citation = _REVIEW

    def formula(self, mass: RealMass | OpenMass) -> Decision:
        actions, expected = self._prospects(mass)
        if expected.matrix is None:
            return _by_intervals(actions, expected)
        slack = ROUND_OFF * np.abs(expected.matrix)
        least, most = expected.matrix - slack, expected.matrix + slack
        gains = (Expectations(expected.masses, least - own) for own in most)
        unbeaten = [(gain.lower() <= 0).all(axis=0) for gain in gains]
        return _decision(actions, expected.pignistic(), np.stack(unbeaten))
