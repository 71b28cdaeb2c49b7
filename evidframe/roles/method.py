"""What every method has: a name, a citation, claims, settings, and the kinds that it takes."""

from __future__ import annotations

import enum
import traceback
import typing
from abc import ABC
from collections.abc import Sequence
from typing import ClassVar, Literal

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, as_array
from evidframe.arrays import FloatArray, Shape
from evidframe.errors import FrameError, InvalidMassError, PluginError, in_rows
from evidframe.roles.inheritance import drop_stale_claims
from evidframe.roles.kinds import Kinds, Mass, kinds_in
from evidframe.roles.limits import Limits
from evidframe.roles.uniform import LISTS, Given, uniform
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import KINDS, RealMass

_ROUND_OFF = 1e-12


class Property(enum.Flag):
    """What a method may claim. Join claims with `|`; `evidframe.testing` checks each."""

    COMMUTATIVE = enum.auto()
    """A rule: the order of the sources does not matter."""
    ASSOCIATIVE = enum.auto()
    """A rule: fusing in groups gives the same as fusing all at once."""
    IDEMPOTENT = enum.auto()
    """A rule: a source fused with itself is unchanged."""
    VACUOUS_NEUTRAL = enum.auto()
    """A rule: adding a vacuous source to any others changes nothing."""
    NON_NEGATIVE = enum.auto()
    """A measure: it is never below 0."""
    AT_MOST_ONE = enum.auto()
    """A measure: it is never above 1."""
    SYMMETRIC = enum.auto()
    """A pairwise measure: swapping the two changes nothing."""
    ZERO_ON_EQUAL = enum.auto()
    """A pairwise measure: it is 0 between a mass function and itself."""
    TRIANGLE_INEQUALITY = enum.auto()
    """A pairwise measure: no detour is shorter."""
    KEEPS_BAYESIAN = enum.auto()
    """A transform: masses on single labels are their own probabilities."""
    WITHIN_BELIEF_INTERVAL = enum.auto()
    """A transform: each probability lies between belief and plausibility."""


@attrs.frozen
class Method(ABC):
    """Base of the roles. A method is a frozen attrs class whose fields are its settings.

    The kinds in its class statement, as in `CombinationRule[RealMass, OpenMass]`, serve mypy and
    the checks at run time alike. Without them it takes and gives `RealMass`.

    A subclass that overrides any part of its parent's formula inherits neither the parent's
    `properties` nor its faster paths, such as a `shortcut`. It may state them again.
    """

    name: ClassVar[str]
    """The name in the registry, in snake case."""
    citation: ClassVar[str] = ""
    """Where the method was published."""
    properties: ClassVar[Property] = Property(0)
    """What the method claims."""
    role: ClassVar[str]
    """The part of the registry that holds it, such as `"rule"`."""
    limits: ClassVar[Limits | None] = None
    """The inputs that the method is not made for."""
    starts_from: ClassVar[Literal["masses", "supports", "table"]] = "masses"
    """What its role works on: mass functions, a support for each class, or a table of data."""
    arity: ClassVar[int | None] = None
    """How many mass functions its role takes at a time; None for any number."""
    vectorized: ClassVar[bool] = False
    """Whether `one_case` also works with arrays in place of floats, and so on many rows at once."""
    declared_kinds: ClassVar[Kinds] = ()
    """The kinds that the class takes, or, for a role that takes no masses, those it gives."""

    # A role sets these to its type variables, which mypy allows only as types. Each subclass then
    # gets the kinds that its class statement puts in their place.
    _takes: ClassVar[object] = None
    _gives: ClassVar[object] = None
    _fixed_output: ClassVar[type[MassFunction] | None] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        init = None if "__attrs_attrs__" in vars(cls) else vars(cls).get("__init__")
        if init and "__attrs_init__" not in init.__code__.co_names:
            raise PluginError(
                f"{cls.__name__} defines __init__. Put @attrs.frozen on the class instead, and "
                "declare each setting as a field, as in `alpha: float = 0.5`."
            )
        for base in vars(cls).get("__orig_bases__", cls.__bases__):
            parent = typing.get_origin(base) or base
            if issubclass(parent, Method) and (variables := vars(parent).get("__parameters__")):
                arguments = typing.get_args(base) or [RealMass] * len(variables)
                given = dict(zip(variables, arguments, strict=True))
                cls._takes = given.get(parent._takes, parent._takes)
                cls._gives = given.get(parent._gives, parent._gives)
        cls.declared_kinds = kinds_in(cls._takes or cls._gives)
        cls._fixed_output = next((kind for kind in KINDS if kind is cls._gives), None)
        drop_stale_claims(cls)

    @property
    def accepts(self) -> Kinds:
        """The kinds that this method takes. One that wraps another overrides it."""
        return self.declared_kinds

    def output_kind(self, kind: type[MassFunction]) -> type[MassFunction]:
        """The kind that it gives for input of a kind."""
        return self._fixed_output or kind

    @property
    def takes_any_frames(self) -> bool:
        """Whether the sources may be on different frames, which the method then joins itself."""
        return False

    def _sources(self, sources: Given[Mass]) -> Sequence[Mass]:
        """The sources with one kind, one frame and one shape."""
        masses = list(sources.values()) if type(sources) is dict else sources
        if isinstance(masses, LISTS) and masses and (kind := type(masses[0])) in self.accepts:
            frame, shape = masses[0].frame, masses[0].shape
            for source in masses:
                if type(source) is not kind or source.frame is not frame or source.shape != shape:
                    break
            else:
                if self.limits is None:
                    return masses
        masses = self._made_uniform(sources)
        if self.limits is not None:
            self.limits.enforce(type(self).__name__, len(masses[0].frame), len(masses))
        return masses

    def _made_uniform(self, sources: Given[Mass]) -> Sequence[Mass]:
        may_mix, who = not getattr(self._takes, "__constraints__", ()), type(self).__name__
        return uniform(
            sources, self.accepts, who, may_mix=may_mix, keep_frames=self.takes_any_frames
        )

    def _mass(self, kind: type[Mass], frame: Frame, result: Assignment, shape: Shape) -> Mass:
        """What a formula returned, as a mass function, or an error that blames this method."""
        if not isinstance(result, Assignment):
            raise self._fault(f"{type(result).__name__} in place of an Assignment")
        try:
            mass = kind.from_assignment(frame, result)
        except (InvalidMassError, FrameError) as error:
            if not result.is_complex:  # `1 - K` can round to just below 0
                with np.errstate(invalid="ignore"):
                    rounded = (result.amounts < 0) & (result.values > -_ROUND_OFF)
                if rounded.any():
                    return self._mass(kind, frame, result.keep(~rounded), shape)
            cause = str(error).partition(". ")[0]  # the advice that follows is for typed masses
            raise self._fault(f"no valid {kind.__name__}. {cause}") from error
        if result.shape == shape:
            return mass
        if result.shape:
            raise self._fault(f"a batch of shape {result.shape} in place of {shape}")
        return mass.broadcast_to(shape)

    def _numbers(self, result: ArrayLike, shape: Shape) -> FloatArray:
        """What a formula returned, as finite real numbers, or an error that blames this method."""
        array = as_array(result)
        if array.dtype.kind not in "biuf":
            raise self._fault(f"{result!r:.60} in place of real numbers")
        if array.shape != shape:
            raise self._fault(f"numbers of shape {array.shape} in place of {shape}")
        if not (finite := np.isfinite(array)).all():
            raise self._fault(f"{array[~finite][0]}{in_rows(~finite)}")
        return array.astype(float, copy=False)

    def _fault(self, what: str) -> PluginError:
        return PluginError(f"{type(self).__name__} returned {what.rstrip('.')}.")


def described(error: Exception) -> str:
    """An unforeseen error, with its line if it arose in someone's own method."""
    frames = list(traceback.walk_tb(error.__traceback__))
    own = {
        frame.f_code.co_filename
        for frame, _ in frames
        if isinstance(frame.f_locals.get("self"), Method)
        and not frame.f_globals.get("__name__", "").startswith("evidframe.")
    }
    lines = [(frame.f_code.co_filename, line) for frame, line in frames]
    places = [f" ({file}, line {line})" for file, line in lines if file in own]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}"
