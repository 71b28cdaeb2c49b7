"""The canonical decompositions of a mass function into simple ones, and the way back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, align, conjunction
from evidframe.arrays import BoolArray, FloatArray, Real, Shape, first_axis_last, unwrap
from evidframe.errors import InvalidMassError, SettingError, UndefinedError, in_rows
from evidframe.roles.kinds import In
from evidframe.roles.uniform import uniform
from evidframe.toolbox.checks import REAL, as_floats, require_real
from evidframe.toolbox.intersections import in_shape, on_lattice
from evidframe.toolbox.lattice import Lattice
from evidframe.toolbox.reals import Reals, doubles, largest, nonzero
from evidframe.toolbox.weight_equations import FAINT, evidence_in, factors_of
from evidframe.values.display import as_columns, format_number, in_reading_order
from evidframe.values.frames import FocalSet, Frame, Hypothesis
from evidframe.values.masses import OpenMass, RealMass
from evidframe.values.validation import encoded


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
    # Where a faint mass adds too little to a logarithm to show in it, this keeps its part.
    _faint: Assignment | None = attrs.field(default=None, init=False)

    @classmethod
    def of(  # Any, because the keys of a Mapping are invariant
        cls, frame: Frame, weights: Mapping[Any, ArrayLike], *, disjunctive: bool = False
    ) -> Self:
        """Build weights from a dictionary of sets and positive numbers. Other sets get 1."""
        logs: dict[Hypothesis, ArrayLike] = {}
        for hypothesis, given in weights.items():
            weight, mask = as_floats(given, "weights"), frame.encode(hypothesis)
            if mask == (0 if disjunctive else frame.full):
                raise SettingError(
                    f"A canonical decomposition gives no weight to {frame.describe(mask)}, so "
                    "leave that set out."
                )
            if (flawed := ~((weight > 0) & np.isfinite(weight))).any():
                raise SettingError(
                    f"The weight of {frame.describe(mask)} is {weight[flawed][0]:g}"
                    f"{in_rows(flawed)}, but a weight must be positive and finite."
                )
            logs[hypothesis] = np.log(weight)
        return cls(frame, encoded(frame, logs or {(): 0.0}), disjunctive)

    @classmethod
    def minimum(cls, weights: Sequence[Weights]) -> Self:
        """The smallest weight of each set, as the cautious and the bold rule take it."""
        if len({(each.frame, each.disjunctive) for each in weights}) != 1:
            raise SettingError(
                "To take their minimum, the weights must be on one frame, and must be either all "
                "conjunctive or all disjunctive."
            )
        frame, disjunctive = weights[0].frame, weights[0].disjunctive
        sets, logs = align([each.logs for each in weights])
        least = cls(frame, Assignment(frame.width, sets, -largest(-logs)[:, 0]), disjunctive)
        if parts := [each._faint for each in weights if each._faint is not None]:
            sets, own = align(parts)  # more evidence can only raise a mass against its supersets
            least._keep_faint(Assignment(frame.width, sets, largest(own)[:, 0]))
        return least

    def _keep_faint(self, own: Assignment) -> None:
        object.__setattr__(self, "_faint", own.broadcast_to(self.shape))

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
    r"""Split a mass function into simple ones whose conjunction gives it back.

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
    r"""Split a mass function into parts, each on ∅ and one other set, whose disjunction it is.

    $$v(A) = \prod_{B \subseteq A} b(B)^{(-1)^{|A| - |B| + 1}}, \qquad A \ne \emptyset$$

    See Denœux (2008), as for `conjunctive_weights`. Above 20 labels, the focal sets may have 4,096
    unions at most.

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

    Weights that were computed from masses give back even the smallest of them. A weight that
    you type has only 16 digits. So if a weight above 1 takes away all but about 1e-14 of a set's
    mass, that mass becomes zero.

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
    frame, shape, disjunctive = weights.frame, weights.shape, weights.disjunctive

    def refuse(mask: int, rows: BoolArray) -> NoReturn:
        culprit = frame.describe(mask ^ frame.full if disjunctive else mask)
        raise InvalidMassError(
            f"No mass function has these weights: {culprit} would have a negative "
            f"mass{in_rows(rows.reshape(shape))}."
        )

    parts = [weights.logs] if weights._faint is None else [weights.logs, weights._faint]
    lattice, numbers = on_lattice([_mirrored(part, disjunctive) for part in parts])
    least = numbers[:, 1:] if parts[1:] else None
    factors = factors_of(lattice, -numbers[:, :1], least=least, refuse=refuse)
    masses = in_shape(conjunction(factors) if factors[1:] else factors[0], shape)
    return kind.from_assignment(frame, _mirrored(masses, disjunctive).rescaled())


def with_least_weights(
    sources: Sequence[RealMass | OpenMass], *, disjunctive: bool = False
) -> OpenMass:
    """The mass function whose weight for each set is the smallest that any source has.

    This is the cautious rule, or with disjunctive weights the bold rule. It adds to the first
    source the evidence that the others have beyond it. That subtracts no masses, so no
    source's mass is lost for being small.

    Raises:
        UndefinedError: A source has no mass on Θ, or for disjunctive weights, none on ∅.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> with_least_weights([RealMass(frame, {"a": x, frame.theta: 1 - x}) for x in (0.5, 0.8)])
        OpenMass on {a, b}
          {a}  0.8
          Θ    0.2
    """
    sources = uniform(sources, (RealMass, OpenMass), "with_least_weights", may_mix=True)
    masses = [_mirrored(source.assignment, disjunctive) for source in sources]
    lattice, numbers = _with_weights(masses, disjunctive)
    fused = masses[0]
    if len(masses) > 1:
        evidence, _ = evidence_in(lattice, numbers)
        matters = doubles(evidence.own[:, :1]) < FAINT  # elsewhere the first outweighs a faint mass
        added = conjunction(factors_of(lattice, evidence.beyond_first(), matters=matters))
        fused = conjunction([fused, in_shape(added, fused.shape)])
    return OpenMass.from_assignment(sources[0].frame, _mirrored(fused.rescaled(), disjunctive))


def _decomposed(mass: RealMass | OpenMass, *, disjunctive: bool) -> Weights:
    require_real(mass, "A canonical decomposition")
    lattice, masses = _with_weights([_mirrored(mass.assignment, disjunctive)], disjunctive)
    evidence, is_faint = evidence_in(lattice, masses)

    def on_frame(numbers: Reals) -> Assignment:
        return _mirrored(in_shape(lattice.assignment(numbers), mass.shape), disjunctive)

    weights = Weights(mass.frame, on_frame(-evidence.total()), disjunctive)
    if np.count_nonzero(is_faint):
        weights._keep_faint(on_frame(evidence.own * is_faint))
    return weights


def _with_weights(sources: list[Assignment], disjunctive: bool) -> tuple[Lattice, Reals]:
    """The masses on a lattice, or an error if one of them has no weights."""
    lattice, masses = on_lattice(sources)
    if np.count_nonzero(defined := nonzero(masses[0])) < defined.size:
        rows = in_rows(~defined.all(axis=0).reshape(sources[0].shape))
        raise UndefinedError(
            f"Disjunctive weights need some mass on ∅, but there is none{rows}."
            if disjunctive
            else f"Conjunctive weights need some mass on Θ, but there is none{rows}. Discount "
            "the masses first, with a reliability just below 1."
        )
    return lattice, masses


def _mirrored(numbers: Assignment, disjunctive: bool) -> Assignment:
    """Disjunctive weights are the conjunctive weights of the masses on the complements."""
    return numbers.negated() if disjunctive else numbers
