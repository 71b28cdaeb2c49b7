"""The typed result of a decision."""

from __future__ import annotations

import enum
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evidframe._storage import WideArray
from evidframe.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    Shape,
    first_axis_last,
    last_axis_first,
)
from evidframe.errors import KindError, SettingError
from evidframe.values.frames import Label, braces

TIE = 1e-11  # relative; far above round-off, far below any difference that evidence can mean
_FEW_OPTIONS = 128
_DOUBLE = np.dtype(float)


class Outcome(enum.StrEnum):
    """How a decision ended."""

    LABEL = "label"
    """One option was chosen."""
    TIE = "tie"
    """The rule cannot choose between several options."""
    UNDETERMINED = "undetermined"
    """No option is good enough."""
    OUTSIDE = "outside"
    """The truth is outside the frame."""


def best_of(scores: FloatArray) -> BoolArray:
    """Which scores along the last axis are the largest, up to round-off."""
    top = scores.max(axis=-1, keepdims=True)
    # The other scores set the scale where the best cancels to 0, but a prohibitive one must not.
    scale = np.maximum(np.abs(top), np.minimum(-scores.min(axis=-1, keepdims=True), 1))
    best: BoolArray = scores >= top - TIE * scale
    return best


class Decision:
    """A label, a tie, "cannot be determined" or "outside the frame", for one case or a batch.

    Args:
        options: What there was to choose from: the labels of the frame, or actions.
        scores: What each option scored, with shape `(..., options)`.
        chosen: Which options were chosen, with the same shape.
        outside: Where the truth is outside the frame, with the batch's shape. By default, nowhere.

    Examples:
        >>> decision = Decision.best(["a", "b", "c"], [0.4, 0.4, 0.2])
        >>> decision
        <Decision: tie between {a, b}>
        >>> decision.outcome is Outcome.TIE, decision.label
        (True, None)
    """

    __slots__ = ("_choice", "_options", "_outside", "_scores")

    def __init__(
        self,
        options: tuple[Label, ...],
        scores: FloatArray,
        chosen: BoolArray,
        outside: BoolArray | None = None,
    ) -> None:
        self._options = options
        self._scores = scores
        # One case with a clear winner keeps only that option's place, which spares it the arrays.
        self._choice: BoolArray | int = chosen
        self._outside = outside

    @classmethod
    def best(
        cls,
        options: Sequence[Label],
        scores: ArrayLike | WideArray,
        *,
        threshold: float = -math.inf,
    ) -> Decision:
        """Choose the options with the largest score, if that reaches a threshold.

        Scores in a `WideArray` are ranked by their true values, even where `scores` shows 0.
        """
        if isinstance(scores, WideArray):
            ranked = first_axis_last(scores.rearranged(last_axis_first).relative())
            scores = scores.array
        else:
            ranked = scores = np.asarray(scores, dtype=float)
        if (decision := clear_decision(tuple(options), scores, threshold)) is not None:
            return decision
        chosen, top = best_of(ranked), scores.max(axis=-1, keepdims=True)
        if np.count_nonzero(chosen) > top.size:  # so that round-off cannot break the tie later
            scores = np.where(chosen, top, scores)
        if threshold > -math.inf:
            chosen &= top >= threshold - TIE * abs(threshold)
        return cls(tuple(options), scores, chosen)

    @classmethod
    def concatenate(cls, parts: Sequence[Decision]) -> Decision:
        """One batch with the rows of several."""
        arrays = zip(*((part.scores, part.chosen, part.outside) for part in parts), strict=True)
        return cls(parts[0].options, *map(np.concatenate, arrays))

    @property
    def options(self) -> tuple[Label, ...]:
        """What there was to choose from: the labels of the frame, or actions."""
        return self._options

    @property
    def scores(self) -> FloatArray:
        """What each option scored, with shape `(..., options)`."""
        return self._scores

    @property
    def chosen(self) -> BoolArray:
        """Which options were chosen, with shape `(..., options)`."""
        if isinstance(self._choice, int):
            return np.equal(np.arange(len(self._options)), self._choice)
        return self._choice

    @property
    def outside(self) -> BoolArray:
        """Where the truth is outside the frame, with the batch's shape."""
        if self._outside is None:
            self._outside = np.zeros(self.shape, dtype=bool)
        return self._outside

    @property
    def shape(self) -> Shape:
        """The shape of the batch; `()` for one decision."""
        return self._scores.shape[:-1]

    @property
    def outcomes(self) -> NDArray[np.str_]:
        """The value of each row's `Outcome`."""
        names = np.array([Outcome.UNDETERMINED, Outcome.LABEL, Outcome.TIE, Outcome.OUTSIDE])
        codes = np.where(self.outside, 3, np.minimum(self.chosen.sum(axis=-1), 2))
        return np.asarray(names[codes])

    @property
    def index(self) -> IntArray:
        """The place of each row's chosen option; -1 unless exactly one was chosen."""
        return np.where(self.chosen.sum(axis=-1) == 1, self.chosen.argmax(axis=-1), -1)

    @property
    def forced_index(self) -> IntArray:
        """For callers that must name an option: the place of the best, and the first in a tie."""
        eligible = self.chosen | ~self.chosen.any(axis=-1, keepdims=True)
        scores = np.where(eligible, self.scores, self.scores.min(axis=-1, keepdims=True))
        return np.asarray((best_of(scores) & eligible).argmax(axis=-1))

    @property
    def outcome(self) -> Outcome:
        """How one decision ended."""
        if chosen := self._chosen_options():
            return Outcome.TIE if chosen[1:] else Outcome.LABEL
        return Outcome.OUTSIDE if self.outside else Outcome.UNDETERMINED

    @property
    def labels(self) -> frozenset[Label]:
        """The options that one decision chose: one, several in a tie, or none."""
        return frozenset(self._chosen_options())

    @property
    def label(self) -> Label | None:
        """The option that one decision chose, or None unless it chose exactly one."""
        chosen = self._chosen_options()
        return chosen[0] if len(chosen) == 1 else None

    def _chosen_options(self) -> list[Label]:
        if isinstance(self._choice, int):
            return [self._options[self._choice]]
        if self.shape:
            raise SettingError(
                f"This is a batch of decisions with shape {self.shape}. Pick one, as in "
                "decision[0], or read the arrays .outcomes, .index or .chosen."
            )
        return [] if self._outside else list(itertools.compress(self._options, self._choice))

    def __getitem__(self, index: Any) -> Decision:  # Any: whatever NumPy takes as an index
        rows = (*(index if isinstance(index, tuple) else (index,)), slice(None))
        outside = np.asarray(self.outside[index])
        return Decision(self.options, self.scores[rows], self.chosen[rows], outside)

    def __len__(self) -> int:
        if not self.shape:
            raise KindError("This is one decision, not a batch. To see what it chose, use .labels.")
        return self.shape[0]

    def __iter__(self) -> Iterator[Decision]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return True

    __array_ufunc__ = None  # makes `labels == decision` call __eq__

    def __eq__(self, other: object) -> bool:
        """Whether the same options were chosen in every row, whatever their order or scores."""
        if isinstance(other, str | int | np.generic | np.ndarray | list):
            raise KindError(
                "A decision is not a label, since it may also be a tie or a refusal. Compare "
                "decision.label, or for a batch [each.label for each in decision]."
            )
        if not isinstance(other, Decision):
            return NotImplemented
        if set(self.options) != set(other.options):
            return False
        same_order = other.chosen[..., [other.options.index(option) for option in self.options]]
        is_same_choice = np.array_equal(self.chosen, same_order)
        return is_same_choice and np.array_equal(self.outside, other.outside)

    def __str__(self) -> str:
        if self.shape:
            names, counts = np.unique(self.outcomes, return_counts=True)
            tally = ", ".join(f"{n:,} {name}" for name, n in zip(names, counts, strict=True))
            return f"a batch of shape {self.shape} ({tally})"
        chosen = self._chosen_options()
        return {
            Outcome.LABEL: "".join(map(str, chosen)),
            Outcome.TIE: f"tie between {braces(chosen)}",
            Outcome.UNDETERMINED: "cannot be determined",
            Outcome.OUTSIDE: "outside the frame",
        }[self.outcome]

    def __repr__(self) -> str:
        return f"<Decision: {self}>"


def is_short_vector(numbers: object, length: int) -> TypeGuard[FloatArray]:
    """Whether these are `length` doubles, and so few that Python checks them sooner than NumPy."""
    return (
        type(numbers) is np.ndarray
        and numbers.shape == (length,)
        and numbers.dtype is _DOUBLE
        and length <= _FEW_OPTIONS
    )


def clear_decision(options: tuple[Label, ...], scores: object, threshold: float) -> Decision | None:
    """The decision of one case whose scores are valid and have a clear winner; otherwise None."""
    if len(options) < 2 or not is_short_vector(scores, len(options)):
        return None
    values = scores.tolist()
    rising = sorted(values)
    second, top = rising[-2], rising[-1]
    if top - second <= TIE * (1 + abs(top)) or top < threshold or not math.isfinite(sum(values)):
        return None
    decision = object.__new__(Decision)
    decision._options, decision._scores = options, scores
    decision._choice, decision._outside = values.index(top), None
    return decision
