"""The four kinds of mass function: real or complex, in a closed or an open world."""

from __future__ import annotations

from typing import Self, TypeVar, final

import numpy as np

from evidframe._storage import Assignment
from evidframe.arrays import Complex, ComplexArray, Real, first_axis_last, unwrap
from evidframe.errors import KindError
from evidframe.values.frames import FocalSet, Frame, Hypothesis
from evidframe.values.mass_function import MassFunction
from evidframe.values.validation import TOLERANCE, Masses, Repair

_Mass = TypeVar("_Mass", bound=MassFunction)


class _RealValued(MassFunction):
    __slots__ = ()
    is_complex = False

    def mass(self, hypothesis: Hypothesis) -> Real:
        return self.assignment.on(self.frame.encode(hypothesis))

    def to_dict(self) -> dict[FocalSet, Real]:
        return super().to_dict()

    def _committed(self) -> Assignment:
        return self.assignment


class _ComplexValued(MassFunction):
    __slots__ = ()
    is_complex = True

    @classmethod
    def from_polar(
        cls,
        frame: Frame,
        masses: Masses,
        *,
        repair: Repair | None = None,
        tolerance: float = TOLERANCE,
    ) -> Self:
        """From a modulus and a phase in radians for each focal set."""
        values = {
            hypothesis: np.asarray(modulus) * np.exp(1j * np.asarray(phase))
            for hypothesis, (modulus, phase) in masses.items()
        }
        return cls(frame, values, repair=repair, tolerance=tolerance)

    def mass(self, hypothesis: Hypothesis) -> Complex:
        return self.assignment.on(self.frame.encode(hypothesis)) + 0j  # type: ignore[return-value]

    def to_dict(self) -> dict[FocalSet, Complex]:
        return super().to_dict()

    def to_polar(self) -> dict[FocalSet, tuple[Real, Real]]:
        """The modulus and the phase in radians of each focal set."""
        return {
            focal: (unwrap(np.asarray(np.abs(value))), unwrap(np.asarray(np.angle(value))))
            for focal, value in self.to_dict().items()
        }

    def cbet(self) -> ComplexArray:
        """CBet: each complex mass split equally within its set, with shape `(..., n)`."""
        return first_axis_last(self.frame.by_label(self._shares()))

    def _committed(self) -> Assignment:
        return self.assignment.with_amounts(abs(self.assignment.amounts)).rescaled()


@final
class RealMass(_RealValued):
    """Shafer's mass function: masses that are not negative, and none on the empty set."""

    __slots__ = ()
    is_open = False

    def to_open(self) -> OpenMass:
        """The same masses in an open world."""
        return widened(self, OpenMass)

    def to_complex(self) -> ComplexMass:
        """The same masses as complex numbers."""
        return widened(self, ComplexMass)


@final
class OpenMass(_RealValued):
    """Real masses in an open world, where mass on `()` says that the truth is outside the frame.

    Examples:
        >>> m = OpenMass(Frame.of(["a", "b"]), {(): 0.25, "a": 0.75})
        >>> m.bel("a"), m.pl(("a", "b")), m.bel(())
        (0.75, 0.75, 0.25)
    """

    __slots__ = ()
    is_open = True

    def to_complex(self) -> OpenComplexMass:
        """The same masses as complex numbers."""
        return widened(self, OpenComplexMass)

    def normalized(self) -> RealMass:
        """Close the world: drop the mass of the empty set and rescale the rest."""
        return RealMass.from_assignment(self.frame, self.assignment.normalized())


@final
class ComplexMass(_ComplexValued):
    """Complex masses that sum to 1. Their moduli need not, and may exceed 1.

    `bel`, `pl` and `commonality` are those of the commitment, so they are real.

    Examples:
        >>> m = ComplexMass(Frame.of(["a", "b"]), {"a": 0.5 + 0.5j, "b": 0.5 - 0.5j})
        >>> m.mass("a"), m.bel("a")
        ((0.5+0.5j), 0.5)
    """

    __slots__ = ()
    is_open = False

    def to_open(self) -> OpenComplexMass:
        """The same masses in an open world."""
        return widened(self, OpenComplexMass)

    def commitment(self) -> RealMass:
        """The moduli, scaled to sum to 1."""
        return RealMass.from_assignment(self.frame, self._committed())


@final
class OpenComplexMass(_ComplexValued):
    """Complex masses in an open world."""

    __slots__ = ()
    is_open = True

    def commitment(self) -> OpenMass:
        """The moduli, scaled to sum to 1."""
        return OpenMass.from_assignment(self.frame, self._committed())


KINDS: tuple[type[MassFunction], ...] = (RealMass, OpenMass, ComplexMass, OpenComplexMass)
"""The kinds of mass function, narrowest first."""


def narrowest_kind(*, is_open: bool, is_complex: bool) -> type[MassFunction]:
    """The kind of mass function with just these freedoms."""
    return next(k for k in KINDS if (k.is_open, k.is_complex) == (is_open, is_complex))


def holds(wide: type[MassFunction], narrow: type[MassFunction]) -> bool:
    """Whether every mass function of one kind can be written in another."""
    return wide.is_open >= narrow.is_open and wide.is_complex >= narrow.is_complex


def widened(mass: MassFunction, kind: type[_Mass]) -> _Mass:
    """The same masses as a kind that holds them."""
    if isinstance(mass, kind):
        return mass
    if not holds(kind, type(mass)):
        raise KindError(f"{type(mass).__name__} cannot be widened to {kind.__name__}.")
    return kind.from_assignment(mass.frame, mass.assignment)
