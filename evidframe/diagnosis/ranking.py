"""Rank cases by their expected utility, which the evidence fixes only within an interval."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from evidframe._storage import elements
from evidframe.arrays import BoolArray, FloatArray, IntArray
from evidframe.diagnosis.outcomes import Outcomes
from evidframe.errors import SettingError, TooLargeError, nearest
from evidframe.io.column_roles import frame_option
from evidframe.io.spelling import fold
from evidframe.lazy import lazy
from evidframe.values.display import in_reading_order
from evidframe.values.frames import Frame, Label

_DIGITS = 12  # that count in a comparison; the rest is round-off


@attrs.frozen(eq=False, slots=False)
class Ranking:
    """Cases in the order of their expected utility.

    The least expected utility gives each set's mass to its worst hypothesis, and the greatest to
    its best. Cases rank by the middle of the two. One is surely better than another only if their
    intervals do not overlap.

    Attributes:
        cases: The names, in the order of the table. A case in total conflict is left out.
        least: The least expected utility of each.
        greatest: The greatest.
    """

    cases: Sequence[str]
    least: FloatArray
    greatest: FloatArray

    @classmethod
    def of(
        cls, cases: Sequence[str], outcomes: Outcomes, utilities: Mapping[Label, float]
    ) -> Ranking:
        """Rank the rows of a batch."""
        least, greatest = expected_utility(outcomes, utilities)
        kept = np.flatnonzero(~outcomes.undefined)
        return cls([cases[at] for at in kept.tolist()], least[kept], greatest[kept])

    @property
    def middle(self) -> FloatArray:
        """The middle of each interval."""
        return (self.least + self.greatest) / 2

    @lazy
    def order(self) -> IntArray:
        """The positions of the cases, from the best down."""
        return np.argsort(self.ranks, kind="stable")

    @property
    def names(self) -> list[str]:
        """The cases, from the best down."""
        return [self.cases[at] for at in self.order]

    @lazy
    def ranks(self) -> IntArray:
        """The rank of each case, from 1. Equal cases share one."""
        return 1 + self._count_above(self.middle, self.middle)

    @lazy
    def possible_ranks(self) -> tuple[IntArray, IntArray]:
        """The best and the worst rank that each case could have, with more evidence."""
        surely_below = self._count_above(-self.greatest, -self.least)
        return 1 + self._count_above(self.least, self.greatest), len(self.cases) - surely_below

    @property
    def overlapping(self) -> BoolArray:
        """Which cases have an interval that meets another's."""
        best, worst = self.possible_ranks
        return best < worst

    def overlaps(self, most: int) -> Iterator[tuple[str, list[str]]]:
        """Each of the best cases that overlaps with some below it, and those."""
        least, greatest = (self._rounded(ends[self.order]) for ends in (self.least, self.greatest))
        names = self.names
        for at in range(min(most, len(names))):
            if (others := at + 1 + np.flatnonzero(greatest[at + 1 :] >= least[at])).size:
                yield names[at], [names[other] for other in others]

    def _rounded(self, values: FloatArray) -> FloatArray:
        scale = max(np.abs(self.least).max(initial=0), np.abs(self.greatest).max(initial=0)) or 1
        return np.asarray(np.round(values / scale, _DIGITS))

    def _count_above(self, values: FloatArray, bounds: FloatArray) -> IntArray:
        ordered = np.sort(self._rounded(values))
        return len(values) - np.searchsorted(ordered, self._rounded(bounds), side="right")


def expected_utility(
    outcomes: Outcomes, utilities: Mapping[Label, float]
) -> tuple[FloatArray, FloatArray]:
    """The least and the greatest expected utility of a fused mass, or of each row of a batch."""
    fused, values = outcomes.fused, _in_frame_order(utilities, outcomes.frame)
    if fused is None:
        raise TooLargeError(
            "Utilities need the fused mass, which has too many focal sets to build."
        )
    masks, amounts = in_reading_order(fused.assignment)
    if fused.is_complex or 0 in masks or not fused.frame.exclusive:
        raise SettingError(
            "Utilities need real masses on hypotheses that exclude each other, with no mass on ∅. "
            "Choose a rule that gives those, such as evidential_reasoning or dempster."
        )
    members = [values[list(elements(mask))] for mask in masks]
    ends = np.array([(of_set.min(), of_set.max()) for of_set in members]).T
    least, greatest = np.tensordot(ends, amounts.array, axes=1)
    return np.asarray(least), np.asarray(greatest)


def _in_frame_order(utilities: Mapping[Label, float], frame: Frame) -> FloatArray:
    labels = [str(label) for label in frame]
    values = {}
    for name, value in utilities.items():
        alike = [label for label in labels if fold(label) == fold(str(name))]
        label = str(name) if len(alike) != 1 else alike[0]
        if label not in labels:
            known = set(map(fold, labels))
            unused = [str(other) for other in utilities if fold(str(other)) not in known]
            raise SettingError(
                f"There is a utility for {name!r}, but the hypotheses are {frame}."
                f"{nearest(label, labels)} If it is one that the table never uses, add "
                f"{frame_option([*labels, *unused])}."
            )
        if label in values or not math.isfinite(value):
            raise SettingError(f"Give {label!r} one utility, which is a finite number.")
        values[label] = value
    if missing := [label for label in labels if label not in values]:
        raise SettingError(f"Every hypothesis needs a utility, but {missing[0]!r} has none.")
    return np.array([values[label] for label in labels], dtype=float)
