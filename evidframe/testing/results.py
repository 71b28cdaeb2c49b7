"""The results of every role in one form, so that the checks can compare and print them."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import Numbers, last_axis_first
from evidframe.values.decision import Decision
from evidframe.values.display import format_number
from evidframe.values.dsm import DSmFrame
from evidframe.values.frames import FocalSet, Frame, Label, ShaferFrame
from evidframe.values.mass_function import MassFunction

TOLERANCE = 1e-7  # above the square root of round-off, which a distance may leave in place of 0
_MAX_SHOWN = 8

Result: TypeAlias = Mapping[str, ArrayLike]
"""Numbers of the batch's shape, by names that ignore the order of the labels. One left out is 0."""


class Violation(Exception):
    """A trial failed. The message says what the method gave."""


def set_name(frame: Frame, focal: FocalSet) -> str:
    """A set, written the same in any order of the labels."""
    ordered = _sorted(frame)
    return ordered.describe(ordered.encode(focal))


def relisted(frame: Frame, labels: Iterable[Label]) -> Frame:
    """The frame with its labels in another order. Only Shafer's and DSm frames allow that."""
    if isinstance(frame, DSmFrame):
        return DSmFrame(labels, frame.constraints or ())
    return Frame.of(labels) if isinstance(frame, ShaferFrame) else frame


@functools.lru_cache(maxsize=64)
def _sorted(frame: Frame) -> Frame:
    return relisted(frame, sorted(frame, key=str))


def of_mass(mass: MassFunction, prefix: str = "") -> dict[str, ArrayLike]:
    """The mass of each focal set."""
    masses: dict[str, Any] = {}  # Any: numbers or arrays
    for focal, value in mass.to_dict().items():
        name = prefix + set_name(mass.frame, focal)
        masses[name] = masses.get(name, 0) + value  # the names of long sets are cut short
    return masses


def by_label(labels: Iterable[object], numbers: Numbers, prefix: str = "") -> dict[str, ArrayLike]:
    """Numbers of shape `(..., n)`, under the name of each label."""
    return dict(zip((f"{prefix}{x}" for x in labels), last_axis_first(numbers), strict=True))


def of_choice(decision: Decision) -> dict[str, ArrayLike]:
    """What a decision chose, without its scores."""
    return by_label(decision.options, decision.chosen, "chose ") | {"outside": decision.outside}


def row_of(result: Result, index: tuple[int, ...]) -> Result:
    """One row of the result for a batch."""
    return {name: np.asarray(numbers)[index] for name, numbers in result.items()}


def shown(result: Result, digits: int = 4) -> str:
    """A single result on one line, without its zeros."""
    numbers = {name: np.asarray(value).item() for name, value in result.items()}
    texts = (f"{name} {format_number(x, digits)}".strip() for name, x in numbers.items() if x)
    return ", ".join(texts) or "0"


def require(condition: object, message: str) -> None:
    """Fail the trial unless a condition holds."""
    if not condition:
        raise Violation(message)


def require_same(results: Mapping[str, Result], tolerance: float = TOLERANCE) -> None:
    """Fail the trial unless single results, each under a title, agree up to round-off."""
    names = list(dict.fromkeys(name for result in results.values() for name in result))
    table = np.array([[result.get(name, 0.0) for name in names] for result in results.values()])
    agree = np.isclose(table, table[0], rtol=tolerance, atol=tolerance, equal_nan=True).all(axis=0)
    if agree.all():
        return
    if len(names) > _MAX_SHOWN:
        differing = [names[at] for at in np.flatnonzero(~agree)[:_MAX_SHOWN]]
        results = {f"{t}, in part": {x: r.get(x, 0) for x in differing} for t, r in results.items()}
    digits = 4 if len(set(map(shown, results.values()))) > 1 else 9
    raise Violation("\n".join(f"{title}: {shown(r, digits)}" for title, r in results.items()))
