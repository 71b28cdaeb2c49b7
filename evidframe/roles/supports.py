"""The two halves of a feature-wise generator: values to supports, and supports to masses."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment
from evidframe.arrays import BoolArray, FloatArray, Numbers, last_axis_first
from evidframe.errors import DataError
from evidframe.roles.features import TrainingData
from evidframe.roles.kinds import Out_co
from evidframe.roles.method import Method
from evidframe.roles.sources import Sources
from evidframe.values.frames import Frame
from evidframe.values.masses import RealMass

_LOG_FLOOR = -700.0
_LARGEST = np.finfo(float).max

LogSupports: TypeAlias = Callable[[FloatArray], Numbers]
"""From `(rows, features)` to natural logarithms of shape `(classes, features, rows)`.

Minus infinity is no support. NaN for a feature of a row, in all classes, makes that source absent.
"""


@attrs.frozen
class SupportModel(Method):
    """Learns how strongly a value of one feature supports each class. See also `SimpleSupport`."""

    role = "support"
    starts_from = "table"

    @property
    def uses_row_weights(self) -> bool:
        """Whether `learn` reads `data.weights`; see `BPAGenerator.uses_row_weights`."""
        return False

    @abstractmethod
    def learn(self, data: TrainingData) -> LogSupports:
        """Fit each feature. The result must be picklable, and return a new array on each call."""


@attrs.frozen
class SupportMapping(Method, Generic[Out_co]):
    """Turns a support for each class into a mass function. See also `SimpleMapping`."""

    role = "mapping"
    starts_from = "supports"
    _gives = Out_co  # type: ignore[misc]  # see `Method._takes`

    @property
    def gives(self) -> type[Out_co]:
        """The kind of its masses."""
        return self.output_kind(RealMass)  # type: ignore[return-value]  # `Out_co`, at run time

    def focal_sets(self, classes: int) -> int:
        """About how many focal sets a mass function has; see `BPAGenerator.focal_sets`."""
        return classes

    @abstractmethod
    def formula(self, log_supports: Numbers) -> Assignment:
        """Masses from logarithms of shape `(classes, *batch)`, not normalised and never NaN."""

    def masses(self, frame: Frame, supports: ArrayLike) -> Out_co:
        """The masses for supports of shape `(..., n)`, in frame order."""
        return self.from_logs(frame, logs_of_supports(supports))

    def from_logs(self, frame: Frame, log_supports: Numbers) -> Out_co:
        """The masses for logarithms of shape `(n, *batch)`; vacuous where they are NaN."""
        if len(log_supports) != frame.width:
            raise DataError(f"There are {len(log_supports)} supports for the labels {frame}.")
        if (absent := np.isnan(log_supports[0])).any():
            masses = self.formula(np.where(absent, 0.0, log_supports))
            masses = masses.where(~absent, Assignment.vacuous(frame.width))
        else:
            masses = self.formula(log_supports)
        return self._mass(self.gives, frame, masses, log_supports.shape[1:])


def way_into_generator(methods: Iterable[type]) -> str:
    """A sentence on how to use the first of some methods that is half of a generator, if any is."""
    for method in methods:
        if issubclass(method, SupportModel | SupportMapping):
            name = getattr(method, "name", "NAME")
            return f" Give it to a generator, as in ode:{method.role}={name}."
    return ""


def logs_of_supports(supports: ArrayLike) -> Numbers:
    """Turn supports `(..., n)` as people give them into logarithms `(n, ...)`."""
    array = np.asarray(supports)
    is_numeric = array.ndim > 0 and array.dtype.kind in "biufc"
    if not (is_numeric and np.isfinite(array).all() and (np.iscomplex(array) | (array >= 0)).all()):
        raise DataError("Supports are finite numbers that are not negative, one for each label.")
    with np.errstate(divide="ignore"):
        logs: Numbers = np.log(last_axis_first(array) + 0.0)
    return logs


def normalized_supports(log_supports: FloatArray) -> FloatArray:
    """Supports that sum to 1 along the first axis; equal ones where no class has any.

    None falls below `exp(-700)` of the largest. A value far from a narrow class gives logarithms
    such as -1e19, and without the floor that one feature would overrule all the others.
    """
    top = log_supports.max(axis=0).clip(-_LARGEST, np.inf)  # clip is quicker than maximum
    supports: FloatArray = log_supports - top
    np.exp(supports.clip(_LOG_FLOOR, 0, out=supports), out=supports)
    supports /= supports.sum(axis=0)
    return supports


@attrs.frozen(eq=False)
class SupportSources(Generic[Out_co]):
    """The fitted model of a feature-wise generator: each feature is one source.

    Attributes:
        frame: The classes.
        names: The name of each feature.
        parts: Groups of features, each with its fitted support model.
        mapping: Turns the supports into masses.
    """

    frame: Frame
    names: Sequence[str]
    parts: Sequence[tuple[BoolArray, LogSupports]]
    mapping: SupportMapping[Out_co]

    def log_supports(self, features: FloatArray) -> Numbers:
        """Logarithms of shape `(classes, features, rows)`; NaN where a source is absent."""
        if len(self.parts) == 1:
            return self.parts[0][1](features)
        logs = np.concatenate([model(features[:, group]) for group, model in self.parts], axis=1)
        places = np.concatenate([np.flatnonzero(group) for group, _ in self.parts])
        return logs[:, np.argsort(places)]

    def sources(self, features: FloatArray) -> Sources[Out_co]:
        """A source for each feature."""
        return self.sources_from(self.log_supports(features))

    def sources_from(self, log_supports: Numbers) -> Sources[Out_co]:
        """The sources for given log supports, such as perturbed ones."""
        batch = self.mapping.from_logs(self.frame, log_supports)
        return Sources.from_batch(batch, ~np.isnan(log_supports[0]), self.names)
