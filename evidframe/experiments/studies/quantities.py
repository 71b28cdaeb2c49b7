"""What a study reads from each fusion."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import BoolArray, Numbers
from evidframe.errors import SettingError, TooLargeError, UndefinedError, nearest
from evidframe.experiments.method_names import name_of
from evidframe.lookup.registry import registry
from evidframe.lookup.settings import parse_method
from evidframe.pipeline import FusionResult
from evidframe.roles.measure import Measure, PairwiseMeasure
from evidframe.values.display import reading_key
from evidframe.values.frames import Frame, Hypothesis
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import widened

Result = FusionResult[Any, Any]  # Any, here and below: of any kinds of mass
_Shown = str | Measure[Any] | Callable[[Result], ArrayLike]
Show = _Shown | Iterable[_Shown] | Mapping[str, _Shown]
"""One quantity or several. A mapping names them."""

MAX_HYPOTHESES = 32


@attrs.frozen
class Fusion:
    """One rule's result at one point, and the rows in which a total conflict leaves it none."""

    result: Result
    undefined: BoolArray

    @classmethod
    def of(cls, result: Result) -> Self:
        """Fuse now. Rows in total conflict do not stop the others."""
        undefined = np.asarray(result.undefined & (result.pipeline.on_total_conflict == "raise"))
        if undefined.any():
            lenient = attrs.evolve(result.pipeline, on_total_conflict="vacuous")
            masses, names = result.sources, result.names
            sources = dict(zip(names, masses, strict=True)) if names else masses
            result = lenient.run(sources, present=result.present)
        return cls(result, undefined)

    def read(self, number: Callable[[Result], ArrayLike]) -> Numbers:
        """A number for each row, and NaN where there is no result."""
        return np.where(self.undefined, np.nan, number(self.result))


_Read = Callable[[Fusion, Fusion | None], ArrayLike]
"""Reads a number for each row from a fusion. It is also given the first rule's, if it has one."""


def _betp(fused: MassFunction, hypothesis: Hypothesis) -> ArrayLike:
    return registry.transform("cbet" if fused.is_complex else "betp").probability(fused, hypothesis)


def _ignorance(result: Result) -> ArrayLike:
    return np.asarray(result.fused.mass(result.fused.frame.theta))


def _agreement(fusion: Fusion, first: Fusion | None) -> ArrayLike:
    if first is None:
        return np.nan
    chosen = fusion.result.decision.chosen
    same = first.read(lambda result: (result.decision.chosen == chosen).all(axis=-1))
    return fusion.read(lambda _: same)


_OF_A_HYPOTHESIS: dict[str, tuple[str, Callable[[MassFunction, Hypothesis], ArrayLike]]] = {
    "mass": ("m", lambda fused, hypothesis: fused.mass(hypothesis)),
    "belief": ("Bel", MassFunction.bel),
    "plausibility": ("Pl", MassFunction.pl),
    "pignistic": ("BetP", _betp),
}
_OF_A_RESULT: dict[str, _Read] = {
    "ignorance": lambda fusion, _: fusion.read(_ignorance),
    "conflict": lambda fusion, _: fusion.result.conflict,
    "agreement": _agreement,
}


@attrs.frozen
class Quantity:
    """A column of a study. `is_of_truth` says that a higher value is a better one."""

    name: str
    read: _Read
    is_of_truth: bool = False


def quantities(
    show: Show,
    fused: Sequence[MassFunction],
    hypotheses: Iterable[Hypothesis] | None,
    truth: Hypothesis | None,
) -> list[Quantity]:
    """The columns that `show` asks for, given every fused mass function of the study."""
    if isinstance(show, Mapping):
        named = [(str(name), shown) for name, shown in show.items()]
    else:
        listed = show if isinstance(show, Iterable) and not isinstance(show, str) else [show]
        named = [("", shown) for shown in listed]
    if isinstance(hypotheses, str | frozenset):
        hypotheses = [hypotheses]
    frame = fused[0].frame
    masks = None if hypotheses is None else list(map(frame.encode, hypotheses))
    true_mask = None if truth is None else frame.encode(truth)
    found = []
    for name, shown in named:
        if isinstance(shown, str) and shown in _OF_A_HYPOTHESIS:
            found += [
                _of_hypothesis(shown, name, frame, mask, mask == true_mask)
                for mask in masks or _usual_sets(shown, fused)
            ]
        else:
            found.append(Quantity(name or getattr(shown, "__name__", name_of(shown)), _read(shown)))
    if not found or len({quantity.name for quantity in found}) < len(found):
        raise SettingError(
            "`show` needs at least one quantity, and each needs a name of its own. Give functions "
            "in a dictionary, as in show={'name': function}."
        )
    return found


def _of_hypothesis(shown: str, name: str, frame: Frame, mask: int, is_truth: bool) -> Quantity:
    symbol, read = _OF_A_HYPOTHESIS[shown]
    hypothesis = frame.decode(mask)
    title = f"{name or symbol}({frame.describe(mask)})"
    return Quantity(title, _read(lambda result: read(result.fused, hypothesis)), is_truth)


def _usual_sets(shown: str, fused: Sequence[MassFunction]) -> list[int]:
    """Every focal set for masses, and every label for the other functions of a set."""
    frame = fused[0].frame
    sets = {focal for mass in fused for focal in mass.to_dict()} if shown == "mass" else frame
    masks = sorted(map(frame.encode, sets), key=reading_key)
    if len(masks) > MAX_HYPOTHESES:
        raise TooLargeError(
            f"Showing the {shown} of {len(masks):,} sets would take as many columns, and the limit "
            f"is {MAX_HYPOTHESES}. List the sets that matter in `hypotheses`."
        )
    return masks


def _read(shown: _Shown) -> _Read:
    if isinstance(shown, str):
        return _OF_A_RESULT.get(shown) or _read(_measure_named(shown))
    if isinstance(shown, Measure):
        return _read(partial(_measured, shown))
    if not callable(shown):
        raise SettingError(f"`show` takes names, measures and functions, but not {shown!r}.")
    return lambda fusion, _: fusion.read(shown)


def _measure_named(text: str) -> Measure[Any]:
    entries, name = registry.entries(Measure.role), parse_method(text)[0]
    if not any(name in (entry.name, entry.qualified_name) for entry in entries):
        known = [*_OF_A_HYPOTHESIS, *_OF_A_RESULT, *(entry.name for entry in entries)]
        raise SettingError(
            f"There is no quantity {name!r}.{nearest(name, known)} Choose from {', '.join(known)}."
        )
    return registry.measure(text)


def _measured(measure: Measure[Any], result: Result) -> ArrayLike:
    """A measure of the fused mass. One of two masses is averaged over the sources that came."""
    fused = result.fused
    if type(fused) not in measure.accepts:
        raise UndefinedError(f"The measure is not defined for {type(fused).__name__}.")
    if not isinstance(measure, PairwiseMeasure):
        return measure(fused)
    is_reframed = any(source.frame != fused.frame for source in result.sources)
    came = zip(result.stages[-1] if is_reframed else result.sources, result.present, strict=True)
    values = [measure(fused, widened(source, type(fused))) for source, flags in came if flags.any()]
    return np.asarray(np.mean(values, axis=0))
