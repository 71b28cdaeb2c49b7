"""The role of generators, which learn to turn rows of features into sources."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import Generic, Protocol

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import FloatArray, IntArray
from evidframe.errors import DataError
from evidframe.roles.features import Cells, FeatureCoding, TrainingData, as_table, frame_of_classes
from evidframe.roles.kinds import Out_co
from evidframe.roles.method import Method
from evidframe.roles.row_weights import checked_weights, repeated_rows
from evidframe.roles.sources import Sources
from evidframe.values.frames import Frame
from evidframe.values.masses import RealMass


class SourceModel(Protocol[Out_co]):
    """What a generator has learnt. It must be picklable."""

    def sources(self, features: FloatArray) -> Sources[Out_co]:
        """The evidence about rows that are coded like the training features."""


@attrs.frozen
class BPAGenerator(Method, Generic[Out_co]):
    """Learns from labelled rows how to turn new rows into mass functions.

    Most generators are a `SupportModel` and a `SupportMapping`: write one of those and put it in
    a `SupportGenerator`. Otherwise override `learn`, or subclass `SimpleGenerator`.
    """

    role = "generator"
    starts_from = "table"
    _gives = Out_co  # type: ignore[misc]  # see `Method._takes`

    @property
    def gives(self) -> type[Out_co]:
        """The kind of its masses."""
        return self.output_kind(RealMass)  # type: ignore[return-value]  # `Out_co`, at run time

    @property
    def uses_row_weights(self) -> bool:
        """Whether `learn` reads `data.weights`. If not, a row of weight 3 is given three times."""
        return False

    def focal_sets(self, classes: int) -> int:
        """About how many focal sets a source has, which sizes the chunks of rows.

        `fit` asks first, so this is the place to refuse too many classes.
        """
        return classes

    @abstractmethod
    def learn(self, data: TrainingData) -> SourceModel[Out_co]:
        """Fit a model to checked data."""

    def fit(
        self,
        rows: ArrayLike,
        labels: ArrayLike,
        *,
        names: Sequence[str] | None = None,
        categorical: Collection[int] = (),
        sample_weight: ArrayLike | None = None,
    ) -> FittedGenerator[Out_co]:
        """Learn from a table.

        Args:
            rows: A row of features for each example. NaN and None are missing values.
            labels: The class of each row.
            names: The name of each feature.
            categorical: The columns whose numbers are categories. Text always is.
            sample_weight: How many rows each row counts for. A row of weight 0 is left out.
        """
        table = as_table(rows)
        frame, classes = frame_of_classes(labels)
        if len(classes) != len(table):
            raise DataError(f"There are {len(table)} rows of features but {len(classes)} labels.")
        kept, weights = self._weighted_rows(table, sample_weight)
        if sample_weight is not None:  # a class may have no weight
            frame, classes = frame_of_classes(np.asarray(labels)[kept])
        self.focal_sets(len(frame))
        coding = FeatureCoding.learn(table[kept], names, categorical)
        is_categorical = np.array([at in coding.codes for at in range(table.shape[1])])
        features = coding.encode(table)[kept]  # errors count the rows as they were given
        data = TrainingData(features, classes, frame, is_categorical, coding.names, weights)
        return FittedGenerator(self, frame, coding, self.learn(data))

    def _weighted_rows(
        self, table: Cells, sample_weight: ArrayLike | None
    ) -> tuple[IntArray | slice, FloatArray | None]:
        """The rows to learn from, and their weights if this generator reads them."""
        if sample_weight is None:
            return slice(None), None
        weights = checked_weights(sample_weight, len(table))
        if self.uses_row_weights:
            return np.flatnonzero(weights), weights[weights > 0]
        return repeated_rows(weights, table.shape[1], type(self).__name__), None


@attrs.frozen(eq=False)
class FittedGenerator(Generic[Out_co]):
    """A generator after training.

    Attributes:
        generator: The generator, with its settings.
        frame: The classes, sorted.
        coding: How a table becomes the numbers that the model takes.
        model: What the generator learnt.
    """

    generator: BPAGenerator[Out_co]
    frame: Frame
    coding: FeatureCoding
    model: SourceModel[Out_co]

    def sources(self, rows: ArrayLike, *, first_row: int = 0) -> Sources[Out_co]:
        """The evidence about new rows. Errors count the rows from `first_row`."""
        features = self.coding.encode(as_table(rows), first_row)
        sources, kind = self.model.sources(features), self.generator.gives
        if not (isinstance(sources, Sources) and sources._holds(kind, len(features))):
            raise self.generator._fault(
                f"no valid Sources: each has a name, and a {kind.__name__} and a flag by row"
            )
        return sources
