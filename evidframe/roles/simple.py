"""For each role, a way in that needs no arrays and no bitmasks: override `one_case`.

These loop over the rows of a batch in Python, and masses reach them as ordinary floats.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import time
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, stack
from evidframe.arrays import (
    BoolArray,
    FloatArray,
    Numbers,
    Shape,
    last_axis_first,
    read_only,
)
from evidframe.errors import EvidframeError, PluginError, TooLargeError, TotalConflictError
from evidframe.roles.decision import ScoringDecision
from evidframe.roles.features import TrainingData
from evidframe.roles.generator import BPAGenerator, SourceModel, Sources
from evidframe.roles.kinds import In, In_contra, Mass, Out_co
from evidframe.roles.measure import PairwiseMeasure, ProbabilityTransform, SingleMeasure
from evidframe.roles.method import Method
from evidframe.roles.rule import CombinationRule
from evidframe.roles.supports import LogSupports, SupportMapping, SupportModel, normalized_supports
from evidframe.roles.weighting import Step, Weighting
from evidframe.values.frames import FocalSet, Frame, Label, braces
from evidframe.values.mass_function import MassFunction
from evidframe.values.validation import Masses, encoded

MAX_TUPLES = 10**7
_SECONDS_TO_JUDGE, _SECONDS_WORTH_A_WARNING = 3, 60
_Case = TypeVar("_Case")
_Result = TypeVar("_Result")


def focal_products(
    sources: Sequence[MassFunction],
) -> Iterator[tuple[tuple[FocalSet, ...], Any]]:  # Any: a float or a complex number
    """Every choice of one focal set from each source, with the product of their masses.

    Examples:
        >>> from evidframe import RealMass
        >>> m = RealMass(Frame.of(["a", "b"]), {"a": 0.25, "b": 0.75})
        >>> next(focal_products([m, m]))
        ((frozenset({'a'}), frozenset({'a'})), 0.0625)
    """
    tables = [source.to_dict() for source in sources]
    if (count := math.prod(map(len, tables))) > MAX_TUPLES:
        raise TooLargeError(
            f"{len(sources)} sources have about 10^{math.log10(count):.0f} tuples of focal sets, "
            f"and at most {MAX_TUPLES:,} are listed. Fuse two at a time with Sequential(rule), "
            "or write the rule on the batch primitives."
        )
    products = map(math.prod, itertools.product(*(table.values() for table in tables)))
    return zip(itertools.product(*tables), products, strict=True)


@attrs.frozen
class SimpleRule(CombinationRule[In, Out_co]):
    """A combination rule, written for one case."""

    normalize: ClassVar[bool] = False
    """Whether to drop the empty set from the result and rescale the rest."""

    @abstractmethod
    def one_case(self, sources: Sequence[In]) -> Masses | MassFunction:
        """The fused mass of each set, for one or more sources. It may raise TotalConflictError."""

    def formula(self, sources: Sequence[In]) -> Assignment:
        results = _each(self.one_case, _cases(sources), sources[0].shape)
        fused = _batch(self, self.output_frame(sources[0].frame), results, sources[0].shape)
        return fused.normalized() if self.normalize else fused

    def _result(self, sources: Sequence[In], fused: Assignment) -> Out_co:
        try:
            return super()._result(sources, fused)
        except PluginError as error:
            with contextlib.suppress(EvidframeError):
                super()._result(sources, fused.normalized())
                error.args = (f"{error} To drop ∅ and rescale, set `normalize = True`.",)
            raise


@attrs.frozen
class SimpleWeighting(Weighting[In_contra]):
    """A weighting, written for one case."""

    @abstractmethod
    def one_case(self, sources: Sequence[In_contra]) -> ArrayLike:
        """A score for each of two or more sources, on any scale."""

    def formula(self, sources: Sequence[In_contra]) -> ArrayLike:
        shape = sources[0].shape
        results = _each(self.one_case, _cases(sources), shape)
        return last_axis_first(_array(self, results, shape, len(sources)))


@attrs.frozen
class SimpleStep(Step[In_contra]):
    """A step that changes each source by itself, written for one case."""

    @abstractmethod
    def one_case(self, mass: In_contra) -> Masses | MassFunction:
        """The new mass of each set."""

    def formula(self, sources: Sequence[In_contra], present: BoolArray) -> Sequence[Assignment]:
        frame, shape = sources[0].frame, sources[0].shape
        return [_batch(self, frame, _each(self.one_case, m.rows(), shape), shape) for m in sources]


@attrs.frozen
class SimpleMeasure(SingleMeasure[In_contra]):
    """A measure of one mass function, written for one case."""

    @abstractmethod
    def one_case(self, mass: In_contra) -> ArrayLike:
        """The number."""

    def formula(self, mass: In_contra) -> ArrayLike:
        return _array(self, _each(self.one_case, mass.rows(), mass.shape), mass.shape)


@attrs.frozen
class SimplePairwiseMeasure(PairwiseMeasure[In_contra]):
    """A measure of two mass functions, written for one case."""

    @abstractmethod
    def one_case(self, first: In_contra, second: In_contra) -> ArrayLike:
        """The number."""

    def formula(self, first: In_contra, second: In_contra) -> ArrayLike:
        results = _each(lambda pair: self.one_case(*pair), _cases([first, second]), first.shape)
        return _array(self, results, first.shape)


@attrs.frozen
class SimpleTransform(ProbabilityTransform[In_contra]):
    """A probability transform, written for one case."""

    @abstractmethod
    def one_case(self, mass: In_contra) -> Mapping[Label, ArrayLike]:
        """The probability of each atom of the frame. One that is left out has none."""

    def formula(self, mass: In_contra) -> ArrayLike:
        return last_axis_first(_in_order(self, mass, mass.frame.atoms))


@attrs.frozen
class SimpleDecision(ScoringDecision[In_contra]):
    """A decision for the largest score, written for one case."""

    @abstractmethod
    def one_case(self, mass: In_contra) -> Mapping[Label, ArrayLike]:
        """The score of each label. One that is left out scores 0."""

    def scores(self, mass: In_contra) -> ArrayLike:
        return _in_order(self, mass, mass.frame.labels)


@attrs.frozen
class SimpleMapping(SupportMapping[Out_co]):
    """A mapping from supports to masses, written for one case."""

    @abstractmethod
    def one_case(self, supports: Mapping[Label, float]) -> Masses:
        """The mass of each set of classes. The supports sum to 1, and the classes are numbered."""

    def formula(self, log_supports: Numbers) -> Assignment:
        frame, shape = Frame.of(range(len(log_supports))), log_supports.shape[1:]
        rows = normalized_supports(log_supports).reshape(frame.width, -1).T.tolist()
        results = _each(self.one_case, (dict(zip(frame, row, strict=True)) for row in rows), shape)
        return _batch(self, frame, results, shape)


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
        masses = _batch(generator, frame, results, present.shape)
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


def _cases(sources: Sequence[Mass]) -> Iterator[Sequence[Mass]]:
    return zip(*(source.rows() for source in sources), strict=True)


def _each(
    one_case: Callable[[_Case], _Result], cases: Iterable[_Case], shape: Shape
) -> list[_Result]:
    results, conflicted = [], np.zeros(shape, dtype=bool)
    start = time.monotonic()
    for row, case in enumerate(cases):
        spent = time.monotonic() - start
        if spent > _SECONDS_TO_JUDGE and spent * conflicted.size > _SECONDS_WORTH_A_WARNING * row:
            start = math.inf  # once is enough
            warnings.warn(
                "one_case will take minutes or more on this batch. Write the method on the batch "
                "primitives; a rule over many sources can also fuse in pairs, as "
                "sequential:rule=NAME.",
                stacklevel=2,
            )
        try:
            results.append(one_case(case))
        except TotalConflictError:  # it knows nothing of the batch, whose other rows may be fine
            conflicted.flat[row] = True
        except Exception as error:
            place = f" in row {row}," if shape else ""
            error.add_note(f"one_case failed{place} on:\n{case!r}")
            raise
    if conflicted.any():
        raise TotalConflictError(conflicted)
    return results


def _array(method: Method, results: Sequence[object], shape: Shape, *each: int) -> FloatArray:
    """The results of all rows, which are numbers of the shape `each` if the author is right."""
    with contextlib.suppress(ValueError):  # the rows differ in shape
        if (array := np.array(results)).shape[1:] == each or not results:
            return method._numbers(array.reshape((*shape, *each)), (*shape, *each))
    wanted = f"a list of {each[0]} numbers" if each else "a number"
    odd = next((x for x in results if np.array(x, dtype=object).shape != each), results[0])
    raise method._fault(f"{odd!r:.60} in place of {wanted}")


def _in_order(
    method: SimpleTransform[Mass] | SimpleDecision[Mass], mass: Mass, labels: Sequence[Label]
) -> FloatArray:
    rows, known = [], set(labels)
    for result in _each(method.one_case, mass.rows(), mass.shape):
        if not (isinstance(result, Mapping) and known.issuperset(result)):
            raise method._fault(f"{result!r:.60} in place of a number for each of {braces(labels)}")
        rows.append([result.get(label, 0.0) for label in labels])
    return _array(method, rows, mass.shape, len(labels))


def _batch(
    method: Method, frame: Frame, results: Sequence[Masses | MassFunction], shape: Shape
) -> Assignment:
    rows = [_assignment(method, frame, result) for result in results]
    if not shape:
        return rows[0]
    if not rows:
        return Assignment.vacuous(frame.width).broadcast_to(shape)
    return stack(rows).take(np.arange(len(rows)).reshape(shape))


def _assignment(method: Method, frame: Frame, result: Masses | MassFunction) -> Assignment:
    try:
        if isinstance(result, MassFunction):
            return result.reordered(frame).assignment
        if hasattr(result, "items"):  # an empty one has kept no mass, as in a total conflict
            return encoded(frame, result if len(result) else {frame.theta: 0.0})
    except EvidframeError as error:
        raise method._fault(f"no valid masses. {error}") from error
    raise method._fault(f"{result!r:.60} in place of a dictionary from sets to masses")
