"""From numbers as people give them to an assignment that is a mass function."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NoReturn, Protocol, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import ROUND_OFF, Assignment, WideArray, as_array, as_sets, of_numbers
from evidframe.arrays import BoolArray, Numbers
from evidframe.errors import FrameError, InvalidMassError, SettingError, in_rows, require_choice
from evidframe.values.frames import Frame


class Masses(Protocol):
    """A dictionary with a mass for each focal set: a number, or an array for a batch."""

    # Any: mypy infers `object` for a mixture of integers and tuples, or of numbers and arrays.
    def items(self) -> Iterable[tuple[Any, Any]]: ...

    def __len__(self) -> int: ...


Repair: TypeAlias = Literal["rescale", "remainder"]
"""What to do with masses that do not sum to 1: divide by the sum, or give Θ the rest."""

TOLERANCE = 1e-6


def encoded(frame: Frame, masses: Masses) -> Assignment:
    """Copy a dictionary of masses into an assignment."""
    try:
        encode, items = frame.encode, masses.items()
    except AttributeError:
        raise SettingError(
            "Give a frame, such as Frame.of(['a', 'b']), and then a dictionary of masses."
        ) from None
    entries = {encode(hypothesis): value for hypothesis, value in items}
    if len(entries) != len(masses):
        masks = [encode(hypothesis) for hypothesis, _ in masses.items()]
        twice = next(mask for mask in masks if masks.count(mask) > 1)
        raise InvalidMassError(f"The set {frame.describe(twice)} is given more than once.")
    few = of_numbers(frame._width, entries)
    if few is not None and (few.is_complex or not entries or min(entries.values()) >= 0):
        return few
    if all(
        isinstance(x, complex) or (isinstance(x, float | int) and x >= 0) for x in entries.values()
    ):
        return Assignment.of(frame.width, entries)
    arrays = {
        mask: as_numbers(value, partial(frame.describe, mask)) for mask, value in entries.items()
    }
    return Assignment.of(frame.width, arrays)


def as_numbers(value: ArrayLike, describe: Callable[[], str]) -> Numbers:
    """Doubles, without the tiny negatives that `1 - a - b` leaves at the input's precision."""
    try:
        if np.ma.is_masked(value):
            raise InvalidMassError(f"The mass of {describe()} has masked cells; see `present=`.")
        if getattr(value, "requires_grad", False):
            raise InvalidMassError(
                f"The mass of {describe()} is a tensor with gradients, which an ordinary mass "
                "function would lose. Use evidframe.torch.TensorMass, or detach the tensor."
            )
        array = as_array(value)
        if array.dtype.kind not in "biufcO" or value is None:
            raise TypeError
        numbers = array.astype(complex if array.dtype.kind == "c" else float, copy=False)
    except InvalidMassError:
        raise
    except (TypeError, ValueError):
        raise InvalidMassError(
            f"The mass of {describe()} is {value!r:.60}, not a number."
        ) from None
    if array.dtype.kind == "f" and numbers.min(initial=0) < 0:
        return np.where((numbers < 0) & (numbers > -4 * np.finfo(array.dtype).eps), 0, numbers)
    return numbers


def validated(
    frame: Frame,
    assignment: Assignment,
    is_open: bool,
    is_complex: bool,
    repair: Repair | None = None,
    tolerance: float = TOLERANCE,
) -> Assignment:
    """The assignment as a mass function of one kind holds it, or an error that says what is off."""
    if assignment.width != frame._width:
        raise FrameError(f"The sets are on {assignment.width} elements, but the frame is {frame}.")
    if repair is None and assignment.is_plainly_mass(is_open, is_complex):
        return assignment
    if repair is not None:
        require_choice("repair", repair, get_args(Repair))
    is_unit = assignment.is_unit
    assignment = _complex(frame, assignment) if is_complex else _real(frame, assignment)
    if not is_open and (empty := assignment.sets == 0).any():
        if (flawed := empty & assignment.amounts.nonzero).any():
            kind = "OpenComplexMass" if is_complex else "OpenMass"
            _refuse(frame, assignment, flawed, f"but a closed world has none there; use {kind}")
        if empty.size == len(empty):
            assignment = assignment.without_empty()
        else:  # only padding is left there; move it, so that formulas can divide by sizes
            sets = np.where(empty, as_sets(frame.full, frame.width), assignment.sets)
            assignment = Assignment(frame.width, sets, assignment.amounts, distinct=True)
    return assignment if is_unit else _summing_to_one(assignment, repair, tolerance)


def _real(frame: Frame, assignment: Assignment) -> Assignment:
    amounts = assignment.amounts
    signed = amounts.array if amounts.is_plain else amounts.split()[0]
    if assignment.is_complex:
        if (flawed := signed.imag != 0).any():
            _refuse(frame, assignment, flawed, "which is not real; use ComplexMass")
        return _real(frame, assignment.with_amounts(amounts.rearranged(np.real)))
    if not (signed.min(initial=0) >= 0 and (assignment.is_unit or signed.max(initial=0) < np.inf)):
        flawed = ~np.isfinite(signed) | (signed < 0)
        _refuse(frame, assignment, flawed, "but a mass is a finite number that is not negative")
    return assignment


def _complex(frame: Frame, assignment: Assignment) -> Assignment:
    if (flawed := ~np.isfinite(assignment.values)).any():
        _refuse(frame, assignment, flawed, "but a mass is a finite number")
    if assignment.is_complex:
        return assignment
    return assignment.with_amounts(assignment.amounts * (1 + 0j))


def _refuse(frame: Frame, assignment: Assignment, flawed: BoolArray, why: str) -> NoReturn:
    sets = np.broadcast_to(assignment.sets, flawed.shape)
    mask, value = int(sets[flawed][0]), assignment.values[flawed][0]
    rows = in_rows((flawed & (sets == mask)).any(axis=0))
    raise InvalidMassError(f"The mass of {frame.describe(mask)} is {value:.6g}{rows}, {why}.")


def _summing_to_one(assignment: Assignment, repair: Repair | None, tolerance: float) -> Assignment:
    total = assignment.total().array
    if (
        not assignment.is_complex
        and max(total.max(initial=1) - 1, 1 - total.min(initial=1)) <= ROUND_OFF
    ):
        return assignment
    gap = np.abs(total - 1)
    if assignment.is_complex:  # large moduli cancel, and their round-off does not
        gap = gap / np.maximum(np.abs(assignment.values).sum(axis=0), 1)
        if gap.max(initial=0) <= ROUND_OFF:
            return assignment
    off = gap > tolerance
    if repair == "remainder":
        fillable = (gap > ROUND_OFF) & (assignment.is_complex | (total.real < 1))
        rest = WideArray.of(np.where(fillable, 1 - total, 0))
        assignment, off = assignment + Assignment.vacuous(assignment.width) * rest, off & ~fillable
    elif repair == "rescale":
        off = ~assignment.total().nonzero
    if off.any():
        first = assignment.total().detached().array[off].flat[0]
        raise InvalidMassError(f"The masses sum to {first:.9g}{in_rows(off)}, not 1. {_way(first)}")
    return assignment.rescaled()


def _way(total: complex) -> str:
    remainder = "repair='remainder' to give the rest to Θ"
    if total == 0:
        return f"Pass {remainder}."
    if total.imag == 0 and total.real > 1:
        return "Pass repair='rescale' to divide by the sum; there is no remainder to give to Θ."
    return f"Pass repair='rescale' to divide by the sum, or {remainder}."
