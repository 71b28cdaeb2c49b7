"""For each role, a way in that needs no arrays and no bitmasks: override `one_case`.

These loop over the rows of a batch in Python. With `vectorized = True` they get many rows at once,
with arrays in place of floats.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import attrs
from numpy.typing import ArrayLike

from evidframe._storage import Assignment
from evidframe.arrays import (
    BoolArray,
    FloatArray,
    last_axis_first,
)
from evidframe.errors import EvidframeError, PluginError, TooLargeError
from evidframe.roles.decision import ScoringDecision
from evidframe.roles.kinds import In_contra, Mass, Out_co
from evidframe.roles.measure import PairwiseMeasure, ProbabilityTransform, SingleMeasure
from evidframe.roles.one_case import in_proportion, masses_by_row, numbers_by_row
from evidframe.roles.rule import CombinationRule
from evidframe.roles.selection import Selection
from evidframe.roles.step import Step
from evidframe.roles.weighting import Weighting
from evidframe.values.frames import FocalSet, Label, braces
from evidframe.values.mass_function import MassFunction
from evidframe.values.validation import Masses

MAX_TUPLES = 10**7


def focal_products(
    sources: Sequence[MassFunction],
) -> Iterator[tuple[tuple[FocalSet, ...], Any]]:  # Any: a float or a complex number
    """Every choice of one focal set from each source, with the product of their masses.

    Examples:
        >>> from evidframe import Frame, RealMass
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
class SimpleRule(CombinationRule[In_contra, Out_co]):
    """A combination rule, written for one case."""

    normalize: ClassVar[bool] = False
    """Whether to drop the empty set from the result and rescale the rest."""

    @abstractmethod
    def one_case(self, sources: Sequence[In_contra]) -> Masses | MassFunction:
        """The fused mass of each set, for one or more sources. It may raise TotalConflictError."""

    def formula(self, sources: Sequence[In_contra]) -> Assignment:
        fused = masses_by_row(self, self.one_case, sources, self.output_frame(sources[0].frame))
        return fused.normalized() if self.normalize else fused

    def _result(self, sources: Sequence[In_contra], fused: Assignment) -> Out_co:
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
        def scores(case: Sequence[In_contra]) -> object:
            return in_proportion(self.one_case(case))

        return last_axis_first(numbers_by_row(self, scores, sources, len(sources)))


@attrs.frozen
class SimpleStep(Step[In_contra]):
    """A step that changes each source by itself, written for one case."""

    @abstractmethod
    def one_case(self, mass: In_contra) -> Masses | MassFunction:
        """The new mass of each set. A setting in `per_source` holds just this source's value."""

    def formula(self, sources: Sequence[In_contra], present: BoolArray) -> Sequence[Assignment]:
        frame, everyone = self.output_frame(sources[0].frame), range(len(sources))

        def changed(at: int) -> Assignment:
            step = self.selected(Selection(everyone, [at])) if self.per_source else self
            return masses_by_row(step, lambda one: step.one_case(*one), [sources[at]], frame)

        return list(map(changed, everyone))


@attrs.frozen
class SimpleMeasure(SingleMeasure[In_contra]):
    """A measure of one mass function, written for one case."""

    @abstractmethod
    def one_case(self, mass: In_contra) -> ArrayLike:
        """The number."""

    def formula(self, mass: In_contra) -> ArrayLike:
        return numbers_by_row(self, lambda one: self.one_case(*one), [mass])


@attrs.frozen
class SimplePairwiseMeasure(PairwiseMeasure[In_contra]):
    """A measure of two mass functions, written for one case."""

    @abstractmethod
    def one_case(self, first: In_contra, second: In_contra) -> ArrayLike:
        """The number."""

    def formula(self, first: In_contra, second: In_contra) -> ArrayLike:
        return numbers_by_row(self, lambda pair: self.one_case(*pair), [first, second])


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


def _in_order(
    method: SimpleTransform[Mass] | SimpleDecision[Mass], mass: Mass, labels: Sequence[Label]
) -> FloatArray:
    known = set(labels)

    def listed(one: Sequence[Mass]) -> object:
        result = method.one_case(*one)
        if not (isinstance(result, Mapping) and known.issuperset(result)):
            raise method._fault(f"{result!r:.60} in place of a number for each of {braces(labels)}")
        return in_proportion([result.get(label, 0.0) for label in labels])

    return numbers_by_row(method, listed, [mass], len(labels))
