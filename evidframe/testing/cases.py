"""The input of a method, in the three forms that the roles take: masses, supports and tables."""

# Any stands for the method or its fitted model, whose type depends on the role.

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from evidframe.arrays import FloatArray, Numbers, Shape, first_axis_last
from evidframe.roles.decision import DecisionRule
from evidframe.roles.features import FeatureCoding, TrainingData
from evidframe.roles.generator import BPAGenerator, FittedGenerator
from evidframe.roles.learning import LabelledSources
from evidframe.roles.measure import ProbabilityTransform
from evidframe.roles.rule import CombinationRule
from evidframe.roles.step import Step
from evidframe.roles.weighting import Weighting
from evidframe.testing.results import Result, by_label, of_choice, of_mass, require, shown
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction


class Case(ABC):
    """One input, or a batch of them."""

    def learn(self, method: Any) -> Any:
        """What `run` takes: the method itself, unless it has to be fitted."""
        return method

    @abstractmethod
    def run(self, model: Any) -> Result:
        """Call the method as a user would."""

    @classmethod
    @abstractmethod
    def batch(cls, rows: Sequence[Self], shape: Shape) -> Self:
        """Several inputs of one trial as a batch."""

    @abstractmethod
    def reordered(self, frame: Frame) -> Self:
        """The same input on a frame that has the labels in another order."""


@attrs.frozen(eq=False)
class MassCase(Case):
    """Sources, for the roles that take masses, and labelled ones for a method that learns."""

    sources: list[MassFunction]
    labelled: LabelledSources[MassFunction] | None = None

    def learn(self, method: Any) -> Any:
        return method if self.labelled is None else method.learn(self.labelled)

    def run(self, model: Any, **options: Any) -> Result:
        sources = self.sources
        if isinstance(model, CombinationRule):
            return of_mass(model.combine(sources, **options))
        if isinstance(model, Weighting):
            return {f"w{at}": w for at, w in enumerate(model.weights(sources, **options), 1)}
        if isinstance(model, Step):
            changed = [of_mass(m, f"m{at} ") for at, m in enumerate(model.apply(sources), 1)]
            return {name: value for masses in changed for name, value in masses.items()}
        if isinstance(model, ProbabilityTransform):
            return by_label(sources[0].frame, model(*sources))
        if isinstance(model, DecisionRule):
            decision = model.decide(*sources)
            return of_choice(decision) | by_label(decision.options, decision.scores, "score ")
        return {"": model(*sources)}

    @classmethod
    def batch(cls, rows: Sequence[Self], shape: Shape) -> Self:
        places = np.arange(len(rows)).reshape(shape)
        columns = zip(*(row.sources for row in rows), strict=True)
        return cls([column[0].stack(column)[places] for column in columns])

    def reordered(self, frame: Frame) -> Self:
        labelled = self.labelled and self.labelled.with_masses(
            [mass.reordered(frame) for mass in self.labelled.masses]
        )
        return type(self)([source.reordered(frame) for source in self.sources], labelled)

    def __str__(self) -> str:
        return "\n".join(f"m{at}: {shown(of_mass(m))}" for at, m in enumerate(self.sources, 1))


@attrs.frozen(eq=False)
class SupportCase(Case):
    """Log supports of shape `(classes, *batch)`, for mappings."""

    frame: Frame
    logs: Numbers

    def run(self, model: Any) -> Result:
        return of_mass(model.from_logs(self.frame, self.logs))

    @classmethod
    def batch(cls, rows: Sequence[Self], shape: Shape) -> Self:
        return cls(rows[0].frame, np.stack([row.logs for row in rows], 1).reshape(-1, *shape))

    def reordered(self, frame: Frame) -> Self:
        return type(self)(frame, self.logs[self.frame.bit_order_of(frame)])

    def __str__(self) -> str:
        return f"supports: {shown(by_label(self.frame, np.exp(self.logs)))}"


@attrs.frozen(eq=False)
class TableCase(Case):
    """Training data, and new rows of shape `(*batch, features)`, for generators and supports."""

    data: TrainingData
    rows: FloatArray

    def learn(self, method: Any) -> Any:
        model = method.learn(self.data)
        if not isinstance(method, BPAGenerator):
            return model
        return FittedGenerator(method, self.data.frame, FeatureCoding(self.data.names, {}), model)

    def run(self, model: Any) -> Result:
        rows = self.rows.reshape(-1, len(self.data.names))
        read = self._masses if isinstance(model, FittedGenerator) else self._log_supports
        return {name: np.reshape(x, self.rows.shape[:-1]) for name, x in read(model, rows).items()}

    def _masses(self, model: FittedGenerator[MassFunction], rows: FloatArray) -> Result:
        sources = model.sources(rows)
        result = by_label(sources.names, sources.present.T, "has ")
        for name, mass, present in zip(sources.names, sources.masses, sources.present, strict=True):
            is_vacuous = np.isclose(mass.mass(mass.frame.theta), 1)
            require(np.all(present | is_vacuous), f"The source {name} is absent but not vacuous.")
            result |= of_mass(mass, f"{name} ")
        return result

    def _log_supports(self, model: Any, rows: FloatArray) -> Result:
        logs, shape = np.asarray(model(rows)), (len(self.data.frame), *rows.T.shape)
        require(logs.shape == shape, f"The log supports have shape {logs.shape}, not {shape}.")
        absent = np.isnan(logs)
        require((absent == absent[0]).all(), "A log support is NaN for some classes only.")
        require(absent[0][np.isnan(rows.T)].all(), "The log support of a missing value is not NaN.")
        require(not (logs.real == np.inf).any(), "A support is infinite.")
        names = [f"{name} log {label}" for label in self.data.frame for name in self.data.names]
        return by_label(names, first_axis_last(logs.reshape(len(names), len(rows))))

    @classmethod
    def batch(cls, rows: Sequence[Self], shape: Shape) -> Self:
        return cls(rows[0].data, np.reshape([row.rows for row in rows], (*shape, -1)))

    def reordered(self, frame: Frame) -> Self:
        classes = np.array(frame.bit_order_of(self.data.frame))[self.data.classes]
        return type(self)(attrs.evolve(self.data, frame=frame, classes=classes), self.rows)

    def __str__(self) -> str:
        data = self.data
        lines = [f"{x}: {r.tolist()}" for x, r in zip(data.frame, data.by_class(), strict=True)]
        kinds = [f"categorical: {data.categorical.tolist()}"] if data.categorical.any() else []
        return "\n".join([*lines, *kinds, f"new row: {self.rows.tolist()}"])
