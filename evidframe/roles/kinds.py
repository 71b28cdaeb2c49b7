"""Type variables for the kind of mass, and their meaning at run time."""

import typing
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import KINDS, ComplexMass, OpenComplexMass, OpenMass, RealMass

if TYPE_CHECKING:
    from typing_extensions import TypeVar
else:

    def TypeVar(*names_and_kinds, default=None, **options):  # noqa: D103 - `default` needs 3.13
        return typing.TypeVar(*names_and_kinds, **options)


Kinds: TypeAlias = tuple[type[MassFunction], ...]

Mass = TypeVar("Mass", bound=MassFunction)
In = TypeVar("In", bound=MassFunction, default=RealMass)
In_contra = TypeVar("In_contra", bound=MassFunction, contravariant=True, default=RealMass)
Out_co = TypeVar("Out_co", bound=MassFunction, covariant=True, default=RealMass)
Out = TypeVar("Out", bound=MassFunction)

# `Shared` is what several parts all take. Without a list of choices mypy would let them share no
# kind at all, and with one pyright would take the widest part's. Only mypy reads MYPY as true.
MYPY = False
if MYPY:
    Shared = TypeVar(
        "Shared",
        RealMass,
        OpenMass,
        ComplexMass,
        OpenComplexMass,
        RealMass | OpenMass,
        ComplexMass | OpenComplexMass,
        MassFunction,
    )
else:
    Shared = TypeVar("Shared", bound=MassFunction)

Kind = TypeVar("Kind", RealMass, OpenMass, ComplexMass, OpenComplexMass, default=RealMass)
"""Any one kind, for a method that gives back the kind that it takes."""


def kinds_in(annotation: object) -> Kinds:
    """The kinds that a class, a union or a type variable stands for."""
    if isinstance(annotation, typing.TypeVar):
        parts = annotation.__constraints__ or (annotation.__bound__,)
    else:
        parts = typing.get_args(annotation)
    if parts:
        named = {kind for part in parts for kind in kinds_in(part)}
        return tuple(kind for kind in KINDS if kind in named)
    if annotation is typing.Any:
        return KINDS
    return tuple(k for k in KINDS if isinstance(annotation, type) and issubclass(k, annotation))


def listed(kinds: Iterable[type]) -> str:
    """Kinds for a message."""
    return " or ".join(kind.__name__ for kind in kinds)
