"""The role of combination rules."""

from __future__ import annotations

import enum
import functools
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, Literal, Self, TypeAlias, get_args

import attrs

from evidframe._storage import Assignment
from evidframe.arrays import BoolArray
from evidframe.errors import TotalConflictError, require_choice
from evidframe.roles.kinds import In_contra, Mass, Out_co
from evidframe.roles.learning import LabelledSources
from evidframe.roles.method import Property
from evidframe.roles.part import FusionPart
from evidframe.roles.presence import Presence, vacuous_where_absent, with_presence
from evidframe.roles.rows import assembled
from evidframe.roles.uniform import LISTS, Given
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import RealMass

OnTotalConflict: TypeAlias = Literal["raise", "vacuous"]


class Shortcut(enum.Enum):
    """A number for each label that a rule may be able to give without fusing."""

    PIGNISTIC = enum.auto()
    """BetP of the fused mass."""
    CONTOUR = enum.auto()
    """The plausibility of each label, up to a common factor."""


@attrs.frozen
class CombinationRule(FusionPart, Generic[In_contra, Out_co]):
    """Fuses sources of one kind into a mass function of the same or another kind.

    Override `formula` to work on whole batches, or subclass `SimpleRule` to write one case.
    """

    role = "rule"
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`
    _gives = Out_co  # type: ignore[misc]

    if not TYPE_CHECKING:

        def __class_getitem__(cls, kinds):  # before 3.13, a default kind is known to mypy alone
            lacks_output = len(cls.__parameters__) == 2 and not isinstance(kinds, tuple)
            return super().__class_getitem__((kinds, RealMass) if lacks_output else kinds)

    @abstractmethod
    def formula(self, sources: Sequence[In_contra]) -> Assignment:
        """Fuse one or more sources that have one kind, one frame and one shape."""

    def formula_where_present(self, sources: Sequence[In_contra], present: BoolArray) -> Assignment:
        """Fuse sources of which some are absent from some rows.

        By default `formula` gets the present sources only, with their values of the settings in
        `per_source`. Override this where one pass over all rows is faster.
        """
        if Property.VACUOUS_NEUTRAL in self.properties:
            return self.formula(vacuous_where_absent(sources, present))
        parts = (
            (rows, functools.partial(rule.formula, group))
            for rule, rows, _, group in self._without_absences(sources, present)
        )
        return assembled(parts, self.output_frame(sources[0].frame).width, sources[0].shape)

    def shortcut(self, sources: Sequence[In_contra], wanted: Shortcut) -> Assignment | None:
        """Amounts on single labels, in proportion to the wanted numbers of the fused mass.

        Override it where that is cheaper than fusing. None means that there is no shortcut.
        """
        return None

    @property
    def has_shortcut(self) -> bool:
        """Whether it is worth asking for a `shortcut`."""
        return type(self).shortcut is not CombinationRule.shortcut

    def learn(self, data: LabelledSources[In_contra]) -> Self:
        """The rule after learning from labelled sources. Most rules have nothing to learn."""
        return self

    def output_frame(self, frame: Frame) -> Frame:
        """The frame of the result, for the rare rule that changes it."""
        return frame

    def combine(
        self,
        sources: Given[In_contra],
        *,
        present: Presence | None = None,
        on_total_conflict: OnTotalConflict = "raise",
        shortcut: Shortcut | None = None,
    ) -> Out_co:
        """Fuse the sources, all at once.

        Args:
            sources: Mass functions on one frame, in a list or by name. Batches broadcast.
            present: Flags of shape `(sources, *batch)`, or by name. A source is skipped in the
                rows where it is absent, and a row with no source is vacuous.
            on_total_conflict: `"vacuous"` gives total ignorance where the rule is undefined.
            shortcut: Says that only these numbers of the result will be read. A rule that has a
                shortcut then returns a simpler mass function with the same numbers.

        Raises:
            TotalConflictError: Nothing survives; it names the rows of a batch.
        """
        is_usual = present is None and shortcut is None and on_total_conflict == "raise"
        if is_usual and isinstance(sources, LISTS) and not self.per_source:
            masses = self._sources(sources)
            return self._result(masses, self.formula(masses))
        rule, masses, flags = self._prepared_for(sources, present)
        if on_total_conflict != "raise":
            require_choice("on_total_conflict", on_total_conflict, get_args(OnTotalConflict))
        while True:
            try:
                return rule._result(masses, _fuse(rule, masses, flags, shortcut))
            except TotalConflictError as error:
                _, flags = with_presence(masses, flags)
                if on_total_conflict == "raise" or not (flags & error.where).any():
                    raise
                flags = flags & ~error.where  # a row without sources is vacuous

    def _result(self, sources: Sequence[In_contra], fused: Assignment) -> Out_co:
        first = sources[0]
        kind, frame = self.output_kind(type(first)), self.output_frame(first.frame)
        # The kind is known only at run time, from the class statement that mypy also reads.
        return self._mass(kind, frame, fused, first.shape)  # type: ignore[return-value]


def _fuse(
    rule: CombinationRule[Mass, MassFunction],
    sources: Sequence[Mass],
    present: BoolArray | None,
    wanted: Shortcut | None,
) -> Assignment:
    if (
        wanted
        and rule.has_shortcut
        and (present is None or Property.VACUOUS_NEUTRAL in rule.properties)
        and rule.output_frame(sources[0].frame).exclusive
        and not rule.output_kind(type(sources[0])).is_open  # a decision also reads the mass of ∅
    ):
        filled = sources if present is None else vacuous_where_absent(sources, present)
        if (amounts := rule.shortcut(filled, wanted)) is not None:
            return amounts.rescaled()
    if present is None:
        return rule.formula(sources)
    return rule.formula_where_present(sources, present)
