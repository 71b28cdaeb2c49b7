"""Generators and their two halves, written for one value at a time."""

from __future__ import annotations

import functools
from abc import abstractmethod
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from evidframe._storage import Assignment, WideArray, without_underflow
from evidframe.arrays import (
    BoolArray,
    FloatArray,
    Numbers,
    read_only,
)
from evidframe.errors import PluginError
from evidframe.roles.features import TrainingData
from evidframe.roles.generator import BPAGenerator, SourceModel
from evidframe.roles.kinds import Out_co
from evidframe.roles.one_case import SPARE_FACTORS, batch_of, each_case
from evidframe.roles.sources import Sources
from evidframe.roles.supports import LogSupports, SupportMapping, SupportModel, normalized_supports
from evidframe.values.frames import Frame, Label
from evidframe.values.validation import Masses


@attrs.frozen
class SimpleMapping(SupportMapping[Out_co]):
    """A mapping from supports to masses, written for one case."""

    @abstractmethod
    def one_case(self, supports: Mapping[Label, float]) -> Masses:
        """The mass of each set of classes. The supports sum to 1, and the classes are numbered."""

    def formula(self, log_supports: Numbers) -> Assignment:
        frame, shape = Frame.of(range(len(log_supports))), log_supports.shape[1:]
        rows = normalized_supports(log_supports).reshape(frame.width, -1).T
        with without_underflow(frame.width + SPARE_FACTORS):
            cases = (dict(zip(frame, WideArray(row).to_python(), strict=True)) for row in rows)
            results = each_case(self.one_case, cases, shape)
        return batch_of(self, frame, results, shape)


@attrs.frozen
class SimpleSupport(SupportModel):
    """A support model, written for one value and one class."""

    @abstractmethod
    def one_case(self, value: float, sample: FloatArray) -> float:
        """How strongly a value supports the class whose training values are given."""

    def learn(self, data: TrainingData) -> LogSupports:
        return functools.partial(self._log_supports, _samples(data))

    def _log_supports(self, samples: list[list[FloatArray]], features: FloatArray) -> Numbers:
        supports = np.full((len(samples[0]), *features.T.shape), np.nan)
        for row, feature in np.argwhere(_usable(samples, features)).tolist():
            value = float(features[row, feature])
            found = [self.one_case(value, sample) for sample in samples[feature]]
            supports[:, feature, row] = self._numbers(found, (len(found),))
        if (supports < 0).any():
            raise self._fault("a negative support")
        with np.errstate(divide="ignore"):
            logs: FloatArray = np.log(supports)
        return logs


@attrs.frozen
class SimpleGenerator(BPAGenerator[Out_co]):
    """A generator with a source for each feature, written for one value."""

    @abstractmethod
    def one_case(self, value: float, samples: Mapping[Label, FloatArray]) -> Masses:
        """The mass of each set of classes, given each class's training values of the feature."""

    def learn(self, data: TrainingData) -> SourceModel[Out_co]:
        return _SampleSources(self, data.frame, data.names, _samples(data))


@attrs.frozen(eq=False)
class _SampleSources(SourceModel[Out_co]):
    generator: SimpleGenerator[Out_co]
    frame: Frame
    names: Sequence[str]
    samples: list[list[FloatArray]]

    def sources(self, features: FloatArray) -> Sources[Out_co]:
        generator, frame, present = self.generator, self.frame, _usable(self.samples, features).T
        by_class = [dict(zip(frame, samples, strict=True)) for samples in self.samples]
        results: list[Masses] = [
            generator.one_case(float(features[row, at]), by_class[at]) if flag else {frame.theta: 1}
            for (at, row), flag in np.ndenumerate(present)
        ]
        masses = batch_of(generator, frame, results, present.shape)
        try:
            batch = generator._mass(generator.gives, frame, masses, present.shape)
        except PluginError:  # find the first faulty case, to name it in the author's terms
            for (at, row), result in zip(np.ndindex(present.shape), results, strict=True):
                try:
                    generator._mass(generator.gives, frame, masses[at, row], ())
                except PluginError as error:
                    case = f"{features[row, at]} of {self.names[at]}"
                    raise PluginError(f"{error} For {case} it gave {result!r:.200}.") from None
            raise
        return Sources.from_batch(batch, present, self.names)


def _samples(data: TrainingData) -> list[list[FloatArray]]:
    """For each feature and class, the values that are not missing; all classes' if it has none."""
    classes, samples = data.by_class(), []
    for at, column in enumerate(data.features.T):
        own = [_observed(rows[:, at]) for rows in classes]
        samples.append([read_only(values if len(values) else _observed(column)) for values in own])
    return samples


def _observed(values: FloatArray) -> FloatArray:
    return values[~np.isnan(values)]


def _usable(samples: list[list[FloatArray]], features: FloatArray) -> BoolArray:
    usable: BoolArray = ~np.isnan(features) & np.array([len(each[0]) > 0 for each in samples])
    return usable
