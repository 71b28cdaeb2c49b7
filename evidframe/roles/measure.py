"""The roles that turn masses into numbers: measures and probability transforms."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import blocks, elements
from evidframe.arrays import FloatArray, Real, first_axis_last, unwrap
from evidframe.errors import SettingError
from evidframe.roles.kinds import In_contra
from evidframe.roles.method import Method, Property
from evidframe.roles.rule import Shortcut
from evidframe.values.frames import Hypothesis


@attrs.frozen
class Measure(Method, Generic[In_contra]):
    """A number for one mass function or for a pair. Call it on the masses."""

    role = "measure"
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`
    arity: ClassVar[int]
    """How many mass functions it takes."""

    @abstractmethod
    def _evaluate(self, masses: Sequence[In_contra]) -> ArrayLike: ...

    def __call__(self, *masses: In_contra) -> Real:
        """A float for single masses, an array for batches."""
        if len(masses) != self.arity:
            wanted = ("one mass function", "two mass functions")[self.arity - 1]
            raise SettingError(f"{type(self).__name__} takes {wanted}, not {len(masses)}.")
        checked = self._sources(masses)
        return unwrap(self._numbers(self._evaluate(checked), checked[0].shape))


@attrs.frozen
class SingleMeasure(Measure[In_contra]):
    """A number for one mass function, such as an entropy. See also `SimpleMeasure`."""

    arity = 1

    @abstractmethod
    def formula(self, mass: In_contra) -> ArrayLike:
        """Numbers of the batch's shape."""

    def _evaluate(self, masses: Sequence[In_contra]) -> ArrayLike:
        return self.formula(*masses)


@attrs.frozen
class PairwiseMeasure(Measure[In_contra]):
    """A number for two mass functions, such as a distance. See also `SimplePairwiseMeasure`."""

    arity = 2

    @abstractmethod
    def formula(self, first: In_contra, second: In_contra) -> ArrayLike:
        """Numbers of the batch's shape. The two have one kind, one frame and one shape."""

    def matrix_formula(self, sources: Sequence[In_contra]) -> ArrayLike:
        """Numbers of shape `(sources, sources, *batch)`. Override it if pairs can share work."""
        count, shape = len(sources), sources[0].shape
        stacked = type(sources[0]).stack(sources)
        is_symmetric = Property.SYMMETRIC in self.properties
        pairs = np.ones((count, count), dtype=bool)
        firsts, seconds = (np.triu(pairs) if is_symmetric else pairs).nonzero()
        matrix = np.empty((count, count, *shape))
        for block in blocks(len(firsts), len(stacked.assignment.sets) * math.prod(shape)):
            i, j = firsts[block], seconds[block]
            matrix[i, j] = self._numbers(self.formula(stacked[i], stacked[j]), (len(i), *shape))
            if is_symmetric:
                matrix[j, i] = matrix[i, j]
        return matrix

    def matrix(self, sources: Sequence[In_contra]) -> FloatArray:
        """The measure between every two sources, with shape `(sources, sources, *batch)`."""
        sources = self._sources(sources)
        shape = (len(sources), len(sources), *sources[0].shape)
        return self._numbers(self.matrix_formula(sources), shape)

    def _evaluate(self, masses: Sequence[In_contra]) -> ArrayLike:
        return self.formula(*masses)


@attrs.frozen
class ProbabilityTransform(Method, Generic[In_contra]):
    """Turns a mass function into probabilities. Call it on the mass. See also `SimpleTransform`."""

    role = "transform"
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`
    shortcut: ClassVar[Shortcut | None] = None
    """The one summary that it depends on, if so. A pipeline that decides by it may skip fusing."""

    @abstractmethod
    def formula(self, mass: In_contra) -> ArrayLike:
        """Probabilities of the frame's atoms, with shape `(width, *batch)`."""

    def __call__(self, mass: In_contra) -> FloatArray:
        """The probability of each label, with shape `(..., n)` in frame order."""
        by_atom = self._by_atom(mass)
        return first_axis_last(mass.frame.by_label(by_atom))

    def probability(self, mass: In_contra, hypothesis: Hypothesis) -> Real:
        """The probability of any set, such as an intersection on a DSm frame."""
        by_atom = self._by_atom(mass)
        return unwrap(np.asarray(by_atom[elements(mass.frame.encode(hypothesis))].sum(axis=0)))

    def _by_atom(self, mass: In_contra) -> FloatArray:
        (mass,) = self._sources([mass])
        by_atom = self._numbers(self.formula(mass), (mass.frame.width, *mass.shape))
        if by_atom.min(initial=0) < 0 or np.abs(by_atom.sum(axis=0) - 1).max(initial=0) > 1e-9:
            raise self._fault("numbers that are negative or do not sum to 1")
        return by_atom
