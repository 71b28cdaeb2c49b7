"""The role of steps, which change the sources before they are fused."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Generic, cast

import attrs

from evidframe._storage import Assignment
from evidframe.arrays import BoolArray
from evidframe.roles.kinds import In_contra, Mass
from evidframe.roles.learning import LabelledSources
from evidframe.roles.part import FusionPart
from evidframe.roles.presence import Presence, with_presence
from evidframe.roles.uniform import Given
from evidframe.values.frames import Frame


@attrs.frozen
class Step(FusionPart, Generic[In_contra]):
    """Changes the sources before fusion, keeping their number and their kind.

    Override `formula` to work on whole batches, or subclass `SimpleStep` to write one case.
    """

    role = "step"
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`

    @abstractmethod
    def formula(self, sources: Sequence[In_contra], present: BoolArray) -> Sequence[Assignment]:
        """The new masses of each source. `present` has shape `(sources, *batch)`."""

    def learn(self, data: LabelledSources[In_contra]) -> Step[In_contra]:
        """The step to use after learning from labelled sources. Most have nothing to learn."""
        return self

    def output_frame(self, frame: Frame) -> Frame:
        """The frame of the results, for a step that changes it."""
        return frame

    def apply(self, sources: Given[Mass], *, present: Presence | None = None) -> list[Mass]:
        """The sources after this step."""
        step, masses, absences = self._prepared_for(sources, present)
        _, flags = with_presence(masses, absences)
        # `_prepared_for` has checked the kind; no annotation can tie it to the result as well.
        results = step.formula(cast("Sequence[In_contra]", masses), flags)
        if len(results) != len(masses):
            raise self._fault(f"{len(results)} sources in place of {len(masses)}")
        kind, frame, shape = type(masses[0]), self.output_frame(masses[0].frame), masses[0].shape
        return [self._mass(kind, frame, result, shape) for result in results]
