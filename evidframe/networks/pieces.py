"""What a user states about a few variables: evidence, relations, joint masses and gates."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeGuard

import attrs

from evidframe.errors import FrameError, InvalidMassError, KindError, SettingError, TooLargeError
from evidframe.values.frames import Frame, Hypothesis, Label
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import RealMass
from evidframe.values.products import ProductFrame
from evidframe.values.validation import TOLERANCE, Masses

MAX_RELATION_CELLS = 2**20
NO, YES = "no", "yes"
_ROUND_OFF = 1e-12

Cells: TypeAlias = tuple[tuple[Label, ...], ...] | Literal["all"]
"""A focal set: each cell has a label for each variable, and "all" stands for every cell."""
Focal: TypeAlias = tuple[tuple[Cells, float], ...]
Given: TypeAlias = tuple[tuple[str, Label], ...]


@attrs.frozen
class Joint:
    """Masses on the cells of some variables, which hold where others have the `given` labels."""

    name: str
    variables: tuple[str, ...]
    focal: Focal
    given: Given = ()


@attrs.frozen
class Gate:
    """An output that is "yes" exactly when at least `k` of the inputs are."""

    name: str
    output: str
    inputs: tuple[str, ...]
    k: int


@attrs.frozen
class Pending:
    """A `Joint` whose cells can be listed only once the frames of its variables are known."""

    name: str
    variables: tuple[str, ...]
    focal: Callable[[Sequence[Frame]], Focal]
    given: Given = ()


Piece: TypeAlias = Joint | Gate | Pending
"""One independent piece of evidence in a network."""


def evidence(
    variable: str,
    masses: Masses | RealMass | Hypothesis,
    *,
    given: Mapping[str, Label] | None = None,
    name: str | None = None,
) -> Piece:
    """Evidence on one variable or, with `given`, one row of a conditional mass function.

    A row says nothing about the other labels of its parents, so rows may be left out and the
    parents need no prior. This is the ballooning extension, after Smets (1993).

    Args:
        variable: The variable that the evidence is about.
        masses: A dictionary of masses, a `RealMass`, or the label or labels known for certain.
        given: The label of each parent for which the masses hold.
        name: What errors, influences and pictures call this piece.

    Examples:
        >>> evidence("flies", {"no": 0.7, ("no", "yes"): 0.3}, given={"bird": "no"}).name
        'flies given bird=no'
    """
    if not isinstance(variable, str):
        raise SettingError(
            f"Evidence is on one variable, not {variable!r:.60}. Use joint for more."
        )
    if name is None and not given:
        name = f"evidence on {variable}"
    if isinstance(masses, MassFunction):
        return joint([variable], masses, given=given, name=name)
    stated = masses.items() if hasattr(masses, "items") else [(masses, 1.0)]
    focal = [([(label,) for label in _listed(labels)], mass) for labels, mass in stated]
    return joint([variable], focal, given=given, name=name)


def joint(
    variables: Iterable[str],
    masses: Iterable[tuple[Iterable[Sequence[Label]] | Literal["all"], float]] | RealMass,
    *,
    given: Mapping[str, Label] | None = None,
    name: str | None = None,
) -> Piece:
    """Any mass function on the combinations of labels, or cells, of several variables.

    Args:
        variables: The variables, in the order of the labels within a cell.
        masses: Pairs of a focal set and its mass, or a `RealMass` on a `ProductFrame`. A focal
            set is a list of cells, or "all".
        given: The label of each parent for which the masses hold.
        name: What errors, influences and pictures call this piece.

    Examples:
        >>> agree = [("no", "no"), ("yes", "yes")]
        >>> joint(["bird", "flies"], [(agree, 0.75), ("all", 0.25)]).name
        'masses on bird, flies'
    """
    if not isinstance(given, Mapping | None):
        raise SettingError(f"given is a dictionary such as {{'bird': 'no'}}, not {given!r:.60}.")
    names, parents = _names(variables), tuple((given or {}).items())
    if parents:
        _names([*names, *dict(parents)])
        setting = ", ".join(f"{parent}={label}" for parent, label in parents)
        name = name or f"{', '.join(names)} given {setting}"
    name = name or f"masses on {', '.join(names)}"
    if isinstance(masses, MassFunction):
        return Pending(name, names, lambda frames: _focal_of(masses, names, frames), parents)
    return Joint(name, names, _checked_focal(masses, len(names), name), parents)


def relation(
    variables: Iterable[str],
    holds: Callable[..., object],
    *,
    reliability: float = 1.0,
    name: str | None = None,
) -> Piece:
    """A rule: `reliability` on the cells where it holds, and the rest on all cells.

    Args:
        variables: The variables that the rule links.
        holds: Takes a label of each variable, in that order, and says whether they fit the rule.
        reliability: The probability that the rule applies. Otherwise it says nothing.
        name: What errors, influences and pictures call this piece.

    Examples:
        >>> relation(["bird", "flies"], lambda b, f: b == "no" or f == "yes", reliability=0.9).name
        'relation of bird, flies'
    """
    names = _names(variables)
    name = name or f"relation of {', '.join(names)}"
    kept = _probability(reliability, f"The reliability of {name!r}")
    if not callable(holds):
        raise SettingError(f"The rule of {name!r} must be a function. To list cells, use joint.")

    def focal(frames: Sequence[Frame]) -> Focal:
        if (size := math.prod(map(len, frames))) > MAX_RELATION_CELLS:
            raise TooLargeError(
                f"The relation has {size:,} cells, and the limit is {MAX_RELATION_CELLS:,}. "
                "Split it into smaller relations, with variables for the partial results."
            )
        if not (cells := tuple(cell for cell in itertools.product(*frames) if holds(*cell))):
            raise InvalidMassError("The rule holds for no combination of labels.")
        return (cells, kept), ("all", 1 - kept)

    return Pending(name, names, focal)


def event(
    variable: str, low: float, high: float | None = None, *, name: str | None = None
) -> Piece:
    """An event whose probability of "yes" lies between `low` and `high`, or is exactly `low`.

    The masses are `low` on "yes", `1 - high` on "no", and `high - low` on both.

    Examples:
        >>> event("leak", 0.25, 0.5).name
        'P(leak) in [0.25, 0.5]'
    """
    what = f"The probability of {variable!r}"
    low = _probability(low, what)
    high = low if high is None else _probability(high, what)
    if low > high:
        raise SettingError(f"{what} has a lower bound of {low:g}, above its upper bound {high:g}.")
    stated = f"in [{low:g}, {high:g}]" if low < high else f"= {low:g}"
    masses = {YES: low, NO: 1 - high, (NO, YES): high - low}
    return evidence(variable, masses, name=name or f"P({variable}) {stated}")


def k_out_of_n_gate(output: str, inputs: Iterable[str], k: int, *, name: str | None = None) -> Gate:
    """A gate whose output is "yes" exactly when at least `k` of its inputs are "yes".

    Examples:
        >>> k_out_of_n_gate("trip", ["a", "b", "c"], 2).name
        'trip = 2 of a, b, c'
    """
    names = _names(inputs)
    _names([output, *names])
    if not isinstance(k, numbers.Integral) or not 1 <= k <= len(names):
        raise SettingError(
            f"k of the gate {output!r} is a whole number from 1 to {len(names)}, not {k!r}."
        )
    return Gate(name or f"{output} = {k} of {', '.join(names)}", output, names, int(k))


def and_gate(output: str, inputs: Iterable[str], *, name: str | None = None) -> Gate:
    """A gate whose output is "yes" exactly when all of its inputs are "yes"."""
    names = _names(inputs)
    name = name or f"{output} = {' and '.join(names)}"
    return k_out_of_n_gate(output, names, len(names), name=name)


def or_gate(output: str, inputs: Iterable[str], *, name: str | None = None) -> Gate:
    """A gate whose output is "yes" exactly when at least one of its inputs is "yes"."""
    names = _names(inputs)
    return k_out_of_n_gate(output, names, 1, name=name or f"{output} = {' or '.join(names)}")


def _is_collection(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _listed(value: object) -> list[Any]:  # Any: whatever the user gave, which is checked next
    return list(value) if _is_collection(value) else [value]


def _names(variables: Iterable[str]) -> tuple[str, ...]:
    is_ordered = _is_collection(variables) and not isinstance(variables, set | frozenset)
    names = tuple(variables) if is_ordered else ()
    if not names or not all(isinstance(name, str) for name in names):
        raise SettingError(f"Give a list of names of variables, not {variables!r:.60}.")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise SettingError(f"One piece cannot name the variable {twice!r} twice.")
    return names


def _probability(value: object, what: str) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise SettingError(f"{what} must be a number from 0 to 1, not {value!r:.60}.")
    return float(value)


def _checked_focal(masses: object, length: int, name: str) -> Focal:
    """Pairs of cells and mass as tuples and floats that sum to 1."""
    focal: list[tuple[Cells, float]] = []
    for pair in _listed(masses.items() if isinstance(masses, Mapping) else masses):
        match pair:
            case (cells, numbers.Real() as mass) if -_ROUND_OFF < float(mass) < math.inf:
                focal.append((_checked_cells(cells, length, name), max(float(mass), 0.0)))
            case (_, mass):
                raise InvalidMassError(
                    f"A mass of {name!r} is {mass!r:.60}, but must be a number from 0 to 1."
                )
            case _:
                raise InvalidMassError(f"{name!r} needs pairs of cells and mass, not {pair!r:.60}.")
    if any(mass and not cells for cells, mass in focal):
        raise InvalidMassError(f"{name!r} has mass on the empty set, which a network cannot take.")
    if abs((total := math.fsum(mass for _, mass in focal)) - 1) > TOLERANCE:
        way = " Give the rest to the set of all labels." if total < 1 else ""
        raise InvalidMassError(f"The masses of {name!r} sum to {total:.9g}, not 1.{way}")
    scale = total if abs(total - 1) > _ROUND_OFF else 1
    return tuple((cells, mass / scale) for cells, mass in focal)


def _checked_cells(cells: object, length: int, name: str) -> Cells:
    if isinstance(cells, str) and cells == "all":
        return "all"
    listed = _listed(cells)
    for cell in listed:
        if not isinstance(cell, tuple | list) or len(cell) != length:
            raise InvalidMassError(
                f"A focal set of {name!r} is 'all' or a list of cells, and a cell is a tuple with "
                f"one label for each of its {length} variables, not {cell!r:.60}."
            )
    return tuple(map(tuple, listed))


def _focal_of(mass: MassFunction, names: Sequence[str], frames: Sequence[Frame]) -> Focal:
    if not isinstance(mass, RealMass) or mass.shape:
        raise KindError("A network takes one RealMass: not a batch, open masses or complex masses.")
    frame = ProductFrame(dict(zip(names, frames, strict=True))) if names[1:] else frames[0]
    if not mass.frame.exclusive:
        raise FrameError(f"A network cannot take masses on the DSm frame {mass.frame}.")
    masses = mass.reordered(frame).assignment.entries()
    if not all(masses.values()):
        raise InvalidMassError("A mass is below 1e-323. Add its sources to the network one by one.")
    cells = dict(zip(frame, itertools.product(*frames), strict=True))
    return tuple(
        (tuple(cell for label, cell in cells.items() if frame.encode(label) & mask), value)
        for mask, value in masses.items()
    )
