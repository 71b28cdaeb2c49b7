"""The roles that turn masses into numbers: measures and probability transforms."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, Generic, Literal

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import as_array, blocks, elements, filled
from evidframe.arrays import FloatArray, Real, first_axis_last, unwrap
from evidframe.errors import SettingError, TooLargeError, require_choice
from evidframe.roles.kinds import In_contra
from evidframe.roles.method import Method, Property
from evidframe.roles.rule import Shortcut
from evidframe.values.decision import is_short_vector
from evidframe.values.frames import Hypothesis
from evidframe.values.mass_function import MassFunction

_SOURCES_AT_A_TIME = 512
_NUMBERS_AT_A_TIME = 2**20
_MAX_MATRIX_BYTES = 2**32
_SUM_ERROR = 1e-9
_SUMMARIES = {"sum": (np.add, 0.0), "max": (np.maximum, -math.inf)}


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
        if self.arity == 2 or type(masses[0]) not in self.accepts or self.limits:
            masses = tuple(self._sources(masses))
        value, shape = self._evaluate(masses), masses[0].shape
        if isinstance(value, float) and not shape and math.isfinite(value):
            return float(value)  # type: ignore[return-value]  # see `Real`
        return unwrap(self._numbers(value, shape))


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
            found = self._numbers(self.formula(stacked[i], stacked[j]), (len(i), *shape))
            matrix = filled(matrix, (i, j), found)
            if is_symmetric:
                matrix[j, i] = found
        return matrix

    def matrix(self, sources: Sequence[In_contra]) -> FloatArray:
        """The measure between every two sources, with shape `(sources, sources, *batch)`."""
        sources = self._sources(sources)
        count, shape = len(sources), sources[0].shape
        if _fits_one_block(sources):
            return self._checked_matrix(sources)
        if (size := 8 * count**2 * math.prod(shape)) > _MAX_MATRIX_BYTES:
            raise TooLargeError(
                f"The matrix of {count:,} sources would take {size / 2**30:,.1f} GiB, and the "
                f"limit is {_MAX_MATRIX_BYTES // 2**30} GiB. Pass fewer sources or rows at a time, "
                "or use to_others(), which sums each source's measures without keeping the matrix."
            )
        matrix = np.empty((count, count, math.prod(shape)))
        for firsts, seconds, rows, block in self._blocks(sources):
            matrix = filled(matrix, (firsts, seconds, rows), block)
        return matrix.reshape(count, count, *shape)

    def to_others(
        self, sources: Sequence[In_contra], summary: Literal["sum", "max"] = "sum"
    ) -> FloatArray:
        """For each source, the sum or the largest of its measures to all the other sources.

        The result has the shape `(sources, *batch)`. It is computed in blocks, so it serves where
        the whole `matrix` would not fit in memory.
        """
        if summary not in _SUMMARIES:
            require_choice("summary", summary, tuple(_SUMMARIES))
        sources, (join, nothing) = self._sources(sources), _SUMMARIES[summary]
        if _fits_one_block(sources):
            matrix = _with_diagonal(self._checked_matrix(sources), nothing)
            joined: FloatArray = join.reduce(matrix, axis=1)
            return joined
        count, shape = len(sources), sources[0].shape
        joined = np.full((count, math.prod(shape)), nothing)
        for firsts, seconds, rows, block in self._blocks(sources):
            others = _with_diagonal(block, nothing) if firsts == seconds else block
            so_far = join(joined[firsts, rows].copy(), join.reduce(others, axis=1))
            joined = filled(joined, (firsts, rows), so_far)
        return joined.reshape(count, *shape)

    def _checked_matrix(self, sources: Sequence[In_contra]) -> FloatArray:
        shape = (len(sources), len(sources), *sources[0].shape)
        return self._numbers(self.matrix_formula(sources), shape)

    def _blocks(
        self, sources: Sequence[In_contra]
    ) -> Iterator[tuple[slice, slice, slice, FloatArray]]:
        """Pieces that cover the matrix once, each with its sources and its flattened rows."""
        count, shape = len(sources), sources[0].shape
        is_one_group = count <= _SOURCES_AT_A_TIME
        size = count if is_one_group else _SOURCES_AT_A_TIME // 2
        groups = [slice(start, start + size) for start in range(0, count, size)]
        places = np.arange(math.prod(shape))
        for rows in blocks(len(places), _numbers_in_a_row(sources), _NUMBERS_AT_A_TIME):
            index = rows if len(shape) == 1 else shape and np.unravel_index(places[rows], shape)
            part = [source[index] for source in sources] if shape else list(sources)
            if is_one_group:
                yield groups[0], groups[0], rows, self._flat_matrix(part)
            for i, j in itertools.combinations(range(len(groups)), 2):
                first, second = groups[i], groups[j]
                both = self._flat_matrix(part[first] + part[second])
                yield first, second, rows, both[:size, size:]
                yield second, first, rows, both[size:, :size]
                if i == 0:  # each group's own block comes with its first pairing
                    yield second, second, rows, both[size:, size:]
                if j == 1:
                    yield first, first, rows, both[:size, :size]

    def _flat_matrix(self, sources: Sequence[In_contra]) -> FloatArray:
        matrix = self._checked_matrix(sources)
        return matrix if sources[0].shape else matrix[..., None]

    def _evaluate(self, masses: Sequence[In_contra]) -> ArrayLike:
        return self.formula(*masses)


def _numbers_in_a_row(sources: Sequence[MassFunction]) -> int:
    """About how many numbers it takes to compare the sources in one row of their batch."""
    count, first = min(len(sources), _SOURCES_AT_A_TIME), sources[0]
    longest = max(len(source.assignment.sets) for source in sources)
    return count * max(count, min(count * longest, 1 << first.frame.width))


def _fits_one_block(sources: Sequence[MassFunction]) -> bool:
    rows = math.prod(sources[0].shape)
    return len(sources) <= _SOURCES_AT_A_TIME and (
        rows <= 1 or rows * _numbers_in_a_row(sources) <= _NUMBERS_AT_A_TIME
    )


def _with_diagonal(matrix: FloatArray, value: float) -> FloatArray:
    """A copy with another diagonal. Subtracting the diagonal would lose a small sum."""
    count, matrix = len(matrix), matrix.copy()
    matrix.reshape(count * count, *matrix.shape[2:])[:: count + 1] = value
    return matrix


@attrs.frozen
class ProbabilityTransform(Method, Generic[In_contra]):
    """Turns a mass function into probabilities. Call it on the mass. See also `SimpleTransform`."""

    role = "transform"
    arity = 1
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`
    shortcut: ClassVar[Shortcut | None] = None
    """BetP or the contour, if it needs nothing else. A pipeline may then skip fusing."""

    @abstractmethod
    def formula(self, mass: In_contra) -> ArrayLike:
        """Probabilities of the frame's atoms, with shape `(width, *batch)`."""

    def __call__(self, mass: In_contra) -> FloatArray:
        """The probability of each label, with shape `(..., n)` in frame order."""
        by_atom = self._by_atom(mass)
        by_label = mass.frame.by_label(by_atom)
        return first_axis_last(by_label) if mass.shape else by_label

    def probability(self, mass: In_contra, hypothesis: Hypothesis) -> Real:
        """The probability of any set, such as an intersection on a DSm frame."""
        by_atom = self._by_atom(mass)
        return unwrap(as_array(by_atom[elements(mass.frame.encode(hypothesis))].sum(axis=0)))

    def _by_atom(self, mass: In_contra) -> FloatArray:
        if type(mass) not in self.accepts or self.limits:
            (mass,) = self._sources([mass])
        result, shape = self.formula(mass), (mass.frame.width, *mass.shape)
        if not mass.shape and is_short_vector(result, shape[0]):
            values = result.tolist()
            if min(values) >= 0 and abs(sum(values) - 1) <= _SUM_ERROR:
                return result
        by_atom = self._numbers(result, shape)
        gap = np.abs(by_atom.sum(axis=0) - 1).max(initial=0)
        if by_atom.min(initial=0) < 0 or gap > _SUM_ERROR:
            raise self._fault("numbers that are negative or do not sum to 1")
        return by_atom
