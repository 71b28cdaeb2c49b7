"""What a fusion came to, for one case or many, as far as it can be worked out."""

# Any stands for kinds of mass that are known only at run time, and for JSON.

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import attrs
import numpy as np

from evidframe.arrays import BoolArray, FloatArray, Numbers
from evidframe.errors import TooLargeError, TotalConflictError, UndefinedError
from evidframe.pipeline import FusionResult
from evidframe.values.decision import Decision
from evidframe.values.display import in_reading_order
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.portable import set_to_json

TOO_LARGE = (
    "The fused mass has too many focal sets to build, so the figures that need it are left out."
)

_T = TypeVar("_T")


@attrs.frozen(eq=False)
class Outcomes:
    """The decision and the figures around it. A figure that is too much work is None.

    Attributes:
        pignistic: BetP, with NaN in a row that has all its mass on the empty set.
        undefined: Where the rule meets a total conflict. The other figures mean nothing there.
    """

    frame: Frame
    decision: Decision
    fused: MassFunction | None
    pignistic: FloatArray | None
    conflict: Numbers | None
    undefined: BoolArray

    @classmethod
    def of(cls, result: FusionResult[Any, Any]) -> Outcomes:
        """Work out a result. The decision alone must succeed."""
        undefined = attempt(lambda: result.undefined)
        is_buildable = undefined is not None
        if undefined is None:
            undefined = np.zeros(result.sources[0].shape, dtype=bool)
            try:
                _ = result.decision
            except TotalConflictError as error:
                undefined = undefined | error.where
        if undefined.any():
            lenient = attrs.evolve(result.pipeline, on_total_conflict="vacuous")
            named = dict(zip(result.names or (), result.sources, strict=False))
            result = lenient.run(named or result.sources, present=result.present)
        fused = result.fused if is_buildable else None
        return cls(
            result.pipeline.output_frame(result.sources[0].frame) if fused is None else fused.frame,
            result.decision,
            fused,
            attempt(lambda: result.pignistic) if fused is None else pignistic_of(fused),
            attempt(lambda: np.asarray(result.conflict)),
            undefined,
        )

    def words(self) -> list[str]:
        """Each row's decision as text."""
        words = in_words(self.decision)
        for row in np.flatnonzero(self.undefined):
            words[row] = "undefined"
        return words

    def probabilities(self) -> FloatArray:
        """For each row, the BetP of the hypothesis decided on, or of each in a tie; else NaN."""
        chosen = self.decision.chosen
        if self.pignistic is None or self.decision.options != self.frame.labels:
            return np.full(self.decision.shape, np.nan)
        least = np.where(chosen, self.pignistic, np.inf).min(axis=-1)
        most = np.where(chosen, self.pignistic, 0).max(axis=-1)
        is_one = np.isclose(least, most) & ~self.undefined & ~self.decision.outside
        return np.where(is_one, most, np.nan)

    def figures(self) -> dict[str, FloatArray]:
        """Columns for a file: BetP, the mass of Θ and the conflict, with NaN where undefined."""
        columns: dict[str, Any] = {}
        if self.pignistic is not None:
            by_label = zip(self.frame, self.pignistic.T, strict=True)
            columns = {f"P({label})": values for label, values in by_label}
        if self.fused is not None:
            columns["ignorance"] = self.fused.commonality(self.frame.theta)  # real for every kind
        columns = {name: np.where(self.undefined, np.nan, v) for name, v in columns.items()}
        return columns if self.conflict is None else columns | {"conflict": np.abs(self.conflict)}

    def documents(self) -> Iterator[dict[str, Any] | None]:
        """For each row, `fused`, `pignistic` and `decision` as JSON; None where undefined."""
        count, names = self.undefined.size, list(map(str, self.frame))
        options = labels_json(self.decision.options)
        nothing = [None] * count
        rows = zip(
            self.undefined.ravel().tolist(),
            nothing if self.fused is None else _focal_sets(self.fused, count),
            nothing if self.pignistic is None else self.pignistic.reshape(count, -1).tolist(),
            self.decision.outcomes.ravel().tolist(),
            self.decision.chosen.reshape(count, -1).tolist(),
            strict=True,
        )
        for is_undefined, fused, shares, outcome, chosen in rows:
            has_shares = shares is not None and shares[0] == shares[0]  # not NaN
            labels = [
                option for option, is_chosen in zip(options, chosen, strict=True) if is_chosen
            ]
            yield (
                None
                if is_undefined
                else {
                    "fused": fused,
                    "pignistic": dict(zip(names, shares or (), strict=True))
                    if has_shares
                    else None,
                    "decision": {"outcome": outcome, "labels": labels},
                }
            )

    def conflicts(self) -> list[Any]:
        """Each row's conflict as JSON."""
        values = (
            [None] * self.undefined.size
            if self.conflict is None
            else self.conflict.ravel().tolist()
        )
        return [_number_json(v, "real") if isinstance(v, complex) else v for v in values]


def attempt(work: Callable[[], _T]) -> _T | None:
    """The value, or None if it is past a limit."""
    with contextlib.suppress(TooLargeError):
        return work()
    return None


def pignistic_of(fused: MassFunction) -> FloatArray:
    """BetP, with NaN where all the mass is on the empty set."""
    with contextlib.suppress(UndefinedError):
        return fused.pignistic()
    if not fused.shape:
        return np.full(len(fused.frame), np.nan)
    shares = np.full((*fused.shape, len(fused.frame)), np.nan)
    if (defined := fused.assignment.without_empty().total().nonzero).any():
        shares[defined] = fused[defined].pignistic()
    return shares


def in_words(decisions: Decision) -> list[str]:
    """Each row's choice, or else its tie or why it has none."""
    if not decisions.shape:
        return [str(decisions)]
    words = np.array(list(map(str, decisions.options)), dtype=object)[decisions.index]
    for row in np.flatnonzero((decisions.index < 0) | decisions.outside):
        words[row] = str(decisions[row])
    return list(words)


def labels_json(labels: Iterable[object]) -> list[int | str]:
    """Labels as JSON, in which integers stay integers."""
    return [label if isinstance(label, int) else str(label) for label in labels]


def _focal_sets(fused: MassFunction, count: int) -> Iterator[list[dict[str, Any]]]:
    masks, amounts = in_reading_order(fused.assignment)
    sets = [set_to_json(fused.frame, mask) for mask in masks]
    values, focal = (
        array.reshape(len(masks), count).T for array in (amounts.array, amounts.nonzero)
    )
    for row, is_focal in zip(values, focal, strict=True):
        entries = zip(sets, row.tolist(), is_focal.tolist(), strict=True)
        yield [
            {"set": members, **_number_json(value, "mass")}
            for members, value, kept in entries
            if kept
        ]


def _number_json(value: complex, key: str) -> dict[str, float]:
    return {key: value.real, "imag": value.imag} if isinstance(value, complex) else {key: value}
