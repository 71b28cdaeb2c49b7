"""What the four kinds of mass function have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import (
    Assignment,
    align,
    as_array,
    concatenate,
    pack_sets,
    stack,
    unpack_sets,
)
from evidframe.arrays import (
    FloatArray,
    Numbers,
    Real,
    RealOrComplex,
    Sets,
    Shape,
    first_axis_last,
    last_axis_first,
    unwrap,
)
from evidframe.errors import InvalidMassError, KindError, SettingError, UndefinedError, in_rows
from evidframe.text_table import TextTable, escape_html, escape_terminal
from evidframe.values import display
from evidframe.values.frames import FocalSet, Frame, Hypothesis
from evidframe.values.validation import TOLERANCE, Masses, Repair, as_numbers, encoded, validated

_MAX_SETS_SHOWN = 32
_Mass = TypeVar("_Mass", bound="MassFunction")


class MassFunction(ABC):
    """Masses on the subsets of a frame, summing to 1: one mass function, or a batch of them.

    It is immutable. Arrays as values make a batch, on which every operation broadcasts and a
    query gives an array in place of a number.

    Args:
        frame: The hypotheses.
        masses: A mass for each focal set. A set is a label or a collection of labels.
        repair: For masses that do not sum to 1: `"rescale"` divides by their sum, and
            `"remainder"` gives the rest to Θ. By default they are refused.
        tolerance: A sum this close to 1 counts as 1. No mass is dropped for being small.

    Examples:
        >>> from evidframe import RealMass
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m = RealMass(frame, {"a": 0.5, ("a", "b"): 0.25, frame.theta: 0.25})
        >>> m
        RealMass on {a, b, c}
          {a}     0.5
          {a, b}  0.25
          Θ       0.25
        >>> m.bel(("a", "b")), m.pl("b")
        (0.75, 0.5)
    """

    is_open: ClassVar[bool]
    """Whether the empty set may have mass."""
    is_complex: ClassVar[bool]
    """Whether the masses are complex numbers."""

    def __init_subclass__(cls) -> None:
        if kinds := [base.__name__ for base in cls.__bases__ if hasattr(base, "is_open")]:
            raise KindError(
                f"{cls.__name__} cannot derive from {kinds[0]}, because the four kinds of mass "
                "function are fixed. Use one of them, and put what is special into a method: "
                "limits = Limits(ordered_labels=True) says that the labels are ordered."
            )

    def __init__(
        self,
        frame: Frame,
        masses: Masses,
        *,
        repair: Repair | None = None,
        tolerance: float = TOLERANCE,
    ) -> None:
        assignment = validated(
            frame, encoded(frame, masses), self.is_open, self.is_complex, repair, tolerance
        )
        _set_frame(self, frame)
        _set_assignment(self, assignment)
        _set_shape(self, assignment.shape)

    @classmethod
    def from_assignment(
        cls,
        frame: Frame,
        assignment: Assignment,
        *,
        repair: Repair | None = None,
        tolerance: float = TOLERANCE,
    ) -> Self:
        """Check the result of a computation, and make it a mass function."""
        assignment = validated(frame, assignment, cls.is_open, cls.is_complex, repair, tolerance)
        self = _new(cls)  # `_trusted`, without the cost of a call
        _set_frame(self, frame)
        _set_assignment(self, assignment)
        _set_shape(self, assignment.shape)
        return self

    @classmethod
    def from_dense(
        cls,
        frame: Frame,
        masses: ArrayLike,
        *,
        repair: Repair | None = None,
        tolerance: float = TOLERANCE,
    ) -> Self:
        """From an array of shape `(..., 2**n)`, where bit `i` of the index is label `i`."""
        array = as_numbers(masses, lambda: "a subset")
        if array.shape[-1:] != (1 << frame.width,):
            raise InvalidMassError(
                f"The last axis needs 2^{frame.width} masses, one for each subset of {frame}, "
                f"but the array has shape {array.shape}."
            )
        assignment = Assignment.from_dense(last_axis_first(array).copy())
        return cls.from_assignment(frame, assignment, repair=repair, tolerance=tolerance)

    @classmethod
    def vacuous(cls, frame: Frame, shape: Shape = ()) -> Self:
        """Total ignorance: all mass on Θ."""
        return cls.from_assignment(frame, Assignment.vacuous(frame.width)).broadcast_to(shape)

    @classmethod
    def stack(cls, masses: Sequence[Self]) -> Self:
        """A batch with the given mass functions along a new first axis."""
        return cls._joined(masses, stack)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """One flat batch with the rows of several."""
        return cls._joined(batches, concatenate)

    @classmethod
    def _joined(cls, masses: Sequence[Self], join: Callable[[list[Self]], Assignment]) -> Self:
        if not len(masses):
            raise SettingError("There must be at least one mass function.")
        if others := {type(mass).__name__ for mass in masses if type(mass) is not cls}:
            raise KindError(f"A batch of {cls.__name__} cannot hold {', '.join(sorted(others))}.")
        frame = masses[0].frame
        return _trusted(cls, frame, join([mass.reordered(frame) for mass in masses]))

    if TYPE_CHECKING:  # at run time these are slots, which are quicker to read

        @property
        def frame(self) -> Frame:
            """The hypotheses."""

        @property
        def assignment(self) -> Assignment:
            """The masses on bitmasks, for writing formulas that work on whole batches."""

        @property
        def shape(self) -> Shape:
            """The shape of the batch; `()` for one mass function."""

    else:
        __slots__ = ("assignment", "frame", "shape")

        def __setattr__(self, name, value=None):
            raise AttributeError(f"A mass function is immutable, so its {name} cannot be changed.")

        __delattr__ = __setattr__

    @abstractmethod
    def mass(self, hypothesis: Hypothesis) -> RealOrComplex:
        """The mass of exactly this set."""

    @abstractmethod
    def _committed(self) -> Assignment:
        """The real masses that belief is made of."""

    def log_mass(self, hypothesis: Hypothesis) -> Real:
        """The natural logarithm of the modulus of a mass, which may be too small for a float."""
        return unwrap(self.assignment.amount_on(self.frame.encode(hypothesis)).log())

    def bel(self, hypothesis: Hypothesis) -> Real:
        """Belief: the mass of the non-empty subsets. That of ∅ is its own mass."""
        mask = self.frame.encode(hypothesis)
        return self._committed().within(mask) if mask else self._committed().on(0)

    def pl(self, hypothesis: Hypothesis) -> Real:
        """Plausibility: the mass of the sets that meet this one. That of ∅ is its own mass."""
        mask = self.frame.encode(hypothesis)
        return self._committed().meeting(mask) if mask else self._committed().on(0)

    def commonality(self, hypothesis: Hypothesis) -> Real:
        """The mass of the sets that contain this one."""
        return self._committed().containing(self.frame.encode(hypothesis))

    def contour(self) -> FloatArray:
        """The plausibility of each label, with shape `(..., n)` in frame order."""
        if self.frame.exclusive:
            return first_axis_last(self._committed().contour().array)
        masks = map(self.frame.encode, self.frame)  # not `pl`: a ruled-out label is not ∅
        return np.stack(list(map(self._committed().meeting, masks)), axis=-1)

    def pignistic(self) -> FloatArray:
        """BetP: each mass split equally within its set, with shape `(..., n)` in frame order.

        Complex masses give the moduli of CBet, scaled to sum to 1.

        Raises:
            UndefinedError: All the mass is on the empty set.
        """
        shares = self._shares() if self.is_open else self.assignment.shares()
        if self.is_complex:
            shares = np.abs(shares) / np.abs(shares).sum(axis=0)
        by_label = self.frame.by_label(shares)
        return by_label if by_label.ndim == 1 else first_axis_last(by_label)

    def _shares(self) -> Numbers:
        if not self.is_open:
            return self.assignment.shares()
        inside = self.assignment.without_empty()
        if not (defined := inside.total().nonzero).all():
            raise UndefinedError(f"BetP is undefined{in_rows(~defined)}: the mass of ∅ is 1.")
        return inside.rescaled().shares()

    def discount(self, *, reliability: ArrayLike) -> Self:
        """Keep a share of every mass, and give the rest to Θ. A reliability of 1 keeps all."""
        kept = checked_reliability(reliability)
        return _trusted(type(self), self.frame, self.assignment.discounted(kept))

    def to_dict(self) -> dict[FocalSet, Any]:  # Any: each kind says what its masses are
        """The mass of each focal set, smallest sets first."""
        masks, amounts = display.in_reading_order(self.assignment)
        values = amounts.array if self.shape else amounts.to_python()
        return dict(zip(map(self.frame.decode, masks), values, strict=True))

    def to_dense(self) -> Numbers:
        """The masses of all subsets, as `from_dense` takes them."""
        return first_axis_last(self.assignment.to_dense().array)

    def reordered(self, frame: Frame) -> Self:
        """The same masses on a frame that has the same labels in another order."""
        if frame is self.frame:
            return self
        assignment = self.assignment
        if frame != self.frame:
            origins = np.argsort(frame.bit_order_of(self.frame))

            def move(sets: Sets) -> Sets:
                return pack_sets(unpack_sets(sets, frame.width)[origins])

            assignment = assignment.map_sets(move)
        return _trusted(type(self), frame, assignment)

    def broadcast_to(self, shape: Shape) -> Self:
        """Repeat the masses to fill a batch."""
        return _trusted(type(self), self.frame, self.assignment.broadcast_to(shape))

    def rows(self) -> Iterator[Self]:
        """Each mass function of the batch, in row-major order."""
        return (_trusted(type(self), self.frame, row) for row in self.assignment.rows())

    def __getitem__(self, index: Any) -> Self:  # Any: whatever NumPy takes as an index
        if not self.shape or isinstance(index, str | frozenset):
            raise KindError("Indexing picks rows of a batch. For the mass of a set, use .mass().")
        return _trusted(type(self), self.frame, self.assignment[index])

    def __len__(self) -> int:
        if not self.shape:
            raise KindError("One mass function has no rows. For its focal sets, use .to_dict().")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return self.rows() if len(self.shape) == 1 else map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return True

    def isclose(self, other: MassFunction, *, rtol: float = 1e-9, atol: float = 1e-12) -> bool:
        """Whether the two have the same masses up to round-off, in every row."""
        values = align([self, other.reordered(self.frame)]).values
        return bool(np.allclose(values[:, 0], values[:, 1], rtol=rtol, atol=atol))

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        if self._identity() != other._identity():
            return False
        parts = align([self, other.reordered(self.frame)]).amounts.split()
        return all(np.array_equal(part[:, 0], part[:, 1]) for part in parts)

    def _identity(self) -> tuple[object, ...]:
        return self.shape, type(self.frame), frozenset(self.frame), self.frame.theta

    def __hash__(self) -> int:
        return hash((self._identity(), None if self.shape else frozenset(self.to_dict().items())))

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return _trusted, (type(self), self.frame, self.assignment)

    def table(self, digits: int = 4, *, polar: bool = False) -> TextTable:
        """The focal sets and masses, to export as LaTeX, Markdown, HTML or CSV.

        Of a batch it shows the first rows. `polar` writes modulus∠phase, in radians.
        """
        return display.tabulate(self.frame, self.assignment, digits, polar)

    def to_latex(self, digits: int = 4) -> str:
        """The table as a LaTeX `tabular`."""
        return self.table(digits).to_latex()

    def _preview(self) -> tuple[str, TextTable]:
        batch = f", a batch of shape {self.shape}" if self.shape else ""
        table = display.tabulate(self.frame, self.assignment, 4, False, _MAX_SETS_SHOWN)
        return f"{type(self).__name__} on {self.frame}{batch}", table

    def __repr__(self) -> str:
        title, table = self._preview()
        lines = [table.header, *table.rows] if self.shape else list(table.rows)
        return f"{escape_terminal(title)}\n{display.as_columns(lines)}"

    def _repr_html_(self) -> str:
        title, table = self._preview()
        return f"<p>{escape_html(title)}</p>\n{table.to_html()}"


_new = object.__new__
_set_frame, _set_assignment, _set_shape = (
    vars(MassFunction)[slot].__set__ for slot in ("frame", "assignment", "shape")
)


def _trusted(kind: type[_Mass], frame: Frame, assignment: Assignment) -> _Mass:
    mass = _new(kind)
    _set_frame(mass, frame)
    _set_assignment(mass, assignment)
    _set_shape(mass, assignment.shape)
    return mass


def checked_reliability(reliability: ArrayLike) -> Real:
    """Numbers from 0 to 1, or an error that names the first that is not."""
    if type(reliability) is float and 0.0 <= reliability <= 1.0:
        return reliability
    try:
        values = as_array(reliability).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise SettingError(f"A reliability is a number, not {reliability!r:.60}.") from None
    if (flawed := ~((values >= 0) & (values <= 1))).any():
        raise SettingError(
            f"A reliability lies between 0 and 1, but it is {values[flawed][0]:g}{in_rows(flawed)}."
        )
    return unwrap(values)
