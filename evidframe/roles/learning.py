"""What rules, weightings and steps learn from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import BoolArray, FloatArray, IntArray
from evidframe.errors import DataError, UnknownLabelError
from evidframe.roles.kinds import Mass, Out_co
from evidframe.roles.selection import ByName, PerSource
from evidframe.roles.uniform import Given
from evidframe.values.frames import Frame

_Value = TypeVar("_Value")


@attrs.frozen(eq=False)
class LabelledSources(Generic[Out_co]):
    """Sources about rows whose truth is known. `FusionPipeline.fit` hands them to `learn`.

    Attributes:
        masses: For each source, a batch of shape `(rows,)`.
        present: Which sources each row has, with shape `(sources, rows)`.
        labels: The true label of each row.
        names: The name of each source, if they have names.
        weights: How many rows each row counts for, always above 0. None means one each.
    """

    masses: Sequence[Out_co]
    present: BoolArray
    labels: ArrayLike
    names: Sequence[str] | None = None
    weights: FloatArray | None = None

    @property
    def sources(self) -> Given[Out_co]:
        """The masses as `combine`, `weights` and `apply` take them: by name if they have names."""
        return (
            self.masses if self.names is None else dict(zip(self.names, self.masses, strict=True))
        )

    @property
    def truth(self) -> IntArray:
        """The position of each row's true label in the frame of the sources."""
        return _positions(self.labels, self.masses[0].frame)

    def per_source(self, values: Iterable[_Value]) -> PerSource[_Value]:
        """A setting with these values for the sources: by name if they have names."""
        if self.names is None:
            return tuple(values)
        return ByName(dict(zip(self.names, values, strict=True)))

    def with_masses(self, masses: Sequence[Mass]) -> LabelledSources[Mass]:
        """The same rows and sources with other masses, such as those that a step gave."""
        return LabelledSources(masses, self.present, self.labels, self.names, self.weights)

    def only(self, kept: Sequence[int]) -> LabelledSources[Out_co]:
        """Some of the sources, by their positions."""
        names = None if self.names is None else [self.names[at] for at in kept]
        masses = [self.masses[at] for at in kept]
        return LabelledSources(masses, self.present[list(kept)], self.labels, names, self.weights)


def _positions(labels: ArrayLike, frame: Frame) -> IntArray:
    places = {label: at for at, label in enumerate(frame)}
    found = []
    for row, label in enumerate(np.asarray(labels, dtype=object).tolist()):
        if label not in places:
            try:
                frame.encode([label])
            except UnknownLabelError as error:
                raise DataError(f"The truth of row {row} cannot be used. {error}") from None
            raise DataError(f"The truth of row {row} is {label!r}, which is not a label.")
        found.append(places[label])
    return np.array(found, dtype=np.int64)
