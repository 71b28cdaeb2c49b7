"""The role of combination rules."""

import enum
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypeVar, get_args

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, concatenate
from evidframe.arrays import BoolArray
from evidframe.errors import TotalConflictError, require_choice
from evidframe.roles.kinds import In, Out_co
from evidframe.roles.method import Method, Property
from evidframe.roles.presence import by_count, vacuous_where_absent, with_presence
from evidframe.values.frames import Frame
from evidframe.values.masses import RealMass

OnTotalConflict: TypeAlias = Literal["raise", "vacuous"]
_T = TypeVar("_T")


class Shortcut(enum.Enum):
    """One number for each label, which a rule may offer without building the fused mass."""

    PIGNISTIC = enum.auto()
    CONTOUR = enum.auto()


@attrs.frozen
class CombinationRule(Method, Generic[In, Out_co]):
    """Fuses sources of one kind into a mass function of the same or another kind.

    Override `formula` to work on whole batches, or subclass `SimpleRule` to write one case.
    """

    role = "rule"
    _takes = In  # type: ignore[misc]  # see `Method._takes`
    _gives = Out_co  # type: ignore[misc]

    if not TYPE_CHECKING:

        def __class_getitem__(cls, kinds):  # before 3.13, a default kind is known to mypy alone
            lacks_output = len(cls.__parameters__) == 2 and not isinstance(kinds, tuple)
            return super().__class_getitem__((kinds, RealMass) if lacks_output else kinds)

    @abstractmethod
    def formula(self, sources: Sequence[In]) -> Assignment:
        """Fuse one or more sources that have one kind, one frame and one shape."""

    def formula_where_present(self, sources: Sequence[In], present: BoolArray) -> Assignment:
        """Fuse sources of which some are absent from some rows.

        This gives `formula` the present ones only. Override it if the rule has a setting for
        each source, and so must know which they are.
        """
        if Property.VACUOUS_NEUTRAL in self.properties:
            return self.formula(vacuous_where_absent(sources, present))
        shape = sources[0].shape
        parts = [Assignment.vacuous(self.output_frame(sources[0].frame).width)]
        places, start = np.zeros(math.prod(shape), dtype=int), 1
        conflicted = np.zeros(len(places), dtype=bool)
        for rows, _, group in by_count(sources, present):
            try:
                parts.append(self.formula(group).broadcast_to(rows.shape))
            except TotalConflictError as error:
                conflicted[rows] = error.where
            places[rows], start = np.arange(start, start + len(rows)), start + len(rows)
        if conflicted.any():
            raise TotalConflictError(conflicted.reshape(shape))
        return concatenate(parts).take(places.reshape(shape))

    def shortcut(self, sources: Sequence[In], summary: Shortcut) -> Assignment | None:
        """Masses on single labels, in proportion to that summary of the fused mass.

        Override it where that is cheaper than fusing. It is asked only of rules for which the
        vacuous mass is neutral. None means that there is no shortcut.
        """
        return None

    def output_frame(self, frame: Frame) -> Frame:
        """The frame of the result, for the rare rule that changes it."""
        return frame

    def combine(
        self,
        sources: Sequence[In],
        *,
        present: ArrayLike | None = None,
        on_total_conflict: OnTotalConflict = "raise",
    ) -> Out_co:
        """Fuse the sources, all at once.

        Args:
            sources: Mass functions on one frame. Batches broadcast.
            present: Flags of shape `(sources, *batch)`. A source is skipped in the rows where it
                is absent, and a row with no source is vacuous.
            on_total_conflict: `"vacuous"` gives total ignorance where the rule is undefined.

        Raises:
            TotalConflictError: Nothing survives; it names the rows of a batch.
        """
        sources = self._sources(sources)
        if present is None and on_total_conflict == "raise":
            return self._result(sources, self.formula(sources))
        sources, flags = with_presence(sources, present)

        def fuse(flags: BoolArray) -> Assignment:
            if flags.all():
                return self.formula(sources)
            return self.formula_where_present(sources, flags)

        return self._result(sources, _guarded(fuse, flags, on_total_conflict))

    def summarize(
        self,
        sources: Sequence[In],
        summary: Shortcut,
        *,
        present: ArrayLike | None = None,
        on_total_conflict: OnTotalConflict = "raise",
    ) -> Out_co | None:
        """A stand-in for the fused mass that has the same summary, if the rule has a shortcut."""
        sources, flags = with_presence(self._sources(sources), present)
        if Property.VACUOUS_NEUTRAL not in self.properties or not sources[0].frame.exclusive:
            return None

        def summarize(flags: BoolArray) -> Assignment | None:
            filled = sources if flags.all() else vacuous_where_absent(sources, flags)
            shortcut = self.shortcut(filled, summary)
            return None if shortcut is None else shortcut.rescaled()

        stand_in = _guarded(summarize, flags, on_total_conflict)
        return None if stand_in is None else self._result(sources, stand_in)

    def _result(self, sources: Sequence[In], fused: Assignment) -> Out_co:
        first = sources[0]
        kind, frame = self.output_kind(type(first)), self.output_frame(first._frame)
        # The kind is known only at run time, from the class statement that mypy also reads.
        return self._mass(kind, frame, fused, first._assignment.shape)  # type: ignore[return-value]


def _guarded(fuse: Callable[[BoolArray], _T], present: BoolArray, policy: OnTotalConflict) -> _T:
    """Fuse; under the vacuous policy, again without the sources of the rows that failed."""
    require_choice("on_total_conflict", policy, get_args(OnTotalConflict))
    while True:
        try:
            return fuse(present)
        except TotalConflictError as error:
            if policy == "raise" or not (present & error.where).any():
                raise
            present = present & ~error.where
