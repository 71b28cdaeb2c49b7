"""What a generator says about some rows: a batch of mass functions for each source."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Generic, overload

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import BoolArray, FloatArray
from evidframe.roles.features import frame_of_classes
from evidframe.roles.kinds import Mass, Out_co
from evidframe.roles.learning import LabelledSources
from evidframe.roles.uniform import Given, names_of
from evidframe.values.mass_function import MassFunction


@attrs.frozen(eq=False)
class Sources(Generic[Out_co]):
    """The evidence about some rows, ready for `pipeline.run(by_name, present=present)`.

    Attributes:
        masses: For each source, a batch with a mass function for each row.
        present: Flags of shape `(sources, rows)`. The mass of an absent source is vacuous.
        names: The name of each source.
        share_features: Whether every source reads every feature, so that they fail together.
    """

    masses: Sequence[Out_co]
    present: BoolArray
    names: Sequence[str]
    share_features: bool = False

    @staticmethod
    def from_batch(
        batch: Mass, present: BoolArray, names: Sequence[str], *, share_features: bool = False
    ) -> Sources[Mass]:
        """From one batch of shape `(sources, rows)`."""
        return Sources(_Layers(batch), present, names, share_features)

    @staticmethod
    def concatenate(chunks: Sequence[Sources[Mass]]) -> Sources[Mass]:
        """The rows of several chunks of the same sources, one after another."""
        batches = zip(*(chunk.masses for chunk in chunks), strict=True)
        present = np.concatenate([chunk.present for chunk in chunks], axis=1)
        masses = [parts[0].concatenate(parts) for parts in batches]
        return attrs.evolve(chunks[0], masses=masses, present=present)

    @property
    def by_name(self) -> Given[Out_co]:
        """The masses in a dictionary by name, or in a list if two sources share a name."""
        named = dict(zip(self.names, self.masses, strict=True))
        return named if len(named) == len(self.names) else list(self.masses)

    def labelled(
        self, classes: ArrayLike, weights: FloatArray | None = None
    ) -> LabelledSources[Out_co]:
        """These sources with the true class of each row, for a part of a pipeline to learn from."""
        frame, places = frame_of_classes(classes)
        labels = np.array(frame.labels, dtype=object)[places]
        names = names_of(self.by_name)
        return LabelledSources(list(self.masses), self.present, labels, names, weights)

    def row(self, at: int) -> Sources[Out_co]:
        """The evidence about one row: a single mass function and one flag for each source."""
        if isinstance(self.masses, _Layers):
            batch = self.masses.batch
            masses = list((batch if batch.shape[1] == 1 else batch[:, at]).rows())
        else:
            masses = [mass[at] for mass in self.masses]
        return Sources(masses, self.present[:, at], self.names, self.share_features)

    def _holds(self, kind: type[MassFunction], rows: int) -> bool:
        """Whether each source has a name, and a mass of this kind and a flag for each row."""
        shape = (len(self.masses), rows)
        if np.shape(self.present) != shape or len(self.names) != len(self.masses):
            return False
        if isinstance(self.masses, _Layers):
            return type(self.masses.batch) is kind and self.masses.batch.shape == shape
        return all(type(mass) is kind and mass.shape == (rows,) for mass in self.masses)


class _Layers(Sequence[Mass]):
    """A batch as the list of its sources. It is split on first use, as one row needs no split."""

    def __init__(self, batch: Mass) -> None:
        self.batch: Mass = batch
        self._masses: list[Mass] = []

    @property
    def _split(self) -> list[Mass]:
        self._masses = self._masses or [self.batch[at] for at in range(len(self))]
        return self._masses

    def __len__(self) -> int:
        return len(self.batch)

    def __iter__(self) -> Iterator[Mass]:
        return iter(self._split)

    @overload
    def __getitem__(self, index: int) -> Mass: ...
    @overload
    def __getitem__(self, index: slice) -> list[Mass]: ...
    def __getitem__(self, index: int | slice) -> Mass | list[Mass]:
        return self._split[index]

    def __repr__(self) -> str:
        return repr(self._split)
