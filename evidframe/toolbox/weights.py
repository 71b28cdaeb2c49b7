r"""The canonical decompositions of a mass function into simple ones.

With $s(A) = q(A) - m(A)$, the mass of the strict supersets, the weights obey

$$-\ln w(A) = \ln(1 + m(A) / s(A)) + d(A),$$

where $d(A)$ depends on the supersets alone, and is zero unless $A$ is an intersection of them.
Both directions solve this from the largest sets down. Unlike a Möbius inversion of $\ln q$, that
keeps a small mass beside a large one, and needs no room for all $2^n$ subsets.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, WideArray, align
from evidframe.arrays import FloatArray, Real, Shape, first_axis_last, unwrap
from evidframe.errors import InvalidMassError, SettingError, UndefinedError, in_rows
from evidframe.roles.kinds import In
from evidframe.toolbox.checks import REAL, as_floats, require_real
from evidframe.toolbox.lattice import NEGLIGIBLE_DEFICIT, Lattice, on_lattice
from evidframe.toolbox.small_weights import few_entries, logs_of, masses_of
from evidframe.values.display import as_columns, format_number, in_reading_order
from evidframe.values.frames import FocalSet, Frame, Hypothesis
from evidframe.values.masses import OpenMass, RealMass
from evidframe.values.validation import encoded

_TINY = 1e-290


@attrs.frozen(eq=False, repr=False)
class Weights:
    """The weights of a canonical decomposition, single or batched. Most sets have a weight of 1.

    Attributes:
        frame: The hypotheses.
        logs: The natural logarithm of each weight that is not 1.
        disjunctive: Whether these are disjunctive weights rather than conjunctive ones.
    """

    frame: Frame
    logs: Assignment
    disjunctive: bool = False

    @classmethod
    def of(  # Any, because the keys of a Mapping are invariant
        cls, frame: Frame, weights: Mapping[Any, ArrayLike], *, disjunctive: bool = False
    ) -> Self:
        """From a positive weight for each of some sets."""
        logs: dict[Hypothesis, ArrayLike] = {}
        for hypothesis, given in weights.items():
            weight, mask = as_floats(given, "weights"), frame.encode(hypothesis)
            if mask == (0 if disjunctive else frame.full):
                raise SettingError(f"{frame.describe(mask)} has no weight; leave it out.")
            if (flawed := ~((weight > 0) & np.isfinite(weight))).any():
                raise SettingError(
                    f"The weight of {frame.describe(mask)} is {weight[flawed][0]:g}"
                    f"{in_rows(flawed)}, but a weight is positive and finite."
                )
            logs[hypothesis] = np.log(weight)
        return cls(frame, encoded(frame, logs or {(): 0.0}), disjunctive)

    @classmethod
    def minimum(cls, weights: Sequence[Weights]) -> Self:
        """The smallest weight of each set, as the cautious and the bold rule take it."""
        if len({(each.frame, each.disjunctive) for each in weights}) != 1:
            raise SettingError("A minimum needs weights of one sort, on one frame.")
        frame, disjunctive = weights[0].frame, weights[0].disjunctive
        small = [few for each in weights if (few := few_entries(each.logs)) is not None]
        if len(small) == len(weights):
            lowest = {x: min(few.get(x, 0.0) for few in small) for x in set().union(*small)}
            return cls(frame, Assignment.of(frame.width, dict(sorted(lowest.items()))), disjunctive)
        sets, logs = align([each.logs for each in weights])
        if logs.is_plain:
            least = WideArray(logs.array.min(axis=1))
        else:
            least = logs[:, 0]
            for at in range(1, len(weights)):
                is_less = logs[:, at] < least
                least = logs[:, at] * is_less + least * ~is_less
        return cls(frame, Assignment(frame.width, sets, least), disjunctive)

    @property
    def shape(self) -> Shape:
        """The shape of the batch."""
        return self.logs.shape

    def weight(self, hypothesis: Hypothesis) -> Real:
        """The weight of one set."""
        return unwrap(np.asarray(np.exp(self.logs.on(self.frame.encode(hypothesis)))))

    def to_dict(self) -> dict[FocalSet, Real]:
        """The weights that are not 1, smallest sets first."""
        masks, logs = in_reading_order(self.logs)
        weights = np.exp(logs.array)
        values = weights if self.shape else weights.tolist()
        return dict(zip(map(self.frame.decode, masks), values, strict=True))

    def to_dense(self) -> FloatArray:
        """The weights of all subsets, of shape `(..., 2**n)`, with 1 for the set that has none."""
        return first_axis_last(np.exp(self.logs.to_dense().array))

    def __repr__(self) -> str:
        title = f"{'Disjunctive' if self.disjunctive else 'Conjunctive'} weights on {self.frame}"
        if self.shape:
            return f"{title}, a batch of shape {self.shape}"
        lines: list[tuple[str, ...]] = [
            (self.frame.describe(self.frame.encode(focal)), format_number(float(weight)))
            for focal, weight in self.to_dict().items()
        ]
        return f"{title}\n{as_columns(lines)}".rstrip()


def conjunctive_weights(mass: RealMass | OpenMass) -> Weights:
    r"""The simple mass functions whose conjunction this is.

    $$w(A) = \prod_{B \supseteq A} q(B)^{(-1)^{|B| - |A| + 1}}, \qquad A \ne \Theta$$

    A weight below 1 is evidence for its set, and one above 1 retracts some. See Denœux (2008),
    *Conjunctive and disjunctive combination of belief functions induced by non distinct bodies
    of evidence*. Above 20 labels, the focal sets may have 4,096 intersections at most.

    Raises:
        UndefinedError: Θ has no mass.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> conjunctive_weights(RealMass(frame, {"a": 0.25, "b": 0.25, frame.theta: 0.5}))
        Conjunctive weights on {a, b}
          ∅    1.125
          {a}  0.6667
          {b}  0.6667
    """
    return _decomposed(mass, disjunctive=False)


def disjunctive_weights(mass: RealMass | OpenMass) -> Weights:
    r"""The mass functions, each on ∅ and one other set, whose disjunction this is.

    $$v(A) = \prod_{B \subseteq A} b(B)^{(-1)^{|A| - |B| + 1}}, \qquad A \ne \emptyset$$

    The source and the limit are those of `conjunctive_weights`.

    Raises:
        UndefinedError: ∅ has no mass.

    Examples:
        >>> disjunctive_weights(OpenMass(Frame.of(["a", "b"]), {(): 0.25, "a": 0.75}))
        Disjunctive weights on {a, b}
          {a}  0.25
    """
    return _decomposed(mass, disjunctive=True)


def from_weights(weights: Weights, *, kind: type[In] = REAL) -> In:
    """The mass function that has these conjunctive or disjunctive weights.

    A mass is lost only if its set is an intersection of other focal sets (for disjunctive
    weights, a union) that hold about 1e14 times as much: doubles cannot tell it from round-off.

    Raises:
        InvalidMassError: The weights imply a negative mass, or one on ∅ for a closed `kind`.

    Examples:
        >>> from_weights(Weights.of(Frame.of(["a", "b"]), {"a": 0.5, "b": 0.2}), kind=OpenMass)
        OpenMass on {a, b}
          ∅    0.4
          {a}  0.1
          {b}  0.4
          Θ    0.1
    """
    frame, shape = weights.frame, weights.shape
    flip = frame.full if weights.disjunctive else 0
    if (few := masses_of(weights.logs, flip)) is not None:
        return kind.from_assignment(frame, few.rescaled())
    lattice, (logs,) = on_lattice([weights.logs], flip)
    masses = whole = WideArray.exp(logs.array.sum(axis=0, keepdims=True))
    for level, at in lattice.lower_levels():
        above = lattice.above(masses, level)
        shift, noise = _shift(lattice, level, above / whole, logs)
        growth = _sum_or_zero(-logs[at], -shift, noise)
        if (negative := growth.array < -NEGLIGIBLE_DEFICIT - 1e3 * noise).any():
            culprit = frame.describe(lattice.first(at, negative) ^ flip)
            raise InvalidMassError(
                f"These weights are those of no mass function: {culprit} would have a negative "
                f"mass{in_rows(negative.any(axis=0).reshape(shape))}."
            )
        masses = WideArray.concatenate([masses, above * _expm1(growth)])
    return kind.from_assignment(frame, lattice.assignment(masses, shape, flip).rescaled())


def _decomposed(mass: RealMass | OpenMass, *, disjunctive: bool) -> Weights:
    require_real(mass, "A canonical decomposition")
    flip = mass.frame.full if disjunctive else 0
    if (few := logs_of(mass.assignment, flip)) is not None:
        return Weights(mass.frame, few, disjunctive)
    lattice, (masses,) = on_lattice([mass.assignment], flip)
    whole = masses[:1]
    if not whole.nonzero.all():
        rows = in_rows(~whole.nonzero.reshape(mass.shape))
        raise UndefinedError(
            f"Disjunctive weights need some mass on ∅, but there is none{rows}."
            if disjunctive
            else f"Conjunctive weights need some mass on Θ, but there is none{rows}. Discount "
            "the masses first, with a reliability just below 1."
        )
    logs = WideArray(np.zeros(whole.shape))
    for level, at in lattice.lower_levels():
        above = lattice.above(masses, level)
        shift, noise = _shift(lattice, level, above / whole, logs)
        level_logs = -_sum_or_zero(_log1p(masses[at] / above), shift, noise)
        logs = WideArray.concatenate([logs, level_logs])
    return Weights(mass.frame, lattice.assignment(logs, mass.shape, flip), disjunctive)


def _shift(
    lattice: Lattice, level: int, odds: WideArray, logs: WideArray
) -> tuple[FloatArray, FloatArray]:
    """$d(A)$ on a level, from $s(A) / m(Θ)$ and the weights above, and a bound on its error."""
    at = lattice.levels[level]
    known = logs[: at.start].array
    shift = odds.log() + lattice.above(WideArray(known), level).array
    noise = lattice.round_off[at] * (1 + lattice.above(WideArray(np.abs(known)), level).array)
    is_real = np.abs(shift) > noise
    return shift * is_real, noise * is_real


def _sum_or_zero(exact: WideArray, inexact: FloatArray, noise: FloatArray) -> WideArray:
    total = exact + inexact
    return total * (np.abs(total.array) >= noise)


def _log1p(x: WideArray) -> WideArray:
    if x.is_plain:
        return WideArray(np.log1p(x.array))
    is_tiny = x.log() < math.log(_TINY)
    with np.errstate(under="ignore"):
        return x * is_tiny + np.logaddexp(0, x.log()) * ~is_tiny


def _expm1(x: WideArray) -> WideArray:
    """`exp(x) - 1`, or 0 where that is negative."""
    plain = np.maximum(x.array, 0)
    if x.is_plain and plain.max(initial=0) < 700:
        return WideArray(np.expm1(plain))
    is_tiny = (plain < _TINY) & (x > 0)
    return x * is_tiny + WideArray.exp(plain) * (-np.expm1(-plain) * ~is_tiny)
